"""Brings a pull request's commits to this machine, and names the two trees to compare."""

import time

from reviewbot.core.errors import IncompleteError
from reviewbot.core.model import digest
from reviewbot.git import ancestry, remotes
from reviewbot.git.base import remember
from reviewbot.git.remotes import Source
from reviewbot.git.repo import GitError, Repo
from reviewbot.git.target import Target
from reviewbot.git.trust import trusted_commit
from reviewbot.github.api import address
from reviewbot.github.api.pulls import Pull, PullApi
from reviewbot.storage.places import cache_folder

ATTEMPTS = 3


def check_out(api: PullApi, pull: Pull, clone: Repo | None) -> tuple[Pull, Source, Target]:
    """Fetches the base and the head. The pull request is read again if it was pushed to meanwhile."""
    repository = api.client.address
    source, forked = source_of(api, pull, clone), bool(_remote_of(api, clone, pull.head.repo.full_name))
    for attempt in range(1, ATTEMPTS + 1):
        tip, head = _fetch(source, pull)
        if head == pull.head.sha:
            break
        if attempt == ATTEMPTS:
            raise IncompleteError(
                f"GitHub says that the head is {pull.head.sha[:12]}, but git fetched {head[:12]}",
                hint="a push is still on its way, or the remote is a mirror that lags; run it again",
            )
        time.sleep(attempt - 1)
        pull = api.pull()
    repo, ref = source.repo, pull.head.ref
    # A stranger's branch may have the name of one of the user's own.
    own = (forked or repository.is_named(pull.head.repo.full_name)) and ref != pull.base.ref
    is_local = own and repo.commit(f"refs/heads/{ref}")
    if is_local:
        remember(repo, ref, None if pull.closed else pull.base.ref)
    target = Target(
        base=ancestry.merge_base(repo, tip, head, f"{pull.base.ref} and the pull request"),
        head=head,
        trusted=trusted_commit(repo, head, fetched=tip),
        scope=f"{repository.full_name}#{pull.number}",
        branch=ref if is_local else f"pull request {pull.number}",
        title=pull.title,
        pr=pull.number,
    )
    return pull, source, target


def _remote_of(api: PullApi, clone: Repo | None, *spellings: str) -> str | None:
    """The name of the clone's remote for a repository on the pull request's host."""
    known = address.of_remotes(clone) if clone else {}
    on_host = {name: remote for name, remote in known.items() if remote.host == api.client.address.host}
    return next((name for name, remote in on_host.items() if any(map(remote.is_named, spellings))), None)


def source_of(api: PullApi, pull: Pull, clone: Repo | None) -> Source:
    """Chooses where to fetch: into the user's clone, or into a cached one if that is another project's."""
    repository, login = api.client.address, api.client.login
    env = remotes.credentials(login.site, login.token)
    url = pull.base.repo.clone_url or f"https://{repository.host}/{repository.full_name}.git"
    if clone and (remote := _remote_of(api, clone, repository.full_name, api.client.original_name)):
        return Source(clone, remote, env)
    if clone:
        for listed in remotes.listed(clone):
            if listed.on_disk and (mirror := Source(clone, listed.name, env)).has(_ref(pull), pull.head.sha):
                return mirror
        if _remote_of(api, clone, pull.head.repo.full_name):
            return Source(clone, url, env)
    name = digest(login.api, repository.full_name.lower())[:16]
    return Source(remotes.bare(cache_folder() / "repositories" / name), url, env)


def _fetch(source: Source, pull: Pull) -> tuple[str, str]:
    # A closed pull request's base branch may be gone, or may hold the head already.
    base = pull.base.sha if pull.closed else f"refs/heads/{pull.base.ref}"
    try:
        return source.fetch(base, _ref(pull))
    except GitError as error:
        error.hint = "check that git, or the token, may read the repository's contents"
        raise


def _ref(pull: Pull) -> str:
    return f"refs/pull/{pull.number}/head"
