"""The masked copy that a writer edits, and the real tree that its edits amount to."""

import hashlib
import os
import posixpath
import shutil
import stat
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from reviewbot.core.change import SYMLINK
from reviewbot.core.filetypes import is_binary
from reviewbot.core.text import MASK, decode, printable, show_path
from reviewbot.git import commits
from reviewbot.git.as_stored import as_shown, as_stored
from reviewbot.git.objects import EXECUTABLE, MAX_FILE_BYTES, PLAIN, Tree, TreeEntry
from reviewbot.git.repo import path_name
from reviewbot.git.snapshot import LEFT_OUT, NOT_TEXT, snapshot
from reviewbot.masking.masker import Masker
from reviewbot.masking.restore import RefusedError, Rewrite, restore

# Where reviewbot and an agent leave files for each other. No snapshot has this folder.
EXCHANGE = ".harness/exchange"


class _CopiedFile(NamedTuple):
    mode: str
    # A symlink's target, or the content.
    data: bytes

    @property
    def stamp(self) -> tuple[str, bytes]:
        return self.mode, hashlib.sha256(self.data).digest()


@dataclass
class Edits:
    """The real tree after a writer's edits, and the edits that were left out of it."""

    # None when nothing changed.
    tree: str | None = None
    # Each path that may not be committed, with the reason.
    left_out: dict[str, str] = field(default_factory=dict)


class MaskedCopy:
    """A folder of masked files for a writer to edit. `edits` turns its changes into a real tree."""

    def __init__(self, tree: Tree, masker: Masker, folder: Path) -> None:
        self.folder = folder
        self._tree = tree
        self._masker = masker
        self._shown: dict[str, tuple[str, bytes]] = {}
        # Only files that may differ from the tree's text are kept, so that sixteen copies fit in memory.
        self._own: dict[str, _CopiedFile] = {}
        # Maps each placeholder text in the copy to the real file that it replaces.
        self._stand_ins: dict[bytes, TreeEntry] = {}
        # A file with the same inode and change time is unedited. Those written this clock tick are left out.
        self._change_times: dict[str, tuple[int, int]] = {}
        os.utime(folder)
        now = folder.stat().st_ctime_ns
        for path, status in _scan(folder):
            file = self._read(path, status)
            self._shown[path] = file.stamp
            if status.st_ctime_ns < now:
                self._change_times[path] = status.st_ino, status.st_ctime_ns
            if file.data.startswith(NOT_TEXT.encode()) and path in tree.entries and tree.text(path) is None:
                self._stand_ins[file.data] = tree.entries[path]
            if file.mode == SYMLINK or MASK.encode() in file.data or file.data in self._stand_ins:
                self._own[path] = file

    def reset(self) -> None:
        """Takes back every edit."""
        changed = self._changed()
        for path in sorted(changed, key=lambda path: changed[path] is None):
            file, shown = self.folder / path, self._original(path)
            if changed[path]:
                file.unlink()
            elif file.is_dir():
                shutil.rmtree(file)
            if shown and shown.mode == SYMLINK:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.symlink_to(os.fsdecode(shown.data))
            elif shown:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(shown.data)

    def edits(self, ignored: Callable[[Collection[str]], set[str]]) -> Edits:
        """Turns the writer's changes into a real tree, or raises `RefusedError`.

        `ignored` is given the new paths, and returns those that git ignores.
        """
        changed = self._changed()
        left_out = {
            path: why for path, file in changed.items() if (why := self._reason_to_leave_out(path, file))
        }
        git_ignored = ignored(changed.keys() - self._shown.keys() - left_out.keys())
        left_out |= dict.fromkeys(sorted(git_ignored), "git ignores it")
        changed = {path: file for path, file in changed.items() if path not in left_out}
        rewrites = [rewrite for path, file in changed.items() if (rewrite := self._rewrite(path, file))]
        real = restore(rewrites, self._masker)
        entries = {path: file and self._entry(path, file, real.get(path)) for path, file in changed.items()}
        new = {
            path.encode(): entry for path, entry in entries.items() if entry != self._tree.entries.get(path)
        }
        try:
            tree = commits.tree_with(self._tree.repo, self._tree.revision, new) if new else None
        except commits.ConflictError as error:
            raise RefusedError(f"a new file would replace {error.paths[0]}; choose another name") from None
        return Edits(tree, {path_name(os.fsencode(path)): why for path, why in left_out.items()})

    def _original(self, path: str) -> _CopiedFile | None:
        if path in self._own or path not in self._shown:
            return self._own.get(path)
        return _CopiedFile(PLAIN, (self._tree.text(path) or "").encode())

    def _changed(self) -> dict[str, _CopiedFile | None]:
        gone, changed = set(self._shown), dict[str, _CopiedFile | None]()
        for path, status in _scan(self.folder):
            gone.discard(path)
            untouched = self._change_times.get(path) == (status.st_ino, status.st_ctime_ns)
            if untouched or path.startswith(f"{EXCHANGE}/"):
                continue
            if (file := self._read(path, status)).stamp != self._shown.get(path):
                changed[path] = file
        return dict(sorted((changed | dict.fromkeys(gone)).items()))

    def _read(self, path: str, status: os.stat_result) -> _CopiedFile:
        """Reads a file without following symlinks. A pipe, socket or device gets an empty mode."""
        name = f"{self.folder}/{path}"
        if stat.S_ISLNK(status.st_mode):
            return _CopiedFile(SYMLINK, os.readlink(os.fsencode(name)))  # noqa: PTH115
        if not stat.S_ISREG(status.st_mode):
            return _CopiedFile("", b"")
        with open(name, "rb") as file:  # noqa: PTH123
            data = file.read(min(status.st_size, MAX_FILE_BYTES + 1))
        return _CopiedFile(EXECUTABLE if status.st_mode & stat.S_IXUSR else PLAIN, data)

    def _reason_to_leave_out(self, path: str, file: _CopiedFile | None) -> str | None:
        if self._masker.withholds(path):
            return "a secret file"
        if LEFT_OUT.search(path) and not _is_gitignore(path):
            return "it configures git, reviewbot or an agent"
        if "\\" in path or MASK in path or printable(path) != path:
            return "its name is not plain text"
        if path in self._tree.entries and path not in self._shown:
            return "it would replace a file, symlink or submodule that agents are not shown"
        if file and file.mode == SYMLINK and not self._leads_inside(path, os.fsdecode(file.data)):
            return "a symlink that leads to no file of the repository"
        if file and (not file.mode or len(file.data) > MAX_FILE_BYTES):
            return f"not a regular file of at most {MAX_FILE_BYTES // 10**6} MB"
        return None

    def _leads_inside(self, path: str, target: str) -> bool:
        place = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
        real = Path(os.path.realpath(self.folder / path))
        return (
            # In `link/..`, the two dots need not undo the name before them.
            posixpath.normpath(target) == target
            and not (LEFT_OUT.search(place) or self._masker.withholds(place))
            and real.is_relative_to(self.folder)
            and real.exists()
        )

    def _rewrite(self, path: str, file: _CopiedFile | None) -> Rewrite | None:
        """The text edit to carry over to the real file, or None if there is none."""
        shown, text = self._original(path), self._tree.text(path)
        data = file.data if file and file.mode != SYMLINK else b""
        if data in self._stand_ins:
            data = b""
        elif data.startswith(NOT_TEXT.encode()) or (data and shown and shown.data in self._stand_ins):
            raise RefusedError(f"{show_path(path)} is binary or very large, and cannot be edited")
        if shown and text is not None:
            try:
                edited = data.decode("utf-8-sig").replace("\r\n", "\n")
            except UnicodeDecodeError:
                raise RefusedError(f"{show_path(path)} is no longer UTF-8 text") from None
            real = self._tree.blobs.resolved(path, self._tree.read(path) or b"")
            return Rewrite(path, as_shown(path, real), shown.data.decode(), edited)
        if MASK.encode() in data or (not is_binary(path, data) and MASK in decode(data)):
            return Rewrite(path, b"", "", decode(data))
        return None

    def _entry(self, path: str, file: _CopiedFile, real: bytes | None) -> TreeEntry:
        was, shown = self._tree.entries.get(path), self._original(path)
        if file.mode == SYMLINK:
            return TreeEntry(SYMLINK, commits.store(self._tree.repo, file.data))
        if not (was and was.regular) and (source := self._source(path, file)):
            return source
        # The copy has no executable bits, and an agent without a shell cannot set one.
        runs = was.mode == EXECUTABLE if was else file.data.startswith(b"#!/")
        mode = EXECUTABLE if runs else file.mode
        if was and shown and file.data == shown.data:
            return TreeEntry(mode, was.blob)
        if stood_for := self._stand_ins.get(file.data):
            return stood_for
        stored = as_stored(path, self._tree.read(path) or b"", file.data if real is None else real)
        return TreeEntry(mode, commits.store(self._tree.repo, stored))

    def _source(self, path: str, file: _CopiedFile) -> TreeEntry | None:
        """The real file that a new one is a renamed copy of, so that it keeps its bytes and its mode."""
        stamp = file.stamp
        alike = (old for old, shown in self._shown.items() if shown == stamp)
        gone = [old for old in alike if not os.path.lexists(self.folder / old)]
        # Masked files can read alike in the copy, so only their names tell them apart.
        namesakes = [old for old in gone if posixpath.basename(old) == posixpath.basename(path)]
        sources = {self._tree.entries[old] for old in namesakes or gone}
        return sources.pop() if len(sources) == 1 else None


@contextmanager
def open_copy(tree: Tree, masker: Masker, *, writing: bool = False) -> Iterator[MaskedCopy]:
    """Yields a masked copy. Only a writer gets `.gitignore` files, which could hide code from a judge."""
    with snapshot(tree, masker) as folder:
        for path in filter(_is_gitignore, tree.entries if writing else ()):
            if path not in tree.absent and (text := tree.text(path)) is not None:
                with suppress(OSError):  # Where letter case is folded, another file may have the name.
                    (folder / path).parent.mkdir(parents=True, exist_ok=True)
                    with (folder / path).open("xb") as file:
                        file.write(masker.mask(text, path).encode())
        yield MaskedCopy(tree, masker, folder)


def _is_gitignore(path: str) -> bool:
    folder, name = posixpath.split(path)
    return name == ".gitignore" and not (folder and LEFT_OUT.search(folder))


def _scan(folder: Path | str, prefix: str = "") -> Iterator[tuple[str, os.stat_result]]:
    """Every file under the folder, without following symlinks."""
    with os.scandir(folder) as listing:
        items = list(listing)
    for item in items:
        if item.is_dir(follow_symlinks=False):
            yield from _scan(item.path, f"{prefix}{item.name}/")
        else:
            yield prefix + item.name, item.stat(follow_symlinks=False)
