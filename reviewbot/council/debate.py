"""`--debate`: a single-source or disputed blocker faces the council before the verdict."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reviewbot.core.findings import Finding, Lenient
from reviewbot.core.model import digest
from reviewbot.core.report import Dropped
from reviewbot.core.text import show_json
from reviewbot.council import domains
from reviewbot.council.seating import CHAIR, Speaker, seat
from reviewbot.masking.masker import MASK
from reviewbot.review import verdict
from reviewbot.review.cases import case
from reviewbot.review.comparator import BATCH
from reviewbot.review.evidence import evidence
from reviewbot.review.replies import Ruling
from reviewbot.review.setup import Setup
from reviewbot.runner.runner import Runner, Task


class Rulings(Lenient):
    verdicts: list[Ruling]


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
    seating, floor = seat(runner.roster, "rebuttal"), _Floor(runner, setup, workdir, tried)
    domain = domains.choose("", "code-review", setup.prompts.config.library)
    cases = {
        name: case(it, setup.locator, recheck=False, earlier=[]) | {"comparator": it.judgement_reason}
        for name, it in tried.items()
    }
    answers = await asyncio.gather(
        *(floor.ask(it, "rebuttal", domain.perspective(it.label), cases) for it in seating.members)
    )
    challenged = {
        name: told
        | {
            "rebuttals": [
                it[name].model_dump(exclude_none=True, exclude={"id"}) for it in answers if name in it
            ]
        }
        for name, told in cases.items()
        if any(floor.refutes(it.get(name), name) for it in answers)
    }
    ruled = await floor.ask(seating.chair, CHAIR, None, challenged)
    kept, dropped = [], []
    for finding in findings:
        name = finding.sources[0]
        if floor.refutes(ruled.get(name), name):
            dropped.append(
                verdict.drop(finding, f"refuted in debate: {ruled[name].reason or ruled[name].quote}")
            )
        elif name in ruled or (name not in challenged and any(name in it for it in answers)):
            word = ruled[name].reason if name in ruled and ruled[name].verdict != "rejected" else ""
            reason = " ".join(filter(None, [finding.judgement_reason, "It stood in debate.", word]))
            kept.append(finding.model_copy(update={"judgement_reason": reason}))
        else:
            kept.append(finding)
    return kept, dropped


@dataclass
class _Floor:
    runner: Runner
    setup: Setup
    workdir: Path
    # By source id.
    tried: dict[str, Finding]

    def refutes(self, ruling: Ruling | None, name: str) -> bool:
        if ruling is None or ruling.verdict != "rejected":
            return False
        return bool(evidence(self.setup.locator, ruling.file, ruling.quote, self.tried[name].file))

    def _prompt(self, perspective: str | None, cases: list[dict[str, Any]]) -> str:
        config = self.setup.prompts.config
        findings = show_json(cases)
        values = {"mask": MASK, "language": config.language, "perspective": perspective, "findings": findings}
        return self.runner.masker.mask_known(config.library.render("prompts/council-debate.md.j2", **values))

    async def ask(
        self, speaker: Speaker, role: str, perspective: str | None, cases: dict[str, dict[str, Any]]
    ) -> dict[str, Ruling]:
        # The refutation of a blocker may be in any file, so any edit to the change reopens the question.
        change = sorted(part.key for part in self.setup.plan.parts)
        asking = digest(
            "debate", speaker.label, speaker.seats[0].identity, self._prompt(perspective, []), change
        )
        keys = {name: digest(asking, told | {"id": None}) for name, told in cases.items()}
        known = self.setup.cache.get(keys.values(), Ruling)
        rulings = {name: known[key] for name, key in keys.items() if key in known}
        wanted = [name for name in cases if name not in rulings]

        async def ask(number: int, batch: list[str]) -> None:
            prompt = self._prompt(perspective, [cases[name] for name in batch])
            task = Task(f"debate-{speaker.name}-{number}", role, prompt, Rulings, speaker.seats, self.workdir)
            if reply := (await self.runner.run(task)).reply:
                given = {it.id.strip().upper(): it for it in reply.verdicts}
                answered = {name: given.get(name.upper(), Ruling(id=name)) for name in batch}
                self.setup.cache.put({keys[name]: ruling for name, ruling in answered.items()})
                rulings.update(answered)

        starts = range(0, len(wanted), BATCH)
        await asyncio.gather(*(ask(n, wanted[start : start + BATCH]) for n, start in enumerate(starts, 1)))
        return rulings
