"""What the name of a variable, key, header or flag says about the value that it holds."""

import re
from enum import Enum, auto
from functools import lru_cache

from reviewbot.masking.patterns import one_word_of, words


class ValueKind(Enum):
    # The name is for a password. People choose passwords, so even a plain word counts as a secret.
    PASSWORD = auto()
    # The name is for an API key or a signing secret. A value of plain words may only be the key's name.
    KEY = auto()
    # The name is for a token. Lexers and themes have tokens too, so a plain word is not a secret.
    TOKEN = auto()
    # The name has further words: `PASSWORD_BILLING` may hold a secret, but `password_mismatch` does not.
    UNCLEAR = auto()
    # A name such as `key` or `salt`, whose value is hidden only if it looks generated.
    ANYTHING = auto()
    # The value has no name, and only stands near a word about logins or encryption.
    NOTHING_KNOWN = auto()


# Every credential-like name holds one of these, in lower case.
KEYWORDS = (
    r"p(?:ass|wd?|sk|epper|in\b)|s(?:ecret|alt|enha|ig\b|eed)|token|ke(?:y|nnwort)|cred|auth|bearer|mnemonic"
)

_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_PASSWORD_OWNER = one_word_of(
    """db database sql mysql pg postgres mongo redis rabbit rabbitmq mq mqtt amqp smtp imap mail email s?ftp
    ssh ldap bind proxy wifi vpn admin user root login auth account key store keystore truststore cert
    require master"""
)
_OTHER_PASS = one_word_of(
    "render shadow depth light first second last next single multi low high band tests? all to did can should"
)
_KEY_KIND = one_word_of(
    """api access private priv secret signing sign encryption encrypt crypto? cipher master licen[sc]e
    subscription consumer hmac aes jwt webhook"""
)
# These words also name the keys of dictionaries, as `SESSION_KEY = "user"` does.
_KEY_OWNER = one_word_of("auth account app application client server service session shared admin functions")
# Each pattern is matched against the end of a name's words, joined by spaces. The first match counts.
_ENDINGS = [
    (ValueKind.PASSWORD, r"pass ?(word|wort|wd|phrase|code)|kennwort|senha|mnemonic|seed phrase|\bp(wd?|sk)"),
    (ValueKind.PASSWORD, rf"(^|\b{_PASSWORD_OWNER} ?)(pass|pwd?)|\b(masterauth|(admin|sim|card) pin)"),
    (ValueKind.KEY, rf"secret|\bpepper|\b{_KEY_KIND} ?key|apikey|\bauthorization"),
    (ValueKind.TOKEN, rf"\b{_OTHER_PASS} pass"),
    (ValueKind.PASSWORD, r" pass"),
    (ValueKind.KEY, r"\b(api|access|auth|admin|bot|bearer|secret|private|service|vault|webhook) ?token"),
    (ValueKind.TOKEN, rf"tokens?|passwords|secrets|\b{_KEY_KIND} ?keys|\b{_KEY_OWNER} ?keys?"),
    (ValueKind.TOKEN, r"\b(cred(ential)?s?|bearer|pass|auth)"),
    (ValueKind.ANYTHING, r"keys?|\b(salt|sig|seed|pin)"),
]
_HOLDS = [(holds, re.compile(f"(?:{pattern})$")) for holds, pattern in _ENDINGS]
# After a word such as `password`, these words say which credential it is or how it is written.
_QUALIFIERS = words(
    """a admin b backup base bytes clear current data default dev development encoded equals fallback
    for hex legacy live local main master new next old override plain plaintext prev previous primary prod
    production qa raw read readonly replica ro root rw sandbox secondary set stage staging str string test
    text uat user v val value with write"""
)
# At the end of a name, these words show that it holds a fact about a credential, such as its lifetime.
_PROPERTIES = words(
    """address age alg algo algorithm alias alphabet arn attempts attr attribute backend chars charset
    checksum claim class code col color column cmd command cookie count date days description digest dir
    domain duration endpoint env error event expiry field file filename fingerprint format hash hasher
    header help hint host hours icon index input issuer kind label len length limit location manager max
    message method min minutes mode msg name names param path pattern period placeholder policy port prefix
    prompt property provider re ref regex regexp rounds route rule rules scheme scope seconds selector sha
    size source stdin subject suffix symbol table template thumbprint timeout title ttl type uri url
    username uuid var variable version view window"""
)
_PUBLIC = words("anon pub public publishable site sitekey")
# Before a word such as `password`, these words show that the name is for a message, a switch or the like.
_OTHER_SUBJECTS = words(
    """allow cancel cancellation change col column continuation csrf cursor design empty encrypted enter err
    error existing expired field forgot forgotten has hashed hide idempotency incorrect invalid is label lbl
    missing msg page pagination public pull sealed search show tls toggle use weak wrong xsrf"""
)


@lru_cache(maxsize=50_000)
def held_by(name: str) -> ValueKind | None:
    """What a name such as `DB_PASSWORD_PROD` or `x-api-key` holds. None if it is no credential."""
    parts = [word.lower() for word in _WORD.findall(name)]
    for count in range(len(parts), 0, -1):
        head, tail = " ".join(parts[:count]), parts[count:]
        if holds := next((holds for holds, ending in _HOLDS if ending.search(head)), None):
            break
    else:
        return None
    if tail and tail[-1] in _PROPERTIES:
        return None
    subjects = parts[max(0, count - 3) : count]
    if holds in (ValueKind.TOKEN, ValueKind.ANYTHING) and not _PUBLIC.isdisjoint(subjects):
        return None
    if not _OTHER_SUBJECTS.isdisjoint(subjects) or tail[-1:] == ["id"]:
        return ValueKind.ANYTHING
    if holds is ValueKind.ANYTHING or _QUALIFIERS.issuperset(tail) or tail[0] == "for":
        return holds
    return ValueKind.ANYTHING if holds is ValueKind.TOKEN else ValueKind.UNCLEAR
