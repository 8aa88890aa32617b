"""Runs agent tasks: limits, deadlines, retries and fallback. A failure is a value, never an exception."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.events import Events
from reviewbot.core.report import Attempt, TaskRecord
from reviewbot.core.text import one_line
from reviewbot.engines.base import Answer, Conversation, EngineError, Fault, Request
from reviewbot.masking.masker import Masker
from reviewbot.runner import quota
from reviewbot.runner.budget import CallBudget
from reviewbot.runner.logs import task_log
from reviewbot.runner.replies import InvalidReplyError, Prose, R, read_reply, strict_schema
from reviewbot.runner.roster import Roster, Seat
from reviewbot.runner.throttle import Gate

DEADLINE = 1200.0
SILENCE = 300.0
BUSY_RETRIES = 4
SKIPPED = "skipped"


@dataclass(frozen=True)
class Task(Generic[R]):
    # Unique in its run, and fit for a file name.
    id: str
    role: str
    prompt: str
    reply: type[R]
    # The first is asked first; the rest are fallbacks.
    seats: Sequence[Seat]
    workdir: Path
    write: bool = False
    sub_agents: bool = False
    # Held with the first seat only. Where it can be continued, `follow_up` is sent in place of `prompt`.
    conversation: Conversation | None = None
    follow_up: str | None = None
    # Called before each call, so that a writer never starts from a failed attempt's edits.
    prepare: Callable[[], None] | None = None
    # Raises `InvalidReplyError` for a reply that has the right shape and still does not do the task.
    check: Callable[[R], None] | None = None
    # These seconds replace the `timeout` setting for this task.
    timeout: float | None = None


@dataclass(frozen=True)
class Outcome(Generic[R]):
    # None when every engine failed.
    reply: R | None
    record: TaskRecord


def refuse_nesting(environ: Mapping[str, str]) -> None:
    if role := environ.get("REVIEWBOT_ROLE"):
        raise ReviewbotError(
            f"this is already one of reviewbot's agents ({role}), and an agent may not start others",
            hint="do the task yourself; `--engine rules` and `--dry-run` start no agent",
        )


class Runner:
    def __init__(
        self, roster: Roster, events: Events, masker: Masker, logs: Path, *, limited: bool = True
    ) -> None:
        """A `limited` runner makes at most `max_calls` calls, counting retries and fallbacks."""
        self.budget = CallBudget(roster.settings.max_calls if limited else None)
        self.roster = roster
        self.events = events
        # Every task that has ended, in that order.
        self.records: list[TaskRecord] = []
        self.masker = masker
        self._logs = logs
        self._gates: dict[str, Gate] = {}

    async def run(self, task: Task[R]) -> Outcome[R]:
        refuse_nesting(self.roster.environ)
        self.events.emit("agent_queued", task=task.id, role=task.role)
        self._logs.mkdir(parents=True, exist_ok=True)
        (self._logs / f"{task.id}.prompt.md").write_bytes(task.prompt.encode())
        attempts: list[Attempt] = []
        reply = None
        for seat in task.seats:
            if (reply := await self._try(task, seat, attempts)) is not None:
                break
            if not self.budget.left and attempts[-1].error == self.budget.refusal:
                break
        record = _record(task, attempts)
        self.records.append(record)
        self.events.emit(
            "agent_done", task=task.id, role=task.role, outcome=record.outcome, seconds=record.seconds
        )
        return Outcome(reply, record)

    async def _try(self, task: Task[R], seat: Seat, attempts: list[Attempt]) -> R | None:
        """Ask one engine, and ask again while that may help."""
        name = seat.engine.name
        gate = self._gates.setdefault(name, Gate(seat.engine.concurrency))
        correction, refusals = "", 0
        while True:
            async with gate.admit() as alone:
                if reason := self._obstacle(seat, gate):
                    attempts.append(Attempt(engine=name, model=seat.model, outcome=SKIPPED, error=reason))
                    self.events.emit(
                        "spawn_unavailable", task=task.id, role=task.role, engine=name, error=reason
                    )
                    return None
                resumed = bool(task.conversation and task.conversation.id and seat is task.seats[0])
                prompt = task.follow_up if resumed and task.follow_up else task.prompt
                try:
                    reply = await self._call(task, seat, prompt + correction, attempts)
                except EngineError as error:
                    if task.conversation:
                        task.conversation.id = None
                    if error.fault is Fault.INVALID and not correction:
                        form = "in plain text" if issubclass(task.reply, Prose) else _AS_JSON
                        correction = _CORRECTION.format(problem=attempts[-1].error, form=form)
                        continue
                    if resumed and error.fault is Fault.FAILED:
                        continue  # The engine may have lost the conversation. A fresh one needs none.
                    gate.failed(error, alone=alone, model=seat.model)
                    if error.fault is Fault.QUOTA:
                        quota.rest(name, error.resets_at, self.roster.account(name))
                    refusals += 1
                    if error.fault is not Fault.BUSY or refusals > BUSY_RETRIES or gate.closed:
                        return None
                else:
                    gate.answered()
                    return reply

    def _obstacle(self, seat: Seat, gate: Gate) -> str | None:
        """Why no call may be made now. None also books the call against `max_calls` and the day's budget."""
        name = seat.engine.name
        if error := gate.closed or gate.unknown_models.get(seat.model):
            return self._describe(error)
        if not seat.engine.installed():
            return "it is not installed"
        if not self.budget.left:
            return self.budget.refusal
        reason = quota.book(name, self.roster.tuning(name).daily_calls, self.roster.account(name))
        if reason is None:
            self.budget.made += 1
        return reason

    async def _call(self, task: Task[R], seat: Seat, prompt: str, attempts: list[Attempt]) -> R:
        if task.prepare:
            task.prepare()
        attempt = Attempt(engine=seat.engine.name, model=seat.model, outcome="interrupted")
        attempts.append(attempt)
        self.events.emit("agent_spawn", task=task.id, role=task.role, engine=attempt.engine, model=seat.model)
        started = time.monotonic()
        try:
            answer = await self._ask(task, seat, prompt)
            attempt.tokens_in, attempt.tokens_out = answer.tokens_in, answer.tokens_out
            try:
                reply = read_reply(answer.text, task.reply, self.masker.mask)
                if task.check:
                    task.check(reply)
            except InvalidReplyError as error:
                raise EngineError(Fault.INVALID, str(error)) from None
        except EngineError as error:
            attempt.outcome, attempt.error = error.fault.value, self._describe(error)
            raise
        else:
            attempt.outcome = "ok"
            return reply
        finally:
            attempt.seconds = round(time.monotonic() - started, 2)
            self.events.emit("agent_result", task=task.id, role=task.role, **attempt.model_dump())

    async def _ask(self, task: Task[R], seat: Seat, prompt: str) -> Answer:
        loop = asyncio.get_running_loop()
        chosen = task.timeout or self.roster.settings.timeout
        deadline, silence = loop.time() + (chosen or DEADLINE), chosen or SILENCE
        timeout = asyncio.timeout(silence)

        def alive(chunk: str) -> None:
            write(chunk)
            if not timeout.expired():
                timeout.reschedule(min(deadline, loop.time() + silence))

        def activity(text: str) -> None:
            self.events.emit("agent_activity", task=task.id, text=one_line(self.masker.mask(text), 200))

        request = Request(
            task.role,
            prompt,
            task.workdir,
            seat.model,
            None if issubclass(task.reply, Prose) else strict_schema(task.reply),
            alive,
            activity,
            effort=seat.effort,
            write=task.write,
            sub_agents=task.sub_agents,
            conversation=task.conversation if seat is task.seats[0] else None,
        )
        with task_log(
            self._logs / f"{task.id}.log", f"{task.role} on {seat.engine.name}", self.masker
        ) as write:
            try:
                async with timeout:
                    return await seat.engine.ask(request)
            except TimeoutError:
                overdue = loop.time() >= deadline
                what = f"no answer in {chosen or DEADLINE:g} s" if overdue else f"silent for {silence:g} s"
                raise EngineError(Fault.TIMEOUT, f"{what}; --timeout allows more") from None

    def _describe(self, error: EngineError) -> str:
        text = one_line(self.masker.mask(str(error)), 400)
        lasting = error.resets_at and error.fault is Fault.QUOTA
        return f"{text} (resets {quota.clock(error.resets_at)})" if lasting and error.resets_at else text


_CORRECTION = """

An earlier reply to this task could not be used: {problem}
Do the task, and answer {form}.
"""
_AS_JSON = "with one complete JSON object of the requested shape and nothing else"


def _record(task: Task[R], attempts: list[Attempt]) -> TaskRecord:
    calls = [attempt for attempt in attempts if attempt.outcome != SKIPPED]
    last = (calls or attempts)[-1]
    reasons = {attempt.engine: f"{attempt.engine}: {attempt.error}" for attempt in attempts if attempt.error}
    first = attempts[0]
    return TaskRecord(
        id=task.id,
        role=task.role,
        engine=last.engine,
        model=last.model,
        outcome=last.outcome,
        error=None if last.outcome == "ok" else "; ".join(reasons.values()),
        seconds=round(sum(attempt.seconds for attempt in attempts), 2),
        tokens_in=sum(attempt.tokens_in for attempt in attempts),
        tokens_out=sum(attempt.tokens_out for attempt in attempts),
        calls=len(calls),
        prompt_bytes=len(task.prompt.encode()) * len(calls),
        fallback_from=first.engine if (first.engine, first.model) != (last.engine, last.model) else None,
        attempts=attempts,
    )
