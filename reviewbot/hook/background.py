"""Reviews after each commit, so that the push finds the work done."""

import asyncio
import os
import signal
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from reviewbot.core.events import Events
from reviewbot.core.model import digest
from reviewbot.git.push import Update
from reviewbot.git.repo import Repo
from reviewbot.hook.gate import pushes_of
from reviewbot.masking.masker import Masker
from reviewbot.storage.files import locked


def _job(repo: Repo, branch: str) -> Path:
    return repo.state / "background" / digest(branch)[:16]


def is_running(repo: Repo, branch: str) -> bool:
    try:
        with locked(_job(repo, branch), wait=False):
            return False
    except BlockingIOError:
        return True


def cancel(repo: Repo, branch: str) -> None:
    job = _job(repo, branch)
    with locked(job.with_suffix(".turn")):
        _stop_holder(repo, branch)


def _stop_holder(repo: Repo, branch: str) -> None:
    # The id in the file is only signalled while its process holds the lock, so it cannot be a stranger's.
    if is_running(repo, branch):
        with suppress(ProcessLookupError, ValueError):
            os.kill(int(_job(repo, branch).read_text()), signal.SIGTERM)


@contextmanager
def _superseding(repo: Repo, branch: str) -> Iterator[None]:
    job = _job(repo, branch)
    with ExitStack() as held:
        with locked(job.with_suffix(".turn")):
            _stop_holder(repo, branch)
            held.enter_context(locked(job))
            job.write_text(str(os.getpid()))
        yield


def _rewriting(repo: Repo) -> bool:
    return any((repo.git_dir / name).exists() for name in ("rebase-merge", "rebase-apply", "sequencer"))


def after_commit(repo: Repo, masker: Masker, environ: Mapping[str, str], debounce: float) -> None:
    branch = repo.branch
    if branch is None or _rewriting(repo):
        return
    with _superseding(repo, branch):
        time.sleep(debounce)
        if _rewriting(repo):
            return
        ref = f"refs/heads/{branch}"
        remote = repo.text("for-each-ref", "--format=%(push:remotename)", ref) or "origin"
        for candidate in pushes_of(repo, remote, [Update(ref, ref, ref, "0")], masker, environ):
            # With nothing on a remote yet, all of history would be reviewed unasked.
            if candidate.push.known and candidate.push.gated and not candidate.has_passed():
                from reviewbot.hook.work import review_push

                asyncio.run(review_push(candidate, Events()))
