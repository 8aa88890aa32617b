"""A reply or a file that says it failed, or hides its findings, never reads as clean."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbot.council.replies import OpinionReply
from reviewbot.review.replies import ComparatorReply, ExposureRuling, ReviewerReply, Rulings
from reviewbot.runner.replies import InvalidReplyError, read_reply
from tests.support.engine import CART, finding

FAILED = [
    {"error": "context length exceeded"},
    {"error": "No such file"},
    {"Errors": [{"code": 500}]},
    {"errorMessage": "boom"},
    {"refusal": "That is not allowed."},
    {"status": "failed"},
    {"status": "not completed"},
    {"status": "context_overflow"},
    {"status": 500},
    {"finish_reason": "length"},
    {"truncated": True},
    {"is_error": True},
    {"success": False},
    {"complete": "false"},
    {"meta": {"timed_out": True}},
    {"meta": {"status": "aborted"}},
    {"verdict": "request_changes"},
    {"summary": "I could not read the diff."},
    {"note": "Sorry, I can't help with that."},
    {"issues": [finding()]},
    {"issues": ["average divides by zero"]},
    {"Findings": [finding()]},
    {"review": {"findings": [finding()]}},
    {"by_file": {"cart.py": [{"line": 7, "message": "Divides by zero."}]}},
    {"finding_count": 2},
    {"summary": "Unable to see the diff; no code was provided."},
    {"detail": "Internal Server Error"},
    {"comments": ["cart.py:7 average divides by zero on an empty list"]},
]
CLEAN = [
    {"notes": "I could not access the test suite. I did not review the lock file, as instructed."},
    {"verdict": "ready to merge", "summary": {"text": "Adds a print.", "severity": "none"}},
    {
        "checks": {
            "logic_errors": "none found",
            "off_by_one_errors": "not applicable",
            "exception_safety": "ok",
        }
    },
    {"error": None, "errors": [], "truncated": False, "success": True, "issues": []},
    {"status": "completed", "verdict": "LGTM", "finish_reason": "stop", "error": "none"},
    {"status": "no_issues_found", "no_errors": True, "summary": {"errors": 0, "findings": 0}},
    {"summary": "I could not find a defect. It shows an error when the client cannot read the file."},
    {"files": [{"path": "cart.py", "status": "modified"}], "error_handling": "Sound.", "confidence": 0.9},
]
TWICE = f'{{"findings": [{json.dumps(finding())}], "findings": []}}'
TEXTS = [
    TWICE,
    'I am unable to review this.\n```json\n{"findings": []}\n```',
    f'{json.dumps([finding()])}\n```json\n{{"findings": []}}\n```',
]


def read(text, model=ReviewerReply):
    return read_reply(text if isinstance(text, str) else json.dumps(text), model, lambda text, path: text)


@pytest.mark.parametrize("extra", FAILED)
@pytest.mark.parametrize(("model", "key"), [(ReviewerReply, "findings"), (ComparatorReply, "verdicts")])
def test_an_empty_answer_that_is_contradicted_is_refused(extra, model, key):
    with pytest.raises(InvalidReplyError):
        read({key: []} | extra, model)


@pytest.mark.parametrize(
    ("reply", "model"),
    [
        *((text, ReviewerReply) for text in TEXTS),
        ('{"error": "overloaded"}\n{"findings": []}', ReviewerReply),
        ('{"note": "cut", "partial": {"findings": []}', ReviewerReply),
        ({"findings": [finding()], "truncated": True}, ReviewerReply),
        ({"findings": [finding(severity="nit")], "critical": [finding()]}, ReviewerReply),
        ({"verdicts": [{"id": "a", "exposed": False, "error": "no diff"}]}, Rulings[ExposureRuling]),
        ('{"verdicts": [{"id": "a", "exposed": true, "exposed": false}]}', Rulings[ExposureRuling]),
        ({"summary": "Fine.", "score": 90, "status": "failed"}, OpinionReply),
    ],
)
def test_other_failed_replies_are_refused(reply, model):
    with pytest.raises(InvalidReplyError):
        read(reply, model)


@pytest.mark.parametrize("extra", CLEAN)
def test_harmless_keys_cost_no_second_call(extra):
    assert read({"findings": []} | extra).findings == []
    assert read({"findings": [finding(error="ZeroDivisionError")]} | extra).findings


def test_a_summary_of_the_findings_is_not_taken_for_further_ones():
    assert read(
        {"findings": [finding()], "summary": {"total": 1, "top_issues": ["division by zero"]}}
    ).findings


KEYS = st.text("abcdefg_", min_size=1, max_size=6)
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=20),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(KEYS | st.sampled_from(["status", "error", "issues", "ok"]), inner, max_size=3)
    ),
    max_leaves=8,
)


@given(st.lists(KEYS | st.none(), max_size=5), KEYS)
def test_a_finding_is_noticed_wherever_it_is_put(path, outermost):
    hidden = finding()
    for key in path:
        hidden = {key: hidden} if key else [hidden]
    with pytest.raises(InvalidReplyError):
        read({"findings": [], outermost: hidden})


@given(st.dictionaries(KEYS, VALUES, max_size=3), st.sampled_from(FAILED))
def test_no_other_key_makes_up_for_a_failure(noise, failure):
    with pytest.raises(InvalidReplyError):
        read(noise | {"findings": []} | failure)


@pytest.mark.parametrize("reply", [json.dumps({"findings": []} | FAILED[0]), TWICE])
def test_a_review_asks_once_more_and_is_then_incomplete(cart, engine, reply):
    engine.says(replies={"direct": [reply]})
    assert (cart.review().code, engine.roles.count("direct")) == (3, 2)
    engine.forget()
    engine.finds(finding(), replies={"direct": [reply, {}]})
    assert cart.review().code == 1


def test_a_gate_is_incomplete(cart, engine):
    cart.write({"../plan.md": "# Plan\n\nGuard the average.\n"})
    engine.says(replies={"*": [{"json": {"findings": [], "status": "error"}}]})
    assert cart.run("gate", "plan", "../plan.md").code == 3


@pytest.mark.parametrize("verdicts", [[], [{"id": "tool:1", "decision": "confirmed"}]])
def test_no_verdict_on_a_finding_that_waits_for_one_is_incomplete(cart, engine, verdicts):
    cart.write({"../tool.json": [finding(tentative=True)]})
    engine.says(replies={"comparator": [{"json": {"verdicts": verdicts}}]})
    assert cart.run("merge", "../tool.json").code == 3


def sarif(**run):
    return {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "lint"}}, "results": []} | run]}


def test_merge_names_each_file_that_is_not_whole_and_no_other(project):
    failed = [
        *({"findings": []} | extra for extra in FAILED),
        *TEXTS,
        sarif(results=None),
        sarif(invocations=[{"executionSuccessful": False}]),
        sarif(
            invocations=[{"executionSuccessful": True, "toolExecutionNotifications": [{"level": "error"}]}]
        ),
        sarif(externalPropertyFileReferences={"results": [{"location": {"uri": "more.sarif"}}]}),
        sarif() | {"error": "out of memory"},
        {"version": "2.1.0", "runs": None},
    ]
    clean = [*({"findings": []} | extra for extra in CLEAN), [], sarif(columnKind="utf16CodeUnits")]
    files = {f"bad{n}.json": value for n, value in enumerate(failed)}
    project.commit({"cart.py": CART})
    project.write(files | (others := {f"good{n}.json": value for n, value in enumerate(clean)}))
    result = project.run("merge", *files, *others, "--engine", "rules", "--format", "json")
    assert result.code == 3 and [gap.split()[0] for gap in result.json["incomplete"]] == list(files)


def test_a_stored_review_that_failed_is_not_shown_as_passed(project):
    project.write({"failed.json": {"findings": [], "error": "quota"}, "twice.json": TWICE})
    for name in ("failed.json", "twice.json"):
        assert project.run("show", name, "--format", "json").json["verdict"] == "incomplete"
