"""The pull request in fixtures/stored/0.2.0/pull-request.json, and how to put it back on the stand-in."""

import json

from tests.github.shop import BASE, BROKEN, EMPTY, FIXED
from tests.support.project import ROOT

STORED = ROOT / "fixtures/stored/0.2.0/pull-request.json"
# The markers name commits, so these must get the same ids every time.
DATES = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-01-01T00:00:00Z")
# GitHub shows no patch for a file of this size, so its finding goes into the summary.
RATES = "".join(f"RATE_{number} = {number}  # The rate of region {number}.\n" for number in range(600))
MORE = "\n\ndef first(prices):\n    return prices[0]\n"
FIRST = EMPTY | {
    "title": "first fails on an empty list",
    "quote": "return prices[0]",
    "when": "return prices[0]",
    "problem": "Indexing raises IndexError.",
}
ZERO = EMPTY | {
    "title": "region 0 pays no tax",
    "file": "rates.py",
    "quote": "RATE_0 = 0",
    "when": "RATE_0 = 0",
    "problem": "Orders there are undercharged.",
}


def opened(project, github, gate):
    project.env |= DATES
    project.change(BASE, {"cart.py": BROKEN + MORE, "rates.py": RATES})
    project.configure(pr={"gate_identity": gate})
    return github.open_pull()


def push_fix(pull):
    return pull.push({"cart.py": FIXED + MORE})


def restored(project, github, account):
    """Restores the stored pull request, as if `account` had been the one that reviewed it."""
    stored = json.loads(STORED.read_text().replace('"github-actions[bot]"', json.dumps(account)))
    pull = opened(project, github, account)
    assert push_fix(pull) == stored["head"]
    pull.reviews, pull.inline, pull.comments = stored["reviews"], stored["inline"], stored["comments"]
    github.resolved, github.statuses = set(stored["resolved"]), stored["statuses"]
    while github.next_id() < stored["next_id"]:
        pass
    return pull
