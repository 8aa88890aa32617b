"""Which engines may see the code, and which of them takes a role."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from reviewbot.config.load import Config
from reviewbot.core.errors import IncompleteError, ReviewbotError
from reviewbot.core.model import digest
from reviewbot.core.settings import CLI_ENGINES, RULES, Choice, EngineSettings, Settings, nearest
from reviewbot.engines import routing
from reviewbot.engines.base import Engine, Health, Tier
from reviewbot.engines.common import Configured
from reviewbot.engines.registry import create
from reviewbot.runner import quota, refused_logins
from reviewbot.storage.places import user_settings

BUILT_IN = (*CLI_ENGINES, "openai")


@dataclass(frozen=True)
class Backend:
    """An engine with the model that it will use."""

    engine: Engine
    model: str | None
    # A digest of all that affects the answers, for cache keys.
    identity: str
    effort: str | None = None


@dataclass
class EnginePool:
    """The engines that were chosen for a run. `backends` says which of them takes a role."""

    settings: Settings
    environ: Mapping[str, str]
    # The chosen engines in order, each with the model that the user named for it.
    choices: list[tuple[str, str | None]] = field(default_factory=list)
    # The user wants no model.
    rules_only: bool = False
    # Installed CLIs that were passed over when nothing was named, with the reason.
    passed_over: dict[str, Health] = field(default_factory=dict)
    # The CLI that wrote the change. Its vendor takes no role if the user has another engine.
    author: str | None = None
    # Engines that only a `roles` setting chose. Other roles use them only as fallbacks.
    _reserved: set[str] = field(default_factory=set)
    _engines: dict[str, Configured] = field(default_factory=dict)

    @classmethod
    async def choose(cls, config: Config, environ: Mapping[str, str]) -> "EnginePool":
        pool = cls(config.settings, routing.restored(environ))
        named = [(choice.engine or "", choice.model) for choice in config.settings.engine]
        pool.rules_only = bool(named) and all(name == RULES for name, _ in named)
        if named:
            pool.choices = list(dict.fromkeys(choice for choice in named if choice[0] != RULES))
        else:
            names = await pool._logged_in()
            pool.choices = [(name, None) for name in dict.fromkeys([*names, *config.own_role_engines])]
            pool._reserved = {*config.own_role_engines} - {*names}
        for name, _ in pool.choices:
            pool.engine(name)
        return pool

    def require_model(self, work: str) -> None:
        """Raises unless a model is available for `work`, which the static rules cannot do."""
        if self.rules_only:
            raise ReviewbotError(f"{work} needs a model, and `rules` is none", hint="name another --engine")
        if not self.choices:
            passed = "".join(
                f"; {name}: {health.detail}, so {health.remedy}" for name, health in self.passed_over.items()
            )
            raise IncompleteError(
                f"{work} needs a model, and no model is usable{passed}",
                hint="log in to claude, codex or gemini, or name one with --engine; see `reviewbot doctor`",
            )

    async def _logged_in(self) -> list[str]:
        installed = [engine for engine in map(self.engine, CLI_ENGINES) if engine.installed()]
        healths = await asyncio.gather(*(engine.health() for engine in installed))
        for engine, health in zip(installed, healths, strict=True):
            if health.usable and health.metered:
                remedy = f"log in to it, or choose it with --engine {engine.name}"
                self.passed_over[engine.name] = Health(False, f"it would bill {health.detail}", remedy)
            elif not health.usable:
                self.passed_over[engine.name] = health
        usable = [engine for engine in installed if engine.name not in self.passed_over]
        refused = {each.name: why for each in usable if (why := refused_logins.health(each, recent=True))}
        # If no other engine is left, a refused one is tried, since its login may work again.
        if len(refused) < len(usable):
            self.passed_over |= refused
        return [engine.name for engine in usable if engine.name not in self.passed_over]

    async def health(self, name: str) -> Health:
        """The engine's own health, unless its quota or the day's budget is spent."""
        health = await self.engine(name).health()
        spent = health.usable and quota.why_spent(name, self.tuning(name).daily_calls, self.account(name))
        if spent:
            return Health(False, spent, "wait, or run `reviewbot clean --quotas` if that is out of date")
        return health

    def tuning(self, name: str) -> EngineSettings:
        return self.settings.engines.get(name, EngineSettings())

    def account(self, name: str) -> str:
        """Whose quota the engine spends. One name can lead to another server or key in the next run."""
        tuning = self.tuning(name)
        return digest(self.engine(name).route.address, tuning.api_key_env, tuning.env)

    def engine(self, name: str) -> Configured:
        if name not in self._engines:
            if name not in BUILT_IN and self.tuning(name).type is None:
                raise self._unknown(name)
            self._engines[name] = create(name, self.tuning(name), self.environ)
        return self._engines[name]

    def _unknown(self, name: str) -> ReviewbotError:
        if name in self.settings.engines:
            hint = f'add "type": "command" or "openai" to it in {user_settings()}'
            return ReviewbotError(f"the engine {name!r} has no type", hint=hint)
        known = [*BUILT_IN, RULES, *self.settings.engines]
        hint = f"{nearest(name, known)} Your own engines are defined in {user_settings()}"
        return ReviewbotError(f"unknown engine {name!r}", hint=hint)

    def backends(self, role: str, tier: Tier, *, turn: int = 0, prefer: str | None = None) -> list[Backend]:
        """The engine for a role, then the others as fallbacks.

        Roles take the engines in `turn`, so that they spread over vendors. A setting in `roles` comes
        before that and before `prefer`, but it cannot bring in an engine that the user did not choose.
        """
        if not self.choices:
            return []
        setting = self._role_setting(role)
        names = [name for name, _ in self.choices]
        preferred = next((name for name in (setting.engine, prefer) if name in names), None)
        # The reserved engines come last.
        first = (
            names.index(preferred) if preferred else turn % (len(names) - len(self._reserved) or len(names))
        )
        order = self.choices[first:] + self.choices[:first]
        if setting.model and setting.engine in (None, order[0][0]):
            order[0] = (order[0][0], order[0][1] or setting.model)
        usual = [self._backend(name, model or self._default_model(name, tier)) for name, model in order]
        return self._without_author(usual) if self.author else usual

    def _without_author(self, usual: list[Backend]) -> list[Backend]:
        """Leaves out the author's vendor. As with a fallback, the answer is cached under the usual engine.

        So a later review of the same code, which knows of no author, finds that answer.
        """
        own = {self.author, *(name for name, _ in self.choices if self.tuning(name).type == self.author)}
        others = [backend for backend in usual if backend.engine.name not in own]
        if not others or others[0] is usual[0]:
            return others or usual
        return [replace(others[0], identity=usual[0].identity), *others[1:]]

    def backend(self, name: str) -> Backend:
        """One engine, chosen or not, with the model that its baseline reviewers would use."""
        return self._backend(name, dict(self.choices).get(name) or self._default_model(name, "strong"))

    def others(self, author: str) -> list[str]:
        """The engines that can review the work of `author`. Reserved ones count only if all are reserved."""
        names = list(dict.fromkeys(name for name, _ in self.choices))
        regular = [name for name in names if name not in self._reserved] or names
        return [name for name in regular if name.lower() != author.partition(":")[0].lower()]

    def _default_model(self, name: str, tier: Tier) -> str | None:
        """The engine's default model, or for a reserved engine without one, a role's or council member's."""
        roles, council = self.settings.roles, self.settings.council
        settings_given = (*roles.values(), council.chair, *council.members) if name in self._reserved else ()
        inherited = (given.model for given in settings_given if given and given.engine == name)
        return self.engine(name).model_for(tier) or next(filter(None, inherited), None)

    def unmet_wishes(self) -> list[str]:
        """Notes on `roles` that name an engine which the user did not choose."""
        chosen = {name for name, _ in self.choices}
        return [
            f"roles.{role} asks for {setting.engine}, which is not among your engines, so it was not used."
            for role, setting in self.settings.roles.items()
            if chosen and setting.engine and setting.engine not in chosen
        ]

    def _role_setting(self, role: str) -> Choice:
        roles = self.settings.roles
        return roles.get(role) or roles.get(role.rpartition("_")[2]) or Choice()

    def _backend(self, name: str, model: str | None) -> Backend:
        tuning, route = self.tuning(name), self.engine(name).route
        answering = (model or route.default_model, route.aliases, route.address)
        identity = digest(name, tuning.type, tuning.command, tuning.effort, answering)
        return Backend(self.engine(name), model, identity)

    async def close(self) -> None:
        for engine in self._engines.values():
            await engine.close()


@asynccontextmanager
async def engines(config: Config, environ: Mapping[str, str]) -> AsyncIterator[EnginePool]:
    asyncio.get_running_loop().set_exception_handler(_report_only_bugs)
    pool = await EnginePool.choose(config, environ)
    try:
        yield pool
    finally:
        await pool.close()


def _report_only_bugs(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """Logs asyncio's unhandled errors, except expected ones: a full disk fails many tasks at once."""
    if not isinstance(context.get("exception"), ReviewbotError | OSError):
        loop.default_exception_handler(context)
