"""Finds quoted code in a file, however the quote was indented, wrapped, numbered or abridged."""

import itertools
import re
from bisect import bisect_right
from functools import cached_property

from reviewbot.core.text import printable, split_lines, squeeze

_LISTING_PREFIX = re.compile(r"^\s*(?:\d+\s*[-+|:→\t]|[-+])")
# A listing puts these notes at either end of a stretch of a long line.
_STRETCH_NOTE = re.compile(r"\[from character [\d,]+\] | \[(?:cut: )?[\d,]+ more characters\]")
# A line with only an ellipsis or a Markdown fence is not part of the quoted code.
_NOT_CODE = re.compile(r"^\W*(\.\.\.|…)\W*$|^\s*```\w*\s*$")
_MAX_PLACES = 200
# A quote with a wrong line still matches if this share of the quote is found close together in the file.
_MIN_MATCHED_SHARE = 0.6
_MAX_GAP_LINES = 40
_MAX_SOUGHT = 1_000
_MAX_ROUGH_LINES, _MIN_ROUGH_LENGTH = 60, 4


class QuoteFinder:
    """Searches one text for quotes, ignoring white space."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.lines = split_lines(text)

    @cached_property
    def _squeezed(self) -> list[str]:
        # Reviewers saw control characters spelled out, and quote them so.
        return [squeeze(line) for line in split_lines(printable(self.text))]

    @cached_property
    def _joined(self) -> str:
        return "".join(self._squeezed)

    @cached_property
    def _ends(self) -> list[int]:
        return list(itertools.accumulate(map(len, self._squeezed)))

    def exactly(self, quote: str) -> list[range]:
        """Returns the line numbers of each place that holds the whole quote."""
        needle, places = squeeze(printable(quote)), list[range]()
        start = self._joined.find(needle) if needle else -1
        while start >= 0 and len(places) < _MAX_PLACES:
            first, last = (bisect_right(self._ends, offset) for offset in (start, start + len(needle) - 1))
            places.append(range(first + 1, last + 2))
            start = self._joined.find(needle, start + len(needle))
        return list(dict.fromkeys(places))

    def count(self, quote: str) -> int:
        """Counts the places where the quote fills whole lines."""
        return sum(squeeze(self.at(span)) == squeeze(quote) for span in self.exactly(quote))

    def unmarked(self, quote: str) -> list[range]:
        """Works like `exactly`, but also if the quote kept the listing's numbers and markers."""
        return self.exactly(quote) or self.exactly("\n".join(_bare_lines(quote)))

    def roughly(self, quote: str) -> list[range]:
        """Returns the places where most of the quote's lines stand in order, close together."""
        lines = map(squeeze, _bare_lines(quote)[:_MAX_ROUGH_LINES])
        pieces = [line for line in lines if len(line) >= _MIN_ROUGH_LENGTH]
        found = [(len(piece), [place.start for place in self.exactly(piece)]) for piece in pieces]
        needed = _MIN_MATCHED_SHARE * sum(map(len, pieces))
        # The quote's first lines may be misquoted, and match some other place in the file by chance.
        for first, (_, starts) in enumerate(found):
            runs = (_run(start, found[first:]) for start in starts)
            if places := [span for span, matched in runs if matched >= needed]:
                return places
        return []

    def at(self, span: range) -> str:
        return "\n".join(self.lines[span.start - 1 : span.stop - 1])


def stretch_of(text: str, quote: str) -> range | None:
    """Returns the character positions of a quote in a text, or else those of one of its lines."""
    for piece in (quote, *sorted(_bare_lines(quote), key=len, reverse=True)[:5]):
        pattern = r"\s*".join(map(re.escape, "".join(piece.split())[:_MAX_SOUGHT]))
        if pattern and (match := re.search(pattern, text)):
            return range(*match.span())
    return None


def _run(start: int, found: list[tuple[int, list[int]]]) -> tuple[range, int]:
    """Returns the lines that hold the pieces in order from `start`, and the total length of those found."""
    line, matched = start - 1, 0
    for weight, starts in found:
        later = bisect_right(starts, line)
        if later < len(starts) and starts[later] <= line + _MAX_GAP_LINES:
            line, matched = starts[later], matched + weight
    return range(start, line + 1), matched


def _bare_lines(quote: str) -> list[str]:
    code = "\n".join(line for line in _STRETCH_NOTE.sub("", quote).split("\n") if not _NOT_CODE.match(line))
    return [_LISTING_PREFIX.sub("", line) for line in code.strip().strip("`").split("\n")]
