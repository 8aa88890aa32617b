"""An evaluation from start to end."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from reviewbot.config.load import Config, load
from reviewbot.core.errors import IncompleteError
from reviewbot.core.settings import RULES
from reviewbot.evaluation import matching, scores
from reviewbot.evaluation.cases import Suite
from reviewbot.evaluation.recall import SharedCalls
from reviewbot.evaluation.results import BASELINE, REVIEWBOT, Evaluation
from reviewbot.evaluation.stage import Sources, home
from reviewbot.evaluation.trial import CaseRunner
from reviewbot.masking.scanner import Scanner
from reviewbot.output import wording
from reviewbot.runner.roster import Seat, engines
from reviewbot.runner.runner import refuse_nesting
from reviewbot.storage.cache import Cache


@dataclass(frozen=True)
class EvalOptions:
    """The flags of `reviewbot eval`."""

    # The settings that were given on the command line.
    flags: dict[str, Any]
    # An engine, `location`, or None for the reviewers' first engine.
    judge: str | None
    baseline: bool
    # Review each case with the `.harness` of its base commit, not today's.
    settings_of_the_time: bool
    jobs: int
    use_cache: bool
    dry: bool


async def evaluate(
    suite: Suite, options: EvalOptions, config: Config, sources: Sources, environ: Mapping[str, str]
) -> Evaluation:
    scanner = Scanner()
    judge = RULES if (options.judge or "").lower() == "location" else options.judge
    judging = load(None, environ, {**options.flags, "engine": [judge or RULES]})
    async with engines(config, environ) as roster, engines(judging, environ) as named:
        if not roster.choices and not roster.rules_only:
            raise IncompleteError(
                "no model is usable",
                hint="`reviewbot doctor` says how to get one; `--engine rules` needs none",
            )
        judges = named if judge else roster
        if (roster.choices or judges.choices) and not options.dry:
            refuse_nesting(environ)
        calls = SharedCalls(Cache(home(), read=options.use_cache), dry=options.dry)
        case_runner = CaseRunner(
            roster=roster,
            judges=judges,
            with_baseline=options.baseline and bool(roster.choices),
            configure=lambda old: (
                load(old, environ, options.flags) if options.settings_of_the_time else config
            ),
            sources=sources,
            calls=calls,
            scanner=scanner,
            environ=environ,
        )
        results = await case_runner.run(suite.cases, options.jobs)
    scored = [result for result in results if result.status == "scored"]
    names = [REVIEWBOT, BASELINE] if case_runner.with_baseline else [REVIEWBOT]
    return Evaluation(
        suite=suite.name,
        engines=[_name(seat) for seat in roster.seats("", "strong")] or [RULES],
        matching="engine" if judges.choices else "location",
        judge=next(map(_name, judges.seats(matching.ROLE, "strong")), None),
        scores={name: scores.score(scored, name) for name in names},
        difference=scores.difference(scored) if case_runner.with_baseline else {},
        calls_made=calls.made,
        calls_recalled=calls.recalled,
        notes=[*suite.notes, *calls.cache.warnings],
        cases=results,
    )


def _name(seat: Seat) -> str:
    return wording.engine(seat.engine.name, seat.model)
