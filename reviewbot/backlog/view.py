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


def _known_status(status: str) -> str:
    """A mistyped status closes nothing, so its item goes with the open ones."""
    return status if status in entries.STATUSES else "open"


def select(
    listed: Sequence[BacklogEntry],
    statuses: Collection[str],
    severities: Collection[str] | None,
    categories: Collection[str] | None,
    path: str | None,
) -> list[BacklogEntry]:
    def has_status(status: str) -> bool:
        return "all" in statuses or _known_status(status) in statuses

    def in_place(file: str) -> bool:
        return (
            path in (None, ".")
            or f"/{path}/".replace("//", "/") in f"/{file}/"
            or fnmatchcase(file, path or "")
        )

    return entries.by_urgency(
        entry
        for entry in listed
        if has_status(entries.status(entry))
        if not severities or entries.severity(entry) in severities
        if not categories or entries.text(entry, "category").lower() in categories
        if in_place(entries.text(entry, "file"))
    )


def table(listed: Sequence[BacklogEntry]) -> str:
    if not listed:
        return ""
    mixed = any(entries.status(entry) != "open" for entry in listed)
    rows = [["ID", *(["STATUS"] if mixed else []), "SEVERITY", "SEEN", "PLACE", "TITLE"]]
    for entry in listed:
        cells = [
            entries.text(entry, "id"),
            *([entries.status(entry)] if mixed else []),
            entries.severity(entry),
        ]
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
    still_open = entries.by_urgency(
        entry for entry in listed if _known_status(entries.status(entry)) == "open"
    )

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
    labels = {
        "by_status": "Status",
        "by_severity": "Open, by severity",
        "by_category": "Open, by category",
        "by_file": "Open, by file",
    }
    rows = {"Items": str(counted["total"])}
    rows |= {
        label: ", ".join(f"{count} {name}" for name, count in counted[key].items())
        for key, label in labels.items()
    }
    rows["Open, seen again"] = str(counted["recurring"])
    return plain.table((label, value) for label, value in rows.items() if value)
