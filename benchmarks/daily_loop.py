"""What a day's work costs: a rerun, a follow-up commit, a push, an agent's idle turn, and a long backlog.

Usage: python -m benchmarks.daily_loop
"""

import json
import statistics
import time

from benchmarks.support import measure, median_seconds, release_change, scratch_project
from tests.support.engine import Engine
from tests.support.project import REVIEWBOT


def time_reruns(project):
    Engine(project)
    release_change(project, "flask", "2.2.5", "2.3.0")
    first = project.review().json
    paths, sent = (
        [file["path"] for file in first["files"] if file["status"] != "deleted"],
        first["review_stats"],
    )
    print(f"first review: {len(first['files'])} files, {sent['calls']} calls, {sent['prompt_bytes']:,} bytes")
    print(f"rerun: {project.review().json['review_stats']['calls']} calls")
    shares = {}
    for path in paths:
        project.commit({path: (project.root / path).read_bytes() + b"FOLLOW_UP = 1\n"})
        shares[path] = project.review().json["review_stats"]["prompt_bytes"] / sent["prompt_bytes"]
    worst = max(shares, key=shares.get)
    over = sum(share > 0.15 for share in shares.values())
    print(f"one-line follow-up, in each of {len(shares)} files: {over} over 15%")
    print(f"  median {statistics.median(shares.values()):.1%}, most {shares[worst]:.1%} ({worst})")


def time_push(project):
    project.git("init", "-q", "--bare", "../remote.git")
    project.git("remote", "add", "origin", "../remote.git")
    project.git("push", "-q", "origin", "main")
    project.run("hook", "install")
    project.review()
    push = ("git", "push", "--dry-run", "origin", "feature")
    added = median_seconds(project, *push, runs=9) - median_seconds(project, *push, "--no-verify", runs=9)
    print(f"pushing the reviewed branch: +{added:.2f} s")


def time_idle_turn(project):
    project.run("hook", "install", "--agent", "claude")

    def seconds_of(event):
        call = json.dumps({"session_id": "s", "cwd": str(project.root), "hook_event_name": event})
        started = time.perf_counter()
        assert project.call(REVIEWBOT, "hook", "agent", "--agent", "claude", stdin=call).code == 0
        return time.perf_counter() - started

    turns = [(seconds_of("UserPromptSubmit"), seconds_of("Stop")) for _ in range(9)]
    start, end = map(statistics.median, zip(*turns, strict=True))
    print(f"an agent's turn that changes nothing: {start:.2f} s at its start, {end:.2f} s at its end")


def time_backlog(project):
    entry = {
        "status": "open",
        "severity": "major",
        "category": "security",
        "lines": "10-12",
        "problem": "Words. " * 40,
    }
    entries = [
        entry | {"id": f"BL-{n:03}", "file": f"src/m{n % 500}.py", "title": f"Problem {n}"}
        for n in range(1, 10_001)
    ]
    project.write({".harness/review-backlog/backlog.json": {"version": 1, "entries": entries}})
    for arguments in ([], ["--json"], ["stats"]):
        seconds = median_seconds(project, REVIEWBOT, "backlog", *arguments)
        print(f"10,000 entries, backlog {' '.join(arguments)}: {seconds:.2f} s")
    seconds, _ = measure(project, REVIEWBOT, "backlog", "resolve", "BL-007")
    print(f"10,000 entries, backlog resolve: {seconds:.2f} s")


if __name__ == "__main__":
    with scratch_project() as scratch:
        time_reruns(scratch)
        time_push(scratch)
        time_idle_turn(scratch)
        time_backlog(scratch)
