"""New backlog items wait in the git directory, so hooks and background runs change no tracked file."""

import uuid
from collections.abc import Callable
from pathlib import Path

from reviewbot.backlog.record import BacklogBatch, Recorded, record_all
from reviewbot.backlog.store import Store
from reviewbot.core.errors import ReviewbotError
from reviewbot.git.repo import Repo
from reviewbot.storage.files import read_stored, write_atomic


def _folder(repo: Repo) -> Path:
    return repo.state / "backlog-inbox"


def post(repo: Repo, seen: BacklogBatch) -> None:
    if seen.findings:
        write_atomic(_folder(repo) / f"{seen.review}-{uuid.uuid4().hex[:8]}.json", seen.model_dump_json())


def deliver(repo: Repo, warn: Callable[[str], None]) -> Recorded:
    """Moves the inbox into the backlog. After a failure the files stay, and are safe to deliver again."""
    # `iterdir` raises on an unreadable folder, which `glob` would treat as empty.
    listed = _folder(repo).iterdir() if _folder(repo).exists() else ()
    waiting = sorted(path for path in listed if path.suffix == ".json")
    if not waiting:
        return Recorded([], [], [])
    read = {}
    for path in waiting:
        try:
            read[path] = read_stored(path, BacklogBatch)
        except ReviewbotError as error:
            warn(f"some follow-ups could not be added to the backlog: {error}")
    with Store(repo).editing() as backlog:
        recorded = record_all(backlog, list(filter(None, read.values())), repo)
    for path in read:
        path.unlink(missing_ok=True)
    return recorded
