"""The backlog's files. Writers take turns, and a crash at any point loses no entry."""

import json
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reviewbot.backlog import entry as entries
from reviewbot.backlog.combine import join_active_and_resolved
from reviewbot.backlog.entry import BacklogEntry
from reviewbot.backlog.page import markdown
from reviewbot.config.trusted import BACKLOG
from reviewbot.core.errors import ReviewbotError
from reviewbot.git.repo import Repo
from reviewbot.git.sparse import make_committable, tracked_content
from reviewbot.output.formats import json_text
from reviewbot.storage.files import inside, locked, parse_json, read_if_present, write_atomic

ACTIVE, RESOLVED, PAGE = "backlog.json", "resolved.json", "backlog.md"

BacklogDocument = dict[str, Any]


def parse_document(data: bytes | None, name: str) -> BacklogDocument:
    if data is None:
        return {"version": 1, "entries": []}
    try:
        document = parse_json(data, name, unique_keys=True)
    except ReviewbotError as error:
        if "conflict" in str(error):
            error.hint = "run `reviewbot backlog merge` to join both sides; the file has not been changed"
        raise
    listed = document.get("entries", ()) if isinstance(document, dict) else ()
    if listed is not None and not (
        isinstance(listed, list) and all(isinstance(item, dict) for item in listed)
    ):
        raise ReviewbotError(
            f'{name} is not a backlog: it must be {{"version": 1, "entries": [{{...}}]}}',
            hint="correct it, or restore it from git; it has not been changed",
        )
    if str(document.get("version") or 1) not in ("1", "1.0"):
        raise ReviewbotError(
            f"{name} has format version {document['version']}, and this reviewbot reads 1",
            hint="upgrade reviewbot",
        )
    return {"version": 1, **document, "entries": listed or []}


@dataclass
class Backlog:
    """The entries of both files. An entry's status decides which of them it is written to."""

    entries: list[BacklogEntry]

    def get(self, name: str) -> BacklogEntry:
        """Finds an entry by its id, which may be written as `BL-007`, `bl-7` or `7`."""
        digits = name.upper().removeprefix("BL-")
        exact = [entry for entry in self.entries if entries.text(entry, "id").upper() == name.upper()]
        if found := exact or [
            entry for entry in self.entries if digits.isdecimal() and entries.number(entry) == int(digits)
        ]:
            return found[0]
        raise ReviewbotError(
            f"the backlog has no item {name}", hint="`reviewbot backlog --status all` lists them"
        )

    def next_number(self) -> int:
        return max(map(entries.number, self.entries), default=0) + 1

    def renumber_clashes(self, floor: int = 0, reserved: Collection[str] = ()) -> None:
        """Gives new ids to entries whose id is reserved, or is used by an earlier entry."""
        taken, free = set(reserved), max(floor, self.next_number())
        for entry in self.entries:
            if (old := entries.text(entry, "id")) in taken or not old:
                entry["id"], free = entries.identifier(free), free + 1
                if old:
                    entry["renumbered_from"] = old
            taken.add(entries.text(entry, "id"))


class Store:
    """Reads and edits the backlog's files in the working tree."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo

    def path(self, name: str) -> Path:
        return inside(self._repo.root, f"{BACKLOG}/{name}")

    def document(self, name: str) -> BacklogDocument:
        """Reads a backlog file, from git if it is tracked but not on disk, as in a sparse checkout."""
        data = read_if_present(self.path(name))
        return self.tracked_document(name) if data is None else parse_document(data, f"{BACKLOG}/{name}")

    def tracked_document(self, name: str) -> BacklogDocument:
        return parse_document(tracked_content(self._repo, f"{BACKLOG}/{name}"), f"{BACKLOG}/{name}")

    def read(self) -> Backlog:
        with self.lock():
            return joined(self.document(ACTIVE), self.document(RESOLVED))

    def lock(self) -> AbstractContextManager[None]:
        return locked(self._repo.state / "backlog.lock")

    @contextmanager
    def editing(self) -> Iterator[Backlog]:
        """Yields the backlog under its lock, and saves it afterwards if it changed."""
        with self.lock():
            active, resolved = self.document(ACTIVE), self.document(RESOLVED)
            backlog = joined(active, resolved)
            before = json.dumps(backlog.entries)
            yield backlog
            if json.dumps(backlog.entries) != before:
                self._write(backlog, active, resolved)

    def _write(self, backlog: Backlog, active: BacklogDocument, resolved: BacklogDocument) -> None:
        make_committable(self._repo, BACKLOG)
        for leftover in self.path(ACTIVE).parent.glob(".*.tmp"):
            leftover.unlink()
        done = [entry for entry in backlog.entries if entries.status(entry) == "resolved"]
        rest = [entry for entry in backlog.entries if entries.status(entry) != "resolved"]
        # An entry that moves is written to its new file before it leaves the old one.
        reopened = [entry for entry in resolved["entries"] if entries.status(entry) != "resolved"]
        self._put(RESOLVED, json_text(resolved | {"entries": done + reopened}))
        self._put(ACTIVE, json_text(active | {"entries": rest}))
        if reopened:
            self._put(RESOLVED, json_text(resolved | {"entries": done}))
        self.write_page(backlog)

    def write_page(self, backlog: Backlog) -> None:
        self._put(PAGE, markdown(backlog.entries))

    def _put(self, name: str, text: str) -> None:
        path, data = self.path(name), text.encode()
        if not path.exists() or path.read_bytes() != data:
            write_atomic(path, data)


def joined(active: BacklogDocument, resolved: BacklogDocument) -> Backlog:
    """Both files as one backlog. An entry that a merge or a crash left in both counts once."""
    done = resolved["entries"]
    for entry in done:
        entry["status"] = entry.get("status") or "resolved"
    resolved_by_label = {entries.label(entry): entry for entry in done}
    rest = []
    for entry in active["entries"]:
        if copy := resolved_by_label.pop(entries.label(entry), None):
            whole = join_active_and_resolved(entry, copy)
            copy.clear()
            copy |= whole
        else:
            rest.append(entry)
    backlog = Backlog(rest + done)
    backlog.renumber_clashes()
    return backlog
