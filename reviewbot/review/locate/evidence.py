"""Checks the code that an agent quotes to refute a finding."""

import re

from reviewbot.analysis.languages import language_of
from reviewbot.analysis.syntax import MAX_PARSED_CHARACTERS, parse
from reviewbot.core.model import digest
from reviewbot.core.text import squeeze
from reviewbot.review.locate.anchor import Location, Locator
from reviewbot.review.locate.quotes import QuoteFinder

_MANIFEST = (
    r"(?!(.*/)?docs?/)(.*/)?requirements/"
    r"|(.*/)?((dev|test|prod|docs?|lint|ci|build)[-_])?(requirements|constraints|cmakelists)[^/]*$"
)
_PROSE = re.compile(rf"(?i)\.(md|mdx|rst|adoc)$|^(?!{_MANIFEST}).*\.txt$")
_COMMENT = re.compile(r"(?ms)/\*.*?\*/|<!--.*?-->|(?:^|(?<=\s))(?:#|//|--\s|;)[^\n]*")
_LEAST_CODE = 5


def evidence(locator: Locator, file: str | None, quote: str | None, accused: str) -> str | None:
    """Returns a digest of the code around the quote, or None if it is missing, trivial or a comment.

    `accused` is the finding's file. Prose can refute a finding about that prose, and nothing else.
    """
    path = locator.resolve(file or accused)
    if not path or not quote or (_PROSE.search(path) and path != accused):
        return None
    finder = locator.finder(path)
    for span in finder.unmarked(quote) or finder.roughly(quote):
        code = finder if _PROSE.search(path) else QuoteFinder(_without_comments(path, finder.text))
        lines = [squeeze(line) for line in code.at(span).split("\n")]
        wanted = squeeze(quote)
        # The evidence is the quote's whole lines of code, or else the quote as a piece of one line.
        quoted = "".join(line for line in lines if line in wanted) or (
            wanted if wanted in "".join(lines) else ""
        )
        if len(re.sub(r"\W", "", quoted)) >= _LEAST_CODE:
            return digest(locator.surroundings(path, Location("new", span)))
    return None


def _without_comments(path: str, text: str) -> str:
    """Blanks out comments and docstrings, and keeps every line's number."""
    language = language_of(path)
    if language is None or len(text) > MAX_PARSED_CHARACTERS:
        return _COMMENT.sub(lambda match: "\n" * match[0].count("\n"), text)
    pieces, position, pending = [], 0, [parse(text, language)]
    while pending:
        node = pending.pop()
        children = node.children()
        statement = node.kind() == "expression_statement" and children and children[0].kind() == "string"
        if "comment" in node.kind() or statement:
            start, end = node.range().start.index, node.range().end.index
            pieces += [text[position:start], "\n" * text.count("\n", start, end)]
            position = end
        else:
            pending += reversed(children)
    return "".join([*pieces, text[position:]])
