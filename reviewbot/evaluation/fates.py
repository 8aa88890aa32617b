"""What became of each defect that this repository's reviews reported."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from reviewbot.backlog import entry as entries
from reviewbot.backlog.dismissals import OwnDismissals
from reviewbot.backlog.store import Store
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Finding
from reviewbot.core.report import GATE, Metadata, Report
from reviewbot.core.settings import RULES
from reviewbot.core.text import MASK, squeeze
from reviewbot.git.objects import Blobs, Tree
from reviewbot.git.repo import GitError, Repo
from reviewbot.review.public.saved import BranchState, all_branch_files, all_reviews, load_report
from reviewbot.storage.files import read_stored

# A finding that was dropped for a reason with one of these prefixes is hidden, but still valid.
_HIDDEN = ("below severity_threshold", "beyond max_nits", "strict:")
_SILENCED = "silenced in the code"


@dataclass
class Defect:
    """One mistake's latest finding, its status, and all who raised it."""

    finding: Finding
    status: Literal["fixed", "dismissed", "open"] = "open"
    lenses: set[str] = field(default_factory=set)
    engines: set[str] = field(default_factory=set)
    rules: set[str] = field(default_factory=set)
    # The conventions that have raised or folded it.
    conventions: set[str] = field(default_factory=set)
    # The last review of each branch that had it. None where only the branch's state remembers it.
    seen: dict[str, Metadata | None] = field(default_factory=dict)


class DefectTracker:
    """Follows each defect through the saved reviews, the ledgers, the backlog and the dismissals."""

    def __init__(self, repo: Repo) -> None:
        # By the fingerprint of the first place at which each was seen.
        self.defects: dict[str, Defect] = {}
        # For the fingerprint of every place, its key in `defects`.
        self._keys: dict[str, str] = {}
        self.reviews = 0
        # How many reviews each convention covered.
        self.covered = Counter[str]()
        self.warnings: list[str] = []
        self._repo, self._blobs = repo, Blobs(repo)
        self._read_reviews()
        self._read_backlog_and_dismissals()

    def _read_reviews(self) -> None:
        states = []
        for path in all_branch_files(self._repo):
            try:
                if (state := read_stored(path, BranchState)) and not state.branch.startswith(f"{GATE} "):
                    states.append(state)
            except ReviewbotError as error:
                self.warnings.append(f"One branch's state was left out: {error}.")
        # A branch's latest review may be in another worktree.
        latest = {
            Path(state.latest): state for state in states if state.latest and Path(state.latest).is_file()
        }
        for path in sorted({*all_reviews(self._repo.root), *latest}, key=lambda path: path.parent.name):
            try:
                report = load_report(path)
            except ReviewbotError as error:
                self.warnings.append(f"One review was left out: {error}.")
                continue
            if report.metadata.variant == GATE:
                continue
            self.reviews += 1
            self.covered.update(report.metadata.conventions.keys())
            if path in latest:
                self._recall(latest[path])
            self._follow(report)
        for state in states:
            self._recall(state)

    def _recall(self, state: BranchState) -> None:
        """Adds the findings that only a branch's state remembers, because their reviews were deleted."""
        by_id: dict[str, list[Finding]] = {}
        for seen in state.seen.values():
            by_id.setdefault(seen.finding.id, []).append(seen.finding)
        for places in by_id.values():
            if self._key([place.fingerprint for place in places]) not in self.defects:
                self._note(places[0]).seen[state.branch] = None

    def _follow(self, report: Report) -> None:
        review = report.metadata
        branch = review.branch or review.head
        for finding in report.findings:
            defect = self._note(finding)
            defect.status, defect.seen[branch] = "dismissed" if finding.dismissal else "open", review
            answered = (task for task in review.tasks if task.role in finding.agents and not task.error)
            defect.engines |= {
                f"{task.engine}:{task.model}" if task.model else task.engine for task in answered
            }
        hidden = (dropped for dropped in report.dropped if dropped.reason.startswith(_HIDDEN))
        standing = {self._keys.get(finding.fingerprint) for finding in (*report.findings, *hidden)}
        silenced = {
            (dropped.file, dropped.rule) for dropped in report.dropped if dropped.reason.startswith(_SILENCED)
        }
        head = Tree(self._repo, self._blobs, review.head)
        for fingerprint, defect in self.defects.items():
            if defect.status == "open" and branch in defect.seen and fingerprint not in standing:
                finding = defect.finding
                if (finding.file, finding.rule) in silenced and _first_line_remains(finding, head):
                    defect.status = "dismissed"
                elif _shows_fixed(report, head, defect, defect.seen[branch]):
                    defect.status = "fixed"

    def _read_backlog_and_dismissals(self) -> None:
        for entry in Store(self._repo).read().entries:
            defect = self.defects.get(self._key([entries.identity(entry)]))
            # An item that no review raised was written by a person.
            if defect is None and entries.reviews(entry):
                defect = self._note(entries.as_finding(entry))
            if defect and (status := entries.status(entry)) in ("resolved", "dismissed"):
                defect.status = "fixed" if status == "resolved" else "dismissed"
        for finding in OwnDismissals(self._repo).read():
            self._note(finding).status = "dismissed"

    def _key(self, places: list[str]) -> str:
        """The key of the defect that has these fingerprints. They all lead to it from now on."""
        key = next(filter(None, map(self._keys.get, places)), places[0])
        self._keys |= dict.fromkeys(places, key)
        return key

    def _note(self, finding: Finding) -> Defect:
        defect = self.defects.setdefault(self._key(finding.fingerprints), Defect(finding))
        defect.finding = finding
        defect.lenses.update(finding.agents)
        defect.conventions.update(filter(None, (finding.raised_by, finding.folded_by)))
        if finding.rule:
            defect.rules.add(finding.rule)
            defect.lenses.add(RULES)
            defect.engines.add(RULES)
        return defect


def _shows_fixed(report: Report, head: Tree, defect: Defect, earlier: Metadata | None) -> bool:
    """Whether this review, which lacks the defect, would have had it if it were still there."""
    finding, review = defect.finding, report.metadata
    needs_model = not finding.rule and set(review.agents_run) <= {RULES}
    if report.incomplete or needs_model or (earlier and earlier.head == review.head):
        return False
    file = next((file for file in report.files if finding.file in (file.path, file.old_path)), None)
    same_base = earlier is not None and earlier.base == review.base
    if file is None:
        # The branch may have taken back its whole change to the file.
        return same_base and _is_gone(finding, head, finding.file)
    # Secrets are sought in skipped files too.
    if not file.reviewed and not finding.is_secret:
        return False
    # A review from another base, or of older code, need not have looked at these lines.
    return (same_base and finding.scope == "fix_now") or _is_gone(finding, head, file.path)


def _first_line_remains(finding: Finding, head: Tree) -> bool:
    """Whether the first quoted line is still there, as it is when an ignore comment hid the finding."""
    opening = finding.model_copy(update={"quote": (finding.quote or "").partition("\n")[0]})
    return not _is_gone(opening, head, finding.file)


def _is_gone(finding: Finding, head: Tree, path: str) -> bool:
    try:
        text = head.text(path)
    except GitError:
        return False  # Git has since discarded that version.
    quote = squeeze(finding.quote or "")
    if text is None or not quote or MASK in quote:
        return path not in head.entries
    # Where a removal was at fault, the defect is gone when the lines are back.
    return (quote in squeeze(text)) == (finding.side == "old")
