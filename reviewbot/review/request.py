"""What a review's caller adds to the change itself."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from reviewbot.core.findings import Finding
from reviewbot.core.report import Dropped

if TYPE_CHECKING:
    from reviewbot.review.prepare.setup import Setup
    from reviewbot.runner.runner import Runner

# Takes the decided findings and the snapshot. Returns the findings that stay, and those that it refuted.
Debate = Callable[
    [Sequence[Finding], "Runner", "Setup", Path], Awaitable[tuple[list[Finding], list[Dropped]]]
]


@dataclass(frozen=True)
class Request:
    use_cache: bool = True
    # Findings from outside this branch's reviews: dismissals, the backlog, a pull request's threads.
    known: Sequence[Finding] = ()
    # Findings that the caller made itself, to be reported beside the static reviewer's.
    found: Sequence[Finding] = ()
    # Paths whose change was reviewed elsewhere. The caller answers for what was found in them.
    covered: Collection[str] = ()
    # The author's description of the change.
    intent: str = ""
    notes: Sequence[str] = ()
    # Verify finished files while others are being reviewed. The comparator's prompts then depend on timing.
    verify_early: bool = True
    debate: Debate | None = None
