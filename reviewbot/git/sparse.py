"""Tracked files that are not on disk, or whose edits git ignores: sparse checkouts and skip-worktree."""

import os
from pathlib import Path, PurePosixPath

from reviewbot.core.change import SUBMODULE, SYMLINK
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.reading import reading_of
from reviewbot.core.text import decode
from reviewbot.git.repo import Repo, path_list
from reviewbot.storage.files import LFS_POINTER, add_lines, inside, read_if_present, write_atomic


def tracked_content(repo: Repo, path: str) -> bytes | None:
    """A file as the index has it, or else HEAD. None only where git shows that neither has it."""
    top = path.partition("/")[0]
    listings = [("ls-files", "--stage"), *([("ls-tree", "-r", repo.head)] if repo.head else [])]
    for listing in listings:
        for record in path_list(repo.run(listing[0], "-z", *listing[1:], "--", top)):
            details, _, name = record.partition("\t")
            mode, blob = details.split()[0], max(details.split(), key=len)
            if name == path and mode not in (SYMLINK, SUBMODULE):
                return _blob(repo, blob, path)
            if f"{path}/".startswith(f"{name}/") and not _is_checked_out(repo.root / name, mode):
                raise ReviewbotError(
                    f"{path} cannot be read, because {name} is not checked out",
                    hint=f"check out {name}; nothing has been changed",
                )
    return None


def checkout_text(repo: Repo, path: str) -> str | None:
    """A file as agents would read it, from the index where the checkout leaves it out.

    It is empty if there is no such file, and None if there may be one that cannot be read.
    """
    try:
        data = read_if_present(inside(repo.root, path))
        if data is None and repo.run("ls-files", "-t", "--", path).startswith(b"S"):
            data = repo.run("cat-file", "blob", f":0:{path}")
        elif data is None:
            tracked_content(repo, path)  # This raises if the path is in a submodule that is not checked out.
    except (ValueError, ReviewbotError):
        return None
    text = decode(data or b"")
    return None if text.startswith(LFS_POINTER) else reading_of(path, text).text


def _is_checked_out(place: Path, mode: str) -> bool:
    return (place / ".git").exists() if mode == SUBMODULE else place.is_dir()


def _blob(repo: Repo, blob: str, path: str) -> bytes:
    try:
        return repo.run("cat-file", "blob", blob)
    except ReviewbotError:
        raise ReviewbotError(
            f"{path} is tracked, but it is not on disk and git cannot fetch it",
            hint="try again when the remote can be reached; nothing has been changed",
        ) from None


def make_committable(repo: Repo, folder: str) -> None:
    """Checks the folder's hidden files out, so that `git status` shows edits and `git add` takes them."""
    # The tag is S for skip-worktree, and in lower case for assume-unchanged.
    records = path_list(repo.run("ls-files", "-z", "-v", "--", folder))
    hidden = [record[2:] for record in records if record[0] == "S" or record[0].islower()]
    if repo.ask("config", "--bool", "core.sparseCheckout") == "true":
        _widen(repo, folder)
    if not hidden:
        return
    for path in hidden:
        if not os.path.lexists(repo.root / path) and (content := tracked_content(repo, path)) is not None:
            write_atomic(inside(repo.root, path), content)
    for flag in ("--no-skip-worktree", "--no-assume-unchanged"):
        repo.run("update-index", flag, "--", *hidden)


def _widen(repo: Repo, folder: str) -> None:
    """Adds a folder to the sparse checkout. `git sparse-checkout add` would also delete ignored files."""
    file = repo.git_dir / "info/sparse-checkout"
    if not file.exists():
        return
    if repo.ask("config", "--bool", "core.sparseCheckoutCone") != "true":
        add_lines(file, [f"/{folder}/*"])
        return
    lines, patterns = file.read_text(errors="replace").split("\n"), []
    for parent in reversed(PurePosixPath(folder).parents[:-1]):
        if f"/{parent}/" in lines and f"!/{parent}/*/" not in lines:
            return
        patterns += [f"/{parent}/", f"!/{parent}/*/"]
    add_lines(file, [*patterns, f"/{folder}/"])
