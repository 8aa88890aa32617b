"""Which files a change may have broken, and the matches in them."""

from collections.abc import Iterator, Sequence

from reviewbot.analysis.paths import is_fixture, is_python
from reviewbot.analysis.static.callers.altered import altered_names, module_name
from reviewbot.analysis.static.callers.broken_uses import BrokenUse, Uses, guard_of
from reviewbot.analysis.static.callers.modules import INIT
from reviewbot.analysis.static.callers.trees import Trees
from reviewbot.analysis.static.catalog import Catalog
from reviewbot.analysis.static.rule import RuleMatch
from reviewbot.analysis.syntax import lines_of
from reviewbot.core.change import Codebase, SourceFile
from reviewbot.core.text import show_path


class CallerCheck:
    """Finds the Python code that a change broke. Call `visit` for each changed file, then `matches`."""

    def __init__(self, files: Sequence[SourceFile], codebase: Codebase) -> None:
        self._trees = Trees(files, codebase)
        self._defined: set[str] = set()
        # Dropping `import os` matters only to a file that got `os` from this module, and so names it.
        self._reexported: dict[str, set[str]] = {}
        self._renamed: list[str] = []

    def visit(self, file: SourceFile) -> None:
        trees, path = self._trees, file.change.old_path
        if path.endswith(".py") and file.change.status != "added":
            trees.limit_memory()
            for name, own in altered_names(file, trees.old, trees.new).items():
                (self._defined if own else self._reexported.setdefault(path, set())).add(name)
            if file.change.status == "renamed":
                self._renamed.append(file.path)

    def matches(self, catalog: Catalog) -> Iterator[RuleMatch]:
        seen = set()
        for path, found in self._breaks():
            rule, guard = catalog.coded_rule("python", found.rule), guard_of(found)
            place = (path, found.node.range().start.index, found.name)
            if rule and rule.covers(path) and guard != "expected" and place not in seen:
                seen.add(place)
                values = {"NAME": found.name, "SOURCE": show_path(found.source), "DETAIL": found.detail}
                doubtful, cause = found.doubtful or guard == "conditional", f"{found.source}:{found.name}"
                yield RuleMatch(rule, path, lines_of(found.node), found.node.text(), values, doubtful, cause)

    def _breaks(self) -> Iterator[tuple[str, BrokenUse]]:
        trees, searched = self._trees, set(self._defined)
        to_check = _files_to_check(self._renamed, self._defined, self._reexported, trees)
        while to_check:
            further: set[str] = set()
            for path, words in sorted(to_check.items()):
                trees.limit_memory()
                uses = Uses(trees, path, words)
                yield from ((path, found) for found in uses.breaks())
                further.update(uses.other_names())
            to_check = _files_to_check([], further - searched, {}, trees)
            searched |= further


def _files_to_check(
    renamed: list[str], defined: set[str], reexported: dict[str, set[str]], trees: Trees
) -> dict[str, set[str]]:
    """The files that may be broken, each with the names to look for in it."""
    to_check = {path: set(defined) for path in renamed}
    if defined:
        to_check |= {path: set(defined) for path in trees.codebase.files_with(defined, is_python)}
    if reexported:
        modules = {source: module_name(source) for source in reexported}
        importers = set(trees.codebase.files_with(set(modules.values()), is_python))
        for path in trees.codebase.files_with(
            {name for names in reexported.values() for name in names}, is_python
        ):
            text = (trees.new.read(path) or "") if path in importers else ""
            named = {name for name in set(modules.values()) if name in text}
            for source, names in reexported.items():
                within = source.endswith(INIT) and path.startswith(source.removesuffix(INIT))
                if within or modules[source] in named:
                    to_check.setdefault(path, set()).update(names)
    return {path: words for path, words in to_check.items() if path.endswith(".py") and not is_fixture(path)}
