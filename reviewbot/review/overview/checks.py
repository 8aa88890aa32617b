"""Checks an overview's places and groups against the real change."""

from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase

from reviewbot.core.filetypes import is_source, is_test
from reviewbot.core.overview import OTHER_FILES, FileGroup, KeyPlace, QuotedPlace
from reviewbot.core.report import Focus
from reviewbot.core.text import one_line
from reviewbot.review.locate.anchor import Locator

MAX_PLACES = 3
_MAX_LABEL = 120
_MAX_QUOTE = 200


def quoted_places(places: Iterable[KeyPlace], locator: Locator) -> list[QuotedPlace]:
    """Drops the places outside the change. A place whose line does not exist names only its file."""
    result = []
    for place in places:
        if (path := locator.resolve(place.file)) and path in locator.changed:
            lines = locator.changed[path].new_lines
            quote = lines[place.line - 1][:_MAX_QUOTE] if place.line and place.line <= len(lines) else ""
            line, why = place.line if quote.strip() else None, one_line(place.why, _MAX_LABEL)
            result.append(QuotedPlace(file=path, line=line, why=why, quote=quote))
    return result[:MAX_PLACES]


def followed(places: Iterable[QuotedPlace], locator: Locator) -> list[QuotedPlace]:
    """Moves each place to where its line stands now, and drops it if that line is gone."""
    result: dict[tuple[str, int | None], QuotedPlace] = {}
    for place in (place for place in places if place.file in locator.changed):
        line = place.line
        if line:
            lines = enumerate(locator.changed[place.file].new_lines, 1)
            distances = [(abs(n - line), n) for n, text in lines if text[:_MAX_QUOTE] == place.quote]
            if not distances:
                continue
            line = min(distances)[1]
        result.setdefault((place.file, line), place.model_copy(update={"line": line}))
    return list(result.values())[:MAX_PLACES]


def default_place(deep_focus: Sequence[Focus], locator: Locator) -> KeyPlace:
    """Names a place when no model did: what called for a deep reviewer, or else the largest edit."""
    for focus in deep_focus:
        if focus.file in locator.changed and focus.line:
            return KeyPlace(file=focus.file, line=focus.line, why=focus.reason)

    def weight(path: str) -> tuple[bool, bool, int]:
        change = locator.changed[path].change
        return not is_test(path), is_source(path), len(change.added) + len(change.removed)

    path = max(locator.changed, key=weight)
    added = max((edit.new for edit in locator.changed[path].change.edits), key=len, default=range(0))
    return KeyPlace(file=path, line=added.start if added else None)


def resolved_groups(groups: Iterable[FileGroup], paths: Collection[str], locator: Locator) -> list[FileGroup]:
    """Keeps only the given paths, each in one group. Naming a file counts for more than naming its folder."""
    written = [(one_line(group.title, _MAX_LABEL), name) for group in groups for name in group.files]
    exact = [name if name in paths else locator.resolve(name) for _, name in written]
    left = set(paths)
    by_title: dict[str, list[str]] = {}
    for (title, name), path in zip(written, exact, strict=True):
        named = [path] if path else [one for one in paths if one not in exact and _matches(one, name)]
        by_title.setdefault(title, []).extend(one for one in named if one in left)
        left.difference_update(named)
    return [FileGroup(title=title, files=files) for title, files in by_title.items() if files]


def with_other_files(groups: Sequence[FileGroup], paths: Iterable[str]) -> list[FileGroup]:
    """Adds a last group for the files that no other names. If most are such files, there are no groups."""
    grouped = {path for group in groups for path in group.files}
    others = [path for path in paths if path not in grouped]
    if len(others) > len(grouped):
        return []
    return [*groups, FileGroup(title=OTHER_FILES, files=others)] if others else list(groups)


def _matches(path: str, name: str) -> bool:
    return path.startswith(f"{name.rstrip('/')}/") or ("*" in name and fnmatchcase(path, name))
