"""What a file is, judged by its name and its first bytes."""

import codecs
import re
from fnmatch import translate
from functools import cache, lru_cache
from posixpath import basename, splitext

# `is_binary` looks no further into a file than this.
SAMPLE_BYTES = 64_000

_SOURCE = frozenset(
    """.bash .bat .c .cc .cfg .cjs .clj .conf .cpp .cs .css .cts .cxx .dart .erb .ex .exs .go .gradle .groovy
    .h .hcl .hpp .htm .html .ini .java .js .json .jsx .kt .kts .lua .m .md .mjs .mk .mts .php .pl .properties
    .proto .ps1 .py .pyi .pyw .r .rake .rb .rs .scala .sh .sql .svelte .swift .tf .toml .ts .tsx .txt .vue
    .xml .yaml .yml .zig .zsh""".split()  # noqa: SIM905
)
_ASSET = frozenset(
    """.7z .a .aac .aar .ai .aif .aiff .apk .arrow .avi .avif .blend .bmp .bz2 .ckpt .class .db .dds .dll .dmg
    .doc .docx .dylib .eot .exe .exr .fbx .feather .flac .gguf .gif .glb .gz .h5 .hdf5 .hdr .heic .icns .ico
    .iso .jar .joblib .jpeg .jpg .lib .m4a .m4v .mkv .mo .mov .mp3 .mp4 .mpg .npy .npz .o .ogg .onnx .otf
    .parquet .pb .pdf .pickle .pkl .png .ppt .pptx .psd .pth .pyc .rar .safetensors .so .sqlite .sqlite3 .tar
    .tflite .tga .tgz .tif .tiff .ttf .uasset .umap .war .wasm .wav .webm .webp .whl .woff .woff2 .xcf .xls
    .xlsx .xz .zip .zst .bin .pt""".split()  # noqa: SIM905
)
_DATA = frozenset(".csv .geojson .har .json .jsonl .log .ndjson .snap .svg .topojson .tsv .txt".split())  # noqa: SIM905
_NOT_TEXT = re.compile("[\x01-\x08\x0e-\x1a\x1c-\x1f\x7f\ufffd]")
# Each of these bytes decodes to a character of `_NOT_TEXT`, wherever it stands.
_NEVER_IN_TEXT = bytes([*range(0x01, 0x09), *range(0x0E, 0x1B), *range(0xF5, 0x100)])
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
_TEST = re.compile(
    r"""(?x) (^|/) (?i:
        (\w+[-_])?(tests?|e2e|mocks?|fixtures?|cypress|test[-_]?(utils?|helpers?|suite|data))
      | ((unit|integration|functional|e2e)[-_])?(testing|specs?)
      | __test(s\w*|\w*__) | _+(test|spec|mock|fixture)s?_* ) /
    | (^|/)src/[a-z]\w*Test/(java|kotlin|scala|groovy|resources)/
    | (^|/)test(_[^/]*|(ing)?\.env)$ | [._-](test|spec)(\.\w+)?$
    | [a-z0-9](Tests?|TestCase|IT)\.(java|kt|scala|groovy|cs|php|swift|mm?|cc|cpp)$
    # These names count only for programs, because `config/test.json` may hold a real password.
    | ((^|/)(tests?|conftest|test_?utils?) | [._-](tests|unittest|e2e|cy|test-d))
      \.(py[iw]?|[cm]?[jt]sx?|go|java|kts?|rs|rb|php|cs|[ch](pp|xx)?|cc|swift|scala|(ba)?sh)$"""
)
_TEST_AFFIX = re.compile(r"(?i)^test_|[._-]?(tests?|spec)$")
# `t/` holds a Perl project's tests, but is too short a name to turn static rules off.
_ILLUSTRATION = re.compile(
    r"""(?ix) (^|/)_*(t|examples?|samples?|playground|playwright|docs?)_*/
    | [._-]stories(\.\w+)?$ | \.(md|mdx|rst|adoc)(\.j2)?$"""
)


def is_source(path: str) -> bool:
    return splitext(path)[1].lower() in _SOURCE or bool(_BUILD_FILES.search(basename(path)))


def is_asset(path: str) -> bool:
    """Whether the name is that of a binary format: an image, an archive, a model or a program."""
    return splitext(path)[1].lower() in _ASSET


def may_be_text(path: str) -> bool:
    """Whether the file's name is that of source code or data, or has no extension."""
    is_known = is_source(path) or is_data(path) or bool(_language_names().match(basename(path)))
    return not splitext(path)[1] or (is_known and not is_asset(path))


def is_data(path: str) -> bool:
    """Whether the file is text that a program usually reads and does not run."""
    return splitext(path)[1].lower() in _DATA and basename(path) != "CMakeLists.txt"


def is_binary(path: str, data: bytes) -> bool:
    """Whether the file is binary. Unlike for git, a program with a NUL byte and UTF-16 are text."""
    if b"\0" not in data[:8000] or data.startswith(_TEXT_STARTS) or is_source(path):
        return False
    if is_asset(path):
        # An archive or a database may hold much text too, but has far more NUL bytes than a program needs.
        return data.count(0, 0, 8000) * 20 > len(data[:8000]) or not _is_mostly_text(data)
    return not (_is_mostly_text(data) or _language_names().match(basename(path)))


def _is_mostly_text(data: bytes) -> bool:
    raw = data[:SAMPLE_BYTES].replace(b"\0", b"")
    # This settles nearly every picture, in a small part of the time that decoding it takes.
    if (len(raw) - len(raw.translate(None, _NEVER_IN_TEXT))) * 20 >= len(raw):
        return False
    sample = raw.decode(errors="replace")
    return len(sample.split()) > 1 and len(_NOT_TEXT.findall(sample)) * 20 < len(sample)


@cache
def _language_names() -> re.Pattern[str]:
    """Matches the file names of every language that Pygments knows."""
    from pygments.lexers import get_all_lexers

    patterns = {pattern for _, _, names, _ in get_all_lexers(plugins=False) for pattern in names}
    # The pattern for manual pages is left out, because it also matches libraries such as `libc.so.6`.
    return re.compile("|".join(map(translate, sorted(patterns - {"*.[1-9]"}))))


def is_secret_file(path: str) -> bool:
    """Whether the file exists to hold credentials. No model sees any part of such a file."""
    name = basename(path)
    named = _SECRET_FILE.search(name) or _RAILS_KEY.search(path)
    return bool(named) and not is_example(path) and not is_source(path)


def is_example(path: str) -> bool:
    """Whether the file only shows what another should hold, as `.env.example` does."""
    return bool(_EXAMPLE.search(basename(path)))


def is_workflow(path: str) -> bool:
    """Whether the file is a GitHub workflow or action, which runs with the repository's secrets."""
    return bool(_WORKFLOW.match(path))


@lru_cache(maxsize=256)
def is_test(path: str) -> bool:
    """Whether the path is a test, or a helper or data file of tests."""
    return bool(_TEST.search(path)) and not is_workflow(path)


def subject_of_test(path: str) -> str | None:
    """The stem of the file that a test is named after: `cart` for `test_cart.py` and `cart.spec.ts`."""
    stem, affixes = _TEST_AFFIX.subn("", splitext(basename(path))[0])
    return stem if affixes and is_test(path) else None


def is_illustration(path: str) -> bool:
    """Whether the file is a test, an example or documentation, whose credentials are usually made up."""
    return bool(is_test(path) or _ILLUSTRATION.search(path) or is_example(path)) and not is_workflow(path)
