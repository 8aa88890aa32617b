"""Merge conflict markers that a change commits."""

import re
from collections.abc import Iterator, Sequence

from reviewbot.analysis.context.scanned_file import ScannedFile
from reviewbot.analysis.languages import language_of
from reviewbot.analysis.static.built_in import ANY
from reviewbot.analysis.static.catalog import Catalog
from reviewbot.analysis.static.rule import RuleMatch
from reviewbot.core.change import SourceFile
from reviewbot.core.filetypes import is_test

_START, _MIDDLE, _END = "<<<<<<< ", "=======", ">>>>>>> "


def check_conflicts(files: Sequence[SourceFile], catalog: Catalog) -> Iterator[RuleMatch]:
    for file in files:
        if _START not in file.new:
            continue
        rule = catalog.coded_rule(ANY, "conflict-markers")
        if not (rule and rule.covers(file.path)):
            continue
        for lines in conflicts(file.new_lines):
            if lines[0] in file.change.added or lines[-1] in file.change.added:
                text = "\n".join(file.new_lines[lines.start - 1 : lines.stop - 1])
                doubtful = _may_be_quoted(file, lines)
                yield RuleMatch(rule, file.path, lines, text, doubtful=doubtful, cause=file.path)


def conflicts(lines: list[str]) -> Iterator[range]:
    """The line numbers of each complete conflict, from its first marker to its last."""
    start, divided = 0, False
    for number, line in enumerate(lines, 1):
        # Prompts for coding models use the same markers for search-and-replace blocks.
        if line.startswith(_START) and "SEARCH" not in line:
            start, divided = number, False
        elif line == _MIDDLE:
            divided = True
        elif start and divided and line.startswith(_END):
            yield range(start, number + 1)
            start = 0


def _may_be_quoted(file: SourceFile, lines: range) -> bool:
    """Whether the markers may be deliberate, as in a manual, a test or a multi-line string."""
    if is_test(file.path) or not (language_of(file.path) or file.path.endswith((".json", ".toml", ".sql"))):
        return True
    if any(conflicts(file.old_lines)):
        return True
    if (source := ScannedFile(file.path, file.new)).family:
        return not source.code[lines.start].startswith(_START)
    before = "\n".join(file.new_lines[: lines.start - 1])
    return len(re.findall(r"\"\"\"|'''", before)) % 2 == 1
