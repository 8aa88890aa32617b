"""One turn of one agent of a team: what it is told, and what came of it."""

import asyncio
from dataclasses import dataclass

from reviewbot.core.findings import Lenient
from reviewbot.core.text import MASK, one_line, quoted
from reviewbot.fix.confirm import between
from reviewbot.git import branches, commits
from reviewbot.git.branches import Worktree
from reviewbot.git.masked_copy import EXCHANGE
from reviewbot.review.public.prompts import Guidelines, listing_of
from reviewbot.runner.runner import Runner, Task
from reviewbot.team.mail_delivery import MailDelivery
from reviewbot.team.plan import ITERATIONS, Step
from reviewbot.team.state import StepProgress, Team, TeamState
from reviewbot.workspace.workspace import Workspace
from reviewbot.writing.writer import WriteTask, masked_copy, write, writer_backends

WORKER, CRITIC = "worker", "critic"
# A worker whose edits were refused is told why, and tries once more.
_TRIES = 2
_SHOWN_DIFF = 80_000
_SHOWN_MESSAGES = 30
_SHOWN_SUMMARY = 6_000


class Critique(Lenient):
    approved: bool
    feedback: str = ""


@dataclass
class AgentTurn:
    """Runs a worker or a critic once, and records the outcome in `progress` for the scheduler to save."""

    team: Team
    state: TeamState
    workspace: Workspace
    runner: Runner
    step: Step
    progress: StepProgress
    sub_agents: bool

    async def take(self) -> None:
        if self.step.unless_approved and self.state.step(self.step.unless_approved).approved:
            self.progress.state, self.progress.approved = "done", True if self.step.judges else None
        elif self.step.judges:
            await self._criticise(self.step.judges)
        else:
            await self._work()

    async def _work(self) -> None:
        role, progress = self.step.role, self.progress
        worktree = await asyncio.to_thread(self._prepare_worktree)
        progress.start = progress.start or worktree.head
        backends, refusal = writer_backends(self.runner.pool, WORKER), None
        message = f"{role}: {self._task(role, 70)}"
        for _ in range(_TRIES):
            delivery = MailDelivery(self.team, role, self.runner.masker)
            prompt = self._prompt("worker", refusal=refusal, exchange=EXCHANGE)
            name = self._next_task_id()
            task = WriteTask(
                name,
                role,
                prompt,
                message,
                backends,
                self.sub_agents,
                delivery.serving,
                delivery.before_retry,
            )
            written = await write(self.runner, worktree, task)
            if not written.refused:
                break
            refusal = written.error
        progress.engine, progress.error, progress.head = written.engine, written.error, worktree.head
        progress.left_out += written.left_out + delivery.undelivered
        if written.error:
            progress.state = "failed"
            return
        progress.summary = "\n\n".join(filter(None, [progress.summary, written.summary]))
        progress.files = sorted({*progress.files, *written.files})
        progress.state, progress.waiting_for = ("waiting" if delivery.wait else "done"), delivery.wait
        if not (progress.files or progress.summary.strip() or delivery.wait or self.team.mail.outbox(role)):
            progress.state, progress.error = "failed", f"{written.engine} changed nothing and said nothing"

    def _prepare_worktree(self) -> Worktree:
        """The agent's worktree, with the work that it needs or has waited for merged in."""
        team, state, role, awaited = self.team, self.state, self.step.role, self.progress.waiting_for
        own = next(filter(None, (step.head for step in reversed(state.steps_of(role)))), state.base)
        worktree = Worktree.open(team.repo, team.branch(role), own, filled=False)
        others = [step.role for step in state.plan.steps() if step.id in self.step.needs]
        others += [
            message.sender for message in team.mail.inbox(role) if awaited and message.signal == awaited
        ]
        for other in dict.fromkeys([*others, awaited]):
            if other in state.plan.roles and other and (work := team.work_of(state, other)):
                try:
                    worktree.merge(work, f"Merge the work of {other}")
                except commits.ConflictError as error:
                    worktree.fill()
                    error.hint = f"merge {team.branch(other)} in {worktree.path}, then resume"
                    raise
        return worktree

    async def _criticise(self, maker: str) -> None:
        first = self.state.step(maker)
        # The critic sees the branch's tip, with any commits of the user's, as that is what gets merged.
        tip = branches.tip(self.team.repo, self.team.branch(maker))
        head = tip or self.team.work_of(self.state, maker) or self.state.base
        change = between(self.workspace, first.start or self.state.base, head)
        # The critic uses a different vendor from the maker, if another is available.
        other = next(iter(self.runner.pool.others(first.engine or "")), None)
        backends = self.runner.pool.backends(CRITIC, "strong", prefer=other)
        async with masked_copy(self.team.repo, head, self.runner.masker) as copy:
            listing = listing_of(change)
            prompt = self._prompt(
                "critic",
                maker=maker,
                listing=listing[:_SHOWN_DIFF],
                cut=len(listing) > _SHOWN_DIFF,
                last=self.step.iteration == ITERATIONS,
            )
            task = Task(self._next_task_id(), self.step.role, prompt, Critique, backends, copy.folder)
            outcome = await self.runner.run(task)
        progress, record = self.progress, outcome.record
        progress.state, progress.engine, progress.error = "failed", record.engine, record.error
        if reply := outcome.reply:
            progress.state, progress.approved, progress.summary = "done", reply.approved, reply.feedback

    def _prompt(self, template: str, **values: object) -> str:
        plan, config, progress = self.state.plan, self.workspace.config, self.progress
        wanted = set(self.step.needs)
        for step in reversed(plan.steps()):
            wanted |= set(step.needs) if step.id in wanted else set()
        inbox = self.team.mail.inbox(self.step.role)
        progress.read = inbox[-1].id if inbox else 0
        return config.library.render(
            f"prompts/{template}.md.j2",
            mask=MASK,
            language=config.language,
            guidelines=self._guidelines.covering("."),
            goal=plan.task,
            me=plan.agent(self.step.role).model_dump(),
            team=[{"role": agent.role, "task": self._task(agent.role, 300)} for agent in plan.agents],
            peers=plan.shape == "p2p"
            or any(stage.pattern == "p2p" and self.step.role in stage.agents for stage in plan.stages),
            earlier=[
                {
                    "role": step.role,
                    "critic": bool(step.judges),
                    "said": quoted(done.summary, _SHOWN_SUMMARY)
                    if step.judges
                    else _summary_end(done.summary),
                    "files": done.files,
                }
                for step in plan.steps()
                if step.id in wanted and (done := self.state.step(step.id)).turns
            ],
            messages=[
                message.model_dump() | {"text": quoted(message.text)} for message in inbox[-_SHOWN_MESSAGES:]
            ],
            so_far=_summary_end(progress.summary),
            awaited=progress.waiting_for,
            revising=self.step.iteration > 1,
            sub_agents=self.sub_agents,
            **values,
        )

    def _task(self, role: str, limit: int) -> str:
        """A role's task, masked before it is shortened, since part of a secret is not recognised."""
        return one_line(self.runner.masker.mask(self.state.plan.agent(role).task), limit)

    @property
    def _guidelines(self) -> Guidelines:
        return Guidelines(self.workspace.trusted.base, self.workspace.masker)

    def _next_task_id(self) -> str:
        self.progress.turns += 1
        return self.step.id + (f".turn-{self.progress.turns}" if self.progress.turns > 1 else "")


def _summary_end(summary: str) -> str:
    """The end of a summary, which is what the latest turn added."""
    return quoted(summary[-_SHOWN_SUMMARY:], _SHOWN_SUMMARY)
