"""`reviewbot clean --cache`."""

import shutil

from reviewbot.git.repo import Repo
from reviewbot.storage.cache import Cache
from reviewbot.storage.places import cache_folder, derived_folder


def empty_cache(repo: Repo | None) -> None:
    """Deletes the remembered answers and the fetched repositories."""
    if repo:
        Cache(repo.state).clear()
        shutil.rmtree(derived_folder(repo.state), ignore_errors=True)
    for folder in cache_folder().glob("*/"):
        # These two folders hold locks, and a deleted lock would no longer keep two runs apart.
        if folder.name not in ("snapshots", "pulls"):
            shutil.rmtree(folder, ignore_errors=True)
