"""Reviews what is being pushed. This is the slow part, which a worker process does."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from reviewbot.backlog import inbox, record
from reviewbot.core.events import Events
from reviewbot.core.findings import Finding
from reviewbot.core.report import Report
from reviewbot.hook.outgoing import OutgoingPush
from reviewbot.review.public.run import session
from reviewbot.review.request import ReviewRequest
from reviewbot.runner.pool import EnginePool, engines
from reviewbot.workspace.workspace import Workspace


async def review_push(outgoing: OutgoingPush, events: Events) -> Path:
    """Returns the path of the review.json whose verdict applies to the push."""
    async with engines(outgoing.config, outgoing.project.environ) as pool:
        # If the answers for the whole branch are cached, that review is free, and a pass covers the push.
        whole = outgoing.whole_branch
        if whole and pool.choices and session.is_paid_for(whole[0], pool, whole[1]):
            report, path = await review_for_hook(*whole, pool, events)
            if report.verdict == "pass" or _blocked_by_the_push(report, whole[0], outgoing.pushed[0]):
                return path
        return (await review_for_hook(*outgoing.pushed, pool, events))[1]


async def report_secrets(outgoing: OutgoingPush, found: Sequence[Finding]) -> Path:
    """Saves a report with only these findings, so that the user has ids to dismiss them by."""
    workspace, request = outgoing.pushed
    no_change = replace(workspace, target=replace(workspace.target, base=workspace.target.head))
    pool = EnginePool(workspace.config.settings, outgoing.project.environ, rules_only=True)
    note = "Only secrets were looked for. The review follows once they are gone."
    return (await review_for_hook(no_change, replace(request, found=found, notes=[note]), pool, Events()))[1]


async def review_for_hook(
    workspace: Workspace, request: ReviewRequest, pool: EnginePool, events: Events
) -> tuple[Report, Path]:
    report, folder = await session.review_and_save(workspace, pool, Events(events.forward), request)
    inbox.post(workspace.repo, record.batch(report, folder.file("review.json")))
    return report, folder.file("review.json")


def _blocked_by_the_push(report: Report, branch: Workspace, pushed: Workspace) -> bool:
    """Whether every blocker of the branch is on a pushed line, or in a file that only this push changes."""
    added = {file.path: file.added for file in pushed.files}
    only_here = {file.path for file in set(pushed.files) & set(branch.files)}
    return report.verdict == "blocked" and all(
        finding.file in only_here
        or (finding.side == "new" and added.get(finding.file, frozenset()) & set(finding.span))
        for finding in report.findings
        if finding.blocking
    )
