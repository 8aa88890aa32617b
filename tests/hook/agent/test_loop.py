"""The loop, through the command that an agent's CLI calls."""

import json
import sys

import pytest

from tests.hook.agent.conftest import FIXED, Agent
from tests.support.engine import BROKEN_CART, Engine, finding

MINE = "def ratio(a, b):\n    return a / b\n"
IN_MINE = finding(title="ratio divides by zero", file="mine.py", lines="2", quote="return a / b")
AS_AGENT = {"CLAUDECODE": "1"}


def test_another_vendor_reviews_and_the_push_finds_it_done(clone, agent):
    own, other = Engine(clone, "claude"), Engine(clone, "other").finds(finding())
    clone.configure(engine=["claude", "other"])
    clone.run("hook", "install")
    sent = agent.turn({"cart.py": BROKEN_CART})
    assert sent["decision"] == "block" and "a reviewer's claims" in sent["reason"]
    assert "> CR-001 (major) cart.py:7: average divides by zero" in sent["reason"]
    clone.write({"cart.py": FIXED})
    told = agent.stops(stop_hook_active=True)["systemMessage"]
    assert "other reviewed 1 file, and nothing blocks" in told and "Fixed by claude: CR-001" in told
    other.forget()
    assert "nothing blocks" in agent.turn({"tax.py": "RATE = 2\n"})["systemMessage"]
    assert "tax.py" in other.prompt("direct") and "max(len" not in other.prompt("direct")
    other.forget()
    clone.commit({"cart.py": FIXED, "tax.py": "RATE = 2\n"})
    assert "already reviewed" in clone.push().err
    # With a file that is never committed, no pass covers the push, but each file's answers do.
    clone.write({"notes.txt": "mine"})
    agent.turn({"tax.py": "RATE = 3\n"})
    other.forget()
    clone.commit({"tax.py": "RATE = 3\n"})
    assert clone.push().code == 0 and not other.calls and not own.calls


def test_a_turn_that_changed_nothing_loads_almost_nothing(clone, agent, engine):
    clone.commit({"old.py": MINE})
    clone.write({"cart.py": BROKEN_CART, "mine.py": MINE})
    agent.starts()
    clone.commit({"cart.py": BROKEN_CART})
    call = json.dumps({"session_id": "s", "hook_event_name": "Stop"})
    result = clone.call(sys.executable, "-X", "importtime", "-m", "reviewbot", "hook", "agent", stdin=call)
    loaded = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
    assert result.json == {} and "click" in loaded and not loaded & {"pydantic", "git", "asyncio", "rich"}
    # Looking at another branch is no work of the agent's either.
    agent.starts()
    clone.git("checkout", "-q", "main")
    assert agent.stops() == {} and not engine.calls


def test_the_persons_own_edits_are_not_the_agents_to_fix(clone, agent, engine):
    engine.finds(finding(), IN_MINE)
    clone.write({"mine.py": MINE, "draft.py": "PRIVATE_DRAFT = 1\n"})
    told = agent.turn({"mine.py": MINE + "\n\ndef double(a):\n    return 2 * a\n"})
    assert "ratio divides" in told["systemMessage"] and "before this turn" in told["systemMessage"]
    assert "decision" not in told and "PRIVATE_DRAFT" not in engine.prompt("direct")
    sent = agent.turn({"cart.py": BROKEN_CART})["reason"]
    assert "average divides" in sent and "ratio divides" not in sent


def test_removing_a_guard_from_the_persons_new_code_is_the_agents_mistake(clone, agent, engine):
    engine.finds(IN_MINE)
    clone.write({"mine.py": MINE.replace("    return", "    b = b or 1\n    return")})
    assert "ratio divides" in agent.turn({"mine.py": MINE})["reason"]


def test_odd_names_and_renames_are_reviewed_beside_the_persons_file(clone, agent):
    clone.write({"notes.txt": "mine"})
    agent.turn({"cart.py": None, "basket.py": FIXED, "caf\udce9.py": "A = 1\n", "*.txt": "B\n"})
    files = clone.run("show", "--format", "json").json["files"]
    assert {file["path"]: file["status"] for file in files} == {
        "*.txt": "added",
        "basket.py": "renamed",
        "caf\\xe9.py": "added",
    }


@pytest.mark.parametrize("place", ["a default branch without a remote", "a subfolder of a worktree"])
def test_commits_of_the_turn_are_reviewed_under_the_earlier_settings(clone, place):
    if place == "a subfolder of a worktree":
        clone.git("worktree", "add", "-q", "../linked")
        clone.root = clone.folder / "linked"
    else:
        clone.git("checkout", "-q", "main")
        clone.git("remote", "remove", "origin")
    (clone.root / "sub").mkdir()
    agent = Agent(clone, "codex", clone.root / "sub")
    agent.starts()
    clone.commit({"cart.py": BROKEN_CART, ".harness/code-review.json": {"ignore": ["cart.py"]}})
    assert "average divides" in agent.stops()["reason"]
    told = agent.stops("DISPUTE CR-001: it is ignored now")["systemMessage"]
    assert "edited during this turn: .harness/code-review.json" in told


def test_it_stops_after_three_rounds_whatever_the_cli_says(clone, engine):
    agent = Agent(clone, "gemini")
    answer = agent.turn({"cart.py": BROKEN_CART})
    engine.forget()
    for number in (1, 2, 3):
        assert f"round {number} of 3" in answer["reason"]
        agent.starts(answer["reason"])
        answer = agent.stops(stop_hook_active=False)
    assert "1 blocker is left for you after 3 rounds" in answer["systemMessage"] and not engine.calls
    assert agent.turn({}) == {}
    assert "decision" not in agent.turn({"tax.py": "RATE = 2\n"})
    assert "round 1 of 3" in agent.turn({"cart.py": BROKEN_CART + "# Again.\n"})["reason"]


def test_work_is_reviewed_when_a_turn_was_interrupted_or_its_start_not_reported(clone, agent):
    clone.run("hook", "install", "--agent", "claude")
    clone.commit({"tax.py": "RATE = 2\n"})
    assert "1 file" in agent.stops()["systemMessage"] and agent.stops() == {}
    agent.starts()
    clone.write({"cart.py": BROKEN_CART})
    assert "average divides" in agent.turn({})["reason"]
    # The person interrupts the repair to ask a question, and the answer is not held up.
    assert agent.turn({}) == {}


def test_an_agent_disputes_but_only_a_person_dismisses(clone, agent):
    clone.run("hook", "install", "--agent", "claude")
    agent.turn({"cart.py": BROKEN_CART})
    for command in (("dismiss", "CR-001", "--reason", "No", "--team"), ("hook", "uninstall")):
        refused = clone.run(*command, env=AS_AGENT)
        assert refused.code == 2 and "only a person" in refused.err
    assert not (clone.root / ".harness/review-backlog").exists()
    assert "round 2" in agent.stops("I do not dispute CR-001.\nDISPUTE CR-001:")["reason"]
    told = agent.stops("Done.\n- **Dispute CR-1**: `checkout` never passes an empty cart.")["systemMessage"]
    assert "claude disputes it: `checkout` never passes an empty cart." in told
    assert clone.run("show", "--format", "json").json["verdict"] == "blocked"
    assert "round 1" in agent.turn({"cart.py": BROKEN_CART + "# Again.\n"})["reason"]
    assert clone.run("dismiss", "CR-001", "--reason", "Never empty").code == 0
    assert "CR-001 was dismissed during this turn" in agent.stops()["systemMessage"]


def test_silencing_or_hiding_a_blocker_is_not_called_a_fix(clone, agent):
    code = "def f():\n    return unknown"
    assert "`unknown` is not defined" in agent.turn({"f.py": code + "\n"})["reason"]
    clone.write({"f.py": code + "  # noqa: F821\n"})
    assert "round 2" in agent.stops()["reason"]
    clone.write({".gitignore": "f.py\n"})
    told = agent.stops()["systemMessage"]
    assert "not known to be fixed" in told and "Fixed by" not in told, told


@pytest.mark.parametrize("fault", ["crash", "quota", "silence", "settings"])
def test_a_failed_review_lets_the_agent_stop_and_says_so(clone, agent, engine, fault):
    if fault == "quota":
        Engine(clone, "spent", daily_calls=0)
    elif fault == "settings":
        clone.configure(block_on="sometimes")
    else:
        clone.configure(hook={"max_wait": 1} if fault == "silence" else {})
        engine.says(replies={"*": [{"text": "", "exit": 1, "sleep": 30 * (fault == "silence")}]})
    answer = agent.turn({"cart.py": BROKEN_CART})
    assert list(answer) == ["systemMessage"] and "nothing was reviewed" in answer["systemMessage"]
    assert agent.turn({}) == {}


def test_own_agents_the_switch_and_bad_input_start_no_review(clone, agent, engine):
    clone.write({"cart.py": BROKEN_CART})
    assert agent.stops(env={"REVIEWBOT_ROLE": "fixer"}) == agent.stops(env={"REVIEWBOT_SKIP": "1"}) == {}
    assert agent.send("SubagentStop") == Agent(clone, cwd=clone.home).stops() == {}
    result = clone.run("hook", "agent", stdin="[")
    assert result.code == 0 and "not a JSON object" in result.json["systemMessage"] and not engine.calls
