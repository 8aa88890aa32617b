"""Evaluations and statistics as plain text."""

from collections import Counter

from reviewbot.core.text import one_line, plural
from reviewbot.evaluation.forecast import Forecast, PlannedCase
from reviewbot.evaluation.matching import NEAR_LINES
from reviewbot.evaluation.results import CaseResult, ContestantResult, Evaluation, Figure
from reviewbot.evaluation.scores import PREFIXES, TRACED
from reviewbot.evaluation.stats import Stats
from reviewbot.output.plain import table

_VIEWS = {"shown": "Shown", "blocking": "Blocking", "all": "All tiers"}
# For each cost: its heading, and the format of its value.
_COSTS = {
    "verdict_seconds_per_case": ("Seconds to a verdict", ",.1f"),
    "reply_bytes_per_case": ("Bytes of replies", ",.0f"),
    "tokens_per_case": ("Tokens", ",.0f"),
    "seconds_per_case": ("Seconds of all calls", ",.1f"),
}
# For each share of cases: its figure, and the counts that are its numerator and denominator.
_BLOCKED = {
    "Clean changes blocked": ("false_block_rate", "false_blocks", "clean"),
    "Merged changes blocked": ("blocked_share", "traced_blocked", "traced_cases"),
}


def evaluation(result: Evaluation) -> str:
    scored = len(result.scored)
    heading = f"{result.suite}: {scored} of {plural(len(result.cases), 'case')} scored"
    parts = [f"{heading}, on {', '.join(result.engines)}"]
    rows = [["Case", "Defects", *result.scores]]
    for case in result.cases:
        cells = (_outcome(case, case.contestants.get(name)) for name in result.scores)
        rows.append([case.id, _defects(case), *cells])
    parts.append(table(rows))
    if scored:
        parts += [
            _accuracy(result),
            _fates(result),
            _costs(result),
            _roles(result),
            "\n".join(_legend(result)),
        ]
    if result.unscored:
        reasons = (
            f"  {case.id}: {one_line(problem)}" for case in result.unscored for problem in case.problems
        )
        parts.append("\n".join(["Not scored, and in none of the figures:", *reasons]))
    return "\n\n".join(filter(None, parts))


def _defects(case: CaseResult | PlannedCase) -> str:
    return "unknown" if case.traced else str(case.defects or "clean")


def _outcome(case: CaseResult, entry: ContestantResult | None) -> str:
    if entry is None or case.status != "scored":
        return case.status
    if case.traced:
        blocked = ", blocked" if any(marked.finding.blocking for marked in entry.findings) else ""
        return fixed_later(entry) + blocked
    shown, folded = entry.counts["shown"], entry.counts["all"].found - entry.counts["shown"].found
    words = [f"found {shown.found}" + (f" and {folded} folded" if folded else "")] if case.defects else []
    words += [plural(shown.false_alarms, "false alarm")] if shown.false_alarms else []
    words += ["blocked"] if not case.defects and entry.counts["blocking"].false_alarms else []
    return ", ".join(words) or "passed"


def fixed_later(entry: ContestantResult) -> str:
    fixed = sum(marked.fate == "fixed" for marked in entry.findings)
    return f"{fixed} of {plural(len(entry.findings), 'finding')} fixed later"


def _fates(result: Evaluation) -> str:
    if not any(case.traced for case in result.scored):
        return ""
    rows: list[list[object]] = []
    for name, score in result.scores.items():
        counts, figures = score.counts, score.figures
        rows += [[""] * 4] if rows else []
        rows.append([name, "Findings", "Fixed later", "Share of all that were fixed"])
        for group in TRACED:
            fixed, traced = counts[f"{group}_fixed"], counts[f"{group}_traced"]
            of_all = _figure(figures[f"{group}_share_of_fixed"]) if group != "all" else ""
            share = _share(figures[f"{group}_fixed_share"], fixed, traced)
            rows.append([group.capitalize(), traced, share, of_all])
    return table(rows)


def _accuracy(result: Evaluation) -> str:
    if all(case.traced for case in result.scored):
        return ""
    rows: list[list[object]] = []
    for view, prefix in PREFIXES.items():
        rows += [[""] * 5] if rows else []
        rows.append([_VIEWS[view], "Findings", "Recall", "Precision", "F1"])
        # Other tools' findings have no tiers.
        for name, score in (result.scores | (result.peers if view == "shown" else {})).items():
            counts = Counter(score.counts)
            right, alarms = counts[f"{prefix}right"], counts[f"{prefix}false_alarms"]
            recall = _share(score.figures[f"{prefix}recall"], counts[f"{prefix}found"], counts["defects"])
            precision = _share(score.figures[f"{prefix}precision"], right, right + alarms)
            f1 = _figure(score.figures[f"{prefix}f1"])
            rows.append([name, counts[view if prefix else "findings"], recall, precision, f1])
        if result.difference:
            gaps = (result.difference[prefix + key] for key in ("recall", "precision", "f1"))
            rows.append(["reviewbot less baseline", "", *(_figure(gap, "+.0%") for gap in gaps)])
    return table(rows)


def _costs(result: Evaluation) -> str:
    scores = result.scores.values()
    rows = [["For each case", *result.scores, "ratio" if result.ratios else ""]]
    for key, (heading, form) in _COSTS.items():
        ratio = _figure(result.ratios[key], ".2f") if result.ratios else ""
        rows.append([heading, *(_figure(score.figures[key], form) for score in scores), ratio])
    for heading, (key, part, whole) in _BLOCKED.items():
        if any(score.counts[whole] for score in scores):
            shares = (_share(each.figures[key], each.counts[part], each.counts[whole]) for each in scores)
            rows.append([heading, *shares, ""])
    return table(rows)


def _roles(result: Evaluation) -> str:
    columns = {"findings": "Findings", "findings_alone": "Raised by it alone"}
    if any(case.traced for case in result.scored):
        columns["fixed_alone"] = "Of those, fixed later"
    if any(case.defects for case in result.scored):
        columns["defects_alone"] = "Defects found by it alone"
    rows = [[name, *(getattr(role, key) for key in columns)] for name, role in result.roles.items()]
    return table([["Reviewer", *columns.values()], *rows]) if rows else ""


def _share(figure: Figure, part: int, whole: int) -> str:
    return _figure(figure) + (f" {part}/{whole}" if whole else "")


def _figure(figure: Figure, form: str = ".0%") -> str:
    if figure.value is None:
        return "-"
    return f"{figure.value:{form}}" + (
        "" if figure.low is None else f" ({figure.low:{form}} to {figure.high:{form}})"
    )


def _legend(result: Evaluation) -> list[str]:
    entries = [entry for case in result.cases for entry in case.contestants.values()]
    judged = "Fates" if all(case.traced for case in result.scored) else "Matches"
    lines = [
        f"{judged} are model-judged, by {result.judge}."
        if result.judge
        else f"Matches are by location (within {NEAR_LINES} lines), whatever the finding says.",
        "Shown findings are the blocking and notable ones.",
        "Brackets hold 95% intervals. --format json has every finding and every miss.",
    ]
    if any(case.traced for case in result.scored):
        lines.append("A defect that was never fixed may still be real, so the fixed share is a lower bound.")
    if any(entry.tasks for entry in entries):
        lines.append("The time to a verdict is the longest path through a review's calls.")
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
        rows.append([case.id, case.files, case.lines, _defects(case), cost])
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
    rows = [
        [name, use.reviews, use.raised, use.folded, use.fixed, use.dismissed]
        for name, use in counted.conventions.items()
    ]
    heading = ["Convention", "Reviews", "Raised", "Folded", "Fixed", "Dismissed"]
    return _counts_by_source(counted) + (f"\n\n{table([heading, *rows])}" if rows else "")


def _counts_by_source(counted: Stats) -> str:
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
