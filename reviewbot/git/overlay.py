"""A commit's tree with one more file in it, made without writing to the object store."""

import posixpath
from contextlib import suppress

from reviewbot.core.filetypes import is_secret_file
from reviewbot.git import commits
from reviewbot.git.objects import PLAIN, TreeEntry
from reviewbot.git.repo import Repo
from reviewbot.git.snapshot import LEFT_OUT
from reviewbot.git.uncommitted import write_objects_aside

_SPARE = "under-review"


def with_file(repo: Repo, commit: str, path: str, text: str) -> tuple[Repo, str, str]:
    """Returns a view of the repository that can read the new tree, that tree, and the file's path in it.

    A `path` that opens with a slash is the name of a file from elsewhere, and hides none of the commit's.
    """
    aside = Repo(repo.root, repo.git_dir, repo.common_dir)
    write_objects_aside(aside)
    entry, own = TreeEntry(PLAIN, commits.store(aside, text.encode())), path.lstrip("/")
    taken = own != path and bool(repo.run("ls-tree", commit, "--", own))
    if not (taken or LEFT_OUT.search(own) or is_secret_file(own)):
        with suppress(commits.ConflictError):
            return aside, commits.tree_with(aside, commit, {own.encode(): entry}), own
    spare = f"{_SPARE}/{posixpath.basename(own)}"
    spare = f"{_SPARE}/document.txt" if LEFT_OUT.search(spare) or is_secret_file(spare) else spare
    return aside, commits.tree_with(aside, commit, {spare.encode(): entry}), spare
