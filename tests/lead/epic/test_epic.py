"""From a requirement to merged pull requests."""

from tests.lead.shop import CARDS, PLAN, THREE_PARTS, claim, doubt, home, item, lose_state, rule, usual
from tests.support.project import REVIEWBOT
from tests.support.terminal import terminal

REQUIREMENT = "Customers can pay with gift cards"
ISSUES = [
    item("cards", "Card balances", must_not=["billing.py"]),
    item("receipts", "Receipt lines"),
    item("checkout", "Checkout by card", "cards", "receipts"),
]
UNSAFE = "def balance(card):\n    return card['cents']\n"
RECEIPTS = "def line(cents):\n    cents = max(cents, 0)\n    return f'{cents / 100:.2f}'\n"


def test_a_requirement_becomes_three_merged_pull_requests(project, github, agents):
    gap = claim("Nobody builds the checkout", "issues.yaml", f"requirement: {REQUIREMENT}")
    missed = claim("The plan misses the average", "cart.py", "return total(prices) / len(prices)")
    rebuttal = {
        "concern": "A negative line.",
        "evidence": "It is clamped. Closes #1",
        "alternative": "It would crash.",
    }
    proof = {"file": "receipts.py", "quote": "cents = max(cents, 0)", "reason": "It is clamped."}
    outside = {"title": "The tax rate is hard-coded", "body": "Tell @finance.", "file": "billing.py"}
    agents.says(
        findings={
            "direct": [
                claim("A new card has no cents", "cards.py", "return card['cents']"),
                claim("A line can be negative", "receipts.py", "return f'{cents / 100:.2f}'"),
            ]
        },
        rules=usual(
            rule("splitter", gap["title"], json={"title": "Gift cards", "issues": ISSUES}),
            rule("splitter", json={"issues": ISSUES[:2]}),
            doubt("decomposition_gate", gap, unless=["Checkout by card"]),
            rule("planner", missed["title"], json={"plan": f"{PLAN}\nThe average follows the total."}),
            doubt("plan_gate", missed, when=["Checkout by card"], unless=["The average follows"]),
            rule("developer", "A new card has no cents", files={"cards.py": CARDS}),
            rule("developer", "Card balances", files={"cards.py": UNSAFE, "billing.py": "RATE = 0\n"}),
            rule("developer", "Receipt lines", files={"receipts.py": RECEIPTS}),
            rule("developer", "Checkout by card", files={"checkout.py": "import cards\n"}),
            rule("reporter", "were undone", json={"summary": "Cards have balances.", "outside": [outside]}),
            rule(
                "responder", "be negative", json={"answers": [{"id": "cr-1", "action": "Rebut", **rebuttal}]}
            ),
            rule(
                "fix_check",
                verdict={"fixed": True, "file": "cards.py", "quote": "return card.get('cents', 0)"},
            ),
            rule(
                "reply_check",
                "Whole cents",
                "It is clamped",
                verdict={"accepted": True, **proof, **THREE_PARTS},
            ),
        ),
    )

    unconfirmed = project.run("lead", "epic", REQUIREMENT)
    assert unconfirmed.code == 2 and "--yes" in unconfirmed.err and github.writes() == []
    assert "Wave 2\n  checkout  Checkout by card  <- cards, receipts" in unconfirmed.out
    assert agents.roles == ["comparator", *["decomposition_gate"] * 2, *["splitter"] * 2]
    agents.forget()
    assert project.run("lead", "epic", REQUIREMENT, "--yes").code == 0
    assert agents.roles == [] and github.blockers[3] == [1, 2]
    board = project.run("lead", "status", "--format", "json").json["issues"]
    assert [(row["status"], row["waits_for"]) for row in board] == [
        ("ready", []),
        ("ready", []),
        ("waiting", [1, 2]),
    ]

    github.fail("POST .*/replies", 502, stored=True)
    done = project.run("lead", "run", "gift cards", "--merge")
    assert done.code == 0, done.err
    assert (
        done.err.index("#2 Step 1 of 9") < done.err.index("#1 Step 9 of 9") < done.err.index("#3 Step 1 of 9")
    )
    assert done.out.count(" done ") == 3
    pulls = {pull.title: pull for pull in github.pulls.values()}
    assert len(github.pulls) == 3 and all(
        pull.merged_at and pull.status == "success" for pull in pulls.values()
    )
    assert github.git("ls-tree", "--name-only", "main").split() == [
        *("billing.py", "cards.py", "cart.py", "checkout.py", "receipts.py")
    ]
    assert github.git("show", "main:cards.py") == CARDS.strip()
    assert github.git("log", "--format=%s", "--all", "--", "billing.py") == "Change"

    [filed] = [issue for issue in github.issues if issue["state"] == "open"]
    assert filed["title"] == outside["title"] and "`@finance`" in filed["body"]
    assert f"Filed as #{filed['number']}" in pulls["Card balances"].body
    receipts = pulls["Receipt lines"]
    said, accepted = receipts.replies(receipts.thread("can be negative"))
    assert "Why the alternative is worse" in said and "Closes #1" not in said and "It is clamped." in accepted
    assert "### Rejected\n\n- A decimal type" in receipts.body

    kept = {path.name for path in (home(project) / "issue-3").glob("*.html")}
    assert kept == {
        "plan.html",
        "plan-gate-1.html",
        "plan-gate-2.html",
        "report.html",
        "pull-request-gate-1.html",
    }
    assert (
        github.git("branch", "--format=%(refname:short)")
        == project.git("branch", "--format=%(refname:short)")
        == "main"
    )
    assert (
        len(project.git("worktree", "list").split("\n")) == 1 and project.git("status", "--porcelain") == ""
    )


def test_a_draft_that_is_edited_at_the_question_is_gated_again(project, github, agents):
    agents.says(rules=[rule("splitter", json={"issues": ISSUES[:1]})])
    with terminal(project, REVIEWBOT, "lead", "epic", REQUIREMENT) as screen:
        screen.wait_for("[y/N]")
        [draft] = home(project).glob("epic-*/issues.yaml")
        draft.write_text(draft.read_text().replace("Card balances", "Card limits"))
        screen.press("y", "Enter", "y", "Enter")
        screen.wait_for("exit=0")
    assert github.issue(1)["title"] == "Card limits" and "Card limits" in agents.prompt("decomposition_gate")


def test_an_epic_creates_nothing_twice_through_failures_and_lost_state(project, github, agents):
    agents.says(rules=[rule("splitter", json={"title": "Gift cards", "issues": ISSUES})])
    for made in ("milestones", "issues"):
        github.fail(f"POST .*/{made}$", 502, stored=True)
    github.before("POST .*/issues$", lambda: None)
    github.fail("POST .*/issues$", 503)
    broken = project.run("lead", "epic", REQUIREMENT, "--yes")
    assert broken.code == 3 and len(github.issues) == 2

    # A stranger's copy of a marker counts for nothing, and a new draft has other ids.
    github.add_issue("Mine", github.issue(1)["body"], by="stranger")
    lose_state(project)
    again = [
        item("a", "Card balances"),
        item("b", "Receipt lines"),
        item("cards", "Checkout by card", "a", "b"),
    ]
    agents.says(rules=[rule("splitter", json={"issues": again})])
    github.fail("POST .*/blocked_by", 502, stored=True)
    resumed = project.run("lead", "epic", REQUIREMENT, "--yes")
    assert resumed.code == 0, resumed.err
    assert [issue["title"] for issue in github.issues] == [
        "Card balances",
        "Receipt lines",
        "Mine",
        "Checkout by card",
    ]
    assert len(github.milestones) == 1 and github.blockers[4] == [1, 2]

    lose_state(project), github.writes(), agents.forget()
    project.write({"requirement.md": f"{REQUIREMENT}\r\n".encode("utf-8-sig")})
    assert project.run("lead", "epic", "requirement.md").code == 0
    assert github.writes() == agents.roles == []

    github.blockers = None
    waiting = project.run("lead", "issue", "4")
    assert waiting.code == 1 and "waits for #1 (Card balances), #2" in waiting.err
