"""What `learn` draws conventions from, and what it remembers in the git directory between runs."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from pydantic import Field

from reviewbot.analysis.conventions.document import Convention
from reviewbot.analysis.conventions.guard import is_protected
from reviewbot.backlog import entry as entries
from reviewbot.backlog.dismissals import OwnDismissals
from reviewbot.backlog.store import ACTIVE, Store, parse_document
from reviewbot.config.trusted import BACKLOG
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Finding
from reviewbot.core.model import Model, digest
from reviewbot.core.text import one_line
from reviewbot.git.objects import Tree
from reviewbot.git.repo import Repo
from reviewbot.review.public.findings import text_likeness
from reviewbot.storage.json_file import JsonFile

# A `comment` is a person's review comment that led to a change, and a `request` is `/reviewbot remember`.
EvidenceKind = Literal["dismissed", "rebutted", "fixed", "comment", "request"]

_REPEATS = 3
# Two dismissals are of one kind if their titles or their reasons are this alike.
_ALIKE_TITLES, _ALIKE_REASONS = 0.5, 0.7
_MAX_WORDS, _MAX_CODE = 1_000, 800
_LABELS = {"comment": "Review comment", "request": "Request"}


class Evidence(Model):
    """One thing that a person said or did about code."""

    # The id is the same on every machine.
    id: str
    kind: EvidenceKind
    file: str = ""
    # The person's own words: a reason, a reply, a comment or a request.
    words: str = ""
    by: str = ""
    pull: int | None = None
    finding: Finding | None = None
    # The code that a comment was about, and what that code became.
    code: str = ""
    became: str = ""
    # The first comment of the thread in which a request was made.
    about: str = ""

    @classmethod
    def of_finding(
        cls, kind: EvidenceKind, finding: Finding, words: str = "", by: str = "", pull: int | None = None
    ) -> "Evidence":
        name = digest(kind, finding.fingerprint)[:8]
        return cls(id=name, kind=kind, file=finding.file, words=words, by=by, pull=pull, finding=finding)

    @classmethod
    def of_comment(
        cls, kind: EvidenceKind, comment: int, words: str, by: str, pull: int, file: str
    ) -> "Evidence":
        name = digest(kind, pull, comment, words)[:8]
        return cls(id=name, kind=kind, file=file, words=words, by=by, pull=pull)

    @property
    def is_excuse(self) -> bool:
        return self.kind in ("dismissed", "rebutted")

    @property
    def is_usable(self) -> bool:
        """Nothing is learned from excuses for what no convention may silence, or from a rule that works."""
        if self.finding and self.is_excuse:
            return bool(self.words.strip()) and not is_protected(self.finding)
        return not (self.finding and self.finding.rule)

    def masked(self, mask: Callable[[str, str], str]) -> "Evidence":
        """Masks and shortens the texts, which go into prompts and into a file that is committed."""
        finding = self.finding and self.finding.model_copy(
            update={key: mask(getattr(self.finding, key), "") for key in ("title", "problem")}
            | {"quote": mask(self.finding.quote or "", self.file)[:_MAX_CODE] or None}
        )
        code = {key: mask(getattr(self, key), self.file)[-_MAX_CODE:] for key in ("code", "became")}
        prose = {key: mask(getattr(self, key), "")[:_MAX_WORDS] for key in ("words", "about")}
        return self.model_copy(update={"finding": finding, **prose, **code})

    @property
    def summary(self) -> str:
        source = [
            _LABELS.get(self.kind, self.kind.capitalize()),
            f"by {self.by}" if self.by else "",
            f"on pull request {self.pull}" if self.pull else "",
            f"in {self.file}" if self.file else "",
        ]
        title = f"{one_line(self.finding.title, 120).rstrip('.')}." if self.finding else ""
        words = f'"{one_line(self.words, 200)}"' if self.words else ""
        return " ".join(filter(None, [" ".join(filter(None, source)) + ":", title, words]))

    @property
    def citation(self) -> str:
        """A line for `Convention.evidence`."""
        return f"{self.summary} ({self.id})"


class LearningState(Model):
    version: int = 1
    # The ids of the evidence that a model has read.
    read: set[str] = Field(default_factory=set)
    # The ids of the user's and the backlog's dismissals among it, so that one which is taken back is noticed.
    dismissals: set[str] = Field(default_factory=set)
    # Evidence from pull requests, which is kept so that later runs need not fetch it.
    from_pulls: dict[str, Evidence] = Field(default_factory=dict)
    # Proposals that nobody has answered yet.
    waiting: list[Convention] = Field(default_factory=list)
    # The names of the proposals that were answered here.
    answered: set[str] = Field(default_factory=set)
    # The grounds that a model saw for retiring conventions, by their names.
    outdated: dict[str, str] = Field(default_factory=dict)
    # This copy of the user's refusals holds on every branch, also before they are committed.
    refused: list[Convention] = Field(default_factory=list)
    # Digests of the offers to retire a convention that the user declined.
    kept: set[str] = Field(default_factory=set)


def learning_state(repo: Repo) -> JsonFile[LearningState]:
    return JsonFile(repo.state / "learning.json", LearningState, LearningState, exclude_none=True)


def standing_dismissals(repo: Repo) -> list[Evidence]:
    """The backlog's dismissals and the user's own, each once."""
    return _of_dismissed([*map(entries.as_finding, Store(repo).read().entries), *OwnDismissals(repo).read()])


def merged_dismissals(trusted: Tree) -> list[Evidence]:
    """The dismissals in the trusted commit's backlog."""
    path = f"{BACKLOG}/{ACTIVE}"
    return _of_dismissed(map(entries.as_finding, parse_document(trusted.read(path), path)["entries"]))


def _of_dismissed(findings: Iterable[Finding]) -> list[Evidence]:
    return list(
        {
            finding.fingerprint: Evidence.of_finding("dismissed", finding, finding.dismissal.reason)
            for finding in findings
            if finding.dismissal
        }.values()
    )


def suggestion(repo: Repo, dismissed: Iterable[Finding]) -> str | None:
    """Suggests `learn` if one of these is at least the third dismissal of its kind that it has not read."""
    try:
        read, standing = learning_state(repo).read().read, standing_dismissals(repo)
    except ReviewbotError:
        return None  # The dismissal has succeeded, and `learn` itself reports a damaged file.
    names = {finding.fingerprint for finding in dismissed}
    unread = [one for one in standing if one.id not in read and one.is_usable]
    latest = (one for one in unread if one.finding and one.finding.fingerprint in names)
    count = max((len(_of_its_kind(one, unread)) for one in latest), default=0)
    text = f"That makes {count:,} dismissals of this kind. `reviewbot learn` can propose a convention."
    return text if count >= _REPEATS else None


def has_repeats(dismissals: Iterable[Evidence]) -> bool:
    """Whether enough of these are of one kind to suggest `learn`."""
    usable = [one for one in dismissals if one.is_usable]
    return any(len(_of_its_kind(one, usable)) >= _REPEATS for one in usable)


def _of_its_kind(dismissal: Evidence, dismissals: Sequence[Evidence]) -> list[Evidence]:
    def is_alike(other: Evidence) -> bool:
        assert dismissal.finding and other.finding
        titles = text_likeness(dismissal.finding.title, other.finding.title)
        reasons = text_likeness(dismissal.words, other.words)
        is_same_rule = bool(dismissal.finding.rule) and dismissal.finding.rule == other.finding.rule
        # A stock reason such as "false positive" says nothing about the kind.
        is_same_reason = reasons >= _ALIKE_REASONS and (titles > 0 or len(other.words.split()) > 4)
        return is_same_rule or titles >= _ALIKE_TITLES or is_same_reason

    return list(filter(is_alike, dismissals))
