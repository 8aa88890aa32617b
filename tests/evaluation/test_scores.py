import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbot.core.change import Edit, FileChange
from reviewbot.core.findings import Finding
from reviewbot.evaluation import scores
from reviewbot.evaluation.cases import Label, numbered
from reviewbot.evaluation.marking import mark
from reviewbot.evaluation.matching import by_location
from reviewbot.evaluation.results import CaseResult, ContestantResult, MarkedFinding


def marked(lines, defects=(), valid=(), rejected=(), *, blocking=False):
    """An entry with a finding on each of `lines`, matched by location with labels on the others."""
    kinds = (defects, valid, rejected)
    labels = numbered(*([Label(path="a.py", start_line=n, text="Wrong.") for n in kind] for kind in kinds))
    findings = [
        Finding(title="T", severity="major", file="a.py", problem="", lines=str(n), blocking=blocking)
        for n in lines
    ]
    entry = ContestantResult(findings=[MarkedFinding(finding=each) for each in findings])
    mark(entry, labels, by_location(findings, labels))
    return entry


def result(ours, theirs=None, *, defects):
    return CaseResult(id="a", defects=defects, contestants={"reviewbot": ours, "baseline": theirs or ours})


def test_each_kind_of_label_counts_as_it_should():
    entry = marked([10, 11, 20, 30, 40], defects=[10, 90], valid=[20], rejected=[30])
    clean = [result(marked([5], valid=valid, blocking=True), defects=0) for valid in ([], [5])]

    score = scores.score([result(entry, defects=2), *clean], "reviewbot")

    outcomes = [marked.outcome for marked in entry.findings]
    assert outcomes == ["defect", "duplicate", "other_valid", "rejected", "unmatched"]
    assert [missed.label.id for missed in entry.missed] == ["D2"]
    values = {name: figure.value for name, figure in score.figures.items()}
    expected = {"recall": 1 / 2, "precision": 3 / 7, "f1": 6 / 13, "blocking_precision": 1 / 2}
    expected |= {"false_block_rate": 1 / 2, "tokens_per_case": 0, "seconds_per_case": 0}
    assert {name: values[name] for name in expected} == pytest.approx(expected, abs=1e-4)
    assert score.figures["recall"].low is None


def test_removed_lines_are_also_found_where_they_are_missing():
    edits = (Edit(range(1, 1), range(1, 21)), Edit(range(5, 7), range(25, 25)))
    file = FileChange("a.py", "a.py", "modified", "100644", "100644", "a", "b", edits)
    labels = numbered([Label(path="a.py", side="left", start_line=5, text="The guard is gone.")])
    places = [("old", "5"), ("new", "25"), ("new", "5")]
    findings = [
        Finding(title="T", severity="major", file="a.py", problem="", side=s, lines=n) for s, n in places
    ]
    assert [candidates.labels for candidates in by_location(findings, labels, [file]).findings.values()] == [
        ["D1"],
        ["D1"],
        [],
    ]


LINES = st.lists(st.integers(1, 20), max_size=4)


@given(LINES, LINES, LINES)
def test_pairing_is_one_to_one_and_finds_the_most_defects(lines, defects, valid):
    entry = marked(lines, defects, valid)

    taken = [marked.label.id for marked in entry.findings if marked.right]
    assert len(taken) == len(set(taken))
    best = max(
        sum(abs(line - defect) <= 3 for line, defect in zip(order, defects, strict=False))
        for order in itertools.permutations(lines + [99] * (len(defects) - len(lines)))
    )
    assert (
        sum(marked.outcome == "defect" for marked in entry.findings)
        == best
        == len(defects) - len(entry.missed)
    )


def test_intervals_are_seeded_and_differences_are_paired():
    cases = [
        result(marked([1, 20][:n], [1, 20]), marked([1][: n - 1], [1, 20]), defects=2) for n in [1, 2] * 10
    ]

    figures = scores.score(cases, "reviewbot").figures

    assert figures == scores.score(cases, "reviewbot").figures
    recall = figures["recall"]
    assert (recall.low, recall.value, recall.high) == pytest.approx((0.65, 0.75, 0.85), abs=0.03)
    assert (figures["precision"].value, figures["precision"].low) == (1, None)
    assert scores.difference(cases)["recall"].model_dump() == {"value": 0.5, "low": None, "high": None}


@pytest.mark.parametrize(("hits", "trials", "bounds"), [(0, 12, (0, 0.2425)), (5, 10, (0.2366, 0.7634))])
def test_the_wilson_interval_has_the_expected_bounds(hits, trials, bounds):
    figure = scores.wilson(hits, trials)
    assert (figure.low, figure.high) == pytest.approx(bounds, abs=1e-4)
