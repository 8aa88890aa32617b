"""What people have ruled on: the user's own dismissals, and the team's in the committed backlog."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from reviewbot.backlog import entry as entries
from reviewbot.backlog.entry import BacklogEntry
from reviewbot.backlog.store import ACTIVE, parse_document
from reviewbot.config.trusted import BACKLOG
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Dismissal, Finding
from reviewbot.core.model import Model
from reviewbot.git.repo import Repo
from reviewbot.review.request import ReviewRequest
from reviewbot.storage.json_file import JsonFile
from reviewbot.workspace.workspace import Workspace

_TEAM_FILE = f"{BACKLOG}/{ACTIVE}"


class _File(Model):
    version: int = 1
    entries: list[Finding]


class OwnDismissals:
    """The user's dismissals. They are kept in the git directory, which all worktrees and branches share."""

    def __init__(self, repo: Repo) -> None:
        self._file = JsonFile(
            repo.state / "dismissals.json", _File, lambda: _File(entries=[]), exclude_none=True
        )

    def read(self) -> list[Finding]:
        return self._file.read().entries

    def add(self, finding: Finding, reason: str) -> Finding:
        """Saves a dismissal of the finding, and returns the finding marked as dismissed."""
        dismissal = Dismissal(date=entries.today(), reason=reason)
        dismissed = finding.model_copy(update={"dismissal": dismissal, "blocking": False})
        with self._file.editing() as stored:
            others = [own for own in stored.entries if set(own.fingerprints) - set(finding.fingerprints)]
            stored.entries = [*others, dismissed]
        return dismissed

    def remove(self, fingerprint: str) -> None:
        with self._file.editing() as stored:
            stored.entries = [own for own in stored.entries if fingerprint not in own.fingerprints]


class Known(NamedTuple):
    """The earlier findings that a review should recognise, split into the user's and the team's."""

    # The user's dismissals, with those in the backlog that they have not committed.
    own: list[Finding]
    # The base commit's dismissals, and the backlog's items in the changed files.
    team: list[Finding]
    notes: list[str]


def with_dismissals(workspace: Workspace, request: ReviewRequest) -> ReviewRequest:
    """The request, with the dismissals and backlog items that bear on the change."""
    own, team, notes = known(workspace)
    return replace(
        request,
        known=[*request.known, *own, *team],
        notes=[*request.notes, *notes],
        deferred=deferred(workspace),
    )


def deferred(workspace: Workspace) -> dict[str, str]:
    """The ids of the backlog's open items, by fingerprint. They are only labels, so any version counts."""
    edit, ids = workspace.trusted.edits.get(_TEAM_FILE), {}
    with suppress(ReviewbotError):  # `known` reports a backlog that cannot be read.
        data = edit.now if edit else workspace.head.tree.read(_TEAM_FILE)
        for entry in parse_document(data, _TEAM_FILE)["entries"]:
            if entries.status(entry) == "open" and entries.number(entry):
                ids[entries.identity(entry)] = entries.identifier(entries.number(entry))
    return ids


def known(workspace: Workspace) -> Known:
    notes = []
    try:
        base, edited = _trusted_entries(workspace)
        if untrusted := _dismissed_by_the_change(workspace, base + edited):
            notes.append(
                f"This change dismisses {', '.join(untrusted)} in the backlog. That counts once it is merged,"
                " or with --trust-settings."
            )
    except ReviewbotError as error:
        base, edited = [], []
        notes.append(f"The backlog's dismissals were not applied: {error}.")
    paths = {path for file in workspace.files for path in (file.old_path, file.path)}
    own = [entries.as_finding(entry) for entry in edited if _is_dismissed(entry)]
    team = [entry for entry in base if _is_dismissed(entry)]
    team += [
        entry for entry in base + edited if not _is_dismissed(entry) and entries.text(entry, "file") in paths
    ]
    found = Known(OwnDismissals(workspace.repo).read() + own, list(map(entries.as_finding, team)), notes)
    # People typed these texts, and they go into the prompts about these files, so they are masked.
    mask = workspace.masker.mask
    for finding in (finding for finding in (*found.own, *found.team) if finding.file in paths):
        finding.title, finding.problem = mask(finding.title), mask(finding.problem)
        finding.quote = finding.quote and mask(finding.quote, finding.file)
        if finding.dismissal:
            finding.dismissal.reason = mask(finding.dismissal.reason)
    return found


def _is_dismissed(entry: BacklogEntry) -> bool:
    return entries.status(entry) == "dismissed"


def _trusted_entries(workspace: Workspace) -> tuple[list[BacklogEntry], list[BacklogEntry]]:
    """The base commit's entries that still stand, and those that the user has edited and not committed."""
    trusted = workspace.trusted
    base = parse_document(trusted.base.read(_TEAM_FILE), f"{_TEAM_FILE} at the base commit")["entries"]
    edit = trusted.edits.get(_TEAM_FILE)
    if edit is None:
        return base, []
    committed, now = (parse_document(data, _TEAM_FILE)["entries"] for data in edit)
    before = {entries.identity(entry): entries.status(entry) for entry in committed}
    # Only a changed status counts as the user's edit, because reviewbot itself updates the counts.
    edited = {
        entries.identity(entry): entry
        for entry in now
        if before.get(entries.identity(entry)) != entries.status(entry)
    }
    if _TEAM_FILE in trusted.proposed:  # The edit may be someone else's, so it can dismiss nothing.
        edited = {key: entry for key, entry in edited.items() if not _is_dismissed(entry)}
    replaced = edited.keys() | (before.keys() - set(map(entries.identity, now)))
    return [entry for entry in base if entries.identity(entry) not in replaced], list(edited.values())


def _dismissed_by_the_change(workspace: Workspace, trusted: list[BacklogEntry]) -> list[str]:
    if not any(file.path == _TEAM_FILE for file in workspace.files):
        return []
    accepted = {entries.identity(entry) for entry in trusted if _is_dismissed(entry)}
    try:
        proposed = parse_document(workspace.head.tree.read(_TEAM_FILE), _TEAM_FILE)["entries"]
    except ReviewbotError:
        return []
    new = (entry for entry in proposed if _is_dismissed(entry) and entries.identity(entry) not in accepted)
    return [entries.text(entry, "id") for entry in new][:10]
