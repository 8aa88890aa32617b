"""Which repository and which pull request the user means, worked out as `gh` does."""

import re
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from reviewbot.core.errors import ReviewbotError
from reviewbot.git import remotes
from reviewbot.git.repo import Repo

GITHUB = "github.com"

_NAMES = r"(?P<owner>\w[\w.-]*)/(?P<name>(?!\.\.?(?:/|$))[\w.-]+?)(?:\.git)?"
_HOST = r"(?P<host>[\w.-]+(?::\d+)?)"
_FORMS = (
    rf"https?://(?:[^/]*@)?{_HOST}/{_NAMES}",
    rf"(?:ssh|git|git\+ssh)://(?:[^/]*@)?(?P<host>[\w.-]+)(?::\d+)?/{_NAMES}",
    rf"(?:[^/@]+@)?(?P<host>[\w.-]+):/?{_NAMES}",
)
_PULL_URL = rf"(?:https?://)?{_HOST}/{_NAMES}/pulls?/(?P<number>\d{{1,9}})(?:[/?#].*)?"


@dataclass(frozen=True)
class Address:
    """A repository on github.com or on a GitHub Enterprise host."""

    host: str
    owner: str
    name: str

    @property
    def full_name(self) -> str:
        return f"{self.owner}/{self.name}"

    def is_named(self, full_name: str) -> bool:
        return self.full_name.lower() == full_name.lower()


def locate(
    word: str | None, named: str | None, repo: Repo | None, environ: Mapping[str, str]
) -> tuple[Address, int | None]:
    """The repository and pull request number. `word` is a number or a URL; `named` is --repo."""
    word = (word or "").strip()
    if link := _match(_PULL_URL, word):
        return _address(link), int(link["number"])
    if word and not re.fullmatch(r"#?0*[1-9][0-9]{0,8}", word):
        raise ReviewbotError(
            f"{word!r} is not a pull request",
            hint="give its number or its URL, or nothing for this branch's; `reviewbot diff` takes branches",
        )
    return _repository(named, repo, environ), int(word.lstrip("#")) if word else None


def of_remotes(repo: Repo) -> dict[str, Address]:
    """The repository of each remote, with the likeliest base repository first."""
    found = {remote.name: of_url(remote.url) or of_url(remote.written) for remote in remotes.listed(repo)}
    return {name: address for name, address in found.items() if address}


def of_url(url: str) -> Address | None:
    match = next(filter(None, (_match(form, url) for form in _FORMS)), None)
    return match and _address(match, match["host"] if url.startswith("http") else _unalias(match["host"]))


def web_host(url: str) -> str:
    """The host that repositories are on, given the address of its API or of its pages."""
    return _canonical(urlsplit(url).netloc.rpartition("@")[2])


def _repository(named: str | None, repo: Repo | None, environ: Mapping[str, str]) -> Address:
    known = list(of_remotes(repo).values()) if repo else []
    server = environ.get("GITHUB_SERVER_URL") or environ.get("GITHUB_API_URL") or ""
    host = _canonical(environ.get("GH_HOST", "")) or web_host(server)
    named = named or environ.get("GH_REPO") or (None if known else environ.get("GITHUB_REPOSITORY"))
    if not named:
        if known:
            return next((address for address in known if address.host == (host or GITHUB)), known[0])
        # If the API's URL is set explicitly, the remote may be a mirror on disk: .../OWNER/NAME.git.
        paths = (remote.url for remote in remotes.listed(repo)) if repo and server else ()
        if mirror := next(filter(None, (_match(f".*/{_NAMES}", path) for path in paths)), None):
            return _address(mirror, host)
        raise ReviewbotError(
            "no remote of this clone is on GitHub" if repo else "this folder is not in a clone",
            hint="give the pull request's URL, or --repo OWNER/NAME",
        )
    if match := _match(_NAMES, named):
        same = (address.host for address in known if address.is_named(f"{match['owner']}/{match['name']}"))
        return _address(match, next(same, host or GITHUB))
    if address := of_url(named if ":/" in named or "@" in named else f"https://{named}"):
        return address
    raise ReviewbotError(f"{named!r} is not a repository", hint="write OWNER/NAME or HOST/OWNER/NAME")


def _match(form: str, text: str) -> re.Match[str] | None:
    return re.fullmatch(form, text.strip().rstrip("/"), re.ASCII | re.IGNORECASE)


def _address(match: re.Match[str], host: str | None = None) -> Address:
    return Address(_canonical(host or match["host"]), match["owner"], match["name"])


def _canonical(host: str) -> str:
    host = host.lower().removesuffix(":443")
    if host.endswith(f".{GITHUB}"):
        return GITHUB
    return host.removeprefix("api.") if host.endswith(".ghe.com") else host


def _unalias(host: str) -> str:
    """The real host behind an SSH alias, such as `Host github-work` in ~/.ssh/config."""
    if host.lower() != GITHUB and not host.startswith("-"):
        with suppress(OSError, subprocess.SubprocessError):
            said = subprocess.run(["ssh", "-G", host], capture_output=True, text=True, timeout=5).stdout
            if real := re.search(r"(?m)^hostname (\S+)$", said):
                return real[1]
    return host
