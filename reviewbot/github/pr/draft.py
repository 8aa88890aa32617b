"""A review joined with its pull request's history: the verdict, and all that is to be posted."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from reviewbot.core.findings import Finding, Severity
from reviewbot.core.report import Report
from reviewbot.github.markers import Coverage
from reviewbot.github.pr.cases import Case, Remark
from reviewbot.review.result import verdict


@dataclass(frozen=True)
class Draft:
    # Its blockers are exactly the findings of the open cases.
    report: Report
    cases: Sequence[Case]
    # What to record. None leaves it as it was.
    coverage: Coverage | None
    checked: bool
    override: Remark | None
    dropped: Mapping[str, Severity] = field(default_factory=dict)

    @property
    def open(self) -> list[tuple[Case, Finding]]:
        """Worst first."""
        cases = {case.fingerprint: case for case in self.cases}
        return [(cases[it.fingerprint], it) for it in self.report.findings if it.blocking]

    @property
    def new(self) -> list[Finding]:
        """The blockers that have yet to be posted."""
        return [finding for case, finding in self.open if case.is_unposted]

    @property
    def lesser(self) -> list[Finding]:
        return [it for it in self.report.findings if not it.blocking and not it.dismissal]

    @property
    def droppable(self) -> list[Finding]:
        """What the user may strike out of a preview. A blocker that was posted before stays."""
        first = (finding for case, finding in self.open if case.fresh and case.note.outcome == "raised")
        return [*first, *self.lesser]

    @property
    def replies(self) -> list[Case]:
        return [case for case in self.cases if case.fresh and not case.is_unposted]

    def revised(self, findings: Sequence[Finding] | None = None, incomplete: Sequence[str] = ()) -> "Draft":
        """An override excuses the work that was not done, and never a blocker."""
        report = verdict.revised(
            self.report, self.report.findings if findings is None else findings, incomplete
        )
        if self.override and report.verdict == "incomplete":
            report = report.model_copy(update={"verdict": "pass"})
        return replace(self, report=report)

    def failed(self, reason: str) -> "Draft":
        """For what no override excuses."""
        return replace(self, override=None).revised(incomplete=[reason])

    def without(self, fingerprints: Collection[str]) -> "Draft":
        """The user would not say these in their name."""
        gone = {it.fingerprint: it for it in self.droppable if it.fingerprint in fingerprints}
        dropped = [verdict.drop(it, "dropped in the preview") for it in gone.values()]
        return replace(
            self,
            report=self.report.model_copy(update={"dropped": [*self.report.dropped, *dropped]}),
            cases=[case for case in self.cases if case.fingerprint not in gone],
            dropped={**self.dropped, **{name: it.severity for name, it in gone.items()}},
        ).revised([it for it in self.report.findings if it.fingerprint not in gone])
