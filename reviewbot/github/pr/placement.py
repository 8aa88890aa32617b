"""Places inline comments by GitHub's own patch, since one misplaced comment fails a whole review."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from unidiff.errors import UnidiffParseError
from unidiff.patch import Hunk, PatchSet

from reviewbot.core.findings import Finding
from reviewbot.review.public.findings import Replacement, replacement


class CommentAnchor(NamedTuple):
    """The lines that an inline comment is attached to."""

    path: str
    side: str
    span: range
    # A suggestion would put these lines in place of the span.
    suggestion: list[str] | None = None

    def fields(self) -> dict[str, Any]:
        start = {"start_line": self.span.start, "start_side": self.side} if len(self.span) > 1 else {}
        return {"path": self.path, "line": self.span[-1], "side": self.side, **start}


def place(finding: Finding, patch: str, text: str) -> CommentAnchor | None:
    """Places a comment in `text`, the reviewed file. A range is cut to the hunk that holds most of it."""
    hunks = _hunks(patch)
    fix = replacement(finding, text) if finding.side == "new" else None
    if fix and any(_can_suggest(hunk, fix, text) for hunk in hunks):
        return CommentAnchor(finding.file, "RIGHT", fix.span, fix.lines)
    side = "RIGHT" if finding.side == "new" else "LEFT"
    overlaps = ([n for n in _numbers(hunk, side) if n in finding.span] for hunk in hunks)
    lines = max(overlaps, key=len, default=[])
    return CommentAnchor(finding.file, side, range(lines[0], lines[-1] + 1)) if lines else None


def _hunks(patch: str) -> list[Hunk]:
    try:
        return list(PatchSet(f"--- a/x\n+++ b/x\n{patch}\n")[0]) if patch else []
    except (UnidiffParseError, IndexError):
        return []


def _numbers(hunk: Hunk, side: str) -> Iterator[int]:
    for line in hunk:
        if number := line.target_line_no if side == "RIGHT" else line.is_removed and line.source_line_no:
            yield number


def _can_suggest(hunk: Hunk, fix: Replacement, text: str) -> bool:
    """Whether the hunk shows exactly the lines that are replaced, with no deleted line among them."""
    rows = [(n, line) for n, line in enumerate(hunk) if line.target_line_no in fix.span]
    shown = [line.value.rstrip("\r\n") for _, line in rows]
    reviewed = text.split("\n")[fix.span.start - 1 : fix.span.stop - 1]
    return bool(rows) and shown == reviewed and rows[-1][0] - rows[0][0] == len(rows) - 1
