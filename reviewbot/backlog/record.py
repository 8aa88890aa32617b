"""Enters a review's findings in the backlog, each defect once."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from reviewbot.backlog import entry as entries
from reviewbot.backlog.entry import BacklogEntry
from reviewbot.backlog.store import Backlog
from reviewbot.core.findings import NO_MATCH, Finding, Severity
from reviewbot.core.model import Model, digest
from reviewbot.core.report import Report
from reviewbot.git.repo import Repo
from reviewbot.git.sparse import checkout_text
from reviewbot.review.public.findings import KnownFindings, Moves, with_own_fingerprint

_DATED = re.compile(r"\d{8}_\d{6}")
_PATH_MARKS = re.compile(r"/|-review\.(?:json|md)$")


class BacklogBatch(Model):
    """Findings of one review that belong in the backlog."""

    version: int = 1
    review: str | None
    day: str
    findings: list[Finding]
    renames: dict[str, str] = Field(default_factory=dict)
    note: str | None = None
    # The fingerprints of the review's other findings. Those are other defects, however alike they read.
    siblings: list[str] = Field(default_factory=list)
    # The fingerprints of findings that the comparator told apart from the earlier ones which it was shown.
    distinct: list[str] = Field(default_factory=list)


class Recorded(NamedTuple):
    """The entries that some findings became, by what happened to each."""

    added: list[BacklogEntry]
    repeated: list[BacklogEntry]
    # These entries were there already, and the finding is not a new occurrence.
    known: list[BacklogEntry]


def batch(report: Report, path: Path, findings: Sequence[Finding] | None = None) -> BacklogBatch:
    """A review's findings for the backlog: by default its follow-ups at major or above, even hidden ones."""
    if findings is None:
        hidden = (
            finding for finding in report.dropped if finding.fingerprint and finding.judgement != "rejected"
        )
        findings = [
            finding
            for finding in (*report.findings, *hidden)
            if finding.scope == "followup" and finding.severity.at_least(Severity.MAJOR)
            if finding.anchored and not finding.dismissal
        ]
    name = path.stem.removesuffix("-review")
    if not _DATED.match(name):  # One review after another may be written to this path.
        origin = path.resolve().parent.name if path.stem == "review" else name
        name += f"-{digest(report.metadata.date or origin, report.metadata.head)[:8]}"
    return BacklogBatch(
        review=name,
        day=report.metadata.date[:10] or entries.today(),
        findings=[place for finding in findings for place in finding.each_place()],
        renames={file.old_path: file.path for file in report.files if file.old_path},
        siblings=[name for finding in report.findings for name in finding.fingerprints],
        distinct=[finding.fingerprint for finding in findings if finding.same_as == NO_MATCH],
    )


def record_all(backlog: Backlog, batches: Sequence[BacklogBatch], repo: Repo) -> Recorded:
    result, number = Recorded([], [], []), backlog.next_number()
    by_identity = {entries.identity(entry): entry for entry in reversed(backlog.entries)}
    moves = Moves(repo)
    for seen in batches:
        findings = [
            with_own_fingerprint(finding, entries.as_finding(holder))
            if (holder := by_identity.get(finding.fingerprint))
            else finding
            for finding in seen.findings
        ]
        unknown = [finding for finding in findings if finding.fingerprint not in by_identity]
        if unknown and seen.review:
            keys = _recognise(unknown, backlog, seen.model_copy(update={"findings": findings}), repo, moves)
        else:  # An item that a person adds is kept, however much it resembles another.
            keys = list(map(_key_by_hand, unknown))
        recognised = dict(zip(map(id, unknown), keys, strict=True))
        for finding in findings:
            key = recognised.get(id(finding), finding.fingerprint)
            if entry := by_identity.get(key):
                (result.repeated if _count_repeat(entry, finding, seen) else result.known).append(entry)
                continue
            entry = entries.new_entry(finding, entries.identifier(number), seen.review, seen.day)
            entry |= {"dedup_key": finding.fingerprint or key, "note": seen.note}
            by_identity[entries.identity(entry)] = entry
            backlog.entries.append(entry)
            result.added.append(entry)
            number += 1
    return result


def _key_by_hand(finding: Finding) -> str:
    """The key of an item that a person added, made from its place and title."""
    return digest(finding.file, finding.symbol, finding.title)[:16]


def _recognise(
    findings: list[Finding], backlog: Backlog, seen: BacklogBatch, repo: Repo, moves: Moves
) -> list[str]:
    """Each finding's fingerprint, or that of a backlog entry which describes the same defect."""
    files = {finding.file for finding in findings} | seen.renames.keys()
    quotes = {finding.quote for finding in findings if finding.quote}
    claimed = {*seen.siblings, *(finding.fingerprint for finding in seen.findings)}
    near = (
        entry
        for entry in backlog.entries
        if entries.text(entry, "file") in files or entries.text(entry, "quote") in quotes
    )
    known = [finding for finding in map(entries.as_finding, near) if finding.fingerprint not in claimed]
    listed = {finding.fingerprint for finding in known}
    findings = [
        finding.model_copy(update={"same_as": NO_MATCH if finding.fingerprint in seen.distinct else None})
        for finding in findings
    ]
    recognised = KnownFindings(
        known, lambda path: checkout_text(repo, path) or "", seen.renames, moves
    ).recognise(findings)
    return [
        match.fingerprint if match.fingerprint in listed else finding.fingerprint
        for finding, match in zip(findings, recognised, strict=True)
    ]


def _count_repeat(entry: BacklogEntry, finding: Finding, seen: BacklogBatch) -> bool:
    """Updates an entry that was seen again. Returns False if this batch was counted before."""
    # Other tools name a review by its path.
    names = {name for review in entries.reviews(entry) for name in _PATH_MARKS.split(str(review))}
    if finding.cached or seen.review in names:
        return False
    entry["occurrence_count"] = entries.occurrences(entry) + 1
    entry["source_reviews"] = [*entries.reviews(entry), *filter(None, [seen.review])]
    entry["first_seen"] = min(entries.text(entry, "first_seen") or seen.day, seen.day)
    if seen.day < entries.text(entry, "last_seen")[:10]:
        return True  # An older review must not change the entry's status or place.
    entry["last_seen"] = seen.day
    if entries.status(entry) == "dismissed":  # Its severity and code are what the dismissal was about.
        entries.move(entry, file=finding.file, lines=finding.lines or entry.get("lines"))
        return True
    entries.describe(entry, finding)
    if seen.day >= entries.resolved_on(entry):
        entries.reopen(entry)
    return True
