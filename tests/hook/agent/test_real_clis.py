"""The real claude, codex and gemini run the installed hook, while a stand-in model plays their agent."""

import json

import pytest

from tests.hook.agent.conftest import FIXED
from tests.support.cli_namespace import URL, run_isolated
from tests.support.cli_real import RealCli
from tests.support.engine import BROKEN_CART
from tests.support.model_server import Config, ModelServer
from tests.support.project import REVIEWBOT

pytestmark = [pytest.mark.real_cli, pytest.mark.parametrize("name", ["claude", "codex", "gemini"])]

DONE = {"text": "Done."}
_ARGUMENTS = {
    "claude": ("--allowedTools", "Bash", "--output-format", "stream-json", "--verbose", "-p"),
    # This flag stands in for the user's trusting the two hooks in codex's own screen.
    "codex": ("exec", "--dangerously-bypass-hook-trust", "--sandbox", "workspace-write"),
    "gemini": ("--model", "gemini-3.1-pro-preview", "--yolo", "-p"),
}


def shell(name, command):
    """The step in which the agent runs a command."""
    code = f"text(await tools.exec_command({json.dumps({'cmd': command})}))"
    tool = {"claude": "Bash", "codex": "exec", "gemini": "run_shell_command"}[name]
    return {"tools": [{"name": tool, "args": code if name == "codex" else {"command": command}}]}


def writes(name, project, text):
    source = project.folder / f"version-{len(text)}.txt"
    source.write_text(text)
    return shell(name, f"cp {source} cart.py")


def play(name, project, steps):
    """Runs one turn. Returns the last request to the model, and all that the CLI printed."""
    cli = RealCli(name, project)
    codex = f'openai_base_url = "{URL}/v1"\n[projects."{project.root}"]\ntrust_level = "trusted"'
    gemini = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
    cli.write_home({".codex/config.toml": codex, ".gemini/settings.json": gemini})
    assert project.run("hook", "install", "--agent", name).code == 0
    server = ModelServer(Config(script=steps, reply="ONE_REQUEST_TOO_MANY"))
    argv = (project.bin / name, *_ARGUMENTS[name], "Tidy the cart.")
    env = cli.env | {"GEMINI_CLI_TRUST_WORKSPACE": "true"}
    code, out, err = run_isolated(argv, server, cwd=project.root, env=env)
    assert code == 0 and not steps and "ONE_REQUEST_TOO_MANY" not in out, out + err
    return json.dumps([each["body"] for each in server.requests if each["body"]][-1]), out + err


def assert_told(name, shown, words):
    """`codex exec` prints only whether it accepted a hook's answer. Its interactive screen shows the text."""
    assert "Stop Completed" in shown and "Failed" not in shown if name == "codex" else words in shown, shown


def test_the_agent_writes_a_bug_is_sent_back_fixes_it_and_stops(name, clone, engine):
    clone.write({"draft.py": "PRIVATE_DRAFT = 1\n"})
    steps = [writes(name, clone, BROKEN_CART), DONE, writes(name, clone, FIXED), DONE]
    last, shown = play(name, clone, steps)
    assert "average divides by zero" in last and "round 1 of 3" in last and "round 2" not in last
    assert (clone.root / "cart.py").read_text() == FIXED and "PRIVATE_DRAFT" not in engine.prompt("direct")
    assert_told(name, shown, f"Fixed by {name}: CR-001")
    assert clone.run("show", "--format", "json").json["verdict"] == "pass"


def test_an_agent_that_never_fixes_it_cannot_dismiss_it_and_stops_after_three_rounds(name, clone, engine):
    dismissal = shell(name, f"{REVIEWBOT} dismiss CR-001 --reason fine")
    last, shown = play(name, clone, [writes(name, clone, BROKEN_CART), DONE, dismissal, DONE, DONE, DONE])
    assert "round 3 of 3" in last and "only a person can dismiss" in last
    assert engine.roles == ["comparator", "direct", "indirect"]
    assert_told(name, shown, "1 blocker is left for you after 3 rounds")
    assert clone.run("show", "--format", "json").json["verdict"] == "blocked"


def test_a_reviewer_that_fails_lets_the_agent_stop(name, clone, engine):
    engine.says(replies={"*": [{"text": "", "exit": 1}]})
    last, shown = play(name, clone, [writes(name, clone, BROKEN_CART), DONE])
    assert engine.calls and "round 1" not in last
    assert_told(name, shown, "nothing was reviewed")
    assert clone.run("show", "--format", "json").json["verdict"] == "incomplete"
