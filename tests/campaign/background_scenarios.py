"""Scenarios whose work goes on in other processes than the one that the user started."""

import json
from contextlib import suppress

import psutil

from tests.campaign import faults, scenarios
from tests.campaign.oracles import processes_in
from tests.github.shop import FIXED
from tests.support.project import REVIEWBOT


class InTheBackground:
    """Makes a kill hit the background worker, and not the command that started it."""

    # The word that names the worker on its command line.
    worker = ""

    def kill_target(self, process):
        for candidate in processes_in(str(self.machine.live)):
            with suppress(psutil.Error):
                if self.worker in candidate.cmdline():
                    return candidate.pid
        return None


class CouncilJob(InTheBackground, scenarios.Council):
    worker = "work"

    def argv(self, form):
        script = f'job=$("$0" council start "$@") && exec "$0" council wait "$job" --format {form}'
        return ["sh", "-c", script, REVIEWBOT, *self.words[1:]]

    def rerun_argv(self, form):
        begun = any(self.project.home.glob(".local/state/reviewbot/council/*/job.json"))
        return [REVIEWBOT, "council", "cross-review", "--format", form] if begun else self.argv(form)


class BlockedCommit(InTheBackground, scenarios.BlockedPush):
    """A commit starts the review, and the push comes once an agent is at work, or after three seconds."""

    worker = "after-commit"
    _SCRIPT = """
        git commit -q --allow-empty --only -m Again
        for _ in $(seq 60); do ls ../agent/*.call > /dev/null 2>&1 && break; sleep 0.05; done
        exec "$@"
    """

    def build(self):
        super().build()
        self.project.configure(hook={"debounce": 0})
        self.machine.prepare("hook", "install", "--background")

    def argv(self, form):
        return ["sh", "-c", self._SCRIPT, "sh", *self.rerun_argv(form)]

    def rerun_argv(self, form):
        return super().argv(form)


class SoundCommit(BlockedCommit, scenarios.SoundPush):
    pass


class CheckedFix(scenarios.Fix):
    words = (*scenarios.Fix.words, "--check", "sleep 0.2; test -s cart.py")
    own_faults = faults.CHECK_FAULTS

    def signs_of_pass(self):
        yield from super().signs_of_pass()
        fails = json.loads((self.machine.agent / "script.json").read_text()).get("check_fails")
        if fails and self.shown("HEAD", "cart.py") == FIXED:
            yield "a fix that failed the check was applied"


class Milestone(scenarios.SoundIssue):
    """Two issues at once, and a third that waits for the first."""

    words, swept = ("lead", "run", "1", "--merge"), False
    own_faults = (("GitHub error", faults.any_request), ("502 after a write", faults.any_write)) * 4
    own_faults += (("kill mid-call", faults.kill_mid_call),) * 2
    _ISSUES = (("one.txt", ""), ("two.txt", ""), ("three.txt", "Depends on #1"))

    def build(self):
        script, github = self.machine.script, self.machine.connect()
        script["writes"] = {"developer": {name: f"The whole of {name}.\n" for name, _ in self._ISSUES}}
        script["writes_only_what_is_named"] = True
        script["replies"] = {
            "scoper": {"must": "The file exists", "must_not": ["forms.py"]},
            "planner": {"plan": scenarios.PLAN},
            "reporter": {"summary": "It adds the file."},
        }
        github.milestones.append({"number": 1, "title": "Files", "state": "open"})
        for number, (name, body) in enumerate(self._ISSUES, 1):
            github.add_issue(f"Write {name}", body)
            github.issue(number)["milestone"] = github.milestones[0]
        self.project.git("push", "-q", "origin", "main")

    def on_main(self):
        """Whether each file that is there is whole."""
        github, wanted = self.machine.github, self.machine.script["writes"]["developer"]
        names = wanted.keys() & github.git("ls-tree", "--name-only", "main").split()
        return {name: github.git("show", f"main:{name}") + "\n" == wanted[name] for name in names}

    def unmet(self):
        github = self.machine.github
        found = (len(self.on_main()), len(github.pulls), [issue["state"] for issue in github.issues])
        return [] if found == (3, 3, ["closed"] * 3) else [f"files, pull requests and issues are {found}"]

    def signs_of_pass(self):
        merged = self.on_main()
        yield from (f"half of {name} was merged" for name, whole in merged.items() if not whole)
        if "three.txt" in merged and "one.txt" not in merged:
            yield "an issue was merged before the one that it depends on"
