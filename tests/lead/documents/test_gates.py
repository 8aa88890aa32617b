import json

from tests.lead.shop import PLAN, THREE_PARTS, claim, doubt, item, rule, scripted
from tests.support.project import ROOT

WRONG = claim("The total is computed twice", "plan.md", "The total is computed in one place")
MISSED = claim("The plan misses the average", "cart.py", "return total(prices) / len(prices)", severity="nit")


def gate(project, *args, **options):
    return project.run("gate", *args, "--format", "json", **options)


def test_code_checks_block_without_a_model_and_pass_only_if_none_is_wanted(project):
    token = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"
    project.write({"good.json": {"requirement": "R", "issues": [item("a", "A")]}})
    project.write({"bad.json": {"requirement": "R", "issues": [item("a", "A", "a", token)]}})
    bad = gate(project, "decomposition", "bad.json")
    assert bad.code == 1 and token not in bad.out
    assert (bad.json["metadata"]["strict"], bad.json["metadata"]["block_on"]) == (True, "major")
    assert {found["rule"] for found in bad.json["findings"]} == {
        "gate.dependency-cycle",
        "gate.unknown-dependency",
    }
    assert gate(project, "decomposition", "good.json").code == 3
    outside = gate(
        project, "decomposition", project.root / "good.json", "--engine", "rules", cwd=project.home
    )
    assert outside.code == 0
    missing = gate(project, "plan", "nowhere.md")
    assert missing.code == 2 and "cannot read nowhere.md" in missing.err


def test_a_plan_is_reviewed_by_another_vendor_paid_for_once_and_rebutted_in_three_parts(project, agents):
    other = scripted(project, "other")
    project.configure(engine=["scripted", "other"])
    vague = claim("It could be tidier", "plan.md", "# Plan", reproduction=None)
    refuted = claim("Nothing guards an empty cart", "cart.py", "def average(prices):")
    proof = {"file": "cart.py", "quote": "return sum(prices)", "reason": "There is one sum."}
    rules = [
        doubt("plan_gate", WRONG, MISSED, vague, refuted),
        rule("reply_check", "A second sum would drift", verdict={"accepted": True, **proof, **THREE_PARTS}),
        rule("reply_check", verdict={"accepted": True, **proof}),
    ]
    for engine in (agents, other):
        engine.says(
            rules=rules, rulings={refuted["title"]: {"verdict": "rejected", "quote": "if not prices:"}}
        )
    project.write({"plan.md": PLAN})
    objects = project.git("count-objects")

    first = gate(project, "plan", "plan.md", "--author", "scripted")
    assert first.code == 1 and (agents.roles, other.roles) == (["comparator"], ["plan_gate"])
    places = [
        (found["id"], found["file"], found["lines"], found["blocking"]) for found in first.json["findings"]
    ]
    assert places == [("CR-001", "plan.md", "3", True), ("CR-002", "cart.py", "8", True)]
    assert {found["title"] for found in first.json["dropped"]} == {vague["title"], refuted["title"]}
    assert len(list(project.root.glob(".harness/reviews/*/*-review.html"))) == 1
    assert project.git("count-objects") == objects

    agents.forget(), other.forget()
    project.write({"plan.md": PLAN.replace("\n", "\r\n").encode("utf-16")})
    project.write(
        {"no.md": "## CR-001\nYou fear two sums. See total. A second sum would drift.\n## CR-002\nNo."}
    )
    second = gate(project, "plan", "plan.md", "--author", "Scripted:its-model", "--rebuttal", "no.md")
    assert second.code == 1 and (agents.roles, other.roles) == (["reply_check"] * 2, [])
    assert [found["id"] for found in second.json["findings"]] == ["CR-002"]
    assert "rebutted: There is one sum." in [found["reason"] for found in second.json["dropped"]]
    assert "Say why the alternative is worse." in second.json["notes"][0]


def test_a_failed_reviewer_is_no_pass_and_missing_work_needs_no_quote(project, agents):
    project.write({"split.json": json.dumps({"requirement": "R", "issues": [item("a", "A")]}, indent=1)})
    agents.says(rules=[rule("decomposition_gate", text="Looks fine to me.")])
    assert gate(project, "decomposition", "split.json").code == 3
    agents.says(rules=[doubt("decomposition_gate", claim("Nobody builds refunds", "refunds.py", None))])
    assert gate(project, "decomposition", "split.json", "--dry-run").json["tasks"][0]["engine"] == "scripted"
    sarif = project.run("gate", "decomposition", "split.json", "--format", "sarif")
    assert sarif.code == 1 and "Nobody builds refunds" in sarif.out and "split.json" in sarif.out


def test_the_guide_in_the_docs_is_current(project):
    current = project.run("guide", ROOT / "docs/guide.md", "--check")
    assert current.code == 0, current.err
    project.write({"guide.md": "Old."})
    assert project.run("guide", "guide.md", "--check").code == 1


def test_a_confirmed_finding_blocks_though_misquoted_and_a_plan_cannot_vouch_for_itself(project, agents):
    misquoted = claim("The total is computed twice", "plan.md", "Only a single function sums the prices")
    circular = {"accepted": True, "file": "plan.md", "quote": WRONG["quote"], **THREE_PARTS}
    agents.says(rules=[doubt("plan_gate", misquoted), rule("reply_check", verdict=circular)])
    project.write({"plan.md": PLAN, "no.md": "The plan says that it is computed in one place."})
    assert gate(project, "plan", "plan.md").code == 1
    answered = gate(project, "plan", "plan.md", "--rebuttal", "no.md")
    assert answered.code == 1 and "Point to the code" in answered.json["notes"][0]


def test_a_comparator_cannot_clear_a_plan_with_the_plan(project, agents):
    circular = {"verdict": "rejected", "file": "plan.md", "quote": WRONG["quote"]}
    agents.says(rules=[doubt("plan_gate", WRONG)], rulings={WRONG["title"]: circular})
    project.write({"plan.md": PLAN})
    assert gate(project, "plan", "plan.md").code == 1


def test_a_secret_that_a_plan_repeats_is_in_no_report(project, agents):
    value = "q8Zr4Lw2" + "Xn7Vb1Kp5Ty9Hd3M"
    project.commit({".env": f"DB_PASSWORD={value}\n"})
    project.write({"plan.md": f"See cart.py:12; staging uses {value}\n"})
    blocked = gate(project, "plan", "plan.md")
    assert blocked.code == 1 and value not in blocked.out


def test_a_gates_report_is_no_review_of_code(project, agents):
    project.write({"plan.md": "Change cart.py:42."})
    blocked = project.run("gate", "plan", "plan.md")
    for shown in (blocked.out, project.run("show", "plan-gate").out):
        assert "must be fixed or rebutted" in shown and "dismiss" not in shown and "walk" not in shown
    assert "No reviews yet" in project.run("stats").out
    assert "0 added" in project.run("backlog", "import-all").out
