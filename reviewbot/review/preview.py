"""What a review would do, worked out without a model call."""

import asyncio
from collections.abc import Iterable, Sequence

from reviewbot.core.report import FileReport, Focus, PlannedEngine, PlannedTask, Preview, estimate_tokens
from reviewbot.core.requirements import REQUIREMENTS
from reviewbot.git.target import Target
from reviewbot.review.judge import comparator
from reviewbot.review.prepare.setup import set_up
from reviewbot.review.prepare.shards import paths_of
from reviewbot.review.request import ReviewRequest
from reviewbot.review.requirements.checker import RequirementsChecker
from reviewbot.review.result import coverage
from reviewbot.review.session import branch_file_of
from reviewbot.runner.pool import Backend, EnginePool
from reviewbot.workspace.workspace import Workspace


async def preview(workspace: Workspace, pool: EnginePool, request: ReviewRequest) -> Preview:
    """Plans the review of a change, for `--dry-run`."""
    with set_up(workspace, pool, request, branch_file_of(workspace).read().rounds, dry=True) as setup:
        plan, notes = setup.plan, list(setup.notes)
    tasks = []
    for assignment in plan.assignments:
        work, paths = assignment.work, paths_of(assignment.parts)
        prompt = setup.prompts.reviewer(work.lens, assignment.parts)
        tasks.append(planned_task(assignment.id, work.lens.role, work.backends[0], paths, prompt))
    if (checker := RequirementsChecker.if_needed(setup, pool)) and checker.needs_call:
        paths = paths_of(plan.parts)
        tasks.append(planned_task(REQUIREMENTS, REQUIREMENTS, checker.backends[0], paths, checker.prompt()))
    if tasks:
        judge = comparator.backends(pool)[0].engine.name
        notes.append(
            f"If there are findings, the comparator runs on {judge}. Files that agents open add tokens."
        )
    elif not pool.choices and not pool.rules_only:
        notes.append(
            "No model is usable, so the review could not pass. `reviewbot doctor` says how to get one."
        )
    return await build_preview(
        workspace.target,
        pool,
        coverage.file_reports(workspace.files, setup.changed, plan, {}),
        tasks,
        notes + coverage.notes(setup.changed, plan, []),
        deep_focus=setup.deep_focus,
        shards=map(paths_of, plan.shards),
        cached_files=plan.cached_files,
    )


def planned_task(name: str, role: str, backend: Backend, files: list[str], prompt: str) -> PlannedTask:
    tokens = estimate_tokens(len(prompt.encode()))
    return PlannedTask(
        id=name,
        role=role,
        engine=backend.engine.name,
        model=backend.model,
        files=files,
        estimated_tokens=tokens,
    )


async def build_preview(
    target: Target,
    pool: EnginePool,
    files: list[FileReport],
    tasks: list[PlannedTask],
    notes: list[str],
    *,
    deep_focus: Sequence[Focus] = (),
    shards: Iterable[list[str]] = (),
    cached_files: int = 0,
) -> Preview:
    """Adds the state of the engines and the total cost to the planned tasks."""
    return Preview(
        scope=target.scope,
        base=target.base,
        head=target.head,
        files=files,
        deep_focus=list(deep_focus),
        shards=list(shards),
        engines=await _planned_engines(pool),
        tasks=tasks,
        cached_files=cached_files,
        estimated_tokens=sum(task.estimated_tokens for task in tasks),
        notes=notes,
    )


async def _planned_engines(pool: EnginePool) -> list[PlannedEngine]:
    names = list(dict.fromkeys(name for name, _ in pool.choices))
    chosen = dict(zip(names, await asyncio.gather(*map(pool.health, names)), strict=True))
    engines = [
        PlannedEngine(name=name, usable=health.usable, detail=health.detail)
        for name, health in (chosen | pool.passed_over).items()
    ]
    return [*engines, PlannedEngine(name="rules", usable=True, detail="free; runs on this machine")]
