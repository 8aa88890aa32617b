"""`reviewbot clean`."""

import click

from reviewbot.cli import console, current


@click.command()
@click.option(
    "--cache",
    is_flag=True,
    help="Also delete fetched repositories and remembered answers, which are paid for again.",
)
@click.option("--quotas", is_flag=True, help="Also forget which engines' quotas are spent.")
@click.option(
    "--reviews", "days", type=click.IntRange(0), metavar="DAYS", help="Also delete reviews older than this."
)
def clean(cache: bool, quotas: bool, days: int | None) -> None:
    """Free disk space. The backlog and dismissals always stay.

    With no option it deletes only snapshots, which are rebuilt when they are needed.

    \b
      reviewbot clean
      reviewbot clean --reviews 30
    """
    from reviewbot.core.text import plural
    from reviewbot.git.snapshot import prune
    from reviewbot.maintenance.clean import empty_cache
    from reviewbot.review.public.saved import delete_older
    from reviewbot.runner import refused_logins
    from reviewbot.runner.quota import forget_quotas

    repo = current.repo_or_none() if days is None else current.repo()
    console.show(f"Deleted {plural(prune(keep=0), 'snapshot')}.")
    if cache:
        empty_cache(repo)
        console.show("Emptied the cache.")
    if repo and days is not None:
        console.show(f"Deleted {plural(delete_older(repo.root, days), 'review')}.")
    if quotas:
        forget_quotas()
        refused_logins.forget_all()
        console.show("Every engine will be tried again.")
