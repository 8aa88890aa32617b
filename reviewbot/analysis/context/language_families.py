"""How each language writes comments, strings and declarations.

Gathering context takes a few lines from each of hundreds of files. Parsing those would take seconds, so they
are read with these expressions and by their indentation.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from reviewbot.analysis.languages import language_of

Kind = Literal["function", "type", "value"]

# A string that never closes still matches, or the search would start again at each quote in it.
_DOUBLE = r'"(?:[^"\\\n]++|\\.)*+"?'
_SINGLE = r"'(?:[^'\\\n]++|\\.)*+'?"
_LONG_DOUBLE = r'"(?:[^"\\]++|\\.)*+"?'
_CHARACTER = r"'(?:[^'\\\n]|\\.\w*)'"
_SLASHES = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_TRIPLE = r'""".*?"""'
_REGEX_LITERAL = r"/(?<=[(=,: ]/)(?:[^/\\\n >]|\\.)(?:[^/\\\n]|\\.)*+/"
_C_COMMENTS_AND_STRINGS = f"{_SLASHES}|{_TRIPLE}|{_DOUBLE}|{_CHARACTER}"
_INTERPOLATION = re.compile(r"\{([^{}]*)\}")
_TEMPLATE_CODE = re.compile(r"\$\{([^{}]*)")
# The deep indentation keeps what follows a string inside its block.
_STRING_BREAK = "\n" + " " * 80

_NAME = r"(?P<name>\w+)"
_CONSTANT = r"(?P<name>_?[A-Z][A-Z0-9_]+)"
_MODIFIERS = (
    r"(?:(?:@\w+(?:\([^()]*\))?|pub(?:\([^()]*\))?|public|private|protected|internal|static|final|abstract"
    r"|export|default|declare|async|override|open|sealed|partial|readonly|unsafe|extern|const|data|inline"
    r"""|suspend|operator|infix|inner|value|enum|annotation|actual|expect|typedef|"[^"]*")\s+)*"""
)
_TYPE = (
    rf"{_MODIFIERS}(?:class|interface|enum|struct|union|trait|record|object|type|typealias)\s+"
    rf"(?:class\s+|struct\s+|[A-Z_]+\s+(?=[A-Z]))?{_NAME}\s*(?:$|[<({{:=]|extends|implements|final|where|permits)"
)
_STATEMENT = r"(?!(?:return|else|new|throw|await|yield|case|delete|goto|assert|using|if|do|co_\w+)\b)"
_TYPED = rf"(?=[\w<@]){_STATEMENT}(?:@\w+(?:\([^()]*\))?\s+)*(?:(?:[\w:.?\[\]]++|<[^()=;]*>)++[\s*&]++)+"
_NOT_KEYWORD = r"(?!(?:if|for|foreach|while|switch|catch|function|return|sizeof|await|super|async)\b)"
_SCRIPT_FUNCTION = r"(?:async\s*)?(?:function\b|(?:<.*>)?\((?:.*\).*=>|\s*\{?\s*$)|\w+\s*=>)"


@dataclass(frozen=True)
class LanguageFamily:
    """Languages whose files can call each other, such as Java and Kotlin.

    `declarations` are tried in order on a line without its indentation. `members` count only directly
    inside a type or an object, and in C at the margin, since elsewhere the same text is a call.
    """

    name: str
    comments_and_strings: str
    declarations: tuple[tuple[Kind, str], ...]
    members: tuple[tuple[Kind, str], ...] = ()
    # Whether `total()` can mean a method of the class around it.
    implicit_self: bool = False

    def code_of(self, text: str) -> str:
        """The text without comments and the contents of strings, on the same lines."""
        return re.sub(self.comments_and_strings, _blank, text, flags=re.DOTALL)

    def without_comments(self, text: str) -> str:
        """The text without comments but with its strings, on the same lines."""

        def kept(match: re.Match[str]) -> str:
            return _blank(match) if _is_comment(match[0]) else match[0]

        return re.sub(self.comments_and_strings, kept, text, flags=re.DOTALL)

    @cached_property
    def patterns(self) -> list[tuple[Kind, re.Pattern[str], bool]]:
        """Each kind with its expression, and whether it is for members only."""
        groups = ((self.declarations, False), (self.members, True))
        return [(kind, re.compile(pattern), only) for group, only in groups for kind, pattern in group]


def _is_comment(text: str) -> bool:
    return text.startswith(("#", "//", "/*"))


def _blank(match: re.Match[str]) -> str:
    """A comment leaves only its line breaks. A string also keeps its quotes and the code inside it."""
    text = match[0]
    if _is_comment(text):
        return "\n" * text.count("\n")
    if "{" in text and (text[0] == "`" or "#{" in text or match.string[match.start() - 1] in "f$"):
        braces = _TEMPLATE_CODE if text[0] == "`" else _INTERPOLATION
        return _STRING_BREAK.join(f'"{" ".join(braces.findall(line))}"' for line in text.split("\n"))
    return '""' + "\n" * (text.count("\n") - 1) + _STRING_BREAK + '""' if "\n" in text else '""'


_SCRIPT = LanguageFamily(
    "script",
    rf"{_SLASHES}|{_DOUBLE}|{_SINGLE}|`(?:[^`\\]++|\\.)*+`?|{_REGEX_LITERAL}",
    (
        ("function", rf"{_MODIFIERS}function\b[\s*]*{_NAME}"),
        ("type", _TYPE),
        ("function", rf"(?:export )?(?:const|let|var) {_NAME}\s*(?::[^=]*)?=\s*{_SCRIPT_FUNCTION}"),
        ("function", rf"(?:(?:module\.)?exports|(?P<owner>\w+)\.prototype)\.{_NAME}\s*="),
        ("value", rf"(?!.*= require\()(?:export )?(?:const|let|var) {_NAME}"),
    ),
    (
        ("function", rf"{_MODIFIERS}(?:[gs]et )?[*#]?{_NOT_KEYWORD}{_NAME}\??(?:<.*>)?\((?!.*(?<!\w)\);$)"),
        ("function", rf"{_MODIFIERS}#?{_NAME}\s*[=:]\s*{_SCRIPT_FUNCTION}"),
    ),
)
_JVM = LanguageFamily(
    "jvm",
    _C_COMMENTS_AND_STRINGS,
    (
        ("function", rf"{_MODIFIERS}fun\s+(?:<.*?>\s*)?(?:[\w.<>?, *]+\.)?{_NAME}\s*\("),
        ("type", _TYPE),
        ("value", rf"{_MODIFIERS}va[lr] {_NAME}"),
        ("function", rf"{_TYPED}{_NOT_KEYWORD}{_NAME}\s*\("),
        ("value", rf"{_TYPED}{_CONSTANT}\s*="),
    ),
    (("value", rf"{_CONSTANT}\s*(?:[,;(]|$)"),),
    implicit_self=True,
)
_C = LanguageFamily(
    "c",
    _C_COMMENTS_AND_STRINGS,
    (
        ("function", rf"#\s*define\s+{_NAME}\("),
        ("value", rf"#\s*define\s+{_NAME}"),
        ("type", _TYPE),
        ("function", rf"{_TYPED}(?:(?P<owner>\w+)(?:<[^()]*>)?::)*{_NOT_KEYWORD}{_NAME}\s*\("),
        ("function", r"(?P<owner>\w+)::(?P<name>~?(?P=owner))\("),
        ("value", rf"{_TYPED}(?P<name>[A-Z][A-Z0-9_]+|k[A-Z]\w+)(?:\[\w*\])?\s*="),
    ),
    # This matches a constructor, or a function whose result type stands on the line above.
    (("function", rf"(?![A-Z_0-9]+\(){_NOT_KEYWORD}{_NAME}\((?!.*;$)"),),
    implicit_self=True,
)
_FAMILIES = {
    "python": LanguageFamily(
        "python",
        rf"#[^\n]*|{_TRIPLE}|'''.*?'''|{_DOUBLE}|{_SINGLE}",
        (
            ("function", rf"(?:async )?def {_NAME}"),
            ("type", rf"class {_NAME}"),
            ("value", rf"{_NAME}(?:: [^=]+)? = "),
        ),
    ),
    "javascript": _SCRIPT,
    "typescript": _SCRIPT,
    "tsx": _SCRIPT,
    "go": LanguageFamily(
        "go",
        rf"{_SLASHES}|{_DOUBLE}|{_CHARACTER}|`[^`]*`",
        (
            ("function", rf"func (?:\((?:\w+ )?\*?(?P<owner>\w+)[^()]*\) )?{_NAME}"),
            ("type", rf"type {_NAME}"),
            ("value", rf"(?:const|var) {_NAME}"),
            ("value", rf"{_NAME}(?: +[\w.]+)? += "),
        ),
        (("function", rf"{_NAME}\("),),
    ),
    "java": _JVM,
    "kotlin": _JVM,
    "rust": LanguageFamily(
        "rust",
        rf'{_SLASHES}|r#".*?(?:"#|\Z)|{_LONG_DOUBLE}|{_CHARACTER}',
        (
            ("function", rf"(?:{_MODIFIERS}fn|macro_rules!) {_NAME}"),
            ("type", _TYPE),
            ("type", rf"(?:unsafe )?impl(?:<.*?>)? (?:.* for )?&?(?:\w+::)*{_NAME}"),
            ("value", rf"{_MODIFIERS}(?:const|static) {_CONSTANT}"),
        ),
    ),
    "ruby": LanguageFamily(
        "ruby",
        rf"#[^\n]*|<<[~-]['\"]?(?P<tag>[A-Z_]+).*?(?:\n *(?P=tag)\b|\Z)|{_DOUBLE}|{_SINGLE}",
        (
            ("function", rf"(?:\w+ )?def (?:self\.)?{_NAME}"),
            ("function", rf"scope :{_NAME}"),
            ("type", rf"(?:class|module) (?:\w+::)*{_NAME}"),
            ("value", rf"{_CONSTANT}\s*= "),
        ),
        implicit_self=True,
    ),
    "php": LanguageFamily(
        "php",
        rf"{_SLASHES}|#(?!\[)[^\n]*|{_DOUBLE}|{_SINGLE}",
        (
            ("function", rf"{_MODIFIERS}function &?{_NAME}"),
            ("type", _TYPE),
            ("value", rf"{_MODIFIERS}const (?:\w+ )?{_CONSTANT}"),
        ),
    ),
    "csharp": LanguageFamily(
        "csharp",
        rf'@"(?:[^"]|"")*+"|{_C_COMMENTS_AND_STRINGS}',
        (
            ("type", _TYPE),
            ("function", rf"{_TYPED}{_NOT_KEYWORD}{_NAME}(?:<[^()=]*>)?\s*\("),
            ("value", rf"(?=.*\b(?:const|static readonly) ){_TYPED}{_NAME}\s*="),
        ),
        (("function", rf"(?=public|internal|protected|private){_TYPED}{_NAME}\s*(?:$|\{{|=>)"),),
        implicit_self=True,
    ),
    "c": _C,
    "cpp": _C,
}


def family_of(path: str) -> LanguageFamily | None:
    return _SCRIPT if path.lower().endswith((".vue", ".svelte")) else _FAMILIES.get(language_of(path) or "")
