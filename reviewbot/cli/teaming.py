"""What the commands of `reviewbot team` do: plan, confirm, run, collect and clean up."""

import os
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache
from typing import IO, Any, TypeVar

import click

from reviewbot.cli import common, console, options
from reviewbot.cli.views import team_view
from reviewbot.core.errors import ExitCode, ReviewbotError
from reviewbot.core.events import Events
from reviewbot.core.settings import nearest
from reviewbot.core.text import plural
from reviewbot.git.repo import Repo
from reviewbot.git.uncommitted import edited_paths
from reviewbot.output.progress import progress
from reviewbot.runner.roster import Roster
from reviewbot.runner.runner import Runner, open_run, refuse_nesting
from reviewbot.storage.files import parse_json
from reviewbot.storage.run_folder import RunFolder
from reviewbot.team import manual, planner
from reviewbot.team.collect import collect
from reviewbot.team.mail import MAX_TEXT
from reviewbot.team.plan import EVERYONE, USER, Plan, parse_agents, parse_stages, validated
from reviewbot.team.result import survey
from reviewbot.team.scheduler import Scheduler, claimed
from reviewbot.team.state import Team, TeamState
from reviewbot.team.turns import role_of
from reviewbot.workspace.project import Project
from reviewbot.workspace.workspace import Workspace
from reviewbot.writing.writer import require_model

T = TypeVar("T")


@dataclass(frozen=True)
class Run:
    """The flags of the commands that start agents."""

    engines: tuple[str, ...]
    timeout: float | None
    form: str = "text"
    yes: bool = False
    panes: bool = False
    sub_agents: bool = False
    no_cleanup: bool = False

    @property
    def settings(self) -> dict[str, Any]:
        return options.as_settings(self.engines, self.timeout)


def find(name: str | None) -> Team:
    return Team.find(common.here(), name)


def given_plan(
    pattern: str, task: str, agents: str | None, stages: str | None, file: IO[bytes] | None
) -> Plan | None:
    """None where the planner is to make one. The command line wins over the file."""
    if agents is not None and file:
        raise click.UsageError("choose one of --agents and --plan")
    if file:
        source = "the plan on standard input" if file.name == "<stdin>" else file.name
        if not isinstance(values := parse_json(file.read(), source), dict):
            raise ReviewbotError(f"{source} must hold a JSON object", hint='such as {"agents": [...]}')
        values.pop("$schema", None)
    elif agents is not None:
        source, values = "--agents", {"agents": parse_agents(agents)}
    elif stages or not task.strip():
        raise click.UsageError("--stages needs --agents" if stages else "give a TASK, --agents or --plan")
    else:
        return None
    typed = {
        "task": task,
        "pattern": pattern != "auto" and pattern,
        "stages": stages and parse_stages(stages),
    }
    return validated(values | {key: value for key, value in typed.items() if value}, source)


def preview(plan: Plan | None, form: str) -> int:
    if form == "json":
        common.print_json(plan)
    else:
        console.show(team_view.plan_text(plan) if plan else "A planner would be asked to split the task.")
    return 0


def start(pattern: str, task: str, plan: Plan | None, run: Run) -> int:
    repo = common.here()
    workspace = _workspace(_base(repo), run.settings)
    _require_engines(workspace, run)
    team = Team.reserve(repo, workspace.masker.mask(plan.task or " ".join(plan.roles) if plan else task))
    if plan is None:
        plan = _with_runner(team, workspace, lambda it: planner.make_plan(workspace, it, pattern, task))
    state = TeamState(base=workspace.target.head, plan=plan, flags=run.settings, sub_agents=run.sub_agents)
    team.save(state)
    return carry_out(team, run)


def carry_out(team: Team, run: Run) -> int:
    state = team.read()
    workspace = _workspace(state.base, state.flags | run.settings)
    _require_engines(workspace, run)
    for note in workspace.settings_notes():
        console.say(note)
    with team.editing() as state:
        if not state.confirmed:
            state.flags |= run.settings
        state.cleanup = state.cleanup and not run.no_cleanup
        state.plan = state.plan if state.confirmed else team.saved_plan()
    if not state.confirmed:
        console.say(f"{team_view.plan_text(state.plan)}\nSaved as {os.path.relpath(team.folder)}/plan.json")
        later = f"`reviewbot team resume {team.id} --yes` starts this plan"
        if not console.confirm("Start?", yes=run.yes, hint=later):
            console.say(f"Nothing was started. {later}.")
            return ExitCode.INCOMPLETE
        with team.editing() as state:
            state.confirmed = True
    with claimed(team) as roles:
        if not roles:
            raise ReviewbotError(f"{team.id} is running", hint="watch it with `reviewbot team monitor`")
        with team.editing() as saved:
            saved.flags |= run.settings
        if any(state.state_of(role) != "done" for role in roles):
            _schedule(team, workspace, roles, run)
    result = collect(team, workspace.config.library, tidy=state.cleanup and not state.open)
    team_view.show_result(result, run.form)
    return result.exit_code


def spawn(agent: Mapping[str, object], run: Run) -> None:
    repo = common.here()
    require_model(common.roster(common.checkout_config(repo, run.settings)))
    arguments = [f"--engine={name}" for name in run.engines] + ["--sub-agents"] * run.sub_agents
    arguments += [f"--timeout={run.timeout}"] if run.timeout else []
    result = survey(manual.spawn(repo, _base(repo), agent, run.settings, arguments))
    if run.form == "json":
        common.print_json(result)
    else:
        console.show(f"Started {agent['role']} in {result.id}. `reviewbot team monitor` shows how it goes.")


def work_alone(team: Team, role: str, run: Run) -> None:
    """Nobody reads this process's output, so what stops it is saved as the agent's error."""
    try:
        workspace = _workspace(team.read().base, run.settings)
        _schedule(team, workspace, [role], run, patience=workspace.config.settings.team.patience)
    except (ReviewbotError, OSError) as error:
        with team.editing() as state:
            state.step(role).state, state.step(role).error = "failed", str(error)
        raise


def member(team: Team, name: str, *others: str) -> str:
    known = [*team.read().plan.roles, *others]
    if name.lower() not in known:
        raise ReviewbotError(f"{team.id} has no agent {name!r}", hint=nearest(name, known))
    return name.lower()


def post(team: Team, to: str, text: str, signal: str | None = None) -> None:
    if not (text + (signal or "")).strip() or len(text) > MAX_TEXT:
        raise ReviewbotError("the message is empty or too long", hint=f"write 1 to {MAX_TEXT:,} characters")
    message = team.mail.send(USER, member(team, to, EVERYONE), text, signal)
    stopped = f" No agent is running; `reviewbot team resume {team.id}` goes on."
    console.show(f"Sent message {message.id}.{'' if survey(team).status == 'running' else stopped}")


def _base(repo: Repo) -> str:
    refuse_nesting(os.environ)
    if repo.head is None:
        raise ReviewbotError("this branch has no commits yet", hint="commit first; agents start from HEAD")
    if count := sum(not path.startswith(".harness/") for path in edited_paths(repo)):
        console.say(f"Agents start from HEAD, without your uncommitted work in {plural(count, 'file')}.")
    return repo.head


@cache
def _project() -> Project:
    return Project.open(common.here(), os.environ)


def _workspace(base: str, flags: dict[str, Any]) -> Workspace:
    return replace(_project(), flags=flags).workspace_at(base, "team")


def _require_engines(workspace: Workspace, run: Run) -> None:
    """Before the flags are saved, so that a mistyped name does not fail every later `resume`."""
    if run.engines:
        require_model(common.roster(workspace.config))


def _schedule(
    team: Team, workspace: Workspace, roles: Collection[str], run: Run, patience: float = 0
) -> None:
    sub_agents = run.sub_agents or team.read().sub_agents

    def work(runner: Runner) -> Awaitable[None]:
        return Scheduler(team, workspace, runner, roles, sub_agents, patience).run()

    _with_runner(team, workspace, work, panes=run.panes)


def _with_runner(
    team: Team, workspace: Workspace, work: Callable[[Runner], Awaitable[T]], *, panes: bool = False
) -> T:
    events = Events()

    async def run(roster: Roster) -> T:
        require_model(roster)
        # A team is no review: its plan bounds its turns, and `max_calls` does not.
        runner = open_run(RunFolder(team.folder), roster, workspace.masker, events, limited=False)
        with ExitStack() as shown:
            if panes:
                from reviewbot.output.panes import watch

                view = watch.panes(events, team.logs, os.environ, console.say, above=(), agent_of=role_of)
                shown.enter_context(view)
            shown.enter_context(progress(events))
            return await work(runner)

    return common.with_engines(workspace.config, run)
