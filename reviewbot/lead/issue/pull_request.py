"""An issue's last two steps: the pull request gate, and the merge."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from reviewbot.core.errors import IncompleteError
from reviewbot.core.report import GATE
from reviewbot.core.settings import Settings
from reviewbot.core.text import one_line
from reviewbot.git import commits
from reviewbot.github.api.client import GitHubError
from reviewbot.github.api.pulls import PullApi
from reviewbot.github.pr import intent, merging
from reviewbot.github.pr.merging import MergeablePull, OwnPull
from reviewbot.github.pr.run import PullResult
from reviewbot.lead.agents import RETRY, Agents, findings_json
from reviewbot.lead.documents.rebuttals import finding_id
from reviewbot.lead.issue.work import IssueWork
from reviewbot.lead.posts import Posts
from reviewbot.lead.replies import OutsideProblem, ResponderReply
from reviewbot.lead.repository import HostedRepository
from reviewbot.lead.state import ROUNDS, IssueState, PendingResponse, StoppedError

# Whether to merge the commit that the state says has passed.
Confirm = Callable[[IssueState], bool]

_LONGEST_REBUTTAL = 1_800
# Seconds between two looks at the checks, at most.
_LONGEST_PAUSE = 30
# The pauses, in seconds, while GitHub does not show a push yet.
_LAGS = (0.5, 1, 2, 4, 8)


@dataclass
class PullRequestSteps:
    """Gets an issue's pull request through its review and its checks, and merges it."""

    repository: HostedRepository
    agents: Agents
    posts: Posts
    work: IssueWork
    state: IssueState
    settings: Settings
    confirm: Confirm

    @cached_property
    def _pull(self) -> OwnPull:
        return OwnPull(self.repository.tracker, self.state.pull)

    def gate(self) -> None:
        work, state, moves = self.work, self.state, 0
        while not self._read().merged_at:
            self._respond()
            work.push()
            self._await_head()
            result = self.agents.review_pull_request(
                PullApi(self.repository.client, state.pull), state.developer
            )
            if {result.head, self._read().head.sha} != {work.worktree.head}:
                if (moves := moves + 1) == ROUNDS:
                    raise _keeps_changing()
                continue
            if result.error:
                raise result.error
            for finding in result.report.findings:
                settled_here = finding.blocking or finding.dismissal or finding.is_secret
                if finding.scope == "followup" and not settled_here:
                    body = "\n\n".join(filter(None, [finding.problem, finding.reproduction]))
                    problem = OutsideProblem(title=finding.title, body=body, file=finding.place)
                    work.file_problem(finding.fingerprint, problem)
            answers = [
                f"The reply to {thread.finding.id} was not accepted. {thread.answer}"
                for thread in result.threads
                if thread.answer
            ]
            report = result.report.model_copy(update={"notes": result.report.notes + answers})
            # A gate's report offers no `walk` or `dismiss`, which act on the user's own branch.
            report.metadata = report.metadata.model_copy(update={"variant": GATE})
            remedy = f"answer or waive the findings at {state.url}, or push a fix, and run it again; {RETRY}"
            if self.agents.passes(work.folder, "pull request gate", report, state.responses, remedy):
                state.passed = result.head
                return
            self._decide(result, answers)

    def _await_head(self) -> None:
        """Waits for the pull request to show the last push, which can take some seconds."""
        for pause in _LAGS:
            shown, head = self._read().head.sha, self.work.worktree.head
            if shown == head or not commits.contains(self.repository.repo, head, shown):
                return
            time.sleep(pause)

    def _decide(self, result: PullResult, notes: list[str]) -> None:
        """Asks the responder which findings to rebut. The others are to be fixed."""
        work, state = self.work, self.state
        findings = [finding for finding in result.report.findings if finding.blocking]
        account = intent.developer_report(self._pull.read(), [])
        shown = findings_json(findings)
        reply, _ = work.ask(
            "responder", ResponderReply, result.head, findings=shown, notes=notes, report=account
        )
        said = {
            finding_id(answer.id): answer
            for answer in reply.answers
            if answer.action == "rebut" and answer.text
        }
        state.response = PendingResponse(
            fixes=[finding for finding in findings if finding.id not in said],
            rebuttals={finding.fingerprint: said[finding.id] for finding in findings if finding.id in said},
        )
        state.responses += 1
        work.save()

    def _respond(self) -> None:
        """Makes the fixes and posts the rebuttals that `_decide` chose."""
        work = self.work
        if (response := self.state.response) is None:
            return
        if response.fixes:
            work.build(response.fixes)
            response.fixes = []
            work.save()
        trust = replace(self.repository.trust, gate=self.settings.pr.gate_identity)
        for fingerprint, answer in response.rebuttals.items():
            text = self.posts.text("rebuttal", _LONGEST_REBUTTAL, parts=answer.parts)
            self._pull.rebut(fingerprint, text, trust)
        self.state.response = None
        work.save()

    def merge(self) -> None:
        work, moves = self.work, 0
        while not self._merged():
            if (moves := moves + 1) > ROUNDS:
                raise _keeps_changing()
            self.repository.say("The branch or its base has moved, so the gate runs again.")
            self.gate()
            work.save()
        self.repository.tracker.close(self.state.number)
        work.clean_up(self._pull.read().head.sha)

    def _merged(self) -> bool:
        """Merges if the user agrees. Returns False if the head is no longer the commit that passed."""
        state, pull = self.state, self._settled()
        if self._may_merge(pull):
            if not self.confirm(state):
                state.mergeable = True
                raise IncompleteError(
                    f"{state.url} has passed, and waits for your word", hint="pass --merge to merge it"
                )
            # The pull request may have changed while the user was deciding.
            if self._may_merge(pull := self._settled()):
                return self._merge()
        return bool(pull.merged_at)

    def _may_merge(self, pull: MergeablePull) -> bool:
        """Whether the commit that passed can be merged. A branch that is behind gets the base merged in."""
        work, state = self.work, self.state
        if pull.merged_at or self._has_moved(pull):
            return False
        if pull.mergeable is False or pull.mergeable_state == "behind":
            work.merge_in(self.repository.branch(state.base).fetch(), state.base)
            if work.worktree.head != state.passed:
                return False
        # An administrator's token would get past the protection, so GitHub is not asked.
        if pull.draft or not pull.mergeable or pull.mergeable_state == "blocked":
            why = "a draft" if pull.draft else pull.mergeable_state
            raise StoppedError(
                f"GitHub does not allow the merge: the pull request is {why}",
                hint=f"see what {state.url} still needs, such as an approval, then run it again",
            )
        return True

    def _merge(self) -> bool:
        state = self.state
        title = f"{self.posts.title(state.title)} (#{state.pull})"
        try:
            self._pull.merge(state.passed, self.settings.lead.merge_method, title, f"Closes #{state.number}.")
        except GitHubError as error:
            # "Base branch was modified" means that another pull request has just been merged.
            if error.status == 409 or (error.status == 405 and error.says("was modified", "not mergeable")):
                return False
            if error.status != 405:
                raise
            raise StoppedError(str(error), hint="check lead.merge_method and the branch's rules") from None
        return True

    def _has_moved(self, pull: MergeablePull) -> bool:
        return {pull.head.sha, self.work.worktree.head} != {self.state.passed}

    def _settled(self) -> MergeablePull:
        """Waits for the checks to pass, unless the pull request is merged, moves or has a conflict first."""
        repository, state, settings = self.repository, self.state, self.settings.lead
        deadline, pause, said = time.monotonic() + settings.checks_timeout, 0.5, ""
        while not ((pull := self._read()).merged_at or self._has_moved(pull) or pull.mergeable is False):
            checks = merging.checks(repository.client, state.passed, pull.mergeable_state)
            state.quiet = "" if checks.pending or checks.failed else state.quiet
            if checks.failed:
                raise StoppedError(
                    f"checks failed on {state.passed[:12]}: {one_line(', '.join(checks.failed), 200)}",
                    hint=f"rerun them at {state.url}, or push a fix; then run it again",
                )
            if not checks.pending and pull.mergeable:
                if state.quiet == state.passed or not settings.checks_quiet:
                    break
                # GitHub lists no check before it begins, be it a slow service's or one that follows another.
                repository.say(f"Waiting {settings.checks_quiet:g} s, in case a check begins late.")
                time.sleep(settings.checks_quiet)
                state.quiet = state.passed
                continue
            awaited = one_line(", ".join(checks.pending), 200) or "GitHub's test merge"
            if time.monotonic() >= deadline:
                raise IncompleteError(
                    f"still waiting for {awaited} after {settings.checks_timeout:g} s",
                    hint="run it again; lead.checks_timeout allows more",
                )
            if awaited != said:
                repository.say(f"Waiting for {(said := awaited)}.")
            time.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE)
        return pull

    def _read(self) -> MergeablePull:
        pull, state = self._pull.read(), self.state
        if pull.closed == "closed":
            raise StoppedError(
                f"{state.url} was closed without a merge",
                hint=f"reopen it, or delete {self.work.folder.path} to begin again",
            )
        if pull.base.ref != state.base and not pull.closed:
            raise StoppedError(f"{state.url} no longer leads into {state.base}", hint="change its base back")
        return pull


def _keeps_changing() -> IncompleteError:
    return IncompleteError(
        "the pull request or its base keeps changing", hint="run it again when the pushes stop"
    )
