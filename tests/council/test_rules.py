import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbot.core.errors import ReviewbotError
from reviewbot.council import domains, rules, scorecard
from reviewbot.council.replies import Conclusion, DimensionRuling
from reviewbot.council.transcript import MemberTurn, Transcript
from reviewbot.output.phrases import Phrases
from reviewbot.storage.library import Library

CODE = domains.choose("", "Code-Review", Library())
LEAK = {"title": "Leak", "severity": "critical"}


def minutes(*turns):
    """Each turn is a label and what it said."""
    said = [
        MemberTurn(label=label, round=0, engine="any", said={"summary": "."} | turn) for label, turn in turns
    ]
    return Transcript(turns=said)


def answer(point, stance, **more):
    return {"responses": [{"id": point, "stance": stance, **more}]}


@pytest.mark.parametrize(
    ("question", "domain"),
    [
        ("Can we merge this?", "code-review"),
        ("이 PR을 봐 주세요", "code-review"),
        ("Please review", "code-review"),
        ("Where are STOCKS going?", "market-regime"),
        ("증시가 과열인가요", "market-regime"),
        ("Is the valuation fair?", "investment"),
        (unicodedata.normalize("NFD", "투자할까요"), "investment"),
        ("What are the risks?", "risk-assessment"),
        ("보안은 괜찮나요", "risk-assessment"),
        ("Go/No-Go for Friday", "project-gate"),
        ("마일스톤 점검", "project-gate"),
        ("Review this plan", "planning"),
        ("Is the PRD complete?", "planning"),
        ("Print the planet's barcode, then delegate", "default"),
    ],
)
def test_the_domain_comes_from_the_words(question, domain):
    assert domains.choose(question, None, Library()).name == domain


def test_a_project_adds_a_domain():
    text = "hiring: {words: [hire], a: team, b: cost, dimensions: {fit: 100}}"
    assert domains.choose("Hire her?", None, Library({domains.FILE: text})).name == "hiring"
    with pytest.raises(ReviewbotError, match="add up to 90"):
        domains.choose("Hire her?", None, Library({domains.FILE: text.replace("100", "90")}))


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        ([("A", {"score": 80}), ("B", {"score": 66})], []),
        ([("A", {"score": 80}), ("B", {"score": 65})], [None]),
        ([("A", {"score": 80}), ("B", {"score": 40}), ("B", {"score": 75})], []),
        ([("A", {"points": [LEAK]})], ["A-1"]),
        ([("A", {"points": [LEAK]}), ("A2", answer("A-1", "agree"))], ["A-1"]),
        ([("A", {"points": [LEAK]}), ("B", answer("A-1", "withdraw"))], ["A-1"]),
        ([("A", {"points": [LEAK]}), ("B", answer("A-1", "agree"))], []),
        ([("A", {"points": [LEAK]}), ("B", {"points": [LEAK]})], []),
        ([("A", {"points": [LEAK]}), ("A", answer("A-1", "withdraw"))], []),
        ([("A", {"points": ["It is slow"]}), ("B", answer("A-1", "dispute"))], []),
        ([("A", {"points": ["It is slow"]}), ("B", answer("A-1", "dispute", decisive_fact=True))], ["A-1"]),
    ],
)
def test_only_far_scores_disputed_facts_and_lone_criticals_cause_another_round(turns, expected):
    assert [reason.point for reason in rules.still_open(minutes(*turns), Phrases())] == expected


def test_b_counts_double_only_in_code_review_and_with_a_real_citation():
    def security(domain, a, b, exists):
        said = minutes(
            ("A", {"score": a}), ("B", {"score": b, "dimensions": [{"name": "security", "file": "x"}]})
        )
        settled = rules.settle(said, domain, [], lambda cited: exists and bool(cited.file))
        return next(dimension.score for dimension in settled if dimension.name == "security")

    assert (security(CODE, 82, 70, True), security(CODE, 82, 70, False)) == (74, 76)
    assert security(domains.choose("", "planning", Library()), 82, 70, True) == 76
    assert (security(CODE, 40, 90, True), security(CODE, 40, 90, False)) == (90, 40)


@given(st.lists(st.integers(0, 100), min_size=2, max_size=4), st.sampled_from([None, "A", "member b", "Z"]))
def test_scores_that_are_apart_are_never_averaged(scores, follows):
    said = minutes(
        *((label, {"score": value}) for label, value in zip(["A", "B", "A2", "B2"], scores, strict=False))
    )
    for dimension in rules.settle(
        said, CODE, [DimensionRuling(name="style", follows=follows, evidence="Line 3.")], bool
    ):
        assert (
            dimension.score in scores
            if max(scores) - min(scores) >= 15
            else min(scores) <= dimension.score <= max(scores)
        )


def test_a_score_maps_to_its_grade():
    assert "".join(map(rules.grade, [100, 90, 89, 80, 70, 60, 59, 0])) == "AABBCDFF"


def test_a_critical_point_goes_only_with_a_reason():
    def listed(**dispute):
        ruled = Conclusion(conclusion=".", disputes=[{"topic": "Leak", "ids": ["A-1"], **dispute}])
        return [issue.title for issue in scorecard.critical_issues(minutes(("A", {"points": [LEAK]})), ruled)]

    assert (listed(), listed(resolution="The file is closed on line 9.")) == (["Leak"], [])


def test_a_citation_of_another_file_does_not_inherit_a_line():
    cited = [{"file": "a.py", "line": 10}, {"file": "b.py"}]
    said = minutes(*(("B", {"dimensions": [{"name": "style"} | citation]}) for citation in cited))
    assert said.marks("style")["B"].place == "b.py"


def test_a_dimension_that_maps_to_text_is_a_finding():
    ruled = Conclusion(conclusion="No.", dimensions={"security": "SQL injection", "style": 80})
    assert [dimension.finding for dimension in ruled.dimensions] == ["SQL injection", ""]


def test_naming_a_disputed_point_does_not_settle_it():
    said = minutes(("A", {"points": ["It is slow"]}), ("B", answer("A-1", "dispute", decisive_fact=True)))
    ruled = Conclusion(conclusion="No.", disputes=[{"topic": "Speed", "ids": ["A-1"]}])
    assert scorecard.disputes(said, ruled, [], Phrases())[-1].resolution == "Not settled."
