import asyncio
import json
import socket
import ssl
import subprocess
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from reviewbot.engines import tool_loop
from reviewbot.engines.base import Answer, Conversation, Fault
from reviewbot.engines.served_model import START
from tests.support.cli_ask import REPLY, SCHEMA
from tests.support.model_protocols import TOKENS_IN, TOKENS_OUT
from tests.support.model_server import Config, ModelServer, prompt_text

KEY = "dummy-key-for-tests"
READ = {"tools": [{"name": "read_file", "args": {"path": "a.py"}}]}


@pytest.fixture
def server():
    with ModelServer(Config(reply=REPLY)) as server:
        yield server


@pytest.fixture
def caller(machine, server):
    machine.write("snapshot/a.py", "INSIDE = 1\n")
    return machine.caller("openai", {"OPENAI_BASE_URL": f"{server.url}/v1/", "OPENAI_API_KEY": f"{KEY}\n"})


def bodies(server):
    return [request["body"] for request in server.requests]


def refusal(status, message, **more):
    return {"status": status, "body": {"error": {"message": message}}, **more}


def whole(content, tokens_in=1, **message):
    choice = {"message": {"content": content, **message}}
    return {"status": 200, "body": {"choices": [choice], "usage": {"prompt_tokens": tokens_in}}}


def test_a_call_is_one_request_with_the_prompt_as_plain_text(caller, server):
    assert caller.ask(model="m1") == Answer(REPLY, TOKENS_IN, TOKENS_OUT)
    [request] = server.requests
    assert (request["path"], request["headers"]["authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    body = request["body"]
    assert (body["model"], [message["role"] for message in body["messages"]]) == ("m1", ["system", "user"])
    assert prompt_text(body).startswith("Review this.")
    assert json.dumps(SCHEMA, separators=(",", ":")) in prompt_text(body)


def test_a_reply_that_is_not_streamed_is_read(caller, server):
    server.config.script = [whole([{"type": "text", "text": REPLY}])]
    assert caller.ask().text == REPLY


def test_tool_results_go_back_to_the_model(caller, server):
    server.config.script = [READ]
    assert caller.ask() == Answer(REPLY, 2 * TOKENS_IN, 2 * TOKENS_OUT)
    *_, call, result = bodies(server)[1]["messages"]
    assert result == {"role": "tool", "tool_call_id": call["tool_calls"][0]["id"], "content": "1\tINSIDE = 1"}
    assert caller.activities == ["reading a.py"]


def test_only_a_writer_edits(machine, caller, server):
    edit = {"tools": [{"name": "edit_file", "args": {"path": "a.py", "old_text": "1", "new_text": "2"}}]}
    for write, text in ((False, "INSIDE = 1\n"), (True, "INSIDE = 2\n")):
        server.config.script = [edit]
        caller.ask(write=write, effort="low")
        assert (machine.workdir / "a.py").read_text() == text
        assert ("edit_file" in str(bodies(server)[-1]["tools"])) == write
    assert caller.activities[-1] == "editing a.py" and bodies(server)[-1]["reasoning_effort"] == "low"
    server.config.script = [refusal(400, "smol does not support tools")]
    assert "cannot edit" in str(caller.failure(write=True))


def test_a_conversation_goes_on(machine, caller, server):
    talk = Conversation(machine.folder / "talk")
    server.config.script = [READ]
    caller.ask("First.", conversation=talk)
    assert caller.ask("Second.", conversation=talk) == Answer(REPLY, TOKENS_IN, TOKENS_OUT)
    said = [message["content"] for message in bodies(server)[-1]["messages"]]
    assert said[:-1] == ["First.", START, "", "1\tINSIDE = 1", REPLY] and said[-1].startswith("Second.")
    assert caller.failure(conversation=Conversation(talk.folder, "lost")).fault is Fault.FAILED


def test_endless_tool_use_ends_in_a_forced_answer(caller, server):
    server.config.answer = lambda body: {"text": REPLY} if body.get("tool_choice") == "none" else READ
    assert caller.ask().text == REPLY
    assert len(server.requests) == tool_loop.MAX_ROUNDS + 1


def test_a_model_that_never_answers_fails(caller, server):
    server.config.answer = lambda body: READ
    assert caller.failure().fault is Fault.INVALID
    assert len(server.requests) == tool_loop.MAX_ROUNDS + 1


@pytest.mark.parametrize(
    ("refused", "step", "kept"),
    [
        ({"tools"}, refusal(400, "smol does not support tools"), "response_format"),
        ({"tools"}, refusal(500, "tools param requires --jinja flag"), "response_format"),
        ({"stream_options"}, refusal(422, "Extra input: stream_options"), "stream"),
        ({"stream"}, refusal(400, "You must be verified to stream this model"), "tools"),
    ],
)
def test_what_a_server_refuses_is_left_out_from_then_on(caller, server, refused, step, kept):
    server.config.answer = lambda body: step if refused <= body.keys() else {"text": REPLY}
    assert caller.ask().text == caller.ask().text == REPLY
    _, second, third = bodies(server)
    assert second == third and kept in third


def test_a_server_without_tools_or_schemas_gets_the_schema_in_the_prompt(caller, server):
    def answer(body):
        unknown = [key for key in ("response_format", "tools") if key in body]
        return refusal(400, f"unknown field {unknown[0]}") if unknown else {"text": REPLY}

    server.config.answer = answer
    assert caller.ask().text == REPLY
    assert json.dumps(SCHEMA, separators=(",", ":")) in prompt_text(bodies(server)[-1])


def test_prose_is_put_to_the_schema_without_tools_if_the_server_refuses_both(caller, server):
    server.config.script = [READ, {"text": "All is well."}, refusal(400, "Cannot specify grammar with tools")]
    assert caller.ask(fault_of_form=lambda text: None if text == REPLY else "no JSON").text == REPLY
    assert bodies(server)[-1].keys() & {"tools", "response_format"} == {"response_format"}


def test_a_template_without_a_system_role_gets_the_task_from_the_user(caller, server):
    server.config.script = [refusal(400, "System role not supported")]
    assert caller.ask().text == REPLY
    assert [message["role"] for message in bodies(server)[-1]["messages"]] == ["user"]


@pytest.mark.parametrize(
    ("step", "fault", "words"),
    [
        ({"text": ""}, Fault.INVALID, "empty"),
        ({"text": REPLY, "finish": "length"}, Fault.INVALID, "cut short"),
        ({"text": REPLY, "finish": "content_filter"}, Fault.FAILED, "content_filter"),
        (whole(None, refusal="I cannot"), Fault.FAILED, "I cannot"),
        ({"status": 200, "raw": "<html>Welcome</html>"}, Fault.UNAVAILABLE, "not a chat completion"),
        (refusal(504, "The upstream took too long"), Fault.BUSY, "504"),
        ({"status": 502, "raw": "<h1>Bad gateway</h1>"}, Fault.BUSY, "502: Bad gateway"),
        ({"status": 404, "raw": "page not found"}, Fault.UNAVAILABLE, "/v1"),
        (refusal(200, "Upstream is down"), Fault.BUSY, "Upstream is down"),
        (refusal(401, f"Wrong key {KEY}"), Fault.UNAVAILABLE, "check OPENAI_API_KEY"),
        ({"status": 404}, Fault.UNAVAILABLE, "openai:MODEL"),
        (refusal(400, "you must provide a model parameter"), Fault.UNAVAILABLE, "openai:MODEL"),
        ({"status": 400}, Fault.FAILED, "Bad request"),
        ({"status": 429}, Fault.BUSY, "Rate limit"),
        (refusal(429, "Request too large for tokens per minute"), Fault.BUSY, "per minute"),
        ({"status": 429, "body": {"error": {"code": "insufficient_quota"}}}, Fault.QUOTA, "add credit"),
        ({"status": 500}, Fault.BUSY, "500"),
        (refusal(500, "Failed to parse tool call"), Fault.INVALID, "parse"),
        ({"status": 529}, Fault.BUSY, "Overloaded"),
        (
            refusal(503, "server busy, please try again.  maximum pending requests exceeded"),
            Fault.BUSY,
            "busy",
        ),
        (refusal(500, "model requires more system memory (9 GiB)"), Fault.FAILED, "memory"),
        ({"text": REPLY, "finish": "model_length"}, Fault.INVALID, "cut short"),
        ({"status": "context"}, Fault.TOO_LONG, "larger context"),
        (refusal(400, "request exceeds the available context size"), Fault.TOO_LONG, "larger context"),
    ],
)
def test_failures_take_one_request(caller, server, step, fault, words):
    server.config.answer = lambda body: step
    error = caller.failure()
    assert (error.fault, len(server.requests)) == (fault, 1)
    assert words in str(error) and KEY not in f"{error}{caller.log}"


@pytest.mark.parametrize(
    ("seconds", "as_date", "fault"), [(30, False, Fault.BUSY), (7200, True, Fault.QUOTA)]
)
def test_retry_after_sets_the_fault_and_the_reset_time(caller, server, seconds, as_date, fault):
    when = datetime.now(UTC) + timedelta(seconds=seconds)
    header = format_datetime(when, usegmt=True) if as_date else seconds
    server.config.script = [{"status": 429, "headers": {"Retry-After": header}}]
    error = caller.failure()
    assert error.fault is fault and abs(error.resets_at - when) < timedelta(seconds=20)


def test_a_prompt_that_the_server_dropped_to_make_room_is_not_reviewed(caller, server):
    server.config.script = [READ, whole(REPLY, tokens_in=TOKENS_IN // 2)]
    assert caller.failure().fault is Fault.TOO_LONG


def test_the_last_round_may_lose_the_tools_and_the_reasoning_but_not_the_prompt(caller, server, monkeypatch):
    monkeypatch.setattr(tool_loop, "MAX_ROUNDS", 1)
    calls = [{"id": "a", "function": {"name": "list_files", "arguments": "{}"}}]
    reading = whole("", 30_000, tool_calls=calls, reasoning_content="hmm " * 2_000)
    server.config.script = [reading, whole(REPLY, 27_500), reading, whole(REPLY, 12_000)]
    assert caller.ask().text == REPLY
    assert caller.failure().fault is Fault.TOO_LONG
    assert bodies(server)[-1]["tool_choice"] == "none"


def test_a_reply_that_fails_part_way_is_in_the_log(caller, server):
    server.config.script = [
        {
            "status": 200,
            "raw": 'data: {"choices": [{"delta": {"content": "So far"}}]}\n',
            "type": "text/event-stream",
        }
    ]
    assert caller.failure().fault is Fault.BUSY and "So far" in caller.log


def test_a_redirect_is_not_followed(caller, server):
    server.config.script = [{"status": 307, "headers": {"Location": f"{server.url}/other/chat/completions"}}]
    assert "redirects" in str(caller.failure())
    assert len(server.requests) == 1


@pytest.mark.parametrize(("settings", "sent"), [({}, None), ({"api_key_env": "MY_KEY"}, "Bearer mine")])
def test_an_engine_with_its_own_address_gets_only_its_own_key(machine, server, settings, sent):
    environ = {"OPENAI_API_KEY": KEY, "MY_KEY": "mine"}
    machine.caller("local", environ, type="openai", base_url=server.url, **settings).ask()
    assert server.requests[0]["headers"].get("authorization") == sent


@pytest.mark.parametrize(
    ("environ", "settings", "words"),
    [
        ({}, {}, "OPENAI_API_KEY is not set"),
        ({}, {"base_url": "http://127.0.0.1:1", "api_key_env": "MY_KEY"}, "MY_KEY is not set"),
        ({"OPENAI_API_KEY": "a\nb"}, {}, "line break"),
        ({"OPENAI_BASE_URL": "localhost:11434"}, {}, "OPENAI_BASE_URL is not usable"),
        ({}, {"base_url": "http://localhost:port"}, "engines.openai.base_url is not usable"),
        ({}, {"base_url": "http://a..invalid"}, "malformed"),
        ({}, {"base_url": "http://me:secret@localhost"}, "password"),
        ({"OPENAI_API_KEY": KEY, "CODEX_SANDBOX_NETWORK_DISABLED": "1"}, {}, "no network"),
    ],
)
def test_bad_settings_are_named(machine, environ, settings, words):
    health = machine.caller("openai", environ, **settings).health()
    assert not health.usable and words in health.detail and health.remedy


def test_a_proxy_is_used_except_for_loopback(machine, server):
    environ = {"HTTP_PROXY": server.url.replace("//", "//me:p%40ss@")}
    machine.caller("openai", environ, base_url="http://model.invalid/v1").ask()
    machine.caller("openai", environ, base_url=server.url).ask()
    proxied, direct = server.requests
    assert (proxied["path"], direct["path"]) == (
        "http://model.invalid/v1/chat/completions",
        "/chat/completions",
    )
    assert "proxy-authorization" in proxied["headers"] and "proxy-authorization" not in direct["headers"]


def test_a_certificate_must_be_trusted(machine):
    pem = str(machine.folder / "server.pem")
    options = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        ["openssl", *options.split(), "-keyout", f"{pem}.key", "-out", pem], check=True, capture_output=True
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem, f"{pem}.key")
    server = ModelServer(Config(reply=REPLY))
    server.socket = context.wrap_socket(server.socket, server_side=True)
    url = server.url.replace("http", "https")
    with server:
        assert "SSL_CERT_FILE" in str(machine.caller("openai", base_url=url).failure())
        assert machine.caller("openai", {"SSL_CERT_FILE": pem}, base_url=url).ask().text == REPLY


def test_a_server_that_is_down_counts_as_busy(machine):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        error = machine.caller("openai", base_url=f"http://127.0.0.1:{unused.getsockname()[1]}").failure()
    assert error.fault is Fault.BUSY and "127.0.0.1" in str(error)


def test_calls_run_at_once_and_cancelling_them_hangs_up(machine):
    async def scenario():
        connections = asyncio.Queue()
        silent = await asyncio.start_server(lambda *streams: connections.put_nowait(streams), "127.0.0.1")
        caller = machine.caller("openai", base_url=f"http://127.0.0.1:{silent.sockets[0].getsockname()[1]}")
        calls = [asyncio.ensure_future(caller.engine.ask(caller.request())) for _ in range(32)]
        accepted = [await connections.get() for _ in calls]
        for reader, _ in accepted:
            await reader.readuntil(b"Review this.")
        for call in calls:
            call.cancel()
        for reader, writer in accepted:
            await reader.read()
            writer.close()
        await asyncio.wait(calls)
        silent.close()
        return all(call.cancelled() for call in calls)

    assert asyncio.run(asyncio.wait_for(scenario(), 30))
