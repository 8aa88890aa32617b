"""`reviewbot team`."""

from typing import IO, Any

import click

from reviewbot.cli import console, options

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
_no_cleanup = click.option("--no-cleanup", is_flag=True, help="Keep every worktree and branch.")
_sub_agents = click.option(
    "--sub-agents", is_flag=True, help="Let agents use their CLI's own sub-agents, confined as they are."
)


class _InOrder(click.Group):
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
    @options.engine
    @options.text_or_json
    @options.timeout
    @options.dry_run
    def start(
        task: str, agents: str | None, stages: str | None, file: IO[bytes] | None, dry_run: bool, **flags: Any
    ) -> int:
        from reviewbot.team import run as teaming

        plan = teaming.given_plan(pattern, task, agents, stages, file)
        if dry_run:
            return teaming.preview(plan, flags["form"])
        return teaming.start(pattern, task, plan, teaming.Run(**flags))


for _pattern, _summary in _PATTERNS.items():
    _add_pattern(_pattern, _summary)


@team.command()
@_which
@options.yes
@options.panes
@_no_cleanup
@options.engine
@options.text_or_json
@options.timeout
def resume(name: str | None, **flags: Any) -> int:
    """Go on with a team. Finished work is not repeated.

    \b
      reviewbot team resume
      reviewbot team resume csv-export --yes
    """
    from reviewbot.team import run as teaming

    return teaming.carry_out(teaming.find(name), teaming.Run(**flags))


@team.command()
@click.option("--role", required=True, help="The agent's name.")
@click.option("--task", required=True, help="What it is to do.")
@click.option("--after", multiple=True, metavar="ROLE", help="Start when this agent is done, on its code.")
@_sub_agents
@options.engine
@options.text_or_json
@options.timeout
def spawn(role: str, task: str, after: tuple[str, ...], **flags: Any) -> None:
    """Start one agent in the background.

    It joins the others that were started this way from this commit, until `team cleanup`.

    \b
      reviewbot team spawn --role api --task "Add the endpoint"
      reviewbot team spawn --role docs --task "Describe it" --after api
      reviewbot team wait && reviewbot team collect && reviewbot team cleanup
    """
    from reviewbot.team import run as teaming

    teaming.spawn({"role": role, "task": task, "depends_on": after}, teaming.Run(**flags))


@team.command(hidden=True)
@click.argument("name")
@click.argument("role")
@_sub_agents
@options.engine
@options.timeout
def work(name: str, role: str, **flags: Any) -> None:
    """The process that `spawn` starts."""
    from reviewbot.team import run as teaming

    teaming.work_alone(teaming.find(name), role, teaming.Run(**flags))


@team.command("list")
@options.text_or_json
def list_teams(form: str) -> None:
    """List this repository's teams and their agents.

    \b
      reviewbot team list --format json
    """
    from reviewbot.cli import common
    from reviewbot.cli.views import team as team_view
    from reviewbot.team.result import survey
    from reviewbot.team.state import Team

    team_view.show_list([survey(it) for it in Team.all(common.here())], form)


@team.command()
@_which
@click.option("--watch", is_flag=True, help="Show each change, until no agent is running.")
@options.text_or_json
def monitor(name: str | None, watch: bool, form: str) -> None:
    """Show each agent's state, health and last activity.

    \b
      reviewbot team monitor --watch
    """
    from reviewbot.cli.views import team as team_view
    from reviewbot.team import run as teaming

    team_view.monitor(teaming.find(name), form, watch=watch)


@team.command()
@_which
@options.text_or_json
def collect(name: str | None, form: str) -> int:
    """Merge the finished work into one branch, and report.

    \b
      reviewbot team collect
    """
    from reviewbot.cli import common
    from reviewbot.cli.views import team as team_view
    from reviewbot.team import run as teaming
    from reviewbot.team.collect import collect

    found = teaming.find(name)
    result = collect(found, common.trusted_config(found.repo).library)
    team_view.show_result(result, form)
    return result.exit_code


@team.command()
@_which
def cleanup(name: str | None) -> None:
    """Remove a team's worktrees and branches. Unmerged work always stays.

    \b
      reviewbot team cleanup
    """
    from reviewbot.team import run as teaming
    from reviewbot.team.collect import clean_up

    found = teaming.find(name)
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
    from reviewbot.team import run as teaming

    teaming.post(teaming.find(name), to, text)


@team.command()
@click.argument("signal")
@click.argument("text", default="")
@_team
def signal(signal: str, text: str, name: str | None) -> None:
    """Raise a signal, for every agent that waits for it now or later.

    \b
      reviewbot team signal api-ready
    """
    from reviewbot.team import run as teaming

    teaming.post(teaming.find(name), "all", text, signal)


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
    from reviewbot.cli.views import team as team_view
    from reviewbot.team import run as teaming

    found = teaming.find(name)
    messages = (found.mail.outbox if outbox else found.mail.inbox)(teaming.member(found, role, "user"))
    team_view.show_messages([message for message in messages if message.id > after], form)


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
    from reviewbot.team import run as teaming
    from reviewbot.team.manual import wait_for

    wait_for(teaming.find(name), [word.lower() for word in names], timeout)
