"""Prints a review's report, or the preview that `--dry-run` gives instead."""

import os
from pathlib import Path

from reviewbot.cli import console, options
from reviewbot.core.errors import ExitCode
from reviewbot.core.report import Preview, Report
from reviewbot.output import formats, joblog
from reviewbot.storage.library import Library


def print_report(
    report: Report,
    form: str,
    library: Library,
    saved: Path | None,
    *,
    named: str | None = None,
    in_repo: bool = True,
    sources: bool = False,
) -> None:
    """Prints a report as the command's flags ask. `saved` is its review.md. The rest shapes only text."""
    all_findings = options.wants_all_findings()
    if form == "text":
        from reviewbot.output import terminal

        path = os.path.relpath(saved) if saved else None
        terminal.print_report(
            report,
            library,
            path=path,
            named=named if in_repo else named or path,
            in_repo=in_repo,
            all_findings=all_findings,
            verbose=bool(options.given().get("verbose")),
            sources=sources,
        )
    else:
        text = formats.render(report, form, library, all_findings=all_findings)
        console.write(joblog.defused(text) if form == "markdown" else text)


def print_preview(preview: Preview, form: str) -> ExitCode:
    if form == "json":
        console.print_json(preview)
    else:
        from reviewbot.output import terminal

        terminal.print_preview(preview)
    return ExitCode.PASS
