"""One model on an HTTP service. Requests take the form that the server has shown it accepts."""

import time
from collections.abc import Callable

from reviewbot.engines import chat, responses, tools
from reviewbot.engines.base import EngineError, Fault, Request
from reviewbot.engines.common import Json, compact, prompt_with_schema
from reviewbot.engines.endpoint import Endpoint
from reviewbot.engines.http_reply import ModelMessage, read_message
from reviewbot.engines.refusals import RefusalError, Unsupported
from reviewbot.engines.truncation import TokenLength

# Most chat templates need a user's message.
START = "Do the task that the system message sets, and reply in the form that it asks for."
_WITHOUT_TOOLS = "\nYou have no tools here, so work from the text above.\n"


class Queue:
    """The requests that a server has not begun to answer. While it answers others, they are only waiting."""

    def __init__(self) -> None:
        # For each request, the callback for its waiting time, and when that was last reported.
        self._waiting: dict[object, tuple[Callable[[float], None], float]] = {}

    def join(self, key: object, waited: Callable[[float], None]) -> None:
        self._waiting[key] = waited, time.monotonic()

    def leave(self, key: object) -> None:
        self._waiting.pop(key, None)

    def server_answered(self, key: object) -> None:
        self.leave(key)
        now = time.monotonic()
        for other, (waited, since) in self._waiting.items():
            waited(now - since)
            self._waiting[other] = waited, now


class ServedModel:
    """Sends one model's requests, and leaves out of later ones whatever the server refuses."""

    def __init__(self, endpoint: Endpoint, queue: Queue) -> None:
        self.token_length = TokenLength()
        self._endpoint, self._queue = endpoint, queue
        # Other servers only imitate the Responses API. That of llama.cpp calls a cut-off reply complete.
        self._unsupported = {Unsupported.CHAT} if endpoint.is_openai else set()
        self._unwanted_fields = {responses.ITEMS}

    async def next_message(
        self, request: Request, past: list[Json], history: list[Json], *, last: bool
    ) -> tuple[ModelMessage, Json]:
        """The model's next message, and the request that the server accepted. Raises `RefusalError`."""
        refused: set[object] = set()
        while True:
            if request.write and Unsupported.TOOLS in self._unsupported:
                raise EngineError(
                    Fault.FAILED, f"{self._endpoint.host} takes no tools, so the model cannot edit files"
                )
            body = self._body(request, past, history, last)
            reply = chat.ChatMessage() if "messages" in body else responses.ResponsesMessage()
            try:
                await self._send(request, body, reply)
            except RefusalError as refusal:
                request.log(self._endpoint.hide_key(f"HTTP {refusal.status}: {refusal.text}\n"))
                # Each field and feature is given up only once, so this loop ends.
                if fields := refusal.unwanted_fields(body):
                    self._unwanted_fields |= fields
                elif (feature := refusal.unsupported_feature(body)) and feature not in refused:
                    refused.add(feature)
                    self._unsupported.add(feature)
                    request.log(f"{self._endpoint.host} {feature.value}\n")
                else:
                    raise
            else:
                return reply, body
            finally:
                # The log also gets the part that had arrived when a call was stopped.
                if said := "".join(reply.parts) + (compact(reply.calls) if reply.calls else ""):
                    request.log(f"{said}\n")

    async def count_tokens(self, request: Request, body: Json) -> int:
        """The tokens that the server reads of a chat request, or 0 if it refuses the request outright."""
        reply = chat.ChatMessage()
        try:
            await self._send(request, body, reply)
        except RefusalError as refusal:
            if refusal.fault is Fault.BUSY or "no user query" in refusal.text:
                raise
        return reply.tokens_in

    async def _send(self, request: Request, body: Json, reply: ModelMessage) -> None:
        key = object()

        def alive() -> None:
            request.log("")
            self._queue.server_answered(key)

        self._queue.join(key, request.waited)
        try:
            async with self._endpoint.post(reply.PATH, body) as response:
                await read_message(response, reply, alive)
        finally:
            self._queue.leave(key)

    def _body(self, request: Request, past: list[Json], history: list[Json], last: bool) -> Json:
        unsupported, options = self._unsupported, self._options(request, last)
        prompt = prompt_with_schema(request) + _WITHOUT_TOOLS * (Unsupported.TOOLS in unsupported)
        messages = [*past, {"role": "user", "content": prompt}, *history]
        if Unsupported.CHAT in unsupported and Unsupported.RESPONSES not in unsupported:
            encrypted = Unsupported.ENCRYPTED_REASONING not in unsupported
            return responses.request_body(messages, options, encrypted_reasoning=encrypted)
        if not unsupported & {Unsupported.SYSTEM, Unsupported.TOOLS}:
            # When tool results fill the context, Ollama drops the oldest messages but keeps system ones.
            messages[:1] = [messages[0] | {"role": "system"}, {"role": "user", "content": START}]
        return chat.request_body(messages, options, self._unwanted_fields)

    def _options(self, request: Request, last: bool) -> Json:
        unsupported = self._unsupported
        options: Json = {"model": request.model} if request.model else {}
        if Unsupported.TOOLS not in unsupported and not (last and Unsupported.BOTH in unsupported):
            options["tools"] = tools.READ_TOOLS + tools.WRITE_TOOLS * request.write
            if last:
                options["tool_choice"] = "none"
        # Ollama and vLLM make a grammar of the schema, under which the model cannot call a tool.
        if request.schema and Unsupported.SCHEMA not in unsupported and (last or "tools" not in options):
            schema = {"name": "reply", "strict": True, "schema": request.schema}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        if Unsupported.STREAM not in unsupported:
            # Streaming keeps a slow model from being mistaken for one that has hung.
            options["stream"] = True
            if Unsupported.USAGE not in unsupported:
                options["stream_options"] = {"include_usage": True}
        if request.effort:
            options["reasoning_effort"] = request.effort
        return options
