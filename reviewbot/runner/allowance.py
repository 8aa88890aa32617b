"""What each engine may still be asked, remembered between runs: spent quotas and daily budgets."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime, timedelta
from typing import Any

from reviewbot.storage.files import locked, write_atomic
from reviewbot.storage.places import state_folder

# How long an engine rests when it does not say when its quota returns.
UNKNOWN_RESET = timedelta(minutes=30)


def clock(moment: datetime) -> str:
    return moment.astimezone().strftime("%Y-%m-%d %H:%M %Z")


def _read() -> dict[str, Any]:
    try:
        return dict(json.loads((state_folder() / "engines.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


@contextmanager
def _editing(engine: str) -> Iterator[dict[str, Any]]:
    with locked(state_folder() / "engines.lock"):
        state = _read()
        yield state.setdefault(engine, {})
        write_atomic(state_folder() / "engines.json", json.dumps(state))


def spent(engine: str, daily_calls: int | None) -> str | None:
    """Why the engine may not be asked now, if its quota or its budget is the reason."""
    until = datetime.fromtimestamp(_read().get(engine, {}).get("resets_at", 0)).astimezone()
    if until > datetime.now().astimezone():
        return f"its quota is spent until {clock(until)}"
    if daily_calls is not None and calls_today(engine) >= daily_calls:
        return f"its budget of {daily_calls} calls a day is spent (engines.{engine}.daily_calls)"
    return None


def rest(engine: str, until: datetime | None) -> None:
    # Where it cannot be noted, the next run asks once more. This run must still fall back.
    with suppress(OSError), _editing(engine) as state:
        state["resets_at"] = (until or datetime.now().astimezone() + UNKNOWN_RESET).timestamp()


def forget_quotas() -> None:
    for engine in _read():
        with _editing(engine) as state:
            state.pop("resets_at", None)


def calls_today(engine: str) -> int:
    state = _read().get(engine, {})
    return int(state["calls"]) if state.get("day") == date.today().isoformat() else 0


def book(engine: str, daily_calls: int | None) -> str | None:
    """Count one call against the day's budget, or say why it may not be made."""
    if daily_calls is None:
        return spent(engine, None)
    with _editing(engine) as state:
        if not (reason := spent(engine, daily_calls)):
            state.update(day=date.today().isoformat(), calls=calls_today(engine) + 1)
        return reason
