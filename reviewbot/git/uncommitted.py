"""Uncommitted work, read without touching the index, the files or the object store."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

from reviewbot.core.change import SUBMODULE
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.text import decode
from reviewbot.git.repo import PRIVATE_INDEX, WHOLE_INDEX, GitError, Repo, path_list
from reviewbot.storage.files import inside

# A submodule with uncommitted work gets a commit id that consists only of this digit.
_UNCOMMITTED_DIGIT = "f"


def staged_tree(repo: Repo) -> str:
    """A tree of the staged files."""
    if repo.run("ls-files", "--unmerged"):
        raise ReviewbotError(
            "the index has unresolved conflicts", hint="resolve and stage them, or use --uncommitted"
        )
    return repo.text(*PRIVATE_INDEX, "write-tree", "--missing-ok", env=_copy_index(repo))


def working_tree(repo: Repo) -> str:
    """A tree of the files as they are now, with those that are untracked and not ignored."""
    env = _copy_index(repo)
    before = _special_entries(repo, env)
    _clear_flags(repo, before, env)
    try:
        repo.run(*WHOLE_INDEX, "-c", "core.safecrlf=false", "add", "--all", env=env)
    except GitError as error:
        raise ReviewbotError(str(error), hint="add that path to .gitignore, or use --staged") from None
    _mark_edited_submodules(repo, before, env)
    return repo.text(*WHOLE_INDEX, "write-tree", "--missing-ok", env=env)


def is_uncommitted_work(commit: str | None) -> bool:
    """Whether `working_tree` gave a submodule this id because its files are in none of its commits."""
    return set(commit or "") == {_UNCOMMITTED_DIGIT}


class _IndexEntry(NamedTuple):
    # The tag is `S` for skip-worktree, and in lower case for assume-unchanged.
    tag: str
    mode: str
    object_id: str


def _special_entries(repo: Repo, env: dict[str, str]) -> dict[bytes, _IndexEntry]:
    """The index entries that are submodules or have a flag. The many ordinary ones are not parsed."""
    records = repo.run(*WHOLE_INDEX, "ls-files", "-z", "-v", "--stage", env=env).split(b"\0")[:-1]
    fields = (record.split(b"\t", 1) for record in records if not record.startswith((b"H 10", b"H 12")))
    return {path: _IndexEntry(*meta.decode().split()[:3]) for meta, path in fields}


def _clear_flags(repo: Repo, before: dict[bytes, _IndexEntry], env: dict[str, str]) -> None:
    """Clears assume-unchanged and skip-worktree, but not where that would make a file look deleted."""
    assumed = [path for path, entry in before.items() if entry.tag.islower()]
    skipped = (path for path, entry in before.items() if entry.tag in "Ss")
    present = [path for path in skipped if os.path.lexists(repo.root / os.fsdecode(path))]
    for flag, paths in (("--no-assume-unchanged", assumed), ("--no-skip-worktree", present)):
        if paths:
            repo.run(*WHOLE_INDEX, "update-index", flag, "-z", "--stdin", stdin=b"\0".join(paths), env=env)


def _mark_edited_submodules(repo: Repo, before: dict[bytes, _IndexEntry], env: dict[str, str]) -> None:
    """Gives each edited submodule and untracked repository the id that `is_uncommitted_work` knows."""
    links = {path: entry for path, entry in _special_entries(repo, env).items() if entry.mode == SUBMODULE}
    if not links:
        return
    flags = ("--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=none")
    status = repo.run(*WHOLE_INDEX, "status", *flags, "--", *map(os.fsdecode, links), env=env)
    edited = {record[3:] for record in status.split(b"\0") if record[1:2] == b"M"}
    # Another worktree of the same repository is not part of the change. Mode 0 removes its entry.
    worktrees = repo.run("worktree", "list", "--porcelain").split(b"\n")
    own = {path for path in links if b"worktree " + os.fsencode(repo.root) + b"/" + path in worktrees}
    records = b""
    for path, entry in links.items():
        if path in edited or path not in before:
            mode, commit = "0" if path in own else SUBMODULE, _UNCOMMITTED_DIGIT * len(entry.object_id)
            records += f"{mode} {commit}\t".encode() + path + b"\0"
    repo.run(*WHOLE_INDEX, "update-index", "-z", "--index-info", stdin=records, env=env)


def edited_paths(repo: Repo, *under: str, ignored: bool = False) -> list[str]:
    """Paths that differ from HEAD or are untracked."""
    flags = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
    status = repo.run("status", *flags, f"--ignored={'traditional' if ignored else 'no'}", "--", *under)
    return [line[3:] for line in path_list(status)]


def write_objects_aside(repo: Repo) -> None:
    """From here on `repo` writes objects to its scratch folder, so no untracked secret lands in `.git`."""
    objects = repo.scratch / "objects"
    (objects / "info").mkdir(parents=True, exist_ok=True)
    (objects / "info/alternates").write_text(f"{repo.common_dir / 'objects'}\n")
    repo.env["GIT_OBJECT_DIRECTORY"] = str(objects)


def _copy_index(repo: Repo) -> dict[str, str]:
    """Copies the index to the scratch folder, and returns the variables with which git uses the copy."""
    real = Path(repo.text("rev-parse", "--path-format=absolute", "--git-path", "index"))
    index = repo.scratch / "index"
    if real.exists():
        shutil.copy2(real, index)  # git needs the index's modification time to notice recent edits.
    write_objects_aside(repo)
    return {"GIT_INDEX_FILE": str(index)}


def text_on_disk(repo: Repo, path: str) -> str:
    """A file's text in the working tree. It is empty if the file is unreadable or outside the repository."""
    try:
        return decode(inside(repo.root, path).read_bytes())
    except (OSError, ValueError, ReviewbotError):
        return ""
