"""Follows the findings of the last round into this one: which are fixed, which are new and which remain."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from reviewbot.core.findings import Finding
from reviewbot.core.model import digest
from reviewbot.core.report import Dropped
from reviewbot.core.rounds import Progress, is_counted
from reviewbot.core.text import squeeze
from reviewbot.git.uncommitted import text_on_disk
from reviewbot.review.match.identity import KnownFindings
from reviewbot.review.prepare.setup import Setup
from reviewbot.review.result.report import ReviewResult
from reviewbot.review.state.branch_state import BranchState, LatestRound, Seen
from reviewbot.review.state.open_blockers import locate


@dataclass
class Round:
    """One review's part in a round, which is all the reviews of one state of the code."""

    setup: Setup
    before: BranchState
    known: KnownFindings

    @cached_property
    def fixed_by_agent(self) -> set[str]:
        """The fingerprints of the findings whose fix `reviewbot fix` has had confirmed."""
        return {name for fix in self.setup.new_code.reviewed.fixes for name in fix.fixed}

    @cached_property
    def exempt(self) -> set[str]:
        """The fingerprints that have blocked before, or that a person has ruled on."""
        request = self.setup.request
        dismissed = {name for finding in request.known if finding.dismissal for name in finding.fingerprints}
        blocked = {name for name, seen in self.before.seen.items() if seen.is_settled_blocker}
        return {*request.blocked, *dismissed, *blocked}

    @property
    def to_check(self) -> list[Finding]:
        """The earlier findings that do not block, and that an edit near them may have fixed."""
        return [finding for finding, is_edited in self._lesser if is_edited and self.setup.workdir]

    def kept(self, judged: Sequence[Finding]) -> list[Finding]:
        """Returns the other findings that do not block, unless they are among the `judged` ones again."""
        candidates = [
            finding for finding, is_edited in self._lesser if not (is_edited and self.setup.workdir)
        ]
        if not candidates:
            return []
        names = {finding.fingerprint for finding in self.known.recognise(judged)}
        words = {(finding.file, finding.quote, finding.title) for finding in judged}
        return [
            finding.model_copy(update={"sources": [finding.id or finding.fingerprint], "cached": True})
            for finding in candidates
            if finding.fingerprint not in names and (finding.file, finding.quote, finding.title) not in words
        ]

    @cached_property
    def _lesser(self) -> list[tuple[Finding, bool]]:
        """The unresolved findings that do not block and whose code remains, and whether it was edited."""
        setup, found = self.setup, []
        if not setup.request.use_cache or not setup.workspace.files or setup.workspace.config.settings.strict:
            return []
        for name, seen in self.before.seen.items():
            if not seen.unresolved or seen.open or seen.finding.rule or name in self.fixed_by_agent:
                continue
            if (now := locate(setup.locator, seen.finding)) and now.anchored and self._is_in_scope(now.file):
                file = setup.locator.changed.get(now.file)
                found.append(
                    (now, bool(file and file.change.new_blob != seen.blob and setup.new_code.is_near(now)))
                )
        of_fixes = (finding for fix in setup.new_code.reviewed.fixes for finding in fix.findings)
        located = (locate(setup.locator, one) for one in of_fixes if one.fingerprint not in self.before.seen)
        return found + [(finding.model_copy(update={"id": ""}), False) for finding in located if finding]

    def close(
        self, state: BranchState, result: ReviewResult, cleared: Sequence[Dropped], gaps: Collection[str]
    ) -> None:
        """Records in the state what became of each earlier finding, and gives the result its progress.

        The comparator has closed the `cleared` findings. `gaps` are the paths whose review is missing.
        """
        if not self.setup.workspace.files:
            return
        self._begin(state)
        present = {name: finding for finding in result.findings for name in finding.fingerprints}
        was_fixed = self._cleared_by_an_edit(state, cleared)
        dropped = {finding.fingerprint for finding in self.known.recognise(result.dropped)}
        outside = []
        for name, seen in state.seen.items():
            if name in present:
                seen.unresolved, seen.fixed = is_counted(present[name]), False
            elif not (seen.unresolved or seen.open or seen.earlier) or seen.fixed:
                continue
            elif name in was_fixed or (name not in dropped and self._is_fixed(seen, result, gaps)):
                seen.unresolved, seen.open, seen.fixed = False, False, True
            elif name in dropped or self._is_closed(seen, gaps):
                seen.unresolved = False
            elif (seen.unresolved or seen.open) and self._remains_outside(seen.finding):
                outside.append(seen)
        self._report(state, result, outside)

    def _begin(self, state: BranchState) -> None:
        """Starts a new round, unless the last one was of the same code."""
        repo, target = self.setup.workspace.repo, self.setup.workspace.target
        # The review of a pull request has other readers, so it is a round of its own.
        code = digest(repo.text("rev-parse", f"{target.head}^{{tree}}"), target.pr)[:16]
        if state.round and state.round.code == code:
            state.round.head = target.head
            return
        state.round = LatestRound(
            code=code, head=target.head, previous_head=state.round.head if state.round else None
        )
        unresolved = {seen.finding.id for seen in self.before.seen.values() if seen.unresolved or seen.open}
        for seen in state.seen.values():
            seen.earlier = seen.finding.id in unresolved

    def _report(self, state: BranchState, result: ReviewResult, outside: Sequence[Seen]) -> None:
        earlier = {name: seen for name, seen in state.seen.items() if seen.earlier}
        # A finding with several places is fixed once all of them are.
        remaining = {seen.finding.id for seen in state.seen.values() if seen.unresolved or seen.open}
        remaining |= {finding.id for finding in result.findings}
        fixed = {seen.finding.id: seen.finding for seen in reversed(earlier.values()) if seen.fixed}
        result.fixed = [as_fixed(fixed[name]) for name in sorted(fixed.keys() - remaining)]
        result.progress = Progress.since(earlier, result.findings, result.fixed)
        result.metadata.previous_head = state.round.previous_head if state.round else None
        if ids := sorted({seen.finding.id for seen in outside} - {finding.id for finding in result.findings}):
            result.progress.open += ids
            result.notes.append(
                f"Still open outside this change: {', '.join(ids)}. `reviewbot diff` has the branch."
            )
        # A reviewer's cached answer may go on raising a finding that is fixed.
        closed = {name for name, seen in state.seen.items() if seen.fixed}
        pairs = zip(result.dropped, self.known.recognise(result.dropped), strict=True)
        result.dropped = [dropped for dropped, known in pairs if known.fingerprint not in closed]

    def _cleared_by_an_edit(self, state: BranchState, cleared: Sequence[Dropped]) -> set[str]:
        """The fingerprints of the earlier findings that a judge closed after the code had changed."""
        return self.fixed_by_agent | {
            finding.fingerprint
            for finding in self.known.recognise(cleared)
            if (seen := state.seen.get(finding.fingerprint)) and seen.earlier
            if finding.judgement == "rejected" or self.setup.new_code.is_near(finding)
        }

    def _is_fixed(self, seen: Seen, result: ReviewResult, gaps: Collection[str]) -> bool:
        """Whether a finding that this review does not have is gone from the code that it has reviewed."""
        setup, finding, locator = self.setup, seen.finding, self.setup.locator
        path = locator.renames.get(finding.file, finding.file)
        is_checked = (
            result.metadata.rules_complete
            if finding.rule
            else path not in gaps and bool(setup.workdir or not locator.changed)
        )
        if not is_checked or not finding.anchored or self._is_only_uncommitted(finding):
            return False
        if finding.side == "old" and finding.quote:
            is_whole = path not in locator.changed and not self._is_branch_work(path)
            return is_whole or bool(locator.finder(path).exactly(finding.quote))
        if finding.quote and not (now := locate(locator, finding)):
            return True
        entry = setup.workspace.head.tree.entries.get(path)
        if not finding.quote:
            return not entry or (path in locator.changed and entry.blob != seen.blob)
        # A rule is silent on lines that are older than the change, but otherwise reports all that it finds.
        return bool(finding.rule and now and not locator.existed_at_base(now))

    def _is_only_uncommitted(self, finding: Finding) -> bool:
        """Whether the finding's code is in the branch's working tree, but not in what is reviewed."""
        repo, branch = self.setup.workspace.repo, self.setup.workspace.target.branch
        if (
            not finding.quote
            or finding.side == "old"
            or branch != repo.branch
            or self.setup.workspace.target.pr
        ):
            return False
        quote, text = squeeze(finding.quote), self.setup.locator.text(finding.file)
        return quote not in squeeze(text) and quote in squeeze(text_on_disk(repo, finding.file))

    def _is_closed(self, seen: Seen, gaps: Collection[str]) -> bool:
        """Whether a finding that is not known to be fixed needs no further mention."""
        locator, finding = self.setup.locator, seen.finding
        path = locator.renames.get(finding.file, finding.file)
        if seen.open or self._is_only_uncommitted(finding):
            return False
        if path not in locator.changed:
            return not finding.anchored or (self._is_of_branch and not self._is_branch_work(path))
        is_older = (now := locate(locator, finding)) is None or locator.existed_at_base(now)
        is_unseen = is_older and (bool(finding.rule) or finding.side == "old")
        return path not in gaps and bool(self.setup.workdir) and not is_unseen

    def _remains_outside(self, finding: Finding) -> bool:
        """Whether the finding is still in the branch's code, where this review could not speak of it."""
        locator = self.setup.locator
        if not self._is_of_branch or finding.fingerprint in self._dismissed:
            return False
        now = finding if finding.side == "old" else locate(locator, finding)
        return bool(now and self._is_branch_work(now.file))

    @cached_property
    def _dismissed(self) -> set[str]:
        return {name for one in self.setup.request.known if one.dismissal for name in one.fingerprints}

    @property
    def _is_of_branch(self) -> bool:
        """Whether the review speaks for the branch, as that of a push does, and not for a chosen part."""
        target = self.setup.workspace.target
        return bool(target.pr or target.base_reason) and not target.paths

    def _is_branch_work(self, path: str) -> bool:
        workspace = self.setup.workspace
        return workspace.head.tree.entries.get(path) != workspace.trusted.base.entries.get(path)

    def _is_in_scope(self, path: str) -> bool:
        return path in self.setup.locator.changed or (self._is_of_branch and self._is_branch_work(path))


def as_fixed(finding: Finding) -> Finding:
    """Returns what a report keeps of a fixed finding."""
    kept = {"id", "fingerprint", "title", "severity", "file", "lines", "problem", "anchored", "side", "rule"}
    return Finding(**finding.model_dump(include=kept))
