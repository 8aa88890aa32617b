"""What the commands of `reviewbot council` do: find a job, hold it and show its result."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reviewbot.cli import console

if TYPE_CHECKING:
    from reviewbot.council.jobs import CouncilJob, CouncilRequest
    from reviewbot.council.question import CouncilSetup
    from reviewbot.council.scorecard import Scorecard


def home() -> Path:
    from reviewbot.cli import common

    return repo.root if (repo := common.maybe_here()) else Path.cwd()


def find(word: str | None) -> "CouncilJob":
    from reviewbot.council import jobs

    return jobs.find(home(), word)


def order_of(question: str, no_cache: bool, **rest: Any) -> "CouncilRequest":
    from reviewbot.council.jobs import CouncilRequest

    typed = os.fsencode(question).decode(errors="replace")
    return CouncilRequest(question=typed, cwd=Path.cwd(), use_cache=not no_cache, **rest)


def open_matter(order: "CouncilRequest", *, fetch: bool = True) -> "CouncilSetup":
    from reviewbot.masking.scanner import Scanner

    scanner = Scanner()  # Its rules load while the rest is imported.

    from reviewbot.council.question import CouncilSetup

    return CouncilSetup.open(order, scanner, os.environ, fetch=fetch)


def sit(
    job: "CouncilJob | None",
    matter: "CouncilSetup",
    form: str,
    *,
    panes: bool,
    live: bool,
    focus: str | None = None,
) -> int:
    from reviewbot.cli import common
    from reviewbot.council import session
    from reviewbot.council.watching import watcher
    from reviewbot.runner.roster import Roster

    async def hold(roster: Roster) -> tuple["CouncilJob", "Scorecard"]:
        held = job or session.new_job(home(), matter, (await session.preview(matter, roster))["question"])
        with held.running():
            watch = watcher(console.say, panes=panes, live=live)
            return held, await session.run_council(held, matter, roster, watch, focus)

    return _print(*common.with_engines(matter.config, hold), form)


def results(job: "CouncilJob", form: str) -> int:
    from reviewbot.core.errors import IncompleteError
    from reviewbot.council.scorecard import Scorecard
    from reviewbot.storage.files import read_stored

    if job.state == "running":
        raise job.busy()
    if card := read_stored(job.result, Scorecard):
        return _print(job, card, form)
    hint = job.record.hint or f"`reviewbot council cross-review {job.id}` goes on from where it was"
    if earlier := job.earlier:
        hint += f". The earlier result is in {os.path.relpath(earlier[-1].with_suffix('.md'))}"
    raise IncompleteError(
        f"the council {job.id} has no result: {job.record.error or 'it was stopped'}", hint=hint
    )


def _print(job: "CouncilJob", card: "Scorecard", form: str) -> int:
    from reviewbot.cli import common

    page = job.result.with_suffix(".md")
    if form == "json":
        common.print_json(card)
    elif form == "markdown":
        console.show_whole(page.read_text("utf-8").rstrip())
    else:
        from reviewbot.council import screen

        screen.print_card(card, common.trusted_config(common.maybe_here()).library, os.path.relpath(page))
    return card.exit_code
