"""Weighs a literal's shape against the name or place that it is given to."""

import re
from collections.abc import Iterator
from itertools import chain

from reviewbot.core.filetypes import is_illustration
from reviewbot.masking import lookalikes
from reviewbot.masking.assignments import assigned
from reviewbot.masking.expressions import Literal
from reviewbot.masking.names import Holds
from reviewbot.masking.positions import positioned, suspect_arguments
from reviewbot.masking.secret import GUESS, Certainty, Secret
from reviewbot.masking.shapes import Shape, has_symbol, shape_of

_TRANSLATIONS = re.compile(
    r"(?i)(^|/)(locales?|i18n|l10n|langs?|languages?|translations?|localization|values-[\w-]+|\w+\.lproj)/"
    r"|\.(pot?|resx|arb|xlf|xliff|ftl|strings)$|(^|/)messages(_\w+)?\.properties$"
)
_SCHEME = re.compile(r"(?i)(bearer|basic|token|bot|api-?key)[ ]+(?=\S+$)")
# The default inside an interpolation, as the shell, Spring, Jinja, Helm and GitHub write it.
_DEFAULT = re.compile(r"""\$\{[\w.-]+:[-=]?+([^{}?$]+)\}|(?:\bdefault[( ]\s*|\|\|[ ]*)["']([^"'\n]+)["']""")
# A password that is made from one of these words is usually that of a throwaway service.
_THROWAWAY = re.compile(
    r"(?i)(^|[^a-z])(test|dev|demo|local|ci(?![a-z]))|insecure|^(pass(word)?|secret|admin|root|guest|user|postgres|mysql"
    r"|mariadb|redis|mongo|rabbit|minio|elastic|keycloak|grafana|qwerty|abc)[a-z]*[\d!]*$|^1234"
)
_LOCAL_HOST = re.compile(r"@(tcp\()?(localhost|127\.0\.0\.1)")
_IDENTIFIER = re.compile(r"[a-z0-9]+([_.:/-][a-z0-9]+)+")
_LOWER_CASE = re.compile(r"[a-z0-9_.:/-]+")
_UUID = re.compile(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_PASSWORD_LENGTH = 8
_KEY_LENGTH = 16


def guessed(text: str, path: str) -> Iterator[Secret]:
    # This is the one letter whose lower case is longer, which would move every later index.
    lowered = text.replace("İ", "i").lower()
    is_translation = bool(_TRANSLATIONS.search(path))
    # Tests are full of made-up ids, which would be hidden for nothing.
    arguments = () if is_illustration(path) else suspect_arguments(text)
    for holds, literal in chain(assigned(text, lowered, path), positioned(text, lowered), arguments):
        direct = literal.direct and not is_translation
        for start, end in _candidates(text, literal):
            value = text[start:end]
            certainty = _certainty(value, holds) if direct else _indirect(value, holds)
            if certainty and not lookalikes.is_label(value):
                is_made_up = lookalikes.is_placeholder(value) or _LOCAL_HOST.match(text, end)
                if is_made_up or lookalikes.is_harmless(text, start, end):
                    certainty = Certainty.DOUBTFUL
                yield Secret(GUESS, value, start, certainty)


def _candidates(text: str, literal: Literal) -> Iterator[tuple[int, int]]:
    """The stretches of a literal that could be a credential."""
    scheme = _SCHEME.match(text, literal.start, literal.end)
    spans = [(scheme.end() if scheme else literal.start, literal.end)]
    spans += [default.span(default.lastindex or 0) for default in _DEFAULT.finditer(text, *spans[0])]
    for start, end in spans:
        yield from (
            (start + left, start + right) for left, right in lookalikes.literal_parts(text[start:end])
        )


def _certainty(value: str, holds: Holds) -> Certainty | None:
    if holds is Holds.ANYTHING:
        return _indirect(value, holds)
    shape, is_chosen = shape_of(value), holds in (Holds.PASSWORD, Holds.KEY)
    if shape is Shape.NUMBER:
        if not value.isdigit() or (holds is not Holds.PASSWORD and len(value) < _PASSWORD_LENGTH):
            return None
        return Certainty.WEAK if holds is Holds.PASSWORD and len(value) >= 6 else Certainty.DOUBTFUL
    if not is_chosen and (shape is Shape.WORDS or " " in value or len(value) < _PASSWORD_LENGTH):
        return None
    if len(value) < 6 or (shape is not Shape.RANDOM and _THROWAWAY.search(value)):
        return Certainty.DOUBTFUL
    if shape is Shape.WORDS:
        return Certainty.WEAK if holds is Holds.PASSWORD else Certainty.DOUBTFUL
    if _UUID.fullmatch(value):  # Most are the ids of things.
        return Certainty.STRONG if holds is Holds.KEY else Certainty.WEAK
    if " " in value or (
        shape is Shape.MIXED and _LOWER_CASE.fullmatch(value) and len(value) < 2 * _KEY_LENGTH
    ):
        return Certainty.WEAK if is_chosen else Certainty.DOUBTFUL
    needed = _PASSWORD_LENGTH if is_chosen else _KEY_LENGTH
    return Certainty.STRONG if len(value) >= needed and holds is not Holds.UNCLEAR else Certainty.WEAK


def _indirect(value: str, holds: Holds) -> Certainty | None:
    """Where the name or the syntax proves little, only a value that is unlike any word is hidden."""
    if len(value) < _PASSWORD_LENGTH or " " in value or not value.isascii():
        return None
    shape, has_digit = shape_of(value), any(map(str.isdigit, value))
    if shape in (Shape.WORDS, Shape.NUMBER):
        return None
    is_generated = shape is Shape.RANDOM and len(value) >= (_KEY_LENGTH if holds is Holds.ANYTHING else 12)
    is_chosen = has_digit and (
        has_symbol(value) or (holds is Holds.PASSWORD and not _IDENTIFIER.fullmatch(value))
    )
    return Certainty.DOUBTFUL if is_generated or is_chosen else None
