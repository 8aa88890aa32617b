"""The copy of the reviewed tree that agents read: masked, and with nothing in it that configures an agent.

A snapshot stays in the cache folder, and the next review rewrites only the files that differ.
"""

import errno
import itertools
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from reviewbot import __version__
from reviewbot.core.change import SUBMODULE, SYMLINK
from reviewbot.core.model import digest
from reviewbot.git.objects import Tree, TreeEntry
from reviewbot.masking.known import KnownValues
from reviewbot.masking.masker import Masker
from reviewbot.masking.secret import SecretCertainty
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
_FORMAT = f"{__version__}/3"
# On a file system that folds letter case, a file and a folder of the tree can claim one name.
_UNUSABLE_NAME = (errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG)


class _Written(NamedTuple):
    """What the manifest records of one file in the snapshot."""

    # The blob that was written, and the size and time that the file had then.
    stamp: str
    # The offsets of the secrets that were learned from the real file, so that it need not be scanned again.
    # None if nothing in the file is hidden.
    secrets: list[tuple[int, int]] | None


Manifest = dict[str, _Written]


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
    root = slot / "tree"
    root.mkdir(parents=True, exist_ok=True)
    hidden_before, manifest = _take_manifest(slot)
    wanted = {}
    for path, entry in tree.entries.items():
        if path in tree.absent:
            continue
        if masker.withholds(path):
            masker.learn_file(tree.text(path) or "", path)
        elif not LEFT_OUT.search(path) and entry.mode != SUBMODULE:
            wanted[path] = entry
    kept = dict(_remove_stale(str(root), "", wanted, manifest))
    regular = [path for path, entry in wanted.items() if entry.regular]
    # A value that one file shows to be a secret may stand unmarked in another, so all are learned first.
    for path in regular:
        if path not in kept:
            masker.find(tree.text(path) or "", path)
        elif spans := kept[path].secrets:
            text = tree.text(path) or ""
            masker.known.update(text[start:end] for start, end in spans)
    hidden = {masker.placeholders.of(value): value for value in masker.known}
    for path in _outdated(root, kept, hidden, hidden_before):
        del kept[path]
    for path in regular:
        if path not in kept and (written := _write(root, path, tree, masker)):
            kept[path] = written
    _link(root, {path: tree.blobs.read(e.blob) for path, e in wanted.items() if e.mode == SYMLINK})
    (slot / "manifest.json").write_text(json.dumps([_FORMAT, list(hidden), kept]))


def _outdated(root: Path, kept: Manifest, hidden: dict[str, str], before: set[str]) -> list[str]:
    """The files to mask again, because a secret was learned or forgotten since they were written."""
    new = KnownValues(value for placeholder, value in hidden.items() if placeholder not in before)
    forgotten = not before <= hidden.keys()
    return [
        path
        for path, written in kept.items()
        if (forgotten and written.secrets is not None)
        or (new and any(new.spans((root / path).read_bytes().decode())))
    ]


def _take_manifest(slot: Path) -> tuple[set[str], Manifest]:
    """Reads the manifest: the placeholders of the secrets known last time, and the files written.

    The manifest is removed, so that an update that is cut short leaves nothing to be trusted.
    """
    path = slot / "manifest.json"
    try:
        version, hidden, files = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return set(), {}
    path.unlink()
    if version != _FORMAT:
        return set(), {}
    return set(hidden), {name: _Written(*record) for name, record in files.items()}


def _remove_stale(
    folder: str, prefix: str, wanted: dict[str, TreeEntry], manifest: Manifest
) -> Iterator[tuple[str, _Written]]:
    """Yields the files that are still as they should be, and deletes everything else."""
    with os.scandir(folder) as listing:
        items = list(listing)
    for item in items:
        path = prefix + item.name
        if item.is_dir(follow_symlinks=False):
            inner = list(_remove_stale(item.path, f"{path}/", wanted, manifest))
            if not inner:
                os.rmdir(item.path)  # noqa: PTH106
            yield from inner
        elif path in wanted and path in manifest and manifest[path].stamp == _stamp(wanted[path], item):
            yield path, manifest[path]
        else:
            os.unlink(item.path)  # noqa: PTH108


def _stamp(entry: TreeEntry, file: os.DirEntry[str] | Path) -> str:
    status = file.stat(follow_symlinks=False)
    return f"{entry.mode} {entry.blob} {status.st_size} {status.st_ctime_ns}"


def _write(root: Path, path: str, tree: Tree, masker: Masker) -> _Written | None:
    """Writes one masked file. Returns None if the next review must write it again."""
    file, text, entry = root / path, tree.text(path), tree.entries[path]
    # A non-text file's placeholder holds its blob id, which identifies it even if a writer moves it.
    shown = f"{NOT_TEXT}{entry.blob}\n" if text is None else masker.mask(text, path)
    try:
        try:
            file.write_bytes(shown.encode())
        except FileNotFoundError:
            file.parent.mkdir(parents=True)
            file.write_bytes(shown.encode())
    except OSError as error:
        if error.errno not in _UNUSABLE_NAME:
            raise
        return None
    if text is None and tree.may_be_fetched(path):
        return None
    if text is None or shown == text:
        return _Written(_stamp(entry, file), None)
    secrets = masker.find(text, path)
    sure = (
        secret
        for secret in secrets
        if secret.certainty >= SecretCertainty.STRONG and secret.value in masker.known
    )
    return _Written(_stamp(entry, file), [(secret.start, secret.end) for secret in sure])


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
