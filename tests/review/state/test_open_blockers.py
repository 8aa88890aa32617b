import pytest

from tests.support.engine import BROKEN_CART, finding

TITLE = finding()["title"]


@pytest.fixture(autouse=True)
def blocker_in_an_edited_file(cart, engine):
    engine.finds(finding())
    cart.review()
    cart.commit({"cart.py": BROKEN_CART + "\n\nCURRENCY = 'EUR'\n"})


def test_a_rejection_without_evidence_leaves_a_blocker_open_and_is_asked_for_again(cart, engine):
    engine.says(rulings={TITLE: {"verdict": "rejected", "file": "cart.py", "quote": "no_such(guard)"}})
    result = cart.review()
    assert result.code == 1 and "CR-001 was ignored" in result.json["validation_warnings"][-1]
    engine.forget()
    assert cart.review().code == 1 and engine.roles == ["comparator"]


def test_a_blocker_that_nobody_raises_again_closes_when_the_comparator_doubts_it(cart, engine):
    engine.says(rulings={TITLE: {"verdict": "uncertain"}})
    assert cart.review().code == 0
