"""Credentials that have no name, only a well-known place: in a URL, a command or a call."""

import re
from collections.abc import Iterator
from functools import lru_cache

from reviewbot.masking.expressions import LONGEST, STRING, Literal, content, literals
from reviewbot.masking.names import Holds

_WORD = r"""(?P<value>\\?"[^"\n]{1,200}"|'[^'\n]{1,200}'|[^\s"'-][^\s"']{0,200})"""
_OPTIONS = r"(?:[^\n|;]|\\\n){0,200}?"
# Each pattern is tried in lower case, and only on a text that holds its first word.
_FORMS = [
    ("://", r"""://[^\s:/@"']{0,100}:(?P<value>[^\s/"']{1,200})@(?=[\w\[${%<])"""),
    ("@tcp(", r""":(?P<value>[^\s:"']{1,200})@tcp\("""),
    ("thin:", r"""thin:\w+/(?P<value>[^\s"']{1,200})@"""),
    ("curl", rf"""curl\b{_OPTIONS}\s(?:-u|--user)[ =]?["']?[^\s:"']*:(?P<value>[^\s"']{{1,200}})"""),
    ("mysql", rf"mysql(?:dump|admin)?\s{_OPTIONS}(?<=\s)-p(?!\d+\s){_WORD}"),
    ("mariadb", rf"mariadb[\w-]*\s{_OPTIONS}(?<=\s)-p(?!\d+\s){_WORD}"),
    ("sshpass", rf"sshpass[ ]+-p[ ]?{_WORD}"),
    ("sqlcmd", rf"sqlcmd\b{_OPTIONS}\s-p[ ]{_WORD}"),
    (" login ", rf"[ ]login(?=[ ]){_OPTIONS}\s-p[ ]{_WORD}"),
    ("mongo", rf"mongo(?:sh|dump|restore)?(?=[ ]){_OPTIONS}\s-p[ ](?!\d+[\s:]){_WORD}"),
    ("redis-cli", rf"redis-cli\b{_OPTIONS}\s-a[ ]{_WORD}"),
    ("ldap", rf"ldap(?:search|add|modify|delete)\b{_OPTIONS}\s-w[ ]{_WORD}"),
    ("htpasswd", rf"htpasswd[ ]-\w*b\w*[ ](?:\S+[ ]){{1,2}}{_WORD}(?=[ ]*(?:$|[;&|>]))"),
    ("rabbitmqctl", rf"rabbitmqctl[ ]add_user[ ]\S+[ ]{_WORD}"),
    ("chpasswd", r"""echo[ ]["']?\w+:(?P<value>[^\s"']{1,200})["']?[ ]*\|[ ]*(?:sudo[ ])?chpasswd"""),
    ("echo ", rf"echo[ ](?:-n[ ])?{_WORD}[ ]*\|{_OPTIONS}(?:password-stdin|sudo[ ]-s|passwd\b|with-token)"),
    ("identified ", rf"""identified[ ](?:with[ ]\w+[ ])?by[ ](?=\\?["']){_WORD}"""),
    ("identified ", rf"user[ ]\S+[ ]identified[ ]by[ ]{_WORD}(?<!;)"),
    ("securestring", rf"convertto-securestring[ ](?:-string[ ])?{_WORD}"),
    ("pass:", r"""-pass(?:in|out|word)?[ ]pass:(?P<value>[^\s"']{1,200})"""),
]
_PATTERNS = [(word, re.compile(pattern, re.MULTILINE)) for word, pattern in _FORMS]
# The ends of calls' names, by the position of the password or key among their arguments.
_CALLEES = {
    0: r"fernet|hmac\.new|keyspec|securitykey|keyfor|hmac\d+|hmacsha\d+|newcipher|hashpw|bcrypt\.hash\w*|from_secret"
    r"|new_from_slice|derivebytes|pbkdf\w*|scrypt\w*|signedstring|totp|cookiestore|cookieparser|serializer",
    1: r"login(?:async)?|authenticate(?:async)?|basic_?auth\w*|digest_?auth|auth=|credentials?(?:provider)?(?:\.basic|\.create)?"
    r"|authentication(?:token)?|userpassword|wifi\.begin|simple_bind(?:_s)?|jwt(?:\.|::)(?:sign|verify|encode|decode)|createhmac"
    r"|createcipheriv|createdecipheriv|hmac\.(?:hex)?digest|(?<!openssl_)(?:en|de)crypt|pkcs12\w*|certificate2|store\.load",
    2: r"getconnection|\bpdo|mysqli?(?:_connect)?|sequelize|plainauth|hash_hmac|openssl_(?:en|de)crypt|ftp_login|ldap_bind|\.connect",
    3: r"real_connect",
}
# Only a call that has a string among its first arguments is worth a look at its name.
_CALL_WITH_STRING = re.compile(r"""\((?=[^"'`;]{0,120}["'])""")
_SHORTEST_ARGUMENT = 7
_SECRET_DATA = re.compile(
    r"(?m)^kind:[ ]Secret\s*$(?:\n(?!---).*){0,40}?\n(?:stringData|data):((?:\n[ ]+.*)+)"
)
_ENTRY = re.compile(
    r"(?im)^[ ]+(?![\w.-]*(?:user|name|host|port|database|db|id|crt|region|bucket):)[\w.-]+:[ ]+(\S.*?)[ ]*$"
)


def positioned(text: str, lowered: str) -> Iterator[tuple[Holds, Literal]]:
    """Each literal in such a place, with what the place holds. `lowered` is the text in lower case."""
    for word, pattern in _PATTERNS:
        for match in pattern.finditer(lowered) if word in lowered else ():
            yield Holds.PASSWORD, _unquoted(text, *match.span("value"))
    for bracket in _CALL_WITH_STRING.finditer(lowered):
        before = lowered[max(0, bracket.start() - 24) : bracket.start()]
        if (position := _position_in(before.replace(" = ", "=").rpartition(" ")[2])) is not None:
            for literal in literals(text, bracket.end(), bracket.end() + LONGEST, arguments=True):
                # A short word there is more often the name of a method or a guard.
                fits = literal.position == position and literal.end - literal.start >= _SHORTEST_ARGUMENT
                yield Holds.KEY, literal._replace(direct=literal.direct and fits)
    # A Kubernetes Secret holds credentials under any name.
    for data in _SECRET_DATA.finditer(text) if "kind: Secret" in text else ():
        for entry in _ENTRY.finditer(text, *data.span(1)):
            yield Holds.TOKEN, _unquoted(text, *entry.span(1))


@lru_cache(maxsize=20_000)
def _position_in(callee: str) -> int | None:
    return next(
        (position for position, names in _CALLEES.items() if re.search(f"(?:{names})$", callee)), None
    )


def _unquoted(text: str, start: int, end: int) -> Literal:
    string = STRING.fullmatch(text, start, end)
    return Literal(*(content(string) if string else (start, end)), direct=True)
