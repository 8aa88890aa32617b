"""Checks that each item's code still exists, and follows it where it moved."""

import os
import re
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from reviewbot.backlog import entry as entries
from reviewbot.backlog.entry import BacklogEntry
from reviewbot.backlog.store import Backlog
from reviewbot.core.filetypes import is_asset
from reviewbot.core.findings import format_span
from reviewbot.core.text import MASK, PLACEHOLDER
from reviewbot.git import ancestry
from reviewbot.git.objects import Blobs, Tree
from reviewbot.git.repo import Repo
from reviewbot.git.sparse import checkout_text
from reviewbot.git.uncommitted import working_tree
from reviewbot.review.public.findings import FileVersion, Moves

_MOST_RENAMES = 20
_MOST_CANDIDATES = 50
_SHORTEST_MOVED_QUOTE = 20


@dataclass
class StaleResult:
    """The entries that a stale check changed."""

    stale: list[BacklogEntry] = field(default_factory=list)
    moved: list[BacklogEntry] = field(default_factory=list)
    # These entries were stale, and their code is back.
    revived: list[BacklogEntry] = field(default_factory=list)


class StaleCheck:
    """Compares the backlog's items with the working tree."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._moves = Moves(repo)
        self._source = lru_cache(maxsize=256)(self._read)
        self._follow = lru_cache(maxsize=None)(self._renamed)

    def run(self, backlog: Backlog) -> StaleResult:
        checked = StaleResult()
        for entry in sorted(backlog.entries, key=lambda entry: entries.text(entry, "file")):
            status, path = entries.status(entry), entries.text(entry, "file")
            if status == "resolved" or not path or "\0" in path:
                continue
            now = self._follow(path)
            source = self._source(now) if now else None
            if now and not source:
                continue  # A file that cannot be read does not show that the code is gone.
            place = self._find(entry, source)
            if place is None and status == "open":
                entry["status"] = "stale"
                checked.stale.append(entry)
            elif place:
                entries.move(entry, **place)
                if entry["file"] != path:
                    checked.moved.append(entry)
                if status == "stale":
                    entry["status"] = "open"
                    checked.revived.append(entry)
        return checked

    @cached_property
    def _now(self) -> Tree:
        return Tree(self._repo, Blobs(self._repo), working_tree(self._repo))

    @cached_property
    def _uncommitted_renames(self) -> dict[str, str]:
        return ancestry.renames(self._repo, self._repo.head or self._repo.empty_tree, self._now.revision)

    def _read(self, path: str) -> FileVersion | None:
        text = checkout_text(self._repo, path)
        return None if text is None else FileVersion(path, text)

    def _renamed(self, path: str) -> str | None:
        for _ in range(_MOST_RENAMES):
            if os.path.lexists(self._repo.root / path) or checkout_text(self._repo, path) != "":
                return path
            if not (later := self._uncommitted_renames.get(path) or ancestry.renamed_to(self._repo, path)):
                break
            path = later
        return None

    def _find(self, entry: BacklogEntry, source: FileVersion | None) -> BacklogEntry | None:
        """The entry's updated `file` and `lines`, or None if its code cannot be found."""
        known = entries.as_finding(entry)
        names = re.findall(r"\w+", entries.text(entry, "symbol").partition("(")[0])[-1:]
        pieces = PLACEHOLDER.sub(MASK, known.quote or "").split(MASK) if known.side != "old" else [""]
        if not (quote := max(pieces, key=len).strip()):
            if source and all(re.search(rf"\b{name}\b", source.finder.text) for name in names):
                return {"file": source.path}
            return None
        if source and (spans := source.spans_in(known.symbol, quote) or source.spans(quote)):
            nearest = min(spans, key=lambda span: abs(span.start - known.span.start))
            return {"file": source.path, "lines": format_span(source.original(known, spans) or nearest)}
        # The function may have moved to another file. A short quote would be found anywhere.
        name = max(names or re.findall(r"\w+", quote), key=len, default="")
        searchable = name and len(quote) >= _SHORTEST_MOVED_QUOTE
        paths = (
            sorted(self._now.files_with([name], lambda path: not is_asset(path)))[:_MOST_CANDIDATES]
            if searchable
            else []
        )
        found = [
            {"file": path, "lines": format_span(span)}
            for path in paths
            if not path.startswith(".harness/") and (other := self._source(path))
            for span in other.spans(quote)
            if self._moves.find(known, other, span)
        ]
        return found[0] if len(found) == 1 else None
