"""Chooses a council's members and its chair, and the fallback engines of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, cycle

from reviewbot.config.load import Config, read_user_file
from reviewbot.core.agent_clis import calling_agent
from reviewbot.core.model import digest
from reviewbot.core.settings import CLI_ENGINES, Choice, Member, Settings
from reviewbot.runner.pool import Backend, EnginePool

CHAIR = "chair"
_DEFAULT_MEMBERS = ("gemini", "codex")
_COLOURS = ("green", "blue", "magenta", "cyan", "red")


@dataclass
class Speaker:
    """A member or the chair, with the engines that can speak for it."""

    name: str
    # A, B, A2, B2 and so on: the letter is the perspective.
    label: str
    # The first engine is asked, and the others are its fallbacks.
    backends: list[Backend]
    emoji: str = ""
    color: str = "default"
    # The engine that this speaker was meant to use, if a fallback replaced it.
    fallback_from: str | None = None


@dataclass
class Council:
    """The members and the chair, with notes on any that did not get the engine meant for them."""

    members: list[Speaker]
    chair: Speaker
    notes: list[str]

    @property
    def everyone(self) -> list[Speaker]:
        return [*self.members, self.chair]


def for_council(config: Config, timeout: float | None) -> Config:
    """The settings with the council's timeout. Engines in the user's own `council` count as chosen."""
    own = Settings.model_validate(read_user_file()).council
    given = (member.engine for member in (*own.members, own.chair) if member)
    named = [engine for engine in given if engine and engine != "auto"]
    seconds = timeout or config.settings.council.timeout or config.settings.timeout
    return replace(
        config,
        settings=config.settings.model_copy(update={"timeout": seconds}),
        own_role_engines=(*config.own_role_engines, *named),
    )


def choose_council(pool: EnginePool, role: str = "opinion", earlier: Mapping[str, str] = {}) -> Council:
    """Chooses the members and the chair. `roles.<role>` gives the engine and model of members with none.

    `earlier` has, by label, the engines of those who have spoken in a council that is resumed.
    """
    pool.require_model("a council")
    settings, notes = pool.settings, list[str]()
    backends = pool.backends("member", "strong")
    chair = _chair(pool, backends, notes)
    chair_engine = chair.backends[0].engine.name
    requested = _labelled(
        _requested_members(pool, chair_engine, settings.roles.get(role, Choice())), earlier, chair_engine
    )
    firsts = [_backend_for(pool, backends, wanted) for wanted in requested.values()]
    in_use = [first.engine.name for first in firsts if first]
    members: list[Speaker] = []
    for index, ((label, wanted), first) in enumerate(zip(requested.items(), firsts, strict=True)):
        spare = _fallbacks(_besides(backends, first), in_use, chair_engine)
        name = _unique(
            wanted.name or wanted.engine or "member", [CHAIR, *(member.name for member in members)]
        )
        colour = wanted.color or _COLOURS[index % len(_COLOURS)]
        members.append(Speaker(name, label, [first, *spare] if first else spare, wanted.emoji, colour))
        if label in earlier and earlier[label] != wanted.engine:
            notes.append(f"{name} took over the seat of {earlier[label]}, with its points and scores.")
        if not first:
            in_use.append(spare[0].engine.name)
            _note_fallback(members[-1], wanted.engine or "", pool, notes)
    return Council(members, chair, notes)


def _chair(pool: EnginePool, backends: list[Backend], notes: list[str]) -> Speaker:
    wanted = pool.settings.council.chair
    usual = pool.backends(CHAIR, "strong", prefer="claude")
    if wanted is None:
        return Speaker(CHAIR, CHAIR, usual)
    caller = calling_agent(pool.environ) or "claude"
    automatic = wanted.engine in (None, "auto")
    first = _backend_for(
        pool, backends, wanted.model_copy(update={"engine": caller}) if automatic else wanted
    )
    order = [first, *_besides(usual, first)] if first else usual
    chair = Speaker(CHAIR, CHAIR, order, wanted.emoji, wanted.color or "default")
    if not first and not automatic:
        _note_fallback(chair, wanted.engine or "", pool, notes)
    return chair


def _requested_members(pool: EnginePool, chair_engine: str, default: Choice) -> list[Member]:
    """The members that the settings ask for, made up to at least two, each with an engine."""
    settings, names = pool.settings, [name for name, _ in pool.choices]
    chosen = [Member(engine=name, model=model) for name, model in pool.choices]
    chosen.sort(key=lambda member: (member.engine == chair_engine, member.engine != _DEFAULT_MEMBERS[0]))

    def apart_from_chair(requested: list[Member]) -> list[Member]:
        others = [wanted for wanted in requested if wanted.engine != chair_engine]
        return others if settings.council.exclude_chair and len(others) >= 2 else requested

    if settings.council.members or default.engine:
        requested = list(settings.council.members)
    elif settings.engine or not set(names) <= set(CLI_ENGINES):
        requested = chosen
    else:
        requested = [
            Member(engine=name) for name in (*_DEFAULT_MEMBERS, *(["claude"] if "claude" in names else []))
        ]
    requested = requested + [Member()] * (2 - len(requested))
    free = cycle(
        sorted(apart_from_chair(chosen), key=lambda member: member.engine in {w.engine for w in requested})
    )
    filled = []
    for wanted in requested:
        source = wanted if wanted.engine else default if default.engine else next(free)
        inherited = default.model if default.engine in (None, source.engine) else None
        model = wanted.model or source.model or inherited
        filled.append(wanted.model_copy(update={"engine": source.engine, "model": model}))
    return apart_from_chair(filled)


def _labelled(requested: list[Member], earlier: Mapping[str, str], chair_engine: str) -> dict[str, Member]:
    """The members by label. A member who has spoken is kept, with the same engine if possible."""
    labels = ["AB"[index % 2] + (str(index // 2 + 1) if index > 1 else "") for index in range(len(requested))]
    placed = dict(zip(labels, requested, strict=True))
    kept = {label: wanted for label, wanted in placed.items() if wanted.engine == earlier.get(label)}
    free = [wanted for label, wanted in placed.items() if label not in kept]
    for label, engine in earlier.items():
        if label not in kept and (same := next((wanted for wanted in free if wanted.engine == engine), None)):
            kept[label] = free.pop(free.index(same))
    return {
        label: kept.get(label) or (free.pop(0) if free else Member(engine=earlier.get(label, chair_engine)))
        for label in dict.fromkeys([*labels, *earlier])
    }


def _backend_for(pool: EnginePool, backends: list[Backend], wanted: Member) -> Backend | None:
    """A member's engine and model, or None if the user did not choose that engine. The user's model wins."""
    offers = [pair for pair in zip(pool.choices, backends, strict=True) if pair[0][0] == wanted.engine]
    if not offers:
        return None
    (_, named), offer = min(offers, key=lambda pair: pair[0][1] != wanted.model)
    model = named or wanted.model or offer.model
    return Backend(offer.engine, model, digest(offer.identity, model, wanted.effort), wanted.effort)


def _besides(backends: list[Backend], first: Backend | None) -> list[Backend]:
    return [
        other for other in backends if not first or (other.engine, other.model) != (first.engine, first.model)
    ]


def _fallbacks(backends: Sequence[Backend], in_use: Sequence[str], chair_engine: str) -> list[Backend]:
    """Orders fallbacks, the least used first. The chair's engine is last, unless only one other is left."""
    enough = len({backend.engine.name for backend in backends} - {chair_engine}) >= 2
    return sorted(
        backends,
        key=lambda backend: (
            enough and backend.engine.name == chair_engine,
            in_use.count(backend.engine.name),
        ),
    )


def _unique(name: str, taken: Sequence[str]) -> str:
    # Names become file names, and macOS ignores their case.
    candidates = chain([name], (f"{name}-{number}" for number in count(2)))
    return next(candidate for candidate in candidates if candidate.lower() not in map(str.lower, taken))


def _note_fallback(speaker: Speaker, engine: str, pool: EnginePool, notes: list[str]) -> None:
    health = pool.passed_over.get(engine)
    missing = engine in CLI_ENGINES and not pool.engine(engine).installed()
    why = health.detail if health else "it is not installed" if missing else "it is not among your engines"
    speaker.fallback_from = engine
    notes.append(f"{speaker.name} fell back to {speaker.backends[0].engine.name}. {engine}: {why}.")
