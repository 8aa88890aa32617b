"""A review that ends after the push reaches the user, once."""

import os
import signal

import psutil
import pytest

from tests.support.engine import BROKEN_CART, finding, until

SAID = "The background review of feature"


@pytest.fixture
def desktop(clone):
    """The file to which a stand-in for notify-send writes its arguments."""
    (program := clone.bin / "notify-send").write_text(f'#!/bin/sh\necho "$@" >> {clone.folder}/desktop\n')
    program.chmod(0o755)
    return clone.folder / "desktop"


def states(project):
    """An agent's commands leave the notices alone."""
    status = project.run("hook", "status", "--format", "json", env={"REVIEWBOT_ROLE": "worker"})
    return {each["branch"]: (each["state"], each["current"]) for each in status.json["branches"]}


def test_a_verdict_after_the_push_reaches_the_desktop_the_status_and_the_next_command(gated, engine, desktop):
    gated.commit({"a.py": "a = 1\n"})
    assert gated.push().code == 0 and SAID not in gated.run("show").err and not desktop.exists()
    gated.git("checkout", "-q", "-b", "other")
    gated.review()
    gated.git("checkout", "-q", "feature")

    gated.configure(hook={"max_wait": 0.1, "on_incomplete": "warn"})
    engine.finds(finding(title="Empty <b>cart</b>"), delay=1)
    gated.commit({"cart.py": BROKEN_CART})
    assert gated.push().code == 0
    until(lambda: states(gated)["feature"] == ("running", True))
    assert SAID not in gated.run("dismiss", "--list").err
    assert "CR-001 (Empty &lt;b&gt;cart" in until(lambda: desktop.exists() and desktop.read_text())
    assert states(gated) == {"feature": ("blocked", True), "other": ("passed", True)}

    gated.git("checkout", "-q", "other")
    told = gated.run("show", "--format", "json")
    assert told.json["verdict"] == "pass" and SAID in told.err and "is blocked by CR-001" in told.err
    assert SAID not in gated.run("show").err
    assert "Empty" in gated.run(*told.err.split("`")[1].split()[1:]).out


def test_the_review_after_a_commit_is_told_at_the_next_push(clone, desktop):
    clone.configure(hook={"debounce": 0})
    clone.run("hook", "install", "--background")
    clone.commit({"a.py": "a = 1\n"})
    until(lambda: states(clone) == {"feature": ("passed", True)})
    assert SAID in clone.push().err and not desktop.exists()


def test_a_review_that_is_killed_after_the_push_is_not_forgotten(gated, engine):
    gated.configure(hook={"max_wait": 0.1, "on_incomplete": "warn"})
    engine.says(delay=20)
    gated.commit({"a.py": "a = 1\n"})
    gated.push()
    agent = psutil.Process(until(lambda: engine.calls)[0]["pid"])
    worker = next(parent for parent in agent.parents() if parent.cmdline()[-2:] == ["hook", "work"])
    os.kill(worker.pid, signal.SIGKILL)
    until(lambda: states(gated) == {"feature": ("incomplete", True)})
    assert "stopped before its verdict" in gated.run("hook", "status").err
