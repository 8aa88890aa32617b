"""ruff's bug rules, on what a change did to Python files."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from reviewbot.analysis.languages import language_of
from reviewbot.analysis.paths import is_fixture
from reviewbot.analysis.static.built_in import LazyRule
from reviewbot.analysis.static.catalog import Catalog
from reviewbot.analysis.static.false_positives import UNDEFINED_NAME, FalsePositiveFilter
from reviewbot.analysis.static.ignores import is_added
from reviewbot.analysis.static.introduced import introduced
from reviewbot.analysis.static.ruff import SYNTAX_ERROR, Diagnostic, RuffError, run_ruff
from reviewbot.analysis.static.rule import Rule, RuleMatch
from reviewbot.core.change import Codebase, SourceFile
from reviewbot.core.text import one_line

# Matches up to the first letter of the comment's keyword.
_SUPPRESSION = re.compile(
    r"(#\s*)(?=noqa|flake8\s*:\s*noqa|ruff\s*:\s*(?:noqa|disable|ignore|file-ignore)).", re.IGNORECASE
)


def check_lint(
    files: Sequence[SourceFile], codebase: Codebase, catalog: Catalog
) -> tuple[list[RuleMatch], list[str]]:
    """The problems that the change introduced, and what could not be checked."""
    files = [file for file in files if language_of(file.path) == "python" and not is_fixture(file.path)]
    entries = {code: entry for entry in catalog.entries("python") for code in entry.ruff} if files else {}
    files = [file for file in files if file.change.edits or _enters_scope(file, entries.values())]
    if not (entries and any(file.new for file in files)):
        return [], []
    # ruff checks each file with and without its new suppressions, which shows what they hide.
    versions = {file.path: (_without_added_suppressions(file), file.new, _before(file)) for file in files}
    sources = [(path, text) for path, texts in versions.items() for text in dict.fromkeys(texts)]
    try:
        results = dict(zip(sources, run_ruff(sources, entries), strict=True))
    except RuffError as error:
        return [], [f"ruff could not run: {error}"]

    false_positives = FalsePositiveFilter(codebase)
    matches: list[RuleMatch] = []
    old_matches: dict[str, list[RuleMatch]] = {}
    for file in files:
        bare, written, old = (results[file.path, text] for text in versions[file.path])
        old_matches[file.path] = [_match(file, d, entries) for d in old if d.code in entries]
        visible = {(d.code, d.start) for d in written}
        for diagnostic, doubtful in false_positives.reportable(file, bare, old):
            if diagnostic.code in entries and entries[diagnostic.code].rule.covers(file.path):
                hidden = (diagnostic.code, diagnostic.start) not in visible
                excuse = _excuse(file, diagnostic) if hidden else None
                matches.append(replace(_match(file, diagnostic, entries), doubtful=doubtful, excuse=excuse))

    def before(file: SourceFile, rule: Rule) -> list[RuleMatch]:
        return [match for match in old_matches[file.path] if match.rule is rule]

    return introduced(matches, files, before), []


def _enters_scope(file: SourceFile, entries: Iterable[LazyRule]) -> bool:
    old_path = file.change.old_path
    return old_path != file.path and any(
        entry.rule.covers(file.path) and not entry.rule.covers(old_path) for entry in entries
    )


def _match(file: SourceFile, diagnostic: Diagnostic, entries: dict[str, LazyRule]) -> RuleMatch:
    causes = {UNDEFINED_NAME: f"{file.path}:{diagnostic.text}", SYNTAX_ERROR: file.path}
    return RuleMatch(
        rule=entries[diagnostic.code].rule,
        path=file.path,
        lines=diagnostic.lines,
        text=diagnostic.text,
        values={"DETAIL": diagnostic.message},
        cause=causes.get(diagnostic.code),
        code=diagnostic.code,
    )


def _added_suppressions(file: SourceFile) -> Iterator[tuple[int, str]]:
    for line in sorted(file.change.added):
        found = _SUPPRESSION.search(file.new_lines[line - 1])
        if found and is_added(file, line, comment := found.string[found.start() :]):
            yield line, comment


def _without_added_suppressions(file: SourceFile) -> str:
    return _without_suppressions(file.new, (line for line, _ in _added_suppressions(file)))


def _before(file: SourceFile) -> str:
    """The old text, with the suppressions that the change removed disabled: what they hid is not new."""
    return "" if is_fixture(file.change.old_path) else _without_suppressions(file.old, file.change.removed)


def _without_suppressions(text: str, numbers: Iterable[int]) -> str:
    """The same text at the same positions, in which these lines suppress nothing."""
    lines = text.split("\n")
    for number in numbers:
        if "#" in lines[number - 1]:
            lines[number - 1] = _SUPPRESSION.sub(r"\1x", lines[number - 1])
    return "\n".join(lines)


def _excuse(file: SourceFile, diagnostic: Diagnostic) -> str | None:
    """The added comment that hides a diagnostic: the one on its line, or else the nearest lone one."""
    comments = dict(_added_suppressions(file))
    if not comments:
        return None

    def distance(line: int) -> tuple[bool, bool, int]:
        alone = file.new_lines[line - 1].lstrip().startswith("#")
        return line != diagnostic.noqa_line, not alone, abs(line - diagnostic.noqa_line)

    return one_line(comments[min(comments, key=distance)].lstrip("# "), 300)
