"""A repository's own files for reviewbot, as a review may trust them."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from reviewbot.core.text import decode
from reviewbot.git.objects import Blobs, Tree
from reviewbot.git.repo import Repo
from reviewbot.git.target import Target
from reviewbot.git.trust import is_committed_elsewhere, trusted_commit
from reviewbot.git.uncommitted import edited_paths
from reviewbot.storage.files import inside

SETTINGS = ".harness/code-review.json"
BACKLOG = ".harness/review-backlog"
CONVENTIONS = ".harness/rules/learned.md"
LIBRARY = (".harness/rules/", ".harness/templates/")


def is_configuration(path: str) -> bool:
    return path == SETTINGS or path.startswith(LIBRARY)


class UncommittedEdit(NamedTuple):
    """An uncommitted edit. A side is None where the file is absent."""

    committed: bytes | None
    now: bytes | None


class TrustedFiles:
    """`.harness/` at the trusted commit, and the user's uncommitted edits, which go on top of it.

    A squash merge, `git apply` or a reset leaves someone's commits looking like the user's edits. So an edit
    that is part of the reviewed change, or that repeats an untrusted commit, is only `proposed`: it applies
    where it cannot loosen the review.
    """

    def __init__(
        self,
        base: Tree,
        is_ignored: Callable[[str], bool] = lambda path: False,
        *,
        under_review: Callable[[str], bool] | None = None,
        applies_change: bool = False,
    ) -> None:
        """Edits to paths for which `is_ignored` is true are left out, as they may be someone else's.

        Without `under_review`, which tells the paths whose edits are being reviewed, no edit is `proposed`.
        `applies_change` says that the user chose to trust the reviewed change, so `base` is that change.
        """
        self.base = base
        self.applies_change = applies_change
        self._is_ignored = is_ignored
        self._under_review = under_review

    @classmethod
    def of_default_branch(cls, repo: Repo) -> "TrustedFiles":
        """The default branch's files, for work on a review whose base commit is not known."""
        trusted = trusted_commit(repo, repo.head, offline=True)
        return cls(Tree(repo, Blobs(repo), trusted), under_review=lambda path: False)

    @classmethod
    def for_review(cls, target: Target, head: Tree, *, trust_settings: bool = False) -> "TrustedFiles":
        repo = head.repo
        base, trusted, committed = map(head.at, (target.base, target.trusted, repo.head))

        def in_pull_request(path: str) -> bool:
            return bool(target.pr) and base.entries.get(path) != head.entries.get(path)

        def under_review(path: str) -> bool:
            if not target.uncommitted:
                return False
            if committed.entries.get(path) != head.entries.get(path):
                return True
            # A change can keep a new file out of its own tree by having git ignore it.
            lists = [str(folder / ".gitignore") for folder in PurePosixPath(path).parents]
            return path not in head.entries and (
                any(trusted.entries.get(name) != head.entries.get(name) for name in lists)
                or any(name not in head.entries and (repo.root / name).exists() for name in lists)
            )

        if trust_settings:
            return cls(head, in_pull_request, applies_change=True)
        return cls(trusted, in_pull_request, under_review=under_review)

    @cached_property
    def edits(self) -> dict[str, UncommittedEdit]:
        """The user's own edits, plus `proposed` edits to files that are not settings, rules or templates."""
        return {
            path: edit
            for path, edit in self._uncommitted.items()
            if path not in self.proposed or not is_configuration(path)
        }

    @cached_property
    def proposed(self) -> dict[str, UncommittedEdit]:
        """The edits that may be someone else's."""
        if (under_review := self._under_review) is None:
            return {}
        return {
            path: edit
            for path, edit in self._uncommitted.items()
            if under_review(path) or self._repeats_a_commit(path, edit)
        }

    def _repeats_a_commit(self, path: str, edit: UncommittedEdit) -> bool:
        base = self.base
        if edit.now is None or edit.now == base.read(path):
            return False
        return is_committed_elsewhere(base.repo, path, edit.now, base.revision)

    @cached_property
    def _uncommitted(self) -> dict[str, UncommittedEdit]:
        repo = self.base.repo
        places = [place for place in (SETTINGS, BACKLOG, *LIBRARY) if (repo.root / place).exists()]
        places += [path for path in self.base.entries if is_configuration(path)]
        if not places or repo.root == repo.git_dir:
            return {}
        head = self.base.at(repo.head)
        paths, edits = edited_paths(repo, *dict.fromkeys(places), ignored=True), {}
        # Where the file system folds names, a branch's `Code-Review.json` is checked out over the real one.
        spellings = Counter(map(_folded, {*paths, *head.entries} if paths else ()))
        for path in paths:
            if path == CONVENTIONS and self._under_review:
                continue  # `learn` writes this file, and what it writes counts only once it is merged.
            file = inside(repo.root, path)
            edit = UncommittedEdit(head.read(path), file.read_bytes() if file.is_file() else None)
            is_unambiguous = spellings[_folded(path)] == 1
            if is_unambiguous and not self._is_ignored(path) and self._is_the_users(path, edit):
                edits[path] = edit
        return edits

    def _is_the_users(self, path: str, edit: UncommittedEdit) -> bool:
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
        return bool(fork and self.base.at(fork).read(path) == edit.committed)

    def under(self, folders: Sequence[str]) -> dict[str, bytes]:
        prefixes = tuple(folders)
        paths = [path for path in self.base.entries if path.startswith(prefixes)]
        self.base.fetch(paths)
        files = {path: self.base.read(path) for path in paths}
        files |= {path: edit.now for path, edit in self.edits.items() if path.startswith(prefixes)}
        return {path: data for path, data in files.items() if data is not None}


def _folded(path: str) -> str:
    return unicodedata.normalize("NFD", path).casefold()
