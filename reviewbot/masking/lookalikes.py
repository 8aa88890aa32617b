"""Values under a credential-like name that are no secret: code, labels, placeholders, ciphertext, public keys."""

import base64
import re
from contextlib import suppress

from reviewbot.core.text import MASK
from reviewbot.masking.shapes import Shape, reads_as_words, shape_of

# Forms that a random password does not take by chance, once what they enclose reads as words.
_INTERPOLATION = re.compile(
    r"""(?x) \$?\{\{.*?\}\} | \{%.*?%\} | [$\#%]\{ (?:[^{}]|\{[^{}]*\})* \} | \$\( (?:[^()]|\([^()]*\))* \)
    | \{[A-Z]\w+[ ][^{}]*\} | \$__\w+\{.*?\} | \[\[[\w .:-]+\]\] | \(\([\w./-]+\)\) | <%.*?%> | <\?.*?\?> | \\\([^()]*\) | `[^`]*\s[^`]*`"""
)
_FORMAT_FIELD = re.compile(
    r"""(?x) \{(?P<a>[A-Za-z_$][\w.$>\[\]'"()-]{2,}(?:[:!]\w+)?)\} | %\((?P<b>\w+)\)[sdr] | %(?P<c>[A-Z_][A-Z0-9_]{2,}|[a-z_][a-z.]+[\w.():]*)%
    | (?<![A-Za-z0-9]) \$ (?:env:)? (?P<d>[A-Z][A-Z0-9_]{2,}|(?:[a-z_]|(?:[A-Z][a-z]+){2})[A-Za-z_]*) \b (?:(?:->|\.)[A-Za-z_]+)*
    | <(?P<e>[\w .-]{3,})> | @(?P<f>[a-z.]{3,}|[A-Z_]{3,})@ | __(?P<g>[A-Z_]{3,})__
    | \{[0-9a-z]{0,2}\} | %[0-9.*]*[sdv](?![A-Za-z0-9]) | \\[nrt] | (?<![A-Za-z0-9])\$[0-9](?![A-Za-z0-9])"""
)
_SEPARATORS = re.compile(r"[_.:/@-]+")
_PUNCTUATION = re.compile(r"[\s_.:/=,;@&?!|'\"()-]+")
_CODE = re.compile(
    r"""(?x)
      # A checksum, a version, a duration, a size or a colour.
      sha\d+[-:/].{40,} | \d{4}-\d\d-\d\d.* | (npm|workspace):.* | [a-z/@-]+@[~^]?\d+\.\d[\w.-]* | (\\u?[0-9a-f]{4})+ | [~^<>=]+[ ]?\d+\.[\dx][\w.-]* | \d+(\.\d+){2}[\w.-]*
    | \d{1,8}[ ]?(ms|[smhd]|px|r?em|[kmg]i?b) | \#[0-9a-fA-F]{6}
      # The symbols that a password may be made from.
    | [^\w\s]{8,}_?[^\w\s]*
      # A URL or an address in a secret store; an option; a tag of YAML.
    | [a-z][a-z+.-]+://.* | (arn|vault|ssm|env|file|classpath|ref\+\w+|secretsmanager|urn|projects)[:/][\w/].* | --[a-z][a-z-]+(=.*)?
    | ![A-Z][a-z]+[A-Za-z]*[ ].* | ![a-z_]+[ ].* | @Microsoft\.KeyVault\(.* | -----(BEGIN|END)[A-Z -]*
      # A regular expression.
    | .*( \[\^[^\]]*\\[sw][^\]]*\] | \[\^?(a-[zf]|A-[ZF]|0-9|\\[wds]) | \(\?([=!:]\.\*|P?<\w+>|i\)) | [.\])]\{\d+,\d*\} | \\[wdsS][+*{].*[\\$)] ).*
      # The code between two strings, which has quotes on both sides as a string does.
    | ["']?\s*[+.,%)]\s.*\s[+.,(]\s*["']? | "?\+[a-z]+(\.\w+)*\+"? | \.\$[a-z]+\."""
)
# These are code only if they also read as words: a path, a validation rule, an attribute, a call, a selector,
# markup, a list, the name of an environment variable, and an alias, a symbol or a parameter.
_WORDED_CODE = re.compile(
    r"""(?x) (~|\.{1,2}|[A-Z]:)?([/\\]+([\w.:*-]*|\{\w+\}|<[\w:]+>))++ | [\w.-]+(/[\w.-]+)+/? | [\w-]+\.(pem|key|txt|json|ya?ml|p12|jks|crt|html)
    | [a-z_]+(:[\w,./-]+)?([|,][a-z_]+([:=][^|\s]+)?)+ | [a-z_][a-z_]+(\.[A-Za-z_]\w*)+ | [a-z_/]{3,}\#[a-z_]{3,} | [A-Za-z_][\w.:]{2,}[(\[].*[)\]][,;]?
    | [\#.][a-z][a-z_-]+ | <\|?[a-z].*> | \[[\w ,.-]*\] | \[[a-z]\w+\(.*\]
    | [A-Z][A-Z0-9]+(_[A-Z0-9]+)+ | ([*&:!]|&&)[a-z_][a-z_./-]* | @[a-z]+[/_-][\w./-]+"""
)
_KEYWORD = re.compile(
    r"""(?ix) true|false|null|none|nil|undefined|yes|off|auto|default|enabled|disabled|required|optional|nullable|always
    |never|string|str|text|number|integer|object|function|boolean|bytes|hidden|include|omit|same-origin|inherit|read|write
    |basic|bearer|digest|plain|bcrypt|unset|empty|todo|tbd|n/a|masked|hashed|encrypted|filtered|latin-?1|ascii|hex
    |(sha|md|utf|base|hs|rs|es|aes|argon|pbkdf|oauth)-?\d+[a-z]{0,3}"""
)
_PLACEHOLDER = re.compile(
    r"(?i)example|sample|dummy|fake|placeholder|change.?(me|it|this)|your|redacted|replace|insert|\bhere\b|x{4}|\*{3}|\.{3}"
    r"|-my-|abcdefghij|0?123456789|not.?(a|so|real)|(do.?not|don.?t).?use"
)
# A whole word for a credential, in the languages that labels are most often written in.
_CREDENTIAL_WORD = re.compile(
    r"""(?x) (?: (?<![A-Za-z]) | (?<=[a-z])(?=[A-Z]) ) (?i:
        (?: new|old|api|access|auth|client|user|db )?
        (?: pass(?:word|wd|wort|phrase|code|e|ord)? | pwd? | cred(?:ential)? | auth(?:orization)? | secret | token | key
          | kennwort | geheimnis | senha | contrasena | wachtwoord | losenord | salasana | adgangskode | parola | heslo
          | haslo | clave | sandi ) s?
    ) (?![a-z])"""
)
# With one of these, words that include "secret" or "password" are somebody's choice and not a name.
_CHOSEN = re.compile(r"(?i)(^|[\W_])(my|our|top|very)|super|ultra|(?-i:^[A-Z][a-z].*\d\d$)")
_MESSAGE = re.compile(
    r"(?i)\b(required|invalid|must|should|enter|please|missing|error|cannot|failed|incorrect|wrong|expired|characters"
    r"|provided?|match|empty|blank|least|too (short|long|weak)|not (found|set|valid)|used (to|for))\b|[.:?…]\s*$"
)
_CIPHERTEXT = re.compile(
    r"""(?x) ENC[(\[] | \{(cipher|bcrypt|S?SHA\d*|AES|xor)\} | \$ANSIBLE_VAULT | vault:v\d+: | AQ[IE]CAH | U2FsdGVkX1 | (encrypted|enc|kms):
    | \{[A-Za-z0-9+/]{40,}=*\}$ | !\[[A-Za-z0-9+/]{20,}=*\]$ | Ag[A-Za-z0-9+/]{120} | \$(2[abxy]?|[156y]|apr1|argon2\w*|scrypt|pbkdf2[\w-]*)\$ | (pbkdf2\w*|argon2|scrypt|sha\d+)[$:-]"""
)
_PUBLIC = re.compile(
    r"""(?x) pk[_.](live|test|ey) | phc_ | sb_publishable_ | pub[0-9a-f]{32}$ | 0x[0-9a-fA-F]{40}$ | ssh-(rsa|ed25519) | MIIBIjAN
    | -----BEGIN[ ](PUBLIC|CERTIFICATE|RSA[ ]PUBLIC|PGP[ ]PUBLIC) | age1[a-z0-9]{58}$ | (G|UA|GTM)-[A-Z0-9-]{6,12}$"""
)
# Google's and Algolia's keys for browsers have the form of their secret ones, so the settings around them decide.
_BROWSER_KEY = re.compile(r"AIza[\w-]{35}|[0-9a-f]{32}")
_BROWSER_SETTINGS = re.compile(
    r"(?i)firebase|auth_?domain|messaging_?sender|mobilesdk|current_key|GCM_SENDER|maps\.googleapis|geo\.API_KEY"
    r"|docsearch|indexName"
)
_NEARBY = 400
_SHORTEST = 4


def literal_parts(value: str) -> list[tuple[int, int]]:
    """The stretches of a value that are not code: all of it, none, or those between its interpolations."""
    if len(value) < _SHORTEST or _KEYWORD.fullmatch(value.strip()) or _CODE.fullmatch(value):
        return []
    if _WORDED_CODE.fullmatch(value) and _is_worded_code(value):
        return []
    rest = _FORMAT_FIELD.sub(_without_field, _INTERPOLATION.sub(" ", value))
    if rest != value and _is_text(
        (_PUNCTUATION if " " in value or "=" in value else _SEPARATORS).sub(" ", rest)
    ):
        return []
    fields = [field for field in _INTERPOLATION.finditer(value) if _is_evident(field[0])]
    edges = [0, *(edge for field in fields for edge in field.span()), len(value)]
    parts = list(zip(edges[::2], edges[1::2], strict=True))
    return [(a, b) for a, b in parts if not fields or (b - a >= 8 and not reads_as_words(value[a:b]))]


def _is_evident(interpolation: str) -> bool:
    """Whether it could not be a stretch of a random password."""
    return " " in interpolation or bool(
        re.search(r"[a-z]{4}|[A-Z]{4}", interpolation) and reads_as_words(interpolation)
    )


def _is_worded_code(value: str) -> bool:
    return reads_as_words(value) and not re.search(r"[A-Za-z]\d{4}", value)


def _without_field(field: re.Match[str]) -> str:
    name = field[field.lastgroup] if field.lastgroup else ""
    return " " if reads_as_words(name) or name.count("_") > 1 else field[0]


def _is_text(words: str) -> bool:
    """Whether these words could stand around an interpolation."""
    return shape_of(re.sub(r"(?<=[a-z]{3})\d\b|\b[a-z]{1,2}\b", "", words)) in (Shape.WORDS, Shape.NUMBER)


def is_placeholder(value: str) -> bool:
    """Whether it says of itself that it is made up."""
    return bool(_PLACEHOLDER.search(value)) or len(set(value)) < _SHORTEST


def is_label(value: str) -> bool:
    """Whether it is a message, the name of a field, or a placeholder that asks for the real value."""
    if MASK in value and not re.sub(rf"{MASK}\w*|\W", "", value):
        return True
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
