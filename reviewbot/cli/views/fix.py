"""The plan, questions and result of `reviewbot fix`, which `walk` also shows for one finding."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass

from rich.text import Text

from reviewbot.cli import console
from reviewbot.cli.views.check import approve_check, describe_check, show_check
from reviewbot.core.events import Events
from reviewbot.core.text import one_line, plural, printable
from reviewbot.fix.batch import FixResult
from reviewbot.fix.fixer import FixOutcome
from reviewbot.fix.plan import FixPlan
from reviewbot.output import layout, prose
from reviewbot.output.finding import prose_rows
from reviewbot.output.layout import BLANK, Row, Screen, View, indent, sentence
from reviewbot.output.plain import table
from reviewbot.output.progress import progress
from reviewbot.writing.check import Check

_MAX_DIFF_LINES = 80
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}


@dataclass
class FixView:
    """A `FixUI` for the terminal."""

    yes: bool = False
    # True if the user asked for this very fix, so only the check command still needs approval.
    confirmed: bool = False
    print_plan: Callable[[str], None] = console.say

    def show_plan(self, plan: FixPlan, check: Check | None) -> None:
        rows = [(found.id, found.severity.value, found.place, found.title) for found in plan.findings]
        rows += [(fix.id, "skip", fix.place, fix.reason) for fix in plan.skipped]
        files = plural(len(plan.files), "file")
        heading = f"To fix: {plural(len(plan.findings), 'finding')} in {files}, from {plan.start[:12]}"
        heading += f", with about {plan.calls} model calls."
        self.print_plan("\n".join([heading, table(rows), describe_check(check), *plan.notes]))

    def confirm(self, check: Check | None) -> bool:
        if confirmed := console.confirm("Fix them?", yes=self.yes or self.confirmed):
            approve_check(check, yes=self.yes)
        return confirmed

    def watch(self, events: Events, engine: str) -> AbstractContextManager[None]:
        console.say(f"Fixing on {engine}.")
        return progress(events)


@dataclass
class _PatchView(View):
    """One fix: what the fixer says that it did, and what it did."""

    fix: FixOutcome

    def rows(self, screen: Screen) -> Iterator[Row]:
        fix = self.fix
        yield Row(sentence(fix.title, screen, "bold"), Text(f"{one_line(fix.id)}  ", "bold"))
        yield from prose_rows(prose.blocks(fix.summary), indent(2), screen)
        yield BLANK
        lines = printable(fix.diff).expandtabs(4).split("\n")
        for line in lines[:_MAX_DIFF_LINES]:
            style = "bold" if line.startswith(("--- a/", "+++ b/")) else _DIFF_STYLES.get(line[:1], "")
            yield Row(Text(line, style), indent(2), indent(6), "code")
        if rest := len(lines[_MAX_DIFF_LINES:]):
            yield Row(
                Text(f"{plural(rest, 'more line')}: git show {(fix.commit or '')[:8]}", "dim"), indent(2)
            )
        yield BLANK


def show_result(result: FixResult) -> None:
    if not result.fixes:
        console.show(
            "Nothing to fix: no open fix_now finding is shown above a nit. Name any other by its id."
        )
        return
    for fix in result.fixes:
        if fix.diff:
            layout.console().print(_PatchView(fix))
    rows = [(fix.id, fix.status, (fix.commit or "")[:8], fix.place, fix.title) for fix in result.fixes]
    for line, fix in zip(table(rows).split("\n"), result.fixes, strict=True):
        console.show(line)
        for remark in filter(None, [fix.reason, *(f"left out: {edit}" for edit in fix.left_out)]):
            console.show(f"    {one_line(remark)}")
    counts = Counter(fix.status for fix in result.fixes)
    console.show(f"\n{counts['fixed']} fixed, {counts['failed']} failed, {counts['skipped']} skipped.")
    if result.check:
        show_check(result.check)
    for note in result.notes:
        console.show(note)
    if result.resolved:
        console.show(f"Backlog: {', '.join(result.resolved)} resolved.")
    if result.not_applied:
        console.show(f"Not applied: {result.not_applied}.")
    if result.applied:
        console.show("Applied to the current branch. `reviewbot diff` reviews the result.")
    elif result.branch:
        console.show(f"The commits are on {result.branch}. With --apply, the same command brings them here.")
    if counts["failed"] and result.logs:
        console.show(f"Logs: {os.path.relpath(result.logs)}")
