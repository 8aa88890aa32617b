"""`reviewbot diff`."""

from functools import partial
from pathlib import Path

import click

from reviewbot.cli import completion, current, options


@click.command()
@click.argument("words", nargs=-1, metavar="[RANGE] [PATH]...", shell_complete=completion.ranges)
@click.option("--staged", is_flag=True, help="Review what is staged.")
@click.option("--uncommitted", is_flag=True, help="Review all uncommitted work, untracked files too.")
@click.option("--all", "whole", is_flag=True, help="Review whole files, not only their changes.")
@click.option(
    "--base",
    metavar="REF",
    shell_complete=completion.ranges,
    help="The branch that the change will be merged into.",
)
@options.review
def diff(
    words: tuple[str, ...],
    staged: bool,
    uncommitted: bool,
    whole: bool,
    base: str | None,
    intent: str | None,
    focus: str | None,
    form: str,
    debate: bool,
    panes: bool,
    no_cache: bool,
    dry_run: bool,
    trust_settings: bool,
) -> int:
    """Review a change.

    \b
      reviewbot diff                      this branch's own commits, or else its uncommitted edits
      reviewbot diff --base develop       this branch, since it left develop
      reviewbot diff main..feature        feature, since it left main
      reviewbot diff HEAD                 one commit
      reviewbot diff src/api              the branch's and the working tree's changes there
      reviewbot diff --all src/api        those files, whole
    """
    if staged + uncommitted + whole > 1:
        raise click.UsageError("choose one of --staged, --uncommitted and --all")
    options.check_dry_run(dry_run, form)
    project = current.project()

    from reviewbot.git.target import Mode, count_edits, select

    edits = count_edits(project.repo)

    from reviewbot.backlog import dismissals, record
    from reviewbot.cli.views.progress import watching
    from reviewbot.cli.views.report import print_preview, print_report
    from reviewbot.core.events import Events
    from reviewbot.review.public.run import session
    from reviewbot.review.request import ReviewRequest
    from reviewbot.runner.sync import with_engines

    mode: Mode | None = "staged" if staged else "uncommitted" if uncommitted else "all" if whole else None
    target = select(project.repo, words, mode, Path.cwd(), base, edits)
    workspace = project.workspace(target, trust_settings=trust_settings)
    request = ReviewRequest(
        use_cache=not no_cache,
        intent=intent or "",
        requirements=intent or "",
        focus=focus or "",
        debate=options.debate_step(debate),
    )
    request = dismissals.with_dismissals(workspace, request)
    if dry_run:
        from reviewbot.review.public.run import preview

        work = partial(preview, workspace, request=request)
        return print_preview(with_engines(workspace.config, work), form)
    with watching(events := Events(), panes=panes):
        report, folder = with_engines(
            workspace.config, lambda pool: session.review_and_save(workspace, pool, events, request)
        )
    current.backlog(project.repo).deliver(record.batch(report, folder.file("review.json")))
    print_report(report, form, workspace.config.library, folder.file("review.md"))
    return report.exit_code
