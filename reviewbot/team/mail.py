"""A team's messages: one numbered file each, so that all readers see whole messages in one order."""

from datetime import UTC, datetime
from pathlib import Path

from reviewbot.core.model import Model
from reviewbot.storage.files import locked, parse_stored, write_atomic
from reviewbot.team.plan import EVERYONE

MAX_TEXT = 20_000


class Message(Model):
    """A text or a signal, from an agent or the user."""

    version: int = 1
    id: int
    time: str
    sender: str
    # The recipient is a role, `user` or `all`.
    to: str
    text: str = ""
    signal: str | None = None


class Mail:
    """All messages of one team. Several processes may read and send at once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._known: list[Message] = []

    def all(self) -> list[Message]:
        while (path := self._path(len(self._known) + 1)).exists():
            self._known.append(parse_stored(path.read_bytes(), str(path), Message))
        return list(self._known)

    def inbox(self, name: str) -> list[Message]:
        return [
            message
            for message in self.all()
            if message.to == name or (message.to == EVERYONE and message.sender != name)
        ]

    def outbox(self, name: str) -> list[Message]:
        return [message for message in self.all() if message.sender == name]

    def send(self, sender: str, to: str, text: str = "", signal: str | None = None) -> Message:
        with locked(self._folder / "lock"):
            message = Message(
                id=len(self.all()) + 1,
                time=datetime.now(UTC).isoformat(timespec="milliseconds"),
                sender=sender,
                to=to,
                text=text,
                signal=signal and signal.strip().lower(),
            )
            write_atomic(self._path(message.id), message.model_dump_json(indent=2))
        return message

    def _path(self, number: int) -> Path:
        return self._folder / f"{number:06}.json"
