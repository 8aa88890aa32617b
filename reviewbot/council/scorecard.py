"""A council's result, as `final-scorecard.json` stores it."""

from typing import Literal

from pydantic import Field

from reviewbot.core.errors import ExitCode
from reviewbot.core.model import Model
from reviewbot.core.report import TaskRecord
from reviewbot.council import rules
from reviewbot.council.replies import Conclusion, CriticalIssue, Dispute, Recommendation
from reviewbot.council.transcript import Transcript
from reviewbot.output.phrases import Phrases


class Participant(Model):
    """A member or the chair, as the score card lists them."""

    name: str
    label: str
    perspective: str | None
    engine: str
    model: str | None
    emoji: str = ""
    fallback_from: str | None = None
    # The scores in the member's opinion, and at the end.
    first_score: int | None = None
    score: int | None = None
    summary: str = ""


class Scorecard(Model):
    """A council's result. A score and a grade need the chair's conclusion; a consensus needs every task."""

    version: Literal[1] = 1
    job: str
    status: Literal["complete", "incomplete"]
    incomplete: list[str]
    question: str
    scope: str | None
    domain: str
    language: str
    grade: str | None = None
    score: int | None = None
    dimensions: list[rules.Dimension] = Field(default_factory=list)
    conclusion: str = ""
    agreements: list[str] = Field(default_factory=list)
    disputes: list[Dispute] = Field(default_factory=list)
    critical_issues: list[CriticalIssue] = Field(default_factory=list)
    recommendations: list[Recommendation] = Field(default_factory=list)
    # The number of rebuttal rounds, and the questions put to the rounds after the first.
    rounds: int
    focused_questions: list[str]
    consensus: Literal["strong", "moderate", "divergent"] | None = None
    members: list[Participant]
    chair: Participant
    single_engine: bool
    notes: list[str]
    tasks: list[TaskRecord]
    seconds: float

    @property
    def exit_code(self) -> ExitCode:
        return ExitCode.INCOMPLETE if self.incomplete else ExitCode.PASS


def _answered(conclusion: Conclusion) -> set[str]:
    """The ids of the points that the chair upheld or resolved, and did not merely mention."""
    named = [issue.ids for issue in conclusion.critical_issues]
    named += [dispute.ids for dispute in conclusion.disputes if dispute.resolution]
    return {name.strip().upper() for ids in named for name in ids}


def critical_issues(transcript: Transcript, conclusion: Conclusion | None) -> list[CriticalIssue]:
    """The chair's critical issues, and the members' critical points that the chair did not answer."""
    issues = list(conclusion.critical_issues) if conclusion else []
    answered = _answered(conclusion) if conclusion else set()
    for name, point in rules.criticals(transcript).items():
        if name not in answered and point.title.lower() not in (issue.title.lower() for issue in issues):
            place = f" ({point.place})" if point.place else ""
            issues.append(
                CriticalIssue(title=point.title, detail=f"{point.detail}{place}".strip(), ids=[name])
            )
    return issues


def disputes(
    transcript: Transcript, conclusion: Conclusion, scored: list[rules.Dimension], t: Phrases
) -> list[Dispute]:
    """The chair's disputes, the scores that were not averaged, and the questions that the chair left open."""
    found = list(conclusion.disputes)
    for dimension in scored:
        if dimension.basis == "chair":
            how = t("{member} stands: {evidence}", member=dimension.follows, evidence=dimension.evidence)
        elif dimension.basis == "rule":
            how = t(
                "The chair gave no evidence, so {member} stands: the best cited score, or else the lowest.",
                member=dimension.follows,
            )
        else:
            continue
        found.append(
            Dispute(topic=f"{dimension.name} ({rules.format_scores(dimension.scores)})", resolution=how)
        )
    found += [
        Dispute(topic=reason.question, resolution=t("Not settled."), ids=[reason.point])
        for reason in rules.still_open(transcript, t)
        if reason.point and reason.point not in _answered(conclusion)
    ]
    return found
