"""Splits code into a few kinds of token, which a terminal or a page colours in its own way."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename, get_lexer_by_name
from pygments.token import Token, _TokenType
from pygments.util import ClassNotFound

Run = tuple[str, str]

# Some lexers take quadratic time on a long line, and colour adds nothing to minified code.
_MAX_LINE_LENGTH, _MAX_LINES = 300, 200
_KINDS = (
    (Token.Comment.Preproc, "keyword"),
    (Token.Comment, "comment"),
    (Token.Keyword.Constant, "constant"),
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.Literal.String, "string"),
    (Token.Literal.Number, "constant"),
    (Token.Name.Function, "name"),
    (Token.Name.Class, "name"),
    (Token.Name.Decorator, "name"),
    (Token.Name.Tag, "name"),
)


def highlight(lines: list[str], language: str) -> list[list[Run]]:
    """Each line as (kind, text) runs that add up to it. Plain text has the kind ""."""
    lexed = [line if len(line) <= _MAX_LINE_LENGTH else "" for line in lines[:_MAX_LINES]]
    lexer = _lexer(language)
    coloured = list(_runs(lexer, lexed)) if lexer else []
    coloured += [[]] * (len(lines) - len(coloured))
    # A lexer may drop or rewrite characters; the reader must see the code as it is.
    return [
        runs if "".join(text for _, text in runs) == line else [("", line)]
        for line, runs in zip(lines, coloured, strict=False)
    ]


def _runs(lexer: Lexer, lines: list[str]) -> Iterator[list[Run]]:
    line: list[Run] = []
    for kind, tokens in groupby(lexer.get_tokens("\n".join(lines) + "\n"), lambda token: _kind(token[0])):
        *ended, rest = "".join(text for _, text in tokens).split("\n")
        for text in ended:
            yield [*line, (kind, text)] if text else line
            line = []
        if rest:
            line.append((kind, rest))


@cache
def _kind(token: _TokenType) -> str:
    return next((kind for parent, kind in _KINDS if token[: len(parent)] == parent), "")


@cache
def _lexer(language: str) -> Lexer | None:
    # A snippet keeps its blank first lines, and starts inside PHP's tags.
    options = {"stripnl": False, "startinline": True}
    try:
        return get_lexer_by_name(language, **options)
    except ClassNotFound:
        found = find_lexer_class_for_filename(f"file.{language}")
        return found(**options) if found else None
