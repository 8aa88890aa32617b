"""A Jupyter notebook's cells as plain lines, each with the line of the file that stores it."""

import json
import json.decoder
import json.scanner
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from reviewbot.core.text import one_line, split_lines

_HEADING = "# %%"
_PROSE = ("markdown", "raw")
_STORED_LINE = re.compile(r'(?m)^[ \t]*(?:"source": *)?("(?:[^"\\\n]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"),?$')


class CellLine(NamedTuple):
    """A line of a cell, and the number of the file's line that stores it."""

    text: str
    file_line: int


class Notebook(NamedTuple):
    """A parsed notebook: the lines that reviewers read, and what remains of the file."""

    lines: list[CellLine]
    # The file without the cells' source, with every other line in its place.
    rest: str


class _Located(str):
    """A JSON string that knows where it stands in the file."""

    __slots__ = ("end", "line", "start")
    start: int
    end: int
    line: int


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def parse(text: str) -> Notebook | None:
    """Parses a notebook of format 4. Returns None for other text, or if any cell is unreadable."""
    try:
        document = _load(text)
        lines, sources = [CellLine(_title(document), 1)], list[_Located]()
        if not isinstance(document["cells"], list) or "worksheets" in document:
            return None
        for cell in document["cells"]:
            sources += _pieces(cell)
            lines += _cell_lines(cell)
        return Notebook(lines, _without(text, sources))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def as_code(quote: str) -> str:
    """A quote of a notebook's JSON lines, as earlier releases recorded it, in the form of its cells."""
    lines = (json.loads(stored, strict=False) for stored in _STORED_LINE.findall(quote))
    return "\n".join(line.removesuffix("\n") for line in lines) or quote


def with_cells(text: str, edited: str) -> str | None:
    """The notebook `text` with the source that `edited` shows, and every other character as it was.

    None unless `edited` is the notebook's own reading, with changes only inside cells that are not empty.
    """
    cells, lines = _load(text)["cells"], split_lines(edited)
    starts = [index for index, line in enumerate(lines) if line.startswith(_HEADING)]
    if len(starts) != len(cells):
        return None
    bodies = [lines[start + 1 : stop] for start, stop in pairwise([*starts, len(lines)])]
    # The last cell is rewritten first, so that the offsets of the earlier ones stay true.
    for cell, body in reversed(list(zip(cells, bodies, strict=True))):
        if (pieces := _pieces(cell)) and body != [line.text for line in _cell_lines(cell)][1:]:
            start, end = pieces[0].start - 1, pieces[-1].end + 1
            margin = text[len(text[:start].rstrip()) : start]
            text = text[:start] + f",{margin}".join(_stored(cell, body)) + text[end:]
    result = parse(text)
    return text if result and [line.text for line in result.lines] == lines else None


def _stored(cell: Any, body: list[str]) -> list[str]:
    """The JSON strings of a cell's new source, in the form that its old source had."""
    lines = [line.removeprefix("# ") for line in body] if cell["cell_type"] in _PROSE else body
    ends_with_break = "".join(_pieces(cell)).endswith("\n") or lines[-1:] == [""]
    source = "\n".join(lines) + ("\n" if lines and ends_with_break else "")
    pieces = re.findall(r".*\n|.+", source) if isinstance(cell["source"], list) else [source]
    return [json.dumps(piece, ensure_ascii=False) for piece in pieces]


def _pieces(cell: Any) -> list[_Located]:
    return cell["source"] if isinstance(cell["source"], list) else [cell["source"]]


def _load(text: str) -> Any:
    breaks = [match.start() for match in re.finditer("\n", text)]

    def located_string(source: str, start: int, strict: bool) -> tuple[_Located, int]:
        value, end = json.decoder.scanstring(source, start, strict)  # type: ignore[attr-defined]
        # JSON can spell half of a surrogate pair, which no file or prompt can hold.
        located = _Located(value.encode(errors="backslashreplace").decode())
        located.start, located.end, located.line = start, end - 1, bisect_right(breaks, start) + 1
        return located, end

    # Only the scanner that is written in Python lets its reader of strings be replaced.
    decoder: Any = json.JSONDecoder()
    decoder.parse_string = located_string
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    return decoder.decode(text)


def _title(document: Any) -> str:
    kernel = ((document.get("metadata") or {}).get("kernelspec") or {}).get("name")
    named = f" Kernel: {one_line(str(kernel))}." if kernel else ""
    return f"# A notebook, shown as its cells without their outputs.{named}"


def _cell_lines(cell: Any) -> Iterator[CellLine]:
    kind, tags = cell["cell_type"], (cell.get("metadata") or {}).get("tags")
    is_prose, pieces = kind in _PROSE, _pieces(cell)
    heading = _HEADING + (f" [{kind}]" if is_prose else "") + (f" tags={json.dumps(tags)}" if tags else "")
    yield CellLine(heading, kind.line)
    source, ends, offset = "".join(pieces), list(accumulate(map(len, pieces))), 0
    for line in source.removesuffix("\n").split("\n") if source else ():
        # Prose is commented out, so that code cannot pass for prose by imitating a heading.
        shown = ("# " if is_prose else "") + line.removesuffix("\r")
        yield CellLine(shown, pieces[bisect_right(ends, offset)].line)
        offset += len(line) + 1


def _without(text: str, sources: list[_Located]) -> str:
    starts, ends = [0, *(source.end for source in sources)], [*(source.start for source in sources), None]
    return "".join(text[start:end] for start, end in zip(starts, ends, strict=True))
