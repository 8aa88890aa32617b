# ruff: noqa: E501
import re

import pytest

from reviewbot.analysis.static import list_rules, run_examples
from reviewbot.analysis.static.built_in import FOLDERS
from reviewbot.analysis.static.catalog import Catalog
from reviewbot.analysis.static.project_rules import RuleDocument
from reviewbot.analysis.static.rule import PLACEHOLDER
from reviewbot.core.findings import Severity
from reviewbot.storage.library import Library
from tests.analysis.static.changes import review

RULES = Catalog(Library()).rules()
PATHS = {
    "python": "app/migrations/a.py",
    "javascript": "app/a.js",
    "go": "app/a.go",
    "java": "app/A.java",
    "yaml": ".github/workflows/a.yml",
}
HANGUL = re.compile("[가-힣]")


def test_every_example_behaves():
    assert run_examples(Library()) == []


def test_the_list_names_each_rule_once():
    listed = list_rules(Library())
    assert len({rule.id for rule in listed}) == len(listed)
    assert sum(bool(rule.matcher) for rule in RULES) >= 80
    assert all(rule.severity.at_least(Severity.MAJOR) for rule in listed if rule.certain)


def test_rules_are_complete_and_their_heads_are_read_rightly():
    catalog = Catalog(Library())
    for entry in (entry for languages in FOLDERS.values() for entry in catalog.entries(languages[0])):
        document = dict(entry.rule.document)
        assert (document.get("needs", []), document.pop("ruff", [])) == ([*entry.needs], [*entry.ruff])
        RuleDocument.model_validate(document)
        assert {"message", "note", "scenario", "remedy"} <= document.keys() & document["ko"].keys(), entry.id
        assert bool(entry.needs) == bool(entry.rule.matcher), entry.id
        assert not (entry.needs or entry.ruff) or (document["invalid"] and document["valid"]), entry.id


@pytest.mark.parametrize("language", ["en", "ko"])
def test_each_rule_reports_its_example_in_full_words(language):
    cases = {
        PATHS[rule.languages[0]].replace("/a.", f"/{number}.").replace("/A.", f"/{number}."): rule
        for number, rule in enumerate(RULES)
        if "invalid" in rule.document
    }
    cases = {
        path if rule.covers(path) else path.replace("migrations/", ""): rule for path, rule in cases.items()
    }
    files = {path: rule.document["invalid"][0] for path, rule in cases.items()}
    findings = {(f.file, f.rule): f for f in review({}, files, language=language).findings}
    assert [rule.id for path, rule in cases.items() if (path, rule.id) not in findings] == []
    for path, rule in cases.items():
        f = findings[path, rule.id]
        assert f.quote == "\n".join(files[path].split("\n")[f.span.start - 1 : f.span.stop - 1])
        for text in (
            f.title,
            f.problem,
            f.impact,
            f.reproduction,
            f.verification,
            f.recommendation,
            f.reasoning,
        ):
            assert bool(HANGUL.search(text)) == (language == "ko"), (rule.id, text)
            assert not PLACEHOLDER.search(text), (rule.id, text)


@pytest.mark.parametrize(
    ("path", "code", "expected"),
    [
        ("app.py", "import requests\nrequests.get('u', timeout=1, verify=False)", "py-tls-unverified app.py:2!"),
        ("examples/a.py", "import requests\nrequests.get('u', timeout=1, verify=False)", "py-tls-unverified examples/a.py:2"),
        ("tests/a.py", "import requests\nrequests.get('u', verify=False)", None),
        ("a.py", "def f(c, name):\n    c.execute(f\"SELECT * FROM t WHERE n = '{name}'\")", "py-sql-built-from-values a.py:2!"),
        ("a.py", "def f(c, name: str):\n    c.execute(\"SELECT * FROM t WHERE n = '%s'\" % name)", "py-sql-built-from-values a.py:2!"),
        ("a.py", "def f(c, n: int):\n    c.execute(f\"SELECT * FROM t WHERE n = '{n}'\")", "py-sql-built-from-values a.py:2"),
        ("a.py", "def f(c, request):\n    c.execute(f\"SELECT * FROM t WHERE n = '{request.GET['n']}'\")", "py-sql-injection a.py:2!"),
        ("a.tsx", "const a = new Agent({ rejectUnauthorized: false })", "js-tls-unverified a.tsx:1!"),
        ("a.test.ts", "const a = new Agent({ rejectUnauthorized: false })", None),
        ("a.go", 'func f() { exec.Command("sh", "-c", "ls "+r.FormValue("d")) }', "go-command-injection a.go:1!"),
        ("a.go", 'func f() { exec.Command("sh", "-c", "ls "+folder) }', "go-command-injection a.go:1"),
        ("src/main/java/com/example/A.java", 'class A { boolean b = s == "a"; }', "java-string-identity src/main/java/com/example/A.java:1!"),
        ("config.yml", "if: ${{ a }} && b", None),
    ],
)  # fmt: skip
def test_a_match_blocks_alone_only_where_it_is_certain(found, path, code, expected):
    assert found({}, {path: code}) == ([expected] if expected else [])


@pytest.mark.parametrize("name", ["workflows/test.yml", "workflows/unit-tests.yml", "actions/e2e/action.yml"])
def test_a_workflow_that_runs_tests_is_no_test(found, name):
    [rule] = (rule for rule in RULES if rule.id == "actions-script-injection")
    [finding] = found({}, {f".github/{name}": rule.document["invalid"][0]})
    assert finding.startswith(rule.id) and finding.endswith("!")
