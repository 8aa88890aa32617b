"""Adds reviewbot to an agent's hooks, and takes it out again.

The CLI's settings only get a command that looks for a launcher in the git directory of the agent's folder.
So the command does nothing in other clones, and it keeps working when this one is moved.
"""

import os
import secrets
import shlex
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import Field

from reviewbot.backlog.people_only import refuse_agent
from reviewbot.core.agent_clis import AGENT_CLIS, AgentCli
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.model import Model
from reviewbot.git.checkout import Checkout, CheckoutState, is_tracked
from reviewbot.git.hooks.scripts import EXECUTABLE, can_run
from reviewbot.git.repo import Repo
from reviewbot.hook.agent.settings_file import FILE, SettingsFile
from reviewbot.hook.agent.turn import Turn, TurnFile, is_any_sent_back
from reviewbot.hook.launchers import launcher, saved_engines
from reviewbot.storage.files import read_if_present, write_atomic
from reviewbot.storage.json_file import JsonFile
from reviewbot.storage.places import turns_folder

# The seconds after which reviewbot gives up on a review. The CLI waits a minute longer, so that the person
# learns why there is no verdict.
LONGEST_REVIEW = 900
_MARGIN = 60


class _Installation(Model):
    """Everything that uninstalling must undo."""

    version: int = 1
    # The settings file. One in the clone is relative to the git directory, so that the clone can be moved.
    file: str
    # The launcher's name has a random part, so that no other repository can supply one that the hook runs.
    launcher: str
    # What was missing in the settings file, and the folders that were made for it, the innermost first.
    made: list[str]
    folders: list[str] = Field(default_factory=list)
    # This text was added to info/exclude, and that file was made for it if `made_exclude` is true.
    excluded: str = ""
    made_exclude: bool = False


class AgentStatus(Model):
    """One agent's hook in the output of `reviewbot hook status`."""

    agent: str
    file: str
    # The engines that the hook was installed with. If there are none, the settings choose at each turn.
    engines: list[str]
    # Why the CLI does not run the hook. It is empty if the hook is active.
    problems: list[str]


class AgentHook:
    """Installs, inspects and uninstalls one agent's hook in one clone."""

    def __init__(self, repo: Repo, agent: str) -> None:
        self._repo, self._cli = repo, AGENT_CLIS[agent]
        self._record = JsonFile(repo.state / f"hook-{agent}.json", _Installation)
        self._exclude = repo.common_dir / "info/exclude"

    def install(self, environ: Mapping[str, str], cwd: Path) -> list[str]:
        """Installs the hook or renews it, and returns what to tell the user."""
        cli, record = self._cli, self._installation()
        path, reason = self._place(environ, cwd)
        if record and Path(record.file).is_absolute() and not is_tracked(self._path(record.file)):
            path = self._path(record.file)  # The user's own file covers more, so the hook stays there.
        if not (record and self._path(record.file) == path and self._is_listed(record)):
            record = self._register(path, record)
        write_atomic(
            self._repo.state / record.launcher, launcher("agent", environ, cli.name), mode=EXECUTABLE
        )
        # Without this, commits of a turn whose start the CLI does not report would not be noticed.
        checkout = Checkout(self._repo.root, self._repo.git_dir, self._repo.common_dir)
        TurnFile(checkout, "").write(Turn(CheckoutState(self._repo.head)))
        told = [f"Installed the hook for {cli.name} in {path}."]
        if reason:
            told.append(f"That is your own file, because {reason}. The hook acts only in this clone.")
        elif not Path(record.file).is_absolute() and not cli.covers_worktrees:
            place = "a linked worktree" if cli.covers_subfolders else "a subfolder or a linked worktree"
            told.append(f"To use {cli.name} in {place}, install once more from there.")
        return [*told, *filter(None, [cli.activation])]

    def uninstall(self) -> list[str] | None:
        """Removes the hook. Returns remarks on what was not restored, or None if it was not installed."""
        if not (record := self._installation()):
            return None
        if is_any_sent_back(self._repo.state):
            refuse_agent(self._repo, "switch the review off")
        remarks = self._unregister(record)
        if not any(AgentHook(self._repo, name)._installation() for name in AGENT_CLIS):
            shutil.rmtree(turns_folder(self._repo.state), ignore_errors=True)
        return remarks

    def status(self) -> AgentStatus | None:
        if not (record := self._installation()):
            return None
        path, script = self._path(record.file), self._repo.state / record.launcher
        try:
            problems = SettingsFile(path).obstacles(self._cli)
            if not (can_run(script) and self._is_listed(record)):
                problems.append(
                    f"The hook was removed. Run `reviewbot hook install --agent {self._cli.name}`."
                )
        except ReviewbotError as error:
            problems = [f"{error}."]
        engines = saved_engines((read_if_present(script) or b"").decode(errors="replace"))
        return AgentStatus(agent=self._cli.name, file=str(path), engines=engines, problems=problems)

    def _place(self, environ: Mapping[str, str], cwd: Path) -> tuple[Path, str | None]:
        """The project's file if it will do. Otherwise the user's own, and the reason."""
        repo, cli = self._repo, self._cli
        path, has_worktrees = repo.root / cli.project_file, any(repo.common_dir.glob("worktrees/*"))
        if is_tracked(path):
            reason = f"{cli.project_file} is tracked"
        elif path.resolve() != path:
            reason = f"{cli.project_file} is behind a symlink"
        elif repo.git_dir != repo.common_dir or (has_worktrees and not cli.covers_worktrees):
            reason = "the hook has to serve several worktrees"
        elif cwd.resolve() != repo.root and not cli.covers_subfolders:
            reason = f"{cli.name} does not read the project's file from a subfolder"
        else:
            return path, None
        variable, default, name = cli.user_file
        own = (Path(environ.get(variable) or Path.home() / default) / name).resolve()
        if is_tracked(own):
            raise ReviewbotError(
                f"there is no file for the hook: {reason}, and {own} is tracked",
                hint="reviewbot edits no tracked file; stop tracking one of them with `git rm --cached`",
            )
        return own, reason

    def _register(self, path: Path, earlier: _Installation | None) -> _Installation:
        cli = self._cli
        SettingsFile(path).add(
            _hooks(cli, "")
        )  # A file that cannot take the hook is refused before any edit.
        if earlier:
            self._unregister(earlier)
        settings, in_clone = SettingsFile(path), path == self._repo.root / cli.project_file

        def stored(place: Path) -> str:
            return os.path.relpath(place, self._repo.common_dir) if in_clone else str(place)

        record = _Installation(
            file=stored(path),
            launcher=earlier.launcher if earlier else f"launch-{cli.name}-{secrets.token_hex(6)}",
            made=settings.missing(cli.events),
            folders=[stored(folder) for folder in path.parents if not folder.exists()],
        )
        if in_clone and FILE in record.made:
            record.excluded = f"\n# reviewbot's hook for {cli.name}\n/{cli.project_file}\n"
            record.made_exclude = not self._exclude.exists()
        # The record is written first, so that an installation that fails halfway can be undone.
        self._record.write(record)
        if record.excluded:
            write_atomic(self._exclude, (read_if_present(self._exclude) or b"") + record.excluded.encode())
        settings.add(_hooks(cli, record.launcher))
        settings.save()
        return record

    def _unregister(self, record: _Installation) -> list[str]:
        path, remarks = self._path(record.file), []
        # Without its launcher the hook does nothing, so it is off even if its file cannot be edited.
        (self._repo.state / record.launcher).unlink(missing_ok=True)
        try:
            settings = SettingsFile(path)
            if not is_tracked(path):
                settings.remove(record.launcher, record.made)
                settings.save()
            elif settings.events_with(record.launcher):
                raise ReviewbotError(f"{path} is tracked now")
        except ReviewbotError as error:
            remarks.append(f"{error}. The hook is off, but you must delete its two entries there yourself.")
        for folder in record.folders:
            with suppress(OSError):
                self._path(folder).rmdir()
        if record.excluded and self._exclude.exists():
            write_atomic(self._exclude, self._exclude.read_bytes().replace(record.excluded.encode(), b"", 1))
            if record.made_exclude and not self._exclude.stat().st_size:
                self._exclude.unlink()
        self._record.path.unlink()
        return remarks

    def _installation(self) -> _Installation | None:
        return self._record.read() if self._record.path.exists() else None

    def _is_listed(self, record: _Installation) -> bool:
        return SettingsFile(self._path(record.file)).events_with(record.launcher) >= set(self._cli.events)

    def _path(self, name: str) -> Path:
        return Path(os.path.normpath(self._repo.common_dir / name))


def statuses(repo: Repo) -> list[AgentStatus]:
    return [status for name in AGENT_CLIS if (status := AgentHook(repo, name).status())]


def _hooks(cli: AgentCli, launcher_name: str) -> dict[str, dict[str, Any]]:
    """The CLI's entry for each event. It names `sh`, because a CLI may use the user's own shell."""
    # claude runs a hook wherever its agent has gone with `cd`.
    folder = ' -C "${CLAUDE_PROJECT_DIR:-.}"' if cli.name == "claude" else ""
    git_dir = f"$(git{folder} rev-parse --path-format=absolute --git-common-dir 2>/dev/null)"
    script = f'set -- "{git_dir}/reviewbot/{launcher_name}" hook agent; [ ! -x "$1" ] || exec "$@"'
    entry = {"type": "command", "command": f"sh -c {shlex.quote(script)}"}
    seconds = zip(cli.events, (_MARGIN, LONGEST_REVIEW + _MARGIN), strict=True)
    return {event: entry | {"timeout": limit * cli.units_per_second} for event, limit in seconds}
