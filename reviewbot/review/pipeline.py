"""The steps of the review of a change."""

from contextlib import closing, nullcontext

from reviewbot.core.findings import Finding
from reviewbot.core.model import digest
from reviewbot.core.report import Report
from reviewbot.core.requirements import REQUIREMENTS
from reviewbot.core.settings import RULES
from reviewbot.review.conventions import apply_conventions
from reviewbot.review.judge.comparator import ROLE
from reviewbot.review.judge.debate import debate
from reviewbot.review.match.grouping import group
from reviewbot.review.match.identity import KnownFindings
from reviewbot.review.match.moves import Moves
from reviewbot.review.prepare.setup import Setup, set_up
from reviewbot.review.request import ReviewRequest
from reviewbot.review.requirements import outcome as requirements
from reviewbot.review.result import coverage, verdict
from reviewbot.review.result.finish import finish
from reviewbot.review.result.report import ReviewResult, build_report
from reviewbot.review.reviewers import validation_warnings
from reviewbot.review.rounds.convergence import converge
from reviewbot.review.rounds.progress import Round
from reviewbot.review.schedule import Raised, Schedule
from reviewbot.review.state.branch_state import BranchFile, BranchState
from reviewbot.review.state.open_blockers import OpenBlockers
from reviewbot.runner.runner import Runner
from reviewbot.workspace.workspace import Workspace

_MAX_POSITIVE_NOTES = 5


async def review(
    workspace: Workspace, runner: Runner, request: ReviewRequest, branch_file: BranchFile | None = None
) -> Report:
    """Reviews a change. Without a `branch_file`, it inherits no blockers and leaves none."""
    return build_report(await examine(workspace, runner, request, branch_file), runner.events)


async def examine(
    workspace: Workspace, runner: Runner, request: ReviewRequest, branch_file: BranchFile | None
) -> ReviewResult:
    """Does all of a review but its verdict, for a caller that has more to add."""
    result = ReviewResult.start(runner.events, workspace.target, workspace.config, len(workspace.files))
    settings = workspace.config.settings
    before = branch_file.read() if branch_file else BranchState()
    with set_up(workspace, runner.pool, request, before.rounds) as setup:
        for focus in setup.deep_focus:
            runner.events.emit("deep_focus_detected", **focus.model_dump())
        blockers, known = _earlier_findings(setup, before)
        with closing(Schedule(setup, runner, known)) as schedule:
            raised = await schedule.raise_findings()
            this_round = Round(setup, before, known, requirements.titles_now_met(raised.requirements))
            grouped = group(raised.findings)
            comparison = await schedule.compare(grouped, _carried(blockers, grouped, this_round))
        # An earlier blocker stays open unless its code is gone or the comparator closes it.
        standing, closed = blockers.settle(comparison.findings)
        kept = this_round.kept([*standing, *comparison.rejected])
        rerate = not request.use_cache or bool(request.focus)
        shown, hidden = finish(
            [*standing, *kept], known, settings, setup.locator.existed_at_base, rerate=rerate
        )
        shown, unapplied = await apply_conventions(shown, raised.findings, setup, runner)
        converged = await converge(shown, setup, runner, this_round.exempt, {one.fingerprint for one in kept})
        debated = await debate(converged.findings, setup, runner)
    reviewed = setup.locator.changed.keys() - raised.gaps if setup.workdir else set()
    cleared = [*comparison.dropped, *closed]
    result.dropped = [*cleared, *raised.rules.silenced, *hidden, *converged.dropped, *debated.refuted]
    result.notes = setup.notes + comparison.notes + unapplied + debated.notes
    result.warnings = validation_warnings(raised.findings) + comparison.warnings + setup.cache.warnings
    schedule.overview.add_to(result)
    _account_for_work(result, setup, runner, raised)
    with branch_file.editing() if branch_file else nullcontext(before) as state:
        # The findings get their ids, and the branch's state records what the next round starts from.
        result.findings = blockers.enter(state, debated.findings, reviewed, converged.undecided)
        if branch_file:
            this_round.close(state, result, cleared, raised.gaps)
        if branch_file and setup.workdir and not result.incomplete and not converged.undecided:
            state.reviewed = setup.new_code.reviewed.record(state.reviewed)
    if raised.requirements:
        requirements.add_to(result, raised.requirements, setup, comparison.rejected)
    in_file = setup.file_lines.in_file
    findings = [in_file(finding).deferred_in(request.deferred) for finding in result.findings]
    result.findings, result.themes = verdict.connect(findings, comparison.themes)
    result.dropped = list(map(in_file, result.dropped))
    return result


def _earlier_findings(setup: Setup, before: BranchState) -> tuple[OpenBlockers, KnownFindings]:
    """Returns the branch's open blockers, and every earlier finding that a new one may repeat."""
    repo, target, locator = setup.workspace.repo, setup.workspace.target, setup.locator
    on_branch = [seen.finding for seen in before.seen.values()]
    known = KnownFindings(setup.request.known, locator.text, locator.renames, Moves(repo, target), on_branch)
    return OpenBlockers(before, locator, digest(target.base, target.paths)), known


def _carried(blockers: OpenBlockers, findings: list[Finding], this_round: Round) -> list[Finding]:
    """Returns the earlier findings that no reviewer raised again and that the comparator must check."""
    setup = this_round.setup
    if not setup.workdir or not setup.request.use_cache:
        return []
    return blockers.carry(
        findings,
        setup.changed.skipped,
        this_round.confirmed_fixed,
        this_round.to_check,
        whole=not setup.request.covered,
    )


def _account_for_work(result: ReviewResult, setup: Setup, runner: Runner, raised: Raised) -> None:
    """Records in the result the outcome of every file and every task."""
    workspace, changed, plan, failures = setup.workspace, setup.changed, raised.plan, raised.rules.failures
    result.metadata.trusted = workspace.target.trusted
    result.metadata.rules_complete = not failures and not changed.unreadable
    result.metadata.deep_focus = setup.deep_focus
    result.metadata.guidelines = sorted({each.path for part in plan.parts for each in part.guidelines})
    result.metadata.conventions = {one.name: one.statement for one in setup.conventions}
    result.tasks = coverage.cached_records(plan) + sorted(runner.records, key=lambda task: task.role == ROLE)
    result.files = coverage.file_reports(workspace.files, changed, plan, raised.gaps)
    result.incomplete = coverage.shortfalls(changed, raised.gaps, result.tasks, runner.pool) + failures
    result.notes += [] if setup.request.found else coverage.notes(changed, plan, result.tasks)
    result.positive_notes = plan.positive_notes[:_MAX_POSITIVE_NOTES]
    result.cached_files = plan.cached_files
    roles = [RULES, *(work.lens.role for work in plan.work), *([REQUIREMENTS] if raised.requirements else [])]
    result.count_by_reviewer(roles, raised.findings)
