"""Scores secret detection on labelled snippets, through `reviewbot diff`.

python -m benchmarks.credentials [--verbose] FILE.jsonl...
python -m benchmarks.credentials --cost [--beside OTHER_REVIEWBOT]

A row has `kind` (`credential` or `harmless`), `path`, `text` and `value`. All rows of a file are one change.
It is reviewed once with no model, and once by a scripted engine that confirms every guess.
`--cost` prints the CPU seconds of a second review beside an untouched file of made-up tokens.
"""

import argparse
import json
import random
import resource
import statistics
import string
from pathlib import Path

from benchmarks.support import scratch_project
from tests.support.engine import Engine
from tests.support.project import REVIEWBOT


def outcomes(project, rows):
    """For each row: whether its value reached an agent, blocked with no model, and blocked if confirmed."""
    engine = Engine(project)
    project.change({"README": "A project.\n"}, {row["path"]: row["text"] for row in rows})
    reports = [project.review("--engine", name).json for name in ("rules", engine.name)]
    blocked = [
        " ".join(found["problem"] for found in report["findings"] if found["blocking"] and is_secret(found))
        for report in reports
    ]
    snapshot = Path(engine.calls[0]["cwd"])
    for row in rows:
        shown = (snapshot / row["path"]).read_text() if (snapshot / row["path"]).exists() else ""
        yield row, row["value"] in shown, *(f" {row['path']}:" in places for places in blocked)


def is_secret(finding):
    return finding["rule"].startswith("secret:")


def cpu_seconds(project, program):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = project.call(program, "diff", "--format", "json")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert result.code == 0, result.err
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def later_review_seconds(program, tokens, runs):
    """The median, over reviews of new one-line commits that follow a first review."""
    choices, alphabet = random.Random(0).choices, string.ascii_letters + string.digits
    fixture = "".join(f"ghp_{''.join(choices(alphabet, k=36))}\n" for _ in range(tokens))
    with scratch_project() as project:
        Engine(project)
        project.change({"tests/tokens.txt": fixture}, {"a.py": "a = 0\n"})
        cpu_seconds(project, program)
        seconds = []
        for run in range(1, runs + 1):
            project.commit({"a.py": f"a = {run}\n"})
            seconds.append(cpu_seconds(project, program))
    return statistics.median(seconds)


def print_costs(programs, runs):
    for program in programs:
        for tokens in (0, 10_000, 20_000, 40_000):
            seconds = later_review_seconds(program, tokens, runs)
            print(f"{program}, {tokens} tokens: {seconds:.2f} CPU seconds", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--verbose", action="store_true", help="print each row that went wrong")
    parser.add_argument("--cost", action="store_true", help="measure what an untouched fixture costs")
    parser.add_argument("--beside", action="append", default=[], help="another reviewbot to measure")
    parser.add_argument("--runs", type=int, default=3, help="reviews to take the median of")
    options = parser.parse_args()
    if options.cost:
        print_costs([REVIEWBOT, *options.beside], options.runs)
    for file in options.files:
        with scratch_project() as project:
            results = list(outcomes(project, [json.loads(line) for line in file.read_text().splitlines()]))
        for kind in ("credential", "harmless"):
            rows, shown, blocked, confirmed = zip(*(r for r in results if r[0]["kind"] == kind), strict=True)
            print(
                f"{file.name}, {len(rows)} {kind}: {len(rows) - sum(shown)} hidden, {sum(blocked)} block with"
                f" no model, {sum(confirmed)} block if every guess is confirmed"
            )
        for row, shown, blocked, confirmed in results if options.verbose else ():
            if shown == (row["kind"] == "credential"):
                state = "shown" if shown else "blocks" if blocked else "weak" if confirmed else "hidden"
                print(f"  {row['kind']} {state} {row['path']} {row['value']!r}\n    {row['text']!r}")


if __name__ == "__main__":
    main()
