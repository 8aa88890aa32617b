"""`reviewbot backlog issue` and `reviewbot backlog sync`."""

import os

import click

from reviewbot.cli import console, options


@click.command()
@click.argument("name", metavar="ID")
@options.repository
def issue(name: str, named: str | None) -> None:
    """Open a GitHub issue for an item, once.

    \b
      reviewbot backlog issue BL-007
    """
    from reviewbot.cli import common
    from reviewbot.github.api.connect import connect
    from reviewbot.github.backlog import open_issue
    from reviewbot.storage.files import locked
    from reviewbot.workspace.project import Project

    repo = common.here()
    # A lock of its own, so that no review waits for the backlog while GitHub is slow.
    with locked(repo.state / "backlog-issue.lock"):
        entry, new = common.read_backlog(repo).get(name), False
        if not (url := entry.get("issue")):
            client, _ = connect(repo, os.environ, named=named, say=console.say)
            url, new = open_issue(client, entry, Project.open(repo, os.environ, token=client.login.token))
            with common.editing_backlog(repo) as items:
                items.get(name)["issue"] = url
    console.show(f"{entry['id']} {'is now' if new else 'is already'} {url}")


@click.command()
@click.argument("numbers", nargs=-1, metavar="[NUMBER]...", type=click.IntRange(1))
@options.repository
@click.option(
    "--limit",
    type=click.IntRange(1),
    default=50,
    show_default=True,
    help="How many pull requests to look at.",
)
def sync(numbers: tuple[int, ...], named: str | None, limit: int) -> None:
    """Import the findings that were deferred on pull requests.

    \b
      reviewbot backlog sync        the open and merged ones that were updated last
      reviewbot backlog sync 123
    """
    from reviewbot.backlog.record import record_all
    from reviewbot.cli import common
    from reviewbot.core.text import one_line, plural
    from reviewbot.github.api.connect import connect
    from reviewbot.github.backlog import deferred, recent
    from reviewbot.workspace.project import Project

    repo = common.here()
    client, _ = connect(repo, os.environ, named=named, say=console.say)
    chosen = numbers or recent(client, limit)
    sightings = deferred(client, chosen, Project.open(repo, os.environ, token=client.login.token))
    with common.editing_backlog(repo) as items:
        added = record_all(items, sightings, repo).added
    for entry in added:
        console.show(one_line(f"{entry['id']}  {entry['title']}"))
    there = len(sightings) - len(added)
    console.show(f"{len(added)} added and {there} already there, from {plural(len(chosen), 'pull request')}.")
