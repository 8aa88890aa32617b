"""Untrusted text in GitHub-flavoured Markdown.

It keeps its inline code, fenced blocks and lists. Everything else reads as it was typed: no HTML,
image, link, heading, table, emphasis, mention or reference. `paragraphs`, `block` and `fence` belong
at the left margin, between blank lines; the rest fit within a line.
"""

import re
from collections.abc import Iterator
from itertools import count, groupby

from reviewbot.core.text import one_line, printable, show_path
from reviewbot.output import prose
from reviewbot.output.prose import TextRun

# Only these languages may label a fence, as GitHub acts on others, such as suggestion and mermaid.
_LANGUAGES = frozenset(
    re.findall(
        r"\S+",
        """bash c cc cjs console cpp cs csharp css dart diff dockerfile elixir ex go gradle graphql groovy h
        hcl hpp html ini java javascript js json jsx kotlin kt kts lua makefile mjs php proto py pyi python
        rb rs ruby rust scala scss sh shell sql svelte swift text tf toml ts tsx typescript vue xml yaml
        yml zsh""",
    )
)
# GitHub's parser has these limits on the backticks that open a code span and a fence.
_MAX_SPAN_DELIMITER, _MAX_FENCE = 80, 255

_BACKTICKS = re.compile("`+")
_PLAIN = re.compile("([A-Za-z0-9]+([ -][A-Za-z0-9]+)*)?")
_WORD = re.compile("[!-~]+")
# GitHub links these in the rendered text, where a backslash is already gone. Only code is exempt.
_LINKED = re.compile(r"@|#\d|gh-\d|//|www\.", re.IGNORECASE)
_SPECIAL = re.compile(
    r"""[`\[\]~]
    | \\(?![A-Za-z0-9])
    | &(?=\#?\w+;)
    | (?<![ ])\* | \*(?![ ])
    | (?<![^\W_])_ | _(?![^\W_])
    | \$(?![ ])
    | (?<![^ ])\#(?=\#*$)""",
    re.VERBOSE,
)
_TAG = re.compile("<(?![ =])")
_BLOCK_START = re.compile(r"^(\d{1,9}(?=[.)](?:\s|$))|(?=[#>+=|:-]))")


def paragraphs(text: str) -> str:
    """Escapes text of any length, keeping its paragraphs, lists and fenced code."""
    return "\n\n".join(
        "\n".join(map(_item, part.lines))
        if part.language is None
        else block("\n".join(part.lines), part.language)
        for part in prose.blocks(text)
    )


def inline(text: str) -> str:
    """Text on one line, for a heading, a list item or a sentence."""
    if _PLAIN.fullmatch(text) and not _LINKED.search(text):
        return text
    # A parser drops a byte order mark that opens the document, and then reads what follows as a block.
    line = one_line(text.replace("\ufeff", " "))
    pieces = (piece for span in prose.spans(line) for piece in _quote_links(span))
    parts = []
    # Two code spans that touch would read as one longer delimiter.
    for is_code, group in groupby((piece for piece in pieces if piece.text), lambda piece: piece.code):
        joined = "".join(piece.text for piece in group)
        parts.append(code(joined) if is_code else _TAG.sub("&lt;", _SPECIAL.sub(r"\\\g<0>", joined)))
    return _BLOCK_START.sub(r"\1\\", "".join(parts))


def code(text: str) -> str:
    """A path or a name as inline code."""
    text = show_path(text)
    taken = {len(run) for run in _BACKTICKS.findall(text)}
    length = next(length for length in count(1) if length not in taken)
    if length > _MAX_SPAN_DELIMITER:
        return code(text.replace("`", "\\x60"))
    ends = text[:1] + text[-1:]
    pad = " " if "`" in ends or (ends == "  " and text.strip(" ")) else ""
    return f"{'`' * length}{pad}{text}{pad}{'`' * length}" if text else ""


def cell(markdown: str) -> str:
    """Escapes the result of `inline` or `code` for use in a table cell."""
    return markdown.replace("|", "\\|")


def block(text: str, language: str = "") -> str:
    """Code to be read: control characters are spelled out, and the language can only colour it."""
    return fence(printable(text), language if language in _LANGUAGES else "")


def fence(text: str, info: str = "") -> str:
    """Code as it is, in a fence that it cannot close. `info` is trusted."""
    longest = max(map(len, _BACKTICKS.findall(text)), default=0)
    if longest >= _MAX_FENCE:
        text = re.sub(f"(?<![^\r\n])(?= *`{{{_MAX_FENCE}}})", "    ", text)
    marks = "`" * max(3, longest + 1)
    return f"{marks}{info}\n{text}\n{marks}"


def _item(line: str) -> str:
    marker = prose.LIST_ITEM.match(line)
    rest = inline(line[marker.end() :]) if marker else ""
    return f"{marker[1]} {rest}" if marker and rest else inline(line)


def _quote_links(span: TextRun) -> Iterator[TextRun]:
    """Addresses, mentions and references become code, without the punctuation around them."""
    position = 0
    if not span.code and _LINKED.search(span.text):
        for word in _WORD.finditer(span.text):
            if _LINKED.search(word[0]):
                start = word.end() - len(word[0].lstrip("(\"'"))
                end = word.start() + len(word[0].rstrip(".,;:!?\"'" + ("" if "(" in word[0][1:] else ")")))
                yield TextRun(span.text[position:start])
                yield TextRun(span.text[start:end], code=True)
                position = end
    yield TextRun(span.text[position:], span.code)
