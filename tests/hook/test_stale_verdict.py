"""An old verdict is never shown as the current one."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support.engine import BROKEN_CART, until
from tests.support.project import REVIEWBOT


@pytest.fixture
def passed(clone):
    clone.commit({"a.py": "a = 1\n"})
    assert clone.review().code == 0
    return clone


def test_show_says_that_the_branch_has_moved_on_in_every_format(passed):
    reviewed = passed.git("rev-parse", "HEAD")
    current = passed.run("show")
    assert "warning" not in current.out + current.err
    passed.commit({"cart.py": BROKEN_CART})
    said = f"older commit, {reviewed[:12]}: feature is 1 commit ahead"
    assert said in passed.run("show").out and "running" not in passed.run("show").out
    as_json = passed.run("show", "--format", "json")
    assert said in as_json.err and said in as_json.json["notes"][0]
    assert "older commit" in Path(passed.run("show", "--html").out.strip()).read_text()
    passed.git("checkout", "-q", "main")
    assert said in passed.run("show", "feature").out


def test_the_commands_that_answer_a_review_warn_that_it_is_out_of_date(clone):
    clone.commit({"cart.py": BROKEN_CART})
    clone.review()
    clone.git("commit", "-q", "--amend", "-m", "Reworded")
    for words in (("walk", "--status"), ("fix", "--dry-run"), ("dismiss", "CR-001", "--reason", "Unused")):
        assert "older or another commit" in clone.run(*words).err


def test_a_review_of_uncommitted_work_is_current_until_the_files_change(clone):
    clone.write({"a.py": "a = 1\n"})
    clone.review("--uncommitted")
    assert "warning" not in clone.run("show").out
    clone.commit({"a.py": "a = 1\n"})
    assert "warning" not in clone.run("show").out
    clone.commit({"a.py": "a = 2\n"})
    assert "older state of the files" in clone.run("show").out


@pytest.mark.parametrize("debounce", [0, 90])
def test_show_says_that_the_background_review_of_a_newer_commit_is_running(passed, engine, debounce):
    passed.configure(hook={"debounce": debounce})
    passed.run("hook", "install", "--background")
    engine.says(delay=90)
    head = passed.commit({"cart.py": BROKEN_CART})
    try:
        until(lambda: f"newer commit {head[:12]} is running" in passed.run("show").out)
        assert "older commit" in passed.run("show").out
    finally:
        passed.run("hook", "uninstall")
    until(lambda: "running" not in passed.run("show").out)


def test_a_first_review_is_running_until_its_process_is_killed(clone, engine):
    clone.commit({"a.py": "a = 1\n"})
    engine.says(delay=20)
    options = {"cwd": clone.root, "env": clone.env, "start_new_session": True}
    with subprocess.Popen([REVIEWBOT, "diff"], stderr=subprocess.DEVNULL, **options) as review:
        until(lambda: engine.calls)
        waiting = clone.run("show")
        os.killpg(review.pid, signal.SIGKILL)
    assert waiting.code == 2 and "one is running" in waiting.err
    assert "running" not in clone.run("show").err
