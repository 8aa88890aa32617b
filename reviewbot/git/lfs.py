"""Reads content from the clone's own Git LFS store. No filter runs, and nothing is fetched."""

import hashlib
from functools import cached_property
from pathlib import Path

from reviewbot.core.stand_ins import lfs_object
from reviewbot.git.repo import Repo


class LfsStore:
    """The Git LFS objects that the clone has already fetched."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo

    @cached_property
    def _folder(self) -> Path:
        return self._repo.common_dir / (self._repo.ask("config", "lfs.storage") or "lfs") / "objects"

    def resolve(self, data: bytes, limit: int) -> bytes:
        """The content that a pointer names, cut after one byte more than `limit`.

        `data` itself comes back if it is no pointer, or if the content is absent or damaged.
        """
        if not (name := lfs_object(data)):
            return data
        try:
            with (self._folder / name[:2] / name[2:4] / name).open("rb") as file:
                content = file.read(limit + 1)
        except OSError:
            return data
        return content if len(content) > limit or hashlib.sha256(content).hexdigest() == name else data
