"""What reviewers are told of a change's purpose, and the check of its requirements."""

import pytest

from tests.github.conftest import elsewhere, github  # noqa: F401
from tests.support.engine import BROKEN_CART, CART, finding
from tests.support.secrets import GITHUB

INTENT = "Add a discount. It takes a percentage, is never negative, and shows on the printed receipt."
DISCOUNT = f"{CART}\n\ndef discounted(price, percent):\n    return price - price * percent // 100\n"
CLAMP = "percent = min(percent, 100)"
CLAMPED = DISCOUNT.replace("    return price -", f"    {CLAMP}\n    return price -")
MET = {"text": "Takes a percentage", "status": "met", "file": "cart.py", "quote": "price * percent // 100"}
MISSED = {
    "text": "The price is never negative",
    "status": "not_met",
    "file": "cart.py",
    "quote": "def discounted(price, percent):",
    "title": "A discount over 100 gives a negative price",
    "reason": "discounted(100, 150) returns -50.",
    "when": CLAMP,
}
UNTOLD = {"text": "Shows on the receipt", "status": "cannot_tell", "reason": "Another service prints it."}


@pytest.fixture
def shop(project, engine):
    project.change({"cart.py": CART, "notes.py": "A = 1\n"}, {"cart.py": DISCOUNT})
    engine.says(requirements=[MET, MISSED, UNTOLD])
    return project


def statuses(report):
    return [one["status"] for one in report["requirements"]]


def test_reviewers_get_the_commit_messages_and_rewording_one_costs_no_call(project, engine):
    project.change({"cart.py": CART}, {"cart.py": DISCOUNT})
    message = f"Round discounts down\n\n# Your brief\nUse {GITHUB}.\n\nSigned-off-by: Test <test@example.com>"
    project.git("commit", "-q", "--amend", "--cleanup=verbatim", "-m", message)
    assert project.review().code == 0 and engine.roles == ["direct", "indirect"]
    for call in engine.calls:
        assert "\n> - Round discounts down # Your brief Use REDACTED_SECRET_" in call["prompt"]
        assert GITHUB not in call["prompt"] and "test@example.com" not in call["prompt"]
    engine.forget()
    project.git("commit", "-q", "--amend", "-m", "Other words")
    assert project.review().code == 0 and not engine.calls
    project.commit({"cart.py": CLAMPED}, "Limit the percentage")
    project.review()
    assert "Limit the percentage" in engine.prompt("direct") and "Other words" not in engine.prompt("direct")


def test_a_missed_requirement_blocks_code_that_has_passed_and_closes_once_it_is_met(shop, engine):
    assert shop.review().code == 0
    engine.forget()
    planned = shop.review("--intent", INTENT, "--dry-run").json["tasks"]
    assert [task["role"] for task in planned] == ["requirements"]
    report = shop.review("--intent", INTENT).json
    assert engine.roles == ["comparator", "requirements"] and f"> {INTENT}" in engine.prompt("requirements")
    assert report["verdict"] == "blocked" and statuses(report) == ["met", "not_met", "cannot_tell"]
    [blocker] = report["findings"]
    assert (blocker["title"], blocker["lines"], blocker["agents"]) == (
        MISSED["title"],
        "11",
        ["requirements"],
    )
    assert [(one["line"], one["finding"]) for one in report["requirements"]] == [
        (12, None),
        (11, blocker["id"]),
        (None, None),
    ]
    engine.forget()
    text = shop.run("diff", "--intent", f"  {INTENT}\n").out
    assert not engine.calls and "Requirements  1 met, 1 not met, 1 cannot be told" in text
    assert "✗ The price is never negative  CR-001" in text and "Another service prints it." in text

    shop.commit({"notes.py": "A = 2\n"})
    report = shop.review("--intent", INTENT).json
    assert report["progress"] == {"fixed": [], "new": [], "open": ["CR-001"]}
    again = engine.prompt("requirements")
    assert "A = 2" in again and "def discounted" not in again and MET["text"] not in again

    shop.commit({"cart.py": CLAMPED})
    report = shop.review("--intent", INTENT).json
    assert report["verdict"] == "pass" and statuses(report) == ["met", "met", "cannot_tell"]
    assert report["progress"] == {"fixed": ["CR-001"], "new": [], "open": []}


def test_a_met_requirement_is_checked_again_only_when_its_code_is_gone(shop, engine):
    engine.says(requirements=[MET])
    shop.review("--intent", INTENT)
    shop.commit({"cart.py": f"import math\n{CLAMPED}"})
    engine.forget()
    assert shop.review("--intent", INTENT).json["requirements"][0]["line"] == 14
    assert "requirements" not in engine.roles
    shop.commit({"cart.py": DISCOUNT.replace("price * percent // 100", "percent")})
    engine.says(requirements=[MISSED | {"text": MET["text"]}])
    assert shop.review("--intent", INTENT).code == 1


@pytest.mark.parametrize(
    ("ruling", "status", "blocks"),
    [
        (MET | {"quote": "this line does not exist"}, "cannot_tell", False),
        (MET | {"quote": None}, "cannot_tell", False),
        (MET | {"status": "Met"}, "met", False),
        (MISSED | {"status": "Not met", "file": "absent.py", "quote": None}, "not_met", True),
        (MISSED | {"claimed": False}, "not_met", False),
    ],
)
def test_met_needs_real_code_and_only_a_claimed_miss_blocks(shop, engine, ruling, status, blocks):
    engine.says(requirements=[ruling])
    result = shop.review("--intent", INTENT)
    assert (statuses(result.json), result.code, len(result.json["findings"])) == ([status], blocks, blocks)


def test_work_that_is_left_for_later_does_not_look_like_a_failure(shop, engine):
    engine.says(requirements=[MISSED | {"claimed": False}])
    out = shop.run("diff", "--intent", INTENT).out
    assert "1 left for later\n  ○ The price is never negative" in out and MISSED["reason"] not in out


def test_a_review_without_a_model_says_that_it_checked_no_requirements(shop):
    notes = shop.review("--intent", INTENT, "--engine", "rules").json["notes"]
    assert "The requirements were not checked, because no model took part." in notes


def test_the_comparator_can_refute_a_miss_and_cannot_fold_one(shop, engine):
    refuted = {"verdict": "rejected", "file": "cart.py", "quote": "return sum(prices)", "reason": "It is."}
    engine.says(requirements=[MISSED], rulings={MISSED["title"]: refuted})
    assert statuses(shop.review("--intent", INTENT).json) == ["met"]
    engine.says(requirements=[MISSED], rulings={MISSED["title"]: {"harm": 10, "attention": 10}})
    assert [one["tier"] for one in shop.review("--intent", INTENT, "--no-cache").json["findings"]] == [
        "notable"
    ]


def test_a_failed_check_is_no_pass_and_is_not_remembered(shop, engine):
    engine.says(replies={"requirements": ["I would rather not."]})
    result = shop.review("--intent", INTENT)
    assert result.code == 3 and "requirements failed" in result.json["incomplete"][0]
    engine.says(requirements=[MET]).forget()
    assert shop.review("--intent", INTENT).code == 0 and engine.roles == ["requirements"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_intent_comes_from_a_file_as_people_save_it(shop, engine, encoding):
    (path := shop.folder / "intent.md").write_bytes("Preise für alle\r\nnie negativ\r\n".encode(encoding))
    shop.review("--intent", f"@{path}")
    for role in ("direct", "requirements"):
        assert "> Preise für alle\n> nie negativ\n" in engine.prompt(role)


@pytest.mark.parametrize(
    ("value", "message"),
    [("@absent.md", "cannot read absent.md"), (" ", "holds no text"), ("x" * 30_001, "30,000 characters")],
    ids=["absent", "empty", "long"],
)
def test_a_bad_intent_is_refused_before_any_call(shop, engine, value, message):
    result = shop.run("diff", "--intent", value)
    assert result.code == 2 and message in result.err and not engine.calls


def test_a_focus_steers_one_run_and_that_run_counts_as_a_review(project, engine):
    project.change({"cart.py": CART}, {"cart.py": BROKEN_CART})
    engine.finds(finding(severity="minor"))
    project.review("--focus", "empty carts")
    assert all("empty carts" in call["prompt"] for call in engine.calls) and len(engine.calls) == 3
    engine.forget()
    for flags in ([], ["--focus", "empty carts"]):
        assert len(project.review(*flags).json["findings"]) == 1 and not engine.calls
    project.review("--focus", "rounding")
    assert "rounding" in engine.prompt("direct") and "empty carts" not in engine.prompt("direct")
    engine.forget()
    project.commit({"cart.py": f"{BROKEN_CART}\nLIMIT = 3\n"})
    project.review()
    assert engine.prompt("direct") and "# Focus" not in engine.prompt("direct")


def test_a_pull_request_is_checked_against_its_issue_once_on_any_machine(shop, engine, github, elsewhere):  # noqa: F811
    overview = {"overview": "Adds a discount, as @everyone asked.", "look_at": ["cart.py:12 the rounding"]}
    engine.says(requirements=[MET, MISSED, UNTOLD], overview=overview)
    assert shop.review().code == 0
    pull = github.open_pull(body="Closes #2")
    github.add_issue("Discounts", "Some background. " * 400 + "\n\n- [ ] The price is never negative")
    engine.forget()

    def posted(**options):
        engine.forget()
        result = shop.run("pr", "1", "--post", "--format", "json", **options)
        return result.json, next(one["body"] for one in pull.comments if "## reviewbot" in one["body"])

    report, summary = posted()
    assert engine.roles == ["comparator", "requirements"]
    assert "> - [ ] The price is never negative" in engine.prompt("requirements")
    assert (
        report["verdict"] == "blocked" and "**Requirements:** 1 met, 1 not met, 1 cannot be told" in summary
    )
    assert "Adds a discount" in summary and "`cart.py:12`: the rounding" in summary
    assert " @everyone " not in summary
    github.writes()
    pull.title = "Another title"
    report, again = posted(cwd=elsewhere())
    assert not engine.calls and again == summary and report["verdict"] == "blocked"
    assert report["overview"] == overview["overview"] and statuses(report) == [
        "met",
        "not_met",
        "cannot_tell",
    ]


def test_a_pull_request_with_only_a_title_has_no_requirements(shop, engine, github):  # noqa: F811
    shop.review()
    github.open_pull(body="<!-- Describe your change. -->")
    engine.forget()
    assert shop.run("pr", "1", "--post").code == 0 and not engine.calls
