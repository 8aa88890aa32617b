"""Uses that work against the old tree and fail against the new one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from posixpath import dirname, join
from typing import Literal

from ast_grep_py import SgNode

from reviewbot.analysis.static.callers.altered import module_name
from reviewbot.analysis.static.callers.modules import INIT, Module
from reviewbot.analysis.static.callers.resolver import Missing, Referent, ResolvedDefinition, is_class
from reviewbot.analysis.static.callers.scopes import IMPORTS, Import, imports
from reviewbot.analysis.static.callers.signatures import call_error
from reviewbot.analysis.static.callers.trees import Trees
from reviewbot.analysis.syntax import lines_of, text_of

REMOVED, SIGNATURE_CHANGED = "py-removed-but-used", "py-call-no-longer-fits"
_EXPECTS = re.compile(r"(\braises\w*|\bassert_?[rR]aises\w*|\bsuppress)\(")
# What a broken use raises, by its kind of node. Any other kind is part of an import.
_RAISED = {"call": "TypeError", "attribute": "AttributeError", "identifier": "NameError"}
_IMPORT_ERROR = "(Import|ModuleNotFound)Error"
_GUARD = re.compile(r"hasattr|TYPE_CHECKING|version|PY[23]|\bFalse\b|signature")


@dataclass(frozen=True)
class BrokenUse:
    """An import, call or attribute that the change broke, with the id of the rule that reports it."""

    rule: str
    node: SgNode
    name: str
    # The file that held the definition.
    source: str
    detail: str = ""
    doubtful: bool = False


class Uses:
    """One file's uses of the altered names."""

    def __init__(self, trees: Trees, path: str, words: set[str]) -> None:
        self._trees = trees
        self._module = trees.new.module(path)
        self._file = trees.changed.get(path)
        # The same code, as it would have resolved before the change.
        self._before = Module(self._file.change.old_path if self._file else path, self._module.text)
        self._words = words & set(re.findall(r"\w+", self._module.text))

    def breaks(self) -> Iterator[BrokenUse]:
        module, words = self._module, self._words
        if not words and self._before.path == module.path:
            return
        for statement in module.root.find_all(any=[{"kind": kind} for kind in IMPORTS]):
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
            if parent and parent.kind() == "attribute" and parent.field("attribute") == node:
                yield from self._use(parent, node.text())
            else:
                yield from self._use(node, node.text())

    def other_names(self) -> Iterator[str]:
        """Further names for the altered ones: a package's aliases, and classes that inherit `__init__`."""
        module = self._module
        for name, (bound, *_) in module.names.items() if self._words else ():
            if isinstance(bound, Import):
                if bound.name in self._words and bound.name != name and module.path.endswith(INIT):
                    yield name
            elif (
                self._words.intersection(re.findall(r"(\w+)\s*[,)]", text_of(bound, "superclasses")))
                and "def __init__" not in bound.text()
            ):
                yield name

    def _import(self, statement: SgNode, binding: Import, node: SgNode) -> Iterator[BrokenUse]:
        trees = self._trees
        plain = statement.kind() == "import_statement"
        name = text_of(node, "name") or node.text() if plain else binding.module
        was = trees.old.find(name, self._before.path)
        if was and not trees.new.find(name, self._module.path):
            moved_away = name.startswith(".") and self._before.path != self._module.path
            if moved_away or trees.is_gone(was):
                # Where a whole package is gone, or the import is new, an installed package may provide it.
                installed = trees.lost_package(name, was) or ("." not in name and self._is_added(node))
                place = statement.field("module_name") or node
                yield BrokenUse(REMOVED, place, name, was.path, doubtful=installed)
        elif binding.name:
            now = trees.now.imported(self._module, binding)
            if now and not isinstance(now, Missing):
                return
            before = trees.was.imported(self._before, binding)
            # The resolver cannot tell that a plain folder, or a package importing from itself, lacks a name.
            submodule = now is None and (was is None or was.path == self._before.path)
            if submodule and isinstance(before, Module) and trees.new.read(before.path) is None:
                now = Missing(before, binding.name)
            dotted = f"{name}.{binding.name}"
            for found in self._missing(node, now, before):
                installed = isinstance(before, Module) and trees.lost_package(dotted, before)
                yield replace(found, doubtful=found.doubtful or installed)

    def _use(self, use: SgNode, name: str) -> Iterator[BrokenUse]:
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
        elif is_called and isinstance(now, ResolvedDefinition) and (signature := trees.now.signature(now)):
            error = call_error(signature, parent)
            if error and (self._is_added(parent) or self._fitted(use, parent, now)):
                detail = f"{name}{str(signature).replace('=Ellipsis', '=...')}: {error}"
                overridable = use.text().startswith(("self.", "cls.")) and trees.definitions(name) > 1
                yield BrokenUse(
                    SIGNATURE_CHANGED, parent, text_of(now.node, "name"), now.module.path, detail, overridable
                )

    def _earlier(self, use: SgNode, now: ResolvedDefinition | Missing) -> Referent:
        """What the use referred to before. A definition in this very file is looked up in its old version."""
        trees, owner = self._trees, use.field("object")
        home = now.owner if isinstance(now, Missing) else now
        if not isinstance(home, ResolvedDefinition) or home.module is not self._module:
            return trees.was.expression(self._before, use)
        old = trees.old.module(self._before.path)
        holder = trees.now.expression(self._module, owner)
        if not isinstance(holder, ResolvedDefinition):
            return trees.was.member(old, use.text())
        found = trees.was.member(old, text_of(holder.node, "name"))
        if not isinstance(found, ResolvedDefinition):
            return None
        same = ResolvedDefinition(old, found.node, holder.instance)
        return trees.was.member(same, text_of(use, "attribute"))

    def _fitted(self, use: SgNode, call: SgNode, now: ResolvedDefinition) -> bool:
        before = self._earlier(use, now)
        signature = self._trees.was.signature(before)
        if signature is None:
            # A call without arguments most likely fitted whichever constructor the class inherited.
            return is_class(before) and text_of(call, "arguments") == "()"
        return call_error(signature, call) is None

    def _missing(self, node: SgNode, now: Referent, before: Referent) -> Iterator[BrokenUse]:
        if not isinstance(now, Missing) or before is None or isinstance(before, Missing):
            return
        if isinstance(before, Module) and not self._trees.is_gone(before):
            return
        if isinstance(now.owner, Module):
            source = before.path if isinstance(before, Module) else now.owner.path
            if node.kind() == "identifier" and isinstance(before, ResolvedDefinition):
                source = before.module.path  # The name came through a star import.
            stem = join(dirname(now.owner.path), now.name)
            compiled = any(self._trees.new.read(stem + ending) is not None for ending in (".pyx", ".pyi"))
            patched = node.kind() == "attribute" and self._trees.is_assigned(now.name)
            yield BrokenUse(REMOVED, node, now.name, source, doubtful=compiled or patched)
        elif isinstance(before, ResolvedDefinition) and not self._trees.is_assigned(now.name):
            # A subclass, or a class that uses this one as a mixin, may still define the name.
            supplied = node.text().startswith(("self.", "cls.")) and self._trees.definitions(now.name) > 0
            name = f"{text_of(now.owner.node, 'name')}.{now.name}"
            yield BrokenUse(REMOVED, node, name, before.module.path, doubtful=supplied)

    def _is_added(self, node: SgNode) -> bool:
        return self._file is not None and not self._file.change.added.isdisjoint(lines_of(node))


def guard_of(found: BrokenUse) -> Literal["expected", "conditional"] | None:
    """Whether the code around a use expects it to fail, or may never reach it."""
    error = _RAISED.get(found.node.kind(), _IMPORT_ERROR)
    if found.node.kind() == "attribute" and found.name == module_name(found.source):
        error = f"({error}|{_IMPORT_ERROR})"  # The import above a missing module's use fails first.
    doubtful, inner = False, found.node
    for outer in found.node.ancestors():
        kind, in_body = outer.kind(), inner == outer.field("body")
        if kind == "try_statement" and in_body:
            handler = rf"except(\s*:|[^:]*{error})"
            if any(re.match(handler, clause.text()) for clause in outer.named_children()):
                return "expected"
        elif (
            kind == "with_statement" and in_body and _EXPECTS.search(head := outer.named_children()[0].text())
        ):
            if re.search(rf"\b({error}|(Base)?Exception)\b", head):
                return "expected"
            doubtful = True  # The `with` statement may name the error through a variable.
        elif kind in ("except_clause", "type") or _GUARD.search(text_of(outer, "condition")):
            doubtful = True
        inner = outer
    return "conditional" if doubtful else None
