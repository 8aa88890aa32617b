"""Gives a finding an earlier one's fingerprint and dismissal, on evidence that they are one defect."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from reviewbot.core.findings import Dismissal, Finding, format_span
from reviewbot.core.model import digest
from reviewbot.core.text import squeeze
from reviewbot.review.match.matching import Matcher, MatchStrength, is_same_account
from reviewbot.review.match.moves import Moves
from reviewbot.review.match.occurrences import same_code
from reviewbot.review.match.shortlist import KnownInFile
from reviewbot.review.match.similarity import likeness

_MAX_POSSIBLE_MATCHES = 5


def fingerprint(finding: Finding, *extra: object) -> str:
    """Makes the fingerprint of a defect that is seen for the first time.

    It takes in the finding's words, so that two clones never give one fingerprint to two defects on one line.
    """
    code = squeeze(finding.quote or "") if finding.anchored else ""
    words = (finding.title, finding.rule or finding.problem)
    occurrence = finding.occurrence
    copy = occurrence.model_dump() if occurrence and (occurrence.copies or 1) > 1 else None
    return digest(finding.file, finding.symbol, finding.side, code, words, copy, *extra)[:16]


def with_own_fingerprint(finding: Finding, holder: Finding) -> Finding:
    """Gives a finding a new fingerprint if `holder`, which has its present one, is another defect.

    That can happen to findings of release 0.2.0.
    A later release's finding, which has an `occurrence`, was compared with the backlog by its own review.
    """
    if finding.is_secret or finding.occurrence or not finding.quote or is_same_account(finding, holder):
        return finding
    return finding.model_copy(update={"fingerprint": fingerprint(finding)})


class _Candidate(NamedTuple):
    match: MatchStrength
    known: Finding


class KnownFindings:
    """Recognises findings from earlier runs, the backlog and a pull request, and applies their dismissals."""

    def __init__(
        self,
        known: Iterable[Finding],
        text_of: Callable[[str], str],
        renames: Mapping[str, str] | None = None,
        moves: Moves | None = None,
        on_branch: Sequence[Finding] = (),
    ) -> None:
        """`text_of` gives a file as it is now. `on_branch` are the findings of this branch's own reviews.

        Release 0.2.0 could give one fingerprint to two defects in two clones. So the first finding under
        a fingerprint defines it, and a later one counts under it only if it reads as the same defect.
        """
        self._matcher = Matcher(text_of, renames or {}, moves)
        self._by_file: dict[str, KnownInFile] = defaultdict(KnownInFile)
        self._by_code: dict[str, list[Finding]] = {}
        self._by_fingerprint: dict[str, list[Finding]] = {}
        # These dismissals may share a fingerprint with another defect, so each covers only what it matches.
        self._unnamed_dismissals: list[Finding] = []
        for finding in known:
            for place in finding.each_place():
                self._add(place)
        self._shared = set(self._by_fingerprint)
        self._ids = {finding.fingerprint: finding.id for finding in on_branch if self._add(finding)}
        self._on_branch = set(self._ids)

    def _add(self, finding: Finding) -> bool:
        same_fingerprint = self._by_fingerprint.setdefault(finding.fingerprint, [])
        if same_fingerprint and not self._may_share(finding, same_fingerprint):
            if finding.dismissal:
                self._unnamed_dismissals.append(finding)
            return False
        same_fingerprint.append(finding)
        self._by_file[self._matcher.path(finding)].add(finding)
        if code := squeeze(finding.quote or ""):
            self._by_code.setdefault(code, []).append(finding)
        return True

    @staticmethod
    def _may_share(finding: Finding, earlier: list[Finding]) -> bool:
        """Whether the finding may share a fingerprint with the `earlier` findings that have it.

        A finding with an occurrence was matched after release 0.2.0, so it may if no dismissal is involved.
        """
        was_matched = finding.occurrence and not any(known.dismissal for known in (finding, *earlier))
        return finding.is_secret or bool(was_matched) or is_same_account(finding, earlier[0])

    def __bool__(self) -> bool:
        return bool(self._by_fingerprint)

    def accounts_of(self, fingerprint: str) -> list[Finding]:
        """Returns what earlier reviews said of a defect. This branch's own account comes last."""
        return self._by_fingerprint.get(fingerprint, [])

    def id_on_branch(self, fingerprint: str) -> str | None:
        return self._ids.get(fingerprint)

    def position_on_branch(self, fingerprint: str) -> int:
        """Orders places as the branch's last review listed them. Those that it lacked come last."""
        return list(self._ids).index(fingerprint) if fingerprint in self._ids else len(self._ids)

    def dismissed_in(self, path: str) -> list[Finding]:
        """Returns the dismissals to list for a file's reviewers, with the lines that they have now.

        One whose code stands twice in the file is left out, because a reviewer might skip both places.
        """
        listed = []
        for known in self._by_file[path].findings:
            if not known.dismissal:
                continue
            if known.side == "old" or not known.quote:
                listed.append(known)
                continue
            source = self._matcher.source(path)
            if len(spans := source.spans(known.quote)) == 1:
                place = {"file": path, "lines": format_span(spans[0]), "symbol": source.symbol(spans[0])}
                here = known.model_copy(update=place)
                if self._matcher.match(here, known) >= MatchStrength.LIKELY:
                    listed.append(here)
        return listed

    def possible_matches(self, finding: Finding) -> list[Finding]:
        """Returns the earlier findings that this one may repeat, for the comparator to rule on."""
        candidates = sorted(self._candidates(finding), key=lambda found: _closeness(finding, found))[::-1]
        identical = {known.fingerprint for match, known in candidates if match is MatchStrength.IDENTICAL}
        if identical & self._shared:
            return []
        possible: dict[str, Finding] = {}
        for _, known in candidates:
            # This branch's reviews have already told an identical finding apart from the others they saw.
            if not identical or known.fingerprint not in self._on_branch:
                possible.setdefault(known.fingerprint, known)
        return list(possible.values())[:_MAX_POSSIBLE_MATCHES]

    def new_possible_matches(self, finding: Finding) -> set[str]:
        """Returns the fingerprints of the possible matches that this branch's reviews have not seen."""
        if self._shared <= self._on_branch:
            return set()
        return {known.fingerprint for known in self.possible_matches(finding)} - self._on_branch

    def recognise(self, findings: Sequence[Finding]) -> list[Finding]:
        """Gives each finding a distinct fingerprint. A known defect gets its old one and any dismissal."""
        findings = list(map(self._with_occurrence, findings))
        pairs = [
            (self._preference(finding, found), _closeness(finding, found), -index, found.known.fingerprint)
            for index, finding in enumerate(findings)
            for found in self._candidates(finding)
            if _is_accepted(finding, found)
        ]
        given = {index: finding.fingerprint for index, finding in enumerate(findings) if finding.is_secret}
        taken = set(given.values())
        for *_, negated_index, earlier in sorted(pairs, reverse=True):
            if -negated_index not in given and earlier not in taken:
                given[-negated_index] = earlier
                taken.add(earlier)
        for index, finding in enumerate(findings):
            if index not in given:
                names = _new_fingerprints(finding)
                given[index] = next(n for n in names if n not in taken and n not in self._by_fingerprint)
                taken.add(given[index])
        return [self._named(finding, given[index]) for index, finding in enumerate(findings)]

    def identified_as(self, finding: Finding, recognised: Finding) -> Finding:
        """Gives a finding the identity that `recognise` found for it, and any dismissal that covers it."""
        placed = finding.model_copy(update={"occurrence": recognised.occurrence})
        return self._named(placed, recognised.fingerprint)

    def _named(self, finding: Finding, name: str) -> Finding:
        return finding.model_copy(update={"fingerprint": name, "dismissal": self._dismissal(finding, name)})

    def _with_occurrence(self, finding: Finding) -> Finding:
        if finding.is_secret or not finding.anchored or not finding.quote:
            return finding
        occurrence = self._matcher.source(finding.file).occurrence(finding)
        return finding.model_copy(update={"occurrence": occurrence})

    def _candidates(self, finding: Finding) -> Iterator[_Candidate]:
        if finding.is_secret:
            return
        same_text = self._by_code.get(squeeze(finding.quote or ""), ())
        elsewhere = (known for known in same_text if self._matcher.path(known) != finding.file)
        own = ""
        for known in (*self._by_file[finding.file].shortlist(finding), *elsewhere):
            same_branch = known.fingerprint in self._on_branch
            if not (match := self._matcher.match(finding, known, same_branch=same_branch)):
                continue
            # The fingerprint was made from these very words, though the finding has been reworded since.
            own = own or fingerprint(self._with_occurrence(finding))
            if known.fingerprint == own and not is_same_account(finding, known):
                match = MatchStrength.IDENTICAL
            yield _Candidate(match, known)

    def _preference(self, finding: Finding, found: _Candidate) -> tuple[bool, bool, bool]:
        """Ranks a match. A fingerprint that is known outside this branch beats the branch's own."""
        name, identical = found.known.fingerprint, found.match is MatchStrength.IDENTICAL
        shared = name in self._shared
        return (
            identical and shared,
            shared and name not in self._on_branch,
            identical or finding.same_as == name,
        )

    def _dismissal(self, finding: Finding, own: str) -> Dismissal | None:
        """Returns the dismissal that covers the finding. It lapses if the code changes or severity rises."""
        matched = (
            known
            for known in self._unnamed_dismissals
            if (match := self._matcher.match(finding, known)) is MatchStrength.IDENTICAL
            or (match is MatchStrength.LIKELY and finding.same_as in (None, known.fingerprint))
        )
        for known in itertools.chain(self._by_fingerprint.get(own, ()), matched):
            if not known.dismissal or not known.severity.at_least(finding.severity):
                continue
            if finding.is_secret or self._matcher.has_code_of(finding, known):
                return known.dismissal
        return None


def _is_accepted(finding: Finding, found: _Candidate) -> bool:
    match, known = found
    if match is MatchStrength.IDENTICAL or finding.same_as == known.fingerprint:
        return True
    # An earlier review matched the finding with this dismissal, perhaps on evidence that is missing here.
    if finding.dismissal and (finding.fingerprint, finding.dismissal) == (known.fingerprint, known.dismissal):
        return True
    return match is MatchStrength.LIKELY and not finding.same_as


def _closeness(finding: Finding, found: _Candidate) -> tuple[MatchStrength, bool, float, int]:
    match, known = found
    distance = abs(finding.span.start - known.span.start)
    return match, same_code(finding, known), likeness(finding, known), -distance


def _new_fingerprints(finding: Finding) -> Iterator[str]:
    yield fingerprint(finding)
    yield from (fingerprint(finding, finding.lines, number) for number in itertools.count())
