"""Fixes one finding in up to two tries: an agent writes, the check runs, and fresh agents confirm."""

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from pydantic import Field

from reviewbot.core.findings import Finding
from reviewbot.core.model import Model, digest
from reviewbot.core.text import MASK, one_line, quoted, show_json
from reviewbot.fix.confirm import between, confirm
from reviewbot.git import commits
from reviewbot.git.branches import Worktree
from reviewbot.git.repo import Repo
from reviewbot.review.public.change import locator_of
from reviewbot.review.public.prompts import Guidelines
from reviewbot.runner.runner import Runner
from reviewbot.storage.cache import Cache
from reviewbot.workspace.workspace import Workspace
from reviewbot.writing.check import Check
from reviewbot.writing.writer import WriteTask, write, writer_backends

ROLE = "fixer"
TRIES = 2
_MAX_FEEDBACK = 8_000
# This commit trailer holds the finding's fingerprint, so a fix is recognised after a merge or a rebase.
TRAILER = "Reviewbot-Fixes"
_PROMPT_FIELDS = {
    "title", "file", "lines", "symbol", "quote", "problem", "why", "impact", "reproduction", "verification",
    "recommendation", "recommendation_code",
}  # fmt: skip
_PLACE_FIELDS = {"file", "lines", "symbol", "quote", "side", "problem"}


class FixOutcome(Model):
    """What became of one finding."""

    id: str
    fingerprint: str
    title: str
    place: str
    status: Literal["planned", "fixed", "failed", "skipped"] = "planned"
    reason: str = ""
    # True if the fix could not be written or judged, and False if it was judged and rejected.
    incomplete: bool = False
    commit: str | None = None
    files: list[str] = Field(default_factory=list)
    # The fixer's final message.
    summary: str = ""
    # The commit as a unified diff, with secrets masked.
    diff: str = ""
    left_out: list[str] = Field(default_factory=list)
    # How often an agent was asked to write the fix. It is 0 if an earlier run's fix was reused.
    tries: int = 0

    @classmethod
    def of(cls, finding: Finding, **values: object) -> "FixOutcome":
        own = finding.model_dump(include={"id", "fingerprint", "title"})
        return cls.model_validate({**own, "place": finding.place, **values})


def fixed_in(repo: Repo, base: str, tip: str, findings: Collection[Finding]) -> dict[str, str]:
    """By fingerprint, the commit after `base` that fixed a finding, unless it was undone since."""
    wanted = {finding.fingerprint for finding in findings}
    return {
        key: commit
        for key, commit in commits.by_trailer(repo, TRAILER, base, tip).items()
        if key in wanted and not commits.is_undone(repo, commit, tip)
    }


@dataclass
class Fixer:
    """Fixes findings one at a time, and reuses the patches of earlier runs."""

    # The change from the review's base to the commit that the fixes start from.
    workspace: Workspace
    runner: Runner
    check: Check | None = None
    # The review's other findings and the dismissed ones, which are not held against a fix.
    known: Sequence[Finding] = ()
    use_cache: bool = True
    # The reviewed commit. A finding whose fix is older than this commit is still open.
    reviewed: str | None = None
    _asked: Counter[str] = field(default_factory=Counter)
    # The cache keys of the patches that this run has confirmed.
    _confirmed: set[str] = field(default_factory=set)

    async def fix_finding(self, worktree: Worktree, finding: Finding) -> FixOutcome:
        """Adds one commit to the worktree's branch, or leaves the branch as it was."""
        parent, fix = worktree.head, FixOutcome.of(finding, status="failed")
        here = between(self.workspace, parent, parent)
        finding = locator_of(here).follow(finding) or finding  # Earlier fixes may have moved its lines.
        blob = here.head.tree.entries.get(finding.file)
        others = [here.head.tree.entries.get(place.file) for place in finding.other_places]
        key = digest(ROLE, finding.fingerprint, finding.title, finding.problem, blob, *others)
        # A patch can be reused while its files are unchanged, and its confirmation only while all are.
        exact = digest(key, worktree.repo.text("rev-parse", f"{parent}^{{tree}}"))
        cache = Cache(worktree.repo.state, read=self.use_cache or finding.id in self._asked)
        kept, feedback = cache.get([exact, key], FixOutcome), ""
        if (earlier := kept.get(exact) or kept.get(key)) and self._reuse(worktree, earlier):
            fix = fix.model_copy(update={"summary": earlier.summary, "left_out": earlier.left_out})
            confirmed = (exact in kept or key in self._confirmed) and earlier.status == "fixed"
            feedback = await self._verify(worktree, parent, finding, fix, confirmed=confirmed)
        unjudged = fix.incomplete
        while fix.status != "fixed" and not unjudged and fix.tries < TRIES:
            fix.tries += 1
            if await self._write(worktree, parent, finding, fix, feedback):
                feedback = await self._verify(worktree, parent, finding, fix, confirmed=False)
                unjudged = fix.incomplete
            else:
                feedback = feedback if worktree.head != parent else fix.reason
        if fix.status == "fixed" or unjudged:
            fix.commit = worktree.head
        cache.put({exact: fix, key: fix})
        if fix.status == "fixed":
            self._confirmed.add(key)
            fix.files = commits.changed_paths(worktree.repo, parent, worktree.head)
        else:
            fix.commit = None
            worktree.move(parent)
        return fix

    def _reuse(self, worktree: Worktree, earlier: FixOutcome) -> bool:
        """Applies an earlier run's commit, and returns whether that worked."""
        if earlier.commit and worktree.repo.commit(earlier.commit):
            with suppress(commits.ConflictError):
                worktree.move(commits.pick(worktree.repo, earlier.commit, worktree.head))
                return True
        return False

    async def _write(
        self, worktree: Worktree, parent: str, finding: Finding, fix: FixOutcome, feedback: str
    ) -> bool:
        """Runs the fixer, and returns whether it made a change. A second try amends the first one."""
        workspace, repo, amending = self.workspace, worktree.repo, worktree.head != parent
        details = finding.model_dump(mode="json", include=_PROMPT_FIELDS, exclude_none=True)
        places = [
            place.model_dump(include=_PLACE_FIELDS, exclude_defaults=True) for place in finding.other_places
        ]
        prompt = workspace.config.library.render(
            "prompts/fixer.md.j2",
            mask=MASK,
            language=workspace.config.language,
            guidelines=Guidelines(workspace.trusted.base, workspace.masker).covering(finding.file),
            finding=show_json(details | ({"other_places": places} if places else {})),
            several_places=bool(places),
            removed=finding.side == "old",
            setback=quoted(feedback, _MAX_FEEDBACK),
            retouch=amending,
        )
        message = f"Fix: {one_line(finding.title, 100)}\n\n{one_line(finding.problem, 600)}"
        message += f"\n\n{TRAILER}: {finding.fingerprint}"
        self._asked[finding.id] += 1
        job = WriteTask(
            self._task_id(finding), ROLE, prompt, message, writer_backends(self.runner.pool, ROLE)
        )
        written = await write(self.runner, worktree, job)
        fix.summary = written.summary or fix.summary
        fix.left_out = list(dict.fromkeys([*(fix.left_out if amending else ()), *written.left_out]))
        fix.incomplete = bool(written.error) and not written.refused and not amending
        if written.commit and amending:
            worktree.move(commits.squashed(repo, written.commit, parent))
        if written.commit and commits.changes(repo, parent, worktree.head):
            return True
        if not amending or written.commit:
            said = one_line("; ".join([*written.left_out, written.summary]), 300).strip("; ")
            fix.reason = written.error or f"the fixer changed nothing{said and ': '}{said}"
            worktree.move(parent)
        elif written.error:
            fix.reason += f"; then {written.error}"
        return False

    async def _verify(
        self, worktree: Worktree, parent: str, finding: Finding, fix: FixOutcome, *, confirmed: bool
    ) -> str:
        """Sets the outcome in `fix`, and returns what to tell the fixer of a failure."""
        checked = await self.check.run(worktree) if self.check else None
        if checked and checked.status == "failed":
            fix.reason = f"the check failed ({checked.reason}): {one_line(checked.output)[-200:]}".strip(": ")
            return f"The check `{checked.command}` failed ({checked.reason}):\n{checked.output}"
        if not confirmed:
            change = between(self.workspace, parent, worktree.head)
            # A finding that an earlier fix removed counts against this fix if it comes back.
            gone = fixed_in(worktree.repo, self.reviewed or self.workspace.target.base, parent, self.known)
            known = [other for other in self.known if other.dismissal or other.fingerprint not in gone]
            name = self._task_id(finding)
            verdict = await confirm(change, self.runner, name, finding, known, use_cache=self.use_cache)
            if verdict.objections or verdict.gaps:
                fix.incomplete = not verdict.objections
                fix.reason = one_line(
                    "; ".join(verdict.objections) or f"not confirmed: {verdict.gaps[0]}", 600
                )
                return "\n".join(verdict.objections)
        fix.status, fix.reason = "fixed", ""
        return ""

    def _task_id(self, finding: Finding) -> str:
        """An id that is safe as a log's file name, although a finding's id can come from another tool."""
        name = "".join(c if c.isalnum() else "-" for c in finding.id or finding.fingerprint)[:40]
        return f"{name}.{count}" if (count := self._asked[finding.id]) > 1 else name
