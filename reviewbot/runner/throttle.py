"""Admits calls to one engine: as many at once as it takes, and none once it has proved useless."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime

from reviewbot.engines.base import EngineError, Fault

# Failures in a row, with no answer between them, after which the engine gets no more tasks.
MAX_FAILURES = 4
LONE_REFUSALS = 2
LONGEST_PAUSE = 60.0


class Throttle:
    """Limits concurrent calls to an engine, backs off when it is busy, and closes if it keeps failing."""

    def __init__(self, concurrency: int) -> None:
        # Why the engine takes no more calls in this run.
        self.closed: EngineError | None = None
        # Why single models get no more calls. The engine's other models still do.
        self.unknown_models: dict[str | None, EngineError] = {}
        self._ceiling = self._limit = concurrency
        self._active = 0
        self._failures = 0
        self._lone_refusals = 0
        self._not_before = 0.0
        self._changed = asyncio.Condition()

    @asynccontextmanager
    async def admit(self) -> AsyncIterator[bool]:
        """Waits for a place. Yields whether the call runs alone because the engine was busy."""
        async with self._changed:
            await self._changed.wait_for(lambda: self._active < self._limit or self.closed)
            self._active += 1
        try:
            # A call that is refused meanwhile can lengthen the pause.
            while not self.closed and (pause := self._not_before - time.monotonic()) > 0:  # noqa: ASYNC110
                await asyncio.sleep(pause)
            yield self._limit == 1 and self._not_before > 0
        finally:
            self._active -= 1
            async with self._changed:
                self._changed.notify_all()

    def answered(self) -> None:
        self._failures = self._lone_refusals = 0
        self._limit = min(self._ceiling, self._limit + 1)

    def failed(self, error: EngineError, *, alone: bool, model: str | None = None) -> None:
        if error.of_model:
            self.unknown_models[model] = error
            return
        if error.fault is Fault.BUSY:
            self._back_off(error, alone)
        elif error.fault in (Fault.FAILED, Fault.TIMEOUT, Fault.INVALID):
            self._failures += 1
        exhausted = self._failures >= MAX_FAILURES or self._lone_refusals >= LONE_REFUSALS
        if exhausted or error.fault in (Fault.UNAVAILABLE, Fault.QUOTA):
            self.closed = self.closed or error

    def _back_off(self, error: EngineError, alone: bool) -> None:
        # A refusal among many calls only shows the engine's limit: the number of calls still running.
        self._limit = max(1, min(self._limit, self._active - 1))
        self._lone_refusals += alone
        asked = (error.resets_at - datetime.now().astimezone()).total_seconds() if error.resets_at else 0
        if asked > LONGEST_PAUSE:
            self.closed = error
        pause = max(asked, 2.0**self._lone_refusals)
        self._not_before = max(self._not_before, time.monotonic() + pause)
