"""A finding as the comparator reads it."""

from collections.abc import Sequence
from typing import Any

from reviewbot.core.findings import Finding
from reviewbot.review import listing
from reviewbot.review.anchor import Locator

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


def case(finding: Finding, locator: Locator, *, recheck: bool, earlier: Sequence[Finding]) -> dict[str, Any]:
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


def _code(finding: Finding, locator: Locator) -> list[str]:
    """The lines around it, with the change's markers, which the working directory cannot show."""
    span = finding.span
    if not span:
        return []
    file = locator.changed.get(finding.file)
    window = range(max(1, span.start - _MARGIN), span.stop + _MARGIN)
    if file is None:
        lines = locator.haystack(finding.file).lines[window.start - 1 : window.stop - 1]
        return [str(row) for row in listing.plain_rows(window.start, lines)]
    rows = listing.rows(file, [window] if finding.side == "new" else [])
    markers = ("+", "|") if finding.side == "new" else ("-",)
    hits = [index for index, row in enumerate(rows) if row.marker in markers and row.number in span]
    return (
        [str(row) for row in rows[max(0, hits[0] - _MARGIN) : hits[-1] + 1 + _MARGIN][:100]] if hits else []
    )
