"""What a review's caller adds to the change itself."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from reviewbot.core.findings import Finding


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
