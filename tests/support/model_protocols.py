"""The vendors' wire formats, for the stand-in model server."""

import json
import time
import uuid
from contextlib import suppress

TOKENS_IN, TOKENS_OUT = 1200, 34


def new_id(prefix):
    return prefix + uuid.uuid4().hex[:16]


# Each protocol maps (request, step) to (whole response, list of stream events).


def anthropic(request, step):
    text, calls = step.get("text", ""), step.get("tools", [])
    # `claude --json-schema` takes its answer as a call to this tool, not as text.
    if not calls and any(t.get("name") == "StructuredOutput" for t in request.get("tools", [])):
        with suppress(ValueError):
            calls = [{"name": "StructuredOutput", "args": json.loads(text)}]
    blocks = [
        {"type": "tool_use", "id": new_id("toolu_"), "name": c["name"], "input": c["args"]} for c in calls
    ] or [{"type": "text", "text": text}]
    stop = "tool_use" if calls else "end_turn"
    usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}
    message = {
        "id": new_id("msg_"),
        "type": "message",
        "role": "assistant",
        "model": request.get("model"),
        "content": blocks,
        "stop_reason": stop,
        "stop_sequence": None,
        "usage": usage,
    }
    events = [{"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}]
    for index, block in enumerate(blocks):
        if calls:
            empty = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        else:
            empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": text}
        events += [
            {"type": "content_block_start", "index": index, "content_block": empty},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    events += [
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]
    return message, events


def responses(request, step):
    items = []
    for call in step.get("tools", []):
        item = {"id": new_id("fc_"), "call_id": new_id("call_"), "name": call["name"]}
        if "namespace" in call:
            item["namespace"] = call["namespace"]
        if isinstance(call["args"], str):
            item.update(type="custom_tool_call", input=call["args"])
        else:
            item.update(type="function_call", arguments=json.dumps(call["args"]))
        items.append(item)
    if not items:
        part = {"type": "output_text", "text": step.get("text", ""), "annotations": []}
        items = [
            {
                "id": new_id("msg_"),
                "type": "message",
                "role": "assistant",
                "status": "completed",
                "content": [part],
            }
        ]
    items = step.get("reasoning", []) + items
    usage = {
        "input_tokens": TOKENS_IN,
        "output_tokens": TOKENS_OUT,
        "total_tokens": TOKENS_IN + TOKENS_OUT,
        "input_tokens_details": {"cached_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    whole = {
        "id": new_id("resp_"),
        "object": "response",
        "status": "completed",
        "model": request.get("model"),
        "output": items,
        "usage": usage,
    }
    events = [
        {
            "type": "response.created",
            "response": {**whole, "status": "in_progress", "output": [], "usage": None},
        }
    ]
    for index, item in enumerate(items):
        if item["type"] == "message":
            events += [
                {
                    "type": "response.output_item.added",
                    "output_index": index,
                    "item": {**item, "content": []},
                },
                {
                    "type": "response.output_text.delta",
                    "output_index": index,
                    "item_id": item["id"],
                    "content_index": 0,
                    "delta": step.get("text", ""),
                },
            ]
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    return whole, [*events, {"type": "response.completed", "response": whole}]


def chat(request, step):
    calls = [
        {
            "index": i,
            "id": new_id("call_"),
            "type": "function",
            "function": {"name": c["name"], "arguments": json.dumps(c["args"])},
        }
        for i, c in enumerate(step.get("tools", []))
    ]
    message = {"role": "assistant", "content": None if calls else step.get("text", "")}
    if calls:
        message["tool_calls"] = calls
    finish = step.get("finish", "tool_calls" if calls else "stop")
    # The count follows a long prompt's length, since a smaller one would mean that the prompt was cut.
    read = step.get("tokens_in") or TOKENS_IN + max(0, len(json.dumps(request.get("messages"))) // 4 - 300)
    usage = {
        "prompt_tokens": read,
        "completion_tokens": TOKENS_OUT,
        "total_tokens": read + TOKENS_OUT,
    }
    base = {"id": new_id("chatcmpl-"), "created": int(time.time()), "model": request.get("model")}
    base |= step.get("fields", {})
    whole = {
        **base,
        "object": "chat.completion",
        "usage": usage,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
    }
    chunk = {**base, "object": "chat.completion.chunk"}
    return whole, [
        *({**chunk, "choices": [{"index": 0, "delta": delta}]} for delta in step.get("deltas", [])),
        {**chunk, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage},
        "[DONE]",
    ]


def gemini(request, step):
    parts = [{"functionCall": {"name": c["name"], "args": c["args"]}} for c in step.get("tools", [])] or [
        {"text": step.get("text", "")}
    ]
    whole = {
        "candidates": [{"index": 0, "finishReason": "STOP", "content": {"role": "model", "parts": parts}}],
        "usageMetadata": {
            "promptTokenCount": TOKENS_IN,
            "candidatesTokenCount": TOKENS_OUT,
            "totalTokenCount": TOKENS_IN + TOKENS_OUT,
        },
    }
    return whole, [whole]


def protocol_for(path):
    for suffix, protocol in (
        ("/messages", anthropic),
        ("/responses", responses),
        ("/chat/completions", chat),
        ("eneratecontent", gemini),
    ):
        if path.lower().endswith(suffix):
            return protocol
    return None


# status -> (Anthropic type, OpenAI code, Google status, message)
ERRORS = {
    400: ("invalid_request_error", "invalid_request", "INVALID_ARGUMENT", "Bad request"),
    401: ("authentication_error", "invalid_api_key", "UNAUTHENTICATED", "Invalid API key"),
    404: ("not_found_error", "model_not_found", "NOT_FOUND", "Model not found"),
    429: ("rate_limit_error", "rate_limit_exceeded", "RESOURCE_EXHAUSTED", "Rate limit reached"),
    500: ("api_error", "server_error", "INTERNAL", "Internal server error"),
    529: ("overloaded_error", "server_is_overloaded", "UNAVAILABLE", "Overloaded"),
}
TOO_LONG = {
    anthropic: "prompt is too long: 1250000 tokens > 1000000 maximum",
    responses: "Your input exceeds the context window of this model.",
    chat: "Your input exceeds the context window of this model.",
    gemini: "The input token count (1250000) exceeds the maximum number of tokens allowed (1048576).",
}


def error_for(protocol, status):
    """Return (HTTP status, body) in the vendor's error format."""
    too_long = status == "context"
    status = 400 if too_long else int(status)
    kind, code, google, message = ERRORS.get(status, ERRORS[500])
    if too_long:
        code, message = "context_length_exceeded", TOO_LONG[protocol]
    if protocol is anthropic:
        return status, {"type": "error", "error": {"type": kind, "message": message}}
    if protocol is gemini:
        return status, {"error": {"code": status, "status": google, "message": message}}
    return status, {"error": {"type": kind, "code": code, "message": message}}
