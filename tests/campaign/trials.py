"""One trial: restore the machine, run with a fault, check, run again without one, and check again."""

import itertools
import random
import re
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from tests.campaign import background_scenarios, faults, scenarios
from tests.campaign.checkouts import CHECKOUTS
from tests.campaign.machine import Machine, Process
from tests.campaign.oracles import check_all

SCENARIOS = {
    "diff": (scenarios.Diff,),
    "hook": (scenarios.BlockedPush, scenarios.SoundPush),
    "hook-background": (background_scenarios.BlockedCommit, background_scenarios.SoundCommit),
    "pr": (scenarios.FirstReview, scenarios.FollowUp, scenarios.Approval),
    "council": (scenarios.Council,),
    "council-start": (background_scenarios.CouncilJob,),
    "fix": (scenarios.Fix,),
    "fix-check": (background_scenarios.CheckedFix,),
    "team": (scenarios.Team,),
    "lead": (scenarios.Epic, scenarios.SoundIssue, scenarios.UnsoundIssue),
    "lead-run": (background_scenarios.Milestone,),
}
# Half of the trials have a full checkout.
_DRAWN = ["full", "full", *CHECKOUTS]


@dataclass(frozen=True)
class Reference:
    """What a run without a fault does."""

    # Seconds between its start, each agent's call and its end.
    gaps: list[float]
    # Patterns for its requests to GitHub, sorted, and which of them write.
    requests: list[str]
    writes: list[int]
    # What the oracles say of it, and its output.
    problems: dict
    output: str
    kind: str = "command"

    @property
    def calls(self):
        return len(self.gaps) - 1


def _pattern(call):
    """A pattern for a request with any commit id, since a commit that the run makes differs each time."""
    return "^{}$".format(re.sub("[0-9a-f]{40}", "[0-9a-f]+", str(call)))


def reference_run(scenario):
    """Runs the scenario without a fault, to learn its timing and its requests."""
    machine = scenario.machine
    machine.restore()
    started = time.time()
    run = Process(scenario.project, scenario.argv("text")).finish()
    moments = [started, *(call.stat().st_mtime for call in machine.calls), time.time()]
    problems = check_all(scenario, [run], clean=True)
    calls = sorted(machine.github.calls, key=_pattern) if machine.github else []
    gaps = [max(0, later - earlier) for earlier, later in itertools.pairwise(moments)]
    writes = [at for at, call in enumerate(calls) if call.writes]
    return Reference(gaps, list(map(_pattern, calls)), writes, problems, run.output)


class Campaign(ExitStack):
    """The trials of one command. A seed and a number name a trial, whatever else is run."""

    def __init__(self, command, seed, secret_rules, kinds=None):
        super().__init__()
        self.command, self.seed = command, seed
        self._folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="campaign-"))).resolve()
        self._secret_rules, self._built = secret_rules, {}
        self.sweep, self.fault_mix = [], []
        for kind in kinds or SCENARIOS[command]:
            scenario, reference = self._prepared(kind, "full")
            assert not reference.problems, f"{kind.__name__} fails without a fault: {reference}"
            self.sweep += [
                (scenario, reference, *fault) for fault in faults.sweep(reference) if scenario.swept
            ]
            self.fault_mix += [(scenario, reference, *fault) for fault in faults.fault_mix(scenario)]
        random.Random(f"{seed} {command}").shuffle(self.fault_mix)

    def _prepared(self, kind, checkout):
        """The scenario in that form of checkout, and its reference. Each is built when it is first drawn."""
        if (kind, checkout) not in self._built:
            machine = Machine(self._folder / f"{kind.__name__}-{checkout}", self._secret_rules, checkout)
            scenario = kind(self.enter_context(machine))
            self._built[kind, checkout] = scenario, reference_run(scenario)
        return self._built[kind, checkout]

    def trial(self, number, checkout=None):
        """Low numbers fail each GitHub request in turn, and the rest cycle through the fault mix."""
        beyond = number - len(self.sweep)
        scenario, _, name, fault = (
            self.sweep[number] if beyond < 0 else self.fault_mix[beyond % len(self.fault_mix)]
        )
        drawn = random.Random(f"{self.seed} {self.command} {number} checkout").choice(_DRAWN)
        checkout = checkout or ("full" if beyond < 0 else drawn)
        scenario, reference = self._prepared(type(scenario), checkout)
        rng = random.Random(f"{self.seed} {self.command} {number}")
        form, kind = rng.choice(["text", "json"]), rng.choice(["command", "command", "claude"])
        scenario.machine.restore()
        scenario.machine.script_engines(kind)
        faulted = fault(scenario, scenario.argv(form), rng, replace(reference, kind=kind))
        problems = {"run without a fault": reference.problems}
        problems["faulty run"] = check_all(scenario, faulted.runs, clean=False, silenced=faulted.silenced)
        scenario.machine.script_engines("claude" if name == "quota" else kind)
        rerun = Process(scenario.project, scenario.rerun_argv(form)).finish()
        problems["rerun"] = check_all(scenario, [rerun], clean=True)
        problems = {when: found for when, found in problems.items() if found}
        outputs = [reference.output] if reference.problems else [run.output for run in (*faulted.runs, rerun)]
        return {
            "command": self.command,
            "seed": self.seed,
            "number": number,
            "scenario": type(scenario).__name__,
            "checkout": checkout,
            "fault": name,
            "detail": f"{faulted.detail}; {kind}, {form}",
            "struck": faulted.struck,
            "codes": [run.code for run in faulted.runs],
            "problems": problems,
            "output": [text[-3000:] for text in outputs] if problems else [],
        }
