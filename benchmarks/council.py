"""Times a council that agrees. It should take three model latencies, plus at most a second.

python -m benchmarks.council [--latency SECONDS]
"""

import argparse
import sys

from benchmarks.support import median_seconds, scratch_project
from tests.council.scripts import script
from tests.support.engine import CART, Engine
from tests.support.project import REVIEWBOT


def overhead(members, latency):
    with scratch_project() as project:
        project.commit({"cart.py": CART})
        names = ["head", *(f"member{number}" for number in range(members))]
        engines = [script(Engine(project, name, choose=False), delay=latency) for name in names]
        project.configure(engine=names)
        seconds = median_seconds(project, REVIEWBOT, "council", "Is this code sound?", "--no-cache")
        assert all(len(engine.calls) == 2 * len(engines[0].calls) for engine in engines[1:])
    return seconds - 3 * latency


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--latency", type=float, default=1.0)
    latency = parser.parse_args().latency
    extras = {members: overhead(members, latency) for members in (2, 5)}
    for members, extra in extras.items():
        print(f"{members} members: 3 x {latency:g} s + {extra:.2f} s")
    return max(extras.values()) > 1


if __name__ == "__main__":
    sys.exit(main())
