"""Makes commits and merges in the object store. No hook, filter or merge driver runs, and no file changes."""

import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from reviewbot.core.errors import IncompleteError
from reviewbot.core.text import show_path
from reviewbot.git.objects import TreeEntry
from reviewbot.git.repo import PRIVATE_INDEX, Repo, input_lines, path_name

_FALLBACK_IDENTITY = {
    f"GIT_{who}_{key}": value
    for who in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "reviewbot"), ("EMAIL", "reviewbot@localhost"))
}
_RAW_DIFF = ("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none")
# Each path maps to its entry before and after. None stands for an absent file.
Changes = dict[bytes, tuple[TreeEntry | None, TreeEntry | None]]


class ConflictError(IncompleteError):
    """Two changes to these paths cannot be combined."""

    def __init__(self, paths: Iterable[bytes]) -> None:
        self.paths = sorted(map(path_name, paths))
        super().__init__(f"conflict in {', '.join(map(show_path, self.paths))}")


def store(repo: Repo, data: bytes, kind: str = "blob") -> str:
    return repo.text("hash-object", "-w", "--no-filters", "-t", kind, "--stdin", stdin=data)


def changes(repo: Repo, before: str, after: str) -> Changes:
    fields = repo.run(*_RAW_DIFF, before, after).split(b"\0")[:-1]
    return dict(zip(fields[1::2], map(_sides, fields[::2]), strict=True))


def changes_of(repo: Repo, lines: Iterable[str]) -> dict[str, Changes]:
    """What each commit changes, if anything. A line is a commit, or a commit and one to compare it with."""
    fields = iter(repo.run(*_RAW_DIFF, "--stdin", stdin=input_lines(lines)).split(b"\0")[:-1])
    found, current = dict[str, Changes](), Changes()
    for field in fields:
        if field.startswith(b":"):
            current[next(fields)] = _sides(field)
        else:
            current = found.setdefault(field.decode(), {})
    return found


def _sides(meta: bytes) -> tuple[TreeEntry | None, TreeEntry | None]:
    old_mode, new_mode, old, new, _ = meta.decode().lstrip(":").split()
    return (
        TreeEntry(old_mode, old) if int(old_mode) else None,
        TreeEntry(new_mode, new) if int(new_mode) else None,
    )


def changed_paths(repo: Repo, before: str, after: str) -> list[str]:
    return list(map(path_name, changes(repo, before, after)))


def tree_with(repo: Repo, base: str, entries: Mapping[bytes, TreeEntry | None]) -> str:
    """The tree of `base` with exactly these paths replaced. None deletes one."""
    gone = TreeEntry("0", "0" * len(repo.empty_tree))
    ordered = sorted(entries.items(), key=lambda item: item[1] is not None)
    script = b"".join(" ".join(entry or gone).encode() + b"\t" + path + b"\0" for path, entry in ordered)
    git = (*PRIVATE_INDEX, "-c", "core.protectHFS=true", "-c", "core.sparseCheckout=false")
    with tempfile.TemporaryDirectory(prefix="reviewbot-") as folder:
        env = {"GIT_INDEX_FILE": f"{folder}/index"}
        repo.run(*git, "read-tree", base, env=env)
        repo.run(*git, "update-index", "-z", "--index-info", stdin=script, env=env)
        tree = repo.text(*git, "write-tree", env=env)
    # Where a file and a folder claim one name, git silently drops the older of them.
    if lost := changes(repo, base, tree).keys() - entries.keys():
        raise ConflictError(lost)
    return tree


def commit(repo: Repo, tree: str, parents: Iterable[str], message: str) -> str:
    has_identity = repo.ask("var", "GIT_COMMITTER_IDENT") and repo.ask("var", "GIT_AUTHOR_IDENT")
    env = {} if has_identity else _FALLBACK_IDENTITY
    flags = (word for parent in parents for word in ("-p", parent))
    text = f"{message.strip()}\n".encode(errors="replace")
    return repo.text("commit-tree", "--no-gpg-sign", *flags, tree, stdin=text, env=env)


def contains(repo: Repo, tip: str, other: str) -> bool:
    return repo.ask("merge-base", tip, other) == other


def merge(repo: Repo, ours: str, theirs: str, message: str) -> str:
    """A commit that contains both, by fast-forward where possible. Raises `ConflictError`."""
    base = repo.ask("merge-base", ours, theirs) or repo.empty_tree
    if base in (ours, theirs):
        return theirs if base == ours else ours
    return commit(repo, _merged_tree(repo, base, ours, theirs), (ours, theirs), message)


def combined(repo: Repo, tips: Sequence[str]) -> str:
    """A merge of the commits that keeps its conflicts, so that their resolutions differ from it.

    The result is written to the object store, because the report names it and `fix` reads it later.
    """
    result = tips[0]
    for other in tips[1:]:
        flags = ("--write-tree", "--allow-unrelated-histories")
        output = repo.run("merge-tree", *flags, result, other, ok=(0, 1))
        result = commit(repo, output.partition(b"\n")[0].decode(), (result, other), "base")
    return result


def pick(repo: Repo, source: str, onto: str) -> str:
    """Cherry-picks `source` onto `onto`, giving the same commit each time. Raises `ConflictError`."""
    header, _, message = repo.run("cat-file", "commit", source).partition(b"\n\n")
    lines = header.split(b"\n")
    parent = lines[1].removeprefix(b"parent ").decode()
    if parent == onto:
        return source
    people = [line for line in lines if line.startswith((b"author ", b"committer ", b"encoding "))]
    start = f"tree {_merged_tree(repo, parent, onto, source)}\nparent {onto}".encode()
    return store(repo, b"\n".join([start, *people, b"", message]), "commit")


def squashed(repo: Repo, last: str, parent: str) -> str:
    """One commit on `parent`, with the files and the message of `last`."""
    message = repo.text("cat-file", "commit", last).partition("\n\n")[2]
    return commit(repo, f"{last}^{{tree}}", [parent], message)


def between(repo: Repo, base: str, tip: str) -> list[str]:
    """The commits that `tip` has and `base` lacks, oldest first."""
    return repo.text("rev-list", "--reverse", "--topo-order", tip, f"^{base}", "--").split()


def by_trailer(repo: Repo, key: str, base: str, tip: str) -> dict[str, str]:
    """For each value of a trailer, the latest commit between `base` and `tip` that carries it."""
    form = f"--format=%H %(trailers:key={key},valueonly,separator=%x20)"
    lines = repo.text("rev-list", "--reverse", form, tip, f"^{base}", "--").split("\n")
    rows = (line.split() for line in lines if line and not line.startswith("commit "))
    return {value: name for name, *values in rows for value in values}


def is_undone(repo: Repo, commit: str, tip: str) -> bool:
    """Whether `tip` has lost some of an earlier commit's change. Later edits to its lines do not count."""
    try:
        return bool(changes(repo, tip, _merged_tree(repo, f"{commit}^", tip, commit)))
    except ConflictError:
        return is_reverted(repo, commit, tip)


def is_reverted(repo: Repo, commit: str, tip: str) -> bool:
    reverts = repo.text("rev-list", f"--grep=This reverts commit {commit}", tip, f"^{commit}", "--")
    return any(not is_reverted(repo, revert, tip) for revert in reverts.split())


def _merged_tree(repo: Repo, base: str, ours: str, theirs: str) -> str:
    mine, entries, conflicts = changes(repo, base, ours), dict[bytes, TreeEntry | None](), []
    for path, (old, new) in changes(repo, base, theirs).items():
        own = mine[path][1] if path in mine else old
        if own in (old, new):
            entries[path] = new
        elif old and own and new and (joined := merged_file(repo, own, old, new)):
            entries[path] = joined
        else:
            conflicts.append(path)
    if conflicts:
        raise ConflictError(conflicts)
    return tree_with(repo, ours, entries)


def merged_file(repo: Repo, ours: TreeEntry, base: TreeEntry, theirs: TreeEntry) -> TreeEntry | None:
    if not (ours.regular and base.regular and theirs.regular):
        return None
    with tempfile.TemporaryDirectory(prefix="reviewbot-") as folder:
        files = [Path(folder, name) for name in ("ours", "base", "theirs")]
        for file, entry in zip(files, (ours, base, theirs), strict=True):
            file.write_bytes(repo.run("cat-file", "blob", entry.blob))
        process = repo.start("merge-file", "--stdout", *map(str, files))
        merged = process.communicate()[0]
    mode = theirs.mode if ours.mode == base.mode else ours.mode
    return None if process.returncode else TreeEntry(mode, store(repo, merged))
