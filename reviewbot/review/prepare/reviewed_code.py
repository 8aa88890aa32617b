"""Which edits earlier rounds have reviewed, and the record that this review adds to theirs."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from reviewbot.config.load import Config
from reviewbot.core.change import FileChange
from reviewbot.core.findings import Finding
from reviewbot.core.model import Model, digest
from reviewbot.core.reading import reading_of
from reviewbot.core.report import Report
from reviewbot.core.rounds import EarlierRounds, ReviewedEdit, ReviewedEdits, is_counted
from reviewbot.core.text import decode
from reviewbot.git import ancestry, commits
from reviewbot.git.repo import GitError
from reviewbot.review.locate.anchor import Locator
from reviewbot.review.prepare.reviewed_fixes import ReviewedFix, ReviewedFixes
from reviewbot.review.request import ReviewRequest
from reviewbot.storage.cache import Cache
from reviewbot.storage.places import derived_folder
from reviewbot.workspace.workspace import Workspace

_KEPT_FILES, _KEPT_EDITS = 2_000, 30
_MAX_VERSIONS_BYTES = 10_000_000


def standard_of(config: Config) -> tuple[str, str]:
    """Returns digests of the settings and rules that decide what blocks, and of the chosen engines."""
    settings = config.settings
    deciding = settings.model_dump(mode="json", include={"strict", "block_on", "ignore", "deep_focus"})
    rules = {name: text for name, text in config.library.project.items() if name.startswith("rules/")}
    models = [
        (choice.engine, choice.model, getattr(settings.engines.get(choice.engine or ""), "model", None))
        for choice in settings.engine
    ]
    return digest(deciding, rules)[:16], digest(models)[:16]


def record_fix(change: Workspace, request: ReviewRequest, report: Report, fixed: Finding) -> None:
    """Stores the review of a confirmed fix, for the review of the branch that takes the commit."""
    standard = digest(standard_of(change.config))[:16]
    skipped = {file.path for file in report.files if not file.reviewed}
    fix = ReviewedFix(
        edits={file.path: _edit(file, request, file.path in skipped, standard) for file in change.files},
        fixed=fixed.fingerprints,
        findings=[one for one in report.findings if is_counted(one) and not one.blocking and not one.rule],
    )
    ReviewedFixes(change, standard).add(fix)


def _edit(
    file: FileChange, request: ReviewRequest, skipped: bool, standard: str, review: str = ""
) -> ReviewedEdit:
    places = (place for finding in request.known if finding.dismissal for place in finding.each_place())
    dismissed = sorted({place.fingerprint for place in places if place.file in (file.old_path, file.path)})
    return ReviewedEdit.of(file, skipped=skipped, standard=standard, review=review, dismissed=dismissed)


def leads_to(edits: Sequence[ReviewedEdit], old_blob: str | None, new_blob: str | None) -> bool:
    """Whether these edits, one after another, take a file from one version to the other."""
    reached = {old_blob}
    for edit in edits:
        if edit.old_blob in reached:
            reached.add(edit.new_blob)
    return new_blob in reached


class _Version(Model):
    """The masked text of an uncommitted file, which git does not keep."""

    text: str


class ReviewedCode:
    """The edits of earlier rounds that count for this review.

    A record counts if it was made under the same settings and engines, by a review of another change.
    So a rerun starts from what the first run started from, and comes to the same verdict.
    """

    def __init__(
        self, workspace: Workspace, request: ReviewRequest, locator: Locator, recorded: ReviewedEdits
    ) -> None:
        self._workspace, self._request, self._locator = workspace, request, locator
        self._standard = digest(standard_of(workspace.config))[:16]
        self._versions = Cache(
            derived_folder(workspace.repo.state) / "versions", max_bytes=_MAX_VERSIONS_BYTES
        )
        self._own = {
            locator.renames.get(path, path): valid
            for path, edits in (recorded.items() if request.use_cache and not request.afresh else ())
            if (valid := [edit for edit in edits if self._holds(edit) and edit.review != self._review])
        }
        self._given = {locator.renames.get(path, path): edits for path, edits in request.reviewed.items()}
        # The files that need no reviewer, as only confirmed fixes have changed them since their review.
        self.fixed_files: set[str] = set()
        self.fixes = self._follow_fixes() if self._own else []

    @property
    def paths(self) -> list[str]:
        return sorted(self._own.keys() | self._given.keys())

    def edits(self, path: str) -> list[ReviewedEdit]:
        return [*self._given.get(path, ()), *self._own.get(path, ())]

    def latest(self, path: str) -> list[ReviewedEdit]:
        """The file's last edit in the branch's records and in the caller's. Either may be the later one."""
        return [edits[-1] for edits in (self._own.get(path), self._given.get(path)) if edits]

    def text(self, path: str, blob: str | None) -> str | None:
        """Returns a version of a file as reviewers read it, or None if that version is lost."""
        workspace = self._workspace
        if blob is None:
            return ""
        if stored := self._versions.get([blob], _Version):
            return workspace.masker.mask(stored[blob].text, path)
        try:
            data = workspace.blobs.resolved(path, workspace.blobs.read(blob))
        except GitError:
            return None
        return workspace.masker.mask(reading_of(path, decode(data)).text, path)

    def record(self, recorded: ReviewedEdits) -> ReviewedEdits:
        """Returns the branch's records with those of this review, which must be a complete model review."""
        workspace, shown = self._workspace, self._locator.changed
        records = {self._locator.renames.get(path, path): edits for path, edits in recorded.items()}
        if not workspace.target.paths:
            records = {path: edits for path, edits in records.items() if not self._is_obsolete(path, edits)}
        for file in workspace.files:
            change = shown[file.path].change if file.path in shown else file
            edit = _edit(change, self._request, file.path not in shown, self._standard, self._review)
            edits = records.pop(file.path, [])
            last = next((one for one in reversed(edits) if one.standard == edit.standard), None)
            is_repeat = last and last.model_copy(update={"review": edit.review}) == edit
            records[file.path] = edits if is_repeat else [*edits, edit][-_KEPT_EDITS:]
        self._keep_uncommitted_versions()
        return dict(list(records.items())[-_KEPT_FILES:])

    @cached_property
    def _review(self) -> str:
        repo, target = self._workspace.repo, self._workspace.target
        return digest(repo.text("rev-parse", f"{target.base}^{{tree}}", f"{target.head}^{{tree}}"))[:16]

    def _holds(self, edit: ReviewedEdit) -> bool:
        return edit.standard == self._standard and self._request.dismissed.issuperset(edit.dismissed)

    def _is_obsolete(self, path: str, edits: Sequence[ReviewedEdit]) -> bool:
        """Whether the file has left the branch's work, and is no longer as it was reviewed."""
        workspace = self._workspace
        is_edited = not edits or edits[-1].new_blob != workspace.blob_at(path)
        return is_edited and path not in self._locator.changed and not workspace.is_unmerged(path)

    def _keep_uncommitted_versions(self) -> None:
        workspace = self._workspace
        if not workspace.target.uncommitted:
            return
        committed = {entry.blob for entry in workspace.head.tree.at(workspace.repo.head).entries.values()}
        versions = {
            blob: _Version(text=file.new.encode(errors="replace").decode())
            for file in self._locator.changed.values()
            if (blob := file.change.new_blob) and blob not in committed
        }
        self._versions.put(versions)

    def _follow_fixes(self) -> list[ReviewedFix]:
        """Returns the confirmed fixes that led to the files' present versions, and counts their edits."""
        stored = ReviewedFixes(self._workspace, self._standard)
        found = stored.by_path(self._holds)
        for file in (file for file in self._workspace.files if file.path in found):
            edits = self._own.setdefault(file.path, [])
            edits += [fix.edits[file.path] for fix in found[file.path]]
            if leads_to([edit for edit in edits if not edit.skipped], file.old_blob, file.new_blob):
                self.fixed_files.add(file.path)
        return stored.intact(found)


def renames_since(workspace: Workspace, earlier: EarlierRounds) -> dict[str, str]:
    """Finds the new names of the reviewed files that were renamed after the last round.

    The change itself shows no rename of a file that the branch added.
    """
    present = {path for path, edits in earlier.reviewed.items() if edits and edits[-1].new_blob}
    commit, missing = earlier.head, present - workspace.head.tree.entries.keys()
    if not commit or not missing or not workspace.repo.commit(commit):
        return {}
    # Once that round's work is merged, a file that looks the same is no longer the same work.
    if not commits.contains(workspace.repo, workspace.target.trusted, commit):
        with suppress(GitError):  # A partial clone may be unable to fetch the old files.
            workspace.follow_secret_files(commit, workspace.target.head)
            renames = ancestry.renames(workspace.repo, commit, workspace.target.head)
            return {old: new for old, new in renames.items() if old in missing}
    return {}
