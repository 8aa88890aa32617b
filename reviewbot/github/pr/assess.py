"""Reviews the new code, follows up the old findings, and joins the two in a draft."""

from collections.abc import Sequence
from dataclasses import replace

from reviewbot.core.findings import Finding
from reviewbot.core.report import Dropped
from reviewbot.core.text import one_line
from reviewbot.github import markers
from reviewbot.github.pr.cases import BlockerCase, Remark
from reviewbot.github.pr.collect import Collected
from reviewbot.github.pr.draft import ReviewDraft
from reviewbot.github.pr.followup import FollowUp
from reviewbot.github.pr.progress import with_progress
from reviewbot.review.public.findings import drop, worst_first
from reviewbot.review.public.run import session
from reviewbot.review.public.steps import BlockerJudge, ReviewResult, build_report
from reviewbot.runner.runner import Runner
from reviewbot.storage.cache import Cache


async def assess(collected: Collected, result: ReviewResult, runner: Runner) -> ReviewDraft:
    """Adds the pull request's threads and waivers to the `result` of its review, and decides the verdict."""
    workspace, history, head = collected.workspace, collected.history, result.metadata.head
    earlier_tasks = len(runner.records)
    judge = BlockerJudge(workspace, runner, Cache(workspace.repo.state, read=collected.request.use_cache))
    # Another machine may have posted a different defect under one of these fingerprints meanwhile.
    result = replace(result, findings=list(map(collected.collisions.apart, result.findings)))
    follow_up = FollowUp(collected, result, judge)
    cases = await follow_up.settle()
    findings, fixed = _findings_of_cases(cases, follow_up)

    settled = {case.fingerprint for case in cases}
    unsettled = [finding for name, finding in follow_up.raised.items() if name not in settled]
    new, struck = _new_findings(collected, unsettled)
    for blocker in (finding for finding in new if finding.blocking):
        compact = markers.compact(blocker, workspace.masker.mask)
        cases.append(BlockerCase(markers.Note(outcome="raised", finding=compact, commit=head), fresh=True))
    with_models = bool(runner.pool.choices)
    findings += new + _earlier_lesser_findings(follow_up, settled, with_models=with_models)

    incomplete = result.incomplete + judge.shortfalls
    override = collected.waivers.override(history, head) if incomplete else None
    final = replace(
        result,
        findings=worst_first(session.numbered(workspace, findings)),
        dropped=result.dropped + struck,
        incomplete=incomplete,
        notes=result.notes + _notes(collected, cases, override, with_models=with_models),
        tasks=result.tasks + runner.records[earlier_tasks:],
    )
    final, last_round = with_progress(final, collected, cases, fixed)
    return ReviewDraft(
        build_report(final, runner.events, overridden=bool(override)),
        cases,
        coverage=collected.coverage.covered_by(result) if with_models and not result.incomplete else None,
        checked=with_models and not incomplete and not judge.unproved,
        override=override,
        last_round=last_round,
        overview=result.written_overview,
        requirements=result.requirement_check,
    )


def _new_findings(collected: Collected, findings: Sequence[Finding]) -> tuple[list[Finding], list[Dropped]]:
    """Drops what the user struck out of a preview."""
    struck = collected.history.state.dropped if collected.request.use_cache else {}
    kept, dropped = [], []
    for finding in findings:
        if (severity := struck.get(finding.fingerprint)) and severity.at_least(finding.severity):
            dropped.append(drop(finding, "dropped in an earlier preview"))
        else:
            kept.append(finding)
    return kept, dropped


def _notes(
    collected: Collected, cases: Sequence[BlockerCase], override: Remark | None, *, with_models: bool
) -> list[str]:
    notes = []
    if override:
        notes.append(one_line(f"{override.login} overrode this incomplete review: {override.text}"))
    if unchecked := collected.waivers.unchecked:
        notes.append(f"The token may not look up access, so no waiver by {', '.join(unchecked)} counts.")
    if with_models and not collected.trust.keeps_state:
        notes.append(
            "This run has no secret to sign with, so the next one reads every file again. "
            "Give the action an `api-key`."
        )
    if not with_models and any(case.note.open and not case.fresh for case in cases):
        notes.append("Without a model, replies and fixes were not checked.")
    return notes


def _findings_of_cases(
    cases: Sequence[BlockerCase], follow_up: FollowUp
) -> tuple[list[Finding], list[Finding]]:
    """Turns cases into findings, and those just fixed. An open one blocks even if nobody raised it again."""
    findings, fixed = [], []
    for case in cases:
        note, finding = case.note, follow_up.current(case)
        if note.open:
            findings.append(finding.model_copy(update={"blocking": True, "dismissal": None}))
        elif not case.fresh and case.fingerprint not in follow_up.raised:
            continue
        elif note.outcome == "fixed":
            fixed += [finding] if case.fresh else []
        else:
            findings.append(finding.model_copy(update={"blocking": False, "dismissal": note.dismissal}))
    return findings, fixed


def _earlier_lesser_findings(follow_up: FollowUp, settled: set[str], *, with_models: bool) -> list[Finding]:
    """Returns the non-blocking findings of earlier runs whose code remains and was not reviewed again."""
    collected, report = follow_up.collected, follow_up.report
    fixed = session.fixed_findings(collected.workspace, collected.history.state.lesser)
    missed = {file.path for file in report.files if report.incomplete and not file.reviewed}
    kept = (
        follow_up.judges.follow(finding)
        for finding in collected.history.state.lesser
        if finding not in fixed
        if finding.fingerprint not in settled and finding.fingerprint not in follow_up.raised
        if finding.file in collected.request.covered
        or (not finding.rule and (not with_models or finding.file in missed))
    )
    return [
        finding.model_copy(update={"cached": True})
        for finding in kept
        if finding and not follow_up.dismissal(finding, [*collected.own, *collected.others])
    ]
