"""Finds the string literals in an expression, in the syntax that most languages share.

A parser would need whole files in known languages. This also reads quoted lines, templates, logs and prose.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

# No value is read further than this, which keeps the cost linear.
LONGEST = 4_000
_MOST_TOKENS = 80

_STRING = rf"""
      (?P<triple>"{{3}}|'{{3}}) \s* (?P<a>[^\n]{{1,{LONGEST}}}?) \s* (?P=triple)
    | (?P<escaped>\\+["']) (?P<b>[^\n]{{0,{LONGEST}}}?) (?P=escaped)
    | " (?P<c>(?: \\. | [$\#]\{{[^{{}}"\n]*+(?:"[^"\n]*+"[^{{}}"\n]*+)++\}} | \$\([^()"\n]*+(?:"[^"\n]*+"[^()"\n]*+)++\)
              | [^"\\\n] ){{0,{LONGEST}}}+) "
    | ' (?P<d>(?: \\. | '' | [^'\\\n] ){{0,{LONGEST}}}+) '
    | (?P<quote>["'`]) (?P<e>[^\n]{{0,{LONGEST}}}?) (?P=quote)
"""
STRING = re.compile(rf"(?x) (?:[bruf]{{1,2}}\#?|u8|[LN@$])? (?:{_STRING})")
_TOKEN = re.compile(
    rf"""(?x) [ \t]* (?: (?P<string>{STRING.pattern.removeprefix("(?x)")}) | (?P<word>[\w$@]+!?(?!=))
    | (?P<comment>(?://|\#|/\*)[^\n]{{0,200}}) | (?P<sign>[=!]==?|=>|\\\n|\n|\S) )"""
)
_QUOTE = re.compile(r"""\\.|["`]|(?<![A-Za-z0-9]{2})'|'(?![a-z]{1,2}\b)""")
_CONTINUED = re.compile(r"\s*(\|\||\?|:\s|\+|\.[A-Za-z]|or\b)")
_CONNECTIVES = {"or", "and", "if", "else", "as"}
# Calls that return their argument, or an encoding or a hash of it.
_WRAPPER = re.compile(
    r"(?i)_?(bytes?|bytearray|c?str|cfstr|(?!get)\w*string(literal|with\w+)?|from_?\w+|text|t|some|from|of|new|const|valueof|ptr|to_?ptr|stringptr|secret(str|string)?"
    r"|secure\w*|sensitive|(en|de)code\w*|b64\w+|atob|btoa|\w*base64\w*|get_?bytes|\w*hash\w*|md5|sha\d*|b?crypt|trim"
    r"|(unwrap_)?or_?(else\w*|default)?|getorelse|default\w*|coalesce|listof|arrayof|aslist|vec!)"
)
# `t("…")` and `_("…")` translate, while `_T("…")` is a C string.
_TRANSLATION = {"t", "_", "__"}
# Calls whose arguments are a name, and then a value for it or a default.
LOOKUP = re.compile(
    r"(?i)^(?!.*(column|index|field|error|rule|message|text|trans)).*(get|env|fetch|config|setting|propert|default|lookup|param|option|set|put|add|append|insert|define|header"
    r"|string|str$|value|var|fill|or$|ordefault)"
)


class Literal(NamedTuple):
    start: int
    end: int
    # Whether it becomes the expression's value. Otherwise it only takes part, as most arguments do.
    direct: bool
    # Which of the outermost comma-separated expressions it stands in.
    position: int = 0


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
        if not self.callee or (_WRAPPER.fullmatch(self.callee) and self.callee not in _TRANSLATION):
            return self.argument == 0 or bool(LOOKUP.search(self.callee))
        return self.argument > 0 and bool(LOOKUP.search(self.callee))


def content(string: re.Match[str]) -> tuple[int, int]:
    """The span between the quotes of a match of `STRING`."""
    return next(string.span(group) for group in "abcde" if string[group] is not None)


def literals(text: str, start: int, end: int, *, arguments: bool = False) -> Iterator[Literal]:
    """The literals of the expression at `start`, or with `arguments`, of all up to the closing bracket."""
    brackets: list[_Bracket] = []
    before, keyword, position, after_operand = "", "", 0, False
    for _ in range(_MOST_TOKENS):
        if not (token := _TOKEN.match(text, start, end)):
            return
        start, sign, word = token.end(), token["sign"], token["word"]
        if token["comment"] or sign == "\\\n":
            continue
        if sign == "\n":
            unfinished = before in ("", "+", "|", "?", ":", ".", "=", "or")
            if brackets or arguments or unfinished or _CONTINUED.match(text, start, end):
                continue
            return
        if token["string"]:
            following = text[start : start + 4].lstrip()
            is_key = following.startswith(("=>", ":")) and (
                before in ("{", ",", "[", "(") or (arguments and not before)
            )
            is_compared = before in ("==", "===", "!=", "!==") or following.startswith(("==", "!="))
            is_subscript = brackets and brackets[-1].sign == "[" and brackets[-1].callee
            if not (is_key or is_compared or is_subscript):
                if keyword:
                    direct = bool(re.match(r"(?i)default|value|fallback", keyword))
                else:
                    alone_in_braces = before == "{" and following.startswith("}")
                    direct = alone_in_braces or all(bracket.passes_on() for bracket in brackets)
                yield Literal(*content(token), direct, position)
        elif word:
            if after_operand and not brackets and not arguments and word not in _CONNECTIVES:
                return
        elif sign in "([{":
            brackets.append(_Bracket(sign, before if re.search(r"[\w)\]!$]$", before) else ""))
        elif sign in ")]}":
            if not brackets:
                return
            brackets.pop()
            keyword = ""
        elif sign == ",":
            keyword = ""
            if brackets:
                brackets[-1].argument += 1
            elif arguments:
                position += 1
            else:
                return
        elif sign in ("=", ":", "=>") and (brackets or arguments) and before.isidentifier():
            keyword = "" if text[start : start + 1] == ":" else before
        elif sign == "\\" or (not brackets and (sign == ";" or (after_operand and sign in ("<", ">")))):
            return
        after_operand = bool(token["string"]) or sign in (")", "}") or (sign == "]" and before != "[")
        before = "" if word in _CONNECTIVES else word or sign or '"'


def open_quote(before: str) -> str:
    """The quote of the string that is open after this start of a line, or nothing."""
    opened = ""
    for quote in _QUOTE.findall(before):
        if len(quote) == 1 and opened in ("", quote):
            opened = "" if opened else quote
    return opened
