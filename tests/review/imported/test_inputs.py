import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Finding
from reviewbot.core.settings import ProjectSettings
from reviewbot.masking.masker import Masker
from reviewbot.output.sarif import log
from reviewbot.review.imported import inputs
from reviewbot.review.result.calibrate import blocks, calibrate
from reviewbot.review.state.report_reader import load_report
from tests.output import samples
from tests.support.engine import finding
from tests.support.secrets import GITHUB


class NoSecrets:
    known = frozenset()

    def mask(self, text, path=""):
        return text


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")

    def run(content, **others):
        files = {"tool.json": content} | others
        for name, value in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(value if isinstance(value, bytes) else json.dumps(value).encode())
        return inputs.read([folder / name for name in files], NoSecrets(), Path("/home/me/shop"))

    return run


def sources(given):
    return [found.sources[0] for found in given.findings]


def blocking(given, **settings):
    calibrated = (calibrate(found, existed_at_base=True) for found in given.findings)
    return [blocks(found, ProjectSettings(**settings)) for found in calibrated]


def sarif(*results, **run):
    return {"version": "2.1.0", "runs": [{"results": list(results), **run}]}


def test_files_as_people_save_them_read_the_same(read):
    text = json.dumps(
        {"findings": [{"title": "Café crashes", "severity": "major"}]}, indent=1, ensure_ascii=False
    )
    clean = read(text.encode()).findings
    assert [one.title for one in clean] == ["Café crashes"]
    for data in (
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.encode("utf-16"),
        f"Here is my review:\n\n```json\n{text}\n```\n".encode(),
        [{"Title": " Café crashes ", "SEVERITY": "High", "file": None, "unknown": 1}],
    ):
        assert read(data).findings == clean


def test_every_finding_has_a_source_of_its_own(read):
    given = read([{"title": "t", "id": name} for name in ("x", None, 7, "X", 2, "x", "")])
    assert sources(given) == ["tool:x", "tool:2", "tool:7", "tool:X#2", "tool:2#2", "tool:x#3", "tool:7#2"]
    assert len(given.warnings) == 4


def test_clashing_stems_get_longer_names(read, tmp_path):
    one = [{"title": "t"}]
    given = read(one, **{"tool.sarif": one, "a/review.json": one, "b/review.json": one, "c.json": one})
    assert sources(given) == ["tool.json:1", "tool.sarif:1", "a/review:1", "b/review:1", "c:1"]
    assert len(given.notes) == 4
    with pytest.raises(ReviewbotError, match="given twice"):
        inputs.read([tmp_path / "a.json", tmp_path / "x/../a.json"], NoSecrets(), tmp_path)


def test_other_tools_keys_and_paths_are_understood_and_their_verdicts_are_not_taken(read):
    item = {"title": "t", "path": ".\\src\\a.py", "line": 3, "body": "b", "severity": "P0"}
    given = read([item | {"judgement": "confirmed", "blocking": True, "sources": ["DR-001"]}])
    [found] = given.findings
    assert (found.place, found.problem, found.judgement, found.blocking) == ("src/a.py:3", "b", None, False)
    assert given.warnings == ["tool:1 has the unknown severity 'p0', so it is minor"]


def test_an_unconfirmed_static_finding_does_not_become_a_blocker(read):
    item = {"title": "t", "file": "a.py", "agents": ["rules"], "rule": "r", "reproduction": "Stock text."}
    given = read([item, item | {"certain": True}, item | {"judgement": "confirmed"}])
    assert blocking(given, block_on="minor") == [False, True, True]
    again = read([found.model_dump(mode="json") for found in given.findings])
    assert blocking(again, block_on="minor") == [False, True, True]


def test_a_file_named_rules_is_a_reviewer_like_any_other(read):
    assert blocking(read([], **{"rules.json": [finding()]})) == [True]


def test_secrets_in_our_own_sarif_still_block_and_keep_their_identity(read):
    leak = Finding(**finding(rule="secret:file", agents=["rules"], anchored=True, blocking=True))
    given = read(log(samples.report([leak.model_copy(update={"fingerprint": name}) for name in "ab"])))
    assert [found.fingerprint for found in given.findings] == ["a", "b"]
    assert blocking(given) == blocking(given, strict=True) == [True, True]


def test_secrets_without_a_fingerprint_each_get_one(read):
    given = read([finding(rule="secret:key", lines=line) for line in "12"])
    assert len({found.fingerprint for found in given.findings} - {""}) == 2


def test_nothing_is_quoted_from_a_secret_file(read):
    fix = {"before": "horse"}
    given = read([finding(file=".env", quote="horse", recommendation_code=fix)])
    assert "horse" not in given.findings[0].model_dump_json()


def test_a_title_is_masked_before_it_is_cut(scanner, tmp_path):
    (path := tmp_path / "a.sarif").write_text(json.dumps(sarif({"message": {"text": "x " * 91 + GITHUB}})))
    assert GITHUB[:12] not in inputs.read([path], Masker(scanner, {}), tmp_path).findings[0].title


@pytest.mark.parametrize(
    ("result", "severity"),
    [({"ruleId": "CA1/md5", "ruleIndex": 0}, "major"), ({"ruleId": "CA1", "kind": "informational"}, "nit")],
)
def test_a_rules_level_holds_for_its_sub_rules_and_only_for_failures(read, result, severity):
    tool = {"driver": {"rules": [{"id": "CA1", "defaultConfiguration": {"level": "error"}}]}}
    assert read(sarif(result | {"message": {"text": "t"}}, tool=tool)).findings[0].severity == severity


def test_a_stored_review_of_the_older_kind_can_be_incomplete(tmp_path):
    (path := tmp_path / "a.json").write_text('{"findings": [], "incomplete": ["direct failed."]}')
    assert load_report(path).verdict == "incomplete"


def test_a_stored_review_of_a_newer_format_is_refused(tmp_path):
    (path := tmp_path / "a.json").write_text('{"findings": [], "format_version": 2}')
    with pytest.raises(ReviewbotError, match="newer"):
        load_report(path)


def test_sarif_may_give_everything_by_reference(read):
    rule = {
        "id": "taint",
        "messageStrings": {"flow": {"text": "{0} reaches [the query](1) in a\\[0\\].\nIt is not {{1}}."}},
        "defaultConfiguration": {"level": "error"},
    }
    place = {"artifactLocation": {"index": 0}, "region": {"startLine": 3, "endLine": 5}}
    result = {
        "ruleIndex": 0,
        "message": {"id": "flow", "arguments": ["name"]},
        "locations": [{"physicalLocation": place}],
    }
    artifacts = [{"location": {"uri": "file:///home/me/shop/my%20app/a.py"}}]
    [found] = read(sarif(result, tool={"driver": {"rules": [rule]}}, artifacts=artifacts)).findings
    assert (found.title, found.problem) == ("name reaches the query in a[0].", "It is not {1}.")
    assert (found.place, found.rule, found.severity) == ("my app/a.py:3-5", "taint", "major")


def test_sarif_results_that_their_tool_withdrew_are_marked(read):
    kinds = [{"kind": "pass"}, {"baselineState": "absent"}, {"suppressions": [{"kind": "inSource"}]}]
    kinds += [{"suppressions": [{"status": "rejected"}]}, {"suppressions": []}]
    given = read(sarif(*({"message": {"text": "t"}} | kind for kind in kinds)))
    assert [bool(found.dismissal) for found in given.findings] == [True, True, True, False, False]


@pytest.mark.parametrize(
    "content",
    [
        sarif(invocations=[{"executionSuccessful": False}]),
        {"runs": [{"tool": {}}]},
        {"runs": []},
        {"findings": [], "unreviewed": ["a.py"]},
        {"findings": [], "verdict": "incomplete"},
        {"findings": [], "verdict": "blocked", "incomplete": ["direct failed."]},
    ],
)
def test_unfinished_work_is_not_taken_as_clean(read, content):
    [reason] = read(content).incomplete
    assert "tool.json is incomplete" in reason


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b" \n", "is empty"),
        (b'Reply:\n```json\n[\n{"title": "t",}]\n```', "line 4"),
        (b"[" * 100_000, "nested too deeply"),
        ({"results": []}, 'neither "findings" nor'),
        ({"findings": None}, "findings: Field required"),
        ([{"title": "t"}, {"problem": "p"}], "finding 2 has no title"),
        (["t"], "finding 1 is not an object"),
        ({"format_version": 2, "findings": []}, "newer reviewbot"),
        ({"version": "1.0.0", "runs": []}, "SARIF 1.0.0"),
        (sarif({"message": {"text": "t"}}, {}), "runs.0.results.1.message"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_file_is_named_with_the_place_and_a_remedy(read, content, message):
    with pytest.raises(ReviewbotError, match=r"tool\.json") as raised:
        read(content)
    assert message in str(raised.value) and raised.value.hint


_KEYS = st.sampled_from(
    ["id", "file", "lines", "severity", "snippet", "dismissal", "message", "text", "side"]
)
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEYS, inner, max_size=3),
    max_leaves=5,
)


@given(st.dictionaries(_KEYS, _JSON, max_size=5))
def test_a_title_is_enough_whatever_else_a_finding_holds(read, item):
    assert [found.title for found in read([item | {"title": "t"}]).findings] == ["t"]
    with suppress(ReviewbotError):
        assert len(read(sarif(item)).findings) == 1
