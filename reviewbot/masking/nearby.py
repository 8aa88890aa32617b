"""Values near a word about logins or encryption. No list could know every call and format that takes a secret."""

import re
from collections.abc import Iterator

from reviewbot.core.filetypes import is_illustration
from reviewbot.masking.expressions import Literal
from reviewbot.masking.formats import Format, format_of, is_translation
from reviewbot.masking.names import Holds

# Both take only values with a digit or a symbol in them.
_STRING = re.compile(
    r"""["'](?<![\w)\]].)(?=[^\s"']{0,99}[\d!&$])(?:[\w.-]+:(?=\S+@))?([^\s"']{8,100}?)(?:@[\w.-]+:[^\s"']*)?["'](?![\w(]|[ ]?(?::|=>))"""
)
_BARE_WORD = re.compile(r"(?<=[ =:/])(?=[\w!#%*+^-]{0,99}\d)([\w!#%*+^-]{8,100}={0,2})(?=[\s@;]|$)")
_SENSITIVE = re.compile(
    r"pass|pwd|secret|token|api.?key|cred|auth(?!or)|log[io]n|conn|crypt|cipher|hmac|cert|pfx|pkcs|keystore|sign(?:ing|ed)|otp|ssl"
    r"|ssh|scp|ftp|smtp|imap|ldap|admin|user|client|provider|account|principal|unlock|basic|redis|sql|mongo|mqtt"
)
# Beside these words, a generated value is a name or a checksum.
_IDENTIFYING = re.compile(
    r"(id|guid|uuid|hash|sha\d*|digest|integrity|checksum|commit|rev|revision|ref|version|image|name|path|url|src|href|class"
    r"|type|host|region|date|public\w*|thumbprint|fingerprint|color)s?[^\w,]{1,6}$"
)
_LOCK_FILE = re.compile(r"lock(\.\w+)?$|\.(sum|svg|css|scss|map)$|\.min\.")
_BEFORE = 160
_AFTER = 40


def nearby(text: str, lowered: str, path: str) -> Iterator[tuple[Holds, Literal]]:
    """Tests, prose and lock files are left out, as they are full of ids that would be hidden for nothing."""
    form = format_of(path)
    if (
        not path
        or form is Format.PROSE
        or is_illustration(path)
        or is_translation(path)
        or _LOCK_FILE.search(path)
    ):
        return
    has_bare_words = form is not Format.PROGRAM or path.endswith(".sql")
    for pattern in (_STRING, _BARE_WORD) if has_bare_words else (_STRING,):
        for value in pattern.finditer(text):
            start, end = value.span(1)
            if _SENSITIVE.search(lowered, max(0, start - _BEFORE), end + _AFTER) and not _IDENTIFYING.search(
                lowered, max(0, start - 20), start
            ):
                yield Holds.NOTHING_KNOWN, Literal(start, end, direct=False)
