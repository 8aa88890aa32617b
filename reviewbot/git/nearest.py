"""Guesses the branch that another one grew from, without ever leaving out that one's own work."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from reviewbot.git import ancestry
from reviewbot.git.own_work import OwnWork, history, is_long_lived
from reviewbot.git.repo import Repo


class Parent(NamedTuple):
    """A branch that another grew from."""

    ref: str
    # The newest of the commits that are this branch's work, and not the other's.
    forks: list[str]


def nearest(
    repo: Repo, head: str, branch: str | None, floor: str, has_edits: Callable[[], bool], *, remote_only: bool
) -> Parent | None:
    """The branch that accounts for most of the commits between `floor` and `head`, if any does.

    The history alone cannot tell a parent from a backup or a child, so each branch must pass a test:
    - A long-lived branch accounts for what came before the first commit that was made on `branch`.
    - Another branch of a remote must hold none of the own work of `branch`.
    - A local branch must hold nothing by the same author, since no push has had that reviewed.
    Only a long-lived branch may account for all commits, unless there are uncommitted edits to review.
    """
    work = OwnWork(repo, head, branch, floor)
    if not work.commits or not (shared := work.before(work.made_here)):
        return None
    tips, remotes = ancestry.branch_tips(repo), repo.text("remote").split()
    holds, ahead = _held_by(repo, work, tips.values(), floor)
    ranked = []
    for ref, tip in tips.items():
        if not (held := holds.get(tip, 0)):
            continue
        name, is_remote = ancestry.plain_name(ref, remotes), ref.startswith("refs/remotes/")
        if remote_only and not is_remote:
            continue
        long_lived = is_long_lived(name) and (is_remote or not (remotes or name == branch))
        if long_lived:
            held &= shared
        elif name in work.names or held & (work.own if is_remote else work.authored):
            continue
        if held:
            is_whole, is_upstream = held == holds[tip], ref.startswith("refs/remotes/upstream/")
            rank = (held.bit_count(), is_remote, is_whole, long_lived, -ahead.get(tip, 0), is_upstream)
            ranked.append((rank, ref, held, long_lived))
    leaving_work = [entry for entry in ranked if entry[3] or entry[2] != work.reach[head]]
    if len(leaving_work) < len(ranked) and not has_edits():
        ranked = leaving_work
    if not ranked:
        return None
    _, ref, held, _ = max(ranked, key=lambda entry: entry[0])
    return Parent(ref, work.newest(held))


def _held_by(
    repo: Repo, work: OwnWork, tips: Iterable[str], floor: str
) -> tuple[dict[str, int], dict[str, int]]:
    """For each tip, the commits of `work` that it holds, and how far it has moved on from them.

    One walk serves all branches. A commit also counts as held where a rebase has rewritten it.
    """
    counts = Counter(commit.identity for commit in work.commits)
    rewritable = {
        commit.identity: work.reach[commit.id]
        for commit in work.commits
        if counts[commit.identity] == 1 and not work.reach[commit.id] & work.own
    }
    holds, ahead = dict(work.reach), dict[str, int]()
    oldest = min(commit.time for commit in work.commits)
    for commit in history(repo, set(tips), floor, f"--max-age={oldest}"):
        if commit.id not in holds:
            holds[commit.id] = rewritable.get(commit.identity, 0)
            for parent in commit.parents:
                holds[commit.id] |= holds.get(parent, 0)
            ahead[commit.id] = 1 + max((ahead.get(parent, 0) for parent in commit.parents), default=0)
    return holds, ahead
