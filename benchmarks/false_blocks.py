"""Reviews merged commits with the static reviewer alone, and prints every block for a reader to judge.

python benchmarks/false_blocks.py --count 50 REPOSITORY...

It takes each repository's latest first-parent commits in any language, bots' aside. It also counts the
added lines that are masked, with the secrets of the newest tree known. Unreadable commits are skipped.
The reviews run in a temporary clone with an empty home folder, so nothing of yours is read or written.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.text import decode, one_line, show_path
from reviewbot.git.objects import Blobs, Tree
from reviewbot.git.repo import Repo
from reviewbot.masking.masker import Masker
from reviewbot.masking.scanner import Scanner

CHECKOUT = Path(__file__).resolve().parents[1]
HUNK = re.compile(r"(?m)^@@ -\S+ \+(\d+)(?:,(\d+))? @@")


def git(*args):
    done = subprocess.run(["git", *map(str, args)], check=True, capture_output=True)
    return done.stdout.decode(errors="replace")


def latest(clone, skip):
    log = git("-C", clone, "log", "--first-parent", "--min-parents=1", "--format=%H %an")
    return [line.split()[0] for line in log.splitlines() if "[bot]" not in line][skip:]


def knowing_masker(tree):
    """A masker that has learnt the tree's secrets, as it has in a review."""
    masker = Masker(Scanner(), {})
    for path in tree.entries:
        with suppress(ReviewbotError):
            (masker.learn_file if masker.withholds(path) else masker.find)(tree.text(path) or "", path)
    return masker


def added_lines(clone, commit):
    """The numbers of the lines that the commit adds to each text file."""
    patch = git("-C", clone, "-c", "core.quotePath=false", "diff", "-U0", f"{commit}^", commit)
    for section in patch.split("\ndiff --git "):
        if path := re.search(r"(?m)^\+\+\+ b/([^\t\n]+)", section):
            hunks = [(int(first), int(count or 1)) for first, count in HUNK.findall(section)]
            yield path[1], [number for first, count in hunks for number in range(first, first + count)]


def count_masked(clone, commit, tree, masker):
    counts = Counter()
    for path, numbers in added_lines(clone, commit):
        text = decode(tree.read(path) or b"")
        shown = "" if masker.withholds(path) else masker.mask(text, path)
        pairs = zip_longest(text.split("\n"), shown.split("\n"))
        masked = {number for number, (real, seen) in enumerate(pairs, 1) if real != seen}
        counts.update(added=len(numbers), masked=len(masked.intersection(numbers)))
    return counts


def review(clone, commit, home):
    """The report, or the error of a review that gave none."""
    argv = [sys.executable, "-m", "reviewbot", "diff", commit, "--engine", "rules", "--format", "json"]
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8", "PYTHONPATH": str(CHECKOUT)}
    done = subprocess.run(argv, cwd=clone, env=env, capture_output=True, text=True)
    return json.loads(done.stdout) if done.stdout else {"findings": [], "incomplete": [done.stderr]}


def print_findings(commit, findings):
    for finding in findings:
        label = "BLOCK" if finding["blocking"] else "remark"
        place = f"{show_path(finding['file'])}:{finding['lines']}"
        quote = one_line(finding["quote"] or "", 160)
        print(f"  {label} {commit[:9]} {finding['rule']} {place}\n      {quote}", flush=True)


def measure(clone, options, totals, remarks):
    repo = Repo.discover(clone)
    blobs, commits = Blobs(repo), []
    masker, lines = knowing_masker(Tree(repo, blobs, "HEAD")), Counter()
    for commit in latest(clone, options.skip):
        if len(commits) == options.count:
            break
        try:
            lines += count_masked(clone, commit, Tree(repo, blobs, commit), masker)
        except (subprocess.CalledProcessError, ReviewbotError):
            totals.update(unreadable=1)
            continue
        commits.append(commit)
        report = review(clone, commit, clone.with_name("home"))
        findings = report["findings"]
        print_findings(commit, [finding for finding in findings if finding["blocking"] or options.remarks])
        for reason in report["incomplete"]:
            print(f"  INCOMPLETE {commit[:9]} {one_line(reason, 300)}", flush=True)
        rules = [finding["rule"] for finding in findings if finding["blocking"]]
        remarks.update(finding["rule"] for finding in findings if not finding["blocking"])
        totals.update({f"blocked by {'secrets' if 'secret:' in rule else 'static rules'}" for rule in rules})
        totals.update(reviewed=1, blocked=int(bool(rules)), incomplete=int(bool(report["incomplete"])))
    totals.update(lines)
    span = f", {commits[-1][:9]} to {commits[0][:9]}" if commits else ""
    print(f"  {len(commits)} commits{span}; {lines['masked']} of {lines['added']} added lines masked")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=50, help="commits a repository")
    parser.add_argument("--skip", type=int, default=0, help="newest commits to leave out")
    parser.add_argument("--remarks", action="store_true", help="also print the findings that do not block")
    options = parser.parse_args()

    totals, remarks = Counter(), Counter()
    with tempfile.TemporaryDirectory() as folder:
        for number, repository in enumerate(options.repositories):
            clone = Path(folder) / str(number)
            git("clone", "--quiet", "--shared", "--no-checkout", repository, clone)
            print(repository, flush=True)
            measure(clone, options, totals, remarks)

    print()
    for name in ("reviewed", "blocked", "blocked by static rules", "blocked by secrets", "incomplete"):
        print(f"{name:24} {totals[name]:5} {totals[name] / max(1, totals['reviewed']):7.2%}")
    print(f"{'skipped as unreadable':24} {totals['unreadable']:5}")
    share = totals["masked"] / max(1, totals["added"])
    print(f"{'added lines masked':24} {totals['masked']:5} {share:7.3%} of {totals['added']}")
    print("\nFindings that did not block:")
    for rule, count in remarks.most_common():
        print(f"{count:5} {rule}")


if __name__ == "__main__":
    main()
