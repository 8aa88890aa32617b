"""Prints a review's report, or the preview that `--dry-run` gives instead."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from reviewbot.cli import console, options
from reviewbot.core.errors import ExitCode
from reviewbot.core.report import Preview, Report
from reviewbot.output import formats, joblog, wording
from reviewbot.output.phrases import Phrases, phrases_for
from reviewbot.storage.library import Library

if TYPE_CHECKING:
    from reviewbot.git.repo import Repo
    from reviewbot.review.public.saved import SavedFinding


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
        console.write(joblog.defused(text) if form in ("markdown", "lines") else text)
        if form == "lines":  # An empty list must not read as a pass if the review is incomplete.
            verdicts = (f"{line.word}: {line.sentence}" for line in wording.headlines(report, Phrases()))
            console.say("\n".join([*verdicts, *report.incomplete]))


def print_finding(saved: "SavedFinding", repo: "Repo | None", library: Library) -> None:
    """Prints one finding in full, with the questions that were asked about it."""
    from reviewbot.output import terminal
    from reviewbot.output.exchange import ExchangeView
    from reviewbot.review.public.saved import Conversation

    metadata, screen = saved.report.metadata, terminal.console()
    t = phrases_for(metadata.language, library)
    screen.print(terminal.finding_view(saved.finding, t))
    for exchange in (
        Conversation(repo, metadata.branch or metadata.head, saved.finding).read() if repo else ()
    ):
        screen.print()
        screen.print(ExchangeView(exchange, t, with_question=True))
    if saved.warning:
        console.show(f"\nwarning: {saved.warning}")


def print_preview(preview: Preview, form: str) -> ExitCode:
    if form == "json":
        console.print_json(preview)
    else:
        from reviewbot.output import terminal

        terminal.print_preview(preview)
    return ExitCode.PASS
