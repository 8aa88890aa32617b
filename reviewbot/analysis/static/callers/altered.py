"""The names that a change took away from a Python module, or made harder to call."""

import re
from collections.abc import Iterator
from posixpath import basename, dirname

from ast_grep_py import SgNode

from reviewbot.analysis.static.callers.modules import INIT, Modules
from reviewbot.analysis.static.callers.scopes import STAR, Bindings, Import, bindings, decorators
from reviewbot.analysis.static.callers.signatures import dataclass_signature, extends, signature_of
from reviewbot.analysis.syntax import text_of
from reviewbot.core.change import SourceFile


def altered_names(file: SourceFile, old: Modules, new: Modules) -> dict[str, bool]:
    """The names that the change removed or altered, each with whether the module itself defined it."""
    path = file.change.old_path
    if new.read(path) is None:
        return {module_name(path): True}
    before, after = old.module(path), new.module(path)
    names = {name: not isinstance(before.names[name][0], Import) for name in before.names}
    altered = {name: names.get(name, True) for name in _altered(before.names, after.names)}
    for star in set(before.names.get(STAR, ())) - set(after.names.get(STAR, ())):
        if isinstance(star, Import) and (source := old.find(star.module, path)):
            altered |= dict.fromkeys(source.names.keys() - after.names.keys(), False)
    return {name: own for name, own in altered.items() if re.fullmatch(r"(?!__.*__$)\w+", name)}


def module_name(path: str) -> str:
    return basename(dirname(path)) if basename(path) == INIT else basename(path).removesuffix(".py")


def _altered(before: Bindings, after: Bindings) -> Iterator[str]:
    for name, (was, *_) in before.items():
        if name not in after:
            yield name
            continue
        now = after[name][0]
        if isinstance(was, Import) or isinstance(now, Import):
            if type(was) is not type(now) or was != now:
                yield name
        elif was.kind() == now.kind() == "class_definition":
            yield from _altered_class(name, was, now)
        elif "function_definition" in (was.kind(), now.kind()) and not _still_fits(was, now):
            yield name


def _altered_class(name: str, was: SgNode, now: SgNode) -> Iterator[str]:
    old_body, new_body = was.field("body"), now.field("body")
    if old_body is None or new_body is None or was.text() == now.text():
        return
    before, after = bindings(old_body), bindings(new_body)
    methods = {
        member: bound
        for member, bound in before.items()
        if not isinstance(bound[0], Import) and bound[0].kind() == "function_definition"
    }
    altered = set(_altered(methods, after))
    yield from altered
    old_fields, new_fields = dataclass_signature(was), dataclass_signature(now)
    fields_changed = new_fields and not (old_fields and extends(new_fields, old_fields))
    if "__init__" in altered or "__init__" in after.keys() - before.keys() or fields_changed:
        yield name


def _still_fits(was: SgNode, now: SgNode) -> bool:
    if decorators(was) != decorators(now):
        return False
    if text_of(was, "parameters") == text_of(now, "parameters"):
        return True
    before, after = signature_of(was), signature_of(now)
    return after is None or (before is not None and extends(after, before))
