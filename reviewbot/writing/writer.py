"""Has an agent change code in a masked copy, and commits its edits to a worktree's branch."""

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
from reviewbot.git.masked_copy import MaskedCopy, open_copy
from reviewbot.git.objects import Blobs, Tree
from reviewbot.git.repo import Repo
from reviewbot.masking.masker import Masker
from reviewbot.masking.restore import RefusedError
from reviewbot.runner.pool import Backend, EnginePool
from reviewbot.runner.replies import Prose
from reviewbot.runner.runner import Runner, Task, refuse_nesting

MAX_SUMMARY = 20_000
_LISTED = 20


@dataclass(frozen=True)
class WriteTask:
    """What an agent that changes code is asked to do."""

    # The id is unique in its run, and names the log files.
    id: str
    role: str
    # The prompt should include prompts/writer.md.j2.
    prompt: str
    commit_message: str
    backends: Sequence[Backend]
    sub_agents: bool = False
    # This context is entered with the agent's folder, and lasts as long as the agent runs.
    while_running: Callable[[Path], AbstractAsyncContextManager[object]] = nullcontext
    # This is called with the agent's folder before a failed attempt's edits are undone.
    before_retry: Callable[[Path], None] = lambda folder: None
    # This takes the git tree with the agent's edits, and returns the tree to commit.
    filter_tree: Callable[[str], str] = lambda tree: tree


class WriteResult(Model):
    """What came of a `WriteTask`. With neither a commit nor an error, the agent changed nothing."""

    commit: str | None = None
    files: list[str] = Field(default_factory=list)
    # The agent's final message, masked.
    summary: str = ""
    # Edits that were not committed, each with the reason.
    left_out: list[str] = Field(default_factory=list)
    error: str | None = None
    # The agent's edits were refused, so a second try that is told the error may succeed.
    refused: bool = False
    engine: str = ""


def require_model(pool: EnginePool) -> None:
    refuse_nesting(pool.environ)
    pool.require_model("this")


def writer_backends(pool: EnginePool, role: str) -> list[Backend]:
    """Prefers codex, so that claude, which usually judges the code, is not also its author."""
    return pool.backends(role, "strong", prefer="codex")


@asynccontextmanager
async def masked_copy(
    repo: Repo, commit: str, masker: Masker, *, writing: bool = False
) -> AsyncIterator[MaskedCopy]:
    """A commit's files with their secrets masked. A thread makes the copy, so that other agents go on."""
    copy = open_copy(Tree(repo, Blobs(repo), commit), masker, writing=writing)
    with ExitStack() as stack:
        yield await asyncio.to_thread(stack.enter_context, copy)


async def write(runner: Runner, worktree: Worktree, work: WriteTask) -> WriteResult:
    """Runs the agent, and commits the edits that are allowed, with the real secrets put back."""
    repo, parent, masker = worktree.repo, worktree.head, runner.masker
    async with masked_copy(repo, parent, masker, writing=True) as copy:
        calls = 0

        def prepare() -> None:
            nonlocal calls
            if (calls := calls + 1) > 1:
                work.before_retry(copy.folder)
                copy.reset()

        task = Task(
            work.id,
            work.role,
            work.prompt,
            Prose,
            work.backends,
            copy.folder,
            True,
            work.sub_agents,
            prepare=prepare,
        )
        async with work.while_running(copy.folder):
            # The agent works in the copy, so it need not wait for the checkout.
            filling = asyncio.create_task(asyncio.to_thread(worktree.fill))
            outcome = await runner.run(task)
        await filling
        result = WriteResult(engine=outcome.record.engine, error=outcome.record.error)
        if outcome.reply is None:
            return result
        result.summary = outcome.reply.text[-MAX_SUMMARY:]
        try:
            edits = await asyncio.to_thread(copy.edits, worktree.ignored)
        except RefusedError as error:
            result.error, result.refused = f"the edit was refused: {one_line(str(error))}", True
            return result
    left_out = [f"{show_path(path)}: {why}" for path, why in edits.left_out.items()]
    result.left_out = list(map(masker.mask, left_out[:_LISTED]))
    if more := len(left_out[_LISTED:]):
        result.left_out.append(f"and {more:,} more")

    def commit_edits(edited: str) -> None:
        result.files = commits.changed_paths(repo, parent, tree := work.filter_tree(edited))
        if result.files:
            message = printable(masker.mask(work.commit_message)).replace(MASK, "…")
            result.commit = commits.commit(repo, tree, [parent], message)
            try:
                worktree.merge(result.commit, "Merge what was committed while the agent worked")
            except IncompleteError as error:
                keep = f"to keep the agent's work, run `git merge {result.commit}` in {worktree.path}"
                error.hint = "; ".join(filter(None, [error.hint, keep]))
                raise

    if edits.tree:
        await asyncio.to_thread(commit_edits, edits.tree)
    return result
