"""Follows each credential-like name in a text to the literals that are given to it."""

import re
from collections.abc import Iterator

from reviewbot.masking import bare
from reviewbot.masking.expressions import LOOKUP, STRING, Literal, content, literals, open_quote
from reviewbot.masking.formats import Format, format_of, runs_backticks
from reviewbot.masking.names import KEYWORDS, ValueKind, held_by
from reviewbot.masking.patterns import LONGEST, any_of

_NAME_END = re.compile(rf"(?:{KEYWORDS})[\w.-]{{0,80}}+(?![\w./;-])", re.ASCII)
_NAME_PART = re.compile(r"[\w.-]+", re.ASCII)
_DEFAULT_METHOD = re.compile(r"\.(?:unwrap_or|or[A-Z_]|getOr)")

# These patterns match what follows a name.
_CLOSER = any_of(
    r" ?[\])]|!(?!=)",  # env["PASSWORD"]!
    r"""(?<=\])\[["':]\w+["']?\](?= = )""",  # config["password"]["db"] =
)
_ASSIGNS = any_of(
    r"(?:\|\||\?\??|:)?=(?![=>~])|=>|<-",  # =, ||=, ?= and :=
    r":\*\*(?= )|:(?!:)",  # password: and **Password:**
    r"""(?i:to) (?=["'])""",  # SET password TO '…'
)
_RETURNS = r"""(?:[{:]\s*+return |\{(?=\s*+(?:String::|"))|=>?(?= ?["']))"""
_FLOWS = any_of(
    r"[=!]==?|-eq ",  # password == "…"
    r"\s*+(?:\|\||\?\?|\?:)|or\b",  # env.PASSWORD || "…"
    rf"\| *default[ (]|(?={_DEFAULT_METHOD.pattern})",  # password | default("…")
    r"""(?=\{ *["'])""",  # fetch("PASSWORD") { "…" }
    r'\w+ +`[^`\n]{0,80}?default:(?=")',  # Password string `default:"…"`
    rf"\([^()\n]{{0,40}}\)[^\n(){{}}]{{0,30}}?{_RETURNS}",  # password() { return "…" }
)
_TAG_END = r'(?:(?!value=)[\w:]++="[^"\n]{0,40}" ?){0,3}>'
_OPERATOR = re.compile(
    rf"""(?P<quote>\\{{0,7}}["'`])?{_CLOSER.pattern}{{0,9}}[ \t]*+(?:(?P<assigns>{_ASSIGNS.pattern})"""
    rf"|(?P<flows>{_FLOWS.pattern})|(?P<comma>,)|(?P<call>\()|(?P<tag>{_TAG_END}))?"
)
# Outside programs, a value may itself start with a sign that would make this another operator.
_TIGHT_ASSIGNMENT = re.compile(r"""=[=>~](?!\s|["'][^"'\n]*+["'](?![^\s,;)}]))""")
_TYPE = any_of(
    r"\??: *+[\w&'.<>\[\]|?* ]{1,40}?",  # password: str
    r" ++(?:As )?[\w\[\]*.]{2,20}(?:\(\w+\))? ",  # password string
    r"\[\w*\](?: PROGMEM)?",  # password[]
    r" *+\{ *get;[^{}\n]{0,30}\}",  # Password { get; set; }
)
_TYPED_ASSIGNMENT = re.compile(rf"{_TYPE.pattern}[ \t]*+:?=(?![=>])")
_NEXT_ENTRY = r"""\b(?:name|key|variable)["']? ?[:= ]["' ]|\n\s*+-[ ]|\n\n\S|/>"""
_OTHER_FIELDS = rf'(?:(?!{_NEXT_ENTRY})(?>"[^"\n]{{0,200}}"(?!:)|^\s*\{{|[^{{}}();])){{0,300}}?'
_VALUE_KEY = any_of(
    r"""\b(?:env|parameter|plaintext_)?value["']? *(?:=>|[:=])""",  # value: …
    r"""\b(?:env)?(?:default(?:_?value)?|secret_string)["']? *(?:=>|[:=])""",  # default = …
    r"(?P<tag><(?:[\w-]*value|string)>)",  # <value>…</value>
)
_VALUE_APART = re.compile(rf"""(?i){_OTHER_FIELDS}["']?{_VALUE_KEY.pattern}""")
_ELEMENT_TEXT = re.compile(r"\s*+(?:<!\[CDATA\[(.{1,500}?)\]\]>|([^<\s][^<\n]{0,500}?))\s*+</")
_CONNECTION_FIELD = re.compile(r"[\w!@#*-]++(?: [\w!@#*-]++)++(?=;[A-Z][\w ]*=)")
_UNQUOTED = re.compile(r"""[\w+/!@#%*^-]{8,500}+={0,2}(?=[;&,]?(?:["'`\s]|$)|[;&,]\w++=)""")
_FILLER = re.compile(r"(?:is |\| |\\\n[ \t]*)?")
_NO_ARGUMENT = re.compile(r"-[a-z-]+|[<>|\\]+|\}.*")

# These patterns match what precedes a name.
_NAME_IS_A_VALUE = any_of(
    r"""(?:name|key|id|type|variable|env|envconfig)["']?[:=>\s]++["']?(?:[\w.-]*+[/:])*+$""",  # name: …
    r"""\(["']$|" "$""",  # option("…"), or resource "secret" "…"
    flags=re.IGNORECASE,
)
_LITERAL_BEFORE = any_of(
    r"""["']([^"'\n]++)["'](?:\.[eE]quals\w*\(| ?[=!]==? ?)\$?$""",  # "…".equals(password)
    r"""value"?[:=] ?"([^"\n]++)",?\s++"?(?:name|key)"?[:=] ?"$""",  # value="…" key="password"
)
_OPEN_TAG = re.compile(r"<(\w+:)?$")
_OPEN_CALL = re.compile(r"""(?<!\w)(\w*+)(?:<\w+>)?[({ ]\s*+(?:&?[\w.]++,\s*+)?["':]$""")
_DEFINES = re.compile(r"(?im)(?:\bENV|define|\bset(?:env|x)?(?: -\w+)?|header)[ (]\s*$")
_EARLIER_TARGETS = re.compile(r"\s*+(?:var )?(?:[\w.]++, )++")
_BINDING = (" :", " [", " (", "v-model:", "v-bind:")
_READING_VERBS = "get|read|fetch|find|load|delete|remove|prompt|ask|require|generate|create|parse|access"
_READS = re.compile(rf"(?i)(.*\.)?_?({_READING_VERBS})")
_LOOK_BACK = 80
# Further along a line, as in minified code, counting quotes no longer tells what is a string.
_LONG_LINE = 300


def assigned(text: str, lowered: str, path: str) -> Iterator[tuple[ValueKind, Literal]]:
    """Each literal, with what its name holds. `lowered` is the text in lower case."""
    form, has_commands, read_up_to = format_of(path, text), runs_backticks(path), 0
    for start, name in _names(text, lowered):
        if start < read_up_to or not (holds := held_by(name)) or text.endswith("checksum/", 0, start):
            continue
        for literal in _Mention(text, form, name, start, holds).literals():
            is_command = (
                has_commands and text[literal.start - 1] == "`" and not text.endswith("ENV ", 0, start)
            )
            if (literal.direct or holds is not ValueKind.ANYTHING) and not is_command:
                yield holds, literal
            # A long word is not read again for each name that stands in it.
            if literal.end - literal.start > _LONG_LINE and text[literal.start - 1] in "=:":
                read_up_to = literal.end


def _names(text: str, lowered: str) -> Iterator[tuple[int, str]]:
    for match in _NAME_END.finditer(lowered):
        head = _NAME_PART.match(text[max(0, match.start() - _LOOK_BACK) : match.start()][::-1])
        start = match.start() - (head.end() if head else 0)
        method = _DEFAULT_METHOD.search(text, start, match.end())
        yield start, text[start : method.start() if method else match.end()]


class _Mention:
    """One place where a name stands. Each method reads one way to give that name a value."""

    def __init__(self, text: str, form: Format, name: str, start: int, holds: ValueKind) -> None:
        self.text, self.form, self.name, self.holds = text, form, name, holds
        self.start, self.end = start, start + len(name)
        self.before = text[max(0, start - _LOOK_BACK) : start]
        # This is the part of the line before the name.
        self.line = text[max(0, start - _LONG_LINE) : start].rpartition("\n")[2]
        operator = _OPERATOR.match(text, self.end)
        assert operator  # The pattern always matches, as each of its parts is optional.
        self.operator, self.is_quoted = operator, bool(operator["quote"])
        # This is the quotation mark of a longer string around the name. No value follows that string.
        self.quote = "" if self.is_quoted or len(self.line) == _LONG_LINE else open_quote(self.line)
        self.limit = min(len(text), self.end + 2 * LONGEST)
        if self.quote and (closing := re.compile(rf"(?<!\\){self.quote}|\n").search(text, start, self.limit)):
            self.limit = closing.start()

    def literals(self) -> Iterator[Literal]:
        yield from self._after_operator(self.operator.end())
        if self.holds is ValueKind.ANYTHING and not self.is_quoted:
            return
        opens_mapping = self.form is Format.CONFIGURATION and self.text.startswith(":\n", self.end)
        if opens_mapping or self.before.endswith("<") or _NAME_IS_A_VALUE.search(self.before[-48:]):
            yield from self._apart(self.end + len(self.operator["quote"] or ""))
        if earlier := _LITERAL_BEFORE.search(self.text, self.start - len(self.before), self.start):
            yield Literal(*content(earlier))

    def _after_operator(self, at: int) -> Iterator[Literal]:
        text, kind = self.text, self.operator.lastgroup
        if self.form is Format.PROGRAM and (typed := _TYPED_ASSIGNMENT.match(text, self.end, self.limit)):
            yield from literals(text, typed.end(), self.limit)
        elif self.form is not Format.PROGRAM and _TIGHT_ASSIGNMENT.match(text, self.end):
            yield from self._assigned(self.end + 1)
        elif self.line == "ENV " and text.startswith(" ", self.end):
            yield from bare.setting(text, self.end, 0)
        elif kind == "assigns":
            yield from self._assigned(at)
        elif kind == "flows":
            yield from literals(text, at, self.limit)
        elif kind == "call":
            yield from self._set_by_call(at)
        elif kind == "comma" and self.holds is not ValueKind.ANYTHING:
            yield from self._next_argument(at)
        elif kind == "tag":
            if _OPEN_TAG.search(self.before) or (self.is_quoted and _NAME_IS_A_VALUE.search(self.before)):
                yield from self._element_text(at)
        elif text[at - 1] in " \t" and (not self.is_quoted or self.name.startswith("-")):
            yield from self._after_space(at)

    def _assigned(self, at: int) -> Iterator[Literal]:
        text = self.text
        if self.before.endswith("${") and (closing := text.find("}", at, self.limit)) > 0:
            # After `:?` comes a message, and after `:+` what is used if the variable is set.
            yield Literal(at + text.startswith("-", at), closing, direct=text[at] not in "?+")
        elif self.form is Format.PROGRAM and self.before.endswith(_BINDING) and text[at - 1 : at + 1] == '="':
            # A bound attribute of Vue or Angular holds an expression.
            yield from literals(text, at + 1, text.find('"', at + 1, self.limit))
        elif text.startswith(" ", at) and "=" in self.operator[0] and _EARLIER_TARGETS.fullmatch(self.line):
            values = list(literals(text, at, self._line_end(at), arguments=True))
            yield from [value for value in values if value.position == self.line.count(",")] or values
        else:
            yield from self._value(at, self.line)

    def _value(self, at: int, line: str) -> Iterator[Literal]:
        """Yields the literals of the value that starts at `at`. `line` is the text before the value's key."""
        text, is_program = self.text, self.form is Format.PROGRAM
        first = at + len(start := text[at : at + 80]) - len(start.lstrip(" \t"))
        is_setting = self.form is Format.CONFIGURATION and not self.quote and not line.strip(" \t-\"'#;")
        is_string = STRING.match(text, first + text.startswith(("[", "("), first), self.limit)
        if is_setting and not (first == at and text[at - 1] == "=" and bare.is_command(text, at)):
            yield from bare.setting(text, at, len(line))
        elif is_string:
            yield from literals(text, at, self.limit if is_program else self._line_end(at))
        elif is_program and not self.quote:
            yield from literals(text, at, self.limit)
            yield from self._in_comment(at, first)
        elif first == at and (field := _CONNECTION_FIELD.match(text, at, self.limit)):
            yield Literal(*field.span())
        elif first > at or not (self.quote and text[at - 1] == ":"):
            yield from self._bare_word(at, first)

    def _bare_word(self, at: int, first: int) -> Iterator[Literal]:
        text, previous = self.text, self.before[-1:]
        is_shell = not self.quote and text[first - 1] == "=" and previous != ";"
        pattern = bare.QUERY_FIELD if previous in ("?", "&") else bare.SHELL_WORD if is_shell else bare.FIELD
        if word := bare.word(pattern, text, first, self.limit):
            rest = text[word.end : self._line_end(word.end)]
            # After a space, more words on the line make it a sentence.
            is_sentence = rest.strip(" ,;}\\\n") and not (rest.startswith(",") and "{" in self.line)
            yield word._replace(direct=first == at or not is_sentence)

    def _in_comment(self, at: int, first: int) -> Iterator[Literal]:
        """Yields a value without quotes, which a comment or a string of many lines may hold."""
        is_comment = self.line.lstrip().startswith(("#", "//", "* ", "-- "))
        word = (is_comment or first == at) and not self.is_quoted and _UNQUOTED.match(self.text, first)
        if word:
            yield Literal(*word.span(), direct=False)

    def _set_by_call(self, at: int) -> Iterator[Literal]:
        """Yields a call's literals. A setter's value is its last argument, after any user or name."""
        found = list(literals(self.text, at, self.limit, arguments=True))
        for literal in found:
            is_set = literal.position == found[-1].position and not _READS.match(self.name)
            yield literal._replace(direct=literal.direct and is_set)

    def _next_argument(self, at: int) -> Iterator[Literal]:
        """Yields the next argument's literals. They are the name's value in `put("password", "…")`."""
        for literal in literals(self.text, at, self.limit, arguments=True):
            if literal.position > 0:
                return
            call = ")" not in self.operator[0] and _OPEN_CALL.search(self.before)
            is_pair = self.name.startswith("--") or (call and (LOOKUP.search(call[1]) or "{" in call[0]))
            yield literal._replace(direct=literal.direct and bool(is_pair))

    def _after_space(self, at: int) -> Iterator[Literal]:
        """Yields the value after a flag, macro, Dockerfile variable, directive, or name in SQL or prose."""
        text, name = self.text, self.name
        at = filler.end() if (filler := _FILLER.match(text, at)) else at
        if string := STRING.match(text, at, self.limit):
            # In a comment, backticks quote code, and "pass" is a verb.
            yield Literal(*content(string), direct=not string[0].endswith("`") and name != "pass")
        elif not self.is_quoted and (self.form is not Format.PROGRAM or self.quote or name.startswith("--")):
            word = bare.word(bare.FIELD if self.quote else bare.SHELL_WORD, text, at, self.limit)
            if word and not _NO_ARGUMENT.fullmatch(text, at, word.end):
                starts_line = self.form is Format.CONFIGURATION and not self.line.strip()
                is_defined = name.startswith("-") or bool(_DEFINES.search(self.before))
                yield word._replace(direct=not text.startswith(" ", word.end) if starts_line else is_defined)

    def _apart(self, at: int) -> Iterator[Literal]:
        """Yields a value that has a key of its own, as in a Kubernetes variable, Terraform or XML."""
        if key := _VALUE_APART.match(self.text[at : at + 600]):
            self.quote, self.limit = "", at + 2 * LONGEST
            at += key.end()
            yield from self._element_text(at) if key["tag"] else self._value(at, "")

    def _element_text(self, at: int) -> Iterator[Literal]:
        if element := _ELEMENT_TEXT.match(self.text, at):
            yield Literal(*content(element))

    def _line_end(self, at: int) -> int:
        return self.text.find("\n", at, self.limit) + 1 or self.limit
