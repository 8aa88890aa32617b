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
from reviewbot.github.api.client import GitHubError, start
from reviewbot.github.api.pulls import Pull, PullApi
from reviewbot.github.pr.assess import assess
from reviewbot.github.pr.collect import Collected, PullOptions, collect
from reviewbot.github.pr.draft import ReviewDraft
from reviewbot.github.pr.publish import STATES, Publisher
from reviewbot.masking.scanner import Scanner
from reviewbot.review.public.run import session
from reviewbot.review.public.saved import Ledger, ReviewFolder
from reviewbot.runner.roster import engines
from reviewbot.storage.files import locked
from reviewbot.storage.library import Library
from reviewbot.storage.places import cache_folder

# Returns the fingerprints to leave out, or None to post nothing.
Confirm = Callable[[Collected, ReviewDraft], Collection[str] | None]
Watch = Callable[[Events], AbstractContextManager[object]]


@dataclass(frozen=True)
class OpenThread:
    finding: Finding
    # What the last reply to it lacked, if there was one.
    answer: str


@dataclass(frozen=True)
class PullResult:
    report: Report
    folder: ReviewFolder
    library: Library
    threads: list[OpenThread]
    # Whether it is the clone's latest review, and not that of some other project.
    in_clone: bool
    # The summary's address. None if the review was not posted, or only in part.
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
    """It blocks until it is done; several threads may each review a pull request.

    `watch` surrounds the agents' work and gets their events. Without `confirm`, someone else's pull
    request is posted to only with `options.post`.
    """
    options = replace(options, post=False) if options.trust_settings else options
    with _alone(api):
        found = collect(api, clone, environ, scanner or Scanner(), options)
        if options.post or (options.post is None and found.is_own):
            return _review_and_post(found, watch, None)
        if options.post is None and confirm:
            return _review_and_post(found, watch, confirm)
        draft, folder, _ = _review(found, watch, recheck=False)
    hint = f"Nothing was posted: on someone else's pull request, --post lets it speak as {found.viewer}."
    return replace(_result(found, draft, folder), warnings=(hint,) if options.post is None else ())


def _review_and_post(found: Collected, watch: Watch, confirm: Confirm | None) -> PullResult:
    publisher, patches = Publisher(found), start(found.api.patches)
    with nullcontext() if confirm else _pending(publisher):
        draft, folder, now = _review(found, watch, recheck=True)
        kept, before = draft.report, found.history
        if confirm:
            if (dropped := confirm(found, draft)) is None:
                return _result(found, draft, folder)
            # The user may have taken their time.
            draft, now = draft.without(dropped), _caught_up(found) if isinstance(now, Pull) else now
        if found.history.state != before.state or found.history.reviews != before.reviews:
            # The commit status is that run's, and stays.
            error = GitHubError("another run has posted since the preview was made", hint="run it again")
            draft = draft.failed(f"The review was not posted: {error}")
            result = replace(_result(found, draft, folder), error=error)
        else:
            result = _post(publisher, draft, folder, now, patches)
    if result.report != kept:
        session.save_review(found.workspace, folder, result.report)
    return result


def _review(
    found: Collected, watch: Watch, *, recheck: bool
) -> tuple[ReviewDraft, ReviewFolder, Pull | GitHubError]:
    """With `recheck`, also the pull request as it is by the end."""
    events = Events()
    with watch(events):
        draft, folder, now = asyncio.run(_work(found, events, recheck=recheck))
    session.save_review(found.workspace, folder, draft.report)
    if found.home is None:
        # Follow-ups wait for the next backlog command, so that this one changes no tracked file.
        inbox.post(found.workspace.repo, record.sighting(draft.report, folder.file("review.json")))
    return draft, folder, now


async def _work(
    found: Collected, events: Events, *, recheck: bool
) -> tuple[ReviewDraft, ReviewFolder, Pull | GitHubError]:
    workspace = found.workspace
    async with engines(workspace.config, workspace.environ) as roster:
        runner, folder = session.open_runner(workspace, roster, events, found.home)
        found.namesakes.rename_in(Ledger(workspace.repo, workspace.target.branch or workspace.target.head))
        result = await session.run_review(workspace, runner, found.request)
        found.namesakes.remember(result.findings)
        # Reviewers take minutes. In that time people reply, and other machines post.
        now = _caught_up(found) if recheck else found.pull
        asked = len(runner.records)
        draft = await assess(found, result, runner)
        if recheck and len(runner.records) > asked and isinstance(now, Pull):
            now = _latest(found.api)
        return draft, folder, now


def _latest(api: PullApi) -> Pull | GitHubError:
    """A failure is a value here, because the review that was paid for must still be kept."""
    try:
        return api.pull()
    except GitHubError as error:
        return error
    except ReviewbotError as error:  # It is no longer found.
        return GitHubError(str(error), hint=error.hint)


def _caught_up(found: Collected) -> Pull | GitHubError:
    """The same, with the conversation read again if anything has been posted."""
    now = _latest(found.api)
    if isinstance(now, Pull) and now.activity != found.pull.activity:
        try:
            found.read_again(found.api.discussion())
        except GitHubError as error:
            return error
    return now


def _post(
    publisher: Publisher,
    draft: ReviewDraft,
    folder: ReviewFolder,
    now: Pull | GitHubError,
    patches: Future[dict[str, str]],
) -> PullResult:
    found = publisher.found
    try:
        if isinstance(now, GitHubError):
            raise now
        if now.closed:
            raise GitHubError(f"the pull request was {now.closed} during the review")
        if now.head.sha != found.pull.head.sha and found.history.state.head == now.head.sha:
            raise GitHubError(f"the head moved to {now.head.sha[:12]}, and another run has reviewed that")
        if (now.head.sha, now.base.ref) != (found.pull.head.sha, found.pull.base.ref):
            draft = draft.failed(
                f"The head or the base moved during the review; the head is now {now.head.sha[:12]}."
            )
        url = publisher.publish(draft, patches.result() if draft.new else {})
    except GitHubError as error:
        if error.forbidden:
            error.hint += "; a read-only token, as a fork has on Actions, serves `--no-post --format github`"
        draft = draft.failed(f"The review was not posted in full: {error}")
        publisher.give_up(STATES[draft.report.verdict], publisher.writer.t("The review could not be posted."))
        return replace(_result(found, draft, folder), error=error)
    return replace(_result(found, draft, folder), url=url, warnings=tuple(publisher.warnings))


def _result(found: Collected, draft: ReviewDraft, folder: ReviewFolder) -> PullResult:
    threads = [OpenThread(it, case.note.answer) for case, it in draft.open]
    return PullResult(draft.report, folder, found.workspace.config.library, threads, found.home is None)


@contextmanager
def _pending(publisher: Publisher) -> Iterator[None]:
    """A new head's or base's status is pending while the work lasts, and no longer if the work breaks off."""
    found, t = publisher.found, publisher.writer.t
    state, target = found.history.state, found.workspace.target
    # A summary that is not believed cannot keep a passing status in place during the work.
    reported = state.head == target.head and (found.history.current or publisher.has_failing_status())
    if reported and (not state.coverage or state.coverage.base == target.base):
        yield
        return
    publisher.announce()
    try:
        yield
    except BaseException:
        publisher.give_up("error", t("The review was stopped."))
        raise


@contextmanager
def _alone(api: PullApi) -> Iterator[None]:
    """Two runs at once on this machine would each post the same."""
    name = digest(api.client.login.api, api.client.address.full_name.lower(), api.number)[:16]
    lock = cache_folder() / "pulls" / f"{name}.lock"
    with ExitStack() as held:
        try:
            held.enter_context(locked(lock, wait=False))
        except BlockingIOError:
            api.client.say("This pull request is being reviewed already; waiting for that run.")
            held.enter_context(locked(lock))
        yield
