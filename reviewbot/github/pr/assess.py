"""Reviews the new code, follows up the old findings, and joins the two in a draft."""

from collections.abc import Sequence

from reviewbot.core.findings import Finding
from reviewbot.core.report import Dropped, Report
from reviewbot.core.text import one_line
from reviewbot.github import markers
from reviewbot.github.pr import intent
from reviewbot.github.pr.cases import Case
from reviewbot.github.pr.collect import Collected
from reviewbot.github.pr.draft import Draft
from reviewbot.github.pr.followup import FollowUp, matched
from reviewbot.output.phrases import phrases_for
from reviewbot.review.judge.blockers import BlockerJudge
from reviewbot.review.result import verdict
from reviewbot.review.state.ledger import Ledger
from reviewbot.runner.runner import Runner
from reviewbot.storage.cache import Cache
from reviewbot.workspace.workspace import Workspace

_COVERED = "an earlier review covered this code, and no new commit exposed it"


async def assess(found: Collected, report: Report, runner: Runner) -> Draft:
    """`report` is the review of the change, which knows nothing yet of threads and waivers."""
    workspace, history, head = found.workspace, found.history, report.metadata.head
    config, earlier_tasks = workspace.config, len(runner.records)
    judges = BlockerJudge(workspace, runner, Cache(workspace.repo.state, read=found.request.use_cache))
    # Another machine may have posted a different defect under one of these fingerprints meanwhile.
    report = report.model_copy(update={"findings": list(map(found.namesakes.apart, report.findings))})
    raised = {finding.fingerprint: finding for finding in matched(report, history, judges)}
    follow_up = FollowUp(
        history,
        report,
        raised,
        found.own,
        found.others,
        found.viewer,
        intent.developer_report(found.pull, history.conversation),
        judges,
        found.waivers,
        phrases_for(config.language, config.library),
    )
    cases = await follow_up.settle()
    findings, dropped = _of_cases(cases, follow_up)

    settled = {case.fingerprint for case in cases}
    rest = [it for name, it in raised.items() if name not in settled]
    was = history.state.dropped if found.request.use_cache else {}
    struck = {
        it.fingerprint for it in rest if (then := was.get(it.fingerprint)) and then.at_least(it.severity)
    }
    dropped += [verdict.drop(it, "dropped in an earlier preview") for it in rest if it.fingerprint in struck]
    rest = [it for it in rest if it.fingerprint not in struck]
    late = await found.convergence.too_late([it for it in rest if it.blocking], judges)
    for finding in rest:
        if finding.fingerprint not in late:
            findings.append(finding)
            if finding.blocking:
                kept = markers.compact(finding, workspace.masker.mask)
                cases.append(Case(markers.Note(outcome="raised", finding=kept, commit=head), fresh=True))
        elif config.settings.strict:
            dropped.append(verdict.drop(finding, _COVERED))
        else:
            update = {"blocking": False, "severity_downgrade_reason": f"it does not block: {_COVERED}"}
            findings.append(finding.model_copy(update=update))
    with_models = bool(runner.roster.choices)
    findings += _remembered(found, follow_up, settled | raised.keys(), with_models=with_models)

    override = found.waivers.override(history, head) if report.incomplete or judges.shortfalls else None
    notes = (
        [one_line(f"{override.login} overrode this incomplete review: {override.text}")] if override else []
    )
    if unchecked := found.waivers.unchecked:
        notes.append(f"The token may not look up access, so no waiver by {', '.join(unchecked)} counts.")
    if with_models and not found.trust.keeps_state:
        notes.append(
            "This run has no secret to sign with, so the next one reads every file again. "
            "Give the action an `api-key`."
        )
    if not with_models and any(case.note.open and not case.fresh for case in cases):
        notes.append("Without a model, replies and fixes were not checked.")
    return Draft(
        _extended(report, dropped, notes, runner, earlier_tasks),
        cases,
        coverage=found.convergence.covered_by(report) if with_models and not report.incomplete else None,
        checked=with_models and not report.incomplete and not judges.shortfalls and not judges.unproved,
        override=override,
    ).revised(_numbered(workspace, findings), judges.shortfalls)


def _of_cases(cases: Sequence[Case], follow_up: FollowUp) -> tuple[list[Finding], list[Dropped]]:
    """An open case blocks, whatever this run's reviewers made of it."""
    findings, dropped = [], []
    for case in cases:
        note, finding = case.note, follow_up.current(case)
        if note.open:
            findings.append(finding.model_copy(update={"blocking": True, "dismissal": None}))
        elif not case.fresh and case.fingerprint not in follow_up.raised:
            continue
        elif note.outcome == "fixed":
            dropped.append(verdict.drop(finding, f"fixed in {note.commit[:12]}"))
        else:
            findings.append(finding.model_copy(update={"blocking": False, "dismissal": note.dismissal}))
    return findings, dropped


def _remembered(
    found: Collected, follow_up: FollowUp, present: set[str], *, with_models: bool
) -> list[Finding]:
    """Lesser findings of earlier runs that no model has looked for in this one, while their code stands."""
    report = follow_up.report
    missed = {file.path for file in report.files if report.incomplete and not file.reviewed}
    kept = (
        follow_up.judges.follow(it)
        for it in found.history.state.lesser
        if it.fingerprint not in present
        if it.file in found.request.covered or (not it.rule and (not with_models or it.file in missed))
    )
    return [
        it.model_copy(update={"cached": True})
        for it in kept
        if it and not follow_up.dismissal(it, [*found.own, *found.others])
    ]


def _numbered(workspace: Workspace, findings: Sequence[Finding]) -> list[Finding]:
    """Findings that came from the pull request get this branch's ids, so that `dismiss` can name them."""
    nameless = [finding for finding in findings if not finding.id]
    if not nameless:
        return list(findings)
    with Ledger(workspace.repo, workspace.target.branch or "").editing() as state:
        numbered = state.number(nameless)
        for finding in numbered:
            if finding.fingerprint not in state.seen:
                state.remember(finding.model_copy(update={"blocking": False}), None)
    return [*(finding for finding in findings if finding.id), *numbered]


def _extended(report: Report, dropped: list[Dropped], notes: list[str], runner: Runner, first: int) -> Report:
    """With the tasks from `first` on counted in."""
    tasks, report = runner.records[first:], report.model_copy(deep=True)
    report.dropped += dropped
    report.notes += notes
    report.metadata.tasks += tasks
    report.metadata.agents_run += dict.fromkeys(task.role for task in tasks)
    stats = report.review_stats
    for task in (task for task in tasks if task.calls):
        stats.spawned += 1
        stats.returned += not task.error
        for key in ("calls", "prompt_bytes", "tokens_in", "tokens_out"):
            setattr(stats, key, getattr(stats, key) + getattr(task, key))
    return report
