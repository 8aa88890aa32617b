"""The chat completions API: its requests, and its replies with whatever a provider adds to them."""

import re
import uuid
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from reviewbot.engines.common import Json, as_count, as_object, as_objects, as_text, compact
from reviewbot.engines.http_reply import ModelMessage
from reviewbot.engines.refusals import MESSAGE_KEYS, RefusalError

# Text under these keys arrives in pieces. Any other text is a label, which each event may repeat.
_STREAMED_TEXT = re.compile(r"(reasoning|thinking|thought)(_content|_text)?|text|summary")
_CALL_KEYS = ("index", "id", "type", "function")


def request_body(messages: list[Json], options: Json, left_out: Collection[str]) -> Json:
    """The request, without the fields of messages that are named in `left_out`."""
    kept = [{key: value for key, value in message.items() if key not in left_out} for message in messages]
    return options | {"messages": kept}


@dataclass
class ChatMessage(ModelMessage):
    """A chat completion."""

    PATH = "chat/completions"
    WHOLE_KEY = "choices"

    _by_index: dict[int, Json] = field(default_factory=dict)
    # Mistral gives its reasoning as parts of the content.
    _other_parts: list[Any] = field(default_factory=list)

    @property
    def message(self) -> Json:
        if not self._other_parts:
            return super().message
        text = [{"type": "text", "text": self.text}] if self.text else []
        return super().message | {"content": self._other_parts + text}

    def add(self, event: Json) -> None:
        self.from_ollama |= event.get("system_fingerprint") == "fp_ollama"
        if usage := as_object(event.get("usage")):
            self.tokens_in = as_count(usage.get("prompt_tokens"))
            self.tokens_out = as_count(usage.get("completion_tokens"))
        for choice in as_objects(event.get("choices"))[:1]:
            if choice.get("error"):
                raise RefusalError(200, compact({"error": choice["error"]}))
            self.finish = as_text(choice.get("finish_reason")) or self.finish
            delta = as_object(choice.get("delta") or choice.get("message"))
            self.parts.append(as_text(delta.get("content")))
            for part in as_objects(delta.get("content")):
                if part.get("type") == "thinking":
                    _extend(self._other_parts, [part])
                else:
                    self.parts.append(as_text(part.get("text")))
            self.refusal += as_text(delta.get("refusal"))
            _merge(self.opaque, delta, skip=(*MESSAGE_KEYS, "refusal", "index"))
            for piece in as_objects(delta.get("tool_calls")):
                self._add_call(piece)

    def _add_call(self, piece: Json) -> None:
        index, function = as_count(piece.get("index")), as_object(piece.get("function"))
        call, given, name = self._by_index.get(index), as_text(piece.get("id")), as_text(function.get("name"))
        # Some servers give every call the same index, or none, or no id.
        if call is None or (name and given != call["id"]):
            # Mistral takes only ids of nine letters and digits.
            call = {"id": given or uuid.uuid4().hex[:9], "type": "function"}
            call["function"] = {"name": "", "arguments": ""}
            self.calls.append(call)
            self._by_index[index] = call
        arguments = function.get("arguments")
        call["function"]["name"] = name or call["function"]["name"]
        call["function"]["arguments"] += (
            compact(arguments) if isinstance(arguments, dict) else as_text(arguments)
        )
        _merge(call, piece, skip=_CALL_KEYS)
        _merge(call["function"], function, skip=("name", "arguments"))


def _merge(whole: Json, piece: Json, skip: Collection[str] = ()) -> None:
    """Adds a streamed piece to the fields that have arrived so far."""
    for key, value in piece.items():
        earlier = whole.get(key)
        if key in skip or value in (None, [], {}):
            continue
        if isinstance(value, list):
            whole[key] = _extend(earlier if isinstance(earlier, list) else [], value)
        elif isinstance(value, dict) and isinstance(earlier, dict):
            _merge(earlier, value)
        elif isinstance(value, str) and _STREAMED_TEXT.fullmatch(key):
            whole[key] = as_text(earlier) + value
        elif value != "":
            whole[key] = value


def _extend(blocks: list[Any], pieces: list[Any]) -> list[Any]:
    """Appends blocks, and joins the pieces of one block, since a signature covers the block's whole text."""
    for piece in pieces:
        if blocks and _continues(as_object(blocks[-1]), as_object(piece)):
            _merge(blocks[-1], piece)
        else:
            blocks.append(piece)
    return blocks


def _continues(block: Json, piece: Json) -> bool:
    if not piece or block.get("signature") or not any(map(_STREAMED_TEXT.fullmatch, block)):
        return False
    return all(piece.get(key) in (None, block.get(key)) for key in ("type", "index", "id"))
