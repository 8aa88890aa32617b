"""A repository's own files for reviewbot, as a review may trust them."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from reviewbot.core.text import decode
from reviewbot.git import history
from reviewbot.git.objects import Blobs, Tree
from reviewbot.git.repo import Repo
from reviewbot.git.worktree import edited_paths
from reviewbot.storage.files import inside

SETTINGS = ".harness/code-review.json"
BACKLOG = ".harness/review-backlog"
LIBRARY = (".harness/rules/", ".harness/templates/")


class Edited(NamedTuple):
    """An uncommitted edit. A side is None where the file is absent."""

    committed: bytes | None
    now: bytes | None


class TrustedFiles:
    """`.harness/` at the base commit, and the user's uncommitted edits, which go on top of it."""

    def __init__(self, base: Tree, suspect: Callable[[str], bool] = lambda path: False) -> None:
        """An edit to a `suspect` path is ignored: it may be someone else's file, checked out."""
        self.base = base
        self._suspect = suspect

    @classmethod
    def of_default_branch(cls, repo: Repo) -> "TrustedFiles":
        """For work on a branch's review that has no base commit at hand."""
        default = repo.head and history.default_branch(repo, repo.head, offline=True)
        return cls(Tree(repo, Blobs(repo), default or repo.empty_tree))

    @cached_property
    def edits(self) -> dict[str, Edited]:
        repo = self.base.repo
        places = [place for place in (SETTINGS, BACKLOG, *LIBRARY) if (repo.root / place).exists()]
        places += [path for path in self.base.entries if path == SETTINGS or path.startswith(LIBRARY)]
        if not places or repo.root == repo.git_dir:
            return {}
        head = Tree(repo, self.base.blobs, repo.head or repo.empty_tree)
        paths, edits = edited_paths(repo, *dict.fromkeys(places), ignored=True), {}
        # Where the file system folds names, a branch's `Code-Review.json` is checked out over the real one.
        spellings = Counter(map(_folded, {*paths, *head.entries} if paths else ()))
        for path in paths:
            file = inside(repo.root, path)
            edit = Edited(head.read(path), file.read_bytes() if file.is_file() else None)
            if spellings[_folded(path)] == 1 and not self._suspect(path) and self._is_the_users(path, edit):
                edits[path] = edit
        return edits

    def _is_the_users(self, path: str, edit: Edited) -> bool:
        repo = self.base.repo
        if edit.committed is None or edit.now is None:
            return True
        # A branch can make its own file look modified, through `eol`, `ident` and encoding attributes.
        checked_out = repo.run("cat-file", "--filters", f"HEAD:{path}", ok=(0, 128))
        if decode(edit.now) in (decode(edit.committed), decode(checked_out)):
            return False
        if not path.startswith(LIBRARY) or edit.committed == self.base.read(path):
            return True
        # Rules and templates apply whole, so an edit to the branch's version would bring in the rest of it.
        fork = repo.ask("merge-base", self.base.revision, "HEAD")
        return bool(fork and Tree(repo, self.base.blobs, fork).read(path) == edit.committed)

    def under(self, folders: Sequence[str]) -> dict[str, bytes]:
        prefixes = tuple(folders)
        files = {path: self.base.read(path) for path in self.base.entries if path.startswith(prefixes)}
        files |= {path: edit.now for path, edit in self.edits.items() if path.startswith(prefixes)}
        return {path: data for path, data in files.items() if data is not None}


def _folded(path: str) -> str:
    return unicodedata.normalize("NFD", path).casefold()
