import json

import pytest
from ast_grep_py import SgRoot

from reviewbot.analysis.languages import language_of
from reviewbot.core.errors import ReviewbotError
from reviewbot.evaluation.cases import read_jsonl
from reviewbot.evaluation.seeded import built_in, read_seeded

LABEL = {"path": "a.py", "start_line": 3, "text": "Wrong."}
ROW = {"id": "a", "repo": "acme/shop", "base_sha": "a" * 40, "head_sha": "B" * 40, "defects": [LABEL]}
SEEDED = """\
defects:
  - {path: a.py, quote: check(), text: The check is gone.}
other_valid:
  - {path: a.py, quote: "two()\\nthree()", text: Slow.}
changed:
  a.py: |2
     one()
    -check()

    +two()
     three()
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_however_it_was_saved(tmp_path, encoding):
    other = ROW | {"id": "b", "url": "https://example.com/git/Acme/Shop/pull/7", "rejected": [LABEL]}
    (path := tmp_path / "a.jsonl").write_bytes(
        f"{json.dumps(ROW)}\r\n\r\n{json.dumps(other)}".encode(encoding)
    )

    first, second = read_jsonl(path)

    assert (first.source.remote, first.source.head) == ("https://github.com/acme/shop", "b" * 40)
    assert second.source.remote == "https://example.com/git/Acme/Shop"
    assert [(label.id, label.kind, label.place) for label in second.labels] == [
        ("D1", "defect", "a.py:3"),
        ("R1", "rejected", "a.py:3"),
    ]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("{", "not valid JSON"),
        ([], "valid dictionary"),
        (ROW, "an earlier case has the id 'a'"),
        (ROW | {"defects": None, "rejected": [LABEL]}, "defects is missing"),
        (ROW | {"golden": [LABEL]}, "cannot be mixed"),
        (ROW | {"head_sha": "main"}, "head_sha"),
        (ROW | {"repo": "acme/../.."}, "repo"),
        (ROW | {"defects": [LABEL | {"end_line": 1}]}, "defects.0: end_line is before"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, problem):
    (path := tmp_path / "a.jsonl").write_text(
        f"{json.dumps(ROW)}\n{line if line == '{' else json.dumps(line)}"
    )
    with pytest.raises(ReviewbotError, match=f"line 2: .*{problem}") as caught:
        read_jsonl(path)
    assert caught.value.hint


def test_a_seeded_case_has_two_versions_and_finds_its_quotes(tmp_path):
    (tmp_path / "guard.yaml").write_text(SEEDED)

    [case] = read_seeded(tmp_path)

    assert case.source.base == {"a.py": "one()\ncheck()\n\nthree()\n"}
    assert case.source.head == {"a.py": "one()\n\ntwo()\nthree()\n"}
    assert [(label.side, label.place) for label in case.labels] == [("left", "a.py:2"), ("right", "a.py:3-4")]


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("quote: check()", "quote: ()", "3 times"),
        ("quote: check()", "quote: four()", "0 times"),
        ("     one()", "    one()", "a.py, line 1 has no marker"),
        ("changed:", "chagned:", "did you mean 'changed'"),
        ("changed:", "unchanged:", "changes nothing"),
        ("  a.py: |2", "  ../a.py: |2", "not a path"),
        ("defects:", "defects: [", "not valid YAML.*line"),
    ],
)
def test_a_bad_seeded_case_is_explained(tmp_path, old, new, problem):
    (path := tmp_path / "guard.yaml").write_text(SEEDED.replace(old, new))
    with pytest.raises(ReviewbotError, match=f"guard.yaml.*{problem}"):
        read_seeded(path)


def test_the_built_in_suite_is_sound():
    cases = built_in().cases

    assert len(cases) >= 33 and sum(not case.labels for case in cases) * 3 == len(cases)
    for case in cases:
        base, head = case.source.base, case.source.head
        assert all(base.get(label.path) != head[label.path] for label in case.labels), case.id
        for path, text in (*base.items(), *head.items()):
            if language := language_of(path):
                assert not SgRoot(text, language).root().find(kind="ERROR"), (case.id, path)
