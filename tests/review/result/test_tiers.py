"""How the comparator's ratings decide what blocks, what is shown and what is folded."""

import random

import pytest

from reviewbot.review.result.ratings import HARMFUL
from tests.support.engine import BROKEN_CART, CART, finding

LONG_FORM = ("reproduction", "verification", "reasoning")
EXPLANATION = {
    "why": "The guard was removed.",
    "impact": "A shopper with an empty cart gets an error page.",
    "reproduction": "Call average([]).",
    "verification": "Assert that average([]) == 0.",
    "reasoning": "Every new shopper meets it.",
    "recommendation": "Return 0 for an empty list.",
}
DIVIDES = finding()["title"]
TAX = "def tax(prices):\n    return sum(prices) / len(prices) * 0.2\n"


def brief(**changes):
    return {key: value for key, value in finding(**changes).items() if key not in LONG_FORM}


def on_line(number, **changes):
    words = {"title": f"Step {number} is wrong", "problem": f"Input {number} gives a wrong result."}
    return brief(file="steps.txt", quote=f"step_{number}(order)", **words | changes)


def steps(count):
    return {"steps.txt": "".join(f"step_{number}(order)\n" for number in range(count))}


def rated(harm, attention, **more):
    explanation = EXPLANATION if harm >= HARMFUL else None
    return {"harm": harm, "attention": attention, "explanation": explanation} | more


def tiers(result):
    return [(found["title"], found["tier"], found["severity"]) for found in result.json["findings"]]


def test_ratings_give_tiers_ids_and_priorities(project, engine):
    project.change({"x": "x"}, steps(6))
    severities = ["major", "major", "minor", "major", "minor", "major"]
    ratings = [rated(20, 10), rated(30, 80), rated(5, 20), rated(50, 40), rated(60, 60), rated(90, 90)]
    engine.finds(
        *(on_line(number, severity=severity) for number, severity in enumerate(severities)),
        rulings={f"Step {number} is wrong": ruling for number, ruling in enumerate(ratings)},
    )
    result = project.review()
    report = result.json
    assert result.code == 1 and engine.roles == ["comparator", "direct", "indirect"]
    assert [
        (found["id"], found["title"][5], found["tier"], found["severity"]) for found in report["findings"]
    ] == [
        ("CR-001", "5", "blocking", "major"),
        ("CR-002", "4", "blocking", "major"),
        ("CR-003", "3", "blocking", "major"),
        ("CR-004", "1", "notable", "minor"),
        ("CR-005", "0", "folded", "minor"),
        ("CR-006", "2", "folded", "minor"),
    ]
    assert report["summary"]["top_priorities"] == ["CR-001", "CR-002", "CR-003"]
    assert EXPLANATION.items() <= report["findings"][0].items() and not report["validation_warnings"]
    assert "harm is rated 30" in report["findings"][3]["severity_downgrade_reason"]
    assert report["findings"][4]["reproduction"] is None
    assert (
        "step_5(order)" in engine.prompt("comparator").partition("# The change")[2].partition("# Findings")[0]
    )
    assert {tier for _, tier, _ in tiers(project.review("--strict"))} == {"blocking"}
    project.configure(block_on="minor")
    assert {tier for _, tier, _ in tiers(project.review())} == {"blocking"}


@pytest.mark.parametrize(
    "ratings",
    [
        [{}] * 4,
        [rated(10, 20)] * 4,
        [rated(9, 8), rated(7, 9), rated(2, 1), rated(1, 3)],
        [rated(0.9, 0.8), rated(0.7, 0.9), rated(0.2, 0.1), rated(0.1, 0.3)],
        [rated(10, 5), rated(15, 20), rated(80, 70), rated(90, 85)],
        [{"harm": "low", "attention": -1}, {"harm": 101}, {"harm": True}, {"harm": [1]}],
        [rated(5, 30, verdict="rejected"), rated(12, 40, verdict="rejected"), {}, {}],
    ],
    ids=["none", "alike", "out of ten", "fractions", "reversed", "no numbers", "rejected without evidence"],
)
def test_a_comparator_that_rates_badly_unblocks_nothing(project, engine, ratings):
    project.change({"x": "x"}, steps(4))
    engine.finds(
        *(on_line(number, severity="major" if number < 2 else "minor") for number in range(4)),
        rulings={f"Step {number} is wrong": ruling for number, ruling in enumerate(ratings)},
    )
    result = project.review()
    assert result.code == 1 and [tier for _, tier, _ in tiers(result)] == ["blocking"] * 2 + ["notable"] * 2
    assert result.json["findings"][0]["reproduction"] == "Input 0 gives a wrong result."


def test_no_rating_clears_a_critical_a_certain_rule_or_a_secret(project, engine):
    token = "ghp_" + "".join(random.Random(1).choices("abcdefghijkmnpqrstuvwxyzABCDEFGH0123456789", k=36))
    client = f"import requests\n\nTOKEN = '{token}'\nrequests.get(input(), verify=False, timeout=5)\n"
    project.change({"x": "x"}, steps(2) | {"client.py": client})
    first = project.review("--engine", "rules").json["findings"]
    critical = on_line(0, severity="critical", criterion="data_loss")
    titles = [found["title"] for found in (*first, critical, on_line(1))]
    engine.says(
        findings={"direct": [critical, on_line(1, severity="critical")], "indirect": [on_line(0)]},
        rulings={title: rated(11 + number, 20) for number, title in enumerate(titles)},
    )
    project.git("branch", "-m", "another")
    *blockers, lowered = tiers(project.review())
    assert len(blockers) == len(first) + 1 >= 3 and {tier for _, tier, _ in blockers} == {"blocking"}
    assert lowered == ("Step 1 is wrong", "folded", "minor")


@pytest.mark.parametrize(
    ("first", "later", "tier"),
    [
        ({}, rated(5, 5), "blocking"),
        (rated(HARMFUL, 40), rated(5, 5), "blocking"),
        (rated(40, 55), rated(70, 20), "notable"),
    ],
)
def test_a_tier_holds_while_the_code_around_the_finding_is_unchanged(project, engine, first, later, tier):
    padded = BROKEN_CART + "\n" * 5
    project.change({"cart.py": CART}, {"cart.py": padded})
    engine.finds(brief(), rulings={DIVIDES: first})
    [before] = project.review().json["findings"]
    project.commit({"cart.py": padded + "LIMIT = 1\n"})
    engine.finds(
        brief(problem="An empty list of prices raises ZeroDivisionError here."), rulings={DIVIDES: later}
    )
    [after] = project.review().json["findings"]
    assert (before["tier"], after["tier"], after["id"]) == (tier, tier, before["id"])
    assert before["verification"] in (None, after["verification"])


def test_no_cache_takes_a_clearly_higher_rating(project, engine):
    project.change({"cart.py": CART}, {"cart.py": BROKEN_CART})
    codes = []
    for harm in (30, 50, 80):
        engine.finds(brief(), rulings={DIVIDES: rated(harm, 60)})
        codes.append(project.review("--no-cache").code)
    assert codes == [0, 0, 1]


def test_a_blocker_that_was_left_unexplained_is_explained_once(project, engine):
    project.change({"cart.py": CART}, {"cart.py": BROKEN_CART})
    answers = [{"harm": 70, "attention": 80, "verdict": "confirmed"}, EXPLANATION]
    replies = [{"json": {"verdicts": [{"id": "DR-001", **answer}]}} for answer in answers]
    engine.finds(brief(), replies={"comparator": replies})
    for _ in range(2):
        [found] = project.review().json["findings"]
        assert (found["tier"], found["harm"]) == ("blocking", 70) and EXPLANATION.items() <= found.items()
    assert engine.roles.count("comparator") == 2


def test_only_a_harmful_older_defect_reaches_the_backlog(project, engine):
    project.change(steps(2), {"steps.txt": steps(2)["steps.txt"] + "done()\n"})
    rulings = {"Step 0 is wrong": rated(70, 20), "Step 1 is wrong": rated(20, 20)}
    engine.finds(on_line(0, scope="followup"), on_line(1, scope="followup"), rulings=rulings)
    result = project.review()
    assert result.code == 0 and [tier for _, tier, _ in tiers(result)] == ["folded", "folded"]
    listed = project.run("backlog").out
    assert "Step 0" in listed and "Step 1" not in listed


def test_a_large_change_keeps_every_blocker_in_one_ranking(project, engine):
    project.change({"x": "x"}, steps(120))
    harms = random.Random(2).choices(range(100), k=120)
    engine.finds(
        *map(on_line, range(120)),
        rulings={f"Step {n} is wrong": rated(harm, 10) for n, harm in enumerate(harms)},
    )
    findings = project.review().json["findings"]
    assert [found["harm"] for found in findings] == sorted(harms, reverse=True)
    assert sum(found["blocking"] for found in findings) == sum(harm >= HARMFUL for harm in harms)


@pytest.fixture
def twice(project, engine):
    """One mistake in two files. Calling the fixture has the reviewer report further places too."""
    project.change({"cart.py": CART}, {"cart.py": BROKEN_CART, "tax.py": TAX})

    def reports(*names):
        quote = "return sum(prices) / len(prices) * 0.2"
        others = [brief(file=name, quote=quote, title=f"{name} fails without prices") for name in names]
        titles = [DIVIDES, *(other["title"] for other in others)]
        rulings = {title: rated(30, 30) for title in titles} | {DIVIDES: rated(70, 80)}
        engine.finds(brief(), *others, rulings=rulings, duplicates=[titles])

    reports("tax.py")
    return reports


def places(found):
    return sorted(place["file"] for place in (found, *found["other_places"]))


def test_a_reviewer_can_name_further_places_of_a_slip(project, engine):
    project.change({"cart.py": CART}, {"cart.py": BROKEN_CART, "tax.py": TAX})
    slip = brief(also_at=["tax.py:2", "no line"])
    reply = {"verdicts": [rated(70, 80, id="DR-001")], "duplicates": [["DR-001", "DR-002"]]}
    engine.says(findings={"direct": [slip]}, replies={"comparator": [{"json": reply}]})
    [found] = project.review().json["findings"]
    assert (places(found), found["tier"]) == (["cart.py", "tax.py"], "blocking")


def test_one_mistake_blocks_once_until_every_place_is_fixed(project, engine, twice):
    [found] = project.review().json["findings"]
    assert (found["file"], places(found), found["tier"]) == ("cart.py", ["cart.py", "tax.py"], "blocking")
    project.commit({"cart.py": CART.replace("total(prices) / len", "sum(prices) / len")})
    [left] = project.review().json["findings"]
    assert (left["id"], places(left), left["tier"]) == (found["id"], ["tax.py"], "blocking")
    assert left["verification"] == EXPLANATION["verification"]


@pytest.mark.parametrize("flags", [[], ["--team"]])
def test_a_dismissal_covers_the_places_that_were_shown_and_no_other(project, engine, twice, flags):
    project.review()
    assert project.run("dismiss", "CR-001", "--reason", "Callers check first.", *flags).code == 0
    result = project.review("--no-cache")
    assert result.code == 0 and list(map(places, result.json["findings"])) == [["cart.py", "tax.py"]]
    project.commit({"fees.py": TAX.replace("tax", "fees")})
    twice("tax.py", "fees.py")
    new, dismissed = project.review("--no-cache").json["findings"]
    assert (new["id"], places(new), new["tier"]) == ("CR-002", ["fees.py"], "blocking")
    assert (dismissed["id"], places(dismissed)) == ("CR-001", ["cart.py", "tax.py"])
