"""`reviewbot clean`."""

import click

from reviewbot.cli import console


@click.command()
@click.option(
    "--cache", is_flag=True, help="Also forget this repository's remembered answers. They are paid for again."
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
    from reviewbot.cli import common
    from reviewbot.core.text import plural
    from reviewbot.git.snapshot import prune
    from reviewbot.review import store
    from reviewbot.review.cache import Cache
    from reviewbot.runner.allowance import forget_quotas

    repo = common.here() if cache or days is not None else None
    console.show(f"Deleted {plural(prune(keep=0), 'snapshot')}.")
    if repo and cache:
        Cache(repo.state).clear()
        console.show("Emptied the cache.")
    if repo and days is not None:
        console.show(f"Deleted {plural(store.delete_older(repo.root, days), 'review')}.")
    if quotas:
        forget_quotas()
        console.show("Every engine will be tried again.")
