"""Notebooks are reviewed as their cells, and findings land on the lines of the file."""

import json

import pytest

from tests.support.engine import finding
from tests.support.notebooks import code, line_of, markdown, notebook
from tests.support.secrets import GITHUB, PASSWORD

FAULT = 'total = df["price"].sum() / 0'
INTRO = markdown("# Sales\nBy month.")


def sales(line='total = df["price"].sum()', output="an old output\n", **options):
    return notebook(INTRO, code(f"import pandas\n{line}\nprint(total)", output), **options)


@pytest.mark.parametrize("indent", [1, None])
@pytest.mark.parametrize("quote", [FAULT, json.dumps(FAULT + "\n") + ","])
def test_a_finding_lands_on_the_line_that_stores_its_code(project, engine, indent, quote):
    text = sales(FAULT, "a new output\n", indent=indent)
    project.change({"sales.ipynb": sales(indent=indent)}, {"sales.ipynb": text})
    engine.finds(finding(file="sales.ipynb", quote=quote, when=FAULT))
    for _ in ("asked", "remembered"):
        result = project.review()
        [found] = result.json["findings"]
        assert (result.code, found["lines"], found["quote"]) == (1, str(line_of(text, "/ 0")), FAULT)
        assert found["snippet"]["lines"][int(found["lines"]) - found["snippet"]["start"]] == FAULT
    [copy] = project.home.glob(".cache/**/tree/sales.ipynb")
    for shown in (engine.prompt("direct"), engine.prompt("comparator"), copy.read_text()):
        assert "import pandas" in shown and "new output" not in shown and "execution_count" not in shown


def test_a_change_to_outputs_alone_says_so(project, engine):
    project.change({"sales.ipynb": sales()}, {"sales.ipynb": sales(output="42\n")})
    result = project.review()
    [file] = result.json["files"]
    assert result.code == 0 and not engine.calls and not file["reviewed"] and "outputs" in file["reason"]


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        (sales(output=f"token {GITHUB}\n"), GITHUB),
        (sales(FAULT, f"token {GITHUB}\n"), GITHUB),
        (sales(f'password = "{PASSWORD}"'), PASSWORD),
    ],
    ids=["output alone", "output and cell", "cell"],
)
def test_a_secret_blocks_on_its_own_line(project, engine, text, secret):
    project.change({"sales.ipynb": sales()}, {"sales.ipynb": text})
    result = project.review()
    [found], line = result.json["findings"], line_of(text, secret)
    assert result.code == 1 and found["lines"] == str(line) and f"sales.ipynb:{line}" in found["problem"]
    assert secret not in result.out + json.dumps(engine.calls)


def test_a_file_that_is_no_valid_notebook_is_shown_as_it_is(project, engine):
    project.change({"a": "a"}, {"sales.ipynb": sales(FAULT) + "trailing()\n"})
    assert project.review().json["files"][0]["reason"] is None and "+ trailing()" in engine.prompt("direct")


@pytest.mark.parametrize("by", ["quote", "lines"])
def test_merge_keeps_the_lines_of_the_file(project, by):
    text = sales(FAULT)
    project.commit({"sales.ipynb": text})
    line = str(line_of(text, "/ 0"))
    told = finding(
        file="sales.ipynb", quote=FAULT if by == "quote" else None, lines=line if by == "lines" else "1"
    )
    project.write({"../found.json": {"findings": [told]}})
    [found] = project.run("merge", "../found.json", "--engine", "rules", "--format", "json").json["findings"]
    assert (found["lines"], found["quote"]) == (line, FAULT)
