import json
import re
import signal
import subprocess

import pytest

from tests.support.engine import BROKEN_CART, CART, Engine, finding, until
from tests.support.project import REVIEWBOT

DEFECT = {"path": "cart.py", "start_line": 7, "text": "An empty cart divides by zero."}
PRINT = {"file": "cart.py", "line": 6, "severity": "major", "title": "Stray print", "problem": "It prints."}
NOTHING = [{"json": {"findings": []}}]


def cases(project, *rows):
    """A file of cases on the project's last commit. Its address leads nowhere."""
    shared = {
        "repo": "acme/shop",
        "url": f"file://{project.folder}/host/acme/shop/pull/1",
        "base_sha": project.git("rev-parse", "HEAD^"),
        "head_sha": project.git("rev-parse", "HEAD"),
        "defects": [DEFECT],
    }
    path = project.folder / "cases.jsonl"
    path.write_text("".join(json.dumps(shared | row) + "\n" for row in rows))
    return path


def test_both_contestants_are_judged_blind_and_nothing_is_paid_twice(cart, engine):
    path = cases(cart, {"id": "one"}, {"id": "other"})
    cart.write({".harness/rules/lenses/direct.md": "Today's own brief."})
    command = ("eval", path, "--case", "ONE", "--format", "json")
    baseline = [{"json": {"findings": [PRINT]}}]
    engine.finds(finding(), replies={"baseline": baseline, "judge": [{"json": {"matches": []}}]})

    unjudged = cart.run(*command)

    assert unjudged.code == 3
    assert "neither matches nor unfound has L1" in unjudged.json["cases"][0]["problems"][0]
    assert unjudged.json["scores"]["reviewbot"]["figures"]["recall"]["value"] is None
    assert "Today's own brief." in engine.prompt("direct")
    assert "-    if not prices:" in engine.prompt("baseline")
    asked = next(call["prompt"] for call in engine.calls if call["role"] == "judge")
    assert not {"baseline", "direct", "reviewbot", "DR-001"} & set(re.findall(r"[\w-]+", asked))

    shown = json.loads(asked.split("```json")[2].partition("```")[0])
    matches = [
        {"finding": row["id"], "labels": ["l1"] if "zero" in row["title"] else [], "reason": row["text"]}
        for row in shown
    ]
    verdict = {"matches": matches}
    engine.says(replies={"judge": [{"json": verdict}]}).forget()
    result = cart.run(*command)

    assert (result.code, engine.roles, result.json["matching"]) == (0, ["judge"], "engine")
    assert engine.prompt("judge") == asked
    ours, theirs = result.json["cases"][0]["contestants"].values()
    assert [(marked["outcome"], marked["label"]["id"]) for marked in ours["findings"]] == [("defect", "D1")]
    assert [(marked["outcome"], marked["reason"]) for marked in theirs["findings"]] == [
        ("unmatched", "It prints.")
    ]
    assert [missed["label"]["text"] for missed in theirs["missed"]] == [DEFECT["text"]]
    assert ours["tokens"] == unjudged.json["cases"][0]["contestants"]["reviewbot"]["tokens"] > 0
    assert result.json["difference"]["recall"]["value"] == 1

    engine.forget()
    text = cart.run(*command[:4]).out
    assert "model-judged, by scripted" in text and "0 calls made" in text and not engine.calls
    assert not (cart.root / ".git/reviewbot").exists() and not (cart.root / ".harness/reviews").exists()
    kept = [path for path in (cart.home / ".cache/reviewbot").rglob("*") if path.is_file()]
    assert [path.name for path in kept if "templates" not in path.parts] == ["cache.sqlite"]


def test_a_fallback_is_not_remembered_as_the_first_engine_and_the_baselines_paths_are_resolved(cart, engine):
    command = ("eval", cases(cart, {"id": "one"}), "--judge", "location", "--format", "json")
    engine.says(replies={"*": [{"text": "", "exit": 1}]})
    baseline = [{"json": {"findings": [PRINT | {"file": "b/cart.py"}]}}]
    Engine(cart, "second", choose=False).says(replies={"baseline": baseline})

    result = cart.run(*command, "--engine", "scripted", "--engine", "second").json
    alone = cart.run(*command, "--dry-run").json

    assert (result["scores"]["baseline"]["counts"]["found"], alone["calls_recalled"]) == (1, 0)


def test_a_dry_run_counts_calls_and_an_unfinished_case_is_not_clean(cart, engine):
    path = cases(cart, {"id": "clean", "defects": []})

    plan = cart.run("eval", path, "--dry-run", env={"REVIEWBOT_ROLE": "worker"})

    assert plan.code == 0 and not engine.calls
    assert "direct, indirect" in plan.out and "baseline, (comparator), (judge)" in plan.out

    engine.says(replies={"indirect": [{"text": "", "exit": 1}]})
    result = cart.run("eval", path, "--no-baseline")

    assert result.code == 3 and "baseline" not in engine.roles
    assert "0 of 1 case scored" in result.out and "clean: indirect failed" in result.out
    assert "passed" not in result.out and "Recall" not in result.out


def test_an_interrupted_run_keeps_its_answers_and_leaves_no_copy(cart, engine):
    path = cases(cart, {"id": "clean", "defects": []})
    engine.finds(finding(), replies={"baseline": NOTHING, "comparator": [{"sleep": 60}]})
    with subprocess.Popen([REVIEWBOT, "eval", path], cwd=cart.root, env=cart.env) as process:
        until(lambda: "comparator" in engine.roles)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert not list((cart.home / ".cache/reviewbot/eval/work").iterdir())
    engine.says(replies={"baseline": NOTHING}).forget()

    result = cart.run("eval", path, "--format", "json").json

    assert set(engine.roles) - {"baseline"} == {"comparator"}
    assert [score["counts"]["false_blocks"] for score in result["scores"].values()] == [1, 0]


def test_repositories_are_found_or_fetched_and_may_lack_files(project):
    project.change({"cart.py": CART, "big.bin": "large"}, {"cart.py": BROKEN_CART})
    folder = project.folder
    project.git("clone", "-q", "--bare", ".", folder / "host/acme/shop")
    project.git("clone", "-q", ".", folder / "repos/acme+partial")
    project.git("clone", "-q", "--bare", ".", folder / "repos/broken.git")
    for place, name in (("acme+partial/.git", "big.bin"), ("broken.git", "cart.py")):
        blob = project.git("rev-parse", f"HEAD:{name}")
        (folder / "repos" / place / "objects" / blob[:2] / blob[2:]).unlink()
    path = cases(
        project, *({"id": name, "repo": f"acme/{name}"} for name in ("shop", "partial", "broken", "gone"))
    )

    result = project.run(
        "eval", path, "--repos", "repos", "--engine", "rules", "--format", "json", cwd=folder
    )

    fetched, partial, broken, gone = result.json["cases"]
    assert (result.code, result.json["matching"]) == (3, "location")
    assert (fetched["status"], fetched["lines"], list(fetched["contestants"])) == ("scored", 3, ["reviewbot"])
    assert partial["status"] == "scored" and "big.bin" in partial["notes"][0]
    assert broken["status"] == "failed" and "cart.py" in broken["problems"][0]
    assert gone["status"] == "failed" and "--repos" in gone["problems"][0]
    assert result.json["scores"]["reviewbot"]["counts"]["cases"] == 2


def test_the_built_in_suite_needs_no_repository(project):
    chosen = ("--case", "workflow-announce-issue", "--case", "py-standings")

    result = project.run("eval", "--engine", "rules", *chosen, cwd=project.home)

    assert result.code == 0
    assert "Built-in suite: 2 of 2 cases scored, on rules" in result.out and "by location" in result.out


def test_a_finding_near_two_defects_counts_once_for_its_reviewer(project):
    result = project.run("eval", "--engine", "rules", "--case", "py-ticket-search", "--format", "json").json

    assert result["roles"]["rules"]["defects_alone"] == result["scores"]["reviewbot"]["counts"]["found"] == 1


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        ((), 3, "no model is usable"),
        (("--case", "py-standing"), 2, "did you mean 'py-standings'"),
        (("--engine", "rules", "--judge", "nobody"), 2, "unknown engine 'nobody'"),
    ],
)
def test_what_cannot_start_says_why(project, words, code, message):
    result = project.run("eval", *words)
    assert result.code == code and message in result.err and not result.out


def test_golden_issues_are_counted_as_published_and_peers_look_like_everyone_else(cart, engine):
    golden = [{"text": "An empty cart divides by zero."}, {"text": "The cart is printed."}]
    peers = {"hosted": {"findings": ["Zero and print.", "Zero again.", "A bad name."]}}
    path = cases(cart, {"id": "one", "defects": None, "golden": golden, "peers": peers})
    stray = finding(title="Stray print", severity="minor", lines="6", quote="print(prices)", problem="Noise.")
    findings = {"direct": [finding()], "indirect": [stray]}
    replies = {"baseline": NOTHING, "judge": [{"exit": 1, "text": ""}]}
    engine.says(findings=findings, replies=replies)
    cart.run("eval", path)
    labels, shown = (
        json.loads(part.split("```")[0]) for part in engine.prompt("judge").split("```json")[1:3]
    )
    assert {key for row in labels + shown for key in row} == {"id", "text"} and len(shown) == 5

    def shared(row):
        words = [word for word in ("zero", "print") if word in row["text"].lower()]
        return [label["id"] for label in labels if any(word in label["text"] for word in words)]

    matches = [{"finding": row["id"], "labels": shared(row)} for row in shown if shared(row)]
    engine.says(replies={"judge": [{"json": {"matches": matches}}]})
    result = cart.run("eval", path, "--format", "json").json

    hosted, ours = result["peers"]["hosted"], result["scores"]["reviewbot"]
    assert [hosted["counts"][key] for key in ("findings", "found", "false_alarms")] == [3, 2, 1]
    assert hosted["figures"]["shown_f1"]["value"] == 0.8
    assert (ours["counts"]["found"], ours["counts"]["blocking_found"]) == (2, 1)
    assert result["roles"]["indirect"]["defects_alone"] == 1
    entry, plain, _ = result["cases"][0]["contestants"].values()
    seconds = {task["id"]: task["seconds"] for task in entry["tasks"]}
    assert entry["verdict_seconds"] == pytest.approx(seconds.pop("comparator") + max(seconds.values()))
    assert len('{"findings": []}') <= plain["reply_bytes"] <= len('{"findings": []}\n')
    ratio = result["ratios"]["reply_bytes_per_case"]["value"]
    assert ratio == pytest.approx(entry["reply_bytes"] / plain["reply_bytes"], abs=1e-3)
    assert "hosted" in cart.run("eval", path).out
    assert "only a model can match" in cart.run("eval", path, "--judge", "location").err
