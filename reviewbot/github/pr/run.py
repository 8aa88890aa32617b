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
from reviewbot.review.public.saved import ReviewFolder
from reviewbot.runner.roster import engines
from reviewbot.storage.files import locked
from reviewbot.storage.library import Library
from reviewbot.storage.places import cache_folder

# A confirmation returns the fingerprints to leave out, or None to post nothing.
Confirm = Callable[[Collected, ReviewDraft], Collection[str] | None]
Watch = Callable[[Events], AbstractContextManager[object]]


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
        if options.post or (options.post is None and collected.is_own):
            return _review_and_post(collected, watch, None)
        if options.post is None and confirm:
            return _review_and_post(collected, watch, confirm)
        draft, folder, _ = _review(collected, watch, recheck=False)
    hint = f"Nothing was posted: on someone else's pull request, --post lets it speak as {collected.viewer}."
    return replace(_result(collected, draft, folder), warnings=(hint,) if options.post is None else ())


def _review_and_post(collected: Collected, watch: Watch, confirm: Confirm | None) -> PullResult:
    publisher, patches = Publisher(collected), start(collected.api.patches)
    with nullcontext() if confirm else _pending(publisher):
        draft, folder, latest = _review(collected, watch, recheck=True)
        saved, before = draft.report, collected.history
        if confirm:
            if (dropped := confirm(collected, draft)) is None:
                return _result(collected, draft, folder)
            # The pull request may have changed while the user read the preview.
            draft, latest = (
                draft.without(dropped),
                _refreshed(collected) if isinstance(latest, Pull) else latest,
            )
        if collected.history.state != before.state or collected.history.reviews != before.reviews:
            # Another run has posted meanwhile, so its commit status is left in place.
            error = GitHubError("another run has posted since the preview was made", hint="run it again")
            draft = draft.failed(f"The review was not posted: {error}")
            result = replace(_result(collected, draft, folder), error=error)
        else:
            result = _post(publisher, draft, folder, latest, patches)
    if result.report != saved:
        session.save_review(collected.workspace, folder, result.report)
    return result


def _review(
    collected: Collected, watch: Watch, *, recheck: bool
) -> tuple[ReviewDraft, ReviewFolder, Pull | GitHubError]:
    """Runs and saves the review. With `recheck`, the pull request is fetched again at the end."""
    events = Events()
    with watch(events):
        draft, folder, latest = asyncio.run(_run_agents(collected, events, recheck=recheck))
    session.save_review(collected.workspace, folder, draft.report)
    if collected.home is None:
        # Follow-ups wait for the next backlog command, so that this one changes no tracked file.
        inbox.post(collected.workspace.repo, record.sighting(draft.report, folder.file("review.json")))
    return draft, folder, latest


async def _run_agents(
    collected: Collected, events: Events, *, recheck: bool
) -> tuple[ReviewDraft, ReviewFolder, Pull | GitHubError]:
    workspace = collected.workspace
    async with engines(workspace.config, workspace.environ) as roster:
        runner, folder = session.open_runner(workspace, roster, events, collected.home)
        collected.collisions.rename_in(session.ledger_of(workspace))
        result = await session.run_review(workspace, runner, collected.request)
        collected.collisions.remember(result.findings)
        # Reviewers take minutes. In that time people reply, and other machines post.
        latest = _refreshed(collected) if recheck else collected.pull
        earlier_tasks = len(runner.records)
        draft = await assess(collected, result, runner)
        if recheck and len(runner.records) > earlier_tasks and isinstance(latest, Pull):
            latest = _fetch_pull(collected.api)
        return draft, folder, latest


def _fetch_pull(api: PullApi) -> Pull | GitHubError:
    """Fetches the pull request. An error is returned, not raised, so that the review is still saved."""
    try:
        return api.pull()
    except GitHubError as error:
        return error
    except ReviewbotError as error:  # The pull request no longer exists.
        return GitHubError(str(error), hint=error.hint)


def _refreshed(collected: Collected) -> Pull | GitHubError:
    """Fetches the pull request, and reads its discussion again if anything has been posted."""
    latest = _fetch_pull(collected.api)
    if isinstance(latest, Pull) and latest.activity != collected.pull.activity:
        try:
            collected.read_again(collected.api.discussion())
        except GitHubError as error:
            return error
    return latest


def _post(
    publisher: Publisher,
    draft: ReviewDraft,
    folder: ReviewFolder,
    latest: Pull | GitHubError,
    patches: Future[dict[str, str]],
) -> PullResult:
    collected = publisher.found
    try:
        if isinstance(latest, GitHubError):
            raise latest
        if latest.closed:
            raise GitHubError(f"the pull request was {latest.closed} during the review")
        if latest.head.sha != collected.pull.head.sha and collected.history.state.head == latest.head.sha:
            raise GitHubError(f"the head moved to {latest.head.sha[:12]}, and another run has reviewed that")
        if (latest.head.sha, latest.base.ref) != (collected.pull.head.sha, collected.pull.base.ref):
            draft = draft.failed(
                f"The head or the base moved during the review; the head is now {latest.head.sha[:12]}."
            )
        url = publisher.publish(draft, patches.result() if draft.new else {})
    except GitHubError as error:
        if error.forbidden:
            error.hint += "; a read-only token, as a fork has on Actions, serves `--no-post --format github`"
        draft = draft.failed(f"The review was not posted in full: {error}")
        publisher.give_up(STATES[draft.report.verdict], publisher.writer.t("The review could not be posted."))
        return replace(_result(collected, draft, folder), error=error)
    return replace(_result(collected, draft, folder), url=url, warnings=tuple(publisher.warnings))


def _result(collected: Collected, draft: ReviewDraft, folder: ReviewFolder) -> PullResult:
    threads = [OpenThread(finding, case.note.answer) for case, finding in draft.open]
    return PullResult(
        draft.report, folder, collected.workspace.config.library, threads, collected.home is None
    )


@contextmanager
def _pending(publisher: Publisher) -> Iterator[None]:
    """Marks a new head or base as pending during the review, and as failed if the review breaks off."""
    collected, t = publisher.found, publisher.writer.t
    state, target = collected.history.state, collected.workspace.target
    # An untrusted summary comment must not keep a passing status in place during the review.
    reported = state.head == target.head and (collected.history.current or publisher.has_failing_status())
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
