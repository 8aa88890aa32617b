"""Where the lead's work stands. It is kept in the git directory, and saved after every step."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from reviewbot.core.errors import ExitCode, IncompleteError, ReviewbotError
from reviewbot.core.findings import Finding
from reviewbot.core.model import Model
from reviewbot.core.report import Report
from reviewbot.lead.documents.rebuttals import Rebuttal, finding_id
from reviewbot.lead.documents.split import IssueScope
from reviewbot.lead.replies import DeveloperReport, FindingAnswer
from reviewbot.storage.json_file import JsonFile
from reviewbot.storage.process_lock import holding, is_held
from reviewbot.writing.check import CheckResult

# How often a gate runs, or the developer tries, before a person is needed.
ROUNDS = 3
STATE = "state.json"


class IssueStep(NamedTuple):
    """A step's name, and its description in the guide."""

    name: str
    does: str


STEPS = (
    IssueStep("read", "Read the issue, and check that all that it depends on is closed"),
    IssueStep("fence", "Set its fence: what it must do, must not touch, and in which order"),
    IssueStep("plan", "Write a plan that says what and why"),
    IssueStep("plan gate", "Revise or defend the plan until the plan gate passes"),
    IssueStep(
        "implement", "Build it in the issue's own worktree, inside the fence, and run the project's check"
    ),
    IssueStep("report", "Write the developer's report: what was chosen, what was rejected, and why"),
    IssueStep("pull request", "Open issues for problems outside the fence, push, and open the pull request"),
    IssueStep("pull request gate", "Fix or rebut each finding until `pr --strict` passes"),
    IssueStep("merge", "Merge the reviewed commit once its checks are green, close the issue, and clean up"),
)


class StoppedError(ReviewbotError):
    """The work needs a person. If a gate stopped it, `dispute` is its last report and `saved` that file."""

    exit_code = ExitCode.BLOCKED

    def __init__(
        self, message: str, *, hint: str = "", dispute: Report | None = None, saved: Path | None = None
    ) -> None:
        super().__init__(message, hint=hint)
        self.dispute, self.saved = dispute, saved


class GateProgress(Model):
    """How far a plan or a split has come through its gate."""

    # The engine that wrote the document.
    author: str = ""
    revisions: int = 0
    # By finding id.
    rebuttals: dict[str, str] = Field(default_factory=dict)

    def record(self, author: str, rebuttals: Sequence[Rebuttal], answered: Report | None) -> None:
        """Records a first draft, or a revision made in response to the gate's report `answered`.

        A rebuttal that was accepted is kept, because the next reviewer may raise its finding again.
        """
        self.author = author
        if answered:
            self.revisions += 1
            open_ids = {finding.id for finding in answered.findings}
            kept = {name: text for name, text in self.rebuttals.items() if name not in open_ids}
            given = {finding_id(rebuttal.id): rebuttal.text for rebuttal in rebuttals}
            self.rebuttals = kept | {name: text for name, text in given.items() if name in open_ids}


class EpicState(Model):
    """What is saved of an epic, beside its draft."""

    version: int = 1
    debate: GateProgress = Field(default_factory=GateProgress)


class BuildProgress(Model):
    """The developer's work on one task: the issue, or a round's fixes."""

    tries: int = 0
    # The most tries allowed. `--retry` raises this limit.
    limit: int = ROUNDS
    # Why the last try was not enough.
    setback: str = ""


class PendingResponse(Model):
    """What is yet to be done about a round's findings."""

    fixes: list[Finding] = Field(default_factory=list)
    # By fingerprint.
    rebuttals: dict[str, FindingAnswer] = Field(default_factory=dict)


class IssueState(Model):
    """What is saved of an issue, so that the next run can resume it."""

    version: int = 1
    number: int
    # How many of the steps are done.
    done: int = 0
    # Why the issue is waiting for a person.
    stopped: str = ""
    # Nothing is left but the user's approval of the merge.
    mergeable: bool = False
    title: str = ""
    body: str = ""
    base: str = ""
    # The commit that the plan is about, and that the branch begins at.
    start: str = ""
    fence: IssueScope = Field(default_factory=IssueScope)
    plan: GateProgress = Field(default_factory=GateProgress)
    build: BuildProgress = Field(default_factory=BuildProgress)
    # The engine that wrote the code, its summaries, and the paths where its edits were undone.
    developer: str = ""
    summaries: list[str] = Field(default_factory=list)
    refused: list[str] = Field(default_factory=list)
    checked: CheckResult | None = None
    report: DeveloperReport | None = None
    # The issues for problems outside the fence, by their marker's key.
    filed: dict[str, int] = Field(default_factory=dict)
    pull: int = 0
    # The pull request that was merged before the issue was reopened.
    superseded: int = 0
    # The issue had been reopened already when this work began.
    began_reopened: bool = False
    url: str = ""
    responses: int = 0
    response: PendingResponse | None = None
    # The commit that the pull request gate passed.
    passed: str = ""
    # The commit whose checks were all green, and on which the wait for late ones is over.
    quiet: str = ""

    @property
    def branch(self) -> str:
        return f"reviewbot/issue-{self.number}"


@dataclass(frozen=True)
class WorkFolder:
    """The files of one issue or epic."""

    path: Path

    def epic_state(self) -> JsonFile[EpicState]:
        return JsonFile(self.path / STATE, EpicState, EpicState)

    def issue_state(self, number: int) -> JsonFile[IssueState]:
        return JsonFile(self.path / STATE, IssueState, lambda: IssueState(number=number))

    @property
    def is_busy(self) -> bool:
        return is_held(self.path / "lock")

    def claim(self, what: str) -> AbstractContextManager[None]:
        """Keeps other runs from working on this issue or epic."""
        busy = IncompleteError(
            f"another run is working on {what}", hint="wait for it; see `reviewbot lead status`"
        )
        return holding(self.path / "lock", busy=busy)
