"""Puts the labels of real pull requests before the comparator, as if a reviewer had raised them.

python benchmarks/labels.py prs.jsonl --repos DIR --engine claude [--out rulings.json]

It shows how often the comparator refutes a remark that is known to be wrong, how often it refutes a labelled
defect, and how many of those defects hold up when the code is read. It is not told which label is which.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from reviewbot.evaluation.cases import read_jsonl
from reviewbot.evaluation.stage import Sources, staged

KINDS = ("defect", "rejected")
VERDICTS = ("confirmed", "uncertain", "rejected")


def rulings(case, sources, flags):
    labels = [label for label in case.labels if label.kind in KINDS]
    random.Random(case.id).shuffle(labels)
    claims = [
        {"id": f"L{number}", "title": label.text, "file": label.path, "lines": label.place.rpartition(":")[2]}
        for number, label in enumerate(labels)
    ]
    with (
        staged(case, sources.repo_with(case.source)) as (repo, target),
        tempfile.TemporaryDirectory() as folder,
    ):
        checkout, given = Path(folder, "checkout"), Path(folder, "review.json")
        given.write_text(json.dumps({"findings": claims}))
        repo.run("worktree", "add", "--quiet", "--detach", str(checkout), target.head)
        command = [sys.executable, "-m", "reviewbot", "merge", given, "--format", "json", *flags]
        done = subprocess.run(command, cwd=checkout, stdout=subprocess.PIPE, check=False)
    report = json.loads(done.stdout)
    if report["incomplete"]:
        sys.exit(f"{case.id}: {report['incomplete'][0]}")
    for finding in report["findings"] + report["dropped"]:
        for source in finding["sources"]:
            label = labels[int(source.rpartition("L")[2])]
            yield {
                "case": case.id,
                "label": label.id,
                "kind": label.kind,
                "verdict": finding["judgement"],
                "reason": finding["judgement_reason"],
            }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--repos", type=Path)
    parser.add_argument("--jobs", type=int, default=4)
    parser.add_argument("--out", type=Path, help="write each ruling here")
    options, flags = parser.parse_known_args()
    sources = Sources(options.repos, None, print)
    with ThreadPoolExecutor(options.jobs) as pool:
        by_case = pool.map(lambda case: list(rulings(case, sources, flags)), read_jsonl(options.cases))
        rows = [row for rows in by_case for row in rows]
    if options.out:
        options.out.write_text(json.dumps(rows, indent=1))
    counts = Counter((row["kind"], row["verdict"]) for row in rows)
    print(f"{'labelled':10}", *(f"{verdict:>10}" for verdict in VERDICTS))
    for kind in KINDS:
        print(f"{kind:10}", *(f"{counts[kind, verdict]:10}" for verdict in VERDICTS))


if __name__ == "__main__":
    main()
