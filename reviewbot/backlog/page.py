"""backlog.md: the backlog for people who browse the repository."""

from collections.abc import Sequence

from reviewbot.backlog import entry as entries
from reviewbot.backlog.entry import BacklogEntry
from reviewbot.output import escape
from reviewbot.storage.library import Library


def markdown(listed: Sequence[BacklogEntry]) -> str:
    groups: dict[str, list[dict[str, str]]] = {status: [] for status in entries.STATUSES}
    for entry in entries.by_urgency(listed):
        groups.setdefault(escape.inline(entries.status(entry)), []).append(_row(entry))
    return Library().render("backlog.md.j2", groups=groups)


def _row(entry: BacklogEntry) -> dict[str, str]:
    place = entries.place(entry)
    words = {key: entries.text(entry, key) for key in ("id", "severity", "category", "title")}
    words |= {"seen": str(entries.occurrences(entry)), "remark": entries.remark(entry)}
    cells = {key: escape.cell(escape.inline(value)) for key, value in words.items()}
    return cells | {"place": escape.cell(escape.code(place)) if place else ""}
