"""Who sits, who chairs, and who stands in for whom."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, cycle

from reviewbot.config.load import Config, read_user_file
from reviewbot.core.model import digest
from reviewbot.core.settings import CLI_ENGINES, Choice, Member, Settings
from reviewbot.runner.roster import Roster, Seat

CHAIR = "chair"
_USUAL = ("gemini", "codex")
# The variable by which each CLI marks the commands that it runs.
_CALLERS = {"CLAUDECODE": "claude", "CODEX_THREAD_ID": "codex", "GEMINI_CLI": "gemini"}
_COLOURS = ("green", "blue", "magenta", "cyan", "red")


@dataclass
class Speaker:
    name: str
    # A, B, A2, B2 and so on: the letter is the perspective.
    label: str
    # The first is asked; the rest stand in for it.
    seats: list[Seat]
    emoji: str = ""
    color: str = "default"
    # The engine that was meant for this seat, if another has it.
    fallback_from: str | None = None


@dataclass
class Council:
    members: list[Speaker]
    chair: Speaker
    notes: list[str]

    @property
    def everyone(self) -> list[Speaker]:
        return [*self.members, self.chair]


def for_council(config: Config, timeout: float | None) -> Config:
    """With the council's timeout, and with the engines that the user's own file seats counted as chosen."""
    own = Settings.model_validate(read_user_file()).council
    named = [
        member.engine
        for member in (*own.members, own.chair)
        if member and member.engine and member.engine != "auto"
    ]
    seconds = timeout or config.settings.council.timeout or config.settings.timeout
    return replace(
        config,
        settings=config.settings.model_copy(update={"timeout": seconds}),
        own_role_engines=(*config.own_role_engines, *named),
    )


def seat(roster: Roster, role: str = "opinion", earlier: Mapping[str, str] = {}) -> Council:
    """`roles.<role>` gives the engine and model of members that name none.

    `earlier` has, by label, the engines of those who have spoken in a council that is resumed.
    """
    roster.require_model("a council")
    settings, notes = roster.settings, list[str]()
    seats = roster.seats("member", "strong")
    chair = _chair(roster, seats, notes)
    head = chair.seats[0].engine.name
    wishes = _labelled(_wishes(roster, head, settings.roles.get(role, Choice())), earlier, head)
    firsts = [_granted(roster, seats, wish) for wish in wishes.values()]
    sitting = [first.engine.name for first in firsts if first]
    members: list[Speaker] = []
    for index, ((label, wish), first) in enumerate(zip(wishes.items(), firsts, strict=True)):
        spare = _stand_ins(_besides(seats, first), sitting, head)
        name = _unique(wish.name or wish.engine or "member", [CHAIR, *(member.name for member in members)])
        colour = wish.color or _COLOURS[index % len(_COLOURS)]
        members.append(Speaker(name, label, [first, *spare] if first else spare, wish.emoji, colour))
        if label in earlier and earlier[label] != wish.engine:
            notes.append(f"{name} took over the seat of {earlier[label]}, with its points and scores.")
        if not first:
            sitting.append(spare[0].engine.name)
            _mark_absence(members[-1], wish.engine or "", roster, notes)
    return Council(members, chair, notes)


def _chair(roster: Roster, seats: list[Seat], notes: list[str]) -> Speaker:
    wish = roster.settings.council.chair
    if wish is None:
        return Speaker(CHAIR, CHAIR, roster.seats(CHAIR, "strong", prefer="claude"))
    caller = next((name for variable, name in _CALLERS.items() if roster.environ.get(variable)), "claude")
    automatic = wish.engine in (None, "auto")
    first = _granted(roster, seats, wish.model_copy(update={"engine": caller}) if automatic else wish)
    rest = _besides(roster.seats(CHAIR, "strong", prefer="claude"), first)
    chair = Speaker(CHAIR, CHAIR, [first, *rest] if first else rest, wish.emoji, wish.color or "default")
    if not first and not automatic:
        _mark_absence(chair, wish.engine or "", roster, notes)
    return chair


def _wishes(roster: Roster, head: str, default: Choice) -> list[Member]:
    """At least two, each with an engine. `head` is the chair's."""
    settings, names = roster.settings, [name for name, _ in roster.choices]
    chosen = [Member(engine=name, model=model) for name, model in roster.choices]
    chosen.sort(key=lambda member: (member.engine == head, member.engine != _USUAL[0]))

    def apart_from_chair(wishes: list[Member]) -> list[Member]:
        others = [wish for wish in wishes if wish.engine != head]
        return others if settings.council.exclude_chair and len(others) >= 2 else wishes

    if settings.council.members or default.engine:
        wishes = list(settings.council.members)
    elif settings.engine or not set(names) <= set(CLI_ENGINES):
        wishes = chosen
    else:
        wishes = [Member(engine=name) for name in (*_USUAL, *(["claude"] if "claude" in names else []))]
    wishes = wishes + [Member()] * (2 - len(wishes))
    free = cycle(
        sorted(apart_from_chair(chosen), key=lambda member: member.engine in {w.engine for w in wishes})
    )
    filled = []
    for wish in wishes:
        source = wish if wish.engine else default if default.engine else next(free)
        model = (
            wish.model or source.model or (default.model if default.engine in (None, source.engine) else None)
        )
        filled.append(wish.model_copy(update={"engine": source.engine, "model": model}))
    return apart_from_chair(filled)


def _labelled(wishes: list[Member], earlier: Mapping[str, str], head: str) -> dict[str, Member]:
    """A seat that has spoken stays, whatever the settings say by now, and keeps its engine if it can."""
    labels = ["AB"[index % 2] + (str(index // 2 + 1) if index > 1 else "") for index in range(len(wishes))]
    placed = dict(zip(labels, wishes, strict=True))
    kept = {label: wish for label, wish in placed.items() if wish.engine == earlier.get(label)}
    free = [wish for label, wish in placed.items() if label not in kept]
    for label, engine in earlier.items():
        if label not in kept and (same := next((wish for wish in free if wish.engine == engine), None)):
            kept[label] = free.pop(free.index(same))
    return {
        label: kept.get(label) or (free.pop(0) if free else Member(engine=earlier.get(label, head)))
        for label in dict.fromkeys([*labels, *earlier])
    }


def _granted(roster: Roster, seats: list[Seat], wish: Member) -> Seat | None:
    """As with `roles`, a setting brings in no engine, and does not replace a model that the user named."""
    offers = [pair for pair in zip(roster.choices, seats, strict=True) if pair[0][0] == wish.engine]
    if not offers:
        return None
    (_, named), offer = min(offers, key=lambda pair: pair[0][1] != wish.model)
    model = named or wish.model or offer.model
    return Seat(offer.engine, model, digest(offer.identity, model, wish.effort), wish.effort)


def _besides(seats: list[Seat], first: Seat | None) -> list[Seat]:
    return [
        other for other in seats if not first or (other.engine, other.model) != (first.engine, first.model)
    ]


def _stand_ins(seats: Sequence[Seat], sitting: Sequence[str], head: str) -> list[Seat]:
    """The least busy first. The chair's engine comes last, unless it is needed for a second voice."""
    enough = len({seat.engine.name for seat in seats} - {head}) >= 2
    return sorted(
        seats, key=lambda seat: (enough and seat.engine.name == head, sitting.count(seat.engine.name))
    )


def _unique(name: str, taken: Sequence[str]) -> str:
    # Names become file names, and macOS ignores their case.
    candidates = chain([name], (f"{name}-{number}" for number in count(2)))
    return next(candidate for candidate in candidates if candidate.lower() not in map(str.lower, taken))


def _mark_absence(speaker: Speaker, engine: str, roster: Roster, notes: list[str]) -> None:
    health = roster.passed_over.get(engine)
    missing = engine in CLI_ENGINES and not roster.engine(engine).installed()
    why = health.detail if health else "it is not installed" if missing else "it is not among your engines"
    speaker.fallback_from = engine
    notes.append(f"{speaker.name} fell back to {speaker.seats[0].engine.name}. {engine}: {why}.")
