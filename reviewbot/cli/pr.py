"""`reviewbot pr`."""

import os
from functools import partial

import click

from reviewbot.cli import console, current, options
from reviewbot.core.errors import ExitCode
from reviewbot.core.text import plural


@click.command()
@click.argument("word", required=False, metavar="[NUMBER|URL]")
@options.repository
@click.option(
    "--post/--no-post",
    default=None,
    help="Post without asking, or keep the review local. By default it asks on other people's pull requests.",
)
@click.option("--approve", is_flag=True, help="Approve when the review is complete and nothing blocks.")
@click.option(
    "--answer-only", is_flag=True, help="Review nothing: only post the answers to questions and commands."
)
@options.review
@click.option(
    "--merge-queue", metavar="SHA", help="Review nothing: give this queued commit the pull request's status."
)
def pr(
    word: str | None,
    named: str | None,
    post: bool | None,
    approve: bool,
    answer_only: bool,
    intent: str | None,
    focus: str | None,
    form: str,
    debate: bool,
    panes: bool,
    no_cache: bool,
    dry_run: bool,
    trust_settings: bool,
    merge_queue: str | None,
) -> int:
    """Review a pull request, and post what blocks it.

    Run it again after a push or a reply: it closes what was fixed, rebutted or waived.

    \b
      reviewbot pr                     this branch's pull request
      reviewbot pr 123 --no-post       keep the review on this machine
      reviewbot pr https://github.com/OWNER/NAME/pull/123 --post
    """
    if post is False and (approve or merge_queue):
        raise click.UsageError(
            f"--no-post cannot be combined with {'--approve' if approve else '--merge-queue'}"
        )
    if answer_only and (post is False or approve or merge_queue or dry_run):
        raise click.UsageError("--answer-only goes without --no-post, --approve, --merge-queue and --dry-run")
    if dry_run and merge_queue:
        raise click.UsageError("--dry-run cannot be combined with --merge-queue")
    if trust_settings and post is not False and not dry_run:
        raise click.UsageError("--trust-settings needs --no-post: a pull request may not set its own gate")
    options.check_dry_run(dry_run, form)
    scanner = current.scanner()

    from reviewbot.cli.views.report import print_preview, print_report
    from reviewbot.github.api.connect import connect, of_branch
    from reviewbot.github.api.pulls import PullApi
    from reviewbot.runner.sync import with_engines

    clone = current.repo_or_none()
    client, number = connect(clone, os.environ, word, named, console.say)
    api = PullApi(client, number or of_branch(client, clone))
    api.prefetch()
    if merge_queue:
        from reviewbot.github.actions import carry_status

        passed = carry_status(api, merge_queue)
        console.show(f"Pull request {api.number} {'has passed' if passed else 'has not passed'}.")
        return ExitCode.PASS if passed else ExitCode.BLOCKED

    from reviewbot.cli.views.pr import confirm
    from reviewbot.cli.views.progress import watching
    from reviewbot.github.pr.collect import PullOptions, collect
    from reviewbot.github.pr.run import reply_to_comments, review_pull

    flags = options.settings()
    chosen = PullOptions(
        False if dry_run else post,
        approve,
        not no_cache,
        trust_settings,
        flags,
        options.debate_step(debate),
        all_findings=options.wants_all_findings(),
        intent=intent or "",
        focus=focus or "",
    )
    if answer_only:
        posted, warnings = reply_to_comments(api, clone, os.environ, chosen, scanner)
        for warning in warnings:
            console.warn(warning)
        console.say(f"Answered {plural(posted, 'comment')}.")
        return ExitCode.INCOMPLETE if warnings else ExitCode.PASS
    if dry_run:
        from reviewbot.review.public.run import preview

        found = collect(api, clone, os.environ, scanner, chosen)
        work = partial(preview, found.workspace, request=found.request)
        return print_preview(with_engines(found.workspace.config, work), form)
    asks = confirm if console.interactive() else None
    result = review_pull(
        api, clone, os.environ, chosen, scanner=scanner, watch=partial(watching, panes=panes), confirm=asks
    )
    print_report(
        result.report, form, result.library, result.folder.file("review.md"), in_repo=result.in_clone
    )
    for warning in result.warnings:
        console.say(warning)
    if result.error:
        console.complain(result.error)
        console.say("The report is kept, and the next run posts it without asking the models again.")
    elif result.url:
        console.say(f"Posted: {result.url}")
    return result.report.exit_code
