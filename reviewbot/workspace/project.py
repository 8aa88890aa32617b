"""What every command starts from: a repository, its settings and a masker."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from reviewbot.config.load import Config, load
from reviewbot.config.trusted import TrustedFiles
from reviewbot.core.errors import ReviewbotError
from reviewbot.git.objects import Blobs, Tree
from reviewbot.git.repo import Repo
from reviewbot.git.target import Target, at_commit
from reviewbot.masking.masker import Masker
from reviewbot.masking.scanner import Scanner
from reviewbot.workspace.former_secret_files import former_secret_files
from reviewbot.workspace.workspace import MaskedTree, Workspace


@dataclass(frozen=True)
class Project:
    """A repository, its settings and a masker. All its workspaces share that masker and its secrets."""

    # The clone is None outside a repository.
    clone: Repo | None
    masker: Masker
    environ: Mapping[str, str]
    # The settings that were given on the command line.
    flags: dict[str, Any]
    # The commit that `config` is read from. None stands for the default branch.
    settings_commit: str | None = None

    @classmethod
    def open(
        cls,
        clone: Repo | None,
        environ: Mapping[str, str],
        flags: dict[str, Any] | None = None,
        *,
        scanner: Scanner | None = None,
        token: str = "",
    ) -> "Project":
        """Reads nothing yet. A `scanner` that was made early loads its rules while the command starts.

        The masker hides the credentials in `environ`, and a GitHub `token` that came from elsewhere.
        """
        masker = Masker(
            scanner or Scanner(), {**environ, "REVIEWBOT_GITHUB_TOKEN": token} if token else environ
        )
        return cls(clone, masker, environ, flags or {})

    @property
    def repo(self) -> Repo:
        """The clone, for work that cannot do without one."""
        if self.clone is None:
            raise ReviewbotError("this needs a git repository", hint="run it in one")
        return self.clone

    @cached_property
    def trusted(self) -> TrustedFiles:
        """The repository's settings, rules and guidelines, for work that reviews no change."""
        if self.settings_commit is None:
            return TrustedFiles.of_default_branch(self.repo)
        return TrustedFiles(self.tree(self.settings_commit), under_review=lambda path: False)

    @cached_property
    def config(self) -> Config:
        return load(self.trusted if self.clone else None, self.environ, self.flags)

    def tree(self, revision: str) -> Tree:
        return Tree(self.repo, self._blobs, revision)

    def based_on(self, commit: str) -> "Project":
        """The project with the settings of `commit`. Secret files renamed up to that commit are withheld."""
        self.masker.renamed |= frozenset(former_secret_files([self.tree(commit)], commit)[0])
        return replace(self, settings_commit=commit)

    def workspace(self, target: Target, *, trust_settings: bool = False) -> Workspace:
        """Opens a change, under the settings of the commit that it trusts or, if told so, under its own."""
        head = Tree(self.repo, Blobs(self.repo), target.head)
        trusted = TrustedFiles.for_review(target, head, trust_settings=trust_settings)
        config, masked = load(trusted, self.environ, self.flags), MaskedTree(head, self.masker)
        return Workspace(self.repo, target, config, trusted, masked, self.masker, self.environ)

    def workspace_at(self, commit: str, scope: str, **labels: Any) -> Workspace:
        """Opens a commit's code with no change to review. `labels` are a `Target`'s branch and title."""
        return self.workspace(replace(at_commit(self.repo, commit, scope, self.settings_commit), **labels))

    @cached_property
    def _blobs(self) -> Blobs:
        return Blobs(self.repo)
