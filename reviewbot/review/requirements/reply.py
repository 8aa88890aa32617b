"""The reply of the agent that checks the requirements."""

from typing import Annotated

from pydantic import BeforeValidator

from reviewbot.core.findings import Lenient
from reviewbot.core.requirements import RequirementStatus

_STATUSES = {"met": "met", "notmet": "not_met", "unmet": "not_met"}
_STATUSES |= dict.fromkeys(("partial", "partlymet", "partiallymet"), "not_met")
_STATUSES |= dict.fromkeys(("cannottell", "cannotbetold", "unknown", "unclear"), "cannot_tell")


def _status(value: object) -> object:
    return _STATUSES.get("".join(filter(str.isalpha, str(value).lower())), value)


class RequirementRuling(Lenient):
    # Only a requirement that is checked again has an id, and it needs no text.
    id: str | None = None
    text: str | None = None
    claimed: bool = True
    status: Annotated[RequirementStatus, BeforeValidator(_status)]
    reason: str | None = None
    file: str | None = None
    quote: str | None = None
    title: str | None = None


class RequirementsReply(Lenient):
    requirements: list[RequirementRuling]
