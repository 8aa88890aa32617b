"""Finds the comments that address reviewbot, and replies to each of them once.

Every reply has a marker with the id of the comment that it answers, so any machine can tell what is left.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from reviewbot.core.findings import Finding
from reviewbot.github import markers
from reviewbot.github.api import pulls
from reviewbot.github.api.client import GitHubError
from reviewbot.github.api.pulls import Comment, PullDiscussion
from reviewbot.github.markers import ResponseMarker
from reviewbot.github.pr import phrasing, timeline
from reviewbot.github.pr.collect import Collected
from reviewbot.github.pr.comments import CommentWriter
from reviewbot.github.pr.draft import ReviewDraft
from reviewbot.github.signatures import opens_as_ours
from reviewbot.review.public.questions import Answerer
from reviewbot.runner.runner import Runner


@dataclass(frozen=True)
class Mention:
    """A comment that gives a command, or a question in one of reviewbot's threads, whose verb is `ask`."""

    comment: Comment
    verb: str
    text: str
    # The review thread that holds the comment, oldest first. It is empty in the conversation.
    thread: Sequence[Comment] = ()

    @property
    def login(self) -> str:
        return self.comment.user.login

    @property
    def key(self) -> tuple[int, bool]:
        """GitHub numbers the comments of threads and of conversations separately."""
        return self.comment.id, bool(self.thread)


@dataclass(frozen=True)
class Response:
    """The Markdown of a reply, and further fields for its marker."""

    text: str
    details: dict[str, Any] = field(default_factory=dict)


@dataclass
class Responder:
    """What a command's handler works with, and the replies that this run has prepared."""

    collected: Collected
    runner: Runner
    # The draft is None if this run only replies, and reviews nothing.
    draft: ReviewDraft | None = None
    responses: list[tuple[Mention, str]] = field(default_factory=list)
    # Warnings are shown to the user, and do not change the verdict.
    warnings: list[str] = field(default_factory=list)
    # Whether a model has failed to answer in this run.
    has_failed: bool = False

    @cached_property
    def writer(self) -> CommentWriter:
        return CommentWriter(self.collected.workspace.config, self.collected.workspace.masker)

    @cached_property
    def given(self) -> list[ResponseMarker]:
        """The markers of the replies so far, those of this run included."""
        return list(self._posted(self.collected.history.discussion))

    @cached_property
    def answerer(self) -> Answerer:
        collected = self.collected
        stated = collected.request.intent
        return Answerer(collected.workspace, self.runner, self.findings, stated, collected.request.use_cache)

    @property
    def findings(self) -> list[Finding]:
        """The findings of this run's review, and the others that the pull request records."""
        current = self.draft.report.findings if self.draft else []
        known = {finding.fingerprint: finding for finding in current}
        return [*current, *(each for each in self.collected.history.known if each.fingerprint not in known)]

    def render(self, template: str, **values: object) -> Response:
        """A reply from `templates/github/`, which must escape what people and models wrote."""
        return Response(self.writer.text(template, **values))

    def unanswered(self) -> list[Mention]:
        answered = {marker.key for marker in self.given}
        mentions = (*commands_in(self.collected.history.discussion), *self._plain_questions())
        return [mention for mention in mentions if mention.key not in answered]

    def attends_to(self, mention: Mention) -> bool:
        """Someone who is neither the author nor has write access gets one reply at most."""
        is_first = all(marker.by != mention.login for marker in self.given)
        return is_first or self.collected.may_spend(mention.login)

    def add(self, mention: Mention, response: Response) -> None:
        marker = ResponseMarker(
            to=mention.comment.id, in_thread=bool(mention.thread), by=mention.login, **response.details
        )
        self.given.append(marker)
        self.responses.append((mention, markers.marked(response.text, marker)))

    def post(self) -> int:
        """Posts the replies, except those that another run has given meanwhile. Returns how many."""
        api, posted = self.collected.api, 0
        try:
            answered = {marker.key for marker in self._posted(api.discussion())} if self.responses else set()
        except GitHubError as error:
            self.warnings.append(f"The next run will post the replies to comments. {error}")
            return 0
        for mention, body in (pair for pair in self.responses if pair[0].key not in answered):
            signed = self.collected.trust.signed(body)
            try:
                if mention.thread:
                    api.reply(mention.thread[0], signed)
                else:
                    api.put_comment(signed)
                posted += 1
            except GitHubError as error:
                self.warnings.append(f"The reply to {mention.login} may not have been posted. {error}")
        return posted

    def _plain_questions(self) -> Iterator[Mention]:
        """The replies in reviewbot's threads that ask it something, and that no ruling has dealt with."""
        collected = self.collected
        ruled_until = {
            case.thread.id: case.note.answers for case in collected.history.cases.values() if case.thread
        }
        # A reply that also argues needs no answer if this run accepts it as a rebuttal.
        accepted = (
            case for case in (self.draft.replies if self.draft else ()) if case.note.outcome == "rebutted"
        )
        argued = {remark.id for case in accepted for remark in case.remarks if remark.verb == "reply"}
        for thread in timeline.threads(collected.history.discussion):
            first, *replies = thread
            for reply in replies if collected.trust.reads(first) and markers.is_marked(first.body) else ():
                body, login = reply.body, reply.user.login
                is_plain = not (markers.is_marked(body) or timeline.command(body) or pulls.is_app(login))
                is_open = reply.id > ruled_until.get(first.id, 0) and reply.id not in argued
                is_ours = phrasing.addressee(body) in (None, "reviewbot", collected.viewer.lower())
                if is_plain and is_open and is_ours and phrasing.asks(body) and collected.may_spend(login):
                    yield Mention(reply, "ask", body, thread)

    def _posted(self, discussion: PullDiscussion) -> Iterator[ResponseMarker]:
        """A colleague's reviewbot may have replied too, which counts. A stranger's marker does not."""
        trust = self.collected.trust
        for comment in (*discussion.comments, *discussion.inline):
            marker = opens_as_ours(comment.body) and markers.read_untrusted(comment.body, ResponseMarker)
            if marker and trust.believes(comment):
                yield marker
            elif marker and (trust.reads(comment) or self.collected.waivers.writes(comment.user.login)):
                # The answer may not be reviewbot's own, so it is never repeated or built on.
                yield marker.model_copy(update={"exchange": None})


def commands_in(discussion: PullDiscussion) -> Iterator[Mention]:
    """Apps are not listened to: they may repeat anyone's text, and two of them could talk for ever."""
    threads = ((comment, thread) for thread in timeline.threads(discussion) for comment in thread)
    for comment, thread in (*((comment, []) for comment in discussion.comments), *threads):
        if not pulls.is_app(comment.user.login) and (given := timeline.command(comment.body)):
            yield Mention(comment, *given, thread)
