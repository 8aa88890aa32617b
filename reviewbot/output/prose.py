"""The only markup that a reviewer's text keeps: fenced blocks, inline code and lists."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reviewbot.core.text import printable

# The groups are a list item's marker, and its number if it has one.
LIST_ITEM = re.compile(r"((\d{1,9})[.)]|[-*+])\s+")

_FENCE = re.compile(r"([ \t]*)(`{3,}(?=[^`]*$)|~{3,})\s*(\S*)")
_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`)(.+?)(?<!`)\1(?!`)")


class Block(NamedTuple):
    """A paragraph, or with a `language` (which may be empty), fenced code."""

    lines: list[str]
    language: str | None = None


class TextRun(NamedTuple):
    """A stretch of a line: plain text or inline code."""

    text: str
    code: bool = False


def blocks(text: str) -> list[Block]:
    lines = iter(printable(text.replace("\r\n", "\n")).split("\n"))
    found = [Block([])]
    for line in lines:
        if opening := _FENCE.match(line):
            indent, fence, language = opening.groups()
            found += [Block(list(_fenced(lines, indent, fence)), language.lower()), Block([])]
        elif line.strip():
            found[-1].lines.append(line.strip())
        else:
            found.append(Block([]))
    return [block for block in found if block.lines]


def run_together(text: str) -> str:
    """The text on one line, with its fenced blocks as inline code."""
    parts = ((block, " ".join(block.lines).strip()) for block in blocks(text))
    return " ".join(line if block.language is None else f"`{line}`" for block, line in parts)


def _fenced(lines: Iterator[str], indent: str, fence: str) -> Iterator[str]:
    for line in lines:
        if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
            return
        yield line.removeprefix(indent)


def spans(line: str) -> list[TextRun]:
    found = []
    position = 0
    for match in _SPAN.finditer(line):
        code = match[2]
        padded = code[0] == code[-1] == " " and code.strip(" ")
        found += [TextRun(line[position : match.start()]), TextRun(code[1:-1] if padded else code, code=True)]
        position = match.end()
    return [span for span in [*found, TextRun(line[position:])] if span.text]
