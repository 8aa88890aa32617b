"""Reads a line number, or a range of them, in whatever form a model, a tool or a person wrote it."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

_NO_LINES = range(0)
_MAX_LINE_NUMBER = 10**9
# Keys are compared in lower case, without `_` and `-`.
_START_KEYS = ("startline", "linestart", "beginline", "firstline", "fromline")
_LINE_KEYS = ("lines", "linerange", "linenumbers", "line", "linenumber", "lineno", *_START_KEYS)
_END_KEYS = ("endline", "lineend", "lastline", "toline", "endlineno")
# These name lines only inside the value of one of the keys above.
_INNER_START_KEYS = ("start", "begin", "first", "from", "row", "number")
_INNER_END_KEYS = ("end", "last", "to", "stop")

_FILE_PREFIX = re.compile(r"^\S*[./][^\W\d]\w*[:#](?=L?\d)")
_COLUMN = re.compile(r"(?i)(?<=\d)(:\d+|c\d+)|\bcol(umns?|s)?\.? ?\d+(-\d+)?")
_NUMBER = re.compile(r"(\d+)(?:\.\d+)?")
_RANGE_SIGN = re.compile(r"(?i)[-\u2010-\u2015~…]|\.\.|\b(to|through)\b")
_PLAIN_LIST = re.compile(r"[1-9]\d*(-\d+)?(, ?\d+(-\d+)?)+")


def read_span(value: object) -> range:
    """The lines that a value names, or an empty range. Of several ranges, the first counts."""
    if isinstance(value, str):
        return _span_of_text(value[:1000])
    if isinstance(value, int | float) and not isinstance(value, bool):
        return range(int(value), int(value) + 1) if 1 <= value < _MAX_LINE_NUMBER else _NO_LINES
    if isinstance(value, list | tuple):
        spans = [span for span in map(read_span, value) if span]
        return spans[0] if spans and len(spans[0]) > 1 else _joined(*spans)
    if isinstance(value, dict):
        return _span_of_keys(value, (*_LINE_KEYS, *_INNER_START_KEYS), (*_END_KEYS, *_INNER_END_KEYS))
    return _NO_LINES


def read_line(value: object) -> int | None:
    """The first line that a value names."""
    return span.start if (span := read_span(value)) else None


def lines_of(finding: Mapping[str, Any]) -> str | None:
    """A finding's lines as "3" or "2-3", from `lines` or from keys such as `line` and `end_line`.

    A plain list of places, and text that names no line, stay as they were written.
    """
    written = finding.get("lines")
    if isinstance(written, str) and _PLAIN_LIST.fullmatch(written):
        return written
    if span := read_span(written) or _span_of_keys(finding, _LINE_KEYS, _END_KEYS):
        return format_span(span)
    return written if isinstance(written, str) else None


def format_span(span: range) -> str:
    return str(span.start) if len(span) == 1 else f"{span.start}-{span[-1]}"


def _span_of_keys(values: Mapping[str, Any], starts: tuple[str, ...], ends: tuple[str, ...]) -> range:
    named = {str(key).lower().replace("_", "").replace("-", ""): value for key, value in values.items()}

    def first(keys: tuple[str, ...]) -> range:
        return next(filter(None, (read_span(named[key]) for key in keys if key in named)), _NO_LINES)

    return _joined(first(starts), first(ends))


@lru_cache(maxsize=4096)
def _span_of_text(text: str) -> range:
    text = _COLUMN.sub("", _FILE_PREFIX.sub("", text.strip()))
    if text.startswith("-"):
        return _NO_LINES
    found = list(_NUMBER.finditer(text))
    if found[1:] and _RANGE_SIGN.search(text, found[0].end(), found[1].start()):
        found = found[:2]
    return _joined(*(read_span(int(number[1])) for number in found))


def _joined(*spans: range) -> range:
    named = [span for span in spans if span]
    return range(min(span.start for span in named), max(span.stop for span in named)) if named else _NO_LINES
