"""How time and memory grow: with the change, with the repository, and for each command's help.

Usage: python -m benchmarks.scale
"""

import sys

from benchmarks.support import measure, median_seconds, release_change, scratch_project
from reviewbot.cli.main import COMMANDS
from tests.support.model_server import Config, ModelServer
from tests.support.project import REVIEWBOT

SNAPSHOT = """
import os, pathlib, time
from reviewbot.git.objects import Blobs, Tree
from reviewbot.git.repo import Repo
from reviewbot.git.snapshot import snapshot
from reviewbot.masking.masker import Masker
from reviewbot.masking.scanner import Scanner
repo, masker = Repo.discover(pathlib.Path.cwd()), Masker(Scanner(), os.environ)
masker.find("")
started = time.perf_counter()
with snapshot(Tree(repo, Blobs(repo), "HEAD"), masker):
    print(f"{time.perf_counter() - started:.2f} s")
"""


def time_review(project, label, url):
    argv = (REVIEWBOT, "diff", "--engine", "openai:m", "--no-cache")
    runs = [measure(project, *argv, env={"OPENAI_BASE_URL": url}, expect=(0, 1)) for _ in range(2)]
    print(
        f"{label}: first {runs[0][0]:.2f} s, again {runs[1][0]:.2f} s, {max(run[1] for run in runs):.0f} MB"
    )


def time_changes(url):
    with scratch_project() as project:
        release_change(project, "flask", "3.0.2", "3.0.3")
        time_review(project, "flask 3.0.2 to 3.0.3", url)
        names = ["", *(name for names in COMMANDS.values() for name in names)]
        helps = {name: median_seconds(project, REVIEWBOT, *name.split(), "--help", runs=3) for name in names}
        print(f"--help: {helps['']:.3f} s; slowest {max(helps.values()):.3f} s")
    for copies in (1, 10):
        with scratch_project() as project:
            release_change(project, "werkzeug", "1.0.1", "3.0.0", copies)
            project.configure(max_calls=1000)
            time_review(project, f"werkzeug 1.0.1 to 3.0.0, {copies}x", url)


def time_repositories(url):
    def module(number, result="value"):
        imported = f"from p{number // 100}.m{number // 2} import step{number // 2}_0\n"
        return imported + "".join(
            f"\n\ndef step{number}_{n}(value):\n    return {result} + {n}\n" for n in range(40)
        )

    for count in (5_000, 50_000):
        with scratch_project() as project:
            project.write({f"p{number // 100}/m{number}.py": module(number) for number in range(count)})
            project.git("config", "gc.auto", "0")
            project.git("add", "-A")
            project.change({}, {"p0/m7.py": module(7, "-value")})
            project.git("gc", "-q")
            time_review(project, f"one file of {count:,}", url)
            project.commit({"p0/m8.py": module(8, "-value")})
            print(f"  the next commit's snapshot: {project.call(sys.executable, '-c', SNAPSHOT).out.strip()}")


if __name__ == "__main__":
    with ModelServer(Config(reply='{"findings": [], "verdicts": []}')) as server:
        time_changes(f"{server.url}/v1")
        time_repositories(f"{server.url}/v1")
