"""Takes each case from its commits to marked findings: the reviews, then the judge or the tracer."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from reviewbot.config.load import Config, load
from reviewbot.config.trusted import TrustedFiles
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Finding, Severity
from reviewbot.core.report import estimate_tokens
from reviewbot.core.text import plural
from reviewbot.evaluation import baseline, marking, matching, text, tracing
from reviewbot.evaluation.cases import BASELINE, REVIEWBOT, Commits, EvalCase
from reviewbot.evaluation.evidence import LaterHistory
from reviewbot.evaluation.recall import CachingRunner, SharedCalls
from reviewbot.evaluation.results import (
    CaseResult,
    ContestantResult,
    MarkedFinding,
)
from reviewbot.evaluation.stage import Sources, staged
from reviewbot.git.later import commits_after, contains
from reviewbot.git.repo import Repo
from reviewbot.git.snapshot import snapshot
from reviewbot.git.target import Target
from reviewbot.masking.scanner import Scanner
from reviewbot.review.public.run import review
from reviewbot.review.public.saved import BranchFile
from reviewbot.review.request import ReviewRequest
from reviewbot.runner.pool import EnginePool
from reviewbot.workspace.project import Project
from reviewbot.workspace.workspace import MaskedTree, Workspace

T = TypeVar("T")


@dataclass(frozen=True)
class EvalOptions:
    """The flags of `reviewbot eval`."""

    # The settings that were given on the command line.
    flags: dict[str, Any]
    # An engine, `location`, or None for the reviewers' first engine.
    judge: str | None
    baseline: bool
    # Review cases from the repository's past with today's `.harness`, not that of their base commits.
    current_settings: bool
    jobs: int
    use_cache: bool
    dry: bool


@dataclass(frozen=True)
class CaseRunner:
    """Reviews and scores the cases of one evaluation."""

    pool: EnginePool
    # If this pool has no engine, findings are matched by location.
    judges: EnginePool
    options: EvalOptions
    # Without one, each case is reviewed with the settings of its base commit.
    config: Config | None
    sources: Sources
    calls: SharedCalls
    scanner: Scanner
    _working: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def with_baseline(self) -> bool:
        return self.options.baseline and bool(self.pool.choices)

    async def run(self, cases: Sequence[EvalCase]) -> list[CaseResult]:
        places, ended = asyncio.Semaphore(self.options.jobs), 0

        async def one(case: EvalCase) -> CaseResult:
            nonlocal ended
            defects = sum(label.kind == "defect" for label in case.labels)
            result = CaseResult(id=case.id, defects=defects, traced=case.traced)
            async with places:
                try:
                    await self._try(case, result)
                except ReviewbotError as error:
                    result.status = "failed"
                    result.problems.append(f"{error}; {error.hint}" if error.hint else str(error))
            ended += 1
            if not self.calls.dry:
                self.sources.say(f"[{ended}/{len(cases)}] {case.id}: {_progress(result)}")
            return result

        return await asyncio.gather(*map(one, cases))

    async def _try(self, case: EvalCase, result: CaseResult) -> None:
        source_repo = None
        if isinstance(case.source, Commits):
            source_repo = await asyncio.to_thread(self.sources.repo_with, case.source)
            if case.traced:
                result.tip = await asyncio.to_thread(tracing.tip_after, source_repo, case.source)
        with staged(case, source_repo) as (repo, target):
            workspace = self._open(repo, target)
            result.notes = list(target.notes)
            result.files = len(workspace.files)
            result.lines = sum(len(file.added) + len(file.removed) for file in workspace.files)
            agents = self.pool.choices or self.judges.choices
            workdir = (
                await self._in_thread(lambda: _write_snapshot(workspace, target.head)) if agents else Path()
            )
            await self._review(workspace, workdir, result)
            if not result.problems and isinstance(case.source, Commits) and result.tip:
                await self._trace(case.source.head, result.tip, workspace, result)
            elif not result.problems:
                await self._match(case, workspace, workdir, result)
        if result.problems:
            result.status = "incomplete"

    async def _in_thread(self, work: Callable[[], T]) -> T:
        """Does slow work for one case at a time, without holding up other cases' calls and their clocks."""
        async with self._working:
            running = asyncio.ensure_future(asyncio.to_thread(work))
            try:
                return await asyncio.shield(running)
            finally:
                # A thread cannot be cancelled, and the case's folder must outlast it.
                await asyncio.wait([running])

    def _open(self, repo: Repo, target: Target) -> Workspace:
        # A masker remembers the secrets it sees. Sharing one would make prompts depend on other cases.
        project = Project.open(repo, self.pool.environ, scanner=self.scanner)
        trusted, masker = TrustedFiles(project.tree(target.base)), project.masker
        head = MaskedTree(project.tree(target.head), masker)
        options, environ = self.options, project.environ
        config = self.config or load(trusted, environ, options.flags)
        return Workspace(repo, target, config, trusted, head, masker, environ)

    async def _review(self, workspace: Workspace, workdir: Path, result: CaseResult) -> None:
        pool = replace(self.pool, settings=workspace.config.settings)
        ours, theirs = (CachingRunner(pool, workspace, self.calls) for _ in range(2))
        plain = (
            asyncio.create_task(baseline.review(workspace, theirs, workdir)) if self.with_baseline else None
        )
        try:
            # Early verification depends on timing, so a repeat would have other prompts and miss the cache.
            request = ReviewRequest(verify_early=False)
            report = await review(workspace, ours, request, BranchFile(workspace.repo, "case"))
            entry = result.contestants[REVIEWBOT] = _contestant_result(report.findings, ours)
            entry.dropped = report.dropped
            if not entry.tasks:
                entry.seconds = entry.verdict_seconds = report.metadata.seconds
            result.problems += report.incomplete
            if plain:
                result.contestants[BASELINE] = _contestant_result(await plain, theirs)
                result.problems += [
                    f"The baseline failed. {record.error}" for record in theirs.records if record.error
                ]
        finally:
            if plain:
                plain.cancel()
                await asyncio.gather(plain, return_exceptions=True)

    async def _match(self, case: EvalCase, workspace: Workspace, workdir: Path, result: CaseResult) -> None:
        for name, texts in case.peers.items():
            theirs = (
                Finding(title=workspace.masker.mask(text), severity=Severity.MINOR, file="", problem="")
                for text in texts
            )
            result.contestants[name] = ContestantResult(findings=[MarkedFinding(finding=f) for f in theirs])
        findings = [marked.finding for entry in result.contestants.values() for marked in entry.findings]
        # A label can quote a secret, as when the fix was to remove one.
        labels = result.labels = [
            label.model_copy(update={"text": workspace.masker.mask(label.text, label.path)})
            for label in case.labels
        ]
        matches: matching.Matching | None
        if self.judges.choices and findings and labels:
            runner = CachingRunner(self.judges, workspace, self.calls)
            matches = await matching.by_engine(findings, labels, runner, workspace.config.library, workdir)
            result.judge = runner.records[0]
            if matches is None:
                result.problems.append(f"The judge failed. {result.judge.error}")
                return
        else:
            matches = matching.by_location(findings, labels, workspace.files)
        for entry in result.contestants.values():
            marking.mark(entry, labels, matches, golden=case.golden)

    async def _trace(self, head: str, tip: str, workspace: Workspace, result: CaseResult) -> None:
        """Call this only once all reviewers have ended, because it turns their snapshot into the tip's."""
        marked = [marked for entry in result.contestants.values() for marked in entry.findings]
        if not marked:
            return

        def prepare() -> tuple[Path, LaterHistory, str]:
            repo = workspace.repo
            if not contains(repo, tip, head):
                result.notes.append(
                    "The default branch lacks this commit, and is taken to hold a copy of it."
                )
            # This withholds the secret files that were renamed since.
            Project(repo, workspace.masker, workspace.environ, {}).based_on(tip)
            workdir, history = (
                _write_snapshot(workspace, tip),
                LaterHistory(tip, commits_after(repo, head, tip)),
            )
            findings = matching.shuffled([each.finding for each in marked])
            return workdir, history, tracing.prompt_for(findings, workspace, history)

        workdir, history, prompt = await self._in_thread(prepare)
        runner = CachingRunner(self.judges, workspace, self.calls)
        traced = await tracing.trace(marked, prompt, history, runner, workdir)
        result.judge = runner.records[0]
        if not traced:
            result.problems.append(f"The tracer failed. {result.judge.error}")


def _write_snapshot(workspace: Workspace, commit: str) -> Path:
    """A staged repository has snapshots of its own, so this one stays in place and the review reuses it."""
    with snapshot(workspace.head.tree.at(commit), workspace.masker) as workdir:
        return workdir


def _contestant_result(findings: Sequence[Finding], runner: CachingRunner) -> ContestantResult:
    records = runner.records
    return ContestantResult(
        findings=[MarkedFinding(finding=finding) for finding in findings],
        tasks=sorted(records, key=lambda record: record.id),
        tokens=sum(
            record.tokens_in + record.tokens_out or estimate_tokens(record.prompt_bytes) for record in records
        ),
        tokens_estimated=any(not record.tokens_in + record.tokens_out for record in records),
        seconds=round(sum(record.seconds for record in records), 2),
        verdict_seconds=round(runner.longest_path, 2),
        reply_bytes=runner.reply_bytes,
    )


def _progress(result: CaseResult) -> str:
    if result.status != "scored":
        return result.status
    if result.traced:
        return text.fixed_later(result.contestants[REVIEWBOT])
    shown = result.contestants[REVIEWBOT].counts["shown"]
    found = f"showed {shown.found} of {result.defects}" if result.defects else "clean"
    return f"{found}, {plural(shown.false_alarms, 'false alarm')}"
