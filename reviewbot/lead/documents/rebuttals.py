"""Answers to a gate's findings: as an agent gives them, and as a person writes them in a file."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Lenient
from reviewbot.lead.documents.document import is_yaml_name, parse_data, read_text
from reviewbot.review.request import TO_ALL

_HEADING = re.compile(r"(?im)^[#*\[ \t]*(CR-\d+)\b[\]*:. \t]*")
_EMPTY: tuple[object, ...] = (None, "", [], {})
_FORM = "open each answer with its finding's id, as in `## CR-001`; `reviewbot guide` shows the form"


class Rebuttal(Lenient):
    """An agent's answer to one finding, in the three parts that a strict review asks for."""

    id: str
    concern: str = ""
    evidence: str = ""
    alternative: str = ""

    @property
    def parts(self) -> dict[str, str]:
        parts = {
            "The concern": self.concern,
            "What the code shows": self.evidence,
            "Why the alternative is worse": self.alternative,
        }
        return {name: text for name, text in parts.items() if text}

    @property
    def text(self) -> str:
        return "\n\n".join(f"{name}: {text}" for name, text in self.parts.items())


def finding_id(written: str) -> str:
    match = re.fullmatch(r"(?i)(?:CR-)?(\d{1,6})", written.strip())
    return f"CR-{int(match[1]):03}" if match else written.strip()


def read(path: Path) -> dict[str, str]:
    """Reads a file of answers in Markdown, JSON or YAML, and returns them by finding id."""
    text = read_text(path)
    if path.suffix.lower() == ".json" or is_yaml_name(path.name):
        return _of_data(parse_data(text, str(path)), path)
    _, *pieces = _HEADING.split(text)
    return _joined(zip(pieces[::2], pieces[1::2], strict=True)) or {TO_ALL: text}


def _of_data(data: object, path: Path) -> dict[str, str]:
    if isinstance(data, dict):
        data = [data] if "id" in data else data.get("rebuttals", data)
    if data and isinstance(data, list) and all(isinstance(item, dict) and "id" in item for item in data):
        return _joined((answer["id"], answer) for answer in data)
    if data and isinstance(data, dict):
        return _joined(data.items())
    raise ReviewbotError(f"{path} holds no answer with an `id`", hint=_FORM)


def _joined(written: Iterable[tuple[object, object]]) -> dict[str, str]:
    answers: dict[str, str] = {}
    for key, answer in written:
        name = finding_id(str(key))
        answers[name] = f"{answers.get(name, '')}\n{_as_text(answer)}".strip()
    return answers


def _as_text(answer: object) -> str:
    if isinstance(answer, Mapping):
        given = {key: value for key, value in answer.items() if key != "id" and value not in _EMPTY}
        return "\n\n".join(f"{key}: {value}" for key, value in given.items())
    return "" if answer in _EMPTY else str(answer)
