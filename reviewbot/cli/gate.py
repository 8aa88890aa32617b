"""`reviewbot gate`."""

from pathlib import Path
from typing import Any

import click

from reviewbot.cli import console, current, options


@click.group()
def gate() -> None:
    """Review a split into issues, or a plan, before the code exists.

    Every finding of a gate blocks. The gate for the code is `reviewbot pr --strict`.

    \b
      reviewbot gate decomposition issues.yaml
      reviewbot gate plan plan.md --rebuttal answers.md
    """


_FILE = click.Path(path_type=Path)
_flags = options.together(
    click.argument("file", type=_FILE),
    click.option("--rebuttal", type=_FILE, metavar="FILE", help="Answers to findings, each under its id."),
    click.option(
        "--author", default="", metavar="ENGINE", help="The engine that wrote it. Another one judges it."
    ),
    *(options.engine, options.report, options.model_calls),
)


@gate.command()
@_flags
def decomposition(**given: Any) -> int:
    """Review a requirement's split into issues, in JSON or YAML.

    \b
      reviewbot gate decomposition issues.yaml
      reviewbot gate decomposition issues.json --engine rules     only cycles, unknown and duplicate ids
    """
    return _run("decomposition", **given)


@gate.command()
@_flags
def plan(**given: Any) -> int:
    """Review a plan in Markdown against the last commit's code.

    \b
      reviewbot gate plan plan.md --author claude
      reviewbot gate plan plan.md --rebuttal answers.md
    """
    return _run("plan", **given)


def _run(
    kind: str, file: Path, rebuttal: Path | None, author: str, form: str, no_cache: bool, dry_run: bool
) -> int:
    options.check_dry_run(dry_run, form)
    project = current.project(needs_repo=False)

    from reviewbot.cli.views.report import print_preview, print_report
    from reviewbot.core.events import Events
    from reviewbot.lead.documents.run import open_gate, run_gate
    from reviewbot.output.progress import progress
    from reviewbot.runner.sync import with_engines

    opened = open_gate(project, kind, file, rebuttal, author, use_cache=not no_cache)
    config = opened.workspace.config
    if dry_run:
        return print_preview(with_engines(config, opened.preview), form)
    with progress(events := Events()):
        report, saved = with_engines(config, lambda pool: run_gate(project, opened, pool, events))
    print_report(report, form, config.library, saved)
    if form == "text" and any(finding.certainty != "certain" for finding in report.findings):
        console.say("Revise the file, or answer each finding under its id in a file for --rebuttal.")
    return report.exit_code
