"""What the caller of a review gives it: options, earlier findings, a debate's panel or a gate's document."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from reviewbot.core.findings import Finding
from reviewbot.core.overview import WrittenOverview
from reviewbot.core.requirements import RequirementCheck
from reviewbot.core.rounds import ReviewedEdits

if TYPE_CHECKING:
    from reviewbot.config.load import Config
    from reviewbot.runner.pool import Backend
    from reviewbot.runner.runner import Runner

# Among the rebuttals to a gate, this is the key of an answer that names no finding, and so applies to all.
TO_ALL = "*"


@dataclass(frozen=True)
class GateDocument:
    """A plan or a decomposition, with the flaws that code found in it."""

    kind: Literal["decomposition", "plan"]
    # The path from the repository's root. For a file from elsewhere, it is a slash and the file's name.
    path: str
    text: str
    flaws: list[Finding]


@dataclass(frozen=True)
class Debater:
    """An agent that rules on blockers in a debate."""

    name: str
    # The label keeps apart the cached rulings of debaters who have the same engine.
    label: str
    role: str
    backends: Sequence["Backend"]
    perspective: str | None = None


@dataclass(frozen=True)
class DebatePanel:
    """Those who debate a review's blockers, the runner that has their engines, and notes for the report."""

    runner: "Runner"
    members: Sequence[Debater]
    chair: Debater
    notes: Sequence[str]


# Opens a panel. The review calls it only if there is something to debate.
Debate = Callable[["Runner", "Config"], AbstractAsyncContextManager[DebatePanel]]


@dataclass(frozen=True)
class ReviewRequest:
    """The options of one review, and what its caller already knows about the change."""

    use_cache: bool = True
    # Findings from outside this branch's reviews: dismissals, the backlog, a pull request's threads.
    known: Sequence[Finding] = ()
    # Findings that the caller made itself, to be reported beside the static reviewer's.
    found: Sequence[Finding] = ()
    # These paths were reviewed elsewhere, and the caller must report what was found in them.
    covered: Collection[str] = ()
    # Overviews of this change that the cache may lack, such as the one on its pull request.
    overviews: Sequence[WrittenOverview] = ()
    # The edits that earlier rounds on another machine reviewed.
    reviewed: ReviewedEdits = field(default_factory=dict)
    # The fingerprints of the findings that blocked in those rounds.
    blocked: Collection[str] = ()
    # The findings of those rounds that are still open and do not block.
    unresolved: Sequence[Finding] = ()
    # Whether the code that this clone's earlier reviews covered is treated as new.
    afresh: bool = False
    # The ids of the backlog's open items, by fingerprint.
    deferred: Mapping[str, str] = field(default_factory=dict)
    # The author's description of the change, which reviewers are given.
    intent: str = ""
    # The text that states what the change must do, and a check of it that the cache may lack.
    requirements: str = ""
    earlier_check: RequirementCheck | None = None
    # What the user wants reviewers to look at hardest.
    focus: str = ""
    notes: Sequence[str] = ()
    # Verify finished files while others are being reviewed. The comparator's prompts then depend on timing.
    verify_early: bool = True
    debate: Debate | None = None

    @cached_property
    def dismissed(self) -> set[str]:
        """The fingerprints of the known findings that are dismissed."""
        return {name for finding in self.known if finding.dismissal for name in finding.fingerprints}
