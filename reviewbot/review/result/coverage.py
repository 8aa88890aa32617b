"""Accounts for the work: every changed file, every planned task, and whatever was left undone."""

from collections import Counter
from collections.abc import Sequence

from reviewbot.core.change import FileChange
from reviewbot.core.findings import Finding
from reviewbot.core.report import FileReport, LensStats, ReviewStats, TaskRecord
from reviewbot.core.text import plural
from reviewbot.review.prepare.changed_files import ChangedFiles
from reviewbot.review.prepare.plan import ReviewPlan
from reviewbot.runner.roster import Roster

NO_MODEL = "no usable model"


def file_reports(
    files: Sequence[FileChange], material: ChangedFiles, plan: ReviewPlan, gaps: dict[str, str]
) -> list[FileReport]:
    """`gaps` says, by path, why a file that should have been reviewed was not."""
    remarks = dict(material.remarks)
    for path, count in _cut_lines(plan).items():
        cut = f"{plural(count, 'long line')} cut, to the edited stretches or the start"
        remarks[path] = f"{remarks[path]}; {cut}" if path in remarks else cut
    left_out = gaps | material.unreadable | material.skipped
    return [
        FileReport(
            path=file.path,
            old_path=file.old_path if file.status == "renamed" else None,
            status=file.status,
            additions=sum(len(edit.new) for edit in file.edits),
            deletions=sum(len(edit.old) for edit in file.edits),
            reviewed=file.path not in left_out,
            reason=left_out.get(file.path) or remarks.get(file.path),
        )
        for file in files
    ]


def _cut_lines(plan: ReviewPlan) -> Counter[str]:
    """How many changed lines of each file were not shown whole."""
    lines = {(part.file.path, line) for part in plan.parts for line in part.cut_lines}
    return Counter(sorted(path for path, _ in lines))


def gaps(material: ChangedFiles, plan: ReviewPlan, roster: Roster) -> dict[str, str]:
    if not roster.choices:
        return {} if roster.rules_only else {file.path: NO_MODEL for file in material.texts}
    roles: dict[str, dict[str, None]] = {}
    for duty in plan.duties:
        for part in duty.missing:
            roles.setdefault(part.file.path, {})[duty.lens.role] = None
    return {path: f"not reviewed by {', '.join(missing)}" for path, missing in roles.items()}


def shortfalls(
    material: ChangedFiles, gaps: dict[str, str], records: Sequence[TaskRecord], roster: Roster
) -> list[str]:
    """Why the review is incomplete, each cause once."""
    failed: dict[str, list[str]] = {}
    for record in records:
        if record.error:
            failed.setdefault(record.error, []).append(record.id)
    reasons = [f"{_some(ids)} failed. {error}" for error, ids in failed.items()]
    reasons += [f"{path} was not reviewed: {reason}" for path, reason in material.unreadable.items()]
    if NO_MODEL in gaps.values():
        reasons.append(no_model(roster))
    elif gaps and not failed:
        reasons.append(f"A reviewer twice left {_some(list(gaps))} unread.")
    return reasons


def no_model(roster: Roster) -> str:
    passed = "".join(
        f" {name}: {health.detail}; {health.remedy}." for name, health in roster.passed_over.items()
    )
    return (
        f"No model is usable, so only the static rules ran.{passed}"
        " Log in to claude, codex or gemini, or name an engine with --engine"
        " (`--engine rules` asks for no model). `reviewbot doctor` says more."
    )


def notes(material: ChangedFiles, plan: ReviewPlan, records: Sequence[TaskRecord]) -> list[str]:
    moved: dict[tuple[str, str], list[str]] = {}
    for record in records:
        if record.fallback_from and not record.error:
            cause = [it.error for it in record.attempts if it.error and it.engine == record.fallback_from][-1]
            moved.setdefault((record.engine, f"{record.fallback_from}: {cause}"), []).append(record.id)
    result = [f"{_some(ids)} fell back to {engine}. {cause}" for (engine, cause), ids in moved.items()]
    if cut := _cut_lines(plan):
        result.append(f"Long lines were cut in prompts: {_some(list(cut))}.")
    if not material.texts and not material.unreadable:
        cause = (
            f"all {plural(len(material.skipped), 'changed file')} skipped"
            if material.skipped
            else "no file changed"
        )
        result.append(f"Nothing was reviewed: {cause}.")
    return result


def cached_records(plan: ReviewPlan) -> list[TaskRecord]:
    """Stand-ins for the lenses that needed no call."""
    busy = {assignment.duty.lens for assignment in plan.assignments}
    return [
        TaskRecord(
            id=duty.lens.role, role=duty.lens.role, engine=result.engine, model=result.model, outcome="cached"
        )
        for duty in plan.duties
        if duty.lens not in busy
        for result in list(duty.results.values())[:1]
    ]


def stats(
    roles: Sequence[str],
    raised: Sequence[Finding],
    shown: Sequence[Finding],
    plan: ReviewPlan,
    records: Sequence[TaskRecord],
) -> ReviewStats:
    started = [record for record in records if record.calls]
    return ReviewStats(
        lenses={
            role: LensStats(
                raised=sum(finding.agents == [role] for finding in raised),
                unique=sum(finding.agents == [role] for finding in shown),
            )
            for role in roles
        },
        spawned=len(started),
        returned=sum(not record.error for record in started),
        calls=sum(record.calls for record in records),
        cached_files=plan.cached_files,
        prompt_bytes=sum(record.prompt_bytes for record in records),
        tokens_in=sum(record.tokens_in for record in records),
        tokens_out=sum(record.tokens_out for record in records),
    )


def _some(names: Sequence[str], limit: int = 5) -> str:
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" if names[limit:] else "")
