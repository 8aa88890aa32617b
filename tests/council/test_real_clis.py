"""A council through the three real CLIs, headless and live, against a stand-in model."""

import json
import re
import shlex
import shutil
import tempfile
from pathlib import Path

import pytest

from reviewbot.council.live import marked
from tests.engines.test_real_clis import reads
from tests.support.cli_real import RealCli
from tests.support.project import REVIEWBOT

# Longer than a pane is wide, and with more lines than it is high.
SUMMARY = " ".join(['The "cart" is sound, <b>_as_</b> *far* as `total` goes.'] * 6)
POINTS = [
    {"title": f"Point {n}", "detail": "", "severity": "note", "file": None, "line": None} for n in range(9)
]
SAID = {"summary": SUMMARY, "score": 85, "dimensions": [], "points": POINTS, "recommendations": []}
LISTS = ["dimensions", "agreements", "disputes", "critical_issues", "recommendations"]
RULED = {"conclusion": "Go ahead.", "next_question": None} | {key: [] for key in LISTS}


@pytest.fixture
def clis(project):
    project.commit({"cart.py": "total = sum\n"})
    claude = RealCli("claude", project)
    for name in ("codex", "gemini"):
        (project.bin / "node").unlink()  # Each links it.
        claude.env |= RealCli(name, project).env
    return claude


def answer(sent):
    if "You chair a council" in sent:
        return RULED
    return SAID | {"responses": []} if "this is rebuttal round" in sent else SAID


def assert_held_in_one_conversation_each(clis, card, members):
    assert (card["status"], card["score"], card["notes"]) == ("complete", 85, []), card
    assert [(member["engine"], member["summary"]) for member in card["members"]] == [
        (name, SUMMARY) for name in members
    ]
    assert {task["calls"] for task in card["tasks"]} == {1}
    rebuttals = [
        sent for request in clis.requests if "this is rebuttal round" in (sent := json.dumps(request["body"]))
    ]
    assert len(rebuttals) >= len(members) and all("unseen by you" in sent for sent in rebuttals)


@pytest.mark.real_cli
def test_gemini_and_codex_sit_and_claude_chairs(clis):
    def model(request):
        return {"text": json.dumps(answer(json.dumps(request)))}

    clis.env["REVIEWBOT_ENGINE"] = "claude,codex,gemini"
    code, card = clis.run(REVIEWBOT, "council", "Is this code sound?", "--format", "json", answer=model)
    assert (code, card["chair"]["engine"]) == (0, "claude")
    assert_held_in_one_conversation_each(clis, card, ["gemini", "codex"])


def live_model(request):
    name = "gemini" if "contents" in request else "codex" if "input" in request else "claude"
    sent = json.dumps(request)
    orders = re.findall(r"Read all of (\S+), to its last line|the code (\w{6}), joined", sent)
    if not orders or request.get("tools") == []:
        return {"text": json.dumps(answer(sent))}
    path, code = orders[-1]
    if path:
        return {"tools": reads(name, Path(path))[:1]}
    return {"text": f"BEGIN-{code}\n```json\n{json.dumps(answer(sent), indent=2)}\n```\nEND-{code}"}


@pytest.mark.real_cli
@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
def test_live_members_answer_in_their_own_interfaces(project, clis):
    clis.store_login()
    for name in (".codex/auth.json", ".codex/config.toml", ".gemini/oauth_creds.json"):
        (project.home / name).unlink()
    clis.write_home({".claude.json": {"hasCompletedOnboarding": True}})
    project.configure(engine=["claude", "codex", "gemini"], council={"exclude_chair": False, "timeout": 40})
    out = project.folder / "card.json"
    asking = f"{REVIEWBOT} council 'Is this code sound?' --live --format json > {out} 2> {out}.err"
    inside = shlex.quote(f"{asking}; tmux wait-for -S over; sleep 5")
    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        tmux = f"tmux -u -S {short}/s"
        session = f"{tmux} new -d -x 180 -y 45 {inside} \\; wait-for over"
        script = f"{session}; {tmux} kill-server; cat {out}; cat {out}.err >&2"
        _, card = clis.run("/bin/sh", "-c", script, answer=live_model)
    assert_held_in_one_conversation_each(clis, card, ["gemini", "codex", "claude"])
    assert not list((project.folder / "tmp").glob("reviewbot-*"))


def test_an_answer_is_read_between_its_markers():
    assert marked("BEGIN-x\n{", "x") is None and marked("END-y", "x") is None
    assert marked('"cut": 1}\nEND-x', "x") == ""
    assert json.loads(
        marked('> BEGIN-x\n 1 {\n 2   "a": "wrapped\n   shop/\n  cart.py"\n 3 }\n END-x\n', "x")
    ) == {"a": "wrapped shop/cart.py"}
