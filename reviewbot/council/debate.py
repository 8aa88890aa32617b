"""`--debate`: the council examines each single-source or disputed blocker before the verdict."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack, nullcontext
from dataclasses import dataclass
from typing import Any

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Finding
from reviewbot.core.model import digest
from reviewbot.council import domains
from reviewbot.council.members import CHAIR, Council, Speaker, choose_council, for_council
from reviewbot.review.public.findings import verdict
from reviewbot.review.public.steps import (
    BatchItem,
    BatchJudge,
    CheckedRuling,
    JudgeTemplate,
    Ruling,
    case,
    surroundings,
)
from reviewbot.review.request import DebateContext, DebateResult
from reviewbot.runner.pool import engines
from reviewbot.runner.runner import Runner

# These parts of a case hold ids or line numbers, which change while the code does not.
_NOT_IN_CACHE_KEY = ("id", "also_reported_as", "lines", "code")


def is_debatable(finding: Finding) -> bool:
    doubted = len(finding.agents) < 2 or finding.confidence == "review" or finding.judgement == "uncertain"
    return finding.blocking and doubted and not finding.is_secret


async def debate(findings: Sequence[Finding], context: DebateContext) -> DebateResult:
    """Drops a finding only if a member refutes it and the chair agrees, each quoting code that exists.

    A task that fails stays in the runner's records, and so makes the review incomplete.
    """
    debated = {finding.sources[0]: finding for finding in findings if is_debatable(finding)}
    if not debated:
        return DebateResult(list(findings))
    config, runner, notes = context.config, context.runner, []
    async with AsyncExitStack() as stack:
        try:
            council_config = for_council(config, config.settings.timeout)
            pool = await stack.enter_async_context(engines(council_config, runner.pool.environ))
            runner = runner.with_pool(pool) if pool.choices else runner
        except ReviewbotError as error:
            cause = "; ".join(filter(None, [str(error), error.hint]))
            notes.append(f"In the debate, the review's engines stood in for the council's: {cause}")
        council = choose_council(runner.pool, "rebuttal")
        notes += [f"In the debate, {note}" for note in council.notes]
        rulings = await _Debate(runner, context, debated).run(council)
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

    runner: Runner
    context: DebateContext
    findings: dict[str, Finding]

    async def run(self, council: Council) -> dict[str, CheckedRuling[Ruling]]:
        """Returns the final ruling on each finding that got one: the chair's, if a member refuted it."""
        context = self.context
        domain = domains.choose("", "code-review", context.config.library)
        cases = {
            source: case(finding, context.locator) | {"comparator": finding.judgement_reason}
            for source, finding in self.findings.items()
        }
        by_member = await asyncio.gather(
            *(
                self._ask(member, "rebuttal", domain.perspective(member.label), cases)
                for member in council.members
            )
        )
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
        return unrefuted | await self._ask(council.chair, CHAIR, None, challenged)

    async def _ask(
        self, speaker: Speaker, role: str, perspective: str | None, cases: dict[str, dict[str, Any]]
    ) -> dict[str, CheckedRuling[Ruling]]:
        context = self.context
        judge = BatchJudge(
            runner=self.runner,
            cache=context.cache,
            locator=context.locator,
            role=role,
            backends=speaker.backends,
            template=JudgeTemplate(context.config, "council-debate", {"perspective": perspective}),
            ruling_type=Ruling,
        )
        # The refutation of a blocker may be in any file, so any edit to the change reopens the question.
        change = context.part_keys
        shared_key = digest(
            "debate", speaker.label, speaker.backends[0].identity, judge.template.render(), change
        )
        items = []
        for source, shown in cases.items():
            finding = self.findings[source]
            stable = {name: value for name, value in shown.items() if name not in _NOT_IN_CACHE_KEY}
            key = digest(shared_key, surroundings(finding, context.locator), stable)
            items.append(BatchItem(key, finding, shown, finding.sources))
        return await judge.rule(f"debate-{speaker.name}", items, nullcontext(context.workdir))
