"""`reviewbot show`."""

from pathlib import Path

import click

from reviewbot.cli import console, current, options


@click.command()
@click.argument("words", nargs=-1, metavar="[REVIEW] [ID]")
@click.option("--html", is_flag=True, help="Write it as one self-contained page, and print the page's path.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Where --html writes.")
@options.output_format()
@options.all_findings("--all")
@options.verbose
def show(words: tuple[str, ...], html: bool, output: Path | None, form: str) -> None:
    """Print a past review, or one of its findings.

    REVIEW is a folder in .harness/reviews, part of its name, or a review.json. By default it is this
    branch's latest.

    \b
      reviewbot show
      reviewbot show CR-006
      reviewbot show --all --verbose
      reviewbot show --html
      reviewbot show 20270102 --format json
    """
    from reviewbot.cli.views.report import print_finding, print_report
    from reviewbot.config.checkout import trusted_config
    from reviewbot.review.public.saved import open_finding, open_saved
    from reviewbot.storage.files import write_atomic

    if output and not html:
        raise click.UsageError("--output goes with --html; redirect other formats with >")
    ids = [word for word in words if options.is_finding_id(word)]
    review = next((word for word in words if word not in ids), None)
    if len(words) > bool(review) + bool(ids):
        raise click.UsageError("name at most one review and one finding, such as CR-006")
    repo = current.repo_or_none() if review and Path(review).exists() else current.repo()
    library = trusted_config(repo).library
    if ids:
        saved = open_finding(repo, review, ids[0])
        if form == "text" and not html:
            print_finding(saved, repo, library)
            return
        path, warning = saved.path, saved.warning
        report = saved.report.model_copy(
            update={"findings": [saved.finding], "themes": [], "dropped": [], "fixed": [], "progress": None}
        )
        options.include_folded()
    else:
        path, report, warning = open_saved(repo, review)
    if warning and (html or form != "text"):
        report = report.model_copy(update={"notes": [warning, *report.notes]})
        console.warn(warning)
    if html:
        from reviewbot.output.html import render

        page = output or path.with_name("-".join([path.stem, *ids]) + ".html")
        write_atomic(page, render(report, library, all_findings=options.wants_all_findings()))
        console.show_whole(str(page.absolute()))
    else:
        markdown = path.with_suffix(".md")
        print_report(
            report, form, library, markdown if markdown.exists() else None, named=review, in_repo=bool(repo)
        )
        if warning and form == "text":  # On standard output, the warning also reaches a pager or a file.
            console.show(f"\nwarning: {warning}")
