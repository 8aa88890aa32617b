"""A clone's remotes, and fetching from them without touching its branches, index or files."""

import os
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from reviewbot.git import ancestry
from reviewbot.git.repo import NO_HOOKS, GitError, Repo, input_lines
from reviewbot.storage.files import locked

TIMEOUT = 1_800
FIRST_DEPTH = 50

_PREFERRED = ("upstream", "github", "origin")
_QUIET = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc")
_HELPER = """!f() { printf 'username=x-access-token\\npassword=%s\\n' "$REVIEWBOT_GITHUB_TOKEN"; }; f"""


class Remote(NamedTuple):
    """A remote's name and its URL for fetching."""

    name: str
    # `written` is the URL as configured, and `url` is what `insteadOf` makes of it.
    written: str
    url: str

    @property
    def on_disk(self) -> bool:
        return self.url.startswith(("/", ".", "file://"))


def listed(repo: Repo) -> list[Remote]:
    """The remotes, in the order in which `gh` considers them: the one from `gh repo set-default` first."""
    entries = repo.ask("config", "-z", "--get-regexp", r"^remote\..*\.(url|gh-resolved)$") or ""
    pairs = (entry.partition("\n") for entry in reversed(entries.split("\0")))
    values = {key: value for key, _, value in pairs}
    rows = (line.partition("\t") for line in repo.text("remote", "-v").split("\n"))
    found = [
        Remote(name, values.get(f"remote.{name}.url", ""), rest.rpartition(" (fetch)")[0])
        for name, _, rest in rows
        if " (fetch)" in rest
    ]

    def rank(remote: Remote) -> tuple[bool, int]:
        place = _PREFERRED.index(remote.name) if remote.name in _PREFERRED else len(_PREFERRED)
        return f"remote.{remote.name}.gh-resolved" not in values, place

    return sorted(found, key=rank)


def credentials(site: str, token: str) -> dict[str, str]:
    """Variables with which git presents a token to one site, and only when that site asks.

    The user's own helpers are switched off for it, because git would have them store the token.
    """
    count = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    env = {"GIT_CONFIG_COUNT": str(count + 2), "REVIEWBOT_GITHUB_TOKEN": token}
    for number, helper in enumerate(("", _HELPER), count):
        env |= {f"GIT_CONFIG_KEY_{number}": f"credential.{site}.helper", f"GIT_CONFIG_VALUE_{number}": helper}
    return env


def bare(path: Path) -> Repo:
    """A repository of reviewbot's own, for work outside any clone."""
    path.mkdir(parents=True, exist_ok=True, mode=0o700)
    repo = Repo(path, path, path)
    with locked(repo.worktree_lock):
        if not (path / "objects").exists():
            repo.run("init", "--quiet", "--bare", "--template=")
    return repo


class Source(NamedTuple):
    """A remote's name or a URL, and the repository that fetches from it."""

    repo: Repo
    remote: str
    env: Mapping[str, str]

    def has(self, ref: str, commit: str) -> bool:
        return (self.repo.ask("ls-remote", "--", self.remote, ref) or "").startswith(commit)

    def fetch(self, base: str, head: str) -> tuple[str, str]:
        """The commits that two of the remote's refs name, with history enough to find where they forked."""
        own = self.repo.root == self.repo.git_dir
        # Refs are kept in reviewbot's own repository to avoid refetching, but deleted from a user's clone.
        folder = f"refs/reviewbot/{head.removeprefix('refs/') if own else uuid.uuid4().hex}"
        refs = (f"{folder}/base", f"{folder}/head")
        specs = (f"+{base}:{refs[0]}", f"+{head}:{refs[1]}")
        with locked(self.repo.worktree_lock):
            try:
                empty = own and not self.repo.text("for-each-ref", "--count=1")
                self._fetch([f"--depth={FIRST_DEPTH}"] if empty else [], *specs)
                for deeper in (f"--deepen={FIRST_DEPTH}", "--deepen=1000", "--unshallow"):
                    if not self._is_cut_short(*refs):
                        break
                    self._fetch([deeper], *specs)
                tip, newest = self.repo.text("rev-parse", *refs).split()
                return tip, newest
            finally:
                if not own:
                    deletions = input_lines(f"delete {ref}" for ref in refs)
                    self.repo.run(*NO_HOOKS, "update-ref", "--stdin", stdin=deletions)

    def recover(self, *commits: str) -> bool:
        """Fetches any missing commits, and says whether all are present. GitHub keeps force-pushed ones."""
        if missing := [commit for commit in commits if not self.repo.commit(commit)]:
            with locked(self.repo.worktree_lock), suppress(GitError):
                self._fetch([], *missing)
        return all(map(self.repo.commit, missing))

    def _is_cut_short(self, base: str, head: str) -> bool:
        """Whether the shallow history may lack the true merge base, even if git finds an older one."""
        edges = ("rev-list", "--max-parents=0", "-1", f"{base}...{head}", "--")
        return ancestry.is_shallow(self.repo) and bool(self.repo.text(*edges))

    def _fetch(self, flags: list[str], *specs: str) -> None:
        args = ("fetch", *_QUIET, "--no-prune", "--refmap=", *flags, "--", self.remote, *specs)
        self.repo.run(*NO_HOOKS, *args, env=self.env, timeout=TIMEOUT)
