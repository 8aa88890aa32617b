"""A file's change as reviewers read it: numbered lines, with the code around them."""

import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, repeat, zip_longest
from typing import NamedTuple

from reviewbot.core.change import SUBMODULE, SYMLINK, SourceFile
from reviewbot.core.text import MAX_LINE, printable, show_path
from reviewbot.workspace import long_lines

CONTEXT_LINES = 3
# A longer stretch of a line takes several rows. They overlap, so that any short quote stands whole in one.
_ROW_LENGTH = 8_000
_OVERLAP = 200


class ListingRow(NamedTuple):
    """One line of a listing, or one stretch of a long line."""

    number: int
    # The marker is "+", "-" or "|", or empty for a gap.
    marker: str
    text: str
    # How many characters of the line stand before and after `text`.
    before: int = 0
    after: int = 0
    # Whether part of this line is in none of its rows.
    cut: bool = False

    def __str__(self) -> str:
        if not self.marker:
            return "..."
        start = f"[from character {self.before + 1:,}] " if self.before else ""
        end = f" [{'cut: ' if self.cut else ''}{self.after:,} more characters]" if self.after else ""
        return f"{self.number} {self.marker} {start}{self.text}{end}"


GAP = ListingRow(0, "", "")


def rows(file: SourceFile, spans: Iterable[range] = ()) -> list[ListingRow]:
    """Lists the edits, with a few lines around each and the lines of the new version in `spans`."""
    edits, old, new = file.change.edits, file.old_lines, file.new_lines
    margins = (range(edit.new.start - CONTEXT_LINES, edit.new.stop + CONTEXT_LINES) for edit in edits)
    shown = {number for span in (*margins, *spans) for number in span if 1 <= number <= len(new)}
    removed_before = {edit.new.start: edit.old for edit in edits}
    stretches = _stretches(file)
    result: list[ListingRow] = []
    last = None
    for number in sorted(shown | removed_before.keys()):
        if last is not None and number > last + 1:
            result.append(GAP)
        for gone in (n for n in removed_before.get(number, ()) if n <= len(old)):
            result += line_rows(gone, "-", old[gone - 1], stretches.get(("-", gone)))
        if number in shown and number in file.change.added:
            result += line_rows(number, "+", new[number - 1], stretches.get(("+", number)))
        elif number in shown:
            result += plain_rows(number, [new[number - 1]])
        last = number
    return result


def _stretches(file: SourceFile) -> dict[tuple[str, int], list[range]]:
    """Returns what to show of each changed line that may be too long to send whole, by marker and number."""
    limit, found = long_lines.whole_up_to(file.path), {}

    def long(lines: list[str], span: range) -> list[tuple[int, str]]:
        numbered = enumerate(lines[span.start - 1 : span.stop - 1], span.start)
        return [(number, line) for number, line in numbered if len(line) > limit]

    for edit in file.change.edits:
        for old, new in zip_longest(long(file.old_lines, edit.old), long(file.new_lines, edit.new)):
            for marker, own, other in (("-", old, new), ("+", new, old)):
                if own:
                    number, line = own
                    found[marker, number] = long_lines.stretches(file.path, line, other[1] if other else None)
    return found


def line_rows(
    number: int, marker: str, line: str, stretches: Sequence[range] | None = None
) -> list[ListingRow]:
    """Returns the rows that show these stretches of a line, or all of it."""
    if stretches is None and len(line) <= _ROW_LENGTH:
        return [ListingRow(number, marker, line)]
    stretches = stretches or [range(len(line))]
    cut = sum(map(len, stretches)) < len(line)
    pieces = (
        stretch[start : start + _ROW_LENGTH]
        for stretch in stretches
        for start in range(0, max(1, len(stretch) - _OVERLAP), _ROW_LENGTH - _OVERLAP)
    )
    return [
        ListingRow(number, marker, line[piece.start : piece.stop], piece.start, len(line) - piece.stop, cut)
        for piece in pieces
    ]


def cut_lines(body: Iterable[ListingRow]) -> frozenset[tuple[str, int]]:
    """Returns the changed lines that are not shown whole, by marker and number."""
    return frozenset((row.marker, row.number) for row in body if row.cut and row.marker != "|")


def least_bytes(text: str, spans: Iterable[range]) -> int:
    """Returns a lower bound on the size of these lines' rows. The spans must be in order."""
    lengths, passed, total = map(len, io.BytesIO(text.encode())), 1, 0
    for span in spans:
        own = islice(lengths, span.start - passed, span.stop - passed)
        total += sum(map(min, own, repeat(MAX_LINE))) + len(span) * len(f"{span.start} + ")
        passed = span.stop
    return total


def plain_rows(start: int, lines: Sequence[str]) -> list[ListingRow]:
    """Lists unchanged lines. Of a long one, only the start is shown."""
    return [
        ListingRow(number, "|", line[:MAX_LINE], after=max(0, len(line) - MAX_LINE), cut=len(line) > MAX_LINE)
        for number, line in enumerate(lines, start)
    ]


def whole_rows(lines: Sequence[str]) -> list[ListingRow]:
    """Lists a whole file, with nothing cut."""
    return [row for number, line in enumerate(lines, 1) for row in line_rows(number, "|", line)]


def render(heading: str, body: Iterable[ListingRow]) -> str:
    return printable("\n".join([f"=== {heading} ===", *map(str, body)]))


def has_notes(text: str) -> bool:
    """Whether a rendered listing has a row that shows only part of its line."""
    return " more characters]" in text or "[from character " in text


def heading(file: SourceFile) -> str:
    change = file.change
    facts = [f"renamed from {show_path(change.old_path)}" if change.status == "renamed" else change.status]
    if change.old_mode and change.new_mode and change.old_mode != change.new_mode:
        facts.append(f"mode {change.old_mode} to {change.new_mode}")
    if kind := {SYMLINK: "a symlink", SUBMODULE: "a submodule"}.get(change.new_mode or change.old_mode or ""):
        facts.append(kind)
    if not change.edits:
        facts.append("no line changed")
    return f"{show_path(change.path)} ({', '.join(facts)})"


def slices(body: list[ListingRow], limit: int) -> Iterator[list[ListingRow]]:
    """Splits rows into runs of at most `limit` bytes, between hunks where possible."""
    start, size, gap = 0, 0, 0
    sizes = [len(printable(str(row)).encode()) + 1 for row in body]
    for index, row in enumerate(body):
        if size + sizes[index] > limit and index > start:
            cut = gap if gap - start > (index - start) // 2 else index
            yield body[start:cut]
            start, size = cut, sum(sizes[cut:index])
        size += sizes[index]
        gap = gap if row.marker else index
    yield body[start:]
