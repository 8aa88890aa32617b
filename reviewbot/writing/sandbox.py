"""Confines a command to a worktree: bubblewrap on Linux, Seatbelt on macOS."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from reviewbot.core.settings import SandboxSettings
from reviewbot.core.text import one_line
from reviewbot.engines import environment
from reviewbot.git.repo import Repo
from reviewbot.writing import seatbelt, toolchain

# These system folders are readable. /run, /var and /tmp are not, as their sockets lead out of the sandbox.
_LINUX = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store", "/snap")
_ISOLATE = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_TOOL_VARIABLES = ("VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_VERSION", "JAVA_HOME", "GOROOT", "GOPATH")


@dataclass
class Sandbox:
    """Hides the network and the user's files from a command, except for what `grants` allows."""

    repo: Repo
    grants: SandboxSettings
    environ: Mapping[str, str]

    @cached_property
    def unavailable_reason(self) -> str | None:
        """Why the sandbox does not work on this machine, or None if it does."""
        if sys.platform == "darwin":
            probe = [seatbelt.PROGRAM, "-p", "(version 1)(allow default)"]
        elif self._bwrap:
            probe = [self._bwrap, *_ISOLATE, "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev"]
        else:
            return "bubblewrap is not installed; install your system's bubblewrap package"
        try:
            done = subprocess.run([*probe, "/bin/sh", "-c", ":"], capture_output=True, env={}, timeout=20)
        except (OSError, subprocess.TimeoutExpired) as error:
            return f"the sandbox does not start: {error}"
        reason = one_line(done.stderr.decode(errors="replace"), 200)
        return f"the sandbox does not start: {reason}" if done.returncode else None

    def confine(self, command: str, worktree: Path, scratch: Path) -> tuple[list[str], dict[str, str]]:
        """The arguments and environment that run a shell command in `worktree`, with `scratch` as TMPDIR."""
        env = environment.allowed(self.environ, (*_TOOL_VARIABLES, *self.grants.env))
        installed = toolchain.dependency_folders(self.repo)
        readable = toolchain.readable_paths(self.repo, installed, command, env["PATH"], self._home)
        readable += self._paths((*self.grants.read, *(["~"] if self.grants.home else [])))
        dependencies = [
            path
            for path in installed
            if not os.path.lexists(worktree / path)
            and (worktree / path).parent.is_dir()
            and (worktree / path).resolve() == worktree / path
        ]
        variables: dict[str, str] = {}
        if sys.platform == "darwin":
            for path in dependencies:
                (worktree / path).symlink_to(self.repo.root / path)
            readable += [self.repo.root / path for path in dependencies]
            argv, variables = self._seatbelt(worktree, scratch, readable)
            # These would lead toolchains to folders of the real home, which they may not write to.
            env = {name: value for name, value in env.items() if self.grants.home or name[:4] != "XDG_"}
            temporary = str(scratch)
        else:
            argv, temporary = self._bubblewrap(worktree, scratch, readable, dependencies), "/tmp"
        env |= dict.fromkeys(("TMPDIR", "TMP", "TEMP"), temporary) | {"HOME": str(self._home)} | variables
        return [*argv, "/bin/sh", "-c", f"exec 2>&1\n{command}"], env | {"REVIEWBOT_ROLE": "check"}

    def _bubblewrap(
        self, worktree: Path, scratch: Path, readable: list[Path], dependencies: list[str]
    ) -> list[str]:
        root = self.repo.root
        system = [*map(Path, _LINUX), *([Path("/etc/resolv.conf").resolve()] if self.grants.network else [])]
        mounts: list[tuple[object, ...]] = [("--ro-bind-try", path, path) for path in system]
        mounts += [("--proc", "/proc"), ("--dev", "/dev"), ("--bind", scratch, "/tmp")]
        if self._home != Path("/"):
            mounts.append(("--tmpfs", self._home))
        shown = [path for path in system if not self._home.is_relative_to(path)]
        for path in sorted(readable):
            if not any(map(path.is_relative_to, [*shown, root])):
                mounts.append(("--ro-bind-try", path, path))
                shown.append(path)
        writable = self._paths(self.grants.write)
        # A later mount covers an earlier one, and a grant may hold the checkout.
        mounts += [("--bind-try", path, path) for path in writable if root not in path.parents]
        # The worktree takes the checkout's place, so that an editable install leads to the new code.
        mounts += [("--bind", worktree, root), ("--ro-bind", worktree / ".git", root / ".git")]
        own = [*(root / path for path in dependencies), *(path for path in readable if root in path.parents)]
        mounts += [("--ro-bind-try", path, path) for path in own]
        mounts += [("--bind-try", path, path) for path in writable if root in path.parents]
        network = ["--share-net"] if self.grants.network else []
        words = (str(word) for mount in mounts for word in mount)
        return [self._bwrap or "bwrap", *_ISOLATE, *network, *words, "--chdir", str(root), "--"]

    def _seatbelt(
        self, worktree: Path, scratch: Path, readable: list[Path]
    ) -> tuple[list[str], dict[str, str]]:
        """The macOS sandbox's arguments, and the variables that it needs."""
        granted = self._paths(self.grants.write)
        argv, env = seatbelt.confinement(
            [worktree, scratch, *granted], readable, worktree / ".git", network=self.grants.network
        )
        # As on Linux, a granted home takes the place of the empty one.
        if not any(map(self._home.is_relative_to, [*readable, *granted])):
            env["HOME"] = str(seatbelt.private_home(scratch / "home", self._home, [*readable, *granted]))
        return argv, env

    def _paths(self, names: tuple[str, ...]) -> list[Path]:
        """The names as absolute paths. A relative one is taken from the repository's root."""
        paths = (
            self._home / name[2:] if name[:2] in ("~", "~/") else self.repo.root / name for name in names
        )
        return [Path(os.path.normpath(path)) for path in paths]

    @cached_property
    def _home(self) -> Path:
        return Path(self.environ.get("HOME") or Path.home())

    @cached_property
    def _bwrap(self) -> str | None:
        return shutil.which("bwrap", path=environment.search_path(self.environ))
