"""A user's machine with work that a fault could destroy. It is built once and restored before each run."""

import copy
import itertools
import json
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from tests.campaign.checkouts import CHECKOUTS
from tests.github.shop import BASE, CART, GUARD, NAMELESS
from tests.support import secrets
from tests.support.github_lead import LeadGitHub
from tests.support.project import REVIEWBOT, Project

DEPLOY_TOKEN = "Vx7" + "Kq2Lm9Zr4Tb8Nw3Hd6Jy"
LABELLED = f"{CART}\n\ndef label(name):\n    return name.strip().title()\n"
UNCOMMITTED = {
    "forms.py": BASE["forms.py"] + "# An edit of mine.\n",
    "staged.txt": "Staged.\n",
    "notes.txt": "Untracked.\n",
    ".env": f"STRIPE_KEY={secrets.STRIPE}\n",
}
BACKLOG_ITEM = "Prices are not rounded"
TIMEOUT_SECONDS = 120


@dataclass
class Run:
    """How a command ended, and what it printed."""

    # The code is None if the command had to be stopped.
    code: int | None
    output: str


class Process:
    """A running command. Its output goes to a file, since a stray descendant could hold a pipe open."""

    def __init__(self, project, argv):
        self.output = tempfile.TemporaryFile()  # noqa: SIM115
        self.child = subprocess.Popen(
            list(map(str, argv)),
            cwd=project.root,
            env=project.env,
            stdin=subprocess.DEVNULL,
            stdout=self.output,
            stderr=self.output,
            start_new_session=True,
        )

    def finish(self):
        try:
            code = self.child.wait(TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            code = None
            self.child.kill()
            self.child.wait()
        with self.output:
            self.output.seek(0)
            return Run(code, self.output.read().decode(errors="replace"))


class Machine(ExitStack):
    """A clone on `feature`, with a secret at the base, a finished review, a dismissal and a backlog item."""

    def __init__(self, folder, secret_rules, checkout="full"):
        super().__init__()
        self.live, self.saved = folder / "live", folder / "saved"
        self.live.mkdir(parents=True)
        self.project = project = Project(self.live, secret_rules)
        self.agent, self.github = self.live / "agent", None
        self.agent.mkdir()
        self.script = {"guard": GUARD, "findings": {"direct": [NAMELESS]}, "writes": {}, "replies": {}}
        self.script_engines()
        project.env["DEPLOY_TOKEN"] = DEPLOY_TOKEN
        self.checkout = CHECKOUTS[checkout](project)
        project.commit(BASE | {"settings.py": f'TOKEN = "{secrets.GITHUB}"\n'} | self.checkout.base(), "Base")
        self.prepare("backlog", "add", "--title", BACKLOG_ITEM, "--file", "cart.py")
        self.checkout.before_the_branch()
        project.git("checkout", "-q", "-b", "feature")
        project.commit({"cart.py": LABELLED} | self.checkout.change())
        self.checkout.before_the_first_review()
        self.prepare("diff", expect=1)
        self.prepare("dismiss", "CR-001", "--reason", "Every product has a name")

    def prepare(self, *words, expect=0):
        run = Process(self.project, [REVIEWBOT, *words]).finish()
        assert run.code == expect, run.output

    def connect(self):
        self.github = self.enter_context(LeadGitHub(self.project))
        return self.github

    def script_engines(self, kind="command", timeout=None, **fault):
        """Configures two engines of this kind, which answer correctly apart from the given fault."""
        program = [sys.executable, "-I", "-S", str(Path(__file__).with_name("agent.py")), str(self.agent)]
        engines = {name: {"type": kind, "command": program} for name in ("one", "two")}
        self.project.configure(engines=engines, engine=list(engines), timeout=timeout)
        (self.agent / "script.json").write_text(json.dumps(self.script | fault))

    @property
    def calls(self):
        return sorted(self.agent.glob("*.call"))

    @property
    def prompts(self):
        """What reviewers were asked, in this run and in all before it."""
        return [path.read_text() for path in self.agent.glob("*.prompt")]

    @property
    def secrets(self):
        return [secrets.GITHUB, secrets.STRIPE, DEPLOY_TOKEN, *(self.github.accounts if self.github else ())]

    def save(self):
        project = self.project
        project.write(uncommitted := UNCOMMITTED | self.checkout.after_the_last_commit())
        project.git("add", "staged.txt")
        self.script_engines()
        for call in self.calls:
            call.unlink()
        finished = [*project.root.glob(".harness/reviews/*/*-review.*")]
        [dismissals] = project.root.glob(".git/reviewbot/dismiss*.json")
        paths = [*finished, dismissals, *(project.root / name for name in uncommitted)]
        self.protected = {path: path.read_bytes() for path in paths}
        self.head = project.git("rev-parse", "HEAD")
        shutil.copytree(self.live, self.saved, symlinks=True)
        if self.github:
            self._posted = self._copy_of({name: getattr(self.github, name) for name in _GITHUB_STATE})
            self._next = self.github.next_id(), self.github.next_number()

    def restore(self):
        """Restores the saved state at the same path, since settings and hooks hold absolute paths."""
        shutil.rmtree(self.live)
        subprocess.run(["cp", "-Rp", self.saved, self.live], check=True)
        if github := self.github:
            vars(github).update(self._copy_of(self._posted), calls=[], faults=[])
            github.next_id, github.next_number = (itertools.count(start).__next__ for start in self._next)

    def _copy_of(self, state):
        return copy.deepcopy(state, {id(self.github): self.github})


_GITHUB_STATE = ("pulls", "statuses", "issues", "resolved", "milestones", "blockers")
