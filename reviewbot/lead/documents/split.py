"""A requirement split into issues, and what code can find wrong with the split."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Filled, Finding, Lenient
from reviewbot.core.settings import nearest
from reviewbot.core.text import one_line
from reviewbot.lead.documents.document import GateRule, parse_data
from reviewbot.review.request import GateDocument

DUPLICATE = GateRule(
    "duplicate-id",
    "an id that two issues have",
    "An issue that depends on this id cannot tell which of the two it must wait for.",
    "Give each issue an id of its own.",
)
UNKNOWN = GateRule(
    "unknown-dependency",
    "a dependency on an id that no issue has",
    "The issue waits for one that is never created, so it never becomes ready.",
    "Correct the id, add the missing issue, or remove the dependency.",
)
CYCLE = GateRule(
    "dependency-cycle",
    "issues that wait for each other",
    "Start any of these issues: it waits for the next, which in the end waits for it.",
    "Remove one of the dependencies, or move what the issues share into an issue before them.",
)
RULES = (DUPLICATE, UNKNOWN, CYCLE)

_FORM = "it needs `requirement` and `issues`, each with `id`, `title`, `body`, `depends_on` and `scope`"
_ID = re.compile(r"""(?i)(?:^[ \t-]*|[{,]\s*)["']?id["']?\s*:\s*["']?([^"',}#\n]*)""", re.MULTILINE)
_MOST_CYCLES = 20


def _text(value: object) -> object:
    return str(value) if isinstance(value, int | float) else value


def _texts(value: object) -> object:
    items = value if isinstance(value, list) else [value]
    return [_text(item) for item in items if item is not None and str(item).strip()]


def _ids(value: object) -> object:
    return _texts(value.split(",") if isinstance(value, str) else value)


Texts = Annotated[list[Filled], BeforeValidator(_texts)]


class _AnyKeyCase(Lenient):
    @model_validator(mode="before")
    @classmethod
    def _folded(cls, data: object) -> object:
        if not isinstance(data, dict):
            return data
        if len(folded := cls.respelled(data)) < len(data):
            raise ValueError("has one key in two spellings")
        return folded

    @classmethod
    def respelled(cls, data: dict[Any, Any]) -> dict[Any, Any]:
        """Accepts spellings such as `dependsOn`, since ignoring one would lose a dependency or a limit."""
        known = {name.replace("_", ""): name for name in cls.model_fields}
        return {known.get(re.sub(r"[\W_]", "", str(key).lower()), key): value for key, value in data.items()}


class IssueScope(_AnyKeyCase):
    """What an issue must do, what it must not do, and in which order."""

    must: Texts = Field(default_factory=list)
    must_not: Texts = Field(default_factory=list)
    order: Texts = Field(default_factory=list)


class SplitIssue(_AnyKeyCase):
    id: Annotated[Filled, BeforeValidator(_text)]
    title: Filled
    body: str = ""
    depends_on: Annotated[list[Filled], BeforeValidator(_ids)] = Field(default_factory=list)
    scope: IssueScope = Field(default_factory=IssueScope)


class Split(_AnyKeyCase):
    """A requirement and the issues that implement it."""

    requirement: Filled
    issues: list[SplitIssue] = Field(min_length=1)
    # The title of the milestone.
    title: str = ""

    def as_yaml(self) -> str:
        import yaml

        return yaml.safe_dump(self.model_dump(), sort_keys=False, allow_unicode=True, width=10_000)

    def waves(self) -> list[list[SplitIssue]]:
        """Groups the issues so that each group depends only on earlier ones. The split must have no flaws."""
        by_id = {item.id: item for item in self.issues}
        sorter, waves = TopologicalSorter({item.id: item.depends_on for item in self.issues}), []
        sorter.prepare()
        while ready := set(sorter.get_ready()):
            waves.append([item for name, item in by_id.items() if name in ready])
            sorter.done(*ready)
        return waves


def parse(text: str, name: str) -> Split:
    data = parse_data(text, name)
    if not isinstance(data, dict):
        raise ReviewbotError(f"{name} is not a decomposition: its top level has no keys", hint=_FORM)
    try:
        split = Split.model_validate(data)
    except ValidationError as error:
        problems = (
            _explain(problem["loc"], problem["type"], problem["msg"], data, text)
            for problem in error.errors()[:5]
        )
        raise ReviewbotError(f"{name}: {'; '.join(problems)}", hint=_FORM) from None
    for position, written in enumerate(Split.respelled(data)["issues"]):
        for key, remedy in misplaced(written):
            place = _place(("issues", position), data, text)
            raise ReviewbotError(f"{name}: {place} has the key {key!r}", hint=remedy)
    return split


def misplaced(written: dict[Any, Any]) -> Iterator[tuple[object, str]]:
    """Yields each unknown key that looks like a dependency or a limit of scope, with a remedy."""
    issue = SplitIssue.respelled(written)
    for key in (key for key in issue if key not in SplitIssue.model_fields):
        if re.match(r"(?i)dep(?!art|loy)|blocked|needs$|requires$|after$", str(key)):
            yield key, "write it `depends_on`"
        elif re.match(r"(?i)must", str(key)):
            yield key, "indent it under `scope`"
    for key in IssueScope.respelled(scope) if isinstance(scope := issue.get("scope"), dict) else ():
        if key not in IssueScope.model_fields:
            yield key, "`scope` has `must`, `must_not` and `order`"


def document(text: str, name: str, path: str) -> GateDocument:
    """Parses and checks a decomposition. `name` is the file's name in error messages."""
    return GateDocument("decomposition", path, text, list(flaws(parse(text, name), text)))


def flaws(split: Split, text: str) -> Iterator[Finding]:
    lines, counts = _id_lines(text), Counter(item.id for item in split.issues)

    def at(name: str, occurrence: int = 0) -> range:
        line = lines.get(name, [1])[: occurrence + 1][-1]
        return range(line, line + 1)

    graph: dict[str, list[str]] = {name: [] for name in counts}
    for name, count in counts.items():
        if count > 1:
            yield DUPLICATE.broken(f"Duplicate id: {count} issues have the id {name}", at(name, 1))
    guesses = 0
    for item in split.issues:
        needs = list(dict.fromkeys(item.depends_on))
        graph[item.id] += [name for name in needs if name in counts]
        for name in (name for name in needs if name not in counts):
            flaw = UNKNOWN.broken(f"Unknown dependency: {item.id} depends on {name}", at(item.id))
            # Suggestions are limited, because each one compares the name with every id.
            if (guesses := guesses + 1) <= 10 and (guess := nearest(name, list(counts))).endswith("?"):
                flaw.problem = f"No issue has that id; {one_line(guess)}"
            yield flaw
    for cycle in _cycles(graph):
        shown = cycle if len(cycle) <= 12 else [*cycle[:6], f"({len(cycle) - 9} more)", *cycle[-3:]]
        yield CYCLE.broken(f"Dependency cycle: {' -> '.join(shown)}", at(cycle[0]))


def _cycles(graph: Mapping[str, list[str]]) -> Iterator[list[str]]:
    """Yields cycles that share no issue. Each ends with the issue that it starts with."""
    left = dict(graph)
    for _ in range(_MOST_CYCLES):
        try:
            TopologicalSorter(left).prepare()
        except CycleError as error:
            yield error.args[1][::-1]
            left |= {name: [] for name in error.args[1]}
        else:
            return


def _id_lines(text: str) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    line, position = 1, 0
    for match in _ID.finditer(text):
        line, position = line + text.count("\n", position, match.start(1)), match.start(1)
        found.setdefault(match[1].strip(), []).append(line)
    return found


def _explain(path: Sequence[int | str], kind: str, message: str, data: Any, text: str) -> str:
    wrong = {
        "missing": "is missing",
        "string_type": "must be text",
        "list_type": "must be a list",
        "model_type": "must have keys and values",
        "string_too_short": "is empty",
        "too_short": "is empty",
    }
    return f"{_place(path, data, text) or 'it'} {wrong.get(kind, message.removeprefix('Value error, '))}"


def _place(path: Sequence[int | str], data: Any, text: str) -> str:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).lstrip(".")
    issue = Split.respelled(data)["issues"][path[1]] if len(path) > 1 else None
    name = str(issue.get("id", "")) if isinstance(issue, dict) else ""
    lines = _id_lines(text).get(name) if name else None
    return f"{place} (id {one_line(name, 40)}, line {lines[0]})" if lines else place
