"""Runs a council as a job, in the foreground or the background, and reads its result."""

import os
from pathlib import Path
from typing import Any

from reviewbot.core.errors import IncompleteError, ReviewbotError
from reviewbot.core.invocation import SELF
from reviewbot.council import session
from reviewbot.council.jobs import CouncilJob
from reviewbot.council.question import CouncilSetup
from reviewbot.council.scorecard import Scorecard
from reviewbot.masking.scanner import Scanner
from reviewbot.runner.pool import EnginePool
from reviewbot.runner.sync import with_engines
from reviewbot.storage.files import read_stored
from reviewbot.storage.process_lock import start_holder


def preview(setup: CouncilSetup) -> dict[str, Any]:
    return with_engines(setup.config, lambda pool: session.preview(setup, pool))


def run_foreground(
    home: Path,
    setup: CouncilSetup,
    watch: session.Watch,
    job: CouncilJob | None = None,
    focus: str | None = None,
) -> tuple[CouncilJob, Scorecard]:
    """Holds a new council under `home`, or one more round of `job`."""

    async def run(pool: EnginePool) -> tuple[CouncilJob, Scorecard]:
        held = job or await session.new_job(home, setup, pool)
        with held.running():
            return held, await session.run_council(held, setup, pool, watch, focus)

    return with_engines(setup.config, run)


def start_background(home: Path, setup: CouncilSetup) -> CouncilJob:
    """Starts a process that holds the new job's lock and calls `run_background`."""
    job = with_engines(setup.config, lambda pool: session.new_job(home, setup, pool))
    start_holder(job.lock, [*SELF, "council", "work", job.id])
    return job


def run_background(job: CouncilJob) -> None:
    """Holds the council. Nobody reads this process's output, so an error is saved in the job."""
    try:
        setup = CouncilSetup.open(job.record.order, Scanner(), os.environ)
        with_engines(setup.config, lambda pool: session.run_council(job, setup, pool))
    except (ReviewbotError, OSError) as error:
        job.save(job.record.model_copy(update={"error": str(error), "hint": getattr(error, "hint", "")}))
        raise


def read_result(job: CouncilJob) -> Scorecard:
    """Reads the job's score card, or raises with the reason why there is none."""
    if job.state == "running":
        raise job.busy()
    if card := read_stored(job.result, Scorecard):
        return card
    hint = job.record.hint or f"`reviewbot council cross-review {job.id}` goes on from where it was"
    if earlier := job.earlier:
        hint += f". The earlier result is in {os.path.relpath(earlier[-1].with_suffix('.md'))}"
    raise IncompleteError(
        f"the council {job.id} has no result: {job.record.error or 'it was stopped'}", hint=hint
    )
