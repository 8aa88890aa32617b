"""What a review would do, worked out without a model call."""

import asyncio

from reviewbot.core.report import PlannedEngine, PlannedTask, Preview
from reviewbot.review.judge import comparator
from reviewbot.review.prepare.setup import set_up
from reviewbot.review.request import Request
from reviewbot.review.result import coverage
from reviewbot.runner.roster import Roster
from reviewbot.workspace.workspace import Workspace

# Numbered source code averages a little under four bytes a token.
BYTES_PER_TOKEN = 3.5


def tokens_in(prompt: str) -> int:
    return round(len(prompt.encode()) / BYTES_PER_TOKEN)


async def preview(workspace: Workspace, roster: Roster, request: Request) -> Preview:
    with set_up(workspace, roster, request, dry=True) as setup:
        read, plan, notes = setup.material, setup.plan, setup.notes
    tasks = [
        PlannedTask(
            id=assignment.id,
            role=assignment.duty.lens.role,
            engine=assignment.duty.seats[0].engine.name,
            model=assignment.duty.seats[0].model,
            files=list(dict.fromkeys(part.file.path for part in assignment.parts)),
            estimated_tokens=tokens_in(setup.prompts.reviewer(assignment.duty.lens, assignment.parts)),
        )
        for assignment in plan.assignments
    ]
    if tasks:
        judge = comparator.seats(roster)[0].engine.name
        notes.append(
            f"If there are findings, the comparator runs on {judge}. Files that agents open add tokens."
        )
    elif not roster.choices and not roster.rules_only:
        notes.append(
            "No model is usable, so the review could not pass. `reviewbot doctor` says how to get one."
        )
    target = workspace.target
    return Preview(
        scope=target.scope,
        base=target.base,
        head=target.head,
        files=coverage.file_reports(workspace.files, read, plan, {}),
        deep_focus=[trigger.focus for trigger in setup.triggers],
        shards=[list(dict.fromkeys(part.file.path for part in shard)) for shard in plan.shards],
        engines=await planned_engines(roster),
        tasks=tasks,
        cached_files=plan.cached_files,
        estimated_tokens=sum(task.estimated_tokens for task in tasks),
        notes=notes + coverage.notes(read, plan, []),
    )


async def planned_engines(roster: Roster) -> list[PlannedEngine]:
    names = list(dict.fromkeys(name for name, _ in roster.choices))
    healths = (
        dict(zip(names, await asyncio.gather(*map(roster.health, names)), strict=True)) | roster.passed_over
    )
    engines = [PlannedEngine(name=name, usable=it.usable, detail=it.detail) for name, it in healths.items()]
    return [*engines, PlannedEngine(name="rules", usable=True, detail="free; runs on this machine")]
