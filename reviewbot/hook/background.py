"""Reviews each commit in the background, so that a later push need not wait."""

import asyncio
import time
from pathlib import Path

from reviewbot.core.events import Events
from reviewbot.core.model import digest
from reviewbot.git.push import Update
from reviewbot.git.repo import Repo
from reviewbot.hook.outgoing import pushes_of
from reviewbot.review.public.saved import running
from reviewbot.storage.process_lock import holding, is_held, stop_holder
from reviewbot.workspace.project import Project


def _lock(repo: Repo, branch: str) -> Path:
    return repo.state / "background" / digest(branch)[:16]


def is_running(repo: Repo, branch: str) -> bool:
    return is_held(_lock(repo, branch))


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
                from reviewbot.hook.review import review_push

                asyncio.run(review_push(candidate, Events()))
