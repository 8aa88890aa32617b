"""A private home for gemini, with the user's login and nothing else of theirs.

gemini has no flag to ignore the user's hooks, servers and extensions, or to keep no history.
"""

import re
import sys
from collections.abc import Mapping
from pathlib import Path

from reviewbot.core.text import decode
from reviewbot.engines.agent import link, read_settings
from reviewbot.engines.base import Request
from reviewbot.engines.common import Json, as_object, compact
from reviewbot.engines.project_settings import own_project_settings
from reviewbot.storage.files import parse_json

SYSTEM_FOLDER = Path(
    "/Library/Application Support/GeminiCli" if sys.platform == "darwin" else "/etc/gemini-cli"
)
READING_TOOLS = ["read_file", "grep_search", "glob", "list_directory"]
_WRITE = ["write_file", "replace"]
# Without a policy, a headless gemini can leave plan mode and get a shell.
_POLICY = """\
[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
toolName = {tools}
decision = "allow"
priority = 950
"""
# The prompt is sent as this custom command, since in a plain one `@name` attaches a file and alters the text.
COMMAND = "reviewbot-task"
LOGIN_FILE = "oauth_creds.json"
_LINKED = (LOGIN_FILE, "google_accounts.json", "gemini-credentials.json", "installation_id")
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_ASSIGNMENT = re.compile(
    r"""^[ \t]*(?:export )?((?:GEMINI|GOOGLE|CODE_ASSIST)_\w+)[ \t]*=[ \t]*(?:"(.*?)"|'(.*?)'|([^\n#]*))""",
    re.MULTILINE,
)


def user_settings(user_folder: Path) -> Json:
    return _read_json(user_folder / "settings.json")


def _read_json(path: Path) -> Json:
    """A settings file, without the comments that gemini allows in it."""
    text = _STRING_OR_COMMENT.sub(lambda match: match[1] or "", decode(read_settings(path)))
    return as_object(parse_json(text.strip().encode() or b"{}", str(path)))


def auth_settings(user: Json, environ: Mapping[str, str]) -> Json:
    """The way to sign in, from gemini's layers of settings. A later layer wins, as it does in gemini."""

    def auth(settings: Json) -> Json:
        return as_object(as_object(settings.get("security")).get("auth"))

    system = Path(environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or SYSTEM_FOLDER / "settings.json")
    defaults = Path(environ.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or system.parent / "system-defaults.json")
    project = own_project_settings(".gemini/settings.json", lambda path: auth(_read_json(path)))
    return auth(_read_json(defaults)) | auth(user) | project | auth(_read_json(system))


def user_variables(user_folder: Path) -> dict[str, str]:
    """What gemini would take from the first of the user's own `.env` files."""
    return (
        own_project_settings(".gemini/.env", _read_variables)
        or _read_variables(user_folder / ".env")
        or _read_variables(user_folder.parent / ".env")
    )


def _read_variables(path: Path) -> dict[str, str]:
    return {name: "".join(value).strip() for name, *value in _ASSIGNMENT.findall(decode(read_settings(path)))}


def build(home: Path, user_folder: Path, request: Request, adopted: Json, *others: Path) -> Path:
    """Fill `home`, and return the empty folder in which gemini is to start."""
    folder, start = home / ".gemini", home / "start"
    link(_LINKED, user_folder, folder)
    (folder / "commands").mkdir(exist_ok=True)
    start.mkdir(exist_ok=True)
    tools = READING_TOOLS + _WRITE * request.write
    (home / "policy.toml").write_text(_POLICY.format(tools=compact(tools)))
    # This file ends gemini's search for a .env, which goes up through shared folders such as /tmp.
    (home / ".env").touch()
    (folder / "commands" / f"{COMMAND}.toml").write_text('prompt = "Carry out the task below."\n')
    (folder / "settings.json").write_text(compact(_settings(request, adopted, tools, others)))
    return start


def _settings(request: Request, adopted: Json, tools: list[str], others: tuple[Path, ...]) -> Json:
    settings = adopted | {
        # With this and GEMINI_RESTRICTED_MODE, gemini treats the folder as untrusted and loads no GEMINI.md.
        "security": adopted["security"] | {"folderTrust": {"enabled": False}},
        # As a second defence beside the policy, other tools are never even registered.
        "tools": {"core": tools},
        "context": {
            "includeDirectories": [str(path) for path in (request.workdir, *others)],
            "includeDirectoryTree": False,
            "fileFiltering": {"respectGitIgnore": False, "respectGeminiIgnore": False},
        },
        "general": {"maxAttempts": 3, "enableAutoUpdate": False, "plan": {"enabled": False}},
        "experimental": {"enableAgents": False},
        "skills": {"enabled": False},
        "hooksConfig": {"enabled": False},
    }
    if request.effort:
        thinking = {"thinkingConfig": {"thinkingLevel": "LOW" if request.effort == "low" else "HIGH"}}
        override = {"match": {"model": "chat-base-3"}, "modelConfig": {"generateContentConfig": thinking}}
        settings["modelConfigs"] = {"customOverrides": [override]}
    return settings
