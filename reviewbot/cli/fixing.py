"""The conversation of `reviewbot fix`, which `walk` also holds for one finding."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from reviewbot.backlog import dismissals
from reviewbot.cli import common, console, writing
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.events import Events
from reviewbot.core.findings import Finding
from reviewbot.core.report import Report
from reviewbot.core.text import one_line, plural
from reviewbot.fix import batch
from reviewbot.fix.batch import FixResult
from reviewbot.fix.fixer import ROLE, Fix, Fixer
from reviewbot.fix.plan import FixPlan, make_plan, target_of
from reviewbot.git.repo import Repo
from reviewbot.output.plain import table
from reviewbot.output.progress import progress
from reviewbot.review.request import Request
from reviewbot.runner.roster import Roster
from reviewbot.runner.runner import open_run
from reviewbot.storage.run_folder import RunFolder
from reviewbot.workspace.project import Project
from reviewbot.writing.check import Check
from reviewbot.writing.writer import require_model, writer_seats


class Fixing:
    def __init__(
        self,
        repo: Repo,
        report: Report,
        flags: dict[str, Any],
        *,
        trust_settings: bool = False,
        use_cache: bool = True,
    ) -> None:
        project = Project.open(repo, os.environ, flags)
        self._workspace = project.workspace(target_of(repo, report), trust_settings=trust_settings)
        self._repo, self._report, self._use_cache = repo, report, use_cache
        self._typed = "check" in flags
        self._check = Check.of(repo, self._workspace.config.settings, project.masker, os.environ)

    def run(
        self,
        findings: Sequence[Finding],
        *,
        apply: bool,
        yes: bool,
        asked: bool = False,
        dry_run: bool = False,
        tell: Callable[[str], None] = console.say,
    ) -> FixResult | None:
        """None if the user says no. `asked` starts at once, but approves no check. `tell` takes the plan."""
        repo, branch = self._repo, self._workspace.target.branch
        if apply and branch != repo.branch:
            raise ReviewbotError(f"the review is of {branch}", hint="check it out, or leave out --apply")
        plan = make_plan(self._workspace, self._report, findings)
        plan.notes += self._workspace.settings_notes()
        result = FixResult(base=plan.start, fixes=list(map(Fix.of, plan.findings)))
        if plan.findings or dry_run:
            tell(self._describe(plan))
        if plan.findings and not dry_run:
            if not console.confirm("Fix them?", yes=yes or asked):
                return None
            writing.approve_check(self._check, typed=self._typed, yes=yes)
            result = self._fix(plan)
        order = [finding.id for finding in findings]
        result.fixes = sorted([*result.fixes, *plan.skipped], key=lambda it: order.index(it.id))
        result.notes += plan.notes
        if apply:
            batch.apply(repo, result)
        try:
            if not dry_run:
                result.resolved = batch.resolve_backlog(
                    repo, result.fixes, lambda text: result.notes.append(f"Warning: {text}.")
                )
        except (ReviewbotError, OSError) as error:
            result.notes.append(f"The backlog was not updated: {error}.")
        return result

    def _describe(self, plan: FixPlan) -> str:
        rows = [(it.id, it.severity.value, it.place, it.title) for it in plan.findings]
        rows += [(it.id, "skip", it.place, it.reason) for it in plan.skipped]
        files = plural(len({finding.file for finding in plan.findings}), "file")
        heading = f"To fix: {plural(len(plan.findings), 'finding')} in {files}, from {plan.start[:12]}"
        heading += f", with about {plan.calls} model calls."
        return "\n".join([heading, table(rows), writing.planned_check(self._check), *plan.notes])

    def _fix(self, plan: FixPlan) -> FixResult:
        workspace, events = self._workspace, Events()
        known = dismissals.with_dismissals(workspace, Request(known=self._report.findings)).known
        reviewed = self._repo.commit(self._report.metadata.head)

        async def work(roster: Roster) -> FixResult:
            require_model(roster)
            folder = RunFolder.create(self._repo.state / "fixes", logs_only=True)
            console.say(f"Fixing on {writer_seats(roster, ROLE)[0].engine.name}.")
            runner = open_run(folder, roster, workspace.masker, events)
            with progress(events):
                fixer = Fixer(workspace, runner, self._check, known, self._use_cache, reviewed)
                result = await batch.fix_on_branch(fixer, plan.start, plan.findings)
            result.logs = str(folder.logs)
            return result

        return common.with_engines(workspace.config, work)


def show_result(result: FixResult) -> None:
    if not result.fixes:
        console.show("Nothing to fix: the review has no open fix_now finding above a nit.")
        return
    rows = [(it.id, it.status, (it.commit or "")[:8], it.place, it.title) for it in result.fixes]
    for line, item in zip(table(rows).split("\n"), result.fixes, strict=True):
        console.show(line)
        for remark in filter(None, [item.reason, *(f"left out: {it}" for it in item.left_out)]):
            console.show(f"    {one_line(remark)}")
    counts = Counter(item.status for item in result.fixes)
    console.show(f"\n{counts['fixed']} fixed, {counts['failed']} failed, {counts['skipped']} skipped.")
    writing.show_check(result.check)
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
