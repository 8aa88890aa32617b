"""Reads trees and blobs straight from the object store, so that no filter or attribute alters them."""

import hashlib
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from gitdb import GitDB

from reviewbot.core.change import SUBMODULE, SYMLINK, FileChange
from reviewbot.core.filetypes import SAMPLE_BYTES, is_asset, is_binary
from reviewbot.core.reading import Reading, reading_of
from reviewbot.core.stand_ins import lfs_object, tool_behind
from reviewbot.core.text import decode, show_path
from reviewbot.git.repo import WHOLE_INDEX, GitError, MissingObjectError, Repo, input_lines, path_name
from reviewbot.storage.places import derived_folder
from reviewbot.storage.word_index import WordIndex

MAX_FILE_BYTES = 20_000_000
# Git LFS often holds gigabytes. Beyond the edits under review, agents get only its small files.
_MAX_LFS_TEXT_BYTES = 1_000_000
PLAIN, EXECUTABLE = "100644", "100755"
_FOLDER = "040000"
# A tree keeps this much of the text that it has read in bulk.
_KEPT_BYTES = 100_000_000


class TreeEntry(NamedTuple):
    """A file's mode and blob id in a tree."""

    mode: str
    blob: str

    @property
    def regular(self) -> bool:
        return self.mode not in (SYMLINK, SUBMODULE, _FOLDER)


class Blobs:
    """Reads any number of blobs through one `git cat-file`."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._lock = threading.Lock()

    @cached_property
    def _lfs_folder(self) -> Path:
        return self._repo.common_dir / (self._repo.ask("config", "lfs.storage") or "lfs") / "objects"

    @cached_property
    def _process(self) -> Any:
        return self._repo.start("cat-file", "--batch", stdin=subprocess.PIPE)

    def read(self, blob: str) -> bytes:
        """The content, cut after one byte more than MAX_FILE_BYTES. A partial clone fetches it if need be."""
        with self._lock:
            self._process.stdin.write(f"{blob}\n".encode())
            self._process.stdin.flush()
            try:
                return _next_object(self._process.stdout, blob)
            except GitError:
                del self._process  # git may have exited, so the next read starts another.
                raise

    def read_many(self, blobs: Sequence[str]) -> Iterator[bytes]:
        """What `read` gives for each blob. git works ahead, which is much quicker than asking in turn."""
        if not blobs:
            return
        with tempfile.TemporaryFile(dir=self._repo.scratch) as names:
            names.write(input_lines(blobs))
            names.seek(0)
            process = self._repo.start("cat-file", "--batch", "--buffer", stdin=names)
        for blob in blobs:
            yield _next_object(process.stdout, blob)

    def beginning(self, blob: str) -> bytes:
        """Enough to tell a picture from text, or nothing. git would unpack the whole blob to give it."""
        try:
            with self._lock:
                data: bytes = self._store.stream(bytes.fromhex(blob)).read(SAMPLE_BYTES)
        except Exception:  # noqa: BLE001 - git is asked about whatever gitdb cannot read
            return b""
        return data

    @cached_property
    def _store(self) -> Any:
        return GitDB(str(self._repo.common_dir / "objects"))

    def content(self, mode: str | None, blob: str | None) -> bytes:
        """One side of a change as `git diff` shows it: nothing if absent, one line for a submodule."""
        if blob is None:
            return b""
        return f"Subproject commit {blob}\n".encode() if mode == SUBMODULE else self.read(blob)

    def resolved(self, path: str, data: bytes, limit: int = MAX_FILE_BYTES) -> bytes:
        """The data, or for a Git LFS pointer its content, cut after one byte more than `limit`.

        Nothing is fetched. The pointer comes back if its content is absent, damaged or surely not text.
        """
        if is_asset(path) or not (name := lfs_object(data)):
            return data
        try:
            with (self._lfs_folder / name[:2] / name[2:4] / name).open("rb") as file:
                content = file.read(limit + 1)
        except OSError:
            return data
        return content if len(content) > limit or hashlib.sha256(content).hexdigest() == name else data

    def sides(self, file: FileChange) -> tuple[bytes, bytes]:
        """The old and the new content of a changed file."""
        return (
            self.resolved(file.old_path, self.content(file.old_mode, file.old_blob)),
            self.resolved(file.path, self.content(file.new_mode, file.new_blob)),
        )


def _next_object(out: IO[bytes], blob: str) -> bytes:
    """Reads one answer of `git cat-file --batch`."""
    header = out.readline().split()
    if len(header) != 3:
        raise MissingObjectError(blob)
    size = int(header[2])
    data = out.read(min(size, MAX_FILE_BYTES + 1))
    rest = size - len(data) + 1
    while rest and (skipped := out.read(min(rest, 1 << 20))):
        rest -= len(skipped)
    if rest:
        raise GitError(f"git stopped while reading the object {blob}", hint="run `git fsck`")
    return data


# A review reads the head, the base and the trusted commit in several places.
@lru_cache(maxsize=4)
def _listed(repo: Repo, tree: str, prefix: str, *flags: str) -> dict[str, TreeEntry]:
    entries = {}
    for record in path_name(repo.run("ls-tree", *flags, "-z", "--full-tree", tree)).split("\0")[:-1]:
        meta, _, path = record.partition("\t")
        mode, _, blob = meta.split()
        entries[prefix + path] = TreeEntry(mode, blob)
    return entries


class Tree:
    """The files of a commit or tree. `revision` is its id, and not a name that could move."""

    def __init__(self, repo: Repo, blobs: Blobs, revision: str) -> None:
        self.repo = repo
        self.blobs = blobs
        self.revision = revision
        self._texts: dict[str, str | None] = {}
        self._room = _KEPT_BYTES
        self._searching = threading.Lock()

    def at(self, revision: str | None) -> "Tree":
        """Another tree of the same repository. None stands for the empty one."""
        return Tree(self.repo, self.blobs, revision or self.repo.empty_tree)

    @cached_property
    def entries(self) -> dict[str, TreeEntry]:
        return self._listing(self.revision, "")

    def _listing(self, tree: str, prefix: str) -> dict[str, TreeEntry]:
        """The files under a tree. A folder whose own tree is missing stands in the place of its files."""
        try:
            return _listed(self.repo, tree, prefix, "-r")
        except MissingObjectError:
            entries = dict(_listed(self.repo, tree, prefix))
        for path, entry in list(entries.items()):
            # Without its own files, reviewbot would silently apply other settings.
            with suppress(*([] if f"{path}/".startswith(".harness/") else [MissingObjectError])):
                if entry.mode == _FOLDER:
                    entries |= self._listing(entry.blob, f"{path}/")
                    del entries[path]
        return entries

    @cached_property
    def absent(self) -> frozenset[str]:
        """The paths whose content is not in the clone. Work on the whole tree leaves them out."""
        entries = self.entries  # A clone without trees fetches them here, in one batch.
        ask = ("rev-list", "--objects", "--quiet", "--missing=print", f"{self.revision}^{{tree}}")
        missing = set(self.repo.text(*ask).replace("?", "").split())
        return frozenset(path for path, entry in entries.items() if entry.blob in missing)

    def recheck_absent(self) -> None:
        """Call this after git may have fetched some of the tree's files."""
        if vars(self).get("absent"):
            del self.absent
            vars(self).pop("_searchable", None)

    def read(self, path: str) -> bytes | None:
        """The file's stored bytes, or None if the path is not a regular file."""
        entry = self.entries.get(path)
        try:
            return self.blobs.read(entry.blob) if entry and entry.regular else None
        except MissingObjectError:
            raise MissingObjectError(f"of {show_path(path)}") from None

    def fetch(self, paths: Collection[str]) -> None:
        """Has a partial clone fetch these files in one batch, where reading them would fetch each alone."""
        if len(paths) > 1 and (wanted := self.absent.intersection(paths)):
            # To compare files, git first fetches all that it lacks. A failure shows when one is read.
            compare = ("diff-tree", "-r", "--numstat", self.repo.empty_tree, self.revision)
            self.repo.run(*compare, "--", *wanted, ok=(0, 128))
            self.recheck_absent()

    def reading(self, path: str) -> Reading | None:
        """The file's `Reading`. None if it is not text, is too large, or its real content is unavailable."""
        stored = self.read(path)
        return None if stored is None else self._reading(path, stored)

    def _reading(self, path: str, stored: bytes) -> Reading | None:
        limit = _MAX_LFS_TEXT_BYTES if lfs_object(stored) else MAX_FILE_BYTES
        data = self.blobs.resolved(path, stored, limit)
        if len(data) > limit or is_binary(path, data) or tool_behind(data):
            return None
        return reading_of(path, decode(data))

    def text(self, path: str) -> str | None:
        """The file as agents read it, which for a notebook is not how it is stored."""
        if path in self._texts:
            return self._texts[path]
        reading = self.reading(path)
        return reading.text if reading else None

    def texts(self, paths: Sequence[str]) -> Iterator[tuple[str, str]]:
        """The text and path of each of these regular files that has a text, kept while there is room."""
        yield from ((text, path) for path in paths if (text := self._texts.get(path)) is not None)
        for path in filter(is_asset, paths):
            if path not in self._texts and is_binary(path, self.blobs.beginning(self.entries[path].blob)):
                self._texts[path] = None
        unread = [path for path in paths if path not in self._texts]
        contents = self.blobs.read_many([self.entries[path].blob for path in unread])
        for path, stored in zip(unread, contents, strict=False):
            reading = self._reading(path, stored)
            text = reading.text if reading else None
            if (size := sys.getsizeof(text)) <= self._room:
                self._room -= size
                self._texts[path] = text
            if text is not None:
                yield text, path

    def local_texts(self) -> Iterator[tuple[str, str]]:
        """`texts` for all files that are not `absent`. Nothing is read before the first is asked for."""
        yield from self.texts(list(self._searchable.values()))

    def may_be_fetched(self, path: str) -> bool:
        """Whether `git lfs fetch` could give the path a text, although its blob stays the same."""
        return not is_asset(path) and bool(lfs_object(self.read(path) or b""))

    def files_with(
        self, words: Collection[str], among: Callable[[str], object] = bool
    ) -> dict[str, set[str]]:
        """The words that each file may hold, by path. `absent` files and those not `among` are left out."""
        if not words:
            return {}
        paths = {key: path for key, path in self._searchable.items() if among(path)}
        with self._searching:
            if new := {path: key for key, path in paths.items() if key not in self._words}:
                for text, path in self.texts(list(new)):
                    self._words.add(new.pop(path), text)
                for path, key in new.items():
                    if self.may_be_fetched(path):
                        del paths[key]
                    else:
                        self._words.add(key, "")
                self._words.save(self._searchable)
            return {paths[key]: held for key, held in self._words.search(words, paths).items()}

    @cached_property
    def _searchable(self) -> dict[str, str]:
        """The path of each local, regular file, by its key in the word index."""
        local = ((path, entry) for path, entry in self.entries.items() if path not in self.absent)
        return {f"{entry.blob} {path}": path for path, entry in local if entry.regular}

    @cached_property
    def _words(self) -> WordIndex:
        return WordIndex(derived_folder(self.repo.state))

    def _index_of(self, paths: Iterable[str]) -> dict[str, str]:
        """Writes an index of only these files, and returns the variables with which git uses it."""
        env = {"GIT_INDEX_FILE": f"{tempfile.mkdtemp(dir=self.repo.scratch)}/index"}
        records = "".join(f"{' '.join(self.entries[path])}\t{path}\0" for path in paths).encode()
        self.repo.run(*WHOLE_INDEX, "update-index", "-z", "--index-info", stdin=records, env=env)
        return env

    def obtainable_text(self, path: str) -> str | None:
        """The file's `text`, or None if it is not in the clone and cannot be fetched."""
        with suppress(MissingObjectError):
            return self.text(path)
        return None

    def with_attribute(self, attribute: str, paths: Collection[str]) -> set[str]:
        """The paths that have a git attribute. Empty unless a `.gitattributes` in the tree names it."""
        files = {str(folder / ".gitattributes") for path in paths for folder in PurePosixPath(path).parents}
        texts = {file: text for file in files if (text := self.obtainable_text(file))}
        if not any(attribute in text for text in texts.values()):
            return set()
        env = self._index_of(texts)
        names = "\0".join(paths).encode()
        ask = ("-c", "core.attributesFile=/dev/null", "check-attr", "--cached", "-z", "--stdin", attribute)
        words = self.repo.run(*ask, stdin=names, env=env | {"GIT_ATTR_NOSYSTEM": "1"}).split(b"\0")
        values = zip(words[::3], words[2::3], strict=False)
        return {path_name(path) for path, value in values if value in (b"set", b"true")}
