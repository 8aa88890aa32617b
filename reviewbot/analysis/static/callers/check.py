"""Which files a change may have broken, and the matches in them."""

from collections.abc import Iterator, Sequence

from reviewbot.analysis.paths import is_fixture
from reviewbot.analysis.static.callers.altered import altered_names, module_name
from reviewbot.analysis.static.callers.broken_uses import Break, Uses, guard_of
from reviewbot.analysis.static.callers.modules import INIT
from reviewbot.analysis.static.callers.trees import Trees
from reviewbot.analysis.static.catalog import Catalog
from reviewbot.analysis.static.rule import Match
from reviewbot.analysis.syntax import lines_of
from reviewbot.core.change import Codebase, SourceFile
from reviewbot.core.text import show_path


class CallerCheck:
    """Is shown each changed file in turn, and then finds what they broke."""

    def __init__(self, files: Sequence[SourceFile], codebase: Codebase) -> None:
        self._trees = Trees(files, codebase)
        self._defined: set[str] = set()
        # Dropping `import os` matters only to a file that got `os` from this module, and so names it.
        self._passed_on: dict[str, set[str]] = {}
        self._renamed: list[str] = []

    def note(self, file: SourceFile) -> None:
        trees, path = self._trees, file.change.old_path
        if path.endswith(".py") and file.change.status != "added":
            trees.make_room()
            for name, own in altered_names(file, trees.old, trees.new).items():
                (self._defined if own else self._passed_on.setdefault(path, set())).add(name)
            if file.change.status == "renamed":
                self._renamed.append(file.path)

    def matches(self, catalog: Catalog) -> Iterator[Match]:
        seen = set()
        for path, found in self._breaks():
            rule, guard = catalog.coded("python", found.rule), guard_of(found)
            place = (path, found.node.range().start.index, found.name)
            if rule and rule.covers(path) and guard != "expected" and place not in seen:
                seen.add(place)
                values = {"NAME": found.name, "SOURCE": show_path(found.source), "DETAIL": found.detail}
                doubtful, cause = found.doubtful or guard == "conditional", f"{found.source}:{found.name}"
                yield Match(rule, path, lines_of(found.node), found.node.text(), values, doubtful, cause)

    def _breaks(self) -> Iterator[tuple[str, Break]]:
        trees, searched = self._trees, set(self._defined)
        suspects = _suspects(self._renamed, self._defined, self._passed_on, trees)
        while suspects:
            further: set[str] = set()
            for path, words in sorted(suspects.items()):
                trees.make_room()
                uses = Uses(trees, path, words)
                yield from ((path, found) for found in uses.breaks())
                further.update(uses.other_names())
            suspects = _suspects([], further - searched, {}, trees)
            searched |= further


def _suspects(
    renamed: list[str], defined: set[str], passed_on: dict[str, set[str]], trees: Trees
) -> dict[str, set[str]]:
    """The files that may be broken, each with the names to look for in it."""
    suspects = {path: set(defined) for path in renamed}
    if defined:
        suspects |= {path: set(defined) for path in trees.codebase.files_with(defined)}
    if passed_on:
        modules = {source: module_name(source) for source in passed_on}
        importers = set(trees.codebase.files_with(set(modules.values())))
        for path in trees.codebase.files_with({name for names in passed_on.values() for name in names}):
            text = (trees.new.read(path) or "") if path in importers and path.endswith(".py") else ""
            named = {name for name in set(modules.values()) if name in text}
            for source, names in passed_on.items():
                within = source.endswith(INIT) and path.startswith(source.removesuffix(INIT))
                if within or modules[source] in named:
                    suspects.setdefault(path, set()).update(names)
    return {path: words for path, words in suspects.items() if path.endswith(".py") and not is_fixture(path)}
