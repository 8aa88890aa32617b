"""Remembers which words each file holds, so that a search reads only the files that are new."""

from array import array
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from zlib import crc32

from reviewbot.storage.data_file import load_data, save_data

_FILE_NAME = "words.index"
# As for git, a word is ASCII letters, digits and underscores.
_SEPARATORS = bytes(c if chr(c).isascii() and (chr(c).isalnum() or chr(c) == "_") else 32 for c in range(256))


class WordIndex:
    """The checksums of the words in each text, by a key that names the text. Losing it costs only time."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / _FILE_NAME
        self._checksums: dict[str, bytes] = load_data(self._path) or {}

    def __contains__(self, key: str) -> bool:
        return key in self._checksums

    def add(self, key: str, text: str) -> None:
        self._checksums[key] = array("I", _checksums(text)).tobytes()

    def save(self, current: Collection[str]) -> None:
        """Stores the index. Once most of its keys are not `current`, those are dropped."""
        if len(self._checksums) > 2 * len(current):
            self._checksums = {key: self._checksums[key] for key in current if key in self._checksums}
        save_data(self._path, self._checksums)

    def search(self, terms: Collection[str], keys: Collection[str]) -> dict[str, set[str]]:
        """The terms that each text may hold: those of whose words it has all. Other texts are left out."""
        words: dict[int, str] = {}
        phrases: dict[str, set[int]] = {}
        for term in terms:
            own = _checksums(term)
            if len(own) == 1 and own.isdisjoint(words):
                words[own.pop()] = term
            else:
                phrases[term] = own
        wanted = set(words).union(*phrases.values())
        found: dict[str, set[str]] = defaultdict(set)
        for key in keys:
            held = wanted.intersection(memoryview(self._checksums[key]).cast("I"))
            hits = [words[checksum] for checksum in held if checksum in words]
            if hits := hits + [phrase for phrase, own in phrases.items() if own <= held]:
                found[key].update(hits)
        return found


def _checksums(text: str) -> set[int]:
    return set(map(crc32, set(text.encode(errors="replace").translate(_SEPARATORS).split())))
