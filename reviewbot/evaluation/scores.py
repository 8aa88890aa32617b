"""From marked findings to figures with 95% intervals."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from statistics import quantiles

from reviewbot.core.findings import Tier
from reviewbot.evaluation.cases import BASELINE, REVIEWBOT
from reviewbot.evaluation.results import VIEWS, CaseResult, ContestantScore, Figure, RoleScore, View

RESAMPLES = 2_000
# Resampling fewer cases gives intervals that look far surer than they are.
FEWEST_CASES = 5
_Z = 1.96

Tally = Counter[str]
Measure = Callable[[Tally], float | None]


def _ratio(part: str, whole: str, unit: int = 1) -> Measure:
    return lambda tally: tally[part] / tally[whole] / unit if tally[whole] else None


# What the names of each view's counts and figures start with.
PREFIXES: dict[View, str] = {"shown": "shown_", "blocking": "blocking_", "all": ""}


def _accuracy(prefix: str) -> dict[str, Measure]:
    recall = _ratio(f"{prefix}found", "defects")

    def precision(tally: Tally) -> float | None:
        counted = tally[f"{prefix}right"] + tally[f"{prefix}false_alarms"]
        return tally[f"{prefix}right"] / counted if counted else None

    def f1(tally: Tally) -> float | None:
        right, found = precision(tally) or 0, recall(tally)
        return found and 2 * right * found / (right + found)

    return {f"{prefix}recall": recall, f"{prefix}precision": precision, f"{prefix}f1": f1}


_COSTS: dict[str, Measure] = {
    "verdict_seconds_per_case": _ratio("verdict_milliseconds", "cases", 1000),
    "reply_bytes_per_case": _ratio("reply_bytes", "cases"),
    "tokens_per_case": _ratio("tokens", "cases"),
    "seconds_per_case": _ratio("milliseconds", "cases", 1000),
}
# The groups of findings whose later fixes are counted, with the tiers that each holds.
TRACED: dict[str, tuple[Tier, ...]] = {tier: (tier,) for tier in VIEWS["all"]}
TRACED |= {"shown": VIEWS["shown"], "all": VIEWS["all"]}
_FATES: dict[str, Measure] = {
    **{f"{group}_fixed_share": _ratio(f"{group}_fixed", f"{group}_traced") for group in TRACED},
    **{
        f"{group}_share_of_fixed": _ratio(f"{group}_fixed", "all_fixed") for group in TRACED if group != "all"
    },
    "blocked_share": _ratio("traced_blocked", "traced_cases"),
}
MEASURES = {key: measure for view in PREFIXES.values() for key, measure in _accuracy(view).items()}
MEASURES |= _FATES | _COSTS


def score(cases: Sequence[CaseResult], name: str) -> ContestantScore:
    tallies = [_tally(case, name) for case in cases if name in case.contestants]
    total, samples = _total(tallies), _resampled(tallies)
    figures = {key: _figure(measure(total), list(map(measure, samples))) for key, measure in MEASURES.items()}
    figures["false_block_rate"] = wilson(total["false_blocks"], total["clean"])
    return ContestantScore(counts=dict(total), figures=figures)


def difference(cases: Sequence[CaseResult]) -> dict[str, Figure]:
    """reviewbot's figures less the baseline's."""
    return _compare(cases, MEASURES, lambda ours, theirs: ours - theirs)


def ratios(cases: Sequence[CaseResult]) -> dict[str, Figure]:
    """reviewbot's costs as multiples of the baseline's."""
    return _compare(cases, _COSTS, lambda ours, theirs: ours / theirs if theirs else None)


def _compare(
    cases: Sequence[CaseResult], measures: dict[str, Measure], relate: Callable[[float, float], float | None]
) -> dict[str, Figure]:
    """Relates reviewbot's figures to the baseline's. Each resample draws the same cases for both."""
    sides = [[_tally(case, name) for case in cases] for name in (REVIEWBOT, BASELINE)]
    pairs = list(zip(*([_total(side), *_resampled(side)] for side in sides), strict=True))

    def compared(measure: Measure) -> Figure:
        values = ((measure(ours), measure(theirs)) for ours, theirs in pairs)
        whole, *samples = (None if a is None or b is None else relate(a, b) for a, b in values)
        return _figure(whole, samples)

    return {key: compared(measure) for key, measure in measures.items()}


def roles(cases: Sequence[CaseResult]) -> dict[str, RoleScore]:
    """What each reviewer raised, and what the review would have lacked without it."""
    totals: dict[str, RoleScore] = defaultdict(RoleScore)
    for case in cases:
        findings = case.contestants[REVIEWBOT].findings
        for marked in findings:
            raisers = set(marked.finding.agents)
            for role in raisers:
                totals[role].findings += 1
                totals[role].findings_alone += len(raisers) == 1
                totals[role].fixed_alone += len(raisers) == 1 and marked.fate == "fixed"
        # A finding that matches two defects may be credited with only one of them.
        missed = {one.label.id for one in case.contestants[REVIEWBOT].missed}
        for label in case.labels:
            finders = {role for each in findings if label.id in each.matches for role in each.finding.agents}
            if label.kind == "defect" and label.id not in missed and len(finders) == 1:
                totals[finders.pop()].defects_alone += 1
    return dict(sorted(totals.items()))


def wilson(hits: int, trials: int) -> Figure:
    if not trials:
        return Figure(value=None)
    centre = hits + _Z**2 / 2
    spread = _Z * math.sqrt(hits * (trials - hits) / trials + _Z**2 / 4)
    low, high = (abs(round(bound / (trials + _Z**2), 4)) for bound in (centre - spread, centre + spread))
    return Figure(value=round(hits / trials, 4), low=low, high=high)


def _tally(case: CaseResult, name: str) -> Tally:
    entry = case.contestants[name]
    tally = Counter(
        cases=1,
        defects=case.defects,
        clean=int(not case.defects and not case.traced),
        false_blocks=int(not case.defects and entry.counts["blocking"].false_alarms > 0),
        traced_cases=int(case.traced),
        traced_blocked=int(case.traced and any(marked.finding.blocking for marked in entry.findings)),
        tokens=entry.tokens,
        milliseconds=round(entry.seconds * 1000),
        verdict_milliseconds=round(entry.verdict_seconds * 1000),
        reply_bytes=entry.reply_bytes,
    )
    for view, prefix in PREFIXES.items():
        counts = entry.counts[view].model_dump()
        tally[view if prefix else "findings"] = counts.pop("findings")
        tally.update({prefix + name: count for name, count in counts.items()})
    for group, tiers in TRACED.items():
        fates = [marked.fate for marked in entry.findings if marked.fate and marked.finding.tier in tiers]
        tally.update({f"{group}_traced": len(fates), f"{group}_fixed": fates.count("fixed")})
    return tally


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
