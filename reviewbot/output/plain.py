"""Tables and wrapping for plain text. Unlike layout.py it needs no rich, which is slow to load."""

import re
from collections.abc import Iterable, Sequence

from reviewbot.core.text import one_line

# Narrower than this, a table's last column goes below the others.
_LEAST_ROOM = 24
_BELOW = "    "
_TO_LAST_COLUMN = re.compile(r".*  (?=\S)|")
# A command in backticks stays on one line, as a path does, so that it can be copied.
_WORD = re.compile(r" *(?:`[^`]*`|\S)+")


def table(rows: Iterable[Sequence[object]], *, margin: int = 0) -> str:
    """One line a row. The last column is as long as it is."""
    cells = [[one_line(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join((" " * margin + "  ".join(map(str.ljust, row, widths))).rstrip() for row in cells)


def wrapped(text: str, width: int | None) -> str:
    """Long lines break between words, and go on under their last column or their indentation."""
    if width is None:
        return text
    return "\n".join(line if len(line) <= width else _broken(line, width) for line in text.split("\n"))


def _broken(line: str, width: int) -> str:
    start = match.end() if (match := _TO_LAST_COLUMN.match(line)) else 0
    lead, body, hang = line[:start], line[start:], " " * start
    lines = [lead]
    if start and width - start < _LEAST_ROOM:
        lines, hang = [lead.rstrip(), _BELOW] if lead.strip() else [_BELOW], _BELOW
    first, *words = _WORD.findall(body) or [""]
    lines[-1] += first
    for word in words:
        if len(lines[-1] + word) <= width:
            lines[-1] += word
        else:
            word = word.lstrip()
            lines.append((hang if len(hang + word) <= width else hang[: len(_BELOW)]) + word)
    return "\n".join(lines)
