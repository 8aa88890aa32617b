"""Any OpenAI-compatible chat endpoint, with tools that see one folder."""

import re
import uuid
from collections import defaultdict
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from enum import Enum

from reviewbot.core.settings import EngineSettings
from reviewbot.engines import tools
from reviewbot.engines.base import Answer, Conversation, EngineError, Fault, Health, Request
from reviewbot.engines.chat import ChatMessage, RefusalError, read_message
from reviewbot.engines.common import (
    Configured,
    Json,
    Route,
    as_objects,
    brief,
    compact,
    describe_tool,
    offline,
    parse_object,
    prompt_with_schema,
)
from reviewbot.engines.endpoint import Endpoint
from reviewbot.storage.files import write_atomic

OPENAI_URL = "https://api.openai.com/v1"
MAX_ROUNDS = 12
MAX_WRITING_ROUNDS = 50
MAX_CALLS_A_ROUND = 16
# Tool output is limited in total, because every round sends all earlier results again.
MAX_TOOL_OUTPUT = 200_000
# The tools' definitions add at most this many tokens to a request.
TOOL_TOKENS = 1_000
ANSWER_NOW = "You can use no more tools. Give your final answer now, from what you have seen."

_MORE_CONTEXT = "give the model a larger context, or review fewer files"
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|exceed_context|too long|too many tokens|too large", re.IGNORECASE
)
_NO_CREDIT = re.compile(r"insufficient[ _](quota|credits|balance)|credit balance", re.IGNORECASE)


class Unsupported(Enum):
    """A feature that a server turned out to lack. The value is the sentence for the log."""

    TOOLS = "takes no tools, so the model sees only the prompt"
    SCHEMA = "takes no response schema"
    BOTH = "takes no response schema together with tools"
    USAGE = "takes no stream options"
    STREAM = "does not stream"
    ENFORCEMENT = "does not hold the model to the schema"


class OpenAI(Configured):
    """Runs the tool loop itself, and leaves out of later requests whatever the server refuses."""

    default_concurrency = 32

    def __init__(self, name: str, settings: EngineSettings, environ: Mapping[str, str]) -> None:
        super().__init__(name, settings, environ)
        # OPENAI_API_KEY belongs to the address in OPENAI_BASE_URL, and to no other.
        self._key_name = settings.api_key_env or (None if settings.base_url else "OPENAI_API_KEY")
        self._key = environ.get(self._key_name or "", "").strip()
        self._url = settings.base_url or environ.get("OPENAI_BASE_URL") or OPENAI_URL
        self._endpoint: Endpoint | None = None
        self._unsupported: defaultdict[str | None, set[Unsupported]] = defaultdict(set)

    @property
    def endpoint(self) -> Endpoint:
        self._endpoint = self._endpoint or Endpoint(self._url, self._key, self.environ)
        return self._endpoint

    def _route(self) -> Route:
        return Route(self._url)

    async def close(self) -> None:
        if self._endpoint:
            await self._endpoint.close()

    async def _check_setup(self) -> Health:
        try:
            host = self.endpoint.host
        except ValueError as error:
            source = f"engines.{self.name}.base_url" if self.settings.base_url else "OPENAI_BASE_URL"
            return Health(False, f"{source} is not usable: {error}", "write it as http://127.0.0.1:11434/v1")
        if not self._key and (self.settings.api_key_env or (self._key_name and self._url == OPENAI_URL)):
            other = "" if self.settings.api_key_env else ", or set OPENAI_BASE_URL to your own server"
            return Health(False, f"{self._key_name} is not set", f"export it{other}")
        if not re.fullmatch(r"[ -~]*", self._key):
            return Health(
                False, f"{self._key_name} holds a line break or a non-ASCII character", "set it again"
            )
        payer = (
            f"the API key in {self._key_name}, at {host}" if self._key else f"the server at {host}, no key"
        )
        return offline(self.environ) or Health(True, payer, metered=bool(self._key))

    async def _call(self, request: Request) -> Answer:
        past, history = _earlier_messages(request.conversation), list[Json]()
        answer = await self._run_tool_loop(request, past, history)
        if conversation := request.conversation:
            # The instruction to use no more tools applied to this answer only, so it is not kept.
            said = [message for message in history if message["content"] != ANSWER_NOW]
            messages = [*past, {"role": "user", "content": request.prompt}, *said]
            name = conversation.id or uuid.uuid4().hex
            write_atomic(conversation.folder / f"{name}.json", compact({"messages": messages}), mode=0o600)
            conversation.id = name
        return answer

    async def _run_tool_loop(self, request: Request, past: list[Json], history: list[Json]) -> Answer:
        """Asks until the model answers. `past` precedes the prompt; `history` is filled with the rest."""
        unsupported = self._unsupported[request.model]
        tokens_in = tokens_out = earlier = rounds = 0
        last = False
        while True:
            reply, body = await self._next_message(request, past, history, last)
            tokens_in += reply.tokens_in
            tokens_out += reply.tokens_out
            _require_whole(reply, body, earlier)
            earlier = reply.tokens_in
            if reply.calls and last:
                raise EngineError(Fault.INVALID, "the model kept calling tools and gave no answer")
            history.append(reply.message)
            if reply.calls:
                history += await _use_tools(request, reply.calls)
                rounds += 1
                last = (
                    rounds == (MAX_WRITING_ROUNDS if request.write else MAX_ROUNDS)
                    or sum(len(m["content"]) for m in history) > MAX_TOOL_OUTPUT
                )
            elif _fits(reply.text, request.schema):
                return Answer(reply.text, tokens_in, tokens_out)
            elif "response_format" in body or last or Unsupported.SCHEMA in unsupported:
                unsupported.add(
                    Unsupported.ENFORCEMENT
                )  # The runner's second try then shows the model the schema.
                return Answer(reply.text, tokens_in, tokens_out)
            else:
                # The schema was left out in favour of the tools. Without them the server can enforce it.
                last = True
            if last:
                history.append({"role": "user", "content": ANSWER_NOW})

    async def _next_message(
        self, request: Request, past: list[Json], history: list[Json], last: bool
    ) -> tuple[ChatMessage, Json]:
        """The model's next message, and the request that the server accepted."""
        unsupported = self._unsupported[request.model]
        while True:
            if request.write and Unsupported.TOOLS in unsupported:
                raise EngineError(
                    Fault.FAILED, f"{self.endpoint.host} takes no tools, so the model cannot edit files"
                )
            body, reply = self._body(request, past, history, last), ChatMessage()
            try:
                async with self.endpoint.post(body) as response:
                    await read_message(response, reply, lambda: request.log(""))
            except RefusalError as refusal:
                request.log(self.endpoint.hide_key(f"HTTP {refusal.status}: {refusal.text}\n"))
                # Each unsupported feature takes something out of the request, so this loop ends.
                if (feature := _unsupported_feature(refusal, body)) is None:
                    raise self._failure(refusal, request) from None
                unsupported.add(feature)
                request.log(f"{self.endpoint.host} {feature.value}\n")
            else:
                return reply, body
            finally:
                # The log also gets the part that had arrived when a call was stopped.
                if said := "".join(reply.parts) + (compact(reply.calls) if reply.calls else ""):
                    request.log(f"{said}\n")

    def _body(self, request: Request, past: list[Json], history: list[Json], last: bool) -> Json:
        unsupported = self._unsupported[request.model]
        body: Json = {"model": request.model} if request.model else {}
        if Unsupported.TOOLS not in unsupported and not (last and Unsupported.BOTH in unsupported):
            body["tools"] = tools.READ_TOOLS + tools.WRITE_TOOLS * request.write
            if last:
                body["tool_choice"] = "none"
        if (
            request.schema
            and Unsupported.SCHEMA not in unsupported
            and not ("tools" in body and Unsupported.BOTH in unsupported)
        ):
            schema = {"name": "reply", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        if Unsupported.STREAM not in unsupported:
            # Streaming keeps a slow model from being mistaken for one that has hung.
            body["stream"] = True
            if Unsupported.USAGE not in unsupported:
                body["stream_options"] = {"include_usage": True}
        if request.effort:
            body["reasoning_effort"] = request.effort
        enforced = "response_format" in body and not unsupported & {Unsupported.BOTH, Unsupported.ENFORCEMENT}
        prompt = request.prompt if enforced else prompt_with_schema(request)
        return body | {"messages": [*past, {"role": "user", "content": prompt}, *history]}

    def _failure(self, refusal: RefusalError, request: Request) -> EngineError:
        status, text = refusal.status, refusal.text
        said = brief(self.endpoint.hide_key(f"{self.endpoint.host} answered {status}: {refusal}")).rstrip(
            ".: "
        )
        if status == 402 or _NO_CREDIT.search(text):
            return EngineError(Fault.QUOTA, f"{said}; add credit to the account", resets_at=refusal.retry_at)
        if status == 429:
            distant = refusal.retry_at and refusal.retry_at > datetime.now(UTC) + timedelta(minutes=10)
            return EngineError(Fault.QUOTA if distant else Fault.BUSY, said, resets_at=refusal.retry_at)
        # In a timeout or a gateway's error, "too long" refers to time and not to the prompt.
        if status == 413 or (_TOO_LONG.search(text) and status not in (408, 502, 503, 504)):
            return EngineError(Fault.TOO_LONG, f"{said}; {_MORE_CONTEXT}")
        if status >= 500 or status == 408:
            return EngineError(Fault.BUSY, said, resets_at=refusal.retry_at)
        if status in (401, 403):
            remedy = f"name the key's variable in engines.{self.name}.api_key_env"
            remedy = f"check {self._key_name}" if self._key_name else remedy
        elif 300 <= status < 400:
            remedy = "redirects are not followed, so set the base URL to the final address"
        elif re.search(r"\bmodel", text, re.IGNORECASE) and (status == 404 or not request.model):
            remedy = f"name a model that it serves, as in --engine {self.name}:MODEL"
            return EngineError(Fault.UNAVAILABLE, f"{said}; {remedy}", of_model=True)
        elif status in (404, 405):
            remedy = "check the base URL, which usually ends in /v1"
        else:
            return EngineError(Fault.FAILED, said)
        return EngineError(Fault.UNAVAILABLE, f"{said}; {remedy}")


def _earlier_messages(conversation: Conversation | None) -> list[Json]:
    if not conversation or not conversation.id:
        return []
    kept = parse_object((conversation.folder / f"{conversation.id}.json").read_bytes())
    if not (messages := as_objects(kept.get("messages"))):
        raise EngineError(Fault.FAILED, "the record of the conversation is damaged")
    return messages


def _unsupported_feature(refusal: RefusalError, body: Json) -> Unsupported | None:
    """The part of the request that the server's error complains of."""
    text = refusal.text.lower()
    if refusal.status not in (400, 404, 422, 500, 501) or _TOO_LONG.search(text):
        return None
    of_tools = "tools" in body and re.search(r"\btools?\b|tool[_ ]choice|function.calling", text)
    of_schema = "response_format" in body and re.search(
        r"response.format|schema|grammar|json mode|mime", text
    )
    if of_schema and "tools" in body:
        return Unsupported.BOTH
    if of_schema:
        return Unsupported.SCHEMA
    # After the first round, or with these words, the error is about a call that the model made.
    if of_tools and len(body["messages"]) == 1 and not re.search(r"pars|tool_use_failed", text):
        return Unsupported.TOOLS
    if "stream_options" in body and "stream_options" in text:
        return Unsupported.USAGE
    return (
        Unsupported.STREAM
        if "stream" in body and refusal.status < 500 and re.search(r"\bstream", text)
        else None
    )


def _require_whole(reply: ChatMessage, body: Json, earlier: int) -> None:
    """Refuse a reply that was cut short, or that was given to part of the prompt.

    Ollama reports no error when its context is full. It cuts the prompt to about a power of two, or
    drops the oldest message, so that fewer tokens are read than in the `earlier` round.
    """
    at_limit = any(abs(reply.tokens_in - 2**power) <= 8 for power in range(11, 19))
    cut = at_limit and sum(len(message["content"]) for message in body["messages"]) > 6 * reply.tokens_in
    if "tools" not in body or "tool_choice" in body:
        # In the last round a server may leave out the tools, and the reasoning before ANSWER_NOW.
        earlier -= (
            TOOL_TOKENS + sum(len(message.get("reasoning_content", "")) for message in body["messages"]) // 2
        )
    if cut or 0 < reply.tokens_in < earlier:
        message = f"the server read only {reply.tokens_in:,} tokens of the prompt; {_MORE_CONTEXT}"
        raise EngineError(Fault.TOO_LONG, message)
    if reply.finish == "length":
        raise EngineError(Fault.INVALID, "the reply was cut short at the model's length limit")
    if reply.refusal or reply.finish in ("content_filter", "error"):
        raise EngineError(Fault.FAILED, brief(f"the model gave no answer: {reply.refusal or reply.finish}"))


def _fits(text: str, schema: Json | None) -> bool:
    """Whether the model seems to have known the schema. The runner does the real check."""
    reply = parse_object(text[text.find("{") : text.rfind("}") + 1])
    return not schema or any(key in reply for key in schema.get("properties", ()))


async def _use_tools(request: Request, calls: list[Json]) -> list[Json]:
    results = []
    for number, call in enumerate(calls):
        name, arguments = call["function"]["name"], parse_object(call["function"]["arguments"])
        # Servers refuse a history that holds arguments which are not JSON.
        call["function"]["arguments"] = compact(arguments)
        if number < MAX_CALLS_A_ROUND:
            request.activity(describe_tool(name, arguments, request.workdir))
            result = await tools.use(request.workdir, name, arguments, write=request.write)
        else:
            result = "Error: too many calls at once"
        results.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return results
