"""Finds what a command acts on in the current folder. The imports are late, so that help is quick."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from reviewbot.cli import console, options
from reviewbot.core.errors import ReviewbotError

if TYPE_CHECKING:
    from reviewbot.backlog.actions import BacklogActions
    from reviewbot.git.repo import Repo
    from reviewbot.masking.scanner import Scanner
    from reviewbot.workspace.project import Project


def repo() -> "Repo":
    from reviewbot.git.repo import Repo

    return Repo.discover(Path.cwd())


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
