"""The state of each branch's review, for `reviewbot hook status`."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.model import Model
from reviewbot.git.repo import Repo
from reviewbot.hook import notices
from reviewbot.hook.notices import Notice
from reviewbot.review.public.saved import BranchFile, load_report, running

State = Literal["running", "passed", "blocked", "incomplete"]
_STATES: dict[str, State] = {"pass": "passed", "blocked": "blocked", "incomplete": "incomplete"}


class BranchStatus(Model):
    """A branch's running review, or else its latest one."""

    branch: str
    state: State
    # The commit that the review is of, or the tree for uncommitted work.
    head: str
    # Whether that is the branch's tip.
    current: bool
    # The review.json, if the review has one.
    review: str | None = None


def branch_statuses(repo: Repo) -> list[BranchStatus]:
    """Lists the local branches that have a review, by name."""
    ended = notices.latest(repo)
    tips = ((ref.removeprefix("refs/heads/"), tip) for ref, tip in repo.refs("refs/heads").items())
    return [status for name, tip in tips if (status := _status(repo, name, tip, ended.get(name)))]


def _status(repo: Repo, branch: str, tip: str, notice: Notice | None) -> BranchStatus | None:
    def status(state: State, head: str, review: str | None = None) -> BranchStatus:
        return BranchStatus(branch=branch, state=state, head=head, current=head == tip, review=review)

    if heads := running.heads(repo, branch, None):
        return status("running", tip if tip in heads else heads[0])
    saved = []
    # The report is read again, because a dismissal changes its verdict.
    for path in filter(None, [BranchFile(repo, branch).read().latest, notice.review if notice else None]):
        with suppress(ReviewbotError, OSError):  # `reviewbot clean` may have deleted it.
            report = load_report(Path(path))
            # A branch's latest review may be one of another branch, made while this one was checked out.
            if report.metadata.branch in (branch, None):
                saved.append(status(_STATES[report.verdict], report.metadata.head, path))
    if notice and not notice.review and notice.head == tip:
        saved.append(status("incomplete", tip))
    return min(saved, key=lambda each: not each.current, default=None)
