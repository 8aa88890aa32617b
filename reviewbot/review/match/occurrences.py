"""Finds a finding's quoted code in a file, and tells one copy of that code from another."""

import re
from collections.abc import Sequence

from reviewbot.analysis.symbols import symbol_at
from reviewbot.core.findings import Finding, Occurrence
from reviewbot.core.model import digest
from reviewbot.core.text import MASK, squeeze
from reviewbot.review.locate.quotes import QuoteFinder

# This equals a snippet's margin, so that a stored snippet gives the same neighbours.
_NEIGHBOUR_LINES = 3
_DIGEST_LENGTH = 4
# Lines that were inserted beside a finding push its neighbours this far at most.
_NEAR_LINES = 60
# A shorter line, such as `return None`, can be shared by two quotes of different code.
_DISTINCTIVE_LENGTH = 12


class FileVersion:
    """One version of one file."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.finder = path, QuoteFinder(text)
        self._spans: dict[str, list[range]] = {}

    def spans(self, quote: str | None) -> list[range]:
        """Returns the places that hold the quote: those where it fills whole lines, if there are any."""
        if not quote:
            return []
        if quote not in self._spans:
            found, code = self.finder.exactly(quote), squeeze(quote)
            self._spans[quote] = [span for span in found if squeeze(self.finder.at(span)) == code] or found
        return self._spans[quote]

    def spans_in(self, symbol: str | None, quote: str | None) -> list[range]:
        """Returns the places in one function that hold the quote. None means outside all functions."""
        return [span for span in self.spans(quote) if self.symbol(span) == symbol]

    def symbol(self, span: range) -> str | None:
        return symbol_at(self.path, self.finder.text, span.start)

    def copies(self, finding: Finding, quote: str | None) -> list[range]:
        """Works like `spans_in` for the finding's function, but parses nothing for a unique quote."""
        spans = self.spans(quote)
        return self.spans_in(finding.symbol, quote) if spans[1:] else spans

    def span_of(self, finding: Finding) -> range | None:
        """Returns the copy of the finding's quote that is nearest to the lines which it names."""
        start = finding.span.start
        copies = self.copies(finding, finding.quote) if finding.side == "new" else []
        return min(copies, key=lambda span: abs(span.start - start), default=None)

    def occurrence(self, finding: Finding) -> Occurrence:
        if not (span := self.span_of(finding)):
            return stored_occurrence(finding) or Occurrence()
        copies = self.copies(finding, finding.quote)
        before, after = _neighbours(self.finder.lines, span)
        return Occurrence(number=copies.index(span) + 1, copies=len(copies), before=before, after=after)

    def kept_neighbours(self, then: Occurrence, span: range) -> float:
        """The share of an earlier finding's neighbouring lines that still stand near this place."""
        wanted = f"{then.before} {then.after}".split()
        near = self.finder.lines[max(0, span.start - _NEAR_LINES) : span.stop + _NEAR_LINES]
        present = {digest(squeeze(line))[:_DIGEST_LENGTH] for line in near}
        return sum(line in present for line in wanted) / len(wanted) if wanted else 1

    def original(self, known: Finding, copies: Sequence[range]) -> range | None:
        """Returns the copy that an earlier finding was about, or None if that is in doubt."""
        then = stored_occurrence(known) or Occurrence()
        around = {span: _neighbours(self.finder.lines, span) for span in copies}
        if len(copies) < (then.copies or 1):
            # A copy has been removed, and it may be the very one that the finding was about.
            unchanged = [span for span in copies if around[span] == (then.before, then.after)]
            return unchanged[0] if len(unchanged) == 1 else None
        # The original may have been replaced by a new copy, so one of several must keep a nearest neighbour.
        is_choice = len(copies) > 1 and (then.before or then.after)
        eligible = [span for span in copies if not is_choice or _keeps_nearest(then, *around[span])]
        scores = {span: shared_neighbours(then, *around[span]) for span in eligible}
        highest = max(scores.values(), default=0)
        best = [span for span in eligible if scores[span] == highest]
        if len(best) == 1:
            return best[0]
        if then.copies is None:
            return next((span for span in best if span.start == known.span.start), None)
        numbered = dict(enumerate(copies, 1)).get(then.number or 0)
        return numbered if then.copies == len(copies) and numbered in best else None


def stored_occurrence(finding: Finding) -> Occurrence | None:
    """Returns the finding's occurrence, or derives it from the snippet, as release 0.2.0 stored none."""
    if finding.occurrence or not finding.snippet or not finding.span:
        return finding.occurrence
    offset = finding.snippet.start - 1
    span = range(finding.span.start - offset, finding.span.stop - offset)
    before, after = _neighbours(finding.snippet.lines, span)
    return Occurrence(before=before, after=after)


def shared_neighbours(then: Occurrence, before: str, after: str) -> int:
    """Scores 1 for each neighbouring line that is still on its side, and 2 if at the same distance too."""
    score = 0
    for old, new in ((then.before.split(), before.split()), (then.after.split(), after.split())):
        score += len(set(old) & set(new)) + sum(a == b for a, b in zip(old, new, strict=False))
    return score


def _keeps_nearest(then: Occurrence, before: str, after: str) -> bool:
    sides = ((then.before, before), (then.after, after))
    return any(old and old[:_DIGEST_LENGTH] == new[:_DIGEST_LENGTH] for old, new in sides)


def _neighbours(lines: Sequence[str], span: range) -> tuple[str, str]:
    first, end = max(0, span.start - 1), max(0, span.stop - 1)
    sides = (lines[max(0, first - _NEIGHBOUR_LINES) : first][::-1], lines[end : end + _NEIGHBOUR_LINES])
    before, after = (
        " ".join(digest(code)[:_DIGEST_LENGTH] for line in side if (code := squeeze(line))) for side in sides
    )
    return before, after


def same_code(a: Finding, b: Finding) -> bool:
    return bool(a.quote) and squeeze(a.quote or "") == squeeze(b.quote or "")


def shares_code(a: Finding, b: Finding) -> bool:
    """Whether one quote holds the other, or they have a distinctive line in common."""
    if not a.quote or not b.quote:
        return False
    left, right = ({squeeze(line) for line in quote.split("\n")} - {""} for quote in (a.quote, b.quote))
    shared = left & right
    distinctive = any(len(line) >= _DISTINCTIVE_LENGTH for line in shared)
    return distinctive or shared in (left, right) or same_code(a, b)


def differs_only_by_masking(left: str, right: str) -> bool:
    """Whether one quote hides a literal that the other shows, as happens when the masking rules change."""
    if MASK not in left and MASK not in right:
        return False
    # A hidden value never reaches past the quotation mark that ends it.
    a, b = (re.split(r"([\"'`])", squeeze(quote)) for quote in (left, right))
    return len(a) == len(b) and all(x == y or _hides(x, y) or _hides(y, x) for x, y in zip(a, b, strict=True))


def _hides(masked: str, shown: str) -> bool:
    start, mask, end = masked.partition(MASK)
    if not mask or len(shown) <= len(start) + len(end):
        return False
    return shown.startswith(start) and shown.endswith(end)
