"""Checks the real diff against an issue's fence, which lists the paths that must not be changed."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice, product

from pathspec import GitIgnoreSpec

from reviewbot.git import commits
from reviewbot.git.repo import Repo, path_name

_VERB = re.compile(r"(?i)^(?:(?:do not|don['\u2019]t|must not|never) +)?(?:touch|edit|modify|change) +")
_REASON = re.compile(r" +\([^()]*\)(?=,| and | or )|(?: +\(|: | +[-–—] ).*")
_AND = re.compile(r",(?![^{]*}) *(?:and |or )?| and | or ")
_FILLER = re.compile(
    r"""(?i)^(?:(?:anything|everything|(?:any |all )?files?) (?:in|under) )?(?:the )?"""
    r"""| (?:folder|directory|file)\.?$|[`"]"""
)
_CHOICES = re.compile(r"{([^{}]*)}")
_MOST_READINGS = 1_000
# These are git's modes for a symlink and a submodule, either of which can replace a folder.
_LIKE_A_FOLDER = ("120000", "160000")


def patterns(must_not: Sequence[str]) -> list[str]:
    """The gitignore patterns in entries such as "src/*.py" or "Do not touch a.py or b/". `!` is ignored."""
    written = (path for entry in must_not for path in _paths(entry.strip()))
    found = (reading.removeprefix("./").rstrip(".") for path in written for reading in _readings(path))
    return list(dict.fromkeys(path for path in found if path.strip("/") and not path.startswith("!")))


def crossed(repo: Repo, base: str, head: str, must_not: Sequence[str]) -> commits.Changes:
    """The changes between two commits that the fence forbids. A rename counts under both its names."""
    specs, found = list(_compiled(patterns(must_not))), commits.Changes()
    for path, sides in commits.changes(repo, base, head).items():
        name = _folded(path_name(path))
        names = [name, *(f"{name}/" for side in sides if side and side.mode in _LIKE_A_FOLDER)]
        if any(spec.match_file(candidate) for spec in specs for candidate in names):
            found[path] = sides
    return found


def trim(repo: Repo, parent: str, tree: str, must_not: Sequence[str]) -> tuple[str, list[str]]:
    """Reverts the forbidden paths in `tree` to `parent`'s version. Returns the new tree and those paths."""
    beyond = crossed(repo, parent, tree, must_not)
    undone = {path: old for path, (old, _) in beyond.items()}
    return commits.tree_with(repo, tree, undone) if undone else tree, list(map(path_name, beyond))


def _paths(entry: str) -> Iterator[str]:
    """The paths that an entry may name. A phrase such as "the prices in cart.py" forbids no whole file."""
    yield entry
    yield from (_FILLER.sub("", word) for word in _AND.split(_REASON.sub(",", _VERB.sub("", entry))))


def _readings(path: str) -> Iterator[str]:
    """The path as written, and the patterns meant by a Windows path, `app/[id]/` or `*.{yml,yaml}`."""
    yield path
    pieces = enumerate(_CHOICES.split(path.replace("\\", "/")))
    choices = (list(map(str.strip, piece.split(","))) if number % 2 else [piece] for number, piece in pieces)
    for plain in map("".join, islice(product(*choices), _MOST_READINGS)):
        yield from (plain, plain.replace("[", "\\["))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower()


def _compiled(wanted: Sequence[str]) -> Iterator[GitIgnoreSpec]:
    for pattern in wanted:
        try:
            yield GitIgnoreSpec.from_lines([_folded(pattern)])
        except (ValueError, re.error):
            continue  # This entry is prose, not a pattern, so only the reviewers can apply it.
