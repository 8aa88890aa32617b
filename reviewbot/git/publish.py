"""One branch of reviewbot's on a remote. Nothing here can overwrite a commit, or name another branch."""

from typing import NamedTuple

from reviewbot.git.remotes import TIMEOUT, Source
from reviewbot.git.repo import NO_HOOKS, GitError


class RemoteBranch(NamedTuple):
    """A branch on a remote, which can be read, pushed without force, and deleted once merged."""

    source: Source
    name: str

    def tip(self) -> str | None:
        repo, remote, env = self.source
        listing = repo.run("ls-remote", "--", remote, self._ref, env=env, timeout=TIMEOUT).decode()
        return next((line.split()[0] for line in listing.splitlines() if line.split()[1] == self._ref), None)

    def fetch(self) -> str:
        return self.source.fetch(self._ref, self._ref)[0]

    def push(self, commit: str) -> None:
        try:
            self._push(f"{commit}:{self._ref}")
        except GitError as error:
            error.hint = "check that you may push to the repository, then run it again"
            raise

    def delete(self, merged: str) -> None:
        """Deletes the branch, unless someone has added to it since `merged`."""
        if self.tip() == merged:
            self._push(f":{self._ref}", f"--force-with-lease={self._ref}:{merged}")

    @property
    def _ref(self) -> str:
        return f"refs/heads/{self.name}"

    def _push(self, spec: str, *conditions: str) -> None:
        repo, remote, env = self.source
        flags = ("--quiet", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")
        repo.run(*NO_HOOKS, "push", *flags, *conditions, "--", remote, spec, env=env, timeout=TIMEOUT)
