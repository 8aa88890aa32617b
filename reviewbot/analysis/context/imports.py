"""The names that a file imports, and which paths they may come from."""

import posixpath
import re
import sys
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

Parts = tuple[str, ...]

# These parts may be in a path and not in its import, or the other way round.
_OPTIONAL_PARTS = frozenset(
    ("", "src", "lib", "index", "__init__", "mod", "crate", "super", "self", "@", "~")
)
_GO_STANDARD = re.compile(r"(\w+|(net|os|io|path|encoding|crypto|sync|database|math|log|text|testing)/.*)")
_SCRIPT_EXTENSION = re.compile(r"\.([cm]?[jt]sx?|vue|svelte)$")


class ImportedName(NamedTuple):
    """An imported name. `name` is the one before any `as`; `external` means surely outside the project."""

    module: Parts
    name: str
    external: bool = False


Found = Iterator[tuple[str, ImportedName]]


def imports_of(path: str, text: str, family: str) -> dict[str, ImportedName]:
    """A file's imports, by the name that it uses. A star import's key is `*` and its module."""
    return dict(_READERS[family](path, text)) if family in _READERS else {}


@lru_cache(maxsize=4096)
def import_score(imported: ImportedName, path: str) -> int:
    """7 if the import names this file, 6 its folder, 4 a package that may pass its names on, else 0."""
    if imported.external:
        return 0
    module, file = imported.module, _parts(posixpath.splitext(path)[0])
    folder = _parts(posixpath.dirname(path))
    member = (*module, *_parts(imported.name))
    if _same_end(module, file) or (module and _same_end(member, file) and len(file) > 1):
        return 7
    if _same_end(module, folder):
        return 6
    if not module:
        return 4
    # A workspace package such as `@shop/shop-core` usually lives in a folder called `core`.
    inside = f"/{'/'.join(module)}/" in f"/{'/'.join(folder)}/"
    return 4 if inside or (module[0].startswith("@") and module[-1].rpartition("_")[2] in folder) else 0


def _same_end(one: Parts, other: Parts) -> bool:
    shared = min(len(one), len(other))
    return shared > 0 and one[-shared:] == other[-shared:]


@lru_cache(maxsize=4096)
def _parts(path: str) -> Parts:
    return tuple(part for part in path.lower().replace("-", "_").split("/") if part not in _OPTIONAL_PARTS)


def _beside(path: str, relative: str) -> str:
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(path), relative))


def _names(listing: str, module: str, *, external: bool) -> Found:
    for name, alias in re.findall(r"(\w+|\*)(?:(?: as |: )(\w+))?", listing):
        yield alias or (f"*{module}" if name == "*" else name), ImportedName(_parts(module), name, external)


def _python(path: str, text: str) -> Found:
    # Plain imports come first, so that a `from` import of `b` overrides the guess made for `import a.b`.
    for module, alias in re.findall(r"\nimport ([\w.]+)(?: as (\w+))?", "\n" + text):
        external = module.partition(".")[0] in sys.stdlib_module_names
        yield alias or module.rpartition(".")[2], ImportedName(_parts(module.replace(".", "/")), "", external)
    for dots, module, listing in re.findall(r"from (\.*)([\w.]*) import (\([^)]*|.*)", text):
        target = module.replace(".", "/")
        external = not dots and target.partition("/")[0] in sys.stdlib_module_names
        target = _beside(path, "../" * (len(dots) - 1) + target) if dots else target
        yield from _names(re.sub("#.*", "", listing), target, external=external)


def _script(path: str, text: str) -> Found:
    statements = re.findall(r"""(?:im|ex)port ([\w\s{},*$]+?)from ['"]([^'"]+)""", text)
    if "require(" in text:
        statements += re.findall(r"""(?:const|let|var) ([\w\s{},:$]+)= require\(['"]([^'"]+)""", text)
    for listing, module in statements:
        external = module.startswith("node:") or re.fullmatch(r"\w[\w.-]*", module) is not None
        target = _beside(path, module) if module.startswith(".") else re.sub(r"^[#$~]|^@(?=\w+$)", "", module)
        target = _SCRIPT_EXTENSION.sub("", target)
        yield from _names(re.sub(r"\btype ", "", listing), target, external=external)


def _go(path: str, text: str) -> Found:
    for block in re.findall(r"\nimport (\([^)]*|.*)", text):
        for alias, module in re.findall(r'(?:(\w+) )?"([^"]+)"', block):
            target = re.sub(r"/v\d+(?=/|$)", "", module)
            external = _GO_STANDARD.fullmatch(module) is not None
            yield alias or posixpath.basename(target), ImportedName(_parts(target), "", external)


def _qualified(path: str, text: str) -> Found:
    """Reads the imports of Java, Kotlin and PHP."""
    for module, name, alias in re.findall(
        r"\n(?:import|use) (?:static |function )?([\w.\\]+)[.\\](\w+)(?: as (\w+))?(?![\w.])", "\n" + text
    ):
        external = module.startswith(("java.", "javax.", "kotlin."))
        yield alias or name, ImportedName(_parts(re.sub(r"[.\\]", "/", module)), name, external)


def _rust(path: str, text: str) -> Found:
    for module, listing in re.findall(r"use ((?:\w+::)+)([\w\s{},:*]+);", text):
        external = module.startswith(("std::", "core::"))
        yield from _names(listing, module.replace("::", "/"), external=external)


_READERS: dict[str, Callable[[str, str], Found]] = {
    "python": _python,
    "script": _script,
    "go": _go,
    "jvm": _qualified,
    "php": _qualified,
    "rust": _rust,
}
