"""The files that recent commits deleted or renamed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reviewbot.git.repo import Repo, path_name


class Deletion(NamedTuple):
    """A file that a commit deleted, with its last content."""

    commit: str
    path: str
    blob: str


def since(repo: Repo, head: str, known: Sequence[str], limit: int) -> Iterator[Deletion]:
    """The deletions in the latest `limit` commits of `head` that no `known` commit has in its history."""
    revisions = (head, *(f"^{commit}" for commit in known))
    commits = repo.run("rev-list", "--ignore-missing", "--no-merges", f"-{limit}", *revisions, "--")
    options = ("--stdin", "-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--diff-filter=D")
    # A partial clone would fetch every old tree, so git is told to use only those that it has.
    output = repo.run("diff-tree", *options, stdin=commits, env={"GIT_NO_LAZY_FETCH": "1"}, ok=(0, 128))
    fields, commit = iter(output.split(b"\0")[:-1]), ""
    for field in fields:
        if field.startswith(b":"):
            yield Deletion(commit, path_name(next(fields, b"")), field.split()[2].decode())
        else:
            commit = field.decode()
