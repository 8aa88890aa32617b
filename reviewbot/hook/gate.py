"""What can be decided about a push at once, without a model: secrets, and work that has already passed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from reviewbot.analysis import secrets
from reviewbot.backlog.dismissals import informed
from reviewbot.config.load import load
from reviewbot.config.trusted import TrustedFiles
from reviewbot.core.findings import Finding
from reviewbot.git.diff import files_by_commit
from reviewbot.git.push import Push, Update, branch_target, outgoing, target_of
from reviewbot.git.repo import Repo
from reviewbot.git.target import Target
from reviewbot.masking.masker import Masker
from reviewbot.review import receipts
from reviewbot.review.calibrate import blocks
from reviewbot.review.identity import Memory
from reviewbot.review.material import both_sides
from reviewbot.review.request import Request
from reviewbot.review.workspace import Workspace


@dataclass
class Outgoing:
    repo: Repo
    push: Push
    masker: Masker
    environ: Mapping[str, str]

    @cached_property
    def pushed(self) -> tuple[Workspace, Request]:
        """The commits that are being pushed."""
        return self._open(target_of(self.repo, self.push))

    @cached_property
    def whole_branch(self) -> tuple[Workspace, Request] | None:
        """All of the branch, where part of it is on the remote already."""
        target = branch_target(self.repo, self.push)
        return self._open(target) if target and target.base != self.pushed[0].target.base else None

    def has_passed(self) -> bool:
        return receipts.has_passed(*self.pushed) or bool(
            self.whole_branch and receipts.has_passed(*self.whole_branch)
        )

    def blocking_secrets(self) -> list[Finding]:
        """Commit by commit, because a secret that a later commit removes is pushed all the same."""
        workspace, request = self.pushed
        leaks = []
        for commit, file in files_by_commit(self.repo, self.push.commits[::-1]):
            if file.new_blob:
                old, new, _ = both_sides(workspace.blobs, file)
                leaks += [leak.in_commit(commit) for leak in secrets.leaks(file, old, new, self.masker)]
        config = workspace.config
        found = Memory(request.known, lambda path: "").recognise(
            secrets.findings(leaks, config.library, config.language)
        )
        return [finding for finding in found if blocks(finding, config.settings)]

    def _open(self, target: Target) -> tuple[Workspace, Request]:
        workspace = Workspace.open(self.repo, target, self.masker, self.environ)
        return workspace, informed(workspace, Request())


def pushes_of(
    repo: Repo, remote: str, updates: Sequence[Update], masker: Masker, environ: Mapping[str, str]
) -> list[Outgoing]:
    settings = load(TrustedFiles.of_default_branch(repo), environ).settings
    return [
        Outgoing(repo, push, masker, environ)
        for push in outgoing(repo, remote, updates, settings.hook.branches)
    ]
