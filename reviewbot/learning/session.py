"""One run of `learn`: gathers evidence, has conventions proposed and tried, and records the answers."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractContextManager, asynccontextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from reviewbot.analysis.conventions.document import Convention
from reviewbot.backlog.evidence import Evidence, learning_state, merged_dismissals, standing_dismissals
from reviewbot.config.trusted import CONVENTIONS
from reviewbot.core.events import Events
from reviewbot.core.findings import Finding
from reviewbot.evaluation.fates import DefectTracker
from reviewbot.git.snapshot import snapshot
from reviewbot.learning.files import REFUSED, ConventionFile
from reviewbot.learning.proposals import Proposer
from reviewbot.learning.retirement import Retirement, RetirementFinder
from reviewbot.learning.saved import from_reviews
from reviewbot.review.public.conventions import ConventionJudge
from reviewbot.runner.pool import EnginePool
from reviewbot.runner.runner import Runner, open_run
from reviewbot.runner.sync import with_engines
from reviewbot.storage.cache import Cache
from reviewbot.storage.run_folder import RunFolder
from reviewbot.workspace.project import Project

# One prompt holds this much evidence. New evidence that does not fit waits for the next run.
MAX_EVIDENCE = 150
_MAX_KEPT_FROM_PULLS = 1_000

Watch = Callable[[Events], AbstractContextManager[object]]


@dataclass(frozen=True)
class Trial:
    """What a "stop raising" convention would have done to the findings that were later fixed."""

    tried: int = 0
    hidden: Sequence[Finding] = ()
    # Why no model could tell. `hidden` then holds every fixed finding that the convention could fold.
    error: str | None = None


@dataclass
class Learning:
    """Proposals wait in the git directory until someone answers them, so no run pays for one twice."""

    project: Project
    watch: Watch
    use_cache: bool = True
    # What the user should know about this run, besides its offers.
    notes: list[str] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        repo, trusted = self.project.repo, self.project.trusted.base
        self._state = learning_state(repo)
        self._head = self.project.tree(repo.head or repo.empty_tree)
        self._accepted = ConventionFile(CONVENTIONS, trusted, self.project.masker)
        self._refused = ConventionFile(REFUSED, trusted, self.project.masker)
        self._dismissals = standing_dismissals(repo)
        self._tracker = DefectTracker(repo)
        self.notes += self._tracker.warnings
        self.notes += self._accepted.checked_out().problems + self._refused.checked_out().problems

    def add_from_pulls(self, evidence: Sequence[Evidence]) -> None:
        with self._state.editing() as state:
            state.from_pulls |= {one.id: one.masked(self.project.masker.mask) for one in evidence}
            state.from_pulls = dict(list(state.from_pulls.items())[-_MAX_KEPT_FROM_PULLS:])

    @cached_property
    def evidence(self) -> list[Evidence]:
        """All the evidence, each piece once, including what nothing may be learned from."""
        found = (*from_reviews(self._tracker), *self._state.read().from_pulls.values(), *self._dismissals)
        return list({one.id: one for one in found}.values())

    @cached_property
    def new(self) -> list[Evidence]:
        """The usable evidence that no model has read, here or for a convention in either file."""
        decided = (*self._accepted.everywhere(), *self._refused.everywhere())
        read = self._state.read().read.union(*(one.cited for one in decided)) if self.use_cache else set()
        return [one for one in self.evidence if one.is_usable and one.id not in read]

    def propose(self) -> None:
        """Makes one call if there is new evidence, and none otherwise."""
        if not self.new:
            return
        state, new = self._state.read(), {one.id for one in self.new}
        # New evidence goes first, then what people said before what they fixed, and then the latest.
        usable = [one for one in reversed(self.evidence) if one.is_usable]
        chosen = sorted(usable, key=lambda one: (one.id not in new, one.kind == "fixed"))[:MAX_EVIDENCE]
        if (left := len(new) - MAX_EVIDENCE) > 0:
            self.notes.append(f"Run it again for the other {left:,} pieces of new evidence.")
        proposer = Proposer(
            [one.masked(self.project.masker.mask) for one in reversed(chosen)],
            new,
            self._accepted.everywhere(),
            self.waiting(),
            list({one.name: one for one in (*state.refused, *self._refused.everywhere())}.values()),
            {*self._head.entries, *self.project.trusted.base.entries},
        )

        async def work(pool: EnginePool) -> None:
            async with self._agents(pool) as (runner, workdir):
                await proposer.propose(self.project.config, runner, workdir)

        with_engines(self.project.config, work)
        self.notes += proposer.notes
        with self._state.editing() as state:
            state.read |= {one.id for one in chosen}
            state.dismissals |= {one.id for one in self._dismissals}
            state.waiting += proposer.proposals
            state.outdated |= proposer.outdated

    def waiting(self) -> list[Convention]:
        """The open proposals, without those that a teammate has answered or whose evidence is undone."""
        state, decided = self._state.read(), [*self._accepted.everywhere(), *self._refused.everywhere()]
        names, by_others = (
            {old.name for old in decided},
            [old for old in decided if old.name not in state.answered],
        )
        return [
            one
            for one in state.waiting
            if one.name not in names and not one.cited <= self._undone
            if not any(old.kind == one.kind and one.cited <= old.cited for old in by_others)
        ]

    def try_out(self, conventions: Sequence[Convention]) -> list[Trial]:
        """Asks the judge that reviews use about the fixed findings on each convention's paths."""
        exposed = [[finding for finding in self._fixed if one.may_fold(finding)] for one in conventions]
        if not any(exposed):
            return [Trial() for _ in conventions]

        async def work(pool: EnginePool) -> list[Trial]:
            if not pool.choices:
                return [Trial(len(own), own, "no model is usable") for own in exposed]
            cache = Cache(self.project.repo.state, read=self.use_cache)
            async with self._agents(pool) as (runner, workdir):
                judge = ConventionJudge(self.project.config, runner, cache, workdir)
                matches = await judge.match(conventions, self._fixed)
            error, trials = min(judge.errors, default=None), []
            for one, own in zip(conventions, exposed, strict=True):
                hidden = [
                    found for found, matched in zip(self._fixed, matches, strict=True) if one in matched
                ]
                trials.append(Trial(len(own), own, error) if own and error else Trial(len(own), hidden))
            return trials

        return with_engines(self.project.config, work)

    def retirements(self) -> list[Retirement]:
        state = self._state.read()
        finder = RetirementFinder(
            self._head, self.project.trusted.base, self._undone, self._fixed, state.outdated
        )
        offers = []
        for convention in self._accepted.checked_out().conventions:
            grounds = (Retirement(convention, why) for why in finder.grounds(convention))
            if offer := next((one for one in grounds if one.key not in state.kept), None):
                offers.append(offer)
        return offers

    def is_name_taken(self, name: str) -> bool:
        return any(one.name.lower() == name.lower() for one in self._accepted.everywhere())

    def revise(self, proposal: Convention, edited: Convention) -> None:
        with self._state.editing() as state:
            state.waiting = [edited if one == proposal else one for one in state.waiting]

    def accept(self, proposal: Convention) -> None:
        self._accepted.add(proposal)
        self._note_answer(proposal)

    def refuse(self, proposal: Convention) -> None:
        self._refused.add(proposal)
        with self._state.editing() as state:
            state.refused.append(proposal)
        self._note_answer(proposal)

    def retire(self, offer: Retirement) -> None:
        if all(one.name != offer.convention.name for one in self._refused.checked_out().conventions):
            self.refuse(offer.convention)
        self._accepted.remove(offer.convention.name)

    def keep(self, offer: Retirement) -> None:
        with self._state.editing() as state:
            state.kept.add(offer.key)

    def _note_answer(self, proposal: Convention) -> None:
        with self._state.editing() as state:
            state.waiting = [one for one in state.waiting if one != proposal]
            state.answered.add(proposal.name)

    @cached_property
    def _fixed(self) -> list[Finding]:
        fixed = (one.masked(self.project.masker.mask) for one in self.evidence if one.kind == "fixed")
        return [one.finding for one in fixed if one.finding]

    @cached_property
    def _undone(self) -> set[str]:
        """A team's dismissal that the checked-out branch merely lacks has not been taken back."""
        missing = self._state.read().dismissals - {one.id for one in self.evidence}
        return (
            missing - {one.id for one in merged_dismissals(self.project.trusted.base)} if missing else set()
        )

    @asynccontextmanager
    async def _agents(self, pool: EnginePool) -> AsyncIterator[tuple[Runner, Path]]:
        pool.require_model("learn")
        folder = RunFolder.create(self.project.repo.state / "learn", logs_only=True)
        with snapshot(self._head, self.project.masker) as workdir, self.watch(events := Events()):
            yield open_run(folder, pool, self.project.masker, events), workdir
