"""What an earlier round covers, and what it never excuses."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbot.core.change import Edit
from reviewbot.review.prepare.new_code import _renumbered
from tests.github.shop import BASE, BROKEN, EMPTY, FIXED, GUARD, NEGATIVE, NIT, says
from tests.support.engine import Engine

MORE = f"{BROKEN}\n\nVERSION = 2\n"
UNEXPOSED = {"exposure": says({"exposed": False})}


@pytest.fixture
def shop(project, engine):
    project.change(BASE, {"cart.py": BROKEN})
    return project


@pytest.fixture
def second_round(shop, engine):
    """The branch has passed and got one more line. A reviewer now objects to an older line."""
    assert shop.review().code == 0
    shop.commit({"cart.py": MORE})
    engine.finds(EMPTY, replies=UNEXPOSED).forget()
    return shop


def test_covered_lines_yield_no_blocker_unless_the_review_is_of_another_kind(second_round, engine):
    [found] = second_round.review().json["findings"]
    assert (found["blocking"], found["covered"], found["tier"]) == (False, True, "notable")
    engine.forget()
    assert "this code passed an earlier review" in second_round.run("diff").out and engine.calls == []
    assert second_round.review("--strict").code == 1


@pytest.mark.parametrize("flags", [["--no-cache"], ["--engine", "scripted:stronger"]])
def test_a_second_opinion_may_block_anywhere_and_its_blocker_stays(second_round, flags):
    assert second_round.review(*flags).code == 1
    assert second_round.review().code == 1


def test_a_confirmed_critical_blocks_in_covered_code(second_round, engine):
    engine.finds(NEGATIVE | {"severity": "critical", "criterion": "financial_or_legal"}, replies=UNEXPOSED)
    assert second_round.review().code == 1 and "exposure" not in engine.roles


def test_without_a_ruling_a_finding_blocks_and_is_asked_about_again(second_round, engine):
    engine.finds(EMPTY, replies={"exposure": says()})
    assert second_round.review().code == 1
    engine.finds(EMPTY, replies=UNEXPOSED).forget()
    assert (second_round.review().code, engine.roles) == (0, ["exposure"])


def test_an_incomplete_review_and_one_without_a_model_cover_nothing(shop, engine):
    assert shop.review("--engine", "rules").code == 0
    engine.says(replies={"indirect": [{"exit": 1}]})
    assert shop.review().code == 3
    shop.commit({"cart.py": MORE})
    engine.finds(EMPTY, replies=UNEXPOSED)
    assert shop.review().code == 1


def test_a_copy_of_a_covered_line_is_new(shop, engine):
    shop.review()
    shop.commit({"cart.py": f"{BROKEN}\n\ndef mean(prices):\n    {EMPTY['quote']}\n"})
    engine.finds(EMPTY | {"lines": "18", "symbol": "mean"}, replies=UNEXPOSED)
    assert shop.review().code == 1


def test_a_blocker_is_not_new_when_it_returns_or_its_dismissal_ends(shop, engine):
    engine.finds(EMPTY, replies=UNEXPOSED)
    [found] = shop.review().json["findings"]
    shop.run("dismiss", "CR-001", "--reason", "Never empty")
    shop.commit({"cart.py": MORE})
    assert shop.review().json["progress"] == {"fixed": [], "new": [], "open": []}
    shop.run("dismiss", found["fingerprint"], "--undo")
    shop.commit({"other.py": "x = 1\n"})
    assert shop.review().code == 1
    shop.commit({"cart.py": FIXED})
    engine.says(rulings={EMPTY["title"]: {"verdict": "rejected", "quote": GUARD}})
    report = shop.review().json
    assert (report["progress"]["fixed"], report["dropped"]) == (["CR-001"], [])
    shop.commit({"cart.py": MORE + "# Again\n"})
    engine.finds(EMPTY, replies=UNEXPOSED)
    report = shop.review().json
    assert (report["verdict"], report["progress"]["new"]) == ("blocked", ["CR-001"])


def test_a_blocker_outlasts_another_base_and_a_rename(shop, engine):
    shop.commit({"mean.py": BROKEN})
    engine.finds(EMPTY | {"file": "mean.py"})
    assert shop.review("HEAD~1..feature").code == 1
    shop.git("mv", "mean.py", "means.py")
    shop.commit({})
    engine.says()
    report = shop.review().json
    assert (report["verdict"], report["progress"]) == (
        "blocked",
        {"fixed": [], "new": [], "open": ["CR-001"]},
    )


def test_uncommitted_work_is_covered_although_git_does_not_keep_it(shop, engine):
    shop.write({"cart.py": MORE})
    assert shop.review(".").code == 0
    shop.commit({"cart.py": MORE + "NAME = 'shop'\n"})
    engine.finds(EMPTY, replies=UNEXPOSED)
    assert shop.review().code == 0 and "+ VERSION" not in engine.prompt("exposure").split("# The new")[1]


def test_uncommitted_work_is_not_fixed_by_being_left_out(shop, engine):
    shop.write({"cart.py": MORE})
    engine.finds(NIT | {"quote": "VERSION = 2", "when": "VERSION = 2"})
    assert shop.review(".").json["progress"]["new"] == ["CR-001"]
    for number in range(2):
        shop.commit({"other.py": f"x = {number}\n"})
        assert shop.review().json["progress"]["fixed"] == []


def test_nothing_is_called_fixed_that_no_model_has_read(shop, engine):
    engine.finds(EMPTY)
    shop.review()
    shop.commit({"cart.py": BROKEN.replace("len(prices)", "max(1, len(prices))")})
    engine.says(replies={"direct": [{"exit": 1}]})
    assert shop.review().json["progress"]["fixed"] == []
    engine.says()
    assert shop.review().json["progress"]["fixed"] == ["CR-001"]


def test_a_seen_finding_is_one_line_with_its_backlog_id_in_every_report(shop, engine):
    engine.finds(NIT, NEGATIVE)
    deferred = {"id": "BL-001", "dedup_key": shop.review().json["findings"][1]["fingerprint"]}
    shop.write({".harness/review-backlog/backlog.json": {"entries": [deferred]}})
    shop.commit({"cart.py": BROKEN.replace("price * percent", "price * min(100, percent)")})
    out = shop.run("diff").out
    assert "  CR-002  title mangles acronyms  cart.py:14  BL-001\n" in out and NIT["problem"] not in out
    assert "Fixed\n  CR-001  discounted goes negative" in out
    shop.run("show", "--html")
    page = max((shop.root / ".harness/reviews").glob("*/*.html"))
    for text in (shop.run("show", "--format", "markdown").out, page.read_text()):
        assert "1 fixed, 0 new, 1 still open" in text and "BL-001" in text and NEGATIVE["title"] in text


def test_a_comment_in_related_code_causes_no_review_but_an_edit_does(project):
    steps = "".join(f"    step_{n}()\n" for n in range(9))
    user = f"import cart\n\n\ndef monthly(rows):\n{steps}    return cart.total(rows, 'EUR')\n"
    helper = "def cents(price):\n    return round(price * 100)\n"
    total = "from money import cents\n\n\ndef total(prices, unit):\n    return sum({})\n"
    base = {"report.py": user, "money.py": helper, "cart.py": total.format("prices")}
    project.change(base, {"cart.py": total.format("cents(price) for price in prices")})
    engine = Engine(project)

    def calls_after(files):
        project.git("checkout", "-q", "main")
        project.commit(files)
        project.git("rebase", "-q", "main", "feature")
        return project.review().json["review_stats"]["calls"]

    project.review()
    assert "round(price * 100)" in engine.prompt("direct") and "'EUR'" in engine.prompt("direct")
    user = user.replace("    return", "    # The books\n" * 5 + "    return")
    helper = "# Money is whole.\n" + helper.replace("100)", "100)  # Rounds to even.")
    assert calls_after({"report.py": user, "money.py": helper}) == 0
    assert calls_after({"report.py": user.replace("'EUR'", "'#USD'")}) == 2


@given(st.lists(st.tuples(st.integers(1, 3), st.integers(0, 2), st.integers(0, 2)), max_size=5))
def test_unedited_lines_are_followed_through_edits(hunks):
    old, new, edits, kept = 1, 1, [], set()
    for same, removed, added in [*hunks, (1, 0, 0)]:
        kept |= set(range(new, new + same))
        old, new = old + same, new + same
        edits.append(Edit(range(old, old + removed), range(new, new + added)))
        old, new = old + removed, new + added
    assert _renumbered(range(1, old), edits) == kept


def test_a_comment_on_the_line_of_a_rules_finding_neither_fixes_nor_renames_it(project):
    code = "import requests\n\n\ndef fetch(url):\n    return requests.get(url, verify=False, timeout=5)"
    project.change(BASE, {"fetch.py": f"{code}\n"})
    assert project.review("--engine", "rules").code == 1
    project.commit({"fetch.py": f"{code}  # noqa: S501\n"})
    report = project.review("--engine", "rules").json
    assert ([found["id"] for found in report["findings"]], report["fixed"]) == (["CR-001"], [])
