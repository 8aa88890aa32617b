"""Follows symlinks within one tree. The file system is never asked, so no link can lead out of the tree."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from posixpath import join

from reviewbot.core.change import SYMLINK
from reviewbot.git.objects import Tree
from reviewbot.git.repo import MissingObjectError, path_name

_MAX_LINKS = 16


class LinkedTree:
    """A tree's paths as they would be in a checkout, where files and folders may be symlinks."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def resolve(self, path: str) -> str | None:
        """The path without links, which need not exist. None if it leaves the tree or its links never end."""
        done: list[str] = []
        ahead, links = path.split("/"), 0
        while ahead:
            name = ahead.pop(0)
            if name == "..":
                if not done:
                    return None
                done.pop()
            elif name not in ("", "."):
                entry = self._tree.entries.get("/".join([*done, name]))
                if not entry or entry.mode != SYMLINK:
                    done.append(name)
                    continue
                try:
                    target = path_name(self._tree.blobs.read(entry.blob))
                except MissingObjectError:
                    return None
                if target.startswith("/") or (links := links + 1) > _MAX_LINKS:
                    return None
                ahead[:0] = target.split("/")
        return None if path.startswith("/") else "/".join(done)

    def files_under(self, folder: str) -> Iterator[str]:
        """The paths below a folder, spelled through that folder. Each linked folder is entered once."""
        waiting, seen = [folder], set()
        for spelled in waiting:
            if not (real := self.resolve(spelled)) or real in seen:
                continue
            seen.add(real)
            # "0" is the character after "/".
            first, last = (bisect_left(self._paths, real + end) for end in "/0")
            for path in self._paths[first:last]:
                yield (inner := join(spelled, path[len(real) + 1 :]))
                if self._tree.entries[path].mode == SYMLINK:
                    waiting.append(inner)

    @cached_property
    def _paths(self) -> list[str]:
        return sorted(self._tree.entries)
