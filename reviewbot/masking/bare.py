"""Finds the end of a value that has no quotes, so that the code after it stays visible."""

import re
from collections.abc import Iterator

from reviewbot.masking.expressions import STRING, Literal, literals, unquoted
from reviewbot.masking.patterns import LONGEST, any_of

# People do leave these signs unquoted in passwords, so one ends a word only where a command can follow.
_NEXT_COMMAND = any_of(
    r"(?:;;?|\|\|?)(?:[a-z]{2,}+)?(?!\S)",  # ;reboot
    r"&&?(?:[a-z]{2,}+)?[ \t]|&&[a-z]{4,}+(?!\S)",  # &&make all
    r"[;|&<>]{1,2}[.~]?(?:/[a-z]{3}|[a-z]{3,}+\d*+[./][a-z]{2})",  # >/tmp/dump.sql
    r"""[;|&<>]{1,2}"?\$\{?[A-Z_]{4}""",  # >"$FILE"
)
_NEXT_FIELD = any_of(
    r"[;&,][A-Za-z][\w ]{0,40}=",  # ;User Id=
    r"""[;&,](?:["'`\s]|$)""",  # A separator before the end
    r'\\[nr"]|</',  # An escaped line end, or a closing tag
)
_SUBSTITUTION = r"\$\((?:[^()\n]|\((?:[^()\n]|\([^()\n]*+\))*+\))*+\)|\$?\{\{[^{}\n]*+\}\}"
SHELL_WORD = re.compile(rf"(?:{_SUBSTITUTION}|(?!{_NEXT_COMMAND.pattern})\S){{1,{LONGEST}}}+")
# A command may itself be inside a string, so an argument also ends at a quotation mark.
ARGUMENT = re.compile(rf"""(?:{_SUBSTITUTION}|(?!{_NEXT_COMMAND.pattern})[^\s"'])++""")
_FIELD_PART = rf"""(?:[$#]?\{{[^{{}}\n]*+\}}\}}?|(?!{_NEXT_FIELD.pattern})[^\s"'`])"""
# A field is a value within a string, a URL or a sentence.
FIELD = re.compile(rf"{_FIELD_PART}{{1,{LONGEST}}}+")
QUERY_FIELD = re.compile(rf"(?:(?!&[a-z_]{{3}}){_FIELD_PART}){{1,{LONGEST}}}+")
# This matches a word that is followed by an option, a script, a pipe or another command.
COMMAND_LINE = re.compile(r"\S (--?[a-z][a-z-]*+(?![^\s=])|\.?/[a-z]|(&&|\|\|?) \S)")

# A YAML anchor or tag may come before the value, and a comment or a continuation after it.
_REST_OF_LINE = re.compile(
    rf"[ \t]*+(?:&\w+ |!!str )?(\S(?:[ \t]*+(?!(?<=\s)(?:#|; |\\$))\S){{0,{LONGEST}}}+)", re.MULTILINE
)
_AFTER_STRING = re.compile(r"""(?:;|/?>|\]+)?,?(?!\S)|,["']""")
_BLOCK_START = re.compile(r"[ \t]*+[|>][-+]?[ \t]*(?=\n)")
_BLOCK_LINE = re.compile(r"\n(?P<indentation>[ \t]++)(?P<item>- +)?(?=\S)")
_NESTED_SETTING = re.compile(r"[\w.-]+(:\s|:$| ?=[^=])")
_HEADING = re.compile(r"(?m)^[ -]*+([\w-]++):[ |>+-]*+$")
_COMMAND_HEADINGS = ("run", "script", "command", "commands", "cmd", "cmds", "shell", "entrypoint")


def word(pattern: re.Pattern[str], text: str, start: int, limit: int) -> Literal | None:
    """The word at `start`, without the bracket that closes a subshell or a link around it."""
    if not (match := pattern.match(text, start, limit)):
        return None
    line = text[max(0, start - 200) : start].rpartition("\n")[2]
    is_enclosed = match[0].endswith(")") and "(" not in match[0] and line.count("(") > line.count(")")
    return Literal(start, match.end() - is_enclosed)


def is_command(text: str, at: int) -> bool:
    """Whether the line of configuration that goes on at `at` is run by a shell, as a step of a job is."""
    headings = _HEADING.findall(text, max(0, at - 1_000), at)
    rest = text[at : at + 200].partition("\n")[0].partition(" #")[0]
    return bool((headings and headings[-1].endswith(_COMMAND_HEADINGS)) or COMMAND_LINE.search(rest))


def setting(text: str, at: int, indentation: int) -> Iterator[Literal]:
    """The rest of a line of configuration, or the block or list of YAML below it."""
    if block := _BLOCK_START.match(text, at):
        yield from _lines_below(text, block.end(), indentation)
    elif not (rest := _REST_OF_LINE.match(text, at)):
        yield from _lines_below(text, at, indentation)
    elif _is_quoted(text, rest):
        yield from literals(text, rest.start(1), text.find("\n", at, at + LONGEST) + 1 or at + LONGEST)
    else:
        yield Literal(*rest.span(1))


def _is_quoted(text: str, rest: re.Match[str]) -> bool:
    """Whether a value is a string or a list of them, and does not merely start with a quote."""
    is_list = rest[1].startswith("[")
    string = STRING.match(text, rest.start(1) + is_list)
    if not string or string[0][0] not in "\"'`" or (is_list and not rest[1].endswith(("]", "],", ","))):
        return False
    return bool(_AFTER_STRING.match(text, string.end()))


def _lines_below(text: str, at: int, indentation: int) -> Iterator[Literal]:
    while line := _BLOCK_LINE.match(text, at):
        rest = _REST_OF_LINE.match(text, line.end())
        # The items of a list need not be indented further than its name.
        is_inside = len(line["indentation"]) + bool(line["item"]) > indentation
        if not rest or not is_inside or _NESTED_SETTING.match(rest[1]):
            return
        yield unquoted(text, *rest.span(1))._replace(direct=not line["item"])
        at = rest.end()
