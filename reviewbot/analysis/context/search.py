"""Searches the codebase once for all the words of a change, and indexes the files by word."""

import re
from collections import defaultdict
from collections.abc import Mapping

from reviewbot.analysis.context.language_families import family_of
from reviewbot.analysis.context.resolve import shared_depth
from reviewbot.analysis.context.scanned_file import ScannedFile, occurrences
from reviewbot.core.change import Codebase

_MAX_CHARACTERS = 1_000_000
_VENDORED_OR_GENERATED = re.compile(
    r"(?i)(^|/)(node_modules|vendor|third_party|dist|__snapshots__)/|[.-](min\.js|lock|lock\.\w+|sum|map|snap|svg)$"
)
_PROSE = re.compile(r"(?i)\.(md|mdx|markdown|rst|adoc|txt|po|pot)$|(^|/)(license|changelog|readme)$")
# As for git, a word is ASCII letters, digits and underscores.
_SEPARATORS = bytes(c if chr(c).isascii() and (chr(c).isalnum() or chr(c) == "_") else 32 for c in range(256))


def is_prose(path: str) -> bool:
    return _PROSE.search(path) is not None


class Search:
    """The files that hold each word. They are the same whichever other words are searched for."""

    def __init__(
        self, codebase: Codebase, words: Mapping[str, set[str]], known: Mapping[str, ScannedFile]
    ) -> None:
        """Runs the search. `words` are keyed by language family; those under "" apply to every file."""
        self._found: dict[str, list[ScannedFile]] = defaultdict(list)
        everything = set[str]().union(*words.values())
        plain = {word.encode(): word for word in everything if word.isascii() and word.isidentifier()}
        wanted, others = frozenset(plain), everything - set(plain.values())
        for path in sorted(codebase.files_with(sorted(everything))) if everything else ():
            family = family_of(path)
            if not (words.get("") or (family and words.get(family.name))):
                continue
            if is_prose(path) or _VENDORED_OR_GENERATED.search(path):
                continue
            source = known.get(path) or ScannedFile(path, codebase.text(path) or "")
            if len(source.text) > _MAX_CHARACTERS:
                continue
            tokens = source.text.encode(errors="replace").translate(_SEPARATORS).split()
            for token in wanted.intersection(tokens):
                self._found[plain[token]].append(source)
            for word in others:
                if next(occurrences(source.text, word), None) is not None:
                    self._found[word].append(source)

    def sources(self, words: list[str], near: ScannedFile) -> list[ScannedFile]:
        """The files that hold any of the words and that `near` can call, nearest first, `near` among them."""
        found = {source.path: source for word in words for source in self._found.get(word, ())}
        found.pop(near.path, None)
        reachable = (path for path, source in found.items() if near.language in ("", source.language))
        nearest = sorted(reachable, key=lambda path: (-shared_depth(near.path, path), path))
        return [near, *(found[path] for path in nearest)]
