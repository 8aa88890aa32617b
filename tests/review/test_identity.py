import pytest

from reviewbot.core.findings import Dismissal, Finding
from reviewbot.review.identity import Memory
from tests.support.engine import BROKEN_CART, finding

LINE = "    return total(prices) / len(prices)"
REWORDED = {"title": "No items crashes the mean", "problem": "It throws."}
OTHER = {"title": "Money becomes a float", "problem": "True division loses cents.", "category": "reliability"}


def made(**changes):
    return Finding(**finding(**{"quote": LINE, "symbol": "average", "anchored": True, **changes}))


def recognised(*now, files=None, renames=None):
    """For each finding: is it the dismissed one again, and is it still dismissed?"""
    old = made(fingerprint="old", dismissal=Dismissal(reason="Never empty"))
    files = files or {"cart.py": BROKEN_CART}
    found = Memory([old], lambda path: files.get(path, ""), renames).recognise([made(**it) for it in now])
    assert len({it.fingerprint for it in found}) == len(found)
    return [(it.fingerprint == "old", bool(it.dismissal)) for it in found]


@pytest.mark.parametrize(
    ("now", "options"),
    [
        (REWORDED, {}),
        ({"lines": "57", "severity": "minor"}, {}),
        ({"quote": f"    print(prices)\n{LINE}", "title": "Empty cart: division by zero"}, {}),
        (
            {"quote": "return total( prices )/len( prices )"},
            {"files": {"cart.py": "def average():return total( prices )/len( prices )"}},
        ),
        (
            {"file": "shop/basket.py"},
            {"files": {"shop/basket.py": BROKEN_CART}, "renames": {"cart.py": "shop/basket.py"}},
        ),
        ({"file": "maths.py"}, {"files": {"maths.py": BROKEN_CART, "cart.py": "import maths"}}),
        ({"symbol": "mean"}, {"files": {"cart.py": BROKEN_CART.replace("average", "mean")}}),
        (OTHER | {"same_as": "old"}, {}),
    ],
)
def test_a_reworded_moved_or_renamed_finding_is_the_same_and_stays_dismissed(now, options):
    assert recognised(now, **options) == [(True, True)]


@pytest.mark.parametrize(
    ("now", "options"),
    [
        (OTHER, {}),
        (OTHER | {"quote": "    print(prices)", "category": "correctness"}, {}),
        ({"quote": "    print(prices)"}, {}),
        ({"symbol": "total"}, {}),
        ({"file": "copy.py"}, {"files": {"cart.py": BROKEN_CART, "copy.py": BROKEN_CART}}),
        (REWORDED | {"same_as": "none"}, {}),
    ],
)
def test_a_dismissal_does_not_cover_the_neighbours(now, options):
    assert recognised(now, **options) == [(False, False)]


def test_one_dismissal_covers_one_of_two_findings_on_its_line():
    assert recognised(OTHER | {"category": "correctness"}, {}) == [(False, False), (True, True)]


@pytest.mark.parametrize(
    ("title", "problem", "covered"),
    [
        (
            "Empty carts raise ZeroDivisionError",
            "Without its guard the function divides by len(prices), which is zero for a new customer's "
            "empty cart, and the checkout page then answers with status 500.",
            True,
        ),
        (
            "The mean of prices in cents becomes a float",
            "True division turns whole cents into a binary fraction, so rounding errors reach the invoice "
            "and the ledger no longer balances at the end of the month.",
            False,
        ),
    ],
)
def test_full_accounts_of_one_line_are_told_apart_without_the_comparator(title, problem, covered):
    old = made(
        title="Division by zero for an empty cart",
        problem="The guard for an empty list was removed, so len(prices) can be zero and the division "
        "raises ZeroDivisionError whenever the checkout page is opened before any item is added.",
        fingerprint="old",
        dismissal=Dismissal(reason="Never empty"),
    )
    (found,) = Memory([old], lambda path: BROKEN_CART).recognise([made(title=title, problem=problem)])
    assert bool(found.dismissal) is covered


def test_it_lapses_when_the_code_changes_or_the_severity_rises():
    edited = "    return total(prices) / (len(prices) - 1)"
    assert recognised({"quote": edited}, files={"cart.py": BROKEN_CART.replace(LINE, edited)}) == [
        (True, False)
    ]
    assert recognised({"severity": "critical"}) == [(True, False)]


def test_a_dismissal_holds_on_other_branches_and_reaches_later_reviewers(cart, engine):
    engine.finds(finding())
    assert cart.review().code == 1
    assert cart.run("dismiss", "CR-001").code == 2
    assert "now: pass" in cart.run("dismiss", "cr-1", "--reason", "Checkout refuses empty carts").out
    assert cart.run("show", "--format", "json").json["verdict"] == "pass"

    cart.git("checkout", "-q", "-b", "other")
    assert cart.run("show").code == 2
    cart.commit({"cart.py": None, "basket.py": f"import os\n\n{BROKEN_CART}"})
    engine.finds(finding(file="basket.py", **REWORDED)).forget()
    result = cart.review()
    (again,) = result.json["findings"]
    assert (result.code, again["dismissal"]["reason"]) == (0, "Checkout refuses empty carts")
    assert "Checkout refuses empty carts" in engine.prompt("direct")

    assert again["fingerprint"] in cart.run("dismiss", "--list").out
    assert "now: blocked" in cart.run("dismiss", again["id"], "--undo").out
    assert cart.review().code == 1


def test_a_finding_keeps_its_id_and_a_new_one_gets_the_next(cart, engine):
    engine.finds(finding())
    cart.review()
    cart.commit({"cart.py": f"import os\n\nos.system(input())\n{BROKEN_CART}"})
    worse = finding(quote="import os", title="Runs input", severity="critical", criterion="code_execution")
    engine.finds(
        worse,
        finding(**OTHER),
        rulings={OTHER["title"]: {"same_as": True}, finding()["title"]: {"verdict": "uncertain"}},
    )
    ids = {it["title"]: it["id"] for it in cart.review().json["findings"] if not it["rule"]}
    assert ids == {"Runs input": "CR-002", OTHER["title"]: "CR-001"}


def test_a_dismissal_outside_any_function_does_not_cover_a_copy_inside_one():
    old = made(symbol=None, lines="1", fingerprint="old", dismissal=Dismissal(reason="Never empty"))
    [copy] = Memory([old], lambda path: f"{LINE}\n{BROKEN_CART}").recognise([made()])
    assert (copy.fingerprint == "old", copy.dismissal) == (False, None)
