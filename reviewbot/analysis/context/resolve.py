"""Which declaration a use of a name most likely means."""

import posixpath
import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import takewhile
from operator import eq

from reviewbot.analysis.context.imports import ImportedName, import_score
from reviewbot.analysis.context.names import is_common, is_distinctive
from reviewbot.analysis.context.scanned_file import Declaration, ScannedFile, occurrences

# These scores say how surely a use refers to a declaration. An import scores LIKELY or more.
POSSIBLE, PLAUSIBLE, LIKELY, INHERITED, TYPED, CERTAIN = 1, 3, 4, 5, 6, 8

SELF = frozenset(("self", "this", "cls", "Self"))
# These receivers are keywords in one language, and ordinary names in the others.
_KEYWORDS = {("csharp", "base"): "super", ("php", "parent"): "super", ("php", "static"): "self"}
_WORD = re.compile(r"(?<![\w$])[^\W\d]\w*")
_RECEIVER = re.compile(r"(\w*)(?:\([^()]*\))?[?!&]*(?:(?<!\.)\.|->|::)$")
_CALL = re.compile(r"[?!]?(?:(?:::)?<[^()]*>)?\(|\{|\.new\b|::new\b")
_TYPE_AFTER = re.compile(
    r"(?:\??: [&*\"]?(?:mut )?| :?= (?:new |await |&)?| +\*(?=\w)| +(?=(?:\w+\.)?[A-Z]))"
    r"(?:(?P<package>[a-z_]+)(?:\.|::))*(?P<type>[A-Z][\w<\[]*|(?:(?<=\*)|(?<=:= )|(?<=&))\w+(?=[{,)]))"
)
_TYPE_BEFORE = re.compile(r"\b(?:(?P<package>\w+)::)?(?P<type>[A-Z]\w*(?:<[\w<>, ]*>)?)[?*&]* [$*&]?$")
_IMPORT = re.compile(
    r"\s*((import|from|(pub )?use|package|#\s*include)\s|using [\w.]+;|export \{)|.*= require\("
)


@dataclass(frozen=True)
class Use:
    """A name in code. `receiver` is the word before the dot: None without one, empty after an expression."""

    source: ScannedFile
    line: int
    name: str
    receiver: str | None
    is_call: bool
    # The column after the name.
    end: int

    @cached_property
    def imported(self) -> ImportedName | None:
        return self.source.imports.get(self.name if self.receiver is None else self.receiver)

    @property
    def declared_name(self) -> str:
        renamed = self.imported.name if self.imported and self.receiver is None else ""
        return renamed if renamed.isidentifier() else self.name

    @property
    def is_import(self) -> bool:
        source = self.source
        return any(_IMPORT.match(source.code[n]) for n in (self.line, source.opener(self.line)))

    @cached_property
    def enclosing_type(self) -> tuple[str, frozenset[str]]:
        """The name and the bases of the type whose method holds this use."""
        holder = self.source.enclosing(self.line)
        while holder and holder.kind != "type" and holder.parent:
            holder = holder.parent
        if not holder:
            return "", frozenset()
        return (holder.owner or holder.name if holder.kind == "function" else holder.name), holder.bases

    @cached_property
    def receiver_types(self) -> frozenset[str]:
        """The capitalised words where the receiver is declared, as in `cart: Cart` or `cart = Cart()`."""
        if not self.receiver or self.receiver in SELF:
            return frozenset()
        if self.receiver[0].isupper() and self.source.language not in ("go", "csharp"):
            return frozenset([self.receiver])
        code = self.source.code
        numbers = self.source.lines_with(self.receiver)
        above = bisect(numbers, self.line)
        # A local variable is declared just above its use, and a field near the top.
        for number in numbers[:above][::-1][:30] + numbers[:10]:
            for start in occurrences(code[number], self.receiver):
                before, after = code[number][:start], code[number][start + len(self.receiver) :]
                if match := _TYPE_AFTER.match(after) or _TYPE_BEFORE.search(before):
                    return self._types(match["package"], match["type"])
        return frozenset()

    def _types(self, package: str | None, text: str) -> frozenset[str]:
        imported = self.source.imports.get(package or text)
        if imported and imported.external:
            return frozenset(["foreign"])
        if self.source.language == "go":
            text = re.sub(r"^New(?=[A-Z])", "", text)
        return frozenset(re.findall(r"\w+", text))


def uses_on(source: ScannedFile, number: int, name: str | None = None) -> Iterator[Use]:
    """The uses of one name on a line, or of every name. A declaration is no use of its own name."""
    code = source.code[number]
    declared = source.declared(number)
    # A decorator and a JSX tag are calls too.
    marks = {"python": ("@",), "script": ("@", "<")}.get(source.language, ())
    if name:
        words = [(start, name) for start in occurrences(code, name)]
    else:
        words = [(match.start(), match[0]) for match in _WORD.finditer(code)]
    for start, word in words:
        if declared and declared.name == word:
            continue
        previous = code[start - 1 : start]
        dotted = _RECEIVER.search(code, max(0, start - 60), start) if previous in ".>:" else None
        is_call = bool(_CALL.match(code, start + len(word))) or previous in marks
        receiver = _KEYWORDS.get((source.language, dotted[1]), dotted[1]) if dotted else None
        yield Use(source, number, word, receiver, is_call, start + len(word))


def resolve(use: Use, candidates: Sequence[Declaration], *, partial: bool = False) -> list[Declaration]:
    """The candidates that fit best, or none if even they are a guess.

    `partial` says that the name has declarations besides these.
    """
    scores = [_score(use, candidate) for candidate in candidates]
    best = max(scores, default=0)
    homes = ((found.source.path, found.owner) for found in candidates if not found.is_prototype)
    if partial or is_common(use.name):
        needed = LIKELY
    elif is_distinctive(use.name) and len(set(homes)) < 2:
        needed = POSSIBLE if use.is_call or use.name[0].isupper() or use.name.count("_") > 1 else PLAUSIBLE
    else:
        needed = PLAUSIBLE if use.is_call else LIKELY
    if best < needed:
        return []
    winners = [candidate for candidate, score in zip(candidates, scores, strict=True) if score == best]
    # Among equals, such as the same module in two packages, the nearest is meant.
    nearest = max(shared_depth(use.source.path, winner.source.path) for winner in winners)
    return [winner for winner in winners if shared_depth(use.source.path, winner.source.path) == nearest]


def is_ruled_out(use: Use, declaration: Declaration, candidates: Sequence[Declaration]) -> bool:
    """A quick check that `resolve` cannot pick a declaration: it does not fit, or a closer one does."""
    if not (score := _score(use, declaration)):
        return True
    path = use.source.path
    near = shared_depth(path, declaration.source.path)
    closer = "/".join(path.split("/")[: near + 1])
    return any(
        other.source.path.startswith(closer)
        and shared_depth(path, other.source.path) > near
        and _score(use, other) >= score
        for other in candidates
    )


@lru_cache(maxsize=4096)
def shared_depth(path: str, other: str) -> int:
    """How many leading parts two paths share."""
    return sum(takewhile(bool, map(eq, path.split("/"), other.split("/"))))


def _score(use: Use, declaration: Declaration) -> int:
    """How surely the use refers to the declaration, where 0 means that it cannot."""
    there, same_file = declaration.source, declaration.source.path == use.source.path
    if there.is_test and not use.source.is_test:
        return 0
    if declaration.scope:
        visible = there is use.source and use.receiver is None and use.line in there.block(declaration.scope)
        return CERTAIN + 1 if visible else 0
    if there.language == "c" and use.is_call and declaration.kind == "value":
        return 0  # In C, this is a macro that only renames a function.
    if not same_file and _is_hidden(declaration, use.source):
        return 0
    if use.receiver is None:
        score = _score_bare_name(use, declaration)
    elif use.receiver in SELF or use.receiver == "super":
        score = _score_own_method(use, declaration)
    else:
        score = _score_member(use, declaration)
    # An implementation is more useful to a reviewer than its interface, so a prototype scores lower.
    return score - 2 if score >= TYPED and declaration.is_prototype else score


def _is_hidden(declaration: Declaration, user: ScannedFile) -> bool:
    source = declaration.source
    if source.language == "go":
        is_exported = declaration.name[0].isupper() and not declaration.owner[:1].islower()
        return not is_exported and posixpath.dirname(source.path) != posixpath.dirname(user.path)
    if source.language == "c":
        is_header = not source.path.endswith((".c", ".cc", ".cpp"))
        return not (declaration.owner or is_header) and "static " in declaration.header
    return source.language in ("script", "jvm", "php") and declaration.header.lstrip().startswith("private ")


def _score_bare_name(use: Use, declaration: Declaration) -> int:
    here, there = use.source, declaration.source
    implicit_self = here.family is not None and here.family.implicit_self
    if declaration.is_constructor or (declaration.owner and not implicit_self):
        return 0
    # A lower-case name that is not called may be a function that is passed on, but more often is a variable.
    is_plain = not (use.is_call or use.imported or use.name[0].isupper() or here.language == "ruby")
    if is_plain and (not is_distinctive(use.name) or here.language in ("jvm", "php")):
        return 0
    if here.path == there.path and not declaration.owner:
        return CERTAIN
    if use.imported:
        return import_score(use.imported, there.path)
    if declaration.owner and (declaration.kind != "type" or here.path == there.path):
        return _score_own_method(use, declaration)
    if here.language in ("python", "script"):
        return max((import_score(star, there.path) for star in here.star_imports), default=0)
    if posixpath.dirname(here.path) == posixpath.dirname(there.path):
        return TYPED if here.language in ("go", "jvm", "php") else LIKELY
    return 0 if here.language == "go" else PLAUSIBLE if here.language in ("c", "ruby", "csharp") else POSSIBLE


def _score_own_method(use: Use, declaration: Declaration) -> int:
    """Scores a call on `self`, `this` or `super`."""
    if not declaration.owner:
        return 0
    owner, bases = use.enclosing_type
    if declaration.owner == owner:
        if use.receiver == "super":
            return 0
        return CERTAIN if declaration.source.path == use.source.path else LIKELY
    if declaration.owner in bases:
        return INHERITED
    return PLAUSIBLE if use.source.lines_with(declaration.owner) and is_distinctive(use.name) else POSSIBLE


def _score_member(use: Use, declaration: Declaration) -> int:
    receiver, owner, there = use.receiver or "", declaration.owner, declaration.source
    stem = there.stem
    if use.imported:
        score = import_score(use.imported, there.path)
        if not owner:
            return 0 if receiver[0].isupper() and there.language != "script" else score
        if owner in (receiver, use.imported.name):
            return score + bool(score)
        if use.imported.external or there.language == "go":
            return 0
    if not owner:
        # The receiver is a module that needs no import, or this is an extension function.
        if there.language in ("rust", "c", "jvm"):
            return LIKELY if receiver == stem else POSSIBLE
        return LIKELY if there.language == "script" and _resembles(receiver, stem) and len(stem) > 8 else 0
    return _score_method(use, declaration)


def _score_method(use: Use, declaration: Declaration) -> int:
    here, receiver, owner = use.source, use.receiver or "", declaration.owner
    types = use.receiver_types
    if owner in types:
        return TYPED
    if declaration.parent and declaration.parent.bases & types and not is_common(use.name):
        return INHERITED
    mentioned = bool(here.lines_with(owner))
    if _resembles(receiver, owner) and (
        is_distinctive(owner) or (not types and (mentioned or not is_common(use.name)))
    ):
        return LIKELY
    if receiver[:1].isupper():
        # The receiver is another class, which may have inherited the method.
        return POSSIBLE if here.language in ("python", "ruby", "php") else 0
    if is_distinctive(use.name):
        return PLAUSIBLE if mentioned and use.is_call else POSSIBLE
    is_at_hand = owner in here.imports or here.path == declaration.source.path
    is_visible = is_at_hand or (mentioned and here.language == "ruby")
    return PLAUSIBLE if is_visible and use.is_call and receiver and not types else 0


@lru_cache(maxsize=4096)
def _resembles(receiver: str, name: str) -> bool:
    """`user_service` and `currentUserService` both resemble `UserService`."""
    receiver, name = (re.sub(r"[\W_]|Impl$", "", word).lower() for word in (receiver, name))
    return len(name) > 2 and receiver.endswith(name)
