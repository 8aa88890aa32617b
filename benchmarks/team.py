"""Times `reviewbot team fanout` with one agent and with eight, each of which takes the same time.

python benchmarks/team.py [--seconds 3] [--files 200] [--runs 3]

Exits with 1 if eight agents take more than 2 s longer than the run with one.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUDGET = 2.0


def build(folder, files, seconds):
    """Returns the repository, and an environment in which the only engine is a sleeping script."""
    repo, settings = folder / "repo", folder / ".config/reviewbot/config.json"
    for number in range(files):
        path = repo / f"package{number % 20}/module{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            "".join(f"def step_{number}_{n}(value):\n    return value + {n}\n\n\n" for n in range(40))
        )
    command = ["sh", "-c", f'sleep {seconds}; echo done > "$REVIEWBOT_ROLE.txt"; echo Done.']
    settings.parent.mkdir(parents=True)
    settings.write_text(
        json.dumps({"engine": "a", "engines": {"a": {"type": "command", "command": command}}})
    )
    env = {"HOME": str(folder), "PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        subprocess.run(["git", *identity, *words], cwd=repo, env=env, check=True)
    return repo, env


def timed(repo, env, count):
    agents = ",".join(f"agent{number}:write a file" for number in range(count))
    command = [sys.executable, "-P", "-m", "reviewbot", "team", "fanout", "--agents", agents, "--yes"]
    started = time.monotonic()
    done = subprocess.run([*command, "--format", "json"], cwd=repo, env=env, capture_output=True, check=True)
    seconds = time.monotonic() - started
    assert sum(len(agent["files"]) for agent in json.loads(done.stdout)["agents"]) == count
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=3, help="how long each agent takes")
    parser.add_argument("--files", type=int, default=200, help="the size of the repository")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        repo, env = build(Path(folder), options.files, options.seconds)
        timed(repo, env, 1)  # Compiles the secret rules.
        runs = [(timed(repo, env, 1), timed(repo, env, 8)) for _ in range(options.runs)]
    one, eight = map(statistics.median, zip(*runs, strict=True))
    print(f"{options.files} files, agents of {options.seconds:g} s, median of {options.runs}")
    print(f"one agent     {one:.2f} s\neight agents  {eight:.2f} s ({runs[0][1]:.2f} s the first time)")
    print(f"difference    {eight - one:.2f} s (at most {BUDGET:g} s)")
    sys.exit(eight - one > BUDGET)


if __name__ == "__main__":
    main()
