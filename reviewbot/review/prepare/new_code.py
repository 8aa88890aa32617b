"""What is new in a change since the rounds that have reviewed part of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache

from reviewbot.analysis.context.spans import as_ranges
from reviewbot.analysis.symbols import definition_at
from reviewbot.core.change import Edit, FileChange, SourceFile, Status
from reviewbot.core.findings import Finding, format_span
from reviewbot.core.rounds import ReviewedEdit
from reviewbot.core.text import show_path, split_lines
from reviewbot.git.diff import edits_between
from reviewbot.review.locate.anchor import Locator
from reviewbot.review.prepare.reviewed_code import ReviewedCode, leads_to
from reviewbot.workspace.workspace import Workspace

# Outside a function, an edit this close to a finding may have fixed it.
_NEAR_LINES = 5
_MAX_SPANS = 20


@dataclass(frozen=True)
class _FileDelta:
    """What is new in one file that an earlier round reviewed."""

    # The edits since the file's last review, if there are any.
    later: SourceFile | None = None
    # The change's added and removed lines that no round has reviewed. A new base can bring old ones.
    added: set[int] = field(default_factory=set)
    removed: set[int] = field(default_factory=set)


class NewCode:
    """Compares a change with the code that was reviewed before. In doubt, a line is new."""

    def __init__(self, workspace: Workspace, locator: Locator, reviewed: ReviewedCode) -> None:
        self._workspace, self._locator, self.reviewed = workspace, locator, reviewed
        self._files = {file.path: file for file in workspace.files}
        self._delta = cache(self._compare)

    def holds(self, finding: Finding) -> bool:
        """Whether any place of the finding is on lines that no earlier round has covered."""
        return not self.reviewed.paths or any(map(self._is_new, finding.each_place()))

    def is_near(self, finding: Finding) -> bool:
        """Whether the finding's function, or else the code around it, was edited since it was reviewed."""
        if not (delta := self._delta(finding.file)):
            return finding.file in self._files
        if not delta.later or not (span := finding.span) or finding.side == "old":
            return bool(delta.later)
        around = definition_at(finding.file, delta.later.new, span.start)
        around = around or range(span.start - _NEAR_LINES, span.stop + _NEAR_LINES)
        # An edit that only removes lines has an empty range, which starts at the line after the gap.
        edits = (edit.new or range(edit.new.start - 1, edit.new.start) for edit in delta.later.change.edits)
        return any(edit.start < around.stop and around.start < edit.stop for edit in edits)

    def edits(self) -> tuple[list[SourceFile], list[str]]:
        """Returns all the new edits, and the paths of the newly edited files that cannot be shown."""
        shown, unshown = [], []
        for path in dict.fromkeys([*self._files, *self.reviewed.paths]):
            file, delta = self._locator.changed.get(path), self._delta(path)
            if delta and delta.later:
                shown.append(delta.later)
            if file and (not delta or self._has_unreviewed_past(file, delta)):
                shown.append(file)
            elif not file and not delta and not any(map(self._version_of(path).__eq__, self._versions(path))):
                unshown.append(path)
        return shown, unshown

    def describe(self, paths: Sequence[str]) -> list[str]:
        """Says for reviewers what is new in each of these files. It is empty if none was reviewed before."""
        if not any(map(self._delta, paths)):
            return []
        return [f"{show_path(path)}: {self._describe(path)}" for path in paths]

    def has_seen_past(self, path: str) -> bool:
        """Whether earlier rounds have seen every line that the change removes from this file."""
        delta = self._delta(path)
        return delta is not None and not delta.removed and bool(delta.later)

    def _describe(self, path: str) -> str:
        if not (delta := self._delta(path)):
            return "all"
        edits = delta.later.change.edits if delta.later else ()
        spans = [str(format_span(span)) for span in as_ranges(delta.added)]
        spans += [f"a removal before {edit.new.start}" for edit in edits if not edit.new]
        if not spans:
            return "only removals" if delta.removed or edits else "nothing"
        return ", ".join(spans[:_MAX_SPANS]) + (" and more" if spans[_MAX_SPANS:] else "")

    def _is_new(self, place: Finding) -> bool:
        if not (delta := self._delta(place.file)):
            # Outside the change of a push, a file may hold commits that were pushed without a review.
            is_unreviewed = self._workspace.is_unmerged(place.file) and not self._workspace.target.pr
            return place.file in self._files or is_unreviewed
        if not place.span:
            return bool(delta.later or delta.added or delta.removed)
        if place.side == "old":
            return not delta.removed.isdisjoint(place.span)
        later = delta.later.change.added if delta.later else frozenset()
        return not (delta.added | later).isdisjoint(place.span)

    def _has_unreviewed_past(self, file: SourceFile, delta: _FileDelta) -> bool:
        """Whether the file's change has unreviewed parts that the edits since its last review do not show."""
        later = delta.later
        shown = {later.old_lines[number - 1] for number in later.change.removed} if later else set()
        modes = {mode for _, mode in self._versions(file.path)}
        return (
            bool(delta.added.difference(later.change.added if later else ()))
            or any(file.old_lines[number - 1] not in shown for number in delta.removed)
            or file.change.new_mode not in modes
        )

    def _version_of(self, path: str) -> tuple[str | None, str | None]:
        entry = self._workspace.head.tree.entries.get(path)
        return (entry.blob, entry.mode) if entry else (None, None)

    def _versions(self, path: str) -> list[tuple[str | None, str | None]]:
        return [(edit.new_blob, edit.new_mode) for edit in self.reviewed.latest(path)]

    def _compare(self, path: str) -> _FileDelta | None:
        """Returns None for a file that was not reviewed before, or whose reviewed version is lost."""
        file, masker = self._locator.changed.get(path), self._workspace.masker
        latest = [edit for edit in self.reviewed.latest(path) if not edit.skipped]
        if not latest or masker.withholds(path) or (path in self._files and not file):
            return None
        blob, later = self._version_of(path)[0], None
        if all(edit.new_blob != blob for edit in latest):
            found = [edited for edit in latest if (edited := self._since(path, edit.new_blob))]
            if not found:
                return None
            later = min(found, key=lambda one: len(one.change.added) + len(one.change.removed))
            later = later if later.change.edits else None
        edits = [edit for edit in self.reviewed.edits(path) if not edit.skipped]
        if not file or (not later and leads_to(edits, file.change.old_blob, blob)):
            return _FileDelta(later)
        added, removed = self._unreviewed(file, edits)
        return _FileDelta(
            later, added | (file.change.added & later.change.added if later else set()), removed
        )

    def _since(self, path: str, blob: str | None) -> SourceFile | None:
        """Returns the edits from an earlier version of a file to the present one."""
        if (old := self.reviewed.text(path, blob)) is None:
            return None
        new, (now, _) = self._locator.text(path), self._version_of(path)
        status: Status = "added" if not blob else "modified" if now else "deleted"
        edits = edits_between(self._workspace.repo, old, new) if old != new else ()
        return SourceFile(FileChange(path, path, status, None, None, blob, now, edits), old, new)

    def _unreviewed(self, file: SourceFile, edits: Sequence[ReviewedEdit]) -> tuple[set[int], set[int]]:
        """Returns the lines that the change adds and removes, without those that one of the `edits` did."""
        added, removed, path = set(file.change.added), set(file.change.removed), file.path
        for edit in reversed(edits):
            old, since = self.reviewed.text(path, edit.old_blob), self._since(path, edit.new_blob)
            if old is None or not since:
                continue
            own, old_lines = edits_between(self._workspace.repo, old, since.old), split_lines(old)
            added -= _renumbered((number for one in own for number in one.new), since.change.edits)
            gone = {line for one in own for line in old_lines[one.old.start - 1 : one.old.stop - 1]}
            removed = {number for number in removed if file.old_lines[number - 1] not in gone}
            if edit.old_blob == file.change.old_blob or not (added or removed):
                break
        return added, removed


def _renumbered(numbers: Iterable[int], edits: Sequence[Edit]) -> set[int]:
    """Returns the numbers that the unedited ones of these lines have after the edits. Give them in order."""
    kept, passed, shift = set(), 0, 0
    for number in numbers:
        while passed < len(edits) and edits[passed].old.stop <= number:
            shift += len(edits[passed].new) - len(edits[passed].old)
            passed += 1
        if passed == len(edits) or number not in edits[passed].old:
            kept.add(number + shift)
    return kept
