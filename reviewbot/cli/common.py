"""What commands do alike. Each imports this only once it runs, so that help is quick."""

import os
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pydantic import BaseModel

from reviewbot.cli import console
from reviewbot.config.load import Config, load
from reviewbot.config.trusted import TrustedFiles
from reviewbot.core.errors import ExitCode, ReviewbotError
from reviewbot.core.report import Preview, Report
from reviewbot.git.objects import Blobs, Tree
from reviewbot.git.repo import Repo
from reviewbot.output import formats, joblog
from reviewbot.storage.library import Library

if TYPE_CHECKING:
    from reviewbot.backlog.record import Sighting
    from reviewbot.backlog.store import Backlog
    from reviewbot.review.request import Request
    from reviewbot.runner.roster import Roster
    from reviewbot.workspace.workspace import Workspace

T = TypeVar("T")


def here() -> Repo:
    return Repo.discover(Path.cwd())


def maybe_here() -> Repo | None:
    try:
        return here()
    except ReviewbotError:
        return None


def checkout_config(repo: Repo | None, flags: dict[str, object] | None = None) -> Config:
    """The settings as they are checked out, for commands that review no change."""
    files = TrustedFiles(Tree(repo, Blobs(repo), repo.head or repo.empty_tree)) if repo else None
    return load(files, os.environ, flags)


def trusted_config(repo: Repo | None) -> Config:
    """The default branch's settings, for commands that show or answer a review of the checkout."""
    return load(TrustedFiles.of_default_branch(repo) if repo else None, os.environ)


def with_engines(config: Config, work: Callable[["Roster"], Awaitable[T]]) -> T:
    import asyncio

    from reviewbot.runner.roster import engines

    async def run() -> T:
        async with engines(config, os.environ) as roster:
            return await work(roster)

    return asyncio.run(run())


def roster(config: Config) -> "Roster":
    """The engines that would be used."""

    async def itself(chosen: "Roster") -> "Roster":
        return chosen

    return with_engines(config, itself)


def deliver_backlog(repo: Repo, seen: "Sighting | None" = None) -> None:
    """Adds `seen`, and what is waiting. Trouble with the backlog is only a warning here."""
    from reviewbot.backlog import inbox

    try:
        if seen:
            inbox.post(repo, seen)
        recorded = inbox.deliver(repo, lambda text: console.say(f"warning: {text}"))
    except (ReviewbotError, OSError) as error:
        console.say(f"warning: the backlog was not updated: {error}")
        return
    for verb, entries in (("added", recorded.added), ("seen again", recorded.repeated)):
        if entries:
            console.say(f"Backlog: {', '.join(str(entry['id']) for entry in entries)} {verb}.")


def read_backlog(repo: Repo) -> "Backlog":
    from reviewbot.backlog.store import Store

    deliver_backlog(repo)
    return Store(repo).read()


def editing_backlog(repo: Repo) -> AbstractContextManager["Backlog"]:
    from reviewbot.backlog.store import Store

    deliver_backlog(repo)
    return Store(repo).editing()


def print_report(
    report: Report,
    form: str,
    library: Library,
    saved: Path | None,
    *,
    named: str | None = None,
    in_repo: bool = True,
) -> None:
    """`saved` is the path of review.md. `named` and `in_repo` decide which next steps would work."""
    if form == "text":
        from reviewbot.output import terminal

        path = os.path.relpath(saved) if saved else None
        terminal.print_report(
            report, library, path=path, named=named if in_repo else named or path, in_repo=in_repo
        )
    else:
        text = formats.render(report, form, library)
        console.write(joblog.defused(text) if form == "markdown" else text)


def print_json(value: object) -> None:
    def plain(it: object) -> object:
        return it.model_dump(mode="json") if isinstance(it, BaseModel) else it

    console.write(formats.json_text(list(map(plain, value)) if isinstance(value, list) else plain(value)))


def print_plan(plan: Preview, form: str) -> int:
    if form == "json":
        print_json(plan)
    else:
        from reviewbot.output import terminal

        terminal.print_preview(plan)
    return ExitCode.PASS


def print_preview(workspace: "Workspace", request: "Request", form: str) -> int:
    from reviewbot.review.prepare.preview import preview

    return print_plan(with_engines(workspace.config, lambda it: preview(workspace, it, request)), form)
