from reviewbot.core.findings import Finding
from reviewbot.council.debate import is_debatable
from tests.support.engine import finding
from tests.support.github import GitHub


def rejects(quote):
    ruling = {"id": "DR-001", "verdict": "rejected", "reason": "It cannot be empty.", "quote": quote}
    return [{"json": {"verdicts": [ruling]}}]


REAL, INVENTED = rejects("return sum(prices)"), rejects("assert prices, 'never empty'")


def test_a_refuted_blocker_falls_and_is_paid_for_once(cart, engine):
    engine.finds(finding(), replies={"rebuttal": REAL, "chair": REAL})
    result = cart.review("--debate")
    assert (result.code, result.json["findings"]) == (0, [])
    assert result.json["dropped"][0]["reason"] == "refuted in debate: It cannot be empty."
    assert (engine.roles.count("rebuttal"), engine.roles.count("chair")) == (2, 1)
    engine.forget()
    assert (cart.review("--debate").code, cart.review().code, engine.calls) == (0, 1, [])


def test_a_refutation_needs_real_code_from_a_member_and_from_the_chair(cart, engine):
    for member, chair, asked in ((INVENTED, REAL, False), (REAL, INVENTED, True)):
        engine.finds(finding(), replies={"rebuttal": member, "chair": chair})
        result = cart.review("--debate", "--no-cache")
        assert (result.code, "chair" in engine.roles) == (1, asked)
        assert "stood in debate" in result.json["findings"][0]["judgement_reason"]


def test_a_failed_debate_on_a_pull_request_is_incomplete(cart, engine):
    engine.finds(finding(), replies={"rebuttal": [{"text": "", "exit": 1}]})
    with GitHub(cart) as github:
        github.open_pull()
        result = cart.run("pr", "1", "--no-post", "--debate", "--format", "json")
    assert result.code == 1 and "debate-" in result.json["incomplete"][0]
    assert "debate" not in result.json["findings"][0]["judgement_reason"]


def test_which_findings_are_debated():
    def debated(**changes):
        return is_debatable(Finding(**finding() | {"blocking": True, "agents": ["direct"]} | changes))

    both = ["direct", "indirect"]
    assert (
        debated()
        and debated(agents=both, confidence="review")
        and debated(agents=both, judgement="uncertain")
    )
    assert not (debated(agents=both) or debated(blocking=False) or debated(rule="secret:github"))
