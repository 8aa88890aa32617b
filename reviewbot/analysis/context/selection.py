"""One file's context: what to look up, in which order, and how much of it fits."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import isqrt

from reviewbot.analysis.context import lookups
from reviewbot.analysis.context.finder import Finder, local_definitions
from reviewbot.analysis.context.scanned_file import Source
from reviewbot.analysis.context.search import is_prose
from reviewbot.analysis.context.snippets import Place
from reviewbot.analysis.context.spans import as_ranges, shown_lines
from reviewbot.core.change import SourceFile

MAX_BYTES = 8000
_SPAN_SHARE = 0.6
# The heading that an excerpt gets in a prompt.
_HEADING_BYTES = 80
_SMALLEST_EXCERPT = 200
# Each word costs git a pass over the repository.
_MAX_NEEDS, _MAX_GONE, _MAX_ALTERED, _MAX_KEYS = 12, 24, 6, 8

# When a lead gets its first, second and further places. Lower ranks are served first.
_BROKEN_USERS = (0, 1, 3, 7)
_OVERRIDES = (1, 6)
_NEW_CALL = (2, 8)
_KEY_USERS = (2, 5, 8)
_USERS = (3, 7)
_OTHER_NAME = (4,)
_TESTS = (5,)
_BACKGROUND = (9,)


@dataclass(frozen=True)
class Excerpt:
    """Consecutive lines of the reviewed tree. `start` is the number of the first."""

    path: str
    why: str
    start: int
    lines: tuple[str, ...]


@dataclass(frozen=True)
class FileContext:
    """`spans` are sorted, separate ranges of the new version's line numbers, and hold every added line."""

    spans: tuple[range, ...] = ()
    excerpts: tuple[Excerpt, ...] = ()


class Plan:
    def __init__(self, file: SourceFile) -> None:
        self.new = new = Source(file.path, file.new)
        old = Source(file.change.old_path, file.old)
        new.lines, old.lines = ["", *file.new_lines], ["", *file.old_lines]  # One copy of each line.
        budget = _budget(file, old, new)
        self._shown = shown_lines(file, new, int(budget * _SPAN_SHARE))
        spent = new.size(self._shown - file.change.added)
        self._room = max(budget - spent, int(budget * (1 - _SPAN_SHARE)))
        self._needs: list[lookups.Need] = []
        self._targets: list[lookups.Target] = []
        self._keys: dict[str, bool] = {}
        if new.dialect:
            self._needs = self._open_needs(lookups.needs(file, old, new))
            targets = lookups.targets(file, old, new)
            self._targets = [target for target in targets if target.is_gone][:_MAX_GONE]
            self._targets += [target for target in targets if not target.is_gone][:_MAX_ALTERED]
        elif not is_prose(file.path) and not new.is_test:
            self._keys = dict(list(lookups.keys(file, old, new).items())[:_MAX_KEYS])

    def _open_needs(self, needs: list[lookups.Need]) -> list[lookups.Need]:
        """Those whose definition is not on show already."""
        found: list[lookups.Need] = []
        for need in needs:
            local = local_definitions(need.use)
            if any(d.line not in self._shown for d in local) if local else need.words:
                found.append(need)
            if len(found) == (_MAX_NEEDS // 2 if self.new.is_test else _MAX_NEEDS):
                break
        return found

    @property
    def words(self) -> set[str]:
        needs = [need for need in self._needs if not local_definitions(need.use)]
        return {
            *self._keys,
            *(w for n in needs for w in n.words),
            *(w for t in self._targets for w in t.words),
        }

    def context(self, finder: Finder) -> FileContext:
        shown: dict[str, set[int]] = defaultdict(set, {self.new.path: set(self._shown)})
        excerpts: list[Excerpt] = []
        room = self._room
        turns = [(rank, places) for ranks, places in self._leads(finder) for rank in ranks]
        for _, places in sorted(turns, key=lambda turn: turn[0]):
            if room < _SMALLEST_EXCERPT:
                break
            place = next((place for place in places if not place.core <= shown[place.source.path]), None)
            if place is None:
                continue
            lines = place.lines - shown[place.source.path]
            parts = list(_excerpts(place, lines))
            cost = place.source.size(lines) + _HEADING_BYTES * len(parts)
            if cost <= room:
                room -= cost
                shown[place.source.path] |= lines
                excerpts += parts
        return FileContext(tuple(as_ranges(self._shown)), tuple(excerpts))

    def _leads(self, finder: Finder) -> Iterator[tuple[tuple[int, ...], Iterator[Place]]]:
        """Nothing is looked up until a lead's turn comes."""
        new = self.new
        for target in self._targets:
            users, tests = (finder.users(target, new, tests=tests) for tests in (False, True))
            if target.state != "altered":
                yield _BROKEN_USERS, users
                yield _USERS, tests
                if target.declaration.owner and not target.is_gone:
                    yield _OVERRIDES, finder.overrides(target, new)
            elif target.declaration.kind == "type":
                yield _BACKGROUND, users
            else:
                yield _USERS, users
                yield _TESTS, tests
        for need in self._needs:
            if need.is_fresh:
                yield _NEW_CALL if need.is_call else _OTHER_NAME, finder.definitions(need)
            else:
                yield _OTHER_NAME if need.is_call else _BACKGROUND, finder.definitions(need)
        for key, is_gone in self._keys.items():
            yield _BROKEN_USERS if is_gone else _KEY_USERS, finder.mentions(key, new, is_gone=is_gone)


def _budget(file: SourceFile, old: Source, new: Source) -> int:
    """Bytes of context. They grow with the root of the change, so small changes get relatively more."""
    added = new.size(file.change.added)
    root = isqrt(added + old.size(file.change.removed))
    # A file that is mostly new is in the diff already.
    if added >= 0.6 * len(file.new.encode(errors="replace")):
        return min(3000, 1200 + 25 * root)
    budget = min(MAX_BYTES, 4000 + 80 * root)
    return budget // 2 if new.is_test else budget


def _excerpts(place: Place, numbers: set[int]) -> Iterator[Excerpt]:
    lines = place.source.lines
    for span in as_ranges(numbers):
        if filled := [number for number in span if lines[number].strip()]:
            yield Excerpt(place.source.path, place.why, filled[0], tuple(lines[filled[0] : filled[-1] + 1]))
