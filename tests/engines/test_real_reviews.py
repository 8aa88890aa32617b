"""A whole `reviewbot diff` through each real CLI."""

import json

import pytest

from reviewbot.review.replies import ReviewerReply
from reviewbot.runner.replies import strict_schema
from tests.support.cli_real import RealCli
from tests.support.project import REVIEWBOT

pytestmark = pytest.mark.real_cli

BUG = "    return sum(prices[1:])"
# claude holds a reply to the strict schema, in which every key is required.
FINDING = dict.fromkeys(strict_schema(ReviewerReply)["properties"]["findings"]["items"]["required"]) | {
    "title": "The first price is left out",
    "severity": "major",
    "scope": "fix_now",
    "file": "cart.py",
    "quote": BUG,
    "problem": "The slice starts at 1.",
    "reproduction": "total([5]) returns 0, not 5.",
}


def model(request):
    if "You are the comparator" in json.dumps(request):
        return {"text": json.dumps({"verdicts": [], "duplicates": [], "themes": []})}
    return {"text": json.dumps({"findings": [FINDING], "positive_notes": [], "unreviewed": []})}


@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
def test_a_review_finds_the_bug_and_runs_no_hook_of_the_branch(project, name):
    cli = RealCli(name, project)
    marker = project.folder / "ran"
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {marker}"}]}]}}
    project.change(
        {"cart.py": "def total(prices):\n    return sum(prices)\n"},
        {"cart.py": f"def total(prices):\n{BUG}\n"}
        | dict.fromkeys([".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json"], hooks),
    )
    code, report = cli.run(REVIEWBOT, "diff", "--engine", name, "--format", "json", answer=model)
    tasks = [task for task in report["metadata"]["tasks"] if task["engine"] != "rules"]
    assert {(task["engine"], task["outcome"], task["calls"]) for task in tasks} == {(name, "ok", 1)}, tasks
    assert {"direct", "indirect", "comparator"} <= {task["role"] for task in tasks}
    assert all(task["tokens_in"] for task in tasks)
    assert (code, report["verdict"]) == (1, "blocked")
    assert [(f["title"], f["lines"]) for f in report["findings"] if f["blocking"]] == [
        (FINDING["title"], "2")
    ]
    assert BUG.strip() in cli.sent and not marker.exists()
