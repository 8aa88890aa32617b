"""The replies of reviewers and judges."""

from abc import abstractmethod
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BeforeValidator, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from reviewbot.core.findings import (
    SEVERITY_WORDS,
    AnyCase,
    Claim,
    CodeFix,
    Finding,
    Judgement,
    Lenient,
    Scope,
)
from reviewbot.core.lines import read_span
from reviewbot.core.overview import FileGroup, KeyPlace
from reviewbot.core.report import Theme
from reviewbot.review.overview_reply import WithOverview

_TEXT_FIELDS = ("quote", "why", "impact", "reproduction", "verification", "recommendation", "reasoning")
_SCOPES = {"fixnow": "fix_now", "followup": "followup", "": None}


def _asked_as(schema_type: object) -> BeforeValidator:
    """Gives a field another type in the schema that a model gets, and leaves its reading as it is."""
    return BeforeValidator(lambda value: value, json_schema_input_type=schema_type)


def _notes(value: object) -> object:
    """Reads positive notes in any shape, since they are not worth failing a review over."""
    items = value if isinstance(value, list) else [value]
    return [" ".join(map(str, item.values())) if isinstance(item, dict) else str(item) for item in items]


def _themes(value: object) -> object:
    listed = value if isinstance(value, list) else []
    items = ({"title": item} if isinstance(item, str) else item for item in listed)
    return [
        item
        | {"title": title, "findings": item.get("findings") or item.get("ids") or item.get("finding_ids")}
        for item in items
        if isinstance(item, dict) and (title := item.get("title") or item.get("name") or item.get("theme"))
    ]


def _claim(value: object) -> object:
    """Corrects unambiguous slips, such as steps given as a list or `fix-now`, to save a second call."""
    if not isinstance(value, dict):
        return value
    claim = {
        key: "\n".join(map(str, item)) if isinstance(item, list) and key in _TEXT_FIELDS else item
        for key, item in value.items()
    }
    if isinstance(severity := claim.get("severity"), str):
        claim["severity"] = SEVERITY_WORDS.get(severity.strip().lower(), severity)
    if isinstance(scope := claim.get("scope"), str):
        claim["scope"] = _SCOPES.get("".join(filter(str.isalpha, scope.lower())), scope)
    if isinstance(code := claim.get("recommendation_code"), str):
        claim["recommendation_code"] = {"after": code} if code else None
    return claim


class ReviewerReply(Lenient):
    """The findings of a reviewer of a document, in the long form."""

    findings: list[Annotated[Claim, BeforeValidator(_claim)]]
    positive_notes: Annotated[list[str], BeforeValidator(_notes)] = Field(default_factory=list)
    unreviewed: list[str] = Field(default_factory=list)


class BriefClaim(Claim):
    """A finding in two sentences. The keys of the long form are not asked for, but are read if given."""

    scope: Annotated[Scope, AnyCase, _asked_as(Scope | None)] = "fix_now"
    # Further places of the same slip, each as "path:line".
    also_at: Annotated[list[str] | None, BeforeValidator(_notes)] = None
    convention: SkipJsonSchema[Annotated[str | None, BeforeValidator(str)]] = None
    symbol: SkipJsonSchema[str | None] = None
    why: SkipJsonSchema[str | None] = None
    impact: SkipJsonSchema[str | None] = None
    reproduction: SkipJsonSchema[str | None] = None
    verification: SkipJsonSchema[str | None] = None
    recommendation: SkipJsonSchema[str | None] = None
    recommendation_code: SkipJsonSchema[CodeFix | None] = None
    reasoning: SkipJsonSchema[str | None] = None

    @model_validator(mode="after")
    def _with_scenario(self) -> "BriefClaim":
        """Takes the two sentences for the scenario, so that a finding can block without a comparator."""
        if not any((self.why, self.impact, self.reproduction, self.verification, self.reasoning)):
            self.reproduction = self.problem
        return self

    def findings(self) -> list[Finding]:
        """Returns one finding for each place. The comparator joins them again."""
        first = Finding(**{key: value for key, value in self if key in Claim.model_fields})
        first.raised_by = self.convention
        places = (place.rpartition(":") for place in self.also_at or ())
        others = (
            {"file": file, "lines": lines, "quote": None} for file, _, lines in places if read_span(lines)
        )
        return [first, *(first.model_copy(update=place) for place in others)]


class BriefReply(WithOverview):
    """The findings of a reviewer of a change. `unreviewed` names the files that it could not read."""

    findings: list[Annotated[BriefClaim, BeforeValidator(_claim)]]
    positive_notes: SkipJsonSchema[Annotated[list[str], BeforeValidator(_notes)]] = Field(
        default_factory=list
    )
    unreviewed: list[str] = Field(default_factory=list)


class DirectReply(BriefReply):
    """The reply of the direct reviewer, who is also asked for the overview."""

    overview: str | None = None
    look_at: list[KeyPlace] = Field(default_factory=list)
    groups: list[FileGroup] = Field(default_factory=list)


class _Breach(BriefClaim):
    convention: Annotated[str | None, BeforeValidator(str), _asked_as(str | None)] = None


class ConventionsReply(DirectReply):
    """The reply of a direct reviewer who was given conventions. Only its schema asks for their names."""

    findings: list[Annotated[_Breach, BeforeValidator(_claim)]]  # type: ignore[assignment]


class Ruling(Lenient):
    """Says whether a finding is true. On every kind of ruling, `clears` means "close the finding"."""

    id: str
    verdict: Annotated[Judgement, AnyCase] = "uncertain"
    reason: str = ""
    file: str | None = None
    quote: str | None = None
    reproduction: str | None = None
    same_as: str | None = None

    @property
    def clears(self) -> bool:
        return self.verdict == "rejected"


def _rating(value: object) -> int | None:
    """Reads a rating from 0 to 100. Anything else, such as a word or a fraction of one, is no rating."""
    try:
        number = float(str(value))
    except ValueError:
        return None
    return round(number) if number == 0 or 1 <= number <= 100 else None


def _replacement(value: object) -> object:
    return value.get("after") if isinstance(value, dict) else value


class Explanation(Lenient):
    """What the comparator writes about a finding that will be shown."""

    why: str | None = None
    impact: str | None = None
    reproduction: str | None = None
    verification: str | None = None
    reasoning: str | None = None
    recommendation: str | None = None
    # The text that replaces the finding's quoted lines.
    replacement: Annotated[str | None, BeforeValidator(_replacement)] = None


class RatedRuling(Ruling):
    """A ruling with ratings. A finding that rates too low to be shown is not checked, and has no verdict."""

    verdict: Annotated[Judgement | None, AnyCase] = None  # type: ignore[assignment]
    reason: Annotated[str, _asked_as(str | None)] = ""
    reproduction: SkipJsonSchema[str | None] = None
    harm: Annotated[int | None, BeforeValidator(_rating)] = None
    attention: Annotated[int | None, BeforeValidator(_rating)] = None
    explanation: Explanation | None = None

    @model_validator(mode="before")
    @classmethod
    def _with_explanation(cls, data: Any) -> Any:
        """Also reads an explanation whose keys stand beside the verdict, or which is only a sentence."""
        if not isinstance(data, dict):
            return data
        given = data.get("explanation")
        nested = given if isinstance(given, dict) else {"why": given or data.get("why")}
        keys = {"replacement": data.get("recommendation_code"), **data, **nested}
        written = {key: value for key in Explanation.model_fields if (value := keys.get(key)) is not None}
        return data | {"explanation": _claim(written) or None}


class BlockerRuling(Lenient):
    """A ruling on a finding that an earlier review raised."""

    id: str
    reason: str = ""
    file: str | None = None
    quote: str | None = None

    @property
    @abstractmethod
    def clears(self) -> bool:
        """Whether the ruling lets the finding stop blocking."""


class FixRuling(BlockerRuling):
    fixed: bool

    @property
    def clears(self) -> bool:
        return self.fixed


class RebuttalRuling(BlockerRuling):
    accepted: bool
    restates_concern: bool = False
    disproves_with_code: bool = False
    weighs_alternative: bool = False

    @property
    def clears(self) -> bool:
        return self.accepted


class ExposureRuling(BlockerRuling):
    exposed: bool

    @property
    def clears(self) -> bool:
        return not self.exposed


AnyRuling = Ruling | BlockerRuling
R = TypeVar("R", bound=AnyRuling)


class Rulings(Lenient, Generic[R]):
    """A judge's reply to one batch."""

    verdicts: list[R]


class RatedReply(Rulings[RatedRuling], WithOverview):
    """The reply of the comparator of a change."""

    duplicates: list[list[str]] = Field(default_factory=list)
    themes: Annotated[list[Theme], BeforeValidator(_themes)] = Field(default_factory=list)


class RatedOverviewReply(RatedReply):
    """The reply of a comparator that is also asked for the overview."""

    overview: str | None = None


class ComparatorReply(RatedReply):
    """The reply of a comparator that only verifies and joins. Its schema asks for no ratings."""

    verdicts: list[Annotated[RatedRuling, _asked_as(Ruling)]]
