"""Tells words from the strings that people choose as passwords, and from those that programs generate."""

import re
import unicodedata
from enum import StrEnum

from reviewbot.masking.patterns import any_of, one_word_of


class Shape(StrEnum):
    WORDS = "words"
    NUMBER = "number"
    # Words with digits or symbols in them, such as `Summer2024!`.
    MIXED = "mixed"
    RANDOM = "random"


_STANDARD = one_word_of(
    "sha md aes rsa? hs es ps utf base b oauth pbkdf argon pkcs x ipv ec s r v u?int float auth ed erc h p"
)
_SIZE = one_word_of("[0-9] 1[0-6] 20 32 64 128 192 256 384 509 512 721 2048 4096 25519")
_ABBREVIATION = one_word_of(
    """k8s 2fa i18n e2e db pg pw pwd jwt ssh ssl tls sql smtp s?ftp https? csrf xsrf cfg crt dsn gcp gpg kms
    msg npm pdf sdk sms src str svc tmp txt www xml cdn css html mysql x api url uri id aws ldap otp json
    oauth 1password"""
)
# Technical terms (`_TERMS`) count as words, though they hold a digit or lack a vowel.
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=[a-z]{3})(?=[A-Z]))"
_TERMS = re.compile(rf"{_WORD_START}(?i:{_STANDARD}-?{_SIZE}|{_ABBREVIATION})(?![a-z0-9])")
_RUN = re.compile(r"[A-Za-z0-9]+")
_BROKEN_UP = re.compile(r"[0-9][A-Za-z]{1,2}[0-9A-Z]|[A-Z]{2}")
_PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_UNPRONOUNCEABLE = any_of(
    r"^[^aeiouy]+$|[^aeiouy]{6}|.{25}",  # The piece has too few vowels, or too many letters.
    r"q[^ul]|[jv][b-df-hjkmnpqtvwxz]|[b-df-hj-mp-tvwz]x",  # The piece has a letter pair that words lack.
    flags=re.IGNORECASE,
)
_SHORT_WORDS = re.compile(r"(?i)a[mnst]?|b[ey]|d[eo]|e[nu]|[gnt]o|i[dfnopst]?|l[ae]|m[ey]|o[fknrs]|u[ips]|we")
_SMALL_NUMBER = re.compile(r"(?<![A-Za-z0-9])[0-9]{1,3}(?![A-Za-z0-9])")
_WORDS_ONLY = re.compile(r"[A-Za-z\s_.:/,'-]*")
_WORDS_SHARE = 0.75
_MIXED_SHARE = 0.5


def shape_of(value: str) -> Shape:
    """Returns the value's shape, ignoring accents and the letters of non-Latin scripts."""
    text = unicodedata.normalize("NFKD", value).encode("ascii", "ignore").decode()
    if re.fullmatch(r"[0-9\s.,:+-]+", text):
        return Shape.NUMBER
    text = _without_terms(text)
    share = _word_share(text)
    if _WORDS_ONLY.fullmatch(text) and share >= _WORDS_SHARE:
        return Shape.WORDS
    return Shape.MIXED if share >= _MIXED_SHARE else Shape.RANDOM


def _without_terms(text: str) -> str:
    return _SMALL_NUMBER.sub(" ", _TERMS.sub(" term ", text))


def _word_share(text: str) -> float:
    """The share of the letters that stand in words. A run of digits counts as one letter that does not."""
    worded = total = 0
    for run in _RUN.findall(text):
        pieces = _PIECE.findall(run)
        total += sum(1 if piece.isdigit() else len(piece) for piece in pieces)
        worded += sum(len(piece) for piece in pieces if _is_word(piece, run))
    return worded / total if total else 1


def _is_word(piece: str, run: str) -> bool:
    """Whether the piece reads as a word. `run` is the stretch of letters and digits that it came from."""
    if piece.isupper() and not run.isupper():
        return False
    if len(piece) < 3:
        return piece == run and bool(_SHORT_WORDS.fullmatch(piece))
    # Three random letters are often pronounceable, so they count only among other words.
    return not _UNPRONOUNCEABLE.search(piece) and (
        len(piece) > 3 or piece == run or not _BROKEN_UP.search(run, 0, 200)
    )


def reads_as_words(text: str) -> bool:
    """Whether the text's letters form words, whatever punctuation stands between them."""
    return _word_share(_without_terms(text)) >= _WORDS_SHARE
