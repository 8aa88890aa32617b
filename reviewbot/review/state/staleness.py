"""Says why a saved review's verdict may not be the verdict on its branch as it is now."""

from collections.abc import Iterator
from contextlib import suppress

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.report import Metadata
from reviewbot.core.text import plural
from reviewbot.git import commits, uncommitted
from reviewbot.git.repo import Repo
from reviewbot.review.state import running


def warning(repo: Repo, review: Metadata, *, named: bool) -> str | None:
    """Warns of an outdated review. A `named` one is compared with its own branch, not the checkout."""
    branch, tip = repo.branch, repo.head
    if named and review.branch != branch:
        branch, tip = review.branch, review.branch and repo.commit(f"refs/heads/{review.branch}")
    if not tip:
        return None
    found = [outdated] if (outdated := _outdated(repo, review.head, branch or "HEAD", tip)) else []
    for head in running.heads(repo, branch, tip):
        if head == review.head:
            found.append("Another review of the same code is running.")
        elif not repo.commit(head):
            found.append("A review of uncommitted work is running.")
        elif head == tip or commits.contains(repo, head, review.head):
            found.append(f"A review of the newer commit {head[:12]} is running.")
    if found:
        waiting = len(found) > bool(outdated)
        found.append(
            "`reviewbot show` will have its verdict."
            if waiting
            else "Run `reviewbot diff` for a current one."
        )
    return " ".join(found) or None


def _outdated(repo: Repo, reviewed: str, branch: str, tip: str) -> str | None:
    if reviewed == tip:
        return None
    if not repo.commit(reviewed):
        if _is_still_there(repo, reviewed, tip):
            return None
        return f"This verdict is for an older state of the files than {branch} has now, at {tip[:12]}."
    if commits.contains(repo, tip, reviewed):
        behind = plural(len(commits.between(repo, reviewed, tip)), "commit")
        return f"This verdict is for an older commit, {reviewed[:12]}: {branch} is {behind} ahead of it."
    return f"This verdict is for an older or another commit, {reviewed[:12]}: {branch} is now at {tip[:12]}."


def _is_still_there(repo: Repo, tree: str, tip: str) -> bool:
    """Whether the reviewed tree, which had no commit, equals the tip, the index or the working tree."""
    with suppress(ReviewbotError):  # The index may have conflicts.
        return tree in _present_trees(repo, tip)
    return False


def _present_trees(repo: Repo, tip: str) -> Iterator[str]:
    yield repo.text("rev-parse", f"{tip}^{{tree}}")
    if tip == repo.head:
        # Reading uncommitted work redirects a `Repo`'s new objects to a scratch folder, so a copy is used.
        apart = Repo(repo.root, repo.git_dir, repo.common_dir)
        yield (working := uncommitted.working_tree(apart))
        # The review itself may have added to the backlog.
        edits = commits.changes(apart, tip, working).items()
        backlog = {path: old for path, (old, _) in edits if path.startswith(b".harness/review-backlog/")}
        yield commits.tree_with(apart, working, backlog)
        yield uncommitted.staged_tree(apart)
