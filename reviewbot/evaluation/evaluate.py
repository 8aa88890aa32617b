"""An evaluation from start to end: reviewbot and the baseline review each case, and are scored."""

from collections.abc import Mapping

from reviewbot.config.load import Config, load
from reviewbot.core.errors import IncompleteError, ReviewbotError
from reviewbot.core.settings import RULES
from reviewbot.evaluation import matching, scores
from reviewbot.evaluation.case_runner import CaseRunner, EvalOptions
from reviewbot.evaluation.cases import BASELINE, REVIEWBOT, Suite
from reviewbot.evaluation.recall import SharedCalls
from reviewbot.evaluation.results import (
    Evaluation,
)
from reviewbot.evaluation.stage import Sources, home
from reviewbot.masking.scanner import Scanner
from reviewbot.output import wording
from reviewbot.runner.pool import Backend, engines
from reviewbot.runner.runner import refuse_nesting
from reviewbot.storage.cache import Cache


async def evaluate(
    suite: Suite, options: EvalOptions, config: Config, sources: Sources, environ: Mapping[str, str]
) -> Evaluation:
    scanner = Scanner()
    judge = RULES if (options.judge or "").lower() == "location" else options.judge
    judging = load(None, environ, {**options.flags, "engine": [judge or RULES]})
    async with engines(config, environ) as pool, engines(judging, environ) as named:
        if not pool.choices and not pool.rules_only:
            raise IncompleteError(
                "no model is usable",
                hint="`reviewbot doctor` says how to get one; `--engine rules` needs none",
            )
        judges = named if judge else pool
        if (pool.choices or judges.choices) and not options.dry:
            refuse_nesting(environ)
        if not judges.choices and any(case.golden or case.peers or case.traced for case in suite.cases):
            raise ReviewbotError(
                "these cases have no labels on lines, so only a model can match or trace their findings",
                hint="name an engine with --judge",
            )
        calls = SharedCalls(Cache(home(), read=options.use_cache), dry=options.dry)
        todays = config if options.current_settings or not suite.from_own_past else None
        case_runner = CaseRunner(pool, judges, options, todays, sources, calls, scanner)
        results = await case_runner.run(suite.cases)
    scored = [result for result in results if result.status == "scored"]
    names = [REVIEWBOT, BASELINE] if case_runner.with_baseline else [REVIEWBOT]
    peers = sorted({name for case in suite.cases for name in case.peers})
    return Evaluation(
        suite=suite.name,
        engines=[_name(backend) for backend in pool.backends("", "strong")] or [RULES],
        matching="engine" if judges.choices else "location",
        judge=next(map(_name, judges.backends(matching.ROLE, "strong")), None),
        scores={name: scores.score(scored, name) for name in names},
        difference=scores.difference(scored) if case_runner.with_baseline else {},
        ratios=scores.ratios(scored) if case_runner.with_baseline else {},
        peers={name: scores.score(scored, name) for name in peers},
        roles=scores.roles(scored),
        calls_made=calls.made,
        calls_recalled=calls.recalled,
        notes=[*suite.notes, *calls.cache.warnings],
        cases=results,
    )


def _name(backend: Backend) -> str:
    return wording.engine(backend.engine.name, backend.model)
