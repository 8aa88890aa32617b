"""What is known of one branch between reviews: its findings' ids, its open blockers, its latest review."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pydantic import Field

from reviewbot.core.findings import Finding
from reviewbot.core.model import Model, digest
from reviewbot.core.rounds import EarlierRounds, ReviewedEdits
from reviewbot.git.repo import Repo
from reviewbot.storage.json_file import JsonFile

KEPT_FINDINGS = 1_000
_FOLDER = "branches"


class Seen(Model):
    """A finding as the branch's latest review of it left it. An `open` one blocked."""

    finding: Finding
    # The version of the finding's file in which a reviewer last raised the finding.
    blob: str | None = None
    # A digest of the base and the paths of that review.
    extent: str | None = None
    open: bool = False
    # Whether it was put before the author and is not known to be gone, and whether it is known to be fixed.
    unresolved: bool = False
    fixed: bool = False
    # Whether it was unresolved when the latest round began.
    earlier: bool = False
    # Whether it has ever blocked, other than for want of a ruling. Release 0.2.0 did not record this.
    has_blocked: bool | None = None

    @property
    def is_pending(self) -> bool:
        return self.unresolved or self.open

    @property
    def is_settled_blocker(self) -> bool:
        return self.finding.blocking if self.has_blocked is None else self.has_blocked


class LatestRound(Model):
    """The branch's latest round, which is all the reviews of one state of its code."""

    # This is a digest of that state.
    code: str
    head: str
    previous_head: str | None = None


class BranchState(Model):
    """What the reviews of one branch have left behind."""

    version: int = 1
    branch: str = ""
    last_number: int = 0
    # The findings by fingerprint, the most recently seen last. The oldest closed ones are dropped when full.
    seen: dict[str, Seen] = Field(default_factory=dict)
    # The path of the branch's latest review.json.
    latest: str | None = None
    round: LatestRound | None = None
    reviewed: ReviewedEdits = Field(default_factory=dict)

    @property
    def rounds(self) -> EarlierRounds:
        return EarlierRounds(self.reviewed, self.round.head if self.round else None)

    def number(self, findings: Sequence[Finding]) -> list[Finding]:
        """Gives each finding the id that it has had on this branch, or the next free one."""
        self._follow_new_fingerprints(findings)
        numbered: dict[str, Finding] = {}
        for finding in findings:
            # The places of one finding share its id. If they have come apart, the first keeps it.
            known = map(self.seen.get, finding.fingerprints)
            name = next((seen.finding.id for seen in known if seen and seen.finding.id not in numbered), None)
            if not name:
                self.last_number += 1
                name = f"CR-{self.last_number:03}"
            numbered[name] = finding.model_copy(update={"id": name})
        return list(numbered.values())

    def _follow_new_fingerprints(self, findings: Sequence[Finding]) -> None:
        """Keeps a finding's id when it takes the fingerprint that a pull request or the backlog has."""
        unchanged = {(finding.fingerprint, _content(finding)) for finding in findings}
        former = {
            content: name
            for name, seen in self.seen.items()
            if not seen.finding.is_secret and (name, content := _content(seen.finding)) not in unchanged
        }
        for finding in findings:
            if finding.fingerprint not in self.seen and (name := former.pop(_content(finding), None)):
                seen = self.seen[finding.fingerprint] = self.seen.pop(name)
                seen.finding.fingerprint = finding.fingerprint

    def remember(
        self, finding: Finding, blob: str | None, extent: str | None = None, *, undecided: bool = False
    ) -> None:
        """An `undecided` finding blocks only because no judge said whether new commits exposed it."""
        former = self.seen.pop(finding.fingerprint, None) or Seen(finding=finding, has_blocked=False)
        has_blocked = former.is_settled_blocker or (finding.blocking and not undecided)
        kept = finding.model_copy(update={"dismissal": None, "members": []})
        now = {"finding": kept, "blob": blob, "extent": extent, "open": finding.blocking}
        self.seen[finding.fingerprint] = former.model_copy(update=now | {"has_blocked": has_blocked})

    def adopt(self, findings: Sequence[Finding]) -> None:
        """Takes over unresolved findings from another machine's review, unless the branch knows them."""
        unknown = [finding for finding in findings if self.seen.keys().isdisjoint(finding.fingerprints)]
        for place in (place for finding in self.number(unknown) for place in finding.each_place()):
            self.remember(place, None)
            self.seen[place.fingerprint].unresolved = True


class _StoredState(BranchState):
    """A file without these keys is damaged. Reading it as empty would reuse ids and forget blockers."""

    last_number: int = Field(...)
    seen: dict[str, Seen] = Field(...)


def _content(finding: Finding) -> tuple[str | None, ...]:
    around = "\n".join(finding.snippet.lines) if finding.snippet else None
    return finding.file, finding.symbol, finding.lines, finding.quote, around, finding.title, finding.problem


class BranchFile:
    """The file that holds one branch's state."""

    def __init__(self, repo: Repo, branch: str) -> None:
        """`branch` may also name a commit or a pull request."""
        path = repo.state / _FOLDER / f"{digest(branch)[:16]}.json"
        self._file = JsonFile[BranchState](
            path, _StoredState, lambda: BranchState(branch=branch), indent=None, exclude_none=True
        )

    def read(self) -> BranchState:
        return self._file.read()

    @contextmanager
    def editing(self) -> Iterator[BranchState]:
        with self._file.editing() as state:
            yield state
            for fingerprint in sorted(state.seen, key=lambda name: state.seen[name].open)[:-KEPT_FINDINGS]:
                del state.seen[fingerprint]


def all_branch_files(repo: Repo) -> Iterator[Path]:
    return (repo.state / _FOLDER).glob("*.json")


def checked_out(repo: Repo) -> BranchFile:
    """Returns the file of the current branch, or of the commit if HEAD is detached."""
    return BranchFile(repo, repo.branch or repo.head or "HEAD")
