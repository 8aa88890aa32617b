"""Credentials that have no name, only a well-known place: in a URL, a command or a call."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from reviewbot.masking import bare
from reviewbot.masking.expressions import STRING, Literal, content, literals, unquoted
from reviewbot.masking.names import ValueKind
from reviewbot.masking.patterns import LONGEST, one_word_of

# A form either captures its value, or ends where the shell word that is its value begins.
_VALUE = r"""([^\s"']{1,200})"""
_OPTIONS = r"(?:[^\n|;]|\\\n){0,200}?(?<=\s)"
_STDIN_READERS = r"(?:password-stdin|sudo -s|passwd\b|with-token)"
# Each form is tried in lower case, and only on a text that holds the clue before it.
_FORMS = [
    ("@", r"""://[^\s:/@"']{0,100}+:([^\s/"']{1,200})@(?=[\w\[${%<])"""),  # pg://app:…@db
    ("@tcp(", r""":([^\s:"']{1,200})@tcp\("""),  # app:…@tcp(db)
    ("thin:", rf"thin:\w++/{_VALUE}@"),  # jdbc:oracle:thin:app/…@db
    ("curl", rf"""curl\b{_OPTIONS}(?:-u|--user)[ =]?["'][^\s:"']*+:{_VALUE}"""),  # curl -u "app:…"
    ("curl", rf"""curl\b{_OPTIONS}(?:-u|--user)[ =]?[^\s:"']*+:"""),  # curl -u app:…
    (" -p", rf"(?:mysql(?:dump|admin)?|mariadb[\w-]{{0,9}})(?=\s){_OPTIONS}-p(?!\d+\s|<)"),  # mysql -p…
    (" -p", rf"(?:sqlcmd| login|mongo(?:sh|dump|restore)?)(?= ){_OPTIONS}-p (?!\d+[\s:])"),  # login -p …
    (" -p", r"sshpass +-p ?|-pass(?:in|out|word)? pass:"),  # openssl -passin pass:…
    (" -a ", rf"redis-cli\b{_OPTIONS}-a "),  # redis-cli -a …
    (" -w ", rf"ldap(?:search|add|modify|delete)\b{_OPTIONS}-w "),  # ldapsearch -w …
    ("htpasswd", r"htpasswd -(?=\w*b)\w++ (?:\S++ ){1,2}(?=\S++ *+(?:$|[;&|>]))"),  # htpasswd -b f app …
    ("add_user ", r"rabbitmqctl add_user \S++ "),  # rabbitmqctl add_user app …
    ("echo ", rf"""echo ["']?\w++:{_VALUE}["']? *\| *(?:sudo )?chpasswd"""),  # echo app:… | chpasswd
    (
        "echo ",
        rf"""echo (?:-n )?(?=(?:"[^"\n]*+"|'[^'\n]*+'|[^\s|]++) *\|[^\n|;]{{0,200}}?{_STDIN_READERS})""",
    ),
    ("identified ", r"""identified (?:with \w+ )?by (?=\\?["'])|user \S++ identified by """),  # SQL
    ("-securestring", r"convertto-securestring (?:-string )?"),  # ConvertTo-SecureString …
]
# These are the ends of calls' names, by the position of the password or key among their arguments.
_CALLEES = (
    r"""fernet hmac\.new keyspec securitykey keyfor hmac(sha)?\d+ newcipher hashpw bcrypt\.hash\w*
    from_secret new_from_slice derivebytes pbkdf\w* scrypt\w* signedstring totp cookie(store|parser)
    serializer""",
    r"""(login|authenticate)(async)? (basic|digest)_?auth\w* auth= credentials?(provider)?(\.basic|\.create)?
    authentication(token)? userpassword wifi\.begin simple_bind(_s)? jwt(\.|::)(sign|verify|encode|decode)
    createhmac create(de)?cipheriv hmac\.(hex)?digest (?<!openssl_)(en|de)crypt pkcs12\w* certificate2
    store\.load""",
    r"""getconnection \bpdo mysqli?(_connect)? sequelize plainauth hash_hmac openssl_(en|de)crypt ftp_login
    ldap_bind \.connect""",
    "real_connect",
)
_CALLEE_ENDS = [re.compile(f"{one_word_of(names)}$") for names in _CALLEES]
# A call's name is checked only if there is a string among its first arguments.
_CALL_WITH_STRING = re.compile(r"""\((?=[^"'`;]{0,120}+["'])""")
# A shorter argument is more often the name of a method or a guard than a password.
_SHORTEST_ARGUMENT = 7
_MOST_LITERALS = 6
_SECRET_DATA = re.compile(r"(?m)^kind: Secret *+$(?:\n(?!---).*+){0,40}?\n(?:stringData|data):((?:\n .*+)+)")
_OTHER_ENTRIES = "user|name|host|port|database|db|id|crt|region|bucket"
_SECRET_ENTRY = re.compile(rf"(?im)^ ++(?![\w.-]*(?:{_OTHER_ENTRIES}):)[\w.-]++: ++(.*\S)")


def positioned(text: str, lowered: str) -> Iterator[tuple[ValueKind, Literal]]:
    """Yields each literal in a well-known place, with what it holds. `lowered` is the text in lower case."""
    yield from ((ValueKind.PASSWORD, literal) for literal in _in_forms(text, lowered))
    yield from ((ValueKind.KEY, literal) for literal in _in_calls(text, lowered))
    # A Kubernetes Secret holds credentials under any name.
    for data in _SECRET_DATA.finditer(text) if "kind: Secret" in text else ():
        for entry in _SECRET_ENTRY.finditer(text, *data.span(1)):
            yield ValueKind.TOKEN, unquoted(text, *entry.span(1))


def _in_forms(text: str, lowered: str) -> Iterator[Literal]:
    clues = {clue for clue in dict(_FORMS) if clue in lowered}
    for clue, form in _FORMS:
        for match in re.finditer(form, lowered, re.MULTILINE) if clue in clues else ():
            at = match.end()
            if match.lastindex:
                yield Literal(*content(match))
            elif string := STRING.match(text, at):
                yield from [Literal(*content(string))] if not string[0].endswith("`") else []
            elif not text.startswith("-", at) and (word := bare.word(bare.ARGUMENT, text, at, at + 200)):
                yield word


def _in_calls(text: str, lowered: str) -> Iterator[Literal]:
    for bracket in _CALL_WITH_STRING.finditer(lowered):
        at = bracket.start()
        position = _position_in(lowered[max(0, at - 24) : at].replace(" = ", "=").rpartition(" ")[2])
        if position is None:
            continue
        for literal in islice(literals(text, at + 1, at + LONGEST, arguments=True), _MOST_LITERALS):
            fits = literal.position == position and literal.end - literal.start >= _SHORTEST_ARGUMENT
            yield literal._replace(direct=literal.direct and fits)


@lru_cache(maxsize=20_000)
def _position_in(callee: str) -> int | None:
    return next((position for position, end in enumerate(_CALLEE_ENDS) if end.search(callee)), None)
