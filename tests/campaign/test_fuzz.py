"""Whatever a parser is given, it reads it right or refuses it with a remedy."""

import copy
import json
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from reviewbot.analysis.static.conflicts import conflicts
from reviewbot.core.errors import ReviewbotError
from reviewbot.engines.base import EngineError, Request
from reviewbot.engines.claude import ClaudeTranscript
from reviewbot.engines.codex_events import CodexTranscript
from reviewbot.engines.gemini import GeminiTranscript
from reviewbot.engines.process import Finished
from reviewbot.git.push import Update, read_updates
from reviewbot.github import markers
from reviewbot.github.api import address
from reviewbot.lead.documents import plans, rebuttals, split
from reviewbot.review.imported import inputs
from reviewbot.team.plan import parse_agents, parse_stages, validated
from tests.review.imported.test_inputs import NoSecrets

SCALARS = st.sampled_from([None, True, -1, 0, 7, 10**30, 1.5, "", " ", "\0", "a", "²", "{0}", "\ud800"])
JUNK = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "a"]), inner),
    max_leaves=3,
)
WORD = st.from_regex(r"[a-z][a-z0-9_]{0,6}", fullmatch=True)


def soup(*pieces):
    return st.lists(st.sampled_from([*pieces, " ", "\n", "\r\n", "\0", "é", "²"]), max_size=14).map("".join)


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


@st.composite
def damaged(draw, sound):
    """A sound document, with up to three of its values removed or replaced."""
    document = copy.deepcopy(sound)
    for _ in range(draw(st.integers(1, 3))):
        if places := list(slots(document)):
            holder, key = places[draw(st.integers(0, len(places) - 1))]
            holder.pop(key) if draw(st.booleans()) else holder.__setitem__(key, draw(JUNK))
    return document


@contextmanager
def or_refused():
    try:
        yield
    except ReviewbotError as error:
        assert str(error) and error.hint


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


# git names the local side as it was typed, so that may hold spaces; a ref may hold any Unicode separator.
REFS = st.text("ab/é\u2028\x85", min_size=1).map("refs/heads/{}".format)
SHAS = st.sampled_from(["0" * 40, "a" * 40, "b" * 64])


@given(st.lists(st.tuples(REFS | st.just("HEAD@{2 days ago}"), SHAS, REFS, SHAS), max_size=3), soup("a", "0"))
def test_pre_push_input_loses_no_ref(rows, noise):
    text = "".join(" ".join(row) + "\n" for row in rows)
    assert read_updates(text, {}) == [Update(*row) for row in rows]
    with or_refused():
        assert read_updates(text + noise, {})[: len(rows)] == [Update(*row) for row in rows]


LINES = st.lists(
    st.sampled_from(["<<<<<<< a", "=======", ">>>>>>> b", "||||||| c", "<<<<<<< SEARCH", "x", ""])
)


@given(LINES, LINES)
def test_a_conflict_is_found_among_any_stray_markers(before, after):
    lines = [*before, "<<<<<<< HEAD", "ours", "=======", "theirs", ">>>>>>> main", *after]
    found = list(conflicts(lines))
    assert range(len(before) + 1, len(before) + 6) in found
    for span in found:
        first, *middle, last = lines[span.start - 1 : span.stop - 1]
        assert first.startswith("<<<") and "=======" in middle and last.startswith(">>>")


STATE = markers.line(markers.SummaryState(head="a" * 40, blocking=["f"]))


@given(soup(STATE, STATE[:30], STATE[30:], "<!-- reviewbot:v", "1", "2", ":summary ", "-->", "> ", "`"))
def test_a_marker_counts_only_whole_and_alone_on_the_last_line(body):
    state = markers.read_untrusted(body, markers.SummaryState)
    assert (state is not None) == (body.rstrip().split("\n")[-1] == STATE)


URLS = ["https://{}/{}/{}", "https://me:pw@{}/{}/{}.git/", "git@{}:{}/{}.git", "ssh://git@{}:22/{}/{}"]


@given(st.sampled_from(URLS), WORD, WORD, soup("https://", "git@", "a.test", ":", "/", "@", "..", "o/n", "#"))
def test_a_remote_url_gives_its_repository_and_never_a_path_outside_it(form, owner, name, noise):
    with mock.patch.object(address.hosts, "behind_alias", str):
        assert address.of_url(form.format("A.test", owner, name)) == address.Address("a.test", owner, name)
        for url in (noise, form.format("a.test", owner, noise), form.format(noise, owner, name)):
            with or_refused():
                found, _ = address.locate(None, url, None, {})
                assert not {found.owner, found.name} & {"", ".", ".."} and found.full_name.count("/") == 1
                assert not set(found.host) & set("/@ \n")
        with or_refused():
            assert address.locate(noise, "o/n", None, {})[1] is None


REGION = {"startLine": 2, "endLine": 3, "snippet": {"text": "x = 1"}}
RESULT = {
    "ruleIndex": 0,
    "message": {"id": "m", "arguments": ["x"]},
    "locations": [{"physicalLocation": {"artifactLocation": {"index": 0}, "region": REGION}}],
    "suppressions": [{"status": "rejected"}],
    "properties": {"id": "A-1"},
}
RUN = {
    "tool": {"driver": {"rules": [{"id": "r", "messageStrings": {"m": {"text": "{0} is unused"}}}]}},
    "artifacts": [{"location": {"uri": "file:///shop/a%20b.py"}}],
    "results": [RESULT],
}


@given(damaged(RUN))
def test_a_sarif_result_is_never_dropped_in_silence(folder, run):
    (path := folder / "tool.sarif").write_text(json.dumps({"version": "2.1.0", "runs": [run]}))
    with or_refused():
        read = inputs.read([path], NoSecrets(), Path("/shop"))
        assert len(read.findings) == len(run.get("results") or ())
        assert all(finding.model_dump_json() for finding in read.findings)


TEAM = {
    "pattern": "hybrid",
    "agents": [
        {"role": "a", "task": "x", "talks_to": ["b"]},
        {"role": "b", "task": "y", "depends_on": ["a"]},
    ],
    "stages": [{"pattern": "feedback", "agents": ["a", "b"]}],
}


@given(
    damaged(TEAM)
    | st.builds(
        lambda agents, stages: {"agents": parse_agents(f"a:{agents}"), "stages": parse_stages(stages)[1:]},
        soup("x", ",b:", ",a:", ",a-2:", ":", ",", "../"),
        soup(",fanout:", ",feedback:", "a", "+b", "+"),
    )
)
def test_an_accepted_team_plan_runs_each_role_and_can_be_saved(values):
    with or_refused():
        plan = validated(values, "plan.json")
        assert {step.role for step in plan.steps()} == set(plan.roles)
        assert not any(set(role) & set("/. \n\0") for role in plan.roles)
        assert validated(json.loads(plan.model_dump_json()), "plan.json") == plan


@given(st.dictionaries(WORD, st.sampled_from(["a, b", "see http://a.test, c", "x: y", "a::b"]), min_size=1))
def test_agents_keep_the_commas_and_colons_of_their_tasks(tasks):
    text = ", ".join(f"{role}:{task}" for role, task in tasks.items())
    assert parse_agents(text) == [{"role": role, "task": task} for role, task in tasks.items()]


USAGE = {"input_tokens": 5, "output_tokens": 1, "total_tokens": 6}
READ = {"name": "Read", "input": {"file_path": "a"}}
STREAMS = {
    ClaudeTranscript: [
        {"type": "assistant", "session_id": "s", "message": {"content": [READ]}},
        {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 9}},
        {"type": "result", "is_error": False, "result": "Done.", "usage": USAGE},
    ],
    CodexTranscript: [
        {"type": "item.started", "thread_id": "s", "item": {"command": "sh -c ls"}},
        {"type": "item.completed", "item": {"type": "agent_message", "text": "Done."}},
        {"type": "turn.completed", "usage": USAGE},
    ],
    GeminiTranscript: [
        {"type": "tool_use", "session_id": "s", "tool_name": "read_file", "parameters": {"path": "a"}},
        {"type": "message", "role": "assistant", "content": "Done."},
        {"type": "result", "status": "success", "stats": USAGE},
    ],
}


@pytest.mark.parametrize("engine", STREAMS, ids=lambda kind: kind.__name__)
@given(data=st.data(), code=st.sampled_from([0, 0, 1, -9]))
def test_a_stream_is_an_answer_only_if_it_ends_well(engine, data, code):
    text = "\n".join(map(json.dumps, data.draw(damaged(STREAMS[engine]))))
    text = text[: data.draw(st.none() | st.integers(0, len(text)))]
    transcript = engine(Request("direct", "", Path("/shop"), None, None, str, str))
    for line in text.split("\n"):
        transcript.take(line)
    try:
        answer = transcript.answer(Finished(code, "", ""))
    except EngineError as error:
        assert str(error)
    else:
        assert code == 0 and f'"type": "{STREAMS[engine][-1]["type"]}"' in text
        assert isinstance(answer.text, str) and isinstance(answer.tokens_in, int)


SPLIT = {
    "requirement": "Export orders",
    "Issues": [
        {"id": "1.1", "title": "A", "scope": {"must": ["api/"], "must_not": "ui/"}},
        {"id": 2, "title": "B", "body": "b", "depends_on": ["1.1"]},
    ],
}
YAML = soup(
    "issues:", "requirement: ", "- ", "id: ", "&a ", "*a", "<<: ", "!!int ", "? ", "[", "{", "'", "---", "="
)


@given(damaged(SPLIT).map(json.dumps) | damaged(SPLIT).map(yaml.safe_dump) | YAML)
def test_a_decomposition_without_flaws_can_be_built(text):
    with or_refused():
        flaws = split.document(text, "split", "split").flaws
        assert all(0 < flaw.span.start <= text.count("\n") + 1 for flaw in flaws)
        if not flaws:
            read = split.parse(text, "split")
            assert sum(map(len, read.waves())) == len(read.issues)
            assert split.parse(read.as_yaml(), "split.yaml") == read


@given(
    soup("```", "text", "    ", "> ", "- ", "a.py:3", "line 4", "def f(", "x: int)", "\u2028", "\f", "~~~")
)
def test_the_flaws_of_a_plan_are_on_its_lines(text):
    text = text.replace("\r\n", "\n")
    assert all(0 < flaw.span.start <= flaw.span[-1] <= text.count("\n") + 1 for flaw in plans.flaws(text))


@given(
    st.tuples(st.just("a.json"), damaged({"rebuttals": [{"id": "cr-1", "concern": "x"}]}).map(json.dumps))
    | st.tuples(st.sampled_from(["a.md", "a.yaml"]), soup("## ", "CR-", "1", "٣", ": ", "- id: ", "x") | YAML)
)
def test_a_file_of_rebuttals_gives_text_by_id(folder, file):
    (path := folder / file[0]).write_text(file[1])
    with or_refused():
        answers = rebuttals.read(path)
        assert answers and all(isinstance(text, str) for pair in answers.items() for text in pair)
