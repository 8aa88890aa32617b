"""What merged conventions do to a review."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbot.analysis.conventions.document import Convention, parse, render, without
from tests.learning.team import BASE, HAND_WRITTEN, LEARNED, job, matches, no_timeout


def test_only_unprotected_findings_on_its_paths_are_folded(project, engine):
    protected = [
        no_timeout("crit", severity="critical"),
        no_timeout("safe", category="security"),
        no_timeout("word", problem="An attacker can keep the job busy."),
        no_timeout("both", problem="A stalled server hangs the job, and leaves the job's worker stuck."),
    ]
    findings = [no_timeout("mail"), no_timeout("page", "docs"), *protected]
    base = BASE | {LEARNED: HAND_WRITTEN.encode("utf-16"), "AGENTS.md": f"See @{LEARNED}\n"}
    project.change(base, {one["file"]: one["quote"] + "\n" for one in findings})
    second = no_timeout("both", category="security")
    engine.says(findings={"direct": findings, "indirect": [second]}, replies=matches(9))
    for flags in ([], ["--strict"]):
        report = project.review(*flags).json
        tiers = [(one["file"], one["tier"], one["folded_by"]) for one in report["findings"]]
        assert (
            tiers[5:] == [("jobs/mail.txt", "folded", "job-timeouts")] and report["summary"]["blocking"] == 5
        )
    assert {call["role"] for call in engine.calls if "Missing timeouts" in call["prompt"]} == {"conventions"}
    assert engine.roles.count("conventions") == 1 and engine.prompt("conventions").count('"title": "The') == 1
    assert not any("integer cents" in call["prompt"] for call in engine.calls)
    for form in ("markdown", "sarif"):
        assert "job-timeouts" in project.run("show", "--all", "--format", form).out


def test_a_failed_judge_folds_nothing(project, engine):
    project.change(BASE | {LEARNED: HAND_WRITTEN + "\n## vague\nBe kind.\n"}, job("mail"))
    engine.finds(no_timeout("mail", severity="minor"), replies={"conventions": ["No."]})
    report = project.review().json
    assert (report["verdict"], report["findings"][0]["tier"]) == ("pass", "notable")
    assert '"vague" in' in report["notes"][0] and "could not be applied" in report["notes"][1]
    assert project.run("rules", "test").code == 2


def test_a_breach_is_shown_with_its_convention(project, engine):
    project.change(BASE | {LEARNED: HAND_WRITTEN}, job("price", "web") | job("page", "docs"))
    named = {"severity": "minor", "convention": "Money-in-cents"}
    findings = [no_timeout("price", "web", **named), no_timeout("page", "docs", **named)]
    rulings = {one["title"]: {"harm": 15, "attention": 10} for one in findings}
    engine.finds(*findings, rulings=rulings)
    tiers = [(one["tier"], one["raised_by"]) for one in project.review().json["findings"]]
    assert tiers == [("notable", "money-in-cents"), ("folded", None)]
    assert engine.roles == ["comparator", "direct", "indirect"] and "cents" not in engine.prompt("indirect")
    assert '"convention"' in engine.prompt("direct") and "integer cents" in engine.prompt("comparator")
    assert "raised by the convention money-in-cents" in project.run("show").out


def test_conventions_for_other_paths_change_no_prompt(project, engine):
    project.change(BASE, job("page", "docs"))
    engine.finds(no_timeout("page", "docs"))
    prompts = []
    for files in ({}, {LEARNED: HAND_WRITTEN}):
        project.git("checkout", "-q", "main")
        project.commit(files)
        engine.forget()
        project.review("main...feature", "--no-cache")
        prompts.append([engine.prompt(role) for role in ("direct", "indirect")])
    assert prompts[0] == prompts[1] and '"convention"' not in prompts[1][0]


@pytest.mark.parametrize(
    "written",
    [
        "## a\n**Stop raising:** Long\nlines.\n\n**Paths**: src/**, `*.{c,h}`",
        "### a ###\n* stop: Long lines.\n* Paths:\n  - `src/**`\n  - *.{c,h}\n<!--\n## b\nStop: all\n-->",
        "# Title\nWords.\n## Group\n### a\nStop raising: Long\n\nlines.\n\nPaths: 'src/**', '*.{c,h}'\n",
    ],
)
def test_the_forms_that_people_write_are_read(written):
    assert parse(written) == (
        [Convention(name="a", kind="stop", text="Long lines.", paths=("src/**", "*.{c,h}"))],
        [],
    )


@pytest.mark.parametrize(
    "written",
    ["- Skip long lines.", "## a\nStop: x\nPaths:", "## a\n<<<<<<< HEAD\nStop: x", "## a\nStop: x\nStart: y"],
)
def test_what_cannot_be_used_is_named(written):
    conventions, [problem] = parse(written)
    assert not conventions and "line 1" in problem


PIECES = ["## x", "\n", "- Paths: **", "<!--", "-->", "```", "`a_b`", "*", "\\", "[a](b)", "word", " ", "é"]
TEXTS = st.lists(st.sampled_from(PIECES)).map(lambda pieces: "".join(["so", *pieces]))


@given(TEXTS, TEXTS, TEXTS)
def test_no_text_can_change_the_structure_of_the_file(text, reason, evidence):
    values = {"text": text, "reason": reason, "evidence": (f"{evidence} (0123abcd)",)}
    written = render(Convention(name="a", kind="stop", paths=("src/**",), **values))
    [first, *others], problems = parse(f"{written}\n{HAND_WRITTEN}")
    assert (first.paths, first.cited, problems) == (("src/**",), {"0123abcd"}, [])
    assert others == parse(without(f"{written}\n{HAND_WRITTEN}", "a")).conventions and len(others) == 2
    assert "`" in text or first.text == " ".join(text.split())
