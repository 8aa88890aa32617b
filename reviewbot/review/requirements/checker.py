"""Asks about new requirements once, and afterwards only about those that an edit may have changed."""

from collections.abc import Sequence
from functools import partial

from reviewbot.core.filetypes import is_test
from reviewbot.core.findings import Finding, Severity
from reviewbot.core.model import digest
from reviewbot.core.requirements import REQUIREMENTS, CheckedRequirement, RequirementCheck
from reviewbot.core.text import MAX_STATEMENT, one_line, quoted, show_json, squeeze
from reviewbot.review.judge.batch import JudgeTemplate, judge_backends
from reviewbot.review.locate.evidence import evidence
from reviewbot.review.overview.store import edits_digest
from reviewbot.review.prepare.prompts import listed_paths
from reviewbot.review.prepare.setup import Setup
from reviewbot.review.prepare.shards import SHARD_BYTES
from reviewbot.review.requirements.reply import RequirementRuling, RequirementsReply
from reviewbot.runner.pool import EnginePool
from reviewbot.runner.replies import InvalidReplyError
from reviewbot.runner.runner import Runner, Task

_MAX_TEXT, _MAX_REASON, _MAX_QUOTE = 200, 400, 200
_UNPROVED = "It was called met, but no code was quoted that shows this."


class RequirementsChecker:
    """Checks one change against the requirements of its request."""

    def __init__(self, setup: Setup, pool: EnginePool) -> None:
        self._setup, self._locator, config = setup, setup.locator, setup.workspace.config
        self._template = JudgeTemplate(config, REQUIREMENTS)
        self._statement = setup.workspace.masker.mask(setup.request.requirements)
        self._edits = {path: edits_digest(file) for path, file in self._locator.changed.items()}
        self.backends = judge_backends(pool, REQUIREMENTS)
        source = config.library.text(f"templates/prompts/{REQUIREMENTS}.md.j2")
        self._key = digest(source, self.backends[0].identity, config.language, squeeze(self._statement))[:32]
        # A check is stored for this very change, and as the latest one for the statement.
        self._cache_keys = digest(self._key, self._edits), self._key
        cached = setup.cache.get(self._cache_keys, RequirementCheck)
        exact, latest = map(cached.get, self._cache_keys)
        given = setup.request.earlier_check if setup.request.use_cache else None
        given = given if given and given.key == self._key else None
        self._earlier = exact or given or latest
        # Another machine has checked this very change, and its caller holds the findings.
        self.is_done_elsewhere = not exact and given is not None and given.edits == self._edits
        self._again = self._to_check_again()

    @classmethod
    def if_needed(cls, setup: Setup, pool: EnginePool) -> "RequirementsChecker | None":
        is_stated = bool(setup.request.requirements.strip())
        return cls(setup, pool) if is_stated and pool.choices and setup.locator.changed else None

    @property
    def needs_call(self) -> bool:
        return not self._earlier or bool(self._again)

    def prompt(self) -> str:
        earlier = self._earlier.edits if self._earlier else {}
        parts = [
            part
            for part in self._setup.plan.parts
            if earlier.get(part.file.path) != self._edits[part.file.path]
        ]
        room, shown = SHARD_BYTES, set()
        for part in sorted(parts, key=lambda part: (is_test(part.file.path), part.size)):
            if part.size <= room:
                shown.add(part)
                room -= part.size
        whole = {part.file.path for part in shown} - {part.file.path for part in parts if part not in shown}
        cases = [
            {"id": name, "text": one.text, "was": one.status, "reason": one.reason}
            for name, one in self._again.items()
        ]
        return self._template.render(
            statement=quoted(self._statement, MAX_STATEMENT),
            earlier=show_json(cases) if cases else "",
            listings=[part.text for part in parts if part in shown],
            unshown=listed_paths([path for path in self._setup.prompts.changed if path not in whole]),
        )

    async def check(self, runner: Runner) -> RequirementCheck | None:
        """Returns the check of the change as it is now. If the call fails, the earlier one stands."""
        if self._earlier and not self._again:
            return self._stored(self._earlier.requirements)
        assert self._setup.workdir, "a review with a model has a snapshot"
        task = partial(Task, REQUIREMENTS, REQUIREMENTS, self.prompt(), RequirementsReply, self.backends)
        outcome = await runner.run(task(self._setup.workdir, check=self._require_all, premasked=True))
        if outcome.reply is None:
            return self._earlier
        rulings = outcome.reply.requirements
        if not self._earlier:
            return self._stored([self._checked(ruling) for ruling in rulings])
        by_id = {(ruling.id or "").strip().upper(): ruling for ruling in rulings}
        return self._stored(
            [
                self._revised(one, by_id[name]) if name in self._again else one
                for name, one in _numbered(self._earlier.requirements).items()
            ]
        )

    def _to_check_again(self) -> dict[str, CheckedRequirement]:
        """After an edit, these are the missed requirements, and the met ones whose code is gone."""
        if not self._earlier or self._earlier.edits == self._edits:
            return {}
        return {
            name: one
            for name, one in _numbered(self._earlier.requirements).items()
            if one.status == "not_met" or (one.status == "met" and not self._has_code(one))
        }

    def _has_code(self, one: CheckedRequirement) -> bool:
        return bool(one.file and one.quote and self._locator.finder(one.file).exactly(one.quote)) or (
            self._is_removed(one.file, one.quote)
        )

    def _is_removed(self, file: str | None, quote: str | None) -> bool:
        """Whether the change removes the quoted code, which is how some requirements are met."""
        place = self._locator.anchor(_claim(file, quote))
        return bool(quote) and place.anchored and place.side == "old"

    def _require_all(self, reply: RequirementsReply) -> None:
        answered = {(ruling.id or "").strip().upper() for ruling in reply.requirements}
        if missing := [name for name in self._again if name not in answered]:
            raise InvalidReplyError(f"the reply has no requirement with the `id` {', '.join(missing)}")
        if not self._earlier and not all((ruling.text or "").strip() for ruling in reply.requirements):
            raise InvalidReplyError("each requirement needs its `text`")

    def _checked(self, ruling: RequirementRuling) -> CheckedRequirement:
        """A requirement counts as met only with a quote of real code, or of the document that it asks for."""
        place = self._locator.anchor(_claim(ruling.file, ruling.quote))
        is_quoted = bool(ruling.quote) and place.anchored
        is_proved = is_quoted and (
            place.side == "old" or bool(evidence(self._locator, place.file, ruling.quote, place.file))
        )
        is_unproved = ruling.status == "met" and not is_proved
        text = one_line(ruling.text or "", _MAX_TEXT)
        return CheckedRequirement(
            text=text,
            status="cannot_tell" if is_unproved else ruling.status,
            claimed=ruling.claimed,
            reason=_UNPROVED if is_unproved else one_line(ruling.reason or "", _MAX_REASON),
            file=place.file if place.file in self._locator.changed or is_quoted else None,
            line=place.span.start if is_quoted else None,
            quote=(place.quote or "").strip().partition("\n")[0][:_MAX_QUOTE] if is_quoted else None,
            title=one_line(ruling.title or text, _MAX_TEXT) if ruling.status == "not_met" else "",
        )

    def _revised(self, earlier: CheckedRequirement, ruling: RequirementRuling) -> CheckedRequirement:
        """A missed requirement keeps its words and place until it is shown met, so its finding is one."""
        now = self._checked(ruling.model_copy(update={"text": earlier.text, "claimed": earlier.claimed}))
        if earlier.status != "not_met":
            return now
        if now.status == "met" or (now.status == "not_met" and not self._has_code(earlier)):
            return now.model_copy(update={"title": earlier.title})
        return earlier

    def _stored(self, requirements: Sequence[CheckedRequirement]) -> RequirementCheck:
        check = RequirementCheck(key=self._key, edits=self._edits, requirements=list(requirements))
        if check != self._earlier:
            self._setup.cache.put(dict.fromkeys(self._cache_keys, check))
        return check


def _numbered(requirements: Sequence[CheckedRequirement]) -> dict[str, CheckedRequirement]:
    return {f"R{number}": one for number, one in enumerate(requirements, 1)}


def _claim(file: str | None, quote: str | None) -> Finding:
    return Finding(title=REQUIREMENTS, severity=Severity.MAJOR, file=file or "", problem="", quote=quote)
