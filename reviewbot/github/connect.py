"""From what the user typed to a client. It is light, so that requests start while the rest is imported."""

from collections.abc import Callable, Mapping
from itertools import product

from reviewbot.core.errors import ReviewbotError
from reviewbot.git import history
from reviewbot.git.repo import Repo
from reviewbot.github import address, login
from reviewbot.github.client import Client


def connect(
    repo: Repo | None,
    environ: Mapping[str, str],
    word: str | None = None,
    named: str | None = None,
    say: Callable[[str], None] = lambda text: None,
) -> tuple[Client, int | None]:
    """The client for a repository, and the number of the pull request if `word` names one."""
    place, number = address.locate(word, named, repo, environ)
    return Client(place, login.find(place.host, environ), say), number


def of_branch(client: Client, repo: Repo | None) -> int:
    """The number of the open pull request of the branch that is checked out."""
    if repo is None or repo.branch is None:
        raise ReviewbotError("no branch is checked out", hint="give the pull request's number or URL")
    tracked = repo.ask("config", f"branch.{repo.branch}.merge") or ""
    if tracked.startswith("refs/pull/") and tracked.split("/")[2].isdecimal():
        return int(tracked.split("/")[2])  # As `gh pr checkout` leaves a fork's branch.
    # A branch that was cut from origin/main tracks main, and is still not main.
    pushed = {history.short_name(tracked)} - {"", repo.branch, *history.USUAL_DEFAULTS}
    forks = [it.owner for it in address.of_remotes(repo).values() if it.host == client.address.host]
    owners = dict.fromkeys([*reversed(forks), client.address.owner])
    for name, owner in product([repo.branch, *pushed], owners):
        for pull in client.pages("pulls", head=f"{owner}:{name}", state="open"):
            if pull["head"]["ref"] == name:
                return int(pull["number"])
    raise ReviewbotError(
        f"the branch {repo.branch} has no open pull request in {client.address.full_name}",
        hint="open one, or give a number; `reviewbot diff` reviews a branch without one",
    )
