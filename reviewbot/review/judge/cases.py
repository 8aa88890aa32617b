"""A finding as the comparator reads it."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from reviewbot.core.change import Side
from reviewbot.core.findings import Finding
from reviewbot.review.locate.anchor import MAX_LINE, Location, Locator, window_on
from reviewbot.review.prepare import listing

_TOLD = {
    "file",
    "lines",
    "symbol",
    "title",
    "severity",
    "scope",
    "axis",
    "problem",
    "why",
    "reproduction",
    "rule",
    "excuse",
}
_MARGIN = 12


def case(
    finding: Finding, locator: Locator, *, recheck: bool = False, earlier: Sequence[Finding] = ()
) -> dict[str, Any]:
    told = finding.model_dump(mode="json", include=_TOLD, exclude_none=True)
    extras = {
        "also_reported_as": [f"{member.source}: {member.title}" for member in finding.members[1:]],
        "quote": finding.quote,
        "code": _code(finding, locator) if finding.anchored else None,
        "recheck": recheck,
        "earlier": [
            {"id": known.fingerprint, "title": known.title, "problem": known.problem, "quote": known.quote}
            for known in earlier
        ],
    }
    located = {} if finding.anchored else {"located": False}
    return {
        "id": finding.sources[0],
        **told,
        **located,
        **{key: value for key, value in extras.items() if value},
    }


def surroundings(finding: Finding, locator: Locator) -> str | None:
    """Returns the code around a finding, for a cache key that must change when that code does."""
    placed = finding.anchored and finding.span
    return locator.surroundings(finding.file, Location(finding.side, finding.span)) if placed else None


def _code(finding: Finding, locator: Locator) -> list[str]:
    """The lines around it, with the change's markers, which the working directory cannot show."""
    span = finding.span
    if not span:
        return []
    file = locator.changed.get(finding.file)
    window = range(max(1, span.start - _MARGIN), span.stop + _MARGIN)
    if file is None:
        lines = locator.finder(finding.file).lines[window.start - 1 : window.stop - 1]
        return _shown(listing.plain_rows(window.start, lines), finding, locator)
    rows = listing.rows(file, [window] if finding.side == "new" else [])
    rows = [next(same) for _, same in groupby(rows, key=lambda row: (row.number, row.marker))]
    markers = ("+", "|") if finding.side == "new" else ("-",)
    hits = [index for index, row in enumerate(rows) if row.marker in markers and row.number in span]
    near = rows[max(0, hits[0] - _MARGIN) : hits[-1] + 1 + _MARGIN][:100] if hits else []
    return _shown(near, finding, locator)


def _shown(rows: Sequence[listing.ListingRow], finding: Finding, locator: Locator) -> list[str]:
    """Of a long line, the stretch with the quote, and the same stretch of the line that it replaced."""
    shown, last = [], range(0)
    for row in reversed(rows):  # An added line is needed before the removed one above it.
        side: Side = "old" if row.marker == "-" else "new"
        line = locator.finder(finding.file, side).lines[row.number - 1] if row.marker else ""
        if len(line) <= MAX_LINE:
            shown.append(str(row))
            continue
        window = window_on(line, finding.quote)
        if not window.start and row.marker == "-" and last:
            window = range(min(last.start, len(line) - MAX_LINE), min(last.stop, len(line)))
        last = window
        shown += map(str, listing.line_rows(row.number, row.marker, line, [window]))
    return shown[::-1]
