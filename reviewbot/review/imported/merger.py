"""A merge from start to end."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.events import Events
from reviewbot.core.findings import Finding
from reviewbot.core.model import digest
from reviewbot.core.report import FileReport, Metadata, PlannedTask, Preview, Report, failures, timestamp
from reviewbot.core.text import plural
from reviewbot.review.imported.code_source import HeadCommit, NoRepository
from reviewbot.review.imported.inputs import Inputs
from reviewbot.review.judge import comparator
from reviewbot.review.judge.batch import BATCH_SIZE, JudgeTemplate
from reviewbot.review.judge.cases import case
from reviewbot.review.judge.comparator import Comparator, Comparison, comparator_prompt, comparator_template
from reviewbot.review.match.identity import KnownFindings
from reviewbot.review.match.moves import Moves
from reviewbot.review.match.text_groups import EVIDENT, LIKELY
from reviewbot.review.prepare import preview
from reviewbot.review.prepare.plan import ReviewPlan
from reviewbot.review.request import Request
from reviewbot.review.result import coverage, verdict
from reviewbot.review.result.calibrate import calibrate
from reviewbot.runner.roster import Roster
from reviewbot.runner.runner import Runner, refuse_nesting
from reviewbot.storage.cache import Cache

# At one line each. Findings without a file give no hint of which others a batch needs to see.
OTHERS_SHOWN = 300


@dataclass
class Merger:
    inputs: Inputs
    grounds: HeadCommit | NoRepository
    roster: Roster
    request: Request

    async def run(self, events: Events) -> tuple[Report, Path | None]:
        """Also returns the path of review.md, where one is saved."""
        with ExitStack() as lent:
            workdir = None
            if self.roster.choices and any(not it.dismissal for it in self.inputs.findings):
                refuse_nesting(self.roster.environ)
                # This teaches the masker the tree's secrets, so it comes before any finding is placed.
                workdir = lent.enter_context(self.grounds.workdir())
                self.inputs.mask_known(self.grounds.masker)
                self._batches()  # Too many are refused before anything is saved.
            return await self.grounds.host(partial(self._merge, workdir), self.roster, events)

    async def _merge(self, workdir: Path | None, runner: Runner) -> Report:
        started, inputs, grounds = time.monotonic(), self.inputs, self.grounds
        runner.events.emit("skill_start", scope=self._scope, files=len(inputs.reviewers))
        cache = Cache(grounds.cache, read=self.request.use_cache)
        comparison = Comparison(self._groups)
        if workdir:
            comparison = await Comparator(
                *(runner, self._template, grounds.locator, self._memory, cache, workdir, grounds.head),
                verifies=bool(grounds.head),
                others_shown=OTHERS_SHOWN,
                edition=self._edition(),
            ).compare(self._groups)

        # There is no base commit to contradict a reviewer who calls its code old.
        settled = [calibrate(it, existed_at_base=True) for it in comparison.findings]
        shown, dropped = verdict.decide(self._memory.recognise(settled), self.grounds.config.settings)
        shown, themes = verdict.connect(_numbered(shown), comparison.themes)
        dropped += comparison.dropped
        dropped += [
            verdict.drop(it, f"set aside in its own file: {it.dismissal.reason or 'it was dismissed'}")
            for it in inputs.findings
            if it.dismissal
        ]
        records, reviewers = runner.records, list(inputs.reviewers.values())
        incomplete = inputs.incomplete + self._no_model()
        incomplete += failures(records)
        report = Report(
            verdict=verdict.verdict_of(shown, incomplete),
            incomplete=incomplete,
            notes=self._notes(),
            metadata=Metadata(
                date=timestamp(),
                scope=self._scope,
                branch=grounds.branch,
                base=grounds.head,
                head=grounds.head,
                files_changed=0,
                language=self.grounds.config.language,
                agents_run=list(dict.fromkeys([*reviewers, *(record.role for record in records)])),
                deep_focus_detected=[],
                tasks=records,
                seconds=round(time.monotonic() - started, 2),
            ),
            summary=verdict.summarise(shown),
            themes=themes,
            findings=shown,
            files=self._files(),
            dropped=dropped,
            review_stats=coverage.stats(reviewers, inputs.findings, shown, ReviewPlan(), records),
            validation_warnings=inputs.warnings + comparison.warnings + cache.warnings,
        )
        runner.events.emit("skill_end", verdict=report.verdict)
        return report

    async def preview(self) -> Preview:
        tasks = []
        for number, batch in enumerate(self._batches(), 1):
            cases = [case(it, self.grounds.locator, recheck=False, earlier=()) for it in batch]
            prompt = comparator_prompt(self._template, cases, self._groups[len(batch) :][:OTHERS_SHOWN])
            seat = comparator.seats(self.roster)[0]
            tasks.append(
                PlannedTask(
                    id=f"{comparator.ROLE}-{number}",
                    role=comparator.ROLE,
                    engine=seat.engine.name,
                    model=seat.model,
                    files=sorted({it.file for it in batch} - {""}),
                    estimated_tokens=preview.tokens_in(prompt),
                )
            )
        grouping = f"Code makes {plural(len(self._groups), 'group')} of the findings."
        remembered = ["If this merge was made before, its answers are remembered and cost nothing."]
        return Preview(
            scope=self._scope,
            base=self.grounds.head,
            head=self.grounds.head,
            files=self._files(),
            deep_focus=[],
            shards=[],
            engines=await preview.planned_engines(self.roster),
            tasks=tasks,
            cached_files=0,
            estimated_tokens=sum(task.estimated_tokens for task in tasks),
            notes=[grouping, *(remembered if tasks else []), *self._no_model(), *self._notes()],
        )

    @cached_property
    def _groups(self) -> list[Finding]:
        standing = [it for it in self.inputs.findings if not it.dismissal]
        groups = self.grounds.grouped(standing, EVIDENT if self.roster.choices else LIKELY)
        return sorted(groups, key=lambda it: (it.file, it.span.start, it.title, it.sources))

    def _batches(self) -> list[list[Finding]]:
        """As many as the comparator will make calls, at most."""
        asked = self._groups if self.roster.choices else []
        batches = [asked[start : start + BATCH_SIZE] for start in range(0, len(asked), BATCH_SIZE)]
        if len(batches) > (limit := self.grounds.config.settings.max_calls):
            raise ReviewbotError(
                f"this merge needs {len(batches):,} model calls, and max_calls is {limit:,}",
                hint="group without a model (--engine rules), merge fewer findings, or raise max_calls",
            )
        return batches

    @cached_property
    def _template(self) -> JudgeTemplate:
        return comparator_template(self.grounds.config, name="merge", has_code=bool(self.grounds.head))

    def _edition(self) -> str:
        """Covers all the findings, since duplicates are known only among those that were merged together."""
        config = self.grounds.config
        findings = digest(sorted((it.file, it.title, it.problem) for it in self.inputs.findings))
        base = comparator.edition_of(comparator_template(config, name="merge", has_code=False))
        source = config.library.text("templates/prompts/merge.md.j2")
        return digest(base, source, self._template.render(), findings)

    @cached_property
    def _memory(self) -> KnownFindings:
        moves = Moves(self.grounds.workspace.repo) if isinstance(self.grounds, HeadCommit) else None
        return KnownFindings(self.request.known, self.grounds.locator.text, moves=moves)

    @property
    def _scope(self) -> str:
        return f"merge of {plural(len(self.inputs.findings), 'finding')}"

    def _files(self) -> list[FileReport]:
        return [
            FileReport(path=file, status="added", additions=0, deletions=0, reviewed=True)
            for file in self.inputs.reviewers
        ]

    def _no_model(self) -> list[str]:
        if self.roster.choices or self.roster.rules_only or not self._groups:
            return []
        return [coverage.no_model(self.roster).replace("the static rules ran", "code grouped the findings")]

    def _notes(self) -> list[str]:
        return [
            *self.inputs.notes,
            *self.request.notes,
            *self.roster.unmet_wishes(),
            *self.grounds.notes(self._groups),
        ]


def _numbered(findings: Sequence[Finding]) -> list[Finding]:
    """Among equally bad findings, those that more reviewers raised come first: they are more often true."""
    ordered = sorted(
        findings,
        key=lambda it: (not it.blocking, bool(it.dismissal), it.severity.rank, it.scope, -len(it.agents)),
    )
    return [it.model_copy(update={"id": f"CR-{n:03}", "cached": False}) for n, it in enumerate(ordered, 1)]
