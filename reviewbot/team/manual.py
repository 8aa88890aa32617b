"""Agents that the user starts one at a time, each in a background process of its own."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from reviewbot.core.errors import IncompleteError
from reviewbot.core.invocation import SELF
from reviewbot.git import commits
from reviewbot.git.repo import Repo
from reviewbot.storage.files import locked
from reviewbot.storage.process_lock import start_holder
from reviewbot.team.plan import validated
from reviewbot.team.scheduler import POLL_SECONDS
from reviewbot.team.state import STOPPED, Team, TeamState


def spawn(
    repo: Repo, base: str, agent: Mapping[str, object], flags: Mapping[str, Any], *, sub_agents: bool
) -> Team:
    """Adds the agent to the open team, or to a new one at `base`, and starts its process."""
    arguments = [f"--engine={name}" for name in flags.get("engine", ())] + ["--sub-agents"] * sub_agents
    arguments += [f"--timeout={flags['timeout']}"] if "timeout" in flags else []
    with locked(repo.state / "spawn.lock"):
        team = next((known for known in reversed(Team.all(repo)) if _accepts_agents(known, base)), None)
        plan = validated({"agents": [*(team.read().plan.agents if team else ()), agent]}, "the agent")
        if team is None:
            team = Team.reserve(repo, "by hand")
            team.save(TeamState(base=base, plan=plan, confirmed=True, open=True))
        with team.editing() as state:
            state.plan, role = plan, plan.roles[-1]
            state.flags |= flags
            state.step(role).head = base
            team.save(state)
            start_holder(team.lock(role), [*SELF, "team", "work", *arguments, "--", team.id, role])
    return team


def _accepts_agents(team: Team, base: str) -> bool:
    state = team.read()
    at_work = any(map(team.is_alive, state.plan.roles))
    return state.open and (state.base == base or (at_work and commits.contains(team.repo, base, state.base)))


def wait_for(team: Team, names: Sequence[str], seconds: float) -> None:
    """Returns once each role is done and each signal is raised; with no names, once every agent is done."""
    deadline = time.monotonic() + seconds
    while True:
        alive = set(filter(team.is_alive, team.read().plan.roles))
        state, raised = team.read(), {message.signal for message in team.mail.all()}
        states = {role: state.state_of(role) for role in state.plan.roles}
        done = {role for role in states if states[role] == "done"} | (raised - states.keys())
        left = [name for name in names or states if name not in done]
        if not left:
            return
        roles = [role for role in left if role in states]
        if roles and all(role not in alive or states[role] in STOPPED for role in roles):
            raise IncompleteError(
                f"{', '.join(roles)} did not finish", hint="see `reviewbot team monitor`, then `team resume`"
            )
        if time.monotonic() >= deadline:
            raise IncompleteError(
                f"still waiting for {', '.join(left)} after {seconds:g} s", hint="--timeout allows more"
            )
        time.sleep(POLL_SECONDS)
