"""All that the members have said, and where each stands now. A member is known by its label: A, B, A2..."""

from collections.abc import Callable
from itertools import takewhile
from typing import Any, Literal

from pydantic import Field

from reviewbot.core.model import Model
from reviewbot.council.replies import Cited, DimensionScore, Point, PointResponse, RebuttalReply

# Whether a citation's file and line exist.
Exists = Callable[[Cited], bool]


class MemberTurn(Model):
    """What one member said in one round."""

    label: str
    # Round 0 is the opinion.
    round: int
    engine: str
    model: str | None = None
    fallback_from: str | None = None
    said: RebuttalReply


class Transcript(Model):
    """Every turn so far. It is stored as `minutes.json`, so that a council can be resumed."""

    version: Literal[1] = 1
    turns: list[MemberTurn] = Field(default_factory=list)
    # For each rebuttal round, what it was asked to settle. The first is asked nothing in particular.
    rounds: list[list[str]] = Field(default_factory=list)

    def of(self, label: str) -> list[MemberTurn]:
        return [turn for turn in self.turns if turn.label == label]

    @property
    def scores(self) -> dict[str, int]:
        return {turn.label: turn.said.score for turn in self.turns if turn.said.score is not None}

    @property
    def engines(self) -> dict[str, str]:
        """The engine that each member was last meant to use, before any fallback, by label."""
        return {turn.label: turn.fallback_from or turn.engine for turn in self.turns}

    @property
    def focused_questions(self) -> list[str]:
        return list(dict.fromkeys(question for asked in self.rounds for question in asked))

    def marks(self, dimension: str) -> dict[str, DimensionScore]:
        """Each member's latest score for a dimension, or its overall score if that changed later."""
        marks: dict[str, DimensionScore] = {}
        overall: dict[str, int] = {}
        for turn in self.turns:
            said, mark = turn.said, marks.get(turn.label, DimensionScore(name=dimension))
            if said.score is not None and said.score != overall.get(turn.label):
                overall[turn.label] = said.score
                mark = mark.model_copy(update={"score": said.score})
            if given := next((score for score in said.dimensions if score.name == dimension), None):
                elsewhere = {"line": given.line} if given.file and given.file != mark.file else {}
                mark = mark.model_copy(update=given.model_dump(exclude_defaults=True) | elsewhere)
            marks[turn.label] = mark
        return marks

    def points_of(self, turn: MemberTurn) -> dict[str, Point]:
        """A turn's points by id. Each member's points are numbered through all its turns."""
        earlier = takewhile(lambda other: other is not turn, self.of(turn.label))
        first = sum(len(other.said.points) for other in earlier) + 1
        return {f"{turn.label}-{number}": point for number, point in enumerate(turn.said.points, first)}

    def responses(self, point: str) -> dict[str, PointResponse]:
        """Each member's latest response to a point."""
        return {
            turn.label: response
            for turn in self.turns
            for response in turn.said.responses
            if response.id.strip().upper() == point
        }

    @property
    def standing(self) -> dict[str, Point]:
        """By id, the points that their authors have not withdrawn."""
        return {
            name: point
            for turn in self.turns
            for name, point in self.points_of(turn).items()
            if not (own := self.responses(name).get(turn.label)) or own.stance != "withdraw"
        }

    def for_prompt(self, exists: Exists, since: int = 0) -> list[dict[str, Any]]:
        """The turns from round `since` on. Engines stay unnamed, so that no model favours its own."""

        def checked(item: Cited) -> dict[str, Any]:
            return item.model_dump(exclude_defaults=True) | ({"cited": exists(item)} if item.file else {})

        return [
            {"member": turn.label, "round": turn.round or "opinion"}
            | turn.said.model_dump(exclude_defaults=True)
            | {"dimensions": list(map(checked, turn.said.dimensions))}
            | {"points": [{"id": name} | checked(point) for name, point in self.points_of(turn).items()]}
            for turn in self.turns
            if turn.round >= since
        ]
