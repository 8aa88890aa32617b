"""The variables that decide where each CLI sends a prompt, and how a hook keeps them.

They are matched by family, because each release of a CLI adds some. A variable that is left out makes
the CLI fall back to the user's personal login.
"""

import json
import re
from collections.abc import Iterable, Mapping
from urllib.parse import urlsplit

from reviewbot.engines.common import as_object, is_loopback, parse_object
from reviewbot.engines.environment import forbidden, listed, matches_any

AWS = ("AWS_*",)
GOOGLE_CLOUD = (
    *("GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_*", "GCLOUD_*", "CLOUDSDK_*"),
    *("CLOUD_ML_*", "VERTEX_*"),
)
AZURE = ("AZURE_*",)
CLOUDS = (*AWS, *GOOGLE_CLOUD, *AZURE)

# A CLI's other variables are left out, because some loosen its confinement or tie it to a parent session.
_CLAUDE_TOPICS = ("URL", "PROXY", "GATEWAY", "PROVIDER", "CERT", "AUTH", "HEADER")
FAMILIES = {
    "claude": (
        "ANTHROPIC_*",
        *(f"CLAUDE_CODE_{start}_*" for start in ("USE", "CLIENT", "API", "EXTRA", "DISABLE")),
        *(f"CLAUDE_CODE_*{topic}*" for topic in _CLAUDE_TOPICS),
    ),
    "codex": (
        *("OPENAI_*_URL", "OPENAI_ORGANIZATION*", "OPENAI_PROJECT*"),
        *("CODEX_*BASE_URL", "CODEX_OSS_*", "CODEX_CA_*", "CODEX_ACCESS_TOKEN"),
    ),
    "gemini": (
        *GOOGLE_CLOUD,
        *("GOOGLE_GENAI_*", "GOOGLE_*_URL", "CODE_ASSIST_*", "CLOUD_SHELL"),
        *("GEMINI_API_*", "GEMINI_*_URL", "GEMINI_*_HEADERS", "GEMINI_CLI_USE_*"),
    ),
}
# A file descriptor, or a host program's channel, belongs to the session that started reviewbot.
_OF_PARENT = ("*_FILE_DESCRIPTOR", "CLAUDE_CODE_HOST_*", "CLAUDE_CODE_SDK_*")
_ADDRESSES = ("*_URL", "*_ENDPOINT")
_SELECTORS = (*_ADDRESSES, "*_USE_*", "ANTHROPIC_*_RESOURCE", "ANTHROPIC_PROFILE", "*_SOCKET")

# The hook's script sets this variable to what `saved` returned when the hook was installed.
SAVED = "REVIEWBOT_SAVED_ROUTING"
_KEYS = {"codex": ("CODEX_API_KEY",)}
# Only a variable whose name shows that it holds no secret is written into a hook's script.
_PLAIN = re.compile(
    r".*_(USE|SKIP|DISABLE|REGION)_.*|.*_(URL|ENDPOINT|REGION|LOCATION|PROJECT|PROFILE|MODEL|RESOURCE|VERSION"
    r"|ORGANIZATION|DIR|FILE|CONFIG|PORT|SOCKET|CERT|CERTIFICATE|APPLICATION_CREDENTIALS)|.*(?<!_KEY)_ID"
)


def variables(cli: str, environ: Mapping[str, str], more: Iterable[str] = ()) -> dict[str, str]:
    """The variables of the CLI's families, and of `more` families."""
    patterns = (*FAMILIES[cli], *more)
    return {
        name: value
        for name, value in environ.items()
        if matches_any(name, patterns) and not matches_any(name, _OF_PARENT) and not forbidden(name)
    }


def address(cli: str, environ: Mapping[str, str]) -> str:
    """The variables that select a provider or a server for the CLI, as text."""
    return listed(variables(cli, environ), *_SELECTORS)


def remote_host(url: str) -> str | None:
    """The host of an address, unless it is this machine."""
    try:
        host = urlsplit(url).hostname or url
    except ValueError:
        return url
    return None if not host or is_loopback(host) else host


def saved(environ: Mapping[str, str]) -> str:
    """Each CLI's routing for a hook's script, with null for a value that may be secret. Empty if none."""
    found = {}
    for cli in FAMILIES:
        on_cloud = cli == "claude" and listed(environ, "CLAUDE_CODE_USE_*")
        given = variables(cli, environ, CLOUDS if on_cloud else _KEYS.get(cli, ()))
        # An address can hold a password or a key.
        values = {
            name: value if _PLAIN.fullmatch(name) and not re.search(r"://.*[@?]", value) else None
            for name, value in given.items()
            if value
        }
        if any(values.values()) or address(cli, given):
            found[cli] = values
    return json.dumps(found) if found else ""


def _saved_for(cli: str, environ: Mapping[str, str]) -> dict[str, str | None]:
    """The CLI's saved routing, unless the environment selects another provider or server."""
    values = as_object(parse_object(environ.get(SAVED, "")).get(cli))
    selected = {
        name: value for name, value in variables(cli, environ).items() if matches_any(name, _SELECTORS)
    }
    differs = any(value and values.get(name, "") not in (value, None) for name, value in selected.items())
    return {} if differs else values


def restored(environ: Mapping[str, str]) -> Mapping[str, str]:
    """Adds the routing that a hook saved, which a git client with a bare environment would lack."""
    if SAVED not in environ:
        return environ
    kept = {name: value for cli in FAMILIES for name, value in _saved_for(cli, environ).items() if value}
    return {**kept, **environ}


def lost(cli: str, environ: Mapping[str, str], keys: Iterable[str]) -> str | None:
    """A secret variable that the hook could not save, and without which calls would go astray.

    Without its address the CLI would use the vendor's. Without its key, it would send a gateway the login.
    """
    values = _saved_for(cli, environ)
    gateway = any(remote_host(value) for name, value in values.items() if value and name.endswith("BASE_URL"))
    needed = (*_SELECTORS, *(keys if gateway else ()))
    return next((name for name in values if matches_any(name, needed) and not environ.get(name)), None)
