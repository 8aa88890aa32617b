"""Finds line numbers, code and signatures in a plan, which should say what and why, but not how."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from reviewbot.analysis.languages import language_of
from reviewbot.core.findings import Finding
from reviewbot.core.text import one_line, split_lines
from reviewbot.lead.documents.document import GateRule
from reviewbot.review.request import GateDocument

LINE_NUMBER = GateRule(
    "line-number",
    "a line number",
    "Any commit that adds a line above it makes the plan point at other code.",
    "Name the file and the function or behaviour instead.",
)
SNIPPET = GateRule(
    "code-snippet",
    "a code snippet",
    "The developer copies code that was never run, in place of working from the real code.",
    "Say in words what must happen and why. Mark a diagram as `text` or `mermaid`.",
)
SIGNATURE = GateRule(
    "function-signature",
    "a function signature",
    "The callers turn out to need other parameters, and the developer must break either them or the plan.",
    "Name the function, and say what it is responsible for.",
)
RULES = (LINE_NUMBER, SNIPPET, SIGNATURE)

_PICTURES = ("text", "txt", "plaintext", "mermaid")
_LONGEST_LINE = 5_000
_FILE_AND_LINE = re.compile(r"(?<![\w./:-])([\w./-]+\.\w+):\d+")
_LINE = re.compile(
    r"(?i:(?<![\w-])(?<!order )(?<!invoice )(?<!address )(?<!product )lines? #?\d+\b(?! at a time))"
    r"|#L\d+|\bL\d+-L?\d\d+|\d+ ?번째 ?(줄|라인)|\.[a-z]+`?의? ?\d+행"
)
# An indented block counts as code only if it has a statement, since prose may be indented too.
_STATEMENT = re.compile(r"(?m)[;{]\s*$|^\s*[\w.\[\]]+(?:\(| *[-+]?= )|^\s*(?:def|return|await) .*\(")
# A runtime with its version, or a host with its port, only looks like a file with a line number.
_NO_FILE = re.compile(r"(?i)(?:node|vue|next)\.js:|[^/]*:(?:443|8080|8443)$")
_SIGNATURE = re.compile(
    r"""(?x) \b(?:def|func|fn|fun|function)\ +(?:\([^()]*\)\ *)?\w+(?:<[^<>]*>)?
      \( (?: [^()]+\) | $ | \)\ *(?:[:{]|->) )
    | \bdef\ +\w+\(\)
    | \b\w+\([^()]*\)\ *(?:->|=>)\ *(?:None|bool|int|str|float|list|dict|void|[A-Z][a-z]\w*)\b
    | \b\w+\((?:[^()]*,\ *)?[a-z_]\w*\??:(?:\ +[a-z]|\ *[A-Z])[\w.]*\ *(?:[,=|<\[][^()]*)?\)
    | \b(?:public|private|protected|static|void)\ +(?:[\w<>\[\]]+\ +){0,2}\w+\(\w[\w<>\[\]*]*\ [^()]*\)""",
    re.ASCII,
)


def document(text: str, name: str, path: str) -> GateDocument:
    return GateDocument("plan", path, text, sorted(flaws(text), key=lambda flaw: flaw.span.start))


def flaws(text: str) -> Iterator[Finding]:
    lines, in_snippets = split_lines(text), set[int]()
    for token in MarkdownIt("commonmark").parse(text):
        is_picture = token.info.strip().lower() in _PICTURES
        is_code = token.type == "fence" or (token.type == "code_block" and _STATEMENT.search(token.content))
        if is_code and not is_picture and token.map:
            span = range(token.map[0] + 1, token.map[1] + 1)
            in_snippets.update(span)
            yield SNIPPET.broken("The plan holds a code snippet", span)
    for number, whole in enumerate(lines, 1):
        if number in in_snippets:
            continue
        line, span = whole[:_LONGEST_LINE], range(number, number + 1)
        in_files = (
            reference
            for reference in _FILE_AND_LINE.finditer(line)
            if _is_source(reference[1]) and not _NO_FILE.match(reference[0])
        )
        if match := next(in_files, None) or _LINE.search(line):
            yield LINE_NUMBER.broken(f"The plan names a line number: {one_line(match[0], 80)}", span)
        if match := _SIGNATURE.search(line):
            name = match[0].partition("(")[0]  # The parameters' defaults could hold a secret.
            yield SIGNATURE.broken(f"The plan gives a function signature: {one_line(name, 80)}(…)", span)


def _is_source(name: str) -> bool:
    """Whether the name is a source file's, and not a host's or a container image's."""
    in_folder = "/" in name and "." not in name.partition("/")[0][1:]
    return bool(language_of(name)) or in_folder or name.endswith((".sql", ".toml", ".vue", ".xml", ".ini"))
