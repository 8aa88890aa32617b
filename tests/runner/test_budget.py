"""No review makes more calls than `max_calls`."""

import pytest

from tests.support.engine import Engine, finding
from tests.support.github import GitHub


def names_the_remedy(result):
    return any("max_calls is reached" in gap and "raise it" in gap for gap in result.json["incomplete"])


@pytest.mark.parametrize("reply", ["Not JSON.", {"json": {"findings": [], "unreviewed": ["cart.py"]}}])
def test_retries_and_second_looks_count(cart, engine, reply):
    cart.configure(max_calls=3)
    engine.says(replies={"*": [reply]})
    result = cart.review()
    assert (result.code, len(engine.calls)) == (3, 3) and names_the_remedy(result)


def test_fallbacks_count(cart, engine):
    other = Engine(cart, "other")
    cart.configure(max_calls=3, engine=["scripted", "other"])
    for failing in (engine, other):
        failing.says(replies={"*": [{"text": "", "exit": 1}]})
    result = cart.review()
    assert (result.code, len(engine.calls + other.calls)) == (3, 3) and names_the_remedy(result)


def test_a_debate_counts_and_its_blocker_stays(cart, engine):
    cart.configure(max_calls=4)
    engine.finds(finding(), replies={"rebuttal": [{"json": {"verdicts": []}}]})
    result = cart.review("--debate")
    assert (result.code, len(engine.calls)) == (1, 4) and names_the_remedy(result)
    engine.forget()
    with GitHub(cart) as github:
        github.open_pull()
        result = cart.run("pr", "1", "--no-post", "--no-cache", "--debate", "--format", "json")
    assert (result.code, len(engine.calls)) == (1, 4) and names_the_remedy(result)


def test_early_comparator_calls_leave_room_for_the_last(project, engine):
    names = [f"part{number}.py" for number in range(4)]
    text = "".join(f"value_{line} = '{'text ' * 14}'\n" for line in range(600))
    project.change({"a.py": ""}, {name: f"# {name}\n{text}" for name in names})
    claims = [
        finding(
            file=name, quote=f"value_{line} = ", lines=None, title=f"Wrong {name} {line}", severity="minor"
        )
        for name in names
        for line in range(0, 600, 50)
    ]
    engine.finds(*claims)
    limit = len(project.review("--dry-run").json["tasks"]) + 2
    project.configure(max_calls=limit)
    result = project.review()
    assert (result.code, result.json["incomplete"]) == (0, []) and 6 < len(engine.calls) <= limit
    assert {found["judgement"] for found in result.json["findings"]} == {"confirmed"}


def test_a_pull_requests_judges_count(cart, engine):
    engine.finds(finding())
    with GitHub(cart) as github:
        pull = github.open_pull()
        assert cart.run("pr", "1", "--post").code == 1
        pull.reply(pull.thread("divides by zero"), "The cart is never empty here.")
        cart.configure(max_calls=1)
        engine.finds(finding(), replies={"reply_check": ["Not JSON."]}).forget()
        result = cart.run("pr", "1", "--post", "--format", "json")
    assert (result.code, engine.roles) == (1, ["reply_check"]) and names_the_remedy(result)
