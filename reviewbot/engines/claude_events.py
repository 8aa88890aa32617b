"""Reads claude's event stream: its answer, or why it gave none."""

from datetime import UTC, datetime

from reviewbot.engines import agent
from reviewbot.engines.agent import CliTranscript
from reviewbot.engines.base import RETRYING, Answer, EngineError, Fault
from reviewbot.engines.common import (
    Json,
    as_count,
    as_object,
    as_objects,
    as_text,
    brief,
    compact,
    overloaded,
)
from reviewbot.engines.process import Finished

LOG_IN = "run `claude auth login`"


class ClaudeTranscript(CliTranscript):
    """Reads claude's `stream-json` events."""

    reading_tools = ("Read", "Grep", "Glob")

    lacks_read = False
    result: Json | None = None
    limit: Json | None = None
    error = ""
    attempt: Json | None = None

    def is_noise(self, event: Json) -> bool:
        return event.get("type") == "stream_event"

    def add(self, event: Json) -> None:
        match event:
            case {"type": "result"}:
                self.result = event
            case {"type": "rate_limit_event", "rate_limit_info": dict(limit)}:
                self.limit = limit if limit.get("status") == "rejected" else None
            case {"type": "system", "subtype": "api_retry"}:
                self.request.activity(RETRYING)
            case {"type": "system", "subtype": "init", "tools": list(tools)}:
                self.lacks_read = "Read" not in tools
            case {"type": "user", "message": dict(message)}:
                for block in as_objects(message.get("content")):
                    error = str(block.get("content")) if block.get("is_error") else None
                    self.tool_ended(as_text(block.get("tool_use_id")), error)
            case {"type": "assistant", "message": dict(message)}:
                self.error = as_text(event.get("error"))
                for block in as_objects(message.get("content")):
                    name, arguments = as_text(block.get("name")), as_object(block.get("input"))
                    if name == "StructuredOutput":
                        self.attempt = arguments
                    elif name:
                        self.tool_started(as_text(block.get("id")), name, arguments)

    def answer(self, done: Finished) -> Answer:
        result = self.result
        if result is None:
            raise EngineError(Fault.FAILED, brief(f"claude gave no result; {done.summary}"))
        if result.get("subtype") == "error_max_structured_output_retries":
            # claude requires every key. The runner requires fewer, so it may accept the last attempt.
            text = compact(self.attempt) if self.attempt else ""
        elif result.get("is_error") or done.code:
            raise self._failure(result, done)
        elif result.get("structured_output") is not None:
            text = compact(result["structured_output"])
        else:
            text = as_text(result.get("result"))
        if self.lacks_read:
            raise EngineError(
                Fault.UNAVAILABLE, f"claude started without its Read tool; {agent.TOOLS_REMEDY}"
            )
        usage = as_object(result.get("usage"))
        tokens_in = sum(
            as_count(usage.get(f"{kind}input_tokens")) for kind in ("", "cache_creation_", "cache_read_")
        )
        return Answer(text, tokens_in, as_count(usage.get("output_tokens")))

    def _failure(self, result: Json, done: Finished) -> EngineError:
        said = result.get("result") or result.get("errors") if result.get("is_error") else None
        message = brief(" ".join(map(str, said)) if isinstance(said, list) else as_text(said) or done.summary)
        status = result.get("api_error_status")
        if result.get("terminal_reason") == "prompt_too_long" or status == 413:
            return EngineError(Fault.TOO_LONG, message)
        if self.limit:
            resets = as_count(self.limit.get("resetsAt"))
            resets_at = datetime.fromtimestamp(resets, UTC) if 0 < resets < 10**10 else None
            return EngineError(Fault.QUOTA, message, resets_at=resets_at)
        if self.error == "billing_error":
            return EngineError(Fault.QUOTA, message)
        if self.error == "authentication_failed" or status in (401, 403):
            return agent.login_error(message, LOG_IN)
        if status == 404:
            return agent.unknown_model_error(message, "claude:sonnet")
        if (
            self.error in ("rate_limit", "server_error", "overloaded")
            or status == 429
            or as_count(status) >= 500
        ):
            return EngineError(Fault.BUSY, message, unreachable=status is None and not overloaded(message))
        return EngineError(Fault.FAILED, message)
