"""A change under review: which files, and which of their lines."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Protocol

from reviewbot.core.text import split_lines

Status = Literal["added", "deleted", "modified", "renamed", "type_changed"]
Side = Literal["new", "old"]

SYMLINK, SUBMODULE = "120000", "160000"


class Edit(NamedTuple):
    """The line numbers `old` were replaced by `new`. An empty range starts at the line after the gap."""

    old: range
    new: range


@dataclass(frozen=True)
class FileChange:
    """One changed path. The mode and blob of a side are None where the file is absent."""

    path: str
    old_path: str
    status: Status
    old_mode: str | None
    new_mode: str | None
    old_blob: str | None
    new_blob: str | None
    edits: tuple[Edit, ...] = ()
    binary: bool = False

    @cached_property
    def added(self) -> frozenset[int]:
        return frozenset(line for edit in self.edits for line in edit.new)

    @cached_property
    def removed(self) -> frozenset[int]:
        return frozenset(line for edit in self.edits for line in edit.old)


@dataclass(frozen=True)
class SourceFile:
    """A changed file with both versions as masked text, empty where the file is absent."""

    change: FileChange
    old: str
    new: str

    @property
    def path(self) -> str:
        return self.change.path

    @cached_property
    def old_lines(self) -> list[str]:
        return _lines(self.old, self.change.removed)

    @cached_property
    def new_lines(self) -> list[str]:
        return _lines(self.new, self.change.added)


def _lines(text: str, changed: frozenset[int]) -> list[str]:
    """The text's lines, plus an empty one if git counts a lone BOM or half a UTF-16 line end as a line."""
    lines = split_lines(text)
    return [*lines, ""] if len(lines) + 1 in changed and len(lines) + 2 not in changed else lines


class Codebase(Protocol):
    """The whole reviewed tree, masked. Secret files and binary files are not in it."""

    def text(self, path: str) -> str | None: ...

    def files_with(
        self, words: Collection[str], among: Callable[[str], object] = bool
    ) -> dict[str, set[str]]:
        """The words that each file holds whole, by path. Only the paths that pass `among` are searched.

        A term such as `a.b` is matched by its parts, and a rare match is false, so check it in the text.
        """
