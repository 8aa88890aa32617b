"""The lines of a changed file that are shown around its edits."""

import re
from collections.abc import Iterator

from reviewbot.analysis.context.scanned_file import ScannedFile
from reviewbot.analysis.context.search import is_prose
from reviewbot.analysis.symbols import Definition, outline
from reviewbot.core.change import Edit, SourceFile

# Every edit gets the narrowest window, as in any diff, whatever the budget.
_WINDOWS = (3, 8, 15)
_CALLBACK = re.compile(r"(=>|\bfunction\b.*)\s*\{\s*$|\bdo( \|.*\|)?\s*$")


def shown_lines(file: SourceFile, new: ScannedFile, budget: int) -> set[int]:
    """The added lines, and as much around them as `budget` bytes allow."""
    change = file.change
    shown = set(change.added)
    if len(shown) == len(new.lines) - 1:
        return shown

    def take(lines: set[int]) -> bool:
        nonlocal budget
        cost = new.size(lines - shown)
        if fits := cost <= budget:
            budget -= cost
            shown.update(lines)
        return fits

    definitions = outline(file.path, file.new) if change.edits else ()
    holders = {edit: [d for d in definitions if _touches(edit, d, file)] for edit in change.edits}
    # Where not every function fits, those with the most edited lines for their length come first.
    functions = {edit: list(_functions(edit, holders[edit], new)) for edit in change.edits}
    wanted = {lines for candidates in functions.values() for lines in candidates}
    for lines in sorted(wanted, key=lambda lines: (len(set(lines) - change.added), lines.start)):
        take(set(lines))
    exposed = [edit for edit in change.edits if not _is_covered(edit, functions[edit], shown)]
    for edit in change.edits:
        for holder in holders[edit]:
            take({holder.line})
    for width in _WINDOWS:
        windows = {number for edit in exposed for number in _window(edit, width, holders[edit], new)}
        if width == _WINDOWS[0]:
            shown |= windows
        elif is_prose(file.path) or not take(windows):
            break
    return shown


def as_ranges(numbers: set[int]) -> Iterator[range]:
    starts = sorted(number for number in numbers if number - 1 not in numbers)
    stops = sorted(number + 1 for number in numbers if number + 1 not in numbers)
    return map(range, starts, stops)


def _touches(edit: Edit, definition: Definition, file: SourceFile) -> bool:
    lines = definition.lines
    if edit.new.start < lines.stop and lines.start < edit.new.stop:
        return True
    if not edit.old:
        return False
    # Lines removed at the definition's edge count if they were its last statements or a decorator.
    if edit.new.start == lines.stop:
        first = next((line for number in edit.old if (line := file.old_lines[number - 1]).strip()), "")
        return _indent(first) > _indent(file.new_lines[definition.line - 1])
    last_removed = file.old_lines[edit.old[-1] - 1]
    return edit.new.stop == lines.start and last_removed.lstrip().startswith(("@", "#[", "["))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _functions(edit: Edit, holders: list[Definition], new: ScannedFile) -> Iterator[range]:
    """The functions that an edit lies in. Handlers and tests that have no name count too."""
    yield from (holder.lines for holder in holders if holder.is_function)
    if new.language in ("script", "ruby") and edit.new.start < len(new.lines):
        first = next((number for number in edit.new if new.code[number].strip()), edit.new.start)
        if new.code[first].strip():
            callbacks = [n for n in new.openers(first) if _CALLBACK.search(new.code[n])]
            # Of nested `describe` blocks only the innermost is of interest.
            if callbacks and not re.match(r"\s*(describe|context)\b", new.code[callbacks[0]]):
                yield new.block(callbacks[0])


def _is_covered(edit: Edit, functions: list[range], shown: set[int]) -> bool:
    """Whether the edit lies in one function that is shown whole, and that has more than its added lines."""
    return any(
        lines.start <= edit.new.start
        and edit.new.stop <= lines.stop
        and lines != edit.new
        and shown.issuperset(lines)
        for lines in functions
    )


def _window(edit: Edit, width: int, holders: list[Definition], new: ScannedFile) -> range:
    start, stop = max(1, edit.new.start - width), min(len(new.lines), edit.new.stop + width)
    if width == _WINDOWS[0]:
        return range(start, stop)
    if not holders and new.language:
        # The edit is to imports or adds whole definitions, whose neighbours explain little.
        return range(0)
    inside = [h.lines for h in holders if h.lines.start < edit.new.start and edit.new.stop <= h.lines.stop]
    if inside and (holders[-1].lines == inside[-1]):
        return range(max(start, inside[-1].start), min(stop, inside[-1].stop))
    return range(0) if holders else range(start, stop)
