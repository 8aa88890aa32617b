"""A review from start to end."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

from reviewbot.analysis import secrets, static
from reviewbot.core.findings import Finding
from reviewbot.core.model import digest
from reviewbot.core.report import Dropped, Metadata, Report
from reviewbot.core.settings import RULES
from reviewbot.git.snapshot import snapshot
from reviewbot.review import coverage, material, verdict
from reviewbot.review.anchor import Locator, Place
from reviewbot.review.calibrate import calibrate
from reviewbot.review.comparator import Comparator, Comparison
from reviewbot.review.grouping import group
from reviewbot.review.identity import Memory
from reviewbot.review.ledger import BranchState, Ledger
from reviewbot.review.lenses import STATIC_PREFIX
from reviewbot.review.panel import Panel, raised_by, validation_warnings
from reviewbot.review.request import Request
from reviewbot.review.setup import Setup, set_up
from reviewbot.review.workspace import Workspace
from reviewbot.runner.runner import Runner, refuse_nesting


async def review(workspace: Workspace, runner: Runner, ledger: Ledger, request: Request) -> Report:
    started, config, roster, target = time.monotonic(), workspace.config, runner.roster, workspace.target
    if roster.choices:
        refuse_nesting(workspace.environ)
    runner.events.emit("skill_start", scope=target.scope, files=len(workspace.files))
    read = material.read(workspace)
    leaks = [*secrets.findings(read.leaks, config.library, config.language), *request.found]
    with ExitStack() as lent:
        with_models = bool(roster.choices and read.texts)
        workdir = (
            lent.enter_context(snapshot(workspace.head.tree, workspace.masker)) if with_models else Path()
        )
        setup = set_up(workspace, read, roster, request)
        plan, locator = setup.plan, setup.locator
        plan.check_size(config.settings.max_calls)
        for trigger in setup.triggers:
            runner.events.emit("deep_focus_detected", **trigger.focus.model_dump())
        before = ledger.read()
        known = [*request.known, *(seen.finding for seen in before.seen.values())]
        memory = Memory(known, lambda path: locator.haystack(path).text, locator.renames)

        panel = asyncio.create_task(
            Panel(runner, setup.prompts, locator, memory, setup.cache, workdir).run(plan)
        )
        checks = asyncio.to_thread(static.check, setup.files, workspace.head, config.library, config.language)
        checked, _ = await asyncio.gather(checks, panel)
        raised = _by_rules([*leaks, *checked.findings], locator)
        raised += [finding for duty in plan.duties for finding in raised_by(duty, locator)]

        comparison = Comparison(group(raised))
        carried: list[Finding] = []
        if with_models:
            carried = _unmentioned_blockers(before, comparison.findings, locator) if request.use_cache else []
            change = digest(sorted(part.key for part in plan.parts))
            comparator = Comparator(runner, setup.prompts, locator, memory, setup.cache, workdir, change)
            comparison = await comparator.compare(comparison.findings + carried, [it.id for it in carried])

        findings, dropped = _settle(comparison, carried, locator)
        dropped += [
            verdict.drop(finding, f"silenced in the code: {reason}") for finding, reason in checked.silenced
        ]
        shown, hidden = verdict.decide(memory.recognise(findings), config.settings)
        if request.debate and with_models:
            shown, refuted = await request.debate(shown, runner, setup, workdir)
            dropped += refuted

    gaps = coverage.gaps(read, plan, roster)
    shown = _enter(
        ledger, shown, setup, carried, closing=set(locator.changed) - set(gaps) if with_models else set()
    )
    shown, themes = verdict.connect(shown, comparison.themes)

    records = coverage.cached_records(plan) + sorted(
        runner.records, key=lambda record: record.role == "comparator"
    )
    incomplete = coverage.shortfalls(read, gaps, records, roster) + checked.failures
    reviewers = [RULES, *(duty.lens.role for duty in plan.duties)]
    praise = (
        note for duty in plan.duties for result in duty.results.values() for note in result.positive_notes
    )
    report = Report(
        verdict=verdict.verdict_of(shown, incomplete),
        incomplete=incomplete,
        notes=setup.notes + ([] if request.found else coverage.notes(read, plan, records)),
        metadata=Metadata(
            date=datetime.now().astimezone().isoformat(timespec="seconds"),
            pr=target.pr,
            scope=target.scope,
            branch=target.branch,
            base=target.base,
            head=target.head,
            files_changed=len(workspace.files),
            language=config.language,
            agents_run=list(dict.fromkeys([*reviewers, *(record.role for record in records)])),
            deep_focus_detected=[trigger.focus.category for trigger in setup.triggers],
            deep_focus=[trigger.focus for trigger in setup.triggers],
            tasks=records,
            seconds=round(time.monotonic() - started, 2),
        ),
        summary=verdict.summarise(shown),
        themes=themes,
        findings=shown,
        files=coverage.file_reports(workspace.files, read, plan, gaps),
        dropped=dropped + hidden,
        positive_notes=list(dict.fromkeys(praise))[:5],
        review_stats=coverage.stats(reviewers, raised, shown, plan, records),
        validation_warnings=validation_warnings([it for it in raised if not it.rule])
        + comparison.warnings
        + setup.cache.warnings,
    )
    runner.events.emit("skill_end", verdict=report.verdict)
    return report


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


def _unmentioned_blockers(before: BranchState, current: Sequence[Finding], locator: Locator) -> list[Finding]:
    """Open blockers whose file was edited, whose lines remain, and which no reviewer raised anew."""
    candidates = []
    for seen in before.seen.values():
        file = locator.changed.get(locator.renames.get(seen.finding.file, seen.finding.file))
        edited = file and file.change.new_blob != seen.blob
        if seen.open and edited and not seen.finding.rule and (finding := locator.follow(seen.finding)):
            candidates.append(
                finding.model_copy(update={"sources": [finding.id], "judgement": None, "cached": True})
            )
    memory = Memory(candidates, lambda path: locator.haystack(path).text)
    again = {finding.fingerprint for finding in memory.recognise(current)} if candidates else set()
    return [finding for finding in candidates if finding.fingerprint not in again]


def _settle(
    comparison: Comparison, carried: Sequence[Finding], locator: Locator
) -> tuple[list[Finding], list[Dropped]]:
    dropped = [
        verdict.drop(it, f"rejected by the comparator: {it.judgement_reason or 'the code contradicts it'}")
        for it in comparison.rejected
    ]
    findings = []
    for finding in comparison.findings:
        if finding.judgement == "uncertain" and any(finding.sources == it.sources for it in carried):
            dropped.append(
                verdict.drop(finding, "its file was edited, and nobody found the problem there again")
            )
        else:
            findings.append(calibrate(finding, existed_at_base=locator.existed_at_base(finding)))
    return findings, dropped


def _enter(
    ledger: Ledger, findings: Sequence[Finding], setup: Setup, carried: Sequence[Finding], closing: set[str]
) -> list[Finding]:
    """Gives the findings their ids. Earlier blockers in the `closing` files are open no more."""
    locator = setup.locator
    with ledger.editing() as state:
        for seen in state.seen.values():
            seen.open = seen.open and locator.renames.get(seen.finding.file, seen.finding.file) not in closing
        numbered = state.number(findings)
        for finding in numbered:
            file, earlier = locator.changed.get(finding.file), state.seen.get(finding.fingerprint)
            only_carried = earlier and any(finding.sources == it.sources for it in carried)
            state.remember(
                finding, earlier.blob if earlier and only_carried else file.change.new_blob if file else None
            )
    return numbered
