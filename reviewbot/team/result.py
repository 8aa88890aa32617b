"""A team's current state, as `--format json` prints it."""

import time
from datetime import UTC, datetime
from typing import Literal

from pydantic import Field

from reviewbot.core.errors import ExitCode
from reviewbot.core.model import Model
from reviewbot.git import branches
from reviewbot.git.branches import Worktree
from reviewbot.team.plan import RESULT, Pattern
from reviewbot.team.state import StepState, Team, TeamState

QUIET_SECONDS = 120

Status = Literal["planned", "running", "complete", "not_approved", "incomplete"]


class AgentResult(Model):
    """One agent's state, and what it has done in all its steps."""

    role: str
    task: str
    state: StepState
    health: Literal["alive", "quiet", "dead"] | None = Field(
        description="quiet: no output for two minutes. dead: its process is gone. Null once it has ended."
    )
    last_activity: str | None = Field(description="When it was last heard from (ISO 8601).")
    activity: str
    engine: str | None
    branch: str | None
    worktree: str | None
    commit: str | None
    files: list[str]
    summary: str
    left_out: list[str] = Field(description="Edits that were not committed, and undelivered messages.")
    error: str | None
    waiting_for: str | None
    approved: bool | None = Field(description="A critic's last verdict.")


class Conflict(Model):
    """This agent's work is not in the result branch. Its own branch still has it."""

    role: str
    branch: str
    files: list[str]


class Artifact(Model):
    """A file that an agent produced."""

    role: str
    kind: Literal["file", "summary"] = Field(description="A new file in the agent's commit, or its report.")
    path: str


class TeamResult(Model):
    """The output of `reviewbot team PATTERN`, `resume`, `collect`, `monitor` and `spawn`."""

    version: Literal[1] = 1
    id: str
    task: str
    pattern: Pattern
    status: Status
    base: str
    branch: str | None = Field(description="The result branch. Null while there is no work in it.")
    worktree: str | None = Field(description="The result branch's worktree, where conflicts are resolved.")
    agents: list[AgentResult]
    overlaps: dict[str, list[str]] = Field(description="The roles that changed a file, if several did.")
    conflicts: list[Conflict] = Field(default_factory=list, description="Found by collecting.")
    artifacts: list[Artifact] = Field(default_factory=list, description="Found by collecting.")
    kept: list[str] = Field(default_factory=list, description="What clean-up left alone, and why.")
    report: str | None = None
    logs: str

    @property
    def exit_code(self) -> ExitCode:
        if self.status == "not_approved":
            return ExitCode.BLOCKED
        return ExitCode.PASS if self.status == "complete" else ExitCode.INCOMPLETE


def team_result(team: Team) -> TeamResult:
    # The locks are tested before the state is read, so an agent that ends in between is done, not dead.
    alive = set(filter(team.is_alive, team.read().plan.roles))
    state, tips = team.read(), branches.named(team.repo, team.branch(""))
    agents = [_agent(team, state, role, role in alive, tips) for role in state.plan.roles]
    writers: dict[str, list[str]] = {}
    for agent in agents:
        for path in agent.files:
            writers.setdefault(path, []).append(agent.role)
    return TeamResult(
        id=team.id,
        task=state.plan.task,
        pattern=state.plan.shape,
        status=_status(agents) if state.confirmed else "planned",
        base=state.base,
        branch=team.branch(RESULT) if team.branch(RESULT) in tips else None,
        worktree=_worktree(team, RESULT),
        agents=agents,
        overlaps={path: roles for path, roles in sorted(writers.items()) if roles[1:]},
        logs=str(team.logs),
    )


def _status(agents: list[AgentResult]) -> Status:
    if any(agent.health in ("alive", "quiet") for agent in agents):
        return "running"
    if any(agent.state != "done" for agent in agents):
        return "incomplete"
    return "not_approved" if any(agent.approved is False for agent in agents) else "complete"


def _agent(team: Team, state: TeamState, role: str, alive: bool, tips: dict[str, str]) -> AgentResult:
    steps, now, activity = state.steps_of(role), state.state_of(role), team.activity(role)
    last = next((step for step in reversed(steps) if step.turns), steps[0])
    files = [path for path in (activity, *team.logs.glob(f"{role}.*log")) if path.exists()]
    last_seen = max((path.stat().st_mtime for path in files), default=None)
    quiet = now == "running" and last_seen and time.time() - last_seen > QUIET_SECONDS
    unfinished = state.confirmed and now in ("queued", "running", "waiting")
    return AgentResult(
        role=role,
        task=state.plan.agent(role).task,
        state=now,
        health=("dead" if not alive else "quiet" if quiet else "alive") if unfinished else None,
        last_activity=datetime.fromtimestamp(last_seen, UTC).isoformat(timespec="seconds")
        if last_seen
        else None,
        activity=activity.read_bytes().decode(errors="replace") if activity in files else "",
        engine=last.engine,
        branch=team.branch(role) if team.branch(role) in tips else None,
        worktree=_worktree(team, role),
        commit=last.head if any(step.files for step in steps) else None,
        files=sorted({path for step in steps for path in step.files}),
        summary="\n\n".join(step.summary for step in steps if step.summary),
        left_out=[line for step in steps for line in step.left_out],
        error=next((step.error for step in steps if step.error), None),
        waiting_for=last.waiting_for,
        approved=last.approved,
    )


def _worktree(team: Team, role: str) -> str | None:
    worktree = Worktree(team.repo, team.branch(role))
    return str(worktree.path) if worktree.exists else None
