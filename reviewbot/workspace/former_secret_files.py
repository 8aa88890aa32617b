"""Finds the files that were secret files, such as `.env`, until some commit renamed them."""

from collections.abc import Sequence

from pydantic import Field

from reviewbot.core.filetypes import is_example, is_secret_file
from reviewbot.core.model import Model
from reviewbot.core.text import decode, split_lines
from reviewbot.git import ancestry, deletions
from reviewbot.git.objects import Tree
from reviewbot.git.repo import MissingObjectError, Repo, path_list
from reviewbot.storage.cache import Cache

# A clone's first review looks this many commits back. Later ones add the commits that are new.
DEPTH = 2_000
_KEPT_TIPS = 20
_CACHE_KEY = "renamed secret files"


class Rename(Model):
    """A commit that gave a secret file another name."""

    commit: str
    old_path: str
    old_blob: str
    new_path: str
    new_blob: str


class _Scan(Model):
    # The commits whose history has been read.
    tips: list[str] = Field(default_factory=list)
    renames: list[Rename] = Field(default_factory=list)


def former_secret_files(trees: Sequence[Tree], commit: str) -> list[dict[str, str]]:
    """Returns, for each tree, the old names of renamed secret files that still hold an original line.

    Only the renames in the history of `commit` count.
    """
    renames = _renames(trees[0].repo, commit)
    return [_renamed_in(tree, renames, commit) for tree in trees]


def _renamed_in(tree: Tree, renames: list[Rename], commit: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for rename in renames:
        entries = tree.entries.items()
        paths = [path for path, entry in entries if path == rename.new_path or entry.blob == rename.new_blob]
        # A secret file that was renamed to `.env.example` is meant to be read.
        paths = [path for path in paths if not is_example(path) and not is_secret_file(path)]
        if paths and tree.repo.ask("merge-base", rename.commit, commit) == rename.commit:
            found |= {path: rename.old_path for path in paths if _may_hold_lines(tree, path, rename.old_blob)}
    return found


def _may_hold_lines(tree: Tree, path: str, old_blob: str) -> bool:
    try:
        return bool(_settings(tree.blobs.read(old_blob)) & _settings(tree.read(path) or b""))
    except MissingObjectError:
        return True


def _settings(data: bytes) -> set[str]:
    """The lines that may hold a value."""
    lines = (line.strip() for line in split_lines(decode(data)))
    return {line for line in lines if len(line) > 3 and not line.startswith("#") and not line.endswith("=")}


def _renames(repo: Repo, commit: str) -> list[Rename]:
    cache = Cache(repo.state)
    scan = cache.get([_CACHE_KEY], _Scan).get(_CACHE_KEY, _Scan())
    if commit in scan.tips:
        return scan.renames
    for deletion in deletions.since(repo, commit, scan.tips, DEPTH):
        if is_secret_file(deletion.path):
            moved = _new_name(repo, deletion)
            if moved and (blob := repo.ask("rev-parse", f"{deletion.commit}:{moved}")):
                old = {"old_path": deletion.path, "old_blob": deletion.blob}
                scan.renames.append(Rename(commit=deletion.commit, **old, new_path=moved, new_blob=blob))
    scan.tips = [*scan.tips[-_KEPT_TIPS:], commit]
    cache.put({_CACHE_KEY: scan})
    return scan.renames


def _new_name(repo: Repo, deletion: deletions.Deletion) -> str | None:
    before = f"{deletion.commit}^"
    try:
        return ancestry.renames(repo, before, deletion.commit).get(deletion.path)
    except MissingObjectError:  # Without the old contents, only a file that moved unchanged can be followed.
        added = repo.run("diff-tree", "-r", "-z", "--no-renames", "--diff-filter=A", before, deletion.commit)
        fields = path_list(added)
        records = zip(fields[::2], fields[1::2], strict=True)
        return next((path for record, path in records if deletion.blob in record), None)
