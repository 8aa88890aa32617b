"""The base commit's AGENTS.md, CLAUDE.md and REVIEW.md, for the files that they cover."""

from dataclasses import dataclass
from posixpath import dirname, join

from reviewbot.git.objects import Tree
from reviewbot.masking.masker import Masker

NAMES = ("REVIEW.md", "AGENTS.md", "CLAUDE.md")
MAX_CHARACTERS = 16_000


@dataclass(frozen=True)
class Guideline:
    path: str
    text: str


class Guidelines:
    """Reads guideline files from the trusted commit, masked and cut to `MAX_CHARACTERS`."""

    def __init__(self, trusted: Tree, masker: Masker) -> None:
        self.notes: list[str] = []
        self._tree = trusted
        self._masker = masker
        self._by_folder: dict[str, tuple[Guideline, ...]] = {}

    def covering(self, path: str) -> tuple[Guideline, ...]:
        """Returns the guidelines for a file, from the root's down to those of its own folder."""
        folder = dirname(path)
        if folder not in self._by_folder:
            found = list(self.covering(folder)) if folder else []
            for name in NAMES:
                guideline = self._read(join(folder, name))
                if guideline and all(guideline.text != other.text for other in found):
                    found.append(guideline)
            self._by_folder[folder] = tuple(found)
        return self._by_folder[folder]

    def _read(self, path: str) -> Guideline | None:
        text = self._masker.mask(self._tree.obtainable_text(path) or "", path).strip()
        if len(text) > MAX_CHARACTERS:
            self.notes.append(f"Reviewers were given the first {MAX_CHARACTERS:,} characters of {path}.")
        return Guideline(path, text[:MAX_CHARACTERS]) if text else None
