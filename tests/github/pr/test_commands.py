"""Commands and questions on a pull request."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbot.github.pr import phrasing
from reviewbot.github.pr.questions import MAX_QUESTIONS
from tests.github.shop import ACCEPTS, CLAMP, EMPTY, NEGATIVE, SECRET, says

ANSWER = {"answer": "Only `clean` feeds it, @team.", "quotes": [{"file": "forms.py", "quote": CLAMP}]}
ANSWERS = {"answerer": [{"json": ANSWER}]}


def test_help_and_unknown_commands_get_the_list_once(github, pull, engine, review, elsewhere):
    engine.finds(EMPTY)
    review()
    pull.comment("/reviewbot help")
    pull.reply(pull.threads[0], "/reviewbot dismis <b>no</b>")
    pull.comment("/reviewbot review")
    pull.comment("/reviewbot help", by="other[bot]")
    for _ in range(3):
        pull.comment("/reviewbot", by="stranger")
    review()
    lists = [comment["body"] for comment in pull.comments if "`/reviewbot defer`" in comment["body"]]
    _, unknown = pull.replies(pull.threads[0])
    assert len(lists) == 2 and not engine.calls
    assert "`/reviewbot dismis` is not a command" in unknown and "still blocks" not in unknown
    assert review(at=elsewhere()).verdict == "blocked" and not github.writes()


@pytest.mark.parametrize("on_actions", [False, True])
def test_a_question_is_answered_once_and_paid_for_once(
    project, github, pull, engine, review, elsewhere, on_actions
):
    if on_actions:
        github.log_in("github-actions[bot]")
        project.env["REVIEWBOT_SIGNING_SECRET"] = SECRET
    engine.finds(NEGATIVE, replies=ANSWERS)
    review()
    [thread] = pull.threads
    pull.reply(thread, "I don't follow. Which callers reach this?")
    pull.reply(thread, "@alice can you look?")
    pull.comment("/reviewbot ask what does it change?")
    assert review().verdict == "blocked" and engine.roles == ["answerer"] * 2
    assert "goes negative" in engine.calls[-1]["prompt"]
    answer = pull.replies(thread)[2]
    assert CLAMP in answer and "`forms.py:2`" in answer and "`@team`" in answer and "blocks" not in answer
    assert "> what does it change?" in pull.comments[-1]["body"]
    review(at=elsewhere())
    assert not engine.calls and not github.writes()

    pull.comment("/reviewbot ask What does it change")
    pull.reply(thread, "/reviewbot ask and the admin page?")
    review(at=elsewhere())
    assert engine.roles == ["answerer"] and "feeds it" in engine.prompt("answerer")
    assert len(github.writes()) == 2 and CLAMP in pull.comments[-1]["body"]


def test_a_reply_that_argues_and_asks_is_judged_and_gets_one_reply(github, pull, engine, review, elsewhere):
    engine.finds(EMPTY, NEGATIVE)
    review()
    empty, negative = pull.thread("divides"), pull.thread("negative")
    pull.reply(empty, "The cart page never sends an empty list. Who else calls it?")
    wrong = {"answerer": [{"json": ANSWER | {"finding_is_wrong": True}}]}
    engine.says(replies=wrong | {"reply_check": says({"accepted": False})})
    assert len(review().threads) == 2
    _, answer = pull.replies(empty)
    assert "/reviewbot dismiss Only" in answer and "still blocks" not in answer

    pull.reply(negative, "forms.py clamps the percentage before this. Did you miss that?")
    engine.says(replies={"reply_check": says(ACCEPTS)})
    assert len(review(at=elsewhere()).threads) == 1 and engine.roles == ["reply_check"]
    review(at=elsewhere())
    assert not engine.calls and not github.writes()


def test_only_the_author_and_writers_spend_calls_and_only_up_to_the_limit(github, pull, engine, review):
    engine.finds(EMPTY, replies=ANSWERS)
    review()
    for text in ("Why is this wrong?", "This is never empty, as the page checks it.", "/reviewbot ask why?"):
        pull.reply(pull.threads[0], text, by="stranger")
    review()
    assert not engine.calls and len(github.writes()) == 1 and "Only the author" in pull.inline[-1]["body"]

    github.account("maintainer")
    for number in range(MAX_QUESTIONS + 3):
        pull.comment(f"/reviewbot ask what about case {number}?")
    pull.comment("/reviewbot ask is it tested?", by="maintainer")
    review()
    assert len(engine.calls) == MAX_QUESTIONS + 1
    assert sum("reached the limit" in comment["body"] for comment in pull.comments) == 1
    review()
    assert not engine.calls and not github.writes()


def test_a_failed_answer_waits_and_answer_only_reviews_nothing(project, github, pull, engine):
    pull.comment("/reviewbot ask what does it change?")
    engine.says(replies={"answerer": [{"exit": 1}]})
    failed = project.run("pr", "1", "--answer-only")
    assert failed.code == 3 and "waits for the next run" in failed.err and not github.writes()
    engine.says(replies=ANSWERS)
    github.fail("POST .*/issues/1/comments", 403)
    assert project.run("pr", "1", "--answer-only").code == 3
    engine.forget()
    assert project.run("pr", "1", "--answer-only").code == 0 and not engine.calls
    assert len(pull.comments) == 2 and not pull.reviews and pull.status is None


@pytest.mark.parametrize(
    ("body", "asks", "only"),
    [
        ("Which callers reach this? Thanks!", True, True),
        ("why is this a problem", True, True),
        ("어디서 호출되나요?", True, True),
        ("The form already clamps this value. Right?", True, False),
        ("> Is it empty?\r\n\r\nNo.", False, False),
        ("It is `a ? b : c`, see https://example.com/?q", False, False),
        ("What is passed here is always a list.", False, False),
    ],
)
def test_questions_are_told_from_rebuttals(body, asks, only):
    assert (phrasing.asks(body), phrasing.only_asks(body)) == (asks, only)


@given(st.text("ab ?.`>\n"))
def test_a_quotation_never_asks(text):
    assert not phrasing.asks("\n".join(f"> {line}" for line in text.split("\n")))
