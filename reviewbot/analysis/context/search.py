"""Searches the codebase once for all the words of a change, and indexes the files by word."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from reviewbot.analysis.context.language_families import family_of
from reviewbot.analysis.context.resolve import shared_depth
from reviewbot.analysis.context.scanned_file import ScannedFile, occurrences
from reviewbot.core.change import Codebase
from reviewbot.core.filetypes import is_asset

_MAX_CHARACTERS = 1_000_000
_VENDORED_OR_GENERATED = re.compile(
    r"(?i)(^|/)(node_modules|vendor|third_party|dist|__snapshots__)/|[.-](min\.js|lock|lock\.\w+|sum|map|snap|svg)$"
)
_PROSE = re.compile(r"(?i)\.(md|mdx|markdown|rst|adoc|txt|po|pot)$|(^|/)(license|changelog|readme)$")


def is_prose(path: str) -> bool:
    return _PROSE.search(path) is not None


class _UnreadFile(ScannedFile):
    """A file that is read only when its text is needed, which for most matches is never."""

    def __init__(self, path: str, codebase: Codebase) -> None:
        super().__init__(path, "")
        del self.text
        self._codebase = codebase

    @cached_property
    def text(self) -> str:  # type: ignore[override]
        text = self._codebase.text(self.path) or ""
        return text if len(text) <= _MAX_CHARACTERS else ""


class Search:
    """The files that hold each word. They are the same whichever other words are searched for."""

    def __init__(
        self, codebase: Codebase, words: Mapping[str, set[str]], known: Mapping[str, ScannedFile]
    ) -> None:
        """Runs the search. `words` are keyed by language family; those under "" apply to every file."""
        self._found: dict[str, list[ScannedFile]] = defaultdict(list)

        def is_searched(path: str) -> bool:
            family = family_of(path)
            wanted = not is_asset(path) if words.get("") else family and words.get(family.name)
            return bool(wanted) and not is_prose(path) and not _VENDORED_OR_GENERATED.search(path)

        everything = set[str]().union(*words.values())
        plain = {word for word in everything if word.isascii() and word.isidentifier()}
        for path, held in codebase.files_with(everything, is_searched).items() if everything else ():
            source = known.get(path)
            if source is None or len(source.text) > _MAX_CHARACTERS:
                source = _UnreadFile(path, codebase)
            for word in held:
                if word in plain or next(occurrences(source.text, word), None) is not None:
                    self._found[word].append(source)

    def sources(self, words: list[str], near: ScannedFile) -> list[ScannedFile]:
        """The files that hold any of the words and that `near` can call, nearest first, `near` among them."""
        found = {source.path: source for word in words for source in self._found.get(word, ())}
        found.pop(near.path, None)
        reachable = (path for path, source in found.items() if near.language in ("", source.language))
        nearest = sorted(reachable, key=lambda path: (-shared_depth(near.path, path), path))
        return [near, *(found[path] for path in nearest)]
