"""Reads a chat completion, streamed or whole, and the errors that come in its place."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

import httpx

from reviewbot.engines.base import EngineError, Fault
from reviewbot.engines.common import Json, as_count, as_object, as_objects, as_text, compact, parse_object

MAX_BODY = 8 << 20
# A stream spends some 250 bytes on each token.
MAX_STREAM = 64 << 20
# A model is looping if this many characters hold fewer than this many different words.
LOOP_LENGTH, LOOP_WORDS = 3_000, 30


class RefusalError(Exception):
    """An error from the server. `text` is the whole body, and the message is its part for people."""

    def __init__(self, status: int, text: str, retry_at: datetime | None = None) -> None:
        # Google wraps its error in a list.
        body = parse_object(text.strip().removeprefix("[").removesuffix("]"))
        error = as_object(body.get("error")) or body
        said = error.get("message") or body.get("error") or body.get("detail")
        super().__init__(as_text(said) or re.sub(r"<[^<>]*>", " ", text[:2000]))
        # An error that comes after the headers has its status inside.
        self.status = status if status != 200 else as_count(error.get("code")) or 500
        self.text = text[:8000]
        self.retry_at = retry_at


@dataclass
class ChatMessage:
    """One message of the model, assembled from the chunks of a stream."""

    parts: list[str] = field(default_factory=list)
    calls: list[Json] = field(default_factory=list)
    finish: str = ""
    refusal: str = ""
    tokens_in: int = 0
    tokens_out: int = 0
    # Some servers want a model's reasoning back with the results of its tools.
    reasoning: list[str] = field(default_factory=list)
    _by_index: dict[int, Json] = field(default_factory=dict)

    @property
    def text(self) -> str:
        """The text without the reasoning that some local models put first, which can hold drafts."""
        text = "".join(self.parts)
        return text.partition("</think>")[2] if text.lstrip().startswith("<think>") else text

    @property
    def message(self) -> Json:
        message: Json = {"role": "assistant", "content": self.text}
        if self.calls:
            message["tool_calls"] = self.calls
            if reasoning := "".join(self.reasoning):
                message["reasoning_content"] = reasoning
        return message

    def add(self, chunk: Json) -> None:
        if usage := as_object(chunk.get("usage")):
            self.tokens_in = as_count(usage.get("prompt_tokens"))
            self.tokens_out = as_count(usage.get("completion_tokens"))
        for choice in as_objects(chunk.get("choices"))[:1]:
            self.finish = as_text(choice.get("finish_reason")) or self.finish
            delta = as_object(choice.get("delta") or choice.get("message"))
            content = delta.get("content")
            self.parts += [as_text(content), *(as_text(part.get("text")) for part in as_objects(content))]
            self.reasoning.append(as_text(delta.get("reasoning_content")))
            self.refusal += as_text(delta.get("refusal"))
            for piece in as_objects(delta.get("tool_calls")):
                self._add_call(piece)

    def _add_call(self, piece: Json) -> None:
        index, function = as_count(piece.get("index")), as_object(piece.get("function"))
        call, given, name = self._by_index.get(index), as_text(piece.get("id")), as_text(function.get("name"))
        # Some servers give every call the same index, or none, or no id.
        if call is None or (name and given != call["id"]):
            call = {"id": given or f"call_{len(self.calls)}", "type": "function"}
            call["function"] = {"name": "", "arguments": ""}
            self.calls.append(call)
            self._by_index[index] = call
        arguments = function.get("arguments")
        call["function"]["name"] = name or call["function"]["name"]
        call["function"]["arguments"] += (
            compact(arguments) if isinstance(arguments, dict) else as_text(arguments)
        )
        if "extra_content" in piece:  # Gemini needs its thought signature back.
            call["extra_content"] = piece["extra_content"]


async def read_message(response: httpx.Response, reply: ChatMessage, alive: Callable[[], None]) -> None:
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
        raise RefusalError(status, text, _retry_at(headers.get("retry-after", "")))
    if "choices" not in body:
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


def _add_events(reply: ChatMessage, lines: list[bytearray]) -> bool:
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


def _retry_at(header: str) -> datetime | None:
    """The time that a Retry-After header names, as either seconds or a date."""
    try:
        if re.fullmatch(r"[\d.]+", header):
            return datetime.now(UTC) + timedelta(seconds=float(header))
        date = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)
