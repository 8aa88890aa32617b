"""Gathers, masked and within a budget, what a repository's later history says about some findings."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Any

from reviewbot.core.change import FileChange
from reviewbot.core.filetypes import is_binary, is_illustration
from reviewbot.core.findings import Finding, Place
from reviewbot.core.text import decode, one_line, split_lines
from reviewbot.evaluation.matching import as_fields, places
from reviewbot.evaluation.trail import NEAR, Trail
from reviewbot.git.diff import files_by_commit
from reviewbot.git.later import LaterCommit, versions
from reviewbot.git.objects import Tree
from reviewbot.git.repo import GitError
from reviewbot.masking.masker import Masker

SHORT_ID = 12
# The budgets are in characters. All limits are counts and not times, so that a repeat gets the same prompt.
_HUNKS_BUDGET, _LOGS_BUDGET = 100_000, 40_000
_HUNKS_A_FINDING, _LONGEST_HUNKS, _LONGEST_LINE = 12_000, 2_000, 200
_MAX_PLACES = 4
_MAX_VERSIONS = 400
_KEPT_VERSIONS = 2 * _MAX_VERSIONS
_SIMILAR_COMMITS = 4
_LARGEST_FILE = 500_000
_CONTEXT = 8

_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}")
_FILE_NAME = re.compile(r"[\w-]+(?:\.\w+)+")


@dataclass(frozen=True)
class LaterHistory:
    """The commits that the default branch gained after a case, and the commit at which it ends."""

    tip: str
    commits: Sequence[LaterCommit]


class Evidence:
    """The evidence on the findings of one change. The masker must have seen the trees at both ends."""

    def __init__(
        self,
        findings: Mapping[str, Finding],
        head: Tree,
        changed: Collection[str],
        history: LaterHistory,
        masker: Masker,
    ) -> None:
        self._findings, self._head, self._tip = findings, head, head.at(history.tip)
        self._commits, self._masker = history.commits, masker
        own = {place.file for finding in findings.values() for place in places(finding)}
        names = {name for finding in findings.values() for name in _FILE_NAME.findall(finding.problem)}
        # A fix is often made in a file that the finding only names, or in another file of the change.
        named = [path for path in head.entries if path.rpartition("/")[2] in names]
        copies = Counter(path.rpartition("/")[2] for path in named)
        others = {*changed, *(path for path in named if copies[path.rpartition("/")[2]] <= 2)}
        paths = [*sorted(own), *sorted(others - own)[:30]]
        paths = [path for path in paths if path in head.entries and not masker.withholds(path)]
        self._versions = versions(head.repo, self._commits, paths)
        self._words = {commit.commit: _words(commit.message[:300]) for commit in self._commits}
        self._frequency = Counter(word for words in self._words.values() for word in words)
        self._room = min(_HUNKS_A_FINDING, _HUNKS_BUDGET // len(findings))
        # Each piece of code is cut to this size, so that a finding has room for several.
        self._piece = min(_LONGEST_HUNKS, self._room // 4)
        self._text = lru_cache(_KEPT_VERSIONS)(self._read)
        self._stripped = lru_cache(_KEPT_VERSIONS)(
            lambda blob: [line.strip() for line in split_lines(self._text(blob))]
        )

    def on_findings(self) -> list[dict[str, Any]]:
        """Each finding with its code then and now, and the commits that most likely concern it."""
        return [{"id": name, **self._on(finding)} for name, finding in self._findings.items()]

    def logs(self) -> dict[str, list[str]]:
        """The subjects of each file's later commits, oldest first. Short logs leave room for long ones."""
        logs, room = {}, _LOGS_BUDGET
        for done, path in enumerate(sorted(self._versions, key=lambda path: len(self._versions[path]))):
            every = self._versions[path]
            lines = _fitting(
                (self._heading(commit) for commit, _ in every), room // (len(self._versions) - done)
            )
            room -= sum(map(len, lines))
            left_out = len(every) - len(lines)
            logs[self._masker.mask(path)] = lines + ([f"({left_out} more)"] if left_out else [])
        return logs

    def _on(self, finding: Finding) -> dict[str, Any]:
        code, touches = [], []
        for place in places(finding)[:_MAX_PLACES]:
            if place.file in self._versions:
                # For removed lines, their old numbers are the nearest guess at where they would stand.
                trail = Trail(self._stripped(self._head.entries[place.file].blob), place.span or range(1, 1))
                touches += self._touches(place.file, trail)
                code.append({"then": self._then(place), "now": self._now(place.file, trail)})
        words = _words(f"{finding.title} {finding.problem} {finding.symbol or ''}")
        # The first edits decide most fates. After them come those whose messages resemble the finding.
        touches[2:] = sorted(touches[2:], key=lambda touch: -self._likeness(touch[0], words))
        edits = _fitting((self._edit(*touch) for touch in touches), self._room * 3 // 4)
        similar = self._similar(finding, words, {touch[0] for touch in touches[: len(edits)]})
        return {
            **as_fields(finding),
            "code": code,
            "edits_of_these_lines": edits,
            "commits_with_similar_messages": _fitting(similar, self._room - sum(map(len, edits))),
        }

    def _touches(self, path: str, trail: Trail) -> list[tuple[LaterCommit, FileChange, list[int]]]:
        return [
            (commit, change, lines)
            for commit, change in self._versions[path][:_MAX_VERSIONS]
            if (lines := trail.follow(self._stripped(change.old_blob), self._stripped(change.new_blob)))
        ]

    def _then(self, place: Finding | Place) -> str:
        if place.side == "old":
            return f"The change removed this from {place.file}:\n{(place.quote or '')[: self._piece]}"
        return self._excerpt(self._head, place.file, [line - 1 for line in place.span], NEAR)

    def _now(self, path: str, trail: Trail) -> str:
        changes = self._versions[path]
        path = changes[-1][1].path if changes else path
        if path not in self._tip.entries:
            return "The file is gone."
        if lines := trail.find(self._stripped(self._tip.entries[path].blob)):
            return self._excerpt(self._tip, path, lines, _CONTEXT)
        return f"The lines were not found in {self._masker.mask(path)}."

    def _excerpt(self, tree: Tree, path: str, indexes: Sequence[int], context: int) -> str:
        lines = self._masked(path, tree.entries[path].blob)
        wanted = sorted({n for index in indexes for n in range(index - context, index + context + 1)})
        shown = (f"{n + 1} {lines[n][:_LONGEST_LINE]}" for n in wanted if 0 <= n < len(lines))
        return "\n".join([self._masker.mask(path), *_fitting(shown, self._piece)])

    def _similar(self, finding: Finding, words: set[str], shown: set[LaterCommit]) -> Iterable[str]:
        """Commits anywhere whose messages resemble the finding. Those in its own files count double."""
        own = {commit for place in places(finding) for commit, _ in self._versions.get(place.file, ())}
        # For each commit in the followed files, one change: that in the finding's file if there is one.
        followed = dict(each for changes in self._versions.values() for each in changes)
        followed.update(self._versions.get(finding.file, ()))

        def weight(commit: LaterCommit) -> float:
            return self._likeness(commit, words) * (2 if commit in own else 1.5 if commit in followed else 1)

        alike = [each for each in self._commits if each not in shown and words & self._words[each.commit]]
        for commit in sorted(alike, key=weight, reverse=True)[:_SIMILAR_COMMITS]:
            change = followed.get(commit) or self._first_change(commit)
            yield self._edit(commit, change, ()) if change else self._heading(commit)

    def _first_change(self, commit: LaterCommit) -> FileChange | None:
        """Only files at the tip count, since any other may have been a secret file under a new name."""
        with suppress(GitError):
            changes = [change for _, [change] in files_by_commit(self._head.repo, [commit.commit])]
            present = (change for change in changes if change.path in self._tip.entries)
            return min(present, key=lambda change: is_illustration(change.path), default=None)
        return None

    def _likeness(self, commit: LaterCommit, words: set[str]) -> float:
        """The words that a message shares with a finding, of which rare ones count most."""
        own = self._words[commit.commit]
        rarity = (math.log((len(self._commits) + 1) / self._frequency[word]) for word in sorted(own & words))
        return sum(rarity) / math.sqrt(len(own) + 8)

    def _edit(self, commit: LaterCommit, change: FileChange, near: Sequence[int]) -> str:
        """A commit's message, and its hunks in one file: those near the given old lines, or else all."""
        old, new = self._masked(change.old_path, change.old_blob), self._masked(change.path, change.new_blob)
        lines = []
        for hunk in SequenceMatcher(None, old, new).get_grouped_opcodes(NEAR):
            if not near or any(hunk[0][1] - NEAR <= n <= hunk[-1][2] + NEAR for n in near):
                lines.append("@@")
                for kind, start, stop, new_start, new_stop in hunk:
                    lines += [(" " if kind == "equal" else "-") + line for line in old[start:stop]]
                    lines += [f"+{line}" for line in new[new_start:new_stop] if kind != "equal"]
        shown = _fitting((line[:_LONGEST_LINE] for line in lines), self._piece) if change.new_blob else []
        body = one_line(self._masker.mask(commit.message).partition("\n")[2], min(300, self._piece // 2))
        file = f"{self._masker.mask(change.path)} ({change.status})"
        cut = "(cut short)" if len(shown) < len(lines) else ""
        return "\n".join(filter(None, [self._heading(commit), body, file, *shown, cut]))

    def _heading(self, commit: LaterCommit) -> str:
        subject = self._masker.mask(commit.message).partition("\n")[0]
        return f"{commit.commit[:SHORT_ID]} {commit.date} {one_line(subject, 120)}"

    def _masked(self, path: str, blob: str | None) -> list[str]:
        """A whole file is masked before lines are cut from it, as a piece of a secret is not recognised."""
        return [] if self._masker.withholds(path) else split_lines(self._masker.mask(self._text(blob), path))

    def _read(self, blob: str | None) -> str:
        """The text of a blob. It is empty for one that is absent, binary or very large."""
        with suppress(GitError):
            data = self._head.blobs.read(blob) if blob else b""
            return "" if len(data) > _LARGEST_FILE or is_binary("", data) else decode(data)
        return ""


def _words(text: str) -> set[str]:
    """The beginnings of a text's words, so that the forms of one word count as the same."""
    return {word[:6].lower().removesuffix("s") for word in _WORD.findall(text)}


def _fitting(texts: Iterable[str], room: int) -> list[str]:
    """The first texts that fit in this many characters."""
    kept = []
    for text in texts:
        if (room := room - len(text)) < 0:
            break
        kept.append(text)
    return kept
