"""Runs agent tasks: limits, deadlines, retries and fallback. A failure is a value, never an exception."""

import asyncio
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Generic

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.events import Events
from reviewbot.core.report import Attempt, TaskRecord
from reviewbot.core.text import one_line
from reviewbot.engines.base import RETRYING, Answer, Conversation, EngineError, Fault, Request
from reviewbot.masking.masker import Masker
from reviewbot.runner import quota, refused_logins
from reviewbot.runner.attempts import SKIPPED, Candidate, task_record
from reviewbot.runner.budget import CallBudget
from reviewbot.runner.logs import task_log, trace_writer
from reviewbot.runner.pool import Backend, EnginePool
from reviewbot.runner.replies import InvalidReplyError, Prose, R, fault_of_form, read_reply, strict_schema
from reviewbot.runner.throttle import Throttle
from reviewbot.storage.run_folder import RunFolder

DEADLINE = 1200.0
SILENCE = 300.0
# One task is refused at most this often by one engine, even if that engine answers other tasks.
MAX_REFUSALS = 10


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
    # Whether a task asks a busy engine again.
    waits: bool = True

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
        candidates = [Candidate(backend, self._throttle(backend)) for backend in task.backends]
        while reply is None and (left := [each for each in candidates if not each.given_up]):
            reply = await self._try(task, await self._choose(task, left, attempts), attempts)
            if attempts and attempts[-1].outcome == SKIPPED and self._is_budget(attempts[-1].error):
                break
        record = task_record(task.id, task.role, task.prompt, attempts)
        self.records.append(record)
        self.events.emit(
            "agent_done", task=task.id, role=task.role, outcome=record.outcome, seconds=record.seconds
        )
        return Outcome(reply, record)

    def _throttle(self, backend: Backend) -> Throttle:
        engine = backend.engine
        return self.throttles.setdefault(
            engine.name, Throttle(engine.concurrency, self.pool.settings.timeout)
        )

    def _is_budget(self, reason: str | None) -> bool:
        return not self.budget.left and reason == self.budget.refusal

    async def _choose(self, task: Task[R], left: list[Candidate], attempts: list[Attempt]) -> Candidate:
        """The first engine that is not overloaded. If all are, it waits for the shortest pause to end."""
        if free := next((each for each in left if not each.throttle.held_up), None):
            if free is not left[0] and not attempts:
                self._skip(task, left[0].backend, self._overload(left[0].throttle), attempts)
            return free
        soonest = min(left, key=lambda each: each.throttle.pause)
        throttle = soonest.throttle
        if throttle.pause and not throttle.announced:
            throttle.announced = True
            text = f"Waiting {math.ceil(throttle.pause)} s for {soonest.backend.engine.name}"
            self.events.emit("waiting", task=task.id, text=f"{text}: {self._overload(throttle)}")
        await asyncio.sleep(throttle.pause)
        return soonest

    def _overload(self, throttle: Throttle) -> str:
        return self._describe(throttle.overload) if throttle.overload else "it is busy"

    def _skip(self, task: Task[R], backend: Backend, reason: str, attempts: list[Attempt]) -> None:
        name = backend.engine.name
        attempts.append(Attempt(engine=name, model=backend.model, outcome=SKIPPED, error=reason))
        self.events.emit("spawn_unavailable", task=task.id, role=task.role, engine=name, error=reason)
        if task.conversation:
            task.conversation.id = None  # The conversation will lack the turn that another engine takes.

    async def _try(self, task: Task[R], candidate: Candidate, attempts: list[Attempt]) -> R | None:
        """Makes at most one call, and gives the engine up unless asking it again may help."""
        backend, throttle = candidate.backend, candidate.throttle
        async with throttle.admit() as admitted:
            if not admitted:
                return None
            candidate.alone = throttle.probing
            if reason := await self._reserve_call(backend, throttle):
                self._skip(task, backend, reason, attempts)
                candidate.given_up = True
                return None
            resumed = bool(task.conversation and task.conversation.id and backend is task.backends[0])
            prompt = task.follow_up if resumed and task.follow_up else task.prompt
            try:
                reply = await self._call(task, candidate, prompt + candidate.correction, attempts)
            except EngineError as error:
                if task.conversation:
                    task.conversation.id = None
                if error.fault is Fault.INVALID and not candidate.correction:
                    form = "in plain text" if issubclass(task.reply, Prose) else _AS_JSON
                    candidate.correction = _CORRECTION.format(problem=attempts[-1].error, form=form)
                # After a resumed call fails, the retry starts anew, as the conversation may be lost.
                elif not (resumed and error.fault is Fault.FAILED):
                    throttle.failed(error, alone=candidate.alone, model=backend.model)
                    await self._account_for(error, candidate)
                return None
            throttle.answered()
            refused_logins.forget(backend.engine.name)
            return reply

    async def _account_for(self, error: EngineError, candidate: Candidate) -> None:
        """Records what a failure means for this task, for the budgets and for later runs."""
        name, busy = candidate.backend.engine.name, error.fault is Fault.BUSY
        candidate.refusals += busy
        candidate.given_up = not (busy and self.waits) or candidate.refusals >= MAX_REFUSALS
        if busy and not candidate.worked:
            self.budget.made -= 1
            quota.return_call(name, self.pool.tuning(name).daily_calls)
        elif error.fault is Fault.QUOTA:
            quota.mark_spent(name, error.resets_at, self.pool.account(name))
        elif error.fault is Fault.UNAVAILABLE and not error.of_model:
            await refused_logins.remember(self.pool.engine(name), self._describe(error))

    async def _reserve_call(self, backend: Backend, throttle: Throttle) -> str | None:
        """Counts a call against `max_calls` and the daily budget, or returns why it may not be made."""
        name = backend.engine.name
        if error := throttle.closed or throttle.unknown_models.get(backend.model):
            return self._describe(error)
        if not backend.engine.installed():
            health = await backend.engine.health()
            return f"{health.detail}; {health.remedy}"
        if not self.budget.left:
            return self.budget.refusal
        reason = quota.reserve_call(name, self.pool.tuning(name).daily_calls, self.pool.account(name))
        if reason is None:
            self.budget.made += 1
        return reason

    async def _call(self, task: Task[R], candidate: Candidate, prompt: str, attempts: list[Attempt]) -> R:
        backend, candidate.worked = candidate.backend, False
        if task.prepare:
            task.prepare()
        attempt = Attempt(engine=backend.engine.name, model=backend.model, outcome="interrupted")
        attempts.append(attempt)
        self.events.emit(
            "agent_spawn", task=task.id, role=task.role, engine=attempt.engine, model=backend.model
        )
        started = time.monotonic()
        try:
            answer = await self._ask(task, backend, prompt, candidate.at_work)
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
            if error.fault is Fault.BUSY and candidate.worked:
                attempt.outcome = Fault.FAILED.value  # The work was paid for, so the call counts.
            raise
        else:
            attempt.outcome = "ok"
            return reply
        finally:
            attempt.seconds = round(time.monotonic() - started, 2)
            self.events.emit("agent_result", task=task.id, role=task.role, **attempt.model_dump())

    async def _ask(self, task: Task[R], backend: Backend, prompt: str, at_work: Callable[[], None]) -> Answer:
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
            if text != RETRYING:
                at_work()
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
        text = one_line(self.masker.mask(str(error)), 600)
        resets_at = error.resets_at if error.fault is Fault.QUOTA else None
        return f"{text} (resets {quota.local_time(resets_at)})" if resets_at else text


def open_run(
    folder: RunFolder, pool: EnginePool, masker: Masker, events: Events | None = None, *, limited: bool = True
) -> Runner:
    """Starts a run whose logs and trace go to `folder`.

    A `limited` run makes at most `max_calls` calls, counting retries and fallbacks but not the calls
    that a busy engine turned away.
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
