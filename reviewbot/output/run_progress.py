"""The state of each task, built from the event stream for the progress displays."""

import math
import time
from dataclasses import dataclass
from typing import Literal, NamedTuple

from reviewbot.core.events import Event
from reviewbot.core.findings import Severity
from reviewbot.core.report import Focus
from reviewbot.core.text import one_line, plural, show_path
from reviewbot.output import wording

# A large run logs only about this many successful tasks, but every failed one.
_LOGGED_SUCCESSES = 12


@dataclass
class TaskProgress:
    """One task's row in the progress display."""

    name: str
    state: Literal["queued", "running", "done", "failed"] = "queued"
    engine: str = ""
    started: float | None = None
    seconds: float | None = None
    # This says what the task is doing, or how it ended.
    activity: str = ""
    retries: int = 0
    fallback_from: str = ""
    # The engine that last failed this task or was skipped for it, and why.
    failed_on: str = ""
    failure: str = ""

    @property
    def elapsed(self) -> float | None:
        if self.seconds is not None or self.started is None:
            return self.seconds
        return time.monotonic() - self.started

    @property
    def setbacks(self) -> str:
        fallback = f"fallback from {self.fallback_from}" if self.fallback_from else ""
        return ", ".join(filter(None, [fallback, f"retry {self.retries}" if self.retries else ""]))


class Provisional(NamedTuple):
    """A finding that a reviewer raised, before anyone has checked or weighed it."""

    severity: Severity
    place: str
    title: str

    @classmethod
    def of(cls, raised: Event) -> "Provisional":
        return cls(Severity(raised["severity"]), show_path(raised["place"]), one_line(raised["title"], 200))


class RunProgress:
    """The progress of a whole run: its title, its deep focus and its tasks."""

    def __init__(self) -> None:
        self.title = ""
        self.focus: list[Focus] = []
        self.tasks: dict[str, TaskProgress] = {}
        # What reviewers have raised so far, the most severe first. Only the live view shows it.
        self.provisional: list[Provisional] = []
        self.started = time.monotonic()

    @property
    def ended(self) -> int:
        """How many tasks are done or have failed. The live view's thread may ask, so it counts a copy."""
        return sum(task.state in ("done", "failed") for task in list(self.tasks.values()))

    def update(self, event: Event) -> str | None:
        """Take in an event, and return the line that a log should get for it, if any."""
        match event["event"]:
            case "skill_start":
                self.title = f"Reviewing {one_line(event['scope'])} ({plural(event['files'], 'file')})"
                return self.title
            case "deep_focus_detected":
                focus = Focus.model_validate(event)
                self.focus.append(focus)
                place = f" ({wording.trigger(focus)})" if focus.file else ""
                return one_line(f"Deep focus on {focus.category}: {focus.reason}{place}")
            case "waiting":
                return one_line(event["text"])
            case "comparator_start":
                self.title = f"Checking {plural(event['findings'], 'finding')}"
                return self.title
            case "findings_raised":
                raised = [*self.provisional, *map(Provisional.of, event["findings"])]
                self.provisional = sorted(dict.fromkeys(raised), key=lambda finding: finding.severity.rank)
            case _ if "task" in event:
                name = str(event["task"])
                task = self.tasks.get(name) or self.tasks.setdefault(name, TaskProgress(one_line(name)))
                line = self._advance(task, event)
                return line and one_line(f"{task.name}: {line}", 300)
        return None

    def _advance(self, task: TaskProgress, event: Event) -> str | None:
        match event["event"]:
            case "agent_spawn":
                return _spawn(task, event)
            case "agent_activity":
                task.activity = one_line(event["text"], 200)
            case "agent_result" | "spawn_unavailable" if event.get("outcome") != "ok":
                outcome, error = event.get("outcome", "unavailable"), event.get("error")
                task.failed_on = one_line(event["engine"])
                # The plain outcome "failed" adds nothing to an error.
                why = f"{outcome}: {error}" if error and outcome != "failed" else error or outcome
                task.failure = task.activity = one_line(why, 200)
            case "agent_done":
                return self._finish(task, event)
        return None

    def _finish(self, task: TaskProgress, event: Event) -> str | None:
        outcome = one_line(event["outcome"])
        task.seconds = event["seconds"]
        task.state = "done" if outcome in ("ok", "cached") else "failed"
        ended = self.ended
        tally = f"[{ended}/{len(self.tasks)}]"
        if task.state == "failed":
            task.activity = task.failure or outcome
            return f"failed {tally}" + ("" if task.activity == "failed" else f": {task.activity}")
        task.activity = "" if outcome == "ok" else outcome
        if ended % math.ceil(len(self.tasks) / _LOGGED_SUCCESSES) and ended < len(self.tasks):
            return None
        if outcome == "cached":
            return f"cached {tally}"
        engine = f" on {task.engine}" if task.engine else ""
        return f"done in {wording.duration(event['seconds'])}{engine} {tally}"


def _spawn(task: TaskProgress, event: Event) -> str | None:
    again = task.started is not None
    task.state, task.activity = "running", task.failure
    task.engine = one_line(wording.engine(event["engine"], event.get("model")))
    task.started = task.started or time.monotonic()
    failed_on, failure = task.failed_on, task.failure
    task.failed_on = task.failure = ""
    if failed_on and failed_on != event["engine"]:
        task.fallback_from = failed_on
        return f"falling back from {failed_on} to {task.engine} ({failure})"
    if again:
        task.retries += 1
        return f"retrying on {task.engine}" + (f" ({failure})" if failure else "")
    return None
