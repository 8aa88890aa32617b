import os
import subprocess
import time

import psutil

from reviewbot.council import jobs
from tests.council.scripts import script
from tests.support.engine import until


def test_a_background_job_can_be_started_followed_and_cleaned_up(project, council):
    script(council.two, rebuttal={"sleep": 60})
    job = project.run("council", "start", "Tabs or spaces?").out.strip()
    until(lambda: "rebuttal" in council.two.roles)
    status = council.ask("status", job).json
    assert (status["state"], status["stage"]) == ("running", "Rebuttals, round 1")
    assert {"id": "two-rebuttal-1", "engine": "two", "state": "running"} in status["tasks"]
    for command in (["wait", "--timeout", "0.1"], ["clean", job]):
        refused = project.run("council", *command)
        assert refused.code == 3 and "still running" in refused.err

    agent = psutil.Process(council.two.calls[-1]["pid"])
    assert "Stopped" in project.run("council", "stop", job[-4:]).out
    assert not agent.is_running() or agent.status() == psutil.STATUS_ZOMBIE
    assert "it was stopped" in project.run("council", "results").err

    script(council.two)
    resumed = council.ask("cross-review", job, "--focus", "What of Makefiles?")
    assert (resumed.code, resumed.json["rounds"], council.two.roles.count("opinion")) == (0, 2, 1)
    assert "What of Makefiles?" in council.one.calls[-1]["prompt"]
    assert council.ask("results", job).json == resumed.json
    assert project.run("council", "clean", "").code == 2
    assert project.run("council", "clean", job).code == 0 and not council.folder(resumed).exists()


def test_wait_shows_the_result_and_start_refuses_a_mistake(project, council):
    assert project.run("council", "start", "Why?", "--file", "missing").code == 2
    job = council.ask("start", "Tabs or spaces?").json["job"]
    result = project.run("council", "wait", job)
    assert result.code == 0 and "Grade B, 80/100" in result.out
    assert result.out.rpartition("\n\n")[2].startswith("Conclusion\n")


def test_only_old_orphans_are_cleared_and_no_stranger_is_signalled(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    order = jobs.CouncilRequest(question="Why?", cwd=tmp_path)
    orphan, finished, running, young = (jobs.CouncilJob.create(tmp_path, order) for _ in range(4))
    finished.result.write_text("{}")
    for job in (orphan, finished, running):
        os.utime(job.folder, (time.time() - 3700,) * 2)
    with subprocess.Popen(["sleep", "60"]) as stranger, running.running():
        orphan.lock.write_text(str(stranger.pid))
        orphan.stop()
        new = jobs.CouncilJob.create(tmp_path, order)
        stranger.kill()
    assert stranger.returncode == -9
    assert set(jobs.known(tmp_path)) == {finished, running, young, new} and not orphan.folder.exists()
