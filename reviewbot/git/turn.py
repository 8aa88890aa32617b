"""What to review at the end of a coding agent's turn."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.text import plural
from reviewbot.git import ancestry, commits, uncommitted
from reviewbot.git.base import choose, start_of
from reviewbot.git.repo import Repo
from reviewbot.git.target import Target
from reviewbot.git.trust import trusted_commit


def turn_target(repo: Repo, agent: str, paths: Collection[str], made: Sequence[str]) -> Target | None:
    """The branch's change in `paths`, with uncommitted work. None if they hold no change.

    The files are compared as a push will compare them, so that it finds their answers in the cache.
    `made` holds the commits of this turn, the oldest first.
    """
    base = _base(repo, made)
    trusted = trusted_commit(repo, repo.head, before=base, branch=repo.branch, offline=True)
    head = uncommitted.working_tree(repo)
    changed = set(map(os.fsdecode, commits.changes(repo, base, head)))
    if not (own := changed.intersection(paths)):
        return None
    target = Target(base, head, trusted, f"{agent}'s changes", repo.branch, uncommitted=True)
    if own != changed:  # git sees a rename only where the paths cover both names.
        renames = ancestry.renames(repo, base, head).items()
        own = changed & own.union(*(pair for pair in renames if own & {*pair}))
    if own == changed:
        return target
    note = (
        f"Changes in {plural(len(changed - own), 'file')} were left out, because {agent} did not make them."
    )
    return replace(target, paths=tuple(sorted(own)), notes=(note,))


def _base(repo: Repo, made: Sequence[str]) -> str:
    """Where the branch starts, but before the turn's commits even if its base has them already."""
    if repo.head is None:
        return repo.empty_tree
    base = repo.head
    with suppress(ReviewbotError):  # The branch may share no history with the default branch.
        chosen = choose(repo, base, repo.branch, for_push=True, has_edits=lambda: True)
        base = start_of(repo, chosen.forks) if chosen else base
    if oldest := next((commit for commit in made if commits.contains(repo, base, commit)), None):
        return ancestry.first_parent(repo, oldest) or repo.empty_tree
    return base
