"""An issue's last two steps: the pull request gate, and the merge."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle
from typing import Any

from reviewbot.core.errors import IncompleteError
from reviewbot.core.report import GATE
from reviewbot.core.text import one_line
from reviewbot.git import commits
from reviewbot.github.api import merging
from reviewbot.github.api.client import GitHubError
from reviewbot.github.api.merging import MergeablePull, OwnPull
from reviewbot.github.api.pulls import PullApi
from reviewbot.github.pr import intent
from reviewbot.github.pr.collect import Options
from reviewbot.github.pr.run import Result, review_pull
from reviewbot.lead import roles
from reviewbot.lead.agents import RETRY, findings_json
from reviewbot.lead.documents.rebuttals import finding_id
from reviewbot.lead.issue.work import IssueWork
from reviewbot.lead.replies import OutsideProblem, ResponderReply
from reviewbot.lead.state import ROUNDS, IssueState, PendingResponse, StoppedError

# Whether to merge the commit that the state says has passed.
Confirm = Callable[[IssueState], bool]

_LONGEST_PAUSE = 30
_LAGS = (0.5, 1, 2, 4, 8)


@dataclass
class PullRequestSteps:
    work: IssueWork
    confirm: Confirm

    @cached_property
    def _pull(self) -> OwnPull:
        return OwnPull(self.work.crew.site.tracker, self.work.state.pull)

    def gate(self) -> None:
        work, state, moves = self.work, self.work.state, 0
        while not self._read().merged_at:
            self._respond()
            work.push()
            self._await_head()
            result = self._review()
            if {result.head, self._read().head.sha} != {work.worktree.head}:
                if (moves := moves + 1) == ROUNDS:
                    raise _keeps_changing()
                continue
            if result.error:
                raise result.error
            for it in result.report.findings:
                if it.scope == "followup" and not it.blocking and not it.dismissal and not it.is_secret:
                    body = "\n\n".join(filter(None, [it.problem, it.reproduction]))
                    work.file_as(it.fingerprint, OutsideProblem(title=it.title, body=body, file=it.place))
            answers = [
                f"The reply to {it.finding.id} was not accepted. {it.answer}"
                for it in result.threads
                if it.answer
            ]
            report = result.report.model_copy(update={"notes": result.report.notes + answers})
            # So that it offers no `walk` or `dismiss`, which act on the user's own branch.
            report.metadata = report.metadata.model_copy(update={"variant": GATE})
            remedy = f"answer or waive the findings at {state.url}, or push a fix, and run it again; {RETRY}"
            if work.crew.passes(work.folder, "pull request gate", report, state.responses, remedy):
                state.passed = result.head
                return
            self._decide(result, answers)

    def _await_head(self) -> None:
        """A pull request shows a push some seconds late."""
        for pause in _LAGS:
            shown, head = self._read().head.sha, self.work.worktree.head
            if shown == head or not commits.contains(self.work.crew.site.repo, head, shown):
                return
            time.sleep(pause)

    def _review(self) -> Result:
        crew, site = self.work.crew, self.work.crew.site
        flags = crew.flags | {"strict": True, "roles": self._doubters()}
        options = Options(post=True, use_cache=crew.use_cache, flags=flags)
        api = PullApi(site.client, self.work.state.pull)
        result = review_pull(api, site.repo, site.environ, options, scanner=crew.scanner, watch=crew.watch)
        for warning in result.warnings:
            site.say(warning)
        return result

    def _doubters(self) -> dict[str, Any]:
        """The reviewers go to other engines than the developer's, unless the settings place them."""
        roster = self.work.crew.roster
        others = roster.others(self.work.state.developer or roles.seats(roster, "developer")[0].engine.name)
        free = [role for role in ("direct", "indirect", "deep") if role not in roster.settings.roles]
        return dict(zip(free, cycle(others)))

    def _decide(self, result: Result, notes: list[str]) -> None:
        """A finding that gets no rebuttal is fixed."""
        work, state = self.work, self.work.state
        findings = [it for it in result.report.findings if it.blocking]
        account = intent.developer_report(self._pull.read(), [])
        values = work.brief | {"findings": findings_json(findings), "notes": notes, "report": account}
        reply, _ = work.crew.ask(work.folder, "responder", ResponderReply, result.head, **values)
        said = {finding_id(it.id): it for it in reply.answers if it.action == "rebut" and it.text}
        state.response = PendingResponse(
            fixes=[it for it in findings if it.id not in said],
            rebuttals={it.fingerprint: said[it.id] for it in findings if it.id in said},
        )
        state.responses += 1
        work.save()

    def _respond(self) -> None:
        work, crew = self.work, self.work.crew
        if (response := work.state.response) is None:
            return
        if response.fixes:
            work.build(response.fixes)
            response.fixes = []
            work.save()
        for fingerprint, answer in response.rebuttals.items():
            text = crew.posts.text("rebuttal", 1_800, parts=answer.parts)
            gate = crew.project.config.settings.pr.gate_identity
            self._pull.rebut(fingerprint, text, replace(crew.site.trust, gate=gate))
        work.state.response = None
        work.save()

    def merge(self) -> None:
        work, moves = self.work, 0
        while not self._merged():
            if (moves := moves + 1) > ROUNDS:
                raise _keeps_changing()
            work.crew.site.say("The branch or its base has moved, so the gate runs again.")
            self.gate()
            work.save()
        work.crew.site.tracker.close(work.state.number)
        work.tidy(self._pull.read().head.sha)

    def _merged(self) -> bool:
        """False where the head is no longer the commit that passed."""
        state, pull = self.work.state, self._settled()
        if self._may_merge(pull):
            if not self.confirm(state):
                state.mergeable = True
                raise IncompleteError(
                    f"{state.url} has passed, and waits for your word", hint="pass --merge to merge it"
                )
            # The user may have taken their time.
            if self._may_merge(pull := self._settled()):
                return self._merge()
        return bool(pull.merged_at)

    def _may_merge(self, pull: MergeablePull) -> bool:
        """Takes in the base where GitHub wants that, which moves the head."""
        work, state = self.work, self.work.state
        if pull.merged_at or self._has_moved(pull):
            return False
        if pull.mergeable is False or pull.mergeable_state == "behind":
            work.take_in(work.crew.site.branch(state.base).fetch(), state.base)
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
        work, state = self.work, self.work.state
        title = f"{work.crew.posts.title(state.title)} (#{state.pull})"
        method = work.crew.project.config.settings.lead.merge_method
        try:
            self._pull.merge(state.passed, method, title, f"Closes #{state.number}.")
        except GitHubError as error:
            # "Base branch was modified" means that another pull request has just been merged.
            if error.status == 409 or (error.status == 405 and error.says("was modified", "not mergeable")):
                return False
            if error.status != 405:
                raise
            raise StoppedError(str(error), hint="check lead.merge_method and the branch's rules") from None
        return True

    def _has_moved(self, pull: MergeablePull) -> bool:
        return {pull.head.sha, self.work.worktree.head} != {self.work.state.passed}

    def _settled(self) -> MergeablePull:
        """Waits until the passed commit's checks are green and no other begins, or until that is moot."""
        site, state = self.work.crew.site, self.work.state
        settings = self.work.crew.project.config.settings.lead
        deadline, pause, said = time.monotonic() + settings.checks_timeout, 0.5, ""
        while not ((pull := self._read()).merged_at or self._has_moved(pull) or pull.mergeable is False):
            checks = merging.checks(site.client, state.passed)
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
                site.say(f"Waiting {settings.checks_quiet:g} s, in case a check begins late.")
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
                site.say(f"Waiting for {(said := awaited)}.")
            time.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE)
        return pull

    def _read(self) -> MergeablePull:
        pull, state = self._pull.read(), self.work.state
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
