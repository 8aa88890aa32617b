import sqlite3
import subprocess

from reviewbot.core.findings import CodeFix
from reviewbot.storage.cache import Cache
from tests.support.engine import BROKEN_CART, CART, Engine, finding, until
from tests.support.project import REVIEWBOT

TITLE = finding()["title"]
PADDING = "".join(f"# line {n}\n" for n in range(40))


def essence(report):
    keys = ("id", "fingerprint", "title", "file", "lines", "severity", "blocking", "agents", "confidence")
    return report["verdict"], report["themes"], [[found[key] for key in keys] for found in report["findings"]]


def test_a_rerun_an_amended_message_and_a_rebase_make_no_call(project, engine):
    project.change({"cart.py": PADDING + CART}, {"cart.py": PADDING + BROKEN_CART})
    engine.finds(finding(), themes=[{"title": "Guards", "findings": [TITLE]}])
    first = project.review().json
    engine.forget()
    project.git("commit", "-q", "--amend", "-m", "Reworded")
    again = project.review().json
    assert essence(again) == essence(first) and again["review_stats"]["cached_files"] == 1
    project.git("checkout", "-q", "main")
    project.commit({"cart.py": f"# two\n# more\n{PADDING}{CART}", "other.py": "x = 1\n"})
    project.git("rebase", "-q", "main", "feature")
    (moved,) = project.review().json["findings"]
    assert engine.calls == [] and (moved["id"], moved["lines"], moved["blocking"]) == ("CR-001", "49", True)


def test_what_an_answer_rests_on_is_part_of_its_key(cart, engine):
    def calls(*args):
        return cart.review(*args).json["review_stats"]["calls"]

    assert [calls(), calls("--no-cache"), calls("--engine", "scripted:other-model")] == [2, 2, 2]
    cart.write({".harness/rules/lenses/indirect.md": "A new brief."})
    assert calls() == 1
    cart.write({".harness/rules/money.md": "---\npaths: ['*.py']\n---\nMoney is in cents.\n"})
    assert calls() == 2


def test_a_follow_up_sends_only_what_it_touched_and_reports_what_a_full_review_would(cart, engine):
    cart.commit({"tax.py": "RATE = 0.1\n", "ship.py": "FEE = 5\n"})
    minor = finding(file="tax.py", quote="RATE = 0.1", title="A float rate", severity="minor")
    engine.says(
        findings={
            "direct": [finding(), minor],
            "indirect": [finding(), finding(file="ship.py", quote="FEE = -5", title="Negative fee")],
        }
    )
    cart.review()
    engine.forget()
    cart.commit({"ship.py": "FEE = -5\n"})
    incremental = cart.review().json
    for role in ("direct", "indirect"):
        assert (
            "FEE = -5" in engine.prompt(role)
            and "RATE" not in engine.prompt(role)
            and "prices" not in engine.prompt(role)
        )
    asked = engine.prompt("comparator").partition("# Other findings")[0]
    assert TITLE in asked and '"recheck": true' in asked and "A float rate" not in asked
    assert len(incremental["findings"]) == 3 and essence(incremental) == essence(
        cart.review("--no-cache").json
    )


def test_a_fix_in_another_file_clears_a_blocker_until_that_evidence_changes(cart, engine):
    guard = "def checked(items):\n    assert items, 'a cart is never empty'\n"
    engine.finds(finding())
    assert cart.review().code == 1
    cart.commit({"guard.py": guard})
    engine.finds(
        finding(), rulings={TITLE: {"verdict": "rejected", "file": "guard.py", "quote": "assert items"}}
    )
    assert cart.review().code == 0
    cart.commit({"unrelated.py": "x = 1\n"})
    engine.forget()
    assert cart.review().code == 0 and "comparator" not in engine.roles
    cart.commit({"guard.py": guard.replace("    assert", "    if False:\n        assert")})
    engine.finds(finding())
    assert cart.review().code == 1


def test_a_blocker_is_not_lost_because_a_reviewer_misses_it_the_second_time(cart, engine):
    engine.finds(finding())
    cart.review()
    cart.commit({"cart.py": BROKEN_CART + "\n\nCURRENCY = 'EUR'\n"})
    engine.says(replies={"comparator": [{"json": {"verdicts": []}}]})
    assert cart.review().code == 1
    engine.says()
    assert [(found["id"], found["judgement"]) for found in cart.review().json["findings"]] == [
        ("CR-001", "confirmed")
    ]
    engine.forget()
    assert cart.review().code == 1 and engine.calls == []
    cart.commit({"cart.py": CART + "\n\nCURRENCY = 'EUR'\n"})
    engine.says(rulings={TITLE: {"verdict": "rejected", "file": "cart.py", "quote": "if not prices:"}})
    assert cart.review().code == 0


def test_a_blocker_outlasts_a_namesake_that_gets_no_place(cart, engine):
    engine.finds(finding())
    cart.review()
    cart.commit({"cart.py": BROKEN_CART + "\n\nCURRENCY = 'EUR'\n"})
    unplaced = finding(quote="no_such(code)", when="CURRENCY")
    engine.finds(unplaced, replies={"comparator": [{"json": {"verdicts": []}}]})
    found = {found["id"]: found["blocking"] for found in cart.review().json["findings"]}
    assert found == {"CR-001": True, "CR-002": False}


def test_a_blocker_outlasts_a_miss_in_a_file_that_was_not_edited(cart, engine):
    engine.finds(finding())
    cart.review()
    cart.write({".harness/rules/lenses/direct.md": "A new brief."})
    engine.says()
    assert cart.review().code == 1


def test_a_fix_in_a_lock_file_reopens_a_blocker_that_was_called_a_follow_up(cart, engine):
    raised = finding(quote="print(prices)", scope="followup")
    engine.finds(raised)
    assert cart.review().code == 1
    cart.commit({"uv.lock": "printer = 1\n"})
    engine.finds(raised, rulings={TITLE: {"verdict": "rejected", "file": "uv.lock", "quote": "printer = 1"}})
    assert cart.review().code == 0


def test_an_answer_that_obeyed_a_dismissal_lapses_with_it(cart, engine):
    engine.finds(finding())
    [found] = cart.review().json["findings"]
    cart.run("dismiss", "CR-001", "--reason", "Never empty")
    engine.says()
    assert cart.review("--no-cache").code == 0
    assert cart.run("dismiss", found["fingerprint"], "--undo").code == 0
    engine.finds(finding())
    assert cart.review().code == 1


def test_after_a_failure_or_a_kill_only_what_is_missing_is_redone(cart, engine):
    engine.says(replies={"indirect": [{"sleep": 60}]})
    with subprocess.Popen([REVIEWBOT, "diff"], cwd=cart.root, env=cart.env, stderr=subprocess.PIPE) as review:
        until(lambda: "indirect" in engine.roles)
        until(lambda: has_cached_review(cart))
        review.kill()
    engine.says(replies={"indirect": [{"exit": 1}]}).forget()
    assert (cart.review().code, engine.roles) == (3, ["indirect"])
    engine.says().forget()
    assert (cart.review().code, engine.roles) == (0, ["indirect"])


def has_cached_review(project):
    """The cache holds other things too. Only a reviewer's result names an engine."""
    try:
        rows = sqlite3.connect(project.root / ".git/reviewbot/cache.sqlite").execute("SELECT * FROM answers")
        return any('"engine"' in value for *_, value in rows)
    except sqlite3.OperationalError:
        return False


def test_two_reviews_of_one_change_at_once_pay_once(cart):
    engine = Engine(cart).says(delay=1)
    runs = [
        subprocess.Popen([REVIEWBOT, "diff"], cwd=cart.root, env=cart.env, stdout=subprocess.DEVNULL)
        for _ in "ab"
    ]
    assert [run.wait() for run in runs] == [0, 0] and engine.roles == ["direct", "indirect"]


def test_the_cache_is_bounded_and_keeps_what_is_in_use(tmp_path):
    cache, value = Cache(tmp_path, max_bytes=200_000), CodeFix(before="x" * 3000)
    for number in range(300):
        cache.put({str(number): value})
        assert cache.get(["0"], CodeFix) == {"0": value}
    assert (tmp_path / "cache.sqlite").stat().st_size < 230_000 and not cache.get(["1"], CodeFix)


def test_a_damaged_cache_is_only_a_miss(tmp_path):
    (tmp_path / "cache.sqlite").write_bytes(b"garbage" * 999)
    cache = Cache(tmp_path)
    assert cache.get(["a"], CodeFix) == {} and "damaged" in cache.warnings[0]
    cache.put({"a": CodeFix(after="b")})
    assert cache.get(["a"], CodeFix)["a"].after == "b"
