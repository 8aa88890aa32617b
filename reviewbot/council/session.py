"""A council from start to end: its folder, its trace and its score card."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.report import failures
from reviewbot.council import documents, rules, scorecard
from reviewbot.council.jobs import RESULT, CouncilJob
from reviewbot.council.members import CHAIR, Council, Speaker, seat
from reviewbot.council.question import Briefing, CouncilSetup
from reviewbot.council.rounds import Discussion, task_id
from reviewbot.council.scorecard import Participant, Scorecard
from reviewbot.council.transcript import MemberTurn, Transcript
from reviewbot.engines.program import scratch_folder
from reviewbot.output import wording
from reviewbot.output.formats import json_text
from reviewbot.review.prepare.preview import BYTES_PER_TOKEN
from reviewbot.runner.roster import Roster
from reviewbot.runner.runner import open_run, refuse_nesting
from reviewbot.storage.cache import Cache
from reviewbot.storage.files import write_atomic
from reviewbot.storage.json_file import JsonFile
from reviewbot.storage.places import cache_folder
from reviewbot.storage.run_folder import RunFolder

# Shows a sitting for as long as it lasts.
Watch = Callable[[Discussion, Path], AbstractContextManager[object]]


def _calls(seating: Council) -> tuple[int, int]:
    """When all agree, and at the most, retries aside."""
    members = len(seating.members)
    return 2 * members + 1, 2 * members + 1 + rules.EXTRA_ROUNDS * (members + 1)


def _seat(roster: Roster, minutes: Transcript) -> Council:
    seating = seat(roster, earlier=minutes.engines)
    if (most := _calls(seating)[1]) > roster.settings.max_calls:
        raise ReviewbotError(
            f"this council may take {most} calls, and max_calls is {roster.settings.max_calls}",
            hint="seat fewer members, or raise max_calls in the settings",
        )
    return seating


async def preview(matter: CouncilSetup, roster: Roster) -> dict[str, Any]:
    """Also refuses whatever the council itself would."""
    seating = _seat(roster, Transcript())
    with matter.workdir():
        brief = Briefing(matter)
    fewest, most = _calls(seating)
    prompt = brief.prompt("opinion", label="A", perspective=matter.domain.a)
    return {
        "question": brief.question,
        "scope": brief.scope,
        "domain": matter.domain.name,
        "members": [_sitter(member, matter, Transcript()).model_dump() for member in seating.members],
        "chair": _sitter(seating.chair, matter, Transcript()).model_dump(),
        "calls": fewest,
        "most_calls": most,
        "estimated_tokens": round(fewest * len(prompt.encode()) / BYTES_PER_TOKEN),
        "notes": [*seating.notes, *brief.notes, *brief.gaps],
    }


def new_job(home: Path, matter: CouncilSetup, masked_question: str) -> CouncilJob:
    refuse_nesting(matter.environ)
    return CouncilJob.create(home, matter.order.model_copy(update={"question": masked_question}))


async def run_council(
    job: CouncilJob,
    matter: CouncilSetup,
    roster: Roster,
    watch: Watch | None = None,
    focus: str | None = None,
) -> Scorecard:
    """The caller holds the job. One that has minutes goes on from them, with one more round."""
    started, library = time.monotonic(), matter.config.library
    kept, run_folder = (
        JsonFile(job.private / "minutes.json", Transcript, Transcript, indent=None),
        RunFolder(job.folder),
    )
    minutes = kept.read()
    seating = _seat(roster, minutes)
    runner = open_run(run_folder, roster, matter.masker)
    state = matter.workspace.repo.state if matter.workspace else cache_folder() / "council"

    def keep(member: Speaker, turn: MemberTurn) -> None:
        page = documents.turn_page(turn, member.name, minutes, matter.config)
        write_atomic(job.folder / f"{task_id(member.name, turn.round)}.md", page)
        kept.write(minutes)

    with matter.workdir() as workdir, scratch_folder() as scratch:
        cache = Cache(state, read=matter.order.use_cache and not minutes.turns)
        sitting = Discussion(runner, Briefing(matter), seating, minutes, workdir, scratch, cache, keep)
        job.begin(matter.order.target)
        with watch(sitting, runner.logs) if watch else nullcontext():
            await sitting.hold(focus and matter.masker.mask(focus))
            card = _card(job, sitting, time.monotonic() - started)
            write_atomic(job.folder / f"{RESULT}.md", documents.markdown(card, library))
            write_atomic(job.result, json_text(card.model_dump(mode="json")))
            runner.events.emit(
                "skill_end", verdict=f"{card.grade}, {card.consensus}" if not card.incomplete else card.status
            )
    return card


def _sitter(speaker: Speaker, matter: CouncilSetup, minutes: Transcript) -> Participant:
    turns, first = minutes.of(speaker.label), speaker.seats[0]
    return Participant(
        name=speaker.name,
        label=speaker.label,
        perspective=None if speaker.label == CHAIR else matter.domain.perspective(speaker.label),
        engine=first.engine.name,
        model=first.model,
        emoji=speaker.emoji,
        fallback_from=speaker.fallback_from,
        first_score=turns[0].said.score if turns else None,
        score=minutes.scores.get(speaker.label),
        summary=turns[-1].said.summary if turns else "",
    )


def _card(job: CouncilJob, sitting: Discussion, seconds: float) -> Scorecard:
    brief, minutes, ruled, records = sitting.brief, sitting.minutes, sitting.ruled, sitting.records
    matter, seating, t = brief.matter, sitting.seating, sitting.t
    incomplete = [*failures(records), *brief.gaps]
    engines = {speaker.seats[0].engine.name for speaker in seating.everyone}
    notes = [*seating.notes, *brief.notes]
    notes += [
        f"{record.id}: {'; '.join(wording.setbacks(record, t))}"
        for record in records
        if record.fallback_from and not record.error
    ]
    if len(engines) == 1:
        notes.append(
            t("{engine} filled every seat, so the opinions share its blind spots.", engine=min(engines))
        )
    if cached := sum(record.outcome == "cached" for record in records):
        notes.append(t("{n} answer(s) came from the cache; --no-cache asks again.", n=cached))
    if not ruled and (earlier := job.earlier):
        notes.append(t("The earlier result is in {file}.", file=earlier[-1].with_suffix(".md").name))
    card = Scorecard(
        job=job.id,
        status="incomplete" if incomplete else "complete",
        incomplete=incomplete,
        question=brief.question,
        scope=brief.scope,
        domain=matter.domain.name,
        language=matter.config.language,
        critical_issues=scorecard.critical_issues(minutes, ruled),
        rounds=len(minutes.rounds),
        focused_questions=list(dict.fromkeys(question for asked in minutes.rounds for question in asked)),
        members=[_sitter(member, matter, minutes) for member in seating.members],
        chair=_sitter(seating.chair, matter, minutes),
        single_engine=len(engines) == 1,
        notes=notes + (sitting.cache.warnings if sitting.cache else []),
        tasks=records,
        seconds=round(seconds, 2),
    )
    if ruled:
        card.dimensions = rules.settle(minutes, matter.domain, ruled.dimensions, brief.exists)
        card.score = rules.total(card.dimensions)
        card.grade = rules.grade(card.score)
        card.conclusion, card.agreements = ruled.conclusion, ruled.agreements
        card.disputes = scorecard.disputes(minutes, ruled, card.dimensions, t)
        card.recommendations = ruled.recommendations
        if not any(record.error for record in records):
            disputed = card.disputes or len(minutes.rounds) > 1
            card.consensus = "divergent" if sitting.open_questions else "moderate" if disputed else "strong"
    return card
