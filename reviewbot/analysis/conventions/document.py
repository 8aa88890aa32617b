"""Reads and writes conventions as Markdown that people also edit by hand."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from reviewbot.analysis.conventions.guard import excuses_the_protected, is_protected
from reviewbot.analysis.patterns import EVERYTHING, matches, patterns_of
from reviewbot.config.trusted import CONVENTIONS
from reviewbot.core.findings import Finding
from reviewbot.core.model import Model
from reviewbot.core.text import one_line
from reviewbot.output import escape
from reviewbot.storage.library import Library

Kind = Literal["stop", "start"]
LABELS: dict[Kind, str] = {"stop": "Stop raising", "start": "Start checking"}
MAX_TEXT = 1_000
FORBIDDEN = "no convention may silence a secret, a critical or a security defect"

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*?)[ \t#]*$")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})[^`]*$")
_CONFLICT = re.compile(r"(<{7}|>{7})( |$)")
_BULLET = re.compile(r"^\s*[-*+][ \t]+")
_FIELD = re.compile(
    r"(?i)[*_]*(?:(stop)(?: raising)?|(start)(?: checking)?|(path)s?|(reason)|(evidence))[*_]*[ \t]*:"
    r"(?:[*_]{1,2}(?=\s|$))?\s*(.*)"
)
_ESCAPED = re.compile(r"(`+).*?\1|\\([!-/:-@\[-`{-~])|(&lt;)")
_CITATION = re.compile(r"\(([0-9a-f]{8})\)$")


class Convention(Model):
    """Something that a team wants no longer raised, or wants checked, on some paths."""

    name: str
    kind: Kind
    text: str
    # These are globs as they were written.
    paths: tuple[str, ...] = EVERYTHING
    reason: str = ""
    # Each line describes one piece of evidence. One that `learn` wrote ends with its id in parentheses.
    evidence: tuple[str, ...] = ()

    @property
    def statement(self) -> str:
        return f"{LABELS[self.kind]}: {self.text}"

    @property
    def scope(self) -> str:
        return ", ".join(self.paths)

    @property
    def cited(self) -> set[str]:
        """The ids of its evidence."""
        return {found[1] for found in map(_CITATION.search, self.evidence) if found}

    @property
    def sources(self) -> list[str]:
        """Its evidence, without the ids."""
        return [_CITATION.sub("", line).strip() for line in self.evidence]

    def covers(self, path: str) -> bool:
        return matches(_patterns(self.paths), path)

    def may_fold(self, finding: Finding) -> bool:
        """Whether code allows it. A finding with several places must have all of them on the paths."""
        is_covered = all(self.covers(place.file) for place in finding.each_place())
        return self.kind == "stop" and is_covered and not is_protected(finding)


class Document(NamedTuple):
    """The usable conventions of a file, and a sentence about each part of it that is not usable."""

    conventions: list[Convention]
    problems: list[str]


class _Section(NamedTuple):
    """A heading and the lines below it, without comments. `span` holds the indexes of all its lines."""

    heading: str
    lines: list[str]
    span: range
    # The file's title, and any text before it, need not be a convention.
    is_introduction: bool


def of_library(library: Library, mask: Callable[[str], str] = str) -> Document:
    """The conventions of the commit whose rules the library holds."""
    text = library.project.get(CONVENTIONS.removeprefix(".harness/"))
    return parse(mask(text)) if text else Document([], [])


def parse(text: str, origin: str = CONVENTIONS) -> Document:
    conventions: dict[str, Convention] = {}
    problems = []
    for section in _sections(text):
        try:
            if convention := _read(section):
                if convention.name.lower() in conventions:
                    raise ValueError("an earlier convention has the same name")
                conventions[convention.name.lower()] = convention
        except ValueError as error:
            part = f'"{_name(section.heading)}" in' if section.heading else "The start of"
            problems.append(f"{part} {origin} (line {section.span.start + 1}) was not used: {error}.")
    return Document(list(conventions.values()), problems)


def render(convention: Convention) -> str:
    """One section, in which no text can add a heading, a field or a link."""
    lines = [
        f"## {escape.inline(convention.name)}",
        "",
        f"- {LABELS[convention.kind]}: {escape.inline(convention.text)}",
        f"- Paths: {', '.join(map(escape.code, convention.paths))}",
        *([f"- Reason: {escape.inline(convention.reason)}"] if convention.reason else []),
        *(f"- Evidence: {escape.inline(line)}" for line in convention.evidence),
    ]
    return "\n".join(lines) + "\n"


def without(text: str, name: str) -> str:
    """The text without the named convention. Every other line stays as it is."""
    span = next((part.span for part in _sections(text) if _name(part.heading) == name), range(0))
    kept = (line for index, line in enumerate(text.split("\n")) if index not in span)
    return "\n".join(kept).rstrip("\n") + "\n"


def globs_in(written: str) -> tuple[str, ...]:
    """The globs of a list that is separated by commas, each of which may be in backticks or quotes."""
    quoted = re.findall(r"`([^`]+)`|((?:\{[^{}]*\}|[^,`])+)", written)
    globs = (code.strip() or plain.strip().strip("\"'") for code, plain in quoted)
    return tuple(dict.fromkeys(glob for glob in globs if glob not in ("", "and", ".")))


def check(convention: Convention) -> None:
    """Raises `ValueError`, with the reason, if a review could not use the convention."""
    if not convention.text:
        raise ValueError(f'it says nothing after "{LABELS[convention.kind]}:"')
    if convention.kind == "start" and excuses_the_protected(convention.text):
        raise ValueError(FORBIDDEN)
    try:
        _patterns(convention.paths)
    except ValueError as error:
        raise ValueError(f"its paths are not gitignore patterns ({error})") from None


@lru_cache(maxsize=1_000)
def _patterns(globs: tuple[str, ...]) -> Sequence[str]:
    return patterns_of(globs)


def _sections(text: str) -> Iterator[_Section]:
    """Splits at every heading outside fenced code and comments. The first section may have no heading."""
    heading, start, fence, in_comment = "", 0, "", False
    own: list[str] = []
    is_introduction = True
    for index, line in enumerate(lines := text.split("\n")):
        if not fence and (in_comment or line.lstrip().startswith("<!--")):
            in_comment = "-->" not in line
        elif not fence and (found := _HEADING.match(line)):
            yield _Section(heading, own, range(start, index), is_introduction)
            heading, own, start, is_introduction = found[2], [], index, found[1] == "#"
        else:
            if marks := _FENCE.match(line):
                fence = marks[1] if not fence else "" if marks[1].startswith(fence) else fence
            own.append(line)
    yield _Section(heading, own, range(start, len(lines)), is_introduction)


def _read(section: _Section) -> Convention | None:
    """Returns None for a title or an introduction. Raises `ValueError` for any other unusable section."""
    if any(map(_CONFLICT.match, section.lines)):
        raise ValueError("it has merge conflict markers")
    fields = _fields([section.heading, "", *section.lines])
    kinds = [kind for kind in LABELS if kind in fields]
    is_list = any(map(_BULLET.match, section.lines))
    if not kinds and not is_list and (section.is_introduction or not "".join(section.lines).strip()):
        return None
    if len(kinds) != 1 or not section.heading or len(fields[kinds[0]]) > 1:
        raise ValueError(
            'each convention needs a heading of its own, and one line "Stop raising:" or "Start checking:"'
        )
    paths = globs_in(", ".join(fields.get("path", ())))
    if "path" in fields and not paths:
        raise ValueError('it names no path after "Paths:"')
    convention = Convention(
        name=_name(section.heading),
        kind=kinds[0],
        text=one_line(_plain(" ".join([*fields[kinds[0]], *fields.get("prose", ())])), MAX_TEXT),
        paths=paths or EVERYTHING,
        reason=one_line(_plain(" ".join(fields.get("reason", ()))), MAX_TEXT),
        evidence=tuple(one_line(_plain(line)) for line in fields.get("evidence", ()) if line),
    )
    check(convention)
    return convention


def _fields(lines: Sequence[str]) -> dict[str, list[str]]:
    """Each field's values. The first line is the heading, and text that is in no field is `prose`."""
    fields: dict[str, list[str]] = {}
    key = ""
    for index, line in enumerate(lines):
        content = _BULLET.sub("", line).strip()
        is_item = content != line.strip()
        if found := _FIELD.match(content):
            key = next(filter(None, found.groups()[:-1])).lower()
            fields.setdefault(key, []).append(found.groups()[-1])
        elif not content or not index:
            key = ""
        elif key in ("path", "evidence") and is_item and (line[0].isspace() or not fields[key][0]):
            fields[key].append(content)
        elif key and (not is_item or line[0].isspace()):
            fields[key][-1] += f" {content}"
        else:
            fields.setdefault(key := "prose", []).append(content)
    return fields


def _name(heading: str) -> str:
    return one_line(_plain(heading).strip("`*"), 80)


def _plain(markdown: str) -> str:
    """Undoes `escape.inline`."""
    return _ESCAPED.sub(lambda found: found[2] or ("<" if found[3] else found[0]), markdown)
