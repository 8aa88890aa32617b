"""Reviews each commit in the background, so that a later push need not wait."""

import asyncio
import time
from pathlib import Path

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.events import Events
from reviewbot.core.model import digest
from reviewbot.git.push import Update
from reviewbot.git.repo import Repo
from reviewbot.hook.outgoing import OutgoingPush, pushes_of
from reviewbot.review.public.saved import running
from reviewbot.storage.process_lock import holding, stop_holder
from reviewbot.workspace.project import Project


def _lock(repo: Repo, branch: str) -> Path:
    return repo.state / "background" / digest(branch)[:16]


def cancel_all(repo: Repo) -> None:
    for turn in (repo.state / "background").glob("*.turn"):
        stop_holder(turn.with_suffix(""))


def _is_rewriting_history(repo: Repo) -> bool:
    return any((repo.git_dir / name).exists() for name in ("rebase-merge", "rebase-apply", "sequencer"))


def after_commit(project: Project) -> None:
    """Reviews what a push would send, after a pause. A newer commit's review stops this one."""
    repo, debounce = project.repo, project.config.settings.hook.debounce
    branch = repo.branch
    if branch is None or _is_rewriting_history(repo):
        return
    with holding(_lock(repo, branch), supersede=True), running.announced(repo, branch, repo.head or ""):
        time.sleep(debounce)
        if _is_rewriting_history(repo):
            return
        ref = f"refs/heads/{branch}"
        remote = repo.text("for-each-ref", "--format=%(push:remotename)", ref) or "origin"
        for candidate in pushes_of(project, remote, [Update(ref, ref, ref, "0")]):
            # If the remote has none of the commits yet, the review would cover the whole history.
            if candidate.push.known and candidate.push.gated and not candidate.has_passed():
                _review(candidate)


def _review(candidate: OutgoingPush) -> None:
    from reviewbot.hook import announce, notices
    from reviewbot.hook.review import review_push

    try:
        notice = announce.of_report(candidate.push, asyncio.run(review_push(candidate, Events())))
    except (ReviewbotError, OSError) as error:
        notice = announce.of_failure(candidate.push, error)
    notices.leave(candidate.repo, notice, pushed=False)
    # A notification for every commit that passes would soon be ignored.
    if notice.verdict != "pass":
        announce.on_desktop(notice, candidate.repo.root.name)
