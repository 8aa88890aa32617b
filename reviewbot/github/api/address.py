"""Which repository and which pull request the user means, worked out as `gh` does."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from reviewbot.core.errors import ReviewbotError
from reviewbot.git import remotes
from reviewbot.git.repo import Repo
from reviewbot.github.api import hosts
from reviewbot.github.api.hosts import GITHUB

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
    if "/" in word and (forge := hosts.other_forge(word, environ)):
        raise _unsupported("that address", forge)
    if link := _match(_PULL_URL, word):
        return _address(link), int(link["number"])
    if word and not re.fullmatch(r"#?0*[1-9][0-9]{0,8}", word):
        raise ReviewbotError(
            f"{word!r} is not a pull request",
            hint="give its number or its URL, or nothing for this branch's; `reviewbot diff` takes branches",
        )
    return _repository(named, repo, environ), int(word.lstrip("#")) if word else None


def of_remotes(repo: Repo, environ: Mapping[str, str] = os.environ) -> dict[str, Address]:
    """The repository of each remote that may be on GitHub, with the likeliest base repository first."""
    found = {remote.name: of_url(remote.written, remote.url, environ) for remote in remotes.listed(repo)}
    known = {name: address for name, address in found.items() if address}
    if environ.get("GH_HOST") and not any(hosts.is_github(a.host, environ) for a in known.values()):
        # The remotes name only a way to GH_HOST, such as its ssh gateway.
        return {name: replace(address, host=hosts.chosen(environ)) for name, address in known.items()}
    return known


def of_url(url: str, rewritten: str = "", environ: Mapping[str, str] = os.environ) -> Address | None:
    """The repository at an address. `rewritten` is what git's `insteadOf` makes of the address.

    Both `insteadOf` and ssh's `HostName` can lead from a short name to GitHub, or from GitHub to a proxy.
    So the reading that counts is the one whose host is known to be GitHub.
    """
    readings = [address for text in dict.fromkeys((url, rewritten)) for address in _readings(text)]
    known = [address for address in readings if hosts.is_github(address.host, environ)]
    if known:
        return next((address for address in known if address.host == hosts.chosen(environ)), known[0])
    if not readings or any(hosts.other_forge(address.host, environ) for address in readings):
        return None
    return next((address for address in readings if "." in address.host), readings[-1])


def _readings(url: str) -> Iterator[Address]:
    if match := next(filter(None, (_match(form, url) for form in _FORMS)), None):
        yield _address(match)
        if not url.lower().startswith(("http:", "https:")):
            yield _address(match, hosts.behind_alias(match["host"]))


def _unsupported(what: str, forge: str) -> ReviewbotError:
    return ReviewbotError(
        f"{what} is on {forge}, and reviewbot works with pull requests and issues only on GitHub",
        hint="check the branch out and run `reviewbot diff`, which works with any forge, as the hook does",
    )


def _repository(named: str | None, repo: Repo | None, environ: Mapping[str, str]) -> Address:
    known = list(of_remotes(repo, environ).values()) if repo else []
    server, host = environ.get("GITHUB_SERVER_URL") or environ.get("GITHUB_API_URL"), hosts.chosen(environ)
    named = named or environ.get("GH_REPO") or (None if known else environ.get("GITHUB_REPOSITORY"))
    if not named:
        if known:
            return min(
                known, key=lambda a: (a.host != (host or GITHUB), not hosts.is_github(a.host, environ))
            )
        for remote in remotes.listed(repo) if repo else ():
            if forge := hosts.other_forge(remote.written, environ) or hosts.other_forge(remote.url, environ):
                raise _unsupported(f"the remote {remote.name}", forge)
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
    if address := of_url(named if ":/" in named or "@" in named else f"https://{named}", environ=environ):
        return address
    if forge := hosts.other_forge(named, environ):
        raise _unsupported("that repository", forge)
    raise ReviewbotError(f"{named!r} is not a repository", hint="write OWNER/NAME or HOST/OWNER/NAME")


def _match(form: str, text: str) -> re.Match[str] | None:
    return re.fullmatch(form, text.strip().rstrip("/"), re.ASCII | re.IGNORECASE)


def _address(match: re.Match[str], host: str | None = None) -> Address:
    return Address(hosts.canonical(host or match["host"]), match["owner"], match["name"])
