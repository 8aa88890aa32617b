"""`reviewbot ask`, and `show` for one finding."""

import shlex

import pytest

from tests.support import secrets
from tests.support.engine import BROKEN_CART, CART, finding
from tests.support.project import REVIEWBOT
from tests.support.terminal import terminal

CALLER = "def checkout(prices):\n    # It is never empty.\n    return average(prices or [0])\n"
CALL = {"file": "shop.py", "line": 99, "quote": "return  average(prices or [0])"}


def answers(engine, *quotes, answer="Only `checkout` calls it.", **more):
    engine.forget()
    engine.says(replies={"answerer": [{"json": {"answer": answer, "quotes": quotes, **more}}]})


@pytest.fixture
def reviewed(project, engine):
    project.change({"cart.py": CART, "shop.py": CALLER}, {"cart.py": BROKEN_CART})
    engine.finds(finding())
    assert project.review().code == 1
    return project


def test_an_answer_quotes_the_snapshot_is_remembered_and_is_paid_for_once(reviewed, engine):
    removed = {"file": "cart.py", "quote": "if not prices:"}
    answers(engine, CALL, removed, {"file": "shop.py", "quote": "invented(prices)"})
    reviewed.commit({"shop.py": "gone = 1\n"})
    first = reviewed.run("ask", "cr-1", "Which callers reach this?")
    assert first.code == 0 and "shop.py:3\n   3 │ return average(prices or [0])" in first.out
    assert "cart.py:6  removed code" in first.out and "older commit" in first.err
    assert "invented" not in first.out and "1 quote could not be found" in first.out
    assert "divides by zero" in engine.prompt("answerer")

    answers(engine, answer="Like so:\n```python\nreturn 0 / guard\n```\n```\nreturn sum(prices)\n```")
    second = reviewed.run("ask", "CR-001", "how", "would", "you", "fix", "it?")
    assert "Only `checkout` calls it." in engine.prompt("answerer")
    assert second.out.count("not in the repository") == 1 and "quotes no code" in second.out

    engine.forget()
    again = reviewed.run("ask", "1", "which callers  reach this", "--format", "json")
    assert again.json["quotes"][0]["start"] == 3 and not engine.calls
    shown = reviewed.run("show", "CR-001").out
    assert "Call average([])" in shown and shown.count("reach this") == 1 and "Like so" in shown

    reviewed.run("ask", "which callers reach this?")
    assert "Only `checkout`" not in engine.prompt("answerer") and "CR-001" in engine.prompt("answerer")


def test_a_dismissal_is_offered_only_on_real_code(reviewed, engine):
    answers(engine, {"file": "shop.py", "quote": "# It is never empty."}, finding_is_wrong=True)
    assert "dismiss" not in reviewed.run("ask", "CR-001", "is this real?").out
    answers(engine, CALL, answer="No: it's $(never) empty.", finding_is_wrong=True)
    offer = reviewed.run("ask", "CR-001", "can it be empty?").out.splitlines()[-1]
    assert shlex.split(offer)[1:] == ["dismiss", "CR-001", "--reason", "No: it's $(never) empty. (shop.py:3)"]
    assert reviewed.run("show", "--format", "json").json["verdict"] == "blocked"
    with terminal(reviewed, REVIEWBOT, "ask", "CR-001", "can it be empty?") as screen:
        screen.wait_for("Dismiss it")
        screen.press("y", "Enter")
        screen.wait_for("verdict is now: pass")


def test_uncommitted_work_can_be_asked_about_with_or_without_a_review(project, engine):
    project.commit({"cart.py": CART, ".env": f"TOKEN={secrets.GITHUB}\n"})
    project.write({"cart.py": BROKEN_CART})
    for question in (f"is {secrets.GITHUB} printed?", "what is printed now?"):
        answers(engine, {"file": "cart.py", "quote": "print(prices)"}, {"file": ".env", "quote": "TOKEN="})
        result = project.run("ask", question)
        assert "6 │ print(prices)" in result.out and "TOKEN" not in result.out and "warning" not in result.err
        assert "+     print(prices)" in engine.prompt("answerer") and secrets.GITHUB not in engine.prompt(
            "answerer"
        )
        assert project.review().code == 0


def test_mistakes_and_failures_say_what_to_do(reviewed, engine):
    engine.says(replies={"answerer": [{"exit": 1}]})
    assert reviewed.run("ask", "CR-001").code == reviewed.run("ask", "why?", "--engine", "rules").code == 2
    for words in (("ask", "CR-009", "why?"), ("show", "CR-009")):
        assert "its findings: CR-001" in reviewed.run(*words).err
    failed = reviewed.run("ask", "CR-001", "why?")
    assert (failed.code, failed.out) == (3, "") and "not answered" in failed.err


def test_show_finds_a_folded_finding_and_one_that_is_gone(reviewed, engine):
    slight = finding(title="Slight", file="new.py", quote="a = 1", problem="Taste.")
    engine.finds(slight, rulings={"Slight": {"harm": 10, "attention": 10}})
    reviewed.commit({"cart.py": CART.replace("total(prices) /", "sum(prices) /"), "new.py": "a = 1\n"})
    assert reviewed.review().code == 0
    for form in ("text", "json", "markdown", "sarif", "lines"):
        assert "Slight" in reviewed.run("show", "CR-002", "--format", form).out
    gone = reviewed.run("show", "cr-1").out
    assert "divides by zero" in gone and "not in the latest review" in gone and "Slight" not in gone
