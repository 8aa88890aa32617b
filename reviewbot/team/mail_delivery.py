"""Carries messages between the team's mail and two folders in an agent's copy, which needs no shell."""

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

ROUND_SECONDS = 0.1
MAX_SENT = 200


class _Letter(Lenient):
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
class Courier:
    """Serves one turn of one agent."""

    team: Team
    role: str
    masker: Masker
    # What the agent asked to be woken by.
    wait: str | None = None
    undelivered: list[str] = field(default_factory=list)
    _delivered: int = 0

    @asynccontextmanager
    async def serving(self, folder: Path) -> AsyncIterator[None]:
        async def rounds() -> None:
            while True:
                await asyncio.sleep(ROUND_SECONDS)
                self._round(folder, last=False)

        self._round(folder, last=False)
        task = asyncio.create_task(rounds())
        try:
            yield
        finally:
            task.cancel()
        self._round(folder, last=True)

    def start_over(self, folder: Path) -> None:
        """What a failed attempt sent stays sent, but the next attempt has not asked to wait."""
        self._round(folder, last=True)
        self.wait = None

    def _round(self, folder: Path, *, last: bool) -> None:
        try:
            with _opened(folder, EXCHANGE) as exchange:
                with _opened(folder, f"{EXCHANGE}/outbox") as outbox:
                    self._fetch(outbox, last)
                with _opened(folder, f"{EXCHANGE}/inbox") as inbox:
                    self._deliver(exchange, inbox)
        except OSError as error:
            if last:
                self.undelivered.append(f"its mail folders could not be used: {error.strerror}")

    def _fetch(self, outbox: int, last: bool) -> None:
        with os.scandir(outbox) as listing:
            files = [(item.stat(follow_symlinks=False), item.name) for item in listing]
        letters = [(it.st_mtime_ns, name) for it, name in files if stat.S_ISREG(it.st_mode)]
        for _, name in sorted(letter for letter in letters if letter[1].endswith(".json")):
            with os.fdopen(
                os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=outbox), "rb"
            ) as file:
                data = file.read(MAX_TEXT * 10)
            try:
                problem = self._post(_Letter.model_validate_json(decode(data)))
            except ValidationError as error:
                if not last and error.errors()[0]["type"] == "json_invalid":
                    return  # It may be half written, and later ones must not overtake it.
                problem = explain(error)
            if problem:
                self.undelivered.append(one_line(self.masker.mask(f"message {name}: {problem}"), 200))
            os.unlink(name, dir_fd=outbox)

    def _post(self, letter: _Letter) -> str | None:
        """Returns why it was not delivered."""
        mask, mail = self.masker.mask, self.team.mail
        sent = mail.outbox(self.role)
        self.wait = mask(letter.wait) if letter.wait else self.wait
        content = (letter.to, mask(letter.text), letter.signal and mask(letter.signal))
        # Read now, as an agent may have been spawned during this turn.
        if letter.to not in (*self.team.read().plan.roles, USER, EVERYONE):
            return f"nobody is called {letter.to}"
        if len(sent) >= MAX_SENT:
            return f"an agent may send {MAX_SENT} messages"
        # An agent that is started again after a crash says the same again. A reply may repeat itself.
        heard = max((it.id for it in mail.inbox(self.role)), default=0)
        if any(content[1:]) and content not in [(it.to, it.text, it.signal) for it in sent if it.id > heard]:
            mail.send(self.role, *content)
        return None

    def _deliver(self, exchange: int, inbox: int) -> None:
        for message in self.team.mail.inbox(self.role)[self._delivered :]:
            name, masked = f"{message.id:06}.json", {"text": self.masker.mask(message.text)}
            with suppress(FileNotFoundError):
                os.unlink(name, dir_fd=exchange)
            with os.fdopen(
                os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644, dir_fd=exchange), "wb"
            ) as file:
                file.write(message.model_copy(update=masked).model_dump_json(indent=2).encode())
            os.rename(name, name, src_dir_fd=exchange, dst_dir_fd=inbox)
            self._delivered += 1


@contextmanager
def _opened(folder: Path, path: str) -> Iterator[int]:
    """Makes and opens a folder. The agent is running, and may swap any part of the path for a symlink."""
    flags = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
    with ExitStack() as held:
        held.callback(os.close, handle := os.open(folder, flags))
        for name in path.split("/"):
            with suppress(FileExistsError):
                os.mkdir(name, dir_fd=handle)
            held.callback(os.close, handle := os.open(name, flags, dir_fd=handle))
        yield handle
