"""Tells which files of a checkout were edited between two moments.

This runs twice in every turn of a coding agent. It starts git itself, because importing GitPython for a
`Repo` would take longer than all of its work.
"""

import hashlib
import os
import re
import subprocess
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from stat import S_IXUSR

from reviewbot.core.errors import IncompleteError
from reviewbot.core.filetypes import is_secret_file

_MISSING = "missing"
# The reflog's words for work that was done here, as opposed to a pull, a checkout or a reset.
_MADE_HERE = re.compile(r"(commit|cherry-pick|revert|am)\b|[^:]*\(continue\)")
# One state keeps the line checksums of this many bytes of files at most.
_CHECKSUM_BYTES = 2_000_000


@dataclass
class CheckoutState:
    """A checkout at one moment. It holds none of the files' content, which may be secret."""

    head: str | None = None
    # The number of entries in the reflog of HEAD, if they were counted.
    moves: int | None = None
    # The digest of each file that differs from HEAD or is untracked.
    edited: dict[str, str] = field(default_factory=dict)
    # The size and times of those files, which spare reading them again.
    stamps: dict[str, str] = field(default_factory=dict)
    # The checksums of their lines.
    lines: dict[str, str] = field(default_factory=dict)


def line_checksums(data: bytes) -> list[str]:
    return [f"{zlib.crc32(line.rstrip()):x}" for line in data.split(b"\n")]


@dataclass(frozen=True)
class Checkout:
    root: Path
    git_dir: Path
    common_dir: Path

    @classmethod
    def around(cls, folder: Path) -> "Checkout | None":
        questions = ("--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
        found = os.fsdecode(_git(folder, "rev-parse", *questions, may_fail=True)).splitlines()
        return cls(*map(Path, found)) if len(found) == 3 else None

    def head(self) -> str | None:
        return _git(self.root, "rev-parse", "--verify", "-q", "HEAD", may_fail=True).decode().strip() or None

    def state(self, earlier: CheckoutState) -> CheckoutState:
        """The checkout as it is now. Files whose size and times are as in `earlier` are not read."""
        moves = _git(self.root, "rev-list", "--walk-reflogs", "--count", "HEAD", "--", may_fail=True)
        now, room = CheckoutState(self.head(), int(moves or 0)), _CHECKSUM_BYTES
        for name in self._edited_paths():
            path = self.root / name
            if path.is_symlink() or not path.is_file():
                now.edited[name] = self.digest(name)
                continue
            status = path.stat()
            now.stamps[name] = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            is_same = earlier.stamps.get(name) == now.stamps[name]
            now.edited[name] = earlier.edited[name] if is_same else self.digest(name)
            if status.st_size <= room and not is_secret_file(name) and os.access(path, os.R_OK):
                room -= status.st_size
                known = is_same and earlier.lines.get(name)
                now.lines[name] = known or " ".join(line_checksums(path.read_bytes()))
        return now

    def digest(self, name: str) -> str:
        """A digest of what is at a path: a file, a symlink, or a submodule with its own edits."""
        path = self.root / name
        if path.is_symlink():
            return f"link {hashlib.sha256(os.fsencode(path.readlink())).hexdigest()[:32]}"
        if (path / ".git").exists() and (inner := Checkout.around(path)) and inner.root != self.root:
            content = [inner.head(), *((each, inner.digest(each)) for each in inner._edited_paths())]
            return hashlib.sha256(ascii(content).encode()).hexdigest()[:32]
        return file_digest(path)

    def edited_since(self, before: CheckoutState, now: CheckoutState) -> list[str]:
        """The paths that were edited between two states, whether or not the edits were committed."""
        names = before.edited.keys() | now.edited.keys()
        if now.head and now.head != before.head:
            names |= self._committed_since(before, now)
        return sorted(
            name
            for name in names
            if name not in before.edited or before.edited[name] != (now.edited.get(name) or self.digest(name))
        )

    def commits_since(self, before: CheckoutState, now: CheckoutState) -> list[str]:
        """The commits that were made in this checkout between two states, the oldest first."""
        if not now.head or now.head == before.head:
            return []
        if not now.moves:  # Without a reflog, commits that were pulled cannot be told apart.
            excluded = [f"^{before.head}"] if before.head else []
            return _git(self.root, "rev-list", "--reverse", now.head, *excluded, "--").decode().split()
        log = _git(self.root, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--")
        entries = re.findall(r"(?m)^(\w+) (.*)", log.decode(errors="replace"))
        # The count is too low if git has expired old entries, and the position if HEAD came back meanwhile.
        position = next((n for n, (commit, _) in enumerate(entries) if commit == before.head), len(entries))
        recent = entries[: max(position, 0 if before.moves is None else now.moves - before.moves)]
        return [commit for commit, action in reversed(recent) if _MADE_HERE.match(action)]

    def _committed_since(self, before: CheckoutState, now: CheckoutState) -> set[str]:
        compare = ("diff-tree", "-r", "-z", "--name-only", "--no-renames")
        commits = "".join(f"{commit}\n" for commit in self.commits_since(before, now)).encode()
        names = _names(_git(self.root, *compare, "--root", "-c", "--no-commit-id", "--stdin", stdin=commits))
        # An amended commit also lists files that were changed earlier, and those are the same in both heads.
        if names and before.head and now.head:
            names &= _names(_git(self.root, *compare, before.head, now.head, "--"))
        return names

    def _edited_paths(self) -> list[str]:
        flags = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
        return sorted({record[3:].rstrip("/") for record in _names(_git(self.root, "status", *flags))})


def file_digest(path: Path) -> str:
    """A digest of a file's bytes and of whether it is executable."""
    try:
        if not path.is_file():
            return _MISSING
        with path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest()[:32]
        return content + ("x" if path.stat().st_mode & S_IXUSR else "")
    except OSError:
        return "unreadable"


def is_tracked(path: Path) -> bool:
    """Whether any repository tracks the file, such as the project's or one of dotfiles."""
    folder = next(parent for parent in path.parents if parent.is_dir())
    return bool(_git(folder, "ls-files", "--", str(path.relative_to(folder)), may_fail=True))


def _names(output: bytes) -> set[str]:
    return {os.fsdecode(name) for name in output.split(b"\0") if name}


def _git(folder: Path, *args: str, stdin: bytes = b"", may_fail: bool = False) -> bytes:
    env = {**os.environ, "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
    done = subprocess.run(["git", "-C", folder, *args], input=stdin, capture_output=True, env=env)
    if done.returncode and not may_fail:
        raise IncompleteError(f"git {args[0]} failed: {done.stderr.decode(errors='replace').strip()}")
    return b"" if done.returncode else done.stdout
