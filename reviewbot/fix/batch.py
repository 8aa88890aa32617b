"""Fixes a review's findings, independent files at once, and gathers one commit for each on a branch."""

import asyncio
import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime

from pydantic import Field

from reviewbot.backlog import entry as entries
from reviewbot.backlog import inbox
from reviewbot.backlog.store import Store
from reviewbot.core.errors import ExitCode, IncompleteError, ReviewbotError
from reviewbot.core.findings import Finding
from reviewbot.core.model import Model
from reviewbot.core.text import one_line
from reviewbot.fix.fixer import Fixer, FixOutcome
from reviewbot.git import branches, commits
from reviewbot.git.branches import Worktree
from reviewbot.git.repo import Repo
from reviewbot.storage.process_lock import holding
from reviewbot.writing.check import GRANT_HINT, NOT_FOUND, CheckResult

RESULT_BRANCHES, SCRATCH_BRANCHES = "reviewbot/fix", "reviewbot/fixing"


class FixResult(Model):
    """The output of `reviewbot fix`."""

    version: int = 1
    base: str
    # This branch holds the fixes until they are applied.
    branch: str | None = None
    head: str | None = None
    applied: bool = False
    # Why `--apply` did not happen.
    not_applied: str | None = None
    fixes: list[FixOutcome]
    # The check of all fixes together. It is None if there is no check, or nothing to check.
    check: CheckResult | None = None
    # The ids of the backlog items that were resolved.
    resolved: list[str] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)
    logs: str | None = None

    @property
    def exit_code(self) -> ExitCode:
        left = [
            fix
            for fix in self.fixes
            if fix.status == "failed" or (fix.status == "skipped" and not fix.commit)
        ]
        if any(not fix.incomplete for fix in left):
            return ExitCode.BLOCKED
        unchecked = self.check and self.check.status != "passed"
        return ExitCode.INCOMPLETE if left or unchecked or self.not_applied else ExitCode.PASS


async def fix_all(
    fixer: Fixer, worktree: Worktree, findings: Sequence[Finding]
) -> tuple[list[FixOutcome], CheckResult | None]:
    """Adds a commit to the worktree's branch for each finding that is fixed, and checks them together.

    Each file's findings are fixed on a temporary branch, whose name starts with this branch's name.
    """
    start, check = worktree.head, fixer.check
    before = await check.run(worktree) if check else None
    if before and before.exit_code == NOT_FOUND:
        raise ReviewbotError(f"the check cannot start: {one_line(before.output)[-300:]}", hint=GRANT_HINT)
    # A check that fails already may need every fix before it passes, so it cannot judge them one by one.
    failed_before = bool(before and before.status == "failed")
    fixer = replace(fixer, check=None) if failed_before and len(findings) > 1 else fixer
    separate = await _fix_files_in_parallel(fixer, worktree, findings)
    fixes = [await _pick_onto_branch(fixer, worktree, finding, fix) for finding, fix in separate]
    checked = await check.run(worktree) if check and worktree.head != start else None
    if checked and checked.status == "failed" and fixer.check:
        # Each fix passed alone. Redoing them in order finds the one that clashes, and lets it try again.
        worktree.move(start)
        fixes = [
            await _redo(fixer, worktree, finding, fix)
            for (finding, _), fix in zip(separate, fixes, strict=True)
        ]
        checked = await fixer.check.run(worktree) if worktree.head != start else None
    for fix in fixes:
        if checked and checked.status == "failed" and fix.status == "fixed":
            fix.status, fix.reason = "failed", f"the check fails with all the fixes ({checked.reason})"
        if failed_before and fix.reason.startswith("the check"):
            fix.reason += "; it failed before, too"
    return fixes, checked or (before if failed_before else None)


async def _fix_files_in_parallel(
    fixer: Fixer, home: Worktree, findings: Sequence[Finding]
) -> list[tuple[Finding, FixOutcome]]:
    start, slots = home.head, asyncio.Semaphore(fixer.workspace.config.settings.fix.parallel)
    done: dict[int, FixOutcome] = {}

    async def one_file(number: int, path: str) -> None:
        async with slots:
            with scratch_branch(home.repo, f"{home.branch}-{number}") as branch:
                worktree = await asyncio.to_thread(Worktree.open, home.repo, branch, start)
                for index, finding in enumerate(findings):
                    if finding.file == path:
                        done[index] = await fixer.fix_finding(worktree, finding)

    paths = dict.fromkeys(finding.file for finding in findings)
    await asyncio.gather(*itertools.starmap(one_file, enumerate(paths, 1)))
    return [(finding, done[index]) for index, finding in enumerate(findings)]


async def _pick_onto_branch(
    fixer: Fixer, worktree: Worktree, finding: Finding, fix: FixOutcome
) -> FixOutcome:
    try:
        if fix.commit:
            fix.commit = commits.pick(worktree.repo, fix.commit, worktree.head)
            worktree.move(fix.commit)
    except commits.ConflictError:
        return await _redo(fixer, worktree, finding, fix)  # Two fixes changed the same lines.
    return fix


async def _redo(fixer: Fixer, worktree: Worktree, finding: Finding, fix: FixOutcome) -> FixOutcome:
    if fix.status != "fixed":
        return fix
    again = await fixer.fix_finding(worktree, finding)
    again.tries += fix.tries
    return again


@contextmanager
def scratch_branch(repo: Repo, branch: str) -> Iterator[str]:
    """Yields the name of a temporary branch. A killed run's leftovers under that name are removed first."""
    _discard(repo, branch)
    if branches.tip(repo, branch):
        raise IncompleteError(
            f"git would not delete {branch}, which an earlier run left",
            hint=f"`git branch -D {branch}` says why",
        )
    try:
        yield branch
    finally:
        _discard(repo, branch)


def _discard(repo: Repo, branch: str) -> None:
    Worktree(repo, branch).remove()
    branches.delete(repo, branch)


async def fix_on_branch(fixer: Fixer, start: str, findings: Sequence[Finding]) -> FixResult:
    """Fixes the findings, and leaves the commits on a new branch under `reviewbot/fix`."""
    repo = fixer.workspace.repo
    busy = IncompleteError("another `reviewbot fix` is running here", hint="wait for it")
    with holding(repo.state / "fix.lock", busy=busy):
        for branch in branches.named(repo, SCRATCH_BRANCHES):
            _discard(repo, branch)
        with scratch_branch(repo, f"{SCRATCH_BRANCHES}/all") as branch:
            worktree = Worktree.open(repo, branch, start)
            fixes, checked = await fix_all(fixer, worktree, findings)
            result = FixResult(base=start, fixes=fixes, check=checked)
            if (head := worktree.head) != start:
                result.head, result.branch = head, _branch_at(repo, head)
    return result


def _branch_at(repo: Repo, head: str) -> str:
    for name, tip in branches.named(repo, RESULT_BRANCHES).items():
        if tip == head:
            return name
    branches.create(repo, name := f"{RESULT_BRANCHES}/{datetime.now():%Y%m%d}-{head[:8]}", head)
    return name


def apply(repo: Repo, result: FixResult) -> None:
    """Brings the fixes onto the branch that was checked out at the start, or says in `result` why not."""
    if not result.head or not result.branch:
        return
    if result.check and result.check.status != "passed":
        result.not_applied = "the check did not pass; with --no-check they are applied without it"
    elif Repo(repo.root, repo.git_dir, repo.common_dir).branch != repo.branch:
        result.not_applied = "another branch was checked out meanwhile"
    else:
        try:
            became = branches.apply(repo, result.base, result.head)
        except IncompleteError as error:
            result.not_applied = f"{error}; {error.hint or 'merge the branch yourself'}"
            return
        for fix in result.fixes:
            fix.commit = became.get(fix.commit or "", fix.commit)
        branches.delete(repo, result.branch)
        result.applied, result.branch, result.head = True, None, became[result.head]


def resolve_backlog(repo: Repo, result: FixResult) -> None:
    """Resolves the open items whose fix is on the checked-out branch, and says so in `result`."""
    try:
        result.resolved = _resolve(repo, result.fixes, lambda text: result.notes.append(f"Warning: {text}."))
    except (ReviewbotError, OSError) as error:
        result.notes.append(f"The backlog was not updated: {error}.")


def _resolve(repo: Repo, fixes: Sequence[FixOutcome], warn: Callable[[str], None]) -> list[str]:
    head = repo.commit("HEAD") or ""
    done = {fix.fingerprint: fix for fix in fixes if fix.commit and commits.contains(repo, head, fix.commit)}
    resolved = []
    if done:
        inbox.deliver(repo, warn)
        with Store(repo).editing() as backlog:
            for entry in backlog.entries:
                if entries.status(entry) in ("open", "stale") and (fix := done.get(entries.identity(entry))):
                    approach = one_line(fix.summary, 300) or "reviewbot fix"
                    entries.close(entry, "resolved", "resolution", commit=fix.commit, approach=approach)
                    resolved.append(entries.text(entry, "id"))
    return resolved
