"""Properties of the parsers behind what reviewers read."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbot.core import notebook
from reviewbot.core.reading import reading_of
from reviewbot.core.stand_ins import tool_behind
from reviewbot.core.text import decode, split_lines
from reviewbot.workspace import listing, long_lines
from tests.support import notebooks

SOURCES = st.lists(st.text('ab "\\é\t\n{},', min_size=1, max_size=20), min_size=1, max_size=4)
JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner)
        | st.dictionaries(st.sampled_from(["cells", "source", "cell_type", "metadata"]), inner)
    ),
)


@given(SOURCES)
def test_each_line_of_a_cell_is_traced_to_the_line_that_stores_it(sources):
    text = notebooks.notebook(*(notebooks.code(source, "OUTPUT") for source in sources))
    parsed, stored = notebook.parse(text), text.split("\n")
    shown = [line for line in parsed.lines if not line.text.startswith("#")]
    assert [line.text for line in shown] == [line for source in sources for line in split_lines(source)]
    for line in shown:
        assert json.loads(stored[line.file_line - 1].rstrip(",")).removesuffix("\n") == line.text
    assert parsed.rest.count("\n") == text.count("\n") and parsed.rest.count("OUTPUT") == len(sources)


@given(SOURCES, st.text('ab "\\é\n', max_size=20), st.sampled_from([1, None]))
def test_an_edit_of_a_cell_leaves_the_rest_of_the_notebook(sources, added, indent):
    text = notebooks.notebook(*(notebooks.code(source, "OUTPUT") for source in sources), indent=indent)
    shown = reading_of("a.ipynb", text).text
    assert notebook.with_cells(text, shown) == text
    result = notebook.with_cells(text, f"{shown}{added}\n")
    before, after = json.loads(text), json.loads(result)
    assert reading_of("a.ipynb", result).text == f"{shown}{added}\n"
    before["cells"][-1]["source"] = after["cells"][-1]["source"]
    assert before == after


@given(JSON)
def test_no_json_breaks_the_parser(value):
    for document in (value, {"cells": [value]}, {"cells": [{"cell_type": "code", "source": value}]}):
        reading_of("a.ipynb", json.dumps(document)).text.encode()


@given(st.text("a\r\n", max_size=20))
def test_lines_that_end_in_cr_are_traced_to_those_that_git_counts(raw):
    text = decode(raw.encode())
    reading = reading_of("a.c", text)
    for number, line in enumerate(split_lines(reading.text), 1):
        assert line in split_lines(text)[reading.file_line(number) - 1]


@given(
    st.lists(st.sampled_from(["rm", " ", "-rf", "/", "(", ")", "x", "=1", ";"]), min_size=2), st.booleans()
)
def test_no_appended_line_of_ascii_is_lost(words, little_endian):
    line = "run " + "".join(words)
    wide = "\ufeff# 上\r\n".encode("utf-16-le" if little_endian else "utf-16-be")
    assert line in decode(wide + line.encode() + b"\n")


@pytest.mark.parametrize(
    "words",
    [
        "これはひらがなのテストです。支払い金額",
        "这是用于计算订单总价的函数上",
        "這是計算訂單總價的函數",
        "결제 금액을 계산",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_east_asian_text_is_not_taken_for_appended_ascii(words, encoding):
    assert decode(f"\ufeff# {words}".encode(encoding)) == f"# {words}"


@given(st.lists(st.integers(0, 4_999), max_size=6), st.sampled_from(["a.js", "a.csv"]))
def test_every_edit_of_a_long_line_is_shown(places, path):
    old = ",".join(f"k{number}=0" for number in range(5_000))
    new = ",".join(f"k{number}={'EDIT' if number in places else 0}" for number in range(5_000))
    rows = listing.line_rows(1, "+", new, long_lines.stretches(path, new, old))
    assert all(any(f"k{number}=EDIT" in row.text for row in rows) for number in places)


def test_code_cannot_hide_behind_a_pointer():
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 3\n".encode()
    assert tool_behind(pointer) == "Git LFS" and tool_behind(pointer + b"run()\n") is None
