"""A finding's proposed change as whole lines, where it applies cleanly."""

import textwrap
from typing import NamedTuple

from reviewbot.core.findings import Finding
from reviewbot.core.text import printable, split_lines, squeeze
from reviewbot.masking.masker import MASK
from reviewbot.review.quotes import Haystack


class Replacement(NamedTuple):
    span: range
    lines: list[str]


def replacement(finding: Finding, text: str) -> Replacement | None:
    """None where the place in `text` is not certain, or a mask or control character would be written."""
    fix = finding.recommendation_code
    if (
        fix is None
        or not fix.before.strip()
        or MASK in fix.before + fix.after
        or printable(fix.after) != fix.after
    ):
        return None
    haystack = Haystack(text)
    spans = haystack.exactly(fix.before)
    if len(spans) > 1:
        spans = [span for span in spans if span.start < finding.span.stop and finding.span.start < span.stop]
    if len(spans) != 1:
        return None
    current, before, after = haystack.at(spans[0]), fix.before.strip("\n"), fix.after.strip("\n")
    if squeeze(current) == squeeze(before):
        changed = _reindented(current, before, after)
    elif current.count(before.strip()) == 1 and "\n" not in after.strip():
        changed = current.replace(before.strip(), after.strip())
    else:
        return None
    return (
        None
        if changed in (None, current) or MASK in current
        else Replacement(spans[0], split_lines(changed or ""))
    )


def _margin(text: str) -> str:
    return text[: len(text) - len(text.lstrip(" \t"))]


def _reindented(current: str, before: str, after: str) -> str | None:
    """Models copy a block as it is, or shifted left, or with only its first line's indentation lost."""
    margin = _margin(current)
    if _margin(before) == margin:
        return after
    if margin.endswith(_margin(before)):
        shift = margin[: len(margin) - len(_margin(before))]
        if "\n" in before and margin + before.lstrip() == current:
            return shift + after
        # After a one-line `before`, deeper lines could be meant either way.
        further = [line for line in after.split("\n")[1:] if line.strip()]
        ambiguous = "\n" not in before and further and all(line.startswith(margin) for line in further)
        if textwrap.indent(before, shift) == current and not ambiguous:
            return textwrap.indent(after, shift)
    return None


def applied(data: bytes, change: Replacement) -> bytes:
    """A file with the change made and every other byte kept: line ends, byte order mark, final newline."""
    lines = data.split(b"\n")
    first, last = lines[change.span.start - 1], lines[change.span[-1] - 1]
    end = b"\r" if b"\r\n" in data else b""
    new = [line.encode() + end for line in change.lines]
    if new and not last.endswith(b"\r"):
        new[-1] = new[-1].removesuffix(b"\r")
    lines[change.span.start - 1 : change.span[-1]] = new
    mark = b"\xef\xbb\xbf" if change.span.start == 1 and first.startswith(b"\xef\xbb\xbf") else b""
    return mark + b"\n".join(lines)
