"""A `command` engine that never words a finding the same way, and notices only what it is told to.

It takes the arguments of fixtures/scripted_engine.py. In the script, `day` picks the words and `notices`
names functions. `defects` has each function's `file`, `quote` and `severity`, and the `cure` that fixes it.
"""

import json
import os
import re
import sys
import time
from pathlib import Path

WORDS = [
    ("{} mishandles a boundary", "An unusual argument gives a wrong amount."),
    ("Missing validation before computing", "Nothing checks what callers hand over, so it throws."),
    ("Crash at checkout", "Some customers will see an error page instead of their order."),
    ("Unchecked precondition", "The body assumes something that its signature does not promise."),
    ("Incorrect figure is returned", "Invoices end up disagreeing with the ledger."),
]
script = json.loads(Path(sys.argv[1]).read_text())
role, prompt = os.environ["REVIEWBOT_ROLE"], sys.stdin.read()
Path(sys.argv[2], f"{time.time_ns()}-{role}.json").write_text(json.dumps({"role": role, "prompt": prompt}))


def is_cured(defect):
    return defect["cure"] in Path(defect["file"]).read_text()


def review():
    for name in script["notices"] if role == "direct" else ():
        defect = script["defects"][name]
        if defect["quote"] in prompt and not is_cured(defect):
            title, problem = WORDS[script["day"] % len(WORDS)]
            yield defect | {"title": title.format(name), "problem": problem}


def rule(case):
    name, defect = next(pair for pair in script["defects"].items() if pair[1]["quote"] in case["quote"])
    ruling = {"id": case["id"], "reason": "As the code shows.", "file": defect["file"]}
    ruling |= {"quote": defect["cure"]} if is_cured(defect) else {}
    if role == "exposure":
        return ruling | {
            "exposed": bool(re.search(rf"\+ .*\.{name}\(", prompt.split("# The new commits")[1]))
        }
    if role == "fix_check":
        return ruling | {"fixed": is_cured(defect)}
    same = (earlier["id"] for earlier in case.get("earlier", ()) if earlier["quote"] == case["quote"])
    return ruling | {
        "verdict": "rejected" if is_cured(defect) else "confirmed",
        "same_as": next(same, "none"),
    }


if role in ("comparator", "exposure", "fix_check"):
    cases = json.loads(prompt.partition("\n```json\n")[2].partition("\n```\n")[0])
    print(json.dumps({"verdicts": list(map(rule, cases))}))
else:
    print(json.dumps({"findings": list(review())}))
