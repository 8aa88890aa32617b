"""Decides which findings are which labels: by an engine's judgement or by location, then one to one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from reviewbot.core.change import FileChange, Side
from reviewbot.core.findings import Finding, Lenient
from reviewbot.core.model import digest
from reviewbot.core.text import show_json
from reviewbot.evaluation.cases import Label
from reviewbot.evaluation.results import ContestantResult, Missed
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

    # The candidates of each finding, by its `_key`.
    findings: dict[str, Candidates]
    # By label id, the reason why no finding matches that label.
    unfound: dict[str, str] = field(default_factory=dict)


class JudgedFinding(Lenient):
    finding: Id
    reason: str = ""
    labels: list[Id] = Field(default_factory=list)


class Unfound(Lenient):
    label: Id
    reason: str = ""


class JudgeReply(Lenient):
    """The judge's labels for each finding, and its reason for each label that no finding matches."""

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

    def gap(finding: Finding, label: Label) -> float:
        own = lines(label, finding.side)
        return max(finding.span.start - own[-1], own[0] - finding.span[-1], 0) if own else math.inf

    def candidates(finding: Finding) -> Candidates:
        beside = [label for label in labels if finding.span and label.path == finding.file]
        beside.sort(key=lambda label: gap(finding, label))
        near = [label.id for label in beside if gap(finding, label) <= NEAR_LINES]
        return Candidates(near, f"{'A' if near else 'No'} label is within {NEAR_LINES} lines.")

    return Matching({_key(finding): candidates(finding) for finding in findings})


async def by_engine(
    findings: Sequence[Finding], labels: Sequence[Label], runner: Runner, library: Library, workdir: Path
) -> Matching | None:
    """Has a model match findings to labels, both in a repeatable shuffled order. None if the call fails."""
    shown = sorted({_key(finding): finding for finding in findings}.items())
    asked = {f"F{number}": item for number, item in enumerate(shown, 1)}
    known = {
        f"L{n}": label for n, label in enumerate(sorted(labels, key=lambda label: digest(label.text)), 1)
    }
    prompt = library.render(
        "prompts/judge.md.j2",
        labels=show_json(
            [{"id": name, "place": label.place, "text": label.text} for name, label in known.items()]
        ),
        findings=show_json([{"id": name, **_blind(finding)} for name, (_, finding) in asked.items()]),
    )

    class Complete(JudgeReply):
        """A finding that the judge passed over would count as a false alarm, so it is asked again."""

        @model_validator(mode="after")
        def _covers_all(self) -> Self:
            if left := [name for name in asked if all(match.finding != name for match in self.matches)]:
                raise ValueError(f"matches has no entry for {', '.join(left)}")
            if unknown := [name for match in self.matches for name in match.labels if name not in known]:
                raise ValueError(f"{unknown[0]} is not the id of a label")
            return self

    task = Task(ROLE, ROLE, prompt, Complete, runner.pool.backends(ROLE, "strong"), workdir, premasked=True)
    reply = (await runner.run(task)).reply
    if reply is None:
        return None
    answers = {
        match.finding: Candidates([known[n].id for n in match.labels], match.reason)
        for match in reply.matches
    }
    return Matching(
        {key: answers[name] for name, (key, _) in asked.items()},
        {known[unfound.label].id: unfound.reason for unfound in reply.unfound if unfound.label in known},
    )


def mark(entry: ContestantResult, labels: Sequence[Label], matches: Matching) -> None:
    """Pairs one contestant's findings with labels, crediting it with as many defects as can be."""
    all_candidates = [matches.findings[_key(marked.finding)] for marked in entry.findings]
    taken: dict[int, Label] = {}

    def assign(label: Label, tried: set[int]) -> bool:
        """Finds the label a finding, moving other labels to their second choices where that helps."""
        matching = [n for n, candidates in enumerate(all_candidates) if label.id in candidates.labels]
        for n in sorted(matching, key=lambda n: (n in taken, all_candidates[n].labels.index(label.id))):
            if n not in tried:
                tried.add(n)
                if n not in taken or assign(taken[n], tried):
                    taken[n] = label
                    return True
        return False

    # Defects come first in `labels`, and a label that has a finding never loses it to a later one.
    for label in labels:
        if not assign(label, set()) and label.kind == "defect":
            shared = any(label.id in candidates.labels for candidates in all_candidates)
            reason = "Its finding counts for another label." if shared else matches.unfound.get(label.id, "")
            entry.missed.append(Missed(label=label, reason=reason or "No finding of this review matches it."))
    by_id = {label.id: label for label in labels}
    for n, (marked, candidates) in enumerate(zip(entry.findings, all_candidates, strict=True)):
        marked.reason = candidates.reason
        if n in taken:
            marked.outcome, marked.label = taken[n].kind, taken[n]
        elif candidates.labels:
            marked.outcome, marked.label = "duplicate", by_id[candidates.labels[0]]
        else:
            marked.outcome = "unmatched"


def _blind(finding: Finding) -> dict[str, str]:
    """The finding as the judge sees it, with nothing that reveals which contestant raised it."""
    place = f"{finding.file}:{finding.span.start}" if finding.span else finding.file
    return {"place": place, "title": finding.title, "text": finding.problem}


def _key(finding: Finding) -> str:
    return digest(finding.place, finding.side, finding.title, finding.problem)
