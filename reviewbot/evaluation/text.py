"""Evaluations and statistics as plain text."""

from reviewbot.core.text import one_line, plural
from reviewbot.evaluation.forecast import Forecast
from reviewbot.evaluation.matching import NEAR_LINES
from reviewbot.evaluation.results import CaseResult, ContestantResult, ContestantScore, Evaluation, Figure
from reviewbot.evaluation.stats import Stats
from reviewbot.output.plain import table

# For each figure: its heading, and the names of the counts that are its numerator and denominator.
_ROWS = {
    "recall": ("Recall", "found", "defects"),
    "precision": ("Precision", "right", "findings"),
    "f1": ("F1", "", ""),
    "blocking_precision": ("Precision of blockers", "blocking_right", "blocking"),
    "false_block_rate": ("Clean changes blocked", "false_blocks", "clean"),
    "tokens_per_case": ("Tokens a case", "", ""),
    "seconds_per_case": ("Seconds a case", "", ""),
}


def evaluation(result: Evaluation) -> str:
    scored = len(result.cases) - len(result.unscored)
    heading = f"{result.suite}: {scored} of {plural(len(result.cases), 'case')} scored"
    parts = [f"{heading}, on {', '.join(result.engines)}"]
    rows = [["Case", "Defects", *result.scores]]
    for case in result.cases:
        cells = (_outcome(case, case.contestants.get(name)) for name in result.scores)
        rows.append([case.id, str(case.defects or "clean"), *cells])
    parts.append(table(rows))
    if scored:
        parts += [_figures(result), "\n".join(_legend(result))]
    if result.unscored:
        reasons = (
            f"  {case.id}: {one_line(problem)}" for case in result.unscored for problem in case.problems
        )
        parts.append("\n".join(["Not scored, and in none of the figures:", *reasons]))
    return "\n\n".join(parts)


def _outcome(case: CaseResult, entry: ContestantResult | None) -> str:
    if entry is None or case.status != "scored":
        return case.status
    alarms = [marked for marked in entry.findings if not marked.right]
    words = [f"found {case.defects - len(entry.missed)}"] if case.defects else []
    words += [plural(len(alarms), "false alarm")] if alarms else []
    words += ["blocked"] if not case.defects and any(alarm.finding.blocking for alarm in alarms) else []
    return ", ".join(words) or "passed"


def _figures(result: Evaluation) -> str:
    rows = [["", *result.scores, *(["difference"] if result.difference else [])]]
    for key, (heading, _, _) in _ROWS.items():
        row = [heading, *(_cell(key, score) for score in result.scores.values())]
        if result.difference:
            row.append(_figure(key, result.difference[key], "+") if key in result.difference else "")
        rows.append(row)
    return table(rows)


def _cell(key: str, score: ContestantScore) -> str:
    _, part, whole = _ROWS[key]
    counts = f" {score.counts[part]}/{score.counts[whole]}" if score.counts.get(whole) else ""
    return _figure(key, score.figures[key]) + counts


def _figure(key: str, figure: Figure, sign: str = "") -> str:
    form = sign + {"tokens_per_case": ",.0f", "seconds_per_case": ",.1f"}.get(key, ".0%")
    if figure.value is None:
        return "-"
    return f"{figure.value:{form}}" + (
        "" if figure.low is None else f" ({figure.low:{form}} to {figure.high:{form}})"
    )


def _legend(result: Evaluation) -> list[str]:
    entries = [entry for case in result.cases for entry in case.contestants.values()]
    lines = [
        f"Matches are model-judged, by {result.judge}."
        if result.judge
        else f"Matches are by location (within {NEAR_LINES} lines), whatever the finding says.",
        "Precision is the share of findings that match a defect or another valid label, one to one.",
        "Brackets hold 95% intervals. --format json has every finding and every miss.",
    ]
    if any(entry.tasks for entry in entries):
        lines.append("Seconds add up all of a review's calls, some of which run at the same time.")
    if any(entry.tokens_estimated for entry in entries):
        lines.append("An engine gave no token counts, so they are estimated from the size of its prompts.")
    if result.calls_made or result.calls_recalled:
        lines.append(
            f"{plural(result.calls_made, 'call')} made, {result.calls_recalled:,} answered from the cache."
        )
    return [*lines, *result.notes]


def forecast(plan: Forecast) -> str:
    rows: list[list[object]] = [["Case", "Files", "Lines", "Defects", "Calls"]]
    for case in plan.cases:
        calls = ", ".join([*case.calls, *(f"({name})" for name in case.further_calls)]) or "none"
        cost = f"cannot run: {' '.join(case.problems)}" if case.problems else calls
        rows.append([case.id, case.files, case.lines, case.defects or "clean", cost])
    certain = sum(len(case.calls) for case in plan.cases)
    further = sum(len(case.further_calls) for case in plan.cases)
    tokens = sum(case.estimated_tokens for case in plan.cases)
    total = f"{plural(certain, 'call')} with about {tokens:,} tokens of prompts" if certain else "No calls"
    total += f", then those in brackets ({further:,}) where there are findings" if further else ""
    total += f". The cache answers {plan.calls_recalled:,}." if plan.calls_recalled else "."
    heading = f"{plan.suite}: {plural(len(plan.cases), 'case')}, on {', '.join(plan.engines)}"
    matched = f"judged by {plan.judge}" if plan.judge else "matched by location"
    return "\n\n".join([f"{heading}, {matched}", table(rows), "\n".join([total, *plan.notes])])


def stats(counted: Stats) -> str:
    total, reviews = counted.total, plural(counted.reviews, "saved review")
    if not total.findings:
        return (
            f"No findings in {reviews}." if counted.reviews else "No reviews yet. `reviewbot diff` makes one."
        )
    rows: list[list[object]] = []
    for heading, group in (("Lens", counted.lenses), ("Engine", counted.engines), ("Rule", counted.rules)):
        if group:
            rows += [[""] * 6, [heading, "Findings", "Fixed", "Dismissed", "Open", "Fixed share"]]
        for name, count in group.items():
            share = "-" if count.fixed_share is None else f"{count.fixed_share:.0%}"
            rows.append([name, count.findings, count.fixed, count.dismissed, count.open, share])
    return (
        f"{plural(total.findings, 'finding')}, {reviews}:"
        f" {total.fixed:,} fixed, {total.dismissed:,} dismissed, {total.open:,} open\n{table(rows)}\n\n"
        "The fixed share is of those that were fixed or dismissed.\n"
        "A finding counts once for each lens and engine that raised it."
    )
