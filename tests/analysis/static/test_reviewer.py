# ruff: noqa: E501
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewbot.analysis.static.introduced import old_line
from reviewbot.core.findings import Severity
from reviewbot.core.text import MASK
from tests.analysis.sources import source
from tests.analysis.static.changes import review

BAD = "if (total === NaN) fail();\n"
FILLER = "".join(f"step{n}();\n" for n in range(5))


@pytest.mark.parametrize(
    "new",
    [
        "start();\n" + BAD + FILLER,
        FILLER + BAD,
        "function f() {\n    " + BAD + "}\n" + FILLER,
        "if (\n  total === NaN\n) stop();\n" + FILLER,
    ],
)
def test_what_was_kept_moved_or_reformatted_is_not_new(found, new):
    assert found({"a.js": BAD + FILLER}, {"a.js": new}) == []


def test_code_that_moved_to_another_file_is_not_new_but_a_copy_is(found):
    assert found({"a.js": BAD + FILLER}, {"a.js": FILLER, "b.js": BAD}) == []
    assert found({"a.js": BAD}, {"a.js": BAD + FILLER + BAD}) == ["js-nan-comparison a.js:7!"]
    assert found({"a.js": BAD}, {"a.js": BAD + FILLER, "b.js": BAD}) == ["js-nan-comparison b.js:1!"]


def test_a_removal_can_cause_a_finding_on_a_kept_line(found):
    call = "import requests\nrequests.get(\n    'u',\n    timeout=3,\n)\n"
    without = call.replace("    timeout=3,\n", "")
    assert found({"a.py": call}, {"a.py": without}) == ["py-request-without-timeout a.py:2-4"]
    [finding] = review({"a.py": "import os\nos.sep\nos.name\n"}, {"a.py": "os.sep\nos.name\n"}).findings
    assert (finding.rule, finding.lines, finding.certain) == ("py-undefined-name", "1", True)
    assert "a.py:2" in finding.problem


@given(*[st.lists(st.sampled_from("abcd"), max_size=12)] * 2)
def test_kept_lines_map_to_their_old_place(old, new):
    file = source("a.py", "\n".join(new), "\n".join(old))
    kept = {line: was for line in range(1, len(new) + 1) if (was := old_line(file, line))}
    assert [old[was - 1] for was in kept.values()] == [new[line - 1] for line in kept]
    assert set(kept.values()) == set(range(1, len(old) + 1)) - file.change.removed


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from(["x", "(", ")", "\n", "\r", "\f", "é😀", "'", " ", "def f():", "# noqa", "\\"]))
)
def test_any_text_gives_findings_on_real_lines(pieces):
    text = "".join(pieces)
    result = review({"a.py": "x = 1\n"}, {"a.py": text})
    assert result.failures == []
    assert all(
        f.quote == "\n".join(text.split("\n")[f.span.start - 1 : f.span.stop - 1]) for f in result.findings
    )


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", "type Pair[T] = tuple[T, T]\ntext = t'{Pair}'\n"),
        ("a.py", "try:\n    pass\nexcept KeyError, OSError:\n    pass\n"),
        ("a.pyi", "def f(x: Later) -> None: ...\nclass Later: ...\n"),
        ("a.py", "from helpers import *\nrun()\n"),
        ("a.py", "{% if cli %}\nimport click\n{% endif %}\n"),
        ("{{cookiecutter.name}}/a.py", "import {{ name }}\n"),
        ("tests/data/broken.py", "def (:\n"),
        ("a.py", "# %%\n%matplotlib inline\n"),
        ("a.py", "# %%\ndisplay(spark)\nget_ipython()\n"),
        ("tests/test_a.py", "import pytest\nwith pytest.raises(NameError):\n    print(missing)\n"),
        ("a.py", f"key = {MASK}\nusers = {{'{MASK}': 1, '{MASK}': 2}}\nurl = 'a:{MASK}@%s' % ('b', 'c')\n"),
        ("a.py", "text = f'{\"# noqa\" if print else 1}'\nrun = 1\rprint(run)\n"),
    ],
)  # fmt: skip
def test_unusual_python_is_not_a_defect(found, path, code):
    assert found({}, {path: code}) == []


def test_a_file_that_never_parsed_is_left_alone_and_a_new_syntax_error_is_one_finding(found):
    assert found({"a.py": "print 'a'\n"}, {"a.py": "print 'a'\nprint 'b'\n"}) == []
    assert found({"a.py": "x = 1\n"}, {"a.py": "x = 1\ndef f(:\nprint 'b'\n"}) == ["py-syntax-error a.py:2!"]


def test_a_name_that_something_else_provides_is_not_certainly_undefined(found):
    assert found({"boot.py": "import builtins\nbuiltins.log = print\n"}, {"a.py": "log(1)\n"}) == []
    assert found({"a.py": "env.a()\n"}, {"a.py": "env.a()\nenv.b()\nother()\n"}) == [
        "py-undefined-name a.py:3"
    ]
    assert found({}, {"a.py": "def f(x: 'Later'): pass\n"}) == ["py-undefined-name a.py:1"]


def test_committed_conflict_markers_are_reported(found):
    conflict = "<<<<<<< HEAD\na = 1\n=======\na = 2\n>>>>>>> other\n"
    assert found({}, {"a.json": conflict, "a.md": conflict}) == [
        "conflict-markers a.json:1-5!",
        "conflict-markers a.md:1-5",
    ]
    assert len(found({}, {"a.py": conflict})) == 1


def test_an_ignore_that_was_there_before_silences_one_finding():
    comment = "// reviewbot: ignore[js-nan-comparison] shows the pitfall\n"
    result = review({"a.js": comment + "old();\n"}, {"a.js": comment + BAD + BAD})
    assert [(f.lines, reason) for f, reason in result.silenced] == [("2", "shows the pitfall")]
    assert [(f.lines, f.excuse) for f in result.findings] == [("3", None)]


@pytest.mark.parametrize(
    ("code", "excuse"),
    [
        ("missing()  # reviewbot: ignore[py-undefined-name] set by the host\n", "set by the host"),
        ("# reviewbot: ignore[F821]: set by the host\nmissing()\n", "set by the host"),
        ("missing()  # noqa: F821 set by the host\n", "noqa: F821 set by the host"),
        ("# ruff: noqa\nmissing()\n", "ruff: noqa"),
        ("# ruff: disable[F821]\nmissing()\n", "ruff: disable[F821]"),
        ("missing()  # reviewbot: ignore[other] reason\n", None),
        ("missing('reviewbot: ignore[F821] reason')\n", None),
        ("x = 1  # reviewbot: ignore[F821] reason\nmissing()\n", None),
    ],
)
def test_a_comment_that_the_change_adds_does_not_clear_a_blocker(code, excuse):
    result = review({}, {"a.py": code})
    assert [(f.certain, f.excuse) for f in result.findings] == [(True, excuse)]
    assert result.silenced == []


def test_an_added_ignore_clears_only_what_cannot_block():
    change = {
        "a.py": "import requests\nrequests.get('u')  # reviewbot: ignore[py-request-without-timeout] local\n"
    }
    assert [reason for _, reason in review({}, change).silenced] == ["local"]
    assert [f.excuse for f in review({}, change, block_on=Severity.MINOR).findings] == ["local"]


def test_an_ignore_needs_a_reason():
    comment = "/* reviewbot: ignore[js-nan-comparison] */\n"
    [finding] = review({"a.js": comment}, {"a.js": comment + BAD}).findings
    assert finding.excuse is None and "only with a reason" in finding.recommendation


def test_a_noqa_that_was_there_before_is_honoured(found):
    assert found({"a.py": "one()  # noqa: F821\n"}, {"a.py": "two()  # noqa: F821\n"}) == []
    assert found({"a.py": "# ruff: noqa: F821\n"}, {"a.py": "# ruff: noqa: F821\ntwo()\n"}) == []


def test_a_ruff_that_fails_makes_the_review_incomplete(monkeypatch, tmp_path):
    broken = tmp_path / "ruff"
    broken.write_text("#!/bin/sh\necho out of memory >&2\nexit 2\n")
    broken.chmod(0o755)
    monkeypatch.setattr("ruff.find_ruff_bin", lambda: str(broken))
    result = review({}, {"a.py": "x = 1\n", "a.js": BAD})
    assert result.failures == ["ruff could not run: it ended with status 2: out of memory"]
    assert [f.rule for f in result.findings] == ["js-nan-comparison"]


def test_a_file_too_large_to_parse_is_not_passed_in_silence():
    [failure] = review({}, {"a.js": BAD + f"// {'x' * 1000}\n" * 1000}).failures
    assert "a.js is too large" in failure
    assert review({}, {"bundle.js": BAD + "x;" * 500_000}).failures == []


def test_the_command_blocks_on_a_caller_outside_the_diff(project):
    project.change(
        {"billing.py": "def charge(user):\n    pass\n", "app.py": "import billing\r\nbilling.charge(1)\r\n"},
        {"billing.py": "def charge(user, amount):\n    pass\n", "ruff.toml": "[lint]\nselect = ['ALL']\n"},
    )
    result = project.review("--engine", "rules")
    assert result.code == 1
    [finding] = result.json["findings"]
    assert (finding["rule"], finding["file"], finding["lines"]) == ("py-call-no-longer-fits", "app.py", "2")


def test_the_command_sees_deleted_and_renamed_modules(project):
    modules = {
        "shop/__init__.py": "",
        "shop/tax.py": "RATE = 1\n",
        "shop/fees.py": "def fee():\n    return 2\n",
    }
    project.change(
        modules | {"app.py": "from shop.tax import RATE\nfrom shop.fees import fee\n"},
        {"shop/tax.py": None, "shop/fees.py": None, "shop/costs.py": modules["shop/fees.py"]},
    )
    findings = project.review("--engine", "rules").json["findings"]
    assert sorted((f["lines"], f["blocking"]) for f in findings) == [("1", True), ("2", True)]


UNVERIFIED = "import requests\nrequests.get('u', timeout=1, verify=False)\n"


def test_what_a_test_was_allowed_is_new_in_code_that_ships(found):
    old = {"tests/client.py": UNVERIFIED}
    assert found(old, {"tests/client.py": "", "a.py": UNVERIFIED}) == ["py-tls-unverified a.py:2!"]


def test_a_rename_alone_can_put_a_rule_in_force(found):
    def renamed(before, after, text):
        return found({before: text}, {after: text}, renames={after: before})

    assert renamed("tests/client.py", "a.py", UNVERIFIED) == ["py-tls-unverified a.py:2!"]
    assert renamed("b.py", "a.py", UNVERIFIED) == []
    assert renamed("a.js.off", "a.js", BAD) == ["js-nan-comparison a.js:1!"]
    assert renamed("fixtures/a.py", "a.py", "x = '%d %d' % (1,)\n") != []
    assert renamed("fixtures/a.py", "a.py", "print(missing)\n") != []


def test_a_match_that_lost_its_condition_is_reported_for_confirmation(found):
    call = "agent = new https.Agent({ rejectUnauthorized: false });\n"
    assert found({"a.js": f"if (debug) {{\n  {call}}}\n"}, {"a.js": call}) == ["js-tls-unverified a.js:1"]


@pytest.mark.parametrize(
    ("path", "code", "expected"),
    [
        ("a.py", 'if path == "${HOME}"\n    pass\n', "py-syntax-error a.py:1!"),
        ("a.py", f'if key == "{MASK}"\n    pass\n', "py-syntax-error a.py:1"),
        ("a.py", "print(REDACTED_FIELDS)\n", "py-undefined-name a.py:1!"),
        ("a.py", "import typing\nif typing.TYPE_CHECKING: pass\nelse: A = b\n", "py-undefined-name a.py:3!"),
        ("test_a.py", "# It raises.\nprnt(1)\n", "py-undefined-name test_a.py:2!"),
        ("test_a.py", "import pytest\nwith pytest.raises(OSError):\n  opn(1)\n", "py-undefined-name test_a.py:3!"),
        ("a.py", "import builtins\ngetattr(builtins, 'log', 0)\nlog(builtins.log == 1)\n", "py-undefined-name a.py:3!"),
        ("a.py", "x = 1\r\ny = 2\r\nprint(z)\r\n", "py-undefined-name a.py:3!"),
        ("tests/profiles/factories.py", "prnt(1)\n", "py-undefined-name tests/profiles/factories.py:1!"),
        ("_testimonials/a.py", UNVERIFIED, "py-tls-unverified _testimonials/a.py:2!"),
        ("src/abTest/a.py", UNVERIFIED, "py-tls-unverified src/abTest/a.py:2!"),
        ("ab_testing/a.py", UNVERIFIED, "py-tls-unverified ab_testing/a.py:2!"),
    ],
)  # fmt: skip
def test_what_only_resembles_an_excuse_is_none(found, path, code, expected):
    assert found({}, {path: code}) == [expected]


@pytest.mark.parametrize(
    ("path", "old", "mark"),
    [("a.sh", "grep '<<<<<<< ' a\n", "!"), ("a.js", "// `\n", "!"), ("a.json", '"`"\n', "!"), ("a.go", "x := `\n", "")],
)  # fmt: skip
def test_the_text_above_a_conflict_decides_whether_it_is_quoted(found, path, old, mark):
    new = old + "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n`\n"
    assert found({path: old}, {path: new}) == [f"conflict-markers {path}:2-6{mark}"]
    assert found({path: new}, {path: new + "c\n"}) == []


def test_the_best_of_two_ignores_counts(found):
    comment = "// reviewbot: ignore[js-nan-comparison]"
    old = f"{comment}\nold(); {comment} shows the pitfall\n"
    assert found({"a.js": old}, {"a.js": old.replace("old();", BAD.strip())}) == []
