"""Carries edits of masked files over to the real ones, with each secret put back where it belongs."""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from reviewbot.core.text import decode, show_path, split_lines
from reviewbot.masking.masker import MASK, Masker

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

    @cached_property
    def blocks(self) -> Sequence[tuple[str, int, int, int, int]]:
        return SequenceMatcher(None, split_lines(self.shown), split_lines(self.edited)).get_opcodes()

    @cached_property
    def kept(self) -> dict[int, int]:
        """The old index of each untouched line, by its new index."""
        same = (block[1:] for block in self.blocks if block[0] == "equal")
        return {new + n: old + n for old, end, new, _ in same for n in range(end - old)}


@dataclass(eq=False)
class _Spot:
    """One mask, with what could tell it from the others."""

    path: str
    index: int
    # The line without its indentation, and which of its masks this is.
    line: tuple[str, int]
    # The last word before the mask.
    name: str
    # The unmasked lines above, nearest first, and the line's place among the masked lines that follow them.
    above: tuple[str, ...]
    run: tuple[int, int]
    block: int
    value: str | None = None
    origin: "_Spot | None" = None


# From the surest sign that two masks are one to the weakest. A false key is no sign.
_SIGNS: tuple[Callable[[_Spot], Hashable], ...] = (
    lambda spot: (spot.line, spot.above, spot.run),
    lambda spot: (spot.line, spot.above[:1], spot.run),
    lambda spot: spot.line,
    lambda spot: spot.name and (spot.name, spot.above[:1]),
    lambda spot: spot.name,
)


def restore(rewrites: Sequence[Rewrite], masker: Masker) -> dict[str, bytes]:
    """The real bytes of each file after its edit. A secret may move between them. Raises `RefusedError`."""
    old = [spot for rewrite in rewrites for spot in _old_spots(rewrite)]
    new = [spot for rewrite in rewrites for spot in _spots(rewrite, rewrite.edited, 3)]
    _match(rewrites, old, new)
    files = {it.path: _rebuilt(it, [spot for spot in new if spot.path == it.path]) for it in rewrites}
    _require_hidden({it.path: it for it in rewrites}, files, new, masker)
    return files


def _spots(rewrite: Rewrite, text: str, side: int) -> Iterator[_Spot]:
    """`side` is where a block has its start for this text: 1 for the old, 3 for the new."""
    lines = split_lines(text) if MASK in text else []
    above: tuple[str, ...] = ()
    run: list[int] = []
    for index, line in enumerate([*lines, "."]):
        if MASK in line:
            run.append(index)
        elif line.strip():
            for place, at in enumerate(run):
                block = sum(int(it[side]) <= at for it in rewrite.blocks)
                for nth, before in enumerate(lines[at].split(MASK)[:-1]):
                    name = "".join(re.findall(r"\w+", before[-200:])[-1:])
                    key = (lines[at].strip(), nth)
                    yield _Spot(rewrite.path, at, key, name, above, (place, len(run)), block)
            above, run = (line.strip(), *above[:2]), []


def _old_spots(rewrite: Rewrite) -> Iterator[_Spot]:
    real, shown = split_lines(decode(rewrite.real)), split_lines(rewrite.shown)
    if len(real) != len(shown):
        raise RefusedError(f"{show_path(rewrite.path)} cannot be edited, as a secret spans its lines")
    for spot in _spots(rewrite, rewrite.shown, 1):
        pieces, line = shown[spot.index].split(MASK), real[spot.index]
        # Read from both ends: a value that holds the text between two masks could be split either way.
        backwards = _between([piece[::-1] for piece in reversed(pieces)], line[::-1])
        if (values := _between(pieces, line)) == [value[::-1] for value in reversed(backwards)]:
            spot.value = values[spot.line[1]]
        yield spot


def _between(pieces: list[str], line: str) -> list[str]:
    rest, values = line[len(pieces[0]) : len(line) - len(pieces[-1])], []
    for piece in pieces[1:-1]:
        value, _, rest = rest.partition(piece) if piece else ("", "", rest)
        values.append(value)
    return [*values, rest]


def _match(rewrites: Sequence[Rewrite], old: list[_Spot], new: list[_Spot]) -> None:
    """Gives each new mask its origin. An old one serves once, so a secret is moved and never copied."""
    kept = {(it.path, now): was for it in rewrites for now, was in it.kept.items()}
    at = {(spot.path, spot.index, spot.line): spot for spot in old}
    same = {spot: at.get((spot.path, kept.get((spot.path, spot.index), -1), spot.line)) for spot in new}
    # Lines that read alike can hide different secrets. If one has gone, the diff may keep the wrong one.
    doubtful = {(spot.path, spot.line) for spot in set(old) - set(same.values())}
    for spot in new:
        spot.origin = None if (spot.path, spot.line) in doubtful else same[spot]

    def pair(sign: Callable[[_Spot], Hashable], *, across: bool) -> None:
        taken = {spot.origin for spot in new}
        free: dict[Hashable, list[_Spot]] = {}
        for spot in old:
            if spot not in taken and sign(spot):
                free.setdefault((across or spot.path, sign(spot)), []).append(spot)
        for spot in new:
            fitting = free.get((across or spot.path, sign(spot)), [])
            if not spot.origin and len(values := {it.value for it in fitting}) == 1 and None not in values:
                spot.origin = fitting.pop(0)

    for across in (False, True):
        for sign in _SIGNS:
            pair(sign, across=across)
    pair(lambda spot: spot.block, across=False)
    if lost := next((spot for spot in new if not spot.origin), None):
        raise RefusedError(
            f"{show_path(lost.path)}:{lost.index + 1} holds {MASK}, and it is not certain which hidden value"
            " that stands for; leave such lines as they are, and write no new one"
        )


def _rebuilt(rewrite: Rewrite, spots: list[_Spot]) -> bytes:
    mark, encoding = _encoding(rewrite.real)
    raw = rewrite.real[len(mark) :].decode(encoding, "surrogateescape")
    real = re.findall(r"[^\n]*\n|[^\n]+", raw)
    usual = "\r\n" if raw.count("\r\n") * 2 > raw.count("\n") else "\n"
    origins: dict[int, list[_Spot]] = {}
    for spot in spots:
        origins.setdefault(spot.index, []).append(spot.origin or spot)
    lines = []
    for index, line in enumerate(split_lines(rewrite.edited)):
        was, sources = rewrite.kept.get(index), origins.get(index, [])
        if was is not None and all((it.path, it.index) == (rewrite.path, was) for it in sources):
            lines.append(real[was] if real[was].endswith("\n") else real[was] + usual)
        else:
            values = [*(it.value or "" for it in sources), usual]
            lines.append("".join(map("".join, zip(line.split(MASK), values, strict=True))))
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

    def guesses() -> Iterator[str]:
        yield _MARKS.get(mark, "utf-8")
        import chardet  # Slow to load, and few files need it.

        yield from (guess["encoding"] or "ascii" for guess in chardet.detect_all(body, ignore_threshold=True))

    for encoding in guesses():
        with suppress(UnicodeError, LookupError):
            raw = body.decode(encoding)
            if raw.replace("\r\n", "\n") == text and raw.encode(encoding) == body:
                return mark, encoding
    if b"\0" in body:
        raise RefusedError("a file in an unknown encoding was edited; leave it as it is")
    return mark, "ascii"


def _require_hidden(
    rewrites: dict[str, Rewrite], files: dict[str, bytes], new: list[_Spot], masker: Masker
) -> None:
    """Some secrets are known only by the name beside them. Without it, the next agent would be shown one."""

    def marked(path: str, data: bytes) -> Counter[str]:
        secrets = masker.find(decode(data), path)
        return Counter({value: sum(it.value.count(value) for it in secrets) for value in values})

    moved = [spot for spot in new if spot.origin and _setting(spot) != _setting(spot.origin)]
    values = {spot.origin.value for spot in moved if spot.origin and spot.origin.value}
    if not values:
        return
    before = sum((marked(path, it.real) for path, it in rewrites.items()), Counter[str]())
    after = sum((marked(path, data) for path, data in files.items()), Counter[str]())
    left = Counter(spot.origin.value for spot in new if spot.origin)
    for spot in moved:
        if spot.origin and (value := spot.origin.value) and after[value] < min(before[value], left[value]):
            raise RefusedError(
                f"at {show_path(spot.path)}:{spot.index + 1} the value behind {MASK} would no longer be"
                " recognised as a secret; keep it beside its name"
            )


def _setting(spot: _Spot) -> Hashable:
    return spot.path, spot.line
