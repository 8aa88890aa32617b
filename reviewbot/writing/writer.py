"""One agent task that changes code. It gives a commit on its worktree's branch, or a failure."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from reviewbot.core.errors import IncompleteError
from reviewbot.core.model import Model
from reviewbot.core.text import MASK, one_line, printable, show_path
from reviewbot.git import commits
from reviewbot.git.branches import Worktree
from reviewbot.git.masked_copy import Draft, draft
from reviewbot.git.objects import Blobs, Tree
from reviewbot.git.repo import Repo
from reviewbot.masking.masker import Masker
from reviewbot.masking.restore import RefusedError
from reviewbot.runner.replies import Prose
from reviewbot.runner.roster import Roster, Seat
from reviewbot.runner.runner import Runner, Task, refuse_nesting

MAX_SUMMARY = 20_000
_LISTED = 20


@dataclass(frozen=True)
class WriteTask:
    # Unique in its run, and fit for a file name.
    id: str
    role: str
    # It should include prompts/writer.md.j2. It is masked here.
    prompt: str
    # The commit's message.
    message: str
    seats: Sequence[Seat]
    sub_agents: bool = False
    # Entered with the agent's folder for as long as the agent runs.
    while_running: Callable[[Path], AbstractAsyncContextManager[object]] = nullcontext
    # Called with that folder when a failed attempt's edits are taken back, before the next attempt.
    before_retry: Callable[[Path], None] = lambda folder: None
    # Given the tree with the agent's edits, it returns the one to commit.
    filter_tree: Callable[[str], str] = lambda tree: tree


class WriteResult(Model):
    """With neither a commit nor an error, the agent changed nothing."""

    commit: str | None = None
    files: list[str] = Field(default_factory=list)
    # The agent's last words, masked.
    summary: str = ""
    # Edits that were not committed, each with the reason.
    left_out: list[str] = Field(default_factory=list)
    error: str | None = None
    # The agent answered, and the error is in its edits: rerun of it, it may do better.
    refused: bool = False
    engine: str = ""


def require_model(roster: Roster) -> None:
    refuse_nesting(roster.environ)
    roster.require_model("this")


def writer_seats(roster: Roster, role: str) -> list[Seat]:
    """codex writes where it is present, so that claude, which judges, is not the author."""
    return roster.seats(role, "strong", prefer="codex")


@asynccontextmanager
async def masked_copy(
    repo: Repo, commit: str, masker: Masker, *, writing: bool = False
) -> AsyncIterator[Draft]:
    """Made in a thread, so that other agents are heard meanwhile."""
    copy = draft(Tree(repo, Blobs(repo), commit), masker, writing=writing)
    with ExitStack() as stack:
        yield await asyncio.to_thread(stack.enter_context, copy)


async def write(runner: Runner, worktree: Worktree, job: WriteTask) -> WriteResult:
    repo, parent, masker = worktree.repo, worktree.head, runner.masker
    async with masked_copy(repo, parent, masker, writing=True) as copy:
        calls = 0

        def prepare() -> None:
            nonlocal calls
            if (calls := calls + 1) > 1:
                job.before_retry(copy.folder)
                copy.reset()

        task = Task(
            job.id, job.role, job.prompt, Prose, job.seats, copy.folder, True, job.sub_agents, prepare=prepare
        )
        async with job.while_running(copy.folder):
            # The agent works in the copy, so it need not wait for the checkout.
            filling = asyncio.create_task(asyncio.to_thread(worktree.fill))
            outcome = await runner.run(task)
        await filling
        written = WriteResult(engine=outcome.record.engine, error=outcome.record.error)
        if outcome.reply is None:
            return written
        written.summary = outcome.reply.text[-MAX_SUMMARY:]
        try:
            edits = await asyncio.to_thread(copy.edits, worktree.ignored)
        except RefusedError as error:
            written.error, written.refused = f"the edit was refused: {one_line(str(error))}", True
            return written
    left_out = [f"{show_path(path)}: {why}" for path, why in edits.left_out.items()]
    written.left_out = list(map(masker.mask, left_out[:_LISTED]))
    if more := len(left_out[_LISTED:]):
        written.left_out.append(f"and {more:,} more")

    def land(edited: str) -> None:
        written.files = commits.changed_paths(repo, parent, tree := job.filter_tree(edited))
        if written.files:
            message = printable(masker.mask(job.message)).replace(MASK, "…")
            written.commit = commits.commit(repo, tree, [parent], message)
            try:
                worktree.merge(written.commit, "Merge what was committed while the agent worked")
            except IncompleteError as error:
                keep = f"to keep the agent's work, run `git merge {written.commit}` in {worktree.path}"
                error.hint = "; ".join(filter(None, [error.hint, keep]))
                raise

    if edits.tree:
        await asyncio.to_thread(land, edits.tree)
    return written
