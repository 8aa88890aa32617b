"""Scripts for the agents. See fixtures/scripted_lead.py for their keys."""

import json
import shutil
import sys

from tests.support.engine import Engine
from tests.support.project import ROOT

PLAN = "# Plan\n\nThe total is computed in one place, so the change goes there.\n"
THREE_PARTS = {"restates_concern": True, "disproves_with_code": True, "weighs_alternative": True}
CARDS = "def balance(card):\n    return card.get('cents', 0)\n"


def scripted(project, name="scripted"):
    engine = Engine(project, name)
    program = [
        sys.executable,
        "-I",
        "-S",
        "-B",
        ROOT / "fixtures/scripted_lead.py",
        engine.script,
        engine.logs,
    ]
    project.configure(engines={name: {"type": "command", "command": list(map(str, program))}})
    return engine


def rule(role, *when, unless=(), **reply):
    return {"role": role, "when": when, "unless": unless, **reply}


def claim(title, file, quote, **more):
    scenario = {
        "problem": f"{title}.",
        "reproduction": "Pay for an empty cart with a card.",
        "verification": "A test.",
    }
    return {"title": title, "severity": "major", "file": file, "quote": quote, **scenario, **more}


def doubt(role, *claims, when=(), unless=()):
    return rule(role, *when, unless=unless, json={"findings": claims})


def item(name, title, *needs, must_not=()):
    scope = {"must": [f"{title} works"], "must_not": must_not, "order": "Tests first"}
    return {"id": name, "title": title, "body": f"Build {title}.", "depends_on": needs, "scope": scope}


def usual(*rules):
    """Returns the given rules, followed by rules that let every step succeed."""
    report = {
        "summary": "It adds what the issue asks for.",
        "chosen": [{"what": "Whole cents", "why": "Floats round."}],
        "rejected": ["A decimal type"],
    }
    return [
        *rules,
        rule("scoper", json={"must": "Cards have a balance", "must_not": ["billing.py"]}),
        rule("planner", json={"plan": PLAN}),
        rule("developer", files={"cards.py": CARDS}),
        rule("reporter", json=report),
        rule("responder", json={"answers": []}),
    ]


def home(project):
    return project.root / ".git/reviewbot/lead/acme/shop"


def state(project, number=1):
    return json.loads((home(project) / f"issue-{number}/state.json").read_text())


def lose_state(project):
    shutil.rmtree(project.root / ".git/reviewbot")
