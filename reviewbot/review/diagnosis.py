"""For `reviewbot doctor`: which engines a review would use, and what is wrong with the others."""

import asyncio

from reviewbot.config.trusted import SETTINGS
from reviewbot.core.model import Model
from reviewbot.core.settings import RULES
from reviewbot.git.hooks.files import HookFiles
from reviewbot.git.repo import Repo
from reviewbot.review.judge import comparator
from reviewbot.review.prepare.lenses import BASELINE, DEEP
from reviewbot.runner.pool import BUILT_IN, EnginePool
from reviewbot.storage.places import user_settings


class EngineState(Model):
    name: str
    usable: bool
    chosen: bool
    # Who pays for the engine, or what is wrong with it.
    detail: str
    remedy: str = ""


class Diagnosis(Model):
    """What `doctor` prints. `roles` gives each role's engines, in the order in which they are tried."""

    ready: bool
    engines: list[EngineState]
    roles: dict[str, str]
    facts: dict[str, str]


async def diagnose(pool: EnginePool, repo: Repo | None) -> Diagnosis:
    names = list(dict.fromkeys([*BUILT_IN, *pool.settings.engines]))
    chosen = dict(pool.choices)
    engines = []
    for name, health in zip(names, await asyncio.gather(*map(pool.health, names)), strict=True):
        how = f"to use it, pass --engine {name} or run `reviewbot init --engine {name}`"
        remedy = how if health.usable and name not in chosen else health.remedy
        engines.append(
            EngineState(
                name=name, usable=health.usable, chosen=name in chosen, detail=health.detail, remedy=remedy
            )
        )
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
