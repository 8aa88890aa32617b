"""`--live`: a member's own interactive CLI, in its pane, behind the runner's engine protocol.

The agent can write nothing, so its answer is read off the screen, between markers made for that call.
"""

import asyncio
import re
import uuid
from dataclasses import replace

from reviewbot.council.rounds import Discussion
from reviewbot.engines.base import Answer, Conversation, Engine, EngineError, Fault, Health, Request, Tier
from reviewbot.engines.common import prompt_with_schema
from reviewbot.engines.registry import interactive
from reviewbot.output.panes.multiplexer import PaneError
from reviewbot.output.panes.watch import Pane, Panes

_POLL_SECONDS = 0.3
_IN_PANE = "in its pane"
# The markers are described and not spelled, because the CLI shows its prompt on the same screen.
_SIGNAL = """

The user is watching, and may step in. When your answer is final, print three things: a line with the word \
BEGIN and the code {code}, joined by a hyphen; the JSON object in a fenced code block; and a line with the \
word END and the same code, joined by a hyphen.
"""


def go_live(discussion: Discussion, panes: Panes) -> None:
    discussion.cache = None  # The cache key omits what the user types in a pane.
    for member in discussion.council.members:
        first = member.backends[0]
        engine = LiveEngine(first.engine, member.name, panes, discussion.council.notes)
        member.backends[0] = replace(first, engine=engine)


def marked(screen: str, code: str) -> str | None:
    """The text between the last pair of markers, with the lines that the CLI wrapped joined again."""
    before, end, _ = screen.rpartition(f"END-{code}")
    if not end:
        return None
    _, begin, answer = before.rpartition(f"BEGIN-{code}")
    # Some CLIs number the lines of a code block, each from 1 on.
    number, lines = 1, []
    for line in answer.split("\n") if begin else ():
        if numbered := re.match(rf"\s*{number}(?: |$)" + (r"(?=\s*\{)" if number == 1 else ""), line):
            number, line = number + 1, line[numbered.end() :]
        lines.append(line.strip())
    # The CLIs wrap lines at a space, or within a word after a slash or a hyphen.
    return "".join(line if re.search(r"\S[-/\\]$", line) else f"{line} " for line in lines if line).strip()


class LiveEngine:
    """Asks an engine through its interactive CLI in a pane, and headless if that fails."""

    def __init__(self, engine: Engine, member: str, panes: Panes, notes: list[str]) -> None:
        self.name, self.concurrency = engine.name, engine.concurrency
        self._engine, self._member, self._panes, self._notes = engine, member, panes, notes
        self._headless = False
        self._launches = 0

    def model_for(self, tier: Tier) -> str | None:
        return self._engine.model_for(tier)

    def installed(self) -> bool:
        return self._engine.installed()

    async def health(self) -> Health:
        return await self._engine.health()

    async def close(self) -> None:
        """Does nothing, because the pool closes the wrapped engine."""

    async def ask(self, request: Request) -> Answer:
        pane, conversation = self._panes.pane_of(self._member), request.conversation
        if self._headless or conversation is None:
            return await self._engine.ask(request)
        answer = None
        try:
            if pane is None:
                raise PaneError("it has no pane")
            answer = await self._converse(request, conversation, pane)
            return answer
        except PaneError as error:
            self._headless = True
            self._notes.append(f"{self._member} ran headless: {error}.")
        finally:
            if pane and answer is None:
                pane.follow()
        if conversation.id:
            # The prompt is only a follow-up. This error makes the runner resend the full prompt.
            raise EngineError(Fault.FAILED, "the conversation in its pane has ended")
        return await self._engine.ask(request)

    async def _converse(self, request: Request, conversation: Conversation, pane: Pane) -> Answer:
        multiplexer, code = self._panes.multiplexer, uuid.uuid4().hex[:6]
        prompt = prompt_with_schema(request) + _SIGNAL.format(code=code)
        self._launches += not conversation.id
        folder = conversation.folder / f"live-{self._launches}"
        ended = folder / "ended"
        if not conversation.id:
            await asyncio.to_thread(multiplexer.screen, pane.handle)  # Fail before a paid call.
            folder.mkdir()
            launch = await interactive(self._engine, replace(request, prompt=prompt, schema=None), folder)
            if launch is None:
                raise PaneError(f"{self.name} has no interactive CLI that can be confined")
            pane.run(launch.argv, launch.env, launch.cwd, ended)
        elif not ended.exists():
            (task := folder / "task" / f"{code}.md").write_bytes(prompt.encode())
            line = f"Read all of {task}, to its last line, and carry out that task."
            await asyncio.to_thread(multiplexer.submit, pane.handle, line)
        request.activity("live in its pane")
        while True:
            over = ended.exists()
            answer = marked(await asyncio.to_thread(multiplexer.screen, pane.handle), code)
            if answer:
                request.log(f"{answer}\n")
                conversation.id = _IN_PANE
                return Answer(answer)
            if answer is not None:
                raise PaneError("its answer did not fit on the screen")
            if over:
                raise PaneError("its CLI was closed before it answered")
            request.log("")  # This resets the silence timeout, as the user may be thinking.
            await asyncio.sleep(_POLL_SECONDS)
