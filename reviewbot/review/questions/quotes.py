"""Checks the code in an answer against the snapshot."""

import re
from collections.abc import Iterator

from reviewbot.core.change import Side
from reviewbot.core.exchange import Excerpt
from reviewbot.core.lines import read_span
from reviewbot.core.text import MAX_LINE
from reviewbot.output import escape, prose
from reviewbot.review.locate.anchor import Locator, window_on
from reviewbot.workspace.workspace import Workspace

_MAX_LINES = 20
_MAX_CHARACTERS = 2 * MAX_LINE
_MAX_SEARCHED_FILES = 50
_NAME = re.compile(r"[A-Za-z_]\w{2,}")


class QuoteChecker:
    """Finds quotes in a change's masked code. A secret file has no text there, so it cannot be quoted."""

    def __init__(self, workspace: Workspace, locator: Locator) -> None:
        self._head, self._locator = workspace.head, locator

    def excerpt(self, file: str, quote: str, lines: str | None = None) -> Excerpt | None:
        """The real lines that hold the quote. The model's file and line numbers only choose among places."""
        for path, side in self._files(file, quote):
            finder = self._locator.finder(path, side)
            if not (spans := finder.unmarked(quote)):
                continue
            span = min(spans, key=lambda span: abs(span.start - read_span(lines).start))[:_MAX_LINES]
            windows = ((line, window_on(line, quote)) for line in finder.at(span).split("\n"))
            text = "\n".join(line[shown.start : shown.stop] for line, shown in windows)[:_MAX_CHARACTERS]
            start = self._line_in_file(path, span.start) if side == "new" else span.start
            return Excerpt(file=path, start=start, lines=text.split("\n"), removed=side == "old")
        return None

    def with_blocks_labelled(self, text: str, label: str) -> str:
        """Puts `label` before each fenced block that the snapshot lacks, lest it pass for a quote."""
        parts = []
        for block in prose.blocks(text):
            body = "\n".join(block.lines)
            if block.language is not None and not self.excerpt("", body):
                parts.append(label)
            parts.append(body if block.language is None else escape.block(body, block.language))
        return "\n\n".join(parts)

    def _files(self, named: str, quote: str) -> Iterator[tuple[str, Side]]:
        """Yields the named file or, if none was named, the files that have the quote's longest name."""
        if named:
            paths = list(filter(None, [self._locator.resolve(named)]))
        else:
            names = sorted(_NAME.findall(quote), key=len)[-1:]
            paths = [*sorted(self._head.files_with(names))[:_MAX_SEARCHED_FILES], *self._locator.changed]
        yield from ((path, "new") for path in paths)
        yield from ((path, "old") for path in paths if path in self._locator.changed)

    def _line_in_file(self, path: str, number: int) -> int:
        """Agents read a notebook with other line numbers than its file has."""
        reading = self._head.tree.reading(path)
        return reading.file_line(number) if reading else number
