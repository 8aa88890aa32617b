"""Starts each step as soon as what it needs is done, and saves the team after every one."""

import asyncio
import time
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.events import Event
from reviewbot.core.text import one_line
from reviewbot.runner.runner import Runner
from reviewbot.storage.process_lock import holding
from reviewbot.team.plan import Step, role_of
from reviewbot.team.state import STOPPED, StepProgress, StepState, Team, TeamState
from reviewbot.team.turns import AgentTurn
from reviewbot.workspace.workspace import Workspace

POLL_SECONDS = 0.2
# A step gets at most this many turns in one run, so that two agents cannot wake each other for ever.
MAX_TURNS = 8


@contextmanager
def claim_roles(team: Team) -> Iterator[list[str]]:
    """Locks and yields the roles that no other process is running."""
    roles = []
    with ExitStack() as held:
        for role in team.read().plan.roles:
            with suppress(BlockingIOError):
                held.enter_context(holding(team.lock(role)))
                roles.append(role)
        yield roles


@dataclass
class Scheduler:
    """Runs the steps of some or all of a team's roles."""

    team: Team
    workspace: Workspace
    runner: Runner
    # The roles whose locks this process holds. Other processes may be running the rest.
    roles: Collection[str]
    sub_agents: bool = False
    # Seconds to go on waiting for a signal while no agent is at work.
    patience: float = 0
    _turns: Counter[str] = field(default_factory=Counter)

    async def run(self) -> None:
        self.runner.events.listen(self._note_activity)
        with self.team.editing() as state:
            steps = [step for step in state.plan.steps() if step.role in self.roles]
            for step in steps:
                if (progress := state.step(step.id)).state != "done":
                    progress.state, progress.error = "waiting" if progress.waiting_for else "queued", None
        running: dict[asyncio.Task[None], Step] = {}
        last_active = time.monotonic()
        while True:
            state = self.team.read()
            idle = [step for step in steps if step not in running.values()]
            left = [step for step in idle if self._advance(state, step, running)]
            if running:
                ended, _ = await asyncio.wait(running, timeout=POLL_SECONDS, return_when="FIRST_COMPLETED")
                for task in ended:
                    del running[task]
                    task.result()
                last_active = time.monotonic()
            elif not left:
                return
            elif self._others_at_work(state):
                await asyncio.sleep(POLL_SECONDS)
                last_active = time.monotonic()
            elif time.monotonic() - last_active < self.patience:
                await asyncio.sleep(POLL_SECONDS)
            else:
                self._give_up(state, left)

    def _advance(self, state: TeamState, step: Step, running: dict[asyncio.Task[None], Step]) -> bool:
        """Starts the step if it is ready, or stops it if it never will be. True if it is still pending."""
        progress = state.step(step.id)
        if progress.state not in ("queued", "waiting"):
            return False
        if stopped := [name for name in step.needs if state.step(name).state in STOPPED]:
            self._set(step, progress, "blocked", f"it needs {role_of(stopped[0])}, which did not finish")
        elif any(state.step(name).state != "done" for name in step.needs) or not self._wait_is_over(
            state, step
        ):
            return True
        elif self._turns[step.id] >= MAX_TURNS:
            self._set(step, progress, "stuck", f"it was still waiting for others after {MAX_TURNS} turns")
        else:
            self._turns[step.id] += 1
            self._set(step, progress, "running")
            running[asyncio.create_task(self._take_turn(state, step))] = step
        return False

    def _wait_is_over(self, state: TeamState, step: Step) -> bool:
        """Whether the awaited signal was ever raised, or the awaited role has written or is done."""
        progress = state.step(step.id)
        name = progress.waiting_for
        return (
            name is None
            or (name in state.plan.roles and state.state_of(name) == "done")
            or any(
                message.signal == name or (message.sender == name and message.id > progress.read)
                for message in self.team.mail.inbox(step.role)
            )
        )

    async def _take_turn(self, state: TeamState, step: Step) -> None:
        progress = state.step(step.id)
        read = progress.read
        try:
            await AgentTurn(
                self.team, state, self.workspace, self.runner, step, progress, self.sub_agents
            ).take()
        except (ReviewbotError, OSError) as error:
            hint = getattr(error, "hint", "")
            progress.state, progress.error = "failed", one_line(f"{error}; {hint}" if hint else str(error))
        if progress.state == "failed":
            progress.read = read  # The message that woke the agent will wake it again on resume.
        self._set(step, progress, progress.state, progress.error)

    def _others_at_work(self, state: TeamState) -> bool:
        others = (role for role in state.plan.roles if role not in self.roles)
        return any(state.state_of(role) == "running" and self.team.is_alive(role) for role in others)

    def _give_up(self, state: TeamState, left: list[Step]) -> None:
        """Stops the waiting steps, because no agent is running that could end their wait."""
        waiting = [step for step in left if state.step(step.id).state == "waiting"]
        for step in waiting:
            name = (progress := state.step(step.id)).waiting_for
            why = f"it waits for {name!r}, and no agent is left to answer; `team signal` can"
            self._set(step, progress, "stuck", why)
        if not waiting:
            self._set(left[0], state.step(left[0].id), "blocked", "an agent that it needs is not running")

    def _set(self, step: Step, progress: StepProgress, to: StepState, error: str | None = None) -> None:
        progress.state, progress.error = to, error
        with self.team.editing() as state:
            state.steps[step.id] = progress

    def _note_activity(self, event: Event) -> None:
        if event["event"] in ("agent_spawn", "agent_activity"):
            text = event.get("text") or f"started on {event['engine']}"
            self.team.activity(role_of(event["task"])).write_bytes(text.encode())
