"""What a change is required to do, and whether it does."""

from typing import Literal

from pydantic import Field

from reviewbot.core.model import Model

# This is the role of the agent that checks the requirements, and its name among a finding's `agents`.
REQUIREMENTS = "requirements"

RequirementStatus = Literal["met", "not_met", "cannot_tell"]


class Requirement(Model):
    """One thing that the stated intent asks of the change."""

    text: str
    status: RequirementStatus
    # Whether the change says that it does this. An issue may also ask for work that is left for later.
    claimed: bool = True
    reason: str = ""
    # The code that meets the requirement, or the place where it is missing.
    file: str | None = None
    line: int | None = None
    # The id of the finding that reports it as missed.
    finding: str | None = None


class CheckedRequirement(Requirement):
    """A requirement with the text of its line, by which it is found again after an edit."""

    quote: str | None = None
    # The title of its finding. It is kept once the requirement is met, so that the finding can be closed.
    title: str = ""


class RequirementCheck(Model):
    """The outcome of checking one statement of intent, kept so that later reviews need not ask again."""

    # A digest of the statement and of the instructions for checking it.
    key: str
    # A digest of each file's edits at the time of the check, by path.
    edits: dict[str, str]
    requirements: list[CheckedRequirement] = Field(default_factory=list)
