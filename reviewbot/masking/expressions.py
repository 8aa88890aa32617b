"""Finds the string literals in an expression, in the syntax that most languages share.

A parser would need whole files in known languages. This also reads quoted lines, templates, logs and prose.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from reviewbot.masking.patterns import LONGEST, any_of, one_word_of

_MOST_TOKENS = 80
_ANY_TEXT = rf"([^\n]{{0,{LONGEST}}}?)"
# An interpolation may hold quotes of its own, as in "#{env["A"]}" and "$(cat "$FILE")".
_NESTED = r'[$#]\{[^{}"\n]*+(?:"[^"\n]*+"[^{}"\n]*+)++\}|\$\([^()"\n]*+(?:"[^"\n]*+"[^()"\n]*+)++\)'
# The last group that each alternative matches is the content.
_QUOTED = any_of(
    rf"""(?P<triple>"{{3}}|'{{3}})\s*+{_ANY_TEXT}(?<!\s)\s*+(?P=triple)""",  # """text"""
    rf"""(?P<escaped>\\{{1,7}}["']){_ANY_TEXT}(?P=escaped)""",  # \"text\"
    rf'"((?:\\.|{_NESTED}|[^"\\\n]){{0,{LONGEST}}}+)"',  # "text"
    rf"'((?:\\.|''|[^'\\\n]){{0,{LONGEST}}}+)'",  # 'text'
    r"%[qQ]\(([^()\n]*+)\)",  # %q(text)
    rf"""(?P<quote>["'`]){_ANY_TEXT}(?P=quote)""",  # `text`, or 'C:\'
)
STRING = re.compile(rf"(?:[bruf]{{1,2}}#?|u8|[LN@$])?{_QUOTED.pattern}")
_TOKEN = re.compile(
    r"[ \t]*+(?:(?P<ignored>(?://|#|/\*).{0,200}|\\\n)"  # // A comment
    r"""|(?P<string>(?=(?:[bruf]{1,2}#?|u8|[LN@$])?\\{0,7}["'`]|%[qQ]))"""  # The start of a string
    r"|(?P<word>[\w$@]+(?:!(?!=))?)"  # name, or vec!
    r"|(?P<sign>[=!]==?|=>|\n|\S))"
)
# An apostrophe within a word is no quote.
_QUOTE = re.compile(r"""\\.|["`]|'(?:(?<![A-Za-z0-9]{2}')|(?![a-z]{1,2}\b))""")
_CONTINUED = re.compile(r"\s*(\|\||\?|:\s|\+|\.[A-Za-z]|or\b)")
_CONNECTIVES = {"or", "and", "if", "else", "as"}
_COMPARISONS = ("==", "===", "!=", "!==")
# These calls return their argument, or an encoding or a hash of it.
_WRAPPER = any_of(
    r"_T|_?(get_?)?bytes?|bytearray|(cf?)?str|text",  # []byte("…")
    r"(?!get)\w*string(literal|with\w+|ptr)?|(to_?)?ptr",  # aws.String("…")
    r"some|from\w*|of|new|const|valueof|trim|listof|arrayof|aslist|vec!",  # String::from("…")
    r"secret(str)?|secure\w*|sensitive",  # SecretStr("…")
    r"(en|de)code\w*|b64\w+|atob|btoa|\w*base64\w*",  # atob("…")
    r"\w*hash\w*|md5|sha\d*|b?crypt",  # md5("…")
    r"(unwrap_)?or_?(else\w*|default)?|getorelse|default\w*|coalesce",  # unwrap_or("…")
    flags=re.IGNORECASE,
)
_LOOKUP_WORD = one_word_of(
    """get env fetch config setting propert default lookup param option set put add append insert define
    header string str$ value var fill or$"""
)
# These calls take a name, and then a value for it or a default.
LOOKUP = re.compile(rf"(?i)^(?!.*(column|index|field|error|rule|message|text|trans)).*{_LOOKUP_WORD}")


class Literal(NamedTuple):
    start: int
    end: int
    # Whether the literal becomes the expression's value, unlike most arguments of a call.
    direct: bool = True
    # The index of the outermost comma-separated expression that holds the literal.
    position: int = 0


def content(match: re.Match[str]) -> tuple[int, int]:
    """The span of the last group that matched, which in a `STRING` lies between the quotes."""
    return match.span(match.lastindex or 0)


def unquoted(text: str, start: int, end: int) -> Literal:
    string = STRING.fullmatch(text, start, end)
    return Literal(*content(string)) if string else Literal(start, end)


def literals(text: str, start: int, end: int, *, arguments: bool = False) -> Iterator[Literal]:
    """The literals of the expression at `start`, or with `arguments`, of all up to the closing bracket."""
    state = _Expression(arguments)
    for _ in range(_MOST_TOKENS):
        if not (token := _TOKEN.match(text, start, end)):
            return
        start = token.end()
        if token.lastgroup == "string":
            if not (string := STRING.match(text, start, end)):
                return
            start = string.end()
            following = text[start : start + 4].lstrip()
            if state.is_value(following):
                yield Literal(*content(string), state.is_direct(following), state.position)
            state.advance('"', following)
        elif token["sign"] == "\n":
            if not (state.is_unfinished() or _CONTINUED.match(text, start, end)):
                return
        elif not token["ignored"]:
            if state.ends_at(token["word"], token["sign"]):
                return
            state.advance(token["word"] or token["sign"], text[start : start + 1])


@dataclass
class _Bracket:
    sign: str
    # The word before the bracket, if it opens a call or a subscript.
    callee: str
    argument: int = 0

    def passes_on(self) -> bool:
        """Whether the present argument can become the value of the call."""
        if self.sign != "(":
            return False
        if self.argument > 0:
            return bool(LOOKUP.search(self.callee))
        return not self.callee or bool(_WRAPPER.fullmatch(self.callee))


@dataclass
class _Expression:
    """What has been read of an expression, or of a list of arguments."""

    is_list: bool
    brackets: list[_Bracket] = field(default_factory=list)
    # The last token. Every string is noted as one double quote.
    previous: str = ""
    # The name of the keyword argument that is being read.
    keyword: str = ""
    position: int = 0
    after_operand: bool = False

    @property
    def is_enclosed(self) -> bool:
        return self.is_list or bool(self.brackets)

    def is_unfinished(self) -> bool:
        return self.is_enclosed or self.previous in ("", "+", "|", "?", ":", ".", "=")

    def is_value(self, following: str) -> bool:
        """Whether the next string is neither a key, nor a subscript, nor one side of a comparison."""
        starts_item = self.previous in ("{", ",", "[", "(") or (self.is_list and not self.previous)
        is_key = starts_item and following.startswith(("=>", ":"))
        is_subscript = self.brackets and self.brackets[-1].sign == "[" and self.brackets[-1].callee
        is_compared = self.previous in _COMPARISONS or following.startswith(_COMPARISONS)
        return not (is_key or is_subscript or is_compared)

    def is_direct(self, following: str) -> bool:
        if self.keyword:
            return self.keyword.lower().startswith(("default", "value", "fallback"))
        is_whole_block = self.previous == "{" and following.startswith("}")
        return is_whole_block or all(bracket.passes_on() for bracket in self.brackets)

    def ends_at(self, word: str | None, sign: str | None) -> bool:
        if word:
            return self.after_operand and not self.is_enclosed and word not in _CONNECTIVES
        if self.brackets:
            return sign == "\\"
        if sign == ",":
            return not self.is_list
        return sign in ("\\", ";", ")", "]", "}") or (self.after_operand and sign in ("<", ">"))

    def advance(self, token: str, following: str) -> None:
        if token in ("(", "[", "{"):
            is_call = re.search(r"[\w)\]!$]$", self.previous)
            self.brackets.append(_Bracket(token, self.previous if is_call else ""))
        elif token in (")", "]", "}"):
            self.brackets.pop()
        elif token == "," and self.brackets:
            self.brackets[-1].argument += 1
        elif token == ",":
            self.position += 1
        elif token in ("=", ":", "=>") and self.is_enclosed and self.previous.isidentifier():
            self.keyword = "" if following == ":" else self.previous
        if token in (")", "]", "}", ","):
            self.keyword = ""
        self.after_operand = token in ('"', ")", "}") or (token == "]" and self.previous != "[")
        self.previous = "" if token in _CONNECTIVES else token


def open_quote(line_start: str) -> str:
    """The quote of the string that is open after this start of a line, or nothing."""
    opened = ""
    for quote in _QUOTE.findall(line_start):
        if len(quote) == 1 and opened in ("", quote):
            opened = "" if opened else quote
    return opened
