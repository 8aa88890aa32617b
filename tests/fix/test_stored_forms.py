"""`fix` on files that agents are shown in another form than git stores."""

import shutil

import pytest

from tests.support.engine import finding
from tests.support.notebooks import code, notebook
from tests.support.secrets import PASSWORD

FAULT, FIXED = 'total = df["price"] / 0', 'total = df["price"] / 2'


def fix(project, agents, name, content, **script):
    project.change({"a": "a"}, {name: content})
    proposal = {"before": FAULT, "after": FIXED}
    agents.finds(finding(title="Zero", file=name, quote=FAULT, recommendation_code=proposal))
    assert project.review().code == 1
    agents.says(**script)
    [outcome] = project.run("fix", "--yes", "--apply", "--format", "json").json["fixes"]
    return outcome["status"], (project.root / name).read_bytes().decode()


def test_a_fix_changes_only_the_source_of_a_cell(project, agents):
    text = notebook(code(f'password = "{PASSWORD}"\n{FAULT}\nprint(total)', "an output\n"))
    steps = {"Zero": [{"replace": [["a.ipynb", FAULT, FIXED]]}]}
    project.commit({"a.ipynb": text.replace("/ 0", "/ 1")})
    assert fix(project, agents, "a.ipynb", text, fixes=steps) == ("fixed", text.replace("/ 0", "/ 2"))


@pytest.mark.parametrize("written", [{"a.ipynb": FIXED}, {"a.ipynb": None, "b.ipynb": FIXED}])
def test_an_edit_that_would_corrupt_a_notebook_is_refused(project, agents, written):
    text = notebook(code(FAULT, "an output\n"))
    status, after = fix(project, agents, "a.ipynb", text, fixes={"Zero": [{"write": written}]})
    assert status != "fixed" and after == text


def test_a_fix_keeps_cr_line_ends(project, agents):
    text = f"df = {{}}\r{FAULT}\rprint(total)\r"
    assert fix(project, agents, "a.py", text) == ("fixed", text.replace(FAULT, FIXED))


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_a_pointer_is_never_replaced_by_content(project, agents):
    project.git("lfs", "install", "--local", "--skip-repo")
    project.commit({".gitattributes": "*.sql filter=lfs -text\n"})
    status, after = fix(project, agents, "a.sql", FAULT + "\n")
    assert status != "fixed" and after == FAULT + "\n" and "kept by Git LFS" in agents.prompt("fixer")
