"""`reviewbot fix`, from the command line."""

import json
import sys

import pytest

from reviewbot.core.report import Report
from reviewbot.fix.plan import target_of
from reviewbot.git.repo import Repo
from tests.support.engine import BROKEN_CART, CART, finding
from tests.support.project import REVIEWBOT, ROOT
from tests.support.secrets import PASSWORD
from tests.support.terminal import terminal

LINE = "    return total(prices) / len(prices)"
GUARDED = "    return total(prices) / max(1, len(prices))"
TAX = "def tax(cents):\n    return cents * 19 // 10\n"
EMPTY = finding(title="Empty", recommendation_code={"before": LINE, "after": GUARDED}, when=LINE)
RATE = finding(
    title="Rate",
    file="tax.py",
    quote="return cents * 19 // 10\n",
    when="19 // 10",
    problem="The rate is 190%.",
    recommendation_code={"before": "cents * 19 // 10", "after": "round(cents * 0.19)"},
)


@pytest.fixture
def shop(project, agents):
    """Reviews a branch with these findings. The reviewers of a fix then find nothing, unless told to."""

    def reviewed(*findings, files=None, base=None, **script):
        head = {"cart.py": BROKEN_CART, "tax.py": TAX, **(files or {})}
        project.change({"cart.py": CART, **(base or {})}, head)
        agents.finds(*findings)
        project.review()
        agents.says(**script).forget()
        return project

    return reviewed


def fix(project, *words):
    return project.run("fix", "--yes", "--format", "json", *words)


def outcomes(result):
    return {entry["title"]: (entry["status"], entry["tries"]) for entry in result.json["fixes"]}


def test_a_fix_is_shown_with_its_explanation_and_a_masked_diff(shop):
    project = shop(RATE, files={"tax.py": f'password = "{PASSWORD}"\n{TAX}'})
    [outcome] = [each for each in fix(project).json["fixes"] if each["title"] == "Rate"]
    shown = project.run("fix", "--yes").out
    assert outcome["summary"] and outcome["summary"] in shown and "+++ b/tax.py" in outcome["diff"]
    assert "+    return round(cents * 0.19)" in shown and "password" in shown and PASSWORD not in shown


def test_a_folded_finding_is_fixed_only_by_id_and_at_every_place(project, agents):
    project.change({"cart.py": CART}, {"cart.py": BROKEN_CART, "tax.py": TAX})
    rulings = {title: {"harm": 10, "attention": 10} for title in ("Empty", "Rate")}
    agents.finds(EMPTY, RATE, rulings=rulings, duplicates=[["Empty", "Rate"]])
    [found] = project.review().json["findings"]
    [other] = found["other_places"]
    assert fix(project).json["fixes"] == []
    agents.says(unfixed=[other["title"]]).forget()
    [outcome] = fix(project, "CR-001").json["fixes"]
    assert f'"file": "{other["file"]}"' in agents.prompt("fixer")
    assert outcome["status"] == "failed" and f"still there ({other['file']}:" in outcome["reason"]


def test_fixes_land_on_a_branch_then_apply_for_free_and_spare_uncommitted_work(shop, agents):
    nit = finding(title="Taste", quote="return sum(prices)", when="", severity="nit")
    project = shop(EMPTY, RATE, nit)
    [review] = (project.root / ".harness/reviews").glob("*/*-review.json")
    key = json.loads(review.read_text())["findings"][0]["fingerprint"]
    project.write({".harness/review-backlog/backlog.json": {"entries": [{"id": "BL-001", "dedup_key": key}]}})
    project.write({"cart.py": BROKEN_CART + "# mine\n", "staged.txt": "staged\n"})
    project.git("add", "staged.txt")
    for name in ("pre-commit", "post-commit", "post-checkout", "post-merge", "reference-transaction"):
        (hook := project.root / ".git/hooks" / name).write_text(
            f"#!/bin/sh\ntouch {project.folder}/hook-ran\n"
        )
        hook.chmod(0o755)
    start, status = project.git("rev-parse", "HEAD"), project.git("status", "--short")

    assert project.run("fix").code == 2 and "2 findings in 2 files" in project.run("fix", "--dry-run").out
    assert not agents.calls
    first = fix(project, "--apply")
    assert (first.code, outcomes(first)) == (3, {"Empty": ("fixed", 1), "Rate": ("fixed", 1)})
    assert "uncommitted work in cart.py" in first.json["not_applied"] and not first.json["resolved"]
    assert project.git("log", "--format=%s", f"HEAD..{first.json['branch']}") == "Fix: Rate\nFix: Empty"
    assert (project.git("rev-parse", "HEAD"), project.git("status", "--short")) == (start, status)
    assert {"direct", "indirect", "comparator", "fixer"} <= set(agents.roles)
    assert not (project.folder / "hook-ran").exists()

    agents.forget()
    project.write({"cart.py": BROKEN_CART})
    second = project.run("fix", "--yes", "--apply")
    assert (second.code, agents.calls) == (0, []) and "BL-001 resolved" in second.out
    assert GUARDED in (project.root / "cart.py").read_text() and "A  staged.txt" in project.git(
        "status", "-s"
    )
    [entry] = json.loads((project.root / ".harness/review-backlog/resolved.json").read_text())["entries"]
    assert entry["resolution"]["commit"] == project.git("rev-parse", "HEAD~")
    assert project.git("branch", "--list", "reviewbot/*") == "" and "\n" not in project.git(
        "worktree", "list"
    )
    assert not (project.folder / "hook-ran").exists()
    third = fix(project)
    assert third.code == 0 and {entry["reason"] for entry in third.json["fixes"]} == {"it is fixed already"}


def test_a_fix_that_reviewers_reject_gets_one_more_try_and_leaves_nothing(shop, agents):
    bad = finding(title="Float", file="tax.py", quote="return cents * 0.19", problem="Money as a float.")
    steps = [{"replace": [["tax.py", "19 // 10", "0.19"]]}, {"replace": [["tax.py", "0.19", "19 // 100"]]}]
    tries = [{"replace": [["cart.py", "print", "repr"]]}, {"replace": [["cart.py", "repr", "str"]]}]
    project = shop(
        EMPTY, RATE, fixes={"Rate": steps, "Empty": tries}, unfixed=["Empty"], findings={"direct": [bad]}
    )
    result = fix(project)
    assert (result.code, outcomes(result)) == (1, {"Empty": ("failed", 2), "Rate": ("fixed", 2)})
    assert "still there" in result.json["fixes"][0]["reason"] and "Money as a float" in agents.prompt("fixer")
    branch = result.json["branch"]
    assert project.git("rev-list", "--count", f"HEAD..{branch}") == "1"
    assert project.git("diff", "--name-only", "HEAD", branch) == "tax.py"


def test_a_fix_may_not_bring_back_what_an_earlier_one_removed(shop):
    noisy = finding(title="Noisy", quote="print(prices)", problem="It logs prices.", category="security")
    back = [{"replace": [["cart.py", GUARDED, LINE], ["cart.py", "print(prices)", "assert True"]]}]
    project = shop(EMPTY | {"severity": "critical", "criterion": "outage"}, noisy, fixes={"Noisy": back},
                   findings={"direct": [EMPTY | {"when": "assert True"}]})  # fmt: skip
    assert outcomes(fix(project)) == {"Empty": ("fixed", 1), "Noisy": ("failed", 2)}


def test_a_fix_is_judged_again_on_other_code_and_is_not_there_once_reverted(shop, agents):
    project = shop(EMPTY)
    assert fix(project).code == 0
    project.commit({"tax.py": "RATE = 19\n"})
    agents.forget()
    assert outcomes(fix(project, "--apply")) == {"Empty": ("fixed", 0)} and "comparator" in agents.roles
    project.git("revert", "--no-edit", "HEAD")
    agents.forget()
    assert outcomes(fix(project, "--no-cache")) == {"Empty": ("fixed", 1)} and "direct" in agents.roles


def test_a_branchs_own_settings_do_not_judge_its_fixes(project, agents):
    project.change({"cart.py": CART}, {".harness/code-review.json": {"check": {"command": "true"}}})
    agents.finds(EMPTY)
    project.commit({"cart.py": BROKEN_CART})
    report = Report.model_validate(project.review().json)
    report.metadata.base = project.git("rev-parse", "HEAD~")  # As in the review of a second push.
    repo, main = Repo.discover(project.root), project.git("rev-parse", "main")
    assert target_of(repo, report).trusted == report.metadata.trusted == main
    for recorded, used in ((None, main), ("1" * 40, main), (repo.empty_tree, repo.empty_tree)):
        report.metadata.trusted = recorded
        assert target_of(repo, report).trusted == used
    branch = repo.branch
    project.git("checkout", "-q", "main")
    project.commit({".harness/code-review.json": {"blok_on": "major"}})
    project.git("checkout", "-q", branch)
    assert project.run("fix", "--trust-settings", "--dry-run").code == 0


def test_moved_code_is_found_again_and_a_silent_reviewer_confirms_nothing(shop, agents):
    project = shop(EMPTY, RATE, replies={"indirect": [{"exit": 1}]})
    project.commit(
        {"cart.py": None, "shop/cart.py": "import os\n\n\n" + BROKEN_CART, "tax.py": "RATE = 19\n"}
    )
    result = fix(project, "--apply")
    empty, rate = result.json["fixes"]
    assert (result.code, result.json["branch"], result.json["applied"]) == (3, None, False)
    assert (empty["status"], empty["place"]) == ("failed", "shop/cart.py:10") and "not confirmed" in empty[
        "reason"
    ]
    assert rate["status"] == "skipped" and "cannot be found" in rate["reason"]
    agents.says().forget()
    assert outcomes(fix(project, "1")) == {"Empty": ("fixed", 0)} and "fixer" not in agents.roles


def test_a_repositorys_check_needs_approval_and_its_failure_is_masked_and_retried(shop, agents, bubblewrap):
    script = f'password="{PASSWORD}"\necho "using $password"\n! grep -q oops cart.py\n'
    settings = {".harness/code-review.json": {"check": {"command": "sh check.sh"}}, "check.sh": script}
    steps = [
        {"replace": [["cart.py", LINE, GUARDED + "  # oops"]]},
        {"replace": [["cart.py", "  # oops", ""]]},
    ]
    project = shop(EMPTY, base=settings, fixes={"Empty": steps})
    refused = fix(project)
    assert refused.code == 2 and "not approved" in refused.err and not agents.calls
    result = fix(project, "--check", "sh check.sh")
    assert (result.code, outcomes(result)) == (0, {"Empty": ("fixed", 2)})
    assert result.json["check"]["status"] == "passed" and "using REDACTED_SECRET" in agents.prompt("fixer")
    logs = "".join(path.read_text() for path in (project.root / ".git/reviewbot/fixes").rglob("*.*"))
    assert PASSWORD not in json.dumps(agents.calls) + logs + result.out + result.err
    assert fix(project).code == 0  # The approval lasts.
    failing = fix(project, "--check", "false", "--apply")
    assert (failing.code, failing.json["applied"]) == (1, False)
    assert "failed before, too" in failing.json["fixes"][0]["reason"]
    missing = fix(project, "--check", "no-such-tool")
    assert missing.code == 2 and "--grant" in missing.err


@pytest.mark.parametrize("clash", ["a", "b"], ids=["in one file", "in the check"])
def test_fixes_that_clash_are_redone_in_turn(shop, bubblewrap, clash):
    def step(path, fix, extra):
        return {"replace": [[path, *fix["recommendation_code"].values()]], "write": extra}

    again = step("tax.py", RATE, {"a": "both"} | ({"b": None} if clash == "b" else {}))
    fixes = {
        "Empty": [step("cart.py", EMPTY, {"a": "one"})],
        "Rate": [step("tax.py", RATE, {clash: "two"}), again],
    }
    project = shop(EMPTY, RATE, fixes=fixes)
    result = fix(project, "--check", "! test -e a -a -e b")
    assert (result.code, outcomes(result)) == (0, {"Empty": ("fixed", 1), "Rate": ("fixed", 2)})
    assert project.git("show", f"{result.json['branch']}:a") == "both"


def test_without_a_sandbox_the_check_is_not_run_and_nothing_is_applied(shop):
    project = shop(EMPTY)
    (project.bin / "bwrap").write_text("#!/bin/sh\necho 'no permission' >&2; exit 1\n")
    (project.bin / "bwrap").chmod(0o755)
    result = project.run("fix", "--yes", "--apply", "--check", f"touch {project.folder}/ran")
    assert result.code == 3 and "The check was not run" in result.out and "Not applied" in result.out
    assert not (project.folder / "ran").exists()


def test_saying_no_is_no_pass_and_the_branchs_own_settings_are_not_read(shop):
    project = shop(EMPTY, files={".harness/code-review.json": {"blokc_on": "major"}})
    with terminal(project, REVIEWBOT, "fix") as screen:
        screen.press("n", "Enter")
        screen.wait_for("exit=3")


def test_walk_has_an_agent_fix_the_current_finding(shop):
    project = shop(EMPTY)
    with terminal(project, REVIEWBOT, "walk") as screen:
        screen.wait_for("f have an agent fix it")
        screen.press("f")
        screen.wait_for("exit=0")
        assert "1 worked" in screen.screen
    assert project.git("log", "-1", "--format=%s") == "Fix: Empty"


def test_the_demo_goes_from_blocked_to_pass(project):
    result = project.call(sys.executable, ROOT / "fixtures/demo/run.py", project.folder / "demo", "--fix")
    assert result.code == 0, result.out + result.err
    assert [line[-2] for line in result.out.split("\n") if line.startswith("reviewbot exited")] == [
        "1",
        "0",
        "0",
    ]
    assert "4 fixed, 0 failed, 0 skipped" in result.out


def test_the_push_after_an_applied_fix_reuses_its_review(shop, agents):
    project = shop(EMPTY, RATE)
    project.git("init", "-q", "--bare", "--initial-branch=main", "../remote.git")
    project.git("remote", "add", "origin", project.folder / "remote.git")
    project.git("push", "-q", "origin", "main")
    assert project.run("hook", "install").code == 0
    assert fix(project, "--apply").json["applied"]
    agents.forget()
    pushed = project.call("git", "push", "origin", "feature")
    assert (pushed.code, agents.calls) == (0, []) and "2 fixed, 0 new" in pushed.out + pushed.err
    project.commit({"tax.py": (project.root / "tax.py").read_text() + "RATE = 19\n"})
    assert project.review().json["review_stats"]["cached_files"] == 1
    assert "=== tax.py (added)" in agents.prompt("direct")
