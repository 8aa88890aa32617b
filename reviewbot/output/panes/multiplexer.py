"""What panes need from the program that draws them."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, Protocol

from reviewbot.core.text import one_line

Side = Literal["down", "right"]


class PaneError(Exception):
    """The multiplexer refused. The work goes on without the pane."""


class Multiplexer(Protocol):
    """A program that splits a terminal into panes."""

    # What the user must know to see the panes, if anything.
    notice: str

    def split(self, pane: str | None, side: Side, script: Path) -> str:
        """Runs a script in a new pane beside `pane`, or beside reviewbot's own. Returns its handle."""

    def balance(self, row: Sequence[str]) -> None: ...

    def close(self, pane: str) -> None: ...

    def submit(self, pane: str, line: str) -> None:
        """Types a short line of plain words, then Enter."""

    def screen(self, pane: str) -> str:
        """The pane's text, with what has scrolled away."""

    def report(self, status: str, progress: float) -> None: ...

    def finish(self, summary: str) -> None: ...


def call(argv: Sequence[str], environ: Mapping[str, str]) -> str:
    try:
        done = subprocess.run(argv, env=environ, stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise PaneError(f"{argv[0]}: {error}") from None
    if done.returncode:
        raise PaneError(f"{argv[0]}: {one_line((done.stderr or done.stdout).decode(errors='replace'), 200)}")
    return done.stdout.decode(errors="replace").rstrip("\n")
