"""Groups, judges and reports the findings of other tools."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.events import Events
from reviewbot.core.findings import Finding
from reviewbot.core.model import digest
from reviewbot.core.report import FileReport, Preview, Report, failures
from reviewbot.core.text import plural
from reviewbot.git.target import Target
from reviewbot.review.imported.code_source import HeadCommit, NoRepository
from reviewbot.review.imported.inputs import Inputs
from reviewbot.review.judge import comparator
from reviewbot.review.judge.batch import BATCH_SIZE, JudgeTemplate, in_batches
from reviewbot.review.judge.cases import case
from reviewbot.review.judge.comparator import Comparator, comparator_prompt, comparator_template
from reviewbot.review.judge.comparison import Comparison
from reviewbot.review.match.identity import KnownFindings
from reviewbot.review.match.text_groups import EVIDENT, LIKELY
from reviewbot.review.preview import build_preview, planned_task
from reviewbot.review.request import ReviewRequest
from reviewbot.review.result import coverage, verdict
from reviewbot.review.result.finish import finish
from reviewbot.review.result.report import ReviewResult, build_report
from reviewbot.runner.pool import EnginePool
from reviewbot.runner.runner import Runner, refuse_nesting
from reviewbot.storage.cache import Cache

# Each batch is shown this many other findings, at one line each. It is more than in a review, because
# findings without a file give no hint of which others may be their duplicates.
OTHERS_SHOWN = 300


@dataclass
class Merger:
    """One run of `reviewbot merge`."""

    inputs: Inputs
    code: HeadCommit | NoRepository
    pool: EnginePool
    request: ReviewRequest

    async def run(self, events: Events) -> tuple[Report, Path | None]:
        """Returns the report, and the path of review.md if one was saved."""
        with ExitStack() as stack:
            workdir = None
            if self.pool.choices and any(not finding.dismissal for finding in self.inputs.findings):
                refuse_nesting(self.pool.environ)
                # The snapshot shows the masker the tree's secrets, so it comes before any finding is placed.
                workdir = stack.enter_context(self.code.workdir())
                self.inputs.mask_known(self.code.masker)
                self._batches()  # Too many batches are refused before anything is saved.
            return await self.code.run(partial(self._merge, workdir), self.pool, events)

    async def _merge(self, workdir: Path | None, runner: Runner) -> Report:
        inputs, code = self.inputs, self.code
        result = ReviewResult.start(runner.events, self._target, code.config, len(inputs.reviewers))
        result.metadata.files_changed = 0  # A merge reads files of findings, not changed files.
        cache = Cache(code.cache, read=self.request.use_cache)
        known = KnownFindings(self.request.known, code.locator.text, moves=code.moves)
        comparison = Comparison(self._groups)
        if workdir:
            comparison = await Comparator(
                *(runner, self._template, code.locator, cache, known, workdir, code.head),
                verifies=bool(code.head),
                others_shown=OTHERS_SHOWN,
                edition=self._edition(),
            ).compare(self._groups)
        # There is no base commit to contradict a reviewer who says that the code is old.
        shown, hidden = finish(comparison.findings, known, code.config.settings, lambda finding: True)
        result.findings, result.themes = verdict.connect(_numbered(shown), comparison.themes)
        set_aside = [
            verdict.drop(finding, f"set aside in its own file: {dismissal.reason or 'it was dismissed'}")
            for finding in inputs.findings
            if (dismissal := finding.dismissal)
        ]
        result.dropped = hidden + comparison.dropped + set_aside
        result.files, result.tasks, result.notes = self._files(), runner.records, self._notes()
        result.incomplete = inputs.incomplete + self._no_model() + failures(runner.records)
        result.warnings = inputs.warnings + comparison.warnings + cache.warnings
        result.count_by_reviewer(inputs.reviewers.values(), inputs.findings)
        return build_report(result, runner.events)

    async def preview(self) -> Preview:
        tasks, role = [], comparator.ROLE
        for number, batch in enumerate(self._batches(), 1):
            cases = [case(finding, self.code.locator) for finding in batch]
            prompt = comparator_prompt(self._template, cases, self._groups[len(batch) :][:OTHERS_SHOWN])
            files = sorted({finding.file for finding in batch} - {""})
            tasks.append(
                planned_task(f"{role}-{number}", role, comparator.backends(self.pool)[0], files, prompt)
            )
        notes = [f"Code makes {plural(len(self._groups), 'group')} of the findings."]
        if tasks:
            notes.append("If this merge was made before, its answers are remembered and cost nothing.")
        notes += self._no_model() + self._notes()
        return await build_preview(self._target, self.pool, self._files(), tasks, notes)

    @cached_property
    def _groups(self) -> list[Finding]:
        standing = [finding for finding in self.inputs.findings if not finding.dismissal]
        groups = self.code.grouped(standing, EVIDENT if self.pool.choices else LIKELY)
        return sorted(groups, key=lambda group: (group.file, group.span.start, group.title, group.sources))

    def _batches(self) -> list[Sequence[Finding]]:
        """Returns the comparator's batches if nothing is cached, and refuses more than `max_calls`."""
        asked = self._groups if self.pool.choices else []
        batches = in_batches(asked, BATCH_SIZE)
        if len(batches) > (limit := self.code.config.settings.max_calls):
            raise ReviewbotError(
                f"this merge needs {len(batches):,} model calls, and max_calls is {limit:,}",
                hint="group without a model (--engine rules), merge fewer findings, or raise max_calls",
            )
        return batches

    @cached_property
    def _template(self) -> JudgeTemplate:
        return comparator_template(self.code.config, name="merge", has_code=bool(self.code.head))

    def _edition(self) -> str:
        """Returns a digest of the prompt and all findings, as duplicates depend on the whole set."""
        config = self.code.config
        claims = sorted((finding.file, finding.title, finding.problem) for finding in self.inputs.findings)
        base = comparator.edition_of(comparator_template(config, name="merge", has_code=False))
        source = config.library.text("templates/prompts/merge.md.j2")
        return digest(base, source, self._template.render(), digest(claims))

    @property
    def _target(self) -> Target:
        head, scope = self.code.head, f"merge of {plural(len(self.inputs.findings), 'finding')}"
        return Target(head, head, head, scope, self.code.branch)

    def _files(self) -> list[FileReport]:
        return [
            FileReport(path=file, status="added", additions=0, deletions=0, reviewed=True)
            for file in self.inputs.reviewers
        ]

    def _no_model(self) -> list[str]:
        if self.pool.choices or self.pool.rules_only or not self._groups:
            return []
        return [coverage.no_model(self.pool, "code grouped the findings")]

    def _notes(self) -> list[str]:
        code_notes = self.code.notes(self._groups)
        return [*self.inputs.notes, *self.request.notes, *self.pool.unmet_wishes(), *code_notes]


def _numbered(findings: Sequence[Finding]) -> list[Finding]:
    """Numbers the findings by urgency, then by how many reviewers agree, which suggests they are true."""
    ordered = sorted(findings, key=lambda finding: (verdict.urgency(finding), -len(finding.agents)))
    return [
        finding.model_copy(update={"id": f"CR-{number:03}", "cached": False})
        for number, finding in enumerate(ordered, 1)
    ]
