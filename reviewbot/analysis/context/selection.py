"""One file's context: what to look up, in which order, and how much of it fits."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import isqrt

from reviewbot.analysis.context import lookups
from reviewbot.analysis.context.finder import Finder, local_definitions
from reviewbot.analysis.context.scanned_file import ScannedFile
from reviewbot.analysis.context.search import is_prose
from reviewbot.analysis.context.snippets import Passage
from reviewbot.analysis.context.spans import as_ranges, shown_lines
from reviewbot.core.change import SourceFile

MAX_BYTES = 8000
# The lines around the edits get this share of the budget, and excerpts get the rest.
_SPAN_SHARE = 0.6
_MOSTLY_NEW = 0.6
# The approximate size of the heading that an excerpt gets in a prompt.
_HEADING_BYTES = 80
_SMALLEST_EXCERPT = 200
# Each word costs git a pass over the repository.
_MAX_USED_NAMES, _MAX_GONE, _MAX_ALTERED, _MAX_KEYS = 12, 24, 6, 8

# Each tuple has the ranks of a lookup's first, second and further snippets. Lower ranks are served first.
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
    """A file's context. `spans` are sorted, separate ranges of new lines that hold every added line."""

    spans: tuple[range, ...] = ()
    excerpts: tuple[Excerpt, ...] = ()


class ContextSelector:
    """Chooses one file's context. `words` says what to search for, and `context` picks from the results."""

    def __init__(self, file: SourceFile) -> None:
        self.new = new = ScannedFile(file.path, file.new)
        old = ScannedFile(file.change.old_path, file.old)
        new.lines, old.lines = ["", *file.new_lines], ["", *file.old_lines]  # This avoids a second copy.
        budget = _budget(file, old, new)
        self._shown = shown_lines(file, new, int(budget * _SPAN_SHARE))
        spent = new.size(self._shown - file.change.added)
        self._room = max(budget - spent, int(budget * (1 - _SPAN_SHARE)))
        self._used_names: list[lookups.UsedName] = []
        self._changed: list[lookups.ChangedDeclaration] = []
        self._keys: dict[str, bool] = {}
        if new.family:
            self._used_names = self._not_yet_shown(lookups.used_names(file, old, new))
            declarations = lookups.changed_declarations(file, old, new)
            self._changed = [changed for changed in declarations if changed.is_gone][:_MAX_GONE]
            self._changed += [changed for changed in declarations if not changed.is_gone][:_MAX_ALTERED]
        elif not is_prose(file.path) and not new.is_test:
            self._keys = dict(list(lookups.keys(file, old, new).items())[:_MAX_KEYS])

    def _not_yet_shown(self, used_names: list[lookups.UsedName]) -> list[lookups.UsedName]:
        """The names whose definition is not among the lines shown around the edits."""
        found: list[lookups.UsedName] = []
        for used in used_names:
            local = local_definitions(used.use)
            if any(d.line not in self._shown for d in local) if local else used.words:
                found.append(used)
            if len(found) == (_MAX_USED_NAMES // 2 if self.new.is_test else _MAX_USED_NAMES):
                break
        return found

    @property
    def words(self) -> set[str]:
        elsewhere = [used for used in self._used_names if not local_definitions(used.use)]
        words = [used.words for used in elsewhere] + [changed.words for changed in self._changed]
        return set(self._keys).union(*words)

    def context(self, finder: Finder) -> FileContext:
        shown: dict[str, set[int]] = defaultdict(set, {self.new.path: set(self._shown)})
        excerpts: list[Excerpt] = []
        room = self._room
        queue = [(rank, snippets) for ranks, snippets in self._lookups(finder) for rank in ranks]
        for _, snippets in sorted(queue, key=lambda queued: queued[0]):
            if room < _SMALLEST_EXCERPT:
                break
            unseen = (snippet for snippet in snippets if not snippet.essential <= shown[snippet.source.path])
            if (snippet := next(unseen, None)) is None:
                continue
            lines = snippet.lines - shown[snippet.source.path]
            parts = list(_excerpts(snippet, lines))
            cost = snippet.source.size(lines) + _HEADING_BYTES * len(parts)
            if cost <= room:
                room -= cost
                shown[snippet.source.path] |= lines
                excerpts += parts
        return FileContext(tuple(as_ranges(self._shown)), tuple(excerpts))

    def _lookups(self, finder: Finder) -> Iterator[tuple[tuple[int, ...], Iterator[Passage]]]:
        """Each lookup's ranks and snippets. The snippets are lazy, so an unused lookup costs nothing."""
        new = self.new
        for changed in self._changed:
            users, tests = (finder.users(changed, new, tests=tests) for tests in (False, True))
            if changed.state != "altered":
                yield _BROKEN_USERS, users
                yield _USERS, tests
                if changed.declaration.owner and not changed.is_gone:
                    yield _OVERRIDES, finder.overrides(changed, new)
            elif changed.declaration.kind == "type":
                yield _BACKGROUND, users
            else:
                yield _USERS, users
                yield _TESTS, tests
        for used in self._used_names:
            if used.is_new:
                yield _NEW_CALL if used.is_call else _OTHER_NAME, finder.definitions(used)
            else:
                yield _OTHER_NAME if used.is_call else _BACKGROUND, finder.definitions(used)
        for key, is_gone in self._keys.items():
            yield _BROKEN_USERS if is_gone else _KEY_USERS, finder.mentions(key, new, is_gone=is_gone)


def _budget(file: SourceFile, old: ScannedFile, new: ScannedFile) -> int:
    """The bytes of context. They grow with the square root of the change's size."""
    added = new.size(file.change.added)
    root = isqrt(added + old.size(file.change.removed))
    # A file that is mostly new is in the diff already.
    if added >= _MOSTLY_NEW * len(file.new.encode(errors="replace")):
        return min(3000, 1200 + 25 * root)
    budget = min(MAX_BYTES, 4000 + 80 * root)
    return budget // 2 if new.is_test else budget


def _excerpts(snippet: Passage, numbers: set[int]) -> Iterator[Excerpt]:
    lines = snippet.source.lines
    for span in as_ranges(numbers):
        if filled := [number for number in span if lines[number].strip()]:
            text = tuple(lines[filled[0] : filled[-1] + 1])
            yield Excerpt(snippet.source.path, snippet.why, filled[0], text)
