"""What earlier runs left on a pull request, and what people have said to it since."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from reviewbot.core.findings import Finding
from reviewbot.github import markers
from reviewbot.github.markers import Note, Page, Stamp, State
from reviewbot.github.pulls import Comment, Review, Talk, same_account

KEY_LENGTH = 8


class Command(NamedTuple):
    verb: str
    text: str


class Remark(NamedTuple):
    """What someone said about a finding. `verb` is `reply` unless they gave a command."""

    id: int
    login: str
    verb: str
    text: str


@dataclass(frozen=True)
class Case:
    """A finding that blocks or once blocked: in a thread of its own, or else in the summary."""

    note: Note
    # The thread's first comment.
    thread: Comment | None = None
    remarks: Sequence[Remark] = ()
    # The note is new in this run, and has yet to be posted.
    fresh: bool = False
    # It has just been given a thread.
    placed: bool = False

    @property
    def fingerprint(self) -> str:
        return self.note.finding.fingerprint

    @property
    def in_summary(self) -> bool:
        return not self.thread and not self.placed

    @property
    def is_unposted(self) -> bool:
        return self.fresh and not self.thread and self.note.outcome in ("raised", "reopened")

    @property
    def unanswered(self) -> list[Remark]:
        return [remark for remark in self.remarks if remark.id > self.note.answers]

    @property
    def is_disputed(self) -> bool:
        return any(remark.verb == "reply" for remark in self.unanswered)


@dataclass
class History:
    # By fingerprint.
    cases: dict[str, Case] = field(default_factory=dict)
    # From the viewer's own summary, or else from the gate's.
    state: State = field(default_factory=State)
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
        return self.cases.keys() >= set(self.state.blocking)


def command(body: str) -> Command | None:
    """It opens the comment, or follows what the comment quotes."""
    lines = body.replace("\r\n", "\n").strip().split("\n")[: -1 if markers.is_marked(body) else None]
    first = next((n for n, line in enumerate(lines) if line.strip() and not line.startswith(">")), len(lines))
    name, verb, text, *_ = *"\n".join(lines[first:]).split(maxsplit=2), "", "", ""
    return Command(verb.lower().rstrip(":"), text.strip()) if name.lower() == "/reviewbot" else None


def read(talk: Talk, viewer: str, gate: str | None) -> History:
    """Only the viewer's markers and the gate's are believed."""

    def is_trusted(comment: Comment) -> bool:
        return any(name and same_account(comment.user.login, name) for name in (viewer, gate))

    history = History(conversation=talk.comments)
    for name in filter(None, (gate, viewer)):
        written = [it for it in talk.comments if same_account(it.user.login, name)]
        pages = [(it, page) for it in written if (page := markers.read(it.body, Page))]
        summary, state = next(
            ((it, s) for it in written if (s := markers.read(it.body, State))), (None, None)
        )
        history.summary, history.pages = summary, [comment for comment, _ in pages]
        if state:
            state.lesser += [finding for _, page in pages for finding in page.lesser]
            history.state = state
        for note in (note for page in (state, *(page for _, page in pages)) if page for note in page.notes):
            key = note.finding.fingerprint
            if key not in history.cases:
                history.cases[key] = Case(note, remarks=list(_addressed(talk.comments, key)))

    replies: dict[int | None, list[Comment]] = {}
    for comment in sorted(talk.inline, key=lambda it: it.id):
        replies.setdefault(comment.in_reply_to_id, []).append(comment)
    for first in replies.get(None, ()):
        thread = [first, *replies.get(first.id, ())]
        notes = [markers.read(it.body, Note) if is_trusted(it) else None for it in thread]
        if notes[0]:
            case = Case([*filter(None, notes)][-1], first, list(_remarks(thread[1:], notes[1:])))
            # Two runs at the same moment may each have opened a thread. Either can take the answer.
            if (twin := history.cases.get(case.fingerprint)) and twin.thread:
                case = replace(twin, remarks=sorted([*twin.remarks, *case.remarks]))
            history.cases[case.fingerprint] = case

    own = (it for it in talk.reviews if same_account(it.user.login, viewer) and it.state != "PENDING")
    history.reviews = [(it, stamp.key) for it in own if (stamp := markers.read(it.body, Stamp))]
    history.published = [note for it in talk.comments if not is_trusted(it) for note in _dismissals(it)]
    return history


def _remarks(replies: list[Comment], notes: list[Note | None]) -> Iterator[Remark]:
    for reply, note in zip(replies, notes, strict=True):
        given = command(reply.body)
        # Another account's reviewbot is not a person replying, though it may publish their dismissal.
        if not note and (given or not markers.is_marked(reply.body)):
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
    notes = page.notes if page else []
    return [it for it in notes if it.outcome == "dismissed" and same_account(comment.user.login, it.by)]
