"""Has an agent split a task into roles and dependencies."""

from typing import Self

from pydantic import Field, ValidationError, model_validator

from reviewbot.core.errors import IncompleteError
from reviewbot.core.findings import Lenient
from reviewbot.core.model import explain
from reviewbot.core.text import MASK
from reviewbot.runner.runner import Runner, Task
from reviewbot.team.plan import MAX_AGENTS, TeamPlan
from reviewbot.workspace.workspace import Workspace
from reviewbot.writing.writer import masked_copy

ROLE = "planner"


class _Agent(Lenient):
    role: str
    task: str
    depends_on: list[str] = Field(default_factory=list)
    talks_to: list[str] = Field(default_factory=list)


class _Stage(Lenient):
    pattern: str
    agents: list[str]


async def make_plan(workspace: Workspace, runner: Runner, pattern: str, task: str) -> TeamPlan:
    class Reply(Lenient):
        agents: list[_Agent]
        stages: list[_Stage] = Field(default_factory=list)

        def plan(self) -> TeamPlan:
            return TeamPlan.model_validate(self.model_dump() | {"pattern": pattern, "task": task})

        @model_validator(mode="after")
        def _runnable(self) -> Self:
            """Rejects a plan that cannot run, so that the runner asks again and gives the reason."""
            try:
                self.plan()
            except ValidationError as error:
                raise ValueError(explain(error)) from None
            return self

    config = workspace.config
    prompt = config.library.render(
        "prompts/planner.md.j2",
        mask=MASK,
        language=config.language,
        pattern=pattern,
        task=task,
        most=MAX_AGENTS,
    )
    backends = runner.pool.backends(ROLE, "strong", prefer="claude")
    async with masked_copy(workspace.repo, workspace.target.head, runner.masker) as copy:
        outcome = await runner.run(Task(ROLE, ROLE, prompt, Reply, backends, copy.folder))
    if outcome.reply is None:
        raise IncompleteError(
            f"the planner gave no plan. {outcome.record.error}", hint="try again, or give --agents or --plan"
        )
    return outcome.reply.plan()
