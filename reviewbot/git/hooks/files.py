"""Puts reviewbot's hooks in place beside the user's own, and takes them out again without a trace.

A hook file is a small shim. It runs the hook that was there before, then this repository's launcher
in the git directory. So a hooks folder that several repositories share gates only those that asked.
"""

import os
import re
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from reviewbot.core.model import Model
from reviewbot.git.hooks import managers as managers
from reviewbot.git.hooks import scripts as scripts
from reviewbot.git.hooks.lefthook import NEW_WORKTREE_HOOK, Entries, Lefthook
from reviewbot.git.hooks.lefthook_settings import LOCAL
from reviewbot.git.hooks.scripts import EXECUTABLE, USER, is_ours
from reviewbot.git.repo import Repo
from reviewbot.storage.files import read_stored, write_atomic

_CONFIG = "reviewbot.config"
_ALL_HOOKS = """applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg
commit-msg post-commit pre-rebase post-checkout post-merge pre-push post-rewrite pre-auto-gc""".split()  # noqa: SIM905

# Where a shim can be: pre-commit moves a hook to the second name and runs it, lefthook to the third.
_ENDINGS = ("", ".legacy", ".old")
# lefthook refuses to replace a hook when it has kept an older one, unless the hook holds this word.
_REPLACEABLE = "# LEFTHOOK may replace this file, because its local configuration also runs reviewbot."


class Installation(Model):
    version: int = 1
    # Folders of the clone are named from its git directory, so that it can be moved.
    folder: str
    hooks: list[str]
    # Folders that had to be made, innermost first.
    made: list[str] = Field(default_factory=list)
    # Added to info/exclude.
    excluded: str = ""
    # Of the git configuration that points core.hooksPath at reviewbot's folder, if any does.
    scope: str | None = None
    # The value that version 0.1.0 replaced there.
    hooks_path: str | None = None
    lefthook: Entries | None = None


class HookFiles:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._record = repo.state / "hooks.json"
        self._lefthook = Lefthook(repo)

    def installation(self) -> Installation | None:
        return read_stored(self._record, Installation)

    def folder(self) -> Path:
        """Where git looks for hooks now."""
        return Path(self._repo.text("rev-parse", "--path-format=absolute", "--git-path", "hooks"))

    def is_active(self, hook: str) -> bool:
        """Another tool may have replaced the file, or pointed git elsewhere."""
        path, record = self.folder() / hook, self.installation()
        if not (scripts.can_run(self._launcher(hook)) and scripts.can_run(path)):
            return False
        shim = _place_of_shim(path)
        if is_ours(shim) and scripts.can_run(shim):
            return True
        return bool(record and record.lefthook and self._lefthook.runs(record.lefthook, path))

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
            harmless += [managers.OVERCOMMIT] if self._link.is_symlink() else []
        # Version 0.2.0 moved pre-commit's script aside. It fails once pre-commit starts it a second time.
        displaced = _aside(self.folder()) / "pre-push"
        runs_twice = managers.is_pre_commits(displaced) and not displaced.is_symlink()
        return [tool for tool in tools if tool not in harmless] + (["pre-commit"] if runs_twice else [])

    def install(self, launchers: dict[str, str]) -> Installation:
        """`launchers` holds a shell script for each hook."""
        self.uninstall()
        repo, folder = self._repo, self.folder()
        entries = self._lefthook.plan(list(launchers)) if self._lefthook.is_used() else None
        if entries:
            launchers = launchers | {NEW_WORKTREE_HOOK: self._lefthook.new_worktree_launcher(entries)}
        record = Installation(folder=self._name(folder), hooks=list(launchers), lefthook=entries)
        untracked = [LOCAL[0], *entries.files] if entries else []
        in_tree = folder.is_relative_to(repo.root) and not folder.is_relative_to(repo.common_dir)
        occupied = any(os.path.lexists(folder / hook) for hook in launchers)
        switched_off = folder.exists() and not folder.is_dir()  # As by core.hooksPath=/dev/null.
        projects = in_tree and (occupied or repo.run("ls-files", "--", str(folder)))
        if switched_off or projects or (not entries and self._is_contested(folder)):
            record.folder, record.scope = self._name(self._own_folder), self._scope()
        else:
            record.made = [self._name(path) for path in (folder, *folder.parents) if not path.exists()]
            untracked += [str((folder / hook).relative_to(repo.root)) for hook in launchers if in_tree]
        if untracked:
            record.excluded = "\n".join(["", "# reviewbot's hooks", *(f"/{name}" for name in untracked), ""])
        # The record comes first, so that an installation that fails halfway can be taken out again.
        write_atomic(self._record, record.model_dump_json(indent=2, exclude_none=True))
        if untracked:
            before = self._exclude.read_bytes() if self._exclude.exists() else b""
            write_atomic(self._exclude, before + record.excluded.encode())
        if record.scope:
            self._redirect(record.hooks, record.scope)
        else:
            self._in_place(folder, record.hooks)
        if entries:
            self._lefthook.install(entries)
        for hook, script in launchers.items():
            write_atomic(self._launcher(hook), script, mode=EXECUTABLE)
        return record

    def uninstall(self) -> list[str] | None:
        """None if nothing was installed. Otherwise, remarks on what could not be put back."""
        record = self.installation()
        if record is None:
            return None
        folder, remarks = self._path(record.folder), []
        if record.lefthook:
            self._lefthook.uninstall(record.lefthook, folder)
        if record.scope:
            self._restore_hooks_path(record)
            self._link.unlink(missing_ok=True)
            remarks = self._hand_back_hooks()
            shutil.rmtree(self._own_folder, ignore_errors=True)
        else:
            remarks = [remark for hook in record.hooks if (remark := self._remove_shim(folder, hook))]
            _tidy(_aside(folder), folder)
        for made in record.made:
            with suppress(OSError):
                self._path(made).rmdir()
        if record.excluded and self._exclude.exists():
            write_atomic(self._exclude, self._exclude.read_bytes().replace(record.excluded.encode(), b"", 1))
        for path in (*map(self._launcher, record.hooks), self._record):
            path.unlink(missing_ok=True)
        return remarks

    @property
    def _own_folder(self) -> Path:
        return self._repo.state / "hooks"

    @property
    def _link(self) -> Path:
        return self._repo.common_dir / "reviewbot-hooks"

    @property
    def _exclude(self) -> Path:
        return self._repo.common_dir / "info/exclude"

    def _launcher(self, hook: str) -> Path:
        return self._repo.state / f"launch-{hook}"

    def _name(self, folder: Path) -> str:
        repo = self._repo
        in_clone = repo.git_dir == repo.common_dir and folder.is_relative_to(repo.root)
        moves_along = in_clone or folder.is_relative_to(repo.common_dir)
        return os.path.relpath(folder, repo.common_dir) if moves_along else str(folder)

    def _path(self, name: str) -> Path:
        return Path(os.path.normpath(self._repo.common_dir / name))

    def _is_contested(self, folder: Path) -> bool:
        """Whether another tool would undo hooks in this folder, and not those in a folder of reviewbot's."""
        tools = set(managers.overwriting(self._repo, folder))
        if managers.uses_pre_commit(self._repo):  # It refuses to install once core.hooksPath is set.
            tools.discard(managers.LFS)
        if self._repo.ask("config", "core.hooksPath"):
            tools -= {managers.LFS, managers.OVERCOMMIT}
        return bool(tools)

    def _scope(self) -> str:
        found = self._repo.text("config", "--show-scope", "--default=", "core.hooksPath")
        return "--worktree" if found.startswith("worktree") else "--local"

    def _in_place(self, folder: Path, hooks: list[str]) -> None:
        aside = _aside(folder)
        for hook in hooks:
            shim = _place_of_shim(folder / hook)
            if os.path.lexists(shim) and not is_ours(shim):
                _move_aside(shim, aside)
            elif _is_mirror(aside / shim.name, folder):  # It would lead to the shim itself.
                (aside / shim.name).unlink()
            users = dict.fromkeys([*_users(shim), str(self._repo.common_dir)])
            heading = [USER + user for user in users]
            heading += [_REPLACEABLE] if managers.is_lefthooks(aside / shim.name) else []
            earlier = f'"$(dirname "$0")"/../{shlex.quote(aside.name)}/{shim.name}'
            write_atomic(shim, scripts.shim(hook, earlier, heading), mode=EXECUTABLE)

    def _redirect(self, hooks: list[str], scope: str) -> None:
        """The hooks folder is someone else's, so git is pointed at one of reviewbot's that forwards to it."""
        present = [path.name for path in self.folder().glob("*") if path.is_file() and "." not in path.name]
        for hook in {*_ALL_HOOKS, *present}:
            earlier = f'"$folder"/{shlex.quote(hook)}'
            script = (
                scripts.shim(hook, earlier, [scripts.OWN_FOLDER])
                if hook in hooks
                else scripts.forwarder(earlier)
            )
            write_atomic(self._own_folder / hook, script, mode=EXECUTABLE)
        self._point_git_here(scope)

    def _point_git_here(self, scope: str) -> None:
        """Only an absolute path serves linked worktrees, and only a relative one survives a move."""
        repo, own = self._repo, self._own_folder
        config, in_place = own / _CONFIG, own / "in-place.config"
        if not repo.ask("config", "core.hooksPath"):
            # Git follows this link before `..`, and so reaches reviewbot's folder. overcommit and Git LFS
            # shorten the path as text, and so go on writing their hooks to .git/hooks.
            self._link.unlink(missing_ok=True)
            self._link.symlink_to(own.relative_to(repo.common_dir))
            own = self._link / "../hooks"
        repo.run("config", "--file", str(in_place), "core.hooksPath", str(own))
        anywhere = own.relative_to(repo.common_dir.parent) if repo.common_dir.name == ".git" else own
        repo.run("config", "--file", str(config), "core.hooksPath", str(anywhere))
        place = re.sub(r"[*?\[\\]", r"\\\g<0>", str(repo.common_dir))
        for pattern in (place, f"{place}/"):
            repo.run("config", "--file", str(config), f"includeIf.gitdir:{pattern}.path", in_place.name)
        home = repo.git_dir if scope == "--worktree" else repo.common_dir
        repo.run("config", scope, "--add", "include.path", os.path.relpath(config, home))

    def _restore_hooks_path(self, record: Installation) -> None:
        scope = record.scope or "--local"
        self._repo.run("config", scope, "--unset-all", "include.path", f"/{_CONFIG}$", ok=(0, 5))
        if self._repo.ask("config", scope, "core.hooksPath") == record.folder:
            change = (
                ("core.hooksPath", record.hooks_path) if record.hooks_path else ("--unset", "core.hooksPath")
            )
            self._repo.run("config", scope, *change)

    def _hand_back_hooks(self) -> list[str]:
        """Moves what another tool wrote into reviewbot's folder to where git looks for hooks again."""
        folder, remarks = self.folder(), []
        for hook in self._own_folder.glob("*"):
            if hook.suffix == ".config" or is_ours(hook):
                continue
            target = folder / hook.name
            if os.path.lexists(target) or not folder.is_dir():
                target = self._repo.state / "displaced-hooks" / hook.name
                target.parent.mkdir(exist_ok=True)
                remarks.append(f"Another tool wrote a {hook.name} hook, which is now {target}.")
            shutil.move(hook, target)
        return remarks

    def _remove_shim(self, folder: Path, hook: str) -> str | None:
        path, aside, me = folder / hook, _aside(folder), str(self._repo.common_dir)
        if managers.is_lefthooks(path):
            if managers.is_lefthooks(aside / hook):  # lefthook has written a newer one since.
                (aside / hook).unlink()
            elif is_ours(kept := folder / f"{hook}.old") and not self._lefthook.defines(hook):
                kept.replace(path)  # lefthook wrote that hook only for reviewbot's job.
        places = [folder / f"{hook}{ending}" for ending in _ENDINGS]
        shim = next(filter(is_ours, places), path)
        displaced = (aside / place.name for place in places[:2])
        earlier = next(
            (old for old in displaced if os.path.lexists(old) and not _is_mirror(old, folder)), None
        )
        if os.path.lexists(shim) and not is_ours(shim):
            remark = f"{shim} was replaced by another tool. The hook that was there first is {earlier}."
            return remark if earlier else None
        if any(user != me and Path(user).exists() for user in _users(shim)):
            write_atomic(shim, shim.read_text().replace(f"{USER}{me}\n", ""), mode=EXECUTABLE)
        elif earlier and not (shim != path and managers.is_pre_commits(earlier)):
            earlier.replace(shim)
        else:  # pre-commit's script must not become its own legacy hook, and it has written a new one.
            for unwanted in filter(None, (shim, earlier)):
                unwanted.unlink(missing_ok=True)
        return None


def _place_of_shim(hook: Path) -> Path:
    """pre-commit runs a hook of this other name first, with all of git's input, and leaves it alone."""
    return hook.with_name(f"{hook.name}.legacy") if managers.is_pre_commits(hook) else hook


def _users(shim: Path) -> list[str]:
    lines = shim.read_text().split("\n") if is_ours(shim) else []
    return [line.removeprefix(USER) for line in lines if line.startswith(USER)]


def _aside(folder: Path) -> Path:
    real = folder.resolve()
    return real.with_name(f"{real.name}.before-reviewbot")


def _move_aside(hook: Path, aside: Path) -> None:
    """Hooks find their way by their own path, so this one keeps its name, its depth and its neighbours."""
    aside.mkdir(exist_ok=True)
    target = aside / hook.name
    if os.path.lexists(target) and not _is_mirror(target, hook.parent):
        target.replace(aside / f"{hook.name}.{target.lstat().st_mtime_ns}")
    hook.replace(target)
    for neighbour in hook.parent.iterdir():
        if not os.path.lexists(aside / neighbour.name) and not is_ours(neighbour):
            (aside / neighbour.name).symlink_to(Path("..", hook.parent.resolve().name, neighbour.name))


def _is_mirror(path: Path, folder: Path) -> bool:
    return path.is_symlink() and path.readlink() == Path("..", folder.resolve().name, path.name)


def _tidy(aside: Path, folder: Path) -> None:
    if aside.is_dir() and all(_is_mirror(path, folder) for path in aside.iterdir()):
        shutil.rmtree(aside)
