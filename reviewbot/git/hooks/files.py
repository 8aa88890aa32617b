"""Installs reviewbot's hooks beside the user's own, and removes them again.

A hook file is a small shim. It runs the hook that was there before, then this repository's launcher
in the git directory. So a hooks folder that several repositories share gates only those that asked.
"""

import os
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from reviewbot.core.model import Model
from reviewbot.git.hooks import managers, scripts, shims
from reviewbot.git.hooks.lefthook import NEW_WORKTREE_HOOK, Entries, Lefthook
from reviewbot.git.hooks.lefthook_settings import LOCAL
from reviewbot.git.hooks.redirect import Redirect, hooks_folder
from reviewbot.git.hooks.scripts import EXECUTABLE, is_ours
from reviewbot.git.repo import Repo
from reviewbot.storage.files import read_stored, write_atomic


class Installation(Model):
    """The content of `hooks.json`: everything that uninstalling must undo."""

    version: int = 1
    # A folder inside the clone is stored relative to the git directory, so that the clone can be moved.
    folder: str
    hooks: list[str]
    # Folders that had to be made, innermost first.
    made: list[str] = Field(default_factory=list)
    # This text was added to info/exclude.
    excluded: str = ""
    # The scope of the git configuration that points core.hooksPath at reviewbot's folder, if any does.
    scope: str | None = None
    lefthook: Entries | None = None


class HookFiles:
    """Installs, inspects and uninstalls one repository's hooks."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._record = repo.state / "hooks.json"
        self._lefthook = Lefthook(repo)
        self._redirect = Redirect(repo)
        self._exclude = repo.common_dir / "info/exclude"

    def installation(self) -> Installation | None:
        return read_stored(self._record, Installation)

    def folder(self) -> Path:
        """Where git looks for hooks now."""
        return hooks_folder(self._repo)

    def is_active(self, hook: str) -> bool:
        """Whether git still runs reviewbot for a hook. Another tool may have replaced or bypassed it."""
        path, record = self.folder() / hook, self.installation()
        if not (scripts.can_run(self._launcher(hook)) and scripts.can_run(path)):
            return False
        shim = shims.shim_path(path)
        if is_ours(shim) and scripts.can_run(shim):
            return True
        return bool(record and record.lefthook and self._lefthook.runs(record.lefthook, path))

    def script(self, hook: str) -> str:
        """The launcher that is installed for a hook. Empty if there is none."""
        path = self._launcher(hook)
        return path.read_text(errors="replace") if path.is_file() else ""

    def threats(self) -> list[str]:
        """The tools in use that can switch the hooks off, as they are installed now."""
        record = self.installation()
        if record is None:
            return []
        if self._lefthook.is_used():
            return [] if record.lefthook and self._lefthook.is_current(record.lefthook) else ["lefthook"]
        tools = managers.overwriting(self._repo, self.folder())
        # Git LFS replaces a hook only with --force. Only overcommit writes to wherever git is pointed.
        harmless = [managers.LFS]
        if record.scope:
            harmless += [managers.HUSKY, managers.SIMPLE_GIT_HOOKS]
            harmless += [managers.OVERCOMMIT] if self._redirect.link.is_symlink() else []
        runs_twice = shims.displaced_pre_commit(self.folder())
        return [tool for tool in tools if tool not in harmless] + (["pre-commit"] if runs_twice else [])

    def install(self, launchers: dict[str, str]) -> Installation:
        """Replaces any earlier installation. `launchers` holds a shell script for each hook."""
        self.uninstall()
        repo, folder = self._repo, self.folder()
        entries = self._lefthook.plan(list(launchers)) if self._lefthook.is_used() else None
        if entries:
            launchers = launchers | {NEW_WORKTREE_HOOK: self._lefthook.new_worktree_launcher(entries)}
        record = Installation(folder=self._name(folder), hooks=list(launchers), lefthook=entries)
        untracked = [LOCAL[0], *entries.files] if entries else []
        in_tree = folder.is_relative_to(repo.root) and not folder.is_relative_to(repo.common_dir)
        occupied = any(os.path.lexists(folder / hook) for hook in launchers)
        switched_off = folder.exists() and not folder.is_dir()  # For example, core.hooksPath=/dev/null.
        projects = in_tree and (occupied or repo.run("ls-files", "--", str(folder)))
        if switched_off or projects or (not entries and self._would_be_overwritten(folder)):
            record.folder, record.scope = self._name(self._redirect.folder), self._redirect.scope()
        else:
            record.made = [self._name(path) for path in (folder, *folder.parents) if not path.exists()]
            untracked += [str((folder / hook).relative_to(repo.root)) for hook in launchers if in_tree]
        if untracked:
            record.excluded = "\n".join(["", "# reviewbot's hooks", *(f"/{name}" for name in untracked), ""])
        # The record is written first, so that an installation that fails halfway can be undone.
        write_atomic(self._record, record.model_dump_json(indent=2, exclude_none=True))
        if untracked:
            before = self._exclude.read_bytes() if self._exclude.exists() else b""
            write_atomic(self._exclude, before + record.excluded.encode())
        if record.scope:
            self._redirect.install(record.hooks, record.scope)
        else:
            shims.install(repo, folder, record.hooks)
        if entries:
            self._lefthook.install(entries)
        for hook, script in launchers.items():
            write_atomic(self._launcher(hook), script, mode=EXECUTABLE)
        return record

    def uninstall(self) -> list[str] | None:
        """Removes the hooks. Returns remarks on what was not restored, or None if none were installed."""
        record = self.installation()
        if record is None:
            return None
        folder = self._path(record.folder)
        if record.lefthook:
            self._lefthook.uninstall(record.lefthook, folder)
        if record.scope:
            remarks = self._redirect.uninstall(record.scope)
        else:
            remarks = shims.uninstall(self._repo, folder, record.hooks)
        for made in record.made:
            with suppress(OSError):
                self._path(made).rmdir()
        if record.excluded and self._exclude.exists():
            write_atomic(self._exclude, self._exclude.read_bytes().replace(record.excluded.encode(), b"", 1))
        for path in (*map(self._launcher, record.hooks), self._record):
            path.unlink(missing_ok=True)
        return remarks

    def _launcher(self, hook: str) -> Path:
        return self._repo.state / f"launch-{hook}"

    def _name(self, folder: Path) -> str:
        repo = self._repo
        in_clone = repo.git_dir == repo.common_dir and folder.is_relative_to(repo.root)
        moves_along = in_clone or folder.is_relative_to(repo.common_dir)
        return os.path.relpath(folder, repo.common_dir) if moves_along else str(folder)

    def _path(self, name: str) -> Path:
        return Path(os.path.normpath(self._repo.common_dir / name))

    def _would_be_overwritten(self, folder: Path) -> bool:
        """Whether another tool would undo hooks in this folder, and not those in a folder of reviewbot's."""
        tools = set(managers.overwriting(self._repo, folder))
        # pre-commit refuses to install once core.hooksPath is set.
        if (self._repo.root / ".pre-commit-config.yaml").exists():
            tools.discard(managers.LFS)
        if self._repo.ask("config", "core.hooksPath"):
            tools -= {managers.LFS, managers.OVERCOMMIT}
        return bool(tools)
