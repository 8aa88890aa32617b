"""A person's answers to a review's findings: dismissing them, deferring them, and a walk's progress."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Literal

from reviewbot.backlog import entry as entries
from reviewbot.backlog.dismissals import OwnDismissals
from reviewbot.backlog.entry import BacklogEntry
from reviewbot.backlog.people_only import refuse_agent
from reviewbot.backlog.record import batch, record_all
from reviewbot.backlog.store import Backlog, Store
from reviewbot.config.load import Config
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Finding, Severity
from reviewbot.core.model import Model
from reviewbot.git.repo import Repo
from reviewbot.review.public.findings import blocks, revised
from reviewbot.review.public.saved import ReviewFolder, finding_in, load_report
from reviewbot.storage.json_file import JsonFile

WalkAnswer = Literal["worked", "dismissed", "deferred", "skipped"]


class _Progress(Model):
    version: int = 1
    # By finding id.
    answers: dict[str, WalkAnswer]


def undo_dismissal(repo: Repo, fingerprint: str) -> bool:
    """Ends the user's dismissal, if there is one, and the copy of it that they put in the backlog."""
    dismissals = OwnDismissals(repo)
    own = next((finding for finding in dismissals.read() if finding.fingerprint == fingerprint), None)
    if own and own.dismissal:
        with Store(repo).editing() as backlog:
            for entry in (entry for entry in backlog.entries if entries.identity(entry) == fingerprint):
                if (copy := entries.as_finding(entry).dismissal) and copy.reason == own.dismissal.reason:
                    entries.reopen(entry)
    dismissals.remove(fingerprint)  # This comes last, so that an undo which fails can be repeated.
    return own is not None


class Triage:
    """Records a person's answers to the findings of the review.json at `path`."""

    def __init__(self, repo: Repo, path: Path, config: Config) -> None:
        self.report = load_report(path)
        self._repo, self._path, self._config = repo, path, config
        walk = path.with_name(f"{path.stem.removesuffix('-review')}-walk.json")
        self._progress = JsonFile(walk, _Progress, lambda: _Progress(answers={}))

    def finding(self, name: str) -> Finding:
        return finding_in(self.report, self._path, name)

    def dismiss(self, finding: Finding, reason: str, *, team: bool = False) -> None:
        refuse_agent(self._repo)
        if team:
            with Store(self._repo).editing() as backlog:
                for place in finding.each_place():
                    entries.describe(entry := self._enter(backlog, place), place)
                    entries.close(entry, "dismissed", "dismissal", reason=reason)
        self._replace(OwnDismissals(self._repo).add(finding, reason))

    def undo(self, finding: Finding) -> None:
        if not undo_dismissal(self._repo, finding.fingerprint):
            raise ReviewbotError(
                f"you have not dismissed {finding.id}",
                hint="a dismissal in the backlog ends with `reviewbot backlog reopen`",
            )
        restored = finding.model_copy(update={"dismissal": None})
        standard = self.report.metadata.model_dump(include={"strict", "block_on"}, exclude_none=True)
        settings = self._config.settings.model_copy(update=standard)
        restored.blocking = blocks(restored, settings) and not restored.folded_by
        self._replace(restored)

    def defer(self, finding: Finding) -> BacklogEntry:
        with Store(self._repo).editing() as backlog:
            return self._enter(backlog, finding)

    def answers(self) -> dict[str, WalkAnswer]:
        """The answers by finding id. A dismissal counts as one, even if made outside a walk."""
        given = self._progress.read().answers
        return given | {finding.id: "dismissed" for finding in self.report.findings if finding.dismissal}

    def answer(self, finding: Finding, answer: WalkAnswer) -> None:
        given = {name: earlier for name, earlier in self.answers().items() if earlier != "dismissed"}
        if answer != "dismissed":
            given[finding.id] = answer
        self._progress.write(_Progress(answers=given))

    def reset(self) -> None:
        self._progress.path.unlink(missing_ok=True)

    def _enter(self, backlog: Backlog, finding: Finding) -> BacklogEntry:
        seen = batch(self.report, self._path, [finding])
        recorded = record_all(backlog, [seen], self._repo)
        entry = next(entry for listed in recorded for entry in listed)
        if entries.status(entry) != "open":
            entries.describe(entry, finding)
            entries.reopen(entry)
        return entry

    def _replace(self, changed: Finding) -> None:
        findings = [changed if finding.id == changed.id else finding for finding in self.report.findings]
        self.report = revised(self.report, findings)
        folder = ReviewFolder(self._path.parent)
        # Only a report that reviewbot wrote is rewritten. An older one would lose its own keys.
        if self._path == folder.file("review.json") and folder.trace.exists() and self.report.metadata.head:
            folder.save(self.report, self._config.library)


def select(findings: Sequence[Finding], kinds: Collection[str], categories: Collection[str]) -> list[Finding]:
    """Filters findings. `kinds` holds severities, scopes and "blocking". An empty filter keeps them all."""
    severities, scopes = set(kinds) & set(Severity), set(kinds) & {"fix_now", "followup"}
    return [
        finding
        for finding in findings
        if (not severities or finding.severity in severities)
        and (not scopes or finding.scope in scopes)
        and (finding.blocking or "blocking" not in kinds)
        and (not categories or finding.category in categories)
    ]


def pending(findings: Sequence[Finding], answers: Mapping[str, str], *, deferred: bool) -> list[Finding]:
    """The findings with no answer, then the skipped ones, then the deferred ones if they are wanted."""
    order = (None, "skipped", "deferred") if deferred else (None, "skipped")
    return [finding for answer in order for finding in findings if answers.get(finding.id) == answer]


def undo_by_fingerprint(
    repo: Repo, names: Sequence[str], open_review: Callable[[], Triage], *, needs_review: bool
) -> bool:
    """Ends these dismissals, and revises the review if there is one that shows them.

    Does nothing and returns False unless each name is the fingerprint of one of the user's dismissals.
    """
    if not set(names) <= {finding.fingerprint for finding in OwnDismissals(repo).read()}:
        return False
    shown = {}
    with nullcontext() if needs_review else suppress(ReviewbotError):
        triage = open_review()
        shown = {finding.fingerprint: finding for finding in triage.report.findings}
    for fingerprint in dict.fromkeys(names):
        if fingerprint in shown:
            triage.undo(shown[fingerprint])
        else:
            undo_dismissal(repo, fingerprint)
    return True
