"""Bytes to text, and text that is safe to show."""

import json
import re

from reviewbot.core.encoding import to_text

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# Longer lines are cut in snippets, and in prompts unless they are changed lines of code.
MAX_LINE = 2_000
# The text that states a change's requirements may have this many characters.
MAX_STATEMENT = 30_000
# A secret is replaced by this word and a tag that tells one hidden value from another.
MASK = "REDACTED_SECRET"
PLACEHOLDER = re.compile(rf"{MASK}_[0-9a-f]{{8}}")
# UTF-16 without a byte order mark leaves these zeros between letters, as it does when appended.
_PADDING = re.compile(r"(?s)\0(?=.?\0)|(?<=\0.)\0")


def decode(data: bytes) -> str:
    """Decodes bytes in any encoding, dropping the byte order mark and turning CRLF into LF."""
    text = to_text(data)
    return (_PADDING.sub("", text) if "\0" in text else text).replace("\r\n", "\n")


def split_lines(text: str) -> list[str]:
    """Lines as git counts them: unlike in `str.splitlines`, only LF ends one."""
    return text.removesuffix("\n").split("\n") if text else []


def printable(text: str) -> str:
    """Spell out control and direction characters, so that they cannot drive a terminal or hide code."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def quoted(text: str, limit: int = 6_000) -> str:
    """Marks each line of untrusted prose as a quotation, so that it cannot pass for an instruction."""
    lines = printable(text.strip()[:limit]).split("\n") if text.strip() else []
    return "\n".join(f"> {line}" for line in lines)


def show_json(value: object) -> str:
    """Indented JSON for a prompt, with control and direction characters escaped."""
    text = json.dumps(value, indent=1, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda match: json.dumps(match[0])[1:-1], text)


def one_line(text: str, limit: int | None = None) -> str:
    line = printable(" ".join(text.split()))
    return line if limit is None or len(line) <= limit else line[: limit - 1] + "…"


def show_path(path: str) -> str:
    """A path on one line, with its tabs and line breaks spelled out."""
    return printable(path).replace("\n", "\\n").replace("\t", "\\t")


def squeeze(code: str) -> str:
    """Code in a form for comparison: without white space, or the placeholders' tags, which vary by user."""
    return "".join((PLACEHOLDER.sub(MASK, code) if MASK in code else code).split())


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
