RULE = """\
id: no-print
language: python
severity: major
message: Use the logger
rule: {pattern: print($X)}
invalid: ["print(1)"]
valid: ["log(1)"]
"""
BARE = "id: no-exit\nlanguage: python\nrule: {pattern: exit($X)}\n"


def test_list_shows_built_in_and_uncommitted_rules(project):
    checklist = "---\npaths: [api/**]\n---\nCheck the tenant.\n"
    project.write({".harness/rules/own.yaml": RULE, ".harness/rules/api.md": checklist})
    listed = project.run("rules", "list", "--format", "json").json
    assert len(listed["rules"]) > 80
    assert (listed["rules"][-1]["id"], listed["rules"][-1]["examples"]) == ("no-print", 2)
    assert listed["checklists"][-1]["paths"] == ["api/**"]
    text = project.run("rules", "list").out
    assert "[.harness/rules/own.yaml] Use the logger" in text and "[.harness/rules/api.md] api/**" in text


def test_the_exit_code_tells_passing_failing_and_unreadable_rules_apart(project):
    outside = project.run("rules", "test", "--format", "json", cwd=project.home)
    assert (outside.code, outside.json["failures"]) == (0, [])

    project.write({".harness/rules/own.yaml": f"{RULE.replace('log(1)', 'print(2)')}---\n{BARE}"})
    failed = project.run("rules", "test")
    assert failed.code == 1 and "no-print (.harness/rules/own.yaml): must not match" in failed.out
    assert "  | print(2)" in failed.out and "examples: no-exit" in failed.out

    project.write({".harness/rules/own.yaml": RULE.replace("python", "pyton")})
    broken = project.run("rules", "test")
    assert broken.code == 2 and "did you mean 'python'" in broken.err
