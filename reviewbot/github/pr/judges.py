"""The agents that follow a pull request up. Each is fresh, and is held to code that really exists."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

from reviewbot.analysis.symbols import symbol_at
from reviewbot.core.findings import Finding, Lenient
from reviewbot.core.model import digest
from reviewbot.core.text import MASK, plural, show_json, squeeze
from reviewbot.git.snapshot import snapshot
from reviewbot.review.judge.cases import case
from reviewbot.review.locate.anchor import Locator
from reviewbot.review.locate.evidence import evidence
from reviewbot.review.locate.file_lines import FileLines
from reviewbot.review.prepare.prompts import quoted
from reviewbot.review.prepare.setup import locator_of
from reviewbot.runner.runner import Runner, Task
from reviewbot.storage.cache import Cache
from reviewbot.workspace.workspace import Workspace

BATCH = 10
_REPORT = 12_000


class Ruling(Lenient):
    id: str
    reason: str = ""
    file: str | None = None
    quote: str | None = None


class Fix(Ruling):
    fixed: bool


class Rebuttal(Ruling):
    accepted: bool
    restates_concern: bool = False
    disproves_with_code: bool = False
    weighs_alternative: bool = False


class Exposure(Ruling):
    exposed: bool


R = TypeVar("R", bound=Ruling)


class Rulings(Lenient, Generic[R]):
    verdicts: list[R]


def _same_function(stored: Finding, now: Finding) -> bool:
    """0.1.0 stored some names without their prefix, and missed some altogether."""
    if not stored.symbol:
        return not now.symbol or stored.lines == now.lines
    return f".{now.symbol or ''}".endswith(f".{stored.symbol}")


@dataclass
class Judges:
    """Rulings come by fingerprint. A finding that got none is missing: see `shortfalls` and `unproved`."""

    workspace: Workspace
    runner: Runner
    cache: Cache
    shortfalls: list[str] = field(default_factory=list)
    # A fix was claimed on code that does not exist. It may be real all the same, so the next run asks again.
    unproved: bool = False

    @cached_property
    def locator(self) -> Locator:
        return locator_of(self.workspace)

    async def fixes(self, findings: Sequence[Finding]) -> dict[str, Fix]:
        asked = {it.fingerprint: it for it in findings}

        def holds(name: str, ruling: Fix) -> bool:
            return not ruling.fixed or self._shows_fix(ruling, asked[name])

        cases = {name: self._told(it) for name, it in asked.items()}
        rulings = await self._ask("fix_check", Fix, cases, BATCH, holds)
        proved = {name: ruling for name, ruling in rulings.items() if holds(name, ruling)}
        self.unproved |= len(proved) < len(rulings)
        return proved

    async def rebuttals(
        self, disputes: Sequence[tuple[Finding, list[dict[str, str]]]], report: str
    ) -> dict[str, Rebuttal]:
        """Each dispute is a finding and what was said about it. A quote that is not real code is removed."""
        cases = {it.fingerprint: self._told(it) | {"discussion": said} for it, said in disputes}
        report = quoted(self.workspace.masker.mask(report), _REPORT) if cases else ""
        rulings = await self._ask("reply_check", Rebuttal, cases, 1, report=report)
        for finding, _ in disputes:
            if (ruling := rulings.get(finding.fingerprint)) and not self._is_real(ruling, finding):
                ruling.quote = None
        return rulings

    async def exposures(self, findings: Sequence[Finding], commits: str) -> dict[str, Exposure]:
        cases = {it.fingerprint: self._told(it) for it in findings}
        return await self._ask("exposure", Exposure, cases, BATCH, commits=commits)

    def _is_real(self, ruling: Ruling, finding: Finding) -> bool:
        """Also gives the ruling the file's real path."""
        ruling.file = self.locator.resolve(ruling.file or finding.file)
        return bool(ruling.file and evidence(self.locator, ruling.file, ruling.quote, finding.file))

    def _shows_fix(self, ruling: Fix, finding: Finding) -> bool:
        """By new code that it quotes, or by the offending code being gone."""
        if squeeze(ruling.quote or "") not in squeeze(finding.quote or ""):
            return self._is_real(ruling, finding)
        ruling.quote = None
        return self.is_gone(finding)

    def is_gone(self, finding: Finding) -> bool:
        if finding.quote:
            return self._located(finding) is None
        return finding.file not in self.locator.changed

    def follow(self, finding: Finding) -> Finding | None:
        """Where its code stands now, on the lines that GitHub counts."""
        now = self._located(finding)
        return now and FileLines(self.workspace.head.tree).in_file(now)

    def _located(self, finding: Finding) -> Finding | None:
        """Where its code stands now. The same text, in another function that already had it, is not that."""
        locator = self.locator
        now = locator.follow(finding)
        if now and finding.quote and now.side == "new" and not _same_function(finding, now):
            old = locator.finder(now.file, "old")
            had_it = {symbol_at(now.file, old.text, span.start) for span in old.exactly(finding.quote)}
            return None if now.symbol in had_it and locator.existed_at_base(now) else now
        return now

    def _told(self, finding: Finding) -> dict[str, Any]:
        now = self._located(finding)
        shown = (now or finding).model_copy(update={"sources": [finding.fingerprint], "anchored": bool(now)})
        return case(shown, self.locator, recheck=False, earlier=[]) | {
            "recommendation": finding.recommendation
        }

    async def _ask(
        self,
        role: str,
        model: type[R],
        cases: Mapping[str, dict[str, Any]],
        size: int,
        worth_keeping: Callable[[str, R], bool] = lambda name, ruling: True,
        /,
        **context: str,
    ) -> dict[str, R]:
        roster, workspace = self.runner.roster, self.workspace
        if not cases or not (seats := roster.seats(role, "strong", prefer="claude")):
            return {}
        tree = workspace.repo.text("rev-parse", f"{workspace.target.head}^{{tree}}")
        asking = (self._prompt(role, [], context), tree, seats[0].identity)
        keys = {name: digest(*asking, told) for name, told in cases.items()}
        known = self.cache.get(keys.values(), model)
        rulings = {name: known[key] for name, key in keys.items() if key in known}
        wanted = [name for name in cases if name not in rulings]
        batches = [wanted[start : start + size] for start in range(0, len(wanted), size)]
        errors: set[str] = set()

        async def ask(task: Task[Rulings[R]], batch: list[str]) -> None:
            outcome = await self.runner.run(task)
            verdicts = outcome.reply.verdicts if outcome.reply else []
            alone = len(batch) == len(verdicts) == 1  # Then a miscopied id leaves no doubt.
            given = {batch[0] if alone else it.id.strip(): it for it in verdicts}
            answered = {name: given[name] for name in batch if name in given}
            self.cache.put(
                {keys[name]: it for name, it in answered.items() if worth_keeping(name, it.model_copy())}
            )
            rulings.update(answered)
            if len(answered) < len(batch):
                errors.add(outcome.record.error or "the agent gave no verdict")

        if batches:
            reply = Rulings[model]  # type: ignore[valid-type]
            with snapshot(workspace.head.tree, workspace.masker) as workdir:
                work = []
                for number, batch in enumerate(batches, 1):
                    prompt = self._prompt(role, [cases[name] for name in batch], context)
                    work.append(
                        ask(
                            Task(f"{role}-{number}", role, prompt, reply, seats, workdir, premasked=True),
                            batch,
                        )
                    )
                await asyncio.gather(*work)
        if errors:
            left = plural(len(cases) - len(rulings), "finding")
            self.shortfalls.append(f"{role} failed for {left}: {'; '.join(sorted(errors))}")
        return rulings

    def _prompt(self, role: str, cases: list[dict[str, Any]], context: Mapping[str, str]) -> str:
        config = self.workspace.config
        return config.library.render(
            f"prompts/{role}.md.j2",
            mask=MASK,
            language=config.language,
            strict=config.settings.strict,
            findings=show_json(cases),
            **context,
        )
