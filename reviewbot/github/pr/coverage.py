"""Records in a pull request's summary which code was reviewed, so that any machine can go on from there."""

from collections.abc import Sequence

from reviewbot.core.change import FileChange
from reviewbot.core.model import digest
from reviewbot.core.rounds import ReviewedEdit, ReviewedEdits
from reviewbot.git.diff import changed_files
from reviewbot.git.remotes import Source
from reviewbot.github.markers import Coverage
from reviewbot.review.public.steps import ReviewResult, standard_of
from reviewbot.workspace.workspace import Workspace

# A marker has room for this many files. Further files are never recorded as covered.
MAX_FILES = 1_000


def _coverage(workspace: Workspace, files: Sequence[FileChange]) -> Coverage:
    standard, engines = standard_of(workspace.config)
    return Coverage(
        base=workspace.target.base,
        head=workspace.target.head,
        standard=standard,
        engines=engines,
        files=[_file_digest(file) for file in files[:MAX_FILES]],
    )


def _file_digest(file: FileChange) -> str:
    return digest(file.old_path, file.path, file.old_blob, file.new_blob, file.old_mode, file.new_mode)[:16]


class PullCoverage:
    """What the last complete review of the pull request covered."""

    def __init__(self, workspace: Workspace, source: Source, recorded: Coverage | None) -> None:
        self._current = _coverage(workspace, ())
        # An earlier review counts only if it ran under the same settings for what blocks.
        self._earlier = recorded if recorded and recorded.standard == self._current.standard else None
        self._workspace, self._source = workspace, source
        self._digests = set(self._earlier.files if self._earlier else ())

    @property
    def covered_paths(self) -> set[str]:
        """The paths that need no model, unless the user now asks for other engines."""
        if not self._earlier or self._earlier.engines != self._current.engines:
            return set()
        return {file.path for file in self._workspace.files if _file_digest(file) in self._digests}

    def reviewed_edits(self) -> ReviewedEdits:
        """The edits of the covered change. If its commits are gone, nothing counts as covered."""
        workspace, earlier = self._workspace, self._earlier
        if not earlier or not self._source.recover(earlier.base, earlier.head):
            return {}
        files = workspace.files
        if (earlier.base, earlier.head) != (self._current.base, self._current.head):
            workspace.follow_secret_files(earlier.base, earlier.head)
            files = changed_files(workspace.repo, workspace.blobs, earlier.base, earlier.head)
        return {
            file.path: [ReviewedEdit.of(file, skipped=_file_digest(file) not in self._digests)]
            for file in files
        }

    def covered_by(self, report: ReviewResult) -> Coverage:
        """Records a complete model review. Skipped files are omitted, since a rename can make them code."""
        reviewed = {file.path for file in report.files if file.reviewed}
        return _coverage(self._workspace, [file for file in self._workspace.files if file.path in reviewed])
