"""Finds what a command acts on in the current folder. The imports are late, so that help is quick."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reviewbot.cli import console, options
from reviewbot.core.errors import ReviewbotError

if TYPE_CHECKING:
    from reviewbot.backlog.actions import BacklogActions
    from reviewbot.git.repo import Repo
    from reviewbot.masking.scanner import Scanner
    from reviewbot.workspace.project import Project


def repo() -> "Repo":
    from reviewbot.git.repo import Repo

    found = Repo.discover(Path.cwd())
    _show_notices(found)
    return found


def _show_notices(repository: "Repo") -> None:
    """Tells the user, on standard error, of the background reviews that have ended since the last command."""
    if not any((repository.state / "notices").glob("*.json")) or not _reaches_the_user():
        return
    from reviewbot.hook import notices

    for notice in notices.take(repository):
        console.say(f"reviewbot: {notice.text}")


def _reaches_the_user() -> bool:
    """Whether a person sees what this command prints. Workers, agents and shell completion must not count."""
    context = click.get_current_context(silent=True)
    if not context or context.resilient_parsing or os.environ.get("REVIEWBOT_ROLE"):
        return False
    is_internal = context.command.hidden and context.command.name not in ("run", "list")
    is_discarded = os.path.samestat(os.fstat(sys.stderr.fileno()), Path(os.devnull).stat())
    return not (is_internal or is_discarded or context.command.name == "agent")


def repo_or_none() -> "Repo | None":
    try:
        return repo()
    except ReviewbotError:
        return None


def scanner() -> "Scanner":
    """Starts loading the secret rules in the background, so a command calls this before its own imports."""
    from reviewbot.masking.scanner import Scanner

    return Scanner()


def project(*, needs_repo: bool = True) -> "Project":
    """Opens the project with the command's flags. Call it before slow imports, as with `scanner`."""
    flags, started = options.settings(), scanner()

    from reviewbot.workspace.project import Project

    return Project.open(repo() if needs_repo else repo_or_none(), os.environ, flags, scanner=started)


def backlog(repository: "Repo | None" = None) -> "BacklogActions":
    from reviewbot.backlog.actions import BacklogActions

    return BacklogActions(repository or repo(), console.say)


def saved_review(repository: "Repo", name: str | None) -> Path:
    """The path of the named or latest review.json. Warns if its verdict is out of date."""
    from reviewbot.review.public.saved import open_saved

    path, _, warning = open_saved(repository, name)
    if warning:
        console.warn(warning)
    return path
