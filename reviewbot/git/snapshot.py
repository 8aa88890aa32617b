"""The copy of the reviewed tree that agents read: masked, and with nothing in it that configures an agent.

A snapshot stays in the cache folder, and the next review rewrites only the files that differ.
"""

import errno
import itertools
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from reviewbot import __version__
from reviewbot.core.change import SYMLINK
from reviewbot.core.model import digest
from reviewbot.git.objects import Tree, TreeEntry
from reviewbot.masking.known import KnownValues
from reviewbot.masking.masker import Masker, Span
from reviewbot.masking.secret import SecretCertainty
from reviewbot.storage.data_file import load_data, save_data
from reviewbot.storage.files import locked
from reviewbot.storage.places import cache_folder

KEPT_SNAPSHOTS = 8

LEFT_OUT = re.compile(
    r"""(?ix) (^|/) (
        \.{0,2} | \.git | \.harness
      | \.(claude|codex|gemini|agents|cursor) | \.(mcp|claude)\.json
      | (claude|agents|gemini)(\.local|\.override)?\.md
      | \.(git|rg|gemini)?ignore  # These would hide files from an agent's search.
    ) (/|$)"""
)
NOT_TEXT = "[A binary or very large file. reviewbot left its content out.]\n"
# A snapshot that was written in another way is not reused.
_FORMAT = f"{__version__}/5"
# On a file system that folds letter case, a file and a folder of the tree can claim one name.
_UNUSABLE_NAME = (errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG)


class _Hidden(NamedTuple):
    """What is hidden in one file. With this, the file need not be scanned again."""

    # The offsets of the secrets that the real file marks, and of those that are hidden in other files too.
    marked: list[Span]
    sure: list[Span]
    # The placeholders of the known values that stand in the file.
    placeholders: list[str]


class _Manifest(NamedTuple):
    """What a snapshot holds."""

    # For each file, the mode and blob that were written, and the size and time that the file had then.
    stamps: dict[str, str]
    hidden: dict[str, _Hidden]
    # The placeholders of all the values that were known.
    known: set[str]

    @classmethod
    def load(cls, path: Path) -> "_Manifest":
        version, *fields = load_data(path) or [None]
        stamps, hidden, known = fields if version == _FORMAT else ({}, {}, set())
        return cls(stamps, {name: _Hidden(*places) for name, places in hidden.items()}, known)

    def save(self, path: Path) -> None:
        hidden = {name: tuple(places) for name, places in self.hidden.items()}
        save_data(path, (_FORMAT, self.stamps, hidden, self.known))


@contextmanager
def snapshot(tree: Tree, masker: Masker) -> Iterator[Path]:
    """Yields a folder that holds `tree`. The masker learns the tree's secrets on the way."""
    home = tree.repo.snapshots or cache_folder() / "snapshots"
    with suppress(OSError):
        home.mkdir(parents=True, exist_ok=True, mode=0o700)
    if not os.access(home, os.W_OK):  # A container or a sandbox may have a read-only home.
        home = tree.repo.scratch / "snapshots"
    with ExitStack() as held:
        for number in itertools.count():
            slot = home / f"{digest(str(tree.repo.common_dir))[:12]}-{number}"
            with suppress(BlockingIOError):
                held.enter_context(locked(slot.with_suffix(".lock"), wait=False))
                break
        _update(slot, tree, masker)
        prune(keep=KEPT_SNAPSHOTS)
        yield (slot / "tree").resolve()


def prune(keep: int) -> int:
    """Deletes all but the most recently used snapshots and those in use. Returns how many it deleted."""
    used = []
    for slot in (cache_folder() / "snapshots").glob("*-*/"):
        with suppress(FileNotFoundError):
            used.append((slot.stat().st_mtime, slot))
    removed = 0
    for _, slot in sorted(used, reverse=True)[keep:]:
        with suppress(OSError), locked(slot.with_suffix(".lock"), wait=False):
            shutil.rmtree(slot, ignore_errors=True)
            removed += 1
    return removed


def _update(slot: Path, tree: Tree, masker: Masker) -> None:
    root, record = slot / "tree", slot / "manifest"
    root.mkdir(parents=True, exist_ok=True)
    os.utime(slot)
    before = _Manifest.load(record)
    for path in masker.renamed | tree.absent:
        before.stamps.pop(path, None)
    stamps: dict[str, str] = {}
    _remove_stale(str(root), "", tree.entries, before.stamps, stamps)
    new, links = [], {}
    for path in sorted(tree.entries.keys() - stamps.keys() - tree.absent):
        entry = tree.entries[path]
        if masker.withholds(path):
            masker.learn_file(tree.text(path) or "", path)
        elif entry.regular and not LEFT_OUT.search(path):
            new.append(path)
        elif entry.mode == SYMLINK and not LEFT_OUT.search(path):
            links[path] = tree.blobs.read(entry.blob)
    hidden = {path: places for path, places in before.hidden.items() if path in stamps}
    _learn_secrets(tree, masker, hidden, new)
    values = {masker.placeholders.of(value): value for value in masker.known}
    now = _Manifest(stamps, hidden, set(values))
    new += _outdated(root, now, values, before.known)
    if new or now != before:
        record.unlink(missing_ok=True)  # An update that is cut short leaves nothing to be trusted.
        for path in new:
            _write(root, path, tree, masker, now)
        now.save(record)
    masker.remembered |= {(path, tree.entries[path].blob): () for path in stamps}
    masker.remembered |= {(path, tree.entries[path].blob): places.marked for path, places in hidden.items()}
    _link(root, links)


def _learn_secrets(tree: Tree, masker: Masker, hidden: dict[str, _Hidden], new: list[str]) -> None:
    """Learns all secrets before any file is written, as one file's secret may stand unmarked in another."""
    masker.learn_texts(tree.texts(new))
    for text, path in tree.texts([path for path, places in hidden.items() if places.sure]):
        masker.known.update(text[start:end] for start, end in hidden[path].sure)


def _outdated(root: Path, kept: _Manifest, values: dict[str, str], before: set[str]) -> list[str]:
    """The files to mask again, because a secret was learned or forgotten since they were written."""
    new = KnownValues(value for placeholder, value in values.items() if placeholder not in before)
    forgotten = before - kept.known
    outdated = {path for path, places in kept.hidden.items() if not forgotten.isdisjoint(places.placeholders)}
    for path in kept.stamps if new else ():
        with open(f"{root}/{path}", "rb", buffering=0) as file:  # noqa: PTH123 - pathlib is slow in bulk
            if any(new.spans(file.read().decode())):
                outdated.add(path)
    return sorted(outdated)


def _remove_stale(
    folder: str, prefix: str, entries: dict[str, TreeEntry], stamps: dict[str, str], kept: dict[str, str]
) -> None:
    """Copies to `kept` the stamps of the files that are as they should be, and deletes all else."""
    with os.scandir(folder) as listing:
        items = list(listing)
    for item in items:
        path = prefix + item.name
        if item.is_dir(follow_symlinks=False):
            count = len(kept)
            _remove_stale(item.path, f"{path}/", entries, stamps, kept)
            if len(kept) == count:
                os.rmdir(item.path)  # noqa: PTH106
        elif path in entries and stamps.get(path) == _stamp(entries[path], item.stat(follow_symlinks=False)):
            kept[path] = stamps[path]
        else:
            os.unlink(item.path)  # noqa: PTH108


def _stamp(entry: TreeEntry, status: os.stat_result) -> str:
    return f"{entry.mode} {entry.blob} {status.st_size} {status.st_ctime_ns}"


def _write(root: Path, path: str, tree: Tree, masker: Masker, manifest: _Manifest) -> None:
    """Writes one masked file, and enters it in the manifest unless the next review must write it again."""
    manifest.stamps.pop(path, None)
    manifest.hidden.pop(path, None)
    text, entry = tree.text(path), tree.entries[path]
    # A non-text file's placeholder holds its blob id, which identifies it even if a writer moves it.
    shown = f"{NOT_TEXT}{entry.blob}\n" if text is None else masker.mask(text, path)
    try:
        status = _store(f"{root}/{path}", shown.encode())
    except OSError as error:
        if error.errno not in _UNUSABLE_NAME:
            raise
        return
    if text is None and tree.may_be_fetched(path):
        return
    manifest.stamps[path] = _stamp(entry, status)
    if text is not None and shown != text:
        sure = [
            (secret.start, secret.end)
            for secret in masker.find(text, path)
            if secret.certainty >= SecretCertainty.STRONG and secret.value in masker.known
        ]
        placeholders = {masker.placeholders.of(text[start:end]) for start, end in masker.known.spans(text)}
        manifest.hidden[path] = _Hidden(masker.marked(text, path), sure, sorted(placeholders))


def _store(name: str, data: bytes) -> os.stat_result:
    try:
        file = open(name, "wb")  # noqa: PTH123, SIM115 - pathlib is slow in bulk
    except FileNotFoundError:
        Path(name).parent.mkdir(parents=True)
        file = open(name, "wb")  # noqa: PTH123, SIM115
    with file:
        file.write(data)
    return os.lstat(name)


def _link(root: Path, links: dict[str, bytes]) -> None:
    """Makes the symlinks that point inside `root`. Call it last, so that nothing is written through one."""
    for path in links:
        with suppress(OSError):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
    made = []
    for path, target in links.items():
        link = root / path
        if link.parent.resolve() == root.resolve() / os.path.dirname(path):  # noqa: PTH120
            with suppress(OSError, ValueError):
                link.symlink_to(os.fsdecode(target))
                made.append(link)
    for link in [link for link in made if not Path(os.path.realpath(link)).is_relative_to(root.resolve())]:
        link.unlink()
