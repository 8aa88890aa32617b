"""What a branch did after a commit: its messages, and the versions of some files through their renames."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from reviewbot.core.change import FileChange
from reviewbot.git import ancestry
from reviewbot.git.diff import files_by_commit
from reviewbot.git.repo import GitError, Repo

# Each rename of a file takes one more walk through the history.
_MAX_RENAMES = 5


class LaterCommit(NamedTuple):
    commit: str
    date: str
    message: str


def default_tip(repo: Repo) -> str | None:
    """The last commit of the default branch. In a bare repository, HEAD names that branch."""
    if not repo.head or repo.root == repo.git_dir:
        return repo.head
    return repo.commit(ancestry.default_branch(repo, repo.head, offline=True) or "HEAD")


def contains(repo: Repo, tip: str, commit: str) -> bool:
    return repo.ask("merge-base", tip, commit) == commit


def commits_after(repo: Repo, start: str, tip: str) -> list[LaterCommit]:
    """The commits that `tip` has and `start` lacks, oldest first and without merges."""
    flags = ("--no-merges", "--date-order", "--reverse", "--encoding=UTF-8", "--format=%cs%n%B%x00")
    records = repo.text("rev-list", *flags, tip, f"^{start}", "--").split("\0")[:-1]
    fields = (f"{record.strip().removeprefix('commit ')}\n".split("\n", 2) for record in records)
    return [LaterCommit(commit, date, message.strip()) for commit, date, message in fields]


def versions(
    repo: Repo, later: Sequence[LaterCommit], paths: Collection[str]
) -> dict[str, list[tuple[LaterCommit, FileChange]]]:
    """Each change to each file in these commits, by the file's first name. The changes have no edits."""
    found: dict[str, list[tuple[LaterCommit, FileChange]]] = {path: [] for path in paths}
    order = {commit.commit: n for n, commit in enumerate(later)}
    # For each file that is still followed: its present name, and the first commit that can change it.
    followed = {path: (path, 0) for path in paths}
    for _ in range(_MAX_RENAMES + 1):
        if not followed:
            break
        names, starts = zip(*followed.values(), strict=True)
        commits = [commit.commit for commit in later[min(starts) :]]
        renamed: dict[str, tuple[str, int]] = {}
        for commit, [change] in files_by_commit(repo, commits, names):
            for path, (name, start) in followed.items():
                if name == change.old_path and order[commit] >= start and path not in renamed:
                    whole = _with_new_name(repo, commit, change) if change.status == "deleted" else change
                    found[path].append((later[order[commit]], whole))
                    if whole.status == "renamed":
                        renamed[path] = whole.path, order[commit] + 1
        followed = renamed
    return found


def _with_new_name(repo: Repo, commit: str, deletion: FileChange) -> FileChange:
    """git sees a rename only when it compares the whole commit, for which a clone may lack a file."""
    with suppress(GitError):
        for _, [change] in files_by_commit(repo, [commit]):
            if change.old_path == deletion.old_path:
                return change
    return deletion
