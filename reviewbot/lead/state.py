"""Where the lead's work stands. It is kept in the git directory, and saved after every step."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from reviewbot.core.errors import ExitCode, IncompleteError, ReviewbotError
from reviewbot.core.findings import Finding
from reviewbot.core.model import Model
from reviewbot.core.report import Report
from reviewbot.lead.documents.split import Scope
from reviewbot.lead.replies import DeveloperReport, FindingAnswer
from reviewbot.storage.files import write_atomic
from reviewbot.storage.process_lock import holding, is_held
from reviewbot.writing.check import CheckResult

ROUNDS = 3


class IssueStep(NamedTuple):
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
    """The work needs a person. `dispute` is a gate's last word."""

    exit_code = ExitCode.BLOCKED

    def __init__(
        self, message: str, *, hint: str = "", dispute: Report | None = None, saved: Path | None = None
    ) -> None:
        super().__init__(message, hint=hint)
        self.dispute, self.saved = dispute, saved


class GateProgress(Model):
    """A document's way through its gate."""

    # The engine that wrote it.
    author: str = ""
    revisions: int = 0
    # By finding id.
    rebuttals: dict[str, str] = Field(default_factory=dict)


class EpicState(Model):
    version: int = 1
    debate: GateProgress = Field(default_factory=GateProgress)


class BuildProgress(Model):
    """The developer's work on one task: the issue, or a round's fixes."""

    tries: int = 0
    # `--retry` raises it.
    limit: int = ROUNDS
    # Why the last try was not enough.
    setback: str = ""


class PendingResponse(Model):
    """What is yet to be done about a round's findings."""

    fixes: list[Finding] = Field(default_factory=list)
    # By fingerprint.
    rebuttals: dict[str, FindingAnswer] = Field(default_factory=dict)


class IssueState(Model):
    version: int = 1
    number: int
    # How many of the steps are done.
    done: int = 0
    # Why it is waiting for a person.
    stopped: str = ""
    # Nothing is left but the user's word to merge.
    mergeable: bool = False
    title: str = ""
    body: str = ""
    base: str = ""
    # The commit that the plan is about, and that the branch begins at.
    start: str = ""
    fence: Scope = Field(default_factory=Scope)
    plan: GateProgress = Field(default_factory=GateProgress)
    build: BuildProgress = Field(default_factory=BuildProgress)
    # The engine that wrote the code, its own words, and the paths that it was refused.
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

    @property
    def state(self) -> Path:
        return self.path / "state.json"

    @property
    def is_busy(self) -> bool:
        return is_held(self.path / "lock")

    def save(self, state: Model) -> None:
        write_atomic(self.state, state.model_dump_json(indent=2))

    @contextmanager
    def claim(self, what: str) -> Iterator[None]:
        with ExitStack() as held:
            try:
                held.enter_context(holding(self.path / "lock"))
            except BlockingIOError:
                raise IncompleteError(
                    f"another run is working on {what}", hint="wait for it; see `reviewbot lead status`"
                ) from None
            yield
