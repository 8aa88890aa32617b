"""Places a finding in the code by its quote. A reviewer's line numbers only choose among the places."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import NamedTuple

from reviewbot.analysis.symbols import definition_at, symbol_at
from reviewbot.core import notebook
from reviewbot.core.change import Codebase, Side, SourceFile
from reviewbot.core.findings import Finding, Snippet, format_span
from reviewbot.core.text import MAX_LINE, show_path, squeeze
from reviewbot.review.locate.quotes import QuoteFinder, stretch_of

SNIPPET_MARGIN = 3
MAX_ANCHORED_LINES = 60
_SURROUNDING_LINES = 10
_MAX_QUOTE = 4 * MAX_LINE
# A shorter quote from a long line gets this many characters on each side, to make it distinctive.
_LEAST_QUOTE = 40


class Location(NamedTuple):
    """Line numbers in the old or the new version of a file."""

    side: Side
    span: range


def last_name(symbol: str | None) -> str:
    """Returns a function's own name, without its class or its parameters."""
    return (symbol or "").partition("(")[0].rpartition(".")[2]


def window_on(line: str, quote: str | None) -> range:
    """Returns the characters of a line that are shown. For a long line, they start just before the quote."""
    found = stretch_of(line, quote) if quote and len(line) > MAX_LINE else None
    start = max(0, found.start - _LEAST_QUOTE) if found else 0
    return range(start, min(len(line), start + MAX_LINE))


def _quote(code: str, claimed: str | None) -> str:
    """Returns the lines as a quote, or only the claimed stretch if one of them is very long."""
    is_long = any(len(line) > MAX_LINE for line in code.split("\n"))
    if not (found := stretch_of(code, claimed) if claimed and is_long else None):
        return code[:_MAX_QUOTE]
    margin = _LEAST_QUOTE if len(found) < _LEAST_QUOTE else 0
    return code[max(0, found.start - margin) : found.stop + margin][:_MAX_QUOTE]


class Locator:
    """Finds paths and quotes in the masked code of a change, and in the rest of its tree."""

    def __init__(self, changed: Mapping[str, SourceFile], codebase: Codebase, paths: Collection[str]) -> None:
        """`paths` are all the paths of the reviewed tree."""
        self.changed = changed
        self.codebase = codebase
        self.renames = {
            file.change.old_path: path for path, file in changed.items() if file.change.old_path != path
        }
        self._paths = paths
        self._spelled = self.renames | {show_path(path): path for path in changed}
        self._finders: dict[tuple[str, Side], QuoteFinder] = {}

    def resolve(self, written: str) -> str | None:
        """Returns the real path for one that a model wrote with a prefix, in full, or as before a rename."""
        for name in (written, written.strip().strip("`\"'").rstrip("0123456789-").removesuffix(":")):
            if path := self._known(name):
                return path
            if len(endings := [path for path in self.changed if path.endswith(f"/{name}")]) == 1:
                return endings[0]
            pieces = name.split("/")
            for start in range(1, len(pieces)):
                if path := self._known("/".join(pieces[start:])):
                    return path
        return None

    def _known(self, name: str) -> str | None:
        return name if name in self._paths else self._spelled.get(name)

    def finder(self, path: str, side: Side = "new") -> QuoteFinder:
        if (path, side) not in self._finders:
            file = self.changed.get(path)
            text = (file.new if side == "new" else file.old) if file else self.codebase.text(path)
            self._finders[path, side] = QuoteFinder(text or "")
        return self._finders[path, side]

    def text(self, path: str) -> str:
        """The masked text of a file in the reviewed tree, or "" if there is none."""
        return self.finder(path).text

    def anchor(self, finding: Finding) -> Finding:
        """Returns the finding with its real file, lines, quote, symbol and snippet, or else unanchored."""
        path = self.resolve(finding.file)
        locations = self._candidates(finding, path) if path else []
        if not path or not locations:
            whole_file = path in self.changed and not finding.quote and not finding.span
            return finding.model_copy(
                update={"file": path or finding.file, "anchored": whole_file, "snippet": None}
            )
        return self._at_best(finding, path, locations)

    def follow(self, finding: Finding) -> Finding | None:
        """Returns an earlier run's finding where its code stands now, or None if that code is gone."""
        if not finding.anchored or not finding.quote:
            return self.anchor(finding)
        path = self.renames.get(finding.file, finding.file)
        spans = self.finder(path, finding.side).exactly(self._as_read(path, finding.quote))
        found = (Location(finding.side, span) for span in spans)
        locations = [place for place in found if place.side == "new" or self._touched(path, place)]
        return self._at_best(finding, path, locations) if locations else None

    def _at_best(self, finding: Finding, path: str, locations: list[Location]) -> Finding:
        best = max(locations, key=partial(self._fit, finding, path)) if locations[1:] else locations[0]
        return self.at(finding, path, best)

    def at(self, finding: Finding, path: str, location: Location | None = None) -> Finding:
        """Returns the finding anchored at these lines, or else at the lines that it states."""
        location = location or Location(finding.side, finding.span)
        finder, span = self.finder(path, location.side), location.span[:MAX_ANCHORED_LINES]
        start = max(1, span.start - SNIPPET_MARGIN)
        quote = _quote(finder.at(span), finding.quote)
        around = finder.lines[start - 1 : span[-1] + SNIPPET_MARGIN]
        lines = [line[window.start : window.stop] for line in around for window in [window_on(line, quote)]]
        return finding.model_copy(
            update={
                "file": path,
                "side": location.side,
                "lines": format_span(span),
                "quote": quote if quote.strip() else None,
                "symbol": symbol_at(path, finder.text, span.start),
                "snippet": Snippet(start=start, lines=lines),
                "anchored": True,
            }
        )

    def surroundings(self, path: str, location: Location) -> str:
        """Returns the code that a ruling on these lines rests on: their definition, or the nearby lines."""
        finder, span = self.finder(path, location.side), location.span
        near = range(max(1, span.start - _SURROUNDING_LINES), span.stop + _SURROUNDING_LINES)
        return squeeze(finder.at(definition_at(path, finder.text, span.start) or near) + finder.at(span))

    def existed_at_base(self, finding: Finding) -> bool:
        """Whether the finding's code was there before the change."""
        file = self.changed.get(finding.file)
        if file is None:
            return True
        if finding.side == "old" or file.change.added.isdisjoint(finding.span):
            return file.change.status != "added"
        # Lines that the change only moved or re-indented are old code too.
        old, new = self.finder(finding.file, "old"), self.finder(finding.file)
        code = new.at(finding.span) if finding.anchored else finding.quote or ""  # A long quote was cut.
        return old.count(code) >= max(1, new.count(code))

    def _candidates(self, finding: Finding, path: str) -> list[Location]:
        new, old = self.finder(path), self.finder(path, "old")
        before = finding.recommendation_code.before if finding.recommendation_code else ""
        if quote := self._as_read(path, (finding.quote or "").strip() or before.strip()):
            for search in (QuoteFinder.unmarked, QuoteFinder.roughly):
                gone = [Location("old", span) for span in search(old, quote)] if path in self.changed else []
                locations = [Location("new", span) for span in search(new, quote)]
                if locations := locations + [location for location in gone if self._touched(path, location)]:
                    return locations
            if finding.quote:
                return []
        side: Side = "new" if new.lines else "old"
        count = len(self.finder(path, side).lines)
        if span := finding.span:
            within = range(max(1, span.start), min(span.stop, count + 1))
            return [Location(side, within)] if within else []
        edits = self.changed[path].change.edits if path in self.changed else ()
        return [
            Location("new", edit.new[:1]) if edit.new else Location("old", edit.old[:1]) for edit in edits
        ]

    def _as_read(self, path: str, quote: str) -> str:
        """Returns the quote, or the code in it if it quotes a notebook's JSON."""
        if not notebook.is_notebook(path) or self.finder(path).exactly(quote):
            return quote
        return notebook.as_code(quote)

    def _touched(self, path: str, location: Location) -> bool:
        if path not in self.changed:
            return False
        change = self.changed[path].change
        return not (change.added if location.side == "new" else change.removed).isdisjoint(location.span)

    def _fit(
        self, finding: Finding, path: str, location: Location
    ) -> tuple[bool, bool, bool, bool, int, bool]:
        """Ranks a candidate location for a finding. The highest is the best."""
        finder, span = self.finder(path, location.side), location.span
        start = max(1, span.start - SNIPPET_MARGIN)
        around = finder.lines[start - 1 : span[-1] + SNIPPET_MARGIN]
        symbol = last_name(symbol_at(path, finder.text, span.start))
        distance = abs(span.start - finding.span.start) if finding.span else 0
        touched = self._touched(path, location)
        return (
            bool(symbol) and symbol == last_name(finding.symbol),
            finding.snippet is not None and finding.snippet.lines == around,
            bool(finding.span) and distance == 0 and location.side == "new",
            touched,
            -distance,
            location.side == "new",
        )
