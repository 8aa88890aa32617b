"""`reviewbot fix` from start to end: plan, confirm, fix, apply, and update the backlog."""

import difflib
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from reviewbot.backlog import dismissals
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.events import Events
from reviewbot.core.findings import Finding
from reviewbot.core.report import Report
from reviewbot.core.text import show_path
from reviewbot.fix import batch
from reviewbot.fix.batch import FixResult
from reviewbot.fix.confirm import between
from reviewbot.fix.fixer import ROLE, Fixer, FixOutcome
from reviewbot.fix.plan import FixPlan, make_plan, target_of
from reviewbot.git import ancestry
from reviewbot.review.public.change import locator_of
from reviewbot.review.request import ReviewRequest
from reviewbot.runner.pool import EnginePool
from reviewbot.runner.runner import open_run
from reviewbot.runner.sync import with_engines
from reviewbot.storage.run_folder import RunFolder
from reviewbot.workspace.project import Project
from reviewbot.workspace.workspace import Workspace
from reviewbot.writing.check import Check
from reviewbot.writing.writer import require_model, writer_backends


class FixUI(Protocol):
    """How a run of fixes reaches the user."""

    def show_plan(self, plan: FixPlan, check: Check | None) -> None: ...

    def confirm(self, check: Check | None) -> bool:
        """Whether to start. Raises if the user does not approve the check command."""

    def watch(self, events: Events, engine: str) -> AbstractContextManager[object]: ...


@dataclass
class FixRun:
    """Has agents fix findings of one review."""

    project: Project
    report: Report
    ui: FixUI
    trust_settings: bool = False
    use_cache: bool = True

    def run(self, findings: Sequence[Finding], *, apply: bool, dry_run: bool = False) -> FixResult | None:
        """Plans and makes the fixes. Returns None if the user declines the plan."""
        repo = self.project.repo
        workspace = self.project.workspace(target_of(repo, self.report), trust_settings=self.trust_settings)
        check, branch = Check.of(workspace), workspace.target.branch
        if apply and branch != repo.branch:
            raise ReviewbotError(f"the review is of {branch}", hint="check it out, or leave out --apply")
        plan = make_plan(workspace, self.report, findings)
        plan.notes += workspace.settings_notes()
        result = FixResult(base=plan.start, fixes=list(map(FixOutcome.of, plan.findings)))
        if plan.findings or dry_run:
            self.ui.show_plan(plan, check)
        if plan.findings and not dry_run:
            if not self.ui.confirm(check):
                return None
            result = self._fix(workspace, plan, check)
        for fix in result.fixes:
            fix.diff = _diff(workspace, fix.commit) if fix.commit else ""
        order = [finding.id for finding in findings]
        result.fixes = sorted([*result.fixes, *plan.skipped], key=lambda fix: order.index(fix.id))
        result.notes += plan.notes
        if apply:
            batch.apply(repo, result)
        if not dry_run:
            batch.resolve_backlog(repo, result)
        return result

    def _fix(self, workspace: Workspace, plan: FixPlan, check: Check | None) -> FixResult:
        known = dismissals.with_dismissals(workspace, ReviewRequest(known=self.report.findings)).known
        reviewed = workspace.repo.commit(self.report.metadata.head)

        async def work(pool: EnginePool) -> FixResult:
            require_model(pool)
            folder = RunFolder.create(workspace.repo.state / "fixes", logs_only=True)
            runner = open_run(folder, pool, workspace.masker)
            with self.ui.watch(runner.events, writer_backends(pool, ROLE)[0].engine.name):
                fixer = Fixer(workspace, runner, check, known, self.use_cache, reviewed)
                result = await batch.fix_on_branch(fixer, plan.start, plan.findings)
            result.logs = str(folder.logs)
            return result

        return with_engines(workspace.config, work)


def _diff(workspace: Workspace, commit: str) -> str:
    """Compares the masked files, because masking a finished diff would miss secrets that need context."""
    change = between(workspace, ancestry.first_parent(workspace.repo, commit) or commit, commit)
    readable, lines = locator_of(change).changed, list[str]()
    for file in change.files:
        names = f"a/{show_path(file.old_path)}", f"b/{show_path(file.path)}"
        source = readable.get(file.path)
        edits = source and list(difflib.unified_diff(source.old_lines, source.new_lines, *names, lineterm=""))
        lines += edits or [f"{show_path(file.path)}: {file.status}, not shown"]
    return "\n".join(lines)
