"""Asks which findings come under which "stop raising" conventions, for a review or for a trial in `learn`.

No reviewer or comparator sees these conventions, and this judge sees no protected finding. So nothing that a
convention says can hide such a finding, or lower its ratings.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, Field

from reviewbot.analysis.conventions.document import Convention
from reviewbot.config.load import Config
from reviewbot.core.findings import Finding, Lenient
from reviewbot.core.model import Model, digest
from reviewbot.core.report import CONVENTIONS_ROLE
from reviewbot.review.judge.batch import BATCH_SIZE, JudgeTemplate, in_batches, judge_backends
from reviewbot.runner.runner import Runner, Task
from reviewbot.storage.cache import Cache


class _Match(Lenient):
    id: str
    convention: str = Field("", validation_alias=AliasChoices("convention", "name"))


class _Reply(Lenient):
    matches: list[_Match]


class _Answer(Model):
    applies: bool = False


@dataclass
class ConventionJudge:
    """Matches findings with conventions. Each answer is cached, so that a finding's tier does not flap."""

    config: Config
    runner: Runner
    cache: Cache
    workdir: Path
    # A digest of the change under review. It is empty in a trial, whose findings are about earlier code.
    change: str = ""
    # Why calls failed. A finding whose call failed matches no convention.
    errors: set[str] = field(default_factory=set, init=False)

    async def match(
        self, conventions: Sequence[Convention], findings: Sequence[Finding]
    ) -> list[list[Convention]]:
        """Returns, for each finding, the conventions that it comes under."""
        offered = [
            {self._key(one, finding): one for one in conventions if one.may_fold(finding)}
            for finding in findings
        ]
        answers = self.cache.get([key for own in offered for key in own], _Answer)
        asked = [pair for pair in zip(findings, offered, strict=True) if pair[1].keys() - answers.keys()]
        batches = enumerate(in_batches(asked, BATCH_SIZE), 1)
        for new in await asyncio.gather(*(self._ask(number, batch) for number, batch in batches)):
            self.cache.put(new)
            answers = new | answers
        return [[one for key, one in own.items() if answers.get(key, _Answer()).applies] for own in offered]

    def _key(self, convention: Convention, finding: Finding) -> str:
        source = self.config.library.text(f"templates/prompts/{CONVENTIONS_ROLE}.md.j2")
        engine = judge_backends(self.runner.pool, CONVENTIONS_ROLE)[0].identity
        code = finding.snippet.lines if finding.snippet else None
        places = [(one.file, one.quote, one.title, one.problem) for one in finding.each_place()]
        # An edit to any file may end a convention's reason, so any edit reopens the question on a blocker.
        change = self.change if finding.blocking else ""
        return digest(source, engine, convention.text, convention.reason, places, code, change)

    async def _ask(
        self, number: int, batch: Sequence[tuple[Finding, dict[str, Convention]]]
    ) -> dict[str, _Answer]:
        cases = [_case(f"F{index}", *pair) for index, pair in enumerate(batch, 1)]
        shown = {one.name: dict(one) for _, own in batch for one in own.values()}
        prompt = JudgeTemplate(self.config, CONVENTIONS_ROLE).render(
            cases, conventions=list(shown.values()), is_trial=not self.change
        )
        name = f"{CONVENTIONS_ROLE}-{number}"
        backends = judge_backends(self.runner.pool, CONVENTIONS_ROLE)
        outcome = await self.runner.run(Task(name, CONVENTIONS_ROLE, prompt, _Reply, backends, self.workdir))
        if outcome.reply is None:
            self.errors.add(outcome.record.error or "the agent gave no answer")
            return {}
        matched = {(_spelled(match.id), _spelled(match.convention)) for match in outcome.reply.matches}
        return {
            key: _Answer(applies=(_spelled(case["id"]), _spelled(one.name)) in matched)
            for case, (_, own) in zip(cases, batch, strict=True)
            for key, one in own.items()
        }


def _spelled(name: str) -> str:
    return name.strip(" `\"'").lower()


def _case(name: str, finding: Finding, offered: dict[str, Convention]) -> dict[str, Any]:
    case = {
        "id": name,
        **finding.model_dump(include={"file", "lines", "symbol", "title", "problem", "quote"}),
        "code": finding.snippet and finding.snippet.lines,
        "other_places": [{"place": place.place, "quote": place.quote} for place in finding.other_places],
        "conventions": [one.name for one in offered.values()],
    }
    return {key: value for key, value in case.items() if value}
