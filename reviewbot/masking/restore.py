"""Carries edits of masked files over to the real ones, with each secret put back in its place."""

import codecs
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher

from reviewbot.core.encoding import encoding_of
from reviewbot.core.text import MASK, PLACEHOLDER, decode, show_path, split_lines
from reviewbot.masking.masker import Masker

# This matches a placeholder, even one whose tag was dropped or changed.
_MENTION = re.compile(f"{PLACEHOLDER.pattern}|{MASK}")
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


class RefusedError(Exception):
    """An edit that cannot be carried over. The message tells its author what to do otherwise."""


@dataclass(frozen=True)
class Rewrite:
    """One file: its real bytes, the text that was shown for it, and that text after the edit."""

    path: str
    real: bytes
    shown: str
    edited: str


def restore(rewrites: Sequence[Rewrite], masker: Masker) -> dict[str, bytes]:
    """The real bytes of each file after its edit. A secret may move between them. Raises `RefusedError`."""
    values = _values(rewrites, masker)
    _require_moved(rewrites, values)
    files = {rewrite.path: _rebuilt(rewrite, values) for rewrite in rewrites}
    _require_hidden(rewrites, files, values, masker)
    return files


def _values(rewrites: Sequence[Rewrite], masker: Masker) -> dict[str, str]:
    """What each placeholder in these files stands for, where that is certain."""
    candidates: dict[str, set[str]] = {}
    for rewrite in rewrites:
        real = decode(rewrite.real)
        for value in masker.hidden_values(real, rewrite.path):
            candidates.setdefault(masker.placeholders.of(value), set()).add(value)
        for mention in _MENTION.findall(real):  # The real file may speak of placeholders itself.
            candidates.setdefault(mention, set()).add(mention)
    return {placeholder: found.pop() for placeholder, found in candidates.items() if len(found) == 1}


def _require_moved(rewrites: Sequence[Rewrite], values: Mapping[str, str]) -> None:
    """Refuses an edit that copies a secret. A secret may only be moved or deleted."""
    available = Counter(mention for rewrite in rewrites for mention in _MENTION.findall(rewrite.shown))
    for rewrite in rewrites:
        for mention in _MENTION.finditer(rewrite.edited):
            available[mention[0]] -= 1
            if available[mention[0]] < 0 or mention[0] not in values:
                raise RefusedError(
                    f"{_place(rewrite, mention.start())} holds a new {MASK}, and it is not certain which"
                    " hidden value that stands for; keep each placeholder as it is, and write no new one"
                )


def _place(rewrite: Rewrite, index: int) -> str:
    line = rewrite.edited.count("\n", 0, index) + 1
    return f"{show_path(rewrite.path)}:{line}"


def _rebuilt(rewrite: Rewrite, values: Mapping[str, str]) -> bytes:
    """Returns the edited file's bytes. Only new lines are encoded, with the file's usual line end."""
    mark, encoding = _encoding(rewrite.real)
    raw = rewrite.real[len(mark) :].decode(encoding, "surrogateescape")
    real = re.findall(r"[^\n]*\n|[^\n]+", raw)
    usual = "\r\n" if raw.count("\r\n") * 2 > raw.count("\n") else "\n"
    edited = split_lines(rewrite.edited)
    lines = [_MENTION.sub(lambda mention: values[mention[0]], line) + usual for line in edited]
    for old, new, count in SequenceMatcher(None, split_lines(rewrite.shown), edited).get_matching_blocks():
        lines[new : new + count] = [
            line if line.endswith("\n") else line + usual for line in real[old : old + count]
        ]
    text = "".join(lines)
    if not rewrite.edited.endswith("\n"):
        text = text.removesuffix("\r\n" if text.endswith("\r\n") else "\n")
    try:
        return mark + text.encode(encoding, "surrogateescape")
    except UnicodeEncodeError as error:
        raise RefusedError(
            f"{show_path(rewrite.path)} is not UTF-8 and cannot hold {text[error.start]!r}; use ASCII there"
        ) from None


def _encoding(data: bytes) -> tuple[bytes, str]:
    """The byte order mark, and an encoding that gives the same bytes back. ASCII, if no other does."""
    mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
    body, text = data[len(mark) :], decode(data)
    with suppress(UnicodeError):
        encoding = _MARKS.get(mark) or encoding_of(data)
        raw = body.decode(encoding)
        if raw.replace("\r\n", "\n") == text and raw.encode(encoding) == body:
            return mark, encoding
    if b"\0" in body:
        raise RefusedError("a file in an unknown encoding was edited; leave it as it is")
    return mark, "ascii"


def _require_hidden(
    rewrites: Sequence[Rewrite], files: Mapping[str, bytes], values: Mapping[str, str], masker: Masker
) -> None:
    """Refuses an edit after which a secret would not be recognised, as the next agent would see it."""

    def marked(texts: Mapping[str, bytes]) -> Counter[str]:
        secrets = (secret for path, data in texts.items() for secret in masker.find(decode(data), path))
        return Counter(secret.value for secret in secrets)

    left = Counter(mention for rewrite in rewrites for mention in PLACEHOLDER.findall(rewrite.edited))
    if not left:
        return
    before, after = marked({rewrite.path: rewrite.real for rewrite in rewrites}), marked(files)
    for rewrite in rewrites:
        for placeholder in PLACEHOLDER.finditer(rewrite.edited):
            value = values[placeholder[0]]
            if after[value] < min(before[value], left[placeholder[0]]):
                raise RefusedError(
                    f"at {_place(rewrite, placeholder.start())} the value behind {MASK} would no longer be"
                    " recognised as a secret; keep it beside its name"
                )
