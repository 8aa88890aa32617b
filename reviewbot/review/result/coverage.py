"""Accounts for the work: every changed file, every planned task, and whatever was left undone."""

from collections import Counter
from collections.abc import Sequence

from reviewbot.core.change import FileChange
from reviewbot.core.report import CACHED, CONVENTIONS_ROLE, FileReport, TaskRecord
from reviewbot.core.text import plural
from reviewbot.review.prepare.changed_files import ChangedFiles
from reviewbot.review.prepare.plan import ReviewPlan
from reviewbot.review.prepare.prompts import abridged
from reviewbot.runner.pool import EnginePool

NO_MODEL = "no usable model"


def file_reports(
    files: Sequence[FileChange], changed: ChangedFiles, plan: ReviewPlan, gaps: dict[str, str]
) -> list[FileReport]:
    """Accounts for each file. `gaps` says, by path, why one that should have been reviewed was not."""
    remarks = dict(changed.remarks)
    for path, count in _cut_lines(plan).items():
        cut = f"{plural(count, 'long line')} cut, to the edited stretches or the start"
        remarks[path] = f"{remarks[path]}; {cut}" if path in remarks else cut
    left_out = gaps | changed.unreadable | changed.skipped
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
    """Counts the changed lines of each file that were not shown whole."""
    lines = {(part.file.path, line) for part in plan.parts for line in part.cut_lines}
    return Counter(sorted(path for path, _ in lines))


def gaps(changed: ChangedFiles, plan: ReviewPlan, pool: EnginePool) -> dict[str, str]:
    """Says, by path, why a file that should have been reviewed was not."""
    if not pool.choices:
        return {} if pool.rules_only else {file.path: NO_MODEL for file in changed.texts}
    roles: dict[str, dict[str, None]] = {}
    for work in plan.work:
        for part in work.missing:
            roles.setdefault(part.file.path, {})[work.lens.role] = None
    return {path: f"not reviewed by {', '.join(missing)}" for path, missing in roles.items()}


def shortfalls(
    changed: ChangedFiles, gaps: dict[str, str], records: Sequence[TaskRecord], pool: EnginePool
) -> list[str]:
    """Lists the reasons why the review is incomplete, each cause once."""
    failed: dict[str, list[str]] = {}
    for record in records:
        if record.error and record.role != CONVENTIONS_ROLE:
            failed.setdefault(record.error, []).append(record.id)
    reasons = [f"{abridged(ids)} failed. {error}" for error, ids in failed.items()]
    reasons += [f"{path} was not reviewed: {reason}" for path, reason in changed.unreadable.items()]
    if NO_MODEL in gaps.values():
        reasons.append(no_model(pool))
    elif gaps and not failed:
        reasons.append(f"A reviewer twice left {abridged(list(gaps))} unread.")
    return reasons


def no_model(pool: EnginePool, done: str = "the static rules ran") -> str:
    """Explains why no model is usable, and what to do. `done` is the work that needed none."""
    passed = "".join(
        f" {name}: {health.detail}; {health.remedy}." for name, health in pool.passed_over.items()
    )
    return (
        f"No model is usable, so only {done}.{passed}"
        " Log in to claude, codex or gemini, or name an engine with --engine"
        " (`--engine rules` asks for no model). `reviewbot doctor` says more."
    )


def notes(changed: ChangedFiles, plan: ReviewPlan, records: Sequence[TaskRecord]) -> list[str]:
    fallbacks: dict[tuple[str, str], list[str]] = {}
    for record in records:
        if record.fallback_from and not record.error:
            cause = [
                attempt.error
                for attempt in record.attempts
                if attempt.error and attempt.engine == record.fallback_from
            ][-1]
            fallbacks.setdefault((record.engine, f"{record.fallback_from}: {cause}"), []).append(record.id)
    result = [f"{abridged(ids)} fell back to {engine}. {cause}" for (engine, cause), ids in fallbacks.items()]
    if cut := _cut_lines(plan):
        result.append(f"Long lines were cut in prompts: {abridged(list(cut))}.")
    if not changed.texts and not changed.unreadable:
        skipped = f"all {plural(len(changed.skipped), 'changed file')} skipped"
        result.append(f"Nothing was reviewed: {skipped if changed.skipped else 'no file changed'}.")
    return result


def cached_records(plan: ReviewPlan) -> list[TaskRecord]:
    """Makes a task record for each lens that needed no call, or that reuses an answer with a caveat."""
    busy = {assignment.work.lens for assignment in plan.assignments}
    asked = {(assignment.work.lens, part) for assignment in plan.assignments for part in assignment.parts}
    records = []
    for work in plan.work:
        reused = [result for part, result in work.results.items() if (work.lens, part) not in asked]
        result = max(reused, key=lambda result: bool(result.caveat), default=None)
        if result and (result.caveat or work.lens not in busy):
            source = result.model_dump(include={"engine", "model", "caveat"})
            records.append(TaskRecord(id=work.lens.role, role=work.lens.role, outcome=CACHED, **source))
    return records
