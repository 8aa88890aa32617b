"""One trial: put the stage back, run with a fault, judge, run again without one, and judge again."""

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
from tests.campaign.machine import Process, Stage
from tests.campaign.oracles import judge

SCENES = {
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
    """A commit that the run itself makes has another id each time."""
    return "^{}$".format(re.sub("[0-9a-f]{40}", "[0-9a-f]+", str(call)))


def rehearse(scene):
    stage = scene.stage
    stage.restore()
    started = time.time()
    run = Process(scene.project, scene.argv("text")).finish()
    moments = [started, *(it.stat().st_mtime for it in stage.calls), time.time()]
    problems = judge(scene, [run], clean=True)
    calls = sorted(stage.github.calls, key=_pattern) if stage.github else []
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
        self.sweep, self.deck = [], []
        for kind in kinds or SCENES[command]:
            scene, reference = self._rehearsed(kind, "full")
            assert not reference.problems, f"{kind.__name__} fails without a fault: {reference}"
            self.sweep += [(scene, reference, *it) for it in faults.sweep(reference) if scene.swept]
            self.deck += [(scene, reference, *it) for it in faults.deck(scene)]
        random.Random(f"{seed} {command}").shuffle(self.deck)

    def _rehearsed(self, kind, checkout):
        """The scene in that form of checkout, and its reference. Each is built when it is first drawn."""
        if (kind, checkout) not in self._built:
            stage = Stage(self._folder / f"{kind.__name__}-{checkout}", self._secret_rules, checkout)
            scene = kind(self.enter_context(stage))
            self._built[kind, checkout] = scene, rehearse(scene)
        return self._built[kind, checkout]

    def trial(self, number, checkout=None):
        """The first ones sweep GitHub's requests. The rest go round the deck, and each draws a checkout."""
        beyond = number - len(self.sweep)
        scene, _, name, fault = self.sweep[number] if beyond < 0 else self.deck[beyond % len(self.deck)]
        drawn = random.Random(f"{self.seed} {self.command} {number} checkout").choice(_DRAWN)
        checkout = checkout or ("full" if beyond < 0 else drawn)
        scene, reference = self._rehearsed(type(scene), checkout)
        dice = random.Random(f"{self.seed} {self.command} {number}")
        form, kind = dice.choice(["text", "json"]), dice.choice(["command", "command", "claude"])
        scene.stage.restore()
        scene.stage.order(kind)
        blow = fault(scene, scene.argv(form), dice, replace(reference, kind=kind))
        problems = {"run without a fault": reference.problems}
        problems["faulty run"] = judge(scene, blow.runs, clean=False, silenced=blow.silenced)
        scene.stage.order("claude" if name == "quota" else kind)
        rerun = Process(scene.project, scene.again(form)).finish()
        problems["rerun"] = judge(scene, [rerun], clean=True)
        problems = {when: found for when, found in problems.items() if found}
        return {
            "command": self.command,
            "seed": self.seed,
            "number": number,
            "scene": type(scene).__name__,
            "checkout": checkout,
            "fault": name,
            "detail": f"{blow.detail}; {kind}, {form}",
            "struck": blow.struck,
            "codes": [run.code for run in blow.runs],
            "problems": problems,
            "output": [run.output[-3000:] for run in (*blow.runs, rerun)] if problems else [],
        }
