"""What a pushed tag carries besides its commit."""

from typing import NamedTuple

from reviewbot.core.text import decode
from reviewbot.git.repo import Repo


class TagContent(NamedTuple):
    """The message of an annotated tag, or the text of a tagged blob."""

    is_message: bool
    text: str


def unwrap(repo: Repo, revision: str) -> list[str]:
    """The ids of the annotated tags that `revision` leads through, and of their target if it is a blob."""
    found = []
    name = repo.ask("rev-parse", "--verify", "--quiet", "--end-of-options", revision)
    while name and (kind := repo.ask("cat-file", "-t", name)) in ("tag", "blob"):
        found.append(name)
        name = repo.text("cat-file", "tag", name).split(maxsplit=2)[1] if kind == "tag" else None
    return found


def read(repo: Repo, name: str) -> TagContent:
    """The text of an object that `unwrap` found."""
    kind = repo.text("cat-file", "-t", name)
    data = repo.run("cat-file", kind, name)
    return TagContent(kind == "tag", decode(data.partition(b"\n\n")[2] if kind == "tag" else data))
