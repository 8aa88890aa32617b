"""Weighs a literal's shape against the name or place that it is given to."""

import re
from collections.abc import Iterator
from itertools import chain

from reviewbot.masking import lookalikes
from reviewbot.masking.assignments import assigned
from reviewbot.masking.expressions import Literal
from reviewbot.masking.formats import is_translation
from reviewbot.masking.names import Holds
from reviewbot.masking.nearby import nearby
from reviewbot.masking.positions import positioned
from reviewbot.masking.secret import GUESS, Certainty, Secret
from reviewbot.masking.shapes import Shape, has_symbol, reads_as_words, shape_of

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
_NUMBERED_NAME = re.compile(r"[a-z]+([_.-][a-z]+)+\d?")
_LOWER_CASE = re.compile(r"[a-z0-9_.:/-]+")
_UUID = re.compile(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_TOKEN = re.compile(r"[\w+/=.:~|!#$%&*@^-]{16,}")
# Words with these between them are more often a path, a selector or a template than a password.
_STRUCTURE = re.compile(r"[][{}<>=/\\|]|\(.*\)|[a-z]-\w+ [a-z]+-")
# A word, with a number or a symbol after it or in place of a letter.
_CHOSEN_PASSWORD = re.compile(
    r"(?=.*[A-Za-z]{3})(?:[A-Za-z][\w-]*?[a-z][_.-]?\d{2,4}[!#$*?]*|(?=.*[a-z])(?=.*[A-Z\d])\w[\w-]*[!#$&*@]+[\w!#$*-]*"
    r"|[A-Za-z]+[a-z][.-]?[A-Z][a-z]{2,}\d|[A-Z][a-z]*[0134][a-z]{2,}[\w-]*)"
)
_SHORT = 6
_PASSWORD_LENGTH = 8
_KEY_LENGTH = 16


def guessed(text: str, path: str) -> Iterator[Secret]:
    # This is the one letter whose lower case is longer, which would move every later index.
    lowered = text.replace("İ", "i").lower()
    holds_labels = is_translation(path)
    for holds, literal in chain(
        assigned(text, lowered, path), positioned(text, lowered), nearby(text, lowered, path)
    ):
        direct = literal.direct and not holds_labels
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
    """For a value that a name is given outright."""
    if holds is Holds.ANYTHING:
        return _indirect(value, holds)
    shape, is_chosen = shape_of(value), holds in (Holds.PASSWORD, Holds.KEY)
    if shape is Shape.NUMBER:
        if not value.isdigit() or (holds is not Holds.PASSWORD and len(value) < _PASSWORD_LENGTH):
            return None
        return Certainty.WEAK if holds is Holds.PASSWORD and len(value) >= _SHORT else Certainty.DOUBTFUL
    if shape is Shape.RANDOM:
        return _of_random(value, holds)
    is_name = shape is Shape.WORDS or " " in value or _NUMBERED_NAME.fullmatch(value)
    if not is_chosen and (is_name or len(value) < _PASSWORD_LENGTH):
        return None
    if (
        len(value) < _SHORT
        or _THROWAWAY.search(value)
        or (_STRUCTURE.search(value) and reads_as_words(value))
    ):
        return Certainty.DOUBTFUL
    if shape is Shape.WORDS:
        return Certainty.WEAK if holds is Holds.PASSWORD else Certainty.DOUBTFUL
    if " " in value or _LOWER_CASE.fullmatch(value) or len(value) < _PASSWORD_LENGTH:
        return Certainty.WEAK if is_chosen else Certainty.DOUBTFUL
    return Certainty.STRONG if is_chosen else Certainty.WEAK


def _of_random(value: str, holds: Holds) -> Certainty | None:
    is_chosen = holds in (Holds.PASSWORD, Holds.KEY)
    if len(value) < _PASSWORD_LENGTH:
        return (Certainty.WEAK if len(value) >= _SHORT else Certainty.DOUBTFUL) if is_chosen else None
    if _UUID.fullmatch(value):  # Most are the ids of things.
        return Certainty.STRONG if holds is Holds.KEY else Certainty.WEAK
    is_strong = (is_chosen and " " not in value) or (holds is Holds.TOKEN and _TOKEN.fullmatch(value))
    return (
        Certainty.STRONG
        if is_strong
        else Certainty.WEAK
        if is_chosen or _TOKEN.match(value)
        else Certainty.DOUBTFUL
    )


def _indirect(value: str, holds: Holds) -> Certainty | None:
    """Where the name or the syntax proves little, only a value that is unlike any word is hidden."""
    if len(value) < _PASSWORD_LENGTH or " " in value or not value.isascii():
        return None
    shape, has_digit = shape_of(value), any(map(str.isdigit, value))
    if shape is Shape.NUMBER or (
        shape is Shape.WORDS and (value.islower() or holds is not Holds.NOTHING_KNOWN)
    ):
        return None
    if holds is Holds.NOTHING_KNOWN:
        is_generated = shape is Shape.RANDOM and has_digit and _TOKEN.fullmatch(value)
        return Certainty.DOUBTFUL if is_generated or _CHOSEN_PASSWORD.fullmatch(value) else None
    is_generated = shape is Shape.RANDOM and len(value) >= (_KEY_LENGTH if holds is Holds.ANYTHING else 12)
    is_chosen = has_digit and (
        has_symbol(value) or (holds is Holds.PASSWORD and not _IDENTIFIER.fullmatch(value))
    )
    return Certainty.DOUBTFUL if is_generated or is_chosen else None
