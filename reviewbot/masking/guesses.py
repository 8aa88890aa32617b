"""Weighs a literal's shape against the name or place that it is given to."""

import re
from collections.abc import Iterator
from itertools import chain

from reviewbot.masking import lookalikes
from reviewbot.masking.assignments import assigned
from reviewbot.masking.code import literal_parts
from reviewbot.masking.expressions import Literal, content
from reviewbot.masking.formats import is_translation
from reviewbot.masking.names import ValueKind
from reviewbot.masking.nearby import nearby
from reviewbot.masking.patterns import any_of
from reviewbot.masking.positions import positioned
from reviewbot.masking.secret import GUESS, Secret, SecretCertainty
from reviewbot.masking.shapes import Shape, reads_as_words, shape_of

_SCHEME = re.compile(r"(?i)(bearer|basic|token|bot|api-?key) +(?=\S+$)")
_DEFAULT = any_of(
    r"\$\{[\w.-]++:(?!\+)[-=]?+([^{}?$]++)\}",  # ${PASSWORD:-…}
    r"""(?:\bdefault[( ]|\|\|)\s*+["']([^"'\n]++)["']""",  # {{ password | default("…") }}
)
_SERVICE = "postgres|mysql|mariadb|redis|mongo|rabbit|minio|elastic|keycloak|grafana"
# A password that matches these patterns is usually that of a throwaway service.
_THROWAWAY = any_of(
    r"(^|[^a-z])(test|dev|demo|local|ci(?![a-z]))|insecure|^1234",  # dev-only-1
    rf"^(pass|secret|admin|root|guest|user|qwerty|abc|{_SERVICE})[a-z]*+[\d!]*+$",  # postgres123
    flags=re.IGNORECASE,
)
_LOCAL_HOST = re.compile(r"@(tcp\()?(localhost|127\.0\.0\.1)")
_EXAMPLE_COMMENT = re.compile(r"(?im)^[ \t]*+(#|//|/?\*).*(\bexample:|\bfor example\b|\be\.g\.).*\Z")
_API_DESCRIPTION = re.compile(r"(?i)(^|/)(openapi|swagger)[./]")
_IDENTIFIER = re.compile(r"[a-z0-9]+([_.:/-][a-z0-9]+)+")
_NUMBERED_NAME = re.compile(r"[a-z]+([_.-][a-z]+)+\d?")
_LOWER_CASE = re.compile(r"[a-z0-9_.:/-]+")
_UUID = re.compile(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_TOKEN = re.compile(r"[\w+/=.:~|!#$%&*@^-]{16,}")
_SYMBOL = re.compile(r"[!#$%&*+?@^~]")
# Words separated by these signs are more often a path, a selector or a template than a password.
_STRUCTURE = re.compile(r"""[][{}<>=/\\|"]|\([^()]*+\)|[a-z]-[\w-]++ [a-z]++-""")
_CHOSEN_PASSWORD = any_of(
    r"(?=.*[A-Za-z]{3})[A-Za-z][\w-]*?[a-z][_.-]?\d{2,4}[!#$*?]*",  # Summer2024
    r"(?=.*[A-Za-z]{3})(?=.*[a-z])(?=.*[A-Z\d])\w[\w-]*+[!#$&*@]++[\w!#$*-]*",  # Salt&Pepper
    r"[A-Za-z]+[a-z][.-]?[A-Z][a-z]{2,}\d",  # BlueHorse7
    r"(?=.*[A-Za-z]{3})[A-Z][a-z]*[0134][a-z]{2,}[\w-]*",  # Tr0ubador
)
_SHORT = 6
_PASSWORD_LENGTH = 8
_GENERATED_LENGTH = 12
_KEY_LENGTH = 16
_TELLING = (ValueKind.PASSWORD, ValueKind.KEY)


def guessed(text: str, path: str) -> Iterator[Secret]:
    # This is the one letter whose lower case is longer, which would move every later index.
    lowered = text.replace("İ", "i").lower()
    holds_labels = is_translation(path)
    found = chain(assigned(text, lowered, path), positioned(text, lowered), nearby(text, lowered, path))
    for holds, literal in found:
        is_outright = literal.direct and not holds_labels and holds is not ValueKind.ANYTHING
        for start, end in _candidates(text, literal):
            value = text[start:end]
            certainty = _given_outright(value, holds) if is_outright else _given_indirectly(value, holds)
            if certainty and not lookalikes.is_label(value):
                is_made_up = lookalikes.is_placeholder(value) or _LOCAL_HOST.match(text, end)
                if is_made_up or lookalikes.is_harmless(text, start, end):
                    certainty = SecretCertainty.DOUBTFUL
                elif _API_DESCRIPTION.search(path) or _EXAMPLE_COMMENT.search(
                    text, max(0, start - 200), start
                ):
                    certainty = min(certainty, SecretCertainty.WEAK)
                yield Secret(GUESS, value, start, certainty)


def _candidates(text: str, literal: Literal) -> Iterator[tuple[int, int]]:
    """The stretches of a literal that could be a credential."""
    scheme = _SCHEME.match(text, literal.start, literal.end)
    whole = scheme.end() if scheme else literal.start, literal.end
    opening = text[max(0, literal.start - 2) : literal.start]
    for start, end in (whole, *map(content, _DEFAULT.finditer(text, *whole))):
        for left, right in literal_parts(text[start:end], opening):
            yield start + left, start + right


def _given_outright(value: str, holds: ValueKind) -> SecretCertainty | None:
    shape = shape_of(value)
    if shape is Shape.NUMBER:
        return _of_number(value, holds)
    return _of_random(value, holds) if shape is Shape.RANDOM else _of_words(value, shape, holds)


def _of_number(value: str, holds: ValueKind) -> SecretCertainty | None:
    if not value.isdigit() or (holds is not ValueKind.PASSWORD and len(value) < _PASSWORD_LENGTH):
        return None
    return (
        SecretCertainty.WEAK
        if holds is ValueKind.PASSWORD and len(value) >= _SHORT
        else SecretCertainty.DOUBTFUL
    )


def _of_words(value: str, shape: Shape, holds: ValueKind) -> SecretCertainty | None:
    is_telling, is_short = holds in _TELLING, len(value) < _PASSWORD_LENGTH
    if not is_telling and (
        shape is Shape.WORDS or is_short or " " in value or _NUMBERED_NAME.fullmatch(value)
    ):
        return None
    is_structured = _STRUCTURE.search(value) and reads_as_words(value)
    if len(value) < _SHORT or is_structured or _THROWAWAY.search(value):
        return SecretCertainty.DOUBTFUL
    if shape is Shape.WORDS:
        return SecretCertainty.WEAK if holds is ValueKind.PASSWORD else SecretCertainty.DOUBTFUL
    if is_short or " " in value or _LOWER_CASE.fullmatch(value):
        return SecretCertainty.WEAK if is_telling else SecretCertainty.DOUBTFUL
    return SecretCertainty.STRONG if is_telling else SecretCertainty.WEAK


def _of_random(value: str, holds: ValueKind) -> SecretCertainty | None:
    is_telling = holds in _TELLING
    if len(value) < _PASSWORD_LENGTH:
        return (
            (SecretCertainty.WEAK if len(value) >= _SHORT else SecretCertainty.DOUBTFUL)
            if is_telling
            else None
        )
    if _UUID.fullmatch(value):  # Most are the ids of things.
        return SecretCertainty.STRONG if holds is ValueKind.KEY else SecretCertainty.WEAK
    if (is_telling and " " not in value) or (holds is ValueKind.TOKEN and _TOKEN.fullmatch(value)):
        return SecretCertainty.STRONG
    return SecretCertainty.WEAK if is_telling or _TOKEN.match(value) else SecretCertainty.DOUBTFUL


def _given_indirectly(value: str, holds: ValueKind) -> SecretCertainty | None:
    """Rates a value whose name or syntax proves little. It is hidden only if it is unlike a plain word."""
    if len(value) < _PASSWORD_LENGTH or " " in value or not value.isascii():
        return None
    shape, has_digit = shape_of(value), any(map(str.isdigit, value))
    if shape is Shape.NUMBER or (
        shape is Shape.WORDS and (value.islower() or holds is not ValueKind.NOTHING_KNOWN)
    ):
        return None
    if holds is ValueKind.NOTHING_KNOWN:
        is_generated = shape is Shape.RANDOM and has_digit and _TOKEN.fullmatch(value)
        return SecretCertainty.DOUBTFUL if is_generated or _CHOSEN_PASSWORD.fullmatch(value) else None
    is_long = len(value) >= (_KEY_LENGTH if holds is ValueKind.ANYTHING else _GENERATED_LENGTH)
    is_ornate = _SYMBOL.search(value) or (holds is ValueKind.PASSWORD and not _IDENTIFIER.fullmatch(value))
    return (
        SecretCertainty.DOUBTFUL if (shape is Shape.RANDOM and is_long) or (has_digit and is_ornate) else None
    )
