"""What an evaluation found, as `--format json` prints it."""

from typing import Literal

from pydantic import Field

from reviewbot.core.findings import Finding
from reviewbot.core.model import Model
from reviewbot.core.report import Dropped, TaskRecord
from reviewbot.evaluation.cases import Kind, Label

REVIEWBOT, BASELINE = "reviewbot", "baseline"


class MarkedFinding(Model):
    """A finding, and what it matched. A `duplicate` matched only labels that other findings took."""

    finding: Finding
    outcome: Kind | Literal["duplicate", "unmatched", "not_scored"] = "not_scored"
    label: Label | None = None
    reason: str = ""

    @property
    def right(self) -> bool:
        return self.outcome in ("defect", "other_valid")


class Missed(Model):
    """A labelled defect that no finding matched."""

    label: Label
    reason: str = ""


class ContestantResult(Model):
    """One contestant's review of one case."""

    findings: list[MarkedFinding] = Field(default_factory=list)
    missed: list[Missed] = Field(default_factory=list)
    # Findings that were raised and then removed, by the comparator for instance. They are not scored.
    dropped: list[Dropped] = Field(default_factory=list)
    tasks: list[TaskRecord] = Field(default_factory=list)
    tokens: int = 0
    # True if an engine gave no token count, so it was estimated from the size of the prompts.
    tokens_estimated: bool = False
    # The total time of the model calls, or the review's own time if it made none.
    seconds: float = 0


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
    contestants: dict[str, ContestantResult] = Field(default_factory=dict)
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
    calls_made: int
    calls_recalled: int
    notes: list[str]
    cases: list[CaseResult]

    @property
    def unscored(self) -> list[CaseResult]:
        return [case for case in self.cases if case.status != "scored"]
