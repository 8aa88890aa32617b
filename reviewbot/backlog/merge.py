"""Joins two versions of a backlog file by identity, so that no branch's entries are lost."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from reviewbot.backlog import entry as entries
from reviewbot.backlog.entry import Entry
from reviewbot.backlog.store import ACTIVE, PAGE, RESOLVED, Backlog, Document, Store, parse_document
from reviewbot.config.trusted import BACKLOG
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.text import decode
from reviewbot.git.repo import Repo
from reviewbot.output.formats import json_text
from reviewbot.storage.files import write_atomic

_CONFLICT = re.compile(r"(?ms)^<{7}[^\n]*\n(.*?)(?:^\|{7}[^\n]*\n.*?)?^={7}\n(.*?)^>{7}[^\n]*\n?")
# Where both sides changed an entry's status, the one that says most about it wins.
_STATUS_ORDER = ("stale", "open", "dismissed", "resolved")
_ABSENT = object()


def conflict_sides(text: str) -> tuple[str, str] | None:
    """Our and their version of a file with conflict markers."""
    return (_CONFLICT.sub(r"\1", text), _CONFLICT.sub(r"\2", text)) if _CONFLICT.search(text) else None


def merge(base: Document, ours: Document, theirs: Document, others: Sequence[Entry] = ()) -> Document:
    """Our ids stay. `others` are the entries of the backlog's other file, whose ids are taken too."""
    was, left, right = (_keyed(document["entries"]) for document in (base, ours, theirs))
    merged = []
    for key in {**left, **right}:
        if key in left and key in right:
            merged.append(_merge_entry(was.get(key, {}), left[key], right[key]))
        elif key not in was:  # Otherwise one side moved it to the other file, or deleted it.
            merged.append(dict(left.get(key) or right[key]))
    backlog = Backlog(merged)
    backlog.renumber_clashes(floor=Backlog([*others, *was.values(), *right.values()]).next_number())
    return {**theirs, **ours, "entries": backlog.entries}


def _keyed(listed: Sequence[Entry]) -> dict[tuple[str, int], Entry]:
    """Entries that share an identity stay apart, by their turn."""
    seen: Counter[str] = Counter()
    keyed = {}
    for entry in listed:
        seen[identity := entries.identity(entry)] += 1
        keyed[identity, seen[identity]] = entry
    return keyed


def _merge_entry(base: Entry, ours: Entry, theirs: Entry) -> Entry:
    merged = {}
    for key in {**ours, **theirs}:
        was, left, right = (side.get(key, _ABSENT) for side in (base, ours, theirs))
        if left == right or right == was:
            value = left
        elif left == was or left in (None, _ABSENT):
            value = right
        else:
            value = left if right in (None, _ABSENT) else _settle(key, left, right, ours, theirs)
        if value is not _ABSENT:
            merged[key] = value
    if entries.reviews(ours) != entries.reviews(theirs):
        unseen = [review for review in entries.reviews(theirs) if review not in entries.reviews(ours)]
        merged["occurrence_count"] = max(entries.occurrences(ours) + len(unseen), entries.occurrences(theirs))
    return merged


def _settle(key: str, left: Any, right: Any, ours: Entry, theirs: Entry) -> Any:
    """Both sides changed one key."""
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
            return max(left, right, key=lambda it: _STATUS_ORDER.index(it) if it in _STATUS_ORDER else 0)
        case "note":
            return f"{left}\n{right}"
    return left


def _read(path: Path | None) -> Document:
    """git hands over an empty file where there is no common ancestor."""
    return parse_document((path.read_bytes() or None) if path else None, str(path))


def merge_files(base: Path | None, ours: Path, theirs: Path, repo: Repo | None) -> None:
    """Writes the result over `ours`."""
    taken: list[Entry] = []
    for name in (ACTIVE, RESOLVED):
        with suppress(ReviewbotError):
            taken += Store(repo).document(name)["entries"] if repo else []
    write_atomic(ours, json_text(merge(_read(base), _read(ours), _read(theirs), taken)))


def merge_into(backlog: Backlog, theirs: Path) -> None:
    backlog.entries[:] = merge(_read(None), {"entries": backlog.entries}, _read(theirs))["entries"]


def settle_conflicts(repo: Repo) -> list[str]:
    """Rewrites the backlog's files that have conflict markers, and returns their names."""
    store, settled = Store(repo), []
    with store.turn():
        for name in (ACTIVE, RESOLVED):
            path, shown = store.path(name), f"{BACKLOG}/{name}"
            if path.exists() and (sides := conflict_sides(decode(path.read_bytes()))):
                # git's own three versions are whole, while the marked text may mix lines of two entries.
                staged = [
                    repo.run("cat-file", "blob", f":{stage}:{shown}", ok=(0, 128)) for stage in (1, 2, 3)
                ]
                versions = staged if all(staged[1:]) else [b"", *(side.encode() for side in sides)]
                base, ours, theirs = (
                    parse_document(data or None, f"one side of {shown}") for data in versions
                )
                write_atomic(path, json_text(merge(base, ours, theirs)))
                settled.append(name)
    if store.path(PAGE).exists() or settled:
        store.write_page(store.read())
    return settled
