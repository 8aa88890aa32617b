"""Keeps the outcome of a review that nobody waited for, until the user's next command shows it."""

from contextlib import suppress
from pathlib import Path

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.model import Model, digest
from reviewbot.core.report import Verdict
from reviewbot.git.push import Push
from reviewbot.git.repo import Repo
from reviewbot.review.public.saved import running
from reviewbot.storage.json_file import JsonFile

_UNREAD, _READ = "notices", "background"


class Notice(Model):
    """How one of the hook's reviews ended."""

    # The branch or tag.
    name: str
    head: str
    verdict: Verdict
    # One line for the user.
    text: str
    # The review.json, unless the review ended without one.
    review: str | None = None
    # A provisional notice is left when a review starts. It is shown only if the review dies.
    provisional: bool = False


def name_of(push: Push) -> str:
    return push.branch or push.name


def leave(repo: Repo, notice: Notice, *, pushed: bool) -> None:
    """Each pushed commit has its own notice. Of a branch's other commits, only the latest has one."""
    with suppress(OSError):  # On a full disk, the hook must still get the outcome.
        JsonFile(_unread(repo, notice.name, notice.head if pushed else ""), Notice).write(notice)
        for path, other in _notices(repo, _UNREAD) if pushed else ():
            if path == _unread(repo, notice.name, "") and other.head == notice.head:
                path.unlink()


def mark_read(repo: Repo, push: Push) -> None:
    _move(repo, _unread(repo, name_of(push), push.head), name_of(push))


def take(repo: Repo) -> list[Notice]:
    """Returns the unread notices. Each goes to exactly one of several commands that start together."""
    taken = []
    for path, notice in _notices(repo, _UNREAD):
        if notice.provisional and notice.head in running.heads(repo, None, notice.head):
            continue
        if moved := _move(repo, path, notice.name):
            with suppress(OSError, ReviewbotError):  # The review may have ended since the first reading.
                taken.append(JsonFile(moved, Notice).read())
    return taken


def latest(repo: Repo) -> dict[str, Notice]:
    """The latest notice for each branch or tag, read or not."""
    return {notice.name: notice for folder in (_READ, _UNREAD) for _, notice in _notices(repo, folder)}


def _notices(repo: Repo, folder: str) -> list[tuple[Path, Notice]]:
    """Lists a folder's notices, oldest first. A damaged one is not worth failing a command for."""
    found = []
    for path in (repo.state / folder).glob("*.json"):
        with suppress(OSError, ReviewbotError):
            found.append((path.stat().st_mtime, path, JsonFile(path, Notice).read()))
    return [(path, notice) for _, path, notice in sorted(found)]


def _unread(repo: Repo, name: str, head: str) -> Path:
    return repo.state / _UNREAD / f"{digest(name, head)[:16]}.json"


def _move(repo: Repo, unread: Path, name: str) -> Path | None:
    with suppress(OSError):
        (folder := repo.state / _READ).mkdir(exist_ok=True)
        return unread.replace(folder / f"{digest(name)[:16]}.json")
    return None
