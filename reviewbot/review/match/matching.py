"""Weighs the evidence that a finding is an earlier one again. Both its place and its words must agree."""

from collections.abc import Callable, Mapping
from enum import IntEnum

from reviewbot.analysis.symbols import outline
from reviewbot.core.findings import Finding
from reviewbot.core.notebook import as_code, is_notebook
from reviewbot.core.settings import RULES
from reviewbot.core.text import squeeze
from reviewbot.review.locate.anchor import last_name
from reviewbot.review.match.moves import Moves
from reviewbot.review.match.occurrences import (
    FileVersion,
    differs_only_by_masking,
    same_code,
    shared_neighbours,
    shares_code,
    stored_occurrence,
)
from reviewbot.review.match.similarity import likeness, problems_agree, reads_as_one_defect, same_words

NEAR_LINES = 10
LONG_LINE = 2_000
# The share of its neighbouring lines that code must keep to count as the same code without a ruling.
_SAME_SURROUNDINGS = 0.5
# Two findings in one function must be this similar for the comparator to be asked about them.
_WORTH_ASKING = 0.1
# Two findings must be this similar to be one defect if the earlier one's lines have been edited since.
_AFTER_AN_EDIT = 0.55
# Two findings must be this similar to be one defect if the earlier one quotes no code.
_UNQUOTED_NEARBY, UNQUOTED_ELSEWHERE = 0.4, 0.8


class MatchStrength(IntEnum):
    """How strong the evidence is that a finding repeats an earlier one."""

    NONE = 0
    # The match counts only if the comparator says that both findings are the same defect.
    POSSIBLE = 1
    # The match counts unless the comparator says that the findings are different defects.
    LIKELY = 2
    # The words, the code and the place are the same, so the comparator is not asked.
    IDENTICAL = 3


class Matcher:
    """Compares new findings with known ones, in the code as it is now.

    It is asked only about the pairs that `shortlist.py` picks, so a new way to match needs a key there.
    """

    def __init__(
        self, text_of: Callable[[str], str], renames: Mapping[str, str], moves: Moves | None
    ) -> None:
        self._text_of, self._renames, self._moves = text_of, renames, moves
        self._sources: dict[str, FileVersion] = {}

    def source(self, path: str) -> FileVersion:
        if path not in self._sources:
            self._sources[path] = FileVersion(path, self._text_of(path))
        return self._sources[path]

    def path(self, known: Finding) -> str:
        """Returns the path of the known finding's file after the change."""
        return self._renames.get(known.file, known.file)

    def match(self, finding: Finding, known: Finding, *, same_branch: bool = False) -> MatchStrength:
        if known.is_secret or (known.rule and finding.rule and known.rule != finding.rule):
            return MatchStrength.NONE
        known = self._as_read_today(known, finding)
        if shares_code(finding, known):
            place = self._match_place(finding, known)
            if place and not same_branch:
                place = min(place, self._match_surroundings(finding, known))
            return place and min(place, _match_words(finding, known))
        return (
            self._match_other_lines(finding, known)
            if self.path(known) == finding.file
            else MatchStrength.NONE
        )

    def has_code_of(self, finding: Finding, known: Finding) -> bool:
        """Whether the code that the known finding quotes is unchanged, and is this finding's code."""
        if not known.quote:
            return True
        known = self._as_read_today(known, finding)
        if known.side == "old":
            return shares_code(known, finding)
        source = self.source(finding.file)
        if not shares_code(known, finding):
            return bool(source.spans_in(finding.symbol, known.quote)) and known.symbol == finding.symbol
        return bool(source.copies(finding, known.quote))

    def _as_read_today(self, known: Finding, finding: Finding) -> Finding:
        """Returns the known finding with its quote as the current masking rules show it."""
        if not known.occurrence and finding.quote and self._quotes_stored_lines(known, finding.quote):
            return known.model_copy(
                update={"quote": finding.quote, "symbol": finding.symbol, "snippet": None}
            )
        if (
            known.quote
            and finding.quote
            and differs_only_by_masking(known.quote, finding.quote)
            and not self.source(self.path(known)).spans(known.quote)
        ):
            return known.model_copy(update={"quote": finding.quote})
        return known

    def _quotes_stored_lines(self, known: Finding, code: str) -> bool:
        """Whether `known` quotes stored lines that hold `code`, as release 0.2.0 did.

        That release quoted a notebook's JSON, lines that end in CR, and the whole of a long line.
        """
        quote = known.quote or ""
        if is_notebook(known.file):
            quote = as_code(quote)
        elif "\r" not in quote and len(quote) <= LONG_LINE:
            return False
        quote = quote.replace("\r", "\n")
        return squeeze(code) in squeeze(quote) and bool(self.source(self.path(known)).spans(quote))

    def _match_place(self, finding: Finding, known: Finding) -> MatchStrength:
        """Whether two findings that quote the same text are about the same piece of code."""
        if known.symbol != finding.symbol or self.path(known) != finding.file:
            moved = self._match_move(finding, known)
        else:
            moved = MatchStrength.IDENTICAL if known.file == finding.file else MatchStrength.LIKELY
        if known.side != finding.side:
            return min(moved, MatchStrength.POSSIBLE)
        return moved and min(moved, self._match_copy(finding, known))

    def _match_move(self, finding: Finding, known: Finding) -> MatchStrength:
        """Whether git shows that the code came to this file and function from the known finding's."""
        source = self.source(finding.file)
        span = source.span_of(finding)
        if not self._moves or not span or self.source(self.path(known)).spans_in(known.symbol, known.quote):
            return MatchStrength.NONE
        if known.symbol == finding.symbol and finding.file in self._moves.later_paths(known.file):
            return MatchStrength.LIKELY
        if not (move := self._moves.find(known, source, span)):
            return MatchStrength.NONE
        if move.renamed_function:
            return MatchStrength.LIKELY
        if last_name(known.symbol) != last_name(finding.symbol):
            return MatchStrength.POSSIBLE
        return (
            MatchStrength.LIKELY
            if finding.symbol or self._keeps_a_neighbour(finding, known)
            else MatchStrength.POSSIBLE
        )

    def _match_surroundings(self, finding: Finding, known: Finding) -> MatchStrength:
        """Rates a match by its neighbouring lines, as another branch may have the line in other code."""
        source, then = self.source(finding.file), stored_occurrence(known)
        span = source.span_of(finding)
        kept = source.kept_neighbours(then, span) if span and then and same_code(finding, known) else 1
        return (
            MatchStrength.IDENTICAL
            if kept == 1
            else MatchStrength.LIKELY
            if kept >= _SAME_SURROUNDINGS
            else MatchStrength.POSSIBLE
        )

    def _match_copy(self, finding: Finding, known: Finding) -> MatchStrength:
        """Whether the finding is on the copy of the code that the known finding was on."""
        source = self.source(finding.file)
        span, copies = source.span_of(finding), source.copies(finding, known.quote)
        if span and copies:
            if not (original := source.original(known, copies)):
                return MatchStrength.POSSIBLE
            if original.start >= span.stop or span.start >= original.stop:
                return MatchStrength.NONE
        # Only the neighbours can place code that was removed, or whose file shows no functions.
        if self._keeps_a_neighbour(finding, known):
            return MatchStrength.IDENTICAL
        has_functions = finding.symbol or outline(finding.file, source.finder.text)
        return MatchStrength.IDENTICAL if finding.side == "new" and has_functions else MatchStrength.POSSIBLE

    def _keeps_a_neighbour(self, finding: Finding, known: Finding) -> bool:
        """Whether a neighbouring line is the same as before, or there are no neighbours to compare."""
        then = stored_occurrence(known)
        if not then or not (then.before or then.after) or not same_code(finding, known):
            return True
        now = self.source(finding.file).occurrence(finding)
        return shared_neighbours(then, now.before, now.after) > 0

    def _match_other_lines(self, finding: Finding, known: Finding) -> MatchStrength:
        """Matches two findings in one file that have no quoted code in common."""
        name = last_name(known.symbol)
        same_symbol = known.symbol == finding.symbol if known.quote else name == last_name(finding.symbol)
        close = abs(finding.span.start - known.span.start) <= NEAR_LINES
        together = same_symbol and bool(name or close)
        if not together and (known.quote or (name and finding.symbol)):
            return MatchStrength.NONE
        alike = likeness(finding, known)
        if not known.quote:
            # A person or another tool wrote the known finding, so only place and words can be compared.
            if not finding.quote and same_symbol and close and same_words(finding, known):
                return MatchStrength.IDENTICAL
            likely = alike >= (_UNQUOTED_NEARBY if together or close else UNQUOTED_ELSEWHERE)
        else:
            copies = self.source(finding.file).spans_in(known.symbol, known.quote)
            if known.rule and finding.rule:
                # Text that was added to the line, such as a comment, leaves the old quote inside the new one.
                copies = [span for span in copies if span.start not in finding.span]
            stands = known.side == "old" or copies
            # A static rule's title names what it found, so different titles mean different defects.
            other_subject = known.rule and finding.rule and known.title != finding.title
            likely = alike >= _AFTER_AN_EDIT and not stands and not other_subject
        if likely:
            return MatchStrength.LIKELY if problems_agree(finding, known) else MatchStrength.POSSIBLE
        return MatchStrength.POSSIBLE if together and alike >= _WORTH_ASKING else MatchStrength.NONE


def is_same_account(a: Finding, b: Finding) -> bool:
    """Whether the words alone show that two findings on the same code are one defect."""
    return _match_words(a, b) >= MatchStrength.LIKELY


def _match_words(finding: Finding, known: Finding) -> MatchStrength:
    if same_words(finding, known):
        return MatchStrength.IDENTICAL
    # A static rule finds one kind of defect, whatever words a model or another release gave it.
    if finding.rule and finding.rule == known.rule and RULES in (*finding.agents, *known.agents):
        return MatchStrength.IDENTICAL if finding.title == known.title else MatchStrength.LIKELY
    return MatchStrength.LIKELY if reads_as_one_defect(finding, known) else MatchStrength.POSSIBLE
