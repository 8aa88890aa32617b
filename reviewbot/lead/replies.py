"""What the lead's agents answer."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from reviewbot.core.findings import AnyCase, Filled, Lenient
from reviewbot.lead.rebuttals import Rebuttal
from reviewbot.lead.split import Item, Texts


def _keyed(key: str) -> BeforeValidator:
    """A list of objects, where a sentence may stand for an object, and one item for the list."""

    def read(value: object) -> object:
        items = value if isinstance(value, list) else [value]
        return [{key: item} if isinstance(item, str) else item for item in items if item]

    return BeforeValidator(read)


class SplitReply(Lenient):
    issues: list[Item] = Field(min_length=1)
    title: str = ""
    rebuttals: list[Rebuttal] = Field(default_factory=list)


class FenceReply(Lenient):
    must: Texts
    must_not: Texts = Field(default_factory=list)
    order: Texts = Field(default_factory=list)


class PlanReply(Lenient):
    plan: Filled
    rebuttals: list[Rebuttal] = Field(default_factory=list)


class Choice(Lenient):
    what: Filled
    why: str = ""


class Problem(Lenient):
    """Found on the way, and outside the fence."""

    title: Filled
    body: str = ""
    file: str = ""


class DeveloperReport(Lenient):
    summary: Filled
    chosen: Annotated[list[Choice], _keyed("what")] = Field(default_factory=list)
    rejected: Annotated[list[Choice], _keyed("what")] = Field(default_factory=list)
    outside: Annotated[list[Problem], _keyed("title")] = Field(default_factory=list)


class Answer(Rebuttal):
    action: Annotated[Literal["fix", "rebut"], AnyCase] = "fix"


class Answers(Lenient):
    answers: list[Answer]
