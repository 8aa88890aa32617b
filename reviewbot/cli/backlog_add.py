"""`reviewbot backlog add` and `reviewbot backlog import-all`."""

from pathlib import Path
from typing import Any

import click

from reviewbot.cli import console, options


@click.command()
@click.option("--review-json", type=options.FILE, help="Add this review's follow-ups at major or above.")
@click.option("--title", help="Or add an item by hand.")
@click.option("--file", metavar="PATH", help="The file that it is in.")
@click.option("--lines", metavar="42-58", help="Its lines there.")
@click.option("--symbol", help="Its function or class.")
@click.option(
    "--severity",
    type=click.Choice(options.SEVERITIES, case_sensitive=False),
    default="major",
    help="By default, major.",
)
@click.option("--category", help="Such as security or performance.")
@click.option("--problem", default="", help="What is wrong.")
@click.option("--recommendation", help="How to fix it.")
@click.option("--note", help="Anything else to remember.")
def add(
    review_json: Path | None, title: str | None, file: str | None, note: str | None, **details: Any
) -> None:
    """Add a review's follow-ups, or one item by hand.

    \b
      reviewbot backlog add --review-json review.json
      reviewbot backlog add --title "Retries have no limit" --file src/sync.py
    """
    from reviewbot.backlog import entry as entries
    from reviewbot.backlog.record import Sighting, sighting
    from reviewbot.cli import common
    from reviewbot.core.findings import Finding
    from reviewbot.review.state.report_reader import load_report

    if review_json and not title:
        _record([sighting(load_report(review_json), review_json)])
    elif title and title.strip() and not review_json:
        path = common.here().relative(file, Path.cwd()) if file else ""
        finding = Finding(title=title, file=path, scope="followup", **details)
        _record([Sighting(review=None, day=entries.today(), findings=[finding], note=note)])
    else:
        raise click.UsageError('give either --review-json PATH or --title "..."')


@click.command("import-all")
def import_all() -> int:
    """Add the follow-ups of every review in .harness/reviews. Importing again adds nothing.

    \b
      reviewbot backlog import-all
    """
    from reviewbot.backlog.record import sighting
    from reviewbot.cli import common
    from reviewbot.core.errors import ExitCode, ReviewbotError
    from reviewbot.review.state.report_reader import load_report
    from reviewbot.review.state.saved_reviews import all_reviews

    seen, code = [], ExitCode.PASS
    for path in all_reviews(common.here().root):
        try:
            seen.append(sighting(load_report(path), path))
        except ReviewbotError as error:
            console.complain(error)
            code = error.exit_code
    _record(seen)
    return code


def _record(sightings: list[Any]) -> None:
    from reviewbot.backlog.record import record_all
    from reviewbot.cli import common

    with common.editing_backlog(common.here()) as items:
        recorded = record_all(items, sightings, common.here())
    names = ", ".join(str(entry["id"]) for entry in recorded.added[:20])
    added = f"{len(recorded.added)} added" + (f" ({names})" if names else "")
    console.show(f"{added}, {len(recorded.repeated)} seen again, {len(recorded.known)} already there.")
