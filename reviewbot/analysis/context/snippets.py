"""Which lines to show of a definition, or around a use."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from reviewbot.analysis.context.resolve import Use
from reviewbot.analysis.context.scanned_file import MAX_LINE, Declaration, ScannedFile

_MAX_BYTES = {"function": 1500, "type": 800, "value": 400}
_LONGEST_COMMENT = 5
_SHORT_FUNCTION = 14
_BEFORE, _AFTER, _LONGEST_STATEMENT = 3, 4, 6


class Passage(NamedTuple):
    """Lines to show, and why. The `essential` lines are the ones looked for; the rest surround them."""

    source: ScannedFile
    why: str
    lines: set[int]
    essential: set[int]
    # Gives the code in and around the lines, chosen so that no comment can change it.
    code: Callable[[], list[str]]


def single_line(source: ScannedFile, number: int, why: str) -> Passage:
    return Passage(source, why, {number}, {number}, partial(source.statements, range(number, number + 1)))


def around(source: ScannedFile, number: int, why: str) -> Passage:
    """A statement and nearby lines of its function only, so that edits elsewhere leave the passage alone."""
    holder = source.enclosing(number)
    while holder and holder.kind != "function":
        holder = holder.parent
    limits = statement = source.block(number)
    if holder and number in holder.lines:
        limits = holder.lines
    elif source.language and (opener := source.opener(number)):
        limits = source.block(opener)
    window = range(number - _BEFORE, min(statement.stop, number + _LONGEST_STATEMENT) + _AFTER)
    numbers = limits if len(limits) <= _SHORT_FUNCTION else (n for n in window if n in limits)
    lines = {number, *(n for n in numbers if len(source.lines[n]) <= MAX_LINE)}
    return Passage(source, why, lines, {number}, partial(_code_around, source, number, limits, statement))


def _code_around(source: ScannedFile, number: int, limits: range, statement: range) -> list[str]:
    """What `around` would show of a file that had no comments."""
    before = source.statements(range(limits.start, number))
    after = source.statements(range(number, max(limits.stop, number + 1)))
    if len(before) + len(after) <= _SHORT_FUNCTION:
        return before + after
    length = min(len(source.statements(range(number, statement.stop))), _LONGEST_STATEMENT)
    return before[-_BEFORE:] + after[: length + _AFTER]


def definition(declaration: Declaration, use: Use) -> Passage | None:
    """A declaration's lines. A large class gives only its constructor or fields, or else None."""
    source, whole = declaration.source, declaration.lines
    why = f"defines {declaration.label}"
    if declaration.kind == "type" and source.size(whole) > _MAX_BYTES["type"]:
        methods = [member for member in _members(declaration) if member.kind == "function"]
        if use.is_call and (constructor := next((m for m in methods if m.is_constructor), None)):
            return definition(constructor, use)
        if methods and not methods[0].is_prototype:
            whole = range(whole.start, methods[0].lines.start)
            if not use.is_call and source.language != "python":
                return None
    lines: set[int] = set()
    room, codeless = _MAX_BYTES[declaration.kind], 0
    for number in range(_comment_start(source, whole.start), whole.stop):
        codeless = 0 if source.code[number].strip(' \t"') else codeless + 1
        if codeless > _LONGEST_COMMENT and declaration.kind != "value":
            continue
        room -= len(source.lines[number]) + 1
        if room < 0 and number > declaration.line:
            break
        lines.add(number)
    essential = {number for number in lines if any(map(str.isalnum, source.code[number]))}
    is_whole = room >= 0 and whole == declaration.lines
    if not is_whole and declaration.kind != "function" and max(essential, default=0) <= declaration.line:
        return None  # The reviewer would see only the name that it already knows.
    return Passage(
        source,
        why if is_whole else f"{why} (its start)",
        lines,
        essential,
        partial(_code_of, declaration, whole),
    )


def _code_of(declaration: Declaration, lines: range) -> list[str]:
    """What `definition` would show of a file that had no comments, and the line at which it would stop."""
    code = declaration.source.statements(lines)
    sizes = accumulate(len(line) + 1 for line in code)
    return code[: sum(size <= _MAX_BYTES[declaration.kind] for size in sizes) + 1]


def _members(holder: Declaration) -> Iterator[Declaration]:
    number = holder.line + 1
    while number < holder.lines.stop:
        member = holder.source.declared(number)
        if member:
            yield member
        number = member.lines.stop if member else number + 1


def _comment_start(source: ScannedFile, number: int) -> int:
    """Where a short comment directly above a line starts."""
    start = number
    while source.lines[start - 1].strip() and not source.code[start - 1].strip():
        start -= 1
    return start if number - start <= _LONGEST_COMMENT else number
