"""Answers the questions on a pull request: `/reviewbot ask`, and a question in a finding's thread."""

from dataclasses import replace

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.exchange import Exchange
from reviewbot.core.findings import Finding
from reviewbot.core.text import one_line, show_path
from reviewbot.github import markers
from reviewbot.github.pr.draft import ReviewDraft
from reviewbot.github.pr.mentions import Mention, Responder, Response
from reviewbot.github.pr.timeline import KEY_LENGTH
from reviewbot.output import escape, listing, wording
from reviewbot.review.public.questions import Question

# The limit is for each person, so that nobody can use up another's questions.
MAX_QUESTIONS = 10

_MAX_SHOWN_COMMENTS = 6
_MAX_COMMENT_CHARACTERS = 800


async def answer_question(responder: Responder, mention: Mention) -> Response | None:
    t = responder.writer.t
    if not responder.collected.may_spend(mention.login):
        return Response(t("Only the author and people with write access can ask questions here."))
    question = _question(responder, mention)
    if not question.text:
        usage = "`/reviewbot ask QUESTION`"
        return Response(t("Write the question after the command: {command}", command=usage))
    if earlier := responder.answerer.recall(question):
        return _response(responder, mention, earlier, paid=False)
    own = [marker for marker in responder.given if marker.by == mention.login]
    if sum(marker.paid for marker in own) >= MAX_QUESTIONS:
        text = t(
            "You have reached the limit of {n} questions on this pull request, so further ones get no answer. {command} on your own machine has no limit.",  # noqa: E501
            n=MAX_QUESTIONS,
            command="`reviewbot ask`",
        )
        return None if any(marker.over_limit for marker in own) else Response(text, {"over_limit": True})
    if responder.has_failed:
        return None
    try:
        return _response(responder, mention, await responder.answerer.answer(question), paid=True)
    except ReviewbotError as error:
        # Failed calls count towards no limit, so the first one ends this run's questions.
        responder.has_failed = True
        responder.warnings.append(f"A question by {mention.login} waits for the next run: {error}")
        return None


def without_answered_rulings(draft: ReviewDraft, responder: Responder) -> ReviewDraft:
    """Leaves out "This still blocks" where each new reply also asked something, and gets its answer."""
    answered = {marker.to for marker in responder.given if marker.in_thread and marker.exchange}
    cases = []
    for case in draft.cases:
        before = responder.collected.history.cases.get(case.fingerprint)
        is_refusal = case.fresh and case.thread and case.note.outcome == "answered"
        new = {remark.id for remark in before.unanswered if remark.verb != "ask"} if before else set()
        cases.append(before if before and is_refusal and new <= answered else case)
    return replace(draft, cases=cases)


def _question(responder: Responder, mention: Mention) -> Question:
    """Finds what a question is about: the finding that it names, that of its thread, or else the change."""
    word, rest, *_ = *mention.text.split(maxsplit=1), "", ""
    named = _named(responder, word.strip("`:,"))
    finding = named or _of_thread(responder, mention)
    about = finding.fingerprint if finding else None
    exchanges = (marker.exchange for marker in responder.given if marker.exchange)
    earlier = [exchange for exchange in exchanges if exchange.finding == about]
    return Question(rest if named else mention.text, finding, earlier, _setting(responder, mention))


def _named(responder: Responder, word: str) -> Finding | None:
    for finding in responder.findings if word else ():
        if word.lower() in (finding.id.lower(), finding.fingerprint[:KEY_LENGTH], finding.fingerprint):
            return finding
    return None


def _of_thread(responder: Responder, mention: Mention) -> Finding | None:
    if not mention.thread:
        return None
    first = mention.thread[0]
    for case in responder.collected.history.cases.values():
        if case.thread and case.thread.id == first.id:
            return _named(responder, case.fingerprint)
    suggestion = markers.read_untrusted(first.body, markers.PostMarker)
    return _named(responder, suggestion.key) if suggestion else None


def _setting(responder: Responder, mention: Mention) -> str:
    """The thread's place, and what the people who may ask said there before the question."""
    if not mention.thread:
        return ""
    first, mask = mention.thread[0], responder.collected.workspace.masker.mask
    said = [
        f"{comment.user.login}: {one_line(mask(comment.body), _MAX_COMMENT_CHARACTERS)}"
        for comment in mention.thread
        if comment.id < mention.comment.id and not markers.is_marked(comment.body)
        if responder.collected.may_spend(comment.user.login)
    ]
    place = show_path(first.path) + (f", line {first.line}" if first.line else "")
    return "\n".join([f"In a review thread on {place}.", *said[-_MAX_SHOWN_COMMENTS:]])


def _response(responder: Responder, mention: Mention, exchange: Exchange, *, paid: bool) -> Response:
    cases = responder.draft.cases if responder.draft else responder.collected.history.cases.values()
    case = next((case for case in cases if case.fingerprint == exchange.finding and case.note.open), None)
    # A finding that has a thread is dismissed there, and any other by its key in the conversation.
    key = f"{case.fingerprint[:KEY_LENGTH]} " if case and not case.thread else ""
    dismissal = f"/reviewbot dismiss {key}{wording.dismissal_reason(exchange)}"
    quotes = [
        {"place": quote.place, "removed": quote.removed}
        | {"block": escape.block("\n".join(quote.lines), listing.language(quote.file))}
        for quote in exchange.quotes
    ]
    text = responder.writer.text(
        "answer",
        question="" if mention.thread else one_line(exchange.question, 300),
        answer=exchange.answer,
        quotes=quotes,
        doubt=wording.doubt(exchange, responder.writer.t),
        dismissal=escape.block(dismissal) if case and exchange.finding_is_wrong else "",
        belongs_in_thread=case and case.thread and case.thread not in mention.thread,
        key=key,
        head=exchange.head,
    )
    return Response(text, {"exchange": exchange, "paid": paid})
