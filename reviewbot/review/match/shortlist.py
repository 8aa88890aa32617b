"""Narrows a file's known findings to the few that `Matcher` could match with a new finding."""

from collections import defaultdict
from collections.abc import Hashable

from reviewbot.core.findings import Finding
from reviewbot.core.notebook import is_notebook
from reviewbot.core.text import MASK, squeeze
from reviewbot.review.locate.anchor import last_name
from reviewbot.review.match.matching import LONG_LINE, NEAR_LINES, UNQUOTED_ELSEWHERE
from reviewbot.review.match.similarity import terms

# The title is half of a likeness, so findings with less alike titles cannot reach `UNQUOTED_ELSEWHERE`.
_LEAST_TITLE_LIKENESS = 2 * UNQUOTED_ELSEWHERE - 1.01


class KnownInFile:
    """One file's known findings, indexed by their code, function and place."""

    def __init__(self) -> None:
        self.findings: list[Finding] = []
        # The values of these three are positions in `findings`.
        self._by_key: dict[Hashable, list[int]] = defaultdict(list)
        self._unindexed: list[int] = []
        self._unquoted_titles: list[tuple[int, frozenset[str]]] = []

    def add(self, known: Finding) -> None:
        position, quote = len(self.findings), known.quote or ""
        self.findings.append(known)
        is_stored_form = is_notebook(known.file) or "\r" in quote or len(quote) > LONG_LINE
        if is_stored_form or _defies_index(known):
            self._unindexed.append(position)
        if not quote:
            self._unquoted_titles.append((position, terms(known.title)))
        for key in (*_keys(known), known.span.start // NEAR_LINES):
            self._by_key[key].append(position)

    def shortlist(self, finding: Finding) -> list[Finding]:
        """Returns those that share code, a function or a place with it, or lack a quote and read like it."""
        if _defies_index(finding):
            return self.findings
        block, title = finding.span.start // NEAR_LINES, terms(finding.title)
        keys = (*_keys(finding), block - 1, block, block + 1)
        found = {position for key in keys for position in self._by_key.get(key, ())}
        needed = _LEAST_TITLE_LIKENESS**2 * len(title)
        alike = (at for at, other in self._unquoted_titles if len(title & other) ** 2 >= needed * len(other))
        return [self.findings[position] for position in sorted(found.union(self._unindexed, alike))]


def _keys(finding: Finding) -> set[tuple[str, str]]:
    quote = finding.quote or ""
    keys = {("code", squeeze(piece)) for piece in (quote, *quote.split("\n"))}
    return {key for key in (*keys, ("function", last_name(finding.symbol))) if key[1]}


def _defies_index(finding: Finding) -> bool:
    """Whether the quote is masked or blank, or the function has no name, so that keys would miss matches."""
    quote = finding.quote or ""
    return MASK in quote or quote.isspace() or bool(finding.symbol and not last_name(finding.symbol))
