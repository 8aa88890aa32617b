"""Cases that carry their own code, one YAML file each. The built-in suite is a folder of them."""

from pathlib import Path

from pydantic import Field, ValidationError

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Filled
from reviewbot.core.model import explain
from reviewbot.core.settings import Section
from reviewbot.core.text import decode, split_lines
from reviewbot.evaluation.cases import EvalCase, Files, Label, Suite, numbered, read_jsonl
from reviewbot.storage.library import BUNDLED, parse_yaml

_SUFFIXES = (".yaml", ".yml")
_SHAPE = "a case has `defects` and files under `changed`, `added` or `unchanged`; see docs/evaluation.md"


class _Quoted(Section):
    path: Filled
    quote: Filled
    text: Filled
    context: str | None = None


class _Seeded(Section):
    defects: list[_Quoted]
    other_valid: list[_Quoted] = Field(default_factory=list)
    rejected: list[_Quoted] = Field(default_factory=list)
    # Whole files, each line marked as in a diff.
    changed: dict[str, str] = Field(default_factory=dict)
    added: dict[str, str] = Field(default_factory=dict)
    unchanged: dict[str, str] = Field(default_factory=dict)


def read_suite(path: Path | None) -> Suite:
    """The YAML or JSON Lines cases at `path`, or without one the built-in suite."""
    if path is None:
        return built_in()
    carries_code = path.is_dir() or path.suffix.lower() in _SUFFIXES
    return Suite(str(path), read_seeded(path) if carries_code else read_jsonl(path))


def built_in() -> Suite:
    note = "A model wrote these changes and their labels. They are smaller and plainer than real ones."
    return Suite("Built-in suite", read_seeded(BUNDLED / "fixtures/eval"), [note])


def read_seeded(path: Path) -> list[EvalCase]:
    """Reads the case at `path`, or all cases if `path` is a folder."""
    if not path.is_dir():
        return [_read(path)]
    files = sorted(file for file in path.iterdir() if file.suffix.lower() in _SUFFIXES)
    if not files:
        raise ReviewbotError(
            f"{path} holds no .yaml file", hint="name a .jsonl file, or a folder of YAML cases"
        )
    return list(map(_read, files))


def _read(path: Path) -> EvalCase:
    documents = parse_yaml(decode(path.read_bytes()), str(path))
    try:
        seeded = _Seeded.model_validate(documents[0] if len(documents) == 1 else documents)
    except ValidationError as error:
        raise ReviewbotError(f"{path}: {explain(error)}", hint=_SHAPE) from None
    base, head = dict(seeded.unchanged), seeded.unchanged | seeded.added
    for name, text in seeded.changed.items():
        base[name], head[name] = _versions(text, f"{path}: {name}")
    if base == head:
        raise ReviewbotError(f"{path} changes nothing", hint=_SHAPE)
    if odd := [name for name in head if {"", ".", ".."} & set(name.split("/"))]:
        raise ReviewbotError(f"{path}: {odd[0]} is not a path in a project", hint="write it like src/cart.py")
    files = Files(base, head)
    kinds = (seeded.defects, seeded.other_valid, seeded.rejected)
    return EvalCase(
        path.stem, files, numbered(*([_locate(label, files, path) for label in kind] for kind in kinds))
    )


def _versions(marked: str, name: str) -> tuple[str, str]:
    lines = split_lines(marked)
    for number, line in enumerate(lines, 1):
        if line[:1] not in " +-":
            raise ReviewbotError(
                f"{name}, line {number} has no marker",
                hint="start each line with +, - or a space, and open the block with |2 to keep the space",
            )
    old, new = ("".join(f"{line[1:]}\n" for line in lines if line[:1] != other) for other in "+-")
    return old, new


def _locate(label: _Quoted, files: Files, source: Path) -> Label:
    """Finds a label's quote in the new version of its file, or else in the old one."""
    removed = label.quote not in files.head.get(label.path, "")
    text = (files.base if removed else files.head).get(label.path, "")
    if (count := text.count(label.quote)) != 1:
        raise ReviewbotError(
            f"{source}: {label.path} has the quote {label.quote!r} {count} times",
            hint="quote code that stands in that file exactly once, without the markers",
        )
    start = text[: text.index(label.quote)].count("\n") + 1
    return Label(
        **label.model_dump(exclude={"quote"}),
        side="left" if removed else "right",
        start_line=start,
        end_line=start + label.quote.count("\n"),
    )
