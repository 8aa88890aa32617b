"""The replies of reviewers and judges."""

from abc import abstractmethod
from typing import Annotated, Generic, TypeVar

from pydantic import BeforeValidator, Field

from reviewbot.core.findings import SEVERITY_WORDS, AnyCase, Claim, Judgement, Lenient
from reviewbot.core.report import Theme

_TEXT_FIELDS = ("quote", "why", "impact", "reproduction", "verification", "recommendation", "reasoning")
_SCOPES = {"fixnow": "fix_now", "followup": "followup", "": None}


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
    """A reviewer's findings. `unreviewed` names the files that it could not read."""

    findings: list[Annotated[Claim, BeforeValidator(_claim)]]
    positive_notes: Annotated[list[str], BeforeValidator(_notes)] = Field(default_factory=list)
    unreviewed: list[str] = Field(default_factory=list)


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


class ComparatorReply(Rulings[Ruling]):
    duplicates: list[list[str]] = Field(default_factory=list)
    themes: Annotated[list[Theme], BeforeValidator(_themes)] = Field(default_factory=list)
