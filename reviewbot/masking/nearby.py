"""Finds values near a word about logins or encryption, as no list knows every call that takes a secret."""

import re
from collections.abc import Iterator

from reviewbot.core.filetypes import is_illustration
from reviewbot.masking.expressions import Literal
from reviewbot.masking.formats import Format, format_of, is_translation
from reviewbot.masking.names import ValueKind
from reviewbot.masking.patterns import any_of, one_word_of

_STRING = re.compile(
    r"""["'](?<![\w)\]].)(?=[^\s"'\d!&$]{0,99}+[\d!&$])"""  # The string has a digit or a symbol.
    r"""(?![A-Z_]{4,}+=|\w++://)(?:[\w.-]++:(?=[^\s@]{1,100}+@))?"""  # A user may come before the value,
    r"""([^\s"']{8,100}?)(?:@[\w.-]++:[^\s"']*+)?"""  # and a host after it.
    r"""["'](?![\w(]| ?(?::|=>))"""  # The string is no key.
)
_BARE_WORD = re.compile(r"[ =:/](?=[\w!#%*+^-]{0,99}\d)([\w!#%*+^-]{8,100}+={0,2})(?=[\s@;]|$)")
_SENSITIVE = any_of(
    r"pass|pwd|secret|token|api.?key|cred|auth(?!or)|log[io]n|unlock|basic|otp",
    r"crypt|cipher|hmac|cert|pfx|pkcs|keystore|sign(?:ing|ed)|ssl",
    r"conn|ssh|scp|ftp|smtp|imap|ldap|redis|sql|mongo|mqtt",
    r"admin|user|client|provider|account|principal",
)
_IDENTIFYING_WORD = one_word_of(
    r"""id hash sha\d* digest integrity checksum commit rev revision ref version image name path url src href
    class type host region date public\w* thumbprint fingerprint color"""
)
# After one of these words, a generated value is a name or a checksum.
_IDENTIFYING = re.compile(rf"{_IDENTIFYING_WORD}s?[^\w,]{{1,6}}$")
_LOCK_FILE = re.compile(r"lock(\.\w+)?$|\.(sum|svg|css|scss|map)$|\.min\.")
_BEFORE = 160
_AFTER = 40


def nearby(text: str, lowered: str, path: str) -> Iterator[tuple[ValueKind, Literal]]:
    """Yields the values near a sensitive word. Tests, prose and lock files are skipped, as full of ids."""
    form = format_of(path, text)
    is_full_of_ids = form is Format.PROSE or is_illustration(path) or _LOCK_FILE.search(path)
    if not path or is_full_of_ids or is_translation(path):
        return
    has_bare_words = form is not Format.PROGRAM or path.endswith(".sql")
    for pattern in (_STRING, _BARE_WORD) if has_bare_words else (_STRING,):
        for value in pattern.finditer(text):
            start, end = value.span(1)
            is_named = _IDENTIFYING.search(lowered, max(0, start - 20), start)
            if not is_named and _SENSITIVE.search(lowered, max(0, start - _BEFORE), end + _AFTER):
                yield ValueKind.NOTHING_KNOWN, Literal(start, end, direct=False)
