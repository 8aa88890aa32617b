"""Settings for commands that review no change. Outside a repository, only the user's own apply."""

import os

from reviewbot.config.load import Config, Json, load
from reviewbot.config.trusted import TrustedFiles
from reviewbot.git.objects import Blobs, Tree
from reviewbot.git.repo import Repo


def checkout_config(repo: Repo | None, flags: Json | None = None) -> Config:
    """The settings as they are checked out."""
    files = TrustedFiles(Tree(repo, Blobs(repo), repo.head or repo.empty_tree)) if repo else None
    return load(files, os.environ, flags)


def trusted_config(repo: Repo | None) -> Config:
    """The default branch's settings, for commands that show or answer a review of the checkout."""
    return load(TrustedFiles.of_default_branch(repo) if repo else None, os.environ)
