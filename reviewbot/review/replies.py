"""What reviewers and the comparator answer."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from reviewbot.core.findings import AnyCase, Claim, Judgement, Lenient
from reviewbot.core.report import Theme


def _notes(value: object) -> object:
    """Praise is not worth failing a review over, in whatever shape it comes."""
    items = value if isinstance(value, list) else [value]
    return [" ".join(map(str, item.values())) if isinstance(item, dict) else str(item) for item in items]


def _themes(value: object) -> object:
    items = (
        [{"title": item} if isinstance(item, str) else item for item in value]
        if isinstance(value, list)
        else []
    )
    return [
        {
            "title": item.get("name") or item.get("theme"),
            "findings": item.get("ids") or item.get("finding_ids"),
        }
        | item
        for item in items
        if isinstance(item, dict) and item.keys() & {"title", "name", "theme"}
    ]


class ReviewerReply(Lenient):
    findings: list[Claim]
    positive_notes: Annotated[list[str], BeforeValidator(_notes)] = Field(default_factory=list)
    unreviewed: list[str] = Field(default_factory=list)


class Ruling(Lenient):
    id: str
    verdict: Annotated[Judgement, AnyCase] = "uncertain"
    reason: str = ""
    file: str | None = None
    quote: str | None = None
    reproduction: str | None = None
    same_as: str | None = None


class ComparatorReply(Lenient):
    verdicts: list[Ruling]
    duplicates: list[list[str]] = Field(default_factory=list)
    themes: Annotated[list[Theme], BeforeValidator(_themes)] = Field(default_factory=list)
