"""One file's context: what to look up, in which order, and how much of it fits."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice
from math import isqrt
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator

from reviewbot.analysis.context import lookups
from reviewbot.analysis.context.finder import Finder, local_definitions
from reviewbot.analysis.context.scanned_file import ScannedFile
from reviewbot.analysis.context.search import is_prose
from reviewbot.analysis.context.snippets import Passage
from reviewbot.analysis.context.spans import as_ranges, shown_lines
from reviewbot.core.change import SourceFile
from reviewbot.core.model import digest

MAX_BYTES = 8000
# The lines around the edits get this share of the budget, and excerpts get the rest.
_SPAN_SHARE = 0.6
_MOSTLY_NEW = 0.6
# The approximate size of the heading that an excerpt gets in a prompt.
_HEADING_BYTES = 80
_SMALLEST_EXCERPT = 200
# Each word costs git a pass over the repository.
_MAX_USED_NAMES, _MAX_GONE, _MAX_ALTERED, _MAX_KEYS = 12, 24, 6, 8
# Of what gets no excerpt, this many places are listed for one lookup, and this many for one file.
_MAX_PLACES, _MAX_PLACES_A_FILE = 8, 32

# Each tuple has the ranks of a lookup's first, second and further snippets. Lower ranks are served first.
_BROKEN_USERS = (0, 1, 3, 7)
_OVERRIDES = (1, 6)
_SAME_CONTRACT = (4, 8)
_NEW_CALL = (2, 8)
_KEY_USERS = (2, 5, 8)
_USERS = (3, 7, 8)
_OTHER_NAME = (4,)
_TESTS = (3,)
_BACKGROUND = (9,)

# A range that pydantic can store, as its two ends.
_Span = Annotated[
    range, PlainValidator(lambda ends: range(*ends)), PlainSerializer(lambda span: (span.start, span.stop))
]


@dataclass(frozen=True)
class Excerpt:
    """Consecutive lines of the reviewed tree. `start` is the number of the first."""

    path: str
    why: str
    start: int
    lines: tuple[str, ...]


@dataclass(frozen=True)
class Omission:
    """Places, by path and line, that got no excerpt. `has_more` says that the list is not complete."""

    why: str
    places: tuple[tuple[str, int], ...]
    has_more: bool


@dataclass(frozen=True)
class FileContext:
    """A file's context. `spans` are sorted, separate ranges of new lines that hold every added line."""

    spans: tuple[_Span, ...] = ()
    excerpts: tuple[Excerpt, ...] = ()
    omissions: tuple[Omission, ...] = ()
    # A digest of the excerpts' paths and code, without comments.
    related_code: str = ""


@dataclass
class _Lookup:
    """One question to the codebase. Its snippets are lazy, so those that are not asked for cost nothing."""

    ranks: tuple[int, ...]
    snippets: Iterator[Passage]
    # What the snippets are, if those that get no excerpt are to be listed.
    subject: str = ""
    # Whether some files that hold the name are not read.
    is_partial: bool = False
    too_large: list[Passage] = field(default_factory=list)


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
        # The changed declarations that are too many to look up.
        self._unsearched: list[str] = []
        if new.family:
            self._used_names = self._not_yet_shown(lookups.used_names(file, old, new))
            declarations = lookups.changed_declarations(file, old, new)
            self._changed = [changed for changed in declarations if changed.is_gone][:_MAX_GONE]
            self._changed += [changed for changed in declarations if not changed.is_gone][:_MAX_ALTERED]
            self._unsearched = [c.declaration.label for c in declarations if c not in self._changed]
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
        code: list[tuple[str, list[str]]] = []
        room = self._room
        searches = list(self._lookups(finder))
        queue = [(rank, lookup) for lookup in searches for rank in lookup.ranks]
        for _, lookup in sorted(queue, key=lambda queued: queued[0]):
            if room < _SMALLEST_EXCERPT:
                break
            if (snippet := next(_unseen(lookup.snippets, shown), None)) is None:
                continue
            lines = snippet.lines - shown[snippet.source.path]
            parts = list(_excerpts(snippet, lines))
            cost = snippet.source.size(lines) + _HEADING_BYTES * len(parts)
            if cost <= room:
                room -= cost
                shown[snippet.source.path] |= lines
                excerpts += parts
                code.append((snippet.source.path, snippet.code()))
            else:
                lookup.too_large.append(snippet)
        omissions = tuple(_omissions(searches, shown))
        return FileContext(
            tuple(as_ranges(self._shown)), tuple(excerpts), omissions, digest(code) if code else ""
        )

    def _lookups(self, finder: Finder) -> Iterator[_Lookup]:
        new = self.new
        ranks: tuple[int, ...]
        for changed in self._changed:
            users, tests = (finder.users(changed, new, tests=tests) for tests in (False, True))
            found, is_altered = changed.declaration, changed.state == "altered"
            if is_altered and found.kind == "type":
                yield _Lookup(_BACKGROUND, users)
                continue
            label = found.label + (f" ({changed.state})" if changed.is_gone else "")
            partly = [finder.reads_only_some(changed, new, tests=tests) for tests in (False, True)]
            yield _Lookup(_USERS if is_altered else _BROKEN_USERS, users, f"uses of {label}", partly[False])
            yield _Lookup(_TESTS if is_altered else _USERS, tests, f"tests of {label}", partly[True])
            if found.owner and not changed.is_gone:
                ranks = _SAME_CONTRACT if is_altered else _OVERRIDES
                yield _Lookup(ranks, finder.overrides(changed, new), f"overrides of {label}")
                yield _Lookup(ranks, finder.overridden(changed, new))
        if self._unsearched:
            names = ", ".join(self._unsearched[:_MAX_PLACES])
            others = " and other changed names" if self._unsearched[_MAX_PLACES:] else ""
            yield _Lookup(_BACKGROUND, iter(()), f"uses of {names}{others}", is_partial=True)
        for used in self._used_names:
            if used.is_new:
                yield _Lookup(_NEW_CALL if used.is_call else _OTHER_NAME, finder.definitions(used))
            else:
                yield _Lookup(_OTHER_NAME if used.is_call else _BACKGROUND, finder.definitions(used))
        for key, is_gone in self._keys.items():
            mentions = finder.mentions(key, new, is_gone=is_gone)
            ranks = _BROKEN_USERS if is_gone else _KEY_USERS
            yield _Lookup(ranks, mentions, f"uses of {key}", finder.is_widespread(key, new))


def _unseen(snippets: Iterable[Passage], shown: Mapping[str, set[int]]) -> Iterator[Passage]:
    """The snippets that add something. A definition's first line alone does not."""
    for snippet in snippets:
        unseen = snippet.essential - shown[snippet.source.path]
        if unseen and (len(snippet.essential) == 1 or unseen != {min(snippet.essential)}):
            yield snippet


def _omissions(searches: list[_Lookup], shown: Mapping[str, set[int]]) -> Iterator[Omission]:
    """What each lookup found beyond its excerpts, those most likely to be broken first."""
    room = _MAX_PLACES_A_FILE
    for lookup in sorted((lookup for lookup in searches if lookup.subject), key=lambda lookup: lookup.ranks):
        limit = max(1, min(_MAX_PLACES, room))
        rest = list(islice(_unseen(chain(lookup.too_large, lookup.snippets), shown), limit + 1))
        places = tuple(sorted((snippet.source.path, min(snippet.essential)) for snippet in rest[:limit]))
        room -= len(places)
        if places or lookup.is_partial:
            yield Omission(lookup.subject, places, len(rest) > limit or lookup.is_partial)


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
        filled = [number for number in span if lines[number].strip()]
        # What remains beside lines that are already shown may be only a closing bracket.
        if any(character.isalnum() for number in filled for character in lines[number]):
            text = tuple(lines[filled[0] : filled[-1] + 1])
            yield Excerpt(snippet.source.path, snippet.why, filled[0], text)
