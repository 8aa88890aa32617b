"""Reads what earlier runs left on a pull request, and what people have replied since.

A marker that is not believed can keep a finding open and spare it a second thread. It grants nothing:
a closure in it becomes a claim, which the run checks, and its record of what was reviewed is ignored.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from reviewbot.core.findings import Finding
from reviewbot.github import markers
from reviewbot.github.api.pulls import Comment, PullDiscussion, Review, same_account
from reviewbot.github.markers import Note, Page, PostMarker, ResponseMarker, SummaryState
from reviewbot.github.pr.cases import BlockerCase, Remark
from reviewbot.github.pr.collisions import reads_alike, renamed
from reviewbot.github.pr.phrasing import only_asks
from reviewbot.github.signatures import Trust, opens_as_ours

KEY_LENGTH = 8
# Each of these outcomes requires a remark with this verb from a person.
VERB_OF = {"dismissed": "dismiss", "deferred": "defer", "rebutted": "reply"}

_CODE_FIELDS = {"file", "quote", "side", "rule", "certain"}


class SlashCommand(NamedTuple):
    """A comment of the form `/reviewbot VERB TEXT`."""

    verb: str
    text: str


@dataclass
class PullHistory:
    """reviewbot's state on a pull request, as its comments and reviews record it."""

    # The keys are fingerprints.
    cases: dict[str, BlockerCase] = field(default_factory=dict)
    # The state comes from the viewer's own summary, or else from the gate's.
    state: SummaryState = field(default_factory=SummaryState)
    # This is true if that summary is believed, and no review has announced a later one.
    current: bool = False
    # This is the highest serial that a summary has had, or that a review has announced.
    serial: int = 0
    # The summary, pages and reviews are the viewer's own, so it may edit or withdraw them.
    summary: Comment | None = None
    pages: list[Comment] = field(default_factory=list)
    reviews: list[tuple[Review, str]] = field(default_factory=list)
    # These dismissals come from other people's summaries, and count if those people may waive.
    published: list[Note] = field(default_factory=list)
    discussion: PullDiscussion = field(default_factory=lambda: PullDiscussion([], [], []))
    # The keys of the suggestions that were posted for findings that do not block.
    suggested: set[str] = field(default_factory=set)

    @property
    def conversation(self) -> list[Comment]:
        return self.discussion.comments

    @property
    def known(self) -> list[Finding]:
        return [*(case.note.known for case in self.cases.values()), *self.state.lesser]

    @property
    def intact(self) -> bool:
        """Whether every blocker's comment is still readable. If not, covered code must be reviewed again."""
        believed = {name for name, case in self.cases.items() if case.believed}
        return self.current and believed >= set(self.state.blocking)


def command(body: str) -> SlashCommand | None:
    """Returns the command that opens the comment, or that follows its opening quotation."""
    body, _ = markers.split_signatures(body.replace("\r\n", "\n"))
    lines = body.strip().split("\n")[: -1 if markers.is_marked(body) else None]
    first = next((n for n, line in enumerate(lines) if line.strip() and not line.startswith(">")), len(lines))
    name, verb, text, *_ = *"\n".join(lines[first:]).split(maxsplit=2), "", "", ""
    return SlashCommand(verb.lower().rstrip(":"), text.strip()) if name.lower() == "/reviewbot" else None


def read(discussion: PullDiscussion, trust: Trust) -> PullHistory:
    history = PullHistory(discussion=discussion)
    listed: list[BlockerCase] = []
    for name in dict.fromkeys(filter(None, (trust.gate, trust.viewer))):
        listed += _read_summary(history, discussion, trust, name)
    summary_notes = {case.note.thread: case.note for case in listed if case.note.thread}
    in_threads = [
        case for thread in threads(discussion) if (case := _of_thread(thread, trust, summary_notes))
    ]
    cases = [*in_threads, *(case for case in listed if not case.note.thread)]
    for case in sorted(cases, key=lambda case: not case.believed):
        _add(history.cases, case)

    for review in discussion.reviews:
        if same_account(review.user.login, trust.viewer) and review.state != "PENDING":
            post_marker, believed = _marker(review, trust, PostMarker), trust.believes(review)
            if post_marker and (believed or opens_as_ours(review.body)):
                history.reviews.append((review, post_marker.key))
                history.serial = max(history.serial, post_marker.serial if believed else 0)
    stamps = (_marker(comment, trust, PostMarker) for comment in discussion.inline)
    history.suggested = {stamp.key for stamp in stamps if stamp}
    history.current &= history.state.serial >= history.serial
    others = (comment for comment in discussion.comments if not trust.believes(comment))
    history.published = [note for comment in others for note in _dismissals(comment)]
    return history


def _marker(comment: Comment, trust: Trust, model: type[markers.K]) -> markers.K | None:
    if trust.believes(comment):
        return markers.read(comment.body, model)
    return markers.read_untrusted(comment.body, model) if trust.reads(comment) else None


def _read_summary(
    history: PullHistory, discussion: PullDiscussion, trust: Trust, account: str
) -> list[BlockerCase]:
    """Enters one account's summary in the history, and returns the cases in it and its pages."""
    written = [comment for comment in discussion.comments if same_account(comment.user.login, account)]
    written = [comment for comment in written if trust.believes(comment) or opens_as_ours(comment.body)]
    summaries = [(comment, state) for comment in written if (state := _marker(comment, trust, SummaryState))]
    pages = [(comment, page) for comment in written if (page := _marker(comment, trust, Page))]
    history.summary, history.pages = None, [comment for comment, _ in pages]
    if believed := [(comment, state) for comment, state in summaries if trust.believes(comment)]:
        # A copy of an earlier summary has a lower serial, and a copy of the latest is posted after it.
        summaries = [max(believed, key=lambda pair: pair[1].serial)]
        pages = [(comment, page) for comment, page in pages if trust.believes(comment)]
    if summaries:
        history.summary, state = summaries[0]
        lesser = [*state.lesser, *(finding for _, page in pages for finding in page.lesser)]
        if not believed:
            state = SummaryState(head=state.head, since=state.since)
        history.state = state.model_copy(
            update={"lesser": list(map(_bare if believed else _unweighed, lesser))}
        )
        history.current, history.serial = bool(believed), state.serial

    cases = []
    for comment, page in (*summaries, *pages):
        for note in page.notes:
            remarks = list(_addressed(discussion.comments, note.finding.fingerprint))
            if trust.believes(comment):
                case = BlockerCase(note, remarks=remarks)
                # A page can be older than its summary, or ahead of it.
                is_in_doubt = believed and not note.open and case.fingerprint in history.state.blocking
                cases.append(_as_claim(case) if is_in_doubt and not note.thread else case)
            elif not note.thread and note.open:
                cases.append(BlockerCase(_unverified(note), remarks=remarks, believed=False))
            elif not note.thread and comment in (history.summary, *history.pages):
                # A command can only have been about a finding that was shown before it.
                later = [remark for remark in remarks if remark.id > comment.id]
                cases.append(_as_claim(BlockerCase(_unverified(note), remarks=later, believed=False)))
    return cases


def _as_claim(case: BlockerCase) -> BlockerCase:
    """Opens a closed case of the summary again, as it was before the remark that closed it."""
    claim = case.note
    closing = (claim.by, VERB_OF.get(claim.outcome))
    ids = [remark.id for remark in case.remarks if (remark.login, remark.verb) == closing]
    answers = max((number - 1 for number in ids if number <= claim.answers), default=claim.answers)
    note = Note(
        outcome="raised", finding=claim.finding, commit="", answers=answers, unverified=claim.unverified
    )
    return replace(case, note=note, claim=claim)


def threads(discussion: PullDiscussion) -> Iterator[list[Comment]]:
    """Yields the comments of each review thread, oldest first."""
    replies: dict[int | None, list[Comment]] = {}
    for comment in sorted(discussion.inline, key=lambda comment: comment.id):
        replies.setdefault(comment.in_reply_to_id, []).append(comment)
    return ([first, *replies.get(first.id, ())] for first in replies.get(None, ()))


def _of_thread(thread: Sequence[Comment], trust: Trust, summary_notes: dict[int, Note]) -> BlockerCase | None:
    first, *replies = thread
    note, believed = _marker(first, trust, Note), trust.believes(first)
    if not note or not (believed or opens_as_ours(first.body)):
        return None
    case = BlockerCase(note, first, list(_remarks(replies, trust)), after=first.id)
    if not believed:
        raised = Note(outcome="raised", finding=note.finding, commit=note.commit)
        case = replace(case, note=_unverified(raised), believed=False, unsigned=first.id)
    until = 0
    if summary_note := summary_notes.get(first.id):
        until, note = summary_note.until, summary_note.model_copy(update={"thread": 0, "until": 0})
        case = replace(case, note=note, believed=True, unsigned=until)
    for reply in filter(trust.reads, replies):
        believed = trust.believes(reply, case.after)
        if not (reply_note := (markers.read if believed else markers.read_untrusted)(reply.body, Note)):
            continue
        if believed:
            remarks = [remark for remark in case.remarks if remark.id != reply.id]
            case = replace(case, after=reply.id, remarks=remarks)
        if reply.id > until and believed:
            case = replace(case, note=reply_note, claim=None, believed=True, unsigned=0)
        elif reply.id > until:
            case = _with_unbelieved_note(case, reply_note, reply.id)
    return case


def _with_unbelieved_note(case: BlockerCase, reply_note: Note, comment: int) -> BlockerCase:
    """Applies a reply that is not believed. It can neither close the finding nor change its words."""
    if not reply_note.open:
        return replace(case, claim=reply_note if case.note.open else None, unsigned=comment)
    note = Note(
        outcome=reply_note.outcome,
        finding=case.note.finding,
        commit=reply_note.commit,
        answers=max(case.note.answers, min(reply_note.answers, comment)),
        reason=reply_note.reason,
        answered=reply_note.answered,
        unverified=case.note.unverified,
    )
    return replace(case, note=note, claim=None, unsigned=comment)


def _unverified(note: Note) -> Note:
    return note.model_copy(update={"finding": _unweighed(note.finding), "unverified": True})


def _bare(finding: Finding) -> Finding:
    """Removes the fields that reviewbot never puts in a marker, such as a dismissal."""
    return markers.compact(finding, lambda text, path: text)


def _unweighed(finding: Finding) -> Finding:
    """Also removes what could fold a finding or widen a dismissal, for a marker that is not believed."""
    update: dict[str, object] = {"harm": None, "attention": None, "folded": False, "other_places": []}
    return _bare(finding).model_copy(update=update | {"raised_by": None, "folded_by": None})


def _add(cases: dict[str, BlockerCase], case: BlockerCase) -> None:
    """Adds a case, renamed if a different defect has its fingerprint. Add believed cases first."""
    if not (existing := cases.get(case.fingerprint)):
        cases[case.fingerprint] = case
        return
    ours, theirs = existing.note.finding, case.note.finding
    same_code = ours.model_dump(include=_CODE_FIELDS) == theirs.model_dump(include=_CODE_FIELDS)
    if existing.thread and case.thread and same_code and reads_alike(ours, theirs):
        # Two runs at the same moment may each have opened a thread. Either can take the answer.
        cases[case.fingerprint] = replace(existing, remarks=sorted([*existing.remarks, *case.remarks]))
    elif not case.note.open:
        return
    elif case.thread and not existing.thread and not existing.note.open:
        cases[case.fingerprint] = case  # The thread reopened the case, and the summary is out of date.
    elif not same_code or not reads_alike(ours, theirs):
        _add(cases, replace(case, note=case.note.model_copy(update={"finding": renamed(theirs)})))


def _remarks(replies: Sequence[Comment], trust: Trust) -> Iterator[Remark]:
    """A reply that only asks, or that has had its answer as a question, is no rebuttal."""
    answered = {marker.to for reply in replies if (marker := _marker(reply, trust, ResponseMarker))}
    for reply in replies:
        if given := command(reply.body):
            yield Remark(reply.id, reply.user.login, *given)
        # Another account's reviewbot is not a person replying, though it may publish their dismissal.
        elif not markers.is_marked(reply.body):
            verb = "ask" if reply.id in answered or only_asks(reply.body) else "reply"
            yield Remark(reply.id, reply.user.login, verb, reply.body)


def _addressed(comments: list[Comment], fingerprint: str) -> Iterator[Remark]:
    """Yields the conversation's commands that name this finding, as in `/reviewbot dismiss KEY REASON`."""
    for comment in comments:
        if given := command(comment.body):
            key, text, *_ = *given.text.split(maxsplit=1), "", ""
            if key.strip("`:").lower() == fingerprint[:KEY_LENGTH]:
                yield Remark(comment.id, comment.user.login, given.verb, text)


def _dismissals(comment: Comment) -> list[Note]:
    page = markers.read_untrusted(comment.body, SummaryState) or markers.read_untrusted(comment.body, Page)
    notes = page.notes if page and opens_as_ours(comment.body) else []
    return [
        note for note in notes if note.outcome == "dismissed" and same_account(comment.user.login, note.by)
    ]
