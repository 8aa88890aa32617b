"""What the names in a Python module, class or function are bound to."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode

from reviewbot.analysis.syntax import text_of


@dataclass(frozen=True)
class Import:
    """What an import binds. `name` is None for the module itself. A relative `module` keeps its dots."""

    module: str
    name: str | None = None


# A node is a `def`, a `class`, a plain assignment, or some other statement that binds the name.
Binding = Import | SgNode
Bindings = dict[str, list[Binding]]

STAR = "*"
IMPORTS = ("import_statement", "import_from_statement")
_DEFINITIONS = ("function_definition", "class_definition")
_COMPOUND = re.compile(r"(if|for|while|try|with|match)_statement|block|\w+_clause|decorated_definition")


def bindings(body: SgNode) -> Bindings:
    """The names that a scope's statements bind. Star imports are listed under `STAR`."""
    found: Bindings = defaultdict(list)
    pending = body.named_children()[::-1]
    while pending:
        node = pending.pop()
        kind = node.kind()
        if kind in _DEFINITIONS:
            found[text_of(node, "name")].append(node)
        elif kind in IMPORTS:
            for name, binding, _ in imports(node):
                found[name].append(binding)
        elif _COMPOUND.fullmatch(kind):
            for name in _names(node.field("left")):
                found[name].append(node)
            pending += node.named_children()[::-1]
        else:
            for name, binder in _assigned(node):
                found[name].append(binder)
    return dict(found)


def imports(statement: SgNode) -> Iterator[tuple[str, Import, SgNode]]:
    """Each name that an import binds, with its meaning and the node that spells it."""
    source = "".join(text_of(statement, "module_name").split())
    if statement.named_children()[-1].kind() == "wildcard_import":
        yield STAR, Import(source), statement
    for node in statement.field_children("name"):
        alias = text_of(node, "alias")
        name = text_of(node, "name") if alias else node.text()
        if source:
            yield alias or name, Import(source, name), node
        else:
            top = name.partition(".")[0]
            yield alias or top, Import(name if alias else top), node


def _assigned(node: SgNode) -> Iterator[tuple[str, SgNode]]:
    kind, assignment = node.kind(), node.child(0)
    if kind == "expression_statement":
        while assignment and assignment.kind() in ("assignment", "augmented_assignment"):
            yield from ((name, assignment) for name in _names(assignment.field("left")))
            assignment = assignment.field("right")
    elif kind in ("global_statement", "nonlocal_statement", "case_pattern"):
        yield from ((name.text(), node) for name in node.find_all(kind="identifier"))
    elif kind == "type_alias_statement":
        yield text_of(node, "left").partition("[")[0], node
    text = node.text()
    if " as " in text or ":=" in text:
        targets = node.find_all(any=[{"kind": "as_pattern_target"}, {"kind": "named_expression"}])
        for target in targets:
            yield from ((name, target) for name in _names(target.field("name") or target))


def _names(target: SgNode | None) -> Iterator[str]:
    if target is None or target.kind() in ("attribute", "subscript"):
        return
    if target.kind() == "identifier":
        yield target.text()
    for child in target.named_children():
        yield from _names(child)


def decorators(definition: SgNode) -> list[str]:
    """The names of a definition's decorators, without their modules or arguments."""
    nodes = [node.text() for node in definition.prev_all() if node.kind() == "decorator"]
    return [text[1:].partition("(")[0].partition("#")[0].rpartition(".")[2].strip() for text in nodes]
