"""`--debate`: a single-source or disputed blocker faces the council before the verdict."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Finding, Lenient
from reviewbot.core.model import Model, digest
from reviewbot.core.report import Dropped
from reviewbot.core.text import MASK, show_json
from reviewbot.council import domains
from reviewbot.council.members import CHAIR, Speaker, for_council, seat
from reviewbot.review.judge.cases import case
from reviewbot.review.judge.comparator import BATCH
from reviewbot.review.locate.anchor import Place
from reviewbot.review.locate.evidence import evidence
from reviewbot.review.prepare.setup import Setup
from reviewbot.review.replies import Ruling
from reviewbot.review.result import verdict
from reviewbot.runner.roster import engines
from reviewbot.runner.runner import Runner, Task

# These parts of a case hold ids or line numbers, which change while the code does not.
_NUMBERED = ("id", "also_reported_as", "lines", "code")


class Rulings(Lenient):
    verdicts: list[Ruling]


class Heard(Model):
    ruling: Ruling
    # Set for a rejection that counts: a digest of the code that it rests on.
    evidence: str | None = None


def is_debatable(finding: Finding) -> bool:
    doubted = len(finding.agents) < 2 or finding.confidence == "review" or finding.judgement == "uncertain"
    return finding.blocking and doubted and not finding.is_secret


async def debate(
    findings: Sequence[Finding], runner: Runner, setup: Setup, workdir: Path
) -> tuple[list[Finding], list[Dropped]]:
    """A finding falls only if a member refutes it and the chair agrees, each quoting code that exists.

    A task that fails stays in the runner's records, and so makes the review incomplete.
    """
    tried = {it.sources[0]: it for it in findings if is_debatable(it)}
    if not tried:
        return list(findings), []
    config = setup.prompts.config
    async with AsyncExitStack() as held:
        try:
            council = for_council(config, config.settings.timeout)
            roster = await held.enter_async_context(engines(council, runner.roster.environ))
            runner = runner.with_roster(roster) if roster.choices else runner
        except ReviewbotError as error:
            cause = "; ".join(filter(None, [str(error), error.hint]))
            setup.notes.append(f"In the debate, the review's engines stood in for the council's: {cause}")
        heard = await _Floor(runner, setup, workdir, tried).hold()
    if unheard := [it.title for name, it in tried.items() if name not in heard]:
        setup.notes.append(f"The debate gave no verdict on these, so they stay: {'; '.join(unheard)}")
    kept, dropped = [], []
    for finding in findings:
        if not (last := heard.get(finding.sources[0])):
            kept.append(finding)
        elif last.evidence:
            why = last.ruling.reason or last.ruling.quote
            dropped.append(verdict.drop(finding, f"refuted in debate: {why}"))
        else:
            word = last.ruling.reason if last.ruling.verdict != "rejected" else ""
            reason = " ".join(filter(None, [finding.judgement_reason, "It stood in debate.", word]))
            kept.append(finding.model_copy(update={"judgement_reason": reason}))
    return kept, dropped


@dataclass
class _Floor:
    runner: Runner
    setup: Setup
    workdir: Path
    # By source id.
    tried: dict[str, Finding]

    async def hold(self) -> dict[str, Heard]:
        """The last word on each finding: the chair's where a member refuted it. Some may have none."""
        setup, seating = self.setup, seat(self.runner.roster, "rebuttal")
        setup.notes.extend(f"In the debate, {note}" for note in seating.notes)
        domain = domains.choose("", "code-review", setup.prompts.config.library)
        cases = {
            name: case(it, setup.locator, recheck=False, earlier=[]) | {"comparator": it.judgement_reason}
            for name, it in self.tried.items()
        }
        answers = await asyncio.gather(
            *(self._ask(it, "rebuttal", domain.perspective(it.label), cases) for it in seating.members)
        )
        unrefuted, challenged = {}, {}
        for name, told in cases.items():
            said = [it[name] for it in answers if name in it]
            if any(it.evidence for it in said):
                rebuttals = [it.ruling.model_dump(exclude_none=True, exclude={"id"}) for it in said]
                challenged[name] = told | {"rebuttals": rebuttals}
            elif said:
                unrefuted[name] = Heard(ruling=Ruling(id=name))
        return unrefuted | await self._ask(seating.chair, CHAIR, None, challenged)

    def _weighed(self, name: str, ruling: Ruling) -> Heard:
        if ruling.verdict != "rejected":
            return Heard(ruling=ruling)
        found = evidence(self.setup.locator, ruling.file, ruling.quote, self.tried[name].file)
        return Heard(ruling=ruling, evidence=found)

    def _key(self, asking: str, name: str, told: dict[str, Any]) -> str:
        finding, locator = self.tried[name], self.setup.locator
        placed = finding.anchored and finding.span
        code = locator.surroundings(finding.file, Place(finding.side, finding.span)) if placed else None
        return digest(asking, code, {key: value for key, value in told.items() if key not in _NUMBERED})

    def _prompt(self, perspective: str | None, cases: list[dict[str, Any]]) -> str:
        config = self.setup.prompts.config
        findings = show_json(cases)
        values = {"mask": MASK, "language": config.language, "perspective": perspective, "findings": findings}
        return config.library.render("prompts/council-debate.md.j2", **values)

    async def _ask(
        self, speaker: Speaker, role: str, perspective: str | None, cases: dict[str, dict[str, Any]]
    ) -> dict[str, Heard]:
        # The refutation of a blocker may be in any file, so any edit to the change reopens the question.
        change = sorted(part.key for part in self.setup.plan.parts)
        asking = digest(
            "debate", speaker.label, speaker.seats[0].identity, self._prompt(perspective, []), change
        )
        keys = {name: self._key(asking, name, told) for name, told in cases.items()}
        known = self.setup.cache.get(keys.values(), Heard)
        heard = {
            name: it
            for name, key in keys.items()
            if (it := known.get(key)) and it == self._weighed(name, it.ruling)
        }
        wanted = [name for name in cases if name not in heard]

        async def ask(number: int, batch: list[str]) -> None:
            prompt = self._prompt(perspective, [cases[name] for name in batch])
            task = Task(
                f"debate-{speaker.name}-{number}",
                role,
                prompt,
                Rulings,
                speaker.seats,
                self.workdir,
                premasked=True,
            )
            reply = (await self.runner.run(task)).reply or Rulings(verdicts=[])
            for name in batch:
                ids = {source.upper() for source in self.tried[name].sources}
                if given := [it for it in reply.verdicts if it.id.strip().upper() in ids]:
                    # Answered under two of its ids, it is rejected only if both say so.
                    heard[name] = self._weighed(name, min(given, key=lambda it: it.verdict == "rejected"))
            self.setup.cache.put({keys[name]: heard[name] for name in batch if name in heard})

        starts = range(0, len(wanted), BATCH)
        await asyncio.gather(*(ask(n, wanted[start : start + BATCH]) for n, start in enumerate(starts, 1)))
        return heard
