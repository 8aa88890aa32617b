"""Reads a model's message over HTTP, streamed or whole, and the errors that come in its place."""

import asyncio
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import ClassVar

import httpx

from reviewbot.engines.base import EngineError, Fault
from reviewbot.engines.common import Json, brief, parse_object
from reviewbot.engines.refusals import RefusalError, retry_time

MAX_BODY = 8 << 20
# A stream spends some 250 bytes on each token.
MAX_STREAM = 64 << 20
# A model is looping if this many characters hold fewer than this many different words.
LOOP_LENGTH, LOOP_WORDS = 3_000, 30


@dataclass
class ModelMessage(ABC):
    """One message of the model, assembled from the events of a stream. Each API has a subclass."""

    # The API's path under the base URL, and the key that a whole reply of that API has.
    PATH: ClassVar[str]
    WHOLE_KEY: ClassVar[str]

    parts: list[str] = field(default_factory=list)
    # Tool calls and reasons to finish are in the form of chat completions, whichever API was used.
    calls: list[Json] = field(default_factory=list)
    finish: str = ""
    refusal: str = ""
    tokens_in: int = 0
    tokens_out: int = 0
    # What the provider added, such as signed reasoning. It goes back with the next request.
    opaque: Json = field(default_factory=dict)
    from_ollama: bool = False

    @abstractmethod
    def add(self, event: Json) -> None:
        """Takes in one event of a stream, or a whole reply."""

    @property
    def text(self) -> str:
        """The text without the reasoning that some local models put first, which can hold drafts."""
        text = "".join(self.parts)
        return text.partition("</think>")[2] if text.lstrip().startswith("<think>") else text

    @property
    def message(self) -> Json:
        """The message as the conversation's history keeps it."""
        if self.calls:
            return {"role": "assistant", "content": self.text, "tool_calls": self.calls, **self.opaque}
        # Mistral refuses a message that has neither text nor calls.
        return {"role": "assistant", "content": self.text or "(no reply)", **self.opaque}

    def require_whole(self) -> None:
        if self.finish in ("length", "model_length", "max_tokens", "max_output_tokens"):
            raise EngineError(Fault.INVALID, "the reply was cut short at the model's length limit")
        if self.finish == "insufficient_system_resource":
            raise EngineError(Fault.BUSY, "the server broke off its reply for lack of capacity")
        if self.refusal or self.finish in ("content_filter", "error", "abort", "incomplete", "cancelled"):
            raise EngineError(Fault.FAILED, brief(f"the model gave no answer: {self.refusal or self.finish}"))


async def read_message(response: httpx.Response, reply: ModelMessage, alive: Callable[[], None]) -> None:
    """Fills `reply`. Raises `RefusalError` for the server's error, and `EngineError` for a broken reply."""
    status, headers = response.status_code, response.headers
    streamed = status == 200 and "event-stream" in headers.get("content-type", "")
    pending, size, stream = bytearray(), 0, response.aiter_raw()
    async for data in stream:
        alive()
        size += len(data)
        pending += data
        if size > MAX_STREAM or len(pending) > MAX_BODY:
            raise EngineError(Fault.FAILED, f"stopped after the server sent {size >> 20} MB")
        if streamed and b"\n" in data:
            *lines, pending = pending.split(b"\n")
            if _add_events(reply, lines):
                await _drain(stream)
                return
    if streamed:
        if not (_add_events(reply, [pending]) or reply.finish):
            raise EngineError(Fault.BUSY, "the server broke off its reply")
        return
    text = pending.decode("utf-8-sig", "replace")
    body = parse_object(text)
    if status != 200 or body.get("error"):
        raise RefusalError(status, text, retry_time(headers))
    if reply.WHOLE_KEY not in body:
        # A web page means a wrong address, so every later call would fail too.
        fault = Fault.UNAVAILABLE if text.lstrip().startswith("<") else Fault.INVALID
        raise EngineError(fault, "the server's reply is not a chat completion; most base URLs end in /v1")
    reply.add(body)


async def _drain(stream: AsyncIterator[bytes]) -> None:
    """Reads to the end so that the connection can be reused. The reply is already whole."""
    with suppress(TimeoutError, httpx.TransportError):
        async with asyncio.timeout(0.5):
            async for _ in stream:
                pass


def _add_events(reply: ModelMessage, lines: list[bytearray]) -> bool:
    """Adds server-sent events to the reply, and says whether the stream's end was among them."""
    for line in lines:
        kind, _, data = line.decode(errors="replace").partition(":")
        if kind not in ("data", "error") or not data.strip():
            continue
        if data.strip() == "[DONE]":
            return True
        chunk = parse_object(data)
        if kind == "error" or chunk.get("error"):
            raise RefusalError(200, data)
        if not chunk and data.strip() != "{}":
            raise EngineError(Fault.INVALID, "part of the server's reply is not JSON")
        reply.add(chunk)
        if len(reply.parts) % 64 == 0 and _loops("".join(reply.parts[-LOOP_LENGTH:])):
            raise EngineError(Fault.INVALID, "the model fell into repeating itself")
    return False


def _loops(text: str) -> bool:
    """Whether the text ends in repetition, which a small model can keep up until its context is full."""
    return len(text) >= LOOP_LENGTH and len(set(re.findall(r"\w+", text[-LOOP_LENGTH:]))) < LOOP_WORDS
