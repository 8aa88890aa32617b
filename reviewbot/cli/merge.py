"""`reviewbot merge`."""

from functools import partial
from pathlib import Path

import click

from reviewbot.cli import current, options


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path(path_type=Path))
@options.engine
@options.report
@options.model_calls
def merge(files: tuple[Path, ...], form: str, no_cache: bool, dry_run: bool) -> int:
    """Merge other tools' findings into one review.

    Each FILE is one reviewer: a reply with findings, a review.json, or SARIF. In a repository the
    findings are also checked against HEAD.

    \b
      reviewbot merge claude.json codex.json ruff.sarif
      reviewbot merge results/*.json --engine rules      group them without a model
    """
    options.check_dry_run(dry_run, form)
    project = current.project(needs_repo=False)

    from reviewbot.backlog import dismissals
    from reviewbot.cli.views.report import print_preview, print_report
    from reviewbot.core.events import Events
    from reviewbot.output.progress import progress
    from reviewbot.review.imported import inputs
    from reviewbot.review.imported.code_source import open_code
    from reviewbot.review.imported.merger import Merger
    from reviewbot.review.request import ReviewRequest
    from reviewbot.runner.sync import with_engines

    repo, request = project.clone, ReviewRequest(use_cache=not no_cache)
    given = inputs.read(files, project.masker, repo.root if repo else Path.cwd())
    code = open_code(project, given)
    if code.workspace:
        request = dismissals.with_dismissals(code.workspace, request)
    merger, config = partial(Merger, given, code, request=request), code.config
    if dry_run:
        return print_preview(with_engines(config, lambda pool: merger(pool).preview()), form)
    with progress(events := Events()):
        report, saved = with_engines(config, lambda pool: merger(pool).run(events))
    print_report(report, form, config.library, saved, sources=True)
    return report.exit_code
