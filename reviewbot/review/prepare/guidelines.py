"""The trusted commit's instruction files, such as AGENTS.md, for the files that they cover."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath
from posixpath import dirname, join
from typing import NamedTuple

from reviewbot.analysis.patterns import EVERYTHING, matches, patterns_of
from reviewbot.config.trusted import CONVENTIONS
from reviewbot.core.text import one_line, show_path
from reviewbot.git.linked_tree import LinkedTree
from reviewbot.git.objects import Tree
from reviewbot.masking.masker import Masker
from reviewbot.review.prepare.instruction_files import (
    FrontMatter,
    imports_in,
    scope_of,
    split_front_matter,
)

# These limits are for one instruction file, and for all those of one changed file.
MAX_CHARACTERS, MAX_TOTAL = 16_000, 40_000
_MAX_IMPORT_DEPTH = 5
_MAX_NOTES = 8

# Each of these applies to the folder that holds it, and below.
_FOR_REVIEWS = ("REVIEW.md", ".cursor/BUGBOT.md", ".gemini/styleguide.md")
_FOR_AGENTS = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")
# The files in these folders, by the end of their names, say in their front matter what they apply to.
_RULE_FOLDERS = {".claude/rules": ".md", ".cursor/rules": ".mdc", ".github/instructions": ".instructions.md"}
# Any other word after an @ that names no file is taken for a person or a package.
_SURELY_A_PATH = re.compile(r"(?i)^(\.\.?|~)?/|\.(md|mdc|markdown|txt)$")


@dataclass(frozen=True)
class Guideline:
    path: str
    text: str
    # The globs that it is limited to, as written.
    scope: str = ""


class _Source(NamedTuple):
    """An instruction file that applies, within `folder`, to the paths that match `patterns`."""

    path: str
    folder: str
    is_for_reviews: bool
    scope: str = ""
    patterns: Sequence[str] = ()

    def covers(self, path: str) -> bool:
        # In a nested folder, teams write globs both from that folder and from the root.
        spellings = (path.removeprefix(f"{self.folder}/"), path)
        return not self.patterns or any(matches(self.patterns, spelling) for spelling in spellings)


class _Content(NamedTuple):
    real_path: str
    front: FrontMatter
    text: str


class Guidelines:
    """Reads instruction files, and all that they link to or import, from the trusted commit alone."""

    def __init__(self, trusted: Tree, masker: Masker) -> None:
        self._tree = trusted
        self._links = LinkedTree(trusted)
        self._masker = masker
        self._problems: dict[str, None] = {}
        self._left_out: dict[str, None] = {}
        self._sources_in = cache(self._find_sources)
        self._content = cache(self._read)
        self._with_imports = cache(self._follow_imports)

    @property
    def notes(self) -> list[str]:
        """What was cut, left out or unreadable, among the guidelines that were asked for."""
        notes = list(self._problems)[:_MAX_NOTES]
        if more := len(self._problems) - len(notes):
            notes.append(f"{more:,} more instruction files were cut or could not be used.")
        if self._left_out:
            notes.append(
                f"The guidelines for a file may have {MAX_TOTAL:,} characters, so these were left out for"
                f" some or all files: {one_line(', '.join(self._left_out), 600)}."
            )
        return notes

    def covering(self, *paths: str) -> tuple[Guideline, ...]:
        """The guidelines for a file under any of its names, from the root's down to its own folder's."""
        sources = [
            source
            for path in dict.fromkeys(paths)
            for folder in [*reversed(PurePosixPath(path).parents)] or [PurePosixPath()]
            for source in self._sources_in("/".join(folder.parts))
            if source.covers(path)
        ]
        # Where not all fit, those written for reviews come first, then the most specific. Imports come last.
        found = [
            ((depth, not source.is_for_reviews, -len(source.folder), not source.scope), source, path, text)
            for source in sources
            for depth, path, text in self._with_imports(source.path)
        ]
        kept: dict[str, tuple[int, Guideline]] = {}
        room = MAX_TOTAL
        for position, (_, source, path, text) in sorted(enumerate(found), key=lambda item: item[1][0]):
            if text in kept:
                continue
            if (size := min(len(text), MAX_CHARACTERS)) > room:
                self._left_out[show_path(path)] = None
                continue
            if size < len(text):
                self._note(f"Reviewers were given the first {size:,} characters of {show_path(path)}.")
            room -= size
            kept[text] = position, Guideline(show_path(path), text[:size], source.scope)
        return tuple(guideline for _, guideline in sorted(kept.values(), key=lambda pair: pair[0]))

    def _find_sources(self, folder: str) -> list[_Source]:
        sources = [
            _Source(path, folder, name in _FOR_REVIEWS)
            for name in (*_FOR_REVIEWS, *_FOR_AGENTS)
            if (path := join(folder, name)) in self._tree.entries or self._is_file(path)
        ]
        for rules, ending in _RULE_FOLDERS.items():
            if self._links.resolve(place := join(folder, rules)) is None:
                self._note(f"{show_path(place)} was not used: its link leads to no folder of the repository.")
            for path in self._links.files_under(place):
                if path.endswith(ending):
                    sources += self._scoped(path, folder)
        return sources

    def _scoped(self, path: str, folder: str) -> Iterator[_Source]:
        content = self._content(path)
        globs = scope_of(path, content.front) if content else ()
        try:
            patterns = patterns_of(globs)
        except ValueError:
            self._note(f"{show_path(path)} was applied to every file, because its globs cannot be read.")
            patterns = list(EVERYTHING)
        if patterns in (["*"], ["**"], ["**/*"]):
            yield _Source(path, folder, False)
        elif patterns:
            yield _Source(path, folder, False, one_line(", ".join(globs), 300), patterns)

    def _is_file(self, path: str) -> bool:
        return self._links.resolve(path) in self._tree.entries

    def _read(self, path: str) -> _Content | None:
        real = self._links.resolve(path)
        if real is None or real not in self._tree.entries:
            reason = "its link leads to no file of the repository"
        elif real == CONVENTIONS:
            return None  # Each convention has its own paths, and reviewers must not see what to stop raising.
        elif self._masker.withholds(real):
            reason = "it is a secret file, or a link to one"
        elif (text := self._tree.obtainable_text(real)) is None:
            reason = "it is not text, or its content is not in this clone"
        else:
            front, body = split_front_matter(self._masker.mask(text, real))
            return _Content(real, front, body.strip())
        self._note(f"{show_path(path)} was not used as a guideline: {reason}.")
        return None

    def _follow_imports(self, start: str) -> list[tuple[int, str, str]]:
        """The depth, path and text of a file and of all that it imports, each once."""
        found, seen, waiting = [], set(), [(0, start)]
        for depth, path in waiting:
            if not (content := self._content(path)) or content.real_path in seen or not content.text:
                continue
            seen.add(content.real_path)
            found.append((depth, path, content.text))
            for name in imports_in(content.text[:MAX_TOTAL]):
                # A linked file's imports may be written from either of its places.
                places = (self._links.resolve(join(dirname(at), name)) for at in (content.real_path, path))
                target = next((place for place in places if place and place in self._tree.entries), None)
                if target and depth < _MAX_IMPORT_DEPTH:
                    waiting.append((depth + 1, target))
                elif target not in seen and (target or _SURELY_A_PATH.search(name)):
                    reason = "nested too deeply" if target else "no file of the trusted commit"
                    self._note(f"{show_path(path)} imports {one_line(name, 200)}, which is {reason}.")
        return found

    def _note(self, note: str) -> None:
        self._problems[note] = None


def merged(guidelines: Iterable[Guideline]) -> list[Guideline]:
    """Each text once, for a prompt on several files. Its path names each file that has it, and its scope."""
    labels: dict[str, dict[str, None]] = {}
    for guideline in guidelines:
        label = f"{guideline.path} (for {guideline.scope})" if guideline.scope else guideline.path
        labels.setdefault(guideline.text, {})[label] = None
    return [Guideline(", ".join(names), text) for text, names in labels.items()]
