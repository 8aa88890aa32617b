"""Gives an agent an inbox and an outbox folder, so that it can exchange messages without a shell."""

import asyncio
import os
import stat
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, ValidationError, model_validator

from reviewbot.core.findings import AnyCase, Lenient
from reviewbot.core.model import explain
from reviewbot.core.text import decode, one_line
from reviewbot.git.masked_copy import EXCHANGE
from reviewbot.masking.masker import Masker
from reviewbot.team.mail import MAX_TEXT
from reviewbot.team.plan import EVERYONE, USER
from reviewbot.team.state import Team

_SYNC_SECONDS = 0.1
MAX_SENT = 200
_MAX_FILE_BYTES = MAX_TEXT * 10


class _OutboxFile(Lenient):
    """A JSON file that an agent has written into its outbox."""

    to: Annotated[str, AnyCase] = EVERYONE
    text: str = Field("", max_length=MAX_TEXT)
    signal: Annotated[str | None, AnyCase] = Field(None, max_length=100)
    wait: Annotated[str | None, AnyCase] = Field(None, max_length=100)

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.text or self.signal or self.wait):
            raise ValueError("it has no text, signal or wait")
        return self


@dataclass
class MailDelivery:
    """Moves messages between the team's mail and one agent's folders, for one turn."""

    team: Team
    role: str
    masker: Masker
    # The signal or role that the agent has asked to wait for.
    wait: str | None = None
    undelivered: list[str] = field(default_factory=list)
    _delivered: int = 0

    @asynccontextmanager
    async def serving(self, folder: Path) -> AsyncIterator[None]:
        async def keep_syncing() -> None:
            while True:
                await asyncio.sleep(_SYNC_SECONDS)
                self._sync(folder, last=False)

        self._sync(folder, last=False)
        task = asyncio.create_task(keep_syncing())
        try:
            yield
        finally:
            task.cancel()
        self._sync(folder, last=True)

    def before_retry(self, folder: Path) -> None:
        """Sends a failed attempt's last messages, and forgets its request to wait."""
        self._sync(folder, last=True)
        self.wait = None

    def _sync(self, folder: Path, *, last: bool) -> None:
        try:
            with _open_folder(folder, EXCHANGE) as exchange:
                with _open_folder(folder, f"{EXCHANGE}/outbox") as outbox:
                    self._send_outbox(outbox, last)
                with _open_folder(folder, f"{EXCHANGE}/inbox") as inbox:
                    self._fill_inbox(exchange, inbox)
        except OSError as error:
            if last:
                self.undelivered.append(f"its mail folders could not be used: {error.strerror}")

    def _send_outbox(self, outbox: int, last: bool) -> None:
        with os.scandir(outbox) as listing:
            files = [(item.stat(follow_symlinks=False), item.name) for item in listing]
        regular = [(info.st_mtime_ns, name) for info, name in files if stat.S_ISREG(info.st_mode)]
        for name in (name for _, name in sorted(regular) if name.endswith(".json")):
            handle = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=outbox)
            with os.fdopen(handle, "rb") as file:
                data = file.read(_MAX_FILE_BYTES)
            try:
                problem = self._post(_OutboxFile.model_validate_json(decode(data)))
            except ValidationError as error:
                if not last and error.errors()[0]["type"] == "json_invalid":
                    return  # The file may be half written, and later messages must not overtake it.
                problem = explain(error)
            if problem:
                self.undelivered.append(one_line(self.masker.mask(f"message {name}: {problem}"), 200))
            os.unlink(name, dir_fd=outbox)

    def _post(self, outgoing: _OutboxFile) -> str | None:
        """Sends the message, or returns why it cannot be sent."""
        mask, mail = self.masker.mask, self.team.mail
        sent = mail.outbox(self.role)
        self.wait = mask(outgoing.wait) if outgoing.wait else self.wait
        content = (outgoing.to, mask(outgoing.text), outgoing.signal and mask(outgoing.signal))
        # The roles are read again, because an agent may have been spawned during this turn.
        if outgoing.to not in (*self.team.read().plan.roles, USER, EVERYONE):
            return f"nobody is called {outgoing.to}"
        if len(sent) >= MAX_SENT:
            return f"an agent may send {MAX_SENT} messages"
        # An agent that restarts after a crash repeats its messages. A repeat is dropped, unless the agent
        # has received something since.
        last_received = max((message.id for message in mail.inbox(self.role)), default=0)
        if any(content[1:]) and content not in [
            (message.to, message.text, message.signal) for message in sent if message.id > last_received
        ]:
            mail.send(self.role, *content)
        return None

    def _fill_inbox(self, exchange: int, inbox: int) -> None:
        for message in self.team.mail.inbox(self.role)[self._delivered :]:
            name, masked = f"{message.id:06}.json", {"text": self.masker.mask(message.text)}
            with suppress(FileNotFoundError):
                os.unlink(name, dir_fd=exchange)
            handle = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644, dir_fd=exchange)
            with os.fdopen(handle, "wb") as file:
                file.write(message.model_copy(update=masked).model_dump_json(indent=2).encode())
            os.rename(name, name, src_dir_fd=exchange, dst_dir_fd=inbox)
            self._delivered += 1


@contextmanager
def _open_folder(folder: Path, path: str) -> Iterator[int]:
    """Makes and opens a folder without following symlinks, which the running agent could swap in."""
    flags = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
    with ExitStack() as held:
        held.callback(os.close, handle := os.open(folder, flags))
        for name in path.split("/"):
            with suppress(FileExistsError):
                os.mkdir(name, dir_fd=handle)
            held.callback(os.close, handle := os.open(name, flags, dir_fd=handle))
        yield handle
