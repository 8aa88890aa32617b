"""Plain words to the user. Results go to standard output, all else to standard error."""

import shutil
import sys
from contextlib import suppress

import click

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.text import printable


def say(message: str) -> None:
    with suppress(OSError):
        click.echo(printable(message), err=True)


def show(text: str) -> None:
    write(f"{printable(text)}\n")


def write(text: str) -> None:
    """A reader that leaves early, as `head` does, must not change the exit code."""
    with suppress(BrokenPipeError), open(sys.stdout.fileno(), "wb", closefd=False) as out:
        sys.stdout.flush()
        out.write(text.encode())


def complain(error: ReviewbotError | OSError) -> None:
    if isinstance(error, OSError):
        place = f": {error.filename}" if error.filename else ""
        error = ReviewbotError(
            f"{error.strerror or error}{place}", hint="check the disk's space and the permissions"
        )
    say(f"error: {error}" + (f"\nhint: {error.hint}" if error.hint else ""))


def interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def width() -> int | None:
    """None in a pipe, where nothing is cut or wrapped."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None
