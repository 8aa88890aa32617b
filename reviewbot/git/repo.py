"""Runs git in one repository, whatever the user's configuration and environment."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from reviewbot.core.errors import IncompleteError, ReviewbotError

os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")  # A missing git is reported when it is first needed.

import git

_NEUTRAL_ENV = {
    "GIT_DIFF_OPTS": "",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_GLOB_PATHSPECS": "0",
    "GIT_NOGLOB_PATHSPECS": "0",
    "GIT_ICASE_PATHSPECS": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
}
# These lock refs or the user's index for a moment. Killed with reviewbot's process group, they would leave
# a lock that stops every later git, so they run in a session of their own.
_LOCKING = {"update-ref", "branch", "merge", "worktree"}
_INSTALL = "install git 2.31 or newer"
_MISSING_OBJECT = re.compile(
    r"(?:could not (?:fetch|read)|unable to read(?: tree)?|bad tree object) \(?([0-9a-f]{40,64})",
    re.IGNORECASE,
)

# The hooks folder may be one that a checked-out branch provides.
NO_HOOKS = ("-c", "core.hooksPath=/dev/null")
# With these options, a command that writes an index of reviewbot's own leaves the git directory alone.
PRIVATE_INDEX = (*NO_HOOKS, "-c", "core.splitIndex=false", "-c", "core.fsmonitor=false")
# These options make git look at the files outside a sparse checkout's patterns too.
WHOLE_INDEX = (*PRIVATE_INDEX, "-c", "core.sparseCheckout=false", "-c", "index.sparse=false")


class GitError(IncompleteError):
    """A git command failed or gave no answer."""


class MissingObjectError(GitError):
    """An object is not in the clone, and git could not fetch it."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"the object {name} is needed, but it is not in this clone and git could not fetch it",
            hint="in a partial clone, try again when its remote can be reached; otherwise, clone again",
        )


class Repo:
    """A repository in which to run git. `common_dir` is the git directory that its worktrees share."""

    # A folder for snapshots in place of the shared cache, where the repository is short-lived.
    snapshots: Path | None = None

    def __init__(self, root: Path, git_dir: Path, common_dir: Path) -> None:
        self.root = root
        self.git_dir = git_dir
        self.common_dir = common_dir
        # GIT_DIR is always set, because a hook inherits one that overrides the working directory.
        self.env = {**_NEUTRAL_ENV, "GIT_DIR": str(git_dir)}
        if root != git_dir:
            self.env["GIT_WORK_TREE"] = str(root)
        self._git = git.Git(root)
        # The full ids that are known to name commits, about which git need not be asked again.
        self._commits: set[str] = set()

    @classmethod
    def discover(cls, start: Path) -> "Repo":
        try:
            return cls(*_locate(start, "--show-toplevel", "--git-dir", "--git-common-dir"))
        except ReviewbotError:
            # A push from inside the git directory runs its hook there, where git names no working tree.
            git_dir, common_dir = _locate(start, "--git-dir", "--git-common-dir")
            pointer = git_dir / "gitdir"
            dot_git = git_dir / os.fsdecode(pointer.read_bytes()).strip() if pointer.is_file() else git_dir
            repo = cls(dot_git.parent.resolve(), git_dir, common_dir)
            if dot_git.name != ".git" or not dot_git.exists():
                raise
            if dot_git == git_dir and repo.ask("config", "--bool", "core.bare") == "true":
                raise
            return repo

    @property
    def state(self) -> Path:
        """reviewbot's folder in the git directory: shared by worktrees, and out of any commit's reach."""
        return self.common_dir / "reviewbot"

    @property
    def worktree_lock(self) -> Path:
        """Held to fetch or to change worktrees, because git fails at both beside a half-made worktree."""
        return self.state / "worktrees.lock"

    def start(self, *args: str, stdin: IO[bytes] | int | None = None, env: Mapping[str, str] = {}) -> Any:
        """A running git. The result stands in for its `Popen`, and ends the process when dropped."""
        options: dict[str, Any] = {"as_process": True, "istream": stdin, "env": {**self.env, **env}}
        options["start_new_session"] = not _LOCKING.isdisjoint(args)
        return self._git.execute(["git", *args], **options)

    def run(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] = {},
        ok: tuple[int, ...] = (0,),
        timeout: float | None = None,
    ) -> bytes:
        process = self.start(*args, stdin=subprocess.PIPE, env=env)
        try:
            out, err = process.communicate(stdin, timeout=timeout)
        except subprocess.TimeoutExpired:
            process.terminate()
            process.proc.wait()
            raise GitError(f"git {_command(args)} gave no answer in {timeout:g} s") from None
        if process.returncode not in ok:
            raise failure(args, err)
        return bytes(out)

    def text(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] = {}) -> str:
        return self.run(*args, stdin=stdin, env=env).decode(errors="replace").strip()

    def ask(self, *args: str) -> str | None:
        """The output of a query, or None where git's answer is no."""
        return self.run(*args, ok=(0, 1, 128)).decode(errors="replace").strip() or None

    def commit(self, revision: str) -> str | None:
        """The commit that user input names. Input that looks like an option is never taken as one."""
        if revision in self._commits:
            return revision
        found = self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", revision)
        if found and found not in self._commits:
            found = self.ask("rev-parse", "--verify", "--quiet", f"{found}^{{commit}}")
        self._commits.update([found] if found else [])
        return found

    def refs(self, *folders: str) -> dict[str, str]:
        """The object of each ref under folders such as `refs/heads`, by the ref's full name."""
        listing = self.text("for-each-ref", "--format=%(refname) %(objectname)", *folders)
        return dict(line.split(" ") for line in listing.split("\n") if line)

    @cached_property
    def head(self) -> str | None:
        """The commit at HEAD, or None before the first commit."""
        return self.ask("rev-parse", "--verify", "--quiet", "HEAD^{commit}")

    @cached_property
    def branch(self) -> str | None:
        ref = self.ask("symbolic-ref", "--quiet", "HEAD")
        return ref and ref.removeprefix("refs/heads/")

    @cached_property
    def empty_tree(self) -> str:
        return self.text("hash-object", "-t", "tree", os.devnull)

    @cached_property
    def scratch(self) -> Path:
        """A private folder that lasts as long as this process."""
        self._scratch = tempfile.TemporaryDirectory(prefix="reviewbot-")
        return Path(self._scratch.name)

    def relative(self, path: str, cwd: Path) -> str:
        """Makes a path that the user typed relative to the repository's root, which itself is `.`."""
        typed = Path(os.path.normpath(cwd / path))
        # The last part stays unresolved: a symlink is reviewed as itself.
        for full in (typed.parent.resolve() / typed.name, typed.resolve()):
            if full.is_relative_to(self.root):
                return full.relative_to(self.root).as_posix()
        raise ReviewbotError(f"{path} is outside the repository", hint=f"name a path under {self.root}")


def _command(args: tuple[str, ...]) -> str:
    return next(word for word in args if not word.startswith("-") and "=" not in word)


def _locate(start: Path, *questions: str) -> list[Path]:
    argv = ["git", "rev-parse", "--path-format=absolute", *questions]
    try:
        found = str(git.Git(start).execute(argv))
    except git.GitCommandNotFound:
        raise ReviewbotError("git is not installed", hint=_INSTALL) from None
    except git.GitCommandError as error:
        reason = error.stderr.strip().removeprefix("stderr: '").removeprefix("fatal: ").split("\n")[0]
        raise ReviewbotError(
            f"{start} is not in a git working tree: {reason.rstrip(chr(39))}",
            hint="run reviewbot inside the repository that you want reviewed",
        ) from None
    if found.startswith("--path-format"):  # An older git repeats the option that it does not know.
        raise ReviewbotError("this git is too old", hint=_INSTALL)
    return list(map(Path, found.split("\n")))


def failure(args: tuple[str, ...], stderr: bytes) -> GitError:
    message = " ".join(stderr.decode(errors="replace").split())
    if missing := _MISSING_OBJECT.search(message):
        return MissingObjectError(missing[1])
    if message.endswith("not a tree object") and _command(args) == "ls-tree":
        return MissingObjectError(args[-1])
    return GitError(f"git {_command(args)} failed: {message[:500]}")


def path_name(raw: bytes) -> str:
    """A path as text that JSON can hold, even where its bytes are not UTF-8."""
    return raw.decode(errors="backslashreplace")


def input_lines(items: Iterable[str]) -> bytes:
    """The input for a git command that reads one item from each line."""
    return "".join(f"{item}\n" for item in items).encode()


def path_list(output: bytes) -> list[str]:
    return [path_name(raw) for raw in output.split(b"\0") if raw]
