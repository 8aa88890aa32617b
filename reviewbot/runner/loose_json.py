"""Finds JSON in a model's text, and reads the slips in it that have only one meaning.

Nothing is completed or guessed: a value that does not close, or that has an unescaped quote, stays unread.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from reviewbot.core.answers import RepeatedKeys

_MAX_VALUES = 500
# The JSON5 parser is slow, so it gets at most this many characters of one reply.
_MAX_LOOSE_LENGTH = 400_000

_START = re.compile(r"""\{\s*(?:"|'\w+'\s*:|\w+\s*:|//|/\*)|\[\s*(?=\{)""")
_TOKEN = re.compile(
    r""" "(?:[^"\\]|\\.)*+" | (?<!\w)'(?:[^'\\\n]|\\.)*+' | //[^\n]* | /\*.*?(?:\*/|\Z)
    | ["\[\]{}] | \b(?:None|True|False)\b """,
    re.VERBOSE | re.DOTALL,
)
_PYTHON_WORDS = {"None": "null", "True": "true", "False": "false"}
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_REASONING_START = re.compile(r"\s*(<(think|thinking|reasoning)>|\[THINK\])")
_END_TAG = r"(?:</(?:think|thinking|reasoning)>|\[/THINK\])"
# In the middle of a sentence, the tag is only being mentioned.
_REASONING_END = re.compile(rf"(?m)^{_END_TAG}|{_END_TAG}(?=[ \t\r]*(?:$|[{{\[]|```))")


@dataclass(frozen=True)
class Fragment:
    """An object, or a list of objects, in a text."""

    start: int
    # The end is None if the brackets never close.
    end: int | None
    # The value is None if it is malformed, and `problem` then says why.
    value: Any = None
    # A value that was read has a problem if it repeats a key.
    problem: str | None = None


def fragments(text: str) -> Iterator[Fragment]:
    """The outermost values in the text, and those inside any that cannot be read."""
    end, allowance = 0, _MAX_LOOSE_LENGTH
    for start in islice((m.start() for m in _START.finditer(text) if m.start() >= end), _MAX_VALUES):
        repeated = RepeatedKeys()
        try:
            value, end = json.JSONDecoder(strict=False, object_pairs_hook=repeated).raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            stop = _closing(text, start, start + allowance)
            allowance = max(0, allowance - ((stop or len(text)) - start))
            repeated = RepeatedKeys()
            if stop is None or (value := _read_json5(text[start:stop], repeated)) is None:
                yield Fragment(start, stop, problem=str(error))
                continue
            end = stop
        yield Fragment(start, end, value, repeated.problem)


def without_reasoning(text: str) -> str:
    """The text after the reasoning that local models put first, which can hold drafts of the answer.

    The opening tag is often missing, because the server's template wrote it. A closing tag that is quoted,
    as in a finding on code that handles such tags, ends nothing.
    """
    if opened := _REASONING_START.match(text):
        closed = re.compile(_END_TAG).search(text, opened.end())
        return text[closed.end() :] if closed else ""
    if not (tag := _REASONING_END.search(text)):
        return text
    before = text[: tag.start()]
    in_string = _ESCAPE.sub("", before.rpartition("\n")[2]).count('"') % 2
    in_value = any(part.start < tag.start() < part.end for part in fragments(text) if part.value and part.end)
    return text if in_string or in_value or before.count("```") % 2 else text[tag.end() :]


def _closing(text: str, start: int, limit: int) -> int | None:
    """The position after the bracket that closes the one at `start`."""
    depth = 0
    for token in _TOKEN.finditer(text, start, limit):
        if token[0] == '"':
            return None
        depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
        if not depth:
            return token.end()
    return None


def _read_json5(text: str, repeated: RepeatedKeys) -> Any:
    """Reads trailing commas, comments, single quotes and bare keys. Returns None for anything worse."""
    import json5  # Most replies are plain JSON, and need not wait for this import.

    try:
        return json5.loads(_TOKEN.sub(_as_json5, text), strict=False, object_pairs_hook=repeated)
    except (ValueError, RecursionError):
        return None


def _as_json5(token: re.Match[str]) -> str:
    r"""Respells Python's constants, and keeps the backslash of `\d`, which JSON5 would drop."""
    text = token[0]
    if text[0] not in "\"'":
        return _PYTHON_WORDS.get(text, text)

    def is_one_of(escaped: str, letters: str) -> bool:
        return len(escaped) > 1 or escaped in f"\"'\\/{letters}"

    if all(is_one_of(escaped, "bfnrt") for escaped in _ESCAPE.findall(text)):
        return text
    # Beside `\d`, a `\b` is a word boundary and not a backspace.
    return _ESCAPE.sub(lambda found: found[0] if is_one_of(found[1], "nrt") else f"\\{found[0]}", text)
