"""A team's folder in the git directory: its plan, and how far each step has come."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.model import Model
from reviewbot.core.settings import nearest
from reviewbot.git import branches
from reviewbot.git.repo import Repo
from reviewbot.storage.files import parse_json, write_atomic
from reviewbot.storage.json_file import JsonFile
from reviewbot.storage.process_lock import is_held
from reviewbot.storage.run_folder import RunFolder, slugify
from reviewbot.team.mail import MAX_TEXT, Mail, Message
from reviewbot.team.plan import EVERYONE, USER, TeamPlan, validated

# A `waiting` step waits for a signal or a role, and is `stuck` once that can no longer come.
# A `blocked` step needs another step that did not finish.
StepState = Literal["queued", "running", "waiting", "done", "failed", "stuck", "blocked"]
STOPPED = ("failed", "stuck", "blocked")


class StepProgress(Model):
    """How far one step of the plan has come."""

    state: StepState = "queued"
    # The agent's branch when the step began, with the work that it needs merged in.
    start: str | None = None
    # The branch's commit after the step's last turn, or the commit that the agent was spawned from.
    head: str | None = None
    files: list[str] = Field(default_factory=list)
    summary: str = ""
    left_out: list[str] = Field(default_factory=list)
    error: str | None = None
    engine: str | None = None
    turns: int = 0
    waiting_for: str | None = None
    # The id of the last message that was in the agent's prompt.
    read: int = 0
    # A critic's verdict.
    approved: bool | None = None


class TeamState(Model):
    """The content of team.json."""

    version: int = 1
    base: str
    plan: TeamPlan
    confirmed: bool = False
    # An open team was made by `team spawn`, and takes more agents until it is cleaned up.
    open: bool = False
    # The settings given on the command line, which a resumed run keeps.
    flags: dict[str, Any] = Field(default_factory=dict)
    sub_agents: bool = False
    cleanup: bool = True
    steps: dict[str, StepProgress] = Field(default_factory=dict)
    # The result branch's commit at the last clean-up, which may have deleted the branch.
    result: str | None = None

    def step(self, name: str) -> StepProgress:
        return self.steps.setdefault(name, StepProgress())

    def steps_of(self, role: str) -> list[StepProgress]:
        return [self.step(step.id) for step in self.plan.steps() if step.role == role]

    def state_of(self, role: str) -> StepState:
        return next((step.state for step in self.steps_of(role) if step.state != "done"), "done")


class Team:
    """One team's files, branches and locks."""

    def __init__(self, repo: Repo, name: str) -> None:
        self.repo = repo
        self.id = name
        self.folder = repo.state / "teams" / name
        self.logs = RunFolder(self.folder).logs
        self.mail = Mail(self.folder / "mail")
        self._file = JsonFile(self.folder / "team.json", TeamState)

    @classmethod
    def reserve(cls, repo: Repo, task: str) -> "Team":
        """Makes a new team's folder. The team is listed only once it is saved."""
        folder = RunFolder.create(repo.state / "teams", slugify(task, 30, max_words=4) or "team")
        return cls(repo, folder.path.name)

    @classmethod
    def all(cls, repo: Repo) -> list["Team"]:
        """The repository's teams, oldest first."""
        plans = sorted((path.stat().st_mtime_ns, path) for path in repo.state.glob("teams/*/plan.json"))
        return [cls(repo, path.parent.name) for _, path in plans]

    @classmethod
    def find(cls, repo: Repo, name: str | None) -> "Team":
        """The latest team whose id is or contains `name`."""
        teams = cls.all(repo)
        exact = [team for team in teams if team.id == name]
        if found := exact or [team for team in teams if (name or "") in team.id]:
            return found[-1]
        if name:
            raise ReviewbotError(f"there is no team named {name!r}", hint="`reviewbot team list` shows them")
        raise ReviewbotError("this repository has no team yet", hint='start one: reviewbot team auto "TASK"')

    def save(self, state: TeamState) -> None:
        self._file.write(state)
        write_atomic(self.folder / "plan.json", state.plan.model_dump_json(indent=2))

    def read(self) -> TeamState:
        return self._file.read()

    def saved_plan(self) -> TeamPlan:
        """Reads plan.json, which the user may edit until the team starts."""
        path = self.folder / "plan.json"
        return validated(parse_json(path.read_bytes(), str(path)), str(path))

    def editing(self) -> AbstractContextManager[TeamState]:
        return self._file.editing()

    def member(self, name: str, *others: str) -> str:
        """The role that the user means by `name`. Raises unless it is the team's or one of `others`."""
        known = [*self.read().plan.roles, *others]
        if name.lower() not in known:
            raise ReviewbotError(f"{self.id} has no agent {name!r}", hint=nearest(name, known))
        return name.lower()

    def post(self, to: str, text: str, signal: str | None = None) -> Message:
        """Sends a message from the user."""
        if not (text + (signal or "")).strip() or len(text) > MAX_TEXT:
            hint = f"write 1 to {MAX_TEXT:,} characters"
            raise ReviewbotError("the message is empty or too long", hint=hint)
        return self.mail.send(USER, self.member(to, EVERYONE), text, signal)

    def branch(self, role: str) -> str:
        return f"reviewbot/team/{self.id}/{role}"

    def work_of(self, state: TeamState, role: str) -> str | None:
        """The commit with an agent's finished work, and what a person has added to it since."""
        heads = [step.head for step in state.steps_of(role) if step.state == "done" and step.head]
        if heads and state.state_of(role) == "done":
            return branches.tip(self.repo, self.branch(role)) or heads[-1]
        return heads[-1] if heads else None

    def lock(self, role: str) -> Path:
        """The lock that the agent's process holds while it runs."""
        return self.folder / "agents" / f"{role}.lock"

    def activity(self, role: str) -> Path:
        return self.folder / "agents" / f"{role}.activity"

    def is_alive(self, role: str) -> bool:
        return is_held(self.lock(role))
