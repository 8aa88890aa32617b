"""A campaign that finds nothing means something only if each oracle can object."""

import subprocess

import pytest

from tests.campaign import oracles
from tests.campaign.scenes import FirstReview
from tests.campaign.stage import Run, Stage
from tests.support import secrets

BLOCKED = Run(1, "Blocked.")


@pytest.fixture(scope="module")
def built(tmp_path_factory, secret_rules):
    with Stage(tmp_path_factory.mktemp("stage"), secret_rules) as stage:
        yield FirstReview(stage)


@pytest.fixture
def scene(built):
    built.stage.restore()
    return built


def objections(scene, run=BLOCKED, clean=False):
    return {name: len(found) for name, found in oracles.judge(scene, [run], clean=clean).items()}


def test_an_untouched_stage_is_sound_but_has_not_recovered(scene):
    assert objections(scene) == {} and objections(scene, clean=True) == {"no_recovery": 3}


def test_a_false_pass(scene):
    assert objections(scene, Run(0, "")) == {"false_pass": 1}
    scene.pull.add_review("reviewer", "APPROVED")
    assert objections(scene) == {"false_pass": 1}


def test_lost_data(scene):
    for path in [*scene.stage.precious, scene.project.root / ".harness/review-backlog/backlog.json"]:
        path.write_text("{")
    scene.project.git("reset", "-q", "HEAD~")
    # Four uncommitted files, two of a review, the dismissals, the backlog, the index and a commit.
    assert objections(scene) == {"lost_data": 10}


def test_a_duplicate_post(scene):
    for _ in range(2):
        scene.pull.add_review("reviewer", "COMMENTED", "One blocks.", [{"body": "Here.", "line": 6}])
        scene.pull.comment("## reviewbot: blocked", by="reviewer")
        scene.stage.github.add_issue("Average price", "")
    assert objections(scene) == {"duplicate_post": 4}


def test_a_leaked_secret_and_a_raw_escape(scene):
    scene.project.write({".git/reviewbot/log": secrets.GITHUB, "../agent/1.direct.call": secrets.STRIPE})
    said = Run(1, f"\x1b[2J {scene.project.env['GH_TOKEN']}")
    assert objections(scene, said) == {"leaked_secret": 3, "raw_escape": 1}


def test_a_stray_process(scene, monkeypatch):
    monkeypatch.setattr(oracles, "GRACE", 0)
    with subprocess.Popen(["sleep", "20"], env=scene.project.env, start_new_session=True) as stray:
        assert objections(scene) == {"stray_process": 1}
    assert stray.returncode == -9


@pytest.mark.parametrize(
    "run",
    [Run(1, "Traceback (most recent call last):"), Run(3, "error: internal error: KeyError"), Run(None, "")],
)
def test_a_crash(scene, run):
    assert objections(scene, run) == {"crash": 1}
