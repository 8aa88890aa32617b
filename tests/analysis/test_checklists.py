import pytest
from hypothesis import given
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec

from reviewbot.analysis import checklists
from reviewbot.analysis.patterns import matches
from reviewbot.core.errors import ReviewbotError
from reviewbot.storage.library import Library
from tests.analysis.sources import source


def names(path, text="", project=None):
    return {checklist.name for checklist in checklists.for_file(source(path, text), Library(project))}


def test_built_in_checklists_are_short_targeted_and_say_what_not_to_flag():
    built_in = checklists.load(Library())
    assert len(set(built_in)) == len(Library().names("rules/checklists"))
    for checklist in built_in:
        assert checklist.paths and len(checklist.text.encode()) < 1150, checklist.name
        assert checklist.text.splitlines()[-1].startswith("Do not flag: "), checklist.name


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("A.PY", "djangoish = 1", "python"),
        ("a/tasks.py", "from django.db import x\nsend.delay(1)", "python django celery"),
        ("a/migrations/0001.py", "from django.db import migrations", "python django-migrations"),
        ("a.ts", "// we react to the next event", "javascript typescript"),
        ("a.jsx", 'import x from "react"\nimport y from "next/link"', "javascript react nextjs"),
        ("a.js", "require('@nestjs/common')", "javascript node-server"),
        ("a.cc", "", "c cpp"),
        ("app/models/a.rb", "", "ruby rails"),
        (".github/workflows/ci.yml", "", "github-workflows"),
        ("deploy/Dockerfile.prod", "", "docker"),
        ("a.yaml", "apiVersion: v1", "kubernetes"),
        ("a.yaml", "a: 1", ""),
        ("README.md", "django", ""),
    ],
)
def test_a_file_gets_only_the_checklists_that_match_it(path, text, expected):
    assert names(path, text) == set(expected.split())


def test_a_deleted_file_is_judged_by_its_old_text():
    found = checklists.for_file(source("a.py", None, "import celery"), Library())
    assert {checklist.name for checklist in found} == {"python", "celery"}


def test_a_project_can_add_replace_and_turn_off_checklists():
    project = {
        "rules/house.md": "Amounts are in cents.",
        "rules/team/api.MD": "\ufeff---\r\npaths: api/\r\ncontains: route\r\n---\r\nVersion every route.\r\n",
        "rules/checklists/python.md": "",
        "rules/checklists/go.md": "---\npaths: ['*.go']\n---\nOurs.",
        "rules/lenses/direct.md": "A lens.",
        "rules/severity.md": "A guide.",
        "rules/own.yaml": "id: a",
        "templates/a.md": "A template.",
    }
    assert names("api/a.py", "route", project) == {"house", "team/api"}
    assert names("b.py", "route", project) == {"house"}
    (go,) = (checklist for checklist in checklists.load(Library(project)) if checklist.name == "go")
    assert (go.text, go.origin, go.paths) == ("Ours.", ".harness/rules/checklists/go.md", ("*.go",))


@pytest.mark.parametrize(
    ("front", "message"),
    [
        ("paths: *.py\n---", "not valid YAML.*line 2"),
        ("path: a\n---", "did you mean 'paths'"),
        ("paths: 3\n---", "paths: .*list"),
        ("paths: '*.{js,ts}'\n---", "no braces"),
        ("paths: ./src\n---", "write '/src'"),
        ("paths: '!'\n---", "not a gitignore pattern"),
        ("just words\n---", "has no keys"),
        ("paths: a", "no closing"),
    ],
)
def test_bad_front_matter_is_named_with_its_problem(front, message):
    with pytest.raises(ReviewbotError, match=rf"\.harness/rules/a\.md.*{message}"):
        checklists.load(Library({"rules/a.md": f"---\n{front}\nText."}))


@given(
    st.lists(st.from_regex(r"!?/?(a|b|\*|\?|\[ab\]|\*\*)(\.c|/a|/\*|b)?/?", fullmatch=True), max_size=1),
    st.from_regex(r"([ab]{1,2}/){0,2}[ab]{1,2}(\.c)?", fullmatch=True),
)
def test_patterns_match_as_pathspec_does(patterns, path):
    assert matches(patterns, path.upper()) == GitIgnoreSpec.from_lines(patterns).match_file(path)
