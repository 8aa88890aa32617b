"""Tells code from data within a value: interpolations, references, patterns and commands stay visible."""

import re

from reviewbot.core.text import MASK, PLACEHOLDER
from reviewbot.masking.bare import COMMAND_LINE
from reviewbot.masking.patterns import any_of, one_word_of
from reviewbot.masking.shapes import Shape, reads_as_words, shape_of

_BRACES = r"\{(?:[^{}]|\{[^{}]*+\})*+\}"
_INTERPOLATION = any_of(
    PLACEHOLDER.pattern,  # What was masked before
    r"\$?\{\{(?:[^{}]|\{[^{}]*+\})*+\}\}|\{%[^%]*+%\}",  # {{ name }}
    rf"(?:[$#%]|\$__\w++){_BRACES}",  # ${name}
    r"\$\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)|`[^`\s]*+\s[^`]*+`",  # $(command)
    r"\{(?:[A-Z]\w++ |\$[a-z]++(?:\[|->))[^{}]*+\}",  # {Binding Name} or {$user->name}
    r"\[\[[\w .:-]++\]\]|\(\([\w./-]++\)\)",  # ((name))
    r"<%[^%]*+%>|<\?[^?]*+\?>",  # <%= name %>
    r"\\\([^()]*+\)",  # \(name)
)
# After these openings of a string, the syntax leaves no doubt that braces hold code.
_TEMPLATE_OPENINGS = ('f"', "f'", '$"')
_TEMPLATE_FIELD = re.compile(rf"{PLACEHOLDER.pattern}|{_BRACES}")
_VARIABLE = r"[A-Z][A-Z0-9_]{2,}|(?:[a-z_]|(?:[A-Z][a-z]++){2})[A-Za-z_]*+"
# Where a field captures a name, it counts only if that name reads as words.
_FORMAT_FIELD = any_of(
    r"""\{([A-Za-z_$][\w.$>\[\]'"()-]{2,}+(?:[:!]\w++)?)\}|\{[0-9a-z]{0,2}\}""",  # {name} or {0}
    r"%\((\w++)\)[sdr]|%[0-9.*]*+[sdv](?![A-Za-z0-9])",  # %(name)s or %s
    r"%([A-Z_][A-Z0-9_]{2,}+|[a-z_][a-z.][\w.():]*+)%",  # %NAME%
    rf"(?<![A-Za-z0-9])\$(?:env:)?({_VARIABLE})\b(?:(?:->|\.)[A-Za-z_]++)*+",  # $name
    r"(?<![A-Za-z0-9])\$[0-9](?![A-Za-z0-9])|\\[nrt]",  # $1 or \n
    r"<([\w .-]{3,}+)>|@([a-z.]{3,}+|[A-Z_]{3,}+)@|__([A-Z_]{3,40})__",  # <name>, @name@ or __NAME__
)
_PLAIN_FIELD = re.compile(r"[^A-Z]*|\W++[A-Za-z_][\w.]*+(\W*|:[-=?].*)")  # ${a[0]} or ${s3Pw}
_WORD = re.compile(r"[A-Za-z][a-z]{3}|[A-Z]{4}")
_SEPARATORS = re.compile(r"[_.:/@-]+")
_PUNCTUATION = re.compile(r"[\s_.:/=,;@&?!|'\"()-]+")
_KEYWORD = one_word_of(
    r"""true false null none nil undefined yes off auto default enabled disabled required optional nullable
    always never string text number integer object function boolean bytes hidden include omit same-origin
    inherit read write basic bearer digest plain bcrypt unset empty todo masked hashed encrypted filtered
    latin-?1 ascii (sha|md|utf|base|hs|rs|es|aes|argon|pbkdf|oauth)-?\d+[a-z]{0,3}"""
)
_CODE = any_of(
    rf"\s*+(?i:{_KEYWORD})\s*",  # required
    r"sha\d+[-:/].{40,}|\d{4}-\d\d-\d\d.*",  # A checksum or a date
    r"(npm|workspace):.*|([a-z/@-]+@[~^]?|[~^<>=]++ ?|\d++\.)\d++\.[\dx][\w.-]*",  # ^9.0.2
    r"\d{1,8} ?(ms|[smhd]|px|r?em|[kmg]i?b)|#[0-9a-fA-F]{6}|(\\u?[0-9a-f]{4})+",  # 30s, #ff0000 or \f084
    r"(?=.{12}|.*(!@#|#\$%))[^\w\s]{8,}+_?[^\w\s]*",  # The symbols that a password may be made from
    r"[a-z][a-z+.-]+://.*|--[a-z][a-z-]+(=.*)?",  # A URL or an option
    r"(arn|vault|ssm|env|file|classpath|ref\+\w+|secretsmanager|urn|projects)[:/][\w/].*",  # vault:db/main
    r"!([A-Z][a-z][A-Za-z]*+|[a-z_]++) .*|@Microsoft\.KeyVault\(.*",  # !Ref Name
    r"-----(BEGIN|END)[A-Z -]*",  # The first line of a key
    r"""["']?\s*+[+.,%)]\s.*\s[+.,(]\s*+["']?|"?\+[a-z]+(\.\w+)*\+"?|\.\$[a-z]+\.""",  # " + name + "
    r"(\$[a-z]++){2,}+|\$[A-Z][A-Z_]++/[a-z]*",  # $a$b or $HOME/x
    r"[a-z_][a-z\d_.]{2,}+\([a-z\d_.:, ]*+\)[,;]?",  # md5(pw1)
)
_REGULAR_EXPRESSION = any_of(
    r"\[\^[^\]]{0,40}\\[sw][^\]]{0,40}\]|\[\^?(a-[zf]|A-[ZF]|0-9|\\[wds][^\]]{0,9}\][+*{])",  # [a-z]
    r"\(\?([=!:]\.\*|P?<\w++>|i\))",  # (?=.*x)
    r"[.\])]\{\d++,\d*\}|^[\^(\\].{0,40}\\[wdsS][+*{].{0,40}[\\$)]",  # .{8,} or ^\w+$
)
# A value that matches these patterns is code only if it also reads as words.
_WORDED_CODE = any_of(
    r"(~|\.{1,2}|[A-Z]:)?([/\\]++([\w.:*-]*|\{\w+\}|<[\w:]+>))++",  # /run/secrets/db
    r"[\w.-]++(/[\w.-]++)+/?|[\w-]++\.(pem|key|txt|json|ya?ml|p12|jks|crt|html)",  # certs/db.pem
    r"[a-z_]++(:[\w,./-]+)?([|,][a-z_]++([:=][^|\s]++)?)++|m(in|ax):\d+",  # required|min:8
    r"[a-z_]{2,}+(\.[A-Za-z_]\w*+)+|[a-z_/]{3,}#[a-z_]{3,}",  # user.password or users#reset
    r"[A-Za-z_][\w.:]{2,}+(\(.*\)|\[.*\])[,;]?",  # read(name)
    r"[A-Z][a-z]++(\\{1,2}[A-Z]\w++){2,}",  # App\Rules\Strong
    r"[#.][a-z][a-z_-]+|<\|?[a-z].*>|\[[\w ,.-]*\]|\[[a-z]\w++\(.*\]",  # #field, <input> or [a, b]
    r"[A-Z][A-Z0-9]+(_[A-Z0-9]+)+",  # DB_PASSWORD
    r"([*&:!]|&&)[a-z_][a-z_./-]*|@[a-z]+[/_-][\w./-]+",  # *alias, :symbol or @scope/name
)
_UNLIKE_CODE = any_of(
    r"[A-Za-z]\d{4}",  # Word.Word2024
    r"(?<![A-Za-z])[A-Z]{2}[a-z]|[a-z][A-Z](?![A-Za-z0-9(])",  # XBei.d or is.OwjyZ
    r"^(?!.*[a-z]{2}).*/",  # F9KYLGM27/x
)
_SHORTEST = 4
_SHORTEST_PART = 8


def literal_parts(value: str, opening: str) -> list[tuple[int, int]]:
    """The stretches of a value that are not code: all of it, none, or those between its interpolations."""
    if len(value) < _SHORTEST or _is_code(value) or _is_format_string(value):
        return []
    is_template = opening in _TEMPLATE_OPENINGS
    matches = (_TEMPLATE_FIELD if is_template else _INTERPOLATION).finditer(value)
    fields = [field for field in matches if is_template or _is_evident(field[0])]
    if not fields:
        return [(0, len(value))]
    edges = [0, *(edge for field in fields for edge in field.span()), len(value)]
    return [
        (start, end)
        for start, end in zip(edges[::2], edges[1::2], strict=True)
        if end - start >= _SHORTEST_PART and not reads_as_words(value[start:end])
    ]


def _is_code(value: str) -> bool:
    if _CODE.fullmatch(value) or _REGULAR_EXPRESSION.search(value):
        return True
    has_form = _WORDED_CODE.fullmatch(value) or COMMAND_LINE.search(value)
    return bool(has_form) and reads_as_words(value) and not _UNLIKE_CODE.search(value)


def _is_format_string(value: str) -> bool:
    """Whether the value has format fields, and nothing but words around them."""
    rest = _FORMAT_FIELD.sub(_without_field, _INTERPOLATION.sub(_without_interpolation, value))
    if rest == value or not (" " in value or rest == rest.lower() or _WORD.search(rest)):
        return False
    rest = (_PUNCTUATION if re.search(r" |[A-Za-z]{3}=", value) else _SEPARATORS).sub(" ", rest)
    return shape_of(re.sub(r"(?<=[a-z]{3})\d\b|\b[a-z]{1,2}\b", "", rest)) in (Shape.WORDS, Shape.NUMBER)


def _without_interpolation(field: re.Match[str]) -> str:
    is_code = _PLAIN_FIELD.fullmatch(field[0]) or reads_as_words(field[0]) or _is_evident(field[0])
    return " " if is_code else field[0]


def _without_field(field: re.Match[str]) -> str:
    name = field[field.lastindex] if field.lastindex else ""
    return " " if reads_as_words(name) or name.count("_") > 1 else field[0]


def _is_evident(interpolation: str) -> bool:
    """Whether the interpolation is clearly code, and could not be a stretch of a random password."""
    has_word = _WORD.search(interpolation) and reads_as_words(interpolation)
    return " " in interpolation or interpolation.startswith(MASK) or bool(has_word)
