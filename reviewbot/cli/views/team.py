"""A team's plan, state, result and messages, for the terminal."""

import os
import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from reviewbot.cli import console
from reviewbot.core.errors import ExitCode
from reviewbot.core.events import Events
from reviewbot.core.text import one_line, plural, show_path
from reviewbot.output.plain import table
from reviewbot.output.progress import progress
from reviewbot.output.wording import duration
from reviewbot.team.mail import Message
from reviewbot.team.plan import TeamPlan, role_of
from reviewbot.team.result import AgentResult, TeamResult, team_result
from reviewbot.team.state import Team

_LISTED = 20


@dataclass
class TeamView:
    """A `TeamUI` for the terminal."""

    yes: bool = False
    panes: bool = False

    say = staticmethod(console.say)

    def confirm_plan(self, team: Team, plan: TeamPlan) -> bool:
        console.say(f"{plan_text(plan)}\nSaved as {os.path.relpath(team.folder)}/plan.json")
        later = f"`reviewbot team resume {team.id} --yes` starts this plan"
        if not (confirmed := console.confirm("Start?", yes=self.yes, hint=later)):
            console.say(f"Nothing was started. {later}.")
        return confirmed

    @contextmanager
    def watch(self, events: Events, logs: Path | None) -> Iterator[None]:
        with ExitStack() as shown:
            if self.panes and logs:
                from reviewbot.output.panes.watch import panes

                shown.enter_context(panes(events, logs, os.environ, console.say, above=(), agent_of=role_of))
            shown.enter_context(progress(events))
            yield


def plan_text(plan: TeamPlan | None) -> str:
    if plan is None:
        return "A planner would be asked to split the task."
    rows = []
    for step in (step for step in plan.steps() if step.iteration == 1):
        agent, after = plan.agent(step.role), ", ".join(dict.fromkeys(map(role_of, step.needs)))
        when = f"judges {step.judges}" if step.judges else f"after {after}" if after else "at once"
        when += f", with {', '.join(agent.talks_to)}" if agent.talks_to else ""
        rows.append((f"- {step.role}", when, agent.task))
    heading = f"Plan: {plan.shape}, {plural(len(plan.agents), 'agent')}. {one_line(plan.task)}"
    return f"{heading.strip()}\n{table(rows)}"


def show_result(result: TeamResult | None, form: str) -> ExitCode:
    """Prints a team's result and returns the exit code. `result` is None if the plan was declined."""
    if result is None:
        return ExitCode.INCOMPLETE
    (console.print_json if form == "json" else _show_outcome)(result)
    return result.exit_code


def _show_outcome(result: TeamResult) -> None:
    rows = map(_outcome_row, result.agents)
    lines = [_heading(result), table(rows)]
    lines += [
        f"Left out of {agent.role}'s work: {edit}" for agent in result.agents for edit in agent.left_out
    ]
    lines += [
        f"{show_path(path)} was changed by {', '.join(roles)}." for path, roles in result.overlaps.items()
    ]
    if added := sorted({show_path(made.path) for made in result.artifacts if made.kind == "file"}):
        lines.append(f"New files: {', '.join(added[:_LISTED])}{' and more' if added[_LISTED:] else ''}")
    for conflict in result.conflicts:
        lines.append(
            f"Conflict: {conflict.role} is not merged, over {', '.join(map(show_path, conflict.files))}."
        )
        console.show("\n".join(lines))
        console.show_whole(f"  {shlex.join(['git', '-C', result.worktree or '.', 'merge', conflict.branch])}")
        lines.clear()
    lines += [f"Kept {line}." for line in result.kept]
    lines.append(
        f"\nResult: {result.branch or 'no changes'}\nReport: {os.path.relpath(result.report or '.')}"
    )
    if result.status == "incomplete":
        first = "Resolve and commit, then " if result.conflicts else ""
        lines.append(f"{first}`reviewbot team resume {result.id}` goes on from here.")
    elif result.branch and result.status != "running":
        lines.append(f"Review it with `reviewbot diff HEAD..{result.branch}`, then merge it.")
    console.show("\n".join(lines))


def _heading(result: TeamResult) -> str:
    return f"Team {result.id}: {result.status.replace('_', ' ')}"


def _outcome_row(agent: AgentResult) -> tuple[str, str, str, str]:
    verdict = {True: "Approved. ", False: "Not approved. ", None: ""}[agent.approved]
    outcome = agent.error or one_line(verdict + agent.summary.rpartition("\n\n")[2], 100)
    return agent.role, agent.state, plural(len(agent.files), "file"), outcome


def list_text(teams: Sequence[TeamResult]) -> str:
    rows = []
    for team in teams:
        agents = ", ".join(f"{agent.role} ({agent.state})" for agent in team.agents)
        rows.append((team.id, team.pattern, team.status, agents))
    return table(rows) or "No teams."


def monitor(team: Team, form: str, *, watch: bool) -> None:
    """Prints the agents' states. With `watch`, prints them after each change until the team stops."""
    shown = None
    while True:
        result = team_result(team)
        if (now := [(agent.state, agent.health, agent.activity) for agent in result.agents]) != shown:
            shown = now
            console.print_result(result, form, _monitor_text)
        if not watch or result.status != "running":
            return
        time.sleep(1)


def _monitor_text(result: TeamResult) -> str:
    rows = [("AGENT", "STATE", "HEALTH", "LAST ACTIVITY"), *map(_monitor_row, result.agents)]
    return f"{_heading(result)}\n{table(rows)}"


def _monitor_row(agent: AgentResult) -> tuple[str, str, str, str]:
    doing = f"waits for {agent.waiting_for}" if agent.state == "waiting" else agent.error or agent.activity
    if agent.last_activity:
        age = datetime.now(UTC) - datetime.fromisoformat(agent.last_activity)
        doing = f"{duration(age.total_seconds())} ago: {doing}"
    return agent.role, agent.state, agent.health or "-", doing


def messages_text(messages: Sequence[Message]) -> str:
    rows = []
    for message in messages:
        text = f"[{message.signal}] {message.text}" if message.signal else message.text
        rows.append((str(message.id), f"{message.sender} -> {message.to}", text))
    return table(rows) or "No messages."
