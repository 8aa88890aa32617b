import pytest

from reviewbot.backlog.entry import new_entry
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Finding
from reviewbot.github import markers
from reviewbot.review.locate.anchor import Locator
from reviewbot.review.locate.quotes import QuoteFinder
from reviewbot.review.state.open_blockers import is_gone
from tests.github.shop import (
    ACCEPTS,
    BASE,
    BROKEN,
    CART,
    EMPTY,
    FIXED,
    GUARD,
    NAMELESS,
    NEGATIVE,
    fixes,
    says,
)
from tests.support import secrets


def titles(result):
    return sorted(thread.finding.title.split()[0] for thread in result.threads)


def test_moved_lines_and_new_words_post_nothing_twice(project, pull, engine, review, elsewhere):
    engine.finds(EMPTY)
    review()
    pull.push({"cart.py": "import math\n\n\n\n\n" + BROKEN})
    reworded = EMPTY | {"title": "Unguarded len() in the mean", "problem": "With no items this crashes."}
    engine.finds(reworded, rulings={reworded["title"]: {"same_as": True}})
    [thread] = review(at=elsewhere()).threads
    assert (thread.finding.lines, len(pull.inline), len(pull.reviews)) == ("11", 1, 1)


def test_a_finding_that_this_clone_knew_first_joins_its_thread(project, pull, engine, review, elsewhere):
    engine.finds(
        EMPTY
        | {"quote": f"def average(prices):\n    {EMPTY['quote']}", "title": "Empty carts divide by zero"}
    )
    [local] = review(post=False).threads
    engine.finds(EMPTY)
    [posted] = review(at=elsewhere()).threads
    assert local.finding.fingerprint != posted.finding.fingerprint
    assert len(review().threads) == len(pull.inline) == 1


def test_one_bug_is_fixed_another_is_added_and_the_first_returns(project, github, pull, engine, review):
    engine.finds(EMPTY)
    first = review()
    fresh = NAMELESS | {"quote": "return name.upper()", "when": "name.upper"}
    pull.push({"cart.py": FIXED.replace(".strip().title()", ".upper()")})
    engine.finds(fresh, replies=fixes(first, average=GUARD))
    assert titles(review()) == ["label"]
    old = pull.thread("divides by zero")
    assert pull.is_resolved(old) and GUARD in pull.replies(old)[0] and len(pull.threads) == 2

    pull.reply(old, "Fixed, thanks.")
    pull.push({"cart.py": BROKEN.replace(".strip().title()", ".upper()")})
    engine.finds(EMPTY, fresh, replies={"reply_check": says({"accepted": False, "reason": "It is back."})})
    assert titles(third := review()) == ["average", "label"] and len(pull.threads) == 2
    assert any("It is back." in thread.answer for thread in third.threads)
    assert "blocks again" in pull.replies(old)[-1] and not pull.is_resolved(old)


@pytest.mark.parametrize("mishap", ["incomplete", "summary lost"])
def test_pushing_the_blocked_head_again_undoes_its_fix(project, github, pull, engine, review, mishap):
    engine.finds(EMPTY)
    first = review()
    pull.push({"cart.py": FIXED})
    if mishap == "incomplete":
        engine.says(replies=fixes(first, average=GUARD) | {"indirect": [{"exit": 1}]})
    else:
        engine.says(replies=fixes(first, average=GUARD))
        github.fail("PATCH .*/issues/comments/", 500)
    assert review().verdict == "incomplete" and pull.is_resolved(pull.threads[0])
    project.git("reset", "-q", "--hard", first.head)
    pull.push()
    if mishap == "incomplete":
        assert review(flags={"engine": ["rules"]}).verdict == "incomplete"
    engine.finds(EMPTY, replies=fixes(first))
    assert (review().verdict, pull.status) == ("blocked", "failure")


def test_an_approval_does_not_outlive_a_return_to_the_blocked_head(project, github, pull, engine, review):
    engine.finds(EMPTY)
    first = review()
    pull.push({"cart.py": FIXED})
    engine.says(replies=fixes(first, average=GUARD))
    review(approve=True)
    project.git("reset", "-q", "--hard", first.head)
    pull.push()
    engine.finds(EMPTY, replies=fixes(first))
    review()
    assert pull.events == ["CHANGES_REQUESTED", "APPROVED", "CHANGES_REQUESTED"]


def test_what_was_dropped_in_a_preview_returns_when_it_is_worse(pull, engine, review):
    engine.finds(EMPTY | {"severity": "minor"})
    review(post=None, confirm=lambda found, draft: {finding.fingerprint for finding in draft.lesser})
    pull.push({"cart.py": BROKEN + "\n\nVERSION = 2\n"})
    engine.finds(EMPTY | {"severity": "critical", "criterion": "outage"})
    assert review().verdict == "blocked"


def test_only_real_code_or_a_real_removal_counts_as_a_fix(github, pull, engine, review):
    engine.finds(EMPTY)
    first = review()
    github.resolved.add(pull.threads[0]["id"])
    for number, quote in enumerate(
        ("if not prices: return 0", "# Never empty, see the ticket.", EMPTY["quote"], None)
    ):
        pull.push({"cart.py": f"{BROKEN}# Never empty, see the ticket.\n" + "\n" * number})
        engine.says(replies=fixes(first, average=quote))
        assert (review().verdict, pull.status, len(pull.inline)) == ("blocked", "failure", 1)

    pull.push({"cart.py": CART + "# Nothing else.\n"})
    engine.says(replies={"fix_check": [{"exit": 1}]})
    failed = review()
    assert failed.verdict == "blocked" and "fix_check failed for 1 finding" in failed.report.incomplete[0]
    engine.says(replies=fixes(first, average=None))
    assert review().verdict == "pass" and "Fixed in" in pull.replies(pull.threads[0])[0]


def test_a_rebuttal_needs_evidence_and_lapses_with_it(pull, engine, review, elsewhere):
    engine.finds(NEGATIVE)
    review()
    [thread] = pull.threads
    pull.comment("## Developer's report\nForms validate; the cart does not.")
    pull.reply(thread, "It is validated.")
    engine.says(replies={"reply_check": says(ACCEPTS | {"quote": "validate_range(percent)"})})
    [still] = review().threads
    assert "Point to the code" in still.answer and still.answer in pull.replies(thread)[1]
    assert "> Forms validate; the cart does not." in engine.prompt("reply_check")

    pull.reply(thread, "In forms.py.")
    engine.says(replies={"reply_check": says(ACCEPTS)})
    assert review().verdict == "pass" and pull.events == ["DISMISSED"]
    assert '"earlier_reply": "It is validated."' in engine.prompt("reply_check")

    pull.push({"forms.py": "def clean(percent):\n    return percent\n"})
    engine.says(replies={"fix_check": says({"fixed": False, "reason": "The clamp is gone."})})
    assert review(at=elsewhere()).verdict == "blocked" and "The clamp is gone." in pull.replies(thread)[-1]
    assert pull.events == ["DISMISSED", "CHANGES_REQUESTED"]


def test_a_strict_rebuttal_has_three_parts(pull, engine, review):
    strict = {"strict": True}
    engine.finds(NEGATIVE)
    review(flags=strict)
    two = ACCEPTS | {"restates_concern": True, "disproves_with_code": True}
    pull.reply(pull.threads[0], "You fear 150 percent; forms.clean clamps it.")
    engine.says(replies={"reply_check": says(two)})
    assert review(flags=strict).threads[0].answer == "Say why the alternative is worse."
    pull.reply(pull.threads[0], "A second clamp would hide a bad form.")
    engine.says(replies={"reply_check": says(two | {"weighs_alternative": True})})
    assert review(flags=strict).verdict == "pass" and "does all three" in engine.prompt("reply_check")


def test_only_allowed_people_waive_and_a_waiver_lapses(project, github, engine, review):
    settings = {".harness/code-review.json": {"pr": {"waivers": ["Lead", "stranger", "role:admin"]}}}
    project.change(BASE | settings, {"cart.py": BROKEN})
    pull = github.open_pull()
    github.account("lead")
    github.account("owner", role="admin")
    engine.finds(EMPTY, NEGATIVE, NAMELESS)
    review()
    empty, negative, nameless = pull.threads
    pull.reply(empty, "/reviewbot dismiss Trust me.", by="stranger")
    pull.reply(negative, "/reviewbot defer", by="author")
    pull.reply(nameless, "/reviewbot dismiss", by="lead")
    assert len(review().threads) == 3 and engine.calls == []
    answers = [pull.replies(thread)[1] for thread in pull.threads]
    assert "may not waive" in answers[0] and "may not waive" in answers[1] and "needs a reason" in answers[2]
    review()
    assert github.writes() == []

    pull.reply(empty, "> Blocking\r\n\r\n/ReviewBot dismiss Carts are never empty, @all.", by="lead")
    pull.reply(negative, "/reviewbot defer", by="owner")
    result = review()
    assert titles(result) == ["label"] and result.report.summary.dismissed == 2
    assert "Dismissed by `lead`" in pull.replies(empty)[-1] and "`@all`" in pull.summary
    assert pull.is_resolved(empty) and pull.is_resolved(negative)

    pull.push({"cart.py": BROKEN + "\n\nVERSION = 2\n"})
    worse = {"severity": "critical", "criterion": "financial_or_legal"}
    engine.finds(EMPTY, NEGATIVE | worse, NAMELESS)
    assert titles(review()) == ["discounted", "label"] and len(pull.threads) == 3
    assert "Carts are never empty" in engine.prompt("direct")


def test_local_dismissals_are_published_and_reach_the_gate(project, github, engine, review, elsewhere):
    project.change(
        BASE | {".harness/code-review.json": {"pr": {"gate_identity": "gate"}}}, {"cart.py": BROKEN}
    )
    pull = github.open_pull()
    engine.finds(EMPTY)
    github.log_in("gate")
    review(at=elsewhere())
    github.log_in("reader", role="read")
    engine.finds(EMPTY, NEGATIVE | {"severity": "critical", "criterion": "financial_or_legal"})
    review(post=False, use_cache=False)
    assert project.run("dismiss", "1", "2", "--reason", "Checked upstream").code == 0
    refused = review(post=False)
    assert len(refused.threads) == 2 and "reader may not waive" in refused.report.notes[0]

    github.log_in("author")
    assert review().verdict == "pass" and pull.status == "failure"
    assert pull.replies(pull.threads[0])[0].startswith("/reviewbot dismiss Checked upstream\n")
    review()
    assert github.writes() == []
    github.log_in("gate")
    result = review(at=elsewhere(), use_cache=False)
    assert (result.verdict, result.report.summary.dismissed, pull.status, len(pull.threads)) == (
        "pass",
        2,
        "success",
        1,
    )


def test_an_override_excuses_one_head_and_no_blocker(github, pull, engine, review):
    pull.comment("/reviewbot override Written before any review.")
    engine.says(replies={"*": [{"exit": 1}]})
    assert review().verdict == "incomplete"
    pull.comment("/reviewbot override Let me in.", by="stranger")
    assert review().verdict == "incomplete"
    pull.comment("/reviewbot override The vendor is down.")
    result = review(approve=True)
    assert (result.verdict, pull.status, pull.events) == ("pass", "success", [])
    assert result.report.incomplete and "Overridden by `author`: The vendor is down." in pull.summary

    head = pull.push({"more.py": "x = 1\n"})
    pull.comment(f"/reviewbot override {head[:7]} A later commit can be made to start like this.")
    assert review().verdict == "incomplete"
    pull.comment(f"/reviewbot override `{'0123456789' * 4}`: For a head that was force-pushed away.")
    assert (review().verdict, pull.status) == ("incomplete", "error")
    pull.comment(f"/reviewbot override {head[:8]} Still down.")
    engine.finds(EMPTY, replies={"indirect": [{"exit": 1}]})
    assert (review().verdict, pull.status) == ("blocked", "failure")
    pull.reply(pull.threads[0], "/reviewbot defer")
    assert review().verdict == "pass"


def test_markers_count_only_from_their_author(github, pull, engine, review, elsewhere):
    engine.finds(EMPTY)
    review()
    [thread], summary = pull.threads, pull.comments[0]
    note, state = (
        markers.read(thread["body"], markers.Note),
        markers.read(summary["body"], markers.SummaryState),
    )
    fixed = markers.marked("Fixed.", note.model_copy(update={"outcome": "fixed"}))
    pull.reply(thread, fixed, by="author")
    pull.reply(thread, f"{fixed}\n\nLook at this.", by="reviewer")
    pull.comments.insert(
        0, github.item("author", markers.marked("Passed.", state.model_copy(update={"blocking": []})))
    )
    pull.comment("<!-- reviewbot:v9:summary AAAA -->")
    engine.finds(EMPTY, replies={"reply_check": says({"accepted": False})})
    assert review().verdict == "blocked"

    # With its thread deleted, the record that its file was covered must not let it pass.
    pull.inline.clear()
    assert review(at=elsewhere()).verdict == "blocked" and len(pull.threads) == 1
    summary["body"] = summary["body"].replace(":v1:", ":v2:")
    with pytest.raises(ReviewbotError, match="newer reviewbot"):
        review()


def test_a_secret_is_masked_cannot_be_rebutted_and_closes_by_its_rule(pull, engine, review):
    key = secrets.GITHUB
    rules = {"engine": ["rules"]}
    pull.push({"deploy.py": f'TOKEN = "{key}"\n'})
    review(flags=rules)
    [thread] = pull.threads
    assert key not in f"{thread}{markers.read(thread['body'], markers.Note)}{pull.summary}"
    pull.reply(thread, "It is only a test key.")
    assert "cannot be argued away" in review(flags=rules).threads[0].answer
    pull.push({"deploy.py": "TOKEN = None\n"})
    engine.says(replies={"*": [{"exit": 1}]})
    assert review().verdict == "incomplete" and pull.is_resolved(thread)
    assert review(flags=rules).verdict == "pass" and "Only the static rules ran" in pull.summary


def test_a_miscopied_quote_does_not_reopen_a_fixed_finding(pull, engine, review):
    engine.finds(EMPTY)
    first = review()
    pull.push({"cart.py": FIXED})
    engine.says(replies=fixes(first, average=GUARD))
    review()
    pull.push({"cart.py": FIXED.replace(GUARD, "if not prices:")})
    engine.says(replies=fixes(first, average="if prices is empty:"))
    assert review().verdict == "incomplete" and pull.is_resolved(pull.threads[0])
    engine.says(replies=fixes(first, average="if not prices:"))
    assert review().verdict == "pass"


def test_a_deleted_line_is_gone_although_another_function_has_a_copy(
    project, github, engine, review, elsewhere
):
    code = "def save(db):\n    db.commit()\n\n\ndef transfer(db):\n    db.debit()\n{}    db.credit()\n"
    project.change({"bank.py": code.format("")}, {"bank.py": code.format("    db.commit()\n")})
    pull = github.open_pull()
    engine.finds(EMPTY | {"file": "bank.py", "quote": "db.commit()", "when": "+     db.commit()"})
    first = review()
    pull.push({"bank.py": code.format("    db.check()\n")})
    engine.says(replies=fixes(first, average=None))
    assert (first.threads[0].finding.symbol, review(at=elsewhere()).verdict) == ("transfer", "pass")


def test_a_blocker_that_is_deleted_during_a_run_still_blocks(github, pull, engine, review):
    engine.finds(EMPTY)
    review()
    pull.push({"more.py": "x = 1\n"})
    github.before("POST .*/statuses/", pull.inline.clear)
    engine.says(replies={"exposure": says({"exposed": False}), "fix_check": says({"fixed": False})})
    assert review().verdict == "blocked" and "Blocking, with no thread" in pull.summary


def test_an_uncommitted_backlog_dismissal_is_the_users_own(project, github, pull, engine, review):
    engine.finds(EMPTY)
    [thread] = review(post=False).threads
    entry = new_entry(thread.finding, "BL-001", None, "2026-01-01")
    entry |= {"status": "dismissed", "dismissal": f"Tried with {secrets.GITHUB}"}
    project.write({".harness/review-backlog/backlog.json": {"entries": [entry]}})
    assert review(post=False, flags={"pr": {"waivers": ["role:admin"]}}).verdict == "blocked"
    assert review(post=False, use_cache=False).verdict == "pass"
    assert "Tried with REDACTED_SECRET" in engine.prompt("direct")


@pytest.mark.parametrize(
    ("was", "now", "gone"),
    [("Cart", "Basket", False), ("load_user", "load", False), ("        commit()\n", "        pass\n", True)],
)
def test_a_line_is_followed_through_a_rename(was, now, gone):
    old = "class Cart:\n    def load_user(self):\n        commit()\n\n    def save(self):\n        log()\n"
    old += "\n\ndef other():\n    commit()\n" if gone else ""
    texts = {"old": old, "new": old.replace(was, now)}
    locator = Locator({}, None, ["a.py"])
    locator.finder = lambda path, side="new": QuoteFinder(texts[side])
    place = {"file": "a.py", "quote": "commit()", "symbol": "Cart.load_user", "anchored": True}
    assert is_gone(locator, Finding(**EMPTY | place)) == gone


@pytest.mark.parametrize(
    ("symbol", "lines", "gone"),
    [("Cart.save", "7", True), ("save", "7", False), (None, "3", False), (None, "7", True)],
)
def test_a_line_is_followed_to_a_fuller_name_but_not_to_another_class(symbol, lines, gone):
    text = "class Order:\n    def save(self):\n        commit()\n"
    text += "class Cart:\n    def save(self):\n        log()\n"
    locator = Locator({}, None, ["a.py"])
    locator.finder = lambda path, side="new": QuoteFinder(text)
    place = {"file": "a.py", "quote": "commit()", "symbol": symbol, "lines": lines, "anchored": True}
    assert is_gone(locator, Finding(**EMPTY | place)) == gone
