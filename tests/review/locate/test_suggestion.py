import pytest

from reviewbot.core.findings import Finding
from reviewbot.core.text import MASK
from reviewbot.fix.manual import applied
from reviewbot.review.locate.suggestion import replacement
from tests.support.engine import finding

TEXT = "def f(a):\n    if a:\n        return 1\n    return 1\n"


def result(before, after, data=None, lines="2"):
    proposed = Finding(**finding(lines=lines, recommendation_code={"before": before, "after": after}))
    change = replacement(proposed, TEXT)
    return change and applied(data or TEXT.encode(), change).decode()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("    if a:\n        return 1", "    if not a:\n        return 2"),
        ("if a:\n    return 1", "if not a:\n    return 2"),
        ("if a:\n        return 1\n", "if not a:\n        return 2\n"),
    ],
)
def test_a_suggestion_applies_however_the_model_indented_it(before, after):
    assert result(before, after) == "def f(a):\n    if not a:\n        return 2\n    return 1\n"


def test_a_suggestion_can_edit_part_of_a_line_pick_one_of_two_places_or_delete():
    assert result("f(a)", "f(a=0)") == TEXT.replace("f(a)", "f(a=0)")
    assert result("return 1", "return 0", lines="4") == TEXT[:-2] + "0\n"
    assert result("    if a:\n        return 1", "") == "def f(a):\n    return 1\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("missing()", "x"),
        ("return 1", "return 2"),
        ("if a:", f"if a == '{MASK}':"),
        ("if a:", "if a\u202e:"),
        ("", "x"),
        ("if a:", "if a:"),
    ],
)
def test_no_suggestion_is_offered_where_it_is_unsure_or_unsafe(before, after):
    assert result(before, after) is None


def test_a_part_of_a_decimal_number_is_not_replaced():
    proposed = Finding(**finding(recommendation_code={"before": "wait = 1", "after": "wait = 1.5"}))
    assert replacement(proposed, "wait = 1.5\n") is None


def test_every_other_byte_is_kept():
    saved = "\ufeff" + TEXT.replace("\n", "\r\n").rstrip()
    assert result("def f(a):", "@cache\ndef f(a):", saved.encode()) == saved.replace("def", "@cache\r\ndef")
    assert result("return 1", "return 0", saved.encode(), lines="4") == saved[:-1] + "0"


def test_a_block_that_lost_its_first_indentation_is_deleted_whole():
    assert result("if a:\n        return 1", "") == "def f(a):\n    return 1\n"


def test_new_lines_end_as_those_that_they_replace():
    mixed = TEXT.replace("f(a):\n", "f(a):\r\n")
    assert result("    if a:", "    g()\n    if a:", mixed.encode()) == mixed.replace(
        "    if", "    g()\n    if"
    )


@pytest.mark.parametrize("other", ["    max_retries = 10\n", "\n\ndef g():\n    retries = 1\n"])
def test_once_its_line_is_fixed_a_suggestion_is_not_applied_to_a_look_alike(other):
    fix = {"before": "retries = 1", "after": "retries = 3"}
    proposed = Finding(**finding(lines="2", symbol="f", quote="retries = 1", recommendation_code=fix))
    assert replacement(proposed, "\n\ndef f():\n    retries = 1\n").span == range(4, 5)
    assert replacement(proposed, f"def f():\n    retries = 3\n{other}") is None
