"""A review's place among its branch's others: the blockers that it inherits, and what it leaves behind."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from reviewbot.analysis.symbols import symbol_at
from reviewbot.core.findings import Finding
from reviewbot.review.locate.anchor import Locator, Place
from reviewbot.review.match.identity import KnownFindings
from reviewbot.review.match.occurrences import FileVersion
from reviewbot.review.match.similarity import same_words
from reviewbot.review.state.ledger import BranchState, Ledger, Seen


def locate(locator: Locator, finding: Finding) -> Finding | None:
    """Returns the finding where its code is now. A copy that another function already had does not count."""
    now = locator.follow(finding)
    if now and finding.quote and now.side == "new" and not _same_function(finding, now):
        old = locator.finder(now.file, "old")
        had_it = {symbol_at(now.file, old.text, span.start) for span in old.exactly(finding.quote)}
        return None if now.symbol in had_it and locator.existed_at_base(now) else now
    return now


def is_gone(locator: Locator, finding: Finding) -> bool:
    """Whether the finding's code was removed. A finding without a quote lasts while its file is changed."""
    return locate(locator, finding) is None if finding.quote else finding.file not in locator.changed


def _same_function(stored: Finding, now: Finding) -> bool:
    """A stored name may lack its class, or be missing altogether."""
    if not stored.symbol:
        return not now.symbol or stored.lines == now.lines
    return f".{now.symbol or ''}".endswith(f".{stored.symbol}")


@dataclass
class History:
    ledger: Ledger
    before: BranchState
    locator: Locator
    # See `Seen.extent`.
    extent: str
    carried: list[Finding] = field(default_factory=list)
    # Raised anew under their title but without a place, which only the comparator can give.
    _waiting: list[Finding] = field(default_factory=list, init=False)
    # Those that a new finding seems to repeat, by that finding's source id. The comparator may disagree.
    _repeated: dict[str, Finding] = field(default_factory=dict, init=False)

    def carry(self, current: Sequence[Finding], skipped: Collection[str], *, whole: bool) -> list[Finding]:
        """Open blockers whose lines remain, and which no reviewer raised anew though one could have.

        It is not `whole` where some of the change was reviewed elsewhere.
        """
        candidates = [
            finding.model_copy(update={"sources": [finding.id], "judgement": None, "cached": True})
            for seen in self.before.seen.values()
            if seen.open and not seen.finding.rule and self._path(seen) not in skipped
            if self._is_edited(seen) or (whole and seen.extent == self.extent)
            if (finding := self._follow(seen.finding))
        ]
        if candidates:
            known = [*candidates, *(seen.finding for seen in self.before.seen.values())]
            memory = KnownFindings(known, self.locator.text)
            again = {finding.fingerprint: finding for finding in memory.recognise(current)}
            unplaced = _unplaced_titles(current)
            for candidate in candidates:
                if not (repeat := again.get(candidate.fingerprint)):
                    (self._waiting if candidate.title in unplaced else self.carried).append(candidate)
                elif not same_words(repeat, candidate):
                    self._repeated[repeat.sources[0]] = candidate
        return self.carried

    def restore(self, compared: Sequence[Finding]) -> list[Finding]:
        """Open blockers whose lookalikes the comparator left unplaced, or called other defects."""
        joined = {member.title for it in compared if not it.anchored for member in it.members}
        unplaced = _unplaced_titles(compared) | joined
        restored = [it for it in self._waiting if it.title in unplaced]
        restored += [
            blocker
            for finding in compared
            for blocker in filter(None, map(self._repeated.get, finding.sources))
            if finding.same_as not in (None, blocker.fingerprint)
        ]
        self.carried += restored
        return restored

    def without_repeats(self, compared: Sequence[Finding]) -> list[Finding]:
        """A carried blocker gives way to the new finding that the comparator calls the same defect."""
        raised_anew = {finding.same_as for finding in compared if not self.is_only_carried(finding)}
        return [
            finding
            for finding in compared
            if not (self.is_only_carried(finding) and finding.fingerprint in raised_anew)
        ]

    def is_only_carried(self, finding: Finding) -> bool:
        return bool(finding.sources) and set(finding.sources) <= {it.id for it in self.carried}

    def enter(self, findings: Sequence[Finding], reviewed: Collection[str]) -> list[Finding]:
        """Gives the findings their ids. Other blockers close if they were carried or their file reviewed."""
        carried = {finding.fingerprint for finding in self.carried}
        with self.ledger.editing() as state:
            for fingerprint, seen in state.seen.items():
                # What an overlapping review recorded meanwhile had no chance to be carried.
                if seen.open and seen == self.before.seen.get(fingerprint):
                    seen.open = fingerprint not in carried and self._path(seen) not in reviewed
            numbered = state.number(findings)
            for finding in numbered:
                if (earlier := state.seen.get(finding.fingerprint)) and self.is_only_carried(finding):
                    state.remember(finding, earlier.blob, earlier.extent)
                else:
                    file = self.locator.changed.get(finding.file)
                    state.remember(finding, file.change.new_blob if file else None, self.extent)
        return numbered

    def _follow(self, blocker: Finding) -> Finding | None:
        """The blocker where its code stands now. Among copies of that code, it stays on its own."""
        if not (now := self.locator.follow(blocker)):
            return None
        source = FileVersion(now.file, self.locator.text(now.file))
        copies = source.copies(now, blocker.quote) if now.side == "new" else []
        if copies[1:] and (original := source.original(blocker, copies)):
            now = self.locator.at(now, now.file, Place("new", original))
        return now.model_copy(update={"occurrence": None})

    def _path(self, seen: Seen) -> str:
        return self.locator.renames.get(seen.finding.file, seen.finding.file)

    def _is_edited(self, seen: Seen) -> bool:
        file = self.locator.changed.get(self._path(seen))
        return file is not None and file.change.new_blob != seen.blob


def _unplaced_titles(findings: Sequence[Finding]) -> set[str]:
    return {finding.title for finding in findings if not finding.anchored}
