"""The fault campaign: seeded runs of each command under a fault, each followed by a clean rerun.

python -m benchmarks.campaign [--runs N] [--seed S] [--jobs J] [--only COMMAND] [--keep FOLDER]

Exits with 1 if an oracle objects to any run. docs/benchmarks.md has the method.
"""

import argparse
import json
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.campaign.trials import Campaign
from tests.support.project import warm_secret_rules

# The runs of a full campaign. Those of `pr` and `lead` begin with the sweep of GitHub's requests.
SHARES = {"lead": 109, "pr": 116, "fix": 80, "hook": 74, "team": 54, "diff": 57, "council": 54}
SHARES |= {"lead-run": 28, "fix-check": 30, "hook-background": 37, "council-start": 36}


def kept(folder, command, seed):
    path = folder / f"{command}-{seed}.jsonl"
    return (
        {result["number"]: result for result in map(json.loads, path.read_text().splitlines())}
        if path.exists()
        else {}
    )


def run_part(folder, command, seed, numbers):
    with Campaign(command, seed, folder / "rules") as campaign:
        for number in numbers:
            result = campaign.trial(number)
            with (folder / f"{command}-{seed}.jsonl").open("a") as file:
                file.write(json.dumps(result) + "\n")
            print("F" if result["problems"] else ".", end="", file=sys.stderr, flush=True)


def table(results, key):
    groups = defaultdict(list)
    for result in results:
        groups[result[key]].append(result)
    print(f"\n| {key.capitalize()} | Runs | Struck | Exit 0 | Exit 1 | Exit 2 or 3 | Signal | Failed |")
    print("|---|" + "--:|" * 7)
    for name, group in [*sorted(groups.items(), key=lambda item: item[0].lower()), ("All", results)]:
        codes = [result["codes"][0] for result in group]
        endings = [codes.count(0), codes.count(1), codes.count(2) + codes.count(3)]
        counts = [len(group), sum(result["struck"] for result in group), *endings, len(group) - sum(endings)]
        print(
            "|", " | ".join(map(str, [name, *counts, sum(bool(result["problems"]) for result in group)])), "|"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, help=f"shared among the commands; {sum(SHARES.values())} for all")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--only", action="append", choices=SHARES, help="may be repeated")
    parser.add_argument(
        "--keep", type=Path, help="a folder for the results; runs that it has are not repeated"
    )
    options = parser.parse_args()
    shares = {command: SHARES[command] for command in options.only or SHARES}
    scale = options.runs / sum(shares.values()) if options.runs else 1
    wanted = {command: range(max(1, round(share * scale))) for command, share in shares.items()}
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(options.jobs) as pool:
        folder = (options.keep or Path(scratch)).resolve()
        (folder / "rules").mkdir(parents=True, exist_ok=True)
        warm_secret_rules(folder / "rules")
        # Each part builds its own machines, so a command is split only where jobs would be idle.
        ways, parts = max(1, options.jobs // len(wanted)), []
        for command, numbers in wanted.items():
            missing = sorted(set(numbers) - set(kept(folder, command, options.seed)))
            parts += [(command, options.seed, missing[at::ways]) for at in range(min(ways, len(missing)))]
        for future in [pool.submit(run_part, folder, *part) for part in parts]:
            future.result()
        done = {command: kept(folder, command, options.seed) for command in wanted}
    results = [done[command][number] for command, numbers in wanted.items() for number in numbers]
    failed = [result for result in results if result["problems"]]
    for result in failed:
        print(json.dumps(result, indent=2))
    table(results, "command")
    table(results, "fault")
    table(results, "checkout")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
