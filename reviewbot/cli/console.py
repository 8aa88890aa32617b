"""Prints for the user, and asks. Results go to standard output, and everything else to standard error."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TextIO, TypeVar

import click

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.text import printable
from reviewbot.output.joblog import defused

T = TypeVar("T")


def say(message: str) -> None:
    """Prints a message on standard error."""
    with suppress(OSError):
        click.echo(defused(_fitted(message, sys.stderr)), err=True)


def warn(message: str) -> None:
    say(f"warning: {message}")


def show(text: str) -> None:
    """Prints a result on standard output, wrapped to the terminal's width."""
    show_whole(_fitted(text, sys.stdout))


def show_whole(text: str) -> None:
    """Prints without wrapping, for code, commands and documents."""
    write(f"{defused(printable(text))}\n")


def write(text: str) -> None:
    """Writes the text as it is. A closed pipe, as after `| head`, does not change the exit code."""
    with suppress(BrokenPipeError), open(sys.stdout.fileno(), "wb", closefd=False) as out:
        sys.stdout.flush()
        out.write(text.encode())


def print_json(value: object) -> None:
    """Prints plain data, a pydantic model, or a list of either."""
    from pydantic import BaseModel

    from reviewbot.output.formats import json_text

    def plain(item: object) -> object:
        return item.model_dump(mode="json") if isinstance(item, BaseModel) else item

    write(json_text(list(map(plain, value)) if isinstance(value, list) else plain(value)))


def print_result(value: T, form: str, as_text: Callable[[T], str]) -> None:
    """Prints a command's result in the form that `--format` chose."""
    if form == "json":
        print_json(value)
    else:
        show(as_text(value))


def complain(error: ReviewbotError | OSError) -> None:
    if isinstance(error, OSError):
        place = f": {error.filename}" if error.filename else ""
        error = ReviewbotError(
            f"{error.strerror or error}{place}", hint="check the disk's space and the permissions"
        )
    say(f"error: {error}" + (f"\nhint: {error.hint}" if error.hint else ""))


def ask(question: str) -> bool:
    return click.confirm(_fitted(question, sys.stderr), err=True)


def confirm(question: str, *, yes: bool, hint: str = "pass --yes") -> bool:
    if not yes and not sys.stdin.isatty():
        raise ReviewbotError("this needs your confirmation, and there is no terminal", hint=hint)
    return yes or ask(question)


def interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _fitted(text: str, stream: TextIO) -> str:
    """The text made printable and, if the stream is a terminal, wrapped to its width."""
    try:
        columns = os.get_terminal_size(stream.fileno()).columns
    except (OSError, ValueError):
        return printable(text)
    from reviewbot.output.plain import wrapped

    return wrapped(printable(text), columns or None)
