"""Finds vendors' tokens and private keys by their own form, with Kingfisher's rules, offline."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from reviewbot.core.text import MASK
from reviewbot.masking import lookalikes
from reviewbot.masking.secret import GUESS, Secret, SecretCertainty
from reviewbot.masking.shapes import Shape, shape_of
from reviewbot.storage.places import cache_folder

if TYPE_CHECKING:
    import kingfisher_sdk

OWN_RULES = Path(__file__).with_name("rules.yaml")
PRIVATE_KEY = "private-key"

_COLOUR = r"\[[0-9;]*[A-Za-z]"
# This maps the first character of an escape (a colour code, or one in a string, URL or page) to its rest.
_ESCAPE_ENDINGS = {
    r"\x1b": _COLOUR,
    r"\\": rf"(?:u001[bB]|x1[bB]|033|e){_COLOUR}|u[0-9A-Fa-f]{{4}}|x[0-9A-Fa-f]{{2}}|[0-7]{{3}}|[abfnrtv0]",
    "%": "[0-9A-Fa-f]{2}",
    "&": r"\#?\w{2,6};",
}
# An escape beside a long word would hide where a token starts or ends.
_ESCAPES = [
    re.compile(rf"{first}(?:(?<=[\w-]{{16}}{first})\\{{0,7}}(?:{rest})|(?:{rest})(?=[\w.:-]{{16}}))".encode())
    for first, rest in _ESCAPE_ENDINGS.items()
]
# These rules match a whole URL, command or document. `guesses.py` finds just the password in it.
_COVERED_BY_GUESSES = re.compile(
    r"generic-credential-uri|mongodb-connection|curl-auth-user|kubernetes-secret|tf-password"
)
_BY_CONTEXT = re.compile(r"curl-auth|bearer|jwt|nuget-config")
_PUBLIC = re.compile(
    r"public-key|publishable|pub-|-id$|browser-api|(client|mobile)-sdk|posthog-project|configcat"
    "|contentful-delivery"
)
# Code that reads or writes keys names their first and last lines, with no key between.
_KEY_MATERIAL = re.compile(r"[A-Za-z0-9+/]{40}")
# Any word can turn up by chance in a random value of this length.
_LONG = 60


def _rules_folder() -> Path:
    return Path(os.environ.get("KF_RULE_CACHE_DIR") or cache_folder() / "secret-rules")


def were_compiled() -> bool:
    """Whether this machine has compiled the rules before, which makes `load_rules` much quicker."""
    with suppress(OSError):
        return any(_rules_folder().iterdir())
    return False


def load_rules() -> "kingfisher_sdk.Scanner":
    import kingfisher_sdk

    # The scanned text must not be able to switch the scan off with a comment.
    policy = kingfisher_sdk.DetectionPolicy(inline_ignores=False, markup_context=False)
    return kingfisher_sdk.Scanner(kingfisher_sdk.Rules([OWN_RULES], cache_dir=_rules_folder()), policy=policy)


def recognised(rules: "kingfisher_sdk.Scanner", text: str) -> Iterator[Secret]:
    # With one byte for each character, Kingfisher's offsets are indexes into the text.
    data = text.encode("ascii", "replace").replace(b"\0", b" ")
    unescaped = data
    for escape in _ESCAPES:
        unescaped = escape.sub(lambda match: b" " * len(match[0]), unescaped)
    for version in (data,) if unescaped == data else (data, unescaped):
        matches = rules.scan(version)
        # An invisible match is a part of a credential, such as the secret key beside an AWS key id.
        paired = any(match.visible and match.confidence == "high" for match in matches)
        for match in matches:
            if (match.visible or paired) and (secret := _secret(match, text)):
                yield secret


def _secret(match: "kingfisher_sdk.Finding", text: str) -> Secret | None:
    place = match.location
    start, end = place["start_offset"], place["end_offset"]
    value = text[start:end]
    kind = match.rule_id.partition(".")[2].rpartition("/")[2].partition(".")[0]
    if _COVERED_BY_GUESSES.search(kind) and not match.is_base64_encoded:
        return None
    if (kind == PRIVATE_KEY and not _KEY_MATERIAL.search(value)) or (MASK in value and kind != PRIVATE_KEY):
        return None
    is_made_up = "XXXXXXXX" in value.upper() if len(value) >= _LONG else lookalikes.is_placeholder(value)
    if is_made_up or not match.visible or _PUBLIC.search(kind) or lookalikes.is_harmless(text, start, end):
        return Secret(kind, value, start, SecretCertainty.DOUBTFUL)
    is_by_context = _BY_CONTEXT.search(kind) or _COVERED_BY_GUESSES.search(kind)
    if (match.confidence == "high" and not is_by_context) or lookalikes.jwt_role(value) == "service_role":
        return Secret(kind, value, start, SecretCertainty.CERTAIN)
    return Secret(GUESS, value, start, SecretCertainty.STRONG) if shape_of(value) is Shape.RANDOM else None
