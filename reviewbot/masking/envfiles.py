"""Reads the lines of a file that exists to hold credentials, such as a `.env`."""

import re

from reviewbot.masking.lookalikes import is_harmless, is_placeholder
from reviewbot.masking.names import ValueKind, held_by
from reviewbot.masking.patterns import any_of
from reviewbot.masking.shapes import Shape, shape_of

_SETTING = re.compile(r"""\s*+(?:export\s++)?(?P<name>[\w.-]++)\s*+=\s*+(?P<written>["']?([^"'\s]*))""")
_NO_VALUE = any_of(
    r"""["']?(true|false|none|null|enabled|disabled)$""",  # A switch
    r"""["']?\$[{(]|"?\$[a-z_]""",  # $OTHER, but not '$OTHER'
    flags=re.IGNORECASE,
)
_URL_WITH_LOGIN = re.compile(r"\w++://[^/@:]*+:[^/@]++@")
# A value of this length is hidden in other files too, whatever its name.
_LONG = 16


def holds_credential(line: str) -> bool:
    """Whether a line holds a credential. Under a credential's name, even a plain word can count."""
    if not (setting := _SETTING.match(line)):
        return not line.lstrip().startswith("#")
    name, written, value = setting.groups()
    if _NO_VALUE.match(written) or is_placeholder(value) or is_harmless(line, *setting.span(3)):
        return False
    if _URL_WITH_LOGIN.match(value) and re.search(r"(?i)auth|dsn|key|token|secret", name):
        return True
    holds = held_by(name)
    is_plain = shape_of(value) in (Shape.WORDS, Shape.NUMBER)
    if holds is ValueKind.ANYTHING:
        return not is_plain and not re.search(r"(?i)public|publishable|anon|site_?key", name)
    return holds is not None and (
        holds is not ValueKind.TOKEN or name.lower().endswith("token") or not is_plain
    )


def private_value(line: str) -> str:
    """Returns the line's value if it must be hidden in other files too, and otherwise ""."""
    if setting := _SETTING.match(line):
        value, is_named = setting[3], holds_credential(line)
    else:
        value, is_named = re.split(r"[\s:]", line.partition(" #")[0].strip())[-1].strip("\"',"), False
    return value if is_named or (len(value) >= _LONG and ":" not in value) else ""
