"""Adds a value to another program's JSON file, and takes it out again, leaving every other byte as it is.

The text may have a byte order mark, comments and any line ends. `remove` undoes `add` exactly.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

_STRING = r'"(?:\\.|[^"\\])*"'
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?\*/|^\ufeff", re.DOTALL)
_TOKEN = re.compile(rf'{_STRING}|[{{}}\[\]]|[^\s,:"{{}}\[\]]+')

# The keys and list positions that lead from the top to a value.
JsonPath = Sequence[str | int]


@dataclass
class _Node:
    # In an object, `start` is where the value's key starts.
    start: int
    value_start: int
    end: int
    key: str | None
    children: list["_Node"] = field(default_factory=list)


def plain(text: str) -> str:
    """The text with spaces in place of its comments and byte order mark, so that positions stay."""
    return _STRING_OR_COMMENT.sub(lambda match: match[1] or re.sub(r"[^\r\n]", " ", match[0]), text)


def add(text: str, path: JsonPath, value: object, key: str | None = None) -> str:
    """Appends a value to the list at `path`, or with a `key` to the object there. The text must be valid."""
    container = _find(text, path)
    newline = "\r\n" if "\r\n" in text else "\n"
    unit = indented[1] if (indented := re.search(r'\n([ \t]+)"', text)) else "  "
    lines = json.dumps(value, indent=unit, ensure_ascii=False).split("\n")
    if value in ({}, []):  # An empty container is opened up, so that what is added later fits in.
        lines = list(lines[0])
    lines[0] = lines[0] if key is None else f"{json.dumps(key)}: {lines[0]}"
    addition = "".join(newline + unit * (len(path) + 1) + line for line in lines)
    at = container.children[-1].end if container.children else container.value_start + 1
    return text[:at] + ("," if container.children else "") + addition + text[at:]


def remove(text: str, path: JsonPath) -> str:
    """Removes the value at `path`, with its comma and the white space before it."""
    siblings, node = _find(text, path[:-1]).children, _find(text, path)
    start = len(text[: node.start].rstrip())
    if "//" in text[text.rfind("\n", 0, start) + 1 : start] and plain(text)[start - 1] == " ":
        start = node.start  # The line break ends a comment, so it has to stay.
    code, position = plain(text), siblings.index(node)
    if position:
        comma = code.index(",", siblings[position - 1].end)
        return text[:comma] + text[comma + 1 : start] + text[node.end :]
    if siblings[1:]:
        comma = code.index(",", node.end)
        return text[:start] + text[node.end : comma] + text[comma + 1 :]
    return text[:start] + text[node.end :]


def _find(text: str, path: JsonPath) -> _Node:
    tokens = _TOKEN.finditer(plain(text))
    node = _read(next(tokens), tokens, None)
    for step in path:
        # Of two values with one key, parsers keep the last.
        node = node.children[step] if isinstance(step, int) else {n.key: n for n in node.children}[step]
    return node


def _read(first: re.Match[str], tokens: Iterator[re.Match[str]], key: re.Match[str] | None) -> _Node:
    node = _Node((key or first).start(), first.start(), first.end(), json.loads(key[0]) if key else None)
    if first[0] in ("{", "["):
        while (token := next(tokens))[0] not in ("}", "]"):
            child = _read(next(tokens), tokens, token) if first[0] == "{" else _read(token, tokens, None)
            node.children.append(child)
        node.end = token.end()
    return node
