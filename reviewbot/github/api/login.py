"""Finds a host's API and its token. A token goes only to the host that it is for."""

import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from reviewbot.core.errors import ReviewbotError
from reviewbot.github.api.hosts import GITHUB, is_github, web_host

_CLOUD = ("GH_TOKEN", "GITHUB_TOKEN")
_SERVER = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


@dataclass(frozen=True)
class Login:
    """The URL of a host's API, and the token for it."""

    api: str
    token: str = field(repr=False)
    # Where the token came from, for messages.
    source: str

    @property
    def site(self) -> str:
        """The URL of the site to which git may send the token."""
        return f"{urlsplit(self.api).scheme}://{web_host(self.api)}"


def find(host: str, environ: Mapping[str, str]) -> Login:
    """Takes the host's token from the environment, or else from gh's stored login."""
    named = environ.get("GITHUB_API_URL", "").strip().rstrip("/")
    cloud = host == GITHUB or host.endswith(".ghe.com")
    variables: tuple[str, ...]
    if named and _serves(named, host, environ):
        # In an Enterprise server's Actions, GITHUB_TOKEN is for that server. GH_TOKEN is for github.com.
        api, variables = named, _CLOUD if cloud else (*_SERVER, _CLOUD[1])
        variables += (*_CLOUD, *_SERVER) if urlsplit(named).hostname in _LOOPBACK else ()
    elif cloud:
        # If GITHUB_API_URL names another host, as in that host's Actions, GITHUB_TOKEN is for that host.
        api, variables = f"https://api.{host}", _CLOUD[:1] if named else _CLOUD
    else:
        api, variables = (
            f"https://{host}/api/v3",
            _SERVER if environ.get("GH_HOST", "").lower() == host else (),
        )
    given = ((environ.get(name, "").strip(), name) for name in variables)
    token, source = next((pair for pair in given if pair[0]), None) or (
        _token_from_gh(api, environ),
        "gh's login",
    )
    if not token:
        variable = variables[0] if variables else f"GH_HOST={host} and {_SERVER[0]}"
        hint = f"run `gh auth login --hostname {host}`, or set {variable}"
        if not is_github(host, environ):
            hint = f"if it is GitHub Enterprise, {hint}; on any other forge, use `reviewbot diff`"
        raise ReviewbotError(f"there is no GitHub token for {host}", hint=hint)
    if not all("!" <= character <= "~" for character in token):
        raise ReviewbotError(f"{source} is not a token: it holds odd characters", hint="copy the token again")
    return Login(api, token, source)


def _serves(api: str, host: str, environ: Mapping[str, str]) -> bool:
    """Whether the API in GITHUB_API_URL belongs to this host. An API on this machine serves any."""
    parts = urlsplit(api)
    if parts.scheme in ("http", "https") and parts.hostname in _LOOPBACK:
        return True
    if parts.scheme != "https":
        raise ReviewbotError(
            "GITHUB_API_URL is not an https address, so the token would travel unprotected",
            hint="write it as https://HOST/api/v3, or unset it",
        )
    return host in (web_host(api), web_host(environ.get("GITHUB_SERVER_URL", "")))


def _token_from_gh(api: str, environ: Mapping[str, str]) -> str:
    # gh would hand back these variables' tokens, whichever host it is asked about.
    env = {name: value for name, value in environ.items() if name not in (*_CLOUD, *_SERVER)}
    with suppress(OSError, subprocess.SubprocessError):
        argv = ["gh", "auth", "token", "--hostname", web_host(api)]
        return subprocess.run(
            argv, env=env, capture_output=True, text=True, timeout=30, check=True
        ).stdout.strip()
    return ""
