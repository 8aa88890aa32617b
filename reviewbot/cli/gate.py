"""`reviewbot gate`."""

import os
from pathlib import Path
from typing import Any

import click

from reviewbot.cli import console, current, options


@click.group()
def gate() -> None:
    """Review a split into issues, or a plan, before the code exists.

    Everything that a gate lists blocks. The third gate is `reviewbot pr --strict`.

    \b
      reviewbot gate decomposition issues.yaml
      reviewbot gate plan plan.md --rebuttal answers.md
    """


_FILE = click.Path(path_type=Path)
_flags = options.together(
    click.argument("file", type=_FILE),
    click.option("--rebuttal", type=_FILE, metavar="FILE", help="Answers to findings, each under its id."),
    click.option("--author", default="", metavar="ENGINE", help="Who wrote it, so that another doubts it."),
    *(options.engine, options.output_format(), options.timeout, options.no_cache, options.dry_run),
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
    kind: str,
    file: Path,
    rebuttal: Path | None,
    author: str,
    engines: tuple[str, ...],
    form: str,
    timeout: float | None,
    no_cache: bool,
    dry_run: bool,
) -> int:
    options.check_dry_run(dry_run, form)
    from reviewbot.masking.scanner import Scanner

    scanner = Scanner()  # Its rules load while the rest is imported.

    from reviewbot.cli.views.report import print_preview, print_report
    from reviewbot.core.events import Events
    from reviewbot.core.report import Report
    from reviewbot.git import remotes
    from reviewbot.git.repo import path_name
    from reviewbot.git.trust import trusted_commit
    from reviewbot.lead.documents import pages, plans, rebuttals, split
    from reviewbot.lead.documents.document import read_text
    from reviewbot.lead.documents.gate import Gate, open_workspace
    from reviewbot.output.progress import progress
    from reviewbot.review import session
    from reviewbot.runner.roster import Roster
    from reviewbot.runner.sync import with_engines
    from reviewbot.storage.places import cache_folder
    from reviewbot.workspace.project import Project

    clone, real = current.repo_or_none(), file.resolve()
    path = real.relative_to(clone.root) if clone and real.is_relative_to(clone.root) else f"/{file.name}"
    read = plans.document if kind == "plan" else split.document
    document = read(read_text(file), str(file), path_name(os.fsencode(path)))
    answers = rebuttals.read(rebuttal) if rebuttal else {}
    repo = clone or remotes.bare(cache_folder() / "gates")
    commit, flags = repo.head or repo.empty_tree, options.as_settings(engines, timeout)
    project = Project.open(repo, os.environ, flags, scanner=scanner)
    workspace, placed = open_workspace(project, commit, document, trusted_commit(repo, repo.head))
    name, library, events = path_name(os.fsencode(real)), workspace.config.library, Events()
    trial = Gate(workspace, placed, document, name, author, rebuttals=answers, use_cache=not no_cache)
    if dry_run:
        return print_preview(with_engines(workspace.config, trial.preview), form)

    async def work(roster: Roster) -> tuple[Report, Path]:
        runner, folder = session.open_runner(workspace, roster, events, None if clone else Path.cwd())
        folder.save(report := await trial.run(runner), library)
        pages.save_verdict(folder.file("review.md"), report, library)
        return report, folder.file("review.md")

    with progress(events):
        report, saved = with_engines(workspace.config, work)
    print_report(report, form, library, saved)
    if form == "text" and any(finding.certainty != "certain" for finding in report.findings):
        console.say("Revise the file, or answer each finding under its id in a file for --rebuttal.")
    return report.exit_code
