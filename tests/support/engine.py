"""A scripted `command` engine, and a record of what it was asked."""

import json
import sys
import time

from tests.support.project import ROOT

CART = """\
def total(prices):
    return sum(prices)


def average(prices):
    if not prices:
        return 0
    return total(prices) / len(prices)
"""
# This is `CART` without its check for an empty list.
BROKEN_CART = CART.replace("    if not prices:\n        return 0\n", "    print(prices)\n")


def finding(**changes):
    """A complete, blocking finding on BROKEN_CART."""
    return {
        "title": "average divides by zero on an empty cart",
        "severity": "major",
        "category": "correctness",
        "file": "cart.py",
        "lines": "7",
        "quote": "return total(prices) / len(prices)",
        "when": "print(prices)" if "quote" not in changes else changes["quote"] or "",
        "problem": "An empty list of prices raises ZeroDivisionError.",
        "reproduction": "Call average([]).",
        "verification": "Assert that average([]) == 0.",
        "reasoning": "A crash under a stated condition.",
    } | changes


class Engine:
    """A scripted engine for a test project. See fixtures/scripted_engine.py for the script's keys."""

    def __init__(self, project, name="scripted", *, choose=True, **settings):
        self.name = name
        self.script = project.folder / f"{name}.json"
        self.logs = project.folder / f"{name}-calls"
        self.logs.mkdir()
        self.says()
        program = [sys.executable, "-I", "-S", ROOT / "fixtures/scripted_engine.py", self.script, self.logs]
        project.configure(engines={name: {"type": "command", "command": list(map(str, program)), **settings}})
        if choose:
            project.configure(engine=name)

    def says(self, **script):
        self.script.write_text(json.dumps(script))
        return self

    def finds(self, *findings, role="direct", **script):
        return self.says(findings={role: list(findings)}, **script)

    @property
    def calls(self):
        return [json.loads(path.read_text()) for path in sorted(self.logs.glob("*.json"))]

    @property
    def roles(self):
        return sorted(call["role"] for call in self.calls)

    def prompt(self, role):
        """All that this role was sent."""
        return "\n".join(call["prompt"] for call in self.calls if call["role"] == role)

    def forget(self):
        for path in self.logs.glob("*.json"):
            path.unlink()


def until(condition, seconds=60):
    """Waits for something that another process does, and returns it."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result
