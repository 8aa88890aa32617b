"""A file read as text: where it declares and uses a name, and how far a declaration reaches."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

from reviewbot.analysis.context.imports import ImportedName, imports_of
from reviewbot.analysis.context.language_families import Kind, family_of
from reviewbot.core.text import split_lines, squeeze

# Longer lines are data or minified code.
MAX_LINE = 400
MAX_DECORATORS = 12
_MAX_HEADER_LINES = 30

# This is narrower than `filetypes.is_test` on purpose. A test's definitions are never shown as context for
# other code, which would be wrong for a folder such as `ab_tests/` that ships.
_TEST = re.compile(
    r"(?i:(^|/)_*(tests?|specs?|e2e|mocks?)_*/|(^|/)(test_[^/]*|conftest\.py|tests?\.\w+)$"
    r"|[._-](test|tests|spec|unittest)\.\w+$)|[a-z](Tests?|IT|Test/.*)\.\w+$"
)
# Lines that carry a block on although they are indented no deeper than its first line.
_CONTINUES = re.compile(r"[)\]{}>]|(where|rescue|ensure|end)\b")
# Preprocessor lines and labels stand outside the indentation.
_OUTDENTED = re.compile(r"#\s*(if|el|endif|pragma|region|endregion|undef)|(?!try|else|finally|except)\w+:$")
_DECORATOR = re.compile(r"@|#\[|\[[A-Z]|template ?<")
_NO_INDENT = 1 << 20


@dataclass(frozen=True, eq=False)
class Declaration:
    """A function, type or value, and the line that declares it."""

    source: "ScannedFile"
    line: int
    name: str
    kind: Kind
    # The type that it is a member of, or empty.
    owner: str
    parent: "Declaration | None"
    # For what is declared inside a function: the first line of the block in which it is visible. Else 0.
    scope: int

    @property
    def label(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name

    @property
    def is_constructor(self) -> bool:
        names = ("__init__", "constructor", "__construct", "initialize", self.owner)
        return self.kind == "function" and bool(self.owner) and self.name in names

    @cached_property
    def lines(self) -> range:
        return self.source.block(self.line)

    @cached_property
    def header(self) -> str:
        """The signature, or a type's name with its bases."""
        code, last = self.source.code, self.line
        text = code[last]
        while last < self.lines[-1] and last < self.line + _MAX_HEADER_LINES:
            is_open = text.count("(") > text.count(")")
            if not is_open and not re.match(r"\s*(:|extends|implements)", code[last + 1]):
                break
            last += 1
            text += code[last]
        return text

    @property
    def signature(self) -> str:
        return squeeze(self.header).replace(",)", ")")

    @cached_property
    def bases(self) -> frozenset[str]:
        """The words that follow a type's name, or in Rust the trait that it implements."""
        words = re.findall(r"\b[A-Z]\w+", self.header) if self.kind == "type" else []
        return frozenset(words) - {self.name}

    @property
    def is_impl(self) -> bool:
        """Whether this is a Rust `impl` block, which adds to a type and does not define it."""
        return self.source.language == "rust" and bool(re.match(r"\s*(impl[ <]|unsafe impl)", self.header))

    @property
    def is_prototype(self) -> bool:
        """Whether this function has no body, like an interface's method, a C prototype or an overload."""
        if self.kind != "function":
            return False
        if self.source.language == "python":
            return self.source.code[self.lines[-1]].rstrip().endswith("...")
        if self.source.language == "go":
            return self.parent is not None
        return self.header.rstrip().endswith(";") and not re.search(r"=>|\{", self.header)


class ScannedFile:
    """A file read by patterns and indentation. Lines count from 1: `lines[0]` and `code[0]` are empty."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.stem = path.rpartition("/")[2].partition(".")[0]
        self.text = text
        self.family = family_of(path)
        self.language = self.family.name if self.family else ""
        self._declared: dict[int, Declaration | None] = {}
        self._by_name: dict[str, list[Declaration]] = {}
        self._openers: dict[int, int] = {}
        self._by_word: dict[str, list[int]] = {}

    @cached_property
    def is_test(self) -> bool:
        return _TEST.search(self.path) is not None

    @cached_property
    def lines(self) -> list[str]:
        return ["", *split_lines(self.text)]

    @cached_property
    def code_text(self) -> str:
        """The text with the same lines, but without comments and the contents of strings."""
        return self.family.code_of(self.text) if self.family else self.text

    @cached_property
    def code(self) -> list[str]:
        # Most lines have nothing to blank, and need no second copy.
        pairs = zip_longest(["", *self.code_text.split("\n")], self.lines, fillvalue="")
        return [line if line == code else code for code, line in pairs]

    @cached_property
    def _uncommented(self) -> list[str]:
        return ["", *(self.family.without_comments(self.text) if self.family else self.text).split("\n")]

    def statements(self, numbers: range) -> list[str]:
        """These lines without their comments. Those that have nothing else are left out."""
        return [line.rstrip() for line in self._uncommented[numbers.start : numbers.stop] if line.strip()]

    @cached_property
    def imports(self) -> dict[str, ImportedName]:
        return imports_of(self.path, self.text, self.language)

    @cached_property
    def star_imports(self) -> list[ImportedName]:
        return [imported for name, imported in self.imports.items() if name.startswith("*")]

    @cached_property
    def _indents(self) -> list[int]:
        return [len(line) - len(bare) if (bare := line.lstrip()) else _NO_INDENT for line in self.code]

    def size(self, numbers: Iterable[int]) -> int:
        return sum(len(self.lines[number].encode(errors="replace")) + 1 for number in numbers)

    def lines_with(self, word: str) -> list[int]:
        """The lines whose code holds a whole word."""
        if word not in self._by_word:
            text, numbers, number, counted = self.code_text if word in self.text else "", [], 1, 0
            for start in occurrences(text, word):
                number += text.count("\n", counted, start)
                counted = start
                numbers.append(number)
            self._by_word[word] = [n for n in dict.fromkeys(numbers) if len(self.lines[n]) <= MAX_LINE]
        return self._by_word[word]

    def declarations(self, name: str) -> list[Declaration]:
        if name not in self._by_name:
            numbers = self.lines_with(name) if self._may_declare(name) else []
            declared = filter(None, map(self.declared, numbers))
            self._by_name[name] = [found for found in declared if found.name == name]
        return self._by_name[name]

    def _may_declare(self, name: str) -> bool:
        """A quick check of the raw text, which saves blanking the comments and strings of most files."""
        text = self.text
        for start in occurrences(text, name):
            if text[start - 1 : start] == "." and self.language not in ("script", "ruby", "jvm"):
                continue
            line = text[text.rfind("\n", 0, start) + 1 : start + MAX_LINE].partition("\n")[0]
            if (matched := self._match_declaration(line)) and matched[1]["name"] == name:
                return True
        return False

    def _match_declaration(self, line: str) -> tuple[Kind, re.Match[str], bool] | None:
        if self.family and len(line := line.strip()) <= MAX_LINE:
            for kind, pattern, members_only in self.family.patterns:
                if match := pattern.match(line):
                    return kind, match, members_only
        return None

    def declared(self, number: int) -> Declaration | None:
        """What this line declares. Local variables do not count."""
        if number not in self._declared:
            self._declared[number] = self._declare(number)
        return self._declared[number]

    def _declare(self, number: int) -> Declaration | None:
        if not (matched := self._match_declaration(self.code[number])):
            return None
        kind, match, members_only = matched
        opener = self.opener(number)
        parent = self.enclosing(opener) if opener else None
        if parent and parent.line == opener and not parent.scope and _holds_members(parent):
            return Declaration(self, number, match["name"], kind, parent.name, parent, 0)
        # In a script, an indented block that is no class or object is a callback.
        in_callback = opener and self.language == "script"
        in_body = in_callback or (parent and (parent.kind != "type" or parent.scope))
        if (members_only and (opener or self.language != "c")) or (in_body and kind == "value"):
            return None
        if in_body and self.language in ("c", "csharp") and self.code[number].rstrip().endswith((";", ",")):
            return None
        owner = match.groupdict().get("owner") or (parent.name if parent and not in_body else "")
        scope = (parent.line if parent and self.language == "python" else opener) if in_body else 0
        return Declaration(self, number, match["name"], kind, owner, parent, scope)

    def enclosing(self, number: int) -> Declaration | None:
        """The innermost declaration that holds a line."""
        return self.declared(number) or next(filter(None, map(self.declared, self.openers(number))), None)

    def openers(self, number: int) -> Iterator[int]:
        """The first line of each block around a line, innermost first."""
        while number := self.opener(number):
            yield number

    def opener(self, number: int) -> int:
        """The first line of the innermost block around a line, or 0."""
        if number not in self._openers:
            self._openers[number] = self._find_opener(number)
        return self._openers[number]

    def _find_opener(self, number: int) -> int:
        indents, code = self._indents, self.code
        depth = indents[number] + bool(_CONTINUES.match(code[number].lstrip()))
        for above in range(number - 1, 0, -1) if depth else ():
            is_known_sibling = indents[above] == depth and above in self._openers
            if (indents[above] >= depth and not is_known_sibling) or _OUTDENTED.match(
                bare := code[above].strip()
            ):
                continue
            if not _CONTINUES.match(bare):
                return self._openers[above] if is_known_sibling else above
            depth = min(depth, indents[above] + 1)
        return 0

    def block(self, number: int) -> range:
        """A line with its decorators and all that is indented under it."""
        indents, code = self._indents, self.code
        depth, first, last = indents[number], number, number
        for below in range(number + 1, len(self.lines)):
            if indents[below] > depth:
                last = below if indents[below] != _NO_INDENT else last
            elif not _OUTDENTED.match(bare := code[below].strip()):
                if indents[below] < depth or not _CONTINUES.match(bare):
                    break
                last = below
        while number - first < MAX_DECORATORS and indents[first - 1] == depth:
            if not _DECORATOR.match(code[first - 1].lstrip()):
                break
            first -= 1
        return range(first, last + 1)


def _holds_members(holder: Declaration) -> bool:
    """Whether it is a type or an object such as `const api = {`, unlike `const page = load(() => {`."""
    if holder.kind == "value" and holder.source.language == "script":
        return re.search(r"[=(] ?\{\s*$", holder.source.code[holder.line]) is not None
    return holder.kind == "type"


def occurrences(text: str, word: str) -> Iterator[int]:
    """Where a whole word starts. Far quicker than compiling an expression for each word."""
    start = text.find(word) if word else -1
    while start >= 0:
        end = start + len(word)
        edges = text[start - 1 : start] + text[end : end + 1]
        if "_" not in edges and not edges[:1].isalnum() and not edges[1:].isalnum():
            yield start
        start = text.find(word, end)
