"""`review_pull`: one run on a pull request, from its number to its posted verdict."""

import asyncio
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace

from reviewbot.backlog import inbox, record
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.events import Events
from reviewbot.core.findings import Finding
from reviewbot.core.model import digest
from reviewbot.core.report import Report, Verdict
from reviewbot.git.repo import Repo
from reviewbot.github import markers
from reviewbot.github.api.client import GitHubError, start
from reviewbot.github.api.pulls import Pull, PullApi
from reviewbot.github.pr.assess import assess
from reviewbot.github.pr.collect import Collected, PullOptions, collect
from reviewbot.github.pr.commands import respond
from reviewbot.github.pr.draft import ReviewDraft
from reviewbot.github.pr.mentions import Responder
from reviewbot.github.pr.publish import STATES, Publisher
from reviewbot.github.pr.questions import without_answered_rulings
from reviewbot.masking.scanner import Scanner
from reviewbot.review.public.questions import open_question_run
from reviewbot.review.public.run import session
from reviewbot.review.public.saved import ReviewFolder
from reviewbot.runner.pool import engines
from reviewbot.storage.files import locked
from reviewbot.storage.library import Library
from reviewbot.storage.places import cache_folder

# A confirmation returns the fingerprints to leave out, or None to post nothing.
Confirm = Callable[[Collected, ReviewDraft], Collection[str] | None]
Watch = Callable[[Events], AbstractContextManager[object]]

_READ_ONLY_HINT = "; a read-only token, as a fork has on Actions, serves `--no-post --format github`"


@dataclass(frozen=True)
class OpenThread:
    finding: Finding
    # What the last reply in the thread lacked, if there was a reply.
    answer: str


@dataclass(frozen=True)
class PullResult:
    """The report on a pull request, and how posting it went."""

    report: Report
    folder: ReviewFolder
    library: Library
    threads: list[OpenThread]
    # Whether the pull request belongs to the user's clone, whose latest review this then is.
    in_clone: bool
    # The address of the summary comment. It is None unless the whole review was posted.
    url: str | None = None
    # Why posting failed. The report is then incomplete.
    error: GitHubError | None = None
    warnings: tuple[str, ...] = ()

    @property
    def verdict(self) -> Verdict:
        return self.report.verdict

    @property
    def head(self) -> str:
        """The commit that the verdict is about."""
        return self.report.metadata.head


def review_pull(
    api: PullApi,
    clone: Repo | None,
    environ: Mapping[str, str],
    options: PullOptions,
    *,
    scanner: Scanner | None = None,
    watch: Watch = nullcontext,
    confirm: Confirm | None = None,
) -> PullResult:
    """Reviews a pull request and posts the result. Several threads may call this at once.

    `watch` surrounds the agents' work and gets their events. Without `confirm`, someone else's pull
    request is posted to only with `options.post`.
    """
    options = replace(options, post=False) if options.trust_settings else options
    with _exclusive(api):
        collected = collect(api, clone, environ, scanner or Scanner(), options)
        run = _PullRun(collected, watch)
        if options.post or (options.post is None and collected.is_own):
            return run.review_and_post(None)
        if options.post is None and confirm:
            return run.review_and_post(confirm)
        run.review(recheck=False)
    hint = f"Nothing was posted: on someone else's pull request, --post lets it speak as {collected.viewer}."
    return replace(run.result(), warnings=(hint,) if options.post is None else ())


def reply_to_comments(
    api: PullApi, clone: Repo | None, environ: Mapping[str, str], options: PullOptions, scanner: Scanner
) -> tuple[int, list[str]]:
    """Answers commands and questions, and reviews nothing. Returns the number of replies, and warnings."""

    async def prepare(collected: Collected) -> Responder:
        async with engines(collected.workspace.config, environ) as pool:
            responder = Responder(collected, open_question_run(collected.workspace, pool))
            await respond(responder)
            return responder

    with _exclusive(api):
        responder = asyncio.run(prepare(collect(api, clone, environ, scanner, options)))
        return responder.post(), responder.warnings


class _PullRun:
    """Reviews a collected pull request and posts the draft. `review` sets `_draft` and `_folder`."""

    def __init__(self, collected: Collected, watch: Watch) -> None:
        self._collected, self._watch = collected, watch
        # A failure to fetch the pull request again is kept here, so that the review is still saved.
        self._latest: Pull | GitHubError = collected.pull

    def review(self, *, recheck: bool) -> None:
        """Runs and saves the review. With `recheck`, the pull request is fetched again at the end."""
        workspace, events = self._collected.workspace, Events()
        with self._watch(events):
            self._draft, self._folder = asyncio.run(self._run_agents(events, recheck=recheck))
        session.save_review(workspace, self._folder, self._draft.report)
        if self._collected.home is None:
            # Follow-ups wait for the next backlog command, so that this one changes no tracked file.
            inbox.post(workspace.repo, record.batch(self._draft.report, self._folder.file("review.json")))

    def review_and_post(self, confirm: Confirm | None) -> PullResult:
        collected = self._collected
        publisher, patches = Publisher(collected), start(collected.api.patches)
        with nullcontext() if confirm else publisher.reviewing():
            self.review(recheck=True)
            saved, before = self._draft.report, collected.history
            if confirm:
                if (dropped := confirm(collected, self._draft)) is None:
                    return self.result()
                self._draft = self._draft.without(dropped)
                self._refresh()  # The pull request may have changed while the user read the preview.
            if collected.history.state != before.state or collected.history.reviews != before.reviews:
                # Another run has posted meanwhile, so its commit status is left in place.
                error = GitHubError("another run has posted since the preview was made", hint="run it again")
                self._draft = self._draft.failed(f"The review was not posted: {error}")
                result = replace(self.result(), error=error)
            else:
                result = self._post(publisher, patches)
        if result.report != saved:
            session.save_review(collected.workspace, self._folder, result.report)
        return result

    def result(self) -> PullResult:
        threads = [OpenThread(finding, case.note.answer) for case, finding in self._draft.open]
        library, in_clone = self._collected.workspace.config.library, self._collected.home is None
        return PullResult(self._draft.report, self._folder, library, threads, in_clone)

    async def _run_agents(self, events: Events, *, recheck: bool) -> tuple[ReviewDraft, ReviewFolder]:
        collected, workspace = self._collected, self._collected.workspace
        async with engines(workspace.config, workspace.environ) as pool:
            runner, folder = session.open_runner(workspace, pool, events, collected.home)
            collected.collisions.rename_in(workspace)
            result = await session.run_review(workspace, runner, collected.request)
            collected.collisions.remember(result.findings)
            if recheck:  # Reviewers take minutes. In that time people reply, and other machines post.
                self._refresh()
            earlier_tasks = len(runner.records)
            draft = await assess(collected, result, runner)
            self._responder = Responder(collected, runner, draft)
            if recheck:
                await respond(self._responder)
                draft = without_answered_rulings(draft, self._responder)
                texts = [markers.without(body) for _, body in self._responder.responses]
                draft = replace(draft, responses=texts)
            if recheck and len(runner.records) > earlier_tasks:
                self._fetch_pull()
            return draft, folder

    def _fetch_pull(self) -> None:
        try:
            if isinstance(self._latest, Pull):
                self._latest = self._collected.api.pull()
        except GitHubError as error:
            self._latest = error
        except ReviewbotError as error:  # The pull request no longer exists.
            self._latest = GitHubError(str(error), hint=error.hint)

    def _refresh(self) -> None:
        """Fetches the pull request, and reads its discussion again if anything has been posted."""
        self._fetch_pull()
        if isinstance(self._latest, Pull) and self._latest.activity != self._collected.pull.activity:
            try:
                self._collected.read_again(self._collected.api.discussion())
            except GitHubError as error:
                self._latest = error

    def _post(self, publisher: Publisher, patches: Future[dict[str, str]]) -> PullResult:
        latest, reviewed = self._latest, self._collected.pull
        try:
            if isinstance(latest, GitHubError):
                raise latest
            if latest.closed:
                raise GitHubError(f"the pull request was {latest.closed} during the review")
            head = latest.head.sha
            if head != reviewed.head.sha and self._collected.history.state.head == head:
                raise GitHubError(f"the head moved to {head[:12]}, and another run has reviewed that")
            if (head, latest.base.ref) != (reviewed.head.sha, reviewed.base.ref):
                reason = f"The head or the base moved during the review; the head is now {head[:12]}."
                self._draft = self._draft.failed(reason)
            needs_patches = self._draft.new or publisher.to_suggest(self._draft)
            url = publisher.publish(self._draft, patches.result() if needs_patches else {})
        except GitHubError as error:
            if error.forbidden:
                error.hint += _READ_ONLY_HINT
            self._draft = self._draft.failed(f"The review was not posted in full: {error}")
            state = STATES[self._draft.report.verdict]
            publisher.give_up(state, publisher.writer.t("The review could not be posted."))
            return replace(self.result(), error=error)
        self._responder.post()
        return replace(self.result(), url=url, warnings=(*publisher.warnings, *self._responder.warnings))


@contextmanager
def _exclusive(api: PullApi) -> Iterator[None]:
    """Locks the pull request on this machine, because two runs at once would post the same findings twice."""
    name = digest(api.client.login.api, api.client.address.full_name.lower(), api.number)[:16]
    lock = cache_folder() / "pulls" / f"{name}.lock"
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(lock, wait=False))
        except BlockingIOError:
            api.client.say("This pull request is being reviewed already; waiting for that run.")
            stack.enter_context(locked(lock))
        yield
