"""Enters a review's findings in the backlog, each defect once."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from reviewbot.backlog import entry as entries
from reviewbot.backlog.entry import Entry
from reviewbot.backlog.store import Backlog
from reviewbot.core.findings import Finding, Severity
from reviewbot.core.model import Model, digest
from reviewbot.core.report import Report
from reviewbot.git.repo import Repo
from reviewbot.git.worktree import working_text
from reviewbot.review.identity import Memory, fingerprint

_DATED = re.compile(r"\d{8}_\d{6}")
_PATH_MARKS = re.compile(r"/|-review\.(?:json|md)$")


class Sighting(Model):
    """Findings of one review that belong in the backlog."""

    version: int = 1
    review: str | None
    day: str
    findings: list[Finding]
    renames: dict[str, str] = Field(default_factory=dict)
    note: str | None = None
    # The fingerprints of the review's other findings. Those are other defects, however alike they read.
    siblings: list[str] = Field(default_factory=list)
    # The name that 0.1.0 gave the review, after its path alone, and the review's own date if it has one.
    former: tuple[str, str] | None = None


class Recorded(NamedTuple):
    added: list[Entry]
    repeated: list[Entry]
    # Already there, and not a new occurrence.
    known: list[Entry]


def sighting(report: Report, path: Path, findings: Sequence[Finding] | None = None) -> Sighting:
    """By default the follow-ups at major or above, whether or not a display setting hid them."""
    if findings is None:
        hidden = (it for it in report.dropped if it.fingerprint and it.judgement != "rejected")
        findings = [
            finding
            for finding in (*report.findings, *hidden)
            if finding.scope == "followup" and finding.severity.at_least(Severity.MAJOR)
            if finding.anchored and not finding.dismissal
        ]
    name = path.stem.removesuffix("-review")
    former = name if path.stem != "review" else path.resolve().parent.name
    if not _DATED.match(name):  # One review after another may be written to this path.
        name += f"-{digest(report.metadata.date or former, report.metadata.head)[:8]}"
    return Sighting(
        review=name,
        day=report.metadata.date[:10] or entries.today(),
        findings=list(findings),
        renames={file.old_path: file.path for file in report.files if file.old_path},
        siblings=[finding.fingerprint for finding in report.findings],
        former=(former, report.metadata.date[:10]),
    )


def record_all(backlog: Backlog, sightings: Sequence[Sighting], repo: Repo) -> Recorded:
    result, number = Recorded([], [], []), backlog.next_number()
    by_identity = {entries.identity(entry): entry for entry in reversed(backlog.entries)}
    for seen in sightings:
        strangers = [finding for finding in seen.findings if finding.fingerprint not in by_identity]
        if strangers and seen.review:
            keys = _recognise(strangers, backlog, seen, lambda path: working_text(repo, path))
        else:  # What a person writes is kept, however much it reads like another item.
            keys = list(map(fingerprint, strangers))
        recognised = dict(zip(map(id, strangers), keys, strict=True))
        for finding in seen.findings:
            key = recognised.get(id(finding), finding.fingerprint)
            if entry := by_identity.get(key):
                (result.repeated if _again(entry, finding, seen) else result.known).append(entry)
                continue
            entry = entries.new_entry(finding, entries.identifier(number), seen.review, seen.day)
            entry |= {"dedup_key": finding.fingerprint or key, "note": seen.note}
            by_identity[entries.identity(entry)] = entry
            backlog.entries.append(entry)
            result.added.append(entry)
            number += 1
    return result


def _recognise(
    findings: list[Finding], backlog: Backlog, seen: Sighting, text_of: Callable[[str], str]
) -> list[str]:
    """Identities for findings whose fingerprint is new to the backlog: their defect may not be."""
    files = {finding.file for finding in findings} | seen.renames.keys()
    quotes = {finding.quote for finding in findings if finding.quote}
    claimed = {*seen.siblings, *(finding.fingerprint for finding in seen.findings)}
    near = (
        it
        for it in backlog.entries
        if entries.text(it, "file") in files or entries.text(it, "quote") in quotes
    )
    known = [finding for finding in map(entries.as_finding, near) if finding.fingerprint not in claimed]
    listed = {finding.fingerprint for finding in known}
    recognised = Memory(known, text_of, seen.renames).recognise(findings)
    return [
        twin.fingerprint if twin.fingerprint in listed else finding.fingerprint
        for finding, twin in zip(findings, recognised, strict=True)
    ]


def _again(entry: Entry, finding: Finding, seen: Sighting) -> bool:
    """Counts a new occurrence, if this is one."""
    # Other tools name a review by its path.
    names = {name for review in entries.reviews(entry) for name in _PATH_MARKS.split(str(review))}
    if finding.cached or seen.review in names:
        return False
    if seen.former and seen.former[0] in names and seen.former[1] <= entries.text(entry, "last_seen"):
        return False
    entry["occurrence_count"] = entries.occurrences(entry) + 1
    entry["source_reviews"] = [*entries.reviews(entry), *filter(None, [seen.review])]
    entry["first_seen"] = min(entries.text(entry, "first_seen") or seen.day, seen.day)
    if seen.day < entries.text(entry, "last_seen")[:10]:
        return True  # An old review says nothing of how things stand.
    entry["last_seen"] = seen.day
    if entries.status(entry) == "dismissed":  # Its severity and code are what the dismissal was about.
        entries.move(entry, file=finding.file, lines=finding.lines or entry.get("lines"))
        return True
    entries.describe(entry, finding)
    if seen.day >= entries.resolved_on(entry):
        entries.reopen(entry)
    return True
