"""The recent commits that touched some files. Nothing is fetched: what a clone lacks is left out."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

from reviewbot.git.repo import Repo, input_lines, path_list

# A git that is too old for the first variable is kept from fetching by the second.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_RECORD_START = re.compile(rb"(?:^|(?<=\0))\0([0-9a-f]{40,64})\0")
_BLAMED = re.compile(rb"(?m)^([0-9a-f]{40,64}) \d+ (\d+) (\d+)$")


class PastCommit(NamedTuple):
    """A commit with one parent. `depth` counts the commits that came after it."""

    commit: str
    depth: int
    timestamp: int
    message: str
    paths: list[str]


def commits_touching(repo: Repo, tip: str, paths: Collection[str], depth: int, each: int) -> list[PastCommit]:
    """The latest `each` commits of every path within `depth` commits of `tip`, newest first."""
    recent = _recent(repo, tip, depth)
    room = dict.fromkeys(paths, each)
    wanted = []
    for commit, _, touched in _changes(repo, recent, "", paths):
        if any(room.get(path, 0) > 0 for path in touched):
            wanted.append(commit)
        room.update({path: room[path] - 1 for path in touched if path in room})
    depths = {commit: index for index, commit in enumerate(recent)}
    found = []
    for commit, header, touched in _changes(repo, wanted, "%ct %B"):
        timestamp, _, message = header.partition(" ")
        when = int(timestamp) if timestamp.isdigit() else 0
        found.append(PastCommit(commit, depths[commit], when, message.strip(), touched))
    return found


@lru_cache(maxsize=1)  # Each shard of a review asks for the same list.
def _recent(repo: Repo, tip: str, depth: int) -> list[str]:
    flags = ("--min-parents=1", "--max-parents=1", f"--max-count={depth}")
    return _run(repo, "rev-list", *flags, tip, "--").decode().split()


def messages_between(
    repo: Repo, excluded: Iterable[str], tip: str, paths: Collection[str], count: int
) -> list[str]:
    """The messages of the latest commits to these paths that no `excluded` commit has, newest first."""
    flags = ("-z", "--format=%B", "--encoding=UTF-8", "--no-show-signature", "--no-follow", "--no-merges")
    revisions = (f"-{count}", "--ignore-missing", tip, *(f"^{commit}" for commit in excluded))
    output = _run(repo, "log", *flags, *revisions, "--", *paths)
    return [message for message in output.decode(errors="replace").split("\0") if message.strip()]


def last_writers(repo: Repo, tip: str, path: str, spans: Iterable[range], since: int) -> dict[int, str]:
    """The commit that last changed each line, other than its white space, looking back to a timestamp."""
    flags = ("--incremental", "-w", "--no-textconv", "--ignore-revs-file=", f"--max-age={max(since - 1, 0)}")
    ranges = (f"-L{span[0]},{span[-1]}" for span in spans)
    output = _run(repo, "blame", *flags, *ranges, tip, "--", path)
    # Lines older than `since` go to the commit at which git stopped, which did not write them.
    records = re.split(rb"(?m)^filename .*\n", output)
    stopped = {record.partition(b" ")[0] for record in records if b"\nboundary\n" in record}
    return {
        line: commit.decode()
        for commit, first, count in _BLAMED.findall(output)
        if commit not in stopped
        for line in range(int(first), int(first) + int(count))
    }


def differing(repo: Repo, base: str, head: str, paths: Collection[str]) -> list[str]:
    """Those of the paths that differ between two trees."""
    flags = ("-r", "-z", "--name-only", "--no-renames")
    return path_list(_run(repo, "diff-tree", *flags, base, head, "--", *paths)) if paths else []


def _changes(
    repo: Repo, commits: list[str], header: str, paths: Collection[str] = ()
) -> list[tuple[str, str, list[str]]]:
    """Each commit that changes one of the paths, with its formatted header and the paths that it changes."""
    if not commits:
        return []
    flags = ("--stdin", "-r", "-z", "--name-only", "--no-renames", "--encoding=UTF-8")
    # No path is empty, so two NULs in a row can only start a record. The dot keeps a header from being empty.
    output = _run(repo, "diff-tree", *flags, f"--format=%x00%H%x00.{header}", "--", *paths, commits=commits)
    fields = _RECORD_START.split(output)[1:]
    records = (
        (commit, *rest.partition(b"\0")) for commit, rest in zip(fields[::2], fields[1::2], strict=True)
    )
    return [
        (commit.decode(), text[1:].decode(errors="replace"), path_list(names.removeprefix(b"\n")))
        for commit, text, _, names in records
    ]


def _run(repo: Repo, *args: str, commits: Iterable[str] = ()) -> bytes:
    """git's output up to the first object that it misses."""
    return repo.run(*args, stdin=input_lines(commits), env=_OFFLINE, ok=(0, 128))
