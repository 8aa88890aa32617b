"""Remembers each call of an evaluation with what it cost, so that a repeat is free and has the same figures.

A review's own cache would not do: it forgets the cost, and a half-filled one changes the later prompts.
"""

from dataclasses import dataclass, field
from typing import Any

from reviewbot.core.events import Events
from reviewbot.core.model import Model, digest
from reviewbot.core.report import AGAIN, TaskRecord
from reviewbot.runner.budget import CallBudget
from reviewbot.runner.pool import EnginePool
from reviewbot.runner.replies import R, strict_schema
from reviewbot.runner.runner import Outcome, Runner, Task
from reviewbot.runner.throttle import Throttle
from reviewbot.storage.cache import Cache
from reviewbot.workspace.workspace import Workspace

NOT_ASKED = "not asked"


class _Call(Model):
    reply: dict[str, Any]
    record: TaskRecord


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
    """A runner that answers from the evaluation's cache where it can."""

    def __init__(self, pool: EnginePool, workspace: Workspace, calls: SharedCalls) -> None:
        logs, budget = workspace.repo.state / "logs", CallBudget(pool.settings.max_calls)
        # The throttles are shared, because an engine's limit on calls at once holds over all cases.
        super().__init__(pool, Events(), workspace.masker, logs, budget, calls.throttles)
        self._calls = calls
        self._head = workspace.target.head

    async def _run_masked(self, task: Task[R]) -> Outcome[R]:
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
            call = _Call(reply=outcome.reply.model_dump(mode="json"), record=outcome.record)
            # A second attempt that still leaves files unreviewed has failed, so it is not cached.
            if not (task.id.endswith(AGAIN) and call.reply.get("unreviewed")):
                calls.cache.put({shared if outcome.record.fallback_from else own: call})
        return outcome
