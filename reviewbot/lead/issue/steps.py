"""One issue through its nine steps. The first seven are here, and the last two in `pull_request`."""

from collections.abc import Callable
from dataclasses import dataclass

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.report import Report
from reviewbot.core.text import one_line
from reviewbot.git import branches, commits
from reviewbot.git.branches import Worktree
from reviewbot.github import markers
from reviewbot.github.api.issues import Issue, Tracker
from reviewbot.github.api.pulls import Pull
from reviewbot.github.pr import merging
from reviewbot.lead.agents import Agents, gate_feedback
from reviewbot.lead.documents import pages, plans
from reviewbot.lead.documents.document import read_text
from reviewbot.lead.documents.split import IssueScope
from reviewbot.lead.issue.pull_request import Confirm, PullRequestSteps
from reviewbot.lead.issue.work import PLAN, IssueWork
from reviewbot.lead.posts import ItemMarker, Posts, WorkMarker
from reviewbot.lead.replies import DeveloperReport, FenceReply, PlanReply
from reviewbot.lead.repository import HostedRepository
from reviewbot.lead.state import ROUNDS, STEPS, IssueState, StoppedError
from reviewbot.review.request import GateDocument
from reviewbot.writing.check import Check

# The steps up to the opening of the pull request.
_OPENED = 7


class _WaitingError(StoppedError):
    """The issue waits for another. This is not saved, because `lead status` asks GitHub for dependencies."""


def work_on_issue(
    repository: HostedRepository,
    agents: Agents,
    number: int,
    check: Check | None,
    confirm: Confirm,
    *,
    retry: bool = False,
) -> IssueState:
    """Takes an issue to its merged pull request, resuming after the last step that was saved."""
    folder, config = repository.issue_folder(number), agents.project.config
    posts = Posts(config.library, agents.project.masker, repository.trust)
    with folder.claim(f"issue {number}"):
        work = IssueWork(repository, agents, posts, folder, repository.state(number), check)
        if pull := _reopened_after(repository.tracker, work.state):
            work.clean_up(pull.head.sha)
            (folder.path / PLAN).unlink(missing_ok=True)
            work.state = IssueState(number=number)
        state = work.state
        was_stopped, state.stopped, state.mergeable = state.stopped, "", False
        if was_stopped and not state.done:
            work.save()  # The first step can end without saving, which would keep the old reason.
        if retry:
            state.plan.revisions, state.responses, state.build.limit = 0, 0, state.build.tries + ROUNDS
        early = _EarlySteps(repository, agents, posts, work, state)
        late = PullRequestSteps(repository, agents, posts, work, state, config.settings, confirm)
        steps: list[Callable[[], None]] = [early.read, early.fence, early.plan, early.plan_gate, work.build]
        steps += [early.report, early.open, late.gate, late.merge]
        try:
            if 0 < state.done < len(STEPS):
                early.current()
            while state.done < len(STEPS):
                repository.say(f"Step {state.done + 1} of {len(STEPS)}: {STEPS[state.done].name}")
                steps[state.done]()
                state.done += 1
                work.save()
        except ReviewbotError as error:
            if state.done or (isinstance(error, StoppedError) and not isinstance(error, _WaitingError)):
                state.stopped = one_line(str(error), 300)
                work.save()
            raise
        return state


def _reopened_after(tracker: Tracker, state: IssueState) -> Pull | None:
    """The issue's pull request, if the lead or a person merged it and the issue has been reopened."""
    if not (state.pull and (issue := tracker.issue(state.number)) and issue.is_reopened):
        return None
    pull = merging.OwnPull(tracker, state.pull).read()
    if pull.merged_at and state.began_reopened and state.done < len(STEPS):
        # An issue counts as reopened until it is closed, so only the time tells of a second reopening.
        return pull if tracker.reopened_since(state.number, pull.merged_at) else None
    return pull if pull.merged_at else None


@dataclass
class _EarlySteps:
    """The steps from reading an issue to opening its pull request."""

    repository: HostedRepository
    agents: Agents
    posts: Posts
    work: IssueWork
    state: IssueState

    def current(self) -> Issue:
        """The issue as GitHub has it now. Raises if it cannot be worked on."""
        repository, number = self.repository, self.state.number
        issue = repository.tracker.issue(number)
        if issue is None or issue.pull_request is not None:
            raise ReviewbotError(
                f"{repository.client.address.full_name} has no issue {number}",
                hint="that is a pull request; `reviewbot pr` reviews it"
                if issue
                else "check the number and --repo",
            )
        if issue.state != "open" and not ((pull := self._pull()) and pull.merged_at):
            raise ReviewbotError(f"issue {number} is closed", hint="reopen it to have it worked on")
        return issue

    def read(self) -> None:
        repository, state, issue = self.repository, self.state, self.current()
        if blockers := repository.tracker.waits_for(issue):
            names = ", ".join(f"#{blocker.number} ({one_line(blocker.title, 60)})" for blocker in blockers)
            raise _WaitingError(f"issue {state.number} waits for {names}", hint="finish or close that first")
        mask = self.posts.masker.mask
        text = markers.without(issue.body)
        state.title, state.body = mask(issue.title), mask(text.replace("\r\n", "\n"))
        state.base, state.start = repository.default_branch, repository.tip
        state.began_reopened = issue.is_reopened
        marker = repository.tracker.marker(issue.user, issue.body, ItemMarker)
        if marker and repository.trust.believes_description(issue.user.login, issue.body):
            state.fence = marker.item.scope
        if not self._resumes(issue):
            self._refuse_rejected_work()

    def _resumes(self, issue: Issue) -> bool:
        """Takes up the issue's pull request, unless there is none, or the issue was reopened after it."""
        if (pull := self._pull()) is None:
            return False
        if pull.merged_at and issue.is_reopened:
            self.state.superseded = pull.number
            return False
        self._adopt(pull)
        return True

    def _pull(self) -> Pull | None:
        """The issue's open or merged pull request."""
        return next((pull for pull in self._pulls() if pull.closed != "closed"), None)

    def _pulls(self) -> list[Pull]:
        """The pull requests from the issue's branch since the issue was last reopened."""
        pulls = merging.of_branch(self.repository.client, self.state.branch)
        return [pull for pull in pulls if pull.number > self.state.superseded]

    def _refuse_rejected_work(self) -> None:
        """Raises if starting again would build on the commits of a pull request that was closed unmerged."""
        repository, name = self.repository, self.state.branch
        for pull in self._pulls():
            remote, worktree = repository.branch(name), Worktree(repository.repo, name)
            tips = {
                f"run `git branch -D {name}`": branches.tip(repository.repo, name),
                "delete the branch on GitHub": remote.tip() and remote.fetch(),
            }
            if steps := [
                step
                for step, tip in tips.items()
                if tip and commits.contains(repository.repo, tip, pull.head.sha)
            ]:
                first = [f"run `git worktree remove {worktree.path}`"] if worktree.exists else []
                raise StoppedError(
                    f"{name} still holds the commits of {pull.html_url}, which was closed without a merge",
                    hint=f"reopen that to go on with them. To begin again, {', then '.join(first + steps)}",
                )

    def _adopt(self, pull: Pull) -> None:
        """Rebuilds from the pull request the state that was lost, or that is on another machine."""
        repository, state = self.repository, self.state
        marker = repository.tracker.marker(pull.user, pull.body, WorkMarker)
        believed = repository.trust.believes_description(pull.user.login, pull.body)
        if not marker or not believed or marker.issue != state.number:
            raise StoppedError(
                f"{pull.html_url} comes from {state.branch}, and your lead did not open it",
                hint="leave the issue to its author, or close that pull request",
            )
        state.fence, state.base = marker.fence, pull.base.ref
        state.pull, state.url = pull.number, pull.html_url
        state.start = state.start if pull.closed else repository.branch(state.branch).fetch()
        state.done = _OPENED - 1

    def fence(self) -> None:
        """Has an agent write the issue's fence, unless the issue already has one from its epic."""
        work, state = self.work, self.state
        if state.fence == IssueScope():
            reply, _ = work.ask("scoper", FenceReply, state.start)
            state.fence = IssueScope(**dict(reply))

    def plan(self, report: Report | None = None) -> None:
        work, state = self.work, self.state
        if not report and (work.folder.path / PLAN).exists():
            return
        reply, engine = work.ask("planner", PlanReply, state.start, **gate_feedback(report))
        self._save(PLAN, f"{reply.plan}\n", "Plan")
        state.plan.record(engine, reply.rebuttals, report)
        work.save()

    def plan_gate(self) -> None:
        work, state = self.work, self.state

        def read() -> GateDocument:
            text = read_text(work.folder.path / PLAN)
            self._save(PLAN, text, "Plan")  # The user may have edited it.
            return plans.document(text, PLAN, f"/{PLAN}")

        fence = {"fence": work.brief["fence"], "inline": one_line, "code": one_line}
        scope = self.posts.library.render("reports/lead-fence.md.j2", **fence)
        task = f"{state.title}\n\n{scope}{state.body}"
        self.agents.revise_until_passed(work.folder, state.plan, state.start, task, read, self.plan)

    def report(self) -> None:
        work, state, head = self.work, self.state, self.work.worktree.head
        changed = commits.changed_paths(self.repository.repo, work.fork_point(), head)
        account = {"changed": changed[:200], "summaries": state.summaries, "refused": state.refused}
        state.report, _ = work.ask("reporter", DeveloperReport, head, **account)
        self._save("report.md", self.posts.text("report", **self._described()), "Developer's report")

    def open(self) -> None:
        work, state, posts = self.work, self.state, self.posts
        work.file_problems(state.report.outside if state.report else [])
        if self._resumes(self.current()):
            return
        work.push()
        body = posts.marked("pull", WorkMarker(issue=state.number, fence=state.fence), **self._described())
        pull = merging.create(
            self.repository.client, state.branch, state.base, posts.title(state.title), body
        )
        state.pull, state.url = pull.number, pull.html_url
        self.repository.say(f"Opened {pull.html_url}")

    def _described(self) -> dict[str, object]:
        described = self.state.model_dump(include={"number", "title", "report", "checked", "filed"})
        return described | {"fence": self.work.brief["fence"]}

    def _save(self, name: str, markdown: str, kind: str) -> None:
        title = f"{kind} for issue {self.state.number}: {one_line(self.state.title)}"
        pages.save(self.work.folder.path / name, markdown, title, self.posts.library)
