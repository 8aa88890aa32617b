"""Writes shims into a hooks folder, moving aside the hooks that were there, and puts those back."""

import os
import shlex
import shutil
from pathlib import Path

from reviewbot.git.hooks import managers, scripts
from reviewbot.git.hooks.lefthook import Lefthook
from reviewbot.git.hooks.scripts import EXECUTABLE, USER, is_ours
from reviewbot.git.repo import Repo
from reviewbot.storage.files import write_atomic

# A shim may have been renamed: pre-commit adds `.legacy` and still runs it, and lefthook adds `.old`.
_ENDINGS = ("", ".legacy", ".old")
# Once a `.old` hook exists, lefthook replaces the current hook only if that contains the word LEFTHOOK.
_REPLACEABLE = "# LEFTHOOK may replace this file, because its local configuration also runs reviewbot."


def install(repo: Repo, folder: Path, hooks: list[str]) -> None:
    aside = _aside(folder)
    for hook in hooks:
        shim = shim_path(folder / hook)
        if os.path.lexists(shim) and not is_ours(shim):
            _move_aside(shim, aside)
        elif _is_mirror(aside / shim.name, folder):  # This link would make the shim run itself.
            (aside / shim.name).unlink()
        users = dict.fromkeys([*_users(shim), str(repo.common_dir)])
        heading = [USER + user for user in users]
        heading += [_REPLACEABLE] if managers.is_lefthooks(aside / shim.name) else []
        earlier = f'"$(dirname "$0")"/../{shlex.quote(aside.name)}/{shim.name}'
        write_atomic(shim, scripts.shim(hook, earlier, heading), mode=EXECUTABLE)


def uninstall(repo: Repo, folder: Path, hooks: list[str]) -> list[str]:
    """Removes the shims, and returns remarks on the hooks that could not be put back."""
    remarks = [remark for hook in hooks if (remark := _remove_shim(repo, folder, hook))]
    aside = _aside(folder)
    if aside.is_dir() and all(_is_mirror(path, folder) for path in aside.iterdir()):
        shutil.rmtree(aside)
    return remarks


def displaced_pre_commit(folder: Path) -> bool:
    """Whether pre-commit's own script was moved aside. It fails once pre-commit starts it a second time."""
    displaced = _aside(folder) / "pre-push"
    return managers.is_pre_commits(displaced) and not displaced.is_symlink()


def _remove_shim(repo: Repo, folder: Path, hook: str) -> str | None:
    path, aside, me = folder / hook, _aside(folder), str(repo.common_dir)
    if managers.is_lefthooks(path):
        if managers.is_lefthooks(aside / hook):  # lefthook has written a newer one since.
            (aside / hook).unlink()
        elif is_ours(kept := folder / f"{hook}.old") and not Lefthook(repo).defines(hook):
            kept.replace(path)  # lefthook wrote that hook only for reviewbot's job.
    places = [folder / f"{hook}{ending}" for ending in _ENDINGS]
    shim = next(filter(is_ours, places), path)
    displaced = (aside / place.name for place in places[:2])
    earlier = next((old for old in displaced if os.path.lexists(old) and not _is_mirror(old, folder)), None)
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


def shim_path(hook: Path) -> Path:
    """Where a hook's shim goes. Under pre-commit that is `.legacy`, which it runs first and leaves alone."""
    return hook.with_name(f"{hook.name}.legacy") if managers.is_pre_commits(hook) else hook


def _users(shim: Path) -> list[str]:
    """The git directories of the repositories that share this shim."""
    lines = shim.read_text().split("\n") if is_ours(shim) else []
    return [line.removeprefix(USER) for line in lines if line.startswith(USER)]


def _aside(folder: Path) -> Path:
    real = folder.resolve()
    return real.with_name(f"{real.name}.before-reviewbot")


def _move_aside(hook: Path, aside: Path) -> None:
    """Moves a hook to a sibling folder with links to its neighbours, so that relative paths work."""
    aside.mkdir(exist_ok=True)
    target = aside / hook.name
    if os.path.lexists(target) and not _is_mirror(target, hook.parent):
        target.replace(aside / f"{hook.name}.{target.lstat().st_mtime_ns}")
    hook.replace(target)
    for neighbour in hook.parent.iterdir():
        if not os.path.lexists(aside / neighbour.name) and not is_ours(neighbour):
            (aside / neighbour.name).symlink_to(Path("..", hook.parent.resolve().name, neighbour.name))


def _is_mirror(path: Path, folder: Path) -> bool:
    """Whether the path is one of the links that `_move_aside` makes."""
    return path.is_symlink() and path.readlink() == Path("..", folder.resolve().name, path.name)
