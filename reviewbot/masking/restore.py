"""Carries edits of masked files over to the real ones, with each secret put back where it belongs."""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import takewhile
from operator import eq

from reviewbot.core.text import MASK, decode, guess_encoding, show_path, split_lines
from reviewbot.masking.masker import Masker

_CONTEXT = 30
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
    # The unmasked lines above, nearest first, and the line's place among its likes just below them.
    above: tuple[str, ...]
    run: tuple[int, int]
    # Which of the diff's replacements it is in, from 1.
    block: int
    value: str | None = None
    origin: "_Spot | None" = None


# From the surest sign that two masks are one to the weakest. A false key is no sign.
_SIGNS: tuple[Callable[[_Spot], Hashable], ...] = (
    lambda spot: (spot.path, spot.line),
    lambda spot: spot.line,
    lambda spot: spot.name and (spot.path, spot.name),
    lambda spot: spot.name,
    lambda spot: spot.block and (spot.path, spot.block),
)


def restore(rewrites: Sequence[Rewrite], masker: Masker) -> dict[str, bytes]:
    """The real bytes of each file after its edit. A secret may move between them. Raises `RefusedError`."""
    old = [spot for rewrite in rewrites for spot in _old_spots(rewrite)]
    new = [spot for rewrite in rewrites for spot in _spots(rewrite, old=False)]
    _match(rewrites, old, new)
    files = {it.path: _rebuilt(it, [spot for spot in new if spot.path == it.path]) for it in rewrites}
    _require_hidden({it.path: it for it in rewrites}, files, new, masker)
    return files


def _spots(rewrite: Rewrite, *, old: bool) -> Iterator[_Spot]:
    text = rewrite.shown if old else rewrite.edited
    replaced = [range(*(it[1:3] if old else it[3:])) for it in rewrite.blocks if it[0] == "replace"]
    lines = split_lines(text) if MASK in text else []
    above: tuple[str, ...] = ()
    run: list[int] = []
    for index, line in enumerate([*lines, "."]):
        if MASK in line:
            run.append(index)
        elif line.strip():
            total, seen = Counter(lines[at].strip() for at in run), Counter[str]()
            for at in run:
                seen[bare := lines[at].strip()] += 1
                block = next((n for n, span in enumerate(replaced, 1) if at in span), 0)
                for nth, before in enumerate(lines[at].split(MASK)[:-1]):
                    name = "".join(re.findall(r"\w+", before[-200:])[-1:])
                    yield _Spot(rewrite.path, at, (bare, nth), name, above, (seen[bare], total[bare]), block)
            above, run = (line.strip(), *above[:_CONTEXT]), []


def _old_spots(rewrite: Rewrite) -> Iterator[_Spot]:
    real, shown = split_lines(decode(rewrite.real)), split_lines(rewrite.shown)
    if len(real) != len(shown):
        raise RefusedError(f"{show_path(rewrite.path)} cannot be edited, as a secret spans its lines")
    for spot in _spots(rewrite, old=True):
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
    # Lines that read alike can hide different secrets, and the diff may have paired the wrong ones.
    alike = Counter(map(_setting, old))
    for spot in new:
        spot.origin = same[spot] if alike[_setting(spot)] == 1 else None
    taken = {spot.origin for spot in new}
    pool, undecided = [spot for spot in old if spot not in taken], [spot for spot in new if not spot.origin]
    for sign in _SIGNS:
        groups: dict[Hashable, list[_Spot]] = {}
        for spot in filter(sign, pool):
            groups.setdefault(sign(spot), []).append(spot)
        for spot in [it for it in undecided if sign(it) in groups]:
            undecided.remove(spot)
            spot.origin = next((it for it in _fitting(spot, groups[sign(spot)]) if it not in taken), None)
            taken.add(spot.origin)
    # Where the lines above do not tell, the diff is believed if it kept them all and nothing contradicts it.
    agreed = Counter(_setting(spot) for spot in new if same[spot] and spot.origin in (None, same[spot]))
    for spot in new:
        if not spot.origin and same[spot] not in taken and agreed[_setting(spot)] == alike[_setting(spot)]:
            spot.origin = same[spot]
    if lost := next((spot for spot in new if not spot.origin), None):
        raise RefusedError(
            f"{show_path(lost.path)}:{lost.index + 1} holds {MASK}, and it is not certain which hidden value"
            " that stands for; leave such lines as they are, and write no new one"
        )


def _fitting(spot: _Spot, candidates: list[_Spot]) -> list[_Spot]:
    """Those that agree on one value, once the lines above have narrowed them. None if they do not."""
    if len({it.value for it in candidates}) > 1:
        shared = {it: len(list(takewhile(bool, map(eq, it.above, spot.above)))) for it in candidates}
        most = max([1, *shared.values()])
        candidates = [it for it, count in shared.items() if count == most and it.run == spot.run]
    values = {it.value for it in candidates}
    return candidates if len(values) == 1 and None not in values else []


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
    with suppress(UnicodeError):
        encoding = _MARKS.get(mark) or (
            "utf-8" if data.decode(errors="ignore").encode() == data else guess_encoding(data)
        )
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

    values = {spot.origin.value for spot in new if spot.origin and spot.origin.value}
    if not values:
        return
    before = sum((marked(path, it.real) for path, it in rewrites.items()), Counter[str]())
    after = sum((marked(path, data) for path, data in files.items()), Counter[str]())
    left = Counter(spot.origin.value for spot in new if spot.origin)
    for spot in new:
        if spot.origin and (value := spot.origin.value) and after[value] < min(before[value], left[value]):
            raise RefusedError(
                f"at {show_path(spot.path)}:{spot.index + 1} the value behind {MASK} would no longer be"
                " recognised as a secret; keep it beside its name"
            )


def _setting(spot: _Spot) -> Hashable:
    return spot.path, spot.line
