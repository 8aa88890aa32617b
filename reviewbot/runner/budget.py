"""Counts the model calls of one run against `max_calls`."""

import math
from dataclasses import dataclass


@dataclass
class CallBudget:
    """How many calls a run may make, and how many it has made."""

    # The limit is None for work that `max_calls` does not cover.
    limit: int | None
    # Every call that was started, unless a busy engine turned it away.
    made: int = 0

    @property
    def left(self) -> float:
        return math.inf if self.limit is None else self.limit - self.made

    @property
    def refusal(self) -> str:
        return f"max_calls is reached ({self.limit:,}); raise it in the settings, or ask for less at once"

    def can_spare(self, calls: int) -> bool:
        """Whether optional work may count on this many calls.

        A quarter of the limit is kept for what may follow the comparator, such as a debate or the
        judges of a pull request's replies.
        """
        return self.left - calls >= (self.limit or 0) // 4
