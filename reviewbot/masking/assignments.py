"""Follows each credential-like name in a text to the literals that are given to it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from reviewbot.masking.expressions import LONGEST, LOOKUP, STRING, Literal, content, literals, open_quote
from reviewbot.masking.formats import Format, format_of
from reviewbot.masking.names import KEYWORDS, Holds, held_by

_NAME_END = re.compile(rf"(?:{KEYWORDS})[\w.-]{{0,80}}+(?![\w./;-])", re.ASCII)
_NAME_START = re.compile(r"[\w.-]*", re.ASCII)
_CLOSING = r"""(?P<closing> \\*["'`] )? (?: [ ]?[\])] | !(?!=) | (?<=\])\[["':]\w+["']?\](?=[ ]=[ ]) )*"""
_TYPE = r"""
    \??: [ ]* [\w&'.<>\[\]|?* ]{1,40}? | [ ]+ (?:As[ ])? [\w\[\]*.]{2,20} (?:\(\w+\))? [ ] | \[\w*\] (?:[ ]PROGMEM)?
    | [ ]* \{[ ]*get;[^{}\n]{0,30}\}"""
_TYPED = re.compile(rf"(?x) (?:{_TYPE}) [ \t]* :?= (?![=>])")
_OPERATOR = re.compile(
    rf"""(?x) {_CLOSING} [ \t]* (?:
          (?P<assigns> (?:\|\||\?\??|:)?= (?![=>~]) | => | :(?!:) | <- | (?i:to)[ ](?=["']) )
        | (?P<flows> [=!]==? | -eq[ ] | \s*(?:\|\||\?\?|\?:) | or\b | \|[ ]*default[ (] | (?=\.(?:unwrap_or|or[A-Z_]|getOr))
                   | (?=\{{[ ]*["']) | \([^()\n]{{0,40}}\) [^\n(){{}}]{{0,30}}? (?: [{{:]\s*return[ ] | \{{(?=\s*(?:String::|")) | =>? (?=[ ]?["']) ) )
        | (?P<comma>,) | (?P<call>\() | (?P<tag>(?:(?!value=)[\w:]+="[^"\n]{{0,40}}"[ ]?){{0,3}}>) )?"""
)
# The value of a name that stands apart, as in a Kubernetes variable, a Terraform block or an XML element.
_VALUE_KEY = re.compile(
    r"""(?ix) (?: (?!\b(?:name|key|variable)["']?[ ]?[:= ]["' ]|\n\s*-[ ]|\n\n\S|/>) (?>"[^"\n]{0,200}"(?!:)|^\s*\{|[^{}();]) ){0,300}?
    ["']? (?: \b(?:env|parameter|plaintext_)?(?:value|default(?:_?value)?|secret_string) ["']? [ ]* (?:=>|[:=]) | (?P<tag><(?:[\w-]*value|string)>) )"""
)
_ELEMENT_TEXT = re.compile(r"\s*(?:<!\[CDATA\[(.{1,500}?)\]\]>|([^<\s][^<\n]{0,500}?))\s*</")
_NAME_IS_A_VALUE = re.compile(
    r"""(?i)(?:name|key|id|type|variable|env|envconfig)["']?\s*[:=>\s]\s*["']?(?:[\w.-]*[/:])*$|\(["']$|"[ ]"$"""
)
_IN_TAG = re.compile(r"<(\w+:)?$")
_CALLED_WITH = re.compile(r"""(\w*)(?:<\w+>)?[({ ]\s*(?:&?[\w.]+,\s*)?["':]$""")
_READS = re.compile(
    r"(?i)(.*\.)?_?(get|read|fetch|find|load|delete|remove|prompt|ask|require|generate|create|parse|access)"
)
_DEFINES = re.compile(r"(?im)(?:\bENV|define|\bset(?:env|x)?(?:[ ]-\w+)?|header)[ (]\s*$")
_COMPARED_LITERAL = re.compile(r"""["']([^"'\n]+)["'](?:\.[eE]quals\w*\(|[ ]?[=!]==?[ ]?)\$?$""")

_REST_OF_LINE = re.compile(
    rf"[ \t]*(?:&\w+[ ]|!!str[ ])?(\S[^\n]{{0,{LONGEST}}}?)(?:[ \t]+\#.*|[ \t]+\\|[ \t]*)$", re.MULTILINE
)
_CONTINUATION = re.compile(r"\\\n[ \t]*")
_BLOCK = re.compile(r"[ \t]*[|>][-+]?[ \t]*(?=\n)")
_BLOCK_LINE = re.compile(r"\n([ \t]+)(-[ ]+)?(?=\S)")
_SHELL_WORD = re.compile(
    rf"(?:\$\([^()\n]*\)|\$?\{{\{{.*?\}}\}}|(?![;|&]+(?:[a-z]+)?(?:\s|$))\S){{1,{LONGEST}}}"
)
_EMBEDDED_WORD = re.compile(
    rf"""(?:[$#]?\{{[^{{}}\n]*\}}\}}?|(?![;&,](?:[A-Za-z][\w ]*=|["'`\s]|$)|\\[nr"]|</)[^\s"'`]){{1,{LONGEST}}}"""
)
_CONNECTION_FIELD = re.compile(r"[\w!@#*-]+(?: [\w!@#*-]+)+(?=;[A-Z][\w ]*=)")
_LOOK_BACK = 80
# Further along a line, as in minified code, counting quotes no longer tells what is a string.
_LONG_LINE = 300


def assigned(text: str, lowered: str, path: str) -> Iterator[tuple[Holds, Literal]]:
    """Each literal, with what its name holds. `lowered` is the text in lower case."""
    form = format_of(path)
    reader = _Reader(text, form is not Format.PROGRAM, form is Format.CONFIGURATION)
    for match in _NAME_END.finditer(lowered):
        reversed_start = text[max(0, match.start() - _LOOK_BACK) : match.start()][::-1]
        start = match.start() - len(_NAME_START.match(reversed_start)[0])  # type: ignore[index]
        # A method that gives a default is no part of the name.
        name = re.split(r"(?=\.(?:unwrap_or|or[A-Z_]|getOr))", text[start : match.end()])[0]
        if (holds := held_by(name)) and not text.endswith("checksum/", 0, start):
            for literal in reader.given_to(name, start, holds):
                if literal.direct or holds is not Holds.ANYTHING:
                    yield holds, literal


@dataclass
class _Reader:
    text: str
    # Whether a value needs no quotes. In a program, a bare word is a variable.
    bare_words: bool
    # Whether a bare value runs to the end of its line, spaces included.
    bare_lines: bool

    def given_to(self, name: str, start: int, holds: Holds) -> Iterator[Literal]:
        text, end = self.text, start + len(name)
        before = text[max(0, start - _LOOK_BACK) : start]
        operator = _OPERATOR.match(text, end)
        assert operator  # Each of its parts is optional.
        is_quoted = bool(operator["closing"])
        line_start = text.rfind("\n", max(0, start - _LONG_LINE), start) + 1
        quote = "" if is_quoted or start - line_start > _LONG_LINE else open_quote(text[line_start:start])
        at, limit = operator.end(), self._end_of_string(end, quote)
        if not self.bare_words and (typed := _TYPED.match(text, end, limit)):
            yield from literals(text, typed.end(), limit)
        elif operator["assigns"]:
            yield from self._value(at, limit, before, in_string=bool(quote), is_quoted=is_quoted)
        elif operator["flows"] is not None:
            yield from literals(text, at, limit)
        elif operator["call"]:
            yield from self._arguments(at, limit, sets=not _READS.match(name))
        elif operator["comma"] and holds is not Holds.ANYTHING:
            call = _CALLED_WITH.search(before)
            is_pair = call and ")" not in operator[0] and (LOOKUP.search(call[1]) or "{" in call[0])
            pairs = bool(is_pair) or name.startswith("--")
            for literal in literals(text, at, limit, arguments=True):
                if literal.position == 0:
                    yield literal._replace(direct=pairs and literal.direct)
        elif operator["tag"] and (element := _ELEMENT_TEXT.match(text, at)):
            if _IN_TAG.search(before) or (is_quoted and _NAME_IS_A_VALUE.search(before)):
                yield Literal(*element.span(element.lastindex or 0), direct=True)
        elif text[at - 1] in " \t" and (not is_quoted or (name.startswith("-") and STRING.match(text, at))):
            yield from self._after_space(name, at, limit, before, in_string=bool(quote))
        if holds is not Holds.ANYTHING or is_quoted:
            if _NAME_IS_A_VALUE.search(before[-48:]) or before.endswith("<") or self._opens_mapping(end):
                yield from self._value_apart(operator.end("closing") if is_quoted else end)
            if compared := before.endswith(("(", " ", "=", "$")) and _COMPARED_LITERAL.search(before):
                offset = start - len(before)
                yield Literal(offset + compared.start(1), offset + compared.end(1), direct=True)

    def _end_of_string(self, start: int, quote: str) -> int:
        """Where the string that a name stands in ends, as the code after it gives the name nothing."""
        limit = min(len(self.text), start + 2 * LONGEST)
        closing = quote and re.compile(rf"(?<!\\){quote}|\n").search(self.text, start, limit)
        return closing.start() if closing else limit

    def _value(
        self, at: int, limit: int, before: str, *, in_string: bool, is_quoted: bool
    ) -> Iterator[Literal]:
        text = self.text
        first = at + len(text[at : at + 80]) - len(text[at : at + 80].lstrip(" \t"))
        if before.endswith("${") and (closing := text.find("}", at, limit)) > 0:
            yield Literal(at + text.startswith("-", at), closing, direct=text[at] != "?")
        elif STRING.match(text, first, limit) or not (self.bare_words or in_string):
            # In configuration, the next line is another setting.
            yield from literals(
                text, at, text.find("\n", at, limit) + 1 or limit if self.bare_words else limit
            )
            if first == at and not is_quoted and (word := _EMBEDDED_WORD.match(text, at, limit)):
                # A comment or a string of many lines may hold a setting.
                if re.fullmatch(r"[\w+/!@#%*^-]{8,}=*", word[0]):
                    yield Literal(*word.span(), direct=False)
        elif self.bare_lines and not in_string and not before.rpartition("\n")[2].strip(" \t-\"'#;"):
            yield from self._setting(at, len(before.rpartition("\n")[2]))
        elif text.startswith(("[", "("), first) and STRING.match(text, first + 1):
            yield from literals(text, at, limit)
        elif first == at and (field := _CONNECTION_FIELD.match(text, at, limit)):
            yield Literal(*field.span(), direct=True)
        elif first > at or not (in_string and text[at - 1] == ":"):
            starts_word = not in_string and text[first - 1] == "=" and before[-1:] not in (";", "?", "&")
            if word := (_SHELL_WORD if starts_word else _EMBEDDED_WORD).match(text, first, limit):
                # After a space, more words on the line make it a sentence.
                ends = not text[word.end() : min(limit, word.end() + 80)].partition("\n")[0].strip(" ,;}\\")
                yield Literal(*word.span(), direct=first == at or ends)

    def _setting(self, at: int, indentation: int) -> Iterator[Literal]:
        """The rest of a line of configuration, or the block or list of YAML below it."""
        text, block = self.text, _BLOCK.match(self.text, at)
        if not block and (rest := _REST_OF_LINE.match(text, at)):
            is_list = rest[1].startswith("[") and STRING.match(rest[1], 1)
            yield from literals(text, at, rest.end()) if is_list else [Literal(*rest.span(1), direct=True)]
            return
        at = block.end() if block else at
        while (line := _BLOCK_LINE.match(text, at)) and len(line[1]) > indentation - bool(line[2]):
            rest = _REST_OF_LINE.match(text, line.end())
            if not rest or re.match(r"[\w.-]+(:\s|:$|[ ]?=[^=])", rest[1]):
                return
            string = STRING.fullmatch(text, *rest.span(1))
            yield Literal(*(content(string) if string else rest.span(1)), direct=not line[2])
            at = rest.end()

    def _arguments(self, at: int, limit: int, *, sets: bool) -> Iterator[Literal]:
        """A setter's value comes last, after the user or the name that it is for."""
        found = list(literals(self.text, at, limit, arguments=True))
        for literal in found:
            yield literal._replace(direct=sets and literal.direct and literal.position == found[-1].position)

    def _after_space(
        self, name: str, at: int, limit: int, before: str, *, in_string: bool
    ) -> Iterator[Literal]:
        """A flag, a macro, a Dockerfile's variable, a directive, SQL, or a sentence."""
        text = self.text
        at += 3 * text.startswith("is ", at)
        if continued := _CONTINUATION.match(text, at):
            at = continued.end()
        if string := STRING.match(text, at, limit):
            # In a comment, backticks quote code, and "pass" is a verb.
            yield Literal(*content(string), direct=not string[0].endswith("`") and name != "pass")
        elif self.bare_words or in_string or name.startswith("--"):
            is_directive = self.bare_lines and not before.rpartition("\n")[2].strip()
            direct = name.startswith("-") or bool(_DEFINES.search(before)) or is_directive
            if (word := (_EMBEDDED_WORD if in_string else _SHELL_WORD).match(text, at, limit)) and not (
                re.fullmatch(r"-[a-z-]+|[<>|\\]+|\}.*", word[0])
            ):
                is_sentence = is_directive and text[word.end() : word.end() + 1] == " "
                yield Literal(*word.span(), direct=direct and not is_sentence)

    def _opens_mapping(self, end: int) -> bool:
        return self.bare_lines and self.text.startswith(":\n", end)

    def _value_apart(self, at: int) -> Iterator[Literal]:
        text = self.text
        if not (key := _VALUE_KEY.match(text[at : at + 600])):
            return
        at += key.end()
        if key["tag"]:
            if element := _ELEMENT_TEXT.match(text, at):
                yield Literal(*element.span(element.lastindex or 0), direct=True)
        else:
            yield from self._value(at, at + 2 * LONGEST, "", in_string=False, is_quoted=True)
