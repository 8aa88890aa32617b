"""Moves findings from the lines that agents read to the lines that git and GitHub count.

The two differ in notebooks, and in files whose lines end in CR.
"""

from collections.abc import Collection, Mapping
from functools import cache
from typing import TypeVar

from reviewbot.core.change import Side
from reviewbot.core.findings import Finding, Snippet, format_span
from reviewbot.core.reading import Reading
from reviewbot.git.objects import Tree

AnyFinding = TypeVar("AnyFinding", bound=Finding)


class FileLines:
    """Converts a finding's line numbers between the text that agents read and the stored file."""

    def __init__(
        self, head: Tree, changed: Collection[str] = (), renumbered: Mapping[tuple[str, Side], Reading] = {}
    ) -> None:
        """`renumbered` holds those readings of the `changed` files whose lines differ from git's."""
        self._changed, self._renumbered = changed, renumbered
        self._reading_at_head = cache(head.reading)

    def in_file(self, finding: AnyFinding) -> AnyFinding:
        """Moves a finding from the lines that agents read to the lines of the file."""
        if finding.other_places:
            places = [self.in_file(place).as_place() for place in finding.each_place()[1:]]
            finding = finding.model_copy(update={"other_places": places})
        if not finding.anchored or not (reading := self._reading(finding)):
            return finding
        lines = _spanning([reading.file_line(number) for number in finding.span])
        return finding.model_copy(update={"lines": lines, "snippet": _snippet(finding, reading)})

    def line_in_file(self, path: str, line: int | None) -> int | None:
        """Converts one line of a changed file in the same way."""
        reading = self._renumbered.get((path, "new"))
        return reading.file_line(line) if line and reading and reading.file_lines else line

    def in_reading(self, finding: Finding) -> Finding:
        """Moves a finding from the lines of the file to the lines that agents read."""
        reading = self._reading(finding)
        numbers = reading.lines_at(finding.span) if reading else []
        return finding.model_copy(update={"lines": _spanning(numbers)}) if numbers else finding

    def _reading(self, finding: Finding) -> Reading | None:
        """Returns the reading of the finding's file, or None if no lines need to be converted."""
        if not finding.span:
            return None
        reading = self._renumbered.get((finding.file, finding.side))
        if reading is None and finding.file not in self._changed and finding.side == "new":
            reading = self._reading_at_head(finding.file)
        return reading if reading and reading.file_lines else None


def _spanning(numbers: list[int]) -> str | None:
    return format_span(range(min(numbers), max(numbers) + 1))


def _snippet(finding: Finding, reading: Reading) -> Snippet | None:
    """Keeps the finding's own lines, and those around them that are consecutive in the file too."""
    if not finding.snippet:
        return None
    shift = reading.file_line(finding.span.start) - finding.span.start
    kept = {
        number: line
        for number, line in enumerate(finding.snippet.lines, finding.snippet.start)
        if number in finding.span or reading.file_line(number) == number + shift
    }
    return Snippet(start=min(kept) + shift, lines=list(kept.values())) if kept else None
