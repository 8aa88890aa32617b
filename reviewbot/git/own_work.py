"""Tells a branch's own commits from those that it took over from another branch."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from reviewbot.git import ancestry
from reviewbot.git.repo import Repo, input_lines

_LONG_LIVED = (
    *ancestry.USUAL_DEFAULTS, "dev", "devel", "development", "next", "stable", "staging", "production",
    "release", "releases/*", "release/*", "release-*",
)  # fmt: skip
# These match the messages of a branch's reflog, which git does not translate.
_MADE = re.compile(r"(?:commit|cherry-pick|revert|am)\b")
_TAKEN = re.compile(r"branch: (?:Created from|Reset to) (\S+)$|reset: moving to (\S+)$|merge (\S+): ")
_REBASED = re.compile(r"rebase.* onto ([0-9a-f]+)$")
_FIELDS = "%H %P%x00%ct%x00%aE%x00%at %s"


def is_long_lived(branch: str) -> bool:
    """Whether a branch has a name that teams give to the branches that they merge into."""
    return any(fnmatchcase(branch, pattern) for pattern in _LONG_LIVED)


class Commit(NamedTuple):
    id: str
    parents: list[str]
    time: int
    author: str
    # The author, the author's date and the subject, which a rebase keeps.
    identity: tuple[str, str]


def _parsed(line: str) -> Commit:
    ids, time, author, rest = line.split("\0")[:4]
    name, *parents = ids.split()
    return Commit(name, parents, int(time or 0), author.lower(), (author.lower(), rest))


def history(repo: Repo, tips: Iterable[str], floor: str, *flags: str) -> list[Commit]:
    """The commits that the tips have and `floor` lacks, with parents before their children."""
    ask = ("rev-list", "--topo-order", "--reverse", f"--format={_FIELDS}", *flags, "--stdin")
    lines = repo.text(*ask, stdin=input_lines([*tips, f"^{floor}"])).split("\n")
    return [_parsed(line) for line in lines if "\0" in line]


class OwnWork:
    """The commits of `head` beyond `floor`, and whose they are. A set of them is an integer, a bit each."""

    def __init__(self, repo: Repo, head: str, branch: str | None, floor: str) -> None:
        self._repo, self._head, self._branch = repo, head, branch
        self.commits = history(repo, [head], floor)
        self._bit = {commit.id: 1 << place for place, commit in enumerate(self.commits)}
        # Each commit with its ancestors.
        self.reach: dict[str, int] = {}
        for commit in self.commits:
            self.reach[commit.id] = self._bit[commit.id] | self._reached(commit.parents)

    @cached_property
    def made_here(self) -> int:
        """The commits that were made on this branch in this clone, even if a rebase has replaced them."""
        newest = {commit.identity: commit.id for commit in self.commits}
        made = (commit for commit, message in self._reflog if _MADE.match(message))
        return self._set(c.id if c.id in self._bit else newest.get(c.identity, "") for c in made)

    @cached_property
    def authored(self) -> int:
        """The commits by the user, or by the branch's last author, who may be someone else."""
        user = re.search(r"<(.*)>", self._repo.ask("var", "GIT_AUTHOR_IDENT") or "")
        mapped = user and self._repo.ask("check-mailmap", user[0])
        authors = {found[1].lower() for found in (user, re.search(r"<(.*)>", mapped or "")) if found}
        if not self._inherited & self._bit.get(self._head, 0):
            authors |= {commit.author for commit in self.commits[-1:]}
        return self.made_here | self._set(commit.id for commit in self.commits if commit.author in authors)

    @cached_property
    def own(self) -> int:
        """The authored commits, except those that are known to have come from another branch."""
        return self.made_here | (self.authored & ~self._inherited)

    @cached_property
    def names(self) -> set[str]:
        """The names under which the branch itself may be on a remote."""
        if not self._branch:
            return set()
        fields = "--format=%(push:lstrip=3)"
        pushed_as = self._repo.text("for-each-ref", fields, f"refs/heads/{self._branch}").split()
        return {self._branch, *pushed_as}

    def before(self, commits: int) -> int:
        """The commits that are not in this set, and do not descend from one that is."""
        return self._set(name for name, reach in self.reach.items() if not reach & commits)

    def newest(self, commits: int) -> list[str]:
        """The commits of a set that are no parent of another in it."""
        chosen = [commit for commit in self.commits if self._bit[commit.id] & commits]
        parents = {parent for commit in chosen for parent in commit.parents}
        return [commit.id for commit in chosen if commit.id not in parents]

    @cached_property
    def _inherited(self) -> int:
        """The commits that the branch was created from, was rebased onto or merged."""
        starts = []
        for commit, message in self._reflog:
            if rebased := _REBASED.match(message):
                starts.append(rebased[1])
            elif (taken := _TAKEN.match(message)) and self._is_another_branch(taken[taken.lastindex or 0]):
                starts += commit.parents[1:] if "Merge made" in message else [commit.id]
        return self._reached(starts)

    def _is_another_branch(self, source: str) -> bool:
        is_own = any(f"/{source}".endswith(f"/{name}") for name in self.names)
        return not (is_own or "@{" in source or source == "FETCH_HEAD")

    @cached_property
    def _reflog(self) -> list[tuple[Commit, str]]:
        if not self._branch:
            return []
        flags = ("--walk-reflogs", "--no-show-signature", f"--format={_FIELDS}%x00%gs")
        lines = (self._repo.ask("log", *flags, f"refs/heads/{self._branch}", "--") or "").split("\n")
        return [(_parsed(line), line.rpartition("\0")[2]) for line in lines if "\0" in line]

    def _set(self, commits: Iterable[str]) -> int:
        return sum(self._bit.get(commit, 0) for commit in set(commits))

    def _reached(self, commits: Iterable[str]) -> int:
        found = 0
        for commit in commits:
            found |= self.reach.get(commit, 0)
        return found
