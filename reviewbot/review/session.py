"""Runs a review with its folder, its trace and its place in the branch's history."""

import asyncio
import itertools
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path

from reviewbot.core.events import Events
from reviewbot.core.findings import Finding
from reviewbot.core.model import digest
from reviewbot.core.report import Report
from reviewbot.review.pipeline import examine
from reviewbot.review.prepare.plan import TooManyCallsError
from reviewbot.review.prepare.setup import set_up
from reviewbot.review.request import ReviewRequest
from reviewbot.review.result.report import ReviewResult, build_report
from reviewbot.review.state import passes, running
from reviewbot.review.state.branch_state import BranchFile, checked_out
from reviewbot.review.state.saved_reviews import ReviewFolder, slug
from reviewbot.runner.pool import EnginePool
from reviewbot.runner.runner import Runner, open_run, refuse_nesting
from reviewbot.storage.files import locked
from reviewbot.workspace.workspace import Workspace

_WAITING = "This change is being reviewed already; waiting for that review."


async def review_and_save(
    workspace: Workspace, pool: EnginePool, events: Events, request: ReviewRequest
) -> tuple[Report, ReviewFolder]:
    runner, folder = open_runner(workspace, pool, events)
    report = build_report(await run_review(workspace, runner, request), events)
    save_review(workspace, folder, report)
    return report, folder


def open_runner(
    workspace: Workspace, pool: EnginePool, events: Events, home: Path | None = None
) -> tuple[Runner, ReviewFolder]:
    """Opens a run in a new review folder, under `home` or else under the repository's root."""
    folder = ReviewFolder.under(home or workspace.repo.root, slug(workspace))
    return open_run(folder, pool, workspace.masker, events), folder


async def run_review(workspace: Workspace, runner: Runner, request: ReviewRequest) -> ReviewResult:
    """Examines a change as part of its branch's history, and records for the hook whether it passed."""
    if runner.pool.choices:
        refuse_nesting(workspace.environ)
    async with _exclusive(workspace, runner, request):
        if request.unresolved:
            with branch_file_of(workspace).editing() as state:
                state.adopt(request.unresolved)
        with running.announced(workspace.repo, workspace.target.branch, workspace.target.head):
            result = await examine(workspace, runner, request, branch_file_of(workspace))
    blocked = any(finding.blocking for finding in result.findings)
    passes.record(workspace, request, passed=not (blocked or result.incomplete or request.covered))
    return result


def save_review(workspace: Workspace, folder: ReviewFolder, report: Report) -> None:
    """Saves the report as the latest one of the reviewed branch, and of the checked-out branch."""
    folder.save(report, workspace.config.library)
    for branch_file in (branch_file_of(workspace), checked_out(workspace.repo)):
        with branch_file.editing() as state:
            state.latest = str(folder.file("review.json"))


def is_paid_for(workspace: Workspace, pool: EnginePool, request: ReviewRequest) -> bool:
    """Whether every reviewer's answer is in the cache."""
    with (
        suppress(TooManyCallsError),
        set_up(workspace, pool, request, branch_file_of(workspace).read().rounds) as setup,
    ):
        return not setup.plan.assignments
    return False


def numbered(workspace: Workspace, findings: Sequence[Finding]) -> list[Finding]:
    """Gives this branch's ids to the findings that have none, so that `dismiss` can name them."""
    nameless = [finding for finding in findings if not finding.id]
    if not nameless:
        return list(findings)
    with branch_file_of(workspace).editing() as state:
        named = state.number(nameless)
        for finding in named:
            if finding.fingerprint not in state.seen:
                state.remember(finding.model_copy(update={"blocking": False}), None)
    return [*(finding for finding in findings if finding.id), *named]


def fixed_findings(workspace: Workspace, findings: Sequence[Finding]) -> list[Finding]:
    """Returns the findings that the branch's reviews have found fixed in all their places."""
    fixed = {name for name, seen in branch_file_of(workspace).read().seen.items() if seen.fixed}
    return [finding for finding in findings if fixed.issuperset(finding.fingerprints)]


def rename_findings(
    workspace: Workspace, fingerprints: Collection[str], rename: Callable[[Finding], Finding]
) -> None:
    """Lets `rename` give other fingerprints to the branch's findings that have these. Their ids stay."""
    branch_file = branch_file_of(workspace)
    if not branch_file.read().seen.keys().isdisjoint(fingerprints):
        with branch_file.editing() as state:
            for name in state.seen.keys() & fingerprints:
                state.seen[name].finding = rename(state.seen[name].finding)
            state.seen = {seen.finding.fingerprint: seen for seen in state.seen.values()}


def branch_file_of(workspace: Workspace) -> BranchFile:
    return BranchFile(workspace.repo, workspace.target.branch or workspace.target.head)


@asynccontextmanager
async def _exclusive(workspace: Workspace, runner: Runner, request: ReviewRequest) -> AsyncIterator[None]:
    """Makes a second review of one change wait for the first, whose answers it then finds in the cache."""
    change = digest([(file.path, file.old_blob, file.new_blob) for file in workspace.files])
    # A short name limits the number of lock files. If two changes get the same name, one merely waits.
    lock = workspace.repo.state / "turns" / change[:3]
    with ExitStack() as stack:
        for attempt in itertools.count() if request.use_cache and runner.pool.choices else ():
            with suppress(BlockingIOError):
                stack.enter_context(locked(lock, wait=False))
                break
            if not attempt:
                runner.events.emit("waiting", text=_WAITING)
            await asyncio.sleep(0.1)
        yield
