"""Static rules, secret checks and the order of files share one idea of what a test is."""

import pytest

from reviewbot.core.filetypes import is_illustration, is_test, subject_of_test


@pytest.mark.parametrize("path", ["tests/a.py", "cypress/a.js", "a.cy.ts", "CartTest.java", ".env.test"])
def test_a_test_is_also_an_illustration(path):
    assert is_test(path) and is_illustration(path)


@pytest.mark.parametrize("path", ["config/test.json", "compose.e2e.yml", "latest.py"])
def test_a_name_that_only_resembles_a_test_excuses_no_credential(path):
    assert not is_test(path) and not is_illustration(path)


def test_only_a_test_that_is_named_after_a_file_has_a_subject():
    assert {*map(subject_of_test, ["tests/test_cart.py", "cart.spec.ts", "cart_test.go"])} == {"cart"}
    assert {*map(subject_of_test, ["tests/__init__.py", "contest.py"])} == {None}
