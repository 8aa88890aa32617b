"""Pushes of files that git stores in another form than reviewers read."""

from tests.support.notebooks import code, line_of, notebook
from tests.support.secrets import GITHUB


def test_a_secret_in_an_output_stops_the_push_and_is_named_by_its_line(gated):
    text = notebook(code("a = 1\nprint(a)", f"token {GITHUB}\n"))
    gated.commit({"a.ipynb": text})
    result = gated.push()
    assert result.code and f"a.ipynb:{line_of(text, GITHUB)}" in result.out + result.err
    assert not gated.on_remote("feature")
