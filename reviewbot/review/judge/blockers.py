"""Judges findings that were raised earlier: are they fixed, rebutted, or exposed by new commits?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from reviewbot.core.change import SourceFile
from reviewbot.core.findings import Finding
from reviewbot.core.model import digest
from reviewbot.core.text import plural, quoted
from reviewbot.git.snapshot import snapshot
from reviewbot.output.phrases import phrases_for
from reviewbot.review.judge.batch import (
    BatchItem,
    BatchJudge,
    CheckedRuling,
    EvidenceRule,
    JudgeTemplate,
    judge_backends,
    quoted_code,
)
from reviewbot.review.judge.cases import case
from reviewbot.review.locate.anchor import Locator
from reviewbot.review.locate.evidence import evidence
from reviewbot.review.locate.file_lines import FileLines
from reviewbot.review.match.identity import KnownFindings
from reviewbot.review.match.moves import Moves
from reviewbot.review.prepare.changed_files import locator_of
from reviewbot.review.prepare.prompts import listed_paths
from reviewbot.review.prepare.shards import SHARD_BYTES
from reviewbot.review.replies import ExposureRuling, FixRuling, R, RebuttalRuling
from reviewbot.review.state.open_blockers import evidence_of_fix, is_gone, locate, quotes_other_code
from reviewbot.runner.runner import Runner
from reviewbot.storage.cache import Cache
from reviewbot.workspace import listing
from reviewbot.workspace.workspace import Workspace

_BATCH_SIZE = 10
_MAX_REPORT_CHARACTERS = 12_000


@dataclass
class BlockerJudge:
    """Returns rulings by fingerprint. A finding that got none is left out, and counted in `shortfalls`."""

    workspace: Workspace
    runner: Runner
    cache: Cache
    # A gate passes its own locator. Otherwise one is built from the workspace when it is first needed.
    given_locator: Locator | None = None
    shortfalls: list[str] = field(default_factory=list, init=False)
    # This is true if a judge claimed a fix without evidence. The next run then asks again.
    unproved: bool = field(default=False, init=False)

    @cached_property
    def locator(self) -> Locator:
        return self.given_locator or locator_of(self.workspace)

    async def fixes(self, findings: Sequence[Finding]) -> dict[str, FixRuling]:
        """Asks whether each finding is fixed. A claim of a fix that lacks evidence is left out."""
        cases = [(finding, self._case(finding)) for finding in findings]
        rulings = {}
        for finding, answer in await self._rule("fix_check", FixRuling, cases, evidence_rule=evidence_of_fix):
            if answer.is_unproved:
                self.unproved = True
            else:
                keep_quote = quotes_other_code(answer.ruling, finding)
                rulings[finding.fingerprint] = self._cited(answer.ruling, finding, keep_quote=keep_quote)
        return rulings

    async def rebuttals(
        self,
        disputes: Sequence[tuple[Finding, list[dict[str, str]]]],
        report: str = "",
        evidence_rule: EvidenceRule = quoted_code,
    ) -> dict[str, RebuttalRuling]:
        """Rules on each finding and the discussion about it. A quote that is not evidence is removed."""
        cases = [(finding, self._case(finding) | {"discussion": replies}) for finding, replies in disputes]
        report = quoted(self.workspace.masker.mask(report), _MAX_REPORT_CHARACTERS) if cases else ""
        checked = await self._rule("reply_check", RebuttalRuling, cases, {"report": report}, evidence_rule)
        return {
            finding.fingerprint: self._cited(answer.ruling, finding, keep_quote=bool(answer.evidence))
            for finding, answer in checked
        }

    async def exposures(
        self, findings: Sequence[Finding], edits: Sequence[SourceFile], unshown: Sequence[str]
    ) -> dict[str, ExposureRuling]:
        """Asks whether the edits of new commits exposed each of these defects in older code.

        The `unshown` paths, such as those of lock files, were edited too.
        """
        files = sorted(edits, key=lambda file: len(file.change.added) + len(file.change.removed))
        text = "\n\n".join(listing.render(listing.heading(file), listing.rows(file)) for file in files)
        commits = text if len(text) <= SHARD_BYTES else f"{text[:SHARD_BYTES]}\n[The rest is cut.]"
        cases = [(finding, self._case(finding)) for finding in findings]
        checked = await self._rule(
            "exposure", ExposureRuling, cases, {"commits": commits, "unshown": listed_paths(unshown)}
        )
        return {finding.fingerprint: answer.ruling for finding, answer in checked}

    def follow(self, finding: Finding) -> Finding | None:
        """Returns the finding where its code is now, with the line numbers of the file as it is stored."""
        located = locate(self.locator, finding)
        return located and FileLines(self.workspace.head.tree).in_file(located)

    def is_gone(self, finding: Finding) -> bool:
        return is_gone(self.locator, finding)

    def has_code(self, file: str | None, quote: str, finding: Finding) -> bool:
        """Whether the code that a ruling on the finding quoted still exists."""
        return bool(evidence(self.locator, file, quote, finding.file))

    def recognise(self, findings: Sequence[Finding], known: Sequence[Finding]) -> list[Finding]:
        """Gives each finding the fingerprint and dismissal of the known one that it repeats, if any."""
        moves = Moves(self.workspace.repo, self.workspace.target)
        return KnownFindings(known, self.locator.text, self.locator.renames, moves).recognise(findings)

    def missing_parts(self, ruling: RebuttalRuling) -> list[str]:
        """Lists what a rebuttal still needs before it counts, as sentences for its author."""
        config = self.workspace.config
        t, strict = phrases_for(config.language, config.library), config.settings.strict
        unproved = (ruling.accepted and not ruling.quote) or (strict and not ruling.disproves_with_code)
        parts = {
            t("Restate the concern in your own words."): strict and not ruling.restates_concern,
            t("Point to the code that rules out the scenario."): unproved,
            t("Say why the alternative is worse."): strict and not ruling.weighs_alternative,
        }
        return [text for text, lacking in parts.items() if lacking]

    def _cited(self, ruling: R, finding: Finding, *, keep_quote: bool) -> R:
        ruling.file = self.locator.resolve(ruling.file or finding.file)
        ruling.quote = ruling.quote if keep_quote else None
        return ruling

    def _case(self, finding: Finding) -> dict[str, Any]:
        located = locate(self.locator, finding)
        update = {"sources": [finding.fingerprint], "anchored": bool(located)}
        shown = (located or finding).model_copy(update=update)
        return case(shown, self.locator) | {"recommendation": finding.recommendation}

    async def _rule(
        self,
        role: str,
        ruling_type: type[R],
        cases: Sequence[tuple[Finding, dict[str, Any]]],
        values: Mapping[str, str] = {},
        evidence_rule: EvidenceRule = quoted_code,
    ) -> list[tuple[Finding, CheckedRuling[R]]]:
        workspace, config = self.workspace, self.workspace.config
        if not cases or not (backends := judge_backends(self.runner.pool, role)):
            return []
        judge = BatchJudge(
            runner=self.runner,
            cache=self.cache,
            locator=self.locator,
            role=role,
            backends=backends,
            template=JudgeTemplate(config, role, {"strict": config.settings.strict, **values}),
            ruling_type=ruling_type,
            evidence_rule=evidence_rule,
            batch_size=1 if ruling_type is RebuttalRuling else _BATCH_SIZE,
            keys_cover_tree=True,
            caches_unproved=ruling_type is not FixRuling,
            forgives_lone_id=True,
        )
        tree = workspace.repo.text("rev-parse", f"{workspace.target.head}^{{tree}}")
        shared_key = (judge.template.render(), tree, backends[0].identity)
        items = {
            finding.fingerprint: BatchItem(digest(*shared_key, shown), finding, shown, [finding.fingerprint])
            for finding, shown in cases
        }
        rulings = await judge.rule(
            role, list(items.values()), snapshot(workspace.head.tree, workspace.masker)
        )
        if judge.errors:
            unanswered = plural(len(items) - len(rulings), "finding")
            self.shortfalls.append(f"{role} failed for {unanswered}: {'; '.join(sorted(judge.errors))}")
        return [
            (finding, rulings[finding.fingerprint]) for finding, _ in cases if finding.fingerprint in rulings
        ]
