"""What holds for all three CLIs."""

import pytest

from reviewbot.engines import agent
from reviewbot.engines.base import Fault
from reviewbot.engines.registry import interactive

pytestmark = pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
KEYS = dict.fromkeys(["ANTHROPIC_API_KEY", "CODEX_API_KEY", "GEMINI_API_KEY"], "dummy")


def logged_out(machine, name):
    cli = machine.install(name)
    cli.on("status", {"loggedIn": False}, code=1, stderr="Not logged in")
    return cli


def test_a_missing_cli_is_named_with_its_remedy(machine, name):
    caller = machine.caller(name)
    assert not caller.engine.installed()
    assert caller.failure().fault is Fault.UNAVAILABLE
    assert "npm install" in caller.health().remedy


def test_a_missing_login_is_reported(machine, name):
    cli = logged_out(machine, name)
    caller = machine.caller(name)
    assert caller.health().detail == f"{name} is not logged in" and f"run `{name}" in caller.health().remedy
    # claude finds that out by itself, at once.
    if name != "claude":
        assert caller.failure().fault is Fault.UNAVAILABLE and not cli.runs("call")


def store_login(machine):
    for path in (".claude/.credentials.json", ".codex/auth.json", ".gemini/oauth_creds.json"):
        machine.write(f"home/{path}", "{}")


def test_without_a_key_a_call_needs_no_login_check(machine, name):
    cli = machine.install(name)
    store_login(machine)
    machine.caller(name).failure()
    assert cli.call and not cli.runs("status")


@pytest.mark.parametrize(("code", "stored"), [(0, False), (1, True), (2, False)])
def test_after_checks_that_are_not_understood_the_call_is_tried_without_the_key(machine, name, code, stored):
    cli = machine.install(name)
    cli.on("status", "Hello from a wrapper", code=code)
    cli.on("sandbox", code=2, stderr="error: unexpected argument '-P'")
    if stored or name == "gemini":
        store_login(machine)
    caller = machine.caller(name, KEYS)
    caller.failure()
    assert caller.health().usable and "dummy" not in cli.call["env"].values()


def test_an_interactive_launch_has_no_secret_and_no_long_prompt_in_sight(machine, name):
    cli = logged_out(machine, name)
    caller = machine.caller(name, KEYS | {"GITHUB_TOKEN": "hidden", "TERM": "screen"})
    launch = caller.run(interactive(caller.engine, caller.request("word " * 9000), machine.folder / "live"))
    task = machine.folder / "live/task/task.md"
    assert launch.argv[0] == str(cli.path) and str(task) in " ".join(launch.argv)
    assert "word " * 9000 in task.read_text() and "word word" not in " ".join(launch.argv)
    assert launch.env["TERM"] == "screen" and "hidden" not in launch.env.values()
    scrollback = {"claude": "CLAUDE_CODE_DISABLE_ALTERNATE_SCREEN", "codex": "--no-alt-screen"}
    assert name == "gemini" or scrollback[name] in (*launch.argv, *launch.env)


def test_inside_the_sandbox_of_codex_nothing_is_started(machine, name):
    cli = logged_out(machine, name)
    error = machine.caller(name, KEYS | {"CODEX_SANDBOX_NETWORK_DISABLED": "1"}).failure()
    assert error.fault is Fault.UNAVAILABLE and "no network" in str(error)
    assert not cli.runs("status") + cli.runs("call")


def test_a_cli_sees_its_own_key_and_no_other_secret(machine, name):
    cli = logged_out(machine, name)
    caller = machine.caller(
        name, KEYS | dict.fromkeys(["GITHUB_TOKEN", "AWS_PROFILE", "OPENAI_API_KEY"], "dummy")
    )
    caller.failure()
    [key] = [name for name, value in cli.call["env"].items() if value == "dummy"]
    assert caller.health().detail == f"the API key in {key}" and caller.health().metered
    assert cli.call["env"]["REVIEWBOT_ROLE"] == "direct"


def test_the_command_setting_replaces_the_executable(machine, name):
    cli = logged_out(machine, "wrapper")
    machine.caller(name, KEYS, command=("wrapper", "--first")).failure()
    assert cli.call["argv"][0] == "--first"


def test_output_of_any_shape_without_a_result_is_a_failure(machine, name):
    kinds = ["assistant", "rate_limit_event", "item.completed", "turn.failed", "message", "tool_use", "error"]
    odd = [{"type": kind, "message": [1], "item": None, "error": 3, "tool_name": {}} for kind in kinds]
    logged_out(machine, name).on("call", "prose", "[1]", "[" * 5000, *odd)
    assert machine.caller(name, KEYS).failure().fault is Fault.FAILED


def test_a_version_that_lacks_a_flag_says_how_to_update(machine, name):
    logged_out(machine, name).on("call", code=1, stderr="error: unknown option '--restricted'")
    error = machine.caller(name, KEYS).failure()
    assert error.fault is Fault.UNAVAILABLE and "npm install" in str(error)


def test_broken_settings_of_the_cli_are_named(machine, name):
    logged_out(machine, name)
    path = machine.write(f"home/.{name}/{'config.toml' if name == 'codex' else 'settings.json'}", "{ broken")
    health = machine.caller(name, KEYS).health()
    assert not health.usable and f"{path} is not valid" in health.detail


def test_health_does_not_wait_for_a_cli_that_hangs(machine, monkeypatch, name):
    monkeypatch.setattr(agent, "PROBE_SECONDS", 0.1)
    health = machine.caller(name, command=("/bin/sh", "-c", "/bin/sleep 60")).health()
    assert not health.usable and health.remedy
