"""A finding on a pull request, with what people have said about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from reviewbot.github.api.pulls import Comment
from reviewbot.github.markers import Note


class Remark(NamedTuple):
    """What someone said about a finding. Without a command, `verb` is `reply` or `ask`."""

    id: int
    login: str
    verb: str
    text: str


@dataclass(frozen=True)
class BlockerCase:
    """A finding that blocks or once blocked a pull request. It has a thread, or is listed in the summary."""

    note: Note
    # A thread is identified by its first comment.
    thread: Comment | None = None
    remarks: Sequence[Remark] = ()
    # The note is new in this run, and has yet to be posted.
    fresh: bool = False
    # This run has just opened a thread for the finding.
    placed: bool = False
    # A claim is a closing note that anyone may have written. The case stays open until this run checks it.
    claim: Note | None = None
    # This is false if the finding comes from a marker that `Trust` does not believe.
    believed: bool = True
    # The signature of the next reply is tied to the comment with this id.
    after: int = 0
    # If the thread's latest note is not believed, this is the id of its comment.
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
    def summary_note(self) -> Note | None:
        """The note that the summary must hold because the thread's own notes cannot be believed."""
        if not self.thread or not self.unsigned or self.fresh:
            return None
        return self.note.model_copy(update={"thread": self.thread.id, "until": self.unsigned})
