"""Rows of text that wrap on a terminal and stay whole in a pipe."""

import io
import math
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions
from rich.segment import Segment
from rich.text import Text

from reviewbot.core.text import one_line
from reviewbot.output import joblog, prose
from reviewbot.output.plain import padded

# The terminal theme's red, green and cyan are readable on its background; its yellow and blue may not be.
AMBER, BLUE = "color(166)", "color(32)"
VERDICTS = {"pass": ("✓", "green"), "blocked": ("✗", "red"), "incomplete": ("!", AMBER)}

_MAX_PROSE_WIDTH = 110
_NARROW = 70
_ASCII = str.maketrans("✓✗·│┆▌…", "+x-|:>~")


class Row(NamedTuple):
    """A line to print. `lead` precedes the body; `hang`, or as much space, precedes its wrapped lines."""

    body: Text
    lead: Text = Text()
    hang: Text | None = None
    # Prose wraps at a readable width and code at the edge. A path stays whole, so that it can be copied.
    wrap: Literal["prose", "code", "never"] = "prose"
    # On a terminal, a body that needs more lines than this ends in an ellipsis.
    most: int | None = None


BLANK = Row(Text())


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Stops printing, so that a reader that leaves early, like `head`, does not change the exit code."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


def console(stderr: bool = False) -> Console:
    """Prints strings as they are: no markup, emoji codes, guessed colours or added line breaks."""
    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, io.TextIOWrapper) and stream.errors != "backslashreplace":
        stream.reconfigure(errors="backslashreplace")
    return _Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


class Screen:
    """What rows may assume about where they are shown."""

    def __init__(self, target: Console) -> None:
        self.wraps = target.file.isatty()
        self.narrow = self.wraps and target.width < _NARROW
        self.colour = bool(target.color_system) and not target.no_color
        # The width at which prose wraps.
        self.width = min(target.width, _MAX_PROSE_WIDTH) if self.wraps else _MAX_PROSE_WIDTH
        self._target = target

    def height(self, rows: Iterable[Row]) -> int:
        """How many lines the rows take. A terminal breaks a row that is too long, even if `wrap` does not."""
        if not self.wraps:
            return len(list(rows))
        width = self._target.width
        lines = (line for row in rows for line in _lines(row, self._target, width))
        return sum(max(1, math.ceil(line.cell_len / width)) for line in lines)

    def fits(self, row: Row) -> bool:
        """Whether the row is short enough to read as one line."""
        return row.lead.cell_len + row.body.cell_len <= self.width


class View(ABC):
    """A rich renderable. Subclasses give the rows."""

    @abstractmethod
    def rows(self, screen: Screen) -> Iterable[Row]: ...

    def __rich_console__(self, target: Console, options: ConsoleOptions) -> Iterator[Segment]:
        screen = Screen(target)
        for row in self.rows(screen):
            for line in _lines(row, target, options.max_width if screen.wraps else None):
                line = fitted(line, options)
                yield from line.render(target) if target.color_system else [Segment(line.plain)]
                yield Segment.line()


def fitted(line: Text, options: ConsoleOptions) -> Text:
    """The line without trailing space, workflow commands or signs that the stream cannot encode."""
    line.rstrip()
    if options.ascii_only:
        line.plain = line.plain.translate(_ASCII)
    if cuts := joblog.command_starts(line.plain):
        return Text(joblog.BREAK).join(line.divide(cuts))
    return line


def _lines(row: Row, target: Console, width: int | None) -> Iterator[Text]:
    hang = indent(row.lead.cell_len) if row.hang is None else row.hang
    pieces = [row.body]
    if width is not None and row.wrap != "never":
        columns = min(width, _MAX_PROSE_WIDTH) if row.wrap == "prose" else width
        if row.lead.cell_len + row.body.cell_len > columns:
            room = max(10, columns - max(row.lead.cell_len, hang.cell_len))
            pieces = list(row.body.wrap(target, room, overflow="fold"))
            for piece in pieces:
                piece.rstrip()
            if row.most and len(pieces) > row.most:
                pieces = pieces[: row.most]
                pieces[-1].truncate(room - 1)
                pieces[-1].append("…")
    for index, piece in enumerate(pieces):
        yield Text.assemble(hang if index else row.lead, piece, end="")


def indent(columns: int) -> Text:
    return Text(" " * columns)


def sentence(text: str, screen: Screen, style: str = "") -> Text:
    """Untrusted text on one line. Where there is colour, it stands in for the backticks around code."""
    line = one_line(text)
    if not screen.colour or "`" not in line:
        return Text(line, style)
    return Text.assemble(*((s.text, "cyan" if s.code else "") for s in prose.spans(line)), style=style)


def bullets(items: Iterable[str], screen: Screen) -> Iterator[Row]:
    return (Row(sentence(item, screen), Text("  - ", "dim")) for item in items)


def column_width(cells: Iterable[str]) -> int:
    """The width of the widest cell, plus the gap to the next column."""
    return max(map(cell_len, cells), default=0) + 2


def table(pairs: Iterable[tuple[str, Text]], margin: int = 0, style: str = "dim") -> Iterator[Row]:
    """Labels in one column and their values in the next."""
    listed = list(pairs)
    columns = column_width(label for label, _ in listed)
    return (Row(value, Text(" " * margin + padded(label, columns), style)) for label, value in listed)
