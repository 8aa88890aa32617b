"""Follows the findings of the last round into this one: which are fixed, which are new and which remain."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from reviewbot.core.findings import Finding
from reviewbot.core.model import digest
from reviewbot.core.report import Dropped
from reviewbot.core.rounds import Progress, is_counted
from reviewbot.review.match.identity import KnownFindings
from reviewbot.review.prepare.setup import Setup
from reviewbot.review.result.report import ReviewResult
from reviewbot.review.rounds.fates import Fates, is_of_branch
from reviewbot.review.state.branch_state import BranchState, LatestRound
from reviewbot.review.state.open_blockers import locate

_KEPT_OF_FIXED = {
    "id",
    "fingerprint",
    "title",
    "severity",
    "file",
    "lines",
    "problem",
    "anchored",
    "side",
    "rule",
}


@dataclass
class Round:
    """One review's part in a round, which is all the reviews of one state of the code."""

    setup: Setup
    before: BranchState
    known: KnownFindings
    # The titles of the findings about a requirement that is now met.
    now_met: Collection[str]

    @cached_property
    def confirmed_fixed(self) -> set[str]:
        """The fingerprints of the findings whose fix was confirmed, for `reviewbot fix` or a requirement."""
        met = {name for name, seen in self.before.seen.items() if seen.finding.title in self.now_met}
        return met | {name for fix in self.setup.new_code.reviewed.fixes for name in fix.fixed}

    @cached_property
    def exempt(self) -> set[str]:
        """The fingerprints that have blocked before, or that a person has ruled on."""
        blocked = {name for name, seen in self.before.seen.items() if seen.is_settled_blocker}
        # A finding that a convention excused has not passed, and blocks once the convention does not apply.
        blocked |= {name for name, seen in self.before.seen.items() if seen.finding.folded_by}
        return {*self.setup.request.blocked, *self.setup.request.dismissed, *blocked}

    @cached_property
    def to_check(self) -> list[Finding]:
        """The earlier findings that do not block, and that an edit near them may have fixed."""
        changed, seen = self.setup.locator.changed, self.before.seen
        return [
            finding
            for finding in (self._lesser if self.setup.workdir else ())
            if finding.file in changed and finding.fingerprint in seen
            if changed[finding.file].change.new_blob != seen[finding.fingerprint].blob
            if self.setup.new_code.is_near(finding)
        ]

    def kept(self, judged: Sequence[Finding]) -> list[Finding]:
        """Returns the other findings that do not block, unless they are among the `judged` ones again."""
        if not self._lesser:
            return []
        names = {finding.fingerprint for finding in (*self.to_check, *self.known.recognise(judged))}
        words = {(finding.file, finding.quote, finding.title) for finding in judged}
        return [
            finding.model_copy(update={"sources": [finding.id or finding.fingerprint], "cached": True})
            for finding in self._lesser
            if finding.fingerprint not in names and (finding.file, finding.quote, finding.title) not in words
        ]

    @cached_property
    def _lesser(self) -> list[Finding]:
        """The models' unresolved findings that do not block, where their code is now."""
        setup, workspace = self.setup, self.setup.workspace
        if not setup.request.use_cache or not workspace.files or workspace.config.settings.strict:
            return []
        earlier = [seen.finding for seen in self.before.seen.values() if seen.unresolved and not seen.open]
        earlier += [
            finding.model_copy(update={"id": ""})
            for fix in setup.new_code.reviewed.fixes
            for finding in fix.findings
            if finding.fingerprint not in self.before.seen
        ]
        return [
            now
            for finding in earlier
            if not finding.rule and finding.fingerprint not in self.confirmed_fixed
            if (now := locate(setup.locator, finding)) and now.anchored
            if now.file in setup.locator.changed
            or (is_of_branch(workspace) and workspace.is_unmerged(now.file))
        ]

    def close(
        self, state: BranchState, result: ReviewResult, cleared: Sequence[Dropped], gaps: Collection[str]
    ) -> None:
        """Records in the state what became of each earlier finding, and gives the result its progress.

        The comparator has closed the `cleared` findings. `gaps` are the paths whose review is missing.
        """
        if not self.setup.workspace.files:
            return
        result.metadata.previous_head = self._begin(state).previous_head
        fates = Fates(self.setup, gaps, bool(result.metadata.rules_complete))
        present = {name: finding for finding in result.findings for name in finding.fingerprints}
        dropped = [finding.fingerprint for finding in self.known.recognise(result.dropped)]
        shown_fixed = self.confirmed_fixed | {
            finding.fingerprint
            for finding in self.known.recognise(cleared)
            if (seen := state.seen.get(finding.fingerprint)) and seen.earlier
            if finding.judgement == "rejected" or self.setup.new_code.is_near(finding)
        }
        outside = set()
        for name, seen in state.seen.items():
            if name in present:
                seen.unresolved, seen.fixed = is_counted(present[name]), False
            elif seen.fixed or not (seen.is_pending or seen.earlier):
                continue
            elif name in shown_fixed or (name not in dropped and fates.is_fixed(seen)):
                seen.unresolved, seen.open, seen.fixed = False, False, True
            elif name in dropped or name in self.setup.request.dismissed or fates.is_closed(seen):
                seen.unresolved = False
            elif seen.is_pending and seen.earlier and fates.remains(seen.finding):
                outside.add(seen.finding.id)
        _report(state, result, sorted(outside - {finding.id for finding in result.findings}))
        # A fixed finding is not a dropped one, although a reviewer's cached answer may go on raising it.
        fixed = {name for name, seen in state.seen.items() if seen.fixed}
        result.dropped = [one for one, name in zip(result.dropped, dropped, strict=True) if name not in fixed]

    def _begin(self, state: BranchState) -> LatestRound:
        """Starts a new round, unless the last one was of the same code."""
        repo, target = self.setup.workspace.repo, self.setup.workspace.target
        # The review of a pull request has other readers, so it is a round of its own.
        code = digest(repo.text("rev-parse", f"{target.head}^{{tree}}"), target.pr)[:16]
        if not state.round or state.round.code != code:
            state.round = LatestRound(code=code, head="", previous_head=state.rounds.head)
            pending = {seen.finding.id for seen in self.before.seen.values() if seen.is_pending}
            for seen in state.seen.values():
                seen.earlier = seen.finding.id in pending
        state.round.head = target.head
        return state.round


def _report(state: BranchState, result: ReviewResult, outside: Sequence[str]) -> None:
    """Gives the result its progress. The findings with the `outside` ids remain, but not in this change."""
    earlier = {name: seen for name, seen in state.seen.items() if seen.earlier}
    # A finding with several places is fixed once all of them are.
    remaining = {seen.finding.id for seen in state.seen.values() if seen.is_pending}
    remaining |= {finding.id for finding in result.findings}
    fixed = {seen.finding.id: seen.finding for seen in reversed(earlier.values()) if seen.fixed}
    result.fixed = [as_fixed(fixed[name]) for name in sorted(fixed.keys() - remaining)]
    result.progress = Progress.since(earlier, result.findings, result.fixed)
    if outside:
        result.progress.open += outside
        result.notes.append(f"Still open, but not checked in this review: {', '.join(outside)}.")


def as_fixed(finding: Finding) -> Finding:
    """Returns what a report keeps of a fixed finding."""
    return Finding(**finding.model_dump(include=_KEPT_OF_FIXED))
