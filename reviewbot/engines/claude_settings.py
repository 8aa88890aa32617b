"""The part of claude's own settings that says where it sends a prompt, and how it logs in there."""

import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from reviewbot.engines import routing
from reviewbot.engines.agent import read_settings
from reviewbot.engines.common import Json, as_object, parse_object
from reviewbot.engines.project_settings import own_project_settings
from reviewbot.storage.files import parse_json

_LOGIN_KEYS = re.compile(
    r"apiKey|aws|gcp|azure|proxy|gateway|inference|forceLogin|customHeaders|modelOverrides"
)
_MANAGED = Path("/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code")


@dataclass(frozen=True)
class ClaudeSettings:
    """What reviewbot takes over from claude's settings files."""

    # The keys that concern the login, such as `apiKeyHelper`.
    login: Json
    # The files' `env` sections, merged.
    variables: dict[str, str]
    # The names of the routing variables that `.claude.json` sets.
    in_state_file: list[str]


def read(user_folder: Path, home: Path, environ: Mapping[str, str]) -> ClaudeSettings:
    """Merges the files in claude's own order, in which a later one wins."""
    state_file = (user_folder if environ.get("CLAUDE_CONFIG_DIR") else home) / ".claude.json"
    # A running claude may be rewriting this file, so a damaged one is no error.
    state = _variables(parse_object(read_settings(state_file)))
    user = _read_json(user_folder / "settings.json")
    project = own_project_settings(".claude/settings.local.json", _routing_part)
    # claude applies the managed file itself, but the cloud that it selects needs the user's variables.
    managed = parse_object(read_settings(_MANAGED / "managed-settings.json"))
    variables = state | _variables(user) | _variables(project) | _variables(managed)
    in_state_file = list(routing.variables("claude", state))
    return ClaudeSettings(_login(user) | _login(project), variables, in_state_file)


def _read_json(path: Path) -> Json:
    return as_object(parse_json(read_settings(path).strip() or b"{}", str(path)))


def _routing_part(path: Path) -> Json:
    settings = _read_json(path)
    variables = routing.variables("claude", _variables(settings), routing.CLOUDS)
    return _login(settings) | ({"env": variables} if variables else {})


def _login(settings: Json) -> Json:
    return {key: value for key, value in settings.items() if value and _LOGIN_KEYS.match(key)}


def _variables(settings: Json) -> dict[str, str]:
    return {name: str(value) for name, value in as_object(settings.get("env")).items()}
