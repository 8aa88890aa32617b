"""Questions about a saved review: the code that it was of, and the exchanges that its branch remembers."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import Field

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.exchange import Exchange
from reviewbot.core.findings import Finding
from reviewbot.core.model import Model, digest
from reviewbot.core.report import GATE, Report
from reviewbot.git import uncommitted
from reviewbot.git.repo import Repo
from reviewbot.git.target import Target
from reviewbot.git.trust import trusted_by_review
from reviewbot.storage.json_file import JsonFile

_KEPT_EXCHANGES = 200
# With more files than this, the paths of a review are not given to git one by one.
_MAX_PATHS = 1_000


class _Exchanges(Model):
    version: int = 1
    exchanges: list[Exchange] = Field(default_factory=list)


def questions_folder(repo: Repo) -> Path:
    return repo.state / "questions"


class Conversation:
    """The exchanges about one finding, or about the whole change, on one branch or commit."""

    def __init__(self, repo: Repo, branch: str, finding: Finding | None) -> None:
        path = questions_folder(repo) / f"{digest(branch)[:16]}.json"
        self._file, self._about = JsonFile(path, _Exchanges, _Exchanges), finding and finding.fingerprint

    def read(self) -> Sequence[Exchange]:
        return [exchange for exchange in self._file.read().exchanges if exchange.finding == self._about]

    def add(self, exchange: Exchange) -> None:
        with self._file.editing() as stored:
            others = [earlier for earlier in stored.exchanges if earlier.key != exchange.key]
            stored.exchanges = [*others, exchange][-_KEPT_EXCHANGES:]


def reviewed_target(repo: Repo, report: Report) -> Target:
    """The change that a report is about. Uncommitted work that has changed since is taken as it is now."""
    metadata = report.metadata
    if metadata.variant == GATE or not metadata.head or not metadata.base:
        raise ReviewbotError(
            "this review is not of a change in git", hint="ask about one by `reviewbot diff`"
        )
    trusted = trusted_by_review(
        repo, metadata.trusted, repo.commit(metadata.head) or repo.head, metadata.branch
    )
    paths = {path for file in report.files for path in (file.path, file.old_path) if path}
    narrowed = tuple(sorted(paths)) if len(paths) <= _MAX_PATHS else ()
    target = Target(metadata.base, metadata.head, trusted, metadata.scope, metadata.branch, narrowed)
    if _has_tree(repo, target.base):
        if _has_tree(repo, target.head):
            return target
        if metadata.branch == repo.branch:
            is_staged = metadata.scope.startswith("staged")
            head = uncommitted.staged_tree(repo) if is_staged else uncommitted.working_tree(repo)
            notes = (
                ()
                if head == target.head
                else ("The reviewed code is gone, so the files are read as they are now.",)
            )
            return replace(target, head=head, uncommitted=True, notes=notes)
    raise ReviewbotError(
        "the code of this review is not in this clone", hint="fetch it, or run `reviewbot diff` again"
    )


def _has_tree(repo: Repo, revision: str) -> bool:
    return bool(repo.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{tree}}"))
