import os
import shutil
import subprocess
import sys

import pytest

from tests.support.engine import Engine
from tests.support.project import ROOT


@pytest.fixture
def agents(project):
    """A scripted engine that also writes. See fixtures/scripted_writer.py for the script's keys."""
    engine = Engine(project)
    program = [sys.executable, "-I", "-S", ROOT / "fixtures/scripted_writer.py", engine.script, engine.logs]
    project.configure(engines={engine.name: {"type": "command", "command": list(map(str, program))}})
    return engine


@pytest.fixture(scope="session")
def bubblewrap():
    probe = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    if not shutil.which("bwrap") or subprocess.run(probe, capture_output=True).returncode:
        required = os.environ.get("REVIEWBOT_REQUIRE_CLIS") == "1"
        (pytest.fail if required else pytest.skip)("bubblewrap is not installed, or may not run here")
