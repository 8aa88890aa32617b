import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbot.core.findings import Dismissal, Finding
from reviewbot.review.match.identity import KnownFindings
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
    found = KnownFindings([old], lambda path: files.get(path, ""), renames).recognise(
        [made(**found) for found in now]
    )
    assert len({one.fingerprint for one in found}) == len(found)
    return [(one.fingerprint == "old", bool(one.dismissal)) for one in found]


@pytest.mark.parametrize(
    ("now", "options"),
    [
        (REWORDED | {"same_as": "old"}, {}),
        ({"title": REWORDED["title"]}, {}),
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
        (REWORDED, {}),
        ({"title": "Empty cart: division by zero", "same_as": "none"}, {}),
        ({"problem": "The mean of cents becomes a float.", "same_as": "none"}, {}),
        ({"problem": "The mean of cents becomes a float."}, {}),
        # Without git's history, code that is missing from its old place does not count as moved.
        ({"file": "maths.py"}, {"files": {"maths.py": BROKEN_CART, "cart.py": "import maths"}}),
        ({"symbol": "mean"}, {"files": {"cart.py": BROKEN_CART.replace("average", "mean")}}),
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
    (found,) = KnownFindings([old], lambda path: BROKEN_CART).recognise([made(title=title, problem=problem)])
    assert bool(found.dismissal) is covered


def test_a_dismissal_lapses_when_the_code_changes_or_the_severity_rises():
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
    engine.finds(
        finding(file="basket.py", **REWORDED), rulings={REWORDED["title"]: {"same_as": True}}
    ).forget()
    result = cart.review()
    (again,) = result.json["findings"]
    assert (result.code, again["dismissal"]["reason"]) == (0, "Checkout refuses empty carts")
    assert "basket.py:9: average divides by zero on an empty cart. Reason: Checkout refuses" in engine.prompt(
        "direct"
    )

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
    ids = {found["title"]: found["id"] for found in cart.review().json["findings"] if not found["rule"]}
    assert ids == {"Runs input": "CR-002", OTHER["title"]: "CR-001"}


def test_a_dismissal_outside_any_function_does_not_cover_a_copy_inside_one():
    old = made(symbol=None, lines="1", fingerprint="old", dismissal=Dismissal(reason="Never empty"))
    [copy] = KnownFindings([old], lambda path: f"{LINE}\n{BROKEN_CART}").recognise([made()])
    assert (copy.fingerprint == "old", copy.dismissal) == (False, None)


@pytest.mark.parametrize(
    ("then", "now", "covered"),
    [
        ('login("REDACTED_SECRET", verify=False)', 'login("min:8", verify=False)', True),
        ('login("min:8", verify=False)', 'login("REDACTED_SECRET_0123abcd", verify=False)', True),
        ("WINDOW=REDACTED_SECRET", "WINDOW=86400", True),
        ('login("REDACTED_SECRET", verify=False)', 'login("a" + name + "b", verify=False)', False),
        ('login("REDACTED_SECRET", verify=False)', 'logout("min:8", verify=False)', False),
    ],
)
def test_a_dismissal_survives_a_change_of_the_masking_rules(then, now, covered):
    old = made(quote=then, symbol=None, lines="1", fingerprint="old", dismissal=Dismissal())
    [found] = KnownFindings([old], lambda path: now).recognise([made(quote=now, symbol=None, lines="1")])
    assert bool(found.dismissal) is covered


DEFECTS = [{}, OTHER, {"problem": "A generator has no length."}, {"title": "Slow", "problem": "Two passes."}]


def laid_out(functions, copies, padding):
    """A file with that many copies of LINE in each function, and each copy's place."""
    lines, places = [f"import module{number}" for number in range(padding)], {}
    for name in functions:
        lines.append(f"def {name}(prices):")
        for copy in copies:
            lines += [f"    before_{name}_{copy}()", LINE, f"    after_{name}_{copy}()"]
            places[name, copy] = {"symbol": name, "lines": str(len(lines) - 1)}
    return "\n".join(lines), places


layouts = st.tuples(
    st.lists(st.sampled_from(["average", "mean", "median"]), min_size=1, unique=True),
    st.lists(st.integers(0, 2), min_size=1, unique=True).map(sorted),
    st.integers(0, 9),
)


@given(layouts, layouts, st.randoms())
def test_a_dismissal_reaches_its_own_defect_and_no_other_whatever_else_changes(then, now, random):
    text, places = laid_out(*then)
    place, defect = random.choice(sorted(places)), random.randrange(len(DEFECTS))
    [old] = KnownFindings([], lambda path: text).recognise([made(**places[place], **DEFECTS[defect])])
    old.dismissal = Dismissal(reason="Agreed")

    later, places = laid_out(*now)
    keys = [(spot, number) for spot in places for number in range(len(DEFECTS)) if random.random() < 0.6]
    random.shuffle(keys)
    raised = [made(**places[spot], **DEFECTS[number]) for spot, number in keys]
    found = dict(zip(keys, KnownFindings([old], lambda path: later).recognise(raised), strict=True))
    assert len({finding.fingerprint for finding in found.values()}) == len(found)
    inherited = {key for key, new in found.items() if new.dismissal or new.fingerprint == old.fingerprint}
    assert {(name, number) for (name, _), number in inherited} <= {(place[0], defect)}
    # A function's only copy among other lines cannot be told from a line that moved.
    if place in places or len(then[1]) > 1:
        assert inherited <= {(place, defect)}
    if (place, defect) in found and set(then[1]) <= set(now[1]):
        assert found[place, defect].dismissal
