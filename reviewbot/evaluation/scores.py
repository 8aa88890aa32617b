"""From marked findings to figures with 95% intervals."""

import math
import random
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import quantiles

from reviewbot.evaluation.results import BASELINE, REVIEWBOT, CaseResult, ContestantScore, Figure

RESAMPLES = 2_000
# Resampling fewer cases gives intervals that look far surer than they are.
FEWEST_CASES = 5
_Z = 1.96

Tally = Counter[str]
Measure = Callable[[Tally], float | None]


def _ratio(part: str, whole: str, unit: int = 1) -> Measure:
    return lambda tally: tally[part] / tally[whole] / unit if tally[whole] else None


_precision, _recall = _ratio("right", "findings"), _ratio("found", "defects")


def _f1(tally: Tally) -> float | None:
    precision, recall = _precision(tally) or 0, _recall(tally)
    return recall and 2 * precision * recall / (precision + recall)


MEASURES: dict[str, Measure] = {
    "recall": _recall,
    "precision": _precision,
    "f1": _f1,
    "blocking_precision": _ratio("blocking_right", "blocking"),
    "tokens_per_case": _ratio("tokens", "cases"),
    "seconds_per_case": _ratio("milliseconds", "cases", 1000),
}


def score(cases: Sequence[CaseResult], name: str) -> ContestantScore:
    tallies = [_tally(case, name) for case in cases]
    total, samples = _total(tallies), _resampled(tallies)
    figures = {key: _figure(measure(total), list(map(measure, samples))) for key, measure in MEASURES.items()}
    figures["false_block_rate"] = wilson(total["false_blocks"], total["clean"])
    return ContestantScore(counts=dict(total), figures=figures)


def difference(cases: Sequence[CaseResult]) -> dict[str, Figure]:
    """reviewbot's figures less the baseline's. Each resample draws the same cases for both."""
    sides = [[_tally(case, name) for case in cases] for name in (REVIEWBOT, BASELINE)]
    pairs = list(zip(*([_total(side), *_resampled(side)] for side in sides), strict=True))

    def gap(measure: Measure) -> Figure:
        values = ((measure(ours), measure(theirs)) for ours, theirs in pairs)
        whole, *samples = (None if a is None or b is None else a - b for a, b in values)
        return _figure(whole, samples)

    return {key: gap(measure) for key, measure in MEASURES.items()}


def wilson(hits: int, trials: int) -> Figure:
    if not trials:
        return Figure(value=None)
    centre = hits + _Z**2 / 2
    spread = _Z * math.sqrt(hits * (trials - hits) / trials + _Z**2 / 4)
    low, high = (abs(round(bound / (trials + _Z**2), 4)) for bound in (centre - spread, centre + spread))
    return Figure(value=round(hits / trials, 4), low=low, high=high)


def _tally(case: CaseResult, name: str) -> Tally:
    entry = case.contestants[name]
    blocking = [marked for marked in entry.findings if marked.finding.blocking]
    return Counter(
        cases=1,
        defects=case.defects,
        found=case.defects - len(entry.missed),
        findings=len(entry.findings),
        right=sum(marked.right for marked in entry.findings),
        blocking=len(blocking),
        blocking_right=sum(marked.right for marked in blocking),
        clean=int(not case.defects),
        false_blocks=int(not case.defects and any(not marked.right for marked in blocking)),
        tokens=entry.tokens,
        milliseconds=round(entry.seconds * 1000),
    )


def _total(tallies: Sequence[Tally]) -> Tally:
    return Counter({key: sum(tally[key] for tally in tallies) for first in tallies[:1] for key in first})


def _resampled(tallies: Sequence[Tally]) -> list[Tally]:
    """Whole cases are drawn, because the findings of one case are not independent."""
    chance, count = random.Random(0), RESAMPLES if len(tallies) >= FEWEST_CASES else 0
    return [_total(chance.choices(tallies, k=len(tallies))) for _ in range(count)]


def _figure(value: float | None, samples: Sequence[float | None]) -> Figure:
    if value is None:
        return Figure(value=None)
    defined = [round(sample, 4) for sample in samples if sample is not None]
    # Where every sample agrees, as on a few findings that were all right, the interval would claim certainty.
    if len(set(defined)) < 2:
        return Figure(value=round(value, 4))
    low, *_, high = quantiles(defined, n=40, method="inclusive")
    return Figure(value=round(value, 4), low=round(low, 4), high=round(high, 4))
