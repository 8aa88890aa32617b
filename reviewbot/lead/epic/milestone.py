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
_TETHERED = 'exec 3<&0; (read -r _ <&3; kill 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-'


class IssueStatus(Model):
    number: int
    title: str
    status: Literal["done", "running", "stopped", "ready", "waiting"]
    detail: str = ""
    milestone: str | None = None
    # How many of the nine are done in this clone.
    steps: int = 0
    waits_for: list[int] = Field(default_factory=list)
    pull_request: str | None = None


def statuses(site: HostedRepository, milestone: Milestone) -> list[IssueStatus]:
    issues = {it.number: it for it in site.tracker.issues(milestone=milestone.number)}
    return [_standing(site, issues[number], issues) for number in sorted(issues)]


def all_statuses(site: HostedRepository) -> list[IssueStatus]:
    """The open milestones that a lead made, and any other issue that this clone has begun."""
    ours = [it for it in site.tracker.milestones() if it.state == "open" and markers.latest(it.description)]
    found = [standing for milestone in ours for standing in statuses(site, milestone)]
    others = map(site.tracker.issue, sorted(set(site.begun()) - {it.number for it in found}))
    return found + [_standing(site, issue, {}) for issue in others if issue]


def _standing(site: HostedRepository, issue: Issue, known: dict[int, Issue]) -> IssueStatus:
    state = site.state(issue.number)
    standing = IssueStatus(number=issue.number, title=issue.title, status="ready", steps=state.done)
    standing.milestone = issue.milestone.title if issue.milestone else None
    standing.pull_request = state.url or None
    step = f"step {state.done + 1}, {STEPS[state.done].name}" if state.done < len(STEPS) else ""
    reopened = not step and issue.is_reopened
    if site.issue_folder(issue.number).is_busy:
        standing.status, standing.detail = "running", step
    elif issue.state != "open" or not (step or reopened):
        standing.status, standing.detail = "done", state.url
    elif state.stopped:
        standing.status, standing.detail = "stopped", f"{step}: {state.stopped}"
    elif state.done and not reopened:
        standing.detail = f"resumes at {step}"
    elif blockers := site.tracker.waits_for(issue, known):
        standing.status, standing.waits_for = "waiting", [it.number for it in blockers]
        standing.detail = f"for {', '.join(f'#{number}' for number in standing.waits_for)}"
    elif reopened:
        standing.detail = "reopened"
    return standing


@dataclass
class MilestoneRunner:
    """Gives each issue a `reviewbot lead issue` process of its own, and one turn."""

    site: HostedRepository
    milestone: Milestone
    # The flags for those processes.
    flags: Sequence[str]
    parallel: int
    # Has the user decide on an issue that only waits for their word, and returns the exit code.
    offer: Callable[[int], int] | None
    _codes: dict[int, int] = field(default_factory=dict)
    _running: dict[int, subprocess.Popen[bytes]] = field(default_factory=dict)
    _ended: SimpleQueue[int] = field(default_factory=SimpleQueue)

    def run(self) -> tuple[list[IssueStatus], ExitCode]:
        try:
            while self._is_under_way(board := self._board()):
                self._await_one()
        finally:
            for process in self._running.values():
                process.terminate()
            for process in self._running.values():
                process.wait()
        if not (left := [it.number for it in board if it.status != "done"]):
            return board, ExitCode.PASS
        # An issue that had no turn waits for one that is stopped, or is outside the milestone.
        codes = {self._codes[number] for number in left if number in self._codes}
        return board, ExitCode.BLOCKED if ExitCode.BLOCKED in codes or not codes else ExitCode.INCOMPLETE

    def _board(self) -> list[IssueStatus]:
        """Where GitHub fails to answer, the issues that are running go on."""
        while True:
            try:
                return statuses(self.site, self.milestone)
            except GitHubError as error:
                if not self._running:
                    raise
                self.site.say(f"No further issue starts until the next one ends: {error}")
                self._await_one()

    def _is_under_way(self, board: list[IssueStatus]) -> bool:
        """Starts what can be started."""
        for it in board:
            # A merge closes its issue before the clean-up.
            unfinished = it.status in ("ready", "stopped") or (
                it.status == "done" and it.steps == len(STEPS) - 1
            )
            had_turn = it.number in self._codes or it.number in self._running
            if unfinished and not had_turn and len(self._running) < self.parallel:
                self._start(it.number)
        return bool(self._running) or any(it.status == "running" for it in board)

    def _start(self, number: int) -> None:
        process = self._running[number] = subprocess.Popen(
            ["/bin/sh", "-c", _TETHERED, "sh", *SELF, "lead", "issue", str(number), *self.flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

        def relay() -> None:
            for line in process.stdout or ():
                self.site.say(f"#{number} {line.decode(errors='replace').rstrip()}")
            self._ended.put(number)

        threading.Thread(target=relay, daemon=True).start()

    def _await_one(self) -> None:
        """With none of its own, it looks again soon: another run holds an issue."""
        with suppress(Empty):
            number = self._ended.get(timeout=None if self._running else 5)
            with self._running.pop(number) as process:
                self._codes[number] = process.wait()
            if self.offer and self.site.state(number).mergeable:
                self._codes[number] = self.offer(number)


def rows(board: Sequence[IssueStatus]) -> list[list[str]]:
    return [[f"#{it.number}", it.status, one_line(it.title, 60), it.detail] for it in board]
