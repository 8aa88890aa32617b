"""What a Python expression refers to, followed through imports. Whatever is not sure is None."""

import builtins
from collections.abc import Iterator
from dataclasses import dataclass, replace
from inspect import Signature
from posixpath import join, split
from typing import TypeGuard

from ast_grep_py import SgNode

from reviewbot.analysis.static.callers.modules import INIT, Module, Modules
from reviewbot.analysis.static.callers.scopes import STAR, Binding, Bindings, Import, bindings, decorators
from reviewbot.analysis.static.callers.signatures import dataclass_signature, signature_of, without_receiver
from reviewbot.analysis.syntax import children_of, kind_of, text_of

_MAX_HOPS = 30


@dataclass(frozen=True)
class ResolvedDefinition:
    """A function or a class. `instance` marks an object of the class, or a method of such an object."""

    module: Module
    node: SgNode
    instance: bool = False


@dataclass(frozen=True)
class Missing:
    """`owner` surely has no `name`."""

    owner: Module | ResolvedDefinition
    name: str


@dataclass(frozen=True)
class Value:
    """A name that exists, but is bound to something that cannot be followed."""


Referent = Module | ResolvedDefinition | Missing | Value | None


def is_class(referent: Referent) -> TypeGuard[ResolvedDefinition]:
    return isinstance(referent, ResolvedDefinition) and referent.node.kind() == "class_definition"


class Resolver:
    """Resolves names exactly, since its findings may block. The resolver in `context` only ranks guesses."""

    def __init__(self, modules: Modules) -> None:
        self.modules = modules
        self._scopes: dict[tuple[Module, int], Bindings] = {}
        self._signatures: dict[Referent, Signature | None] = {}
        self._members: dict[tuple[Module, str], Referent] = {}

    def expression(self, module: Module, node: SgNode | None, hops: int = 0) -> Referent:
        if node is None or hops > _MAX_HOPS:
            return None
        if node.kind() == "identifier":
            return self._name(module, node, hops + 1)
        if node.kind() == "attribute":
            owner = self.expression(module, node.field("object"), hops + 1)
            return self.member(owner, text_of(node, "attribute"), hops + 1)
        if node.kind() == "call":
            made = self.expression(module, node.field("function"), hops + 1)
            if is_class(made) and not made.instance and self._is_plain(made):
                return replace(made, instance=True)
        return None

    def imported(self, module: Module, binding: Import, hops: int = 0) -> Referent:
        source = self.modules.find(binding.module, module.path)
        if binding.name is None:
            return source
        # The name is a submodule of a folder without `__init__.py`, or of the importing package itself.
        if source is None or source is module:
            dot = "" if binding.module.endswith(".") else "."
            return self.modules.find(f"{binding.module}{dot}{binding.name}", module.path)
        return self.member(source, binding.name, hops + 1)

    def member(self, owner: Referent, name: str, hops: int = 0) -> Referent:
        """What `owner.name` refers to."""
        if hops > _MAX_HOPS:
            return None
        if isinstance(owner, Module):
            if self._members.get((owner, name)) is None:
                self._members[owner, name] = self._module_member(owner, name, hops, set())
            return self._members[owner, name]
        if not is_class(owner):
            return None
        for base in self._class_and_bases(owner):
            if base is None:
                return None
            if bound := self._scope(base.module, base.node).get(name):
                # An attribute of the object hides a method of its class.
                hidden = f".{name} =" in owner.module.text
                found = Value() if hidden else self._bound(base.module, bound, hops)
                if isinstance(found, ResolvedDefinition) and not is_class(found):
                    return replace(found, instance=owner.instance)
                return found
            if "__getattr" in base.node.text() or "setattr(" in base.module.text or decorators(base.node):
                return None
        return Missing(owner, name)

    def signature(self, target: Referent) -> Signature | None:
        """The arguments that a call takes. It is cached, since one class may have thousands of calls."""
        if target not in self._signatures:
            self._signatures[target] = self._signature(target)
        return self._signatures[target]

    def _signature(self, target: Referent) -> Signature | None:
        if not isinstance(target, ResolvedDefinition):
            return None
        if is_class(target):
            if target.instance or not self._is_plain(target):
                return None
            if decorators(target.node) and "__init__" not in self._scope(target.module, target.node):
                return dataclass_signature(target.node)
            init = self.member(replace(target, instance=True), "__init__")
            return Signature() if isinstance(init, Missing) else self.signature(init)
        signature, marks = signature_of(target.node), decorators(target.node)
        bound = "classmethod" in marks or (target.instance and "staticmethod" not in marks)
        return without_receiver(signature) if signature and bound else signature

    def _is_plain(self, definition: ResolvedDefinition) -> bool:
        """Whether calling the class just runs `__init__`, as far as the tree shows."""
        return not any(
            "__new__" in self._scope(base.module, base.node)
            or "metaclass" in text_of(base.node, "superclasses")
            or set(decorators(base.node)) - {"dataclass", "final"}
            for base in self._class_and_bases(definition)
            if base
        )

    def _class_and_bases(self, definition: ResolvedDefinition) -> Iterator[ResolvedDefinition | None]:
        """The class and its ancestors. It ends with None where they are unknown, or more than one."""
        for _ in range(_MAX_HOPS):
            yield definition
            listed = children_of(definition.node, "superclasses")
            bases = [base for base in listed if base.text() not in ("object", "ABC")]
            if not bases:
                return
            base = self.expression(definition.module, bases[0], _MAX_HOPS // 2) if len(bases) == 1 else None
            if not is_class(base):
                break
            definition = base
        yield None

    def _module_member(self, module: Module, name: str, hops: int, seen: set[Module]) -> Referent:
        if bound := module.names.get(name):
            return self._bound(module, bound, hops)
        folder, file_name = split(module.path)
        if file_name == INIT and (child := self.modules.at(join(folder, name))):
            return child
        seen.add(module)
        for star in module.names.get(STAR, ()):
            source = self.modules.find(star.module, module.path) if isinstance(star, Import) else None
            if source in seen:
                continue
            found = source and self._module_member(source, name, hops + 1, seen)
            if not isinstance(found, Missing):
                return found
        return None if module.is_opaque else Missing(module, name)

    def _bound(self, module: Module, bound: list[Binding], hops: int) -> Referent:
        binding = bound[0]
        if any(other != binding for other in bound):
            return Value()
        if isinstance(binding, Import):
            found = self.imported(module, binding, hops + 1)
            # A broken import is reported where it stands, not at each use.
            return Value() if found is None or isinstance(found, Missing) else found
        if binding.kind() in ("function_definition", "class_definition"):
            return ResolvedDefinition(module, binding)
        left, right = binding.field("left"), binding.field("right")
        if (binding.kind(), kind_of(left), kind_of(right)) == ("assignment", "identifier", "call"):
            return self.expression(module, right, hops + 1) or Value()
        return Value()

    def _name(self, module: Module, node: SgNode, hops: int) -> Referent:
        name, in_function, inner = node.text(), False, node
        for scope in node.ancestors():
            kind = scope.kind()
            in_body, inner = inner == scope.field("body"), scope
            in_class_body = in_body and kind == "class_definition" and not in_function
            if kind.endswith(("_comprehension", "generator_expression")):
                clauses = (child for child in scope.named_children() if child.kind() == "for_in_clause")
                if any(name in _identifiers(clause.field("left")) for clause in clauses):
                    return None
            elif in_body and kind in ("function_definition", "lambda"):
                # A parameter's first identifier is its name. The others are in its type or default.
                if any(name in _identifiers(parameter)[:1] for parameter in children_of(scope, "parameters")):
                    return self._receiver(module, scope, name)
                in_function = True
                if kind != "lambda" and (bound := self._scope(module, scope).get(name)):
                    return self._bound(module, bound, hops)
            elif in_class_body and name in self._scope(module, scope):
                return None
        found = self.member(module, name, hops)
        if isinstance(found, Missing):
            # ruff reports an undefined name, unless a star import may have brought it.
            return found if STAR in module.names and not hasattr(builtins, name) else None
        # A package's submodules are not in its own scope.
        return None if isinstance(found, Module) and name not in module.names else found

    def _receiver(self, module: Module, method: SgNode, name: str) -> Referent:
        owner = next(up for up in method.ancestors() if up.kind() not in ("block", "decorated_definition"))
        if owner.kind() != "class_definition" or name not in ("self", "cls"):
            return None
        if name in self._scope(module, method) or (name == "cls" and "classmethod" not in decorators(method)):
            return None
        return ResolvedDefinition(module, owner, instance=name == "self")

    def _scope(self, module: Module, definition: SgNode) -> Bindings:
        key = (module, definition.range().start.index)
        if key not in self._scopes:
            body = definition.field("body")
            self._scopes[key] = bindings(body) if body else {}
        return self._scopes[key]


def _identifiers(node: SgNode | None) -> list[str]:
    return [identifier.text() for identifier in node.find_all(kind="identifier")] if node else []
