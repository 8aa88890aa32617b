"""Prints a review's report, or the preview that `--dry-run` gives instead."""

import os
from pathlib import Path

from reviewbot.cli import console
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
) -> None:
    """Prints a report. `saved` is its review.md; `named` and `in_repo` shape the suggested commands."""
    if form == "text":
        from reviewbot.output import terminal

        path = os.path.relpath(saved) if saved else None
        terminal.print_report(
            report, library, path=path, named=named if in_repo else named or path, in_repo=in_repo
        )
    else:
        text = formats.render(report, form, library)
        console.write(joblog.defused(text) if form == "markdown" else text)


def print_preview(preview: Preview, form: str) -> ExitCode:
    if form == "json":
        console.print_json(preview)
    else:
        from reviewbot.output import terminal

        terminal.print_preview(preview)
    return ExitCode.PASS
