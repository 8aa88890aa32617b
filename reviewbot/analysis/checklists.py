"""What a reviewer should look for in a file of some language or framework."""

import re
from dataclasses import dataclass
from functools import lru_cache

from pydantic import Field, ValidationError

from reviewbot.analysis.patterns import Patterns, Words, matches
from reviewbot.core.change import SourceFile
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.model import explain
from reviewbot.core.settings import Section
from reviewbot.storage.library import Library, parse_yaml

_BUILT_IN = "rules/checklists"
_NOT_CHECKLISTS = ("rules/lenses/", "rules/severity.md", "rules/learned.md")
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_HINT = 'start the file with three lines such as ---, paths: ["src/**/*.py"] and ---'


@dataclass(frozen=True)
class Checklist:
    """Advice for files that match `paths` and hold a word of `contains`. An empty list matches all files."""

    name: str
    text: str
    origin: str
    paths: tuple[str, ...] = ()
    contains: tuple[str, ...] = ()


class _FrontMatter(Section):
    paths: Patterns = Field(default_factory=list)
    contains: Words = Field(default_factory=list)
    description: str = ""


def for_file(file: SourceFile, library: Library) -> list[Checklist]:
    return [
        checklist
        for checklist in load(library)
        if (not checklist.paths or matches(checklist.paths, file.path))
        and (not checklist.contains or any(_holds(file.new or file.old, w) for w in checklist.contains))
    ]


@lru_cache(maxsize=4)
def load(library: Library) -> tuple[Checklist, ...]:
    """The built-in checklists, then the project's. An empty project file turns off the one it overrides."""
    built_in = [name for name in library.names(_BUILT_IN) if name not in library.project]
    own = [name for name in library.project if name.startswith("rules/")]
    checklists = (
        _read(name, library)
        for name in built_in + sorted(own)
        if name.lower().endswith((".md", ".markdown")) and not name.startswith(_NOT_CHECKLISTS)
    )
    return tuple(checklist for checklist in checklists if checklist.text)


def _read(name: str, library: Library) -> Checklist:
    origin = library.origin(name)
    text = library.text(name).removeprefix("\ufeff").replace("\r\n", "\n").lstrip()
    front = _FrontMatter()
    if block := _FRONT_MATTER.match(text):
        # The added line break keeps the line numbers of YAML errors true.
        documents = parse_yaml("\n" + block[1], f"the front matter of {origin}") or [{}]
        if not isinstance(documents[0], dict):
            raise ReviewbotError(f"the front matter of {origin} has no keys", hint=_HINT)
        try:
            front = _FrontMatter.model_validate(documents[0])
        except ValidationError as error:
            raise ReviewbotError(f"the front matter of {origin}: {explain(error)}", hint=_HINT) from None
        text = text[block.end() :]
    elif text.partition("\n")[0].strip() == "---":
        raise ReviewbotError(f"the front matter of {origin} has no closing ---", hint=_HINT)
    short = name.removeprefix(f"{_BUILT_IN}/").removeprefix("rules/").rpartition(".")[0]
    return Checklist(short, text.strip(), origin, tuple(front.paths), tuple(front.contains))


def _holds(text: str, word: str) -> bool:
    """Whether the text has the whole word: `react` is not in `reaction`, but `@nestjs/` is in `@nestjs/x`."""
    if word not in text:
        return False
    before, after = (r"\b" if re.match(r"\w", edge) else "" for edge in (word[:1], word[-1:]))
    return re.search(before + re.escape(word) + after, text) is not None
