"""For `reviewbot doctor`: which engines a review would use, and what is wrong with the others."""

import asyncio

from reviewbot.config.trusted import SETTINGS
from reviewbot.core.model import Model
from reviewbot.core.settings import RULES
from reviewbot.git.hooks.files import HookFiles
from reviewbot.git.repo import Repo
from reviewbot.masking.masker import Masker
from reviewbot.review.judge import comparator
from reviewbot.review.prepare.lenses import BASELINE, DEEP
from reviewbot.runner import refused_logins
from reviewbot.runner.pool import BUILT_IN, EnginePool
from reviewbot.runner.trial import trial_call
from reviewbot.storage.places import user_settings


class EngineState(Model):
    name: str
    usable: bool
    chosen: bool
    # Who pays for the engine, or what is wrong with it.
    detail: str
    remedy: str = ""
    # This names an API key that is set, but is not given to the engine.
    note: str = ""
    # Whether `--live` made a call to the engine.
    called: bool = False


class Diagnosis(Model):
    """What `doctor` prints. `roles` gives each role's engines, in the order in which they are tried."""

    ready: bool
    engines: list[EngineState]
    roles: dict[str, str]
    facts: dict[str, str]


async def diagnose(pool: EnginePool, repo: Repo | None, live: Masker | None = None) -> Diagnosis:
    """With `live`, which masks what the engines say, each usable engine gets one small call."""
    names = dict.fromkeys([*BUILT_IN, *pool.settings.engines])
    engines = list(await asyncio.gather(*(_engine_state(pool, name, live) for name in names)))
    ready = pool.rules_only or any(engine.usable and engine.chosen for engine in engines)
    engines.append(EngineState(name=RULES, usable=True, chosen=True, detail="free; runs on this machine"))
    backends = {lens.role: lens.backends(pool) for lens in (*BASELINE, *DEEP.values())}
    backends[comparator.ROLE] = comparator.backends(pool)
    roles = {
        role: ", then ".join(
            f"{backend.engine.name}:{backend.model}" if backend.model else backend.engine.name
            for backend in order
        )
        for role, order in backends.items()
        if order
    }
    return Diagnosis(ready=ready, engines=engines, roles=roles, facts=_facts(repo))


async def _engine_state(pool: EnginePool, name: str, live: Masker | None) -> EngineState:
    engine, chosen, health = pool.engine(name), name in dict(pool.choices), await pool.health(name)
    # A key is billed only if the user chose its engine.
    called = live is not None and health.usable and (chosen or not health.metered)
    if live and called:
        health = await trial_call(pool, name, live) or health
    elif health.usable:
        health = refused_logins.health(engine) or health
    how = f"to use it, pass --engine {name} or run `reviewbot init --engine {name}`"
    # An engine that was passed over only for an earlier refusal is chosen again once it has answered.
    chosen = chosen or (called and health.usable and name in pool.passed_over)
    note = engine.withheld_key
    return EngineState(
        name=name,
        usable=health.usable,
        chosen=chosen,
        detail=health.detail,
        remedy=how if health.usable and not chosen else health.remedy,
        note="" if note in f"{health.detail}; {health.remedy}" else note,
        called=called,
    )


def _facts(repo: Repo | None) -> dict[str, str]:
    own = user_settings()
    facts = {"your settings": f"{own}{'' if own.exists() else ' (not there; optional)'}"}
    if repo is None:
        return facts | {"repository": "none here"}
    has_settings, has_hook = (repo.root / SETTINGS).exists(), HookFiles(repo).is_active("pre-push")
    return facts | {
        "project settings": SETTINGS if has_settings else "none; `reviewbot init` writes them",
        "git": repo.text("version").removeprefix("git version "),
        "pre-push hook": "installed" if has_hook else "none; `reviewbot hook install` adds it",
    }
