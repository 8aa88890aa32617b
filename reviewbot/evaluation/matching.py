"""Decides which findings are which labels, by an engine's judgement or by location."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator
from pydantic.json_schema import SkipJsonSchema

from reviewbot.core.change import FileChange, Side
from reviewbot.core.findings import Finding, Lenient, Place
from reviewbot.core.model import digest
from reviewbot.core.text import show_json
from reviewbot.evaluation.cases import Label
from reviewbot.runner.runner import Runner, Task
from reviewbot.storage.library import Library

ROLE = "judge"
NEAR_LINES = 3

Id = Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True)]


@dataclass
class Candidates:
    """The ids of the labels that a finding could be, the best first."""

    labels: list[str]
    reason: str


@dataclass
class Matching:
    """Which labels each finding could be, before they are paired one to one."""

    # The candidates of each finding, by its `key`.
    findings: dict[str, Candidates]
    # By label id, the reason why no finding matches that label.
    unfound: dict[str, str] = field(default_factory=dict)

    def of(self, finding: Finding) -> Candidates:
        return self.findings[key(finding)]


class JudgedFinding(Lenient):
    finding: Id
    # The judge is not asked for a reason, which would treble its reply. One that it gives is kept.
    reason: SkipJsonSchema[str] = ""
    labels: list[Id] = Field(default_factory=list)


class Unfound(Lenient):
    label: Id
    reason: str = ""


class JudgeReply(Lenient):
    """The findings that match labels, and the reason for each label that no finding matches."""

    matches: list[JudgedFinding]
    unfound: list[Unfound] = Field(default_factory=list)


def by_location(
    findings: Sequence[Finding], labels: Sequence[Label], files: Sequence[FileChange] = ()
) -> Matching:
    """Matches findings to nearby labels. A label on removed lines also matches where they used to be."""
    edits = {file.path: file.edits for file in files}

    def lines(label: Label, side: Side) -> Sequence[int]:
        if (label.side == "left") == (side == "old"):
            return label.span
        removals = (edit for edit in edits.get(label.path, ()) if not set(edit.old).isdisjoint(label.span))
        return [edit.new.start for edit in removals] if side == "new" else []

    def gap(place: Finding | Place, label: Label) -> float:
        own = lines(label, place.side) if place.span and label.path == place.file else ()
        return max(place.span.start - own[-1], own[0] - place.span[-1], 0) if own else math.inf

    def candidates(finding: Finding) -> Candidates:
        gaps = {label.id: min(gap(place, label) for place in places(finding)) for label in labels}
        near = [name for name in sorted(gaps, key=gaps.__getitem__) if gaps[name] <= NEAR_LINES]
        return Candidates(near, f"{'A' if near else 'No'} label is within {NEAR_LINES} lines.")

    return Matching({key(finding): candidates(finding) for finding in findings})


async def by_engine(
    findings: Sequence[Finding], labels: Sequence[Label], runner: Runner, library: Library, workdir: Path
) -> Matching | None:
    """Has a model match findings to labels, both in a repeatable shuffled order. None if the call fails."""
    asked = shuffled(findings)
    known = {
        f"L{n}": label for n, label in enumerate(sorted(labels, key=lambda label: digest(label.text)), 1)
    }
    # Where some findings are bare text, as other tools' are, the form would tell the contestants apart.
    blind = as_fields if all(finding.file for finding in findings) else _as_text
    prompt = library.render(
        "prompts/judge.md.j2",
        labels=show_json(
            [
                {"id": name, **({"place": label.place} if label.path else {}), "text": label.text}
                for name, label in known.items()
            ]
        ),
        findings=show_json([{"id": name, **blind(finding)} for name, finding in asked.items()]),
    )

    class Complete(JudgeReply):
        """A reply accounts for every label or for every finding. One that stops short is asked for again."""

        @model_validator(mode="after")
        def _covers_all(self) -> Self:
            listed = {match.finding for match in self.matches}
            matched = {name for match in self.matches for name in match.labels}
            if unknown := sorted(listed - asked.keys()):
                raise ValueError(f"{unknown[0]} is not the id of a finding")
            if unknown := sorted(matched - known.keys()):
                raise ValueError(f"{unknown[0]} is not the id of a label")
            left = known.keys() - matched - {unfound.label for unfound in self.unfound}
            if left and listed != asked.keys():
                raise ValueError(f"neither matches nor unfound has {', '.join(sorted(left))}")
            return self

    task = Task(ROLE, ROLE, prompt, Complete, runner.pool.backends(ROLE, "strong"), workdir, premasked=True)
    reply = (await runner.run(task)).reply
    if reply is None:
        return None
    answers = {name: Candidates([], "") for name in asked}
    for match in reply.matches:
        answer = answers[match.finding]
        answer.labels = list(dict.fromkeys([*answer.labels, *(known[name].id for name in match.labels)]))
        answer.reason = match.reason
    return Matching(
        {key(finding): answers[name] for name, finding in asked.items()},
        {known[unfound.label].id: unfound.reason for unfound in reply.unfound if unfound.label in known},
    )


def shuffled(findings: Sequence[Finding]) -> dict[str, Finding]:
    """The distinct findings by the ids that a judge sees, in a repeatable order that says nothing of them."""
    distinct = {key(finding): finding for finding in findings}
    return {f"F{number}": distinct[name] for number, name in enumerate(sorted(distinct), 1)}


def places(finding: Finding) -> list[Finding | Place]:
    return [finding, *finding.other_places]


def as_fields(finding: Finding) -> dict[str, str]:
    """The finding as a judge sees it: nothing reveals who raised it, or how much it was thought to matter."""
    where = (f"{place.file}:{place.span.start}" if place.span else place.file for place in places(finding))
    return {"place": ", ".join(where), "title": finding.title, "text": finding.problem}


def _as_text(finding: Finding) -> dict[str, str]:
    place, title, problem = as_fields(finding).values()
    return {"text": " - ".join(filter(None, (title, problem))) + (f" ({place})" if place else "")}


def key(finding: Finding) -> str:
    return digest([place.place for place in places(finding)], finding.side, finding.title, finding.problem)
