"""Builds a case: a finding, with its code, as a judge's prompt shows it."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from reviewbot.core.change import Side
from reviewbot.core.findings import Finding
from reviewbot.core.text import MAX_LINE
from reviewbot.review.locate.anchor import Location, Locator, window_on
from reviewbot.workspace import listing

_SHOWN_FIELDS = {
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
_CONTEXT_LINES = 12
_MAX_LINES = 100


def case(
    finding: Finding,
    locator: Locator,
    *,
    recheck: bool = False,
    earlier: Sequence[Finding] = (),
    with_code: bool = True,
) -> dict[str, Any]:
    """Returns a finding as a judge's prompt shows it.

    `recheck` marks a finding from an earlier version. `earlier` lists findings that it may repeat.
    """
    fields = finding.model_dump(mode="json", include=_SHOWN_FIELDS, exclude_none=True)
    if finding.is_brief:
        del fields["reproduction"]
    extras = {
        "other_places": [
            {"file": place.file, "lines": place.lines, "quote": place.quote} for place in finding.other_places
        ],
        "also_reported_as": [f"{member.source}: {member.title}" for member in finding.members[1:]],
        "quote": finding.quote,
        "code": _code(finding, locator) if finding.anchored and with_code else None,
        "recheck": recheck,
        "earlier": [
            {"id": known.fingerprint, "title": known.title, "problem": known.problem, "quote": known.quote}
            for known in earlier
        ],
    }
    located = {} if finding.anchored else {"located": False}
    return {
        "id": finding.sources[0],
        **fields,
        **located,
        **{key: value for key, value in extras.items() if value},
    }


def surroundings(finding: Finding, locator: Locator) -> str | None:
    """Returns the code around a finding, for a cache key that must change when that code does."""
    placed = finding.anchored and finding.span
    return locator.surroundings(finding.file, Location(finding.side, finding.span)) if placed else None


def _code(finding: Finding, locator: Locator) -> list[str]:
    """Lists the lines around a finding with their diff markers, which the working directory cannot show."""
    span = finding.span
    if not span:
        return []
    file = locator.changed.get(finding.file)
    window = range(max(1, span.start - _CONTEXT_LINES), span.stop + _CONTEXT_LINES)
    if file is None:
        lines = locator.finder(finding.file).lines[window.start - 1 : window.stop - 1]
        return _render(listing.plain_rows(window.start, lines), finding, locator)
    rows = listing.rows(file, [window] if finding.side == "new" else [])
    rows = [next(same) for _, same in groupby(rows, key=lambda row: (row.number, row.marker))]
    markers = ("+", "|") if finding.side == "new" else ("-",)
    hits = [index for index, row in enumerate(rows) if row.marker in markers and row.number in span]
    near = rows[max(0, hits[0] - _CONTEXT_LINES) : hits[-1] + 1 + _CONTEXT_LINES][:_MAX_LINES] if hits else []
    return _render(near, finding, locator)


def _render(rows: Sequence[listing.ListingRow], finding: Finding, locator: Locator) -> list[str]:
    """Cuts a long line to the part with the quote, and the line that it replaced to the same part."""
    shown, last = [], range(0)
    for row in reversed(rows):  # A removed line takes its window from the added line below it.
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
