"""Times the decomposition gate's code checks on 500 issues. They should take under a second.

python -m benchmarks.gate
"""

import json
import statistics
import sys
import timeit
from functools import partial

import yaml

from benchmarks.support import median_seconds, scratch_project
from reviewbot.lead.documents import split
from tests.lead.shop import item
from tests.support.engine import CART
from tests.support.project import REVIEWBOT

COUNT = 500
SHAPES = {
    "one chain": lambda number: [f"i{number - 1}"] if number else [],
    "one cycle": lambda number: [f"i{(number + 1) % COUNT}"],
    "all unknown": lambda number: [f"x{number}"],
}


def main():
    slowest = 0
    with scratch_project() as project:
        project.commit({"cart.py": CART})
        for shape, needs in SHAPES.items():
            issues = [item(f"i{number}", f"Part {number}", *needs(number)) for number in range(COUNT)]
            as_json = json.dumps({"requirement": "A large epic", "issues": issues}, indent=1)
            for name, text in {"split.json": as_json, "split.yaml": yaml.dump(json.loads(as_json))}.items():
                project.write({name: text})
                checks = statistics.median(timeit.repeat(partial(split.document, text, name, name), number=1))
                argv = (REVIEWBOT, "gate", "decomposition", name, "--engine", "rules", "--format", "json")
                whole = median_seconds(project, *argv, runs=3, expect=(0, 1))
                print(f"{shape}, {name}: checks {checks:.3f} s, whole command {whole:.2f} s")
                slowest = max(slowest, checks)
    return slowest >= 1


if __name__ == "__main__":
    sys.exit(main())
