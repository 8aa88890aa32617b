import pytest

from reviewbot.analysis.static import list_rules, run_examples
from reviewbot.analysis.static.catalog import Catalog
from reviewbot.core.errors import ReviewbotError
from reviewbot.storage.library import Library
from tests.analysis.static.changes import review

RULE = """id: no-print
language: Python
severity: error
message: Do not print $$$WHAT
note: Use the logger.
rule: {pattern: print($$$WHAT)}
fix: log($$$WHAT)
"""
CODE = {"app/a.py": "print(1, 2)\n"}


def test_plain_ast_grep_keys_are_enough():
    [finding] = review({}, CODE, rules={"rules/team/print.yml": RULE}).findings
    assert (finding.title, finding.problem) == ("Do not print 1, 2", "Use the logger.")
    assert (finding.severity, finding.certain) == ("major", True)
    assert "print(1, 2)" in finding.reproduction


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ("files: ['./app/**/*.{py,pyi}']", ["no-print app/a.py:1!"]),
        ("files: lib/**", []),
        ("files: ./a.py", []),
        ("ignores: ['app/*']", []),
        ("certain: false", ["no-print app/a.py:1"]),
        ("doubt: {regex: '2'}", ["no-print app/a.py:1"]),
        ("constraints: {}", ["no-print app/a.py:1!"]),
    ],
)
def test_a_rules_optional_keys_take_effect(found, extra, expected):
    assert found({}, CODE, rules={"rules/a.yaml": RULE + extra}) == expected


def test_a_built_in_rule_can_be_replaced_adjusted_or_disabled(found):
    code = {"a.py": "print(missing)\n"}
    replaced = RULE.replace("no-print", "py-undefined-name")
    assert [f.title for f in review({}, code, rules={"rules/a.yml": replaced}).findings] == [
        "Do not print missing"
    ]
    softened = review({}, code, rules={"rules/a.yml": "id: py-undefined-name\nseverity: warning"})
    assert [f.severity for f in softened.findings] == ["minor"]
    assert found({}, code, rules={"rules/a.yml": "id: py-undefined-name\nseverity: off"}) == []
    assert found({}, code, rules={"rules/a.yml": "id: py-undefined-name\nignores: [a.py]"}) == []


def test_other_files_in_the_folder_are_not_static_rules():
    others = {"rules/focus.yaml": "a: 1", "rules/domains.yaml": "a: 1", "rules/a.md": "# A"}
    assert list_rules(Library(others)) == list_rules(Library())


@pytest.mark.parametrize(
    ("before", "after", "problem"),
    [
        ("Python", "sql", "'sql' is not supported"),
        ("language: Python\n", "", "needs a `language`"),
        ("error", "fatal", "'fatal' is not supported"),
        ("message", "mesage", "did you mean 'message'?"),
        ("{pattern: print($$$WHAT)}", "{patern: a}", "unknown field `patern`"),
        ("{pattern: print($$$WHAT)}", "{kind: nope}", "Kind `nope` is invalid"),
        ("{pattern: print($$$WHAT)}", "{kind: call, regex: '('}", "unclosed group"),
        ("{pattern: print($$$WHAT)}", "{kind: call, matches: nope}", "`matches: nope`"),
        ("{pattern: print($$$WHAT)}", "&a {kind: call, has: *a}", "refers to itself"),
        ("{pattern: print($$$WHAT)}", "print", "rule: Input should be"),
        ("rule: {pattern: print($$$WHAT)}\n", "", "has no `rule`"),
        ("fix:", "files: ['[z-a].py']\nfix:", "not a gitignore pattern"),
        ("fix:", "---\nid: no-print\nfix:", "already has a rule with this id"),
    ],
)
def test_a_bad_rule_is_named_with_its_file(before, after, problem):
    with pytest.raises(ReviewbotError) as raised:
        review({}, {"a.go": "package a\n"}, rules={"rules/a.yml": RULE.replace(before, after)})
    assert str(raised.value).startswith(".harness/rules/a.yml, rule no-print: ")
    assert problem in str(raised.value) and "backtrace" not in str(raised.value) and raised.value.hint


def test_a_projects_rule_is_listed_and_its_examples_are_run():
    library = Library({"rules/a.yml": RULE + "invalid: [print(1), log(1)]\nvalid: [log(2), print(2)]"})
    rule = list_rules(library)[-1]
    assert (rule.id, rule.language, rule.origin, rule.examples) == (
        "no-print",
        "python",
        ".harness/rules/a.yml",
        4,
    )
    assert [(failure.example, failure.problem) for failure in run_examples(library)] == [
        ("log(1)", "must match, but does not"),
        ("print(2)", "must not match, but does"),
    ]


def test_the_command_uses_the_base_commits_rules(project):
    project.change({".harness/rules/print.yml": RULE}, CODE | {".harness/rules/print.yml": None})
    result = project.review("--engine", "rules")
    assert (result.code, [finding["rule"] for finding in result.json["findings"]]) == (1, ["no-print"])


def test_a_long_line_does_not_hide_a_projects_rule(found):
    code = {"a.py": f"print(1)  # {'x' * 2000}\n"}
    assert found({}, code, rules={"rules/a.yml": RULE}) == ["no-print a.py:1!"]


def test_an_override_keeps_the_other_korean_texts():
    rules = {"rules/a.yml": "id: py-undefined-name\nko: {remedy: 고치세요}"}
    plain, changed = (
        review({}, {"a.py": "f()\n"}, rules=given, language="ko").findings[0] for given in ({}, rules)
    )
    assert (changed.title, changed.recommendation) == (plain.title, "고치세요")


def test_a_key_that_the_rule_cannot_use_is_refused():
    with pytest.raises(ReviewbotError, match="`doubt` works only for ast-grep rules"):
        list_rules(Library({"rules/a.yml": "id: py-undefined-name\ndoubt: {regex: a}"}))


def test_examples_that_cannot_be_run_do_not_pass(monkeypatch):
    rules = Catalog(Library({"rules/a.yml": "id: conflict-markers\ninvalid: [a]"})).rules()
    monkeypatch.setattr(Catalog, "rules", lambda self: rules[-1:])
    [failure] = run_examples(Library())
    assert failure.problem.startswith("cannot be run")
