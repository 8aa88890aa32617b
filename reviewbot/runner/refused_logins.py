"""Remembers between runs that an engine which looked usable was refused, so that it is not called ready."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from pydantic import AwareDatetime, Field

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.model import Model, digest
from reviewbot.engines.base import Health
from reviewbot.engines.common import Configured
from reviewbot.runner.quota import local_time
from reviewbot.storage.json_file import JsonFile
from reviewbot.storage.places import state_folder

# After this time, reviews try the engine again, because a login in a keyring can be repaired unseen.
_RECENT = timedelta(days=1)


class _Refusal(Model):
    # A digest of the engine's login at that time. The refusal does not apply to another login.
    login: str
    reason: str
    time: AwareDatetime


class _State(Model):
    version: int = 1
    engines: dict[str, _Refusal] = Field(default_factory=dict)


def _file() -> JsonFile[_State]:
    return JsonFile(state_folder() / "refused-logins.json", _State, _State, indent=None)


def _refusals() -> dict[str, _Refusal]:
    # Ignoring a damaged file only costs one refused call.
    with suppress(OSError, ReviewbotError):
        return _file().read().engines
    return {}


def _login(engine: Configured) -> str:
    return digest(repr(engine.login_state()))


async def remember(engine: Configured, reason: str) -> None:
    """Records a refused call, unless the engine's own health check shows the trouble anyway."""
    if (await engine.health()).usable:
        with suppress(OSError, ReviewbotError), _file().editing() as state:
            state.engines[engine.name] = _Refusal(login=_login(engine), reason=reason, time=datetime.now(UTC))


def health(engine: Configured, *, recent: bool = False) -> Health | None:
    """An unusable `Health` if this login's last call was refused. Ask the engine's own `health` first."""
    refusal = _refusals().get(engine.name)
    if (
        not refusal
        or refusal.login != _login(engine)
        or (recent and datetime.now(UTC) - refusal.time > _RECENT)
    ):
        return None
    detail = f"its last call, at {local_time(refusal.time)}, was refused: {refusal.reason}"
    return Health(False, detail, "once that is repaired, run `reviewbot doctor --live`")


def forget(engine: str) -> None:
    if engine in _refusals():
        with suppress(OSError, ReviewbotError), _file().editing() as state:
            state.engines.pop(engine, None)


def forget_all() -> None:
    for engine in _refusals():
        forget(engine)
