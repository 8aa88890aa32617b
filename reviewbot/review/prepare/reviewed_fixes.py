"""Keeps the review of each commit of `reviewbot fix`, so that a branch which takes it need not repeat it."""

from collections.abc import Callable, Iterator, Mapping

from pydantic import Field

from reviewbot.core.change import FileChange
from reviewbot.core.findings import Finding
from reviewbot.core.model import Model, digest
from reviewbot.core.rounds import ReviewedEdit
from reviewbot.storage.cache import Cache
from reviewbot.workspace.workspace import Workspace


class ReviewedFix(Model):
    """The review that confirmed a fix. It is cached for each of the fix's files."""

    edits: dict[str, ReviewedEdit]
    # The fingerprints of the finding that the commit fixed.
    fixed: list[str]
    # What the review found in the commit. None of it blocks.
    findings: list[Finding] = Field(default_factory=list)


class ReviewedFixes:
    """The confirmed fixes that were reviewed under one `standard`, by the file versions that they made."""

    def __init__(self, workspace: Workspace, standard: str) -> None:
        self._workspace, self._standard, self._cache = workspace, standard, Cache(workspace.repo.state)

    def add(self, fix: ReviewedFix) -> None:
        self._cache.put({self._key(path, edit.new_blob): fix for path, edit in fix.edits.items()})

    def by_path(self, holds: Callable[[ReviewedEdit], bool]) -> dict[str, list[ReviewedFix]]:
        """Returns the fixes that led to each changed file's present version, the oldest first."""
        keys = {file: self._key(file.path, file.new_blob) for file in self._workspace.files}
        stored = self._cache.get(keys.values(), ReviewedFix)
        found = {file.path: list(self._behind(file, holds))[::-1] for file in keys if keys[file] in stored}
        return {path: fixes for path, fixes in found.items() if fixes}

    def intact(self, found: Mapping[str, list[ReviewedFix]]) -> list[ReviewedFix]:
        """Returns once each of these fixes that all its files still have."""
        blob_at = self._workspace.blob_at
        return [
            fix
            for path, fixes in found.items()
            for fix in fixes
            if path == min(fix.edits.keys() & found.keys())
            if all(
                fix in found.get(own, ()) or edit.new_blob == blob_at(own) for own, edit in fix.edits.items()
            )
        ]

    def _behind(self, file: FileChange, holds: Callable[[ReviewedEdit], bool]) -> Iterator[ReviewedFix]:
        blob, passed = file.new_blob, {file.old_blob}
        while blob not in passed:
            passed.add(blob)
            key = self._key(file.path, blob)
            fix = self._cache.get([key], ReviewedFix).get(key)
            if not fix or not holds(fix.edits[file.path]):
                return
            yield fix
            blob = fix.edits[file.path].old_blob

    def _key(self, path: str, blob: str | None) -> str:
        return digest("reviewed fix", self._standard, path, blob)
