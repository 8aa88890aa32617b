"""Credits one contestant's findings with the labels that they match, and counts the false alarms."""

from collections.abc import Sequence

from reviewbot.evaluation.cases import Label
from reviewbot.evaluation.matching import Matching
from reviewbot.evaluation.results import VIEWS, ContestantResult, Counts, Missed


def mark(
    entry: ContestantResult, labels: Sequence[Label], matches: Matching, *, golden: bool = False
) -> None:
    """Gives each finding its outcome, and counts each view as if the review had no other findings."""
    for marked in entry.findings:
        candidates = matches.of(marked.finding)
        marked.matches, marked.reason = candidates.labels, candidates.reason
    taken = _pair([marked.matches for marked in entry.findings], labels)
    by_id = {label.id: label for label in labels}
    for n, marked in enumerate(entry.findings):
        if n in taken:
            marked.outcome, marked.label = taken[n].kind, taken[n]
        elif marked.matches:
            marked.outcome, marked.label = "duplicate", by_id[marked.matches[0]]
        else:
            marked.outcome = "unmatched"
    matched = {name for marked in entry.findings for name in marked.matches}
    credited = matched if golden else {label.id for label in taken.values()}
    for label in labels:
        if label.kind == "defect" and label.id not in credited:
            shared = label.id in matched
            reason = "Its finding counts for another label." if shared else matches.unfound.get(label.id, "")
            entry.missed.append(Missed(label=label, reason=reason or "No finding of this review matches it."))
    for view, tiers in VIEWS.items():
        seen = [marked.matches for marked in entry.findings if marked.finding.tier in tiers]
        entry.counts[view] = _count_golden(seen) if golden else _count_pairs(seen, labels)


def _count_golden(matches: Sequence[Sequence[str]]) -> Counts:
    """Counts as Code Review Bench does: a finding may find two issues, and a duplicate is no false alarm."""
    found = len({name for names in matches for name in names})
    alarms = sum(not names for names in matches)
    return Counts(findings=len(matches), found=found, right=found, false_alarms=alarms)


def _count_pairs(matches: Sequence[Sequence[str]], labels: Sequence[Label]) -> Counts:
    kinds = [label.kind for label in _pair(matches, labels).values()]
    found = kinds.count("defect")
    right = found + kinds.count("other_valid")
    return Counts(findings=len(matches), found=found, right=right, false_alarms=len(matches) - right)


def _pair(matches: Sequence[Sequence[str]], labels: Sequence[Label]) -> dict[int, Label]:
    """Pairs findings, by their index, one to one with labels, crediting as many defects as can be."""
    taken: dict[int, Label] = {}

    def assign(label: Label, tried: set[int]) -> bool:
        """Finds the label a finding, moving other labels to their second choices where that helps."""
        matching = [n for n, names in enumerate(matches) if label.id in names]
        for n in sorted(matching, key=lambda n: (n in taken, matches[n].index(label.id))):
            if n not in tried:
                tried.add(n)
                if n not in taken or assign(taken[n], tried):
                    taken[n] = label
                    return True
        return False

    # Defects come first in `labels`, and a label that has a finding never loses it to a later one.
    for label in labels:
        assign(label, set())
    return taken
