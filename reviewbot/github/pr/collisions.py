"""Keeps different defects apart when two machines have given them the same fingerprint."""

from collections.abc import Iterable, Mapping

from reviewbot.core.findings import Finding
from reviewbot.core.model import Model, digest
from reviewbot.github.pr.cases import BlockerCase
from reviewbot.review.public.findings import KnownFindings
from reviewbot.review.public.run import session
from reviewbot.storage.cache import Cache
from reviewbot.workspace.workspace import Workspace


def reads_alike(posted: Finding, other: Finding) -> bool:
    """Whether the words of two findings with one fingerprint show that they are one defect."""
    if posted.title == other.title or (posted.is_secret and other.is_secret):
        return True
    memory = KnownFindings([posted], lambda path: other.quote or "")
    [seen] = memory.recognise([other.model_copy(update={"same_as": None})])
    return seen.fingerprint == posted.fingerprint


def renamed(finding: Finding) -> Finding:
    """Returns the finding under another fingerprint, which is the same on every run."""
    name = digest(finding.fingerprint, finding.title, finding.file, finding.quote)[:16]
    return finding.model_copy(update={"fingerprint": name})


class _Match(Model):
    """Records that a review took two descriptions for one defect. The cache key says which two."""


class FingerprintCollisions:
    """Gives a local finding a new fingerprint if a different defect was posted under its own."""

    def __init__(self, cases: Mapping[str, BlockerCase], cache: Cache) -> None:
        self._posted = {name: case.note.finding for name, case in cases.items()}
        self._cache = cache

    def apart(self, finding: Finding) -> Finding:
        """Returns the finding, renamed if its fingerprint is that of another defect on the pull request."""
        posted = self._posted.get(finding.fingerprint)
        if not posted or reads_alike(posted, finding) or self._cache.get([self._key(finding)], _Match):
            return finding
        return renamed(finding)

    def rename_in(self, workspace: Workspace) -> None:
        """Renames the branch's findings, which keep their ids. Call this before the review reads them."""
        session.rename_findings(workspace, self._posted, self.apart)

    def remember(self, findings: Iterable[Finding]) -> None:
        """Records which findings the review matched to posted ones, as their wording may not show that."""
        matches = (finding for finding in findings if finding.fingerprint in self._posted)
        self._cache.put({self._key(finding): _Match() for finding in matches})

    def _key(self, finding: Finding) -> str:
        return digest(
            "one defect", finding.fingerprint, finding.title, self._posted[finding.fingerprint].title
        )
