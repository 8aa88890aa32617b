"""Counts a pull request's progress from its last summary, which is what its readers have seen."""

from collections.abc import Sequence
from dataclasses import replace

from reviewbot.core.findings import Finding
from reviewbot.core.rounds import Progress
from reviewbot.github.markers import LastRound
from reviewbot.github.pr.cases import BlockerCase
from reviewbot.github.pr.collect import Collected
from reviewbot.review.public.run import session
from reviewbot.review.public.steps import ReviewResult, as_fixed


def with_progress(
    result: ReviewResult, collected: Collected, cases: Sequence[BlockerCase], just_fixed: Sequence[Finding]
) -> tuple[ReviewResult, LastRound | None]:
    """Returns the result with its progress and backlog ids, and the round that the progress counts from.

    In the pull request's first round there is no such round, and the branch's own last review counts.
    """
    workspace, present = collected.workspace, {name for one in result.findings for name in one.fingerprints}
    last = _last_round(collected, result.metadata.head)
    if last:
        earlier = set(last.unresolved)
        closed = [case.note.finding for case in cases if case.note.outcome == "fixed"]
        fixed = [*(finding for finding in closed if finding.fingerprint in earlier), *last.fixed]
    else:
        known = set(result.progress.open if result.progress else ())
        earlier, fixed = {one.fingerprint for one in result.findings if one.id in known}, result.fixed
    unique = {one.fingerprint: one for one in (*just_fixed, *fixed) if one.fingerprint not in present}
    fixed = sorted(map(as_fixed, session.numbered(workspace, list(unique.values()))), key=lambda one: one.id)
    metadata = result.metadata.model_copy(update={"previous_head": last.head} if last else {})
    findings = [finding.deferred_in(collected.request.deferred) for finding in result.findings]
    progress = Progress.since(earlier, findings, fixed)
    return replace(result, findings=findings, progress=progress, fixed=fixed, metadata=metadata), last


def _last_round(collected: Collected, head: str) -> LastRound | None:
    state = collected.history.state
    if not state.head or not collected.history.current:
        return _of_open_threads(collected, head)
    if state.head == head:
        return state.last_round
    notable = [finding for finding in state.lesser if finding.tier == "notable"]
    fixed = session.fixed_findings(collected.workspace, notable)
    return LastRound(
        head=state.head,
        unresolved=sorted({*state.blocking, *(name for finding in notable for name in finding.fingerprints)}),
        fixed=[as_fixed(finding).model_copy(update={"problem": ""}) for finding in fixed],
    )


def _of_open_threads(collected: Collected, head: str) -> LastRound | None:
    """The last round as far as the threads show it, for a run that has no summary to believe."""
    cases = collected.history.cases.values()
    older = [case for case in cases if case.note.open and case.note.commit not in (head, "")]
    if not older:
        return None
    last = collected.history.state.head
    return LastRound(
        head=last if last not in (head, "") else older[-1].note.commit,
        unresolved=sorted(case.fingerprint for case in older),
    )
