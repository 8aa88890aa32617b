"""A council's result and the list of jobs. The larger screens are in `council/screen.py`."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from reviewbot.cli import console, current
from reviewbot.core.text import one_line

if TYPE_CHECKING:
    from reviewbot.council.jobs import CouncilJob
    from reviewbot.council.scorecard import Scorecard


def show_result(job: "CouncilJob", card: "Scorecard", form: str) -> int:
    page = job.result.with_suffix(".md")
    if form == "json":
        console.print_json(card)
    elif form == "markdown":
        console.show_whole(page.read_text("utf-8").rstrip())
    else:
        from reviewbot.config.checkout import trusted_config
        from reviewbot.council import screen

        screen.print_card(card, trusted_config(current.repo_or_none()).library, os.path.relpath(page))
    return card.exit_code


def show_jobs(jobs: Sequence[dict[str, Any]], *, all_tasks: bool) -> None:
    """Prints the jobs, with the tasks of running jobs, or of every job if `all_tasks` is set."""
    if not jobs:
        console.say("No council has sat here.")
    for job in jobs:
        detail = one_line(job["error"] or job["stage"] or job["question"], 80)
        console.show(f"{job['job']}  {job['state']:7}  {detail}")
        for task in job["tasks"] if all_tasks or job["state"] == "running" else ():
            console.show(f"  {task['state']:7}  {task['id']} on {task['engine']}")
