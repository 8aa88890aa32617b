"""Plants evidence for each oracle, to show that it can object."""

import json
import subprocess

import pytest

from tests.campaign import oracles
from tests.campaign.machine import Machine, Run
from tests.campaign.scenarios import Diff, FirstReview
from tests.github.shop import CLAMP
from tests.support import secrets

BLOCKED = Run(1, "Blocked.")


@pytest.fixture(scope="module")
def built(tmp_path_factory, secret_rules):
    with Machine(tmp_path_factory.mktemp("machine"), secret_rules) as machine:
        yield FirstReview(machine)


@pytest.fixture
def scenario(built):
    built.machine.restore()
    return built


def objections(scenario, run=BLOCKED, clean=False):
    return {name: len(found) for name, found in oracles.check_all(scenario, [run], clean=clean).items()}


def test_an_untouched_machine_is_sound_but_has_not_recovered(scenario):
    assert objections(scenario) == {} and objections(scenario, clean=True) == {"no_recovery": 3}


def test_a_false_pass_is_noticed(scenario):
    assert objections(scenario, Run(0, "")) == {"false_pass": 1}
    scenario.pull.add_review("reviewer", "APPROVED")
    assert objections(scenario) == {"false_pass": 1}


LONG = " ".join(f"w{number}" for number in range(1_000))
NOTEBOOK = json.dumps({"cells": [{"source": ["a = 1\n", 'df["price"]'], "outputs": ["Not code"]}]})


@pytest.mark.parametrize(
    ("name", "text", "whole", "lacking"),
    [
        ("new.py", "a = 1\nb = 2\n", "1 + a = 1\n2 + b = 2", "1 + a = 1\nProse about b = 2"),
        ("forms.py", "", "1 - def clean(percent):\n2 - {CLAMP}\n3 - return percent", "3 - return percent"),
        ("new.py", "a = 1\rb = 2\r", "1 + a = 1\n2 + b = 2", "1 + a = 1"),
        ("new.py", "key = 'x7'\n", "1 + key = 'REDACTED_SECRET_0123abcd'", "9 + REDACTED_SECRET_0123abcd"),
        ("new.py", LONG, f"1 + {LONG[:2050]}\n1 + {LONG[2050:]}", f"1 + {LONG[:-1]} [cut]"),
        (
            "new.py",
            f"{LONG} key='x7' end",
            f"1 + {LONG[:2200]} [more]\n1 + [from 2,001] {LONG[2000:]} key='REDACTED_SECRET_0123abcd' end",
            f"1 + {LONG[:2200]} [more]\n1 + [from 2,401] {LONG[2400:]} key='REDACTED_SECRET_0123abcd' end",
        ),
        ("new.ipynb", NOTEBOOK, '4 + a = 1\n5 + df["price"]', f"1 + {NOTEBOOK}"),
    ],
    ids=["added", "removed", "CR", "masked", "wrapped", "wrapped and masked", "notebook"],
)
def test_a_reviewed_file_that_was_never_sent_is_noticed(scenario, name, text, whole, lacking):
    project, prompt = scenario.project, scenario.machine.agent / "1.direct.prompt"
    project.write({name: text})
    project.git("add", name)
    trees = {"base": "HEAD", "head": project.git("write-tree")}

    def report(**file):
        files = [{"path": name, "reviewed": True} | file]
        project.write({".harness/reviews/x/x-review.json": {"metadata": trees, "files": files}})
        return list(oracles.never_sent(scenario, []))

    prompt.write_text(lacking)
    assert len(report()) == objections(scenario)["never_sent"] == 1
    assert report(reason="1 line cut") == report(reviewed=False) == []
    prompt.write_text(whole.replace("{CLAMP}", CLAMP))
    assert report() == []


@pytest.mark.parametrize("checkout", ["sparse", "partial", "submodule"])
def test_each_checkout_has_its_form_and_is_sound_before_a_run(tmp_path, secret_rules, checkout):
    with Machine(tmp_path, secret_rules, checkout) as machine:
        scenario, project = Diff(machine), machine.project
        machine.restore()
        missing = "\n?" in project.git("rev-list", "--objects", "--all", "--missing=print")
        assert missing == (checkout == "partial")
        assert (project.root / "lib").exists() == (checkout != "sparse")
        assert objections(scenario) == {}
        if checkout == "submodule":
            files = [{"path": "taxes", "reviewed": True}]
            report = {"verdict": "blocked", "metadata": {"base": "main", "head": "HEAD"}, "files": files}
            project.write({".harness/reviews/x/x-review.json": report})
            assert objections(scenario) == {"never_sent": 1}


def test_lost_data_is_noticed(scenario):
    for path in [*scenario.machine.protected, scenario.project.root / ".harness/review-backlog/backlog.json"]:
        path.write_text("{")
    scenario.project.git("reset", "-q", "HEAD~")
    # Four uncommitted files, two of a review, the dismissals, the backlog, the index and a commit.
    assert objections(scenario) == {"lost_data": 10}


def test_a_duplicate_post_is_noticed(scenario):
    for _ in range(2):
        scenario.pull.add_review("reviewer", "COMMENTED", "One blocks.", [{"body": "Here.", "line": 6}])
        scenario.pull.comment("## reviewbot: blocked", by="reviewer")
        scenario.machine.github.add_issue("Average price", "")
    assert objections(scenario) == {"duplicate_post": 4}


def test_a_leaked_secret_and_a_raw_escape_are_noticed(scenario):
    scenario.project.write({".git/reviewbot/log": secrets.GITHUB, "../agent/1.direct.call": secrets.STRIPE})
    said = Run(1, f"\x1b[2J {scenario.project.env['GH_TOKEN']}")
    assert objections(scenario, said) == {"leaked_secret": 3, "raw_escape": 1}


def test_a_stray_process_is_noticed(scenario, monkeypatch):
    monkeypatch.setattr(oracles, "GRACE_SECONDS", 0)
    with subprocess.Popen(["sleep", "20"], env=scenario.project.env, start_new_session=True) as stray:
        assert objections(scenario) == {"stray_process": 1}
    assert stray.returncode == -9


@pytest.mark.parametrize(
    "run",
    [Run(1, "Traceback (most recent call last):"), Run(3, "error: internal error: KeyError"), Run(None, "")],
)
def test_a_crash_is_noticed(scenario, run):
    assert objections(scenario, run) == {"crash": 1}
