"""The three stages: opinions, rebuttals for as long as the rules ask, and the chair."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from reviewbot.core.findings import is_concrete
from reviewbot.core.model import digest
from reviewbot.core.report import CACHED, TaskRecord
from reviewbot.core.text import one_line, show_json
from reviewbot.council import rules
from reviewbot.council.members import CHAIR, Council, Speaker
from reviewbot.council.question import Briefing
from reviewbot.council.replies import Conclusion, ConclusionWithTradeoffs, OpinionReply, RebuttalReply
from reviewbot.council.transcript import MemberTurn, Transcript
from reviewbot.engines.base import Conversation
from reviewbot.output.phrases import Phrases, phrases_for
from reviewbot.runner.cached_call import cached_call
from reviewbot.runner.pool import Backend
from reviewbot.runner.replies import R
from reviewbot.runner.runner import Runner, Task
from reviewbot.storage.cache import Cache


def task_id(name: str, round: int) -> str:
    return f"{CHAIR}-{round}" if name == CHAIR else f"{name}-rebuttal-{round}" if round else f"{name}-opinion"


def speaker_of(task: str) -> str:
    if task.endswith("-opinion"):
        return task.removesuffix("-opinion")
    name, rebuttal, _ = task.rpartition("-rebuttal-")
    return name if rebuttal else CHAIR


@dataclass
class Discussion:
    """Asks the members and the chair in turn, and adds what they say to the transcript."""

    runner: Runner
    briefing: Briefing
    council: Council
    transcript: Transcript
    workdir: Path
    # The folder in which engines keep their conversations.
    scratch: Path
    # None where answers are not to be remembered.
    cache: Cache | None
    # This is called to save each member's turn as soon as it ends.
    keep: Callable[[Speaker, MemberTurn], None]
    conclusion: Conclusion | None = None
    records: list[TaskRecord] = field(default_factory=list)
    _failed: set[str] = field(default_factory=set)
    _conversations: dict[str, Conversation] = field(default_factory=dict)

    @cached_property
    def t(self) -> Phrases:
        config = self.briefing.setup.config
        return phrases_for(config.language, config.library)

    @property
    def open_questions(self) -> list[str]:
        asked = self.conclusion.next_question if self.conclusion else None
        by_rule = [reason.question for reason in rules.still_open(self.transcript, self.t)]
        return by_rule + ([one_line(asked, 1000)] if asked and is_concrete(asked) else [])

    async def run(self, focus: str | None = None) -> None:
        """Continues from the transcript. `focus` is the user's own question for the next round."""
        if silent := [member for member in self.council.members if not self.transcript.of(member.label)]:
            self.runner.events.emit("council_stage", text="Opinions")
            await asyncio.gather(*map(self._ask_opinion, silent))
            if self.transcript.rounds:
                # A follow-up would leave out the rounds that these members missed.
                self._conversations.clear()
        if not self.transcript.turns:
            return
        if focus or len(self.transcript.scores) > 1:
            await self._round([focus] if focus else self.open_questions if self.transcript.rounds else [])
        while True:
            # The chair is only paid for once the rules ask for no further round.
            if not (self.open_questions and self._may_continue):
                await self._conclude()
                if not (self.open_questions and self._may_continue):
                    return
            await self._round(self.open_questions)

    @property
    def _may_continue(self) -> bool:
        return not self._failed and len(self.transcript.rounds) <= rules.EXTRA_ROUNDS

    async def _ask_opinion(self, member: Speaker) -> None:
        prompt = self.briefing.prompt("opinion", **self._role_values(member))
        if opinion := await self._ask(member, "opinion", prompt, OpinionReply):
            self._record_turn(member, 0, RebuttalReply.model_validate(opinion.model_dump()))

    async def _round(self, focus: list[str]) -> None:
        self.conclusion = None
        self.transcript.rounds.append(focus)
        number = len(self.transcript.rounds)
        self.runner.events.emit("council_stage", text=f"Rebuttals, round {number}")
        # The transcript is read before anyone answers, so that a quick member does not sway a slow one.
        everything, news = self._transcript_json(), self._transcript_json(since=number - 1)

        async def rebut(member: Speaker) -> None:
            values = {**self._role_values(member), "round": number, "focus": focus}
            prompt = self.briefing.prompt("rebuttal", resumed=False, minutes=everything, **values)
            follow_up = self.briefing.prompt("rebuttal", resumed=True, minutes=news, **values)
            if said := await self._ask(member, "rebuttal", prompt, RebuttalReply, follow_up):
                self._record_turn(member, number, said)

        await asyncio.gather(
            *(rebut(member) for member in self.council.members if member.label not in self._failed)
        )

    async def _conclude(self) -> None:
        self.runner.events.emit("council_stage", text="The chair concludes")
        domain = self.briefing.setup.domain
        prompt = self.briefing.prompt(
            CHAIR,
            minutes=self._transcript_json(),
            focus=self.transcript.focused_questions,
            gap=rules.GAP,
            contested=rules.contested(self.transcript, domain),
            open=self.open_questions,
            may_continue=self._may_continue,
        )
        reply = ConclusionWithTradeoffs if domain.tradeoffs else Conclusion
        self.conclusion = await self._ask(self.council.chair, CHAIR, prompt, reply)

    def _role_values(self, member: Speaker) -> dict[str, object]:
        return {"label": member.label, "perspective": self.briefing.setup.domain.perspective(member.label)}

    def _transcript_json(self, since: int = 0) -> str:
        return show_json(self.transcript.for_prompt(self.briefing.exists, since))

    def _record_turn(self, member: Speaker, round: int, said: RebuttalReply) -> None:
        backend = member.backends[0]
        turn = MemberTurn(
            label=member.label,
            round=round,
            engine=backend.engine.name,
            model=backend.model,
            fallback_from=member.fallback_from,
            said=said,
        )
        self.transcript.turns.append(turn)
        # The order is fixed, so that the next prompt does not depend on who was quicker.
        self.transcript.turns.sort(key=lambda turn: (turn.round, turn.label))
        self.keep(member, turn)
        score = self.transcript.scores[member.label]
        self.runner.events.emit(
            "council_said", task=task_id(member.name, round), score=score, text=said.summary
        )

    async def _ask(
        self, speaker: Speaker, role: str, prompt: str, reply: type[R], follow_up: str | None = None
    ) -> R | None:
        name = task_id(speaker.name, 0 if role == "opinion" else len(self.transcript.rounds))
        conversation = None if role == CHAIR else self._conversation(speaker, name)
        task = Task(
            name,
            role,
            prompt,
            reply,
            speaker.backends,
            self.workdir,
            conversation=conversation,
            follow_up=follow_up,
            premasked=True,
        )
        outcome = await cached_call(self.runner, self.cache, task, lambda backend: self._key(backend, prompt))
        self.records.append(record := outcome.record)
        if record.outcome == CACHED:
            self._conversations.pop(speaker.label, None)  # The engine's conversation lacks this turn.
        if outcome.reply is None:
            self._failed.add(speaker.label)
            return None
        if record.fallback_from:
            # The fallback is asked first from now on, so that nobody waits twice for a silent engine.
            speaker.fallback_from = speaker.fallback_from or record.fallback_from
            speaker.backends.sort(
                key=lambda backend: (backend.engine.name, backend.model) != (record.engine, record.model)
            )
            self._conversations.pop(speaker.label, None)
        return outcome.reply

    def _conversation(self, speaker: Speaker, task: str) -> Conversation:
        if speaker.label not in self._conversations:
            (folder := self.scratch / task).mkdir()
            self._conversations[speaker.label] = Conversation(folder)
        return self._conversations[speaker.label]

    def _key(self, backend: Backend, prompt: str) -> str:
        return digest("council", backend.identity, self.briefing.setup.tree, prompt)
