"""The loop that every judge shares: recall rulings, ask for the rest in batches, and check their evidence."""

import asyncio
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from reviewbot.config.load import Config
from reviewbot.core.findings import Finding
from reviewbot.core.model import Model
from reviewbot.core.text import MASK, show_json
from reviewbot.review.locate.anchor import Locator
from reviewbot.review.locate.evidence import evidence
from reviewbot.review.replies import AnyRuling, R, Rulings
from reviewbot.runner.pool import Backend, EnginePool
from reviewbot.runner.runner import Runner, Task
from reviewbot.storage.cache import Cache

# With more findings than this in one prompt, the judge reads each one less carefully.
BATCH_SIZE = 25

Item = TypeVar("Item")
Reply = TypeVar("Reply", bound=Rulings[Any])

# An evidence rule returns a digest of the code that supports a ruling, or None if no code does.
EvidenceRule = Callable[[Locator, AnyRuling, Finding], str | None]


def quoted_code(locator: Locator, ruling: AnyRuling, finding: Finding) -> str | None:
    """The usual evidence rule: the ruling must quote code that exists."""
    return evidence(locator, ruling.file, ruling.quote, finding.file)


def code_outside_change(locator: Locator, ruling: AnyRuling, finding: Finding) -> str | None:
    """An evidence rule that refuses quotes from the change, since a plan cannot prove its own claims."""
    quotes_change = locator.resolve(ruling.file or finding.file) in locator.changed
    return None if quotes_change else quoted_code(locator, ruling, finding)


def in_batches(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    """Cuts the items into as few batches of at most `size` as possible, and of about equal length."""
    count = math.ceil(len(items) / size)
    return [items[len(items) * n // count : len(items) * (n + 1) // count] for n in range(count)]


def judge_backends(pool: EnginePool, role: str) -> list[Backend]:
    return pool.backends(role, "strong", prefer="claude")


@dataclass(frozen=True)
class JudgeTemplate:
    """A prompt template, with the values that are the same for every batch."""

    config: Config
    name: str
    values: Mapping[str, object] = field(default_factory=dict)

    def render(self, cases: Sequence[dict[str, Any]] = (), **batch_values: object) -> str:
        return self.config.library.render(
            f"prompts/{self.name}.md.j2",
            mask=MASK,
            language=self.config.language,
            findings=show_json(cases),
            **{**self.values, **batch_values},
        )


@dataclass(frozen=True)
class BatchItem:
    """A finding to rule on. `case` is what the prompt shows of it, and a reply may use any of its `ids`."""

    cache_key: str
    finding: Finding
    case: dict[str, Any]
    ids: Sequence[str]

    def rulings_in(self, reply: Rulings[R]) -> list[R]:
        ids = {name.upper() for name in self.ids}
        return [ruling for ruling in reply.verdicts if ruling.id.strip().upper() in ids]


class CheckedRuling(Model, Generic[R]):
    """A ruling whose evidence has been checked. `evidence` is set only if it validly clears its finding."""

    ruling: R
    evidence: str | None = None

    @property
    def is_unproved(self) -> bool:
        return self.ruling.clears and not self.evidence


@dataclass
class BatchJudge(Generic[R]):
    """Asks an agent to rule on findings. Results are by each item's first id, and omit unanswered items."""

    runner: Runner
    template: JudgeTemplate
    locator: Locator
    cache: Cache
    _: KW_ONLY
    role: str
    backends: Sequence[Backend]
    ruling_type: type[R]
    evidence_rule: EvidenceRule = quoted_code
    batch_size: int = BATCH_SIZE
    # A cache key that covers the whole tree also fixes the evidence, so only the ruling is stored under it.
    keys_cover_tree: bool = False
    # When this is false, a ruling that lacks its evidence is asked for again in the next run.
    caches_unproved: bool = True
    # When this is true, the only ruling on a batch of one counts even if its id was miscopied.
    forgives_lone_id: bool = False
    # The reasons why items went unanswered are collected here.
    errors: set[str] = field(default_factory=set, init=False)

    async def rule(
        self, name: str, items: Sequence[BatchItem], workdir: AbstractContextManager[Path]
    ) -> dict[str, CheckedRuling[R]]:
        """Returns cached rulings and asks for the others. `workdir` is entered only if a call is needed."""
        rulings = self._recall(items)

        async def ask_and_store(task_id: str, batch: Sequence[BatchItem], folder: Path) -> None:
            reply_type = Rulings[self.ruling_type]  # type: ignore[name-defined]
            prompt = self.template.render([item.case for item in batch])
            task = Task(task_id, self.role, prompt, reply_type, self.backends, folder, premasked=True)
            _, answers = await self.ask(task, batch)
            self._store(batch, answers)
            rulings.update(answers)

        if missing := [item for item in items if item.ids[0] not in rulings]:
            batches = in_batches(missing, self.batch_size)
            with workdir as folder:
                await asyncio.gather(
                    *(ask_and_store(f"{name}-{n}", batch, folder) for n, batch in enumerate(batches, 1))
                )
        return rulings

    async def ask(
        self, task: Task[Reply], batch: Sequence[BatchItem]
    ) -> tuple[Reply | None, dict[str, CheckedRuling[R]]]:
        """Makes one call, matches its rulings to the batch by id, and checks their evidence."""
        outcome = await self.runner.run(task)
        answers = {}
        if reply := outcome.reply:
            is_lone = self.forgives_lone_id and len(batch) == len(reply.verdicts) == 1
            for item in batch:
                if given := reply.verdicts if is_lone else item.rulings_in(reply):
                    # A finding with several rulings is cleared only if all of them clear it.
                    cautious = min(given, key=lambda ruling: ruling.clears)
                    answers[item.ids[0]] = self.check(cautious, item.finding)
        if len(answers) < len(batch):
            self.errors.add(outcome.record.error or "the agent gave no verdict")
        return outcome.reply, answers

    def check(self, ruling: R, finding: Finding) -> CheckedRuling[R]:
        found = self.evidence_rule(self.locator, ruling, finding) if ruling.clears else None
        return self._checked_type(ruling=ruling, evidence=found)

    def _recall(self, items: Sequence[BatchItem]) -> dict[str, CheckedRuling[R]]:
        """Returns the cached rulings whose supporting code is unchanged."""
        stored_type = self.ruling_type if self.keys_cover_tree else self._checked_type
        cached: dict[str, Any] = self.cache.get([item.cache_key for item in items], stored_type)
        rulings = {}
        for item in items:
            if stored := cached.get(item.cache_key):
                checked = self.check(stored if self.keys_cover_tree else stored.ruling, item.finding)
                if self.keys_cover_tree or checked.evidence == stored.evidence:
                    rulings[item.ids[0]] = checked
        return rulings

    def _store(self, batch: Sequence[BatchItem], answers: Mapping[str, CheckedRuling[R]]) -> None:
        self.cache.put(
            {
                item.cache_key: answer.ruling if self.keys_cover_tree else answer
                for item in batch
                if (answer := answers.get(item.ids[0])) and (self.caches_unproved or not answer.is_unproved)
            }
        )

    @property
    def _checked_type(self) -> type[CheckedRuling[R]]:
        return CheckedRuling[self.ruling_type]  # type: ignore[name-defined]
