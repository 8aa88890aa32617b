"""An issue's fence, checked against the real diff."""

import re
from collections.abc import Iterator, Sequence

from pathspec import GitIgnoreSpec

from reviewbot.git import commits
from reviewbot.git.branches import Worktree
from reviewbot.git.repo import Repo, path_name

_VERB = re.compile(r"(?i)^(?:(?:do not|don't|must not|never) +)?(?:touch|edit|modify|change) +")
_REASON = re.compile(r"(?: +\(|: | +[-–—] ).*")
_AND = re.compile(r", *(?:and |or )?| and | or ")


def patterns(must_not: Sequence[str]) -> list[str]:
    """An entry is a gitignore pattern, or like "Do not touch a.py or b/ (why)". None reopens another."""
    found = (path.removeprefix("./").rstrip(".") for entry in must_not for path in _paths(entry.strip()))
    return list(dict.fromkeys(path for path in found if path.strip("/") and not path.startswith("!")))


def crossed(repo: Repo, base: str, head: str, must_not: Sequence[str]) -> commits.Changes:
    """A rename counts under both its names."""
    specs = list(_compiled(patterns(must_not)))
    changes = commits.changes(repo, base, head).items()
    return {
        path: it for path, it in changes if any(spec.match_file(path_name(path).lower()) for spec in specs)
    }


def trim(worktree: Worktree, base: str, parent: str, must_not: Sequence[str], message: str) -> list[str]:
    """Amends the commit after `parent` to have forbidden paths as `base` has them. Returns those paths."""
    repo = worktree.repo
    if beyond := crossed(repo, base, worktree.head, must_not):
        tree = commits.tree_with(repo, worktree.head, {path: old for path, (old, _) in beyond.items()})
        worktree.move(
            commits.commit(repo, tree, [parent], message) if commits.changes(repo, parent, tree) else parent
        )
    return list(map(path_name, beyond))


def _paths(entry: str) -> Iterator[str]:
    """A longer sentence, such as "the prices in cart.py", need not forbid its whole file."""
    yield entry
    yield from (word.replace("`", "") for word in _AND.split(_REASON.sub("", _VERB.sub("", entry))))


def _compiled(wanted: Sequence[str]) -> Iterator[GitIgnoreSpec]:
    for pattern in wanted:
        try:
            yield GitIgnoreSpec.from_lines([pattern.lower()])
        except (ValueError, re.error):
            continue  # A sentence, which the reviewers read.
