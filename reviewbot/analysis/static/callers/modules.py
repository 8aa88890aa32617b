"""One version of a tree's Python modules, and which file an import names."""

import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from posixpath import dirname, join

from ast_grep_py import SgNode

from reviewbot.analysis.static.callers.scopes import Bindings, bindings
from reviewbot.analysis.syntax import MAX_PARSED_CHARACTERS, parse

INIT = "__init__.py"
_DYNAMIC = re.compile(
    r"^\s*(def )?__getattr__\b(?!\(self|\(cls)|\b(globals|locals|vars)\(\)|sys\.modules\b|\bexec\(|__path__"
    r"|global_enum|_convert_\(|lazy_loader|^(    )+global ",
    re.MULTILINE,
)


@dataclass(frozen=True, eq=False)
class Module:
    """A Python file, parsed when its syntax tree is first needed."""

    path: str
    text: str

    @cached_property
    def root(self) -> SgNode:
        return parse(self.text if len(self.text) <= MAX_PARSED_CHARACTERS else "", "python")

    @cached_property
    def names(self) -> Bindings:
        return bindings(self.root)

    @cached_property
    def is_opaque(self) -> bool:
        """Whether the module may have names that its statements do not show."""
        if len(self.text) > MAX_PARSED_CHARACTERS or _DYNAMIC.search(self.text):
            return True
        return self.root.find(kind="ERROR") is not None


class Modules:
    """One version of a tree's modules. `roots` are further folders that hold top-level packages."""

    def __init__(self, read: Callable[[str], str | None], roots: list[str]) -> None:
        self.read = cache(read)
        self._roots = roots
        self._modules: dict[str, Module] = {}
        self._found: dict[tuple[str, str], Module | None] = {}

    def module(self, path: str) -> Module:
        if path not in self._modules:
            self._modules[path] = Module(path, self.read(path) or "")
        return self._modules[path]

    def parsed(self) -> set[str]:
        """The texts whose syntax trees are held."""
        return {module.text for module in self._modules.values() if "root" in vars(module)}

    def forget(self) -> None:
        self._modules.clear()
        self._found.clear()

    def at(self, stem: str) -> Module | None:
        """The package or module whose path, without its ending, is `stem`."""
        paths = (join(stem, INIT), f"{stem}.py")
        return next((self.module(path) for path in paths if self.read(path) is not None), None)

    def find(self, name: str, importer: str) -> Module | None:
        key = (name, dirname(importer))
        if key not in self._found:
            self._found[key] = next(filter(None, map(self.at, self._stems(name, importer))), None)
        return self._found[key]

    def _stems(self, name: str, importer: str) -> Iterator[str]:
        """The places where an import may be found, in the order in which Python would likely look."""
        parts = name.lstrip(".").split(".") if name.strip(".") else []
        if name.startswith("."):
            folder = importer
            for _ in range(len(name) - len(name.lstrip("."))):
                folder = dirname(folder)
            yield join(folder, *parts)
        elif parts and parts[0] not in sys.stdlib_module_names:
            own = [folder for folder in folders_above(importer) if not self.is_package(folder)]
            shared = [root for root in self._roots if self.is_package(join(root, parts[0]))]
            for root in dict.fromkeys([*own, "", "src", *shared]):
                yield join(root, *parts)
                if self.at(join(root, parts[0])):
                    return  # The first package of that name hides any other.

    def is_package(self, folder: str) -> bool:
        return self.read(join(folder, INIT)) is not None


def folders_above(path: str) -> Iterator[str]:
    """The folders that contain a path, nearest first, ending with the repository's root."""
    while path:
        path = dirname(path)
        yield path
