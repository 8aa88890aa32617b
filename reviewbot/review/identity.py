"""Recognises a finding again, through rewording, moved lines, renames and rebases."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import IntEnum

from reviewbot.core.findings import Finding
from reviewbot.core.model import digest
from reviewbot.core.text import squeeze
from reviewbot.review.similarity import likeness, terms

# The comparator's answer that a finding is none of the earlier ones.
NO_MATCH = "none"
_DISTINCTIVE = 12
_NEAR_LINES = 10
# Two full accounts of one defect nearly always read this alike, and those of its neighbours seldom do.
_ONE_DEFECT = 0.27
_FULL_ACCOUNT = 16


class Kinship(IntEnum):
    NONE = 0
    # On the same code, but perhaps another defect. The comparator decides.
    NEAR = 1
    SAME = 2


def fingerprint(finding: Finding, *extra: object) -> str:
    code = squeeze(finding.quote or "") if finding.anchored and finding.quote else finding.title
    return digest(finding.file, finding.symbol, code, *extra)[:16]


def _candidates(finding: Finding, position: int) -> Iterator[str]:
    """Two defects can share their lines. The later one also takes its title into its fingerprint."""
    yield fingerprint(finding)
    yield fingerprint(finding, finding.title)
    yield from (fingerprint(finding, finding.title, number) for number in itertools.count(position))


class Memory:
    """Findings from before: earlier runs, the backlog, a pull request. Some carry a `dismissal`."""

    def __init__(
        self,
        known: Iterable[Finding],
        text_of: Callable[[str], str],
        renames: Mapping[str, str] | None = None,
    ) -> None:
        """`text_of` gives a file as it is now, empty if it is gone."""
        self._text_of = text_of
        self._squeezed: dict[str, str] = {}
        self._by_file: dict[str, list[Finding]] = {}
        self._by_code: dict[str, list[Finding]] = {}
        self._by_fingerprint: dict[str, list[Finding]] = {}
        for finding in known:
            if renames and finding.file in renames:
                finding = finding.model_copy(update={"file": renames[finding.file]})
            self._by_file.setdefault(finding.file, []).append(finding)
            self._by_code.setdefault(squeeze(finding.quote or ""), []).append(finding)
            self._by_fingerprint.setdefault(finding.fingerprint, []).append(finding)
        self._by_code.pop("", None)

    def dismissed_in(self, path: str) -> list[Finding]:
        return [
            known for known in self._by_file.get(path, ()) if known.dismissal and self._stands(known, path)
        ]

    def doubts(self, finding: Finding) -> list[Finding]:
        """The earlier findings that it may or may not be."""
        kin = list(self._kin(finding))
        if any(known.title == finding.title and kinship is Kinship.SAME for kinship, _, known in kin):
            return []
        return list(
            {known.fingerprint: known for _, _, known in sorted(kin, key=lambda k: -k[1])[:5]}.values()
        )

    def recognise(self, findings: Sequence[Finding]) -> list[Finding]:
        """Each with a fingerprint of its own, which is an earlier one's where it is that defect again."""
        pairs = [
            (closeness, index, known.fingerprint)
            for index, finding in enumerate(findings)
            for kinship, closeness, known in self._kin(finding)
            if finding.same_as == known.fingerprint
            or (kinship is Kinship.SAME and (not finding.same_as or known.title == finding.title))
        ]
        prints = {index: finding.fingerprint for index, finding in enumerate(findings) if finding.is_secret}
        taken = set(prints.values())
        for _, index, known_print in sorted(pairs, reverse=True):
            if index not in prints and known_print not in taken:
                prints[index] = known_print
                taken.add(known_print)
        for index, finding in enumerate(findings):
            if index not in prints:
                free = (
                    it
                    for it in _candidates(finding, index)
                    if it not in taken and it not in self._by_fingerprint
                )
                taken.add(prints.setdefault(index, next(free)))
        return [self._with_identity(finding, prints[index]) for index, finding in enumerate(findings)]

    def _with_identity(self, finding: Finding, own: str) -> Finding:
        covering = (
            known.dismissal
            for known in self._by_fingerprint.get(own, ())
            if known.dismissal and known.severity.at_least(finding.severity) and self._covers(known, finding)
        )
        return finding.model_copy(update={"fingerprint": own, "dismissal": next(covering, None)})

    def _covers(self, known: Finding, finding: Finding) -> bool:
        """A dismissal lapses with the code that it was about."""
        if finding.is_secret or not known.quote:
            return True
        return _shares_code(known, finding) if known.side == "old" else self._stands(known, finding.file)

    def _kin(self, finding: Finding) -> Iterator[tuple[Kinship, float, Finding]]:
        if finding.is_secret:
            return
        moved = (
            known
            for known in self._by_code.get(squeeze(finding.quote or ""), ())
            if known.file != finding.file and not self._stands(known, known.file)
        )
        for known in (*self._by_file.get(finding.file, ()), *moved):
            if known.is_secret or (known.rule and finding.rule and known.rule != finding.rule):
                continue
            alike = likeness(finding, known)
            if kinship := self._kinship(finding, known, alike):
                same_context = (
                    finding.snippet and known.snippet and finding.snippet.lines == known.snippet.lines
                )
                distance = abs(finding.span.start - known.span.start)
                yield (
                    kinship,
                    alike + _same_code(finding, known) + bool(same_context) / 10 - distance / 1e6,
                    known,
                )

    def _kinship(self, finding: Finding, known: Finding, alike: float) -> Kinship:
        name = last_name(known.symbol)
        same_symbol = name == last_name(finding.symbol) and (
            not known.quote or known.symbol == finding.symbol
        )
        renamed = not same_symbol and any(
            part not in self._text(finding.file) for part in (known.symbol or "").split(".")
        )
        same_place = same_symbol or renamed or self._gained_name(finding, known)
        if known.quote and finding.quote and same_place and _shares_code(finding, known):
            if _same_code(finding, known) and (_is_terse(finding) or _is_terse(known)):
                return Kinship.SAME if alike >= 0.12 or finding.category == known.category else Kinship.NEAR
            return Kinship.SAME if alike >= _ONE_DEFECT else Kinship.NEAR
        close = abs(finding.span.start - known.span.start) <= _NEAR_LINES
        if not known.quote:
            # Written by hand or by another tool: there is only its place and its words to go by.
            if alike >= (0.4 if (same_symbol and name) or close else 0.8):
                return Kinship.SAME
        elif same_symbol and (name or close) and alike >= 0.55 and not self._stands(known, finding.file):
            return Kinship.SAME  # Its lines were edited, and the defect is still there.
        return Kinship.NEAR if same_symbol and (name or close) and alike >= 0.1 else Kinship.NONE

    def _gained_name(self, finding: Finding, known: Finding) -> bool:
        """The very code, in a function that had no name then: 0.1.0 missed `module.exports = function f`."""
        if known.symbol and not (finding.symbol or "").endswith(f".{known.symbol}"):
            return False
        if known.lines and known.lines == finding.lines:
            return True
        text, quotes = self._text(finding.file), [squeeze(it.quote or "") for it in (finding, known)]
        overlap = max(map(text.find, quotes)) < min(text.find(it) + len(it) for it in quotes)
        return overlap and all(text.count(it) == 1 for it in quotes)

    def _stands(self, known: Finding, path: str) -> bool:
        return known.side == "old" or squeeze(known.quote or "") in self._text(path)

    def _text(self, path: str) -> str:
        if path not in self._squeezed:
            self._squeezed[path] = squeeze(self._text_of(path))
        return self._squeezed[path]


def last_name(symbol: str | None) -> str:
    return (symbol or "").partition("(")[0].rpartition(".")[2]


def _is_terse(finding: Finding) -> bool:
    """So few words that another account of the same defect may share none."""
    return len(terms(f"{finding.title} {finding.problem}")) < _FULL_ACCOUNT


def _same_code(a: Finding, b: Finding) -> bool:
    return bool(a.quote) and squeeze(a.quote or "") == squeeze(b.quote or "")


def _shares_code(a: Finding, b: Finding) -> bool:
    left, right = ({squeeze(line) for line in (f.quote or "").split("\n")} - {""} for f in (a, b))
    shared = left & right
    return _same_code(a, b) or shared in (left, right) or any(len(line) >= _DISTINCTIVE for line in shared)
