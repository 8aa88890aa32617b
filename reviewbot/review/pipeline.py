"""A review from start to end."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from reviewbot.analysis import secrets, static
from reviewbot.config.trusted import BACKLOG
from reviewbot.core.findings import Finding, Severity
from reviewbot.core.model import digest
from reviewbot.core.report import Dropped, Metadata, Report, TaskRecord, timestamp
from reviewbot.core.settings import RULES
from reviewbot.review.judge.comparator import EARLY_BATCH, ROLE, Comparator, Comparison, comparator_template
from reviewbot.review.locate.anchor import Locator, Place
from reviewbot.review.match.grouping import group
from reviewbot.review.match.identity import KnownFindings
from reviewbot.review.match.moves import Moves
from reviewbot.review.prepare.lenses import STATIC_PREFIX
from reviewbot.review.prepare.setup import Setup, set_up
from reviewbot.review.request import Request
from reviewbot.review.result import coverage, verdict
from reviewbot.review.result.calibrate import calibrate
from reviewbot.review.reviewers import Panel, raised_by, validation_warnings
from reviewbot.review.state.ledger import Ledger
from reviewbot.review.state.open_blockers import OpenBlockers
from reviewbot.runner.runner import Runner
from reviewbot.workspace.workspace import Workspace

_HEAD_START = 0.25


async def review(workspace: Workspace, runner: Runner, ledger: Ledger, request: Request) -> Report:
    started, roster = time.monotonic(), runner.roster
    runner.events.emit("skill_start", scope=workspace.target.scope, files=len(workspace.files))
    with set_up(workspace, roster, request) as setup:
        workdir, extent = setup.workdir, digest(workspace.target.base, workspace.target.paths)
        for trigger in setup.triggers:
            runner.events.emit("deep_focus_detected", **trigger.focus.model_dump())
        run = _Run(
            workspace, runner, request, setup, OpenBlockers(ledger, ledger.read(), setup.locator, extent)
        )
        comparison = await (run.with_models(workdir) if workdir else run.with_rules())
        shown, dropped = run.settle(comparison)
        if request.debate and workdir:
            shown, refuted = await request.debate(shown, runner, setup, workdir)
            dropped += refuted
    gaps = coverage.gaps(setup.material, setup.plan, roster)
    reviewed = set(setup.locator.changed) - set(gaps) if workdir else set()
    report = run.report(run.history.enter(shown, reviewed), dropped, comparison, gaps)
    report.metadata.seconds = round(time.monotonic() - started, 2)
    runner.events.emit("skill_end", verdict=report.verdict)
    return report


@dataclass
class _Run:
    workspace: Workspace
    runner: Runner
    request: Request
    setup: Setup
    history: OpenBlockers
    # These fill as the review goes on.
    checked: static.StaticResult = field(init=False)
    by_rules: list[Finding] = field(init=False)
    raised: list[Finding] = field(init=False)

    @cached_property
    def memory(self) -> KnownFindings:
        locator, moves = self.setup.locator, Moves(self.workspace.repo, self.workspace.target)
        on_branch = [seen.finding for seen in self.history.before.seen.values()]
        known = self.request.known
        return KnownFindings(known, locator.text, locator.renames, moves, on_branch)

    async def with_rules(self) -> Comparison:
        await self._apply_rules()
        return Comparison(self._grouped())

    async def with_models(self, workdir: Path) -> Comparison:
        setup, plan, library = self.setup, self.setup.plan, self.workspace.config.library
        if any(name.endswith((".yml", ".yaml")) for name in library.project):
            static.list_rules(library)  # A mistake in the project's rules shows before any call is paid for.
        tools = (setup.locator, self.memory, setup.cache, workdir)
        template = comparator_template(self.workspace.config, setup.prompts.changed)
        comparator = Comparator(self.runner, template, *tools, change=self._change())
        reviewers = Panel(self.runner, setup.prompts, *tools).start(plan)
        try:
            if reviewers:  # The rules hold the interpreter's lock, so the first calls get out before them.
                await asyncio.wait(reviewers, timeout=_HEAD_START, return_when=asyncio.FIRST_COMPLETED)
            await self._apply_rules()
            await self._verify_meanwhile(reviewers, comparator)
            findings = self._grouped()
            skipped, whole = setup.material.skipped, not self.request.covered
            carried = self.history.carry(findings, skipped, whole=whole) if self.request.use_cache else []
            return await comparator.compare(findings + carried, [it.id for it in carried])
        finally:
            comparator.cancel()
            for reviewer in reviewers:
                reviewer.cancel()

    def _change(self) -> str:
        """A digest of all that could fix a finding. That includes a lock file, but not the backlog."""
        unshown = [
            (file.path, file.new_blob)
            for file in self.workspace.files
            if file.path not in self.setup.locator.changed and not file.path.startswith(f"{BACKLOG}/")
        ]
        return digest(sorted(part.key for part in self.setup.plan.parts), unshown)

    async def _apply_rules(self) -> None:
        config, settings = self.workspace.config, self.workspace.config.settings
        self.checked = await asyncio.to_thread(
            static.check,
            self.setup.files,
            self.workspace.head,
            config.library,
            config.language,
            block_on=Severity.NIT if settings.strict else settings.block_on,
            skipped=self.setup.material.skipped.keys() | self.setup.material.unreadable.keys(),
        )
        leaks = secrets.findings(self.setup.material.leaks, config.library, config.language)
        found = map(self.setup.file_lines.in_reading, self.request.found)
        self.by_rules = _by_rules([*leaks, *found, *self.checked.findings], self.setup.locator)

    async def _verify_meanwhile(self, reviewers: set[asyncio.Task[None]], comparator: Comparator) -> None:
        """Waits for the reviewers. Findings in files that they have finished go to the comparator already."""
        duties, counted = self.setup.plan.duties, 0
        # In a usual review this would be a second call for what one can do.
        if reviewers and self.request.verify_early and len(duties) < len(self.setup.plan.assignments):
            comparator.start(group(self.by_rules), early=1, reviewers=len(reviewers))
        while reviewers:
            done, reviewers = await asyncio.wait(reviewers, return_when=asyncio.FIRST_COMPLETED)
            await asyncio.gather(*done)
            unfinished = {part.file.path for duty in duties for part in duty.missing}
            results = (
                it for duty in duties for part, it in duty.results.items() if part.file.path not in unfinished
            )
            count = sum(len(result.findings) for result in results)
            if reviewers and self.request.verify_early and count >= counted + EARLY_BATCH:
                counted = count
                finished = [finding for finding in self._grouped() if finding.file not in unfinished]
                comparator.start(finished, early=EARLY_BATCH, reviewers=len(reviewers))

    def _grouped(self) -> list[Finding]:
        by_models = (it for duty in self.setup.plan.duties for it in raised_by(duty, self.setup.locator))
        self.raised = [*self.by_rules, *by_models]
        return group(self.raised)

    def settle(self, comparison: Comparison) -> tuple[list[Finding], list[Dropped]]:
        """The findings to show, calibrated and recognised, and the rest with the reason."""
        dropped = comparison.dropped + [
            verdict.drop(it, f"silenced in the code: {reason}") for it, reason in self.checked.silenced
        ]
        standing, closed = self.history.settle(comparison.findings)
        dropped += closed
        findings = [calibrate(it, existed_at_base=self.setup.locator.existed_at_base(it)) for it in standing]
        shown, hidden = verdict.decide(self.memory.recognise(findings), self.workspace.config.settings)
        return shown, dropped + hidden

    def report(
        self, findings: list[Finding], dropped: list[Dropped], comparison: Comparison, gaps: dict[str, str]
    ) -> Report:
        setup, plan, read, files = self.setup, self.setup.plan, self.setup.material, self.workspace.files
        findings = [setup.file_lines.in_file(finding) for finding in findings]
        dropped = [setup.file_lines.in_file(finding) for finding in dropped]
        findings, themes = verdict.connect(findings, comparison.themes)
        records = coverage.cached_records(plan) + sorted(self.runner.records, key=lambda it: it.role == ROLE)
        incomplete = coverage.shortfalls(read, gaps, records, self.runner.roster) + self.checked.failures
        reviewers = [RULES, *(duty.lens.role for duty in plan.duties)]
        praise = (note for duty in plan.duties for it in duty.results.values() for note in it.positive_notes)
        warnings = validation_warnings([it for it in self.raised if not it.rule])
        return Report(
            verdict=verdict.verdict_of(findings, incomplete),
            incomplete=incomplete,
            notes=setup.notes + ([] if self.request.found else coverage.notes(read, plan, records)),
            metadata=self._metadata(reviewers, records),
            summary=verdict.summarise(findings),
            themes=themes,
            findings=findings,
            files=coverage.file_reports(files, read, plan, gaps),
            dropped=dropped,
            positive_notes=list(dict.fromkeys(praise))[:5],
            review_stats=coverage.stats(reviewers, self.raised, findings, plan, records),
            validation_warnings=warnings + comparison.warnings + setup.cache.warnings,
        )

    def _metadata(self, reviewers: list[str], records: list[TaskRecord]) -> Metadata:
        target, triggers = self.workspace.target, self.setup.triggers
        return Metadata(
            date=timestamp(),
            pr=target.pr,
            scope=target.scope,
            branch=target.branch,
            base=target.base,
            head=target.head,
            trusted=target.trusted,
            files_changed=len(self.workspace.files),
            language=self.workspace.config.language,
            strict=self.workspace.config.settings.strict,
            block_on=self.workspace.config.settings.block_on,
            rules_complete=not self.checked.failures and not self.setup.material.unreadable,
            agents_run=list(dict.fromkeys([*reviewers, *(record.role for record in records)])),
            deep_focus_detected=[trigger.focus.category for trigger in triggers],
            deep_focus=[trigger.focus for trigger in triggers],
            tasks=records,
        )


def _by_rules(findings: Sequence[Finding], locator: Locator) -> list[Finding]:
    """Rules give exact lines, so there is nothing to search for. A skipped file's lines stay unshown."""
    placed = []
    for number, finding in enumerate(findings, 1):
        if finding.span and (finding.file in locator.changed or not finding.is_secret):
            finding = locator.at(finding, finding.file, Place(finding.side, finding.span))
        placed.append(
            finding.model_copy(update={"agents": [RULES], "sources": [f"{STATIC_PREFIX}-{number:03}"]})
        )
    return placed
