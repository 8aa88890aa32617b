"""The comparator of a change. It also sees the change, rates each finding and explains those to be shown."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

from reviewbot.config.load import Config
from reviewbot.core.findings import Finding, Severity
from reviewbot.core.text import one_line
from reviewbot.review.judge.batch import BatchItem, CheckedRuling, JudgeTemplate, Reply, in_batches
from reviewbot.review.judge.cases import case
from reviewbot.review.judge.comparator import ROLE, Comparator, comparator_template
from reviewbot.review.judge.comparison import StoredRuling, by_place, mistakes, ruled
from reviewbot.review.match.grouping import merge
from reviewbot.review.overview.writer import OverviewWriter
from reviewbot.review.prepare.guidelines import Guideline, merged
from reviewbot.review.prepare.shards import SHARD_BYTES, Part, conventions_of
from reviewbot.review.replies import RatedOverviewReply, RatedReply, RatedRuling
from reviewbot.review.result.calibrate import calibrate
from reviewbot.review.result.ratings import HARMFUL, NOTABLE
from reviewbot.runner.runner import Task

# Most findings take one short line of the reply, so a call can rate more than it could verify.
_BATCH_SIZE = 50
# With fewer ratings than this, no pattern in them shows that they are wrong.
_ENOUGH_TO_DOUBT = 3


def rating_template(config: Config, changed: Sequence[str], focus: str) -> JudgeTemplate:
    settings = config.settings
    return comparator_template(
        config,
        changed,
        rates=True,
        focus=one_line(focus),
        harmful=HARMFUL,
        notable=NOTABLE,
        all_may_block=settings.strict or not settings.block_on.at_least(Severity.MAJOR),
    )


@dataclass(kw_only=True)
class RatingComparator(Comparator):
    """A comparator that weighs the findings of a change against each other."""

    parts: Sequence[Part]
    overview: OverviewWriter
    batch_size: int = _BATCH_SIZE
    reply_type: type[RatedReply] = field(default=RatedReply, init=False)

    async def ask(
        self, task: Task[Reply], batch: Sequence[BatchItem]
    ) -> tuple[Reply | None, dict[str, CheckedRuling[RatedRuling]]]:
        """Also asks for the overview, where the reviewers have each described only a part of the change."""
        if request := self.overview.comparator_request():
            task = replace(task, prompt=task.prompt + request, reply=cast(type[Reply], RatedOverviewReply))
        reply, rulings = await super().ask(task, batch)
        if isinstance(reply, RatedReply):
            self.overview.read_comparator(reply, was_asked=bool(request))
        return reply, rulings

    def _prompt_values(self, batch: Sequence[Finding], *, is_first_look: bool) -> dict[str, Any]:
        """Adds the parts of the change that have findings, and on a first look as many others as fit."""
        files, room, shown = {finding.file for finding in batch}, SHARD_BYTES, set()
        for part in sorted(self.parts, key=lambda part: (part.file.path not in files, part.size)):
            if part.size <= room and (is_first_look or part.file.path in files):
                shown.add(part)
                room -= part.size
        listed = [part for part in self.parts if part in shown]
        whole = {part.file.path for part in shown} - {p.file.path for p in self.parts if p not in shown}
        guidelines = merged(rule for part in listed if part.file.path in files for rule in part.guidelines)
        guidelines += [
            Guideline(f"{one.name} (for {one.scope})", f"Reviews must raise any breach of this: {one.text}")
            for one in conventions_of(part for part in self.parts if part.file.path in files)
        ]
        return {"listings": [part.text for part in listed], "guidelines": guidelines, "listed": whole}

    def _screen(self, findings: dict[str, Finding], answers: dict[str, StoredRuling]) -> None:
        """Removes a reply's ratings if they would unblock a finding and cannot be meant as asked."""
        rated = [(findings[key], one.ruling) for key, one in answers.items() if not one.ruling.clears]
        if is_implausible([(finding.severity, ruling) for finding, ruling in rated]):
            for answer in answers.values():
                answer.ruling.harm = answer.ruling.attention = None
                answer.implausible = True

    def _join(self, group: Sequence[Finding]) -> list[Finding]:
        return by_place(group)

    async def _complete(self, findings: dict[str, Finding]) -> None:
        """Asks again about the harmful findings that the comparator has just left without an explanation."""
        standing = {
            key: ruled(finding, self._rulings[key], self.locator)
            for key, finding in findings.items()
            if key in self._rulings and not self._rulings[key].evidence
        }
        items = []
        for keys in mistakes(standing, self._rulings):
            whole = merge([standing[key] for key in keys])
            key = next(key for key in keys if standing[key].sources[0] == whole.sources[0])
            if key in self._asked and self._lacks_explanation(whole):
                shown = case(whole, self.locator) | {"harm": whole.harm, "explain": True}
                items.append(BatchItem(key, whole, shown, whole.sources))
        batches = enumerate(in_batches(items, self.batch_size), 1)
        await asyncio.gather(*(self._explain(number, batch) for number, batch in batches))

    def _lacks_explanation(self, finding: Finding) -> bool:
        if finding.harm is None or not finding.is_brief or self._is_explained(finding):
            return False
        return calibrate(finding, existed_at_base=True).severity.at_least(Severity.MAJOR)

    async def _explain(self, number: int, items: Sequence[BatchItem]) -> None:
        prompt = self.template.render([item.case for item in items], explains_only=True)
        name = f"{ROLE}-explain-{number}"
        _, answers = await self.ask(
            Task(name, ROLE, prompt, RatedReply, self.backends, self.workdir, premasked=True), items
        )
        for item in items:
            if answer := answers.get(item.ids[0]):
                self._rulings[item.cache_key].ruling.explanation = answer.ruling.explanation
        self.cache.put({item.cache_key: self._rulings[item.cache_key] for item in items})


def is_implausible(rated: Sequence[tuple[Severity, RatedRuling]]) -> bool:
    """Whether ratings that lower a major finding are all alike, on a scale to ten, or the wrong way round."""
    pairs = [(severity, one.harm, one.attention) for severity, one in rated if one.harm is not None]
    severe = [harm for severity, harm, _ in pairs if severity.at_least(Severity.MAJOR)]
    slight = [harm for severity, harm, _ in pairs if not severity.at_least(Severity.MAJOR)]
    if len(pairs) < _ENOUGH_TO_DOUBT or min(severe, default=HARMFUL) >= HARMFUL:
        return False
    are_alike = len({(harm, attention) for _, harm, attention in pairs}) == 1
    are_out_of_ten = all(max(harm, attention or 0) <= 10 for _, harm, attention in pairs)
    are_reversed = bool(slight) and max(severe) < HARMFUL <= min(slight)
    return are_alike or are_out_of_ten or are_reversed
