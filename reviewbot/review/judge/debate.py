"""`--debate`: a panel examines each single-source or disputed blocker before the verdict."""

import asyncio
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reviewbot.core.findings import Finding
from reviewbot.core.model import digest
from reviewbot.core.report import Dropped
from reviewbot.review.judge.batch import BatchItem, BatchJudge, CheckedRuling, JudgeTemplate
from reviewbot.review.judge.cases import case, surroundings
from reviewbot.review.prepare.setup import Setup
from reviewbot.review.replies import Ruling
from reviewbot.review.request import DebatePanel, Debater
from reviewbot.review.result import verdict
from reviewbot.runner.runner import Runner

# These parts of a case hold ids or line numbers, which change while the code does not.
_NOT_IN_CACHE_KEY = ("id", "also_reported_as", "lines", "code")


@dataclass(frozen=True)
class DebateResult:
    """The findings that survived a debate, those that it refuted, and its notes for the report."""

    findings: list[Finding]
    refuted: list[Dropped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def is_debatable(finding: Finding) -> bool:
    doubted = len(finding.agents) < 2 or finding.confidence == "review" or finding.judgement == "uncertain"
    return finding.blocking and doubted and not finding.is_secret


async def debate(findings: Sequence[Finding], setup: Setup, runner: Runner) -> DebateResult:
    """Drops a finding only if a member refutes it and the chair agrees, each quoting code that exists.

    A task that fails stays in the runner's records, and so makes the review incomplete.
    """
    debated = {finding.sources[0]: finding for finding in findings if is_debatable(finding)}
    if not debated or not setup.request.debate or not setup.workdir:
        return DebateResult(list(findings))
    async with setup.request.debate(runner, setup.workspace.config) as panel:
        rulings = await _Debate(panel, setup, setup.workdir, debated).run()
    notes = [f"In the debate, {note}" for note in panel.notes]
    if unanswered := [finding.title for source, finding in debated.items() if source not in rulings]:
        notes.append(f"The debate gave no verdict on these, so they stay: {'; '.join(unanswered)}")
    kept, dropped = [], []
    for finding in findings:
        if not (final := rulings.get(finding.sources[0])):
            kept.append(finding)
        elif final.evidence:
            why = final.ruling.reason or final.ruling.quote
            dropped.append(verdict.drop(finding, f"refuted in debate: {why}"))
        else:
            why = "" if final.is_unproved else final.ruling.reason
            reason = " ".join(filter(None, [finding.judgement_reason, "It stood in debate.", why]))
            kept.append(finding.model_copy(update={"judgement_reason": reason}))
    return DebateResult(kept, dropped, notes)


@dataclass
class _Debate:
    """Asks the members and then the chair. Findings, cases and rulings are by source id."""

    panel: DebatePanel
    setup: Setup
    workdir: Path
    findings: dict[str, Finding]

    async def run(self) -> dict[str, CheckedRuling[Ruling]]:
        """Returns the final ruling on each finding that got one: the chair's, if a member refuted it."""
        cases = {
            source: case(finding, self.setup.locator) | {"comparator": finding.judgement_reason}
            for source, finding in self.findings.items()
        }
        by_member = await asyncio.gather(*(self._ask(member, cases) for member in self.panel.members))
        unrefuted: dict[str, CheckedRuling[Ruling]] = {}
        challenged = {}
        for source, shown in cases.items():
            answers = [rulings[source] for rulings in by_member if source in rulings]
            if any(answer.evidence for answer in answers):
                rebuttals = [
                    answer.ruling.model_dump(exclude_none=True, exclude={"id"}) for answer in answers
                ]
                challenged[source] = shown | {"rebuttals": rebuttals}
            elif answers:
                unrefuted[source] = CheckedRuling(ruling=Ruling(id=source))
        return unrefuted | await self._ask(self.panel.chair, challenged)

    async def _ask(
        self, debater: Debater, cases: dict[str, dict[str, Any]]
    ) -> dict[str, CheckedRuling[Ruling]]:
        setup = self.setup
        judge = BatchJudge(
            runner=self.panel.runner,
            cache=setup.cache,
            locator=setup.locator,
            role=debater.role,
            backends=debater.backends,
            template=JudgeTemplate(
                setup.workspace.config, "council-debate", {"perspective": debater.perspective}
            ),
            ruling_type=Ruling,
        )
        # The refutation of a blocker may be in any file, so any edit to the change reopens the question.
        change = setup.plan.part_keys
        shared_key = digest(
            "debate", debater.label, debater.backends[0].identity, judge.template.render(), change
        )
        items = []
        for source, shown in cases.items():
            finding = self.findings[source]
            stable = {name: value for name, value in shown.items() if name not in _NOT_IN_CACHE_KEY}
            key = digest(shared_key, surroundings(finding, setup.locator), stable)
            items.append(BatchItem(key, finding, shown, finding.sources))
        return await judge.rule(f"debate-{debater.name}", items, nullcontext(self.workdir))
