"""Which files and lines differ between two trees."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import IO

from reviewbot.core.change import Edit, FileChange, Status
from reviewbot.core.filetypes import is_binary
from reviewbot.core.stand_ins import tool_behind
from reviewbot.core.text import decode
from reviewbot.git.objects import MAX_FILE_BYTES, Blobs
from reviewbot.git.repo import Repo, failure, input_lines, path_name

_CHUNK_BYTES = 1 << 22
_STATUS: dict[str, Status] = {
    "A": "added",
    "D": "deleted",
    "M": "modified",
    "R": "renamed",
    "T": "type_changed",
}
_HUNK_HEADER = re.compile(rb"\n@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
# This matches where git compared no lines, or only those of a Git LFS pointer.
_NOT_THE_CONTENT = re.compile(rb"\n(?:Binary files |[-+]oid sha256:)")
_HEADING = re.compile(rb"\n(?:diff --git |@@ [^@\n]*@@|Binary files .* differ(?=\n)|[-+]oid sha256:)")
_HUNKS = (
    "-U0",
    "--inter-hunk-context=0",
    "--indent-heuristic",
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
)


def changed_files(
    repo: Repo, blobs: Blobs, base: str, head: str, paths: Sequence[str] = ()
) -> list[FileChange]:
    """The files that differ, with their edited lines."""
    # Paths come from the raw records: those in patch headers are quoted and ambiguous.
    args = ("diff-tree", "-r", "-z", "--raw", "-p", "-M", "-l1000", *_HUNKS, "--ignore-submodules=none")
    process = repo.start(*args, base, head, "--", *paths)
    raw, patch = _without_content(process.stdout)
    fields = iter(raw.split(b"\0") if raw else ())
    files = [_record(meta, fields)[0] for meta in fields]
    _, errors = process.communicate()
    if process.returncode:
        raise failure(args, errors)
    sections = iter(re.split(rb"(?m)^diff --git ", patch)[1:])
    changes = []
    for file in files:
        # git prints a change of type as a deletion and an addition.
        own = [next(sections) for _ in range(2 if file.status == "type_changed" else 1)]
        if any(map(_NOT_THE_CONTENT.search, own)):
            changes.append(_compare_content(repo, blobs, file))
        else:
            changes.append(replace(file, edits=tuple(edit for section in own for edit in _edits(section))))
    return [_joined(file) if file.status == "type_changed" else file for file in changes]


def _without_content(output: IO[bytes]) -> tuple[bytes, bytes]:
    """A diff's raw records and the headings of its patch. Without its lines, any size fits in memory."""
    start = b""
    while b"\0\0" not in start and (chunk := output.read(_CHUNK_BYTES)):
        start += chunk
    raw, _, chunk = start.partition(b"\0\0")
    headings = []
    while chunk := chunk + output.readline():
        headings += _HEADING.findall(b"\n" + chunk)
        chunk = output.read(_CHUNK_BYTES)
    return raw, b"".join(headings)


def files_by_commit(
    repo: Repo, commits: Sequence[str], paths: Sequence[str] = ()
) -> Iterator[tuple[str, list[FileChange]]]:
    """Each file that a commit changes, against each of its parents, without line numbers.

    A merge yields only the files that differ from all its parents.
    """
    args = ("diff-tree", "--stdin", "-r", "-z", "--raw", "-c", "--root", "-M", "-l1000", "--no-abbrev")
    fields = iter(repo.run(*args, "--", *paths, stdin=input_lines(commits)).split(b"\0")[:-1])
    commit = ""
    for field in fields:
        if field.startswith(b":"):
            yield commit, _record(field, fields)
        else:
            commit = field.decode()


def is_binary_change(blobs: Blobs, file: FileChange) -> bool:
    old, new = blobs.sides(file)
    return is_binary(file.path, new if file.new_blob else old) and (
        not old or is_binary(file.old_path, old) or bool(tool_behind(old))
    )


def edits_between(repo: Repo, old: str, new: str) -> tuple[Edit, ...]:
    """The edits that git finds between two texts."""
    (repo.scratch / "old").write_bytes(old.encode())
    (repo.scratch / "new").write_bytes(new.encode())
    # Away from the repository and from all attributes, no filter can run on the two files.
    env = {"GIT_DIR": os.devnull, "GIT_WORK_TREE": str(repo.scratch), "GIT_ATTR_NOSYSTEM": "1"}
    ask = ("-C", str(repo.scratch), "-c", "core.attributesFile=/dev/null", "diff", "--no-index", "--text")
    return tuple(_edits(repo.run(*ask, *_HUNKS, "--", "old", "new", env=env, ok=(0, 1))))


def _record(meta: bytes, paths: Iterator[bytes]) -> list[FileChange]:
    """Parses a raw record, which has a colon, a mode, a blob and a status for each parent."""
    parents = meta.count(b":")
    words = meta.decode().lstrip(":").split()
    modes, blobs, codes = words[: parents + 1], words[parents + 1 : -1], words[-1][:parents]
    old_path = path_name(next(paths))
    path = path_name(next(paths)) if codes == "R" else old_path
    *olds, new = (
        (mode, blob) if int(mode) else (None, None) for mode, blob in zip(modes, blobs, strict=True)
    )
    return [
        FileChange(path, old_path, _STATUS[code], old[0], new[0], old[1], new[1])
        for code, old in zip(codes, olds, strict=True)
    ]


def _edits(section: bytes) -> Iterator[Edit]:
    # Only the hunk headers are read, as parsing every line takes seconds on a huge change.
    for header in _HUNK_HEADER.finditer(section):
        old, removed, new, added = map(int, header.groups(b"1"))
        yield Edit(_span(old, removed), _span(new, added))


def _span(start: int, length: int) -> range:
    return range(start, start + length) if length else range(start + 1, start + 1)


def _joined(file: FileChange) -> FileChange:
    return replace(file, edits=(Edit(range(1, len(file.removed) + 1), range(1, len(file.added) + 1)),))


def _compare_content(repo: Repo, blobs: Blobs, file: FileChange) -> FileChange:
    """Compares content that git does not: UTF-16, source with a NUL, files marked binary, and Git LFS."""
    if is_binary_change(blobs, file):
        return replace(file, binary=True)
    old, new = blobs.sides(file)
    if max(len(old), len(new)) > MAX_FILE_BYTES:
        return file
    return replace(file, edits=edits_between(repo, decode(old), decode(new)))
