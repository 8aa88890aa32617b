"""What a review's caller adds to the change itself."""

from collections.abc import Sequence
from dataclasses import dataclass

from reviewbot.core.findings import Finding


@dataclass(frozen=True)
class Request:
    use_cache: bool = True
    # Findings from outside this branch's reviews: dismissals, the backlog, a pull request's threads.
    known: Sequence[Finding] = ()
    # Findings that the caller made itself, to be reported beside the static reviewer's.
    found: Sequence[Finding] = ()
    # The author's description of the change.
    intent: str = ""
    notes: Sequence[str] = ()
