"""`reviewbot walk`."""

import click

from reviewbot.cli import console, current, options
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.text import plural


@click.command()
@click.argument("review", required=False)
@click.option(
    "--filter",
    "kinds",
    type=options.WordList((*options.SEVERITIES, "fix_now", "followup", "blocking")),
    help="Only these severities or scopes, or only what blocks.",
)
@click.option("--category", "categories", type=options.WordList(), help="Only these categories.")
@options.all_findings("--all")
@click.option("--include-deferred", is_flag=True, help="Also take the findings that you deferred.")
@click.option("--status", is_flag=True, help="Show what has been answered, and ask nothing.")
@click.option("--reset", is_flag=True, help="Forget the answers. Dismissals and backlog items stay.")
def walk(
    review: str | None,
    kinds: list[str] | None,
    categories: list[str] | None,
    include_deferred: bool,
    status: bool,
    reset: bool,
) -> int:
    """Go through a review's findings, one at a time.

    Each answer is saved, so you can stop and go on later. REVIEW is as for `reviewbot show`.

    \b
      reviewbot walk
      reviewbot walk --filter critical,major --category security
    """
    from reviewbot.backlog.triage import Triage, select
    from reviewbot.cli.views import walk
    from reviewbot.config.checkout import trusted_config

    repo = current.repo()
    config = trusted_config(repo)
    triage = Triage(repo, current.saved_review(repo, review), config)
    current.backlog(repo).deliver()
    matching = select(triage.report.findings, kinds or [], categories or [])
    chosen = [finding for finding in matching if finding.tier != "folded" or options.wants_all_findings()]
    if reset:
        triage.reset()
        console.say("The answers were forgotten.")
    if status or (reset and not console.interactive()):
        walk.print_status(triage, chosen)
    elif not console.interactive():
        raise ReviewbotError(
            "walk needs a terminal",
            hint='read with `reviewbot show`, and answer with `reviewbot dismiss ID --reason "..."`',
        )
    else:
        walk.Walker(repo, triage, config).walk(chosen, include_deferred=include_deferred)
    if folded := len(matching) - len(chosen):
        console.show(f"Add --all for {plural(folded, 'finding')} folded as less important.")
    return 0
