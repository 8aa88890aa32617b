"""A finding on a pull request, with what people have said about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from reviewbot.github.api.pulls import Comment
from reviewbot.github.markers import Note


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
    # A closure that anyone may have written. The case stays open until this run has checked it.
    claim: Note | None = None
    # Whether the finding comes from a marker that is believed.
    believed: bool = True
    # The id of the comment that the next reply's signature follows.
    after: int = 0
    # Unless the thread ends with a believed note, the id of its latest one.
    unsigned: int = 0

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

    @property
    def stand_in(self) -> Note | None:
        """The note for the summary to hold in place of the thread's, where those cannot be believed."""
        if not self.thread or not self.unsigned or self.fresh:
            return None
        return self.note.model_copy(update={"thread": self.thread.id, "until": self.unsigned})
