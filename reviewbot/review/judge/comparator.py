"""Has an agent confirm or refute each finding, and holds it to its evidence."""

import asyncio
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from pydantic import Field

from reviewbot import __version__
from reviewbot.config.load import Config
from reviewbot.core.findings import Finding
from reviewbot.core.model import digest
from reviewbot.core.report import Dropped, Theme
from reviewbot.review.judge.batch import (
    BATCH_SIZE,
    BatchItem,
    BatchJudge,
    CheckedRuling,
    EvidenceRule,
    JudgeTemplate,
    judge_seats,
    quoted_code,
)
from reviewbot.review.judge.cases import case, surroundings
from reviewbot.review.locate.anchor import Locator
from reviewbot.review.match.grouping import members_of, merge
from reviewbot.review.match.identity import NO_MATCH, KnownFindings
from reviewbot.review.match.similarity import terms
from reviewbot.review.prepare.prompts import brief, listed_paths
from reviewbot.review.replies import ComparatorReply, Ruling
from reviewbot.review.result.calibrate import blocks, is_concrete, is_severe
from reviewbot.review.result.verdict import drop
from reviewbot.runner.replies import InvalidReplyError
from reviewbot.runner.roster import Roster, Seat
from reviewbot.runner.runner import Runner, Task
from reviewbot.storage.cache import Cache

ROLE = "comparator"
# Enough findings to be worth a call of their own while reviewers are still at work.
EARLY_BATCH = 12
_SETTLED_SHOWN = 60
# What an unfinished reviewer may still need: its call, a retry, a second look and a batch for its findings.
_CALLS_PER_REVIEWER = 4


def seats(roster: Roster) -> list[Seat]:
    return judge_seats(roster, ROLE)


def comparator_template(
    config: Config, changed: Sequence[str] = (), name: str = ROLE, **values: object
) -> JudgeTemplate:
    """`changed` are the paths of the change. `name` may be a template that includes the comparator's."""
    return JudgeTemplate(config, name, {"changed": listed_paths(changed), "settled": [], **values})


def comparator_prompt(
    template: JudgeTemplate, cases: Sequence[dict[str, Any]], others: Sequence[Finding]
) -> str:
    """`others` are findings outside the batch, which are listed so that duplicates can be found."""
    return template.render(cases, settled=[f"{other.sources[0]} {brief(other)}" for other in others])


def edition_of(template: JudgeTemplate) -> str:
    """Returns a digest that changes whenever the comparator's instructions do."""
    # A blank prompt has what the template includes, but none of its conditional parts.
    source = template.config.library.text(f"templates/prompts/{ROLE}.md.j2")
    return digest(__version__, source, template.render(changed=""))


class Judged(CheckedRuling[Ruling]):
    """A ruling, and what it rested on. Other findings are named by their cache keys."""

    change: str
    duplicates: list[str] = Field(default_factory=list)
    themes: list[Theme] = Field(default_factory=list)
    # The fingerprints of the earlier findings that `same_as` chose among.
    earlier: list[str] = Field(default_factory=list)

    @property
    def answered(self) -> bool:
        """False where the reply had no verdict on it."""
        return bool(self.ruling.id)


@dataclass
class Comparison:
    findings: list[Finding]
    rejected: list[Finding] = field(default_factory=list)
    # They name findings by source id.
    themes: list[Theme] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def dropped(self) -> list[Dropped]:
        return [
            drop(it, f"rejected by the comparator: {it.judgement_reason or 'the code contradicts it'}")
            for it in self.rejected
        ]


@dataclass
class Comparator:
    runner: Runner
    template: JudgeTemplate
    locator: Locator
    memory: KnownFindings
    cache: Cache
    workdir: Path
    # A digest of the whole change.
    change: str
    # False where there is no code to read: it then only joins duplicates and names themes.
    verifies: bool = True
    # How many findings outside its batch each call sees, to find duplicates among them.
    others_shown: int = _SETTLED_SHOWN
    evidence_rule: EvidenceRule = quoted_code
    # Cached rulings are shared among runs of one edition. The default is `edition_of(template)`.
    edition: str = ""
    _judged: dict[str, Judged] = field(default_factory=dict, init=False)
    _asked: set[str] = field(default_factory=set, init=False)
    _calls: list[asyncio.Task[dict[str, Judged]]] = field(default_factory=list, init=False)

    async def compare(self, findings: Sequence[Finding], carried: Collection[str] = ()) -> Comparison:
        """`carried` are the source ids of findings that only an earlier review raised."""
        keyed = self.start(findings, carried)
        for answers in await asyncio.gather(*self._calls):
            # Doubt ends a carried finding, so silence must not pass for doubt.
            self._judged |= {
                key: it
                for key, it in answers.items()
                if it.answered or (key in keyed and keyed[key].sources[0] not in carried)
            }
        result = self._apply(keyed, self._judged)
        if self._calls:
            tally = Counter(str(finding.judgement) for finding in (*result.findings, *result.rejected))
            counts = {word: tally[word] for word in ("confirmed", "rejected", "uncertain")}
            self.runner.events.emit("comparator_end", **counts)
        return result

    def start(
        self,
        findings: Sequence[Finding],
        carried: Collection[str] = (),
        *,
        early: int = 0,
        reviewers: int = 0,
    ) -> dict[str, Finding]:
        """Asks about those that have no ruling and have not been asked about. Returns all, by cache key.

        While more are to come, `early` is how many of them make a call worth it, and `reviewers`
        is how many are still at work.
        """
        edition = (self.edition or edition_of(self.template), self._judge.seats[0].identity)
        keyed: dict[str, Finding] = {}
        for finding in findings:
            key = self._key(finding, edition)
            keyed[digest(key, len(keyed)) if key in keyed else key] = finding
        remembered = self.cache.get(keyed.keys() - self._asked, Judged)
        dismissed = {
            key for key, it in zip(keyed, self.memory.recognise(findings), strict=True) if it.dismissal
        }
        inherited = {key for key, finding in keyed.items() if finding.sources[0] in carried}
        self._judged |= {
            key: it
            for key, it in remembered.items()
            if self._holds(it, keyed[key], key in dismissed) and (it.answered or key not in inherited)
        }
        settled = self._judged.keys() | self._asked
        asked = [key for key, finding in keyed.items() if key not in settled and finding.is_refutable]
        count = -(-len(asked) // BATCH_SIZE)
        if asked and (not early or (len(asked) >= early and self._has_room(count, reviewers))):
            self.runner.events.emit("comparator_start", findings=len(asked))
            self._asked.update(asked)
            again = inherited | remembered.keys()
            alone = count == 1 and not self._calls and not early
            for number in range(count):
                batch = asked[len(asked) * number // count : len(asked) * (number + 1) // count]
                name = ROLE if alone else f"{ROLE}-{len(self._calls) + 1}"
                self._calls.append(asyncio.create_task(self._ask(name, batch, keyed, again)))
        return keyed

    def _has_room(self, calls: int, reviewers: int) -> bool:
        """Early calls only save time, so they must leave enough for the work that has to follow."""
        running = sum(not call.done() for call in self._calls)
        return self.runner.budget.can_spare(calls + running + reviewers * _CALLS_PER_REVIEWER)

    def cancel(self) -> None:
        for call in self._calls:
            call.cancel()

    @cached_property
    def _judge(self) -> BatchJudge[Ruling]:
        return BatchJudge(
            runner=self.runner,
            cache=self.cache,
            locator=self.locator,
            role=ROLE,
            seats=seats(self.runner.roster),
            template=self.template,
            ruling_type=Ruling,
            evidence_rule=self.evidence_rule,
        )

    def _key(self, finding: Finding, edition: tuple[str, str]) -> str:
        code = surroundings(finding, self.locator)
        claims = sorted((member.title, member.problem) for member in members_of(finding))
        return digest(ROLE, edition, finding.file, finding.quote, code, claims, finding.excuse)

    def _holds(self, judged: Judged, finding: Finding, dismissed: bool) -> bool:
        if judged.evidence:
            return judged.evidence == self._judge.check(judged.ruling, finding).evidence
        if self.memory.new_possible_matches(finding).difference(judged.earlier):
            return False
        # The fix for a blocker may be in any file, so any edit to the change reopens the question.
        fix_now = finding.scope == "fix_now" or not self.locator.existed_at_base(finding)
        may_block = fix_now and is_severe(finding, self.template.config.settings)
        return judged.change == self.change or dismissed or not may_block

    def _awaits_verdict(self, finding: Finding) -> bool:
        """Whether it blocks only once it is confirmed, as an uncertain rule's finding does."""
        settings, confirmed = (
            self.template.config.settings,
            finding.model_copy(update={"judgement": "confirmed"}),
        )
        return self.verifies and blocks(confirmed, settings) and not blocks(finding, settings)

    async def _ask(
        self, name: str, batch: list[str], keyed: dict[str, Finding], again: set[str]
    ) -> dict[str, Judged]:
        """Asks about one batch, and caches each ruling with the duplicates and themes that concern it."""
        earlier = {key: self.memory.possible_matches(keyed[key]) for key in batch}
        items = []
        for key in batch:
            shown = case(keyed[key], self.locator, recheck=key in again, earlier=earlier[key])
            items.append(BatchItem(key, keyed[key], shown, keyed[key].sources))
        prompt = comparator_prompt(self.template, [item.case for item in items], self._others(batch, keyed))
        check = partial(self._require_verdicts, items, again)
        task = Task(
            name, ROLE, prompt, ComparatorReply, self._judge.seats, self.workdir, check=check, premasked=True
        )
        reply, rulings = await self._judge.ask(task, items)
        if reply is None:
            return {}
        key_of = {source.upper(): key for key, finding in keyed.items() for source in finding.sources}

        def keys(ids: list[str]) -> list[str]:
            return [key_of[source] for written in ids if (source := written.strip().upper()) in key_of]

        answers = {}
        for key in batch:
            checked = rulings.get(keyed[key].sources[0]) or CheckedRuling(ruling=Ruling(id=""))
            offered = [known.fingerprint for known in earlier[key]]
            if not offered or checked.ruling.same_as not in (NO_MATCH, *offered):
                checked.ruling.same_as = None
            answers[key] = Judged(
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

    def _others(self, batch: list[str], keyed: dict[str, Finding]) -> list[Finding]:
        """Picks the findings outside the batch that are most likely to duplicate one inside it."""
        files = {keyed[key].file for key in batch}
        words = {word for key in batch for word in terms(keyed[key].title)}

        def distance(other: Finding) -> tuple[bool, float]:
            title = terms(other.title)
            return other.file not in files, len(title - words) / (len(title) or 1)

        others = (finding for key, finding in keyed.items() if key not in batch)
        return sorted(others, key=distance)[: self.others_shown]

    def _require_verdicts(self, items: list[BatchItem], again: set[str], reply: ComparatorReply) -> None:
        """Refuses a reply that omits a verdict where the default, `uncertain`, would let the change pass."""
        missing = []
        for item in items:
            given = item.rulings_in(reply)
            has_verdict = any("verdict" in ruling.model_fields_set for ruling in given)
            if not has_verdict and (
                self._awaits_verdict(item.finding) or (given and item.cache_key in again)
            ):
                missing.append(item.ids[0])
        if missing:
            raise InvalidReplyError(f"the reply has no `verdict` for {', '.join(missing)}")

    def _apply(self, keyed: dict[str, Finding], judged: dict[str, Judged]) -> Comparison:
        result = Comparison([])
        groups: dict[str, list[str]] = {}
        ruled = {}
        for key, finding in keyed.items():
            counts = self.verifies and key in judged
            ruled[key] = self._ruled(finding, judged[key], result.warnings) if counts else finding
            if ruled[key].judgement == "rejected":
                result.rejected.append(ruled[key])
            else:
                groups[key] = [key]
        for key in groups:
            for other in judged[key].duplicates if key in judged else ():
                joined = groups[key] + groups.get(other, [])
                if (
                    other in groups
                    and other not in groups[key]
                    and sum(ruled[it].is_secret for it in joined) < 2
                ):
                    groups.update(dict.fromkeys(joined, joined))
        result.findings = [
            merge([ruled[it] for it in members]) for key, members in groups.items() if key == members[0]
        ]
        themes = {theme.title: theme for key in groups if key in judged for theme in judged[key].themes}
        for theme in themes.values():
            sources = [keyed[key].sources[0] for key in theme.findings if key in groups]
            result.themes.append(theme.model_copy(update={"findings": sources}))
        return result

    def _ruled(self, finding: Finding, judged: Judged, warnings: list[str]) -> Finding:
        ruling = judged.ruling
        verdict = ruling.verdict
        if verdict == "rejected" and not judged.evidence:
            verdict = "uncertain"
            warnings.append(
                f"The rejection of {finding.sources[0]} was ignored: it quotes no code that exists"
            )
        if verdict == "confirmed" and not finding.anchored and ruling.quote:
            update = {"file": ruling.file or finding.file, "quote": ruling.quote}
            moved = self.locator.anchor(finding.model_copy(update=update))
            finding = moved if moved.anchored else finding
        supplied = not is_concrete(finding.reproduction) and is_concrete(ruling.reproduction)
        return finding.model_copy(
            update={
                "judgement": verdict,
                "judgement_reason": ruling.reason or None,
                "reproduction": ruling.reproduction
                if supplied and verdict != "rejected"
                else finding.reproduction,
                "same_as": ruling.same_as,
            }
        )
