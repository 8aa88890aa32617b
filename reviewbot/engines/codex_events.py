"""Reads codex's event stream: its answer, or why it gave none."""

import re
from datetime import datetime, timedelta

from reviewbot.core.text import one_line
from reviewbot.engines import agent
from reviewbot.engines import codex_sandbox as sandbox
from reviewbot.engines.agent import CliTranscript
from reviewbot.engines.base import RETRYING, Answer, EngineError, Fault
from reviewbot.engines.common import Json, as_count, as_object, as_text, brief, overloaded
from reviewbot.engines.process import Finished

LOG_IN = "run `codex login`"
INSTALL = "npm install -g @openai/codex"


class CodexTranscript(CliTranscript):
    """Reads the events of `codex exec --json`."""

    text = ""
    usage: Json | None = None
    error = ""
    sandbox_error = ""
    ran_command = False
    lost_tools = ""

    def add(self, event: Json) -> None:
        match event:
            case {"type": "item.started", "item": {"command": str(command)}}:
                command = re.sub(r"(?s)^\S+ -l?c (['\"]?)(.*)\1$", r"\2", command)
                self.request.activity(one_line(f"running {command}", 100))
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                self.text = text
            case {"type": "item.completed", "item": {"type": "command_execution"} as item}:
                output = as_text(item.get("aggregated_output"))
                if item.get("exit_code") != 0 and sandbox.BROKEN.match(output):
                    self.sandbox_error = output
                else:
                    self.ran_command = True
            case {"type": "item.completed", "item": {"type": "error", "message": str(message)}}:
                # Without its helper program, codex offers the model tools that all fail.
                if "fail closed" in message:
                    self.lost_tools = message
            case {"type": "error"}:
                self.request.activity(RETRYING)
            case {"type": "turn.completed"}:
                self.usage = as_object(event.get("usage"))
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                self.error = message

    def answer(self, done: Finished) -> Answer:
        if self.error or done.code or self.usage is None:
            if "input_too_large" in done.stderr:
                raise EngineError(Fault.TOO_LONG, "the prompt is longer than codex accepts")
            raise _failure(self.error or f"codex gave no result; {done.summary}")
        if self.sandbox_error and not self.ran_command:
            reason = brief(f"codex's sandbox could run no command: {self.sandbox_error}")
            raise EngineError(Fault.UNAVAILABLE, f"{reason}; {sandbox.REMEDY}")
        if self.lost_tools and not self.ran_command:
            reason = brief(f"codex's tools do not work: {self.lost_tools}")
            raise EngineError(Fault.UNAVAILABLE, f"{reason}; run `{INSTALL}`")
        return Answer(
            self.text, as_count(self.usage.get("input_tokens")), as_count(self.usage.get("output_tokens"))
        )


def _failure(said: str) -> EngineError:
    message = brief(said)
    if re.search(r"usage limit|quota exceeded|insufficient_quota|out of credits", said, re.IGNORECASE):
        return EngineError(Fault.QUOTA, message, resets_at=reset_time(said, datetime.now()))
    if re.search(r"ran out of room|context window", said):
        return EngineError(Fault.TOO_LONG, message)
    if re.search(r"status 40[13]|(log|sign) in again", said):
        return agent.login_error(message, LOG_IN)
    if re.search(r"status 404|model_not_found|model is not supported", said):
        return agent.unknown_model_error(message, "codex:MODEL")
    if "must be verified" in said:
        remedy = 'verify it, or set model_reasoning_summary = "none" in codex\'s config.toml'
        return EngineError(Fault.UNAVAILABLE, f"{message}; {remedy}", of_model=True)
    return EngineError(Fault.BUSY if overloaded(said) else Fault.FAILED, message)


def reset_time(said: str, now: datetime) -> datetime | None:
    """Reads "try again at 8:18 AM" or "at Jan 5th, 2027 8:18 AM", in local time like `now`."""
    match = re.search(r"again at (?:(\w{3} \d+)\w*, (\d{4}) )?(\d+:\d\d [AP]M)", said)
    if not match:
        return None
    day = f"{match[1]} {match[2]}" if match[1] else f"{now:%b %d %Y}"
    try:
        # The seconds are cut off, so the quota is back by the end of that minute.
        when = datetime.strptime(f"{day} {match[3]}", "%b %d %Y %I:%M %p") + timedelta(minutes=1)
    except ValueError:
        return None
    return when.astimezone()
