"""What members and the chair answer."""

import re
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from reviewbot.core.findings import AnyCase, Filled, Lenient, choices, is_concrete
from reviewbot.core.lines import read_line
from reviewbot.runner.replies import object_list


def _score(value: object) -> object:
    if isinstance(value, str) and (written := re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*(?:/\s*100|%)?\s*", value)):
        value = float(written[1])
    return round(value) if isinstance(value, float) and abs(value) < 1000 else value


def _by_name(value: object) -> object:
    """Accepts dimensions as a mapping too, such as `{"security": 80}` or `{"security": "A finding."}`."""
    if not isinstance(value, dict):
        return value
    dimensions = []
    for name, given in value.items():
        key = "finding" if isinstance(_score(given), str) else "score"
        dimensions.append({"name": name} | (given if isinstance(given, dict) else {key: given}))
    return dimensions


Score = Annotated[int, BeforeValidator(_score), Field(ge=0, le=100)]


class Cited(Lenient):
    """A statement that may point to a line of a file."""

    file: str | None = None
    line: Annotated[int | None, BeforeValidator(read_line)] = None

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.file and self.line else self.file or ""


class DimensionScore(Cited):
    """One member's view of one dimension."""

    name: Annotated[str, AnyCase]
    score: Score | None = None
    finding: str = ""


class Point(Cited):
    """Something that a member found."""

    title: str
    detail: str = ""
    severity: Annotated[str | None, AnyCase] = choices(("critical", "major", "minor", "note"))


class PointResponse(Lenient):
    """A member's position on an earlier point."""

    id: str
    stance: Annotated[str | None, AnyCase] = choices(("agree", "dispute", "withdraw"))
    reason: str = ""
    decisive_fact: bool = False


class Recommendation(Lenient):
    action: str
    tradeoff: str = ""


class _Statement(Lenient):
    summary: Filled
    dimensions: Annotated[list[DimensionScore], BeforeValidator(_by_name)] = Field(default_factory=list)
    points: Annotated[list[Point], object_list("title")] = Field(default_factory=list)
    recommendations: Annotated[list[Recommendation], object_list("action")] = Field(default_factory=list)


class OpinionReply(_Statement):
    """A member's first answer, given before it has seen the others'."""

    score: Score


class RebuttalReply(_Statement):
    """A member's answer to what the others said."""

    # None keeps the member's earlier score.
    score: Score | None = None
    responses: list[PointResponse] = Field(default_factory=list)


class DimensionRuling(Lenient):
    """The chair's decision on one dimension: which member's score to follow, and on what evidence."""

    name: Annotated[str, AnyCase]
    finding: str = ""
    follows: str | None = None
    evidence: str | None = None


class Dispute(Lenient):
    topic: str
    resolution: str = ""
    ids: list[str] = Field(default_factory=list)


class CriticalIssue(Lenient):
    title: str
    detail: str = ""
    ids: list[str] = Field(default_factory=list)


class Conclusion(Lenient):
    """The chair's reply. A `next_question` asks for another round."""

    conclusion: Filled
    dimensions: Annotated[list[DimensionRuling], BeforeValidator(_by_name)] = Field(default_factory=list)
    agreements: list[str] = Field(default_factory=list)
    disputes: Annotated[list[Dispute], object_list("topic")] = Field(default_factory=list)
    critical_issues: Annotated[list[CriticalIssue], object_list("title")] = Field(default_factory=list)
    recommendations: Annotated[list[Recommendation], object_list("action")] = Field(default_factory=list)
    next_question: str | None = None


class ConclusionWithTradeoffs(Conclusion):
    """The chair's reply in a domain where each recommendation must name its cost."""

    @model_validator(mode="after")
    def _says_what_is_lost(self) -> Self:
        for number, recommendation in enumerate(self.recommendations, 1):
            if not is_concrete(recommendation.tradeoff):
                raise ValueError(f"recommendation {number} needs a tradeoff: what is lost by following it")
        return self
