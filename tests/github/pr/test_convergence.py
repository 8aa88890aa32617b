from tests.github.shop import BASE, BROKEN, CLAMP, EMPTY, NAMELESS, NEGATIVE, says
from tests.support import secrets

CRITICAL = NEGATIVE | {"severity": "critical", "criterion": "financial_or_legal"}


def test_covered_code_yields_only_a_confirmed_critical(project, pull, engine, review, elsewhere):
    assert review().verdict == "pass"
    project.write({"cart.py": f"{BROKEN}\n\ndef tax(amount):\n    return amount // 10\n"})
    project.git("commit", "-q", "--amend", "-am", "Rewritten")
    pull.push()
    unsure = NAMELESS | {"severity": "critical", "criterion": "outage"}
    engine.finds(EMPTY, unsure, rulings={unsure["title"]: {"verdict": "uncertain"}})
    late = [thread.finding.fingerprint for thread in review(post=False).threads]
    replies = {"exposure": says(*({"id": name, "exposed": False} for name in late))}
    engine.finds(EMPTY, unsure, rulings={unsure["title"]: {"verdict": "uncertain"}}, replies=replies)
    result = review(at=elsewhere("--depth=1"))
    assert (result.verdict, pull.threads, len(late)) == ("pass", [], 2)
    review(flags={"engine": ["rules"]})
    assert "2 lesser findings" in pull.summary
    assert all(
        "earlier review covered" in finding.severity_downgrade_reason for finding in result.report.findings
    )

    engine.finds(EMPTY, CRITICAL)
    assert [thread.finding.title for thread in review(use_cache=False).threads] == [CRITICAL["title"]]
    assert "exposure" not in engine.roles


def test_a_follow_up_sends_only_what_it_touches_and_may_expose_old_code(pull, engine, review, elsewhere):
    review()
    pull.push({"report.py": "import cart\ndef monthly():\n    return cart.average([])\n"})
    cause = {"cause": "report.py", "when": "monthly"}
    engine.finds(EMPTY | cause, replies={"exposure": says({"exposed": True})})
    assert [thread.finding.title for thread in review(at=elsewhere()).threads] == [EMPTY["title"]]
    assert "=== cart.py (modified)" not in engine.prompt("direct")
    assert "3 +     return cart.average([])" in engine.prompt("exposure").partition("# The new commits")[2]

    pull.push({"shelf.py": "import cart\nprint(cart.label('tea'))\n"})
    replies = {"exposure": says({"exposed": False}), "fix_check": says({"fixed": False})}
    engine.finds(NAMELESS | {"cause": "shelf.py", "when": "tea"}, replies=replies)
    assert len(review(at=elsewhere()).threads) == 1 and "exposure" in engine.roles


def test_only_a_complete_model_review_records_coverage(pull, engine, review):
    assert review(flags={"engine": ["rules"]}).verdict == "pass"
    engine.says(replies={"direct": [{"exit": 1}]})
    assert review().verdict == "incomplete"
    engine.finds(EMPTY)
    assert review().verdict == "blocked" and "exposure" not in engine.roles


def test_a_removed_line_exposes_code_that_shares_no_name_with_it(project, github, engine, review):
    wiring = "import shop\nshop.install('reject-bad-orders')\nshop.serve()\n"
    project.change(BASE, {"cart.py": BROKEN, "main.py": wiring})
    pull = github.open_pull()
    review()
    pull.push({"main.py": "import shop\nshop.serve()\n"})
    engine.finds(EMPTY | {"cause": "main.py", "when": "serve"}, replies={"exposure": says({"exposed": True})})
    assert review().verdict == "blocked" and "reject-bad-orders" in engine.prompt("exposure")


def test_a_skipped_file_is_not_covered_when_it_is_renamed_to_code(project, github, engine, review):
    project.change(BASE, {"sums.lock": BROKEN, "version.py": "VERSION = 2\n"})
    pull = github.open_pull()
    assert review().verdict == "pass"
    project.git("mv", "sums.lock", "sums.py")
    project.git("commit", "-qm", "Rename")
    pull.push()
    engine.finds(EMPTY | {"file": "sums.py"}, replies={"exposure": says({"exposed": False})})
    assert review().verdict == "blocked"


def test_a_new_base_brings_uncovered_code(project, github, pull, engine, review):
    project.git("push", "-q", "origin", "HEAD:refs/heads/stack")
    pull.base = "stack"
    pull.push({"cart.py": f"{BROKEN}\n\nVERSION = 2\n"})
    assert review().verdict == "pass"
    pull.base = "main"
    engine.finds(EMPTY)
    assert review().verdict == "blocked"
    assert pull.statuses == ["pending", "success", "pending", "failure"]


def test_what_a_new_base_brings_can_expose_other_files(project, github, pull, engine, review):
    project.git("push", "-q", "origin", "HEAD:refs/heads/stack")
    pull.base = "stack"
    pull.push({"more.py": "x = 1\n"})
    review()
    pull.base = "main"
    caller = EMPTY | {"file": "forms.py", "quote": CLAMP, "cause": "cart.py"}
    engine.finds(caller, replies={"exposure": says({"exposed": True})})
    assert review().verdict == "blocked" and "+ def average(prices):" in engine.prompt("exposure")


def test_a_rules_finding_ends_when_a_new_base_takes_its_code(project, pull, review):
    rules = {"engine": ["rules"]}
    pull.push({"deploy.py": f'TOKEN = "{secrets.GITHUB}"\n'})
    project.git("push", "-q", "origin", "HEAD:refs/heads/stack")
    pull.push({"more.py": "x = 1\n"})
    assert review(flags=rules).verdict == "blocked"
    pull.base = "stack"
    assert review(flags=rules).verdict == "pass"
