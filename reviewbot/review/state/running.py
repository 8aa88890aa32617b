"""Tracks the running reviews. Each holds a lock, so one that was killed does not count as running."""

import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from reviewbot.git.repo import Repo
from reviewbot.storage.files import locked
from reviewbot.storage.process_lock import is_held


@contextmanager
def announced(repo: Repo, branch: str | None, head: str) -> Iterator[None]:
    """While this lasts, other processes can see that `head` of `branch` is being reviewed."""
    path = repo.state / "running" / uuid.uuid4().hex
    with ExitStack() as held:
        with suppress(OSError):  # The review itself reports a full disk.
            held.enter_context(locked(path))
            held.callback(path.unlink, missing_ok=True)
            path.write_bytes(f"{head} {branch or ''}".encode())
        yield


def heads(repo: Repo, branch: str | None, tip: str | None) -> list[str]:
    """Returns the commits or trees under review that belong to this branch or are its tip."""
    found = []
    for path in (repo.state / "running").glob("*"):
        with suppress(OSError):  # The review may end and delete its file at any moment.
            # A file is written only once it is locked, so an empty file's review may be about to start.
            head, _, name = path.read_bytes().decode(errors="replace").partition(" ")
            if head and not is_held(path):
                path.unlink()
            elif head and (name == branch or head == tip):
                found.append(head)
    return sorted(set(found))
