"""Keeps the overviews that models have written, and picks those that describe the change as it is now."""

from collections.abc import Iterable, Mapping

from reviewbot.core.change import SourceFile
from reviewbot.core.model import Model, digest
from reviewbot.core.overview import WrittenOverview
from reviewbot.core.text import squeeze
from reviewbot.storage.cache import Cache


class _Reference(Model):
    """The cache key of the latest overview that describes one file's edits."""

    key: str


class OverviewStore:
    """The overviews of one change. Each is found through any file whose edits it describes."""

    def __init__(
        self, changed: Mapping[str, SourceFile], cache: Cache, language: str, given: Iterable[WrittenOverview]
    ) -> None:
        """`given` holds overviews that were stored elsewhere, such as on a pull request."""
        self.edits = {path: edits_digest(file) for path, file in changed.items()}
        self._cache = cache
        self._keys = {path: digest("overview", language, path, edits) for path, edits in self.edits.items()}
        references = cache.get(self._keys.values(), _Reference).values()
        cached = cache.get(sorted({reference.key for reference in references}), WrittenOverview)
        # An overview that is mostly about other files belongs to another change that shares an edit.
        self._written = [
            overview
            for overview in (*cached.values(), *given)
            if 2 * len(overview.edits.keys() & self.edits.keys()) >= len(overview.edits)
        ]

    def add(self, overview: WrittenOverview) -> None:
        key = digest("overview", overview.model_dump())
        references = {self._keys[path]: _Reference(key=key) for path in self._described(overview)}
        self._cache.put({key: overview, **references})
        self._written.insert(0, overview)

    def current(self) -> list[WrittenOverview]:
        """Returns the fewest overviews that describe the files, the one that describes most coming first."""
        chosen, described = [], set[str]()
        for overview in sorted(self._written, key=self._rank):
            if new := self._described(overview) - described:
                chosen.append(overview)
                described |= new
        return chosen

    def _rank(self, overview: WrittenOverview) -> tuple[int, int, list[str]]:
        described = self._described(overview)
        return -len(described), len(overview.edits), sorted(described)

    def _described(self, overview: WrittenOverview) -> set[str]:
        return {path for path, edits in overview.edits.items() if self.edits.get(path) == edits}


def edits_digest(file: SourceFile) -> str:
    """A digest of the removed and added lines, which a rebase that only moves them does not alter."""
    sides = ((file.old_lines, file.change.removed), (file.new_lines, file.change.added))
    texts = ("".join(text for n, text in enumerate(lines, 1) if n in edited) for lines, edited in sides)
    return digest(*map(squeeze, texts))[:10]
