"""Which deep reviewers a change calls for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Annotated, NamedTuple, Self

from pydantic import Field, PositiveInt, ValidationError, model_validator

from reviewbot.analysis.patterns import Patterns, Words, matches
from reviewbot.core.change import SourceFile
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import AnyCase, Filled
from reviewbot.core.model import explain
from reviewbot.core.report import Focus
from reviewbot.core.settings import Category, DeepFocus, Section
from reviewbot.core.text import squeeze
from reviewbot.storage.library import Library

_NAME = "rules/focus.yaml"
_HINT = "correct it there, or delete it to use the built-in triggers"
_CAMEL_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_INERT = re.compile(
    r"""(?x) \s* ( $ | \#(\s|$) | //(?!go:) | --\s | /\*((?!\*/).)*(\*/)?\s*$ | \*(/?\s*$|\s[^;]*$)
    | import\s+type\s )"""
)


@dataclass(frozen=True)
class Trigger:
    """A deep reviewer to start, and every file that called for it."""

    focus: Focus
    paths: frozenset[str]


class _TriggerRule(Section):
    """One reason to start a deep reviewer. A file must meet every condition that is given."""

    reason: Filled
    paths: Patterns = Field(default_factory=list)
    names: Words = Field(default_factory=list)
    lines: Words = Field(default_factory=list)
    at_least: PositiveInt = 1

    @model_validator(mode="after")
    def _has_condition(self) -> Self:
        if not (self.paths or self.names or self.lines):
            raise ValueError("a trigger needs paths, names or lines")
        return self


class _TriggerFile(Section):
    ignore: Patterns = Field(default_factory=list)
    # This key is ignored. It exists so that the file has a place to define YAML anchors.
    shared: dict[str, object] = Field(default_factory=dict)
    categories: dict[Annotated[Category, AnyCase], list[_TriggerRule]]


class _Hit(NamedTuple):
    position: int
    line: int | None
    amount: int
    reason: str


def detect(files: Sequence[SourceFile], library: Library, settings: DeepFocus) -> list[Trigger]:
    """The forced categories, then the triggered ones by priority, until `max_categories` is reached."""
    rules = _load(library)
    everything = frozenset(file.path for file in files)
    triggers = [
        Trigger(Focus(category=category, reason="forced by deep_focus.force"), everything)
        for category in dict.fromkeys(settings.force)
    ]
    files = [file for file in files if not all(matches(rules.ignore, path) for path in _paths(file))]
    for category, candidates in rules.categories.items():
        if len(triggers) >= settings.max_categories:
            break
        if category in settings.force:
            continue
        if hits := [hit for rule in candidates for hit in _hits(rule, files)]:
            first = min(hits, key=lambda hit: hit.position)
            path = files[first.position].path
            focus = Focus(category=category, reason=first.reason, file=path, line=first.line)
            triggers.append(Trigger(focus, frozenset(files[hit.position].path for hit in hits)))
    return triggers


def _load(library: Library) -> _TriggerFile:
    origin = library.origin(_NAME)
    documents = library.documents(_NAME)
    if len(documents) != 1 or not isinstance(documents[0], dict):
        raise ReviewbotError(f"{origin} must be one YAML mapping with the key 'categories'", hint=_HINT)
    try:
        rules = _TriggerFile.model_validate(documents[0])
    except ValidationError as error:
        raise ReviewbotError(f"{origin}: {explain(error)}", hint=_HINT) from None
    if _NAME in library.project:
        for pattern in (p for category in rules.categories.values() for r in category for p in r.lines):
            try:
                re.compile(pattern)
            except re.error as error:
                problem = f"{pattern!r} is not a regular expression: {error}"
                raise ReviewbotError(f"{origin}: {problem}", hint=_HINT) from None
    return rules


def _paths(file: SourceFile) -> set[str]:
    return {file.path, file.change.old_path}


def _hits(rule: _TriggerRule, files: Sequence[SourceFile]) -> list[_Hit]:
    hits = []
    for position, file in enumerate(files):
        if not any(_selects(rule, path) for path in _paths(file)):
            continue
        if not rule.lines:
            if size := _weight(file):
                hits.append(_Hit(position, None, size, rule.reason))
        elif found := list(_matching_lines(rule.lines, file)):
            hits.append(_Hit(position, found[0], len(found), rule.reason))
    return hits if sum(hit.amount for hit in hits) >= rule.at_least else []


def _weight(file: SourceFile) -> int:
    """The number of changed lines, without edits to comments and layout."""

    def code(lines: list[str], numbers: range) -> str:
        kept = [line for line in lines[numbers.start - 1 : numbers.stop - 1] if not _INERT.match(line)]
        # In Python and YAML, indentation has a meaning.
        return "\n".join(kept) if file.path.endswith((".py", ".yml", ".yaml")) else squeeze("".join(kept))

    edits = file.change.edits
    size = sum(
        len(e.old) + len(e.new) for e in edits if code(file.old_lines, e.old) != code(file.new_lines, e.new)
    )
    # A file that comes, goes or moves counts whatever it holds.
    return size if file.change.status == "modified" else max(size, 1)


def _selects(rule: _TriggerRule, path: str) -> bool:
    if rule.names:
        words = set(re.findall(r"[^\W_]+", f"{path} {_CAMEL_BREAK.sub(' ', path)}".lower()))
        if not any(fnmatchcase(word, name.lower()) for name in rule.names for word in words):
            return False
    return not rule.paths or matches(rule.paths, path)


def _matching_lines(patterns: list[str], file: SourceFile) -> Iterator[int | None]:
    """A line of the new version for each match. What an edit both removes and adds counts once."""
    expressions = [re.compile(pattern, re.MULTILINE) for pattern in patterns]

    def offsets(lines: list[str], numbers: range) -> list[int]:
        if not numbers or not (text := "\n".join(lines[numbers.start - 1 : numbers.stop - 1])):
            return []
        # Few edits match, and one search tells that sooner than listing the matches does.
        found = [each for each in expressions if each.search(text)]
        if not found:
            return []
        return sorted(text.count("\n", 0, match.start()) for each in found for match in each.finditer(text))

    for edit in file.change.edits:
        added, removed = offsets(file.new_lines, edit.new), offsets(file.old_lines, edit.old)
        if not (added or removed):
            continue
        yield from (edit.new.start + offset for offset in added)
        gap = min(edit.new.start, len(file.new_lines)) or None
        yield from [gap] * (len(removed) - len(added))
