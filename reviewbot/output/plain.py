"""Tables and wrapping for plain text. Of rich, which is slow to load, it uses only the cell widths."""

import re
from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from reviewbot.core.text import one_line

# With less room than this, a table's last column goes below the others.
_MIN_LAST_COLUMN = 24
_INDENT = "    "
_BEFORE_LAST_COLUMN = re.compile(r".*  (?=\S)|")
# A command in backticks stays on one line, as a path does, so that it can be copied.
_WORD = re.compile(r" *(?:`[^`]*`|\S)+")


def padded(text: str, width: int) -> str:
    """Like `str.ljust`, but counts terminal cells, of which a Korean letter takes two."""
    return text + " " * (width - cell_len(text))


def table(rows: Iterable[Sequence[object]], *, margin: int = 0) -> str:
    """Aligns the columns, with one line for each row. No cell is cut."""
    cells = [[one_line(str(cell)) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    return "\n".join((" " * margin + "  ".join(map(padded, row, widths))).rstrip() for row in cells)


def wrapped(text: str, width: int | None) -> str:
    """Breaks long lines between words, and continues them under their last column or their indentation."""
    if width is None:
        return text
    return "\n".join(line if cell_len(line) <= width else _wrap(line, width) for line in text.split("\n"))


def _wrap(line: str, width: int) -> str:
    lead = match[0] if (match := _BEFORE_LAST_COLUMN.match(line)) else ""
    lines, hang = [lead], " " * cell_len(lead)
    if lead and width - len(hang) < _MIN_LAST_COLUMN:
        lines, hang = [lead.rstrip(), _INDENT] if lead.strip() else [_INDENT], _INDENT
    first, *words = _WORD.findall(line.removeprefix(lead)) or [""]
    lines[-1] += first
    for word in words:
        if cell_len(lines[-1] + word) <= width:
            lines[-1] += word
        else:
            word = word.lstrip()
            lines.append((hang if cell_len(hang + word) <= width else hang[: len(_INDENT)]) + word)
    return "\n".join(lines)
