"""A finding's code and its proposed change, as lines to show."""

from difflib import SequenceMatcher
from posixpath import basename
from typing import Literal, NamedTuple

from reviewbot.core.findings import Finding
from reviewbot.core.text import printable, split_lines


class CodeLine(NamedTuple):
    """A line of code. `mark` is `>` on the finding's own lines, and `-` or `+` in a change."""

    text: str
    number: int | None = None
    mark: Literal[" ", ">", "-", "+"] = " "


def source(finding: Finding) -> list[CodeLine]:
    """The code around a finding or, failing that, what the reviewer quoted."""
    span = finding.span
    if finding.snippet and finding.snippet.lines:
        start, lines = finding.snippet.start, finding.snippet.lines
    elif finding.anchored and span:
        start, lines = span.start, _lines(finding.quote or "")
    else:
        return [CodeLine(_shown(text)) for text in _lines(finding.quote or "")]
    return [CodeLine(_shown(text), n, ">" if n in span else " ") for n, text in enumerate(lines, start)]


def numbered(lines: list[str], start: int) -> list[CodeLine]:
    return [CodeLine(_shown(text), number) for number, text in enumerate(lines, start)]


def change(finding: Finding) -> list[CodeLine]:
    """The proposed change as a diff. It is empty if the reviewer proposed nothing different."""
    fix = finding.recommendation_code
    before, after = (_lines(fix.before), _lines(fix.after)) if fix else ([], [])
    if before == after:
        return []
    lines = []
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if tag == "equal":
            lines += [CodeLine(_shown(text)) for text in before[old_start:old_end]]
        else:
            lines += [CodeLine(_shown(text), mark="-") for text in before[old_start:old_end]]
            lines += [CodeLine(_shown(text), mark="+") for text in after[new_start:new_end]]
    return lines


def dedented(lines: list[CodeLine]) -> list[CodeLine]:
    """The lines without their common indentation, and with spaces for tabs."""
    texts = [line.text.expandtabs(4).rstrip() for line in lines]
    margin = min((len(text) - len(text.lstrip(" ")) for text in texts if text), default=0)
    return [CodeLine(text[margin:], line.number, line.mark) for line, text in zip(lines, texts, strict=True)]


def language(path: str) -> str:
    """A file's extension, or its name where it has none (`dockerfile`)."""
    return basename(path).rpartition(".")[2].lower()


def _lines(text: str) -> list[str]:
    return split_lines(text.replace("\r\n", "\n"))


def _shown(text: str) -> str:
    return printable(text.removesuffix("\r")).replace("\n", "\\n")
