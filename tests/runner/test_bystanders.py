import asyncio
import gc
from unittest import mock

import pytest

from reviewbot.runner.pool import EnginePool, engines


@pytest.mark.parametrize(("error", "logged"), [(OSError, False), (KeyError, True)])
def test_a_task_that_failed_unawaited_shows_a_traceback_only_for_a_bug(caplog, error, logged):
    async def fail():
        raise error

    async def run():
        async with engines(None, {}):
            await asyncio.wait([asyncio.create_task(fail())])

    with mock.patch.object(EnginePool, "choose", mock.AsyncMock()):
        asyncio.run(run())
    gc.collect()
    assert ("Traceback" in caplog.text) == logged
