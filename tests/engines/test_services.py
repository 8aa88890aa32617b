"""Whole reviews against stand-ins that behave as each model service's source or documentation says."""

import json
import threading
import time

import pytest

from reviewbot.engines.base import Conversation, Fault
from reviewbot.engines.endpoint import Endpoint
from reviewbot.engines.tool_loop import MAX_ROUNDS
from tests.support.cli_ask import REPLY
from tests.support.engine import finding
from tests.support.model_server import Config, ModelServer, prompt_text

CLEAN = {"text": '{"findings": [], "verdicts": []}'}
READ = {"tools": [{"name": "read_file", "args": {"path": "cart.py"}}]}
OLLAMA = {"fields": {"system_fingerprint": "fp_ollama"}}


def refusal(message, status=400, **more):
    return {"status": status, "body": {"error": {"message": message, **more}}}


def review(project, server, *options):
    return project.review("--engine", "openai:m", *options, env={"OPENAI_BASE_URL": f"{server.url}/v1"})


def results(body):
    return [message for message in body["messages"] if message["role"] == "tool"]


@pytest.fixture
def serve(machine):
    """Starts a server with this `answer`, and returns it with a caller of the engine."""
    machine.write("snapshot/cart.py", "total = price + tax\n" * 200)
    with ModelServer() as server:

        def start(answer):
            server.config.answer = answer
            return server, machine.caller("openai", base_url=f"{server.url}/v1?api-version=1")

        yield start


def openai(body, reasons=True):
    """Takes tools only through the Responses API, and can look up no item, since it stores none."""
    if "messages" in body:
        return refusal(
            "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. "
            "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
        )
    if "include" in body and not reasons:
        return refusal("Encrypted content is not supported with this model.", param="include")
    assert body["store"] is False and all(tool["name"] and not tool["strict"] for tool in body["tools"])
    thought = {
        "type": "reasoning",
        "id": "rs_1",
        "summary": [],
        "encrypted_content": body.get("include") and "x",
    }
    kinds = [item.get("type") for item in body["input"]]
    if "function_call_output" not in kinds:
        return READ | {"reasoning": [thought]}
    if (thought in body["input"]) != reasons:
        return refusal("Item 'fc_1' was provided without its required 'reasoning' item.")
    return CLEAN


def test_openai_keeps_its_tools_through_the_responses_api(cart):
    with ModelServer(Config(answer=openai)) as server:
        result = review(cart, server)
    assert (result.code, result.json["notes"]) == (0, [])
    last = server.requests[-1]
    assert last["path"] == "/v1/responses" and "def average" in last["body"]["input"][-1]["output"]


@pytest.mark.parametrize("reasons", [True, False])
def test_a_conversation_goes_on_through_the_responses_api(machine, serve, reasons):
    server, caller = serve(lambda body: openai(body, reasons))
    talk = Conversation(machine.folder / "talk")
    assert [caller.ask(text, conversation=talk, effort="low").text for text in "AB"] == [CLEAN["text"]] * 2
    last = server.requests[-1]
    assert (last["path"], last["body"]["reasoning"]) == ("/v1/responses?api-version=1", {"effort": "low"})
    assert [item["role"] for item in last["body"]["input"] if "role" in item] == ["user", "assistant", "user"]


@pytest.mark.parametrize(
    ("event", "fault"),
    [
        ({"type": "response.output_text.delta", "delta": REPLY}, Fault.BUSY),
        ({"type": "error", "code": "server_is_overloaded", "message": "Try later"}, Fault.BUSY),
        ({"type": "response.failed", "response": {"error": {"code": "invalid_prompt"}}}, Fault.FAILED),
        (
            {"type": "response.failed", "response": {"error": {"code": "context_length_exceeded"}}},
            Fault.TOO_LONG,
        ),
        (
            {
                "type": "response.incomplete",
                "response": {"incomplete_details": {"reason": "max_output_tokens"}},
            },
            Fault.INVALID,
        ),
    ],
)
def test_a_response_that_did_not_complete_is_no_answer(serve, event, fault):
    broken = {"status": 200, "raw": f"data: {json.dumps(event)}\n\n", "type": "text/event-stream"}
    _, caller = serve(lambda body: broken if "input" in body else openai(body))
    assert caller.failure().fault is fault


def test_only_openai_is_asked_through_the_responses_api_first():
    hosts = (
        "api.openai.com",
        "eu.api.openai.com",
        "x.openai.azure.com",
        "api.openai.com.example",
        "localhost",
    )
    assert [Endpoint(f"https://{host}/v1", "", {}).is_openai for host in hosts] == [True] * 3 + [False] * 2


def test_a_review_without_tools_says_so_also_from_the_cache(cart):
    def answer(body):
        return refusal("registry.ollama.ai/library/m does not support tools") if "tools" in body else CLEAN

    with ModelServer(Config(answer=answer)) as server:
        first, second = review(cart, server).json, review(cart, server).json
    assert "saw only the prompt" in first["notes"][0]
    assert (second["notes"], second["review_stats"]["calls"]) == (first["notes"], 0)


def ollama(context, steps, *, halves=False, fields=OLLAMA):
    """Drops the oldest messages except system ones, then cuts tokens. Newer releases cut to half."""

    def answer(body):
        messages = list(body["messages"])

        def tokens():
            return sum(len(message["content"]) // 4 + 4 for message in messages)

        while tokens() > context and (old := [m for m in messages[:-1] if m["role"] != "system"]):
            messages.remove(old[0])
        read = tokens() if tokens() <= context else context // 2 + 2 if halves else context
        return steps(body) | fields | {"tokens_in": read}

    return answer


@pytest.mark.parametrize(("halves", "fields"), [(False, OLLAMA), (True, OLLAMA), (False, {})])
@pytest.mark.parametrize("context", [3_333, 10_000])
def test_a_cut_is_noticed_at_any_context_size(serve, context, halves, fields):
    _, caller = serve(ollama(context, lambda body: CLEAN, halves=halves, fields=fields))
    assert caller.ask("a = b(c)" * (context * 4 // 10), schema=None).caveat is None
    for share in (0.995, 1.01, 1.1, 3) if fields else (1.1, 3):
        error = caller.failure("a = b(c)" * int(context * share / 2), schema=None)
        assert error.fault is Fault.TOO_LONG and "OLLAMA_CONTEXT_LENGTH" in str(error)


def test_a_review_of_a_cut_prompt_is_incomplete(cart):
    with ModelServer(Config(answer=ollama(900, lambda body: CLEAN))) as server:
        result = review(cart, server)
    assert result.code == 3 and "read only 900 tokens" in result.json["incomplete"][0]


def test_the_task_outlasts_tool_results_that_fill_the_context(serve):
    _, caller = serve(ollama(3_000, lambda body: READ if len(results(body)) < 3 else CLEAN))
    assert "dropped some of what the model had read" in caller.ask("Review this. " * 300).caveat


def test_a_count_that_may_only_be_wrong_is_a_caveat(serve):
    server, caller = serve(lambda body: CLEAN | {"tokens_in": 100})
    assert "may have cut" in caller.ask("word " * 2_000).caveat and len(server.requests) == 1


def test_a_schema_never_keeps_the_model_from_reading(cart):
    def answer(body):
        """Under a schema, the grammar of Ollama and vLLM allows no tool call."""
        if "response_format" in body:
            return {"text": json.dumps({"findings": [finding()] * len(results(body)), "verdicts": []})}
        return {"text": "The average divides by zero."} if results(body) else READ

    with ModelServer(Config(answer=answer)) as server:
        assert review(cart, server).code == 1


@pytest.mark.parametrize(
    "text",
    [
        "I could not read the diff.",
        '{"findings": [], "error": "context length exceeded"}',
        '<tool_call>\n{"name": "read_file", "arguments": {"path": "cart.py"}}\n</tool_call>',
    ],
)
def test_work_that_was_not_done_is_not_restated_as_clean(cart, text):
    with ModelServer(
        Config(answer=lambda body: CLEAN if "response_format" in body else {"text": text})
    ) as server:
        assert review(cart, server).code == 3


def test_time_in_a_servers_queue_is_not_silence(project):
    project.change({"x": "x"}, {f"{name}.txt": f"a line of {name}\n" * 3_500 for name in "abcd"})
    slot, waiting, longest = threading.Lock(), [], []

    def answer(body):
        waiting.append(body)
        longest.append(len(waiting))
        with slot:
            time.sleep(0.5)
            waiting.pop()
        return CLEAN

    with ModelServer(Config(answer=answer)) as server:
        result = review(project, server, "--timeout", "2")
    assert (result.code, max(longest)) == (0, 6) and len(longest) > 6


def test_a_connection_that_the_server_closed_between_rounds_is_opened_again(serve):
    steps = [READ, None, CLEAN]

    def answer(body):
        if step := steps.pop(0):
            return step
        raise ConnectionResetError

    assert serve(answer)[1].ask().text == CLEAN["text"] and not steps


def test_ollamas_port_gets_one_call_at_a_time_unless_the_user_says_otherwise(machine):
    environ = {"OPENAI_BASE_URL": "http://127.0.0.1:11434/v1", "OPENAI_API_KEY": "ollama"}
    assert [machine.caller("openai", environ, concurrency=n).engine.concurrency for n in (None, 8)] == [1, 8]


def test_openrouter_gets_its_reasoning_back_and_its_providers_error_is_shown(serve):
    block = {"type": "reasoning.text", "index": 0, "format": "anthropic-claude-v1"}
    sealed = {"type": "reasoning.encrypted", "index": 0, "data": "abc"}
    pieces = [
        block | {"text": "Let me "},
        block | {"text": "look."},
        block | {"signature": "s"},
        sealed,
        sealed,
    ]
    deltas = [{"reasoning": piece.get("text"), "reasoning_details": [piece]} for piece in pieces]
    raw = json.dumps({"error": {"message": "The thinking block has an invalid signature."}})

    def answer(body):
        if not results(body):
            return READ | {"deltas": deltas}
        if body["messages"][-2].get("reasoning_details") == [
            block | {"text": "Let me look.", "signature": "s"},
            sealed,
            sealed,
        ]:
            return CLEAN
        return refusal("Provider returned error", metadata={"raw": raw, "provider_name": "Anthropic"})

    server, caller = serve(answer)
    assert caller.ask().text == CLEAN["text"]
    assert server.requests[-1]["body"]["messages"][-2]["reasoning"] == "Let me look."
    deltas.pop()
    assert "Anthropic said: The thinking block has an invalid signature" in str(caller.failure())


def test_a_field_that_the_server_will_not_take_back_is_left_out(serve):
    def answer(body):
        if not results(body):
            return READ | {"deltas": [{"channel": "analysis", "reasoning": "Hm."}] * 2}
        return refusal("property 'channel' is unsupported") if "channel" in body["messages"][-2] else CLEAN

    server, caller = serve(answer)
    assert caller.ask().text == CLEAN["text"]
    assert server.requests[-1]["body"]["messages"][-2]["reasoning"] == "Hm.Hm."


def test_mistral_gets_no_user_message_after_a_tool_result(machine, serve):
    def answer(body):
        roles = " ".join(message["role"] for message in body["messages"])
        if "tool user" in roles or "tool system" in roles:
            return refusal("Unexpected role 'user' after role 'tool'")
        thinking = [
            {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": t}]}]} for t in "ab"
        ]
        return CLEAN if len(results(body)) == MAX_ROUNDS else READ | {"deltas": thinking}

    server, caller = serve(answer)
    talk = Conversation(machine.folder / "talk")
    assert [caller.ask(conversation=talk).text for _ in range(2)] == [CLEAN["text"]] * 2
    forced, later = (request["body"] for request in server.requests[-2:])
    assert "no more tools" in results(forced)[-1]["content"] and "no more tools" not in prompt_text(later)
    assert later["messages"][2]["content"] == [
        {"type": "thinking", "thinking": [{"type": "text", "text": "ab"}]}
    ]
