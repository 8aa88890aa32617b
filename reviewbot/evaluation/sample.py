"""Cases drawn from a repository's merged commits, without regard to what became of them."""

from contextlib import suppress
from itertools import islice

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.model import digest
from reviewbot.core.text import plural
from reviewbot.evaluation.cases import Commits, EvalCase, Suite
from reviewbot.evaluation.history import LARGEST_CASE, is_code, within
from reviewbot.git import ancestry, later
from reviewbot.git.blame import LoggedCommit, ordinary_commits
from reviewbot.git.diff import changed_files
from reviewbot.git.objects import Blobs
from reviewbot.git.repo import Repo

# A commit needs this many days of later history, in which its defects can have been noticed.
LATER_DAYS = 180
DRAWN_FROM = 2_000
FEWEST_LINES = 10


def draw(repo: Repo, count: int) -> Suite:
    """Up to `count` cases. The draw is repeatable, and a larger count only adds to a smaller one's cases."""
    commits = []
    if tip := later.default_tip(repo):
        cutoff = int(repo.text("rev-list", "-1", "--timestamp", tip, "--").split()[0]) - LATER_DAYS * 86_400
        commits = ordinary_commits(repo, DRAWN_FROM, tip, until=max(cutoff, 0))
    blobs = Blobs(repo)
    shuffled = sorted(commits, key=lambda commit: digest(commit.commit))
    cases = [
        EvalCase(commit.commit[:12], Commits(repo.root.name, commit.parent, commit.commit), (), traced=True)
        for commit in islice((commit for commit in shuffled if _is_ordinary(repo, blobs, commit)), count)
    ]
    if not cases:
        raise ReviewbotError(
            f"the default branch has no commit of ordinary size with {LATER_DAYS} days of later history",
            hint="this clone is shallow: run `git fetch --unshallow`"
            if ancestry.is_shallow(repo)
            else "name commits yourself in a file of cases without labels; see docs/evaluation.md",
        )
    notes = [f"The history gave only {plural(len(cases), 'case')}."] if len(cases) < count else []
    return Suite("Merged commits", cases, notes, from_own_past=True)


def _is_ordinary(repo: Repo, blobs: Blobs, commit: LoggedCommit) -> bool:
    # A commit that is too large to diff, or whose files this clone lacks, makes no case.
    with suppress(ReviewbotError):
        files = changed_files(repo, blobs, commit.parent, commit.commit)
        lines = sum(len(file.added) + len(file.removed) for file in files if is_code(file))
        return lines >= FEWEST_LINES and within(files, LARGEST_CASE)
    return False
