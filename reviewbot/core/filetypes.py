"""What a file is, judged by its name and its first bytes."""

import codecs
import re
from posixpath import basename, splitext

_SOURCE = frozenset(
    """.bash .bat .c .cc .cfg .cjs .clj .conf .cpp .cs .css .cts .cxx .dart .erb .ex .exs .go .gradle .groovy
    .h .hcl .hpp .htm .html .ini .java .js .json .jsx .kt .kts .lua .m .md .mjs .mk .mts .php .pl .properties
    .proto .ps1 .py .pyi .pyw .r .rake .rb .rs .scala .sh .sql .svelte .swift .tf .toml .ts .tsx .txt .vue
    .xml .yaml .yml .zig .zsh""".split()  # noqa: SIM905
)
_TEXT_STARTS = (b"#!", codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_BUILD_FILES = re.compile(r"(?i)^(gnu)?makefile$|dockerfile|^(jenkins|gem|rake|just|vagrant)file$")
# `.env.defaults` is a template, while `config/default.json` is what production runs on.
_EXAMPLE = re.compile(
    r"(?i)(^|[._-])(example|sample|template|tpl|dist|schema)\b|\.env[._-]defaults?\b|defaults?\.env$"
)
_SECRET_FILE = re.compile(
    r"""(?ix) ^\.env($|[._-]) | \.env$ | ^id_(rsa|dsa|ecdsa|ed25519)$ | \.(p12|pfx|jks|keystore|ppk|kdbx)$
    | ^\.(netrc|pgpass|pypirc|htpasswd|git-credentials|vault[._-]?pass(word)?|vault-token)$
    | \.tfstate(\.backup)?$"""
)
# The keys that decrypt a Rails application's credentials.
_RAILS_KEY = re.compile(r"(?i)(^|/)(master|config/credentials/[^/]+)\.key$")
_WORKFLOW = re.compile(r"\.github/(workflows/[^/]*|actions/(.*/)?action)\.ya?ml$")
_NOT_PRODUCTION = re.compile(
    r"""(?x) (?i:
      (^|/)_*(t|\w*[-_]tests?|tests?|specs?|testing|testdata|e2e|fixtures?|mocks?|examples?|samples?|playground|docs?)_*/
    | (^|/)(test_[^/]*|conftest\.py|tests?\.py) $ | [._-](test|spec|stories)(\.\w+)? $
    | \.(md|mdx|rst|adoc)(\.j2)? $ )
    | [a-z](Tests?|IT)\.\w+$"""
)


def is_source(path: str) -> bool:
    return splitext(path)[1].lower() in _SOURCE or bool(_BUILD_FILES.search(basename(path)))


def is_binary(path: str, data: bytes) -> bool:
    """As git judges it, except that a NUL byte in a comment cannot hide a program, and UTF-16 is text."""
    return b"\0" in data[:8000] and not data.startswith(_TEXT_STARTS) and not is_source(path)


def is_secret_file(path: str) -> bool:
    """A file that exists to hold credentials. No model sees any of it."""
    name = basename(path)
    named = _SECRET_FILE.search(name) or _RAILS_KEY.search(path)
    return bool(named) and not _EXAMPLE.search(name) and not is_source(path)


def is_workflow(path: str) -> bool:
    """One that runs the tests is no test: it runs with the repository's secrets."""
    return bool(_WORKFLOW.match(path))


def is_illustration(path: str) -> bool:
    """Tests, examples and documentation, where credentials are usually made up."""
    return bool(_NOT_PRODUCTION.search(path) or _EXAMPLE.search(basename(path))) and not is_workflow(path)
