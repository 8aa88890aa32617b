import json
import random
import subprocess
import sys
import time

import pytest

from reviewbot.backlog.entry import occurrences, reopen
from reviewbot.backlog.store import Store
from reviewbot.backlog.view import select
from reviewbot.git.repo import Repo
from tests.support.engine import BROKEN_CART, CART, finding
from tests.support.project import REVIEWBOT

FILE = ".harness/review-backlog/backlog.json"
FOLLOWUP = finding(scope="followup", when="LIMIT")
# As another tool wrote it.
FOREIGN = {
    "version": 1,
    "team": "payments",
    "entries": [
        {
            "id": "BL-001",
            "dedup_key": "sha1:x",
            "status": "open",
            "severity": "minor",
            "occurrence_count": 9,
            "title": "결제 로그",
            "file": "pay/log.py",
            "category": "security",
            "ticket": {"n": 4},
        },
        {
            "id": "BL-002",
            "dedup_key": None,
            "status": None,
            "severity": "MAJOR",
            "occurrence_count": None,
            "source_reviews": None,
            "title": "Empty cart makes average divide by zero",
            "file": "cart.py",
            "symbol": "average",
            "lines": 8,
            "problem": None,
        },
        {
            "id": "BL-007",
            "dedup_key": "z",
            "status": "open",
            "severity": "major",
            "occurrence_count": 3,
            "title": "\x1b[2J|<b>",
            "file": None,
        },
    ],
}


def entries(project, name=FILE):
    return json.loads((project.root / name).read_text())["entries"]


def ids(project, *filters):
    return [entry["id"] for entry in project.run("backlog", "--json", *filters).json]


@pytest.fixture
def followed(project, engine):
    project.change({"cart.py": CART}, {"cart.py": CART + "LIMIT = 9\n"})
    engine.finds(
        FOLLOWUP, finding(scope="followup", when="LIMIT", quote="return 0", title="Lesser", severity="minor")
    )
    return project


def test_a_repeat_is_counted_and_a_cached_rerun_is_not(followed, engine):
    assert followed.review().code == 0
    followed.review()
    assert [entry["occurrence_count"] for entry in entries(followed)] == [1]
    followed.git("checkout", "-q", "-b", "other")
    followed.commit({"cart.py": None, "basket.py": f"import os\n{CART}LIMIT = 9\n"})
    engine.finds(FOLLOWUP | {"file": "basket.py", "title": "No items crashes the mean"})
    followed.review()
    assert "0 added, 0 seen again" in followed.run("backlog", "import-all").out
    ((count, file, sources),) = [
        (item["occurrence_count"], item["file"], item["source_reviews"]) for item in entries(followed)
    ]
    assert (count, file, len(sources)) == (2, "basket.py", 2)
    assert "| BL-001 | major | 2 |" in (followed.root / ".harness/review-backlog/backlog.md").read_text()


def test_a_foreign_backlog_opens_whole_and_is_recognised(followed):
    followed.write({FILE: ("\ufeff" + json.dumps(FOREIGN, indent=1).replace("\n", "\r\n")).encode()})
    assert ids(followed) == ["BL-007", "BL-002", "BL-001"]
    assert ids(followed, "--severity", "Major", "--file", "cart.py") == ["BL-002"]
    assert ids(followed, "--category", "security", "--file", "pay/") == ["BL-001"]
    assert "\x1b" not in followed.run("backlog").out + followed.run("backlog", "show", "7").out
    followed.review()
    written = json.loads((followed.root / FILE).read_text())
    assert written["team"] == "payments" and written["entries"][::2] == FOREIGN["entries"][::2]
    assert [(item["dedup_key"], item["occurrence_count"]) for item in written["entries"][1:]] == [
        (None, 2),
        ("z", 3),
    ]


def test_an_item_can_be_added_closed_and_reopened(cart):
    cart.write({FILE: FOREIGN})
    assert (
        "BL-008"
        in cart.run("backlog", "add", "--title", "By hand", "--file", "cart.py", "--note", "Soon").out
    )
    cart.run("backlog", "resolve", "BL-008", "--commit", "HEAD", "--approach", "Guarded")
    cart.run("backlog", "dismiss", "BL-001", "--reason", "By design")
    (done,) = entries(cart, ".harness/review-backlog/resolved.json")
    assert (done["resolution"]["commit"], done["note"]) == (cart.git("rev-parse", "HEAD"), "Soon") and len(
        entries(cart)
    ) == 3
    assert "BL-009" in cart.run("backlog", "add", "--title", "Ids are never reused").out
    assert cart.run("backlog", "stats", "--json").json["by_status"] == {
        "open": 3,
        "resolved": 1,
        "dismissed": 1,
        "stale": 0,
    }
    cart.run("backlog", "reopen", "BL-008")
    assert entries(cart, ".harness/review-backlog/resolved.json") == [] and entries(cart)[-1]["history"]
    assert cart.run("backlog", "resolve", "BL-404").code == 2


def test_an_older_review_json_is_imported_once_and_shown(cart):
    old = {
        "title": "Old",
        "severity": "Major",
        "scope": "followup",
        "file": "cart.py",
        "lines": 3,
        "agents": None,
        "confidence": "low",
        "recommendation_code": "x",
    }
    review = {
        "metadata": {"date": "2025-03-01", "pr": None},
        "summary": {},
        "themes": ["Guards"],
        "findings": [old, old | {"scope": "fix_now", "title": "Now"}],
        "review_stats": {},
    }
    name = ".harness/reviews/20250301_100000-x/20250301_100000-x-review.json"
    cart.write({name: review})
    assert "1 added" in cart.run("backlog", "add", "--review-json", name).out
    assert "0 added, 0 seen again" in cart.run("backlog", "import-all").out
    assert [(item["title"], item["first_seen"]) for item in entries(cart)] == [("Old", "2025-03-01")]
    assert "Now" in cart.run("show", "20250301").out


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{"entries": [{"id"', "not valid JSON"),
        ("<<<<<<< HEAD\n{}\n=======\n[]\n>>>>>>> b\n", "conflict markers"),
        ('{"entries": {}}', "not a backlog"),
        ('{"version": 2, "entries": []}', "upgrade"),
    ],
)
def test_a_damaged_file_is_an_error_and_is_never_overwritten(cart, content, words):
    cart.write({FILE: content})
    result = cart.run("backlog", "add", "--title", "New")
    assert result.code == 2 and words in result.err and (cart.root / FILE).read_text() == content


def test_a_damaged_backlog_is_only_a_warning_for_a_review_and_nothing_is_lost(followed):
    followed.write({FILE: "{"})
    result = followed.review()
    assert result.code == 0 and "warning: the backlog was not updated" in result.err
    followed.write({FILE: None})
    assert ids(followed) == ["BL-001"]


def test_stale_check_follows_renames_and_marks_what_is_gone(project):
    def item(number, file, **keys):
        return {"id": f"BL-00{number}", "status": "open", "title": str(number), "file": file, **keys}

    line = "return total(prices) / len(prices)"
    listed = [
        item(1, "cart.py", quote=line, lines="8"),
        item(2, "cart.py", quote="if not prices:"),
        item(3, "cart.py", symbol="Cart.total"),
        item(4, "cart.py", symbol="vanished"),
        item(5, "gone.py"),
    ]
    project.commit({"cart.py": CART, "gone.py": "x = 1\n", FILE: {"version": 1, "entries": listed}})
    project.commit({"cart.py": None, "shop/cart.py": BROKEN_CART, "gone.py": None})
    project.git("mv", "shop/cart.py", "shop/basket.py")
    assert project.run("backlog", "stale-check").code == 0
    assert [item["status"] for item in entries(project)] == ["open", "stale", "open", "stale", "stale"]
    assert [(item["file"], item.get("lines")) for item in entries(project)[:3:2]] == [
        ("shop/basket.py", "7"),
        ("shop/basket.py", None),
    ]


def test_the_teams_dismissals_count_from_the_base_and_not_from_the_change(cart, engine):
    engine.finds(finding())
    cart.review()
    cart.run("dismiss", "CR-001", "--reason", "Agreed", "--team")
    (cart.root / ".git/reviewbot/dismissals.json").unlink()
    cart.git("add", ".harness")
    cart.commit({})
    result = cart.review()
    assert result.code == 1 and "dismisses BL-001" in " ".join(result.json["notes"])
    cart.git("checkout", "-q", "main")
    cart.git("checkout", "feature", "--", ".harness")
    cart.commit({})
    assert cart.review("main..feature").code == 0


def test_twenty_writers_at_once_lose_nothing(cart):
    add = (REVIEWBOT, "backlog", "add", "--title")
    writers = [
        subprocess.Popen([*add, f"Item{n}", "--file", f"f{n}"], cwd=cart.root, env=cart.env)
        for n in range(20)
    ]
    assert {writer.wait() for writer in writers} == {0}
    assert sorted(item["id"] for item in entries(cart)) == [f"BL-{n:03}" for n in range(1, 21)]


CHURN = """
import pathlib, random
from reviewbot.backlog import store
from reviewbot.git.repo import Repo
files = store.Store(Repo.discover(pathlib.Path.cwd()))
while True:
    with files.editing() as backlog:
        for item in random.sample(backlog.entries, 20):
            item["status"] = "open" if item["status"] == "resolved" else "resolved"
    print(flush=True)
"""


def test_a_kill_during_writes_loses_nothing(cart):
    names = [f"BL-{n:03}" for n in range(1, 61)]
    cart.write(
        {FILE: {"version": 1, "entries": [{"id": name, "title": name, "status": "open"} for name in names]}}
    )
    rng = random.Random(3)
    for _ in range(6):
        with subprocess.Popen(
            [sys.executable, "-c", CHURN], cwd=cart.root, env=cart.env, stdout=subprocess.PIPE
        ) as writer:
            assert writer.stdout.readline()
            time.sleep(rng.uniform(0, 0.05))
            writer.kill()
        assert sorted(item["id"] for item in Store(Repo.discover(cart.root)).read().entries) == names


def test_items_by_hand_that_read_alike_are_both_kept(cart):
    for table in ("orders", "users", "orders"):
        cart.run("backlog", "add", "--title", f"Add an index to the {table} table")
    assert [entry["occurrence_count"] for entry in entries(cart)] == [2, 1]


def test_reopening_keeps_a_history_that_another_tool_wrote_as_text():
    entry = {"status": "dismissed", "dismissal": {"reason": "Rare"}, "history": "Moved from the wiki"}
    reopen(entry)
    assert entry["history"] == ["Moved from the wiki", {"dismissal": {"reason": "Rare"}}]


def test_padded_words_and_a_count_with_a_point_read_as_clean_ones():
    padded = {"status": " Open ", "severity": "major ", "occurrence_count": 2.0}
    assert select([padded], ["open"], ["major"], None, None) == [padded]
    assert occurrences(padded) == 2


def test_a_mistyped_status_does_not_hide_an_item():
    items = [{"id": "BL-001", "status": "opne"}, {"id": "BL-002", "status": "stale"}]
    assert select(items, ["open"], None, None, None) == items[:1]
