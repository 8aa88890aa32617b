"""Puts reviewbot's hooks in place beside the user's own, and takes them out again without a trace.

A hook file is a small shim. It runs the hook that was there before, then this repository's launcher
in the git directory. So a hooks folder that several repositories share gates only those that asked.
"""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from reviewbot.core.model import Model
from reviewbot.git.repo import Repo
from reviewbot.storage.files import read_stored, write_atomic

MARK = "# Written by `reviewbot hook install`; `reviewbot hook uninstall` puts back what was here."
_USER = "# for: "
_EXECUTABLE = 0o755
_CONFIG = "reviewbot.config"
_ALL_HOOKS = """applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg
commit-msg post-commit pre-rebase post-checkout post-merge pre-push post-rewrite pre-auto-gc""".split()  # noqa: SIM905

_SHIM = """\
#!/bin/sh
{mark}
{users}
earlier={earlier}
launcher="$(git rev-parse --git-common-dir)/reviewbot/launch-{hook}"
input=$({read}; echo .)
input=${{input%.}}
status=0
if [ -x "$earlier" ]; then
    printf %s "$input" | "$earlier" "$@"
    status=$?
fi
if [ -x "$launcher" ] && {{ [ $status = 0 ] || [ {hook} != pre-push ]; }}; then
    printf %s "$input" | "$launcher" "$@" || exit
fi
exit $status
"""
_FORWARDER = '#!/bin/sh\n{mark}\n[ -x {earlier} ] || exit 0\nexec {earlier} "$@"\n'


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


class HookFiles:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._record = repo.state / "hooks.json"

    def installation(self) -> Installation | None:
        return read_stored(self._record, Installation)

    def folder(self) -> Path:
        """Where git looks for hooks now."""
        return Path(self._repo.text("rev-parse", "--path-format=absolute", "--git-path", "hooks"))

    def is_active(self, hook: str) -> bool:
        """Another tool may have replaced the file, or pointed git elsewhere."""
        folder = self.folder()
        shims = (
            folder / hook,
            folder / f"{hook}.legacy",
        )  # The pre-commit framework moves ours there and runs it.
        return self._launcher(hook).exists() and any(_is_ours(it) and os.access(it, os.X_OK) for it in shims)

    def install(self, launchers: dict[str, str]) -> Installation:
        """`launchers` holds a shell script for each hook."""
        self.uninstall()
        folder = self.folder()
        in_tree = folder.is_relative_to(self._repo.root) and not folder.is_relative_to(self._repo.common_dir)
        occupied = any(os.path.lexists(folder / hook) for hook in launchers)
        switched_off = folder.exists() and not folder.is_dir()  # As by core.hooksPath=/dev/null.
        if switched_off or (in_tree and (occupied or self._repo.run("ls-files", "--", str(folder)))):
            record = self._redirect(list(launchers))
        else:
            record = self._in_place(folder, list(launchers), in_tree)
        for hook, script in launchers.items():
            write_atomic(self._launcher(hook), script, mode=_EXECUTABLE)
        return record

    def uninstall(self) -> list[str] | None:
        """None if nothing was installed. Otherwise, remarks on what could not be put back."""
        record = self.installation()
        if record is None:
            return None
        folder, remarks = self._path(record.folder), []
        if record.scope:
            self._restore_hooks_path(record)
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

    def _save(self, record: Installation) -> Installation:
        write_atomic(self._record, record.model_dump_json(indent=2))
        return record

    def _in_place(self, folder: Path, hooks: list[str], in_tree: bool) -> Installation:
        made = [self._name(path) for path in (folder, *folder.parents) if not path.exists()]
        lines = [f"/{(folder / hook).relative_to(self._repo.root)}" for hook in hooks] if in_tree else []
        excluded = "\n".join(["", "# reviewbot's hooks", *lines, ""]) if lines else ""
        record = self._save(
            Installation(folder=self._name(folder), hooks=hooks, made=made, excluded=excluded)
        )
        if excluded:
            write_atomic(
                self._exclude,
                (self._exclude.read_bytes() if self._exclude.exists() else b"") + excluded.encode(),
            )
        aside = _aside(folder)
        for hook in hooks:
            shim = folder / hook
            if os.path.lexists(shim) and not _is_ours(shim):
                _move_aside(shim, aside)
            elif _is_mirror(aside / hook, folder):  # It would lead to the shim itself.
                (aside / hook).unlink()
            earlier = f'"$(dirname "$0")"/../{shlex.quote(aside.name)}/{hook}'
            self._write_shim(shim, earlier, [*_users(shim), str(self._repo.common_dir)])
        return record

    def _redirect(self, hooks: list[str]) -> Installation:
        """The hooks folder is the project's, so git is pointed at one of reviewbot's that forwards to it."""
        repo = self._repo
        scope = (
            "--worktree"
            if repo.text("config", "--show-scope", "--default=", "core.hooksPath").startswith("worktree")
            else "--local"
        )
        # A relative path means each worktree's own folder, and hooks start at the worktree's root.
        original = repo.ask("config", "--type=path", "core.hooksPath") or str(repo.common_dir / "hooks")
        record = self._save(Installation(folder=self._name(self._own_folder), hooks=hooks, scope=scope))
        present = [path.name for path in self.folder().glob("*") if path.is_file() and "." not in path.name]
        for hook in {*_ALL_HOOKS, *present}:
            earlier = shlex.quote(os.path.join(".", original, hook))  # noqa: PTH118 - the leading dot must stay
            if hook in hooks:
                self._write_shim(self._own_folder / hook, earlier, [])
            else:
                write_atomic(
                    self._own_folder / hook, _FORWARDER.format(mark=MARK, earlier=earlier), mode=_EXECUTABLE
                )
        self._point_git_here(scope)
        return record

    def _point_git_here(self, scope: str) -> None:
        """Only an absolute path serves linked worktrees, and only a relative one survives a move."""
        repo, own = self._repo, self._own_folder
        config, in_place = own / _CONFIG, own / "in-place.config"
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

    def _write_shim(self, path: Path, earlier: str, users: Sequence[str]) -> None:
        listed = "\n".join(_USER + user for user in dict.fromkeys(users))
        read = "cat" if path.name == "pre-push" else "true"
        write_atomic(
            path,
            _SHIM.format(mark=MARK, users=listed, earlier=earlier, hook=path.name, read=read),
            mode=_EXECUTABLE,
        )

    def _remove_shim(self, folder: Path, hook: str) -> str | None:
        shim = next((it for it in (folder / hook, folder / f"{hook}.legacy") if _is_ours(it)), folder / hook)
        earlier, me = _aside(folder) / hook, str(self._repo.common_dir)
        if os.path.lexists(shim) and not _is_ours(shim):
            kept = os.path.lexists(earlier) and not _is_mirror(earlier, folder)
            return (
                f"{shim} was replaced by another tool. The hook that was there first is {earlier}."
                if kept
                else None
            )
        if any(user != me and Path(user).exists() for user in _users(shim)):
            write_atomic(shim, shim.read_text().replace(f"{_USER}{me}\n", ""), mode=_EXECUTABLE)
        elif os.path.lexists(earlier):
            earlier.replace(shim)
        else:
            shim.unlink(missing_ok=True)
        return None


def _is_ours(path: Path) -> bool:
    return path.is_file() and MARK.encode() in path.read_bytes()[:300]


def _users(shim: Path) -> list[str]:
    lines = shim.read_text().split("\n") if _is_ours(shim) else []
    return [line.removeprefix(_USER) for line in lines if line.startswith(_USER)]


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
        if not os.path.lexists(aside / neighbour.name) and not _is_ours(neighbour):
            (aside / neighbour.name).symlink_to(Path("..", hook.parent.resolve().name, neighbour.name))


def _is_mirror(path: Path, folder: Path) -> bool:
    return path.is_symlink() and path.readlink() == Path("..", folder.resolve().name, path.name)


def _tidy(aside: Path, folder: Path) -> None:
    if aside.is_dir() and all(_is_mirror(path, folder) for path in aside.iterdir()):
        shutil.rmtree(aside)
