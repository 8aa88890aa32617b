"""Scores grouping without a model on Code Review Bench, cross-validated by pull request.

python benchmarks/grouping.py merge-dev.jsonl          the score, the worst pull requests, the variants
python benchmarks/grouping.py merge-dev.jsonl --cli    also check that `reviewbot merge` groups the same

Each line of the file is a pull request with `id` and `findings`, which have `id`, `tool` and `text`.
Their answers, `golden` and `model_group`, are read to score and to cut variants, and reach no grouping.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import combinations
from pathlib import Path
from statistics import quantiles

from reviewbot.core.findings import Finding
from reviewbot.review.match.grouping import group
from reviewbot.review.match.similarity import terms
from reviewbot.review.match.text_groups import EVIDENT, LIKELY

TOOLS = ("augment", "qodo-v2", "bugbot", "devin", "greptile", "propel", "baz", "claude", "copilot", "gemini")
THRESHOLDS = [round(0.08 + 0.02 * step, 2) for step in range(12)]


def source(finding):
    return f"{finding['tool']}:{finding['id']}"


def grouped(findings, needed=LIKELY):
    """The groups that these findings form, each as a set of source ids."""
    blind = [
        Finding(
            title=finding["text"],
            severity="minor",
            file="",
            problem="",
            agents=[finding["tool"]],
            sources=[source(finding)],
        )
        for finding in findings
    ]
    return {frozenset(merged.sources) for merged in group(blind, needed)}


def golden(finding):
    return set(finding["golden"])


def model_group(finding):
    return {finding["model_group"]} - {None}


def tally(findings, needed=LIKELY, answer=golden):
    """Counts the pairs from two scored tools where both findings have an answer."""
    group_of = {name: members for members in grouped(findings, needed) for name in members}
    counts = Counter()
    for a, b in combinations(
        [finding for finding in findings if finding["tool"] in TOOLS and answer(finding)], 2
    ):
        if a["tool"] != b["tool"]:
            same, joined = bool(answer(a) & answer(b)), source(b) in group_of[source(a)]
            counts.update(right=same and joined, wrong=joined and not same, missed=same and not joined)
    return counts


def scores(tallies):
    """Precision, recall and F1."""
    right, wrong, missed = (sum(counts[key] for counts in tallies) for key in ("right", "wrong", "missed"))
    return [100 * right / (right + errors or 1) for errors in (wrong, missed, (wrong + missed) / 2)]


def cross_validated(pulls):
    """Each pull request's counts at the threshold that did best on the others, and those thresholds."""
    table = {needed: [tally(scored_findings(pull), needed) for pull in pulls] for needed in THRESHOLDS}
    chosen = [
        max(
            THRESHOLDS,
            key=lambda needed: (scores(table[needed][:held] + table[needed][held + 1 :])[2], needed),
        )
        for held in range(len(pulls))
    ]
    return [table[needed][held] for held, needed in enumerate(chosen)], chosen


def with_intervals(tallies):
    """The scores with 95% intervals, from resampling whole pull requests, whose pairs are related."""
    rng = random.Random(0)
    samples = [scores(rng.choices(tallies, k=len(tallies))) for _ in range(2_000)]
    bounds = (quantiles(column, n=40) for column in zip(*samples, strict=True))
    figures = zip(("precision", "recall", "F1"), scores(tallies), bounds, strict=True)
    return ", ".join(f"{name} {value:.1f} [{cuts[0]:.1f}, {cuts[-1]:.1f}]" for name, value, cuts in figures)


def scored_findings(pull):
    return [finding for finding in pull["findings"] if finding["tool"] in TOOLS]


def matched(findings):
    return [finding for finding in findings if golden(finding)]


def commonest_words(findings, count):
    words = Counter(
        w for finding in findings for w in set(re.findall(r"\w{4,}", finding["text"])) if terms(w)
    )
    return sorted(words, key=lambda word: (-words[word], word))[:count]


def variants(pull):
    """Harder inputs made from one pull request, each with its name."""
    findings, rng = scored_findings(pull), random.Random(pull["id"])
    yield "ten tools", findings
    yield "all fifteen tools", pull["findings"]
    for _ in range(4):
        tools = rng.sample(TOOLS, 3)
        yield "three tools", [finding for finding in findings if finding["tool"] in tools]
    for size in (2, 3) * 10:
        yield "two or three findings", rng.sample(matched(findings), min(size, len(matched(findings))))
    yield "only the findings of real defects", matched(findings)
    for issue, _ in Counter(issue for finding in findings for issue in finding["golden"]).most_common(1):
        rest = [finding for finding in matched(findings) if issue not in golden(finding)]
        yield "one dominant defect", [finding for finding in findings if issue in golden(finding)] + rest[:2]
    words = commonest_words(findings, 16)
    yield (
        "only findings that share words",
        [finding for finding in findings if any(w in finding["text"] for w in words[:2])],
    )
    padded = [finding | {"text": " ".join([finding["text"], *rng.sample(words, 11)])} for finding in findings]
    yield "11 shared words added to each", padded
    yield "the same, real defects only", matched(padded)
    yield (
        "first nine words only",
        [finding | {"text": " ".join(finding["text"].split()[:9])} for finding in findings],
    )


def by_command(findings):
    """The groups of `reviewbot merge`, given one file a tool and each text as a title."""
    with tempfile.TemporaryDirectory() as folder:
        names = {f"{finding['tool']}.json" for finding in findings}
        for name in names:
            own = [
                {"id": finding["id"], "title": finding["text"]}
                for finding in findings
                if f"{finding['tool']}.json" == name
            ]
            Path(folder, name).write_text(json.dumps(own))
        argv = [sys.executable, "-m", "reviewbot", "merge", "--engine", "rules", "--format", "json", *names]
        report = json.loads(subprocess.run(argv, cwd=folder, capture_output=True, check=True).stdout)
    return {frozenset(finding["sources"]) for finding in report["findings"] + report["dropped"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cli", action="store_true")
    arguments = parser.parse_args()
    pulls = [json.loads(line) for line in arguments.data.read_bytes().splitlines() if line.strip()]

    held_out, chosen = cross_validated(pulls)
    shipped = [tally(scored_findings(pull)) for pull in pulls]
    print(f"{len(pulls)} pull requests; brackets hold 95% intervals")
    print(f"Cross-validated (thresholds {min(chosen)} to {max(chosen)}): {with_intervals(held_out)}")
    print(f"As shipped (threshold {LIKELY}): {with_intervals(shipped)}")

    print("\nWorst pull requests, as shipped")
    counted = [(pull["id"], counts) for pull, counts in zip(pulls, shipped, strict=True) if counts.total()]
    for name, counts in sorted(counted, key=lambda pair: scores([pair[1]])[2])[:5]:
        pairs = ", ".join(f"{counts[key]} {key}" for key in ("right", "wrong", "missed"))
        print(f"  {name:<18} F1 {scores([counts])[2]:5.1f}  {pairs}")

    rows = {}
    for pull in pulls:
        for name, findings in variants(pull):
            rows.setdefault(name, []).append(tally(findings))
    rows["before a model joins the rest"] = [tally(scored_findings(pull), EVIDENT) for pull in pulls]
    rows["all findings, model-labelled"] = [
        tally(scored_findings(pull), answer=model_group) for pull in pulls
    ]
    rows["the same, before a model"] = [tally(scored_findings(pull), EVIDENT, model_group) for pull in pulls]
    print(f"\n{'Variants, as shipped':<36}precision  recall      F1")
    for name, tallies in rows.items():
        print("  {:<34}{:9.1f}{:8.1f}{:8.1f}".format(name, *scores(tallies)))

    if arguments.cli:
        differing = [
            pull["id"]
            for pull in pulls
            if by_command(scored_findings(pull)) != grouped(scored_findings(pull))
        ]
        print(f"\n`reviewbot merge` groups differently on: {', '.join(differing) or 'none'}")
        sys.exit(bool(differing))


if __name__ == "__main__":
    main()
