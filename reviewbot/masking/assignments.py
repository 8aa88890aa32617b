"""Credentials with no recognisable form, known only by the name that they are assigned to."""

import re
from collections.abc import Iterator
from posixpath import splitext

from reviewbot.core.filetypes import is_source

_NAME = r"""(?ix)
    (?P<name> (?<![a-z])pass | (?P<suffix>(?-i:Pass)) | pass(?:word|wd|phrase) | pwd | secret | credentials?
      | (?<!publickey)(?<!tik)(?<!page)token
      | (?:api|access|private|secret|signing|encryption|master|auth|license|account)[_.-]?key )
"""
_QUOTED = re.compile(
    _NAME
    + r"""(?: \\?["'\]]{0,2} \s* (?: :=|=>|:\s?&?[a-z]{3,9}\s?=|[:=] )
            | (?-i:(?<=[A-Z]))["'], )  # getenv("DB_PASSWORD", "fallback")
          \s* (?:\(\n\s*)? [bru]? (?P<quote>\\?["'`]) (?P<value>[^\s"'`]{6,}?) (?P=quote)"""
)
_BARE = re.compile(_NAME + r"""["']? [ \t]* [:=] [ \t]* (?P<value>[^\s"'`]{6,}) \s* (?:\s\#.*|\\)? $""")
# In a connection string, a URL, a command, XML, SQL or a Kubernetes variable. Only a random value counts.
_EMBEDDED = re.compile(
    _NAME
    + r"""(?: = | > | [ ]' | ["']?\n\s*value:[ ]*["']? )
          (?P<value>[\w+/!@\#%*^-]{8,}=*) (?= [\s;&"'`] | </ | $ )"""
)
# Such as STRIPE_KEY. It may as well be a public key or a cache key, so it is hidden and not reported.
_ANY_KEY = re.compile(
    r"""(?i)[a-z]_?key["']?\s*(?::=|[:=])\s*["'`]?(?P<value>[\w+/-]{20,}=*)(?=["'`]|\s*$)"""
)
# Tells dbPass from renderPass.
_HAS_PASSWORD = re.compile(
    r"(?i)(db|database|sql|pg|postgres|mongo|redis|smtp|imap|mail|ftp|ssh|ldap|proxy|wifi"
    r"|admin|user|root|login|auth|account|key|keystore|truststore)$"
)
_LETTER_BY_DIGIT = re.compile(r"(?i)[a-z](?=\d)|\d(?=[a-z])")
# Files in which a value needs no quotes. In a program, a bare word is a variable.
_SETTINGS = {".yml", ".yaml", ".ini", ".cfg", ".conf", ".properties", ".sh", ".bash", ".txt", ".md", ""}

_PLACEHOLDER = re.compile(
    r"(?i)example|sample|dummy|fake|placeholder|change.?(me|it|this)|your|redacted|replace|x{4}|\*{3}|\.{3}"
    r"|-my-|abcdefghijklmn"
)
_REFERENCE = re.compile(
    r"""(?x) ^[$%<{(\[!*&@~/\\^] | ^\.{1,2}/ | \$[{(] | \{\w*\} | \{\{ | %[(s] | :// | ^arn: | ^ENC[(\[]
    | ^[\w.:]+[(\[].*[)\]][,;]?$ | ^[A-Za-z_]\w*(\.[A-Za-z_$@][\w-]*)+$ | ^[\d.,:^~<>=-]+$
    | ^[A-Z][A-Z\d]{0,11}(_[A-Z\d]{1,12})+$"""
)
_WORDS = re.compile(
    r"^[_.:/#-]*\d?(?:(?:[A-Z]?[a-z]+|[A-Z]+(?![a-z]))\d{0,3}(?:[_.:/-]+|$)|[A-Z]?[a-z]{2,})++$"
)
_NAMES_ITSELF = re.compile(
    r"(?i)^(.*[_.:/-])?(pass(word|wd)?|pwd|secret|token|key|credentials?)s?([_.:/-].*)?$"
)


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.search(value)) or len(set(value)) < 4


def looks_generated(value: str) -> bool:
    """Unlike any word or identifier, so that wherever it turns up it is the secret."""
    mixed = any(c.isdigit() for c in value) and any(c.isalpha() for c in value)
    return (
        len(value) >= 8
        and mixed
        and value.isascii()
        and not _WORDS.match(value)
        and not is_placeholder(value)
    )


def looks_random(value: str) -> bool:
    return len(_LETTER_BY_DIGIT.findall(value)) >= 3 and looks_generated(value)


def assigned_values(line: str, path: str) -> Iterator[tuple[int, int, bool]]:
    """The start and end of each credential in a line, and whether it is evidently a real one."""
    bare = splitext(path)[1].lower() in _SETTINGS or not is_source(path)
    embedded = (match for match in _EMBEDDED.finditer(line) if looks_random(match["value"]))
    for match in [*_QUOTED.finditer(line), *(_BARE.finditer(line) if bare else ()), *embedded]:
        value, name = match["value"], match["name"].lower()
        if is_placeholder(value):
            continue
        # People choose words as passwords. A token or key that reads as words is the name of something.
        chosen = name.startswith(("pass", "pwd")) or "secret" in name
        if match["suffix"]:
            before = line[max(0, match.start() - 10) : match.start()]
            chosen = bool(_HAS_PASSWORD.search(before)) or looks_random(value)
        start, end = match.span("value")
        if not value.isascii():
            # Mostly a translated label. One with a digit among Latin letters is a password.
            if chosen and _LETTER_BY_DIGIT.search(value):
                yield start, end, False
        elif _REFERENCE.search(value):
            # A generated secret can start with a slash or hold `$(` by chance.
            if "://" not in value and looks_random(value):
                yield start, end, False
        elif looks_generated(value):
            yield start, end, chosen or len(value) >= 16
        elif chosen and any(c.isdigit() for c in value):
            yield start, end, len(value) >= 10
        elif chosen and not _NAMES_ITSELF.match(value):
            yield start, end, False
    for match in _ANY_KEY.finditer(line):
        if looks_random(match["value"]):
            yield match.start("value"), match.end("value"), False
