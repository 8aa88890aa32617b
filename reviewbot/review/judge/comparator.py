"""Has an agent confirm or refute each finding, join duplicates and name themes."""

import asyncio
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from reviewbot import __version__
from reviewbot.config.load import Config
from reviewbot.core.findings import NO_MATCH, Finding, Severity
from reviewbot.core.model import digest
from reviewbot.review.judge.batch import (
    BatchItem,
    BatchJudge,
    CheckedRuling,
    JudgeTemplate,
    in_batches,
    judge_backends,
)
from reviewbot.review.judge.cases import case, surroundings
from reviewbot.review.judge.comparison import Comparison, StoredRuling, mistakes, ruled, themes_of
from reviewbot.review.match.grouping import members_of, merge
from reviewbot.review.match.identity import KnownFindings
from reviewbot.review.match.similarity import terms
from reviewbot.review.prepare.prompts import brief, listed_paths
from reviewbot.review.replies import ComparatorReply, RatedReply, RatedRuling
from reviewbot.review.result.calibrate import blocks, is_severe
from reviewbot.review.result.ratings import by_harm
from reviewbot.runner.pool import Backend, EnginePool
from reviewbot.runner.replies import InvalidReplyError
from reviewbot.runner.runner import Task

ROLE = "comparator"
_OTHERS_SHOWN = 60
_BLANK = {"settled": (), "listings": (), "guidelines": (), "rates": False, "explains_only": False}
_BLANK |= {"focus": ""}
# An unfinished reviewer may still need its call, a retry, a second look and a batch for its findings.
_CALLS_PER_REVIEWER = 4
_IMPLAUSIBLE = "The comparator's ratings were alike, reversed or on another scale, so they were not used."


def backends(pool: EnginePool) -> list[Backend]:
    return judge_backends(pool, ROLE)


def comparator_template(
    config: Config, changed: Sequence[str] = (), name: str = ROLE, **values: object
) -> JudgeTemplate:
    """Returns the comparator's template, or the template `name` that includes it, for the changed paths."""
    return JudgeTemplate(config, name, {"changed": listed_paths(changed), **_BLANK, **values})


def comparator_prompt(
    template: JudgeTemplate, cases: Sequence[dict[str, Any]], others: Sequence[Finding], **values: object
) -> str:
    """Renders a batch's prompt. It lists the `others`, from outside the batch, to reveal duplicates."""
    settled = [f"{other.sources[0]} {brief(other)}" for other in others]
    return template.render(cases, settled=settled, **values)


def edition_of(template: JudgeTemplate) -> str:
    """Returns a digest that changes whenever the comparator's instructions do."""
    # A blank prompt shows the included templates but not the conditional parts, so the source counts too.
    source = template.config.library.text(f"templates/prompts/{ROLE}.md.j2")
    return digest(__version__, source, template.render(changed="", focus=""))


@dataclass
class Comparator(BatchJudge[RatedRuling]):
    """Rules on one review's findings. `start` can send some ahead, and `compare` finishes the work."""

    memory: KnownFindings
    workdir: Path
    # This is a digest of the whole change.
    change: str
    # A comparator that has no code to verify against only joins duplicates and names themes.
    verifies: bool = True
    # Each call sees this many findings outside its batch, to find duplicates among them.
    others_shown: int = _OTHERS_SHOWN
    # Cached rulings are shared among runs of one edition. The default is `edition_of(template)`.
    edition: str = ""
    role: str = field(default=ROLE, init=False)
    ruling_type: type[RatedRuling] = field(default=RatedRuling, init=False)
    reply_type: type[RatedReply] = field(default=ComparatorReply, init=False)
    backends: Sequence[Backend] = field(init=False)
    _carried: Collection[str] = field(default=(), init=False)
    _rulings: dict[str, StoredRuling] = field(default_factory=dict, init=False)
    _asked: set[str] = field(default_factory=set, init=False)
    _calls: list[asyncio.Task[dict[str, StoredRuling]]] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        self.backends = backends(self.runner.pool)

    async def compare(self, findings: Sequence[Finding], carried: Collection[str] = ()) -> Comparison:
        """Judges the findings. `carried` holds the source ids of those that only an earlier review raised."""
        self._carried = carried
        by_key = self.start(findings)
        carried_keys = self._carried_keys(by_key)
        for answers in await asyncio.gather(*self._calls):
            # A missing verdict reads as `uncertain`, which would close a carried blocker, so it is left out.
            self._rulings |= {
                key: answer for key, answer in answers.items() if answer.answered or key not in carried_keys
            }
        await self._complete(by_key)
        result = self._apply(by_key)
        if self._calls:
            tally = Counter(str(finding.judgement) for finding in (*result.findings, *result.rejected))
            counts = {word: tally[word] for word in ("confirmed", "rejected", "uncertain")}
            self.runner.events.emit("comparator_end", **counts)
        return result

    def start(self, findings: Sequence[Finding], *, early: int = 0, reviewers: int = 0) -> dict[str, Finding]:
        """Starts calls for the findings that still need a ruling. Returns all the findings by cache key.

        While `reviewers` are still at work, a call starts only if at least `early` findings need one.
        """
        edition = (self.edition or edition_of(self.template), self.backends[0].identity)
        by_key: dict[str, Finding] = {}
        for finding in findings:
            key = self._key(finding, edition)
            by_key[digest(key, len(by_key)) if key in by_key else key] = finding
        cached = self.cache.get(by_key.keys() - self._asked, StoredRuling)
        recognised = dict(zip(by_key, self.memory.recognise(findings), strict=True))
        carried_keys = self._carried_keys(by_key)
        for key, stored in cached.items():
            is_open_question = key in carried_keys and (not stored.answered or stored.is_unproved)
            if not is_open_question and self._is_current(stored, by_key[key], recognised[key]):
                self._rulings[key] = stored
        settled = self._rulings.keys() | self._asked
        asked = [key for key, finding in by_key.items() if key not in settled and finding.is_refutable]
        batches = in_batches(asked, self.batch_size)
        if asked and (not early or (len(asked) >= early and self._has_room(len(batches), reviewers))):
            self.runner.events.emit("comparator_start", findings=len(asked))
            self._asked.update(asked)
            rechecks = carried_keys | cached.keys()
            alone = len(batches) == 1 and not self._calls and not early
            is_first_look = alone and not rechecks
            for batch in batches:
                name = ROLE if alone else f"{ROLE}-{len(self._calls) + 1}"
                self._calls.append(
                    asyncio.create_task(self._ask(name, batch, by_key, rechecks, is_first_look))
                )
        return by_key

    def _has_room(self, calls: int, reviewers: int) -> bool:
        """Whether the budget allows these early calls and still covers the work that has to follow."""
        running = sum(not call.done() for call in self._calls)
        return self.runner.budget.can_spare(calls + running + reviewers * _CALLS_PER_REVIEWER)

    def cancel(self) -> None:
        for call in self._calls:
            call.cancel()

    def _carried_keys(self, by_key: dict[str, Finding]) -> set[str]:
        return {key for key, finding in by_key.items() if finding.sources[0] in self._carried}

    def _key(self, finding: Finding, edition: tuple[str, str]) -> str:
        code = surroundings(finding, self.locator)
        claims = sorted((member.title, member.problem) for member in members_of(finding))
        return digest(ROLE, edition, finding.file, finding.quote, code, claims, finding.excuse)

    def _is_current(self, stored: StoredRuling, finding: Finding, recognised: Finding) -> bool:
        """Whether a cached ruling still applies. `recognised` is the finding as earlier reviews know it."""
        if stored.evidence:
            return stored.evidence == self.check(stored.ruling, finding).evidence
        if self.memory.new_possible_matches(finding).difference(stored.earlier):
            return False
        # The fix for a blocker may be in any file, so any edit to the change reopens the question.
        fix_now = finding.scope == "fix_now" or not self.locator.existed_at_base(finding)
        is_open = any(account.blocking for account in self.memory.accounts_of(recognised.fingerprint))
        severity = by_harm(ruled(finding, stored, self.locator), finding.severity, is_open=is_open)
        rated = finding.model_copy(update={"severity": severity or finding.severity})
        may_block = fix_now and is_severe(rated, self.template.config.settings)
        return stored.change == self.change or bool(recognised.dismissal) or not may_block

    def _awaits_verdict(self, finding: Finding) -> bool:
        """Whether the finding blocks only once it is confirmed, as an uncertain rule's finding does."""
        settings = self.template.config.settings
        confirmed = finding.model_copy(update={"judgement": "confirmed"})
        return self.verifies and blocks(confirmed, settings) and not blocks(finding, settings)

    async def _ask(
        self,
        name: str,
        batch: Sequence[str],
        by_key: dict[str, Finding],
        rechecks: set[str],
        is_first_look: bool,
    ) -> dict[str, StoredRuling]:
        """Asks about one batch, and caches each ruling with the duplicates and themes that concern it."""
        earlier = {key: self.memory.possible_matches(by_key[key]) for key in batch}
        fresh = [by_key[key] for key in batch if key not in rechecks]
        values = self._prompt_values(fresh, is_first_look=is_first_look)
        items = []
        for key in batch:
            finding = by_key[key]
            with_code = finding.file not in values["listed"] or self.locator.existed_at_base(finding)
            shown = case(
                finding, self.locator, recheck=key in rechecks, earlier=earlier[key], with_code=with_code
            )
            shown |= {"explained": True} if self._is_explained(finding) else {}
            items.append(BatchItem(key, finding, shown, finding.sources))
        others = self._others(batch, by_key)
        prompt = comparator_prompt(self.template, [item.case for item in items], others, **values)
        check = partial(self._require_verdicts, items, rechecks)
        task = Task(
            name, ROLE, prompt, self.reply_type, self.backends, self.workdir, check=check, premasked=True
        )
        reply, rulings = await self.ask(task, items)
        if reply is None:
            return {}
        key_of = {source.upper(): key for key, finding in by_key.items() for source in finding.sources}

        def keys(ids: list[str]) -> list[str]:
            return [key_of[source] for written in ids if (source := written.strip().upper()) in key_of]

        answers = {}
        for key in batch:
            checked = rulings.get(by_key[key].sources[0]) or CheckedRuling(ruling=RatedRuling(id=""))
            offered = [known.fingerprint for known in earlier[key]]
            if not offered or checked.ruling.same_as not in (NO_MATCH, *offered):
                checked.ruling.same_as = None
            answers[key] = StoredRuling(
                **dict(checked),
                change=self.change,
                earlier=offered,
                duplicates=[other for ids in reply.duplicates if key in keys(ids) for other in keys(ids)],
                themes=[
                    theme.model_copy(update={"findings": keys(theme.findings)})
                    for theme in reply.themes
                    if key in (keys(theme.findings) or batch)
                ],
            )
        self._screen(by_key, answers)
        self.cache.put(answers)
        return answers

    def _is_explained(self, finding: Finding) -> bool:
        """Whether an earlier review has written the scenario that this brief finding lacks."""
        if not finding.is_brief or not self.memory:
            return False
        accounts = self.memory.accounts_of(self.memory.recognise([finding])[0].fingerprint)
        return any(one.harm is not None and one.verification and not one.is_brief for one in accounts)

    def _others(self, batch: Sequence[str], by_key: dict[str, Finding]) -> list[Finding]:
        """Picks the findings outside the batch that are most likely to duplicate one inside it."""
        files = {by_key[key].file for key in batch}
        words = {word for key in batch for word in terms(by_key[key].title)}

        def distance(other: Finding) -> tuple[bool, float]:
            title = terms(other.title)
            return other.file not in files, len(title - words) / (len(title) or 1)

        others = (finding for key, finding in by_key.items() if key not in batch)
        return sorted(others, key=distance)[: self.others_shown]

    def _require_verdicts(self, items: list[BatchItem], rechecks: set[str], reply: RatedReply) -> None:
        """Refuses a reply that omits a verdict where the default, `uncertain`, would let the change pass."""
        missing = []
        for item in items:
            given = item.rulings_in(reply)
            is_required = self._awaits_verdict(item.finding) or (given and item.cache_key in rechecks)
            if is_required and not any(self._decides(ruling, item, rechecks) for ruling in given):
                missing.append(item.ids[0])
        if missing:
            raise InvalidReplyError(f"the reply has no `verdict` for {', '.join(missing)}")

    @staticmethod
    def _decides(ruling: RatedRuling, item: BatchItem, rechecks: set[str]) -> bool:
        """Whether the ruling has a verdict, or a rating so low that the finding needs none."""
        is_slight = item.cache_key not in rechecks and by_harm(
            item.finding.model_copy(update={"harm": ruling.harm}), Severity.MAJOR
        )
        return bool(ruling.verdict or is_slight)

    def _apply(self, by_key: dict[str, Finding]) -> Comparison:
        result, kept = Comparison([]), {}
        for key, finding in by_key.items():
            if self.verifies and (stored := self._rulings.get(key)):
                finding = ruled(finding, stored, self.locator, self._carried)
                if stored.is_unproved:
                    result.warnings.append(
                        f"The rejection of {finding.sources[0]} was ignored: it quotes no code that exists"
                    )
                result.notes = [_IMPLAUSIBLE] if stored.implausible else result.notes
            if finding.judgement == "rejected":
                result.rejected.append(finding)
            else:
                kept[key] = finding
        for keys in mistakes(kept, self._rulings):
            result.findings += self._join([kept[key] for key in keys])
        result.themes = themes_of(kept, self._rulings)
        return result

    def _prompt_values(self, batch: Sequence[Finding], *, is_first_look: bool) -> dict[str, Any]:
        """Returns further values for a batch's prompt. `listed` names the files that the prompt shows."""
        return {"listed": set()}

    def _screen(self, findings: dict[str, Finding], answers: dict[str, StoredRuling]) -> None:
        """Corrects a reply's rulings before they are stored. Here, ratings were not asked for."""
        for answer in answers.values():
            answer.ruling.harm = answer.ruling.attention = None

    def _join(self, group: Sequence[Finding]) -> list[Finding]:
        """Returns what the reports of one defect become."""
        return [merge(group)]

    async def _complete(self, findings: dict[str, Finding]) -> None:
        """Makes any calls that have to follow the rulings."""
