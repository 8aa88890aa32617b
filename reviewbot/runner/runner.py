"""Runs agent tasks: limits, deadlines, retries and fallback. A failure is a value, never an exception."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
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
from reviewbot.runner.logs import task_log, trace_writer
from reviewbot.runner.pool import Backend, EnginePool
from reviewbot.runner.replies import InvalidReplyError, Prose, R, fault_of_form, read_reply, strict_schema
from reviewbot.runner.throttle import Throttle
from reviewbot.storage.run_folder import RunFolder

DEADLINE = 1200.0
SILENCE = 300.0
BUSY_RETRIES = 4
SKIPPED = "skipped"


@dataclass(frozen=True)
class Task(Generic[R]):
    """One request to an agent: what to ask, which engines to try, and the reply's type."""

    # The id is unique in its run, and fit for a file name.
    id: str
    role: str
    prompt: str
    reply: type[R]
    # The first engine is asked, and the others are its fallbacks.
    backends: Sequence[Backend]
    workdir: Path
    write: bool = False
    sub_agents: bool = False
    # Only the first engine holds the conversation. If it can continue it, it gets `follow_up`, not `prompt`.
    conversation: Conversation | None = None
    follow_up: str | None = None
    # Called before each call, so that a writer never starts from a failed attempt's edits.
    prepare: Callable[[], None] | None = None
    # Raises `InvalidReplyError` for a reply that has the right shape and still does not do the task.
    check: Callable[[R], None] | None = None
    # The runner scans the prompt and the follow-up for secrets. Set this only if every part of them has been
    # masked already, code as its file: a second scan, which knows no file's syntax, would alter such code,
    # and quotes of it would no longer be found. Values known to be secrets are hidden either way.
    premasked: bool = False


@dataclass(frozen=True)
class Outcome(Generic[R]):
    """A task's reply, and the record of the calls that were made for it."""

    # The reply is None if every engine failed.
    reply: R | None
    record: TaskRecord


def refuse_nesting(environ: Mapping[str, str]) -> None:
    if role := environ.get("REVIEWBOT_ROLE"):
        raise ReviewbotError(
            f"this is already one of reviewbot's agents ({role}), and an agent may not start others",
            hint="do the task yourself; `--engine rules` and `--dry-run` start no agent",
        )


@dataclass(repr=False)
class Runner:
    """Makes every model call of a run. It masks what is sent and what comes back, and counts the calls."""

    pool: EnginePool
    events: Events
    masker: Masker
    logs: Path
    budget: CallBudget
    # The throttles are keyed by engine name.
    throttles: dict[str, Throttle] = field(default_factory=dict)
    # Every task that has ended, in that order.
    records: list[TaskRecord] = field(default_factory=list)
    task_prefix: str = ""

    def with_pool(self, pool: EnginePool) -> "Runner":
        """The same run, with its records and limits, on other engines."""
        return replace(self, pool=pool)

    def scoped(self, name: str) -> "Runner":
        """A runner for one of several reviews in this run. It shares the limits, but has its own records.

        Its task ids start with `name`, and of its events only those about tasks reach this run's listeners.
        """
        events = Events(lambda event: self.events.forward(event) if "task" in event else None)
        return replace(self, events=events, records=[], task_prefix=f"{self.task_prefix}{name}-")

    async def run(self, task: Task[R]) -> Outcome[R]:
        mask = self.masker.mask_known if task.premasked else self.masker.mask
        prompt, follow_up = mask(task.prompt), task.follow_up and mask(task.follow_up)
        masked = replace(task, id=self.task_prefix + task.id, prompt=prompt, follow_up=follow_up)
        return await self._run_masked(masked)

    async def _run_masked(self, task: Task[R]) -> Outcome[R]:
        refuse_nesting(self.pool.environ)
        self.events.emit("agent_queued", task=task.id, role=task.role)
        self.logs.mkdir(parents=True, exist_ok=True)
        (self.logs / f"{task.id}.prompt.md").write_bytes(task.prompt.encode())
        attempts: list[Attempt] = []
        reply = None
        for backend in task.backends:
            if (reply := await self._try(task, backend, attempts)) is not None:
                break
            if not self.budget.left and attempts[-1].error == self.budget.refusal:
                break
        record = _record(task, attempts)
        self.records.append(record)
        self.events.emit(
            "agent_done", task=task.id, role=task.role, outcome=record.outcome, seconds=record.seconds
        )
        return Outcome(reply, record)

    async def _try(self, task: Task[R], backend: Backend, attempts: list[Attempt]) -> R | None:
        """Ask one engine, and ask again while that may help."""
        name = backend.engine.name
        throttle = self.throttles.setdefault(name, Throttle(backend.engine.concurrency))
        correction, refusals = "", 0
        while True:
            async with throttle.admit() as alone:
                if reason := self._reserve_call(backend, throttle):
                    attempts.append(Attempt(engine=name, model=backend.model, outcome=SKIPPED, error=reason))
                    self.events.emit(
                        "spawn_unavailable", task=task.id, role=task.role, engine=name, error=reason
                    )
                    return None
                resumed = bool(task.conversation and task.conversation.id and backend is task.backends[0])
                prompt = task.follow_up if resumed and task.follow_up else task.prompt
                try:
                    reply = await self._call(task, backend, prompt + correction, attempts)
                except EngineError as error:
                    if task.conversation:
                        task.conversation.id = None
                    if error.fault is Fault.INVALID and not correction:
                        form = "in plain text" if issubclass(task.reply, Prose) else _AS_JSON
                        correction = _CORRECTION.format(problem=attempts[-1].error, form=form)
                        continue
                    if resumed and error.fault is Fault.FAILED:
                        continue  # The engine may have lost the conversation, so the retry starts anew.
                    throttle.failed(error, alone=alone, model=backend.model)
                    if error.fault is Fault.QUOTA:
                        quota.mark_spent(name, error.resets_at, self.pool.account(name))
                    refusals += 1
                    if error.fault is not Fault.BUSY or refusals > BUSY_RETRIES or throttle.closed:
                        return None
                else:
                    throttle.answered()
                    return reply

    def _reserve_call(self, backend: Backend, throttle: Throttle) -> str | None:
        """Counts a call against `max_calls` and the daily budget, or returns why it may not be made."""
        name = backend.engine.name
        if error := throttle.closed or throttle.unknown_models.get(backend.model):
            return self._describe(error)
        if not backend.engine.installed():
            return "it is not installed"
        if not self.budget.left:
            return self.budget.refusal
        reason = quota.reserve_call(name, self.pool.tuning(name).daily_calls, self.pool.account(name))
        if reason is None:
            self.budget.made += 1
        return reason

    async def _call(self, task: Task[R], backend: Backend, prompt: str, attempts: list[Attempt]) -> R:
        if task.prepare:
            task.prepare()
        attempt = Attempt(engine=backend.engine.name, model=backend.model, outcome="interrupted")
        attempts.append(attempt)
        self.events.emit(
            "agent_spawn", task=task.id, role=task.role, engine=attempt.engine, model=backend.model
        )
        started = time.monotonic()
        try:
            answer = await self._ask(task, backend, prompt)
            attempt.tokens_in, attempt.tokens_out = answer.tokens_in, answer.tokens_out
            attempt.caveat = answer.caveat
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

    async def _ask(self, task: Task[R], backend: Backend, prompt: str) -> Answer:
        loop = asyncio.get_running_loop()
        chosen = self.pool.settings.timeout
        deadline, silence = loop.time() + (chosen or DEADLINE), chosen or SILENCE
        timeout = asyncio.timeout(silence)

        def alive(chunk: str) -> None:
            write(chunk)
            if not timeout.expired():
                timeout.reschedule(min(deadline, loop.time() + silence))

        def waited(seconds: float) -> None:
            nonlocal deadline
            deadline += seconds
            alive("")

        def activity(text: str) -> None:
            self.events.emit("agent_activity", task=task.id, text=one_line(self.masker.mask(text), 200))

        request = Request(
            task.role,
            prompt,
            task.workdir,
            backend.model,
            None if issubclass(task.reply, Prose) else strict_schema(task.reply),
            alive,
            activity,
            effort=backend.effort,
            write=task.write,
            sub_agents=task.sub_agents,
            conversation=task.conversation if backend is task.backends[0] else None,
            waited=waited,
            fault_of_form=lambda text: fault_of_form(text, task.reply),
        )
        with task_log(
            self.logs / f"{task.id}.log", f"{task.role} on {backend.engine.name}", self.masker
        ) as write:
            try:
                async with timeout:
                    return await backend.engine.ask(request)
            except TimeoutError:
                overdue = loop.time() >= deadline
                what = f"no answer in {chosen or DEADLINE:g} s" if overdue else f"silent for {silence:g} s"
                raise EngineError(Fault.TIMEOUT, f"{what}; --timeout allows more") from None

    def _describe(self, error: EngineError) -> str:
        text = one_line(self.masker.mask(str(error)), 400)
        resets_at = error.resets_at if error.fault is Fault.QUOTA else None
        return f"{text} (resets {quota.local_time(resets_at)})" if resets_at else text


def open_run(
    folder: RunFolder, pool: EnginePool, masker: Masker, events: Events | None = None, *, limited: bool = True
) -> Runner:
    """Starts a run whose logs and trace go to `folder`.

    A `limited` run makes at most `max_calls` calls, counting retries and fallbacks.
    """
    events = events or Events()
    folder.path.mkdir(parents=True, exist_ok=True)
    events.emit("logs_opened", path=str(folder.logs))
    events.listen(trace_writer(folder.trace))
    return Runner(pool, events, masker, folder.logs, CallBudget(pool.settings.max_calls if limited else None))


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
        caveat=last.caveat if last.outcome == "ok" else None,
        error=None if last.outcome == "ok" else "; ".join(reasons.values()),
        seconds=round(sum(attempt.seconds for attempt in attempts), 2),
        tokens_in=sum(attempt.tokens_in for attempt in attempts),
        tokens_out=sum(attempt.tokens_out for attempt in attempts),
        calls=len(calls),
        prompt_bytes=len(task.prompt.encode()) * len(calls),
        fallback_from=first.engine if (first.engine, first.model) != (last.engine, last.model) else None,
        attempts=attempts,
    )
