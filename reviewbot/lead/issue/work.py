"""One issue's state, worktree and developer: what its steps share."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from reviewbot.core.errors import IncompleteError
from reviewbot.core.findings import Finding
from reviewbot.core.model import digest
from reviewbot.core.text import one_line, show_path
from reviewbot.git import ancestry, branches, commits
from reviewbot.git.branches import Worktree
from reviewbot.git.repo import GitError, path_name
from reviewbot.github.api.issues import Issue
from reviewbot.github.markers import PostMarker
from reviewbot.lead import roles
from reviewbot.lead.agents import RETRY, Agents, findings_json
from reviewbot.lead.documents.document import read_text
from reviewbot.lead.issue import fence
from reviewbot.lead.posts import Posts
from reviewbot.lead.replies import OutsideProblem
from reviewbot.lead.repository import HostedRepository
from reviewbot.lead.state import BuildProgress, IssueState, StoppedError, WorkFolder
from reviewbot.runner.replies import R
from reviewbot.writing.check import GRANT_HINT, Check
from reviewbot.writing.writer import WriteTask, write

PLAN = "plan.md"
# The most issues filed for outside problems, so an issue's text cannot make an agent flood the tracker.
MAX_FILED = 5
_SEARCHED_ISSUES = 1_000
_LISTED_PATHS = 10
_UNCHANGED = "Nothing was changed."


@dataclass
class IssueWork:
    """Builds an issue in its worktree, inside its fence, and pushes the branch."""

    repository: HostedRepository
    agents: Agents
    posts: Posts
    folder: WorkFolder
    state: IssueState
    check: Check | None

    def save(self) -> None:
        self.folder.issue_state(self.state.number).write(self.state)

    @cached_property
    def worktree(self) -> Worktree:
        return Worktree.open(self.repository.repo, self.state.branch, self.state.start)

    @property
    def must_not(self) -> list[str]:
        return [*self.state.fence.must_not, *self.agents.project.config.settings.lead.protected]

    @property
    def brief(self) -> dict[str, object]:
        """What every agent is told of the issue."""
        state, plan = self.state, self.folder.path / PLAN
        return {
            "issue": f"{state.title}\n\n{state.body}",
            "fence": state.fence.model_dump() | {"must_not": self.must_not},
            "plan": read_text(plan) if plan.exists() else "",
        }

    def ask(self, role: str, reply: type[R], commit: str, **values: object) -> tuple[R, str]:
        """Asks an agent about this issue. Returns its reply and the name of its engine."""
        return self.agents.ask(self.folder, role, reply, commit, **self.brief, **values)

    def fork_point(self) -> str:
        """The commit from which the pull request's diff starts."""
        tip = self.repository.branch(self.state.base).fetch()
        return ancestry.merge_base(
            self.repository.repo, tip, self.worktree.head, "the base and the issue's branch"
        )

    def build(self, findings: Sequence[Finding] = ()) -> None:
        """Has the issue built, or these findings fixed, until the fence holds and the check passes."""
        progress = self.state.build
        while True:
            base = self._require_inside_fence()
            setback = progress.setback or (self._shortfall(base) if progress.tries else "")
            if progress.tries and not setback:
                break
            if progress.tries >= progress.limit:
                progress.setback = ""  # The next run judges the branch as the user leaves it.
                raise StoppedError(
                    f"the developer has had {progress.tries} tries. {setback}",
                    hint=f"commit a fix in {self.worktree.path} and run it again, {RETRY}",
                )
            self._write(findings, setback)
        self.state.build = BuildProgress()

    def _write(self, findings: Sequence[Finding], setback: str) -> None:
        agents, state, worktree, parent = self.agents, self.state, self.worktree, self.worktree.head
        if setback:
            self.repository.say(f"Trying again. {one_line(setback, 200)}")
        subject = "Answer the review" if findings else self.posts.title(state.title)
        message = f"{subject}\n\nFor issue #{state.number}."
        prompt = agents.prompt("developer", **self.brief, findings=findings_json(findings), setback=setback)
        refused: list[str] = []

        def sift(tree: str) -> str:
            tree, refused[:] = fence.trim(worktree.repo, parent, tree, self.must_not)
            return tree

        backends = roles.backends(agents.pool, "developer")
        job = WriteTask("developer", "developer", prompt, message, backends, filter_tree=sift)
        written = agents.run(self.folder, "developer", lambda runner: write(runner, worktree, job))
        if written.error and not written.refused:
            raise IncompleteError(f"the developer failed. {written.error}", hint="run it again to go on")
        state.build.tries += 1
        idle = findings and not written.commit and state.build.tries == 1
        state.build.setback = written.error or (_UNCHANGED if idle else "")
        # The developer is told only once that it changed nothing, or that a path is outside the fence.
        # If it does the same again, the check and the reviewers judge the branch as it is.
        if set(refused) - set(state.refused):
            state.build.setback = f"The edits to {_paths(refused)} are outside the fence, and were undone."
        state.developer, state.refused = written.engine, sorted({*state.refused, *refused})
        state.summaries.append(
            "\n".join([written.summary, *(f"Left out: {path}" for path in written.left_out)])
        )
        self.save()

    def _shortfall(self, base: str) -> str:
        """Why the branch is not ready, or nothing if it is."""
        changed = commits.changes(self.repository.repo, base, self.worktree.head)
        return self._failing_check() if changed else _UNCHANGED

    def _require_inside_fence(self) -> str:
        """Returns the fork point, or raises if a person has committed outside the fence."""
        base = self.fork_point()
        if beyond := fence.crossed(self.repository.repo, base, self.worktree.head, self.must_not):
            raise StoppedError(
                f"the branch changes {_paths(list(map(path_name, beyond)))}, outside the fence",
                hint=f"revert that in {self.worktree.path}, commit, and run it again",
            )
        return base

    def _failing_check(self) -> str:
        if (check := self.check) is None:
            self.state.checked = None
            return ""
        self.state.checked = checked = self.agents.wait(check.run(self.worktree))
        if checked.status == "not_run":
            raise IncompleteError(
                f"the check was not run: {checked.reason}", hint="mend that, or pass --no-check"
            )
        if checked.status == "passed":
            return ""
        return f"The check `{checked.command}` failed ({checked.reason}); {GRANT_HINT}.\n{checked.output}"

    def push(self) -> None:
        """Pushes the branch, after merging in what others pushed to it, so no commit is overwritten."""
        remote = self.repository.branch(self.state.branch)
        if (theirs := remote.tip()) and theirs != self.worktree.head:
            self.merge_in(remote.fetch(), "the commits that were pushed to the branch")
        self._require_inside_fence()
        if failure := self._failing_check():
            raise StoppedError(failure, hint=f"commit a fix in {self.worktree.path}, and run it again")
        if theirs != self.worktree.head:
            remote.push(self.worktree.head)

    def merge_in(self, commit: str, what: str) -> None:
        try:
            self.worktree.merge(commit, f"Merge {what}")
        except commits.ConflictError as error:
            raise StoppedError(
                f"there is a merge conflict with {what}, in {_paths(error.paths)}",
                hint=f"run `git merge {commit[:12]}` in {self.worktree.path}, commit, and run it again",
            ) from None

    def clean_up(self, merged: str) -> None:
        """Removes the worktree and both branches, but keeps whatever is not in the commit that was merged."""
        repository, state = self.repository, self.state
        with suppress(GitError):  # GitHub may be deleting it too.
            repository.branch(state.branch).delete(merged)
        worktree, tip = Worktree(repository.repo, state.branch), branches.tip(repository.repo, state.branch)
        if worktree.edits() or (
            tip and tip != state.passed and not commits.contains(repository.repo, merged, tip)
        ):
            repository.say(f"{worktree.path} holds work that was not merged, so it stays.")
        else:
            worktree.remove()
            branches.delete(repository.repo, state.branch)

    def file_problems(self, problems: Sequence[OutsideProblem]) -> None:
        """Opens an issue for each problem. Problems are identified by file, as their wording may change."""
        for position, problem in enumerate(problems):
            rank = sum(earlier.file == problem.file for earlier in problems[:position])
            # `superseded` is in the key, so a reopened issue's problems are filed separately.
            self.file_problem(digest(problem.file, rank, *filter(None, [self.state.superseded])), problem)

    def file_problem(self, name: str, problem: OutsideProblem) -> None:
        """Opens an issue for a problem outside the fence, unless the problem called `name` has one."""
        state, posts, tracker = self.state, self.posts, self.repository.tracker
        post_marker = PostMarker(key=digest("outside", state.number, name)[:16])

        def find() -> Issue | None:
            recent = islice(tracker.own(), _SEARCHED_ISSUES)
            return next(
                (own for own in recent if tracker.marker(own.user, own.body, PostMarker) == post_marker), None
            )

        if post_marker.key in state.filed:
            return
        if len(state.filed) >= MAX_FILED:
            self.repository.say(f"Not filed, as {MAX_FILED} issues were: {one_line(problem.title, 200)}")
            return
        body = posts.marked("outside", post_marker, problem=problem.model_dump(), number=state.number)
        issue = find() or tracker.create(posts.title(problem.title), body, find)
        state.filed[post_marker.key] = issue.number
        self.save()
        self.repository.say(f"Outside the fence, so it is now #{issue.number}: {one_line(issue.title)}")


def _paths(paths: Sequence[str]) -> str:
    more = len(paths[_LISTED_PATHS:])
    return ", ".join(map(show_path, paths[:_LISTED_PATHS])) + (f" and {more} more" if more else "")
