"""Has an agent confirm or refute each finding, join duplicates and name themes."""

import asyncio
import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import Field

from reviewbot import __version__
from reviewbot.config.load import Config
from reviewbot.core.findings import NO_MATCH, Finding, Judgement, is_concrete
from reviewbot.core.model import digest
from reviewbot.core.report import Dropped, Theme
from reviewbot.review.judge.batch import BatchItem, BatchJudge, CheckedRuling, JudgeTemplate, judge_backends
from reviewbot.review.judge.cases import case, surroundings
from reviewbot.review.match.grouping import members_of, merge
from reviewbot.review.match.identity import KnownFindings
from reviewbot.review.match.similarity import terms
from reviewbot.review.prepare.prompts import brief, listed_paths
from reviewbot.review.replies import ComparatorReply, Ruling
from reviewbot.review.result.calibrate import blocks, is_severe
from reviewbot.review.result.verdict import drop
from reviewbot.runner.pool import Backend, EnginePool
from reviewbot.runner.replies import InvalidReplyError
from reviewbot.runner.runner import Task

ROLE = "comparator"
# While reviewers are still at work, the comparator is called once this many findings are waiting.
EARLY_BATCH = 12
_OTHERS_SHOWN = 60
# An unfinished reviewer may still need its call, a retry, a second look and a batch for its findings.
_CALLS_PER_REVIEWER = 4


def backends(pool: EnginePool) -> list[Backend]:
    return judge_backends(pool, ROLE)


def comparator_template(
    config: Config, changed: Sequence[str] = (), name: str = ROLE, **values: object
) -> JudgeTemplate:
    """Returns the comparator's template, or the template `name` that includes it, for the changed paths."""
    return JudgeTemplate(config, name, {"changed": listed_paths(changed), "settled": [], **values})


def comparator_prompt(
    template: JudgeTemplate, cases: Sequence[dict[str, Any]], others: Sequence[Finding]
) -> str:
    """Renders a batch's prompt. It lists the `others`, from outside the batch, to reveal duplicates."""
    return template.render(cases, settled=[f"{other.sources[0]} {brief(other)}" for other in others])


def edition_of(template: JudgeTemplate) -> str:
    """Returns a digest that changes whenever the comparator's instructions do."""
    # A blank prompt shows the included templates but not the conditional parts, so the source counts too.
    source = template.config.library.text(f"templates/prompts/{ROLE}.md.j2")
    return digest(__version__, source, template.render(changed=""))


class StoredRuling(CheckedRuling[Ruling]):
    """A comparator's ruling with its context, as it is cached. It names other findings by cache key."""

    change: str
    duplicates: list[str] = Field(default_factory=list)
    themes: list[Theme] = Field(default_factory=list)
    # `same_as` was chosen among the earlier findings with these fingerprints.
    earlier: list[str] = Field(default_factory=list)

    @property
    def answered(self) -> bool:
        """Whether the reply had a verdict on the finding."""
        return bool(self.ruling.id)


@dataclass
class Comparison:
    """The findings that the comparator kept, with duplicates joined, and those that it rejected."""

    findings: list[Finding]
    rejected: list[Finding] = field(default_factory=list)
    # Themes name their findings by source id.
    themes: list[Theme] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def dropped(self) -> list[Dropped]:
        reasons = ((one, one.judgement_reason or "the code contradicts it") for one in self.rejected)
        return [drop(finding, f"rejected by the comparator: {reason}") for finding, reason in reasons]


@dataclass
class Comparator(BatchJudge[Ruling]):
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
    ruling_type: type[Ruling] = field(default=Ruling, init=False)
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
        count = math.ceil(len(asked) / self.batch_size)
        if asked and (not early or (len(asked) >= early and self._has_room(count, reviewers))):
            self.runner.events.emit("comparator_start", findings=len(asked))
            self._asked.update(asked)
            rechecks = carried_keys | cached.keys()
            alone = count == 1 and not self._calls and not early
            for number in range(count):
                batch = asked[len(asked) * number // count : len(asked) * (number + 1) // count]
                name = ROLE if alone else f"{ROLE}-{len(self._calls) + 1}"
                self._calls.append(asyncio.create_task(self._ask(name, batch, by_key, rechecks)))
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
        may_block = fix_now and is_severe(finding, self.template.config.settings)
        return stored.change == self.change or bool(recognised.dismissal) or not may_block

    def _awaits_verdict(self, finding: Finding) -> bool:
        """Whether the finding blocks only once it is confirmed, as an uncertain rule's finding does."""
        settings = self.template.config.settings
        confirmed = finding.model_copy(update={"judgement": "confirmed"})
        return self.verifies and blocks(confirmed, settings) and not blocks(finding, settings)

    async def _ask(
        self, name: str, batch: list[str], by_key: dict[str, Finding], rechecks: set[str]
    ) -> dict[str, StoredRuling]:
        """Asks about one batch, and caches each ruling with the duplicates and themes that concern it."""
        earlier = {key: self.memory.possible_matches(by_key[key]) for key in batch}
        items = []
        for key in batch:
            shown = case(by_key[key], self.locator, recheck=key in rechecks, earlier=earlier[key])
            items.append(BatchItem(key, by_key[key], shown, by_key[key].sources))
        prompt = comparator_prompt(self.template, [item.case for item in items], self._others(batch, by_key))
        check = partial(self._require_verdicts, items, rechecks)
        task = Task(
            name, ROLE, prompt, ComparatorReply, self.backends, self.workdir, check=check, premasked=True
        )
        reply, rulings = await self.ask(task, items)
        if reply is None:
            return {}
        key_of = {source.upper(): key for key, finding in by_key.items() for source in finding.sources}

        def keys(ids: list[str]) -> list[str]:
            return [key_of[source] for written in ids if (source := written.strip().upper()) in key_of]

        answers = {}
        for key in batch:
            checked = rulings.get(by_key[key].sources[0]) or CheckedRuling(ruling=Ruling(id=""))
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
        self.cache.put(answers)
        return answers

    def _others(self, batch: list[str], by_key: dict[str, Finding]) -> list[Finding]:
        """Picks the findings outside the batch that are most likely to duplicate one inside it."""
        files = {by_key[key].file for key in batch}
        words = {word for key in batch for word in terms(by_key[key].title)}

        def distance(other: Finding) -> tuple[bool, float]:
            title = terms(other.title)
            return other.file not in files, len(title - words) / (len(title) or 1)

        others = (finding for key, finding in by_key.items() if key not in batch)
        return sorted(others, key=distance)[: self.others_shown]

    def _require_verdicts(self, items: list[BatchItem], rechecks: set[str], reply: ComparatorReply) -> None:
        """Refuses a reply that omits a verdict where the default, `uncertain`, would let the change pass."""
        missing = []
        for item in items:
            given = item.rulings_in(reply)
            is_required = self._awaits_verdict(item.finding) or (given and item.cache_key in rechecks)
            if is_required and not any("verdict" in ruling.model_fields_set for ruling in given):
                missing.append(item.ids[0])
        if missing:
            raise InvalidReplyError(f"the reply has no `verdict` for {', '.join(missing)}")

    def _apply(self, by_key: dict[str, Finding]) -> Comparison:
        result, kept = Comparison([]), {}
        for key, finding in by_key.items():
            if self.verifies and (stored := self._rulings.get(key)):
                finding = self._with_ruling(finding, stored)
                if stored.is_unproved:
                    result.warnings.append(
                        f"The rejection of {finding.sources[0]} was ignored: it quotes no code that exists"
                    )
            if finding.judgement == "rejected":
                result.rejected.append(finding)
            else:
                kept[key] = finding
        rulings = {key: self._rulings[key] for key in kept if key in self._rulings}
        result.findings = _join_duplicates(kept, rulings)
        themes = {theme.title: theme for stored in rulings.values() for theme in stored.themes}
        for theme in themes.values():
            sources = [by_key[key].sources[0] for key in theme.findings if key in kept]
            result.themes.append(theme.model_copy(update={"findings": sources}))
        return result

    def _with_ruling(self, finding: Finding, stored: StoredRuling) -> Finding:
        ruling = stored.ruling
        verdict: Judgement | None = ruling.verdict
        if stored.is_unproved:
            # `uncertain` would close a carried blocker, which a rejection may do only with evidence.
            verdict = None if finding.sources[0] in self._carried else "uncertain"
        if verdict == "confirmed" and not finding.anchored and ruling.quote:
            location = {"file": ruling.file or finding.file, "quote": ruling.quote}
            moved = self.locator.anchor(finding.model_copy(update=location))
            finding = moved if moved.anchored else finding
        update = {"judgement": verdict, "judgement_reason": ruling.reason or None, "same_as": ruling.same_as}
        adds_reproduction = is_concrete(ruling.reproduction) and not is_concrete(finding.reproduction)
        if verdict != "rejected" and adds_reproduction:
            update["reproduction"] = ruling.reproduction
        return finding.model_copy(update=update)


def _join_duplicates(findings: dict[str, Finding], rulings: dict[str, StoredRuling]) -> list[Finding]:
    """Merges the findings that the rulings call duplicates. Two secrets are never merged."""
    groups = {key: [key] for key in findings}
    for key, stored in rulings.items():
        for other in stored.duplicates:
            if other in groups and other not in groups[key]:
                joined = groups[key] + groups[other]
                if sum(findings[member].is_secret for member in joined) < 2:
                    groups.update(dict.fromkeys(joined, joined))
    return [merge([findings[member] for member in group]) for key, group in groups.items() if key == group[0]]
