"""A writer's branch with its worktree, and bringing commits onto the user's branch."""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from reviewbot.core.errors import IncompleteError
from reviewbot.core.model import digest
from reviewbot.core.text import decode, show_path
from reviewbot.git import commits
from reviewbot.git.objects import EXECUTABLE, Blobs, Tree
from reviewbot.git.repo import PRIVATE_INDEX, GitError, Repo, path_list
from reviewbot.git.uncommitted import edited_paths, text_on_disk
from reviewbot.storage.files import locked
from reviewbot.storage.places import state_folder

_QUIET = (*PRIVATE_INDEX, "-c", "submodule.recurse=false", "-c", "gc.auto=0", "-c", "maintenance.auto=false")


def tip(repo: Repo, branch: str) -> str | None:
    return repo.ask("rev-parse", "--verify", "--quiet", f"refs/heads/{branch}^{{commit}}")


def named(repo: Repo, folder: str) -> dict[str, str]:
    """The tips of the branches under a name such as `reviewbot/fix`."""
    return {ref.removeprefix("refs/heads/"): tip for ref, tip in repo.refs(f"refs/heads/{folder}").items()}


def create(repo: Repo, branch: str, commit: str) -> None:
    repo.run(*_QUIET, "update-ref", f"refs/heads/{branch}", commit, "")


def delete(repo: Repo, branch: str) -> bool:
    """Deletes a branch. Returns False if there is none, or it is checked out somewhere."""
    with locked(repo.worktree_lock):
        return bool(repo.ask(*_QUIET, "branch", "-D", "--", branch))


class Worktree:
    """A branch, checked out outside the user's tree. Only reviewbot and its sandboxed check write there."""

    def __init__(self, repo: Repo, branch: str) -> None:
        self.repo = repo
        self.branch = branch
        name = f"{branch.removeprefix('reviewbot/').replace('/', '-')[:80]}-{digest(branch)[:6]}"
        self.path = state_folder().resolve() / "worktrees" / digest(str(repo.common_dir))[:12] / name

    @classmethod
    def open(cls, repo: Repo, branch: str, start: str, *, filled: bool = True) -> "Worktree":
        """Reuses the branch and its worktree where they exist. A new branch begins at `start`.

        If `filled` is false, a new worktree stays empty until `fill` or `move` is called.
        """
        worktree = cls(repo, branch)
        if worktree.exists:
            worktree._require_clean()
            return worktree
        if not tip(repo, branch):
            create(repo, branch, start)
        worktree.remove()
        with locked(repo.worktree_lock):
            repo.run(*_QUIET, "worktree", "add", "--quiet", "--no-checkout", str(worktree.path), branch)
        if filled:
            worktree.fill()
        return worktree

    def fill(self) -> None:
        if not self.exists:
            self._restore()

    @property
    def exists(self) -> bool:
        return (self.path / ".git").is_file() and (self._inside().git_dir / "index").exists()

    @property
    def head(self) -> str:
        return self.repo.text("rev-parse", "--verify", f"refs/heads/{self.branch}")

    def edits(self) -> list[str]:
        """The paths that a person has changed in this worktree and not committed."""
        if not self.exists or self._busy.exists():
            return []
        inside = self._inside()
        if inside.branch != self.branch:
            return ["HEAD"]
        flags = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
        lines = path_list(self._git("status", *flags))
        tree = Tree(inside, Blobs(inside), inside.text("rev-parse", "HEAD"))
        has_modes = bool(lines) and inside.ask("config", "--bool", "core.fileMode") != "false"

        def differs(path: str) -> bool:
            """Whether the file's text or mode really changed. Line end attributes can mislead git."""
            runs = path in tree.entries and tree.entries[path].mode == EXECUTABLE
            same_text = decode(tree.read(path) or b"") == text_on_disk(inside, path)
            return not same_text or (has_modes and runs != os.access(self.path / path, os.X_OK))

        return [line[3:] for line in lines if line[:2] != " M" or differs(line[3:])]

    def move(self, commit: str) -> None:
        """Points the branch, and the files, at a commit."""
        if commit != (head := self.head):
            with self.disposable():
                self.repo.run(*_QUIET, "update-ref", f"refs/heads/{self.branch}", commit, head)

    def merge(self, commit: str, message: str) -> None:
        """Merges a commit into the branch, or raises `ConflictError` and changes nothing."""
        self.move(commits.merge(self.repo, self.head, commit, message))

    @contextmanager
    def disposable(self) -> Iterator[None]:
        """Whatever happens to the files in this block is undone after it, or after a crash."""
        self._require_clean()
        self._busy.touch()
        try:
            yield
        finally:
            self._restore()

    def ignored(self, paths: Collection[str]) -> set[str]:
        # git rejects a path below a symlink, as when a writer has replaced the link with a folder.
        paths = [
            path for path in paths if not any((self.path / up).is_symlink() for up in Path(path).parents)
        ]
        if not paths:
            return set()
        names = b"".join(b"./" + os.fsencode(path) + b"\0" for path in paths)
        ask = ("check-ignore", "--no-index", "-z", "--stdin")
        found = self._inside().run(*ask, stdin=names, env={"GIT_LITERAL_PATHSPECS": "0"}, ok=(0, 1))
        return {path.removeprefix("./") for path in path_list(found)}

    def remove(self) -> None:
        """Deletes the worktree, even if it has uncommitted edits. The branch stays."""
        shutil.rmtree(self.path, ignore_errors=True)
        with locked(self.repo.worktree_lock):
            self.repo.ask(*_QUIET, "worktree", "remove", "--force", "--force", str(self.path))

    @property
    def _busy(self) -> Path:
        return self._inside().git_dir / "reviewbot-busy"

    def _require_clean(self) -> None:
        if self._busy.exists():
            (self._inside().git_dir / "index.lock").unlink(missing_ok=True)
            self._restore()
        elif edits := self.edits():
            raise IncompleteError(
                f"{self.path} has uncommitted edits, such as {show_path(edits[0])}",
                hint="commit or discard them there",
            )

    def _restore(self) -> None:
        self._git("read-tree", "--reset", "-u", "HEAD")
        self._git("clean", "-ffdxq")
        self._busy.unlink(missing_ok=True)

    def _inside(self) -> Repo:
        pointer = os.fsdecode((self.path / ".git").read_bytes()).strip().removeprefix("gitdir: ")
        inside = Repo(self.path, self.path / pointer, self.repo.common_dir)
        inside.env["GIT_INDEX_FILE"] = str(inside.git_dir / "index")
        return inside

    def _git(self, *args: str) -> bytes:
        return self._inside().run(*_QUIET, "-c", "core.sparseCheckout=false", *self._no_filters, *args)

    @cached_property
    def _no_filters(self) -> list[str]:
        """Options that turn git's filters off, since an agent could choose one through `.gitattributes`."""
        keys = self.repo.ask("config", "--name-only", "--get-regexp", r"^filter\.") or ""
        return [word for key in keys.split("\n") if key for word in ("-c", f"{key}=")]


def apply(repo: Repo, base: str, last: str) -> dict[str, str]:
    """Brings the commits from `base` to `last` onto the checked-out branch, or changes nothing.

    Returns what each commit became, which is itself unless the branch has moved.
    """
    head = target = repo.commit("HEAD") or base
    became = {}
    for commit in commits.between(repo, base, last):
        picked = commits.pick(repo, commit, target)
        # Another run may have applied this commit meanwhile.
        became[commit] = target = picked if commits.changes(repo, target, picked) else target
    if in_the_way := edited_paths(repo, *commits.changed_paths(repo, head, target) or [".git"], ignored=True):
        raise IncompleteError(
            f"that would overwrite your uncommitted work in {', '.join(map(show_path, in_the_way[:5]))}",
            hint="commit or stash it",
        )
    flags = ("--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures")
    try:
        repo.run(*_QUIET, "merge", "--quiet", *flags, target)
    except GitError as error:
        raise IncompleteError(str(error), hint="finish what git is in the middle of") from None
    return became
