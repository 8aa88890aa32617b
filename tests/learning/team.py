"""A project whose team keeps dismissing one kind of finding, and what scripted agents say about it."""

from tests.support.engine import finding

LEARNED, REFUSED = ".harness/rules/learned.md", ".harness/refused-conventions.md"
BASE = {"jobs/runner.py": "def run_with_deadline(job):\n    return job()\n", "web/views.py": "pages = 1\n"}
REASON = "run_with_deadline ends any job after a minute"
STOP = {
    "name": "job-timeouts",
    "kind": "stop",
    "text": "Missing timeouts on network calls in jobs.",
    "paths": ["jobs/**"],
    "reason": "`run_with_deadline` ends any job after a minute.",
    "evidence": ["E1", "E2", "E3"],
}
START = {
    "name": "money-in-cents",
    "kind": "start",
    "text": "Amounts are integer cents, never floats.",
    "paths": ["web/**"],
    "reason": "Floats lose cents.",
    "evidence": ["E1"],
}
HAND_WRITTEN = """\
# Ours

## job-timeouts
- Stop raising: Missing timeouts on network calls.
- Paths: `jobs/**`
- Reason: `run_with_deadline` ends any job.

## money-in-cents
Start checking: Amounts are integer cents.
Paths: web/**
"""


def job(name, folder="jobs"):
    return {f"{folder}/{name}.txt": f"fetch({name}_url)\n"}


def no_timeout(name, folder="jobs", **changes):
    words = {"title": f"The {name} call has no timeout", "problem": f"A stalled {name} server hangs the job."}
    return finding(file=f"{folder}/{name}.txt", lines="1", quote=f"fetch({name}_url)", **words | changes)


def proposes(*conventions, **more):
    return {"learner": [{"json": {"conventions": list(conventions), **more}}]}


def matches(count, name="job-timeouts"):
    found = [{"id": f"F{number}", "convention": name} for number in range(1, count + 1)]
    return {"conventions": [{"json": {"matches": found}}]}
