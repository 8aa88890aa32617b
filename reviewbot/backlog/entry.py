"""A backlog entry. It stays a plain dictionary, so that keys which reviewbot does not know are kept."""

import re
from collections.abc import Iterable
from datetime import date
from typing import Any

from reviewbot.core.findings import Dismissal, Finding, Severity, loose_finding
from reviewbot.core.lines import lines_of
from reviewbot.core.model import digest

BacklogEntry = dict[str, Any]

STATUSES = ("open", "resolved", "dismissed", "stale")
_RANKS = {severity.value: severity.rank for severity in Severity}
_FINGERPRINT = re.compile(r"[0-9a-f]{16}")
_COPIED = (
    "severity", "category", "scope", "file", "symbol", "lines", "title", "problem", "why", "impact",
    "recommendation", "axis", "quote", "side", "reproduction", "verification", "rule", "occurrence",
)  # fmt: skip


def today() -> str:
    return date.today().isoformat()


def text(entry: BacklogEntry, key: str) -> str:
    value = entry.get(key)
    return "" if value is None else str(value)


def status(entry: BacklogEntry) -> str:
    return text(entry, "status").strip().lower() or "open"


def severity(entry: BacklogEntry) -> str:
    return text(entry, "severity").strip().lower()


def occurrences(entry: BacklogEntry) -> int:
    count = text(entry, "occurrence_count").removesuffix(".0")
    return int(count) if count.isdecimal() else 1


def reviews(entry: BacklogEntry) -> list[Any]:
    return _listed(entry.get("source_reviews"))


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def place(entry: BacklogEntry) -> str:
    return ":".join(filter(None, (text(entry, "file"), lines_of(entry))))


def number(entry: BacklogEntry) -> int:
    match = re.search(r"\d{1,9}$", text(entry, "id"))
    return int(match[0]) if match else 0


def identifier(number: int) -> str:
    return f"BL-{number:03}"


def by_urgency(entries: Iterable[BacklogEntry]) -> list[BacklogEntry]:
    """Sorts by severity, and then by how often an item was seen."""
    return sorted(
        entries,
        key=lambda entry: (_RANKS.get(severity(entry), len(_RANKS)), -occurrences(entry), number(entry)),
    )


def identity(entry: BacklogEntry) -> str:
    """The entry's fingerprint: its `dedup_key` if that is one, else a hash of that key or its place."""
    key = text(entry, "dedup_key")
    if _FINGERPRINT.fullmatch(key):
        return key
    return digest(key or [text(entry, name) for name in ("file", "symbol", "title")])[:16]


def label(entry: BacklogEntry) -> tuple[str, str]:
    """The entry's id and fingerprint. Two entries that share both are versions of one item."""
    return text(entry, "id"), identity(entry)


def as_finding(entry: BacklogEntry) -> Finding:
    finding = loose_finding({key: entry.get(key) for key in _COPIED} | {"lines": lines_of(entry)})
    finding.fingerprint = identity(entry)
    if status(entry) == "dismissed":
        given = entry.get("dismissal")
        given = given if isinstance(given, dict) else {"reason": given}
        finding.dismissal = Dismissal(date=text(given, "date"), reason=text(given, "reason"))
    return finding


def new_entry(finding: Finding, name: str, review: str | None, day: str) -> BacklogEntry:
    return {
        "id": name,
        "dedup_key": finding.fingerprint,
        "status": "open",
        "first_seen": day,
        "last_seen": day,
        "occurrence_count": 1,
        "source_reviews": [review] if review else [],
        **finding.model_dump(mode="json", include=set(_COPIED)),
        "note": None,
        "original_id": finding.id or None,
    }


def move(entry: BacklogEntry, **place: str | None) -> None:
    """Moves an entry. One that was identified by its place gets a `dedup_key`, to keep its identity."""
    was = identity(entry)
    entry |= place
    if identity(entry) != was:
        entry["dedup_key"] = was


def describe(entry: BacklogEntry, finding: Finding) -> None:
    """Gives the entry the finding's place and code, and its severity if that is worse."""
    code = {"quote": finding.quote, "symbol": finding.symbol, "side": finding.side} if finding.quote else {}
    move(entry, file=finding.file, lines=finding.lines or entry.get("lines"), **code)
    if finding.occurrence:
        entry["occurrence"] = finding.occurrence.model_dump()
    if not as_finding(entry).severity.at_least(finding.severity):
        entry["severity"] = finding.severity.value


def resolved_on(entry: BacklogEntry) -> str:
    resolution = entry.get("resolution")
    return text(resolution, "date")[:10] if isinstance(resolution, dict) else ""


def was_reopened(entry: BacklogEntry, resolution: object) -> bool:
    return {"resolution": resolution} in _listed(entry.get("history"))


def reopen(entry: BacklogEntry) -> None:
    """Reopens an entry. Its resolution or dismissal moves to `history`, so that no one's words are lost."""
    closed = {key: entry.pop(key) for key in ("resolution", "dismissal") if entry.get(key)}
    if closed:
        entry["history"] = [*_listed(entry.get("history")), closed]
    entry["status"] = "open"


def close(entry: BacklogEntry, status: str, key: str, **details: str | None) -> None:
    reopen(entry)
    entry |= {"status": status, key: {"date": today(), **details}}


def remark(entry: BacklogEntry) -> str:
    """How the entry was closed, or else its note."""
    closed = entry.get({"resolved": "resolution", "dismissed": "dismissal"}.get(status(entry), ""))
    if isinstance(closed, dict):
        return ", ".join(str(value) for value in closed.values() if value)
    return str(closed or text(entry, "note"))
