"""`reviewbot backlog`."""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from reviewbot.cli import backlog_add, backlog_github, console, options

_STATUSES = options.Words(("open", "resolved", "dismissed", "stale", "all"))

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
        "--severity", "severities", type=options.Words(options.SEVERITIES), help="Only these severities."
    ),
    click.option("--category", "categories", type=options.Words(), help="Only these categories."),
    click.option(
        "--file", "path", metavar="PATH", help="Only items in this file or folder, or matching this glob."
    ),
    _as_json,
)


@click.group(invoke_without_command=True)
@_filters
@click.pass_context
def backlog(context: click.Context, /, **filters: Any) -> None:
    """List and tend follow-ups across reviews.

    With no command it lists the open items, the worst and most frequent first.

    \b
      reviewbot backlog --severity critical,major --file src/billing
      reviewbot backlog resolve BL-007 --commit HEAD --approach "Added a unique index"
    """
    if context.invoked_subcommand is None:
        context.invoke(list_items, **filters)
    elif any(context.get_parameter_source(name) is ParameterSource.COMMANDLINE for name in filters):
        raise click.UsageError(f"options go after the command: backlog {context.invoked_subcommand} ...")


backlog.add_command(backlog_add.add)
backlog.add_command(backlog_add.import_all)
backlog.add_command(backlog_github.issue)
backlog.add_command(backlog_github.sync)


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
    from reviewbot.cli import common

    repo = common.here()
    place = repo.relative(path, Path.cwd()) if path and Path(path).exists() else path
    chosen = view.select(common.read_backlog(repo).entries, statuses, severities, categories, place)
    if as_json or form == "json":
        common.print_json(chosen)
    else:
        console.show(view.table(chosen) or "No backlog item matches.")


@backlog.command()
@click.argument("name", metavar="ID")
@_as_json
def show(name: str, form: str, as_json: bool) -> None:
    """Show one item in full.

    \b
      reviewbot backlog show BL-007
    """
    from reviewbot.backlog import view
    from reviewbot.cli import common

    entry = common.read_backlog(common.here()).get(name)
    if as_json or form == "json":
        common.print_json(entry)
    else:
        console.show(view.details(entry))


@backlog.command()
@_as_json
def stats(form: str, as_json: bool) -> None:
    """Count items by status, severity, category and file.

    \b
      reviewbot backlog stats
    """
    from reviewbot.backlog import view
    from reviewbot.cli import common

    counts = view.counts(common.read_backlog(common.here()).entries)
    if as_json or form == "json":
        common.print_json(counts)
    else:
        console.show(view.counts_text(counts))


@backlog.command()
@click.argument("name", metavar="ID")
@click.option("--commit", help="The commit that fixed it.")
@click.option("--approach", help="How it was fixed.")
def resolve(name: str, commit: str | None, approach: str | None) -> None:
    """Mark an item as fixed. It moves to resolved.json.

    \b
      reviewbot backlog resolve BL-007 --commit HEAD --approach "Added a unique index"
    """
    from reviewbot.backlog.entry import close
    from reviewbot.cli import common

    # HEAD and branches move on, so they are stored as the commit that they name now.
    if commit and not set(commit.lower()) <= set("0123456789abcdef"):
        commit = common.here().commit(commit) or commit
    with common.editing_backlog(common.here()) as items:
        close(entry := items.get(name), "resolved", "resolution", commit=commit, approach=approach)
    console.show(f"Resolved {entry['id']}.")


@backlog.command()
@click.argument("name", metavar="ID")
@click.option(
    "--reason", required=True, help="Why it is not a problem. Later reviewers of that code are told."
)
def dismiss(name: str, reason: str) -> None:
    """Rule that an item is not a problem. Once merged, that holds for the team.

    \b
      reviewbot backlog dismiss BL-007 --reason "Only staff can reach this view"
    """
    from reviewbot.backlog.dismissals import OwnDismissals
    from reviewbot.backlog.entry import as_finding, close
    from reviewbot.cli import common

    if not reason.strip():
        raise click.UsageError('say why, with --reason "..."')
    with common.editing_backlog(common.here()) as items:
        close(entry := items.get(name), "dismissed", "dismissal", reason=reason.strip())
    # For its author it holds at once, also between committing the backlog and merging it.
    OwnDismissals(common.here()).add(as_finding(entry), reason.strip())
    console.show(f"Dismissed {entry['id']}.")


@backlog.command()
@click.argument("name", metavar="ID")
def reopen(name: str) -> None:
    """Open a resolved, dismissed or stale item again.

    \b
      reviewbot backlog reopen BL-007
    """
    from reviewbot.backlog import entry as entries
    from reviewbot.backlog.dismissals import OwnDismissals
    from reviewbot.cli import common

    with common.editing_backlog(common.here()) as items:
        entries.reopen(entry := items.get(name))
    OwnDismissals(common.here()).remove(entries.identity(entry))
    console.show(f"Reopened {entry['id']}.")


@backlog.command("stale-check")
def stale_check() -> None:
    """Follow renames, and mark items whose code is gone.

    \b
      reviewbot backlog stale-check
    """
    from reviewbot.backlog import entry as entries
    from reviewbot.backlog.stale import StaleCheck
    from reviewbot.cli import common
    from reviewbot.core.text import one_line

    with common.editing_backlog(common.here()) as items:
        checked = StaleCheck(common.here()).run(items)
    changes = {
        "is stale: its code is gone from": checked.stale,
        "moved to": checked.moved,
        "is open again in": checked.revived,
    }
    lines = [
        one_line(f"{it['id']} {verb} {entries.place(it)}")
        for verb, listed in changes.items()
        for it in listed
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
    from reviewbot.cli import common

    if len(files) > 3:
        raise click.UsageError("give at most three files")
    if len(files) > 1:
        merging.merge_files(files[0] if files[2:] else None, files[-2], files[-1], common.maybe_here())
    elif files:
        with common.editing_backlog(common.here()) as items:
            merging.merge_into(items, files[0])
        console.show(f"The backlog now has {len(items.entries)} items.")
    else:
        settled = merging.settle_conflicts(common.here())
        console.show(
            f"Joined both sides of {' and '.join(settled)}." if settled else "The backlog has no conflict."
        )
