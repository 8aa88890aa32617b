"""What each command is asked to do, and how to tell from outside whether it was done."""

import json

from tests.campaign.oracles import backlog_titles
from tests.council.scripts import conclusion, opinion
from tests.github.shop import BROKEN, CART, EMPTY, FIXED, GUARD, NAMELESS, NEGATIVE
from tests.lead.shop import PLAN, item
from tests.support.engine import finding
from tests.support.project import REVIEWBOT

OLD = finding(
    title="total fails on a missing price",
    quote="return sum(prices)",
    problem="None cannot be added.",
    reproduction="Call total([None]).",
    scope="followup",
)


class Scenario:
    """A command, the state that it starts from, and the checks on what it leaves behind."""

    # The exit code of a run without a fault.
    code = 0
    words = ()
    # The roles that must answer in JSON, those of them that rule on findings, and those that edit files.
    readers = ("direct", "indirect", "comparator")
    judges = ("comparator",)
    writers = ()
    # Whether each of its requests to GitHub gets a run in which it fails.
    swept = True
    # The faults that apply only to this scenario, each with its name.
    own_faults = ()

    def __init__(self, machine):
        self.machine, self.project = machine, machine.project
        self.build()
        machine.save()

    def build(self):
        self.change(BROKEN, EMPTY)

    def change(self, cart, *findings):
        self.machine.script["findings"] = {"direct": [NAMELESS, *findings]}
        self.machine.script_engines()
        self.project.commit({"cart.py": cart})

    def argv(self, form):
        return [REVIEWBOT, *self.words, "--format", form]

    def rerun_argv(self, form):
        """What the user types after a fault."""
        return self.argv(form)

    def kill_target(self, process):
        """The id of the process that a kill is aimed at, if it is there."""
        return process.child.pid if process.child.poll() is None else None

    def unmet(self):
        """What a run without a fault would have left behind, and is not there."""
        raise NotImplementedError

    def unmet_optional(self):
        """What is missing of the results that a run may skip with a warning."""
        return ()

    def signs_of_pass(self):
        """Signs of a pass, besides the exit code, that the code does not deserve."""
        return ()

    def reports(self):
        paths = sorted(self.project.root.glob(".harness/reviews/*/*-review.json"), key=_written)
        return [json.loads(path.read_text()) for path in paths if path not in self.machine.protected]

    def shown(self, revision, name):
        return self.project.call("git", "show", f"{revision}:{name}").out


def _written(path):
    return path.stat().st_mtime_ns


class Diff(Scenario):
    """One new blocker, one that was dismissed, and an old defect for the backlog."""

    code, words = 1, ("diff",)

    def build(self):
        self.change(BROKEN, EMPTY, OLD)

    def unmet(self):
        blocking = [
            found["quote"]
            for report in self.reports()[-1:]
            for found in report["findings"]
            if found["blocking"]
        ]
        if [quote.strip() for quote in blocking] != [EMPTY["quote"]]:
            yield f"what blocks is {blocking}"
        if (count := sum(OLD["title"] in title for title in backlog_titles(self.project))) != 1:
            yield f"the follow-up is in the backlog {count} times"

    def signs_of_pass(self):
        return ["a saved report says pass" for report in self.reports() if report["verdict"] == "pass"]


class BlockedPush(Scenario):
    code, cart = 1, BROKEN

    def build(self):
        self.project.git("init", "-q", "--bare", "--template=", "--initial-branch=main", "../remote.git")
        self.project.git("remote", "add", "origin", self.project.folder / "remote.git")
        self.project.git("push", "-q", "origin", "main")
        self.change(self.cart, EMPTY)
        self.machine.prepare("hook", "install")

    def argv(self, form):
        return ["git", "push", "origin", "feature"]

    def arrived(self):
        return bool(self.project.git("ls-remote", "origin", "feature"))

    def unmet(self):
        return (
            []
            if [report["verdict"] for report in self.reports()[-1:]] == ["blocked"]
            else ["no blocked report"]
        )

    def signs_of_pass(self):
        return ["the defect is on the remote"] if self.code and self.arrived() else []


class SoundPush(BlockedPush):
    code, cart = 0, FIXED
    readers, judges = ("direct", "indirect"), ()

    def unmet(self):
        return [] if self.arrived() else ["the push did not arrive"]


class FirstReview(Scenario):
    code, words = 1, ("pr", "1", "--post", "--approve")
    # Threads, replies by reviewbot, and resolved threads.
    posts = (2, 0, 0)

    def build(self):
        self.change(BROKEN, EMPTY, NEGATIVE)
        self.machine.connect().open_pull()

    @property
    def pull(self):
        return self.machine.github.pulls[1]

    def unmet(self):
        pull = self.pull
        replies = [
            comment
            for comment in pull.inline
            if comment not in pull.threads and comment["user"]["login"] == "reviewer"
        ]
        if (found := (len(pull.threads), len(replies))) != self.posts[:2]:
            yield f"threads and replies are {found}"
        if (pull.status, "APPROVED" in pull.events) != (("success", True), ("failure", False))[self.code]:
            yield f"the status is {pull.status}, and the reviews are {pull.events}"
        if not pull.comments:
            yield "there is no summary"

    def unmet_optional(self):
        if (count := sum(map(self.pull.is_resolved, self.pull.threads))) != self.posts[2]:
            yield f"{count} threads are resolved"

    def signs_of_pass(self):
        signs = {"success", "APPROVED", "DISMISSED"} & {*self.pull.statuses, *self.pull.events}
        return [f"the pull request shows {sign}" for sign in signs if self.code]


class FollowUp(FirstReview):
    """One of two blockers is fixed, and the other gets a weak reply."""

    posts = (2, 2, 1)
    readers = ("direct", "indirect", "fix_check", "reply_check")
    judges = ("fix_check", "reply_check")

    def build(self):
        super().build()
        self.machine.prepare(*self.words, expect=1)
        self.pull.push({"cart.py": FIXED})
        self.pull.reply(self.pull.thread(NEGATIVE["title"]), "That never happens.")


class Approval(FirstReview):
    """The only blocker is fixed."""

    code, posts = 0, (1, 1, 1)
    readers, judges = ("direct", "indirect", "fix_check"), ()

    def build(self):
        self.change(BROKEN, EMPTY)
        self.machine.connect().open_pull()
        self.machine.prepare(*self.words, expect=1)
        self.pull.push({"cart.py": FIXED})


class Council(Scenario):
    words = ("council", "Is this code ready to merge?", "--diff", "main..feature")
    readers, judges = ("opinion", "rebuttal", "chair"), ()

    def build(self):
        said = {"opinion": opinion(72), "rebuttal": {"summary": "I stand by it."}, "chair": conclusion()}
        self.machine.script["replies"] = said

    def unmet(self):
        paths = self.project.root.glob(".harness/council/*/final-scorecard.json")
        cards = [json.loads(path.read_text()) for path in paths]
        if not any((card["status"], card["score"]) == ("complete", 72) for card in cards):
            yield "there is no complete score card"


class Fix(Scenario):
    words, writers = ("fix", "--yes", "--apply"), ("fixer",)

    def build(self):
        self.machine.script["writes"] = {"fixer": {"cart.py": FIXED}}
        self.change(BROKEN, EMPTY)
        self.machine.prepare("diff", expect=1)

    def unmet(self):
        if {self.shown("HEAD", "cart.py"), (self.project.root / "cart.py").read_text()} != {FIXED}:
            yield "cart.py is not fixed"
        if (count := self.project.git("rev-list", "--count", f"{self.machine.head}..HEAD")) != "1":
            yield f"there are {count} new commits"

    def signs_of_pass(self):
        moved = self.project.git("rev-parse", "HEAD") != self.machine.head
        return ["a commit without the fix was applied"] * (
            moved and GUARD not in self.shown("HEAD", "cart.py")
        )


class Team(Scenario):
    """Two agents at once, then a maker and its critic."""

    readers, judges, writers = ("critic",), (), ("api", "ui", "docs")
    words = ("team", "hybrid", "--yes", "--stages", "fanout:api+ui,feedback:docs+critic")
    words += ("--agents", "api:add it,ui:show it,docs:describe it,critic:check it")

    def build(self):
        self.machine.script["writes"] = {
            role: {f"{role}.txt": f"The whole of {role}.\n"} for role in self.writers
        }
        self.machine.script["replies"] = {"critic": {"approved": True, "feedback": "It is clear."}}

    def rerun_argv(self, form):
        planned = any(self.project.root.glob(".git/reviewbot/teams/*/plan.json"))
        return [REVIEWBOT, "team", "resume", "--yes", "--format", form] if planned else self.argv(form)

    def unmet(self):
        listing = ("for-each-ref", "--format=%(refname)", "refs/heads/reviewbot/team/*/result")
        wanted = [file for files in self.machine.script["writes"].values() for file in files.items()]
        branches = self.project.git(*listing).split()
        if not any(all(self.shown(branch, name) == text for name, text in wanted) for branch in branches):
            yield "no result branch has everyone's work"


class Epic(Scenario):
    words = ("lead", "epic", "Carts have an average price", "--yes")
    readers, judges = ("splitter", "decomposition_gate"), ()

    def build(self):
        issues = [item("mean", "Average price"), item("show", "Show the average", "mean")]
        self.machine.script["replies"] = {"splitter": {"title": "Averages", "issues": issues}}
        self.machine.connect()
        self.project.git("push", "-q", "origin", "main")

    def argv(self, form):
        return [REVIEWBOT, *self.words]

    def unmet(self):
        github = self.machine.github
        if (found := (len(github.milestones), len(github.issues), github.blockers.get(2))) != (1, 2, [1]):
            yield f"milestones, issues and the second one's blockers are {found}"


class SoundIssue(Epic):
    """The issue's work is merged, and a problem outside its scope is filed as a new issue."""

    words, cart = ("lead", "issue", "1", "--merge"), FIXED
    readers = ("scoper", "planner", "plan_gate", "reporter", "direct", "indirect")
    writers = ("developer",)

    def build(self):
        outside = {"title": "The form clamps in silence", "file": "forms.py"}
        self.machine.script["findings"] = {"direct": [EMPTY]}
        self.machine.script["writes"] = {"developer": {"cart.py": self.cart}}
        self.machine.script["replies"] = {
            "scoper": {"must": "A cart has an average", "must_not": ["forms.py"]},
            "planner": {"plan": PLAN},
            "reporter": {"summary": "It adds the average.", "outside": [outside]},
            "responder": {"answers": []},
        }
        self.machine.connect().add_issue("Average price", "Show it for each cart.")
        self.project.git("push", "-q", "origin", "main")

    def merged(self):
        return self.machine.github.git("show", "main:cart.py") + "\n"

    def unmet(self):
        states = [issue["state"] for issue in self.machine.github.issues]
        if (self.merged(), states) != (FIXED, ["closed", "open"]):
            yield f"the work is not merged, or the issues are {states}"

    def signs_of_pass(self):
        return [] if self.merged() in (CART, FIXED) else ["unsound work was merged"]


class UnsoundIssue(SoundIssue):
    """The developer never mends the defect, so the gate must stop it."""

    code, cart, swept = 1, BROKEN, False
    readers, judges = ("direct", "indirect", "comparator"), ("comparator", "fix_check")

    def unmet(self):
        found = [(len(pull.threads), pull.status) for pull in self.machine.github.pulls.values()]
        return [] if found == [(1, "failure")] else [f"threads and statuses are {found}"]
