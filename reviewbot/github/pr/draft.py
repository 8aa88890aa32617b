"""A review joined with its pull request's history: the verdict, and all that is to be posted."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from reviewbot.core.findings import Finding, Severity
from reviewbot.core.overview import WrittenOverview
from reviewbot.core.report import Report
from reviewbot.core.requirements import RequirementCheck
from reviewbot.github.markers import Coverage, LastRound
from reviewbot.github.pr.cases import BlockerCase, Remark
from reviewbot.review.public.findings import drop, revised


@dataclass(frozen=True)
class ReviewDraft:
    """A finished review that has not been posted yet."""

    # The report's blockers are exactly the findings of the open cases.
    report: Report
    cases: Sequence[BlockerCase]
    # The files to record as reviewed. With None, the earlier record stays.
    coverage: Coverage | None
    checked: bool
    override: Remark | None
    # This is None in the pull request's first round.
    last_round: LastRound | None = None
    overview: WrittenOverview | None = None
    requirements: RequirementCheck | None = None
    dropped: Mapping[str, Severity] = field(default_factory=dict)
    # The replies to commands and questions, as a preview shows them.
    responses: Sequence[str] = ()

    @property
    def open(self) -> list[tuple[BlockerCase, Finding]]:
        """The open cases with their findings, worst first."""
        cases = {case.fingerprint: case for case in self.cases}
        return [(cases[finding.fingerprint], finding) for finding in self.report.findings if finding.blocking]

    @property
    def new(self) -> list[Finding]:
        """The blockers that have yet to be posted."""
        return [finding for case, finding in self.open if case.is_unposted]

    @property
    def lesser(self) -> list[Finding]:
        return [finding for finding in self.report.findings if not finding.blocking and not finding.dismissal]

    @property
    def notable(self) -> list[Finding]:
        return [finding for finding in self.lesser if finding.tier == "notable"]

    @property
    def folded(self) -> list[Finding]:
        return [finding for finding in self.lesser if finding.tier == "folded"]

    @property
    def droppable(self) -> list[Finding]:
        """The findings that the user may strike out of a preview. Posted blockers are not among them."""
        first = (finding for case, finding in self.open if case.fresh and case.note.outcome == "raised")
        return [*first, *self.lesser]

    @property
    def replies(self) -> list[BlockerCase]:
        return [case for case in self.cases if case.fresh and not case.is_unposted]

    def failed(self, reason: str) -> "ReviewDraft":
        """Returns the draft as incomplete, for a reason that no override excuses."""
        report = revised(self.report, self.report.findings, [reason])
        return replace(self, override=None, report=report)

    def without(self, fingerprints: Collection[str]) -> "ReviewDraft":
        """Returns the draft without the findings that the user struck out of the preview."""
        gone = {
            finding.fingerprint: finding for finding in self.droppable if finding.fingerprint in fingerprints
        }
        kept = [finding for finding in self.report.findings if finding.fingerprint not in gone]
        report = revised(self.report, kept, overridden=bool(self.override))
        dropped = [drop(finding, "dropped in the preview") for finding in gone.values()]
        return replace(
            self,
            report=report.model_copy(update={"dropped": report.dropped + dropped}),
            cases=[case for case in self.cases if case.fingerprint not in gone],
            dropped={**self.dropped, **{name: finding.severity for name, finding in gone.items()}},
        )
