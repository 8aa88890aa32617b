"""OpenAI's Responses API, which its reasoning models need for tools. Nothing is stored on the server."""

from collections.abc import Collection
from dataclasses import dataclass

from reviewbot.engines.common import Json, as_count, as_object, as_objects, as_text, compact
from reviewbot.engines.http_reply import ModelMessage
from reviewbot.engines.refusals import RefusalError

# A message in the history keeps the items that the server sent under this key.
ITEMS = "response_items"
_ENDS = ("response.completed", "response.incomplete", "response.failed")


def request_body(messages: list[Json], options: Json, *, encrypted_reasoning: bool) -> Json:
    """Translates the messages and options of a chat completions request."""
    body: Json = {key: options[key] for key in ("model", "stream", "tool_choice") if key in options}
    body |= {"store": False, "input": [item for message in messages for item in _items(message)]}
    if encrypted_reasoning:
        body["include"] = ["reasoning.encrypted_content"]
    if "tools" in options:
        # Tools are strict by default here, which would make every argument a required one.
        body["tools"] = [
            {"type": "function", **tool["function"], "strict": False} for tool in options["tools"]
        ]
    if "response_format" in options:
        body["text"] = {"format": {"type": "json_schema", **options["response_format"]["json_schema"]}}
    if "reasoning_effort" in options:
        body["reasoning"] = {"effort": options["reasoning_effort"]}
    return body


def _items(message: Json) -> list[Json]:
    if items := as_objects(message.get(ITEMS)):
        if all(item.get("encrypted_content") for item in items if item.get("type") == "reasoning"):
            return items
        # The server would look this reasoning up by its id, and by the ids of the items that follow it.
        return [_without(item, ("id",)) for item in items if item.get("type") != "reasoning"]
    if message["role"] == "tool":
        return [
            {"type": "function_call_output", "call_id": message["tool_call_id"], "output": message["content"]}
        ]
    said = [{"role": message["role"], "content": message["content"]}] if message["content"] else []
    calls = message.get("tool_calls", [])
    return said + [{"type": "function_call", "call_id": call["id"], **call["function"]} for call in calls]


def _without(item: Json, keys: Collection[str]) -> Json:
    return {key: value for key, value in item.items() if key not in keys}


@dataclass
class ResponsesMessage(ModelMessage):
    """A response: reasoning, text and tool calls, as a list of items."""

    PATH = "responses"
    WHOLE_KEY = "output"

    def add(self, event: Json) -> None:
        kind = event.get("type")
        if kind == "error":
            raise RefusalError(200, compact(event))
        if kind == "response.output_text.delta":
            self.parts.append(as_text(event.get("delta")))
        elif kind == "response.output_item.done":
            self.opaque.setdefault(ITEMS, []).append(as_object(event.get("item")))
        elif kind in _ENDS:
            self._end(as_object(event.get("response")), kind.removeprefix("response."))
        elif kind is None:
            self._end(event, as_text(event.get("status")) or "completed")

    def _end(self, response: Json, status: str) -> None:
        if status == "failed":
            raise RefusalError(200, compact({"error": response.get("error") or "the response failed"}))
        self.finish = as_text(as_object(response.get("incomplete_details")).get("reason")) or status
        usage = as_object(response.get("usage"))
        self.tokens_in = as_count(usage.get("input_tokens"))
        self.tokens_out = as_count(usage.get("output_tokens"))
        # Some gateways send the items only as events.
        items = self.opaque[ITEMS] = as_objects(response.get("output")) or self.opaque.get(ITEMS, [])
        messages = [item for item in items if item.get("type") == "message"]
        # Commentary says what the model is about to do, and is not its answer.
        answers = [item for item in messages if item.get("phase") != "commentary"]
        content = [part for item in answers for part in as_objects(item.get("content"))]
        if messages:
            self.parts = [as_text(part.get("text")) for part in content]
        self.refusal = "".join(as_text(part.get("refusal")) for part in content)
        self.calls = [
            {
                "id": as_text(item.get("call_id")),
                "type": "function",
                "function": {key: as_text(item.get(key)) for key in ("name", "arguments")},
            }
            for item in items
            if item.get("type") == "function_call"
        ]
