"""What people have ruled on: the user's own dismissals, and the team's in the committed backlog."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from pydantic import Field

from reviewbot.backlog import entry as entries
from reviewbot.backlog.entry import Entry
from reviewbot.backlog.store import ACTIVE, parse_document
from reviewbot.config.trusted import BACKLOG
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Dismissal, Finding
from reviewbot.core.model import Model
from reviewbot.git.repo import Repo
from reviewbot.review.request import Request
from reviewbot.review.workspace import Workspace
from reviewbot.storage.files import locked, read_stored, write_atomic

_TEAM_FILE = f"{BACKLOG}/{ACTIVE}"


class _File(Model):
    version: int = 1
    entries: list[Finding] = Field(default_factory=list)


class OwnDismissals:
    """Kept in the git directory, so that they hold on every branch and in every worktree."""

    def __init__(self, repo: Repo) -> None:
        self._path = repo.state / "dismissals.json"

    def read(self) -> list[Finding]:
        return (read_stored(self._path, _File) or _File()).entries

    def add(self, finding: Finding, reason: str) -> Finding:
        """Returns the finding as dismissed."""
        dismissal = Dismissal(date=entries.today(), reason=reason)
        dismissed = finding.model_copy(update={"dismissal": dismissal, "blocking": False})
        with self._editing() as kept:
            kept[:] = [*(it for it in kept if it.fingerprint != finding.fingerprint), dismissed]
        return dismissed

    def remove(self, fingerprint: str) -> bool:
        with self._editing() as kept:
            count = len(kept)
            kept[:] = [it for it in kept if it.fingerprint != fingerprint]
            return len(kept) < count

    @contextmanager
    def _editing(self) -> Iterator[list[Finding]]:
        with locked(self._path.with_suffix(".lock")):
            kept = self.read()
            yield kept
            write_atomic(self._path, _File(entries=kept).model_dump_json(indent=2, exclude_none=True))


def informed(workspace: Workspace, request: Request) -> Request:
    """The request, with the dismissals and backlog items that bear on the change."""
    notes = []
    try:
        listed = _trusted_entries(workspace)
        if untrusted := _dismissed_by_the_change(workspace, listed):
            notes.append(
                f"This change dismisses {', '.join(untrusted)} in the backlog. That counts once it is merged,"
                " or with --trust-settings."
            )
    except ReviewbotError as error:
        listed = []
        notes.append(f"The backlog's dismissals were not applied: {error}.")
    paths = {path for file in workspace.files for path in (file.old_path, file.path)}
    relevant = (it for it in listed if entries.status(it) == "dismissed" or entries.text(it, "file") in paths)
    known = [*OwnDismissals(workspace.repo).read(), *map(entries.as_finding, relevant)]
    return replace(request, known=[*request.known, *known], notes=[*request.notes, *notes])


def _trusted_entries(workspace: Workspace) -> list[Entry]:
    """The base commit's entries, with those that the user has edited since their last commit on top."""
    trusted = workspace.trusted
    base: list[Entry] = parse_document(trusted.base.read(_TEAM_FILE), f"{_TEAM_FILE} at the base commit")[
        "entries"
    ]
    edit = trusted.edits.get(_TEAM_FILE)
    if edit is None:
        return base
    committed, now = (parse_document(data, _TEAM_FILE)["entries"] for data in edit)
    before = {entries.identity(it): entries.status(it) for it in committed}
    # By status alone: a count that reviewbot raised does not make the branch's dismissal the user's.
    edited = {
        entries.identity(it): it for it in now if before.get(entries.identity(it)) != entries.status(it)
    }
    replaced = edited.keys() | (before.keys() - set(map(entries.identity, now)))
    return [*(it for it in base if entries.identity(it) not in replaced), *edited.values()]


def _dismissed_by_the_change(workspace: Workspace, trusted: list[Entry]) -> list[str]:
    if not any(file.path == _TEAM_FILE for file in workspace.files):
        return []
    accepted = {entries.identity(it) for it in trusted if entries.status(it) == "dismissed"}
    try:
        proposed = parse_document(workspace.head.tree.read(_TEAM_FILE), _TEAM_FILE)["entries"]
    except ReviewbotError:
        return []
    new = (
        it for it in proposed if entries.status(it) == "dismissed" and entries.identity(it) not in accepted
    )
    return [entries.text(it, "id") for it in new][:10]
