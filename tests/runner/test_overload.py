"""An overloaded engine. Runs of reviewbot wait a sixtieth of the real times; see tests/support/preload.py."""

import asyncio
import time
from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest

from reviewbot.engines.base import EngineError, Fault
from reviewbot.runner import throttle
from tests.runner.test_failures import CLEAN, through
from tests.support.engine import Engine
from tests.support.model_server import Config, ModelServer


def test_an_overload_is_waited_out_in_sight_and_uses_up_no_limit(cart):
    cart.configure(max_calls=3, engines={"openai": {"daily_calls": 2}})
    with ModelServer(Config(reply=CLEAN, script=[{"status": 529}] * 5)) as server:
        result = cart.review(env=through(server))
    assert (result.code, result.json["review_stats"]["calls"], len(server.requests)) == (0, 2, 7)
    assert "Waiting 1 s for openai" in result.err and "Overloaded" in result.err


@pytest.mark.parametrize("works", [True, False])
def test_a_fallback_is_asked_at_once_and_the_wait_resumes_if_it_fails(cart, works):
    spare = Engine(cart, "spare", choose=False).says(replies={} if works else {"*": [{"exit": 1}]})
    refusal = {"status": 429, "headers": {"Retry-After": "2"}}
    with ModelServer(Config(reply=CLEAN, script=[refusal])) as server:
        result = cart.review("--engine", "openai:m", "--engine", "spare", env=through(server))
    assert result.code == 0 and spare.calls
    assert ("fell back to spare" in str(result.json["notes"]), "Waiting" in result.err) == (works, not works)


def test_a_program_that_reports_an_overload_is_asked_again(cart):
    script = f"mkdir {cart.folder}/once 2>/dev/null && echo 'Error 529' >&2 && exit 1; echo '{CLEAN}'"
    cart.configure(engine="mine", engines={"mine": {"type": "command", "command": ["sh", "-c", script]}})
    assert cart.review().code == 0


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=time.monotonic())
    monkeypatch.setattr(throttle, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


@pytest.mark.parametrize(
    ("timeout", "unreachable", "seconds", "calls"),
    [(None, False, 120, 8), (10, False, 10, 4), (None, True, 4, 3)],
)
def test_how_long_an_engine_that_keeps_refusing_is_asked(clock, timeout, unreachable, seconds, calls):
    gate, started, asked = throttle.Throttle(6, timeout), clock.now, []

    async def refused():
        while not gate.closed:
            clock.now += gate.pause + 0.001
            async with gate.admit():
                asked.append(clock.now - started)
                gate.failed(EngineError(Fault.BUSY, "busy", unreachable=unreachable), alone=gate.probing)

    asyncio.run(refused())
    assert (round(asked[-1]), len(asked)) == (seconds, calls)


def test_a_later_and_longer_pause_is_honoured_and_a_distant_one_is_not_awaited(clock):
    gate = throttle.Throttle(2)
    for seconds in (5, 90, 500):
        until = datetime.now().astimezone() + timedelta(seconds=seconds)
        gate.failed(EngineError(Fault.BUSY, "busy", resets_at=until), alone=False)
        assert gate.closed if seconds == 500 else seconds - 2 < gate.pause <= seconds
