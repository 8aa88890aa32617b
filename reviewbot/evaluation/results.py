"""What an evaluation found, as `--format json` prints it."""

from typing import Literal

from pydantic import Field

from reviewbot.core.findings import Finding, Tier
from reviewbot.core.model import Model
from reviewbot.core.report import Dropped, TaskRecord
from reviewbot.evaluation.cases import Kind, Label

Fate = Literal["fixed", "still_there", "rewritten", "reverted"]
View = Literal["shown", "blocking", "all"]
# The tiers that each view of a review holds.
VIEWS: dict[View, tuple[Tier, ...]] = {
    "shown": ("blocking", "notable"),
    "blocking": ("blocking",),
    "all": ("blocking", "notable", "folded"),
}


class MarkedFinding(Model):
    """A finding, and what it matched. A `duplicate` matched only labels that other findings took."""

    finding: Finding
    outcome: Kind | Literal["duplicate", "unmatched", "not_scored"] = "not_scored"
    label: Label | None = None
    reason: str = ""
    # The ids of all the labels that it matches, before any is credited to one finding.
    matches: list[str] = Field(default_factory=list)
    # What the later history did about it, in a case without labels.
    fate: Fate | None = None
    fixed_in: str | None = None

    @property
    def right(self) -> bool:
        return self.outcome in ("defect", "other_valid")


class Missed(Model):
    """A labelled defect that no finding matched."""

    label: Label
    reason: str = ""


class Counts(Model):
    """How some findings of one review compare with the labels."""

    findings: int = 0
    # The defects that they found, and the labels of any valid kind that they are credited with.
    found: int = 0
    right: int = 0
    false_alarms: int = 0


class ContestantResult(Model):
    """One contestant's review of one case."""

    findings: list[MarkedFinding] = Field(default_factory=list)
    missed: list[Missed] = Field(default_factory=list)
    counts: dict[View, Counts] = Field(default_factory=lambda: {view: Counts() for view in VIEWS})
    # Findings that were raised and then removed, by the comparator for instance. They are not scored.
    dropped: list[Dropped] = Field(default_factory=list)
    tasks: list[TaskRecord] = Field(default_factory=list)
    tokens: int = 0
    # True if an engine gave no token count, so it was estimated from the size of the prompts.
    tokens_estimated: bool = False
    # The total time of the model calls, or the review's own time if it made none.
    seconds: float = 0
    # The longest path through the calls, as if none had to wait for a free place at its engine.
    verdict_seconds: float = 0
    reply_bytes: int = 0


class CaseResult(Model):
    """How each contestant did on one case."""

    id: str
    status: Literal["scored", "incomplete", "failed"] = "scored"
    # Why the case was not scored.
    problems: list[str] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)
    files: int = 0
    lines: int = 0
    defects: int
    labels: list[Label] = Field(default_factory=list)
    contestants: dict[str, ContestantResult] = Field(default_factory=dict)
    # Whether the findings are traced through the later history, and the commit at which that ends.
    traced: bool = False
    tip: str | None = None
    # The call that matched or traced the findings.
    judge: TaskRecord | None = None


class Figure(Model):
    """A value with its 95% interval. Either is None where there is too little data to compute it."""

    value: float | None
    low: float | None = None
    high: float | None = None


class ContestantScore(Model):
    """One contestant's totals over all scored cases."""

    counts: dict[str, int]
    figures: dict[str, Figure]


class RoleScore(Model):
    """What one of reviewbot's reviewers added, over all tiers."""

    findings: int = 0
    # The findings that no other role raised, and the defects that only such findings match.
    findings_alone: int = 0
    defects_alone: int = 0
    # Those of `findings_alone` that a later commit fixed.
    fixed_alone: int = 0


class Evaluation(Model):
    """The result of a whole suite."""

    format_version: int = 1
    suite: str
    engines: list[str]
    matching: Literal["engine", "location"]
    judge: str | None
    scores: dict[str, ContestantScore]
    # reviewbot's figure less the baseline's, on the same cases.
    difference: dict[str, Figure]
    # reviewbot's time to a verdict and reply size, as multiples of the baseline's.
    ratios: dict[str, Figure]
    # The other tools whose findings the cases hold, each scored on the cases that name it.
    peers: dict[str, ContestantScore]
    roles: dict[str, RoleScore]
    calls_made: int
    calls_recalled: int
    notes: list[str]
    cases: list[CaseResult]

    @property
    def complete(self) -> bool:
        return not self.unscored

    @property
    def scored(self) -> list[CaseResult]:
        return [case for case in self.cases if case.status == "scored"]

    @property
    def unscored(self) -> list[CaseResult]:
        return [case for case in self.cases if case.status != "scored"]
