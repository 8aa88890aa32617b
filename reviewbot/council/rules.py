"""The chair's rules that code can enforce: when to go on, and how scores are joined."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from reviewbot.core.findings import is_concrete
from reviewbot.core.model import Model
from reviewbot.core.text import one_line, squeeze
from reviewbot.council.domains import Domain
from reviewbot.council.replies import DimensionRuling, Point
from reviewbot.council.transcript import Exists, Transcript
from reviewbot.output.phrases import Phrases

GAP = 15
EXTRA_ROUNDS = 2
_GRADES = ((90, "A"), (80, "B"), (70, "C"), (60, "D"), (0, "F"))


@dataclass(frozen=True)
class OpenQuestion:
    """A question that is still unsettled, and so calls for another round."""

    question: str
    point: str | None = None


class Dimension(Model):
    """One row of the score card."""

    name: str
    weight: int
    # `score` is out of 100, and `points` is the same share of `weight`.
    score: int
    points: float
    finding: str
    # `mean` of close scores. Otherwise one member's score, chosen by the `chair` or, failing that, by `rule`.
    basis: Literal["mean", "chair", "rule"]
    follows: str | None = None
    evidence: str | None = None
    scores: dict[str, int]
    doubled: list[str]


def far_apart(scores: Collection[int]) -> bool:
    return bool(scores) and max(scores) - min(scores) >= GAP


def format_scores(scores: dict[str, int]) -> str:
    return ", ".join(f"{label} {score}" for label, score in scores.items())


def criticals(transcript: Transcript) -> dict[str, Point]:
    return {name: point for name, point in transcript.standing.items() if point.severity == "critical"}


def still_open(transcript: Transcript, t: Phrases) -> list[OpenQuestion]:
    found, critical = [], criticals(transcript)
    if far_apart(transcript.scores.values()):
        scores = format_scores(transcript.scores)
        found.append(
            OpenQuestion(t("The scores are far apart ({scores}). What evidence decides?", scores=scores))
        )
    for name, point in transcript.standing.items():
        responses, title = transcript.responses(name), one_line(point.title, 300)
        # An id and a label both start with their side's letter.
        seconded = any(
            label[0] != name[0] and response.stance == "agree" for label, response in responses.items()
        )
        echoed = any(other[0] != name[0] and _same(point, rival) for other, rival in critical.items())
        if any(response.stance == "dispute" and response.decisive_fact for response in responses.values()):
            question = t("A deciding fact is disputed. Is {id} true: {title}", id=name, title=title)
        elif name in critical and not seconded and not echoed:
            question = t("Only one side holds {id} to be critical. Is it: {title}", id=name, title=title)
        else:
            continue
        found.append(OpenQuestion(question, name))
    return found


def _same(one: Point, other: Point) -> bool:
    same_place = one.file and one.line and (one.file, one.line) == (other.file, other.line)
    return bool(same_place) or squeeze(one.title).lower() == squeeze(other.title).lower()


def _scores(transcript: Transcript, dimension: str) -> dict[str, int]:
    return {label: mark.score or 0 for label, mark in transcript.marks(dimension).items()}


def contested(transcript: Transcript, domain: Domain) -> list[str]:
    """The dimensions not to average: those scored far apart, or unequally if overall scores are far apart."""
    overall = far_apart(transcript.scores.values())
    values = {name: set(_scores(transcript, name).values()) for name in domain.dimensions}
    return [name for name, scores in values.items() if far_apart(scores) or (overall and len(scores) > 1)]


def settle(
    transcript: Transcript, domain: Domain, rulings: list[DimensionRuling], exists: Exists
) -> list[Dimension]:
    disputed, dimensions = contested(transcript, domain), []
    for name, weight in domain.dimensions.items():
        marks, scores = transcript.marks(name), _scores(transcript, name)
        cited = [label for label, mark in marks.items() if exists(mark)]
        doubled = [label for label in cited if domain.cited_b_counts_double and label.startswith("B")]
        ruling = next((ruling for ruling in rulings if ruling.name == name), DimensionRuling(name=name))
        named = (ruling.follows or "").upper().removeprefix("MEMBER").strip()
        basis: Literal["mean", "chair", "rule"]
        if name not in disputed:
            basis, follows = "mean", None
        elif named in scores and is_concrete(ruling.evidence):
            basis, follows = "chair", named
        else:
            ranks = ((label not in doubled, label not in cited, scores[label], label) for label in scores)
            basis, follows = "rule", min(ranks)[-1]
        votes = [scores[label] for label in ([follows] if follows else [*scores, *doubled])]
        score = round(sum(votes) / len(votes))
        findings = (marks[label].finding for label in filter(None, [follows, *doubled, *marks]))
        dimensions.append(
            Dimension(
                name=name,
                weight=weight,
                score=score,
                points=round(score * weight / 100, 1),
                finding=ruling.finding or next(filter(None, findings), ""),
                basis=basis,
                follows=follows,
                evidence=ruling.evidence if basis == "chair" else None,
                scores=scores,
                doubled=doubled,
            )
        )
    return dimensions


def total(dimensions: list[Dimension]) -> int:
    return round(sum(dimension.score * dimension.weight for dimension in dimensions) / 100)


def grade(score: int) -> str:
    return next(letter for least, letter in _GRADES if score >= least)
