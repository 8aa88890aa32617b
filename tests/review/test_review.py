"""Whole reviews, through the command line."""

import json
import re
import sys
import threading

from reviewbot.config.trusted import SETTINGS
from reviewbot.review.prepare.shards import SHARD_BYTES
from tests.support.engine import BROKEN_CART, CART, Engine, finding
from tests.support.model_server import Config, ModelServer, prompt_text
from tests.support.project import ROOT

TITLE = finding()["title"]


def test_a_clean_change_passes_with_two_reviewers_and_no_comparator(cart, engine):
    result = cart.run("diff")
    assert (result.code, engine.roles) == (0, ["direct", "indirect"]) and "Pass" in result.out
    for call in engine.calls:
        assert not call["cwd"].startswith(str(cart.root)) and "may not start other agents" in call["prompt"]
    assert cart.git("status", "--porcelain") == ""


def test_the_demo_is_blocked_and_leaves_its_report_trace_and_backlog(project):
    demo = project.folder / "demo"
    shown = project.call(sys.executable, ROOT / "fixtures/demo/run.py", demo)
    assert shown.code == 0 and "Blocked: 3 findings" in shown.out
    (folder,) = (demo / ".harness/reviews").glob("*/")
    assert re.fullmatch(r"\d{8}_\d{6}-refunds", folder.name)
    report = json.loads((folder / f"{folder.name}-review.json").read_text())
    assert report["metadata"]["deep_focus_detected"] == ["correctness", "security", "reliability"]
    first = report["findings"][0]
    assert (first["id"], first["sources"], first["confidence"]) == (
        "CR-001",
        ["DR-001", "CR-SEC-001"],
        "high",
    )
    assert report["summary"]["consensus_rate"] == 0.4 and report["themes"][0]["findings"] == [
        "CR-002",
        "CR-003",
    ]
    assert [found["title"] for found in report["dropped"]] == ["A negative amount charges the customer"]
    assert first["title"] in (folder / f"{folder.name}-review.md").read_text()[:800]
    events = [
        json.loads(line)["event"] for line in (folder / f"{folder.name}-trace.jsonl").read_text().splitlines()
    ]
    assert (events[0], events[-1], events.count("agent_spawn"), events.count("agent_result")) == (
        "skill_start",
        "skill_end",
        6,
        6,
    )
    assert {"deep_focus_detected", "comparator_start", "comparator_end"} <= set(events)
    (entry,) = json.loads((demo / ".harness/review-backlog/backlog.json").read_text())["entries"]
    assert (entry["id"], entry["title"], entry["original_id"]) == (
        "BL-001",
        "Gateway calls have no timeout",
        "CR-005",
    )


def test_the_comparator_is_held_to_its_evidence(cart, engine):
    raised = {
        "off by four": finding(lines="3"),
        "refuted": finding(quote="return sum(prices)", when=""),
        "waved away": finding(quote="def average(prices):"),
        "vague": finding(quote="print(prices)", reproduction=None),
        "invented": finding(quote="eval(prices)", when=""),
        "misplaced": finding(file="ghost.py", cause="cart.py", quote="sum(all_prices)", when=""),
    }
    rulings = {
        "refuted": {"verdict": "rejected", "file": "cart.py", "quote": "def total(prices):"},
        "waved away": {"verdict": "rejected", "file": "cart.py", "quote": "validate(prices)"},
        "vague": {"reproduction": "Call it with a card number."},
        "misplaced": {"file": "cart.py", "quote": "def total(prices):"},
    }
    engine.finds(
        *(claim | {"title": title, "problem": title} for title, claim in raised.items()), rulings=rulings
    )
    report = cart.review().json
    assert {
        found["title"]: (found["blocking"], found["lines"] if found["anchored"] else None)
        for found in report["findings"]
    } == {
        "off by four": (True, "7"),
        "waved away": (True, "5"),
        "vague": (True, "6"),
        "invented": (False, None),
        "misplaced": (True, "1"),
    }
    assert [found["title"] for found in report["dropped"]] == ["refuted"]
    assert any("rejection of DR-003 was ignored" in warning for warning in report["validation_warnings"])


def test_duplicates_are_joined_by_code_or_by_the_comparator_and_other_problems_are_not(cart, engine):
    removed = finding(
        title="The guard is gone", problem="Nothing handles no items.", quote="if not prices:", reasoning=None
    )
    other = finding(title="Money becomes a float", problem="True division loses cents.", severity="minor")
    reworded = finding(title="Empty cart makes average divide by zero")
    engine.says(
        findings={"direct": [finding(), other], "indirect": [reworded, removed]},
        duplicates=[[TITLE, removed["title"]]],
    )
    report = cart.review().json
    assert [sorted(found["sources"]) for found in report["findings"]] == [
        ["DR-001", "IR-001", "IR-002"],
        ["DR-002"],
    ]
    assert len({found["fingerprint"] for found in report["findings"]}) == 2
    assert "IR-002 is major and gives no reasoning" in report["validation_warnings"]


def test_bugs_are_found_in_the_last_of_sixty_files_in_a_rename_and_in_a_deletion(project, engine):
    head = {f"pkg/m{n:02}.py": f"value = {n}\n" for n in range(57)}
    head |= {"cart.py": None, "zz/cart.py": BROKEN_CART, "guard.py": None}
    project.change({"cart.py": CART, "guard.py": "def check(user):\n    assert user.active\n"}, head)
    engine.finds(
        finding(file="zz/cart.py"), finding(file="guard.py", quote="assert user.active", title="Check lost")
    )
    report = project.review().json
    assert sorted((found["file"], found["side"], found["blocking"]) for found in report["findings"]) == [
        ("guard.py", "old", True),
        ("zz/cart.py", "new", True),
    ]
    assert len(report["files"]) == 59 and all(file["reviewed"] for file in report["files"])


def test_thirty_thousand_lines_all_reach_both_reviewers_in_bounded_shards(project, engine):
    sizes = {"big.txt": 6000, **{f"pkg{n % 7}/m{n}.txt": 400 for n in range(60)}}
    head = {name: "".join(f"line {n} of {name}\n" for n in range(size)) for name, size in sizes.items()}
    project.change({"a": "a"}, head | {"pkg3/auth.py": "allowed = True\n"})
    result = project.review()
    assert result.code == 0 and engine.roles.count("security_deep") == 1
    lines = {line for text in head.values() for line in text.splitlines()}
    for role in ("direct", "indirect"):
        sent = re.findall(r"(?m)^\d+ \+ (line .*)$", engine.prompt(role))
        assert len(sent) == 30_000 and set(sent) == lines
    assert max(len(call["prompt"].partition("# The change")[2]) for call in engine.calls) < SHARD_BYTES + 6000
    engine.forget()
    project.configure(max_calls=5)
    refused = project.run("diff", "--no-cache")
    assert (refused.code, engine.calls) == (2, []) and "max_calls is 5" in refused.err


def test_a_finished_shard_is_verified_while_another_is_still_being_reviewed(project):
    head = {name: "".join(f"line {n} of {name}\n" for n in range(2500)) for name in ("a.txt", "slow.txt")}
    project.change({"x": "x"}, head)
    early = [finding(file="a.txt", quote=f"line {n}0 of a.txt", title=f"Early {n}") for n in range(1, 31)]
    late = finding(file="slow.txt", quote="line 7 of slow.txt", title="Late")
    verifying = threading.Event()

    def answer(request):
        prompt = prompt_text(request)
        if prompt.startswith("You are the comparator"):
            verifying.set()
            return {"text": '{"verdicts": []}'}
        in_time = "=== slow.txt" not in prompt or verifying.wait(30)
        return {"text": json.dumps({"findings": early if "=== a.txt" in prompt else [late] * in_time})}

    with ModelServer(Config(answer=answer)) as server:
        report = project.review("--engine", "openai:m", env={"OPENAI_BASE_URL": f"{server.url}/v1"}).json
    assert len(report["findings"]) == 31 and report["review_stats"]["calls"] == 6


def test_in_a_large_review_the_rules_are_verified_while_the_reviewers_read(project):
    head = {name: "".join(f"line {n} of {name}\n" for n in range(2500)) for name in ("a.txt", "b.txt")}
    project.change({"x": "x"}, head | {"run.py": "import os\n\nos.system(f'ls {input()}')\n"})
    verifying = threading.Event()

    def answer(request):
        if prompt_text(request).startswith("You are the comparator"):
            verifying.set()
            return {"text": '{"verdicts": [{"id": "ST-001", "verdict": "confirmed"}]}'}
        return {"text": '{"findings": []}' if verifying.wait(30) else "too late"}

    with ModelServer(Config(answer=answer)) as server:
        report = project.review("--engine", "openai:m", env={"OPENAI_BASE_URL": f"{server.url}/v1"}).json
    assert [found["judgement"] for found in report["findings"]] == ["confirmed"] and not report["incomplete"]
    assert [task["role"] for task in report["metadata"]["tasks"]].count("comparator") == 1


def test_skipped_files_are_listed_and_a_change_cannot_grant_itself_that(project, engine):
    header = "# Code generated by a tool. DO NOT EDIT.\n"
    base = {
        SETTINGS: {"ignore": ["docs/"]},
        ".gitattributes": "gen/** linguist-generated\n",
        "api.py": header,
        "hand.py": "a = 1\n",
        "moved.py": CART,
        "app/migrations/0001.py": header,
    }
    head = {
        ".gitattributes": base[".gitattributes"] + "*.py linguist-generated -diff\n",
        **dict.fromkeys(["docs/a.md", "gen/x.py", "uv.lock", "app.min.js"], "x = 1\n"),
        **dict.fromkeys(["api.py", "hand.py", "new.py", "app/migrations/0001.py"], header + "b = 2\n"),
        "logo.png": b"\x89PNG\0\0",
        "moved.py": None,
        "docs/moved.py": BROKEN_CART,
        "wide.txt": "w" * 9000,
    }
    project.change(base, head)
    result = project.review()
    skipped = {file["path"]: file["reason"] for file in result.json["files"] if not file["reviewed"]}
    generated = dict.fromkeys(["api.py", "gen/x.py", "app.min.js"], "generated")
    assert result.code == 0 and skipped == {
        "docs/a.md": "ignored",
        "uv.lock": "lock file",
        "logo.png": "binary",
        **generated,
    }
    assert "were cut in prompts: wide.txt" in result.json["notes"][0] and "w" * 2001 not in engine.prompt(
        "direct"
    )


def test_when_everything_is_ignored_it_says_that_nothing_was_reviewed(project):
    project.change({SETTINGS: {"ignore": ["*.py"]}}, {"cart.py": BROKEN_CART})
    result = project.run("diff")
    assert result.code == 0 and "nothing was reviewed" in result.out.lower() and "ignored" in result.out


def test_files_left_unread_get_one_second_look(cart, engine):
    cart.commit({"other.py": "x = 1\n"})
    unread = {"json": {"findings": [], "unreviewed": ["./cart.py"]}}
    engine.finds(finding(), replies={"direct": [unread, {}], "indirect": [unread]})
    report = cart.review().json
    assert engine.roles == ["comparator", "direct", "direct", "indirect", "indirect"]
    assert engine.prompt("direct").count("=== other.py") == 1 and report["verdict"] == "blocked"
    assert report["incomplete"] == ["A reviewer twice left cart.py unread."]


def test_a_dry_run_shows_the_plan_and_calls_nothing(cart, engine):
    second = Engine(cart, "second", choose=False, model="big", deep_model="small")
    cart.commit({"auth.py": "ok = True\n", "uv.lock": "x"})
    both = ("--engine", "scripted", "--engine", "second", "--dry-run")
    plan = cart.review(*both).json
    backends = {task["role"]: (task["engine"], task["model"]) for task in plan["tasks"]}
    assert backends == {
        "direct": ("scripted", None),
        "indirect": ("second", "big"),
        "security_deep": ("second", "small"),
    }
    assert plan["shards"] == [["auth.py", "cart.py"]] and plan["estimated_tokens"] > 1000
    text = cart.run("diff", *both).out
    assert all(word in text for word in ("lock file", "security", "auth.py", "second", "tokens"))
    assert engine.calls == second.calls == [] and not (cart.root / ".harness").exists()


def test_a_review_can_be_in_korean(cart, engine):
    engine.finds(finding(title="빈 장바구니에서 0으로 나눕니다"))
    result = cart.run("diff", "--format", "markdown", env={"LANG": "ko_KR.UTF-8"})
    assert "Write all prose in Korean" in engine.prompt("direct") and "Korean" in engine.prompt("comparator")
    assert re.search(r"(?m)^## .*[가-힣]", result.out) and "major" in result.out and "cart.py" in result.out


def test_reports_are_not_written_through_a_symlink(cart):
    (cart.root / ".harness").symlink_to(cart.home)
    result = cart.run("diff", "--engine", "rules")
    assert result.code == 2 and "symlink" in result.err and not (cart.home / "reviews").exists()
