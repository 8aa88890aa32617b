"""What the caller of a review adds to the change itself."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from reviewbot.core.findings import Finding
from reviewbot.core.report import Dropped

if TYPE_CHECKING:
    from reviewbot.config.load import Config
    from reviewbot.review.locate.anchor import Locator
    from reviewbot.runner.runner import Runner
    from reviewbot.storage.cache import Cache


@dataclass(frozen=True)
class DebateContext:
    """The parts of a running review that a debate about its findings needs."""

    runner: "Runner"
    config: "Config"
    locator: "Locator"
    cache: "Cache"
    workdir: Path
    # The sorted cache keys of the change's parts. Any edit to the change alters one of them.
    part_keys: list[str]


@dataclass(frozen=True)
class DebateResult:
    """The findings that survived a debate, those that it refuted, and its notes for the report."""

    findings: list[Finding]
    refuted: list[Dropped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


Debate = Callable[[Sequence[Finding], DebateContext], Awaitable[DebateResult]]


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
    # The author's description of the change.
    intent: str = ""
    notes: Sequence[str] = ()
    # Verify finished files while others are being reviewed. The comparator's prompts then depend on timing.
    verify_early: bool = True
    debate: Debate | None = None
