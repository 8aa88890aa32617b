"""Runs a single task unless its reply is in the cache."""

from collections.abc import Callable

from reviewbot.core.report import CACHED, TaskRecord
from reviewbot.runner.pool import Backend
from reviewbot.runner.replies import R
from reviewbot.runner.runner import Outcome, Runner, Task
from reviewbot.storage.cache import Cache


async def cached_call(
    runner: Runner,
    cache: Cache | None,
    task: Task[R],
    key: Callable[[Backend], str],
    *,
    is_complete: Callable[[R], bool] = lambda reply: True,
) -> Outcome[R]:
    """Looks under the first backend's key, and stores a complete reply under its own backend's key.

    The record of a cached reply has the outcome `CACHED`, and is not added to the runner's records.
    """
    first = task.backends[0]
    if cache and (cached := cache.get([key(first)], task.reply)):
        engine, model = first.engine.name, first.model
        record = TaskRecord(id=task.id, role=task.role, engine=engine, model=model, outcome=CACHED)
        return Outcome(cached[key(first)], record)
    outcome = await runner.run(task)
    if cache and outcome.reply is not None and is_complete(outcome.reply):
        answered = (outcome.record.engine, outcome.record.model)
        backend = next(
            (backend for backend in task.backends if (backend.engine.name, backend.model) == answered), first
        )
        cache.put({key(backend): outcome.reply})
    return outcome
