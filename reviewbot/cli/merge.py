"""`reviewbot merge`."""

from pathlib import Path

import click

from reviewbot.cli import current, options


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path(path_type=Path))
@options.engine
@options.output_format()
@options.timeout
@options.no_cache
@options.dry_run
def merge(
    files: tuple[Path, ...],
    engines: tuple[str, ...],
    form: str,
    timeout: float | None,
    no_cache: bool,
    dry_run: bool,
) -> int:
    """Merge other tools' findings into one review.

    Each FILE is one reviewer: a reply with findings, a review.json, or SARIF. In a repository the
    findings are also checked against HEAD.

    \b
      reviewbot merge claude.json codex.json ruff.sarif
      reviewbot merge results/*.json --engine rules      group them without a model
    """
    options.check_dry_run(dry_run, form)
    project = current.project(options.as_settings(engines, timeout), needs_repo=False)

    from reviewbot.backlog import dismissals
    from reviewbot.cli.views.report import print_preview, print_report
    from reviewbot.config.checkout import checkout_config
    from reviewbot.core.events import Events
    from reviewbot.output.merged import with_sources
    from reviewbot.output.progress import progress
    from reviewbot.review.imported import inputs
    from reviewbot.review.imported.code_source import HeadCommit, NoRepository
    from reviewbot.review.imported.merger import Merger
    from reviewbot.review.request import ReviewRequest
    from reviewbot.runner.sync import with_engines

    repo, request = project.clone, ReviewRequest(use_cache=not no_cache)
    given = inputs.read(files, project.masker, repo.root if repo else Path.cwd())
    source: HeadCommit | NoRepository
    if repo and repo.head:
        source = HeadCommit(project)
        request = dismissals.with_dismissals(source.workspace, request)
    else:
        source = NoRepository(given.findings, project.masker, checkout_config(repo, project.flags))
    config = source.config
    if dry_run:
        plan = with_engines(config, lambda roster: Merger(given, source, roster, request).preview())
        return print_preview(plan, form)
    events = Events()
    with progress(events):
        report, saved = with_engines(
            config, lambda roster: Merger(given, source, roster, request).run(events)
        )
    print_report(with_sources(report) if form == "text" else report, form, config.library, saved)
    return report.exit_code
