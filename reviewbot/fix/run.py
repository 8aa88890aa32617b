"""`reviewbot fix` from start to end: plan, confirm, fix, apply, and update the backlog."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from reviewbot.backlog import dismissals
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.events import Events
from reviewbot.core.findings import Finding
from reviewbot.core.report import Report
from reviewbot.fix import batch
from reviewbot.fix.batch import FixResult
from reviewbot.fix.fixer import ROLE, Fixer, FixOutcome
from reviewbot.fix.plan import FixPlan, make_plan, target_of
from reviewbot.review.request import ReviewRequest
from reviewbot.runner.roster import Roster
from reviewbot.runner.runner import open_run
from reviewbot.runner.sync import with_engines
from reviewbot.storage.run_folder import RunFolder
from reviewbot.workspace.project import Project
from reviewbot.writing.check import Check
from reviewbot.writing.writer import require_model, writer_seats


class FixUI(Protocol):
    """How a run of fixes reaches the user."""

    def show_plan(self, plan: FixPlan, check: Check | None) -> None: ...

    def confirm(self, check: Check | None) -> bool:
        """Whether to start. Raises if the user does not approve the check command."""

    def watch(self, events: Events, engine: str) -> AbstractContextManager[object]: ...


class FixRun:
    """Has agents fix findings of one review."""

    def __init__(
        self,
        project: Project,
        report: Report,
        ui: FixUI,
        *,
        trust_settings: bool = False,
        use_cache: bool = True,
    ) -> None:
        self._workspace = project.workspace(target_of(project.repo, report), trust_settings=trust_settings)
        self._repo, self._report, self._ui, self._use_cache = project.repo, report, ui, use_cache
        self._check = Check.of(self._workspace)

    def run(self, findings: Sequence[Finding], *, apply: bool, dry_run: bool = False) -> FixResult | None:
        """Returns None if the user declines the plan."""
        repo, branch = self._repo, self._workspace.target.branch
        if apply and branch != repo.branch:
            raise ReviewbotError(f"the review is of {branch}", hint="check it out, or leave out --apply")
        plan = make_plan(self._workspace, self._report, findings)
        plan.notes += self._workspace.settings_notes()
        result = FixResult(base=plan.start, fixes=list(map(FixOutcome.of, plan.findings)))
        if plan.findings or dry_run:
            self._ui.show_plan(plan, self._check)
        if plan.findings and not dry_run:
            if not self._ui.confirm(self._check):
                return None
            result = self._fix(plan)
        order = [finding.id for finding in findings]
        result.fixes = sorted([*result.fixes, *plan.skipped], key=lambda fix: order.index(fix.id))
        result.notes += plan.notes
        if apply:
            batch.apply(repo, result)
        if not dry_run:
            batch.resolve_backlog(repo, result)
        return result

    def _fix(self, plan: FixPlan) -> FixResult:
        workspace, events = self._workspace, Events()
        known = dismissals.with_dismissals(workspace, ReviewRequest(known=self._report.findings)).known
        reviewed = self._repo.commit(self._report.metadata.head)

        async def work(roster: Roster) -> FixResult:
            require_model(roster)
            folder = RunFolder.create(self._repo.state / "fixes", logs_only=True)
            runner = open_run(folder, roster, workspace.masker, events)
            with self._ui.watch(events, writer_seats(roster, ROLE)[0].engine.name):
                fixer = Fixer(workspace, runner, self._check, known, self._use_cache, reviewed)
                result = await batch.fix_on_branch(fixer, plan.start, plan.findings)
            result.logs = str(folder.logs)
            return result

        return with_engines(workspace.config, work)
