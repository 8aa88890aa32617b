"""A council from start to end: its folder, its trace and its score card."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.report import caveats, estimate_tokens, failures
from reviewbot.council import documents, rules, scorecard
from reviewbot.council.jobs import RESULT, CouncilJob
from reviewbot.council.members import CHAIR, Council, Speaker, choose_council
from reviewbot.council.question import Briefing, CouncilSetup
from reviewbot.council.rounds import Discussion, task_id
from reviewbot.council.scorecard import Participant, Scorecard
from reviewbot.council.transcript import MemberTurn, Transcript
from reviewbot.engines.program import scratch_folder
from reviewbot.output import wording
from reviewbot.output.formats import json_text
from reviewbot.runner.pool import EnginePool
from reviewbot.runner.runner import open_run, refuse_nesting
from reviewbot.storage.cache import Cache
from reviewbot.storage.files import write_atomic
from reviewbot.storage.json_file import JsonFile
from reviewbot.storage.places import cache_folder
from reviewbot.storage.run_folder import RunFolder

# Shows a discussion for as long as it lasts.
Watch = Callable[[Discussion], AbstractContextManager[object]]


def _calls(council: Council) -> tuple[int, int]:
    """The number of calls if all members agree, and the most that there can be, without retries."""
    members = len(council.members)
    return 2 * members + 1, 2 * members + 1 + rules.EXTRA_ROUNDS * (members + 1)


def _choose_within_budget(pool: EnginePool, transcript: Transcript) -> Council:
    council = choose_council(pool, earlier=transcript.engines)
    if (most := _calls(council)[1]) > pool.settings.max_calls:
        raise ReviewbotError(
            f"this council may take {most} calls, and max_calls is {pool.settings.max_calls}",
            hint="seat fewer members, or raise max_calls in the settings",
        )
    return council


async def preview(setup: CouncilSetup, pool: EnginePool) -> dict[str, Any]:
    """What `--dry-run` shows. It raises the same errors as a real council would before its first call."""
    council = _choose_within_budget(pool, Transcript())
    with setup.workdir():
        briefing = Briefing(setup)
    fewest, most = _calls(council)
    prompt = briefing.prompt("opinion", label="A", perspective=setup.domain.a)
    return {
        "question": briefing.question,
        "scope": briefing.scope,
        "domain": setup.domain.name,
        "members": [_participant(member, setup, Transcript()).model_dump() for member in council.members],
        "chair": _participant(council.chair, setup, Transcript()).model_dump(),
        "calls": fewest,
        "most_calls": most,
        "estimated_tokens": estimate_tokens(fewest * len(prompt.encode())),
        "notes": [*council.notes, *briefing.notes, *briefing.gaps],
    }


async def new_job(home: Path, setup: CouncilSetup, pool: EnginePool) -> CouncilJob:
    masked_question = (await preview(setup, pool))["question"]
    refuse_nesting(pool.environ)
    return CouncilJob.create(home, setup.request.model_copy(update={"question": masked_question}))


async def run_council(
    job: CouncilJob,
    setup: CouncilSetup,
    pool: EnginePool,
    watch: Watch = nullcontext,
    focus: str | None = None,
) -> Scorecard:
    """Runs a council, or one more round of a job that has a transcript. The caller holds the job's lock."""
    started, library = time.monotonic(), setup.config.library
    kept = JsonFile(job.private / "minutes.json", Transcript, Transcript, indent=None)
    transcript = kept.read()
    council = _choose_within_budget(pool, transcript)
    runner = open_run(RunFolder(job.folder), pool, setup.masker)
    state = setup.workspace.repo.state if setup.workspace else cache_folder() / "council"

    def keep(member: Speaker, turn: MemberTurn) -> None:
        page = documents.turn_page(turn, member.name, transcript, setup.config)
        write_atomic(job.folder / f"{task_id(member.name, turn.round)}.md", page)
        kept.write(transcript)

    with setup.workdir() as workdir, scratch_folder() as scratch:
        cache = Cache(state, read=setup.request.use_cache and not transcript.turns)
        discussion = Discussion(runner, Briefing(setup), council, transcript, workdir, scratch, cache, keep)
        job.begin(setup.request.target)
        with watch(discussion):
            await discussion.run(focus and setup.masker.mask(focus))
            card = _card(job, discussion, time.monotonic() - started)
            write_atomic(job.folder / f"{RESULT}.md", documents.markdown(card, library))
            write_atomic(job.result, json_text(card.model_dump(mode="json")))
            verdict = card.status if card.incomplete else f"{card.grade}, {card.consensus}"
            runner.events.emit("skill_end", verdict=verdict)
    return card


def _participant(speaker: Speaker, setup: CouncilSetup, transcript: Transcript) -> Participant:
    turns, first = transcript.of(speaker.label), speaker.backends[0]
    return Participant(
        name=speaker.name,
        label=speaker.label,
        perspective=None if speaker.label == CHAIR else setup.domain.perspective(speaker.label),
        engine=first.engine.name,
        model=first.model,
        emoji=speaker.emoji,
        fallback_from=speaker.fallback_from,
        first_score=turns[0].said.score if turns else None,
        score=transcript.scores.get(speaker.label),
        summary=turns[-1].said.summary if turns else "",
    )


def _card(job: CouncilJob, discussion: Discussion, seconds: float) -> Scorecard:
    briefing, transcript = discussion.briefing, discussion.transcript
    conclusion, records = discussion.conclusion, discussion.records
    setup, council, t = briefing.setup, discussion.council, discussion.t
    incomplete = [*failures(records), *briefing.gaps]
    engines = {speaker.backends[0].engine.name for speaker in council.everyone}
    notes = [*council.notes, *briefing.notes, *caveats(records)]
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
    if not conclusion and (earlier := job.earlier):
        notes.append(t("The earlier result is in {file}.", file=earlier[-1].with_suffix(".md").name))
    card = Scorecard(
        job=job.id,
        status="incomplete" if incomplete else "complete",
        incomplete=incomplete,
        question=briefing.question,
        scope=briefing.scope,
        domain=setup.domain.name,
        language=setup.config.language,
        critical_issues=scorecard.critical_issues(transcript, conclusion),
        rounds=len(transcript.rounds),
        focused_questions=transcript.focused_questions,
        members=[_participant(member, setup, transcript) for member in council.members],
        chair=_participant(council.chair, setup, transcript),
        single_engine=len(engines) == 1,
        notes=notes + (discussion.cache.warnings if discussion.cache else []),
        tasks=records,
        seconds=round(seconds, 2),
    )
    if conclusion:
        card.dimensions = rules.settle(transcript, setup.domain, conclusion.dimensions, briefing.exists)
        card.score = rules.total(card.dimensions)
        card.grade = rules.grade(card.score)
        card.conclusion, card.agreements = conclusion.conclusion, conclusion.agreements
        card.disputes = scorecard.disputes(transcript, conclusion, card.dimensions, t)
        card.recommendations = conclusion.recommendations
        if not any(record.error for record in records):
            disputed = card.disputes or len(transcript.rounds) > 1
            card.consensus = (
                "divergent" if discussion.open_questions else "moderate" if disputed else "strong"
            )
    return card
