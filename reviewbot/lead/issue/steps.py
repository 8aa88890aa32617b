"""One issue through its nine steps. The first seven are here, and the last two in `landing`."""

from collections.abc import Callable
from dataclasses import dataclass

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.report import Report
from reviewbot.core.text import one_line
from reviewbot.git import branches, commits
from reviewbot.git.branches import Worktree
from reviewbot.github import markers
from reviewbot.github.api import merging
from reviewbot.github.api.issues import Issue
from reviewbot.github.api.pulls import Pull
from reviewbot.lead.agents import Agents, findings_json, record
from reviewbot.lead.documents import pages, plans
from reviewbot.lead.documents.document import Document, read_text
from reviewbot.lead.documents.split import Scope
from reviewbot.lead.issue.pull_request import Confirm, PullRequestSteps
from reviewbot.lead.issue.work import PLAN, IssueWork
from reviewbot.lead.posts import ItemMarker, WorkMarker
from reviewbot.lead.replies import DeveloperReport, FenceReply, PlanReply
from reviewbot.lead.state import ROUNDS, STEPS, IssueState, StoppedError
from reviewbot.writing.check import Check

# The steps up to the opening of the pull request.
_OPENED = 7


class _WaitingError(StoppedError):
    """For a dependency. It is not saved, since `lead status` asks GitHub for those."""


def work_on_issue(
    crew: Agents, number: int, check: Check | None, confirm: Confirm, *, retry: bool = False
) -> IssueState:
    """Goes on from the last step that was saved."""
    site = crew.site
    folder = site.issue_folder(number)
    with folder.claim(f"issue {number}"):
        work = IssueWork(crew, folder, site.state(number), check)
        if pull := _reopened_after(work):
            work.tidy(pull.head.sha)
            (folder.path / PLAN).unlink(missing_ok=True)
            work.state = IssueState(number=number)
        state = work.state
        was_stopped, state.stopped, state.mergeable = state.stopped, "", False
        if was_stopped and not state.done:
            work.save()  # Not every end of the first step is saved.
        if retry:
            state.plan.revisions, state.responses, state.build.limit = 0, 0, state.build.tries + ROUNDS
        early, landing = _Steps(work), PullRequestSteps(work, confirm)
        steps: list[Callable[[], None]] = [early.read, early.fence, early.plan, early.plan_gate, work.build]
        steps += [early.report, early.open, landing.gate, landing.merge]
        try:
            if 0 < state.done < len(STEPS):
                early.current()
            while state.done < len(STEPS):
                site.say(f"Step {state.done + 1} of {len(STEPS)}: {STEPS[state.done].name}")
                steps[state.done]()
                state.done += 1
                work.save()
        except ReviewbotError as error:
            if state.done or (isinstance(error, StoppedError) and not isinstance(error, _WaitingError)):
                state.stopped = one_line(str(error), 300)
                work.save()
            raise
        return state


def _reopened_after(work: IssueWork) -> Pull | None:
    """The issue's pull request, if the lead or a person merged it and the issue has been reopened."""
    tracker, state = work.crew.site.tracker, work.state
    if not (state.pull and (issue := tracker.issue(state.number)) and issue.is_reopened):
        return None
    pull = merging.OwnPull(tracker, state.pull).read()
    if pull.merged_at and state.began_reopened and state.done < len(STEPS):
        # It counts as reopened until it is closed, so only the time tells of a second reopening.
        return pull if tracker.reopened_since(state.number, pull.merged_at) else None
    return pull if pull.merged_at else None


@dataclass
class _Steps:
    work: IssueWork

    def current(self) -> Issue:
        site, number = self.work.crew.site, self.work.state.number
        issue = site.tracker.issue(number)
        if issue is None or issue.pull_request is not None:
            raise ReviewbotError(
                f"{site.client.address.full_name} has no issue {number}",
                hint="that is a pull request; `reviewbot pr` reviews it"
                if issue
                else "check the number and --repo",
            )
        if issue.state != "open" and not ((pull := self._pull()) and pull.merged_at):
            raise ReviewbotError(f"issue {number} is closed", hint="reopen it to have it worked on")
        return issue

    def read(self) -> None:
        site, state, issue = self.work.crew.site, self.work.state, self.current()
        if blockers := site.tracker.waits_for(issue):
            names = ", ".join(f"#{it.number} ({one_line(it.title, 60)})" for it in blockers)
            raise _WaitingError(f"issue {state.number} waits for {names}", hint="finish or close that first")
        mask = self.work.crew.project.masker.mask
        text = markers.without(issue.body)
        state.title, state.body = mask(issue.title), mask(text.replace("\r\n", "\n"))
        state.base, state.start, state.began_reopened = site.default_branch, site.tip, issue.is_reopened
        marker = site.tracker.marker(issue.user, issue.body, ItemMarker)
        if marker and site.trust.believes_description(issue.user.login, issue.body):
            state.fence = marker.item.scope
        if not self._resumes(issue):
            self._refuse_rejected_work()

    def _resumes(self, issue: Issue) -> bool:
        """Takes up the issue's pull request, unless there is none, or the issue was reopened after it."""
        if (pull := self._pull()) is None:
            return False
        if pull.merged_at and issue.is_reopened:
            self.work.state.superseded = pull.number
            return False
        self._adopt(pull)
        return True

    def _pull(self) -> Pull | None:
        """The issue's own, open or merged."""
        return next((it for it in self._pulls() if it.closed != "closed"), None)

    def _pulls(self) -> list[Pull]:
        """Those from its branch, since it was last reopened."""
        site, state = self.work.crew.site, self.work.state
        return [it for it in merging.of_branch(site.client, state.branch) if it.number > state.superseded]

    def _refuse_rejected_work(self) -> None:
        """A new beginning would build on the branches that a closed pull request left."""
        site, name = self.work.crew.site, self.work.state.branch
        for pull in self._pulls():
            remote, worktree = site.branch(name), Worktree(site.repo, name)
            tips = {
                f"run `git branch -D {name}`": branches.tip(site.repo, name),
                "delete the branch on GitHub": remote.tip() and remote.fetch(),
            }
            if steps := [
                it for it, tip in tips.items() if tip and commits.contains(site.repo, tip, pull.head.sha)
            ]:
                first = [f"run `git worktree remove {worktree.path}`"] if worktree.exists else []
                raise StoppedError(
                    f"{name} still holds the commits of {pull.html_url}, which was closed without a merge",
                    hint=f"reopen that to go on with them. To begin again, {', then '.join(first + steps)}",
                )

    def _adopt(self, pull: Pull) -> None:
        """The state was lost, or is on another machine. The pull request holds what is still needed."""
        site, state = self.work.crew.site, self.work.state
        marker = site.tracker.marker(pull.user, pull.body, WorkMarker)
        believed = site.trust.believes_description(pull.user.login, pull.body)
        if not marker or not believed or marker.issue != state.number:
            raise StoppedError(
                f"{pull.html_url} comes from {state.branch}, and your lead did not open it",
                hint="leave the issue to its author, or close that pull request",
            )
        state.fence, state.pull, state.url, state.base = (
            marker.fence,
            pull.number,
            pull.html_url,
            pull.base.ref,
        )
        state.start = state.start if pull.closed else site.branch(state.branch).fetch()
        state.done = _OPENED - 1

    def fence(self) -> None:
        """An epic's issue has its fence already. `lead.protected` is added to either kind."""
        work, state = self.work, self.work.state
        if state.fence == Scope():
            reply, _ = work.crew.ask(work.folder, "scoper", FenceReply, state.start, **work.brief)
            state.fence = Scope(**dict(reply))

    def plan(self, report: Report | None = None) -> None:
        work, state = self.work, self.work.state
        if not report and (work.folder.path / PLAN).exists():
            return
        answered = {
            "findings": findings_json(report.findings if report else []),
            "notes": report.notes if report else [],
        }
        reply, engine = work.crew.ask(
            work.folder, "planner", PlanReply, state.start, **work.brief, **answered
        )
        self._save(PLAN, f"{reply.plan}\n", "Plan")
        record(state.plan, engine, reply.rebuttals, report)
        work.save()

    def plan_gate(self) -> None:
        work, state = self.work, self.work.state

        def read() -> Document:
            text = read_text(work.folder.path / PLAN)
            self._save(PLAN, text, "Plan")  # The user may have edited it.
            return plans.document(text, PLAN, f"/{PLAN}")

        fence = {"fence": work.brief["fence"], "inline": one_line, "code": one_line}
        scope = work.crew.project.config.library.render("reports/lead-fence.md.j2", **fence)
        task = f"{state.title}\n\n{scope}{state.body}"
        work.crew.revise_until_passed(work.folder, state.plan, state.start, task, read, self.plan)

    def report(self) -> None:
        work, state, head = self.work, self.work.state, self.work.worktree.head
        changed = commits.changed_paths(work.crew.site.repo, work.fork_point(), head)
        account = {"changed": changed[:200], "summaries": state.summaries, "refused": state.refused}
        state.report, _ = work.crew.ask(
            work.folder, "reporter", DeveloperReport, head, **work.brief, **account
        )
        self._save("report.md", work.crew.posts.text("report", **self._described()), "Developer's report")

    def open(self) -> None:
        work, state, posts = self.work, self.work.state, self.work.crew.posts
        work.file(state.report.outside if state.report else [])
        if self._resumes(self.current()):
            return
        work.push()
        body = posts.marked("pull", WorkMarker(issue=state.number, fence=state.fence), **self._described())
        pull = merging.create(work.crew.site.client, state.branch, state.base, posts.title(state.title), body)
        state.pull, state.url = pull.number, pull.html_url
        work.crew.site.say(f"Opened {pull.html_url}")

    def _described(self) -> dict[str, object]:
        described = self.work.state.model_dump(include={"number", "title", "report", "checked", "filed"})
        return described | {"fence": self.work.brief["fence"]}

    def _save(self, name: str, markdown: str, kind: str) -> None:
        work = self.work
        title = f"{kind} for issue {work.state.number}: {one_line(work.state.title)}"
        pages.save(work.folder.path / name, markdown, title, work.crew.project.config.library)
