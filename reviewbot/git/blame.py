"""Commit messages, and which commit wrote a line."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from reviewbot.git.repo import Repo, input_lines, path_name

_RECORD = re.compile(rb"(?m)^([0-9a-f]{40,64}) (\d+) \d+.*\n(?:[^\t].*\n)*?filename (.*)\n\t")


class LoggedCommit(NamedTuple):
    """A commit with its one parent and its message."""

    commit: str
    parent: str
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


class Origin(NamedTuple):
    """A line as it stood in the commit that wrote it."""

    commit: str
    path: str
    line: int


def ordinary_commits(
    repo: Repo, limit: int, tip: str = "HEAD", until: int | None = None
) -> list[LoggedCommit]:
    """The latest commits that have exactly one parent, newest first. `until` is a timestamp."""
    flags = ("--min-parents=1", "--max-parents=1", f"--max-count={limit}", "--encoding=UTF-8")
    age = () if until is None else (f"--min-age={until}",)
    records = repo.text("rev-list", *flags, *age, "--format=%P%n%B%x00", tip, "--").split("\0")[:-1]
    fields = (f"{record.strip().removeprefix('commit ')}\n".split("\n", 2) for record in records)
    return [LoggedCommit(commit, parent, message.strip()) for commit, parent, message in fields]


def messages(repo: Repo, commits: Iterable[str]) -> dict[str, str]:
    flags = ("--no-walk", "--stdin", "--encoding=UTF-8", "--format=%B%x00")
    output = repo.text("rev-list", *flags, stdin=input_lines(commits))
    records = (record.lstrip().partition("\n") for record in output.split("\0")[:-1])
    return {header.removeprefix("commit "): message for header, _, message in records}


def origins(repo: Repo, commit: str, path: str, lines: Iterable[int]) -> list[Origin]:
    """Where each line was written, looking past changes of white space and moves within a commit."""
    flags = ("--line-porcelain", "-w", "-C", "--no-textconv", "--ignore-revs-file=")
    ranges = (f"-L{line},{line}" for line in lines)
    output = repo.run("-c", "core.quotePath=false", "blame", *flags, *ranges, commit, "--", path)
    return [Origin(sha.decode(), path_name(name), int(line)) for sha, line, name in _RECORD.findall(output)]
