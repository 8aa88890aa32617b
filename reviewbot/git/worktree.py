"""Uncommitted work, read without touching the index, the files or the object store."""

import shutil
from pathlib import Path

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.text import decode
from reviewbot.git.objects import PRIVATE_INDEX
from reviewbot.git.repo import GitError, Repo, path_list
from reviewbot.storage.files import inside


def staged_tree(repo: Repo) -> str:
    if repo.run("ls-files", "--unmerged"):
        raise ReviewbotError(
            "the index has unresolved conflicts", hint="resolve and stage them, or use --uncommitted"
        )
    return repo.text(*PRIVATE_INDEX, "write-tree", env=_private_index(repo))


def working_tree(repo: Repo) -> str:
    """A tree of the files as they are now, with those that are untracked and not ignored."""
    env = _private_index(repo)
    try:
        repo.run(*PRIVATE_INDEX, "-c", "core.safecrlf=false", "add", "--all", env=env)
    except GitError as error:
        raise ReviewbotError(str(error), hint="add that path to .gitignore, or use --staged") from None
    return repo.text(*PRIVATE_INDEX, "write-tree", env=env)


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


def _private_index(repo: Repo) -> dict[str, str]:
    real, index = (
        Path(repo.text("rev-parse", "--path-format=absolute", "--git-path", "index")),
        repo.scratch / "index",
    )
    if real.exists():
        shutil.copy2(real, index)  # With its time, by which git knows which entries it cannot trust.
    write_objects_aside(repo)
    return {"GIT_INDEX_FILE": str(index)}


def working_text(repo: Repo, path: str) -> str:
    """A file as it is on disk. Empty unless it is a file inside the repository."""
    try:
        return decode(inside(repo.root, path).read_bytes())
    except (OSError, ValueError, ReviewbotError):
        return ""
