"""Expected failures, and the exit codes that they map to."""

from enum import IntEnum


class ExitCode(IntEnum):
    """The exit statuses that every command shares."""

    PASS = 0
    BLOCKED = 1
    USAGE = 2
    INCOMPLETE = 3
    INTERRUPTED = 130


class ReviewbotError(Exception):
    """Wrong usage, settings or input. The hint is the remedy."""

    exit_code = ExitCode.USAGE

    def __init__(self, message: str, *, hint: str = "") -> None:
        super().__init__(message)
        self.hint = hint


class IncompleteError(ReviewbotError):
    """The input was fine, but something outside reviewbot stopped the work."""

    exit_code = ExitCode.INCOMPLETE
