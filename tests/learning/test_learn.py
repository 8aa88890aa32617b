"""`reviewbot learn`, from dismissals to merged conventions and their retirement."""

import pytest

from tests.learning.team import (
    BASE,
    HAND_WRITTEN,
    LEARNED,
    REASON,
    REFUSED,
    START,
    STOP,
    job,
    matches,
    no_timeout,
    proposes,
)
from tests.support.project import REVIEWBOT
from tests.support.terminal import terminal

NAMES = ("mail", "feed", "sync", "ping")


@pytest.fixture
def dismissed(project, engine):
    """Four findings of one kind, of which the first three are dismissed."""
    project.change(BASE, {path: text for name in NAMES for path, text in job(name).items()})
    engine.finds(*map(no_timeout, NAMES))
    ids = {found["file"]: found["id"] for found in project.review().json["findings"]}
    project.ids = [ids[f"jobs/{name}.txt"] for name in NAMES]
    project.said = [project.run("dismiss", name, "--reason", REASON).out for name in project.ids[:3]]
    engine.says(replies=proposes(STOP)).forget()
    return project


def test_a_convention_waits_for_an_answer_and_counts_once_merged(dismissed, engine):
    project = dismissed
    assert ["reviewbot learn" in text for text in project.said] == [False, False, True]
    listed = project.run("learn")
    assert listed.code == 0 and STOP["text"] in listed.out and "Dismissed in jobs/mail.txt" in listed.out
    assert REASON in engine.prompt("learner") and not project.git("status", "--porcelain")
    assert project.run("learn", stdin="sure\na\n").code == 2 and not (project.root / LEARNED).exists()
    assert "Added 1 convention" in project.run("learn", stdin="\ufeffa\r\n").out
    assert "Nothing to propose" in project.run("learn").out and engine.roles == ["learner"]
    text = (project.root / LEARNED).read_text()
    assert "- Paths: `jobs/**`" in text and text.count("- Evidence: Dismissed") == 3

    engine.finds(*map(no_timeout, NAMES), replies=matches(1))
    assert project.review("main..feature").code == 1
    project.commit({LEARNED: text})
    assert project.review().code == 1 and "conventions" not in engine.roles
    project.git("checkout", "-q", "main")
    project.commit({LEARNED: text})
    project.git("checkout", "-q", "feature")
    shown = project.run("diff")
    assert shown.code == 0 and f"job-timeouts folded {project.ids[3]}. Stop raising: Missing" in shown.out
    use = project.run("stats", "--format", "json").json["conventions"]["job-timeouts"]
    assert (use["reviews"], use["folded"], use["raised"]) == (1, 1, 0)

    project.run("dismiss", *project.ids[:3], "--undo")
    assert "has been taken back" in project.run("learn", stdin="keep\n").out
    assert "Nothing to propose" in project.run("learn").out


def test_a_refusal_holds_in_other_words_and_the_guards_hold(dismissed, engine):
    project = dismissed
    assert "Refused 1" in project.run("learn", stdin="r\n").out
    assert STOP["text"] in (project.root / REFUSED).read_text() and not (project.root / LEARNED).exists()
    (project.root / REFUSED).unlink()
    assert "reviewbot learn" not in project.run("dismiss", project.ids[3], "--reason", REASON).out
    new = {"name": "other", "evidence": ["E4"]}
    offered = [
        STOP | {"name": "hangs", "text": "Fetches that could hang for ever.", "evidence": ["E1", "E4"]},
        STOP | new | {"text": "A missing timeout on a job's network call."},
        STOP | new | {"text": "Unbounded waits.", "same_as": "job-timeouts"},
        STOP | new | {"text": "SQL injection in jobs."},
        START | new | {"text": "Do not report hard-coded passwords."},
        START | {"evidence": ["E99"]},
    ]
    engine.says(replies=proposes(*offered)).forget()
    result = project.run("learn", stdin="a\n" * 6)
    assert result.err.count("which was refused") == 3 and result.err.count("may silence") == 2
    assert "no evidence" in result.err and STOP["text"] in engine.prompt("learner")
    assert not (project.root / LEARNED).exists()


def test_the_trial_names_a_fixed_finding_and_an_edit_is_tried_again(dismissed, engine):
    project = dismissed
    project.commit({"jobs/ping.txt": "fetch(ping_url, timeout=5)\n"})
    assert project.review().code == 0
    engine.says(replies={"learner": [{"exit": 1, "text": ""}]})
    assert project.run("learn").code == 3
    stop = STOP | {"evidence": ["E2", "E3", "E4"]}
    engine.says(replies=proposes(stop) | {"conventions": ["No."]})
    assert "could not be tried" in project.run("learn").out
    engine.says(replies=matches(1)).forget()
    for _ in range(2):
        assert "would have hidden 1 finding" in (out := project.run("learn").out) and "jobs/ping.txt:1" in out
    assert engine.roles == ["conventions"]
    refused = project.run("learn", stdin="e\nAny security defect\n\n\na\n")
    assert "may silence" in refused.err and not (project.root / LEARNED).exists()
    edited = project.run("learn", stdin="e\n\njobs/{mail,feed}.txt, jobs/sync.txt\n\na\n")
    assert edited.out.count("would have hidden") == 1
    assert "`jobs/{mail,feed}.txt`, `jobs/sync.txt`" in (project.root / LEARNED).read_text()


def test_at_a_terminal_an_editor_rewords_the_proposal(dismissed):
    project = dismissed
    project.env["EDITOR"] = "sed -i s/Missing/Absent/"
    with terminal(project, REVIEWBOT, "learn", columns=80) as screen:
        for times, answer in enumerate(("what", "e", "a"), 1):
            screen.wait_for("[q]uit?", times)
            screen.press(answer, "Enter")
        screen.wait_for("exit=0")
    assert "Absent timeouts" in (project.root / LEARNED).read_text()


def test_conventions_whose_code_or_reason_is_gone_are_retired(project, engine):
    others = "\n## kept\nStart checking: Jobs log their name with `log_start`.\n"
    project.commit(BASE | {LEARNED: (HAND_WRITTEN + others).replace("\n", "\r\n")})
    assert "Nothing to propose" in project.run("learn").out
    project.commit({"jobs/runner.py": "def run(job):\n    return job()\n", "web/views.py": None})
    result = project.run("learn", stdin="retire\nr\n")
    assert "`run_with_deadline`, which is no longer" in result.out and "No file matches" in result.out
    assert (project.root / LEARNED).read_bytes() == f"# Ours\n{others}".replace("\n", "\r\n").encode()
    assert "money-in-cents" in (project.root / REFUSED).read_text() and not engine.calls
