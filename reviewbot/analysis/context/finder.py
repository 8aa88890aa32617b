"""Follows a lead to the places in the codebase that answer it, best first."""

from collections.abc import Iterator, Mapping

from reviewbot.analysis.context.imports import affinity
from reviewbot.analysis.context.lookups import Need, Target, key_of
from reviewbot.analysis.context.names import is_common, is_distinctive
from reviewbot.analysis.context.resolve import SELF, Use, is_ruled_out, resolve, uses_on
from reviewbot.analysis.context.scanned_file import Declaration, Source
from reviewbot.analysis.context.search import Search
from reviewbot.analysis.context.snippets import Place, around, definition

# A name in more files than this is looked for only nearby and where imports point.
_CROWDED = 150
_MAX_FILES_READ = 40
_MAX_KEY_FILES = 20


class Finder:
    def __init__(self, search: Search, added: Mapping[str, frozenset[int]]) -> None:
        self._search = search
        self._added = added

    def definitions(self, need: Need) -> Iterator[Place]:
        use = need.use
        found = local_definitions(use)
        if not found:
            candidates, partial = _declarations(
                use.declared_name, self._search.sources(need.words, use.source), use
            )
            found = resolve(use, [it for it in candidates if not it.is_impl], partial=partial)
        found = [declaration for declaration in found if not declaration.is_prototype] or found
        if len({(declaration.source.path, declaration.owner) for declaration in found}) > 2:
            return
        # Two, since overloads are worth seeing.
        yield from self._unless_added(place for d in found[:2] if (place := definition(d, use)))

    def users(self, target: Target, new: Source, *, tests: bool) -> Iterator[Place]:
        """One use from each file, nearest first, before any file's second."""
        declaration = target.declaration
        holders = self._search.sources(target.words, new)
        if not (sources := [source for source in holders if source.is_test == tests]):
            return
        candidates, partial = _declarations(declaration.name, holders)
        if target.is_gone:
            candidates.append(declaration)
        if len(sources) > _MAX_FILES_READ:
            hint = declaration.owner or declaration.source.stem
            sources = sorted(sources, key=lambda source: hint not in source.text)[:_MAX_FILES_READ]
        later = []
        for source in sources:
            added = self._added.get(source.path, frozenset())
            numbers = [number for number in source.lines_with(declaration.name) if number not in added]
            places = _uses(source, numbers, target, candidates, partial=partial)
            if first := next(places, None):
                yield first
                later.append(places)
        for places in later:
            yield from places

    def overrides(self, target: Target, new: Source) -> Iterator[Place]:
        changed = target.declaration
        candidates, _ = _declarations(changed.name, self._search.sources(target.words, new))
        found = (other for other in candidates if other.parent and changed.owner in other.parent.bases)
        why = f"overrides {changed.label}"
        for other in sorted(found, key=lambda other: other.source.is_test):
            yield from self._unless_added(iter([around(other.source, other.line, why)]))

    def mentions(self, key: str, new: Source, *, is_gone: bool) -> Iterator[Place]:
        """Code that reads a setting comes before other settings, and tests come last."""
        sources = self._search.sources([key], new)
        if len(sources) > _MAX_KEY_FILES:
            return
        why = f"uses {key}{' (removed)' if is_gone else ''}"
        for source in sorted(sources, key=lambda source: (source.is_test, not source.language)):
            # Settings are named in strings, so the file is read as plain text.
            numbers = Source("", source.text).lines_with(key)
            if source.language:
                numbers = [n for n in numbers if source.code[n].strip()]
            elif not (is_gone or key.isupper()):
                continue  # Mostly a tool's own key, such as `runs-on`, which many files share.
            else:
                # Another file's own setting of that name does not depend on this one.
                numbers = [
                    n for n in numbers if key_of(line := source.lines[n]) != key or line.count(key) > 1
                ]
            if first := next(self._unless_added(around(source, n, why) for n in numbers), None):
                yield first

    def _unless_added(self, places: Iterator[Place]) -> Iterator[Place]:
        return (
            place for place in places if not place.core <= self._added.get(place.source.path, frozenset())
        )


def local_definitions(use: Use) -> list[Declaration]:
    """What a name without a foreign receiver means in its own file, which needs no search."""
    if use.receiver not in (None, *SELF) or use.imported:
        return []
    return resolve(use, [it for it in use.source.declarations(use.name) if not it.is_impl], partial=True)


def _declarations(name: str, sources: list[Source], use: Use | None = None) -> tuple[list[Declaration], bool]:
    """The name's declarations, and whether some files were not read."""
    partial = len(sources) > _CROWDED
    if partial:
        imported = use.imported if use else None
        stems = tuple(f"/{word.lower()}." for word in (name, *(use.receiver_types if use else ())))
        sources = sources[:_MAX_FILES_READ] + [
            source
            for source in sources[_MAX_FILES_READ:]
            if (imported and affinity(imported, source.path)) or any(s in source.path.lower() for s in stems)
        ]
    return [found for source in sources for found in source.declarations(name)], partial or is_common(name)


def _uses(
    source: Source, numbers: list[int], target: Target, candidates: list[Declaration], *, partial: bool
) -> Iterator[Place]:
    changed = target.declaration
    imports = []
    for number in numbers:
        if source is changed.source and number in changed.lines:
            continue
        for use in uses_on(source, number, changed.name):
            if changed.kind == "type" and not (use.is_call or target.is_gone):
                continue
            if is_ruled_out(use, changed, candidates):
                continue
            # Only a sure link may be shown as a use of something that is gone.
            unsure = target.is_gone and not (is_distinctive(use.name) and (use.is_call or not changed.owner))
            meant = resolve(use, candidates, partial=partial or unsure)
            # Where another declaration fits as well, as after a move, nothing is broken.
            if changed not in meant or (target.is_gone and len(meant) > 1):
                continue
            label = changed.label + (f" ({target.state})" if target.is_gone else "")
            if use.is_import:
                imports += [Place(source, f"imports {label}", {number}, {number})] * target.is_gone
            else:
                calls = use.is_call or (source.language == "ruby" and changed.kind == "function")
                verb = "tests" if source.is_test else "calls" if calls else "uses"
                yield around(source, number, f"{verb} {label}")
            break
    yield from imports
