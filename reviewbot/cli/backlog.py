"""`reviewbot backlog`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from reviewbot.cli import console, current, options
from reviewbot.core.errors import ExitCode, ReviewbotError
from reviewbot.core.text import one_line, plural

if TYPE_CHECKING:
    from reviewbot.backlog.entry import BacklogEntry
    from reviewbot.backlog.record import Recorded

_STATUSES = options.WordList(("open", "resolved", "dismissed", "stale", "all"))

_as_json = options.together(
    options.text_or_json, click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
)
_filters = options.together(
    click.option(
        "--status",
        "statuses",
        type=_STATUSES,
        default="open",
        help="open (the default), resolved, dismissed, stale or all.",
    ),
    click.option(
        "--severity", "severities", type=options.WordList(options.SEVERITIES), help="Only these severities."
    ),
    click.option("--category", "categories", type=options.WordList(), help="Only these categories."),
    click.option(
        "--file", "path", metavar="PATH", help="Only items in this file or folder, or matching this glob."
    ),
    _as_json,
)


@click.group(invoke_without_command=True)
@_filters
@click.pass_context
def backlog(context: click.Context, /, **filters: Any) -> None:
    """List and manage the follow-ups of all reviews.

    With no command it lists the open items, the worst and most frequent first.

    \b
      reviewbot backlog --severity critical,major --file src/billing
      reviewbot backlog resolve BL-007 --commit HEAD --approach "Added a unique index"
    """
    if context.invoked_subcommand is None:
        context.invoke(list_items, **filters)
    elif any(context.get_parameter_source(name) is ParameterSource.COMMANDLINE for name in filters):
        raise click.UsageError(f"options go after the command: backlog {context.invoked_subcommand} ...")


@backlog.command("list", hidden=True)
@_filters
def list_items(
    statuses: list[str],
    severities: list[str] | None,
    categories: list[str] | None,
    path: str | None,
    form: str,
    as_json: bool,
) -> None:
    from reviewbot.backlog import view

    repo = current.repo()
    place = repo.relative(path, Path.cwd()) if path and Path(path).exists() else path
    chosen = view.select(current.backlog(repo).read().entries, statuses, severities, categories, place)
    console.print_result(
        chosen, "json" if as_json else form, lambda rows: view.table(rows) or "No backlog item matches."
    )


@backlog.command()
@click.argument("name", metavar="ID")
@_as_json
def show(name: str, form: str, as_json: bool) -> None:
    """Show one item in full.

    \b
      reviewbot backlog show BL-007
    """
    from reviewbot.backlog import view

    console.print_result(current.backlog().read().get(name), "json" if as_json else form, view.details)


@backlog.command()
@_as_json
def stats(form: str, as_json: bool) -> None:
    """Count items by status, severity, category and file.

    \b
      reviewbot backlog stats
    """
    from reviewbot.backlog import view

    counts = view.counts(current.backlog().read().entries)
    console.print_result(counts, "json" if as_json else form, view.counts_text)


@backlog.command()
@click.argument("name", metavar="ID")
@click.option("--commit", help="The commit that fixed it.")
@click.option("--approach", help="How it was fixed.")
def resolve(name: str, commit: str | None, approach: str | None) -> None:
    """Mark an item as fixed. It moves to resolved.json.

    \b
      reviewbot backlog resolve BL-007 --commit HEAD --approach "Added a unique index"
    """
    entry = current.backlog().resolve(name, commit, approach)
    console.show(f"Resolved {entry['id']}.")


@backlog.command()
@click.argument("name", metavar="ID")
@click.option(
    "--reason", required=True, help="Why it is not a problem. Later reviewers of that code are told."
)
def dismiss(name: str, reason: str) -> None:
    """Declare that an item is not a problem. Once merged, that holds for the team.

    \b
      reviewbot backlog dismiss BL-007 --reason "Only staff can reach this view"
    """
    if not reason.strip():
        raise click.UsageError('say why, with --reason "..."')

    from reviewbot.backlog.entry import as_finding
    from reviewbot.backlog.evidence import suggestion

    entry = current.backlog(repo := current.repo()).dismiss(name, reason.strip())
    console.show(f"Dismissed {entry['id']}.")
    if advice := suggestion(repo, [as_finding(entry)]):
        console.show(advice)


@backlog.command()
@click.argument("name", metavar="ID")
def reopen(name: str) -> None:
    """Open a resolved, dismissed or stale item again.

    \b
      reviewbot backlog reopen BL-007
    """
    entry = current.backlog().reopen(name)
    console.show(f"Reopened {entry['id']}.")


@backlog.command("stale-check")
def stale_check() -> None:
    """Follow renames, and mark items whose code is gone.

    \b
      reviewbot backlog stale-check
    """
    from reviewbot.backlog import entry as entries
    from reviewbot.backlog.stale import StaleCheck

    with current.backlog().editing() as items:
        checked = StaleCheck(current.repo()).run(items)
    changes = {
        "is stale: its code is gone from": checked.stale,
        "moved to": checked.moved,
        "is open again in": checked.revived,
    }
    lines = [
        one_line(f"{entry['id']} {verb} {entries.place(entry)}")
        for verb, listed in changes.items()
        for entry in listed
    ]
    console.show("\n".join(lines) or "No item went stale or moved.")


@backlog.command()
@click.argument("files", nargs=-1, type=options.FILE, metavar="[[[BASE] OURS] THEIRS]")
def merge(files: tuple[Path, ...]) -> None:
    """Join two versions of the backlog, and renumber clashing ids.

    \b
      reviewbot backlog merge                       settle conflict markers in this backlog
      reviewbot backlog merge THEIRS                join a file into this backlog
      reviewbot backlog merge [BASE] OURS THEIRS    write the result to OURS, as git's merge driver
    """
    from reviewbot.backlog import merge as merging

    if len(files) > 3:
        raise click.UsageError("give at most three files")
    if len(files) > 1:
        merging.merge_files(files[0] if files[2:] else None, files[-2], files[-1], current.repo_or_none())
    elif files:
        with current.backlog().editing() as items:
            merging.merge_into(items, files[0])
        console.show(f"The backlog now has {len(items.entries)} items.")
    else:
        settled = merging.settle_conflicts(current.repo())
        console.show(
            f"Joined both sides of {' and '.join(settled)}." if settled else "The backlog has no conflict."
        )


@backlog.command()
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
    from reviewbot.backlog.record import batch
    from reviewbot.core.findings import Finding
    from reviewbot.review.public.saved import load_report

    if review_json and not title:
        seen = batch(load_report(review_json), review_json)
        _show_added(current.backlog().add([seen]))
    elif title and title.strip() and not review_json:
        path = current.repo().relative(file, Path.cwd()) if file else ""
        finding = Finding(title=title, file=path, scope="followup", **details)
        _show_added(current.backlog().add_by_hand(finding, note))
    else:
        raise click.UsageError('give either --review-json PATH or --title "..."')


@backlog.command("import-all")
def import_all() -> int:
    """Add the follow-ups of every review in .harness/reviews. Importing again adds nothing.

    \b
      reviewbot backlog import-all
    """
    from reviewbot.backlog.record import batch
    from reviewbot.review.public.saved import all_reviews, load_report

    seen, code = [], ExitCode.PASS
    for path in all_reviews(current.repo().root):
        try:
            seen.append(batch(load_report(path), path))
        except ReviewbotError as error:
            console.complain(error)
            code = error.exit_code
    _show_added(current.backlog().add(seen))
    return code


def _show_added(recorded: "Recorded") -> None:
    names = ", ".join(str(entry["id"]) for entry in recorded.added[:20])
    added = f"{len(recorded.added)} added" + (f" ({names})" if names else "")
    console.show(f"{added}, {len(recorded.repeated)} seen again, {len(recorded.known)} already there.")


@backlog.command()
@click.argument("name", metavar="ID")
@options.repository
def issue(name: str, named: str | None) -> None:
    """Open a GitHub issue for an item, once.

    \b
      reviewbot backlog issue BL-007
    """
    from reviewbot.github.api.connect import connect
    from reviewbot.github.backlog import open_issue
    from reviewbot.workspace.project import Project

    repo = current.repo()

    def create(entry: "BacklogEntry") -> tuple[str, bool]:
        client, _ = connect(repo, os.environ, named=named, say=console.say)
        return open_issue(client, entry, Project.open(repo, os.environ, token=client.login.token))

    entry, new = current.backlog(repo).link_issue(name, create)
    console.show(f"{entry['id']} {'is now' if new else 'is already'} {entry['issue']}")


@backlog.command()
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
    from reviewbot.github.api.connect import connect
    from reviewbot.github.backlog import deferred, recent
    from reviewbot.workspace.project import Project

    repo = current.repo()
    client, _ = connect(repo, os.environ, named=named, say=console.say)
    chosen = numbers or recent(client, limit)
    batches = deferred(client, chosen, Project.open(repo, os.environ, token=client.login.token))
    added = current.backlog(repo).add(batches).added
    for entry in added:
        console.show(one_line(f"{entry['id']}  {entry['title']}"))
    there = len(batches) - len(added)
    console.show(f"{len(added)} added and {there} already there, from {plural(len(chosen), 'pull request')}.")
