"""A line number means the same in every form and every input."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbot.config.trusted import BACKLOG
from reviewbot.core.findings import Finding
from reviewbot.core.lines import read_span
from tests.support.engine import finding

ONE = ["{0}", "{0}.0", " L{0}", "#L{0}", "line {0}", "{0}:14", "line {0}, column 9", "src/v2.py:{0}"]
TWO = ["{0}-{1}", "{0}.0-{1}.0", "L{0}-L{1}", "{0}..{1}", "lines {0} to {1}", "[{0}.0, {1}.0]", "{0}:5-{1}:9"]
NUMBERS = st.integers(1, 10**6)


@given(NUMBERS, NUMBERS)
def test_every_form_names_the_same_lines(start, length):
    end = start + length
    for form in (start, float(start), [start], {"line": str(start)}, *(text.format(start) for text in ONE)):
        assert read_span(form) == range(start, start + 1), form
    pairs = [[float(start), float(end)], [f"L{end}", start], [[start, end]], {"start": start, "end": end}]
    pairs += [
        {"startLine": start, "endLine": end},
        {"start": {"line": start, "col": 1}, "end": {"line": end}},
    ]
    for form in (*pairs, *(text.format(start, end) for text in TWO)):
        assert read_span(form) == range(start, end + 1), form


@pytest.mark.parametrize("value", [None, True, 0, -3, "-3", "n/a", [], {}, float("nan"), 1e300, "9" * 5000])
def test_a_value_that_names_no_line_gives_none(value):
    assert not read_span(value)


@given(st.recursive(st.floats() | st.integers() | st.text("0123456789.-:, L٣²"), st.lists, max_leaves=5))
def test_what_was_read_reads_the_same_again(value):
    read = Finding(**finding(lines=value))
    assert read.span == read_span(value) == Finding(**read.model_dump()).span


FORMS = [
    {"line": 7.0},
    {"lines": "7.0"},
    {"line": "L7"},
    {"lines": {"start": 7, "end": 7.0}},
    {"start_line": 7},
]
BARE = {key: value for key, value in finding().items() if key not in ("lines", "quote", "when")}


@pytest.mark.parametrize("form", FORMS)
def test_a_reply_and_a_file_to_merge_take_every_form(cart, engine, form):
    reply = {"findings": [BARE | form]}
    engine.says(replies={"direct": [{"json": reply}]})
    cart.write({"../tool.json": reply})
    for result in (cart.review(), cart.run("merge", "../tool.json", "--format", "json")):
        assert (result.code, result.json["findings"][0]["lines"]) == (1, "7")


def test_sarif_a_review_and_the_backlog_take_every_form(cart):
    place = {"artifactLocation": {"uri": "cart.py"}, "region": {"startLine": "L6", "endLine": 7.0}}
    result = {"message": {"text": "Divides by zero"}, "locations": [{"physicalLocation": place}]}
    written = BARE | {"lines": [6.0, 7.0]}
    cart.write(
        {"../tool.sarif": {"runs": [{"results": [result]}]}, "../review.json": {"findings": [written]}}
    )
    cart.write({f"{BACKLOG}/backlog.json": {"version": 1, "entries": [written | {"id": "BL-001"}]}})
    for words in (("merge", "../tool.sarif", "--engine", "rules"), ("show", "../review.json")):
        assert cart.run(*words, "--format", "json").json["findings"][0]["lines"] == "6-7"
    assert "cart.py:6-7" in cart.run("backlog", "list").out
