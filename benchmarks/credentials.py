"""Scores secret detection on labelled snippets, through `reviewbot diff`.

python -m benchmarks.credentials [--verbose] FILE.jsonl...

A row has `kind` (`credential` or `harmless`), `path`, `text` and `value`. All rows of a file are one change.
It is reviewed once with no model, and once by a scripted engine that confirms every guess.
"""

import argparse
import json
from pathlib import Path

from benchmarks.support import scratch_project
from tests.support.engine import Engine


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


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--verbose", action="store_true", help="print each row that went wrong")
    options = parser.parse_args()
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
