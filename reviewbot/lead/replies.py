"""What the lead's agents answer."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from reviewbot.core.findings import AnyCase, Filled, Lenient
from reviewbot.lead.documents.rebuttals import Rebuttal
from reviewbot.lead.documents.split import Item, Scope, Texts, misplaced


def _keyed(key: str) -> BeforeValidator:
    """A list of objects, where a sentence may stand for an object, and one item for the list."""

    def read(value: object) -> object:
        items = value if isinstance(value, list) else [value]
        return [{key: item} if isinstance(item, str) else item for item in items if item]

    return BeforeValidator(read)


def _whole(issue: object) -> object:
    """The draft is written from the model, so an ignored key would be gone before the gate saw it."""
    for key, remedy in misplaced(issue) if isinstance(issue, dict) else ():
        raise ValueError(f"it has the key {key!r}; {remedy}")
    return issue


class SplitReply(Lenient):
    issues: list[Annotated[Item, BeforeValidator(_whole)]] = Field(min_length=1)
    title: str = ""
    rebuttals: list[Rebuttal] = Field(default_factory=list)


class FenceReply(Scope):
    must: Texts


class PlanReply(Lenient):
    plan: Filled
    rebuttals: list[Rebuttal] = Field(default_factory=list)


class Decision(Lenient):
    what: Filled
    why: str = ""


class OutsideProblem(Lenient):
    """Found on the way, and outside the fence."""

    title: Filled
    body: str = ""
    file: str = ""


class DeveloperReport(Lenient):
    summary: Filled
    chosen: Annotated[list[Decision], _keyed("what")] = Field(default_factory=list)
    rejected: Annotated[list[Decision], _keyed("what")] = Field(default_factory=list)
    outside: Annotated[list[OutsideProblem], _keyed("title")] = Field(default_factory=list)


class FindingAnswer(Rebuttal):
    action: Annotated[Literal["fix", "rebut"], AnyCase] = "fix"


class ResponderReply(Lenient):
    answers: list[FindingAnswer]
