"""A static rule: ast-grep's YAML, plus what a finding needs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from reviewbot.analysis.paths import is_fixture
from reviewbot.core.filetypes import is_test
from reviewbot.core.findings import Severity

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MATCHER_KEYS = ("rule", "constraints", "utils", "transform")
TEXT_KEYS = ("message", "note", "scenario", "remedy", "impact", "verification")
# `$NAME` or `$$$NAME` in a rule's texts, which a match fills in.
PLACEHOLDER = re.compile(r"\$(?:\$\$)?([A-Z][A-Z0-9_]*)")
SEVERITIES = {
    "error": Severity.MAJOR,
    "warning": Severity.MINOR,
    "info": Severity.NIT,
    "hint": Severity.NIT,
} | {severity.value: severity for severity in Severity}


@dataclass(frozen=True, eq=False)
class Rule:
    """A parsed rule. A match of a `certain` one may block without a model's confirmation."""

    id: str
    origin: str
    built_in: bool
    languages: tuple[str, ...]
    severity: Severity
    certain: bool
    # The whole YAML document, already validated.
    document: Mapping[str, Any] = field(repr=False)

    @cached_property
    def matcher(self) -> dict[str, Any]:
        """ast-grep's configuration; empty for a rule that ruff or reviewbot's own code decides."""
        return {key: self.document[key] for key in MATCHER_KEYS if key in self.document}

    @property
    def harm(self) -> str:
        return str(self.document.get("harm", "project"))

    def texts(self, language: str) -> dict[str, str]:
        merged = {**self.document, **self.document.get(language, {})}
        return {key: merged[key] for key in TEXT_KEYS if merged.get(key)}

    def covers(self, path: str) -> bool:
        """Whether the rule applies to a file at this path."""
        if self.built_in and is_fixture(path):
            return False
        if not self.document.get("tests", not self.built_in) and is_test(path):
            return False
        files, ignores = self._globs
        return (not files or files.match_file(path)) and not (ignores and ignores.match_file(path))

    @cached_property
    def _globs(self) -> "list[GitIgnoreSpec | None]":
        return [globs(self.document[key]) if self.document.get(key) else None for key in ("files", "ignores")]


def globs(patterns: list[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    lines = [re.sub(r"^(!?)\./", r"\1/", plain) for pattern in patterns for plain in _unbraced(pattern)]
    try:
        return GitIgnoreSpec.from_lines(lines)
    except re.error as error:
        raise ValueError(f"not a gitignore pattern: {error.msg}") from None


def _unbraced(pattern: str) -> list[str]:
    """Expands braces such as `*.{ts,tsx}`, which ast-grep's globs allow and git's do not."""
    head, closed, tail = pattern.partition("}")
    start, opened, choices = head.rpartition("{")
    if not (closed and opened):
        return [pattern]
    return [plain for choice in choices.split(",") for plain in _unbraced(start + choice + tail)]


@dataclass(frozen=True)
class RuleMatch:
    """A place where a rule applies."""

    rule: Rule
    path: str
    lines: range
    text: str
    # What the rule's texts may name, as `$NAME`.
    values: Mapping[str, str] = field(default_factory=dict)
    # This makes even a certain rule's match need a model's confirmation.
    doubtful: bool = False
    # Matches of one rule that share a cause become one finding.
    cause: str | None = None
    # This is ruff's code for the problem, such as F821.
    code: str | None = None
    # A "noqa" comment that the change added.
    excuse: str | None = None
