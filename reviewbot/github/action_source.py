"""Works out where GitHub can get reviewbot's action, from how this copy of reviewbot was installed."""

import json
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from reviewbot.core.errors import ReviewbotError
from reviewbot.git.repo import Repo
from reviewbot.github.api import address, hosts

# No account can have this name, so nobody can publish an action under it.
UNKNOWN_REPOSITORY = "YOUR--ORG/reviewbot"


class ActionSource(NamedTuple):
    """A repository on GitHub and a commit in it. Either is a placeholder if it is not known."""

    repository: str = UNKNOWN_REPOSITORY
    commit: str = "COMMIT"

    def __str__(self) -> str:
        return f"{self.repository}@{self.commit}"


def action_source() -> ActionSource:
    """Reads the installer's record, which names a git URL with its commit, or a folder."""
    try:
        origin = json.loads(metadata.distribution("reviewbot").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        origin = {}
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    if url.startswith("file:"):
        with suppress(ReviewbotError, OSError):
            folder = Path(unquote(urlsplit(url).path)).resolve()
            # A folder inside some other project's repository is not published by that project's remote.
            if (folder / ".git").exists():
                return _of_clone(Repo.discover(folder), commit or "HEAD")
    if not commit:
        return ActionSource()
    source = address.of_url(url)
    return ActionSource(
        source.full_name if source and source.host == hosts.GITHUB else UNKNOWN_REPOSITORY, commit
    )


def _of_clone(clone: Repo, revision: str) -> ActionSource:
    """Returns the newest ancestor of the revision that one of the clone's remotes on GitHub has."""
    for name, source in address.of_remotes(clone).items():
        tips = clone.refs(f"refs/remotes/{name}") if source.host == hosts.GITHUB else {}
        pushed = clone.ask("merge-base", revision, *tips) if tips else None
        if pushed and clone.ask("cat-file", "-t", f"{pushed}:action.yml"):
            return ActionSource(source.full_name, pushed)
    commit = clone.commit(revision)
    return ActionSource(commit=commit) if commit else ActionSource()
