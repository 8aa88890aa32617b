import json
import os
from pathlib import Path

import pytest

from reviewbot.core.errors import ReviewbotError
from reviewbot.council.jobs import CouncilRequest
from reviewbot.council.question import Briefing, CouncilSetup
from tests.council.scripts import conclusion, opinion, script
from tests.support.engine import BROKEN_CART, CART
from tests.support.github import GitHub

TOKEN = "ghp_" + "R7mQ2xKd9LwZ4vTn8BcY1sHf6JpG3aUe5NoX"
CRASH = {"title": "An empty cart crashes", "severity": "critical", "file": "cart.py", "line": 7}


def test_a_council_that_agrees_ends_after_one_rebuttal_round(project, council):
    project.change({"cart.py": CART, ".env": "A=b"}, {"cart.py": BROKEN_CART})
    project.write({"notes.md": f"\ufeffKeep it small.\r\ntoken = {TOKEN}\r\n"})
    cited = {"name": "Correctness", "score": 70, "finding": "No guard.", "file": "cart.py", "line": "7-8"}
    invented = {"name": "security", "score": 70, "file": "cart.py", "line": 900}
    script(council.one, opinion=opinion("82/100", points=["ONE thinks alone"]))
    script(council.two, opinion=opinion(82.0, dimensions=[cited, invented]))
    script(
        council.head, chair=conclusion(agreements=["<img src=x> \x1b[2J@all"], recommendations=["Guard it."])
    )

    result = council.ask(f"Review this code, {TOKEN}", "--diff", "main..feature", "--file", "notes.md")
    card = result.json
    assert (result.code, card["domain"], card["rounds"], card["consensus"]) == (0, "code-review", 1, "strong")
    assert [
        (dimension["name"], dimension["weight"], dimension["score"]) for dimension in card["dimensions"]
    ] == [
        ("security", 25, 76),
        ("performance", 20, 82),
        ("correctness", 20, 74),
        ("maintainability", 25, 82),
        ("style", 10, 82),
    ]
    assert (card["score"], card["grade"], card["dimensions"][2]["finding"]) == (79, "C", "No guard.")
    assert (council.head.roles, council.one.roles) == (["chair"], ["opinion", "rebuttal"])
    assert "ONE thinks" not in council.two.prompt("opinion") and "ONE thinks" in council.two.prompt(
        "rebuttal"
    )
    assert "architecture and readability" in council.one.prompt("opinion")
    assert "6 +     print(prices)" in council.sent and "1 | Keep it small.\n" in council.sent
    workdir = Path(council.one.calls[0]["cwd"])
    assert sorted(path.name for path in workdir.iterdir()) == ["cart.py"] and workdir != project.root

    folder = council.folder(result)
    assert json.loads((folder / "final-scorecard.json").read_text()) == card
    assert "ONE thinks alone" in (folder / "one-opinion.md").read_text()
    assert "I stand by it" in (folder / "two-rebuttal-1.md").read_text()
    assert "It is worth" in (folder / "logs/two-opinion.log").read_text()
    page = (folder / "final-scorecard.md").read_text()
    assert "Grade C, 79/100" in page and "<img" not in page and "\x1b" not in page
    stored = [*folder.rglob("*"), *(project.home / ".local").rglob("*")]
    assert TOKEN not in council.sent + "".join(file.read_text() for file in stored if file.is_file())
    assert project.git("status", "--porcelain") == "?? notes.md"

    calls = council.sent
    again = project.run(
        "council", f"Review this code, {TOKEN}", "--diff", "main..feature", "--file", "notes.md"
    )
    assert council.sent == calls and "5 answers came from the cache" in again.out
    assert "Grade C, 79/100" in again.out and "\x1b" not in again.out


def test_a_gap_gets_two_more_rounds_and_is_never_averaged(council):
    script(council.one, opinion=opinion(90))
    script(council.two, opinion=opinion(50, points=[CRASH]))
    rulings = [
        {"name": "soundness", "follows": "a", "evidence": "The load test."},
        {"name": "risk", "follows": "A"},
    ]
    script(council.head, chair=conclusion(dimensions=rulings))
    card = council.ask("Tabs or spaces?").json
    assert (card["rounds"], card["consensus"], council.head.roles) == (3, "divergent", ["chair"])
    assert [(dimension["score"], dimension["basis"]) for dimension in card["dimensions"]] == [
        (90, "chair"),
        *[(50, "rule")] * 3,
    ]
    assert "far apart (A 90, B 50)" in council.one.calls[-1]["prompt"]
    assert [issue["title"] for issue in card["critical_issues"]] == [CRASH["title"]]
    assert "The load test." in card["disputes"][0]["resolution"]


def test_a_lone_critical_issue_and_the_chairs_question_each_get_a_round(council):
    script(council.two, opinion=opinion(points=[CRASH]))
    seconds = {"summary": "True.", "responses": [{"id": "b-1", "stance": "Agree"}]}
    script(council.one, rebuttal=[{"summary": "Hm."}, seconds])
    script(council.head, chair=[conclusion(next_question="Is the cart ever empty?"), conclusion()])
    card = council.ask("Tabs or spaces?").json
    assert (card["rounds"], card["consensus"]) == (3, "moderate")
    assert "B-1" in card["focused_questions"][0] and card["focused_questions"][1] == "Is the cart ever empty?"


def test_planning_in_korean_outside_a_repository_needs_tradeoffs(project, council):
    (place := project.folder / "nowhere").mkdir()
    project.configure(language="ko")
    priced = conclusion(recommendations=[{"action": "나눈다", "tradeoff": "조인"}])
    script(
        council.head, chair=[conclusion(recommendations=[{"action": "나눈다", "tradeoff": "없음"}]), priced]
    )
    result = project.run("council", "--format", "markdown", "이 설계를 리뷰해 주세요", cwd=place)
    assert result.code == 0 and "# 카운슬: planning" in result.out and "잃는 것: 조인" in result.out
    assert "needs a tradeoff" in council.head.calls[1]["prompt"] and "in Korean" in council.sent
    assert council.one.calls[0]["cwd"] != str(place) and list(place.glob(".harness/council/*/one-opinion.md"))


def test_failed_and_silent_members_are_stood_in_for(project, council):
    script(council.one, opinion={"text": "", "exit": 1})
    script(council.two, rebuttal={"sleep": 60})
    project.configure(council={"timeout": 1.5})
    result = council.ask("Tabs or spaces?")
    members = [
        (member["label"], member["engine"], member["fallback_from"]) for member in result.json["members"]
    ]
    assert (result.code, members) == (0, [("A", "head", "one"), ("B", "head", "two")])
    assert "no answer in 1.5 s" in str(result.json["notes"]) and result.json["single_engine"]
    assert len({call["pid"] for call in council.head.calls}) == 4


@pytest.mark.parametrize("role", ["opinion", "rebuttal", "chair"])
def test_a_seat_that_nobody_can_fill_is_incomplete(council, role):
    script(council.head, **{role: {"text": "Looks good to me!"}})
    result = council.ask("Tabs or spaces?", "--engine", "head")
    card = result.json
    assert (result.code, card["status"], card["grade"] is None) == (3, "incomplete", role != "rebuttal")
    assert card["consensus"] is None
    assert role in card["incomplete"][0] and "head filled every seat" in card["notes"][0]


def test_a_pull_request_is_read_and_not_written_to(cart, council):
    cart.configure(language="ko")
    with GitHub(cart) as github:
        github.open_pull().body = "Makes the checkout quicker. It is the first of the changes to the cart."
        github.writes()
        result = council.ask("Merge this PR?", "--pr", "1")
        assert (result.code, result.json["scope"], github.writes()) == (0, "acme/shop#1", [])
    assert result.json["language"] == "ko"
    assert "print(prices)" in council.sent and "> Makes the checkout quicker." in council.sent


def test_no_model_and_a_typo_are_refused_and_a_dry_run_previews(project):
    result = project.run("council", "Tabs or spaces?")
    assert result.code == 3 and "no model is usable" in result.err
    assert "did you mean 'status'" in project.run("council", "stauts").err
    assert "did you mean 'wait'" in project.run("council", "--timeout", "9", "wait").err
    plan = project.run("council", "Tabs or spaces?", "--engine", "claude", "--dry-run")
    assert "5 calls" in plan.out and not (project.root / ".harness").exists()


@pytest.mark.parametrize(
    ("order", "words"),
    [
        ({"question": " "}, "is empty"),
        ({"question": "x" * 20_001}, "the limit is 20,000"),
        ({"files": [".env"]}, "secret file"),
        ({"files": ["link"]}, "secret file"),
        ({"files": ["missing"]}, "not a file"),
        ({"files": ["image"]}, "binary"),
        ({"files": ["big", "big2"]}, "at most 400,000"),
        ({"diff": "HEAD"}, "needs a git repository"),
        ({"diff": "HEAD", "pr": "1"}, "cannot be combined"),
        ({"diff": ""}, "--diff is empty"),
        ({"pr": " "}, "--pr is empty"),
        ({"domain": "planing"}, "unknown domain"),
    ],
)
def test_bad_input_is_refused(tmp_path, monkeypatch, scanner, order, words):
    monkeypatch.setenv("XDG_CONFIG_HOME", os.fspath(tmp_path))
    for name, text in {
        ".env": "A=b",
        "image": "\0",
        "big": "a line\n" * 20_000,
        "big2": "a line\n" * 20_000,
    }.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "link").symlink_to(".env")
    with pytest.raises(ReviewbotError, match=words) as refusal:
        Briefing(
            CouncilSetup.open(CouncilRequest(**{"question": "Why?", "cwd": tmp_path} | order), scanner, {})
        )
    assert refusal.value.hint
