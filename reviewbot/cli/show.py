"""`reviewbot show`."""

from pathlib import Path

import click

from reviewbot.cli import console, current, options


@click.command()
@click.argument("review", required=False)
@click.option("--html", is_flag=True, help="Write it as one self-contained page, and print the page's path.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Where --html writes.")
@options.output_format()
@options.all_findings("--all")
@options.verbose
def show(review: str | None, html: bool, output: Path | None, form: str) -> None:
    """Print a past review.

    REVIEW is a folder in .harness/reviews, part of its name, or a review.json. By default it is this
    branch's latest.

    \b
      reviewbot show
      reviewbot show --all --verbose
      reviewbot show --html
      reviewbot show 20270102 --format json
    """
    from reviewbot.cli.views.report import print_report
    from reviewbot.config.checkout import trusted_config
    from reviewbot.review.public.saved import open_saved
    from reviewbot.storage.files import write_atomic

    if output and not html:
        raise click.UsageError("--output goes with --html; redirect other formats with >")
    repo = current.repo_or_none() if review and Path(review).exists() else current.repo()
    path, report, warning = open_saved(repo, review)
    library = trusted_config(repo).library
    if warning and (html or form != "text"):
        report = report.model_copy(update={"notes": [warning, *report.notes]})
        console.warn(warning)
    if html:
        from reviewbot.output.html import render

        page = output or path.with_suffix(".html")
        write_atomic(page, render(report, library, all_findings=options.wants_all_findings()))
        console.show_whole(str(page.absolute()))
    else:
        saved = path.with_suffix(".md")
        print_report(
            report, form, library, saved if saved.exists() else None, named=review, in_repo=bool(repo)
        )
        if warning and form == "text":  # On standard output, the warning also reaches a pager or a file.
            console.show(f"\nwarning: {warning}")
