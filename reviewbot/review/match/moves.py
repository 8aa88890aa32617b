"""Asks git whether code moved. Code that is merely absent from its old place does not count as moved."""

from contextlib import suppress
from functools import cached_property, lru_cache
from typing import NamedTuple

from reviewbot.analysis.symbols import definition_at
from reviewbot.core.findings import Finding
from reviewbot.core.reading import reading_of
from reviewbot.core.text import MASK, squeeze
from reviewbot.git import ancestry
from reviewbot.git.repo import GitError, Repo
from reviewbot.git.target import Target
from reviewbot.review.locate.anchor import last_name
from reviewbot.review.match.occurrences import FileVersion

_MOST_RENAMES = 20
_KEPT_SOURCES = 64
# A function that keeps this share of its lines counts as renamed.
_RENAMED_FUNCTION = 0.75


class Move(NamedTuple):
    # Whether the function has another name now, and nearly the same lines.
    renamed_function: bool


class Moves:
    """The history of the code under review. git runs only once a question is asked."""

    def __init__(self, repo: Repo, target: Target | None = None) -> None:
        """Without a target, the code under review is the working tree."""
        self._repo, self._target = repo, target
        self._source = lru_cache(maxsize=_KEPT_SOURCES)(self._read)
        self._steps = lru_cache(maxsize=None)(self._list_steps)
        self.later_paths = lru_cache(maxsize=None)(self._list_later_paths)

    def find(self, known: Finding, now: FileVersion, span: range) -> Move | None:
        """Looks for a step in the history that removed the known finding's code and put it at `span`."""
        # History is not masked, so a quote is looked for without its hidden values.
        quote = max(squeeze(known.quote or "").split(MASK), key=len)
        symbol = now.symbol(span)
        for path in (known.file, *self.later_paths(known.file)):
            for before, after in self._steps(path):
                old = self._source(before, path)
                left = _spans(old, known.symbol, quote)
                if not left or self._source(before, now.path).spans_in(symbol, quote):
                    continue
                if after and (
                    _spans(self._source(after, path), known.symbol, quote)
                    or not self._source(after, now.path).spans_in(symbol, quote)
                ):
                    continue
                return Move(renamed_function=_is_renamed(old, left[0], now, span))
        return None

    @cached_property
    def _tip(self) -> str | None:
        """The newest commit under review. For uncommitted work, that is HEAD."""
        return (self._target and self._repo.commit(self._target.head)) or self._repo.head

    @cached_property
    def _base(self) -> str | None:
        return self._repo.commit(self._target.base) if self._target else None

    @cached_property
    def _former_tips(self) -> list[str]:
        branch = self._target.branch if self._target else self._repo.branch
        return ancestry.former_tips(self._repo, branch) if branch else []

    def _list_steps(self, path: str) -> list[tuple[str, str | None]]:
        """Lists pairs of revisions between which code may have left the file. None is the reviewed code."""
        if not self._tip or not _is_path(path):
            return []
        repo, tip, base = self._repo, self._tip, self._base
        # The change under review counts as one step, however many commits it has or once had.
        starts = [tip, *ancestry.commits_of(repo, path, tip, *self._former_tips, f"^{base or tip}")]
        steps: list[tuple[str, str | None]] = [(start, None) for start in (*starts, base) if start]
        return steps + [(f"{commit}^", commit) for commit in ancestry.commits_of(repo, path, tip)]

    def _list_later_paths(self, path: str) -> list[str]:
        """Lists the names that commits have given the file since, in order."""
        paths: list[str] = []
        # A partial clone may be unable to fetch the old files that git compares. That leaves no evidence.
        with suppress(GitError):
            while self._tip and _is_path(path) and len(paths) < _MOST_RENAMES:
                if not (later := ancestry.renamed_to(self._repo, path, self._tip)):
                    break
                paths.append(path := later)
        return paths

    def _read(self, revision: str, path: str) -> FileVersion:
        return FileVersion(path, reading_of(path, ancestry.text_at(self._repo, revision, path)).text)


def _is_path(path: str) -> bool:
    """Whether git can take this as a path. A path from the backlog may be any text."""
    return bool(path) and "\0" not in path


def _spans(source: FileVersion, symbol: str | None, quote: str) -> list[range]:
    """Finds the quote in the named function. Other tools may name it with parameters and no class."""
    name = last_name(symbol)
    return source.spans_in(symbol, quote) or [
        span
        for span in source.spans(quote)
        if symbol and "(" in symbol and last_name(source.symbol(span)) == name
    ]


def _is_renamed(old: FileVersion, old_span: range, new: FileVersion, new_span: range) -> bool:
    bodies = []
    for source, span in ((old, old_span), (new, new_span)):
        lines = definition_at(source.path, source.finder.text, span.start)
        if not lines:
            return False
        text = source.finder.at(lines).replace(last_name(source.symbol(span)), "")
        bodies.append({squeeze(line) for line in text.split("\n")} - {""})
    return len(bodies[0] & bodies[1]) >= _RENAMED_FUNCTION * max(map(len, bodies))
