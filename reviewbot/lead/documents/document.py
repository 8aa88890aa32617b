"""What a gate reads: a file's text, and the flaws that code finds in it."""

import json
import re
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Finding, Severity, format_span
from reviewbot.core.text import decode, one_line
from reviewbot.git.objects import MAX_FILE_BYTES
from reviewbot.storage.files import parse_json
from reviewbot.storage.library import parse_yaml


class GateRule(NamedTuple):
    """A check that code makes on a document. `flags` completes "This gate does not allow"."""

    name: str
    flags: str
    scenario: str
    remedy: str

    def broken(self, title: str, lines: range) -> Finding:
        """Makes the finding for a breach of this rule."""
        return Finding(
            title=one_line(title),
            severity=Severity.MAJOR,
            file="",
            lines=format_span(lines),
            problem=f"This gate does not allow {self.flags}.",
            reproduction=self.scenario,
            recommendation=self.remedy,
            verification="Run the gate again.",
            rule=f"gate.{self.name}",
            certain=True,
        )


def read_text(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise ReviewbotError(f"cannot read {path}: {error.strerror}", hint="check the file's path") from None
    if len(data) > MAX_FILE_BYTES:
        raise ReviewbotError(f"{path} is over {MAX_FILE_BYTES // 10**6} MB", hint="split it")
    text = decode(data).removeprefix("\ufeff").replace("\r", "\n")
    if "\0" in text:
        raise ReviewbotError(f"{path} is not text", hint="save it as UTF-8")
    if not text.strip():
        raise ReviewbotError(f"{path} is empty", hint="write it first; `reviewbot guide` shows the form")
    return text


def parse_data(text: str, name: str) -> Any:
    """Parses JSON or YAML, and keeps numbers as text, so that the ids 1.1 and 1.10 stay distinct."""
    is_json = name.lower().endswith(".json") or (text.lstrip()[:1] in "{[" and not is_yaml_name(name))
    try:
        if is_json:
            parse_json(text.encode(), name)
            return json.loads(
                text, parse_int=str, parse_float=str, object_pairs_hook=partial(_without_repeated_keys, name)
            )
        if len(parse_yaml(text, name)) > 1:
            raise ReviewbotError(f"{name} holds several YAML documents", hint="remove the `---` between them")
        return _literal_yaml(text, name)
    except (RecursionError, ValueError) as error:
        raise ReviewbotError(f"{name} cannot be read: {error}", hint="put that value in quotes") from None


def is_yaml_name(name: str) -> bool:
    return bool(re.search(r"(?i)\.ya?ml$", name))


def _without_repeated_keys(name: str, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuses a repeated key, of which both parsers would silently keep the last."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            place = f"the entry with the id {one_line(str(found['id']), 40)}" if "id" in found else "an entry"
            raise ReviewbotError(
                f"{name}: {place} has the key {key!r} twice",
                hint="remove one of them; in YAML, each entry of a list opens with `-`",
            )
        found[key] = value
    return found


def _literal_yaml(text: str, name: str) -> Any:
    import yaml

    class Loader(yaml.CSafeLoader):
        def construct_mapping(self, node: Any, deep: bool = False) -> Any:
            pairs = [(str(key.value), value.value) for key, value in node.value]
            _without_repeated_keys(f"{name}, line {node.start_mark.line + 1}", pairs)
            return super().construct_mapping(node, deep)

    for tag in ("int", "float", "bool", "timestamp"):
        Loader.add_constructor(f"tag:yaml.org,2002:{tag}", lambda _, node: node.value)
    return next(filter(None, yaml.load_all(text, Loader)), None)
