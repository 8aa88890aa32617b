"""Posts a draft. Whatever fails part-way, the next run finds what arrived and adds only the rest."""

import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from reviewbot.core.findings import Finding
from reviewbot.core.model import digest
from reviewbot.github import markers
from reviewbot.github.api import pulls
from reviewbot.github.api.client import GitHubError, start
from reviewbot.github.api.pulls import Event
from reviewbot.github.pr.collect import Collected
from reviewbot.github.pr.comments import CommentWriter, fits
from reviewbot.github.pr.draft import ReviewDraft
from reviewbot.github.pr.placement import CommentAnchor, place

# GitHub has answered a review of 32 inline comments with a 502 error.
MAX_INLINE = 25
MAX_LESSER = 50
MAX_SUGGESTIONS = 5

STATES = {"pass": "success", "blocked": "failure", "incomplete": "error"}

_EVENT_REFUSALS = ("your own pull request", "not permitted to approve")


class Publisher:
    """Posts one run's review, replies, summary and commit status."""

    def __init__(self, found: Collected) -> None:
        self.found = found
        workspace = found.workspace
        self.writer = CommentWriter(
            workspace.config, workspace.masker, all_findings=found.options.all_findings
        )
        # Warnings are shown to the user, and do not fail the run.
        self.warnings: list[str] = []
        self._api, self._head = found.api, found.workspace.target.head
        self._pending: list[Future[None]] = []
        self._signed = found.trust.signed
        # A review posted in this run records the summary's next serial number, which is kept here.
        self._announced = 0

    def publish(self, draft: ReviewDraft, patches: Mapping[str, str]) -> str:
        """Posts everything and returns the summary's URL. The steps that allow a merge come last."""
        if draft.open:
            draft = self._block(draft, patches)
        self._suggest(draft, patches)
        self._reply(draft)
        url = self._summarise(draft)
        if draft.report.verdict == "pass":
            self._unblock(draft)
        wait(self._pending)
        try:
            self._status(STATES[draft.report.verdict], self.writer.status(draft.report), url)
        except GitHubError as error:
            if not error.forbidden or not self._is_outsider():
                raise
            self.warnings.append("The commit status was not set: that needs write access to the repository.")
        return url

    @contextmanager
    def reviewing(self) -> Iterator[None]:
        """Marks a new head or base as pending during the review, and as failed if the review breaks off."""
        history, base = self.found.history, self.found.workspace.target.base
        # An untrusted summary comment must not keep a passing status in place during the review.
        reported = history.state.head == self._head and (history.current or self._has_failing_status())
        if reported and (not history.state.coverage or history.state.coverage.base == base):
            yield
            return
        # If GitHub refuses this status, it also refuses the final one, and that error is reported.
        self._pending.append(start(self._status, "pending", self.writer.t("Reviewing.")))
        try:
            yield
        except BaseException:
            self.give_up("error", self.writer.t("The review was stopped."))
            raise

    def _has_failing_status(self) -> bool:
        """Whether the head's latest status is a failure or an error. If GitHub cannot say, it is not."""
        with suppress(GitHubError):
            statuses = self._api.client.pages(f"commits/{self._head}/statuses")  # The newest comes first.
            states = (status["state"] for status in statuses if status["context"] == pulls.CONTEXT)
            return next(states, None) in ("failure", "error")
        return False

    def give_up(self, state: str, description: str) -> None:
        """Sets the status of a run that could not finish, if GitHub can be reached at all."""
        wait(self._pending)
        with suppress(GitHubError):
            self._status(state, description)

    def _status(self, state: str, description: str, url: str = "") -> None:
        if self.found.is_gate:
            url = url or self.found.pull.html_url
            pulls.set_status(self._api.client, self._head, state, description, url)

    def _is_outsider(self) -> bool:
        """Whether the viewer can comment on the repository but not push to it."""
        viewer = self.found.viewer
        return not pulls.is_app(viewer) and pulls.role_of(self._api.client, viewer) not in pulls.WRITERS

    def _block(self, draft: ReviewDraft, patches: Mapping[str, str]) -> ReviewDraft:
        """Posts the review. Returns the draft, with the findings that got a thread marked so."""
        key = digest(self._head, sorted(case.fingerprint for case, _ in draft.open))[:16]
        is_requested = self.found.is_own or bool(self._change_requests())
        # A head that is pushed again has its old key, though its request for changes was since withdrawn.
        is_reopened = not is_requested and any(
            case.note.outcome == "reopened" for case in draft.cases if case.fresh
        )
        # A comment-only review with this key may be a copy, and must not replace a request for changes.
        is_posted = not is_reopened and any(
            key == posted
            and (is_requested or review.state != "COMMENTED" or self.found.trust.believes(review))
            for review, posted in self.found.history.reviews
        )
        inline = self._inline(draft, patches)
        if not inline and (is_posted or (is_requested and not draft.new)):
            return draft
        try:
            self._submit(draft, "REQUEST_CHANGES", key, inline)
        except GitHubError as error:
            if error.status != 422 or not inline or error.says("pending review", "commitoid"):
                raise
            # GitHub does not say which comment it refused. They all block from the summary instead.
            self.warnings.append(f"The findings are in the summary, not inline. {error}")
            inline = {}
            if not is_posted and not self._was_stored(key):
                self._submit(draft, "REQUEST_CHANGES", key, inline)
        cases = [replace(case, placed=case.fingerprint in inline) for case in draft.cases]
        return replace(draft, cases=cases)

    def _inline(self, draft: ReviewDraft, patches: Mapping[str, str]) -> dict[str, dict[str, Any]]:
        comments: dict[str, dict[str, Any]] = {}
        for case, finding in draft.open:
            if case.is_unposted and len(comments) < MAX_INLINE and (anchor := self._anchor(finding, patches)):
                body = self._signed(self.writer.thread(finding, case.note, anchor.suggestion))
                comments |= {case.fingerprint: anchor.fields() | {"body": body}} if fits(body) else {}
        return comments

    def _anchor(self, finding: Finding, patches: Mapping[str, str]) -> CommentAnchor | None:
        text = self.found.workspace.head.text(finding.file) or ""
        return place(finding, patches.get(finding.file, ""), text)

    def to_suggest(self, draft: ReviewDraft) -> list[Finding]:
        """The most important notable findings that propose a change, without those suggested before."""
        if self.found.workspace.config.settings.strict:
            return []
        posted = self.found.history.suggested
        proposing = [
            finding
            for finding in draft.notable
            if finding.fingerprint in posted or (finding.recommendation_code and finding.scope == "fix_now")
        ]
        return [finding for finding in proposing[:MAX_SUGGESTIONS] if finding.fingerprint not in posted]

    def _suggest(self, draft: ReviewDraft, patches: Mapping[str, str]) -> None:
        """Posts suggestions in a review of their own, so that a refused one costs no blocker its thread."""
        comments = []
        for finding in self.to_suggest(draft):
            anchor, stamp = self._anchor(finding, patches), markers.PostMarker(key=finding.fingerprint)
            if not anchor or anchor.suggestion is None:
                continue
            if body := self.writer.suggestion(finding, anchor.suggestion, stamp):
                comments.append(anchor.fields() | {"body": self._signed(body)})
        if not comments:
            return
        stamp = markers.PostMarker(key=digest(self._head, "suggestions")[:16])
        body = self._signed(self.writer.suggestions(draft, len(comments), stamp))
        try:
            self._api.review(self._head, "COMMENT", body, comments)
        except GitHubError as error:
            self.warnings.append(f"The suggestions may not have been posted. {error}")

    def _submit(
        self, draft: ReviewDraft, wanted: Event, key: str, inline: Mapping[str, dict[str, Any]]
    ) -> bool:
        """Posts a review, as a comment if GitHub refuses the wanted event. Returns whether it was allowed."""
        listed = len(draft.new) - len(inline)
        events: list[Event] = ["COMMENT"] if self.found.is_own else [wanted, "COMMENT"]
        if wanted == "REQUEST_CHANGES":
            self._announced = self._next_serial()
        post_marker = markers.PostMarker(key=key, serial=self._announced)
        for event in events:
            body = self.writer.review(
                draft, post_marker, listed=listed, refused=wanted if event != wanted else ""
            )
            try:
                self._api.review(self._head, event, self._signed(body), list(inline.values()))
            except GitHubError as error:
                if event != "COMMENT" and error.says(*_EVENT_REFUSALS):
                    continue
                if error.says("pending review"):
                    error.hint = "submit or discard your own pending review on GitHub, then run it again"
                if error.says("commitoid"):
                    error.hint = "the branch was force-pushed during the review; run it again"
                # GitHub may store a review, and then fail to say so.
                if 0 < error.status < 500 or not self._was_stored(key):
                    raise
            return event == wanted
        return False

    def _was_stored(self, key: str) -> bool:
        before = {review.id for review, _ in self.found.history.reviews}
        for review in self._api.reviews():
            if review.id not in before and pulls.same_account(review.user.login, self.found.viewer):
                post_marker = markers.read_untrusted(review.body, markers.PostMarker)
                if post_marker and post_marker.key == key:
                    return True
        return False

    def _change_requests(self) -> list[pulls.Review]:
        """Returns reviewbot's requests for changes that no later approval or dismissal has ended."""
        standing: list[pulls.Review] = []
        for review, _ in self.found.history.reviews:
            if review.state != "COMMENTED":
                standing = [*standing, review] if review.state == "CHANGES_REQUESTED" else []
        return standing

    def _unblock(self, draft: ReviewDraft) -> None:
        reviews, key = self.found.history.reviews, digest(self._head, "approved")[:16]
        standing, done = self._change_requests(), [review for review, posted in reviews if posted == key]
        again = standing and done and done[-1].state == "APPROVED"
        wanted = self.found.options.approve and not draft.report.incomplete and (not done or again)
        if wanted and self._submit(draft, "APPROVE", key, {}):
            return
        try:
            for review in standing:
                self._api.withdraw(review, self.writer.t("Nothing blocks any more."))
        except GitHubError as error:
            if not error.forbidden and error.status != 422:
                raise
            self.warnings.append(
                "GitHub would not withdraw the request for changes; an admin can dismiss it."
            )
            key = digest(standing[-1].id, "withdrawn")[:16]
            if all(key != posted for _, posted in reviews):
                body = self.writer.review(draft, markers.PostMarker(key=key), listed=0, refused="DISMISS")
                self._api.review(self._head, "COMMENT", self._signed(body), [])

    def _reply(self, draft: ReviewDraft) -> None:
        """Replies in threads, and resolves or reopens them if the token may. The reply holds the state."""
        for case in draft.replies:
            if case.thread:
                self._api.reply(case.thread, self._signed(self.writer.reply(case.note), case.after))
        wanted = {}
        for case in draft.cases:
            # A thread that an earlier run closed but did not resolve counts too, until someone replies.
            closed = not case.note.open and (case.fresh or not case.unanswered)
            reopened = (case.fresh and case.note.outcome == "reopened") or (case.note.open and case.claim)
            if case.thread and (closed or reopened):
                wanted[case.thread.id] = closed
        try:
            for first, thread in (self._api.threads() if wanted else {}).items():
                allowed = thread.resolved or thread.can_resolve
                if allowed and wanted.get(first, thread.resolved) != thread.resolved:
                    self._api.mark(thread, resolved=wanted[first])
        except GitHubError as error:
            if not error.forbidden and error.status != 422:
                raise
            self.warnings.append("The token may not resolve threads, so replies record how they ended.")

    def _next_serial(self) -> int:
        """Returns the summary's next serial. It follows the clock, to exceed an overwritten summary's too."""
        if not self.found.trust.keeps_state:
            return 0
        return max(self.found.history.serial + 1, self._announced, time.time_ns() // 1_000_000)

    def _summarise(self, draft: ReviewDraft) -> str:
        history, mask = self.found.history, self.found.workspace.masker.mask
        before = history.state
        latest = max((comment.id for comment in history.conversation), default=0)
        dropped = {**before.dropped, **draft.dropped}
        shown = {finding.fingerprint for finding in draft.report.findings}
        keeps_state = self.found.trust.keeps_state
        thread_notes = [note for case in draft.cases if keeps_state and (note := case.summary_note)]
        # State that could not be believed must not be copied into a signed summary.
        reported = before.head == self._head and (history.current or not keeps_state)
        state = markers.SummaryState(
            serial=max(history.serial, self._announced),
            notes=[*(case.note for case in draft.cases if case.in_summary), *thread_notes],
            lesser=[markers.compact(finding, mask) for finding in draft.lesser[:MAX_LESSER]],
            head=self._head,
            since=before.since if reported else latest,
            checked=self._head if draft.checked or before.checked == self._head else "",
            coverage=draft.coverage or (before.coverage if history.intact else None),
            last_round=draft.last_round,
            overview=markers.if_small(draft.overview or (before.overview if history.intact else None)),
            requirements=markers.if_small(draft.requirements or self.found.request.earlier_check),
            blocking=sorted(case.fingerprint for case, _ in draft.open),
            dropped={name: dropped[name] for name in sorted(dropped) if name not in shown},
        )
        summary, *pages = map(self._signed, self.writer.summary(draft, state, keeps_state=keeps_state))
        if not history.summary or history.summary.body.split() != summary.split():
            state.serial = self._next_serial()
            summary, *pages = map(self._signed, self.writer.summary(draft, state, keeps_state=keeps_state))
        spare = self._signed(markers.marked(self.writer.t("No longer in use."), markers.Page()))
        # Later pages are written first, so that a finding reaches its new page before it leaves the old one.
        for body in pages[len(history.pages) :]:
            self._api.put_comment(body)
        for index, existing in reversed(list(enumerate(history.pages))):
            self._api.put_comment(pages[index] if index < len(pages) else spare, existing)
        return self._api.put_comment(summary, history.summary).html_url or self.found.pull.html_url
