"""A milestone's issues: where each stands, and working through those that are ready."""

import subprocess
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import Literal

from pydantic import Field

from reviewbot.core.errors import ExitCode
from reviewbot.core.invocation import SELF
from reviewbot.core.model import Model
from reviewbot.core.text import one_line
from reviewbot.github import markers
from reviewbot.github.api.client import GitHubError
from reviewbot.github.api.issues import Issue, Milestone
from reviewbot.lead.repository import HostedRepository
from reviewbot.lead.state import STEPS

# Runs a command, and stops it when standard input closes. A run that was killed must not go on to merge.
_STOP_WITH_PARENT = 'exec 3<&0; (read -r _ <&3; kill 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-'
_POLL_SECONDS = 5


class IssueStatus(Model):
    """One row of `reviewbot lead status`."""

    number: int
    title: str
    status: Literal["done", "running", "stopped", "ready", "waiting"]
    detail: str = ""
    milestone: str | None = None
    # How many of the nine steps are done in this clone.
    steps: int = 0
    waits_for: list[int] = Field(default_factory=list)
    pull_request: str | None = None


def statuses(repository: HostedRepository, milestone: Milestone) -> list[IssueStatus]:
    issues = {issue.number: issue for issue in repository.tracker.issues(milestone=milestone.number)}
    return [_status_of(repository, issues[number], issues) for number in sorted(issues)]


def all_statuses(repository: HostedRepository) -> list[IssueStatus]:
    """The open milestones that a lead made, and any other issue that this clone has begun."""
    ours = [
        milestone
        for milestone in repository.tracker.milestones()
        if milestone.state == "open" and markers.latest(milestone.description)
    ]
    found = [row for milestone in ours for row in statuses(repository, milestone)]
    others = map(repository.tracker.issue, sorted(set(repository.begun()) - {row.number for row in found}))
    return found + [_status_of(repository, issue, {}) for issue in others if issue]


def _status_of(repository: HostedRepository, issue: Issue, known: dict[int, Issue]) -> IssueStatus:
    state = repository.state(issue.number)
    row = IssueStatus(number=issue.number, title=issue.title, status="ready", steps=state.done)
    row.milestone = issue.milestone.title if issue.milestone else None
    row.pull_request = state.url or None
    step = f"step {state.done + 1}, {STEPS[state.done].name}" if state.done < len(STEPS) else ""
    reopened = not step and issue.is_reopened
    if repository.issue_folder(issue.number).is_busy:
        row.status, row.detail = "running", step
    elif issue.state != "open" or not (step or reopened):
        row.status, row.detail = "done", state.url
    elif state.stopped:
        row.status, row.detail = "stopped", f"{step}: {state.stopped}"
    elif state.done and not reopened:
        row.detail = f"resumes at {step}"
    elif blockers := repository.tracker.waits_for(issue, known):
        row.status, row.waits_for = "waiting", [blocker.number for blocker in blockers]
        row.detail = f"for {', '.join(f'#{number}' for number in row.waits_for)}"
    elif reopened:
        row.detail = "reopened"
    return row


@dataclass
class MilestoneRunner:
    """Works through a milestone by running `reviewbot lead issue` once for each issue that becomes ready."""

    repository: HostedRepository
    milestone: Milestone
    # The flags for those processes.
    flags: Sequence[str]
    parallel: int
    # Has the user decide on an issue that only waits for their approval, and returns the exit code.
    offer: Callable[[int], int] | None
    _codes: dict[int, int] = field(default_factory=dict)
    _running: dict[int, subprocess.Popen[bytes]] = field(default_factory=dict)
    _ended: SimpleQueue[int] = field(default_factory=SimpleQueue)

    def run(self) -> tuple[list[IssueStatus], ExitCode]:
        try:
            while self._start_ready(issues := self._statuses()):
                self._await_one()
        finally:
            for process in self._running.values():
                process.terminate()
            for process in self._running.values():
                process.wait()
        if not (left := [issue.number for issue in issues if issue.status != "done"]):
            return issues, ExitCode.PASS
        # An issue that was never started waits for one that is stopped, or is outside the milestone.
        codes = {self._codes[number] for number in left if number in self._codes}
        return issues, ExitCode.BLOCKED if ExitCode.BLOCKED in codes or not codes else ExitCode.INCOMPLETE

    def _statuses(self) -> list[IssueStatus]:
        """Every issue's status. If GitHub fails to answer, it is asked again when a running issue ends."""
        while True:
            try:
                return statuses(self.repository, self.milestone)
            except GitHubError as error:
                if not self._running:
                    raise
                self.repository.say(f"No further issue starts until the next one ends: {error}")
                self._await_one()

    def _start_ready(self, issues: list[IssueStatus]) -> bool:
        """Starts the issues that can be started, and says whether any issue is being worked on."""
        for issue in issues:
            # A merge closes its issue before the clean-up.
            unfinished = issue.status in ("ready", "stopped") or (
                issue.status == "done" and issue.steps == len(STEPS) - 1
            )
            was_started = issue.number in self._codes or issue.number in self._running
            if unfinished and not was_started and len(self._running) < self.parallel:
                self._start(issue.number)
        return bool(self._running) or any(issue.status == "running" for issue in issues)

    def _start(self, number: int) -> None:
        process = self._running[number] = subprocess.Popen(
            ["/bin/sh", "-c", _STOP_WITH_PARENT, "sh", *SELF, "lead", "issue", str(number), *self.flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

        def relay() -> None:
            for line in process.stdout or ():
                self.repository.say(f"#{number} {line.decode(errors='replace').rstrip()}")
            self._ended.put(number)

        threading.Thread(target=relay, daemon=True).start()

    def _await_one(self) -> None:
        """Waits for one of this run's processes to end, or for a moment if only other runs are at work."""
        with suppress(Empty):
            number = self._ended.get(timeout=None if self._running else _POLL_SECONDS)
            with self._running.pop(number) as process:
                self._codes[number] = process.wait()
            if self.offer and self.repository.state(number).mergeable:
                self._codes[number] = self.offer(number)


def rows(issues: Sequence[IssueStatus]) -> list[list[str]]:
    return [[f"#{issue.number}", issue.status, one_line(issue.title, 60), issue.detail] for issue in issues]
