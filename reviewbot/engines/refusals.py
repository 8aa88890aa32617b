"""What an HTTP model service's error means: a feature to do without, an overload, or a failure."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from enum import Enum

from reviewbot.engines.base import Fault
from reviewbot.engines.common import Json, as_count, as_object, as_objects, as_text, compact, parse_object

# Every server knows these fields of a message.
MESSAGE_KEYS = ("role", "content", "tool_calls", "tool_call_id")

# Ollama says "no user query" after it has dropped that message to make room.
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|exceed_context|too long|too many tokens|too large|no user query"
)
_NO_CREDIT = re.compile(r"insufficient[ _](quota|credits|balance)|credit balance")
_OVERLOAD = re.compile(r"overloaded|rate.limit|slow.down|(at|over) capacity|server (is )?busy")
_BAD_TOOL_CALL = re.compile(r"tool_use_failed|pars\w+ (the )?(tool|function).call")
# Servers give these errors a status of 500, or none, although waiting does not mend them.
_LASTING = re.compile(r"invalid_(request|prompt)|requires more system memory|unable to load model")
_UNKNOWN_FIELD = re.compile(r"unsupported|unknown|unrecognized|not (permitted|allowed|supported)|remove")


class Unsupported(Enum):
    """A feature that a server turned out to lack. The value is the sentence for the log."""

    TOOLS = "takes no tools, so the model sees only the prompt"
    SCHEMA = "takes no response schema"
    BOTH = "takes no response schema together with tools"
    USAGE = "takes no stream options"
    STREAM = "does not stream"
    SYSTEM = "takes no system message"
    CHAT = "wants the Responses API for this model"
    RESPONSES = "has no Responses API for this model"
    ENCRYPTED_REASONING = "has no encrypted reasoning for this model"


class RefusalError(Exception):
    """An error from the server. `text` is the whole body, and the message is its part for people."""

    def __init__(self, status: int, text: str, retry_at: datetime | None = None) -> None:
        super().__init__(_explanation(text))
        # An error that comes after the headers has its status inside.
        self.status = status if status != 200 else as_count(_error_in(text).get("code")) or 500
        self.text = text[:8000]
        self.retry_at = retry_at

    @property
    def fault(self) -> Fault:
        status, text = self.status, self.text.lower()
        if status == 402 or _NO_CREDIT.search(text):
            return Fault.QUOTA
        if status == 429:
            distant = self.retry_at and self.retry_at > datetime.now(UTC) + timedelta(minutes=10)
            return Fault.QUOTA if distant else Fault.BUSY
        # In a timeout or a gateway's error, "too long" refers to time and not to the prompt.
        if status == 408 or status > 501 or (status in (400, 500) and _OVERLOAD.search(text)):
            return Fault.BUSY
        if status == 413 or _TOO_LONG.search(text):
            return Fault.TOO_LONG
        if _BAD_TOOL_CALL.search(text):
            return Fault.INVALID
        if status in (401, 403, 404, 405) or 300 <= status < 400:
            return Fault.UNAVAILABLE
        return Fault.BUSY if status == 500 and not _LASTING.search(text) else Fault.FAILED

    def unsupported_feature(self, body: Json) -> Unsupported | None:
        """The part of the request that the error complains of."""
        text = self.text.lower()
        if self.status not in (400, 404, 405, 422, 500, 501) or self.fault in (Fault.TOO_LONG, Fault.INVALID):
            return None
        messages = as_objects(body.get("messages") or body.get("input"))
        if "input" in body:
            if "include" in body and re.search(
                r"encrypted.content is not supported|'include'|\"include\"", text
            ):
                return Unsupported.ENCRYPTED_REASONING
            no_route = self.status in (404, 405, 501) and not re.search(r"\b(model|item)", text)
            if no_route or re.search(r"chat.completions|supported with the responses api", text):
                return Unsupported.RESPONSES
        elif re.search(r"/responses\b|responses (api|endpoint)", text):
            return Unsupported.CHAT
        if body.keys() & {"response_format", "text"} and re.search(
            r"response.format|text\.format|schema|grammar|json mode|mime", text
        ):
            return Unsupported.BOTH if "tools" in body else Unsupported.SCHEMA
        if messages[0].get("role") == "system" and re.search(
            r"(system|developer).(role|message|prompt|instruction)|'system'|roles must alternate", text
        ):
            return Unsupported.SYSTEM
        # Once the model has called a tool, an error that speaks of tools is about that call.
        called = any(message.get("role") == "tool" or "call_id" in message for message in messages)
        if "tools" in body and not called and re.search(r"\btools?\b|tool[_ ]choice|function.calling", text):
            return Unsupported.TOOLS
        if "stream_options" in body and "stream_options" in text:
            return Unsupported.USAGE
        return (
            Unsupported.STREAM
            if "stream" in body and self.status < 500 and re.search(r"\bstream", text)
            else None
        )

    def unwanted_fields(self, body: Json) -> set[str]:
        """The fields that the server put in its own messages, and now refuses to be sent."""
        if self.status not in (400, 422) or not _UNKNOWN_FIELD.search(self.text.lower()):
            return set()
        sent = {key for message in as_objects(body.get("messages")) for key in message} - {*MESSAGE_KEYS}
        return {key for key in sent if re.search(rf"\b{re.escape(key)}\b", self.text)}


def retry_time(headers: Mapping[str, str]) -> datetime | None:
    """The time that a Retry-After header names, as either seconds or a date."""
    header = headers.get("retry-after", "")
    try:
        if re.fullmatch(r"[\d.]+", header):
            return datetime.now(UTC) + timedelta(seconds=float(header))
        date = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)


def _error_in(text: str) -> Json:
    # Google wraps its error in a list.
    body = parse_object(text.strip().removeprefix("[").removesuffix("]"))
    return as_object(body.get("error")) or body


def _explanation(text: str, depth: int = 3) -> str:
    """The error's own words. OpenRouter puts the provider's whole error inside its own."""
    error = _error_in(text)
    metadata = as_object(error.get("metadata"))
    if depth and (raw := metadata.get("raw")):
        cause = _explanation(raw if isinstance(raw, str) else compact(raw), depth - 1)
        return f"{as_text(metadata.get('provider_name')) or 'the provider'} said: {cause}"
    said = error.get("message") or error.get("error") or error.get("detail")
    return as_text(said) or re.sub(r"<[^<>]*>", " ", text[:2000])
