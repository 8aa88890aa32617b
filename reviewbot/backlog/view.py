"""The backlog in a terminal."""

from collections import Counter
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from typing import Any

from reviewbot.backlog import entry as entries
from reviewbot.backlog.entry import BacklogEntry
from reviewbot.core.text import one_line
from reviewbot.output import plain

_LISTED_FILES = 10
_PROSE = ("problem", "why", "impact", "reproduction", "recommendation", "verification", "note")


def _listed_status(entry: BacklogEntry) -> str:
    """The status to list an entry under. An unknown status counts as open."""
    return entries.status(entry) if entries.status(entry) in entries.STATUSES else "open"


def select(
    listed: Sequence[BacklogEntry],
    statuses: Collection[str],
    severities: Collection[str] | None,
    categories: Collection[str] | None,
    path: str | None,
) -> list[BacklogEntry]:
    def in_place(file: str, wanted: str) -> bool:
        return wanted == "." or f"/{wanted}/".replace("//", "/") in f"/{file}/" or fnmatchcase(file, wanted)

    return entries.by_urgency(
        entry
        for entry in listed
        if "all" in statuses or _listed_status(entry) in statuses
        if not severities or entries.severity(entry) in severities
        if not categories or entries.text(entry, "category").lower() in categories
        if path is None or in_place(entries.text(entry, "file"), path)
    )


def table(listed: Sequence[BacklogEntry]) -> str:
    if not listed:
        return ""
    mixed = any(entries.status(entry) != "open" for entry in listed)
    rows = [["ID", *(["STATUS"] if mixed else []), "SEVERITY", "SEEN", "PLACE", "TITLE"]]
    for entry in listed:
        status = [entries.status(entry)] if mixed else []
        cells = [entries.text(entry, "id"), *status, entries.severity(entry)]
        cells += [str(entries.occurrences(entry)), entries.place(entry), entries.text(entry, "title")]
        rows.append([one_line(cell) or "-" for cell in cells])
    return plain.table(rows)


def details(entry: BacklogEntry) -> str:
    kind = (entries.status(entry), entries.severity(entry), entries.text(entry, "category"))
    dates = dict.fromkeys(filter(None, (entries.text(entry, key) for key in ("first_seen", "last_seen"))))
    facts = {
        "Status": ", ".join(filter(None, kind)),
        "Place": " in ".join(filter(None, (entries.place(entry), entries.text(entry, "symbol")))),
        "Seen": f"{entries.occurrences(entry)}x {' to '.join(dates)}",
        "Reviews": ", ".join(map(str, entries.reviews(entry))),
        "Closed": entries.remark(entry) if entries.status(entry) in ("resolved", "dismissed") else "",
    }
    head = [one_line(f"{entries.text(entry, 'id')} {entries.text(entry, 'title')}")]
    head += [f"{label:8} {one_line(value)}" for label, value in facts.items() if value]
    quoted = "\n".join(f"    {line}" for line in entries.text(entry, "quote").split("\n"))
    quote = [quoted] if entry.get("quote") else []
    prose = [f"{key.capitalize()}: {entries.text(entry, key)}" for key in _PROSE if entry.get(key)]
    return "\n\n".join(["\n".join(head), *quote, *prose])


def counts(listed: Sequence[BacklogEntry]) -> dict[str, Any]:
    """The figures of `backlog stats`. All but `total` and `by_status` count only open items."""
    still_open = entries.by_urgency(entry for entry in listed if _listed_status(entry) == "open")

    def most_common(key: str, limit: int | None = None) -> dict[str, int]:
        return dict(Counter(entries.text(entry, key) or "none" for entry in still_open).most_common(limit))

    return {
        "total": len(listed),
        "by_status": dict.fromkeys(entries.STATUSES, 0) | Counter(map(entries.status, listed)),
        "by_severity": Counter(entries.severity(entry) or "none" for entry in still_open),
        "by_category": most_common("category"),
        "by_file": most_common("file", _LISTED_FILES),
        "recurring": sum(entries.occurrences(entry) > 1 for entry in still_open),
    }


def counts_text(counted: dict[str, Any]) -> str:
    def listed(key: str) -> str:
        return ", ".join(f"{count} {name}" for name, count in counted[key].items())

    rows = {
        "Items": str(counted["total"]),
        "Status": listed("by_status"),
        "Open, by severity": listed("by_severity"),
        "Open, by category": listed("by_category"),
        "Open, by file": listed("by_file"),
        "Open, seen again": str(counted["recurring"]),
    }
    return plain.table((label, value) for label, value in rows.items() if value)
