"""A labelled change, and files of them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, StringConstraints, ValidationError, model_validator

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import AnyCase, Filled, Lenient, format_span
from reviewbot.core.model import explain
from reviewbot.core.settings import nearest
from reviewbot.core.text import decode, split_lines

REVIEWBOT, BASELINE = "reviewbot", "baseline"

Kind = Literal["defect", "other_valid", "rejected"]
Sha = Annotated[str, AnyCase, StringConstraints(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})$")]

_SHAPE = (
    'each line is one JSON object with "id", "repo" (owner/name), "base_sha" and "head_sha" (in full); its'
    ' "defects" are objects with "path", "start_line" and "text"; see docs/evaluation.md'
)


class Label(Lenient):
    """A known defect or a judged comment. The side `left` is the file's old version.

    A golden issue has only its text: its path is empty, and its lines are 0.
    """

    id: str = ""
    kind: Kind = "defect"
    path: str = ""
    side: Annotated[Literal["left", "right"], AnyCase] = "right"
    start_line: int = 0
    end_line: int = 0
    text: Filled
    # How much a reviewer must read to find the labelled problem: diff, file or repo.
    context: str | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        self.end_line = self.end_line or self.start_line
        if self.end_line < self.start_line:
            raise ValueError("end_line is before start_line")
        return self

    @property
    def span(self) -> range:
        return range(self.start_line, self.end_line + 1)

    @property
    def place(self) -> str:
        return self.path and f"{self.path}:{format_span(self.span)}"


class _Placed(Label):
    path: Filled
    start_line: PositiveInt


@dataclass(frozen=True)
class Commits:
    """A change between two commits of a real repository."""

    repo: str
    base: str
    head: str
    # Where to fetch the commits if they are not on this machine.
    remote: str = ""


@dataclass(frozen=True)
class Files:
    """Both versions of a small project, as text by path."""

    base: Mapping[str, str]
    head: Mapping[str, str]


@dataclass(frozen=True)
class EvalCase:
    """A change, and the labels that its review is scored against."""

    id: str
    source: Commits | Files
    labels: Sequence[Label]
    # Whether the labels are golden issues, which are counted as Code Review Bench counts them.
    golden: bool = False
    # Whether the case has no labels, so that its findings are traced through the later history.
    traced: bool = False
    # What other tools found, by the tool's name.
    peers: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Suite:
    """A named list of cases."""

    name: str
    cases: Sequence[EvalCase]
    # Caveats about the suite's labels, for whoever reads the scores.
    notes: Sequence[str] = ()
    # Whether the cases are this repository's own commits, whose answers today's `.harness` may know.
    from_own_past: bool = False

    def only(self, wanted: Sequence[str]) -> Self:
        """The suite reduced to the named cases, or the whole suite if none is named."""
        known = {case.id.lower(): case.id for case in self.cases}
        for name in wanted:
            if name.lower() not in known:
                raise ReviewbotError(f"there is no case {name!r}", hint=nearest(name, list(known.values())))
        chosen = {name.lower() for name in wanted or known}
        return replace(self, cases=[case for case in self.cases if case.id.lower() in chosen])


def numbered(
    defects: Sequence[Label], other_valid: Sequence[Label] = (), rejected: Sequence[Label] = ()
) -> list[Label]:
    """Joins the three kinds of label into one list, with the ids D1, V1, R1 and so on."""
    kinds = (("defect", "D", defects), ("other_valid", "V", other_valid), ("rejected", "R", rejected))
    return [
        label.model_copy(update={"kind": kind, "id": f"{letter}{number}"})
        for kind, letter, labels in kinds
        for number, label in enumerate(labels, 1)
    ]


class _Golden(Lenient):
    text: Filled


class _Peer(Lenient):
    findings: list[Filled]


class _Row(Lenient):
    id: Filled
    repo: Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*(/\.?\w[\w.-]*)*$")]
    url: str = ""
    base_sha: Sha
    head_sha: Sha
    defects: list[_Placed] = Field(default_factory=list)
    other_valid: list[_Placed] = Field(default_factory=list)
    rejected: list[_Placed] = Field(default_factory=list)
    golden: list[_Golden] = Field(default_factory=list)
    peers: dict[Filled, _Peer] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if "golden" in self.model_fields_set and (self.defects or self.other_valid or self.rejected):
            raise ValueError("golden issues cannot be mixed with other labels")
        if not self.labelled and (self.other_valid or self.rejected or self.peers):
            raise ValueError("defects is missing; [] says that there are none")
        if taken := sorted(self.peers.keys() & {REVIEWBOT, BASELINE}):
            raise ValueError(f"a peer cannot be named {taken[0]}")
        return self

    @property
    def labelled(self) -> bool:
        return not self.model_fields_set.isdisjoint({"defects", "golden"})

    @property
    def case(self) -> EvalCase:
        defects = [*self.defects, *(Label(text=issue.text) for issue in self.golden)]
        return EvalCase(
            self.id,
            Commits(self.repo, self.base_sha, self.head_sha, self.remote),
            numbered(defects, self.other_valid, self.rejected),
            golden="golden" in self.model_fields_set,
            traced=not self.labelled,
            peers={name: peer.findings for name, peer in self.peers.items()},
        )

    @property
    def remote(self) -> str:
        """The address to clone. `url` may be the repository's address, or that of a page below it."""
        host, found, _ = f"{self.url}/".lower().partition(f"/{self.repo.lower()}/")
        return self.url[: len(host + found) - 1] if found else self.url or f"https://github.com/{self.repo}"


def read_jsonl(path: Path) -> list[EvalCase]:
    cases: list[EvalCase] = []
    for number, line in enumerate(split_lines(decode(path.read_bytes())), 1):
        if not line.strip():
            continue
        try:
            row = _Row.model_validate(json.loads(line))
        except json.JSONDecodeError as error:
            problem = f"not valid JSON: {error.msg} at column {error.colno}"
            raise ReviewbotError(f"{path}, line {number}: {problem}", hint=_SHAPE) from None
        except ValidationError as error:
            raise ReviewbotError(f"{path}, line {number}: {explain(error)}", hint=_SHAPE) from None
        if any(case.id == row.id for case in cases):
            raise ReviewbotError(
                f"{path}, line {number}: an earlier case has the id {row.id!r}", hint="give each its own id"
            )
        cases.append(row.case)
    if not cases:
        raise ReviewbotError(f"{path} holds no cases", hint=_SHAPE)
    return cases
