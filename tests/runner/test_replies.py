import json

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbot.review.replies import ComparatorReply, ReviewerReply
from reviewbot.runner.replies import InvalidReplyError, read_reply, strict_schema
from tests.support.engine import finding

REPLY = json.dumps(
    {"findings": [finding(recommendation_code={"before": "a {", "after": '```{"findings": []}'})]}
)


def read(text):
    return read_reply(text, ReviewerReply, lambda text, path: text)


@pytest.mark.parametrize(
    "wrap", ["{}", "```json\n{}\n```", 'I used {{"a": 1}} and {{braces}}. Result:\n{}\nDone.', "{0}\n{0}"]
)
def test_json_is_read_in_a_fence_or_among_sentences(wrap):
    assert read(wrap.format(REPLY)).findings[0].title == finding()["title"]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{}",
        "[]",
        "Looks good to me!",
        '{"findings": null}',
        '{"findings": "none"}',
        '{"findings": [{"title": "x"}]}',
        '{"findings": []} or ' + REPLY,
        '{"findings": []} ' + REPLY[:60],
        'Clean would be {"findings": []}. Mine: {"summary": "One bug", ' + REPLY[1:60],
        'Clean would be {"findings": []}. Mine: {"review": ' + REPLY + "}",
        'Clean would be {"findings": []}. Mine: ' + str({"findings": [finding()]}),
        '{"findings": ' + "[" * 9000,
    ],
)
def test_anything_else_is_invalid(text):
    with pytest.raises(InvalidReplyError):
        read(text)


ONE = json.dumps(finding())
WHOLE = f'{{"findings": [{ONE}]}}'


@pytest.mark.parametrize(
    "text",
    [
        f'Perhaps {{"findings": []}}, or {{"findings": [{{"title": ...\n</think>\n\n{WHOLE}',
        f'[THINK]{{"findings": []}}[/THINK]{WHOLE}',
        f"Here they are:\n```json\n[{ONE}]\n```",
        f"[{ONE},]",
        f"[{WHOLE}]",
        f'{{"findings": [{ONE[:-1]},}},],}}',
        f"{{\n  // It's one bug.\n  findings: [{ONE}] /* ] */\n}}",
        "Mine: " + str({"findings": [finding(symbol=None)]}),
        f'The form is {{"findings": [...]}}, so:\n{WHOLE}',
        f'The form is {{"findings": [{{"title": "...", "severity": "<level>", ...}}]}}, so:\n{WHOLE}',
        f'{WHOLE}\nIt sends {{"retries": n, ...}} and {{"a": 1, and returns {{findings: []}}.',
        json.dumps({"findings": [finding(severity="High", lines={"start": 6, "end": 7})]}),
        json.dumps({"findings": [finding(quote="</think>{findings: []}")]}),
        WHOLE.replace('"problem": "', '"problem": "\n</think>\n{findings: []}\n'),
    ],
)
def test_a_reply_with_one_meaning_is_read(text):
    assert [(found.title, found.severity) for found in read(text).findings] == [(finding()["title"], "major")]


@pytest.mark.parametrize("code", [r"\d+\.\w", r"\bid\d\b", r"C:\users\x"])
def test_a_backslash_that_escapes_nothing_is_kept(code):
    text = json.dumps({"findings": [finding(quote='CODE"\n\\d')]}).replace("CODE", code)
    assert read(text).findings[0].quote == f'{code}"\n\\d'


@pytest.mark.parametrize(
    "text",
    [
        '<think>Perhaps {"findings": []}',
        'Perhaps {"findings": []}\n</think>',
        '{"findings": [{"quote": "</think>{findings: []}',
        "I would say {findings: []} if line 7 were right.",
        '{"findings": [...]}',
        '{"findings": [...]}\n{"findings": []}',
        '{"findings": [,]}',
        '{"findings": [], "error": "out of memory",}',
        f"{{findings: [{ONE}], findings: []}}",
        f"[{ONE}, {ONE[:40]}",
        f'{{"minor": [{ONE}], "major": [',
        f"{{minor: [{ONE}], major: [",
        f"[{ONE}]\n[{json.dumps(finding(title='Other'))}]",
        f'{WHOLE}\nAlso {{"title": "It says "no"", "severity": "critical"}}',
        json.dumps({"findings": [finding(severity="purple")]}),
    ],
)
def test_a_loose_reply_that_is_cut_or_in_doubt_is_refused(text):
    with pytest.raises(InvalidReplyError):
        read(text)


@pytest.mark.parametrize("whole", [f"[{ONE}, {ONE},]", str({"findings": [finding(), finding()], "a": 1})])
def test_no_beginning_of_a_loose_reply_is_read(whole):
    for length in range(len(whole)):
        with pytest.raises(InvalidReplyError):
            read(whole[:length])


def test_reading_is_lenient():
    claim = {
        "title": "t\ud800",
        "severity": " Major",
        "file": "a",
        "problem": "p",
        "lines": 7,
        "scope": None,
        "new": 1,
    }
    reply = read(json.dumps({"findings": [claim], "positive_notes": [{"note": "Tidy"}], "unreviewed": None}))
    assert (reply.findings[0].severity, reply.findings[0].lines, reply.findings[0].scope) == (
        "major",
        "7",
        "fix_now",
    )
    assert reply.positive_notes == ["Tidy"] and reply.model_dump_json()


@given(st.integers(0, len(REPLY) - 1))
def test_a_reply_that_was_cut_short_is_never_read(length):
    with pytest.raises(InvalidReplyError):
        read(REPLY[:length])


@given(st.text(alphabet='{}[]":, \\findgs0', max_size=60))
def test_noise_is_refused_or_read_and_never_crashes(text):
    try:
        assert read(text).findings == []
    except InvalidReplyError as error:
        assert str(error)


@pytest.mark.parametrize("model", [ReviewerReply, ComparatorReply])
def test_the_schema_is_strict_throughout(model):
    def check(node):
        assert node.keys() <= {"type", "enum", "items", "properties", "required", "additionalProperties"}
        if "properties" in node:
            assert node["required"] == list(node["properties"]) and node["additionalProperties"] is False
        for child in (*node.get("properties", {}).values(), *filter(None, [node.get("items")])):
            check(child)

    check(strict_schema(model))
    jsonschema.Draft7Validator.check_schema(strict_schema(model))


def test_optional_keys_in_a_plain_but_wrong_shape_need_no_second_call():
    sloppy = finding(reproduction=["Empty it.", "Pay."], scope="Follow-up", recommendation_code="x = 1")
    first, second = read(json.dumps({"findings": [sloppy, finding(scope="")]})).findings
    assert (first.reproduction, first.recommendation_code.after) == ("Empty it.\nPay.", "x = 1")
    assert (first.scope, second.scope) == ("followup", "fix_now")
