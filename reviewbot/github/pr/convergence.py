"""Keeps a review from finding ever more in code that it has already covered."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from reviewbot.core.change import FileChange, SourceFile
from reviewbot.core.findings import Finding, Severity
from reviewbot.core.model import digest
from reviewbot.git.diff import changed_files
from reviewbot.git.remotes import Source
from reviewbot.github.markers import Coverage
from reviewbot.review.public.steps import BlockerJudge, ReviewResult
from reviewbot.workspace import listing
from reviewbot.workspace.content import both_sides, content_of
from reviewbot.workspace.workspace import Workspace

# A marker has room for this many files. Further files are never recorded as covered.
MAX_FILES = 1_000


def _coverage(workspace: Workspace, files: Sequence[FileChange]) -> Coverage:
    settings, target = workspace.config.settings, workspace.target
    standard = settings.model_dump(mode="json", include={"strict", "block_on", "ignore", "deep_focus"})
    rules = {
        name: text for name, text in workspace.config.library.project.items() if name.startswith("rules/")
    }
    models = [
        (choice.engine, choice.model, getattr(settings.engines.get(choice.engine or ""), "model", None))
        for choice in settings.engine
    ]
    return Coverage(
        base=target.base,
        head=target.head,
        standard=digest(standard, rules)[:16],
        engines=digest(models)[:16],
        files=[_file_digest(file) for file in files[:MAX_FILES]],
    )


def _file_digest(file: FileChange) -> str:
    return digest(file.old_path, file.path, file.old_blob, file.new_blob, file.old_mode, file.new_mode)[:16]


class Convergence:
    """Compares the change with what the last complete review of the pull request covered."""

    def __init__(self, workspace: Workspace, source: Source, recorded: Coverage | None) -> None:
        self._current = _coverage(workspace, ())
        # An earlier review counts only if it ran under the same settings for what blocks.
        self._earlier = recorded if recorded and recorded.standard == self._current.standard else None
        self._workspace, self._source = workspace, source
        self._files = {file.path: file for file in workspace.files}
        self._covered_digests = set(self._earlier.files if self._earlier else ())
        self._unchanged = {
            path for path, file in self._files.items() if _file_digest(file) in self._covered_digests
        }

    @property
    def covered_paths(self) -> set[str]:
        """The paths that need no model, unless the user now asks for other engines."""
        return self._unchanged if self._earlier and self._earlier.engines == self._current.engines else set()

    def covered_by(self, report: ReviewResult) -> Coverage:
        """Records a complete model review. Skipped files are omitted, since a rename can make them code."""
        return _coverage(self._workspace, [self._files[file.path] for file in report.files if file.reviewed])

    async def already_covered(self, blockers: Sequence[Finding], judges: BlockerJudge) -> set[str]:
        """Returns the fingerprints of the blockers in covered code that the new commits did not expose."""
        candidates = [finding for finding in blockers if not _always_blocks(finding)]
        if not candidates or not self._covered_change:
            return set()
        old = [finding for finding in candidates if not self._is_on_new_lines(finding)]
        if not old or not (new := [*self._new_commits.values(), *self._brought_by_the_base()]):
            return {finding.fingerprint for finding in old}
        rulings = await judges.exposures(old, [self._as_reviewed(file) for file in new])
        return {name for name, ruling in rulings.items() if not ruling.exposed}

    @cached_property
    def _covered_change(self) -> dict[str, FileChange]:
        """The files of the covered change. If its commits are gone, nothing counts as covered."""
        workspace, earlier = self._workspace, self._earlier
        if not earlier or not self._source.recover(earlier.base, earlier.head):
            return {}
        workspace.follow_secret_files(earlier.base, earlier.head)
        files = changed_files(workspace.repo, workspace.blobs, earlier.base, earlier.head)
        return {file.path: file for file in files}

    @cached_property
    def _new_commits(self) -> dict[str, SourceFile]:
        """The edits of the new commits, without what a rebase brought to other files."""
        workspace, earlier = self._workspace, self._earlier
        differing = set(self._files.values()) ^ set(self._covered_change.values())
        paths = sorted({path for file in differing for path in (file.old_path, file.path)})
        if not earlier or not paths:
            return {}
        named = paths if len(paths) <= MAX_FILES else []
        files = changed_files(workspace.repo, workspace.blobs, earlier.head, workspace.target.head, named)
        return {file.path: self._read(file) for file in files}

    def _brought_by_the_base(self) -> Iterator[SourceFile]:
        """Yields the files with edits that are neither in the covered change nor in the new commits."""
        for path, file in self._files.items():
            later = self._new_commits.get(path)
            before = self._covered_change.get(later.change.old_path if later else path)
            if file != before:
                now, shown = self._read(file), (later, before and self._read(before))
                if _edits(now).difference(*(_edits(version) for version in shown if version)):
                    yield now

    def _read(self, file: FileChange) -> SourceFile:
        masker = self._workspace.masker
        if file.binary or masker.withholds(file.path) or masker.withholds(file.old_path):
            return SourceFile(file, "", "")
        old, new = both_sides(self._workspace.blobs, file)
        return SourceFile(file, masker.mask(old, file.old_path), masker.mask(new, file.path))

    def _as_reviewed(self, file: SourceFile) -> SourceFile:
        """Returns the file as reviewers see it: a notebook as its cells, and CR line ends as newlines."""
        workspace, mask = self._workspace, self._workspace.masker.mask
        content = content_of(workspace.repo, workspace.blobs, file.change)
        if not (file.old or file.new) or not (content.old.file_lines or content.new.file_lines):
            return file
        old, new = mask(content.old.text, file.change.old_path), mask(content.new.text, file.path)
        return SourceFile(content.change, old, new)

    def _is_on_new_lines(self, finding: Finding) -> bool:
        if finding.file in self._unchanged:
            return False
        later, now = self._new_commits.get(finding.file), self._files.get(finding.file)
        if later and finding.side == "new" and (not finding.span or later.change.added & set(finding.span)):
            return True
        if now is None:
            return False
        before = self._covered_change.get(later.change.old_path if later else finding.file)
        if not before or _file_digest(before) not in self._covered_digests:
            return True
        # A new base can bring lines into the change that no new commit touched.
        covered = _edits(self._read(before))
        marker = "+" if finding.side == "new" else "-"
        rows = (row for row in listing.rows(self._read(now)) if row.marker == marker)
        return any(row.number in finding.span and (marker, row.text) not in covered for row in rows)


def _always_blocks(finding: Finding) -> bool:
    """Whether the finding blocks even in covered code: it is certain, or critical and confirmed."""
    return finding.certainty == "certain" or (
        finding.severity is Severity.CRITICAL and finding.judgement == "confirmed"
    )


def _edits(file: SourceFile) -> set[tuple[str, str]]:
    return {(row.marker, row.text) for row in listing.rows(file) if row.marker in ("+", "-")}
