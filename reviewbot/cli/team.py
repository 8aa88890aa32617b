"""`reviewbot team`."""

from typing import IO, TYPE_CHECKING, Any

import click

from reviewbot.cli import console, current, options
from reviewbot.core.errors import ReviewbotError

if TYPE_CHECKING:
    from reviewbot.team.plan import TeamPlan
    from reviewbot.team.run import TeamRun
    from reviewbot.team.state import Team

_PATTERNS = {
    "auto": "Choose the pattern from the dependencies.",
    "pipeline": "One after another, each on the earlier result and code.",
    "fanout": "All at once.",
    "feedback": "A maker and a critic in turn, at most twice.",
    "hybrid": "Stages, each with its own pattern.",
    "p2p": "All at once, writing to each other.",
}
_EXAMPLES = """

    Without --agents or --plan, a planner splits TASK. The plan is shown before anything starts.

    \b
      reviewbot team {pattern} "Add CSV export"
      reviewbot team {pattern} "Add CSV export" --agents "api:add the endpoint,tests:cover it"
      reviewbot team {pattern} --plan - --yes --format json < plan.json
"""

_which = click.argument("name", required=False, metavar="[TEAM]")
_team = click.option("--team", "name", metavar="TEAM", help="Part of a team's id. By default, the latest.")
_run_flags = options.together(options.engine, options.text_or_json, options.timeout)
_no_cleanup = click.option("--no-cleanup", is_flag=True, help="Keep every worktree and branch.")
_sub_agents = click.option(
    "--sub-agents", is_flag=True, help="Let agents use their CLI's own sub-agents, confined as they are."
)


class _InOrder(click.Group):
    """Lists its commands in the order of their definition, not alphabetically."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_InOrder, subcommand_metavar='PATTERN "TASK" | COMMAND')
def team() -> None:
    """Have several agents work on a task, each in a worktree.

    Their work ends on one result branch. Your own branch and files are not touched.

    \b
      reviewbot team auto "Add CSV export"
      reviewbot team fanout --agents "api:add the endpoint,docs:describe it"
      reviewbot team spawn --role docs --task "Describe the export"
    """


def _add_pattern(pattern: str, summary: str) -> None:
    """Defines the command `reviewbot team PATTERN`."""

    @team.command(pattern, help=summary + _EXAMPLES.format(pattern=pattern))
    @click.argument("task", default="")
    @click.option("--agents", metavar="ROLE:TASK,...", help="The agents, in order.")
    @click.option(
        "--stages",
        metavar="PATTERN:ROLE+ROLE,...",
        hidden=pattern != "hybrid",
        help="The stages of --agents, in order.",
    )
    @click.option("--plan", "file", type=click.File("rb"), help="A JSON plan, or - for standard input.")
    @options.yes
    @options.panes
    @_sub_agents
    @_no_cleanup
    @_run_flags
    @options.dry_run
    def start(
        task: str,
        agents: str | None,
        stages: str | None,
        file: IO[bytes] | None,
        form: str,
        dry_run: bool,
        **flags: Any,
    ) -> int:
        from reviewbot.cli.views import team as view

        plan = _given_plan(pattern, task, agents, stages, file)
        if dry_run:
            console.print_result(plan, form, view.plan_text)
            return 0
        return view.show_result(_run(**flags).start(pattern, task, plan), form)


for _pattern, _summary in _PATTERNS.items():
    _add_pattern(_pattern, _summary)


@team.command()
@_which
@options.yes
@options.panes
@_no_cleanup
@_run_flags
def resume(name: str | None, form: str, **flags: Any) -> int:
    """Continue a team that has stopped. Finished work is not repeated.

    \b
      reviewbot team resume
      reviewbot team resume csv-export --yes
    """
    from reviewbot.cli.views import team as view

    return view.show_result(_run(**flags).resume(_find(name)), form)


@team.command()
@click.option("--role", required=True, help="The agent's name.")
@click.option("--task", required=True, help="What it is to do.")
@click.option("--after", multiple=True, metavar="ROLE", help="Start when this agent is done, on its code.")
@_sub_agents
@_run_flags
def spawn(role: str, task: str, after: tuple[str, ...], sub_agents: bool, form: str) -> None:
    """Start one agent in the background.

    Agents that are spawned from the same commit form one team, until `team cleanup`.

    \b
      reviewbot team spawn --role api --task "Add the endpoint"
      reviewbot team spawn --role docs --task "Describe it" --after api
      reviewbot team wait && reviewbot team collect && reviewbot team cleanup
    """
    from reviewbot.team.result import team_result

    joined = _run(sub_agents=sub_agents).spawn({"role": role, "task": task, "depends_on": after})
    started = f"Started {role} in {joined.id}. `reviewbot team monitor` shows how it goes."
    console.print_result(team_result(joined), form, lambda result: started)


@team.command(hidden=True)
@click.argument("name")
@click.argument("role")
@_sub_agents
@options.engine
@options.timeout
def work(name: str, role: str, sub_agents: bool) -> None:
    """The process that `spawn` starts."""
    _run(sub_agents=sub_agents).run_spawned(_find(name), role)


@team.command("list")
@options.text_or_json
def list_teams(form: str) -> None:
    """List this repository's teams and their agents.

    \b
      reviewbot team list --format json
    """
    from reviewbot.cli.views import team as view
    from reviewbot.team.result import team_result
    from reviewbot.team.state import Team

    console.print_result(list(map(team_result, Team.all(current.repo()))), form, view.list_text)


@team.command()
@_which
@click.option("--watch", is_flag=True, help="Show each change, until no agent is running.")
@options.text_or_json
def monitor(name: str | None, watch: bool, form: str) -> None:
    """Show each agent's state, health and last activity.

    \b
      reviewbot team monitor --watch
    """
    from reviewbot.cli.views import team as view

    view.monitor(_find(name), form, watch=watch)


@team.command()
@_which
@options.text_or_json
def collect(name: str | None, form: str) -> int:
    """Merge the finished work into one branch, and report.

    \b
      reviewbot team collect
    """
    from reviewbot.cli.views import team as view
    from reviewbot.config.checkout import trusted_config
    from reviewbot.team.collect import collect

    found = _find(name)
    return view.show_result(collect(found, trusted_config(found.repo).library), form)


@team.command()
@_which
def cleanup(name: str | None) -> None:
    """Remove a team's worktrees and branches. Unmerged work always stays.

    \b
      reviewbot team cleanup
    """
    from reviewbot.team.collect import clean_up

    found = _find(name)
    kept = clean_up(found)
    console.show("\n".join([f"Cleaned up {found.id}.", *(f"Kept {line}." for line in kept)]))


@team.command()
@click.argument("to")
@click.argument("text")
@_team
def send(to: str, text: str, name: str | None) -> None:
    """Send a message to a role, or to all.

    \b
      reviewbot team send api "Use semicolons"
    """
    _post(_find(name), to, text)


@team.command()
@click.argument("signal")
@click.argument("text", default="")
@_team
def signal(signal: str, text: str, name: str | None) -> None:
    """Raise a signal, for every agent that waits for it now or later.

    \b
      reviewbot team signal api-ready
    """
    _post(_find(name), "all", text, signal)


@team.command()
@click.argument("role", default="user")
@click.option("--outbox", is_flag=True, help="Show what it sent.")
@click.option("--after", type=int, default=0, metavar="ID", help="Only messages after this one.")
@_team
@options.text_or_json
def read(role: str, outbox: bool, after: int, name: str | None, form: str) -> None:
    """Show a role's inbox, or your own.

    \b
      reviewbot team read
      reviewbot team read api --outbox
    """
    from reviewbot.cli.views import team as view

    found = _find(name)
    messages = (found.mail.outbox if outbox else found.mail.inbox)(found.member(role, "user"))
    console.print_result([message for message in messages if message.id > after], form, view.messages_text)


@team.command()
@click.argument("names", nargs=-1, metavar="[ROLE|SIGNAL]...")
@click.option(
    "--timeout",
    type=click.FloatRange(0),
    default=1800,
    metavar="SECONDS",
    show_default=True,
    help="Stop waiting. The agents go on.",
)
@_team
def wait(names: tuple[str, ...], timeout: float, name: str | None) -> None:
    """Wait for agents to finish, or for signals.

    By default it waits for every agent. It exits with 3 if one cannot finish, or the time is up.

    \b
      reviewbot team wait
      reviewbot team wait api --timeout 600
    """
    from reviewbot.team.manual import wait_for

    wait_for(_find(name), [word.lower() for word in names], timeout)


def _find(name: str | None) -> "Team":
    from reviewbot.team.state import Team

    return Team.find(current.repo(), name)


def _run(
    yes: bool = False, panes: bool = False, sub_agents: bool = False, no_cleanup: bool = False
) -> "TeamRun":
    project = current.project()

    from reviewbot.cli.views.team import TeamView
    from reviewbot.team.run import TeamRun

    return TeamRun(project, TeamView(yes, panes), sub_agents, not no_cleanup)


def _post(found: "Team", to: str, text: str, signal: str | None = None) -> None:
    from reviewbot.team.result import team_result

    message = found.post(to, text, signal)
    stopped = f" No agent is running; `reviewbot team resume {found.id}` goes on."
    console.show(f"Sent message {message.id}.{'' if team_result(found).status == 'running' else stopped}")


def _given_plan(
    pattern: str, task: str, agents: str | None, stages: str | None, file: IO[bytes] | None
) -> "TeamPlan | None":
    """The plan that the arguments give, or None if a planner must make one. Flags override the file."""
    from reviewbot.storage.files import parse_json
    from reviewbot.team.plan import parse_agents, parse_stages, validated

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
