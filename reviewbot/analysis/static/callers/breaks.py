"""Uses that work against the old tree and fail against the new one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from posixpath import dirname, join

from ast_grep_py import SgNode

from reviewbot.analysis.static.callers.altered import altered_names, module_name
from reviewbot.analysis.static.callers.modules import INIT, Module
from reviewbot.analysis.static.callers.resolver import Definition, Missing, Target
from reviewbot.analysis.static.callers.scopes import Import, imports, text_of
from reviewbot.analysis.static.callers.signatures import misfit
from reviewbot.analysis.static.callers.trees import Trees
from reviewbot.analysis.static.catalog import Catalog
from reviewbot.analysis.static.paths import is_fixture
from reviewbot.analysis.static.patterns import lines_of
from reviewbot.analysis.static.rule import Match
from reviewbot.core.change import Codebase, SourceFile
from reviewbot.core.text import show_path

REMOVED, RESIGNED = "py-removed-but-used", "py-call-no-longer-fits"
_EXPECTED = re.compile(r"raises|assertRaises|suppress")
_HANDLED = re.compile(r"except(\s*:|[^:]*(Import|ModuleNotFound|Attribute|Type)Error)")
_GUARD = re.compile(r"hasattr|TYPE_CHECKING|version|PY[23]|\bFalse\b|signature")


@dataclass(frozen=True)
class Break:
    rule: str
    node: SgNode
    name: str
    # The file that held the definition.
    source: str
    detail: str = ""
    doubtful: bool = False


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
        trees = self._trees
        for path, words in sorted(_suspects(self._renamed, self._defined, self._passed_on, trees).items()):
            trees.make_room()
            for found in _Uses(trees, path, words).breaks():
                rule, guard = catalog.coded("python", found.rule), _guard(found.node)
                if rule and rule.covers(path) and guard != "expected":
                    values = {"NAME": found.name, "SOURCE": show_path(found.source), "DETAIL": found.detail}
                    doubtful, cause = found.doubtful or guard == "conditional", f"{found.source}:{found.name}"
                    yield Match(rule, path, lines_of(found.node), found.node.text(), values, doubtful, cause)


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


class _Uses:
    """One file's uses of the altered names."""

    def __init__(self, trees: Trees, path: str, words: set[str]) -> None:
        self._trees = trees
        self._module = trees.new.module(path)
        self._file = trees.changed.get(path)
        # The same code, as it would have resolved before the change.
        self._before = Module(self._file.change.old_path if self._file else path, self._module.text)
        self._words = words & set(re.findall(r"\w+", self._module.text))

    def breaks(self) -> Iterator[Break]:
        module, words = self._module, self._words
        if not words and self._before.path == module.path:
            return
        for statement in module.root.find_all(
            any=[{"kind": "import_statement"}, {"kind": "import_from_statement"}]
        ):
            # A move changes what the file's own relative imports mean.
            if self._before.path != module.path or not words.isdisjoint(re.findall(r"\w+", statement.text())):
                for alias, binding, node in imports(statement):
                    yield from self._import(statement, binding, node)
                    if binding.name in words:
                        words.add(alias)
        if not words:
            return
        for node in module.root.find_all(kind="identifier", regex=f"^({'|'.join(sorted(words))})$"):
            parent = node.parent()
            use = (
                parent
                if parent and parent.kind() == "attribute" and parent.field("attribute") == node
                else node
            )
            yield from self._use(use, node.text())

    def _import(self, statement: SgNode, binding: Import, node: SgNode) -> Iterator[Break]:
        trees = self._trees
        plain = statement.kind() == "import_statement"
        name = text_of(node, "name") or node.text() if plain else binding.module
        was = trees.old.find(name, self._before.path)
        if was and not trees.new.find(name, self._module.path):
            moved_away = name.startswith(".") and self._before.path != self._module.path
            if moved_away or (trees.new.read(was.path) is None and trees.is_gone(was)):
                # Where a whole package left, or the import is new, an installed one of that name may answer.
                installed = trees.lost_package(name, was) or ("." not in name and self._is_added(node))
                yield Break(
                    REMOVED, statement.field("module_name") or node, name, was.path, doubtful=installed
                )
        elif binding.name:
            now = trees.now.imported(self._module, binding)
            if now and not isinstance(now, Missing):
                return
            before = trees.was.imported(self._before, binding)
            if (
                now is None
                and was is None
                and isinstance(before, Module)
                and trees.new.read(before.path) is None
            ):
                now = Missing(before, binding.name)
            for found in self._missing(node, now, before):
                installed = isinstance(before, Module) and trees.lost_package(
                    f"{name}.{binding.name}", before
                )
                yield replace(found, doubtful=found.doubtful or installed)

    def _use(self, use: SgNode, name: str) -> Iterator[Break]:
        parent = use.parent()
        if parent is None:
            return
        is_called = parent.kind() == "call" and parent.field("function") == use
        is_assigned = parent.kind() == "assignment" and parent.field("left") == use
        if is_assigned or not (is_called or use.kind() == "attribute"):
            return
        trees = self._trees
        now = trees.now.expression(self._module, use)
        if isinstance(now, Missing):
            yield from self._missing(use, now, self._earlier(use, now))
        elif (
            is_called and isinstance(now, Definition) and (signature := trees.now.signature(now)) is not None
        ):
            complaint = misfit(signature, parent)
            if complaint and (self._is_added(parent) or self._fitted(use, parent, now)):
                detail = f"{name}{str(signature).replace('=Ellipsis', '=...')}: {complaint}"
                overridable = use.text().startswith(("self.", "cls.")) and self._definitions(name) > 1
                yield Break(RESIGNED, parent, text_of(now.node, "name"), now.module.path, detail, overridable)

    def _earlier(self, use: SgNode, now: Definition | Missing) -> Target:
        """What the use referred to before. A definition in this very file is looked up in its old version."""
        trees, owner = self._trees, use.field("object")
        home = now.owner if isinstance(now, Missing) else now
        if not isinstance(home, Definition) or home.module is not self._module:
            return trees.was.expression(self._before, use)
        old = trees.old.module(self._before.path)
        holder = trees.now.expression(self._module, owner)
        if not isinstance(holder, Definition):
            return trees.was.member(old, use.text())
        found = trees.was.member(old, text_of(holder.node, "name"))
        same = Definition(old, found.node, holder.instance) if isinstance(found, Definition) else None
        return trees.was.member(same, text_of(use, "attribute"))

    def _fitted(self, use: SgNode, call: SgNode, now: Definition) -> bool:
        before = self._earlier(use, now)
        signature = self._trees.was.signature(before)
        if signature is None:
            # A class without `__init__` took no arguments.
            return isinstance(before, Definition) and before.is_class and text_of(call, "arguments") == "()"
        return misfit(signature, call) is None

    def _missing(self, node: SgNode, now: Target, before: Target) -> Iterator[Break]:
        if not isinstance(now, Missing) or before is None or isinstance(before, Missing):
            return
        if isinstance(before, Module) and (
            self._trees.new.read(before.path) is not None or not self._trees.is_gone(before)
        ):
            return
        if isinstance(now.owner, Module):
            source = before.path if isinstance(before, Module) else now.owner.path
            stem = join(dirname(now.owner.path), now.name)
            compiled = any(self._trees.new.read(stem + ending) is not None for ending in (".pyx", ".pyi"))
            patched = node.kind() == "attribute" and self._defined(rf"\.{now.name}\s*=[^=]", now.name) > 0
            yield Break(REMOVED, node, now.name, source, doubtful=compiled or patched)
        elif isinstance(before, Definition) and not self._defined(rf"\.{now.name}\s*(:.*)?=[^=]", now.name):
            # A subclass or a mixin's host may still supply it.
            supplied = node.text().startswith(("self.", "cls.")) and self._definitions(now.name) > 0
            name = f"{text_of(now.owner.node, 'name')}.{now.name}"
            yield Break(REMOVED, node, name, before.module.path, doubtful=supplied)

    def _definitions(self, name: str) -> int:
        return self._defined(rf"(?m)^[ \t]+((async )?def {name}\b|{name}\s*(:.*)?=[^=])", name)

    def _defined(self, pattern: str, name: str) -> int:
        texts = (
            self._trees.new.read(path)
            for path in self._trees.codebase.files_with([name])
            if path.endswith(".py")
        )
        return sum(len(re.findall(pattern, text or "")) for text in texts)

    def _is_added(self, node: SgNode) -> bool:
        return self._file is not None and not self._file.change.added.isdisjoint(lines_of(node))


def _guard(node: SgNode) -> str | None:
    """Whether the code around a use expects it to fail, or may never reach it."""
    guard, inner = None, node
    for outer in node.ancestors():
        kind = outer.kind()
        if kind == "try_statement" and inner == outer.field("body"):
            if any(_HANDLED.match(clause.text()) for clause in outer.named_children()):
                return "expected"
        elif kind == "with_statement" and _EXPECTED.search(outer.named_children()[0].text()):
            return "expected"
        elif kind in ("except_clause", "type") or _GUARD.search(text_of(outer, "condition")):
            guard = "conditional"
        inner = outer
    return guard
