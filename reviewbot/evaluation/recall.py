"""Remembers each call of an evaluation with what it cost, so that a repeat is free and has the same figures.

A review's own cache would not do: it forgets the cost, and a half-filled one changes the later prompts.
"""

import asyncio
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from reviewbot.core.events import Events
from reviewbot.core.model import Model, digest
from reviewbot.core.report import AGAIN, TaskRecord
from reviewbot.engines.base import Answer
from reviewbot.review.public.steps import COMPARATOR_ROLE
from reviewbot.runner.budget import CallBudget
from reviewbot.runner.pool import Backend, EnginePool
from reviewbot.runner.replies import R, strict_schema
from reviewbot.runner.runner import Outcome, Runner, Task
from reviewbot.runner.throttle import Throttle
from reviewbot.storage.cache import Cache
from reviewbot.workspace.workspace import Workspace

NOT_ASKED = "not asked"


class _Call(Model):
    reply: dict[str, Any]
    record: TaskRecord
    reply_bytes: int


@dataclass
class SharedCalls:
    """What all the cases of one evaluation share."""

    cache: Cache
    # If true, no model is called, and the calls that are missing from the cache are only noted.
    dry: bool = False
    made: int = 0
    recalled: int = 0
    throttles: dict[str, Throttle] = field(default_factory=dict)


class CachingRunner(Runner):
    """A runner that answers from the evaluation's cache where it can, and measures what the calls cost."""

    def __init__(self, pool: EnginePool, workspace: Workspace, calls: SharedCalls) -> None:
        logs, budget = workspace.repo.state / "logs", CallBudget(pool.settings.max_calls)
        # The throttles are shared, because an engine's limit on calls at once holds over all cases.
        super().__init__(pool, Events(), workspace.masker, logs, budget, calls.throttles)
        self._calls = calls
        self._head = workspace.target.head
        self._reply_bytes: Counter[str] = Counter()
        # When each task would have ended, had it started as soon as the answers that it needs were there.
        self._ends: dict[str, float] = {}

    @property
    def reply_bytes(self) -> int:
        return self._reply_bytes.total()

    @property
    def longest_path(self) -> float:
        """The seconds from the first call to the last answer."""
        return max(self._ends.values(), default=0)

    async def _run_masked(self, task: Task[R]) -> Outcome[R]:
        # A comparator waits for all that has ended, and a reviewer only for its own first attempt.
        own_start = self._ends.get(task.id.removesuffix(AGAIN), 0)
        start = self.longest_path if task.role == COMPARATOR_ROLE else own_start
        # Tasks that start together must all have started before the cache answers one of them.
        await asyncio.sleep(0)
        outcome = await self._recall_or_run(task)
        self._ends[task.id] = start + outcome.record.seconds
        return outcome

    async def _ask(self, task: Task[R], backend: Backend, prompt: str, at_work: Callable[[], None]) -> Answer:
        answer = await super()._ask(task, backend, prompt, at_work)
        self._reply_bytes[task.id] += len(answer.text.encode(errors="replace"))
        return answer

    async def _recall_or_run(self, task: Task[R]) -> Outcome[R]:
        calls, backend = self._calls, task.backends[0]
        asked = digest(task.id, task.prompt, strict_schema(task.reply), self._head)
        # A fallback's answer is not the first engine's: it counts only for the same choice of engines.
        own, shared = (
            digest(asked, backend.identity),
            digest(asked, [each.identity for each in task.backends]),
        )
        remembered = calls.cache.get([own, shared], _Call)
        if known := remembered.get(own) or remembered.get(shared):
            calls.recalled += 1
            self.records.append(known.record)
            self._reply_bytes[task.id] += known.reply_bytes
            return Outcome(task.reply.model_validate(known.reply), known.record)
        if calls.dry:
            record = TaskRecord(
                id=task.id,
                role=task.role,
                engine=backend.engine.name,
                outcome=NOT_ASKED,
                error=NOT_ASKED,
                prompt_bytes=len(task.prompt.encode()),
            )
            self.records.append(record)
            return Outcome(None, record)
        outcome = await super()._run_masked(task)
        calls.made += outcome.record.calls
        if outcome.reply is not None:
            reply = outcome.reply.model_dump(mode="json")
            call = _Call(reply=reply, record=outcome.record, reply_bytes=self._reply_bytes[task.id])
            # A second attempt that still leaves files unreviewed has failed, so it is not cached.
            if not (task.id.endswith(AGAIN) and call.reply.get("unreviewed")):
                calls.cache.put({shared if outcome.record.fallback_from else own: call})
        return outcome
