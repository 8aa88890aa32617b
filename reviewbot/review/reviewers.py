"""Runs the static reviewer and the model reviewers, and gives their findings source ids."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from reviewbot.analysis import secrets
from reviewbot.core.findings import Finding, Severity
from reviewbot.core.report import AGAIN, Dropped, TaskRecord
from reviewbot.core.settings import RULES
from reviewbot.review.locate.anchor import Locator
from reviewbot.review.match.identity import KnownFindings
from reviewbot.review.overview.writer import OverviewWriter
from reviewbot.review.prepare.lenses import DIRECT, INDIRECT, STATIC_PREFIX
from reviewbot.review.prepare.plan import Assignment, AssignmentResult, PartResult, ReviewerWork, ReviewPlan
from reviewbot.review.prepare.setup import Setup
from reviewbot.review.prepare.shards import Part, conventions_of, paths_of
from reviewbot.review.replies import BriefReply, ConventionsReply, DirectReply
from reviewbot.review.result.verdict import drop
from reviewbot.runner.runner import Runner, Task


@dataclass(frozen=True)
class RuleResult:
    """What the static rules and the secret scan found."""

    findings: list[Finding]
    # Matches that an ignore comment in the code suppresses.
    silenced: list[Dropped]
    # Why some rules could not run.
    failures: list[str]


async def apply_rules(setup: Setup) -> RuleResult:
    """Runs the static reviewer in a thread, and adds the leaked secrets and the caller's own findings."""
    config, locator = setup.workspace.config, setup.locator
    checked = await asyncio.to_thread(setup.static_review.result)
    leaks = secrets.findings(setup.changed.leaks, config.library, config.language)
    from_caller = map(setup.file_lines.in_reading, setup.request.found)
    findings = []
    for number, finding in enumerate([*leaks, *from_caller, *checked.findings], 1):
        # Rules give exact lines, so no quote is searched for. A secret in a skipped file gets no snippet.
        if finding.span and (finding.file in locator.changed or not finding.is_secret):
            finding = locator.at(finding, finding.file)
        source = f"{STATIC_PREFIX}-{number:03}"
        findings.append(finding.model_copy(update={"agents": [RULES], "sources": [source]}))
    silenced = [drop(finding, f"silenced in the code: {reason}") for finding, reason in checked.silenced]
    return RuleResult(findings, silenced, checked.failures)


async def run_assignment(
    assignment: Assignment, setup: Setup, runner: Runner, known: KnownFindings, overview: OverviewWriter
) -> AssignmentResult:
    """Asks one reviewer about one shard, and once more about any files that it left unread."""
    assert setup.workdir, "a review with assignments has a snapshot"
    work, parts = assignment.work, assignment.parts
    results: dict[Part, PartResult] = {}
    strays: list[tuple[int, Finding]] = []
    for name in (assignment.id, assignment.id + AGAIN):
        dismissed = {path: known.dismissed_in(path) for path in paths_of(parts)}
        history = []
        if work.lens == INDIRECT:
            unseen = [path for path in paths_of(parts) if not setup.new_code.has_seen_past(path)]
            history = await asyncio.to_thread(setup.histories.of, unseen)
        new_lines = setup.new_code.describe(paths_of(parts))
        messages = setup.commit_messages(tuple(paths_of(parts)), setup.previous_head if new_lines else None)
        prompt = setup.prompts.reviewer(
            work.lens, parts, chain.from_iterable(dismissed.values()), history, new_lines, messages
        )
        describes = work.lens == DIRECT
        prompt += overview.reviewer_request(paths_of(parts)) if describes else ""
        direct_reply = ConventionsReply if conventions_of(parts) else DirectReply
        reply_type = direct_reply if describes else BriefReply
        task = Task(name, work.lens.role, prompt, reply_type, work.backends, setup.workdir, premasked=True)
        outcome = await runner.run(task)
        if not (reply := outcome.reply):
            break
        claimed = (finding for claim in reply.findings for finding in claim.findings())
        findings = dict(enumerate(map(setup.locator.anchor, claimed)))
        runner.events.emit("findings_raised", task=name, findings=list(map(_provisional, findings.values())))
        read = _parts_read(parts, reply, setup.locator)
        answered = _results_by_part(read, findings, reply, outcome.record, dismissed)
        if describes:
            overview.read_reviewer(paths_of(read), reply)
        # Each reply is stored at once, so that an interrupted run loses nothing.
        setup.cache.put({key: result for part, result in answered.items() for key in work.keys_of(part)})
        results |= answered
        if not read:
            strays += findings.items()
        if not (parts := [part for part in parts if part not in results]):
            break
    return AssignmentResult(work.lens, results, strays)


def _provisional(finding: Finding) -> dict[str, str]:
    return {"severity": finding.severity.value, "place": finding.place, "title": finding.title}


def _parts_read(parts: Sequence[Part], reply: BriefReply, locator: Locator) -> list[Part]:
    unread = [locator.resolve(path) for path in reply.unreviewed]
    # A reply may name "all files", "*" or a folder. Then any of the parts may have been left unread.
    return [] if None in unread else [part for part in parts if part.file.path not in unread]


def _results_by_part(
    parts: Sequence[Part],
    findings: dict[int, Finding],
    reply: BriefReply,
    record: TaskRecord,
    dismissed: dict[str, list[Finding]],
) -> dict[Part, PartResult]:
    """Splits a reply by part. A finding in a file outside all the parts is stored with each of them."""
    paths = {part.file.path for part in parts}
    return {
        part: PartResult(
            engine=record.engine,
            model=record.model,
            caveat=record.caveat,
            findings={
                position: finding
                for position, finding in findings.items()
                if finding.file == part.file.path or finding.file not in paths
            },
            positive_notes=reply.positive_notes,
            dismissed={finding.fingerprint for finding in dismissed[part.file.path]},
        )
        for part in parts
    }


def raised_by_models(plan: ReviewPlan, locator: Locator) -> list[Finding]:
    """Returns the findings of this run and the cached ones, each where its code stands now."""
    return [finding for work in plan.work for finding in _raised_by(work, locator)]


def _raised_by(work: ReviewerWork, locator: Locator) -> list[Finding]:
    results = (work.results[part] for part in work.keys if part in work.results)
    stored = [item for result in results for item in result.findings.items()]
    unique: dict[tuple[object, ...], tuple[int, Finding]] = {}
    for position, earlier in (*stored, *work.strays):
        if finding := locator.follow(earlier):
            key = (finding.file, finding.lines, finding.title, finding.problem)
            unique.setdefault(key, (position, finding))
    ordered = sorted(unique.values(), key=lambda item: (item[0], item[1].file, item[1].title))
    lens = work.lens
    return [
        finding.model_copy(
            update={
                "agents": [lens.role],
                "sources": [f"{lens.prefix}-{number:03}"],
                "category": finding.category or (lens.name if lens.deep else None),
            }
        )
        for number, (_, finding) in enumerate(ordered, 1)
    ]


def validation_warnings(findings: Sequence[Finding]) -> list[str]:
    """Lists the ways in which models' findings fall short of what their prompts ask for."""
    warnings = []
    for finding in (finding for finding in findings if not finding.rule):
        source = finding.sources[0]
        if finding.severity.at_least(Severity.MAJOR) and not finding.reasoning and not finding.is_brief:
            warnings.append(f"{source} is {finding.severity} and gives no reasoning")
        if finding.agents == ["indirect"] and not finding.axis:
            warnings.append(f"{source} names no axis")
        if not finding.anchored:
            warnings.append(f"{source} names a file or quotes code that does not exist")
    return warnings
