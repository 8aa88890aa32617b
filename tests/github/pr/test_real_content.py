"""Pull requests whose files reviewers read in another form than GitHub shows."""

import pytest

from tests.support.engine import finding
from tests.support.notebooks import code, line_of, notebook

FAULT = 'total = df["price"] / 0'
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 3\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.ipynb", notebook(code(f"df = {{}}\n{FAULT}", "an output\n"))), ("a.py", f"df = {{}}\r{FAULT}\r")],
    ids=["notebook", "CR"],
)
def test_a_thread_stands_on_the_line_that_github_counts_and_suggests_nothing(
    project, github, engine, name, text
):
    project.change({"a": "a"}, {name: text})
    pull = github.open_pull()
    engine.finds(finding(file=name, quote=FAULT, recommendation_code={"before": "/ 0", "after": '/ df["n"]'}))
    for _ in ("posted", "followed"):
        result = project.run("pr", "1", "--post", "--format", "json")
        [comment] = pull.inline
        assert result.code == 1 and result.json["findings"][0]["lines"] == str(line_of(text, "/ 0"))
        assert comment["line"] == line_of(text, "/ 0") and "```suggestion" not in comment["body"]


def test_a_pointer_is_never_recorded_as_covered(project, github, engine):
    project.change({"a": "a"}, {"up.sql": POINTER, "b.py": "b = 1\n"})
    pull = github.open_pull()
    for _ in range(2):
        assert project.run("pr", "1", "--post").code == 3 and pull.status != "success"
