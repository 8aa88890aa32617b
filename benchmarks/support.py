"""What the benchmarks share: throwaway projects, real changes from PyPI, and timing."""

import statistics
import subprocess
import sys
import tempfile
import zipfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.project import Project, warm_secret_rules


@contextmanager
def scratch_project():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        (folder / "rules").mkdir()
        yield Project(folder, warm_secret_rules(folder / "rules"))


def wheel_sources(package, version):
    """The Python files of a release. Nothing in them is run."""
    with tempfile.TemporaryDirectory() as folder:
        download = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--only-binary=:all:"]
        subprocess.run([*download, "-d", folder, f"{package}=={version}"], check=True, capture_output=True)
        with zipfile.ZipFile(next(Path(folder).iterdir())) as wheel:
            return {name: wheel.read(name) for name in wheel.namelist() if name.endswith(".py")}


def release_change(project, package, old, new, copies=1):
    """Makes `main..feature` the real change between two releases, or several copies of it."""
    folders = [f"copy{number}/" for number in range(copies)] if copies > 1 else [""]
    before, after = (
        # The comment keeps git from taking the copies for one file.
        {
            folder + name: data + (f"\n# {folder}\n".encode() if folder else b"")
            for folder in folders
            for name, data in files.items()
        }
        for files in (wheel_sources(package, old), wheel_sources(package, new))
    )
    project.change(before, dict.fromkeys(before) | after)


# A process starts with its parent's peak memory on record, so a small parent does the measuring.
_STOPWATCH = """
import resource, subprocess, sys, time
started = time.perf_counter()
code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, code)
"""


def measure(project, *argv, env=None, expect=(0,)):
    """Seconds on the clock, and the largest process's memory in MB."""
    result = project.call(sys.executable, "-I", "-S", "-c", _STOPWATCH, *argv, env=env)
    seconds, memory, code = map(float, result.out.split())
    assert code in expect, result.err
    return seconds, memory / (2**20 if sys.platform == "darwin" else 2**10)


def median_seconds(project, *argv, runs=5, **options):
    """The median time of a command, after one warm-up run that is not counted."""
    return statistics.median([measure(project, *argv, **options)[0] for _ in range(runs + 1)][1:])
