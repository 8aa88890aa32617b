import pytest

from reviewbot.core.findings import Finding
from reviewbot.core.settings import ProjectSettings
from reviewbot.review.match.grouping import merge
from reviewbot.review.result.calibrate import calibrate
from reviewbot.review.result.verdict import decide
from tests.support.engine import finding

CRITICAL = {"severity": "critical", "criterion": "data_loss"}


def judged(*opinions, at_base=True):
    roles = ("direct", "indirect", "security_deep")
    raised = [
        Finding(**{"agents": [role], "sources": [role], "anchored": True, **finding(**opinion)})
        for role, opinion in zip(roles, opinions, strict=False)
    ]
    return calibrate(merge(raised), existed_at_base=at_base)


@pytest.mark.parametrize(
    ("opinions", "severity", "confidence", "reason"),
    [
        ([CRITICAL], "critical", "medium", None),
        ([{"severity": "critical"}], "major", "medium", "criterion"),
        ([{"severity": "critical", "criterion": "very_bad"}], "major", "medium", "criterion"),
        ([CRITICAL, {"severity": "critical"}], "critical", "high", None),
        ([CRITICAL, {"severity": "minor"}], "major", "review", "disagreed"),
        ([{"severity": "nit"}, {}], "major", "review", "disagreed"),
        ([CRITICAL | {"reproduction": None}], "minor", "medium", "reproduction"),
        ([{"reproduction": " N/A. "}], "minor", "medium", "reproduction"),
        ([{"reproduction": None}, {}], "major", "high", None),
        ([{"agents": ["security_deep"], "category": "security"}], "major", "high", None),
        ([{"agents": ["security_deep"]}], "major", "medium", None),
    ],
)
def test_calibration_settles_severity_and_confidence(opinions, severity, confidence, reason):
    result = judged(*opinions)
    assert (result.severity, result.confidence) == (severity, confidence)
    assert reason in result.severity_downgrade_reason if reason else result.severity_downgrade_reason is None


def test_a_missing_check_keeps_the_severity_and_is_marked():
    result = judged({"verification": None})
    assert (result.severity, result.needs_verification_plan, judged({}).needs_verification_plan) == (
        "major",
        True,
        False,
    )


def test_a_merged_finding_has_the_most_specific_text_and_every_source():
    result = judged(
        {"problem": "Wrong."}, {"problem": "len(prices) is 0 for an empty cart.", "title": "Specific"}
    )
    assert (result.title, sorted(result.sources), len(result.members)) == (
        "Specific",
        ["direct", "indirect"],
        2,
    )


def test_fix_now_wins_and_a_followup_must_be_old_code():
    followup = {"scope": "followup"}
    assert [
        found.scope for found in (judged(followup), judged(followup, {}), judged(followup, at_base=False))
    ] == [
        "followup",
        "fix_now",
        "fix_now",
    ]


def titles(settings, *opinions):
    shown, dropped = decide(
        [judged(opinion | {"title": str(n)}) for n, opinion in enumerate(opinions)],
        ProjectSettings(**settings),
    )
    return [found.title + "!" * found.blocking for found in shown], [found.title for found in dropped]


def test_settings_decide_what_blocks_and_what_is_shown():
    nit, minor = {"severity": "nit"}, {"severity": "minor"}
    assert titles({}, nit, {"scope": "followup"}, {"anchored": False}, {}) == (["3!", "2", "1", "0"], [])
    assert titles({"block_on": "critical"}, {}, CRITICAL) == (["1!", "0"], [])
    assert titles({"max_nits": 1}, nit, nit, minor) == (["2", "0"], ["1"])
    assert titles({"severity_threshold": "critical"}, {}, minor) == (["0!"], ["1"])
    assert titles({"block_on": "nit", "max_nits": 0}, nit) == (["0!"], [])
    assert titles({"strict": True}, nit, minor | {"reproduction": None}) == (["0!"], ["1"])


def test_a_rule_blocks_only_if_it_is_certain_or_confirmed():
    rule = {"agents": ["rules"], "rule": "r"}
    assert titles({}, rule, rule | {"certain": True}, rule | {"judgement": "confirmed"}) == (
        ["1!", "2!", "0"],
        [],
    )
