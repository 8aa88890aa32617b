"""What reviewers claim, and the findings that claims become."""

import re
from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BeforeValidator, Field, StringConstraints, computed_field, model_validator

from reviewbot.core.change import Side
from reviewbot.core.lines import format_span as format_span
from reviewbot.core.lines import lines_of, read_span
from reviewbot.core.model import Model, salvage

# The name of the static reviewer, and of the engine setting that asks for no model.
RULES = "rules"
CATEGORIES = ("correctness", "security", "reliability", "performance", "maintainability")
CRITERIA = ("data_loss", "outage", "auth_bypass", "code_execution", "dead_core_path", "financial_or_legal")
AXES = (
    "decorator_exception_interaction",
    "language_idiom_traps",
    "future_risk",
    "contract_schema_consistency",
)
# This is the comparator's answer when a finding is none of the earlier ones.
NO_MATCH = "none"
_EXPLANATION = ("why", "impact", "verification", "reasoning", "recommendation")
_EMPTY_PHRASE = re.compile(
    r"(?i)\W*(n/?a|none|null|unknown|tbd|todo|not? (applicable|available|known|provided|reproducible|sure)"
    r"|see above|없음|해당 ?없음)?\W*"
)

# These are other tools' words for the four severities.
SEVERITY_WORDS = {"blocker": "critical", "high": "major", "error": "major", "info": "nit", "nitpick": "nit"}
SEVERITY_WORDS |= dict.fromkeys(("medium", "moderate", "warning", "low"), "minor")


class Severity(StrEnum):
    CRITICAL = "critical"
    MAJOR = "major"
    MINOR = "minor"
    NIT = "nit"

    @property
    def rank(self) -> int:
        """The most severe has rank 0."""
        return _RANKS[self]

    def at_least(self, other: "Severity") -> bool:
        return self.rank <= other.rank


_RANKS = {severity: rank for rank, severity in enumerate(Severity)}

Scope = Literal["fix_now", "followup"]
Confidence = Literal["high", "medium", "review"]
# Code established a "certain" finding, so no argument refutes it. A "tentative" one is a rule's guess, and
# blocks only if a model confirms it. A "claimed" one comes from a reviewer, and blocks unless it is refuted.
Certainty = Literal["certain", "tentative", "claimed"]
Judgement = Literal["confirmed", "rejected", "uncertain"]
Tier = Literal["blocking", "notable", "folded"]
Rating = Annotated[int, Field(ge=0, le=100)]


def _fold(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


AnyCase = BeforeValidator(_fold)
Filled = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def choices(values: tuple[str, ...]) -> Any:
    """Declares a text field whose schema lists these values, although any text is accepted."""
    return Field(None, json_schema_extra={"enum": [*values, None]})


class Lenient(Model):
    """Data that a model or another tool wrote: unknown keys are ignored, and null means absent."""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: object) -> object:
        return {k: v for k, v in data.items() if v is not None} if isinstance(data, dict) else data


class CodeFix(Lenient):
    before: str = ""
    after: str = ""


class Claim(Lenient):
    """A finding as one reviewer reports it."""

    title: Filled
    severity: Annotated[Severity, AnyCase]
    file: str
    problem: str
    category: Annotated[str | None, AnyCase] = choices(CATEGORIES)
    scope: Annotated[Scope, AnyCase] = "fix_now"
    lines: str | None = None
    symbol: str | None = None
    quote: str | None = None
    why: str | None = None
    impact: str | None = None
    reproduction: str | None = None
    verification: str | None = None
    recommendation: str | None = None
    recommendation_code: CodeFix | None = None
    reasoning: str | None = None
    criterion: Annotated[str | None, AnyCase] = choices(CRITERIA)
    axis: Annotated[str | None, AnyCase] = choices(AXES)

    @model_validator(mode="before")
    @classmethod
    def _with_lines(cls, data: object) -> object:
        return data | {"lines": lines_of(data)} if isinstance(data, dict) else data


class Snippet(Model):
    """Masked source around a finding. `start` is the number of its first line."""

    start: int
    lines: list[str]


class Occurrence(Model):
    """Which copy of its quote a finding is on, among those in its function."""

    number: int | None = None
    copies: int | None = None
    # Short digests of the masked lines on each side of it, the nearest first.
    before: str = ""
    after: str = ""


class GroupMember(Model):
    """One reviewer's own words, kept when findings are merged."""

    source: str
    title: str
    problem: str
    severity: Severity


class Dismissal(Lenient):
    date: str = ""
    reason: str = ""


class Place(Model):
    """A further place where a finding's mistake is made, with what its reviewer said of that place."""

    file: str
    lines: str | None = None
    symbol: str | None = None
    quote: str | None = None
    side: Side = "new"
    title: str = ""
    problem: str = ""
    rule: str | None = None
    # Each place has an identity of its own, so that a dismissal covers only the places that a person saw.
    fingerprint: str = ""
    occurrence: Occurrence | None = None
    same_as: str | None = Field(None, exclude=True)

    @property
    def span(self) -> range:
        return read_span(self.lines)

    @property
    def place(self) -> str:
        return f"{self.file}:{self.lines}" if self.lines else self.file


class Finding(Claim):
    """A claim that was placed in the code, merged with its duplicates and judged.

    Once it is anchored, `lines` and `quote` are the real lines on `side`, not what the reviewer wrote.
    """

    category: Annotated[str | None, AnyCase] = None
    criterion: Annotated[str | None, AnyCase] = None
    axis: Annotated[str | None, AnyCase] = None
    id: str = ""
    fingerprint: str = ""
    agents: list[str] = Field(default_factory=list)
    sources: list[str] = Field(default_factory=list)
    confidence: Confidence = "medium"
    blocking: bool = False
    # The comparator's ratings. `harm` is what the defect costs users if it ships, and `attention` is the
    # chance that an expert who lists only the change's few real bugs lists this one.
    harm: Rating | None = None
    attention: Rating | None = None
    # Whether the finding is shown only on request, unless it blocks. It is stored as part of `tier`.
    folded: Annotated[bool, BeforeValidator(lambda value: value in (True, "folded"))] = Field(
        False, validation_alias=AliasChoices("folded", "tier"), exclude=True
    )
    # The names of the team's conventions that asked for the finding, and that folded it.
    raised_by: str | None = None
    folded_by: str | None = None
    other_places: list[Place] = Field(default_factory=list)
    # Findings that the comparator takes for one mistake in several places have the same value here.
    mistake: str | None = Field(None, exclude=True)
    related: list[str] = Field(default_factory=list)
    anchored: bool = False
    side: Side = "new"
    snippet: Snippet | None = None
    occurrence: Occurrence | None = None
    members: list[GroupMember] = Field(default_factory=list)
    judgement: Judgement | None = None
    judgement_reason: str | None = None
    severity_downgrade_reason: str | None = None
    needs_verification_plan: bool = False
    dismissal: Dismissal | None = None
    # Whether it would block, but is in code that an earlier round covered and that no new commit exposed.
    covered: bool = False
    # The id of its item in the backlog, if it was deferred.
    backlog_id: str | None = None
    # Whether the finding comes from cached answers, and no reviewer raised it in this run.
    cached: bool = False
    # The earlier finding that the comparator takes this one for: a fingerprint, or "none".
    same_as: str | None = Field(None, exclude=True)
    rule: str | None = None
    # Whether its static rule is near certain. See `certainty`.
    certain: bool = False
    # Whether it is a weakly guessed secret, or an uncertain rule's finding in a merge. See `certainty`.
    tentative: bool = False
    # The reason in an ignore comment that the change itself added. A model or a person must accept it.
    excuse: str | None = None

    @property
    def span(self) -> range:
        """The line numbers in `lines`. The range is empty if there are none."""
        return read_span(self.lines)

    @property
    def place(self) -> str:
        return f"{self.file}:{self.lines}" if self.lines else self.file

    def each_place(self) -> list["Finding"]:
        """Returns the finding once for each of its places, the first being its own."""
        if not self.other_places:
            return [self]
        first = self.model_copy(update={"other_places": []})
        unshared: dict[str, Any] = {"snippet": None, "recommendation_code": None, "members": []}
        return [
            first,
            *(
                first.model_copy(
                    update=unshared | dict(place) | {"certain": self.certain and bool(place.rule)}
                )
                for place in self.other_places
            ),
        ]

    @property
    def fingerprints(self) -> list[str]:
        """The fingerprint of each of its places."""
        return [self.fingerprint, *(place.fingerprint for place in self.other_places)]

    def deferred_in(self, backlog: Mapping[str, str]) -> "Finding":
        """Returns the finding with its backlog id. `backlog` has the open items' ids, by fingerprint."""
        name = next(filter(None, map(backlog.get, self.fingerprints)), None)
        return self.model_copy(update={"backlog_id": name})

    def as_place(self) -> Place:
        return Place(**{name: getattr(self, name) for name in Place.model_fields})

    @property
    def is_brief(self) -> bool:
        """Whether the reviewer's two sentences are still all the scenario that the finding has."""
        return self.reproduction == self.problem

    def explained_by(self, other: "Finding") -> "Finding":
        """Fills the gaps in the explanation from another account of the same mistake."""
        added = {key: getattr(self, key) or getattr(other, key) for key in _EXPLANATION}
        if (self.is_brief or not self.reproduction) and other.reproduction and not other.is_brief:
            added["reproduction"] = other.reproduction
        return self.model_copy(update=added)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def tier(self) -> Tier:
        return "blocking" if self.blocking else "folded" if self.folded else "notable"

    @property
    def certainty(self) -> Certainty:
        """Whether a model must confirm the finding. Use this, not the fields `certain` and `tentative`."""
        if self.tentative or (self.agents == [RULES] and not self.certain):
            return "tentative"
        return "certain" if self.certain else "claimed"

    @property
    def is_secret(self) -> bool:
        return (self.rule or "").startswith("secret:")

    @property
    def is_guessed_secret(self) -> bool:
        """Whether the secret was recognised only by the name beside it, unlike a vendor's token."""
        return self.rule == "secret:credential"

    @property
    def is_refutable(self) -> bool:
        """Whether the comparator may rule on it. Of secrets, it judges only guesses on lines that it sees."""
        return not self.is_secret or (self.is_guessed_secret and bool(self.quote))


def is_concrete(text: str | None) -> bool:
    """Whether the text says more than a placeholder such as "n/a"."""
    return not _EMPTY_PHRASE.fullmatch(text or "")


def loose_finding(values: dict[str, Any]) -> Finding:
    """Reads a finding that a person or another tool wrote, in which anything may be null or missing."""
    severity = str(values.get("severity")).lower()
    title = str(values.get("problem") or "").strip()[:80] or "Untitled"
    defaults = {"title": title, "severity": SEVERITY_WORDS.get(severity, "minor"), "file": "", "problem": ""}
    return salvage(Finding, values, defaults | {"anchored": True})
