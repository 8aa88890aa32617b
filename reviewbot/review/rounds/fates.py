"""Says what has become of an earlier finding that a review does not have, from the code alone."""

from collections.abc import Collection
from dataclasses import dataclass

from reviewbot.core.findings import Finding
from reviewbot.core.text import squeeze
from reviewbot.git.uncommitted import text_on_disk
from reviewbot.review.prepare.setup import Setup
from reviewbot.review.state.branch_state import Seen
from reviewbot.review.state.open_blockers import locate
from reviewbot.workspace.workspace import Workspace


def is_of_branch(workspace: Workspace) -> bool:
    """Whether the review speaks for the branch, as that of a push does, and not for a chosen part."""
    target = workspace.target
    return bool(target.pr or target.base_reason) and not target.paths


@dataclass
class Fates:
    """A finding that is neither fixed nor closed stays unresolved, for a later review to speak of."""

    setup: Setup
    # The paths whose review is missing, and whether the static rules ran in full.
    gaps: Collection[str]
    rules_complete: bool

    def is_fixed(self, seen: Seen) -> bool:
        """Whether the finding's fault is gone from code that this review has read."""
        finding, locator, workspace = seen.finding, self.setup.locator, self.setup.workspace
        path = self._path(finding)
        if not self._could_raise(finding) or not finding.anchored or self._is_only_uncommitted(finding):
            return False
        if not finding.quote:
            entry = workspace.head.tree.entries.get(path)
            is_edited = path in locator.changed and entry and entry.blob != seen.blob
            return bool(is_edited) or (not entry and seen.blob is not None)
        if finding.side == "old":
            return bool(locator.finder(path).exactly(finding.quote))
        now = locate(locator, finding)
        # A rule is silent on lines that are older than the change, but otherwise reports all that it finds.
        return not now or bool(finding.rule and not locator.existed_at_base(now))

    def is_closed(self, seen: Seen) -> bool:
        """Whether a finding that is not known to be fixed needs no further mention."""
        finding, locator, workspace = seen.finding, self.setup.locator, self.setup.workspace
        if seen.open or self._is_only_uncommitted(finding):
            return False
        if (path := self._path(finding)) not in locator.changed:
            return not finding.anchored or (is_of_branch(workspace) and not workspace.is_unmerged(path))
        is_older = (now := locate(locator, finding)) is None or locator.existed_at_base(now)
        is_out_of_sight = is_older and (bool(finding.rule) or finding.side == "old")
        return self._could_raise(finding) and not is_out_of_sight

    def remains(self, finding: Finding) -> bool:
        """Whether the finding's code is still part of the branch's work."""
        workspace = self.setup.workspace
        now = finding if finding.side == "old" else locate(self.setup.locator, finding)
        return is_of_branch(workspace) and now is not None and workspace.is_unmerged(now.file)

    def _path(self, finding: Finding) -> str:
        return self.setup.locator.renames.get(finding.file, finding.file)

    def _could_raise(self, finding: Finding) -> bool:
        """Whether the kind of reviewer that raised the finding has done its work this time."""
        if finding.rule:
            return self.rules_complete
        return (
            bool(self.setup.workdir or not self.setup.locator.changed)
            and self._path(finding) not in self.gaps
        )

    def _is_only_uncommitted(self, finding: Finding) -> bool:
        """Whether the finding's code is in the branch's working tree, but not in what is reviewed."""
        repo, target = self.setup.workspace.repo, self.setup.workspace.target
        if not finding.quote or finding.side == "old" or target.branch != repo.branch or target.pr:
            return False
        quote, text = squeeze(finding.quote), self.setup.locator.text(finding.file)
        return quote not in squeeze(text) and quote in squeeze(text_on_disk(repo, finding.file))
