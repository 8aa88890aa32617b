"""A file's change as reviewers read it: numbered lines, with the code around them."""

import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, repeat
from typing import NamedTuple

from reviewbot.core.change import SUBMODULE, SYMLINK, SourceFile
from reviewbot.core.text import printable, show_path

CONTEXT_LINES = 3
MAX_LINE = 2_000


class Row(NamedTuple):
    number: int
    # "+", "-", "|", or empty for a gap.
    marker: str
    text: str

    def __str__(self) -> str:
        if not self.marker:
            return "..."
        cut = f" [cut: {len(self.text) - MAX_LINE:,} more characters]" if len(self.text) > MAX_LINE else ""
        return f"{self.number} {self.marker} {self.text[:MAX_LINE]}{cut}"


GAP = Row(0, "", "")


def rows(file: SourceFile, spans: Iterable[range] = ()) -> list[Row]:
    """The edits, with a few lines around each and the lines of the new version that `spans` name."""
    edits, old, new = file.change.edits, file.old_lines, file.new_lines
    margins = (range(edit.new.start - CONTEXT_LINES, edit.new.stop + CONTEXT_LINES) for edit in edits)
    shown = {number for span in (*margins, *spans) for number in span if 1 <= number <= len(new)}
    removed_before = {edit.new.start: edit.old for edit in edits}
    result: list[Row] = []
    last = None
    for number in sorted(shown | removed_before.keys()):
        if last is not None and number > last + 1:
            result.append(GAP)
        result += [Row(n, "-", old[n - 1]) for n in removed_before.get(number, ()) if n <= len(old)]
        if number in shown:
            result.append(Row(number, "+" if number in file.change.added else "|", new[number - 1]))
        last = number
    return result


def least_bytes(text: str, spans: Iterable[range]) -> int:
    """What the rows of these lines take at least, without making them. The spans are in order."""
    lengths, passed, total = map(len, io.BytesIO(text.encode())), 1, 0
    for span in spans:
        own = islice(lengths, span.start - passed, span.stop - passed)
        total += sum(map(min, own, repeat(MAX_LINE))) + len(span) * len(f"{span.start} + ")
        passed = span.stop
    return total


def plain_rows(start: int, lines: Sequence[str]) -> list[Row]:
    return [Row(number, "|", line) for number, line in enumerate(lines, start)]


def render(heading: str, body: Iterable[Row]) -> str:
    return printable("\n".join([f"=== {heading} ===", *map(str, body)]))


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


def slices(body: list[Row], limit: int) -> Iterator[list[Row]]:
    """Runs of rows of at most `limit` bytes each, cut between hunks where there is one to cut at."""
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
