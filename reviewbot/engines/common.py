"""The base class of the engines, and the helpers that they share."""

import asyncio
import ipaddress
import json
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.settings import EngineSettings
from reviewbot.core.text import one_line
from reviewbot.engines.base import Answer, EngineError, Fault, Health, Request, Tier

Json = dict[str, Any]

_OVERLOADED = re.compile(
    r"overloaded|rate.?limit|too many requests|service unavailable|high demand|at capacity"
    r"|\b(status|http|error|code)\W{1,3}(429|50[0234]|529)\b",
    re.IGNORECASE,
)
_VERBS = {
    "read": "reading",
    "list": "listing",
    "write": "writing",
    "edit": "editing",
    "replace": "editing",
    "delete": "deleting",
}


@dataclass(frozen=True)
class Route:
    """The settings that decide which model really answers. They are hashed into cache keys."""

    # The server or provider.
    address: str = ""
    # The model that answers where none is named.
    default_model: str = ""
    # What names such as "opus" stand for.
    aliases: str = ""


class Configured(ABC):
    """An engine with the user's settings applied. Subclasses implement `_check_setup` and `_call`."""

    models: ClassVar[Mapping[Tier, str]] = {}
    # A review starts up to five reviewers together; a CLI takes 150 to 250 MB.
    default_concurrency: ClassVar[int] = 6

    def __init__(self, name: str, settings: EngineSettings, environ: Mapping[str, str]) -> None:
        self.name = name
        self.settings = settings
        self.environ = environ
        self.concurrency = settings.concurrency or self.default_concurrency
        self._health: Health | None = None
        self._checking = asyncio.Lock()

    def model_for(self, tier: Tier) -> str | None:
        deep = self.settings.deep_model if tier == "deep" else None
        return deep or self.settings.model or self.models.get(tier)

    @cached_property
    def route(self) -> Route:
        """The settings that decide which model answers. Reading them starts no process."""
        try:
            return self._route()
        except (ReviewbotError, OSError):
            return Route()  # `health` names the broken file.

    def _route(self) -> Route:
        return Route()

    def installed(self) -> bool:
        return True

    def login_state(self) -> list[object]:
        """Values that change when the user repairs the login. They are only ever stored as a digest."""
        return [self.settings, self.environ.get(self.settings.api_key_env or "OPENAI_API_KEY")]

    @property
    def withheld_key(self) -> str:
        """A sentence on an API key that is set but not given to calls. It is known after `health`."""
        return ""

    async def health(self) -> Health:
        return await self._setup_health()

    async def ask(self, request: Request) -> Answer:
        async with self._ready(request) as completed:
            answer = await self._call(completed)
        if not answer.text.strip() and not request.write:
            raise EngineError(Fault.INVALID, "the reply was empty")
        return answer

    async def close(self) -> None:  # noqa: B027
        """Does nothing by default, because most engines share nothing between calls."""

    @asynccontextmanager
    async def _ready(self, request: Request) -> AsyncIterator[Request]:
        """Checks the setup and fills in the request's defaults. Any failure becomes an `EngineError`."""
        health = await self._setup_health()
        if not health.usable:
            raise EngineError(Fault.UNAVAILABLE, f"{health.detail}; {health.remedy}")
        try:
            yield replace(
                request, workdir=request.workdir.resolve(), effort=request.effort or self.settings.effort
            )
        except OSError as error:
            raise EngineError(Fault.FAILED, brief(f"{self.name} could not run: {error}")) from None

    async def _setup_health(self) -> Health:
        async with self._checking:
            self._health = self._health or await self._check_setup()
        return self._health

    @abstractmethod
    async def _check_setup(self) -> Health: ...

    @abstractmethod
    async def _call(self, request: Request) -> Answer: ...


def offline(environ: Mapping[str, str]) -> Health | None:
    """A failed health check inside codex's sandbox, where calls would fail only after their retries."""
    if not environ.get("CODEX_SANDBOX_NETWORK_DISABLED"):
        return None
    return Health(
        False,
        "reviewbot is running inside codex's sandbox, which has no network",
        "run it outside the sandbox, or let codex run it with network access",
    )


def overloaded(said: str) -> bool:
    """Whether a program's error message says that the service is busy for now."""
    return bool(_OVERLOADED.search(said))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def prompt_with_schema(request: Request) -> str:
    """The prompt with the schema spelled out, for an engine that cannot enforce one."""
    if request.schema is None:
        return request.prompt
    rule = "Reply with one JSON object and nothing else, and leave out every key that would be null."
    return f"{request.prompt}\n\n{rule} Its JSON Schema is:\n{compact(with_optional_nulls(request.schema))}\n"


def with_optional_nulls(schema: Json) -> Json:
    """Makes a strict schema's nullable keys optional. Writing them out would lengthen each reply."""
    if "items" in schema:
        return schema | {"items": with_optional_nulls(schema["items"])}
    if "properties" not in schema:
        return schema
    keys = {key: with_optional_nulls(value) for key, value in schema["properties"].items()}
    required = [key for key, value in keys.items() if not isinstance(value.get("type"), list)]
    return schema | {"properties": keys, "required": required}


def tool_path(arguments: Json) -> str:
    return next(filter(None, (as_text(arguments.get(key)) for key in ("file_path", "dir_path", "path"))), ".")


def describe_tool(name: str, arguments: Json, workdir: Path) -> str:
    """A few words on a tool call. The engines' tools have similar names and arguments."""
    path = f"{tool_path(arguments)}/".removeprefix(f"{workdir}/").rstrip("/") or "."
    pattern = as_text(arguments.get("pattern"))
    verb = _VERBS.get(name.lower().partition("_")[0])
    return one_line(
        f"searching for {pattern}" if pattern else f"{verb} {path}" if verb else f"calling {name}", 100
    )


def brief(message: str) -> str:
    return one_line(message, 300)


# A program or server can send JSON of any shape. These helpers give an empty value for a wrong one.


def parse_object(text: str | bytes) -> Json:
    try:
        return as_object(json.loads(text))
    except (ValueError, RecursionError):
        return {}


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def as_count(value: object) -> int:
    return value if isinstance(value, int) else 0
