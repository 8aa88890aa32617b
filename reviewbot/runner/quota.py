"""What each engine may still be asked, remembered between runs: spent quotas and daily budgets."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime, timedelta

from pydantic import AwareDatetime, Field

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.model import Model
from reviewbot.storage.json_file import JsonFile
from reviewbot.storage.places import state_folder

# How long an engine is skipped when it does not say when its quota returns.
UNKNOWN_RESET = timedelta(minutes=30)


def local_time(moment: datetime) -> str:
    return moment.astimezone().strftime("%Y-%m-%d %H:%M %Z")


class _Use(Model):
    day: date | None = None
    calls: int = 0
    # When each account's quota returns.
    resets: dict[str, AwareDatetime] = Field(default_factory=dict)


class _State(Model):
    version: int = 1
    engines: dict[str, _Use] = Field(default_factory=dict)


def _file() -> JsonFile[_State]:
    return JsonFile(state_folder() / "engines.json", _State, _State, indent=None)


@contextmanager
def _editing(engine: str) -> Iterator[_Use]:
    with _file().editing() as state:
        yield state.engines.setdefault(engine, _Use())


def _uncounted(error: Exception) -> str:
    return f"its daily_calls cannot be counted: {error}; repair or delete that file"


def why_spent(engine: str, daily_calls: int | None, account: str = "") -> str | None:
    """Why the engine may not be asked now, if its quota or its budget is the reason."""
    try:
        until = _file().read().engines.get(engine, _Use()).resets.get(account)
    except (OSError, ReviewbotError) as error:
        # Ignoring a spent quota only costs one refused call, but ignoring a daily budget costs money.
        return None if daily_calls is None else _uncounted(error)
    if until and until > datetime.now().astimezone():
        return f"its quota is spent until {local_time(until)}"
    if daily_calls is not None and calls_today(engine) >= daily_calls:
        return f"its budget of {daily_calls} calls a day is spent (engines.{engine}.daily_calls)"
    return None


def mark_spent(engine: str, until: datetime | None, account: str = "") -> None:
    # If the file cannot be written, the next run asks the engine again. This run must still fall back.
    with suppress(OSError, ReviewbotError), _editing(engine) as use:
        use.resets[account] = until or datetime.now().astimezone() + UNKNOWN_RESET


def forget_quotas() -> None:
    for engine in _file().read().engines:
        with _editing(engine) as use:
            use.resets.clear()


def calls_today(engine: str) -> int:
    use = _file().read().engines.get(engine, _Use())
    return use.calls if use.day == date.today() else 0


def reserve_call(engine: str, daily_calls: int | None, account: str = "") -> str | None:
    """Count one call against the day's budget, or say why it may not be made."""
    if daily_calls is None:
        return why_spent(engine, None, account)
    try:
        with _editing(engine) as use:
            if not (reason := why_spent(engine, daily_calls, account)):
                use.day, use.calls = date.today(), calls_today(engine) + 1
    except (OSError, ReviewbotError) as error:
        return _uncounted(error)
    return reason


def return_call(engine: str, daily_calls: int | None) -> None:
    """Takes a call that the engine turned away off the day's count."""
    if daily_calls is not None:
        with suppress(OSError, ReviewbotError), _editing(engine) as use:
            use.calls = max(0, use.calls - 1)
