"""Telling what a change introduced from what it kept, moved or re-indented."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from reviewbot.analysis.static.rule import Rule, RuleMatch
from reviewbot.core.change import Edit, SourceFile
from reviewbot.core.text import squeeze

# Formatters add, drop or swap these characters.
_LAYOUT = str.maketrans("", "", "\"'`,;()\\")


def introduced(
    matches: Sequence[RuleMatch],
    files: Sequence[SourceFile],
    old_matches: Callable[[SourceFile, Rule], list[RuleMatch]],
) -> list[RuleMatch]:
    """The matches that are new. An old match cancels only one, so a copy of a defect is a new defect."""
    by_path = {file.path: file for file in files}
    unclaimed: dict[tuple[str, str], list[RuleMatch]] = {}
    removed: dict[str, str] = {}
    # These matches lost a guard, such as a condition. It may only have moved, so they stay doubtful.
    unguarded: list[RuleMatch] = []

    def claim(
        file: SourceFile, match: RuleMatch, same: Callable[[SourceFile, RuleMatch, RuleMatch], bool]
    ) -> bool:
        key = (file.path, match.rule.id)
        if key not in unclaimed:
            # A match that was allowed in a test or a fixture is new once the file ships.
            applied = file.old and match.rule.covers(file.change.old_path)
            unclaimed[key] = list(old_matches(file, match.rule)) if applied else []
        for old in unclaimed[key]:
            if same(file, old, match):
                unclaimed[key].remove(old)
                if old.doubtful and not match.doubtful:
                    unguarded.append(replace(match, doubtful=True))
                return True
        return False

    def moved(source: SourceFile, old: RuleMatch, new: RuleMatch) -> bool:
        gone = source.path == new.path or old.lines[0] in source.change.removed
        before, after = _quoted(source.old_lines, old), _quoted(by_path[new.path].new_lines, new)
        return gone and before == after and _same_code(old, new)

    def sources(match: RuleMatch) -> list[SourceFile]:
        if not removed:
            for file in files:
                lines = (file.old_lines[edit.old.start - 1 : edit.old.stop - 1] for edit in file.change.edits)
                removed[file.path] = _without_layout("".join(map("".join, lines)))
        first = _without_layout(by_path[match.path].new_lines[match.lines[0] - 1])
        return [file for file in files if file.path == match.path or first in removed[file.path]]

    matches = [match for match in matches if not claim(by_path[match.path], match, _kept)]
    matches = [match for match in matches if not any(claim(file, match, moved) for file in sources(match))]
    matches = [match for match in matches if not claim(by_path[match.path], match, _rewritten)]
    return matches + unguarded


def old_line(file: SourceFile, line: int) -> int | None:
    """Where a line of the new version was in the old one; None for an added line."""
    if line in file.change.added:
        return None
    return line + sum(len(edit.old) - len(edit.new) for edit in file.change.edits if edit.new.stop <= line)


def edit_at(file: SourceFile, line: int) -> Edit | None:
    """The edit that added this line."""
    return next((edit for edit in file.change.edits if line in edit.new), None)


def _kept(file: SourceFile, old: RuleMatch, new: RuleMatch) -> bool:
    return old.cause == new.cause and old.lines[0] == old_line(file, new.lines[0])


def _rewritten(file: SourceFile, old: RuleMatch, new: RuleMatch) -> bool:
    """Whether both matches are the same code, on a line that was edited or wrapped."""
    edit = edit_at(file, new.lines[0])
    return edit is not None and old.lines[0] in edit.old and _same_code(old, new)


def _same_code(old: RuleMatch, new: RuleMatch) -> bool:
    return _without_layout(old.text) == _without_layout(new.text)


def _quoted(lines: list[str], match: RuleMatch) -> str:
    return _without_layout("".join(lines[match.lines.start - 1 : match.lines.stop - 1]))


def _without_layout(code: str) -> str:
    return squeeze(code).translate(_LAYOUT)
