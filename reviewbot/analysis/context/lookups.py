"""What to look up for a changed file: the names that it uses, and the declarations and keys it changes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from reviewbot.analysis.context.names import is_common, is_distinctive
from reviewbot.analysis.context.resolve import Use, uses_on
from reviewbot.analysis.context.scanned_file import (
    MAX_DECORATORS,
    MAX_LINE,
    Declaration,
    ScannedFile,
    occurrences,
)
from reviewbot.core.change import SourceFile
from reviewbot.core.text import squeeze

State = Literal["removed", "moved", "new signature", "altered"]

_STATES: tuple[State, ...] = ("removed", "moved", "new signature", "altered")
# Later lines are not read: a long change mostly calls its own code, and fills its budget early.
_MAX_LINES_READ = 250
_MAX_TOUCHED = 300
_KEY = re.compile(
    r"""\s*(?:-\s+|(?:export|ENV|ARG|readonly|let|val)\s+)?["']?(?P<key>[^\W\d][\w.-]*)["']?\s*(?:[:?]?=|:|\(\)\s*\{)"""
    r"""|.*?\b(?:func|function|def|sub|rpc|message|variable|output)\s+"?(?P<function>\w+)"""
)
_MEMBER = re.compile(r"(\.|::)([a-z_]\w*\b(?!\.)|\w+\()")
_DROPPED_COLUMN = re.compile(
    r"(?i)\b(?:drop|rename)\s+(?:column|table)\s+(?:if exists\s+)?(?:[\"`\w]+\.)*[\"`]?(\w+)"
)
_VERSION = re.compile(r"""[:=]\s*["']?[v^~<>=]*\d+\.\d+\.\d|\bversion\s*=""")


@dataclass(frozen=True)
class UsedName:
    """A name that the added lines use. It is new unless the removed lines used it too."""

    use: Use
    is_new: bool

    @property
    def is_call(self) -> bool:
        use = self.use
        return use.is_call or (use.source.language == "ruby" and use.name[0].islower())

    @property
    def words(self) -> list[str]:
        """What to search for. A method with a common name is found through its type."""
        name = self.use.declared_name
        if not is_common(name):
            return [name]
        return sorted(word for word in self.use.receiver_types if word[0].isupper() and not is_common(word))


@dataclass(frozen=True)
class ChangedDeclaration:
    """A declaration that the change touched, from the old version if it was removed or moved."""

    declaration: Declaration
    state: State

    @property
    def is_gone(self) -> bool:
        return self.state in ("removed", "moved")

    @property
    def words(self) -> list[str]:
        found = self.declaration
        words = (found.name, found.owner or found.source.stem)
        return [word for word in words if not is_common(word)][:1]


def used_names(file: SourceFile, old: ScannedFile, new: ScannedFile) -> list[UsedName]:
    """The names that the added lines use: new calls first, then constants and types, then older calls."""
    before = set(re.findall(r"\w+", "\n".join(old.code[number] for number in file.change.removed)))
    found: dict[tuple[str, str | None], UsedName] = {}
    for number in sorted(file.change.added)[:_MAX_LINES_READ]:
        if len(new.lines[number]) > MAX_LINE or not new.code[number].strip():
            continue
        for use in uses_on(new, number):
            if (use.name, use.receiver) not in found and _is_worth_defining(use):
                found[use.name, use.receiver] = UsedName(use, use.name not in before)
    return sorted(found.values(), key=lambda n: (not n.is_new, not n.is_call, not is_distinctive(n.use.name)))


def _is_worth_defining(use: Use) -> bool:
    if is_common(use.name) and not (use.is_call and use.receiver):
        return False
    if use.imported and (use.imported.external or not (use.receiver or use.imported.name)):
        return False
    # In `Prices.parse(text)` the method is of interest, not all of its class.
    if not use.is_call and _MEMBER.match(use.source.code[use.line], use.end):
        return False
    is_member = use.receiver is not None and (use.source.language == "ruby" or use.receiver == "self")
    is_named = use.name[0].isupper() and (use.receiver is None or use.name.isupper() or use.imported)
    is_bare_call = use.source.language == "ruby" and is_distinctive(use.name)
    return bool(use.is_call or is_member or is_named or is_bare_call or use.imported) and not use.is_import


def changed_declarations(file: SourceFile, old: ScannedFile, new: ScannedFile) -> list[ChangedDeclaration]:
    """The declarations that the change touched. Those most likely to break their users come first."""
    if not file.old or not old.family:
        return []
    edits = [e for e in file.change.edits if _code(old, e.old) != _code(new, e.new)]
    # Only where imports name files does a new path break a file's users.
    moved = old.path != new.path and old.language in ("python", "script")
    removed = range(1, len(old.lines)) if moved else [number for edit in edits for number in edit.old]
    touched = [*_touched(old, removed), *_touched(new, [number for edit in edits for number in edit.new])]
    found: dict[tuple[str, bool], ChangedDeclaration] = {}
    for declaration in list({found.label: found for found in touched}.values())[:_MAX_TOUCHED]:
        for changed in _classify(declaration, old, new, moved=moved):
            # A changed constructor is listed as its class, which takes the more serious state.
            key = (changed.declaration.label, changed.is_gone)
            found[key] = min(found.get(key, changed), changed, key=_priority)
    return sorted(found.values(), key=_priority)


def _priority(changed: ChangedDeclaration) -> tuple[int, bool, bool]:
    found = changed.declaration
    minor = bool(found.owner) if changed.is_gone else found.kind == "type"
    return _STATES.index(changed.state), minor, found.name.startswith("_")


def _code(source: ScannedFile, numbers: range) -> str:
    """The lines without comments and layout. Python keeps its first indentation, which has a meaning."""
    lines = [source.lines[n] for n in numbers if source.code[n].strip() not in ("", '""')]
    indent = lines[0].removesuffix(lines[0].lstrip()) if lines and source.language == "python" else ""
    return indent + squeeze("".join(lines))


def _touched(source: ScannedFile, numbers: range | list[int]) -> Iterator[Declaration]:
    done = 0
    for number in numbers:
        if number <= done or not source.code[number].strip():
            continue
        found = source.enclosing(_past_decorators(source, number))
        while found and found.scope and found.parent:
            found = found.parent
        if found and not found.scope:
            yield found
            done = found.lines[-1] if found.kind == "function" else done


def _past_decorators(source: ScannedFile, number: int) -> int:
    for _ in range(MAX_DECORATORS):
        if not source.code[number].lstrip().startswith("@") or source.declared(number):
            break
        if (following := source.block(number).stop) == len(source.lines):
            break
        number = following
    return number


def _classify(
    touched: Declaration, old: ScannedFile, new: ScannedFile, *, moved: bool
) -> Iterator[ChangedDeclaration]:
    """Says whether a touched declaration was removed, moved, given a new signature or otherwise altered."""
    before, after = _versions_of(touched, old), _versions_of(touched, new)
    if not before or (not after and not touched.owner and touched.name in new.imports and not moved):
        return
    if moved and after and not touched.owner:
        yield ChangedDeclaration(before[0], "moved")
    signatures = [{found.signature for found in side} for side in (before, after)]
    new_signature = touched.kind == "function" and not signatures[0] <= signatures[1]
    if touched.is_constructor:
        # A constructor's callers name its class, so the class is looked up.
        for holder in new.declarations(touched.owner)[:1]:
            yield ChangedDeclaration(holder, "new signature" if new_signature else "altered")
    elif touched.name.startswith("__") and touched.name.endswith("__"):
        return
    elif not after:
        yield ChangedDeclaration(before[0], "removed")
    elif new_signature:
        yield ChangedDeclaration(after[-1], "new signature")
    elif not new.is_test and not (moved and _code(old, before[-1].lines) == _code(new, after[-1].lines)):
        yield ChangedDeclaration(after[-1], "altered")


def _versions_of(declaration: Declaration, source: ScannedFile) -> list[Declaration]:
    namesakes = source.declarations(declaration.name)
    return [found for found in namesakes if found.owner == declaration.owner and not found.scope]


def keys(file: SourceFile, old: ScannedFile, new: ScannedFile) -> dict[str, bool]:
    """The settings and other names that a file of no known language changed, and whether each is gone."""
    found = {}
    for number in sorted(file.change.removed)[:_MAX_LINES_READ]:
        line = old.lines[number][:MAX_LINE]
        if (key := key_of(line)) and is_distinctive(key):
            is_gone = next(occurrences(new.text, key), None) is None
            if is_gone or not _VERSION.search(line):
                found[key] = is_gone
    for number in sorted(file.change.added) if file.path.lower().endswith(".sql") else ():
        found |= {name: True for name in _DROPPED_COLUMN.findall(new.lines[number]) if is_distinctive(name)}
    return dict(sorted(found.items(), key=lambda item: not item[1]))


def key_of(line: str) -> str | None:
    """The name that a line of settings or of an unknown language defines."""
    match = _KEY.match(line)
    return (match["key"] or match["function"]).rstrip(".-") if match else None
