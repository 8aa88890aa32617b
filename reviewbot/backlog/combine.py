"""Combines two versions of a backlog entry into one."""

from typing import Any

from reviewbot.backlog import entry as entries
from reviewbot.backlog.entry import BacklogEntry

# Where both sides changed an entry's status, the later one in this list wins.
_STATUS_ORDER = ("stale", "open", "dismissed", "resolved")
_ABSENT = object()


def join_active_and_resolved(active: BacklogEntry, resolved: BacklogEntry) -> BacklogEntry:
    """An entry that is in both files is resolved, unless it has been reopened or seen again since."""
    resolved = dict(resolved)
    recurred = entries.text(active, "last_seen")[:10] > entries.resolved_on(resolved)
    if recurred or entries.was_reopened(active, resolved.get("resolution")):
        entries.reopen(resolved)
    return combined({}, active, resolved)


def combined(base: BacklogEntry, ours: BacklogEntry, theirs: BacklogEntry) -> BacklogEntry:
    merged = {}
    for key in {**ours, **theirs}:
        was, left, right = (side.get(key, _ABSENT) for side in (base, ours, theirs))
        if left == right or right == was:
            value = left
        elif left == was or left in (None, _ABSENT):
            value = right
        else:
            value = left if right in (None, _ABSENT) else _resolve_conflict(key, left, right, ours, theirs)
        if value is not _ABSENT:
            merged[key] = value
    if entries.reviews(ours) != entries.reviews(theirs):
        unseen = [review for review in entries.reviews(theirs) if review not in entries.reviews(ours)]
        merged["occurrence_count"] = max(entries.occurrences(ours) + len(unseen), entries.occurrences(theirs))
    return merged


def _resolve_conflict(key: str, left: Any, right: Any, ours: BacklogEntry, theirs: BacklogEntry) -> Any:
    """The value of a key that both sides changed."""
    if isinstance(left, list) and isinstance(right, list):
        return left + [item for item in right if item not in left]
    match key:
        case "first_seen":
            return min(left, right, key=str)
        case "last_seen":
            return max(left, right, key=str)
        case "occurrence_count":
            return max(map(entries.occurrences, (ours, theirs)))
        case "severity":
            return entries.by_urgency([ours, theirs])[0][key]
        case "status":
            return max(
                left, right, key=lambda status: _STATUS_ORDER.index(status) if status in _STATUS_ORDER else 0
            )
        case "note":
            return f"{left}\n{right}"
    return left
