"""Joins two versions of a backlog file by identity, so that no branch's entries are lost."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from reviewbot.backlog import entry as entries
from reviewbot.backlog.combine import combined
from reviewbot.backlog.entry import BacklogEntry
from reviewbot.backlog.store import (
    ACTIVE,
    PAGE,
    RESOLVED,
    Backlog,
    BacklogDocument,
    Store,
    joined,
    parse_document,
)
from reviewbot.config.trusted import BACKLOG
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.text import decode
from reviewbot.git.repo import Repo
from reviewbot.git.sparse import make_committable
from reviewbot.output.formats import json_text
from reviewbot.storage.files import write_atomic

_CONFLICT = re.compile(r"(?ms)^<{7}[^\n]*\n(.*?)(?:^\|{7}[^\n]*\n.*?)?^={7}\n(.*?)^>{7}[^\n]*\n?")


def merge(
    base: BacklogDocument, ours: BacklogDocument, theirs: BacklogDocument, others: Sequence[BacklogEntry] = ()
) -> BacklogDocument:
    """Merges three ways, keeping our ids. `others` lists all our entries, whose ids are not reused."""
    was, left, right = (_keyed(document["entries"]) for document in (base, ours, theirs))
    merged = []
    for key in {**left, **right}:
        if key in left and key in right:
            merged.append(combined(was.get(key, {}), left[key], right[key]))
        # What one side moved to the other file, or deleted, stays only if the other side changed it.
        elif (only := left[key] if key in left else right[key]) != was.get(key):
            merged.append(dict(only))
    same = set(map(entries.label, merged))
    taken = {name for name, _ in set(map(entries.label, others)) - same}
    taken -= {entries.text(entry, "id") for entry in left.values()}
    backlog = Backlog(merged)
    backlog.renumber_clashes(Backlog([*others, *was.values(), *right.values()]).next_number(), taken)
    return {**theirs, **ours, "entries": backlog.entries}


def _keyed(listed: Sequence[BacklogEntry]) -> dict[tuple[str, int], BacklogEntry]:
    """Keys each entry by its identity and by its position among the entries that share that identity."""
    seen: Counter[str] = Counter()
    keyed = {}
    for entry in listed:
        seen[identity := entries.identity(entry)] += 1
        keyed[identity, seen[identity]] = entry
    return keyed


def _read(path: Path) -> BacklogDocument:
    return parse_document(path.read_bytes(), str(path))


def _own_entries(store: Store, name: str) -> list[BacklogEntry]:
    """The entries of a backlog file, read from git if the copy on disk is unreadable, as in a conflict."""
    try:
        return list(store.document(name)["entries"])
    except ReviewbotError:
        return list(store.tracked_document(name)["entries"])


def merge_files(base: Path | None, ours: Path, theirs: Path, repo: Repo | None) -> None:
    """Merges the backlog files `ours` and `theirs`, and writes the result over `ours`."""
    taken = (
        [entry for name in (ACTIVE, RESOLVED) for entry in _own_entries(Store(repo), name)] if repo else []
    )
    # Unlike the two sides, the common ancestor may be an empty file, which means that there is none.
    ancestor = parse_document((base.read_bytes() or None) if base else None, str(base))
    write_atomic(ours, json_text(merge(ancestor, _read(ours), _read(theirs), taken)))


def merge_into(backlog: Backlog, theirs: Path) -> None:
    backlog.entries[:] = merge({"entries": []}, {"entries": backlog.entries}, _read(theirs))["entries"]


def settle_conflicts(repo: Repo) -> list[str]:
    """Rewrites the backlog's files that have conflict markers, and returns their names."""
    store = Store(repo)
    with store.lock():
        conflicts = {name: found for name in (ACTIVE, RESOLVED) if (found := _versions(repo, name))}
        # Our side of each file, until that file is joined.
        files = {
            name: conflicts[name][1] if name in conflicts else store.document(name)
            for name in (ACTIVE, RESOLVED)
        }
        if conflicts:
            make_committable(repo, BACKLOG)
        for name, (base, ours, theirs) in conflicts.items():
            files[name] = merge(
                base, ours, theirs, [entry for file in files.values() for entry in file["entries"]]
            )
            write_atomic(store.path(name), json_text(files[name]))
        if conflicts or store.path(PAGE).exists():
            store.write_page(joined(files[ACTIVE], files[RESOLVED]))
    return list(conflicts)


def _versions(repo: Repo, name: str) -> list[BacklogDocument]:
    """The base, ours and theirs of a file with conflict markers. Empty for one without."""
    path, shown = Store(repo).path(name), f"{BACKLOG}/{name}"
    if not path.exists() or not _CONFLICT.search(text := decode(path.read_bytes())):
        return []
    # git's own three versions are whole, while the marked text may mix lines of two entries.
    versions = [repo.run("cat-file", "blob", f":{stage}:{shown}", ok=(0, 128)) for stage in (1, 2, 3)]
    if not all(versions[1:]):
        versions = [b"", *(_CONFLICT.sub(side, text).encode() for side in (r"\1", r"\2"))]
    return [parse_document(data or None, f"one side of {shown}") for data in versions]
