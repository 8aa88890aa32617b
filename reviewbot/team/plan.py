"""A team's plan, and how each pattern turns into a graph of steps."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, ValidationError, model_validator

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import AnyCase, Filled
from reviewbot.core.model import explain
from reviewbot.core.settings import Section, nearest

MAX_AGENTS = 16
ITERATIONS = 2
USER, EVERYONE, RESULT = "user", "all", "result"

Pattern = Literal["pipeline", "fanout", "feedback", "hybrid", "p2p", "auto"]


def _not_reserved(name: str) -> str:
    if name in (USER, EVERYONE, RESULT):
        raise ValueError(f"{name!r} is reserved; choose another role")
    return name


# A role becomes part of branch and file names.
Role = Annotated[str, StringConstraints(pattern=r"^\w[\w-]{0,39}$"), AnyCase, AfterValidator(_not_reserved)]


class Agent(Section):
    """One member of a team."""

    role: Role = Field(description="A name that no other agent of the plan has.")
    task: Filled
    depends_on: tuple[Role, ...] = Field((), description="Roles whose finished work it needs.")
    talks_to: tuple[Role, ...] = Field((), description="Roles that it must agree with while both work.")


class Stage(Section):
    """Agents of a hybrid plan that work together in one pattern."""

    pattern: Annotated[Literal["pipeline", "fanout", "feedback", "p2p"], AnyCase]
    agents: tuple[Role, ...] = Field(min_length=1)


@dataclass(frozen=True)
class Step:
    """One agent's piece of work. Only a maker and a critic have more than one."""

    role: str
    needs: tuple[str, ...]
    iteration: int = 1
    # For a critic, the role whose work it judges.
    judges: str | None = None
    # The id of a critic's step. If that step approves, this one is skipped.
    unless_approved: str | None = None

    @property
    def id(self) -> str:
        return self.role if self.iteration == 1 else f"{self.role}.{self.iteration}"


def role_of(task: str) -> str:
    """The role in a step's or a task's id, such as "api" in "api.2.turn-3"."""
    return task.partition(".")[0]


class TeamPlan(Section, title="Plan"):
    """The input of `reviewbot team PATTERN --plan FILE`."""

    version: Literal[1] = 1
    task: str = Field("", description="What the team is to achieve. Every agent is told.")
    pattern: Annotated[Pattern, AnyCase] = "auto"
    agents: tuple[Agent, ...] = Field(min_length=1, max_length=MAX_AGENTS)
    stages: tuple[Stage, ...] = Field((), description="For hybrid. Each starts when the one before is done.")

    @model_validator(mode="after")
    def _runnable(self) -> Self:
        if twice := [role for role, count in Counter(self.roles).items() if count > 1]:
            raise ValueError(f"two agents have the role {twice[0]!r}; give each its own")
        staged = [role for stage in self.stages for role in stage.agents]
        named = [role for agent in self.agents for role in (*agent.depends_on, *agent.talks_to)]
        for role in staged + named:
            if role not in self.roles:
                raise ValueError(f"no agent has the role {role!r}; {nearest(role, self.roles)}")
        if self.stages and self.pattern not in ("hybrid", "auto"):
            raise ValueError(f"stages are for hybrid, not {self.pattern}")
        if self.stages and sorted(staged) != sorted(self.roles):
            raise ValueError("every agent must be in exactly one stage")
        self.steps()
        return self

    @property
    def roles(self) -> list[str]:
        return [agent.role for agent in self.agents]

    def agent(self, role: str) -> Agent:
        return self.agents[self.roles.index(role)]

    @property
    def shape(self) -> Pattern:
        """The pattern, with `auto` worked out from the dependencies."""
        if self.pattern != "auto":
            return self.pattern
        needs = self._needs()
        talking = any(agent.talks_to for agent in self.agents)
        if not self.stages and not any(needs.values()):
            return "p2p" if talking else "fanout"
        if self.stages or talking:
            return "hybrid"
        if _mutual_pairs(needs, self.roles):
            return "feedback" if len(needs) == 2 else "hybrid"
        order = _ordered(needs, self.roles)
        return "pipeline" if all(a in needs[b] for a, b in itertools.pairwise(order)) else "hybrid"

    def steps(self) -> list[Step]:
        """All steps, ordered so that each comes after those that it needs."""
        needs, shape = self._needs(), self.shape
        groups: list[tuple[str, Sequence[str]]] = [(stage.pattern, stage.agents) for stage in self.stages]
        critics: dict[str, str] = {}
        before: Sequence[str] = ()
        for pattern, roles in groups or [(shape, self.roles)]:
            critics |= _apply_pattern(pattern, roles, needs)
            for role in roles:
                needs[role] |= set(before)
            before = roles
        # In the dependency graph, a maker and its critic count as one node.
        node = {critic: maker for maker, critic in critics.items()}
        for maker, critic in critics.items():
            needs[maker] = (needs[maker] | needs.pop(critic)) - {maker, critic}
        needs = {role: {node.get(other, other) for other in wanted} for role, wanted in needs.items()}
        steps: dict[str, list[Step]] = {}
        for role in _ordered(needs, list(needs)):
            earlier = tuple(step.id for other in steps if other in needs[role] for step in steps[other])
            steps[role] = (
                _feedback_steps(role, critics[role], earlier) if role in critics else [Step(role, earlier)]
            )
        return [step for group in steps.values() for step in group]

    def _needs(self) -> dict[str, set[str]]:
        return {agent.role: set(agent.depends_on) for agent in self.agents}


def _apply_pattern(pattern: str, roles: Sequence[str], needs: dict[str, set[str]]) -> dict[str, str]:
    """Adds what the pattern implies to `needs`, and returns each maker's critic."""
    if pattern == "hybrid":
        return _mutual_pairs(needs, roles)
    if pattern == "feedback":
        if len(roles) != 2:
            raise ValueError(f"feedback takes two agents, a maker and then a critic, not {len(roles)}")
        maker, critic = roles if _mutual_pairs(needs, roles) else _ordered(needs, roles)
        return {maker: critic}
    if pattern == "pipeline":
        for earlier, later in itertools.pairwise(_ordered(needs, roles)):
            needs[later].add(earlier)
    elif waiting := next((role for role in roles if needs[role] & set(roles)), None):
        raise ValueError(f"in {pattern} all start at once, so {waiting} cannot depend on another; use auto")
    return {}


def _mutual_pairs(needs: dict[str, set[str]], roles: Sequence[str]) -> dict[str, str]:
    """Each maker's critic. Of two agents that depend on each other, the first is the maker."""
    pairs = [(a, b) for a, b in itertools.combinations(roles, 2) if a in needs[b] and b in needs[a]]
    if shared := [role for role, count in Counter(itertools.chain(*pairs)).items() if count > 1]:
        raise ValueError(f"{shared[0]} is in a cycle with two others; a maker has one critic")
    return dict(pairs)


def _ordered(needs: dict[str, set[str]], roles: Sequence[str]) -> list[str]:
    """Sorts the roles by their dependencies, and otherwise keeps their order."""
    graph = {role: needs[role] & set(roles) for role in roles}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        raise ValueError(f"the dependencies form a cycle: {' -> '.join(error.args[1])}") from None
    order: list[str] = []
    for _ in roles:
        order.append(next(role for role in roles if role not in order and graph[role] <= set(order)))
    return order


def _feedback_steps(maker: str, critic: str, needs: tuple[str, ...]) -> list[Step]:
    steps: list[Step] = []
    for iteration in range(1, ITERATIONS + 1):
        verdict = steps[-1].id if steps else None
        steps.append(Step(maker, (verdict,) if verdict else needs, iteration, unless_approved=verdict))
        steps.append(Step(critic, (steps[-1].id,), iteration, judges=maker, unless_approved=verdict))
    return steps


def validated(values: Any, source: str) -> TeamPlan:
    try:
        return TeamPlan.model_validate(values)
    except ValidationError as error:
        hint = "correct it; docs/teams.md describes plans"
        raise ReviewbotError(f"{source}: {explain(error)}", hint=hint) from None


def parse_agents(text: str) -> list[dict[str, str]]:
    """Parses `role:task,role:task`. A task may hold commas, and a repeated role gets a number."""
    agents, seen = [], Counter[str]()
    for part in re.split(r",\s*(?=[\w-]+:(?!:|//))", text):
        role, colon, task = part.partition(":")
        if not colon:
            raise ReviewbotError(f"--agents: {part!r} has no role", hint='write "role:task,role:task"')
        seen[role := role.strip().lower()] += 1
        agents.append({"role": role if seen[role] == 1 else f"{role}-{seen[role]}", "task": task})
    return agents


def parse_stages(text: str) -> list[dict[str, object]]:
    """Parses `pattern:role+role,pattern:role`."""
    parts = (part.partition(":") for part in text.split(","))
    return [{"pattern": pattern, "agents": roles.split("+")} for pattern, _, roles in parts]
