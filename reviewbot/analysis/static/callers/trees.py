"""A tree's Python modules before and after a change."""

import re
from collections.abc import Sequence
from functools import cached_property

from reviewbot.analysis.paths import is_fixture, is_python
from reviewbot.analysis.static.callers.modules import Module, Modules, folders_above
from reviewbot.analysis.static.callers.resolver import Resolver
from reviewbot.core.change import Codebase, SourceFile

_KEPT_CHARACTERS = 3_000_000


class Trees:
    """The `old` and `new` modules, with their resolvers `was` and `now`."""

    def __init__(self, files: Sequence[SourceFile], codebase: Codebase) -> None:
        self.codebase = codebase
        self.changed = changed = {file.path: file for file in files if file.change.status != "deleted"}
        before: dict[str, str | None] = dict.fromkeys(changed)
        before |= {file.change.old_path: file.old for file in files if file.change.status != "added"}
        roots: list[str] = []
        self.old = Modules(lambda path: before[path] if path in before else codebase.text(path), roots)
        self.new = Modules(lambda path: changed[path].new if path in changed else codebase.text(path), roots)
        for path in before:
            outside = (folder for folder in folders_above(path) if not self.old.is_package(folder))
            if path.endswith(".py") and not is_fixture(path) and (root := next(outside, "")) not in roots:
                roots.append(root)
        self.was, self.now = Resolver(self.old), Resolver(self.new)
        self._counts: dict[str, int] = {}

    def limit_memory(self) -> None:
        """Frees the syntax trees once they are large. Call it only between files."""
        if sum(map(len, self.old.parsed() | self.new.parsed())) > _KEPT_CHARACTERS:
            self.old.forget()
            self.new.forget()
            self.was, self.now = Resolver(self.old), Resolver(self.new)

    def is_gone(self, module: Module) -> bool:
        """Whether a module was deleted, and no folder, compiled extension, stub or template replaced it."""
        if self.new.read(module.path) is not None:
            return False
        stem = _stem(module)
        endings = (".py", ".pyx", ".pyi", ".c", ".py.in")
        return all(self.new.read(stem + ending) is None for ending in endings) and not self._has_code(stem)

    def lost_package(self, name: str, module: Module) -> bool:
        """Whether the top-level package of the import `name`, which found `module`, was deleted outright."""
        if name.startswith(".") or "." not in name:
            return False
        top = _stem(module).rsplit("/", name.count("."))[0]
        renamed = any(file.change.old_path == module.path for file in self.changed.values())
        return not renamed and not self._has_code(top)

    def is_assigned(self, name: str) -> bool:
        """Whether any code stores to an attribute of this name."""
        plain, unpacked = rf"\.{name}\s*(:.*)?=[^=]", rf"\.{name}(\)?, [(*]?[\w.]+)*,?\)? = "
        bound = rf"^[ \t]*(async )?(for|with .* as) \w+\.{name}\b.*:"
        continued = rf"^[ \t]*([\w.]+(\(.*\))?|\)) as \w+\.{name}\b"
        return self._count(rf"(?m){plain}|{unpacked}|{bound}|{continued}", name) > 0

    def definitions(self, name: str) -> int:
        """How often a class, or another indented block, defines the name."""
        return self._count(rf"(?m)^[ \t]+((async )?def {name}\b|{name}\s*(:.*)?=[^=])", name)

    def _count(self, pattern: str, word: str) -> int:
        if pattern not in self._counts:
            texts = (self.new.read(path) for path in self.codebase.files_with([word], is_python))
            self._counts[pattern] = sum(len(re.findall(pattern, text or "")) for text in texts)
        return self._counts[pattern]

    def _has_code(self, folder: str) -> bool:
        """Whether the folder holds a Python file, which makes it a package even without `__init__.py`."""
        return any(path.startswith(f"{folder}/") and path.endswith(".py") for path in self._paths)

    @cached_property
    def _paths(self) -> list[str]:
        # A codebase cannot list its files, but nearly every module has one of these words.
        return [*self.changed, *self.codebase.files_with(["import", "def", "class"], is_python)]


def _stem(module: Module) -> str:
    return module.path.removesuffix(".py").removesuffix("/__init__")
