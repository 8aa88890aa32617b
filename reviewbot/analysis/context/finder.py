"""Finds the definitions and uses of a name in the codebase, as snippets with the best first."""

import re
from collections.abc import Iterator, Mapping

from reviewbot.analysis.context.imports import import_score
from reviewbot.analysis.context.lookups import ChangedDeclaration, UsedName, key_of
from reviewbot.analysis.context.names import is_common, is_distinctive
from reviewbot.analysis.context.resolve import SELF, Use, is_ruled_out, resolve, uses_on
from reviewbot.analysis.context.scanned_file import Declaration, ScannedFile
from reviewbot.analysis.context.search import Search
from reviewbot.analysis.context.snippets import Passage, around, definition, single_line

# A name in more files than this is looked for only nearby and where imports point.
_MAX_FILES_SEARCHED = 150
_MAX_FILES_READ = 40
_MAX_KEY_FILES = 20
# A line that only exports a name, perhaps wrapped, shows nothing of how it is used.
_OWN_EXPORT = re.compile(r"(export default|module\.exports =) ([\w.]+(<[^()]*>)?\()*\w+\)*;?\s*$")


class Finder:
    """Looks names up in a finished search. `added` has the lines that the diff shows already, by path."""

    def __init__(self, search: Search, added: Mapping[str, frozenset[int]]) -> None:
        self._search = search
        self._added = added

    def definitions(self, used: UsedName) -> Iterator[Passage]:
        use = used.use
        found = local_definitions(use)
        if not found:
            sources = self._search.sources(used.words, use.source)
            candidates, partial = _declarations(use.declared_name, sources, use)
            found = _resolve_definition(use, candidates, partial=partial)
        found = [declaration for declaration in found if not declaration.is_prototype] or found
        if len({(declaration.source.path, declaration.owner) for declaration in found}) > 2:
            return
        # Up to two are shown, so that an overload is seen.
        yield from self._unless_added(snippet for d in found[:2] if (snippet := definition(d, use)))

    def users(self, changed: ChangedDeclaration, new: ScannedFile, *, tests: bool) -> Iterator[Passage]:
        """Snippets that use the declaration: one from each file, nearest file first, then further ones."""
        declaration = changed.declaration
        holders = self._search.sources(changed.words, new)
        if not (sources := [source for source in holders if source.is_test == tests]):
            return
        candidates, partial = _declarations(declaration.name, holders)
        if changed.is_gone:
            candidates.append(declaration)
        if len(sources) > _MAX_FILES_READ:
            hint = declaration.owner or declaration.source.stem
            sources = sorted(sources, key=lambda source: hint not in source.text)[:_MAX_FILES_READ]
        later = []
        for source in sources:
            added = self._added.get(source.path, frozenset())
            numbers = [number for number in source.lines_with(declaration.name) if number not in added]
            snippets = _uses(source, numbers, changed, candidates, partial=partial)
            if first := next(snippets, None):
                yield first
                later.append(snippets)
        for snippets in later:
            yield from snippets

    def reads_only_some(self, changed: ChangedDeclaration, new: ScannedFile, *, tests: bool) -> bool:
        """Whether `users` passes over files that probably use the declaration, since there are so many."""
        if changed.state == "altered" and not is_distinctive(changed.declaration.name):
            return False
        holders = self._search.sources(changed.words, new)
        return sum(source.is_test == tests for source in holders) > _MAX_FILES_READ

    def overridden(self, changed: ChangedDeclaration, new: ScannedFile) -> Iterator[Passage]:
        """The method of a base class or an interface that a changed method implements."""
        declaration = changed.declaration
        if declaration.parent and (bases := declaration.parent.bases):
            candidates, _ = _declarations(declaration.name, self._search.sources(changed.words, new))
            found = (other for other in candidates if other.owner in bases and not other.source.is_test)
            why = f"is overridden by {declaration.label}"
            yield from self._unless_added(around(other.source, other.line, why) for other in found)

    def overrides(self, changed: ChangedDeclaration, new: ScannedFile) -> Iterator[Passage]:
        declaration = changed.declaration
        candidates, _ = _declarations(declaration.name, self._search.sources(changed.words, new))
        found = (other for other in candidates if other.parent and declaration.owner in other.parent.bases)
        why = f"overrides {declaration.label}"
        tests_last = sorted(found, key=lambda other: other.source.is_test)
        yield from self._unless_added(around(other.source, other.line, why) for other in tests_last)

    def is_widespread(self, key: str, new: ScannedFile) -> bool:
        """Whether so many files name a setting that `mentions` gives none."""
        return len(self._search.sources([key], new)) > _MAX_KEY_FILES

    def mentions(self, key: str, new: ScannedFile, *, is_gone: bool) -> Iterator[Passage]:
        """The lines that name a setting: code that reads it first, then other settings, then tests."""
        sources = [] if self.is_widespread(key, new) else self._search.sources([key], new)
        why = f"uses {key}{' (removed)' if is_gone else ''}"
        for source in sorted(sources, key=lambda source: (source.is_test, not source.language)):
            # Settings are named in strings, so the file is read as plain text.
            numbers = ScannedFile("", source.text).lines_with(key)
            if source.language:
                numbers = [n for n in numbers if source.code[n].strip()]
            elif not (is_gone or key.isupper()):
                continue  # A lower-case key is usually a tool's own, like `runs-on` in many files.
            else:
                # Another file's own setting of that name does not depend on this one.
                numbers = [
                    n for n in numbers if key_of(line := source.lines[n]) != key or line.count(key) > 1
                ]
            if first := next(self._unless_added(around(source, n, why) for n in numbers), None):
                yield first

    def _unless_added(self, snippets: Iterator[Passage]) -> Iterator[Passage]:
        for snippet in snippets:
            if not snippet.essential <= self._added.get(snippet.source.path, frozenset()):
                yield snippet


def local_definitions(use: Use) -> list[Declaration]:
    """The declarations in the same file that a bare name or `self.name` refers to."""
    if use.receiver not in (None, *SELF) or use.imported:
        return []
    return _resolve_definition(use, use.source.declarations(use.name), partial=True)


def _resolve_definition(use: Use, candidates: list[Declaration], *, partial: bool) -> list[Declaration]:
    return resolve(use, [found for found in candidates if not found.is_impl], partial=partial)


def _declarations(
    name: str, sources: list[ScannedFile], use: Use | None = None
) -> tuple[list[Declaration], bool]:
    """The name's declarations, and whether some files were not read."""
    partial = len(sources) > _MAX_FILES_SEARCHED
    if partial:
        imported = use.imported if use else None
        stems = tuple(f"/{word.lower()}." for word in (name, *(use.receiver_types if use else ())))
        sources = sources[:_MAX_FILES_READ] + [
            source
            for source in sources[_MAX_FILES_READ:]
            if (imported and import_score(imported, source.path))
            or any(s in source.path.lower() for s in stems)
        ]
    return [found for source in sources for found in source.declarations(name)], partial or is_common(name)


def _uses(
    source: ScannedFile,
    numbers: list[int],
    changed: ChangedDeclaration,
    candidates: list[Declaration],
    *,
    partial: bool,
) -> Iterator[Passage]:
    """Snippets of the uses of a changed declaration on these lines. Broken imports come last."""
    declaration = changed.declaration
    imports = []
    for number in numbers:
        if source is declaration.source and number in declaration.lines:
            continue
        if not changed.is_gone and _OWN_EXPORT.match(source.code[number]):
            continue
        for use in uses_on(source, number, declaration.name):
            if declaration.kind == "type" and not (use.is_call or changed.is_gone):
                continue
            if is_ruled_out(use, declaration, candidates):
                continue
            # A use is shown as broken only if it surely refers to the declaration that is gone.
            is_sure = is_distinctive(use.name) and (use.is_call or not declaration.owner)
            meant = resolve(use, candidates, partial=partial or (changed.is_gone and not is_sure))
            # Where another declaration fits as well, as after a move, nothing is broken.
            if declaration not in meant or (changed.is_gone and len(meant) > 1):
                continue
            label = declaration.label + (f" ({changed.state})" if changed.is_gone else "")
            if use.is_import:
                imports += [single_line(source, number, f"imports {label}")] * changed.is_gone
            else:
                calls = use.is_call or (source.language == "ruby" and declaration.kind == "function")
                verb = "tests" if source.is_test else "calls" if calls else "uses"
                yield around(source, number, f"{verb} {label}")
            break
    yield from imports
