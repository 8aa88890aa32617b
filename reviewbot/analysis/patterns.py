"""Gitignore patterns in rules, matched in any letter case."""

import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, BeforeValidator

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

EVERYTHING = ("**",)


def matches(patterns: Sequence[str], path: str) -> bool:
    """Whether the last pattern that applies to the path includes it."""
    # Compiling every built-in pattern would take longer than all the rest of the planning.
    path = path.lower()
    for pattern in reversed(patterns):
        if _literal(pattern) in path and (verdict := _compiled(pattern).check_file(path).include) is not None:
            return verdict
    return False


def patterns_of(globs: Sequence[str]) -> list[str]:
    """Comma-separated globs with braces, as gitignore patterns. Raises `ValueError` if one is unusable."""
    patterns: list[str] = []
    for glob in (one.strip().strip("\"'") for written in globs for one in _alternatives(written)):
        if pattern := re.sub(r"^(!?)\./", r"\1/", glob):
            # Brackets may also be part of a name, as in `app/[id]/page.tsx`.
            patterns += dict.fromkeys([pattern, re.sub(r"(?<!\\)\[", r"\\[", pattern)])
    try:
        for pattern in patterns:
            matches([pattern], pattern)  # A pattern is compiled only for a path that holds its plain text.
    except re.error as error:
        raise ValueError(str(error)) from None
    return patterns


def _alternatives(written: str) -> list[str]:
    if "{" not in written:
        return written.split(",")
    import bracex

    try:
        # Within one more pair of braces, a list's commas are split like any others.
        return bracex.expand(f"{{{written},}}", keep_escapes=True)
    except (bracex.ExpansionLimitException, RecursionError):
        raise ValueError("its braces have too many alternatives") from None


@cache
def _literal(pattern: str) -> str:
    """Text that every matching path holds."""
    if "\\" in pattern:
        return ""
    return max(re.split(r"\[.*\]|[*?/!\s]", pattern.lower()), key=len)


@cache
def _compiled(pattern: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines([pattern.lower()])


def _valid(patterns: list[str]) -> list[str]:
    for pattern in patterns:
        if re.search(r"\{.*,.*\}", pattern):
            raise ValueError(f"{pattern!r}: gitignore patterns have no braces; list each pattern")
        if pattern.startswith("./"):
            raise ValueError(f"{pattern!r} matches nothing; write {pattern[1:]!r}")
        # Plain patterns are always valid, and are compiled only when needed.
        if not re.fullmatch(r"!?/?[\w.*-][\w.*/-]*", pattern):
            try:
                _compiled(pattern)
            except (ValueError, re.error):
                raise ValueError(f"{pattern!r} is not a gitignore pattern") from None
    return patterns


# In YAML, a list of one may be written without its brackets.
Listed = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Words = Annotated[list[str], Listed]
Patterns = Annotated[Words, AfterValidator(_valid)]
