"""A team's plan, state, result and messages, for the terminal."""

import os
import shlex
import time
from collections.abc import Sequence
from datetime import UTC, datetime

from reviewbot.cli import common, console
from reviewbot.core.text import one_line, plural, show_path
from reviewbot.output.plain import table
from reviewbot.output.wording import duration
from reviewbot.team.mail import Message
from reviewbot.team.plan import Plan
from reviewbot.team.result import AgentResult, TeamResult, survey
from reviewbot.team.state import Team
from reviewbot.team.turns import role_of

_LISTED = 20


def plan_text(plan: Plan) -> str:
    rows = []
    for step in (step for step in plan.steps() if step.iteration == 1):
        agent, after = plan.agent(step.role), ", ".join(dict.fromkeys(map(role_of, step.needs)))
        when = f"judges {step.judges}" if step.judges else f"after {after}" if after else "at once"
        when += f", with {', '.join(agent.talks_to)}" if agent.talks_to else ""
        rows.append((f"- {step.role}", when, agent.task))
    heading = f"Plan: {plan.shape}, {plural(len(plan.agents), 'agent')}. {one_line(plan.task)}"
    return f"{heading.strip()}\n{table(rows)}"


def show_result(result: TeamResult, form: str) -> None:
    if form == "json":
        return common.print_json(result)
    rows = [(it.role, it.state, plural(len(it.files), "file"), _outcome(it)) for it in result.agents]
    lines = [f"Team {result.id}: {result.status.replace('_', ' ')}", table(rows)]
    lines += [f"Left out of {agent.role}'s work: {it}" for agent in result.agents for it in agent.left_out]
    lines += [
        f"{show_path(path)} was changed by {', '.join(roles)}." for path, roles in result.overlaps.items()
    ]
    if added := sorted({show_path(it.path) for it in result.artifacts if it.kind == "file"}):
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
    return console.show("\n".join(lines))


def _outcome(agent: AgentResult) -> str:
    verdict = {True: "Approved. ", False: "Not approved. ", None: ""}[agent.approved]
    return agent.error or one_line(verdict + agent.summary.rpartition("\n\n")[2], 100)


def show_list(results: Sequence[TeamResult], form: str) -> None:
    if form == "json":
        return common.print_json(list(results))
    rows = [
        (it.id, it.pattern, it.status, ", ".join(f"{agent.role} ({agent.state})" for agent in it.agents))
        for it in results
    ]
    return console.show(table(rows) or "No teams.")


def monitor(team: Team, form: str, *, watch: bool) -> None:
    shown = None
    while True:
        result = survey(team)
        if (now := [(it.state, it.health, it.activity) for it in result.agents]) != shown:
            shown = now
            if form == "json":
                common.print_json(result)
            else:
                rows = [("AGENT", "STATE", "HEALTH", "LAST ACTIVITY"), *map(_vital_signs, result.agents)]
                console.show(f"Team {result.id}: {result.status.replace('_', ' ')}\n{table(rows)}")
        if not watch or result.status != "running":
            return
        time.sleep(1)


def _vital_signs(agent: AgentResult) -> tuple[str, str, str, str]:
    doing = f"waits for {agent.waiting_for}" if agent.state == "waiting" else agent.error or agent.activity
    if agent.last_activity:
        age = datetime.now(UTC) - datetime.fromisoformat(agent.last_activity)
        doing = f"{duration(age.total_seconds())} ago: {doing}"
    return agent.role, agent.state, agent.health or "-", doing


def show_messages(messages: Sequence[Message], form: str) -> None:
    if form == "json":
        return common.print_json(list(messages))
    rows = [
        (str(it.id), f"{it.sender} -> {it.to}", f"[{it.signal}] {it.text}" if it.signal else it.text)
        for it in messages
    ]
    return console.show(table(rows) or "No messages.")
