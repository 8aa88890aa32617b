"""Builds the report of every kind of review: a diff, a pull request, a fix, a gate or a merge."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from reviewbot.config.load import Config
from reviewbot.core.events import Events
from reviewbot.core.findings import Finding
from reviewbot.core.overview import FileGroup, KeyPlace, WrittenOverview
from reviewbot.core.report import (
    Dropped,
    FileReport,
    LensStats,
    Metadata,
    Report,
    ReviewStats,
    TaskRecord,
    Theme,
    caveats,
    timestamp,
)
from reviewbot.core.requirements import Requirement, RequirementCheck
from reviewbot.core.rounds import Progress
from reviewbot.git.target import Target
from reviewbot.review.result.verdict import summarise, verdict_of


@dataclass(kw_only=True)
class ReviewResult:
    """What a review found, before its verdict. `Report` describes the fields of the same names."""

    metadata: Metadata
    # The value of `time.monotonic()` when the review began.
    started: float
    overview: str = ""
    overview_predates: list[str] = field(default_factory=list)
    look_at: list[KeyPlace] = field(default_factory=list)
    file_groups: list[FileGroup] = field(default_factory=list)
    # The overview in the form that a later review can take as `ReviewRequest.overviews`.
    written_overview: WrittenOverview | None = None
    requirements: list[Requirement] = field(default_factory=list)
    # The requirements in the form that a later review can take as `ReviewRequest.earlier_check`.
    requirement_check: RequirementCheck | None = None
    findings: list[Finding] = field(default_factory=list)
    progress: Progress | None = None
    fixed: list[Finding] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)
    themes: list[Theme] = field(default_factory=list)
    files: list[FileReport] = field(default_factory=list)
    incomplete: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    lenses: dict[str, LensStats] = field(default_factory=dict)
    tasks: list[TaskRecord] = field(default_factory=list)
    positive_notes: list[str] = field(default_factory=list)
    cached_files: int = 0

    @classmethod
    def start(cls, events: Events, target: Target, config: Config, files: int) -> "ReviewResult":
        """Tells listeners that a review begins, and returns its result, which is still empty."""
        events.emit("skill_start", scope=target.scope, files=files)
        metadata = Metadata(
            date="",
            pr=target.pr,
            scope=target.scope,
            base_reason=target.base_reason,
            branch=target.branch,
            base=target.base,
            head=target.head,
            files_changed=files,
            language=config.language,
            strict=config.settings.strict,
            block_on=config.settings.block_on,
            agents_run=[],
            deep_focus_detected=[],
        )
        return cls(metadata=metadata, started=time.monotonic())

    def count_by_reviewer(self, roles: Iterable[str], raised: Sequence[Finding]) -> None:
        """Counts what each reviewer raised, and how many of the shown findings only that reviewer has."""
        sources = {source for finding in raised for source in finding.sources}
        # A blocker that is carried from an earlier review was not raised in this one.
        own = [finding for finding in self.findings if not sources.isdisjoint(finding.sources)]
        for role in roles:
            self.lenses[role] = LensStats(
                raised=sum(finding.agents == [role] for finding in raised),
                unique=sum(finding.agents == [role] for finding in own),
            )


def build_report(result: ReviewResult, events: Events, *, overridden: bool = False) -> Report:
    """Decides the verdict, adds the totals and tells listeners that the review has ended."""
    work = {
        "date": timestamp(),
        "agents_run": list(dict.fromkeys([*result.lenses, *(task.role for task in result.tasks)])),
        "deep_focus_detected": [focus.category for focus in result.metadata.deep_focus],
        "tasks": result.tasks,
        "seconds": round(time.monotonic() - result.started, 2),
    }
    report = Report(
        verdict=verdict_of(result.findings, result.incomplete, overridden=overridden),
        incomplete=result.incomplete,
        notes=result.notes + caveats(result.tasks),
        metadata=result.metadata.model_copy(update=work),
        summary=summarise(result.findings),
        overview=result.overview,
        overview_predates=result.overview_predates,
        look_at=result.look_at,
        file_groups=result.file_groups,
        requirements=result.requirements,
        themes=result.themes,
        findings=result.findings,
        progress=result.progress,
        fixed=result.fixed,
        files=result.files,
        dropped=result.dropped,
        positive_notes=result.positive_notes,
        review_stats=_stats(result),
        validation_warnings=result.warnings,
    )
    events.emit("skill_end", verdict=report.verdict)
    return report


def _stats(result: ReviewResult) -> ReviewStats:
    spawned = [task for task in result.tasks if task.calls or task.outcome == "busy"]
    return ReviewStats(
        lenses=result.lenses,
        spawned=len(spawned),
        returned=sum(not task.error for task in spawned),
        calls=sum(task.calls for task in spawned),
        cached_files=result.cached_files,
        prompt_bytes=sum(task.prompt_bytes for task in spawned),
        tokens_in=sum(task.tokens_in for task in spawned),
        tokens_out=sum(task.tokens_out for task in spawned),
    )
