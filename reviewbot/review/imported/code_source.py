"""What imported findings are checked against: a repository's HEAD, or nothing."""

import os
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from reviewbot.config.checkout import checkout_config
from reviewbot.config.load import Config
from reviewbot.core.events import Events
from reviewbot.core.filetypes import is_secret_file
from reviewbot.core.findings import Finding
from reviewbot.core.report import Report
from reviewbot.core.text import plural
from reviewbot.git.snapshot import snapshot
from reviewbot.git.uncommitted import edited_paths
from reviewbot.masking.masker import Masker
from reviewbot.review import session
from reviewbot.review.imported.folders import place_in_folders
from reviewbot.review.imported.inputs import Inputs
from reviewbot.review.locate.anchor import Locator
from reviewbot.review.locate.file_lines import FileLines
from reviewbot.review.match.grouping import group
from reviewbot.review.match.moves import Moves
from reviewbot.runner.pool import EnginePool
from reviewbot.runner.runner import Runner, open_run
from reviewbot.storage.places import cache_folder
from reviewbot.storage.run_folder import RunFolder
from reviewbot.workspace.project import Project

Work = Callable[[Runner], Awaitable[Report]]


class _NoCode:
    """A `Codebase` without any files."""

    def text(self, path: str) -> None:
        return None

    def files_with(
        self, words: Collection[str], among: Callable[[str], object] = bool
    ) -> dict[str, set[str]]:
        return {}


class NoRepository:
    """Stands in for the code outside a repository. Findings keep the files and lines that they state."""

    head = ""
    branch = moves = workspace = None

    def __init__(self, findings: Sequence[Finding], masker: Masker, config: Config) -> None:
        self.config, self.masker = config, masker
        self.cache = cache_folder() / "merges"
        # The relative paths let an absolute path from another machine resolve to the same file.
        self.locator = Locator(
            {}, _NoCode(), {finding.file for finding in findings if finding.file[:1] not in ("", "/")}
        )

    def grouped(self, findings: Sequence[Finding], needed: float) -> list[Finding]:
        paths = {finding.file: self.locator.resolve(finding.file) or finding.file for finding in findings}
        return group(
            [finding.model_copy(update={"file": paths[finding.file]}) for finding in findings], needed
        )

    def notes(self, findings: Sequence[Finding]) -> list[str]:
        return (
            ["There is no commit to read here, so no finding was checked against code."] if findings else []
        )

    @contextmanager
    def workdir(self) -> Iterator[Path]:
        with TemporaryDirectory(prefix="reviewbot-") as empty:
            yield Path(empty).resolve()

    async def run(self, work: Work, pool: EnginePool, events: Events) -> tuple[Report, None]:
        """Runs the merge with temporary logs, and saves nothing."""
        with self.workdir() as logs:
            return await work(open_run(RunFolder(logs), pool, self.masker, events)), None


class HeadCommit:
    """The checked-out commit, opened as a review with no change."""

    def __init__(self, project: Project) -> None:
        repo, masker = project.repo, project.masker
        self.head, self.branch, self.cache = repo.head or repo.empty_tree, repo.branch, repo.state
        self.workspace = workspace = project.workspace_at(
            self.head, "merge", branch=self.branch, title="merge"
        )
        self.config, self.masker = workspace.config, masker
        self.locator = Locator({}, workspace.head, workspace.head.tree.entries)
        self.moves = Moves(repo)
        self._file_lines = FileLines(workspace.head.tree)

    def grouped(self, findings: Sequence[Finding], needed: float) -> list[Finding]:
        """Anchors and groups findings. Those in a file that HEAD lacks are grouped by their stated lines."""
        by_file = sorted(findings, key=lambda finding: finding.file)  # Only the latest few files stay parsed.
        by_file = [self._file_lines.in_reading(finding) for finding in by_file]
        present = [self._anchored(finding) if self._has(finding.file) else finding for finding in by_file]
        return [
            finding if self._has(finding.file) else self._anchored(finding)
            for finding in group(present, needed)
        ]

    def _has(self, file: str) -> bool:
        """Whether HEAD has the file. An uncommitted file is not mistaken for one with a similar path."""
        path = self.locator.resolve(file)
        if path and path != file and not file.startswith("/"):
            return not os.path.lexists(self.workspace.repo.root / file)
        return bool(path)

    def _anchored(self, finding: Finding) -> Finding:
        # HEAD cannot show removed code, nor the contents of a secret file.
        if finding.side == "old" or finding.is_secret:
            return finding
        if not self._has(finding.file):
            return finding.model_copy(update={"anchored": False, "snippet": None})
        if is_secret_file(finding.file):
            return finding.model_copy(update={"file": self.locator.resolve(finding.file)})
        return self.locator.anchor(finding)

    def notes(self, findings: Sequence[Finding]) -> list[str]:
        edited = {finding.file for finding in findings}.intersection(edited_paths(self.workspace.repo))
        notes = self.workspace.settings_notes()
        if not edited:
            return notes
        return [
            *notes,
            f"Findings were placed in HEAD, which lacks your edits to {plural(len(edited), 'file')} that they"
            f" name, such as {min(edited)}. Commit first if the tools read those edits.",
        ]

    def workdir(self) -> AbstractContextManager[Path]:
        return snapshot(self.workspace.head.tree, self.masker)

    async def run(self, work: Work, pool: EnginePool, events: Events) -> tuple[Report, Path]:
        """Runs the merge and saves it as the branch's latest review. Returns the path of review.md too."""
        runner, folder = session.open_runner(self.workspace, pool, events)
        report = await work(runner)
        report.findings = [self._file_lines.in_file(finding) for finding in report.findings]
        report.dropped = [self._file_lines.in_file(finding) for finding in report.dropped]
        session.save_review(self.workspace, folder, report)
        return report, folder.file("review.md")


def open_code(project: Project, inputs: Inputs) -> HeadCommit | NoRepository:
    """Opens HEAD and places the inputs' paths in it, or returns a stand-in where there is no commit."""
    if not (project.clone and project.clone.head):
        return NoRepository(inputs.findings, project.masker, checkout_config(project.clone, project.flags))
    code = HeadCommit(project)
    inputs.notes += place_in_folders(
        inputs.findings, inputs.relative, code.workspace.head.tree, project.repo.root
    )
    return code
