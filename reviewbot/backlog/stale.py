"""Checks that each item's code still exists, and follows it where it moved."""

import re
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from reviewbot.backlog import entry as entries
from reviewbot.backlog.entry import Entry
from reviewbot.backlog.store import Backlog
from reviewbot.core.findings import format_span
from reviewbot.core.text import MASK
from reviewbot.git import history
from reviewbot.git.objects import Blobs, Tree
from reviewbot.git.repo import Repo
from reviewbot.git.worktree import working_text, working_tree
from reviewbot.review.quotes import Haystack

_MOST_RENAMES = 20
_MOST_CANDIDATES = 50


@dataclass
class Checked:
    stale: list[Entry] = field(default_factory=list)
    moved: list[Entry] = field(default_factory=list)
    # They were stale, and their code is back.
    revived: list[Entry] = field(default_factory=list)


class StaleCheck:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._haystack = lru_cache(maxsize=256)(lambda path: Haystack(working_text(repo, path)))
        self._follow = lru_cache(maxsize=None)(self._renamed)

    def run(self, backlog: Backlog) -> Checked:
        checked = Checked()
        for entry in sorted(backlog.entries, key=lambda it: entries.text(it, "file")):
            status, path = entries.status(entry), entries.text(entry, "file")
            if status == "resolved" or not path or "\0" in path:
                continue
            place = self._find(entry, self._follow(path))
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
        return history.renames(self._repo, self._repo.head or self._repo.empty_tree, self._now.revision)

    def _renamed(self, path: str) -> str | None:
        for _ in range(_MOST_RENAMES):
            if (self._repo.root / path).exists():
                return path
            if not (later := self._uncommitted_renames.get(path) or history.renamed_to(self._repo, path)):
                break
            path = later
        return None

    def _find(self, entry: Entry, path: str | None) -> Entry | None:
        """The keys that say where the code is now."""
        names = re.findall(r"\w+", entries.text(entry, "symbol").partition("(")[0])[-1:]
        pieces = entries.text(entry, "quote").split(MASK) if entry.get("side") != "old" else [""]
        if not (quote := max(pieces, key=len).strip()):
            there = path and all(re.search(rf"\b{name}\b", self._haystack(path).text) for name in names)
            return {"file": path} if there else None
        if path and (spans := self._haystack(path).exactly(quote)):
            was = entries.as_finding(entry).span.start
            return {"file": path, "lines": format_span(min(spans, key=lambda span: abs(span.start - was)))}
        # The function may have moved to another file. A short quote would be found anywhere.
        name = max(names or re.findall(r"\w+", quote), key=len, default="")
        candidates = self._now.files_with([name])[:_MOST_CANDIDATES] if name and len(quote) >= 20 else []
        found = [
            (it, span)
            for it in candidates
            if not it.startswith(".harness/")
            for span in self._haystack(it).exactly(quote)
        ]
        return {"file": found[0][0], "lines": format_span(found[0][1])} if len(found) == 1 else None
