"""Puts cases before reviewbot and the baseline, and has their findings matched with the labels."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from reviewbot.config.load import Config
from reviewbot.config.trusted import TrustedFiles
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Finding
from reviewbot.core.report import TaskRecord, estimate_tokens
from reviewbot.core.text import plural
from reviewbot.evaluation import baseline, matching
from reviewbot.evaluation.cases import Commits, EvalCase
from reviewbot.evaluation.recall import CachingRunner, SharedCalls
from reviewbot.evaluation.results import BASELINE, REVIEWBOT, CaseResult, ContestantResult, MarkedFinding
from reviewbot.evaluation.stage import Sources, staged
from reviewbot.git.repo import Repo
from reviewbot.git.snapshot import snapshot
from reviewbot.git.target import Target
from reviewbot.masking.scanner import Scanner
from reviewbot.review.public.run import review
from reviewbot.review.public.saved import Ledger
from reviewbot.review.request import ReviewRequest
from reviewbot.runner.roster import Roster
from reviewbot.workspace.project import Project
from reviewbot.workspace.workspace import MaskedTree, Workspace


@dataclass(frozen=True)
class CaseRunner:
    """Reviews and scores the cases of one evaluation."""

    roster: Roster
    # If this roster has no engine, findings are matched by location.
    judges: Roster
    with_baseline: bool
    # The settings for a case, given its base commit's `.harness`.
    configure: Callable[[TrustedFiles], Config]
    sources: Sources
    calls: SharedCalls
    scanner: Scanner
    environ: Mapping[str, str]

    async def run(self, cases: Sequence[EvalCase], jobs: int) -> list[CaseResult]:
        places, ended = asyncio.Semaphore(jobs), 0

        async def one(case: EvalCase) -> CaseResult:
            nonlocal ended
            result = CaseResult(id=case.id, defects=sum(label.kind == "defect" for label in case.labels))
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
        source = case.source
        source_repo = (
            await asyncio.to_thread(self.sources.repo_with, source) if isinstance(source, Commits) else None
        )
        with staged(case, source_repo) as (repo, target):
            workspace = self._open(repo, target)
            result.notes = list(target.notes)
            result.files = len(workspace.files)
            result.lines = sum(len(file.added) + len(file.removed) for file in workspace.files)
            agents = self.with_baseline or self.judges.choices
            with (
                snapshot(workspace.head.tree, workspace.masker) if agents else nullcontext(Path()) as workdir
            ):
                await self._review(workspace, workdir, result)
                if not result.problems:
                    await self._match(case, workspace, workdir, result)
        if result.problems:
            result.status = "incomplete"

    def _open(self, repo: Repo, target: Target) -> Workspace:
        # A masker learns as it goes. A shared one would make a case's prompts depend on the other cases.
        project = Project.open(repo, self.environ, scanner=self.scanner)
        trusted, masker = TrustedFiles(project.tree(target.base)), project.masker
        head = MaskedTree(project.tree(target.head), masker)
        return Workspace(repo, target, self.configure(trusted), trusted, head, masker, self.environ)

    async def _review(self, workspace: Workspace, workdir: Path, result: CaseResult) -> None:
        roster = replace(self.roster, settings=workspace.config.settings)
        ours, theirs = (CachingRunner(roster, workspace, self.calls) for _ in range(2))
        plain = (
            asyncio.create_task(baseline.review(workspace, theirs, workdir)) if self.with_baseline else None
        )
        try:
            # Early verification depends on timing, so a repeat would have other prompts and miss the cache.
            request = ReviewRequest(verify_early=False)
            report = await review(workspace, ours, request, Ledger(workspace.repo, "case"))
            entry = result.contestants[REVIEWBOT] = _contestant_result(report.findings, ours.records)
            entry.dropped = report.dropped
            entry.seconds = entry.seconds if entry.tasks else report.metadata.seconds
            result.problems += report.incomplete
            if plain:
                result.contestants[BASELINE] = _contestant_result(await plain, theirs.records)
                result.problems += [
                    f"The baseline failed. {record.error}" for record in theirs.records if record.error
                ]
        finally:
            if plain:
                plain.cancel()
                await asyncio.gather(plain, return_exceptions=True)

    async def _match(self, case: EvalCase, workspace: Workspace, workdir: Path, result: CaseResult) -> None:
        findings = [marked.finding for entry in result.contestants.values() for marked in entry.findings]
        # A label can quote a secret, as when the fix was to remove one.
        labels = [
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
            matching.mark(entry, labels, matches)


def _contestant_result(findings: Sequence[Finding], records: Sequence[TaskRecord]) -> ContestantResult:
    return ContestantResult(
        findings=[MarkedFinding(finding=finding) for finding in findings],
        tasks=sorted(records, key=lambda record: record.id),
        tokens=sum(
            record.tokens_in + record.tokens_out or estimate_tokens(record.prompt_bytes) for record in records
        ),
        tokens_estimated=any(not record.tokens_in + record.tokens_out for record in records),
        seconds=round(sum(record.seconds for record in records), 2),
    )


def _progress(result: CaseResult) -> str:
    if result.status != "scored":
        return result.status
    entry = result.contestants[REVIEWBOT]
    found = f"found {result.defects - len(entry.missed)} of {result.defects}" if result.defects else "clean"
    return f"{found}, {plural(sum(not marked.right for marked in entry.findings), 'false alarm')}"
