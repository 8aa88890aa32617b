"""Reviews merged commits with the static reviewer alone, and prints every block for a reader to judge.

python benchmarks/false_blocks.py --count 50 REPOSITORY...

It takes each repository's latest first-parent commits that change source code or workflows, bots' aside.
The reviews run in a temporary clone with an empty home folder, so nothing of yours is read or written.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from reviewbot.core.text import one_line, show_path

CHECKOUT = Path(__file__).resolve().parents[1]
SOURCE = [f"*.{ending}" for ending in ("py", "js", "jsx", "ts", "tsx", "go", "java")] + [".github/workflows"]


def git(*args):
    return subprocess.run(["git", *map(str, args)], check=True, capture_output=True, text=True).stdout


def latest(clone, count):
    log = git("-C", clone, "log", "--first-parent", f"-{count * 20}", "--format=%H %an", "--", *SOURCE)
    return [line.split()[0] for line in log.splitlines() if "[bot]" not in line][:count]


def review(clone, commit, home):
    """The report, or the error of a review that gave none."""
    argv = [sys.executable, "-m", "reviewbot", "diff", commit, "--engine", "rules", "--format", "json"]
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8", "PYTHONPATH": str(CHECKOUT)}
    done = subprocess.run(argv, cwd=clone, env=env, capture_output=True, text=True)
    return json.loads(done.stdout) if done.stdout else {"findings": [], "incomplete": [done.stderr]}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=50, help="commits a repository")
    parser.add_argument("--remarks", action="store_true", help="also print the findings that do not block")
    options = parser.parse_args()

    totals, remarks = Counter(), Counter()
    with tempfile.TemporaryDirectory() as folder:
        for number, repository in enumerate(options.repositories):
            clone = Path(folder) / str(number)
            git("clone", "--quiet", "--shared", "--no-checkout", repository, clone)
            commits = latest(clone, options.count)
            span = f", {commits[-1][:9]} to {commits[0][:9]}" if commits else ""
            print(f"{repository}: {len(commits)} commits{span}", flush=True)
            for commit in commits:
                report = review(clone, commit, Path(folder) / "home")
                blockers = set()
                for finding in report["findings"]:
                    if finding["blocking"]:
                        blockers.add("secrets" if finding["rule"].startswith("secret:") else "static rules")
                    else:
                        remarks[finding["rule"]] += 1
                    if finding["blocking"] or options.remarks:
                        label = "BLOCK" if finding["blocking"] else "remark"
                        place = f"{show_path(finding['file'])}:{finding['lines']}"
                        quote = one_line(finding["quote"] or "", 160)
                        print(f"  {label} {commit[:9]} {finding['rule']} {place}\n      {quote}", flush=True)
                for reason in report["incomplete"]:
                    print(f"  INCOMPLETE {commit[:9]} {one_line(reason, 300)}", flush=True)
                totals.update(f"blocked by {source}" for source in blockers)
                totals.update(
                    reviewed=1, blocked=int(bool(blockers)), incomplete=int(bool(report["incomplete"]))
                )

    print()
    for name in ("reviewed", "blocked", "blocked by static rules", "blocked by secrets", "incomplete"):
        print(f"{name:24} {totals[name]:5} {totals[name] / max(1, totals['reviewed']):7.2%}")
    print("\nFindings that did not block:")
    for rule, count in remarks.most_common():
        print(f"{count:5} {rule}")


if __name__ == "__main__":
    main()
