"""What earlier runs left on a pull request, and what people have said to it since.

A marker that is not believed can keep a finding open and spare it a second thread. It grants nothing:
a closure in it becomes a claim, which the run checks, and its record of what was reviewed is ignored.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from reviewbot.core.findings import Finding
from reviewbot.github import markers
from reviewbot.github.api.pulls import Comment, Discussion, Review, same_account
from reviewbot.github.markers import Note, Page, Stamp, State
from reviewbot.github.pr.cases import Case, Remark
from reviewbot.github.pr.namesakes import reads_alike, renamed
from reviewbot.github.signatures import Trust, opens_as_ours

KEY_LENGTH = 8
# What a person must have said for a finding to end in each of these ways.
VERB_OF = {"dismissed": "dismiss", "deferred": "defer", "rebutted": "reply"}

_CODE = {"file", "quote", "side", "rule", "certain"}


class Command(NamedTuple):
    verb: str
    text: str


@dataclass
class History:
    # By fingerprint.
    cases: dict[str, Case] = field(default_factory=dict)
    # From the viewer's own summary, or else from the gate's.
    state: State = field(default_factory=State)
    # Whether that summary is believed, and no review has announced a later one.
    current: bool = False
    # The highest number that a summary has had, or was about to get.
    serial: int = 0
    # These are the viewer's own, which it may edit or withdraw.
    summary: Comment | None = None
    pages: list[Comment] = field(default_factory=list)
    reviews: list[tuple[Review, str]] = field(default_factory=list)
    # Dismissals in other people's summaries. They count if those people may waive.
    published: list[Note] = field(default_factory=list)
    conversation: list[Comment] = field(default_factory=list)

    @property
    def known(self) -> list[Finding]:
        return [*(case.note.known for case in self.cases.values()), *self.state.lesser]

    @property
    def intact(self) -> bool:
        """False once a blocker's comment is deleted or damaged: what was covered must then be read again."""
        believed = {name for name, case in self.cases.items() if case.believed}
        return self.current and believed >= set(self.state.blocking)


def command(body: str) -> Command | None:
    """It opens the comment, or follows what the comment quotes."""
    body, _ = markers.split_signatures(body.replace("\r\n", "\n"))
    lines = body.strip().split("\n")[: -1 if markers.is_marked(body) else None]
    first = next((n for n, line in enumerate(lines) if line.strip() and not line.startswith(">")), len(lines))
    name, verb, text, *_ = *"\n".join(lines[first:]).split(maxsplit=2), "", "", ""
    return Command(verb.lower().rstrip(":"), text.strip()) if name.lower() == "/reviewbot" else None


def read(talk: Discussion, trust: Trust) -> History:
    history = History(conversation=talk.comments)
    listed: list[Case] = []
    for name in dict.fromkeys(filter(None, (trust.gate, trust.viewer))):
        listed += _read_summary(history, talk, trust, name)
    stand_ins = {case.note.thread: case.note for case in listed if case.note.thread}
    threads = [case for thread in _threads(talk) if (case := _of_thread(thread, trust, stand_ins))]
    cases = [*threads, *(case for case in listed if not case.note.thread)]
    for case in sorted(cases, key=lambda case: not case.believed):
        _add(history.cases, case)

    for review in talk.reviews:
        if same_account(review.user.login, trust.viewer) and review.state != "PENDING":
            stamp, believed = _marker(review, trust, Stamp), trust.believes(review)
            if stamp and (believed or opens_as_ours(review.body)):
                history.reviews.append((review, stamp.key))
                history.serial = max(history.serial, stamp.serial if believed else 0)
    history.current &= history.state.serial >= history.serial
    others = (comment for comment in talk.comments if not trust.believes(comment))
    history.published = [note for comment in others for note in _dismissals(comment)]
    return history


def _marker(comment: Comment, trust: Trust, model: type[markers.K]) -> markers.K | None:
    if trust.believes(comment):
        return markers.read(comment.body, model)
    return markers.read_untrusted(comment.body, model) if trust.reads(comment) else None


def _read_summary(history: History, talk: Discussion, trust: Trust, account: str) -> list[Case]:
    """Enters one account's summary in the history, and returns the cases in it and its pages."""
    written = [comment for comment in talk.comments if same_account(comment.user.login, account)]
    written = [comment for comment in written if trust.believes(comment) or opens_as_ours(comment.body)]
    summaries = [(comment, state) for comment in written if (state := _marker(comment, trust, State))]
    pages = [(comment, page) for comment in written if (page := _marker(comment, trust, Page))]
    history.summary, history.pages = None, [comment for comment, _ in pages]
    if believed := [(comment, state) for comment, state in summaries if trust.believes(comment)]:
        # A copy of an earlier summary has a lower number, and a copy of this one comes after it.
        summaries = [max(believed, key=lambda pair: pair[1].serial)]
        pages = [(comment, page) for comment, page in pages if trust.believes(comment)]
    if summaries:
        history.summary, state = summaries[0]
        lesser = [*state.lesser, *(finding for _, page in pages for finding in page.lesser)]
        if not believed:
            state = State(head=state.head, since=state.since)
        history.state = state.model_copy(update={"lesser": list(map(_bare, lesser))})
        history.current, history.serial = bool(believed), state.serial

    cases = []
    for comment, page in (*summaries, *pages):
        for note in page.notes:
            remarks = list(_addressed(talk.comments, note.finding.fingerprint))
            if trust.believes(comment):
                case = Case(note, remarks=remarks)
                # A page can be older than its summary, or ahead of it.
                is_in_doubt = believed and not note.open and case.fingerprint in history.state.blocking
                cases.append(_as_claim(case) if is_in_doubt and not note.thread else case)
            elif not note.thread and note.open:
                cases.append(Case(_unverified(note), remarks=remarks, believed=False))
            elif not note.thread and comment in (history.summary, *history.pages):
                # A command can only have been about a finding that was shown before it.
                later = [remark for remark in remarks if remark.id > comment.id]
                cases.append(_as_claim(Case(_unverified(note), remarks=later, believed=False)))
    return cases


def _as_claim(case: Case) -> Case:
    """Opens a closed case of the summary again, as it was before the remark that closed it."""
    claim = case.note
    said = (claim.by, VERB_OF.get(claim.outcome))
    ids = [remark.id for remark in case.remarks if (remark.login, remark.verb) == said]
    answers = max((number - 1 for number in ids if number <= claim.answers), default=claim.answers)
    note = Note(
        outcome="raised", finding=claim.finding, commit="", answers=answers, unverified=claim.unverified
    )
    return replace(case, note=note, claim=claim)


def _threads(talk: Discussion) -> Iterator[list[Comment]]:
    replies: dict[int | None, list[Comment]] = {}
    for comment in sorted(talk.inline, key=lambda comment: comment.id):
        replies.setdefault(comment.in_reply_to_id, []).append(comment)
    return ([first, *replies.get(first.id, ())] for first in replies.get(None, ()))


def _of_thread(thread: Sequence[Comment], trust: Trust, stand_ins: dict[int, Note]) -> Case | None:
    first, *replies = thread
    note, believed = _marker(first, trust, Note), trust.believes(first)
    if not note or not (believed or opens_as_ours(first.body)):
        return None
    case = Case(note, first, list(_remarks(replies)), after=first.id)
    if not believed:
        raised = Note(outcome="raised", finding=note.finding, commit=note.commit)
        case = replace(case, note=_unverified(raised), believed=False, unsigned=first.id)
    until = 0
    if stand_in := stand_ins.get(first.id):
        until, note = stand_in.until, stand_in.model_copy(update={"thread": 0, "until": 0})
        case = replace(case, note=note, believed=True, unsigned=until)
    for reply in filter(trust.reads, replies):
        believed = trust.believes(reply, case.after)
        if not (said := (markers.read if believed else markers.read_untrusted)(reply.body, Note)):
            continue
        if believed:
            remarks = [remark for remark in case.remarks if remark.id != reply.id]
            case = replace(case, after=reply.id, remarks=remarks)
        if reply.id > until and believed:
            case = replace(case, note=said, claim=None, believed=True, unsigned=0)
        elif reply.id > until:
            case = _made_stricter(case, said, reply.id)
    return case


def _made_stricter(case: Case, said: Note, comment: int) -> Case:
    """Applies a reply that is not believed. It can neither close the finding nor change its words."""
    if not said.open:
        return replace(case, claim=said if case.note.open else None, unsigned=comment)
    note = Note(
        outcome=said.outcome,
        finding=case.note.finding,
        commit=said.commit,
        answers=max(case.note.answers, min(said.answers, comment)),
        reason=said.reason,
        answered=said.answered,
        unverified=case.note.unverified,
    )
    return replace(case, note=note, claim=None, unsigned=comment)


def _unverified(note: Note) -> Note:
    return note.model_copy(update={"finding": _bare(note.finding), "unverified": True})


def _bare(finding: Finding) -> Finding:
    """Without what reviewbot never puts in a marker, such as a dismissal."""
    return markers.compact(finding, lambda text, path: text)


def _add(cases: dict[str, Case], case: Case) -> None:
    """Believed cases must come first. One never displaces another that is about other code or words."""
    if not (held := cases.get(case.fingerprint)):
        cases[case.fingerprint] = case
        return
    ours, theirs = held.note.finding, case.note.finding
    same_code = ours.model_dump(include=_CODE) == theirs.model_dump(include=_CODE)
    if held.thread and case.thread and same_code and reads_alike(ours, theirs):
        # Two runs at the same moment may each have opened a thread. Either can take the answer.
        cases[case.fingerprint] = replace(held, remarks=sorted([*held.remarks, *case.remarks]))
    elif not case.note.open:
        return
    elif case.thread and not held.thread and not held.note.open:
        cases[case.fingerprint] = case  # It was reopened in a thread, and the summary has yet to say so.
    elif not same_code or not reads_alike(ours, theirs):
        _add(cases, replace(case, note=case.note.model_copy(update={"finding": renamed(theirs)})))


def _remarks(replies: Sequence[Comment]) -> Iterator[Remark]:
    for reply in replies:
        given = command(reply.body)
        # Another account's reviewbot is not a person replying, though it may publish their dismissal.
        if given or not markers.is_marked(reply.body):
            yield Remark(reply.id, reply.user.login, *(given or Command("reply", reply.body)))


def _addressed(comments: list[Comment], fingerprint: str) -> Iterator[Remark]:
    """In the conversation, a command names its finding: `/reviewbot dismiss KEY REASON`."""
    for comment in comments:
        if given := command(comment.body):
            key, text, *_ = *given.text.split(maxsplit=1), "", ""
            if key.strip("`:").lower() == fingerprint[:KEY_LENGTH]:
                yield Remark(comment.id, comment.user.login, given.verb, text)


def _dismissals(comment: Comment) -> list[Note]:
    page = markers.read_untrusted(comment.body, State) or markers.read_untrusted(comment.body, Page)
    notes = page.notes if page and opens_as_ours(comment.body) else []
    return [
        note for note in notes if note.outcome == "dismissed" and same_account(comment.user.login, note.by)
    ]
