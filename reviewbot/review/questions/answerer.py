"""Has an agent answer one question from the snapshot."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any

from pydantic import AliasChoices, Field, model_validator

from reviewbot.core.errors import IncompleteError
from reviewbot.core.exchange import Exchange
from reviewbot.core.findings import Filled, Finding, Lenient
from reviewbot.core.lines import lines_of
from reviewbot.core.model import digest
from reviewbot.core.text import MASK, one_line, quoted, show_json, show_path
from reviewbot.git.snapshot import snapshot
from reviewbot.output.phrases import phrases_for
from reviewbot.review.judge.batch import judge_backends
from reviewbot.review.judge.cases import case
from reviewbot.review.locate.anchor import Locator
from reviewbot.review.locate.evidence import evidence
from reviewbot.review.prepare.changed_files import locator_of
from reviewbot.review.prepare.shards import related_listing
from reviewbot.review.questions.quotes import QuoteChecker
from reviewbot.review.state.open_blockers import locate
from reviewbot.runner.cached_call import cached_call
from reviewbot.runner.replies import object_list
from reviewbot.runner.runner import Runner, Task
from reviewbot.storage.cache import Cache
from reviewbot.workspace.workspace import Workspace

ROLE = "answerer"
MAX_QUESTION_CHARACTERS = 4_000

_MAX_ANSWER_CHARACTERS = 6_000
_MAX_LISTING_CHARACTERS = 60_000
_MAX_QUOTES = 6
_MAX_EARLIER = 6
_MAX_LISTED = 100
# A question as short as "Why?" or "How so?" means something else after each answer.
_MAX_FOLLOW_UP_WORDS = 2


class _Quote(Lenient):
    file: str = Field("", validation_alias=AliasChoices("file", "path"))
    lines: str | None = None
    quote: str = Field("", validation_alias=AliasChoices("quote", "code"))

    @model_validator(mode="before")
    @classmethod
    def _with_lines(cls, data: object) -> object:
        return data | {"lines": lines_of(data)} if isinstance(data, dict) else data


class _Reply(Lenient):
    answer: Filled
    quotes: Annotated[list[_Quote], object_list("quote")] = Field(
        default_factory=list, validation_alias=AliasChoices("quotes", "evidence", "citations")
    )
    finding_is_wrong: bool = Field(False, validation_alias=AliasChoices("finding_is_wrong", "finding_wrong"))

    @model_validator(mode="before")
    @classmethod
    def _with_lone_quote(cls, data: Any) -> Any:
        """Reads a single quote that stands beside the answer, as it does in a judge's ruling."""
        is_lone = isinstance(data, dict) and data.get("quote") and not data.get("quotes")
        return data | {"quotes": [data]} if is_lone else data


@dataclass(frozen=True)
class Question:
    """What someone asks about a finding or, without one, about the whole change."""

    text: str
    finding: Finding | None = None
    # The exchanges so far about the same finding or change, oldest first.
    earlier: Sequence[Exchange] = ()
    # Where the question was asked and what people said there, as untrusted text.
    setting: str = ""


@dataclass
class Answerer:
    """Answers questions about one change. `findings` are those of its review."""

    workspace: Workspace
    runner: Runner
    findings: Sequence[Finding] = ()
    intent: str = ""
    use_cache: bool = True
    _asked: int = field(default=0, init=False)

    def recall(self, question: Question) -> Exchange | None:
        """The earlier answer to the same question about the same code, whatever was asked in between."""
        key = self._key(question)
        same = (exchange for exchange in reversed(question.earlier) if exchange.key == key)
        return next(same, None) if self.use_cache else None

    async def answer(self, question: Question) -> Exchange:
        """Raises `IncompleteError` if no engine gives an answer."""
        workspace, key = self.workspace, self._key(question)
        self.runner.pool.require_model("answering a question")
        self._asked += 1
        backends, cache = (
            judge_backends(self.runner.pool, ROLE),
            Cache(workspace.repo.state, read=self.use_cache),
        )
        # The snapshot comes first, because the masker learns the tree's secrets from it.
        with snapshot(workspace.head.tree, workspace.masker) as folder:
            prompt = self._prompt(question)
            task = Task(f"{ROLE}-{self._asked}", ROLE, prompt, _Reply, backends, folder, premasked=True)
            outcome = await cached_call(self.runner, cache, task, lambda used: digest(key, used.identity))
        if outcome.reply is None:
            raise IncompleteError(
                f"the question was not answered: {outcome.record.error}",
                hint="ask again, or see `reviewbot doctor`",
            )
        return self._checked(question, outcome.reply)

    @cached_property
    def _locator(self) -> Locator:
        return locator_of(self.workspace)

    @cached_property
    def _trees(self) -> str:
        target = self.workspace.target
        return self.workspace.repo.text("rev-parse", f"{target.base}^{{tree}}", f"{target.head}^{{tree}}")

    def _asked_text(self, question: Question) -> str:
        return self.workspace.masker.mask(question.text).strip()[:MAX_QUESTION_CHARACTERS]

    def _key(self, question: Question) -> str:
        words = _words(self._asked_text(question))
        before = [each.key for each in question.earlier if _words(each.question) != words]
        follows = before[-1:] if len(words) <= _MAX_FOLLOW_UP_WORDS else []
        # Without a finding, "this" is whatever stands at the place that the setting's first line names.
        subject = question.finding.fingerprint if question.finding else question.setting.partition("\n")[0]
        return digest(ROLE, words, follows, subject, self._trees, self.workspace.config.language)

    def _prompt(self, question: Question) -> str:
        config, mask, finding = self.workspace.config, self.workspace.masker.mask, question.finding
        located = finding and locate(self._locator, finding)
        changed = self._locator.changed
        own = {place.file for place in (located or finding).each_place()} if finding else changed.keys()
        listing = related_listing(self.workspace, [file for path, file in changed.items() if path in own])
        others = (
            f"{other.id} {other.place}: {other.title} ({'dismissed' if other.dismissal else other.severity})"
            for other in ([] if finding else self.findings[:_MAX_LISTED])
        )
        earlier = [
            {"question": mask(each.question), "answer": mask(each.answer)}
            | ({} if each.head == self.workspace.target.head else {"about_an_earlier_version": True})
            for each in question.earlier[-_MAX_EARLIER:]
        ]
        return config.library.render(
            "prompts/answerer.md.j2",
            mask=MASK,
            language=config.language,
            question=quoted(self._asked_text(question)),
            finding=finding and show_json(self._case(finding, located)),
            findings=[one_line(mask(other), 300) for other in others],
            earlier=earlier and show_json(earlier),
            setting=quoted(mask(question.setting)),
            intent=quoted(mask(self.intent)),
            files=[show_path(file.path) for file in self.workspace.files[:_MAX_LISTED]],
            listing=listing[:_MAX_LISTING_CHARACTERS],
            is_cut=len(listing) > _MAX_LISTING_CHARACTERS,
        )

    def _case(self, finding: Finding, located: Finding | None) -> dict[str, Any]:
        update = {"sources": [finding.id or finding.fingerprint], "anchored": bool(located)}
        shown = case((located or finding).model_copy(update=update), self._locator, with_code=False)
        return shown | finding.model_dump(include={"recommendation", "judgement_reason"}, exclude_none=True)

    def _checked(self, question: Question, reply: _Reply) -> Exchange:
        config, finding = self.workspace.config, question.finding
        t, checker = phrases_for(config.language, config.library), QuoteChecker(self.workspace, self._locator)
        claimed = [quote for quote in reply.quotes if quote.quote.strip()][:_MAX_QUOTES]
        found = [checker.excerpt(quote.file, quote.quote, quote.lines) for quote in claimed]
        quotes = {excerpt.place: excerpt for excerpt in found if excerpt}.values()
        # As with a judge, only real code can speak against a finding. Nothing can against a secret.
        is_refuted = (
            finding
            and finding.is_refutable
            and reply.finding_is_wrong
            and any(
                evidence(self._locator, quote.file, "\n".join(quote.lines), finding.file)
                for quote in quotes
                if not quote.removed
            )
        )
        text = reply.answer[:_MAX_ANSWER_CHARACTERS]
        return Exchange(
            question=self._asked_text(question),
            answer=checker.with_blocks_labelled(text, t("This code is not in the repository:")),
            quotes=list(quotes),
            quotes_not_found=found.count(None),
            finding_is_wrong=bool(is_refuted) and all(found),
            finding=finding.fingerprint if finding else None,
            head=self.workspace.target.head,
            key=self._key(question),
        )


def _words(question: str) -> list[str]:
    return question.casefold().rstrip("?.! ").split()
