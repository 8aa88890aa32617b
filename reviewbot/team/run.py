"""A team from start to end: plan, confirm, run the agents, and collect their work."""

from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol, TypeVar

from reviewbot.config.checkout import checkout_config
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.events import Events
from reviewbot.core.text import plural
from reviewbot.git.uncommitted import edited_paths
from reviewbot.runner.pool import EnginePool
from reviewbot.runner.runner import Runner, open_run, refuse_nesting
from reviewbot.runner.sync import chosen_engines, with_engines
from reviewbot.storage.run_folder import RunFolder
from reviewbot.team import manual, planner
from reviewbot.team.collect import collect
from reviewbot.team.plan import TeamPlan
from reviewbot.team.result import TeamResult
from reviewbot.team.scheduler import Scheduler, claim_roles
from reviewbot.team.state import Team, TeamState
from reviewbot.workspace.project import Project
from reviewbot.workspace.workspace import Workspace
from reviewbot.writing.writer import require_model

T = TypeVar("T")


class TeamUI(Protocol):
    """How a team's run reaches the user."""

    def say(self, message: str) -> None: ...

    def confirm_plan(self, team: Team, plan: TeamPlan) -> bool: ...

    def watch(self, events: Events, logs: Path | None) -> AbstractContextManager[object]:
        """Shows progress. `logs` is the agents' log folder, or None while only the planner runs."""


@dataclass
class TeamRun:
    """One command's work on a team. `start` and `resume` return None if the user declines the plan."""

    project: Project
    ui: TeamUI
    sub_agents: bool = False
    cleanup: bool = True

    def start(self, pattern: str, task: str, plan: TeamPlan | None) -> TeamResult | None:
        """Creates a team and runs it. Without a `plan`, a planner splits the task first."""
        workspace = self.project.workspace_at(self._base(), "team")
        self._check_engines(workspace)
        title = (plan.task or " ".join(plan.roles)) if plan else task
        team = Team.reserve(workspace.repo, workspace.masker.mask(title))
        plan = plan or self._with_runner(
            team, workspace, None, lambda runner: planner.make_plan(workspace, runner, pattern, task)
        )
        base = workspace.target.head
        team.save(TeamState(base=base, plan=plan, flags=self.project.flags, sub_agents=self.sub_agents))
        return self.resume(team)

    def resume(self, team: Team) -> TeamResult | None:
        """Runs the steps that are not done, and merges the team's work."""
        state, flags = team.read(), self.project.flags
        workspace = replace(self.project, flags=state.flags | flags).workspace_at(state.base, "team")
        self._check_engines(workspace)
        for note in workspace.settings_notes():
            self.ui.say(note)
        with team.editing() as state:
            state.cleanup = state.cleanup and self.cleanup
            if not state.confirmed:
                state.flags |= flags
                state.plan = team.saved_plan()
        if not state.confirmed:
            if not self.ui.confirm_plan(team, state.plan):
                return None
            with team.editing() as state:
                state.confirmed = True
        with claim_roles(team) as roles:
            if not roles:
                raise ReviewbotError(f"{team.id} is running", hint="watch it with `reviewbot team monitor`")
            with team.editing() as saved:
                saved.flags |= flags
            if any(state.state_of(role) != "done" for role in roles):
                self._schedule(team, workspace, roles)
        return collect(team, workspace.config.library, tidy=state.cleanup and not state.open)

    def spawn(self, agent: Mapping[str, object]) -> Team:
        """Starts one agent in a background process, which calls `run_spawned`."""
        repo, flags = self.project.repo, self.project.flags
        require_model(chosen_engines(checkout_config(repo, flags)))
        return manual.spawn(repo, self._base(), agent, flags, sub_agents=self.sub_agents)

    def run_spawned(self, team: Team, role: str) -> None:
        """Runs one agent. Nobody reads this process's output, so an error is saved in the team's state."""
        try:
            workspace = self.project.workspace_at(team.read().base, "team")
            self._schedule(team, workspace, [role], workspace.config.settings.team.patience)
        except (ReviewbotError, OSError) as error:
            with team.editing() as state:
                state.step(role).state, state.step(role).error = "failed", str(error)
            raise

    def _base(self) -> str:
        """The commit that new agents start from."""
        refuse_nesting(self.project.environ)
        repo = self.project.repo
        if repo.head is None:
            raise ReviewbotError(
                "this branch has no commits yet", hint="commit first; agents start from HEAD"
            )
        if count := sum(not path.startswith(".harness/") for path in edited_paths(repo)):
            self.ui.say(f"Agents start from HEAD, without your uncommitted work in {plural(count, 'file')}.")
        return repo.head

    def _check_engines(self, workspace: Workspace) -> None:
        """Refuses a mistyped `--engine` before it is saved, where it would fail every later `resume`."""
        if "engine" in self.project.flags:
            require_model(chosen_engines(workspace.config))

    def _schedule(
        self, team: Team, workspace: Workspace, roles: Collection[str], patience: float = 0
    ) -> None:
        sub_agents = self.sub_agents or team.read().sub_agents

        def work(runner: Runner) -> Awaitable[None]:
            return Scheduler(team, workspace, runner, roles, sub_agents, patience).run()

        self._with_runner(team, workspace, team.logs, work)

    def _with_runner(
        self, team: Team, workspace: Workspace, watched: Path | None, work: Callable[[Runner], Awaitable[T]]
    ) -> T:
        async def run(pool: EnginePool) -> T:
            require_model(pool)
            # `max_calls` does not apply to a team, because its plan already bounds its turns.
            runner = open_run(RunFolder(team.folder), pool, workspace.masker, limited=False)
            with self.ui.watch(runner.events, watched):
                return await work(runner)

        return with_engines(workspace.config, run)
