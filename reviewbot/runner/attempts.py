"""How a task fares on each of its engines, and the record that is made of it."""

from dataclasses import dataclass

from reviewbot.core.report import Attempt, TaskRecord
from reviewbot.engines.base import Fault
from reviewbot.runner.pool import Backend
from reviewbot.runner.throttle import Throttle

SKIPPED = "skipped"


@dataclass(eq=False)
class Candidate:
    """One of a task's engines, and how the task has fared on it."""

    backend: Backend
    throttle: Throttle
    correction: str = ""
    refusals: int = 0
    # Whether the model did any work in the latest call.
    worked: bool = False
    # Whether the latest call ran alone, to learn if an overload is over.
    alone: bool = False
    given_up: bool = False

    def at_work(self) -> None:
        if self.alone and not self.worked:
            self.throttle.probe_accepted()
        self.worked = True


def task_record(task_id: str, role: str, prompt: str, attempts: list[Attempt]) -> TaskRecord:
    """Sums up a task's attempts. Those that a busy engine turned away are listed, but are not calls."""
    started = [attempt for attempt in attempts if attempt.outcome != SKIPPED]
    calls = [attempt for attempt in started if attempt.outcome != Fault.BUSY]
    last = (started or attempts)[-1]
    reasons = {attempt.engine: f"{attempt.engine}: {attempt.error}" for attempt in attempts if attempt.error}
    first = attempts[0]
    return TaskRecord(
        id=task_id,
        role=role,
        engine=last.engine,
        model=last.model,
        outcome=last.outcome,
        caveat=last.caveat if last.outcome == "ok" else None,
        error=None if last.outcome == "ok" else "; ".join(reasons.values()),
        seconds=round(sum(attempt.seconds for attempt in attempts), 2),
        tokens_in=sum(attempt.tokens_in for attempt in attempts),
        tokens_out=sum(attempt.tokens_out for attempt in attempts),
        calls=len(calls),
        prompt_bytes=len(prompt.encode()) * len(calls),
        fallback_from=first.engine if (first.engine, first.model) != (last.engine, last.model) else None,
        attempts=attempts,
    )
