"""Enters a review's findings in the backlog, each defect once."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from reviewbot.backlog import entry as entries
from reviewbot.backlog.entry import Entry
from reviewbot.backlog.store import Backlog
from reviewbot.core.findings import Finding, Severity
from reviewbot.core.model import Model
from reviewbot.core.report import Report
from reviewbot.git.repo import Repo
from reviewbot.git.worktree import working_text
from reviewbot.review.identity import Memory, fingerprint


class Sighting(Model):
    """Findings of one review that belong in the backlog."""

    version: int = 1
    review: str | None
    day: str
    findings: list[Finding]
    renames: dict[str, str] = Field(default_factory=dict)
    note: str | None = None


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
    return Sighting(
        review=path.stem.removesuffix("-review") if path.stem != "review" else path.resolve().parent.name,
        day=report.metadata.date[:10] or entries.today(),
        findings=list(findings),
        renames={file.old_path: file.path for file in report.files if file.old_path},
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
    claimed = {finding.fingerprint for finding in seen.findings}
    near = (
        it
        for it in backlog.entries
        if entries.text(it, "file") in files or entries.text(it, "quote") in quotes
    )
    known = [finding for finding in map(entries.as_finding, near) if finding.fingerprint not in claimed]
    return [finding.fingerprint for finding in Memory(known, text_of, seen.renames).recognise(findings)]


def _again(entry: Entry, finding: Finding, seen: Sighting) -> bool:
    """Counts a new occurrence, if this is one."""
    counted = any(seen.review and seen.review in str(review) for review in entries.reviews(entry))
    if finding.cached or counted:
        return False
    entry["occurrence_count"] = entries.occurrences(entry) + 1
    entry["source_reviews"] = [*entries.reviews(entry), *filter(None, [seen.review])]
    entry["first_seen"] = min(entries.text(entry, "first_seen") or seen.day, seen.day)
    if seen.day < entries.text(entry, "last_seen")[:10]:
        return True  # An old review says nothing of how things stand.
    entry |= {"last_seen": seen.day, "file": finding.file, "lines": finding.lines or entry.get("lines")}
    if entries.status(entry) == "dismissed":
        return True  # Its severity and code are what the dismissal was about.
    entry |= {"quote": finding.quote, "symbol": finding.symbol, "side": finding.side} if finding.quote else {}
    if not entries.as_finding(entry).severity.at_least(finding.severity):
        entry["severity"] = finding.severity.value
    resolution = entry.get("resolution")
    if seen.day >= entries.text(resolution if isinstance(resolution, dict) else {}, "date")[:10]:
        entries.reopen(entry)
    return True
