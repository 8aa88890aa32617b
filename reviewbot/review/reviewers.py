"""Runs the reviewers of a plan, and collects what they raised now and before."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from reviewbot.core.findings import Finding, Severity
from reviewbot.core.report import TaskRecord
from reviewbot.review.locate.anchor import Locator
from reviewbot.review.match.identity import KnownFindings
from reviewbot.review.prepare.plan import Assignment, PartResult, ReviewerWork, ReviewPlan
from reviewbot.review.prepare.prompts import Prompts
from reviewbot.review.prepare.shards import Part
from reviewbot.review.replies import ReviewerReply
from reviewbot.runner.runner import Outcome, Runner, Task
from reviewbot.storage.cache import Cache

# Ends the id of a second look at files that were left unread.
AGAIN = "-again"


@dataclass
class Panel:
    runner: Runner
    prompts: Prompts
    locator: Locator
    memory: KnownFindings
    cache: Cache
    workdir: Path

    def start(self, plan: ReviewPlan) -> set[asyncio.Task[None]]:
        """The tasks fill the results of the plan's duties. What stays missing was not reviewed."""
        return {asyncio.create_task(self._carry_out(assignment)) for assignment in plan.assignments}

    async def _carry_out(self, assignment: Assignment) -> None:
        duty = assignment.duty
        first = await self._ask(assignment.id, duty, assignment.parts)
        unread = [part for part in assignment.parts if part not in duty.results]
        if first.reply and unread:
            await self._ask(assignment.id + AGAIN, duty, unread)

    async def _ask(self, name: str, duty: ReviewerWork, parts: Sequence[Part]) -> Outcome[ReviewerReply]:
        paths = dict.fromkeys(part.file.path for part in parts)
        dismissed = [finding for path in paths for finding in self.memory.dismissed_in(path)]
        prompt = self.prompts.reviewer(duty.lens, parts, dismissed)
        outcome = await self.runner.run(
            Task(name, duty.lens.role, prompt, ReviewerReply, duty.seats, self.workdir, premasked=True)
        )
        if outcome.reply:
            self._file(duty, parts, outcome.reply, outcome.record)
        return outcome

    def _file(
        self, duty: ReviewerWork, parts: Sequence[Part], reply: ReviewerReply, record: TaskRecord
    ) -> None:
        """Sorts a reply by part, and stores each part at once, so that an interrupted run loses nothing."""
        findings = dict(enumerate(self.locator.anchor(Finding(**dict(claim))) for claim in reply.findings))
        named = [self.locator.resolve(path) for path in reply.unreviewed]
        # "all files", "*" or a folder: where it is not clear what was left unread, any of it may have been.
        vague = any(path is None for path in named)
        read = [] if vague else [part for part in parts if part.file.path not in named]
        read_paths = {part.file.path for part in read}
        done = {}
        for part in read:
            # A finding elsewhere may stem from any of these parts, so it lasts as long as one of them does.
            own = {n: f for n, f in findings.items() if f.file == part.file.path or f.file not in read_paths}
            done[part] = PartResult(
                engine=record.engine,
                model=record.model,
                findings=own,
                positive_notes=reply.positive_notes,
                dismissed={it.fingerprint for it in self.memory.dismissed_in(part.file.path)},
            )
        duty.results |= done
        self.cache.put({duty.keys[part]: result for part, result in done.items()})
        if not read:
            duty.strays += findings.items()


def raised_by(duty: ReviewerWork, locator: Locator) -> list[Finding]:
    """A lens's findings where their code stands now, with source ids."""
    results = (duty.results[part] for part in duty.keys if part in duty.results)
    unique: dict[tuple[object, ...], tuple[int, Finding]] = {}
    for position, earlier in (
        *(item for result in results for item in result.findings.items()),
        *duty.strays,
    ):
        if finding := locator.follow(earlier):
            unique.setdefault(
                (finding.file, finding.lines, finding.title, finding.problem), (position, finding)
            )
    ordered = sorted(unique.values(), key=lambda item: (item[0], item[1].file, item[1].title))
    lens = duty.lens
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
    warnings = []
    for finding in findings:
        source = finding.sources[0]
        if finding.severity.at_least(Severity.MAJOR) and not finding.reasoning:
            warnings.append(f"{source} is {finding.severity} and gives no reasoning")
        if finding.agents == ["indirect"] and not finding.axis:
            warnings.append(f"{source} names no axis")
        if not finding.anchored:
            warnings.append(f"{source} names a file or quotes code that does not exist")
    return warnings
