"""What a file's path says about its purpose."""

import re
from functools import lru_cache

_FIXTURE = re.compile(
    r"(^|/)(_*fixtures?_*|test[-_]?data|__snapshots__)/|\{\{|\{%"
    r"|(^|/)(tests?|testing|specs?|docs?)/(.*/)?(\w*[-_]|test|data)?"
    r"(data|(?<!use[-_])cases|samples?|resources|inputs?|examples|functional|files)/"
    r"|(^|/)resources/tests?/",
    re.IGNORECASE,
)
_UNSHIPPED = re.compile(
    r"(^|/)(docs?|docs_src|examples?|samples?|snippets|demos?|playgrounds?|bench(marks?)?|perf|\w*templates?"
    r"|_?vendor(ed)?|third[-_]?party|node_modules)/",
    re.IGNORECASE,
)


@lru_cache(maxsize=256)
def is_fixture(path: str) -> bool:
    """Whether the file is input for a test or a project generator, and so may be wrong on purpose."""
    return bool(_FIXTURE.search(path)) and not re.search(r"/(test_[^/]*|conftest)\.py$", path)


def is_unshipped(path: str) -> bool:
    """Whether the file is an example, a template or vendored code, where a rule alone must not block."""
    # Below `src/main/`, folders spell a package name, and `com/example` is a usual one.
    return bool(_UNSHIPPED.search(re.split(r"\bsrc/main/", path)[0]))


def is_python(path: str) -> bool:
    return path.endswith(".py")
