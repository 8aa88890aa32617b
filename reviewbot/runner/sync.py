"""Lets synchronous code, such as a command, run work that needs the engines."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from typing import TypeVar

from reviewbot.config.load import Config
from reviewbot.runner.pool import EnginePool, engines

T = TypeVar("T")


def with_engines(config: Config, work: Callable[[EnginePool], Awaitable[T]]) -> T:
    """Chooses the engines, runs `work` with them, and closes them."""

    async def run() -> T:
        async with engines(config, os.environ) as pool:
            return await work(pool)

    return asyncio.run(run())


def chosen_engines(config: Config) -> EnginePool:
    """The engines that would be used. Raises if the settings name one that does not exist."""
    return with_engines(config, lambda pool: asyncio.sleep(0, pool))
