"""Admits calls to one engine: as many at once as it takes, and none once it has proved useless."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime

from reviewbot.engines.base import EngineError, Fault

# Failures in a row, with no answer between them, after which the engine gets no more tasks.
MAX_FAILURES = 4
# An overloaded engine is asked again for this many seconds, with pauses that double.
LONGEST_OVERLOAD = 120.0
FIRST_PAUSE = 2.0
LONGEST_PAUSE = 30.0


class Throttle:
    """Limits concurrent calls to an engine, backs off when it is busy, and closes if it keeps failing."""

    def __init__(self, concurrency: int, timeout: float | None = None) -> None:
        """A `timeout` from the user also shortens the wait for an overloaded engine."""
        # Why the engine takes no more calls in this run.
        self.closed: EngineError | None = None
        # Why single models get no more calls. The engine's other models still do.
        self.unknown_models: dict[str | None, EngineError] = {}
        # The engine's latest refusal, unless it has answered since.
        self.overload: EngineError | None = None
        # Whether the user has been told of the current pause.
        self.announced = False
        self._patience = min(LONGEST_OVERLOAD, timeout or LONGEST_OVERLOAD)
        self._ceiling = self._limit = concurrency
        self._active = 0
        self._failures = 0
        self._lone_refusals = 0
        self._overloaded_since = self._not_before = 0.0
        self._changed = asyncio.Event()

    @property
    def pause(self) -> float:
        """The seconds until the engine may be asked again."""
        return 0 if self.closed else max(0, self._not_before - time.monotonic())

    @property
    def held_up(self) -> bool:
        """Whether a call would have to wait because the engine is overloaded."""
        full = self.overload is not None and self._active >= self._limit
        return not self.closed and (self.pause > 0 or full)

    @asynccontextmanager
    async def admit(self) -> AsyncIterator[bool]:
        """Waits for a place. Yields False if a pause begins first, so that the task can go elsewhere."""
        while self._active >= self._limit and not (self.closed or self.pause):
            await self._changed.wait()
        if self.pause:
            yield False
            return
        if not self._active and time.monotonic() - self._not_before > LONGEST_PAUSE:
            # Nobody has asked for a while, so a further refusal begins a new overload.
            self.overload, self._lone_refusals = None, 0
        self._active += 1
        try:
            yield True
        finally:
            self._active -= 1
            self._wake()

    @property
    def probing(self) -> bool:
        """Whether calls go one at a time, to learn whether an overload is over."""
        return self.overload is not None and self._limit == 1

    def probe_accepted(self) -> None:
        """Lets the other calls start, without waiting for the end of the one that got through."""
        self._limit = self._ceiling
        self._wake()

    def answered(self) -> None:
        self._limit = self._ceiling if self._lone_refusals else min(self._ceiling, self._limit + 1)
        self.overload, self._failures, self._lone_refusals = None, 0, 0

    def failed(self, error: EngineError, *, alone: bool, model: str | None = None) -> None:
        if error.of_model:
            self.unknown_models[model] = error
            return
        if error.fault is Fault.BUSY:
            self._back_off(error, alone)
        elif error.fault in (Fault.FAILED, Fault.TIMEOUT, Fault.INVALID):
            self._failures += 1
        if self._failures >= MAX_FAILURES or error.fault in (Fault.UNAVAILABLE, Fault.QUOTA):
            self.closed = self.closed or error

    def _back_off(self, error: EngineError, alone: bool) -> None:
        now = time.monotonic()
        if self.overload is None:
            self._overloaded_since = now
        self.overload = error
        # A refusal among many calls only shows the engine's limit: the number of calls still running.
        self._limit = max(1, min(self._limit, self._active - 1))
        self._lone_refusals += alone
        # A server that cannot be reached is more often switched off than overloaded.
        patience = min(self._patience, 2 * FIRST_PAUSE) if error.unreachable else self._patience
        left = self._overloaded_since + patience - now
        asked = (error.resets_at - datetime.now().astimezone()).total_seconds() if error.resets_at else 0
        if (alone and left <= 0) or asked > max(left, 0) + LONGEST_PAUSE:
            self.closed = error
        pause = max(asked, min(FIRST_PAUSE * 2**self._lone_refusals, LONGEST_PAUSE, max(left, FIRST_PAUSE)))
        self.announced = self.announced and self.pause > 0
        self._not_before = max(self._not_before, now + pause)

    def _wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
