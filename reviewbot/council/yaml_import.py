"""Imports `council.config.yaml` as `council` settings. The file is untrusted, so commands are dropped."""

import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.model import explain
from reviewbot.core.settings import CLI_ENGINES, CouncilSettings, Member
from reviewbot.core.text import decode, one_line
from reviewbot.storage.files import inside
from reviewbot.storage.library import parse_yaml
from reviewbot.storage.places import user_settings

NAME = "council.config.yaml"
_PLACES = (
    NAME,
    f".harness/{NAME}",
    *(f"{folder}skills/*/{NAME}" for folder in ("", ".claude/", ".codex/", ".agents/")),
)
_MODEL = re.compile(r"(?:^| )(?:-m|--model)[ =](\S+)")
_EFFORT = re.compile(r"""(?:--effort[ =]|model_reasoning_effort=)["']?(\w+)""")


@dataclass
class Imported:
    """The settings that were read from the file `name`, with notes on what was left out."""

    name: str
    settings: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def read(root: Path) -> Imported | None:
    path = next((file for place in _PLACES for file in sorted(root.glob(place)) if file.is_file()), None)
    if path is None:
        return None
    found = Imported(path.relative_to(root).as_posix())
    hint = "correct it, or move it away to set up without it"
    match parse_yaml(decode(inside(root, found.name).read_bytes()), found.name):
        case [{"council": dict(council)}] if isinstance(council.get("members") or [], list):
            members = [_member(entry, found) for entry in council.get("members") or []]
        case _:
            raise ReviewbotError(f"{found.name} needs `council`, with a list of `members`", hint=hint)
    chair, own = (
        given if isinstance(given := council.get(key), dict) else {} for key in ("chairman", "settings")
    )
    role = str(chair.get("role") or "auto").lower()
    if role not in ("auto", *CLI_ENGINES):
        found.notes.append(f"The chair {one_line(role, 60)} is not a known CLI, so it is `auto`.")
    values = {
        "members": list(filter(None, members)),
        "chair": role if role in CLI_ENGINES else "auto",
        "exclude_chair": own.get("exclude_chairman_from_members"),
        "timeout": own.get("timeout") or None,
    }
    found.settings = {key: value for key, value in values.items() if value is not None}
    try:
        CouncilSettings.model_validate(found.settings)
    except ValidationError as error:
        raise ReviewbotError(f"{found.name}: {explain(error)}", hint=hint) from None
    return found


def _member(entry: object, found: Imported) -> dict[str, str] | None:
    given = entry if isinstance(entry, dict) else {"name": entry}
    name = "-".join(re.findall(r"[\w.]+", str(given.get("name") or "")))
    command = str(given.get("command") or name)
    try:
        words = [word for word in shlex.split(command) if not re.match(r"\w+=", word) and word != "env"]
    except ValueError:
        words = []
    if not words or (engine := Path(words[0]).name.lower()) not in CLI_ENGINES:
        # The note names only the program, because the rest of the command may hold a key.
        program = f"`{one_line(words[0], 200)}`" if words else "its command"
        found.notes.append(
            f"Left out {name or 'a member'}: {program} is not a known CLI. If you trust it,"
            f" define it as a command engine in {user_settings()} and add it to council.members."
        )
        return None
    model, effort = _MODEL.search(" ".join(words)), _EFFORT.search(command)
    extras = {"model": model and model[1], "effort": effort and effort[1]}
    member = {"engine": engine}
    for key, value in ({"name": name} | extras | {key: given.get(key) for key in ("emoji", "color")}).items():
        if value:
            try:
                member[key] = getattr(Member.model_validate({key: value}), key)
            except ValidationError:
                found.notes.append(f"Left out the {key} of {name or engine}: {one_line(str(value), 60)}.")
    return member
