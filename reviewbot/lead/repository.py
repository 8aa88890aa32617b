"""The clone and its repository on GitHub."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from reviewbot.core.errors import ReviewbotError
from reviewbot.git import remotes
from reviewbot.git.publish import RemoteBranch
from reviewbot.git.remotes import Source
from reviewbot.git.repo import Repo
from reviewbot.github.api import address, pulls
from reviewbot.github.api.client import Client
from reviewbot.github.api.connect import connect
from reviewbot.github.api.issues import Tracker
from reviewbot.github.pr import merging
from reviewbot.github.signatures import Trust
from reviewbot.lead.state import STATE, IssueState, WorkFolder
from reviewbot.masking.scanner import Scanner
from reviewbot.workspace.project import Project


@dataclass
class HostedRepository:
    """A clone with its issues and branches on GitHub, and the lead's saved state for them."""

    repo: Repo
    client: Client
    environ: Mapping[str, str]
    say: Callable[[str], None]

    @classmethod
    def open(
        cls, repo: Repo, environ: Mapping[str, str], named: str | None, say: Callable[[str], None]
    ) -> "HostedRepository":
        return cls(repo, connect(repo, environ, None, named, say)[0], environ, say)

    @cached_property
    def tracker(self) -> Tracker:
        return Tracker(self.client, pulls.viewer(self.client))

    @cached_property
    def trust(self) -> Trust:
        return Trust.of(self.client, self.tracker.viewer, self.environ)

    @cached_property
    def default_branch(self) -> str:
        return merging.default_branch(self.client)

    @cached_property
    def tip(self) -> str:
        """The default branch as it was when this run began."""
        return self.branch(self.default_branch).fetch()

    def project(self, flags: dict[str, Any], scanner: Scanner) -> Project:
        """The project under the settings and guidelines of the default branch on GitHub."""
        project = Project.open(self.repo, self.environ, flags, scanner=scanner, token=self.client.login.token)
        return project.based_on(self.tip)

    def branch(self, name: str) -> RemoteBranch:
        return RemoteBranch(self._source, name)

    def folder(self, name: str) -> WorkFolder:
        return WorkFolder(self._home / name)

    def issue_folder(self, number: int) -> WorkFolder:
        return self.folder(f"issue-{number}")

    def state(self, number: int) -> IssueState:
        return self.issue_folder(number).issue_state(number).read()

    def begun(self) -> list[int]:
        """The issues that have state in this clone."""
        names = (re.fullmatch(r"issue-(\d+)", path.parent.name) for path in self._home.glob(f"*/{STATE}"))
        return sorted(int(name[1]) for name in names if name)

    @property
    def _home(self) -> Path:
        return self.repo.state / "lead" / self.client.address.full_name.lower()

    @cached_property
    def _source(self) -> Source:
        place, login = self.client.address, self.client.login
        known = address.of_remotes(self.repo)
        ours = [
            name
            for name, remote in known.items()
            if remote.host == place.host and remote.is_named(place.full_name)
        ]
        mirrors = [
            remote.name for remote in remotes.listed(self.repo) if remote.on_disk and remote.name not in known
        ]
        if not ours and not mirrors:
            raise ReviewbotError(
                f"this clone has no remote for {place.full_name}", hint="run it in a clone of that repository"
            )
        return Source(self.repo, [*ours, *mirrors][0], remotes.credentials(login.site, login.token))
