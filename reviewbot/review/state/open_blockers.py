"""The life of an open blocker: it stays open until its code is gone or a judge closes it with evidence.

A branch and a pull request share this rule, and each adds one thing. On a branch, a blocker that no reviewer
raised again also closes if the comparator doubts it. On a pull request, a judge must confirm the fix even
when the code is gone.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from reviewbot.analysis.symbols import symbol_at
from reviewbot.core.findings import Finding
from reviewbot.core.report import Dropped
from reviewbot.core.text import squeeze
from reviewbot.review.locate.anchor import Location, Locator
from reviewbot.review.locate.evidence import evidence
from reviewbot.review.match.identity import KnownFindings
from reviewbot.review.match.occurrences import FileVersion
from reviewbot.review.match.similarity import same_words
from reviewbot.review.replies import AnyRuling
from reviewbot.review.result.verdict import drop
from reviewbot.review.state.branch_state import BranchState, Seen
from reviewbot.workspace import listing


def locate(locator: Locator, finding: Finding) -> Finding | None:
    """Returns the finding where its code is now, or None if it is gone from all its places."""
    followed = ((place, locator.follow(place)) for place in finding.each_place())
    left = [now for place, now in followed if now and not _is_older_copy(locator, place, now)]
    return left[0].model_copy(update=_identity_with(finding, left[1:])) if left else None


def _identity_with(finding: Finding, others: Sequence[Finding]) -> dict[str, object]:
    return {"fingerprint": finding.fingerprint, "other_places": [other.as_place() for other in others]}


def is_gone(locator: Locator, finding: Finding) -> bool:
    """Whether the finding's code was removed. A finding without a quote lasts while its file is changed."""
    return locate(locator, finding) is None if finding.quote else finding.file not in locator.changed


def evidence_of_fix(locator: Locator, ruling: AnyRuling, finding: Finding) -> str | None:
    """The evidence rule for a fix: the ruling quotes other code that exists, or the faulty code is gone."""
    if quotes_other_code(ruling, finding):
        return evidence(locator, ruling.file, ruling.quote, finding.file)
    return "gone" if is_gone(locator, finding) else None


def quotes_other_code(ruling: AnyRuling, finding: Finding) -> bool:
    return squeeze(ruling.quote or "") not in squeeze(finding.quote or "")


def _is_older_copy(locator: Locator, stored: Finding, now: Finding) -> bool:
    """Whether the text was found in another function, which already had it before the change."""
    if not stored.quote or now.side != "new" or _same_function(stored, now):
        return False
    old = locator.finder(now.file, "old")
    functions = {symbol_at(now.file, old.text, span.start) for span in old.exactly(stored.quote)}
    return now.symbol in functions and locator.existed_at_base(now)


def _same_function(stored: Finding, now: Finding) -> bool:
    """Whether both findings are in one function. The stored name may lack its class, or be missing."""
    if not stored.symbol:
        return not now.symbol or stored.lines == now.lines
    return f".{now.symbol or ''}".endswith(f".{stored.symbol}")


@dataclass
class OpenBlockers:
    """Carries a branch's open blockers into a review, and records those that the review leaves open."""

    before: BranchState
    locator: Locator
    # This is a digest of the review's base and paths.
    extent: str
    _carried: list[Finding] = field(default_factory=list, init=False)
    # A reviewer raised these titles again but gave no valid location, which the comparator may yet supply.
    _waiting: list[Finding] = field(default_factory=list, init=False)
    # A new finding, whose source id is the key, seems to repeat each of these. The comparator may disagree.
    _repeated: dict[str, Finding] = field(default_factory=dict, init=False)

    def carry(
        self,
        current: Sequence[Finding],
        skipped: Collection[str],
        fixed: Collection[str],
        lesser: Sequence[Finding],
        *,
        whole: bool,
    ) -> list[Finding]:
        """Returns the open blockers whose code remains, and which no reviewer raised though one could have.

        The blockers with the `fixed` fingerprints are left out, and the `lesser` findings are carried too.
        `whole` is false if part of the change was reviewed elsewhere.
        """
        remaining = [
            finding
            for name, seen in self.before.seen.items()
            if seen.open and not seen.finding.rule and self._path(seen) not in skipped and name not in fixed
            if (finding := self._follow(seen.finding))
            if self._is_edited(seen)
            or (whole and (seen.extent == self.extent or self._is_in_change(seen, finding)))
        ]
        candidates, places = [], Counter[str]()
        for finding in (*remaining, *lesser):
            places[finding.id] += 1
            source = finding.id + (f".{places[finding.id]}" if places[finding.id] > 1 else "")
            candidates.append(
                finding.model_copy(update={"sources": [source], "judgement": None, "cached": True})
            )
        if candidates:
            earlier = [*candidates, *(seen.finding for seen in self.before.seen.values())]
            recognised = KnownFindings(earlier, self.locator.text).recognise(current)
            raised = {finding.fingerprint: finding for finding in recognised}
            unplaced = _unplaced_titles(current)
            for candidate in candidates:
                if not (repeat := raised.get(candidate.fingerprint)):
                    (self._waiting if candidate.title in unplaced else self._carried).append(candidate)
                elif not same_words(repeat, candidate):
                    self._repeated[repeat.sources[0]] = candidate
        return self._carried

    def settle(self, compared: Sequence[Finding]) -> tuple[list[Finding], list[Dropped]]:
        """Returns the findings that stand after the comparator, and the carried blockers that it doubted."""
        findings = [*compared, *self._restore(compared)]
        raised_again = {finding.same_as for finding in findings if not self._is_only_carried(finding)}
        standing, closed = [], []
        for finding in findings:
            is_carried = self._is_only_carried(finding)
            if is_carried and finding.fingerprint in raised_again:
                continue
            if is_carried and finding.judgement == "uncertain":
                closed.append(drop(finding, "it was reviewed again, and nobody found the problem"))
            else:
                standing.append(finding)
        return standing, closed

    def enter(
        self,
        state: BranchState,
        findings: Sequence[Finding],
        reviewed: Collection[str],
        undecided: Collection[str] = (),
    ) -> list[Finding]:
        """Numbers and records the findings. Other blockers close if they were carried or reviewed again."""
        carried = {finding.fingerprint for finding in self._carried}
        for fingerprint, seen in state.seen.items():
            # A blocker that a concurrent review recorded meanwhile had no chance to be carried.
            if seen.open and seen == self.before.seen.get(fingerprint):
                seen.open = fingerprint not in carried and self._path(seen) not in reviewed
        numbered = state.number(findings)
        for joined in numbered:
            for finding in self._places(joined):
                file = self.locator.changed.get(finding.file)
                blob, extent = file.change.new_blob if file else None, self.extent
                if (earlier := state.seen.get(finding.fingerprint)) and self._is_only_carried(finding):
                    blob, extent = earlier.blob, earlier.extent or extent
                state.remember(finding, blob, extent, undecided=joined.fingerprint in undecided)
        return numbered

    def _places(self, finding: Finding) -> list[Finding]:
        """Returns each place with its own snippet, since the branch's state follows places one by one."""
        first, *others = finding.each_place()
        return [first, *(self.locator.at(place, place.file) for place in others)]

    def _restore(self, compared: Sequence[Finding]) -> list[Finding]:
        """Carries the blockers whose apparent repeats got no location, or turned out to be other defects."""
        joined = {member.title for finding in compared if not finding.anchored for member in finding.members}
        unplaced = _unplaced_titles(compared) | joined
        restored = [blocker for blocker in self._waiting if blocker.title in unplaced]
        restored += [
            blocker
            for finding in compared
            for blocker in filter(None, map(self._repeated.get, finding.sources))
            if finding.same_as not in (None, blocker.fingerprint)
        ]
        self._carried += restored
        return restored

    def _is_only_carried(self, finding: Finding) -> bool:
        return bool(finding.sources) and set(finding.sources) <= {
            blocker.sources[0] for blocker in self._carried
        }

    def _follow(self, blocker: Finding) -> Finding | None:
        """Works like `locate`, and among several copies of the code picks the one that was reported."""
        if not (now := self.locator.follow(blocker)):
            return None
        source = FileVersion(now.file, self.locator.text(now.file))
        copies = source.copies(now, blocker.quote) if now.side == "new" else []
        if copies[1:] and (original := source.original(blocker, copies)):
            now = self.locator.at(now, now.file, Location("new", original))
        return (
            None
            if _is_older_copy(self.locator, blocker, now)
            else now.model_copy(update={"occurrence": None})
        )

    def _path(self, seen: Seen) -> str:
        return self.locator.renames.get(seen.finding.file, seen.finding.file)

    def _is_in_change(self, seen: Seen, now: Finding) -> bool:
        """Whether this change shows the blocker's code, whichever base the blocker's review had."""
        file = self.locator.changed.get(self._path(seen))
        if file is None or now.side == "old" or not now.span:
            return file is not None
        # The fault may be a removal or an edit beside the line that the blocker quotes.
        return any(row.number in now.span and row.marker in ("+", "|") for row in listing.rows(file))

    def _is_edited(self, seen: Seen) -> bool:
        file = self.locator.changed.get(self._path(seen))
        return file is not None and file.change.new_blob != seen.blob


def _unplaced_titles(findings: Sequence[Finding]) -> set[str]:
    return {finding.title for finding in findings if not finding.anchored}
