"""A finished review, as `review.json` stores it."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from pydantic import Field

from reviewbot.core.change import Status
from reviewbot.core.errors import ExitCode
from reviewbot.core.findings import Finding, Lenient, Severity
from reviewbot.core.model import Model
from reviewbot.core.overview import FileGroup, KeyPlace
from reviewbot.core.requirements import Requirement
from reviewbot.core.rounds import Progress

Verdict = Literal["pass", "blocked", "incomplete"]


class Attempt(Model):
    """One call, or one engine that was passed over. `outcome` is `ok` or the kind of failure."""

    engine: str
    model: str | None = None
    seconds: float = 0
    tokens_in: int = 0
    tokens_out: int = 0
    outcome: str
    error: str | None = None
    # What the model had to do without although it answered, such as its tools.
    caveat: str | None = None


class TaskRecord(Attempt):
    """One agent's work: the engine and outcome of its last attempt, the time and tokens of all.

    `outcome` is `cached` where remembered results stood in for a call.
    """

    id: str
    role: str
    calls: int = 0
    prompt_bytes: int = 0
    fallback_from: str | None = None
    attempts: list[Attempt] = Field(default_factory=list)


class Focus(Model):
    """A deep reviewer's category, and what called for it."""

    category: str
    reason: str
    file: str | None = None
    line: int | None = None


# The `variant` of a report on a plan or a split, whose findings cannot be walked, fixed or dismissed.
GATE = "gate"
# This is the outcome of a task for which a remembered reply stood in.
CACHED = "cached"
# The agent with this role only folds findings, so its failure leaves no work undone.
CONVENTIONS_ROLE = "conventions"
# This suffix marks the task id of a second look at files that a reviewer left unread.
AGAIN = "-again"
# This is the reason given for skipping a lock file.
LOCK_FILE = "lock file"
# Numbered source code averages a little under four bytes a token.
_BYTES_PER_TOKEN = 3.5


class Metadata(Model):
    date: str
    pr: int | None = None
    scope: str
    branch: str | None = None
    base: str
    head: str
    # Which branch the change was compared with and why, where the user named no commits.
    base_reason: str | None = None
    # The head of the branch's last round of review. `progress` counts from there.
    previous_head: str | None = None
    # The commit whose settings applied.
    trusted: str | None = None
    files_changed: int
    variant: str = "unified"
    language: str = "en"
    # The settings that decided what blocks.
    strict: bool | None = None
    block_on: Severity | None = None
    # Whether the static rules and the secret scan ran in full, even if the models failed.
    rules_complete: bool | None = None
    agents_run: list[str]
    deep_focus_detected: list[str]
    deep_focus: list[Focus] = Field(default_factory=list)
    # The instruction files that reviewers were given, from the trusted commit.
    guidelines: list[str] = Field(default_factory=list)
    # The conventions that covered a changed file: what each says, by its name.
    conventions: dict[str, str] = Field(default_factory=dict)
    tasks: list[TaskRecord] = Field(default_factory=list)
    seconds: float = 0


class Summary(Model):
    total: int
    critical: int
    major: int
    minor: int
    nit: int
    fix_now: int
    followup: int
    blocking: int
    # These two leave out the dismissed findings.
    notable: int = 0
    folded: int = 0
    dismissed: int
    # The share of findings that two or more reviewers reported, from 0 to 1.
    consensus_rate: float
    # The ids of at most three findings, worst first.
    top_priorities: list[str]


class FileReport(Model):
    """One changed file. `reason` says why it was not reviewed, or what reviewers did not see of it."""

    path: str
    old_path: str | None = None
    status: Status
    additions: int
    deletions: int
    reviewed: bool
    reason: str | None = None


class Dropped(Finding):
    reason: str


class Theme(Lenient):
    """A root cause that several findings share."""

    title: str
    description: str = ""
    findings: list[str] = Field(default_factory=list)


class LensStats(Model):
    raised: int
    # Findings in the report that no other reviewer raised.
    unique: int


class ReviewStats(Model):
    lenses: dict[str, LensStats]
    spawned: int
    returned: int
    calls: int
    cached_files: int
    prompt_bytes: int
    tokens_in: int
    tokens_out: int


class Report(Model):
    """The outcome of a review. Its findings are in order of importance: blocking, notable, then folded."""

    format_version: int = 1
    verdict: Verdict
    # Why the review is incomplete. A blocked review can be incomplete as well.
    incomplete: list[str] = Field(default_factory=list)
    # Other things that a reader should know: fallbacks, work left out, settings that were not applied.
    notes: list[str] = Field(default_factory=list)
    metadata: Metadata
    summary: Summary
    # What the change does, in a few sentences. It is empty if no model described the change.
    overview: str = ""
    # The files that were edited again, or left the change, after the overview was written.
    overview_predates: list[str] = Field(default_factory=list)
    look_at: list[KeyPlace] = Field(default_factory=list)
    # A larger change has all its files here, by purpose and in reading order.
    file_groups: list[FileGroup] = Field(default_factory=list)
    # What the stated intent asks of the change, and whether the change does it.
    requirements: list[Requirement] = Field(default_factory=list)
    themes: list[Theme] = Field(default_factory=list)
    findings: list[Finding]
    # It is null for a review that belongs to no branch. In a branch's first review, every finding is new.
    progress: Progress | None = None
    # The findings that `progress.fixed` names, with the places that they had.
    fixed: list[Finding] = Field(default_factory=list)
    files: list[FileReport]
    dropped: list[Dropped] = Field(default_factory=list)
    positive_notes: list[str] = Field(default_factory=list)
    review_stats: ReviewStats
    validation_warnings: list[str] = Field(default_factory=list)

    @property
    def exit_code(self) -> ExitCode:
        return ExitCode[self.verdict.upper()]


class PlannedTask(Model):
    id: str
    role: str
    engine: str
    model: str | None
    files: list[str]
    estimated_tokens: int


class PlannedEngine(Model):
    name: str
    usable: bool
    # Who pays for the engine, or why it cannot be used.
    detail: str


class Preview(Model):
    """What `--dry-run` shows. A file's `reviewed` says whether it would be."""

    scope: str
    base: str
    head: str
    files: list[FileReport]
    deep_focus: list[Focus]
    shards: list[list[str]]
    engines: list[PlannedEngine]
    tasks: list[PlannedTask]
    cached_files: int
    estimated_tokens: int
    notes: list[str]


def timestamp() -> str:
    """Returns the current time in the format of a report's `date`."""
    return datetime.now().astimezone().isoformat(timespec="seconds")


def failures(records: Iterable[TaskRecord]) -> list[str]:
    """Describes each failed task, for a report's `incomplete`."""
    return [f"{record.id} failed. {record.error}" for record in records if record.error]


def caveats(records: Iterable[TaskRecord]) -> list[str]:
    """Notes on what models had to do without, each cause once."""
    notes = (f"{r.engine} was limited: {r.caveat}." for r in records if r.caveat)
    return list(dict.fromkeys(notes))


def estimate_tokens(prompt_bytes: int) -> int:
    return round(prompt_bytes / _BYTES_PER_TOKEN)
