"""Finds the commits of a branch that its target has received as other commits, by a squash or a rebase."""

import os
from collections.abc import Iterable
from itertools import islice

from reviewbot.git import commits
from reviewbot.git.commits import Changes
from reviewbot.git.repo import GitError, Repo

# Beyond these limits commits are not recognised, and so are reviewed.
_OWN_COMMITS = 100
_TARGET_COMMITS = 500
_PATHS = 500
_MERGES = 4


def last_landed(repo: Repo, fork: str, head: str, tip: str) -> str | None:
    """The newest commit between `fork` and `head` whose whole change since `fork` has reached `tip`."""
    if fork in (head, tip):
        return None
    own = repo.text("rev-list", "--topo-order", "--ancestry-path", head, f"^{fork}", "--").split()
    wanted = commits.changes_of(repo, (f"{commit} {fork}" for commit in own[-_OWN_COMMITS:]))
    if not wanted:
        return None
    arrivals = _arrivals(repo, fork, tip, wanted.values())
    merges = 0
    for commit, change in wanted.items():
        # The target's files are followed commit by commit, because a rebase brings a change in parts.
        state = Changes()
        for arrival, step in arrivals.items():
            state |= {path: step[path] for path in step.keys() & change.keys()}
            if len(state) < len(change):
                continue
            differing = {path: sides for path, sides in change.items() if sides[1] != state[path][1]}
            if differing and (merges == _MERGES or not change.keys() <= step.keys()):
                continue
            merges += bool(differing)
            if _adds_nothing(repo, differing, state):
                if not commits.is_reverted(repo, arrival, tip):
                    return commit
                break
    return None


def _arrivals(repo: Repo, fork: str, tip: str, wanted: Iterable[Changes]) -> dict[str, Changes]:
    """The target's commits since `fork` that touch a wanted file, oldest first, with what each changes."""
    # The oldest commits' files come first, since those are the likeliest to have landed.
    names = dict.fromkeys(path for change in reversed(list(wanted)) for path in change)
    paths = [os.fsdecode(path) for path in islice(names, _PATHS)]
    found = repo.text("rev-list", "--no-merges", "--topo-order", "--reverse", tip, f"^{fork}", "--", *paths)
    return commits.changes_of(repo, found.split()[:_TARGET_COMMITS])


def _adds_nothing(repo: Repo, change: Changes, state: Changes) -> bool:
    """Whether the target's files already have these edits, among others."""
    try:
        return all(
            old and new and (now := state[path][1]) and commits.merged_file(repo, now, old, new) == now
            for path, (old, new) in change.items()
        )
    except GitError:  # A partial clone may lack the target's files.
        return False
