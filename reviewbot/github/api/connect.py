"""Builds a client from what the user typed. It imports little, so that requests can start early."""

from collections.abc import Callable, Mapping
from itertools import product

from reviewbot.core.errors import ReviewbotError
from reviewbot.git import ancestry
from reviewbot.git.commits import contains
from reviewbot.git.repo import Repo
from reviewbot.github.api import address, login
from reviewbot.github.api.client import Client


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
        return int(tracked.split("/")[2])  # `gh pr checkout` sets this for a fork's branch.
    upstream = ancestry.short_name(tracked)
    forks = {
        name: remote.owner
        for name, remote in address.of_remotes(repo).items()
        if remote.host == client.address.host
    }
    pushed_to = repo.ask("config", f"branch.{repo.branch}.remote") if upstream == repo.branch else None
    own_fork = "origin" if forks.get("origin") != client.address.owner else None
    likeliest = [forks[name] for name in (pushed_to, own_fork) if name in forks]
    owners = dict.fromkeys([*likeliest, *reversed(forks.values()), client.address.owner])
    others = {upstream} - {"", repo.branch, *ancestry.USUAL_DEFAULTS}
    # An upstream of another name may be only the branch's starting point, unless pushes go there.
    pushes_there = others and repo.ask("config", "push.default") in ("upstream", "tracking")
    same_name = []
    for name, owner in product([repo.branch, *others], owners):
        for pull in client.pages("pulls", head=f"{owner}:{name}", state="open"):
            head = pull["head"]
            if head["ref"] == name and (name == repo.branch or pushes_there or head["sha"] == repo.head):
                # Someone else may have a branch of this name, but not with these commits.
                if owner in likeliest or (repo.commit(head["sha"]) and contains(repo, "HEAD", head["sha"])):
                    return int(pull["number"])
                same_name.append(int(pull["number"]))
    if len(same_name) > 1:
        raise ReviewbotError(
            f"several open pull requests are from a branch named {repo.branch}",
            hint=f"give the number: {' or '.join(map(str, same_name))}",
        )
    if same_name:
        return same_name[0]
    raise ReviewbotError(
        f"the branch {repo.branch} has no open pull request in {client.address.full_name}",
        hint="open one, or give a number; `reviewbot diff` reviews a branch without one",
    )
