"""A finding's proposed change as whole lines, where it applies cleanly."""

import re
import textwrap
from typing import NamedTuple

from reviewbot.analysis.symbols import symbol_at
from reviewbot.core.findings import Finding
from reviewbot.core.notebook import is_notebook
from reviewbot.core.text import MASK, printable, split_lines, squeeze
from reviewbot.review.locate.quotes import QuoteFinder


class Replacement(NamedTuple):
    """The new lines that replace the lines numbered in `span`."""

    span: range
    lines: list[str]


def replacement(finding: Finding, text: str) -> Replacement | None:
    """Returns the finding's fix, unless its place is unclear or it would write a mask or control character.

    A notebook gets none: the proposal is code, and the file's lines are JSON.
    """
    fix = finding.recommendation_code
    if fix is None or is_notebook(finding.file) or not fix.before.strip():
        return None
    if MASK in fix.before + fix.after or printable(fix.after) != fix.after:
        return None
    finder = QuoteFinder(text)
    spans = finder.exactly(fix.before)
    if len(spans) > 1 or (spans and _is_look_alike(finding, fix.before, text, spans[0])):
        spans = [span for span in spans if span.start < finding.span.stop and finding.span.start < span.stop]
    if len(spans) != 1:
        return None
    current, before, after = finder.at(spans[0]), fix.before.strip("\n"), fix.after.strip("\n")
    if squeeze(current) == squeeze(before):
        changed = _reindented(current, before, after)
    elif _holds_once(current, before.strip()) and "\n" not in after.strip():
        changed = current.replace(before.strip(), after.strip())
    else:
        return None
    if changed is None or changed == current or MASK in current or "\r" in current:
        return None
    return Replacement(spans[0], split_lines(changed))


def _is_look_alike(finding: Finding, before: str, text: str, span: range) -> bool:
    """Whether the match is a copy of the finding's code in another function, which the fix is not for."""
    quote, before = squeeze(finding.quote or ""), squeeze(before)
    symbols = (symbol_at(finding.file, text, line) for line in span)
    return bool(quote) and (before in quote or quote in before) and finding.symbol not in symbols


def _holds_once(line: str, piece: str) -> bool:
    """Whether the line holds the piece exactly once, and not as a part of a longer name or number."""
    left, *rest = line.split(piece)
    return len(rest) == 1 and not any(
        re.search(r"\w\0\w|\d\0\.\d|\d\.\0\d", f"{before[-2:]}\0{after[:2]}")
        for before, after in ((left, piece), (piece, rest[0]))
    )


def _margin(text: str) -> str:
    return text[: len(text) - len(text.lstrip(" \t"))]


def _reindented(current: str, before: str, after: str) -> str | None:
    """Indents `after` like `current`. Models may shift a block left, or lose its first line's indentation."""
    margin = _margin(current)
    if _margin(before) == margin or not after:
        return after
    if margin.endswith(_margin(before)):
        shift = margin[: len(margin) - len(_margin(before))]
        if "\n" in before and margin + before.lstrip() == current:
            return shift + after
        # If `before` is one line, the later lines of `after` may or may not be fully indented already.
        further = [line for line in after.split("\n")[1:] if line.strip()]
        ambiguous = "\n" not in before and further and all(line.startswith(margin) for line in further)
        if textwrap.indent(before, shift) == current and not ambiguous:
            return textwrap.indent(after, shift)
    return None
