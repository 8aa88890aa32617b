"""What can be decided about a push at once, without a model: secrets, and work that has already passed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from reviewbot.analysis import secrets
from reviewbot.backlog.dismissals import with_dismissals
from reviewbot.config.load import Config
from reviewbot.core.change import FileChange
from reviewbot.core.findings import Finding
from reviewbot.git import tags
from reviewbot.git.blame import messages
from reviewbot.git.diff import files_by_commit, is_binary_change
from reviewbot.git.objects import Blobs
from reviewbot.git.push import Push, Update, branch_target, outgoing, target_of
from reviewbot.git.repo import Repo
from reviewbot.git.target import Target
from reviewbot.review.public.change import read_change
from reviewbot.review.public.findings import KnownFindings, blocks
from reviewbot.review.public.saved import passes
from reviewbot.review.request import ReviewRequest
from reviewbot.workspace.content import both_sides
from reviewbot.workspace.project import Project
from reviewbot.workspace.workspace import Workspace


def _no_file(name: str) -> FileChange:
    """A placeholder file for text that is in no file. It is marked binary, so it has no lines."""
    return FileChange(name, name, "added", None, None, None, None, binary=True)


@dataclass
class OutgoingPush:
    """One ref of a `git push`, with the changes that a review of it would look at."""

    project: Project
    push: Push

    @property
    def repo(self) -> Repo:
        return self.project.repo

    @cached_property
    def pushed(self) -> tuple[Workspace, ReviewRequest]:
        """The change that the pushed commits make."""
        return self._open(target_of(self.repo, self.push))

    @cached_property
    def whole_branch(self) -> tuple[Workspace, ReviewRequest] | None:
        """The whole branch's change, or None if that is the same as `pushed`."""
        target = branch_target(self.repo, self.push, self.pushed[0].target)
        return self._open(target) if target else None

    @property
    def config(self) -> Config:
        return self.pushed[0].config

    def has_passed(self) -> bool:
        return passes.has_passed(*self.pushed) or bool(
            self.whole_branch and passes.has_passed(*self.whole_branch)
        )

    def blocking_secrets(self) -> list[Finding]:
        """The secrets that block the push. It scans each commit, as a deleted secret is still pushed."""
        workspace, request = self.pushed
        leaks = self.leaks(workspace.blobs)
        config = workspace.config
        found = KnownFindings(request.known, lambda path: "").recognise(
            secrets.findings(leaks, config.library, config.language)
        )
        blocking = [finding for finding in found if blocks(finding, config.settings)]
        if any(finding.is_guessed_secret for finding in blocking) and self.has_passed():
            # The review passed, so the comparator must have refuted the guessed secrets that it saw.
            refuted = {leak.fingerprint for leak in read_change(workspace).leaks}
            return [
                found for found in blocking if not (found.is_guessed_secret and found.fingerprint in refuted)
            ]
        return blocking

    def leaks(self, blobs: Blobs) -> list[secrets.Leak]:
        """All that looks like a secret in the push, whatever the settings and dismissals say."""
        return [
            leak.in_commit(commit)
            for commit, file, old, new in self._pushed_texts(blobs)
            for leak in secrets.leaks(file, old, new, self.project.masker)
        ]

    def _pushed_texts(self, blobs: Blobs) -> Iterator[tuple[str, FileChange, str, str]]:
        """Yields each pushed file, note and message as its commit, file, parents' text and new text."""
        for name in dict.fromkeys(self.push.objects):
            carried = tags.read(self.repo, name)
            yield name, _no_file("tag message" if carried.is_message else "tagged blob"), "", carried.text
        if not (commits := self.push.commits[::-1]):
            return
        for commit, against in files_by_commit(self.repo, commits):
            if against[0].new_blob:
                files = [replace(file, binary=is_binary_change(blobs, file)) for file in against]
                olds, news = zip(*(both_sides(blobs, file) for file in files), strict=True)
                yield commit, _no_file("git note") if self.push.notes else files[0], "\n".join(olds), news[0]
        for commit, message in messages(self.repo, commits).items():
            yield commit, _no_file("commit message"), "", message

    def _open(self, target: Target) -> tuple[Workspace, ReviewRequest]:
        workspace = self.project.workspace(target)
        return workspace, with_dismissals(workspace, ReviewRequest())


def pushes_of(project: Project, remote: str, updates: Sequence[Update]) -> list[OutgoingPush]:
    """The pushes that git's ref updates stand for, each marked with whether `hook.branches` gates it."""
    repo, settings = project.repo, project.config.settings
    pushes = outgoing(repo, remote, updates, settings.hook.branches)
    # Without a remote default branch, `hook.branches` may have come from the pushed commits themselves.
    if ungated := next((push for push in pushes if not push.gated and not push.default), None):
        workspace, _ = OutgoingPush(project, ungated).pushed
        pushes = outgoing(repo, remote, updates, workspace.config.settings.hook.branches)
    return [OutgoingPush(project, push) for push in pushes]
