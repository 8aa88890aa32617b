"""What the lead's agents answer."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from reviewbot.core.findings import AnyCase, Filled, Lenient
from reviewbot.lead.documents.rebuttals import Rebuttal
from reviewbot.lead.documents.split import IssueScope, SplitIssue, Texts, misplaced
from reviewbot.runner.replies import object_list


def _without_misplaced_keys(issue: object) -> object:
    """Refuses a misplaced key. Validation would drop it, and the gate would never see what it held."""
    for key, remedy in misplaced(issue) if isinstance(issue, dict) else ():
        raise ValueError(f"it has the key {key!r}; {remedy}")
    return issue


class SplitReply(Lenient):
    """The splitter's issues, with its rebuttals of the gate's findings."""

    issues: list[Annotated[SplitIssue, BeforeValidator(_without_misplaced_keys)]] = Field(min_length=1)
    title: str = ""
    rebuttals: list[Rebuttal] = Field(default_factory=list)


class FenceReply(IssueScope):
    """The scoper's fence, which must at least say what the issue has to do."""

    must: Texts


class PlanReply(Lenient):
    """The planner's plan, with its rebuttals of the gate's findings."""

    plan: Filled
    rebuttals: list[Rebuttal] = Field(default_factory=list)


class Decision(Lenient):
    what: Filled
    why: str = ""


class OutsideProblem(Lenient):
    """A problem that the developer noticed outside the fence. It becomes an issue of its own."""

    title: Filled
    body: str = ""
    file: str = ""


class DeveloperReport(Lenient):
    """What the developer chose and rejected, for the pull request's description."""

    summary: Filled
    chosen: Annotated[list[Decision], object_list("what")] = Field(default_factory=list)
    rejected: Annotated[list[Decision], object_list("what")] = Field(default_factory=list)
    outside: Annotated[list[OutsideProblem], object_list("title")] = Field(default_factory=list)


class FindingAnswer(Rebuttal):
    """Whether to fix or to rebut one finding on the pull request."""

    action: Annotated[Literal["fix", "rebut"], AnyCase] = "fix"


class ResponderReply(Lenient):
    answers: list[FindingAnswer]
