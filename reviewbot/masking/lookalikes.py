"""Tells which values are no secret despite their name: labels, placeholders, ciphertext and public keys."""

import base64
import re
from contextlib import suppress

from reviewbot.masking.patterns import any_of, one_word_of
from reviewbot.masking.shapes import Shape, reads_as_words, shape_of

_PLACEHOLDER = any_of(
    r"example|sample|dummy|fake|placeholder|redacted|not.?(a|so|real)|-my-",  # not-a-real-key
    r"change.?(me|it|this)|your|replace|insert|\bhere\b|(do.?not|don.?t).?use",  # your-key-here
    r"x{4}|\*{3}|\.{3}|abcdefghij|123456789",  # sk-xxxx
    flags=re.IGNORECASE,
)
# These words mean a credential in the languages that labels are most often written in.
_CREDENTIAL = one_word_of(
    """pass(word|wd|wort|phrase|code|e|ord)? pwd? cred(ential)? auth(orization)? secret token key kennwort
    geheimnis senha contrasena wachtwoord losenord salasana adgangskode parola heslo haslo clave sandi"""
)
_OWNER = one_word_of("new old api access auth client user db")
_CREDENTIAL_WORD = re.compile(rf"((?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:{_OWNER}?{_CREDENTIAL}s?)(?![a-z])")
# If a value with "secret" or "password" in it also matches this, it is a chosen password and not a label.
_CHOSEN = re.compile(r"(?i)(^|[\W_])(my|our|top|very)|super|ultra|(?-i:^[A-Z][a-z].*\d\d$)")
_MESSAGE = any_of(
    r"\b(required|must|should|enter|please|provided?|match|characters|least|used (to|for))\b",  # A request
    r"\b(invalid|missing|error|cannot|failed|incorrect|wrong|expired|empty|blank)\b",  # A complaint
    r"\b(too (short|long|weak)|not (found|set|valid))\b|[.:?…]\s*+$",  # Too short.
    flags=re.IGNORECASE,
)
_CIPHERTEXT = any_of(
    r"ENC[(\[]|\{(cipher|bcrypt|S?SHA\d*|AES|xor)\}|(encrypted|enc|kms):",  # SOPS, Jasypt and Spring
    r"\$ANSIBLE_VAULT|vault:v\d+:|AQ[IE]CAH|U2FsdGVkX1",  # Ansible, Vault, AWS KMS and OpenSSL
    r"(\{|!\[)[A-Za-z0-9+/]{20,}+=*[}\]]$|Ag[A-Za-z0-9+/]{120}",  # Jenkins, Mule and Sealed Secrets
    r"\$(2[abxy]?|[156y]|apr1|argon2\w*|scrypt|pbkdf2[\w-]*)\$",  # $2b$12$…
    r"(pbkdf2\w*|argon2|scrypt|sha\d+)[$:-]",  # pbkdf2_sha256$…
)
_PUBLIC = any_of(
    r"pk[_.](live|test|ey)|phc_|sb_publishable_",  # Stripe, Mapbox, PostHog and Supabase
    r"pub[0-9a-f]{32}$|(G|UA|GTM)-[A-Z0-9-]{6,12}$",  # Datadog and Google Analytics
    r"0x[0-9a-fA-F]{40}$",  # A contract's address
    r"ssh-(rsa|ed25519)|MIIBIjAN|age1[a-z0-9]{58}$|-----BEGIN (CERTIFICATE|(RSA |PGP )?PUBLIC)",  # ssh-rsa …
)
# Google's and Algolia's keys for browsers look like their secret ones, so the settings around them decide.
_BROWSER_KEY = re.compile(r"AIza[\w-]{35}|[0-9a-f]{32}")
_BROWSER_SETTINGS = any_of(
    r"firebase|auth_?domain|messaging_?sender|mobilesdk|current_key|GCM_SENDER",  # Firebase
    r"maps\.googleapis|geo\.API_KEY|docsearch|indexName",  # Google Maps and Algolia
    flags=re.IGNORECASE,
)
_NEARBY = 400
_FEWEST_CHARACTERS = 4


def is_placeholder(value: str) -> bool:
    """Whether the value is evidently made up: it has a word like "example", or few distinct characters."""
    return bool(_PLACEHOLDER.search(value)) or len(set(value)) < _FEWEST_CHARACTERS


def is_label(value: str) -> bool:
    """Whether the value is a message, a field's name, or a placeholder that asks for the real value."""
    if sum(char.isalpha() and char > "\u024f" for char in value) >= 2:
        return not re.search(r"[A-Za-z]\d|\d{4}", value)
    if " " in value and reads_as_words(value) and (_MESSAGE.search(value) or not value.isascii()):
        return True
    if len(set(value)) < 3 and not value.isdigit():
        return True
    if shape_of(re.sub(r"[\[\]()<>*!]", " ", value) if " " in value else value) is not Shape.WORDS:
        return False
    names_itself = _CREDENTIAL_WORD.search(value) and not _CHOSEN.search(value)
    return bool(names_itself or _PLACEHOLDER.search(value)) or not value.isascii()


def is_harmless(text: str, start: int, end: int) -> bool:
    """Whether a value is ciphertext, or a key that is public by design."""
    value = text[start:end]
    if _CIPHERTEXT.match(value) or _PUBLIC.match(value) or jwt_role(value) == "anon":
        return True
    before = text[max(0, start - 5 * _NEARBY) : start]
    if before.rfind("encryptedData:") > max(before.rfind("\n---"), before.rfind("template:")):
        return True
    around = before[-_NEARBY:] + text[end : end + _NEARBY]
    return bool(_BROWSER_KEY.fullmatch(value) and _BROWSER_SETTINGS.search(around))


def jwt_role(value: str) -> str | None:
    """The role in a JSON Web Token, by which Supabase tells its public key from its secret one."""
    if value.startswith("ey") and value.count(".") == 2:
        with suppress(ValueError):
            claims = base64.urlsafe_b64decode(value.split(".")[1] + "==")
            if role := re.search(rb'"role"\s*:\s*"(\w+)"', claims):
                return role[1].decode()
    return None
