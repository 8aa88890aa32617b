"""What a first `reviewbot pr --post` adds to the same review by `reviewbot diff`.

python -m benchmarks.pr
python -m benchmarks.pr --latency 0.1     as if each answer from GitHub took that many seconds
"""

import argparse
import shutil
import statistics

from benchmarks.support import measure, scratch_project
from tests.support.engine import Engine, finding
from tests.support.github import GitHub
from tests.support.project import REVIEWBOT

FILES = 10


def compare(findings, runs, latency):
    """Median seconds of both commands and of their difference, and the most requests. Nothing is cached."""
    with scratch_project() as project, GitHub(project) as github:
        github.latency = latency
        files = {
            f"shop/part{n}.py": "".join(
                f"def step_{n}_{k}(x):\n    return x.run_{n}_{k}()\n\n\n" for k in range(20)
            )
            for n in range(FILES)
        }
        project.change({"README.md": "A shop.\n"}, files)
        places = [divmod(number, FILES) for number in range(findings)]
        found = [
            finding(title=f"Step {n}.{k}", file=f"shop/part{n}.py", quote=f"x.run_{n}_{k}()")
            for k, n in places
        ]
        Engine(project).finds(*found)
        issue = github.add_issue("Add the steps", "All of them.")

        def timed(*args):
            shutil.rmtree(project.root / ".git/reviewbot", ignore_errors=True)
            return measure(project, REVIEWBOT, *args, expect=(int(findings > 0),))[0]

        local, posted, requests = [], [], []
        for _ in range(runs + 1):
            pull = github.open_pull(body=f"Fixes #{issue['number']}")
            before = len(github.calls)
            local.append(timed("diff", "main..feature"))
            posted.append(timed("pr", pull.number, "--post"))
            requests.append(len(github.calls) - before)
            assert pull.status == ("failure" if findings else "success")
        added = [after - before for before, after in zip(local, posted, strict=True)]
        return *(statistics.median(times[1:]) for times in (local, posted, added)), max(requests)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=11)
    parser.add_argument("--latency", type=float, default=0)
    args = parser.parse_args()
    print("| Findings | `diff` | `pr --post` | Added | API requests |\n|--:|--:|--:|--:|--:|")
    for findings in (0, 3, 40):
        local, posted, added, requests = compare(findings, args.runs, args.latency)
        print(f"| {findings} | {local:.2f} s | {posted:.2f} s | {added:.2f} s | {requests} |")


if __name__ == "__main__":
    main()
