"""Layers settings: flags, the environment, the repository's file, the user's file."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from reviewbot.config import stricter
from reviewbot.config.trusted import LIBRARY, SETTINGS, TrustedFiles, UncommittedEdit
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Severity
from reviewbot.core.model import M, explain
from reviewbot.core.settings import ProjectSettings, Settings
from reviewbot.core.text import decode
from reviewbot.storage.files import parse_json
from reviewbot.storage.library import Library
from reviewbot.storage.places import user_settings

Json = dict[str, Any]


@dataclass(frozen=True)
class Config:
    """The settings, rules and templates in force."""

    settings: Settings
    library: Library
    # Two letters, such as "ko".
    language: str
    # The engines that the user's own file gives to roles. Unlike a repository's, they count as chosen.
    own_role_engines: tuple[str, ...]
    # The paths of the proposed edits that were not applied. The settings file's path lists the refused keys.
    held_back: tuple[str, ...] = ()


def load(files: TrustedFiles | None, environ: Mapping[str, str], flags: Json | None = None) -> Config:
    """Layers the settings. `files` is None outside a repository; `flags` come from the command line."""
    user = read_user_file()
    own = _validated(Settings, user, str(user_settings()))

    def layered(project: Json) -> Settings:
        values = _overlay(user, project)
        if chosen := re.findall(r"[^,\s]+", environ.get("REVIEWBOT_ENGINE", "")):
            values = _overlay(values, {"engine": chosen})
        return _validated(Settings, _overlay(values, flags or {}), "the command line or REVIEWBOT_ENGINE")

    settings, held_back = layered(_project(files, files.edits.get(SETTINGS)) if files else {}), []
    if files and (edit := files.proposed.get(SETTINGS)):
        allowed, refused = stricter.partition_settings(settings, layered(_project(files, edit)))
        settings = settings.model_copy(update=allowed)
        held_back += [f"{SETTINGS} ({', '.join(refused)})"] if refused else []
    library, unused = _library(files, settings) if files else (Library(), [])
    locale = next(filter(None, map(environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    language = re.match(r"[a-z]{2,3}(?![a-z])", settings.language or locale)
    role_engines = tuple(choice.engine for choice in own.roles.values() if choice.engine)
    return Config(settings, library, language[0] if language else "en", role_engines, (*held_back, *unused))


def _library(files: TrustedFiles, settings: Settings) -> tuple[Library, list[str]]:
    """The rules and templates in force, and the paths of the proposed ones that were left out."""
    trusted = {path.removeprefix(".harness/"): decode(data) for path, data in files.under(LIBRARY).items()}
    # A new rule's lesser finding could lower a critical one on the same code to major, and so unblock it.
    may_add_rules = settings.block_on is not Severity.CRITICAL
    added, unused = {}, []
    for path, edit in sorted(files.proposed.items()):
        name, text = path.removeprefix(".harness/"), None if edit.now is None else decode(edit.now)
        if not path.startswith(LIBRARY) or text == trusted.get(name):
            continue
        if text and may_add_rules and stricter.only_adds_rules(name, text, trusted):
            added[name] = text
        else:
            unused.append(path)
    return Library(trusted | added), unused


def read_user_file() -> Json:
    path = user_settings()
    return _parse(path.read_bytes() if path.exists() else None, str(path))


def _project(files: TrustedFiles, edit: UncommittedEdit | None) -> Json:
    data, name = files.base.read(SETTINGS), f"{SETTINGS} at the base commit"
    if edit is None:
        values = _parse(data, name)
    elif edit.now is None or edit.committed == data:
        values, name = _parse(edit.now, SETTINGS), SETTINGS
    else:
        # Only the user's edit applies, since the rest of the working copy comes from the branch.
        base, before = _parse(data, name), _parse(edit.committed, f"{SETTINGS} at HEAD")
        values, name = _replay(base, before, _parse(edit.now, SETTINGS)), SETTINGS
    if private := sorted(values.keys() & Settings.model_fields.keys() - ProjectSettings.model_fields.keys()):
        raise ReviewbotError(
            f"{name} sets {private[0]!r}, which a repository may not: it decides where code and keys go",
            hint=f"move it to {user_settings()}",
        )
    _validated(ProjectSettings, values, name)
    return values


def _parse(data: bytes | None, name: str) -> Json:
    if data is None or not decode(data).strip():
        return {}
    values = parse_json(data, name)
    if not isinstance(values, dict):
        raise ReviewbotError(f"{name} must hold a JSON object", hint='for example {"block_on": "major"}')
    return {key: value for key, value in values.items() if key != "$schema" and value is not None}


def _validated(model: type[M], values: Json, name: str) -> M:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        hint = "correct it; docs/settings.md lists every key"
        if name.endswith("base commit"):
            hint = "correct it in your working tree, or pass --trust-settings if this change corrects it"
        raise ReviewbotError(f"{name}: {explain(error)}", hint=hint) from None


def _overlay(low: Json, high: Json) -> Json:
    return _replay(low, {}, high)


def _replay(base: Json, before: Json, after: Json) -> Json:
    """`base` with the edit that turned `before` into `after`."""
    result = {key: value for key, value in base.items() if key in after or key not in before}
    for key, value in after.items():
        if key in before and before[key] == value:
            continue
        old, own = before.get(key, {}), base.get(key, {})
        if all(isinstance(side, dict) for side in (own, old, value)):
            # A model that was chosen for one engine is no use to another.
            if value.get("engine") not in (None, own.get("engine"), old.get("engine")):
                own = {name: setting for name, setting in own.items() if name != "model"}
            result[key] = _replay(own, old, value)
        elif isinstance(old, list) and isinstance(value, list) and own != old:
            items = own if isinstance(own, list) else []
            staying = [item for item in items if item in value or item not in old]
            result[key] = staying + [item for item in value if item not in old and item not in staying]
        else:
            result[key] = value
    return result
