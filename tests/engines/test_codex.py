import json
import tomllib
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbot.engines import codex_sandbox
from reviewbot.engines.base import Answer, Conversation, Fault
from reviewbot.engines.codex_events import reset_time
from reviewbot.engines.registry import interactive
from tests.support.cli_ask import REPLY, SCHEMA


def said(text):
    return {"type": "item.completed", "item": {"type": "agent_message", "text": text}}


def ran(output, code):
    return {
        "type": "item.completed",
        "item": {"type": "command_execution", "aggregated_output": output, "exit_code": code},
    }


DONE = (said(REPLY), {"type": "turn.completed", "usage": {"input_tokens": 5, "output_tokens": 2}})
NO_NAMESPACE = "bwrap: No permissions to create a new namespace\n"


@pytest.fixture
def cli(machine):
    cli = machine.install("codex")
    cli.on("status", stderr="Logged in using ChatGPT")
    cli.on("call", *DONE)
    return cli


def config(cli):
    argv = cli.call["argv"]
    return tomllib.loads("\n".join(argv[at + 1] for at, word in enumerate(argv) if word == "-c"))


def test_the_last_message_is_the_answer(machine, cli):
    started = {"type": "item.started", "item": {"command": "/bin/bash -c 'rg total'"}}
    cli.on("call", said("Looking."), started, ran("", 1), {"type": "error", "message": "Reconnecting"}, *DONE)
    caller = machine.caller("codex", {"CODEX_API_KEY": "dummy"})
    assert caller.ask() == Answer(REPLY, 5, 2)
    assert caller.activities == ["running rg total", "retrying"]
    assert json.loads(cli.call["files"]["schema.json"]) == SCHEMA
    assert "CODEX_API_KEY" not in cli.call["env"] and caller.health().detail == "your ChatGPT subscription"


def test_with_a_login_in_the_keyring_there_is_no_conversation_and_no_launch(machine, cli):
    machine.write("home/.codex/config.toml", 'cli_auth_credentials_store = "keyring"')
    cli.on("call", {"type": "thread.started", "thread_id": "a1"}, *DONE)
    talk = Conversation(machine.folder / "talk")
    caller = machine.caller("codex")
    caller.ask(conversation=talk)
    assert caller.run(interactive(caller.engine, caller.request(), talk.folder)) is None
    assert talk.id is None and "--ephemeral" in cli.call["argv"]


def test_a_lone_binary_opens_no_folder_to_the_sandbox(machine, cli):
    machine.caller("codex").ask()
    readable = config(cli)["permissions"]["review"]["filesystem"]
    assert readable == dict.fromkeys([":minimal", ":workspace_roots", str(cli.path)], "read")
    assert "-s" not in cli.call["argv"]


def test_a_sandbox_that_cannot_start_is_found_before_any_call(machine, cli):
    cli.on("sandbox", code=1, stderr=NO_NAMESPACE)
    error = machine.caller("codex").failure()
    assert error.fault is Fault.UNAVAILABLE and "user namespaces" in str(error)
    assert not cli.runs("call")


def test_an_answer_after_the_sandbox_ran_no_command_is_not_a_success(machine, cli):
    cli.on("call", ran(NO_NAMESPACE, 1), *DONE)
    assert machine.caller("codex").failure().fault is Fault.UNAVAILABLE


@pytest.mark.parametrize(
    ("message", "fault"),
    [
        ("unexpected status 401 Unauthorized", Fault.UNAVAILABLE),
        ("unexpected status 404 Not Found", Fault.UNAVAILABLE),
        ("exceeded retry limit, last status: 429", Fault.BUSY),
        ("unexpected status 529 <unknown status code>", Fault.BUSY),
        ("unexpected status 400 Bad Request", Fault.FAILED),
        ("You have hit your usage limit.", Fault.QUOTA),
        ("Codex ran out of room", Fault.TOO_LONG),
    ],
)
def test_each_failure_has_its_fault(machine, cli, message, fault):
    cli.on("call", said(REPLY), {"type": "turn.failed", "error": {"message": message}}, code=1)
    assert machine.caller("codex").failure().fault is fault


def test_too_large_an_input_is_a_too_long_fault(machine, cli):
    cli.on("call", code=1, stderr='data: {"input_error_code":"input_too_large"}')
    assert machine.caller("codex").failure().fault is Fault.TOO_LONG


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("try again at 8:18 PM.", datetime(2030, 3, 1, 20, 19)),
        ("Try again at Mar 3rd, 2030 12:05 AM.", datetime(2030, 3, 3, 0, 6)),
        ("try again at 88:18 PM.", None),
        ("try again later.", None),
    ],
)
def test_the_reset_time_is_read_from_the_message(words, expected):
    assert reset_time(words, datetime(2030, 3, 1, 9)) == (expected and expected.astimezone())


@pytest.mark.parametrize(
    ("login", "url", "used"),
    [
        ("Logged in using ChatGPT", "http://127.0.0.1:1/v1", True),
        ("Logged in using ChatGPT", "https://router.invalid/v1", False),
        ("Hello from a wrapper", "https://router.invalid/v1", False),
        ("API key configured", "https://router.invalid/v1", True),
    ],
)
def test_an_inherited_address_gets_no_chatgpt_login_unless_it_is_local(machine, cli, login, url, used):
    cli.on("status", stderr=login)
    machine.caller("codex", {"OPENAI_BASE_URL": url}).ask()
    assert config(cli).get("openai_base_url") == (url if used else None)


def test_the_provider_carries_over_from_the_settings_of_codex_without_its_secrets(machine, cli):
    provider = 'base_url = "https://work.invalid"\nenv_key = "WORK_KEY"\nexperimental_bearer_token = "hidden"'
    machine.write(
        "home/.codex/config.toml",
        f'model_provider = "work"\nnotify = ["x"]\n[model_providers.work]\n{provider}',
    )
    caller = machine.caller("codex", {"WORK_KEY": "dummy"})
    caller.ask()
    assert config(cli)["model_providers"] == {
        "work": {"base_url": "https://work.invalid", "env_key": "WORK_KEY"}
    }
    assert "notify" not in config(cli)
    assert cli.call["env"]["WORK_KEY"] == "dummy" and "WORK_KEY" in caller.health().detail


@given(st.dictionaries(st.text(), st.lists(st.text() | st.booleans())))
def test_any_path_survives_the_command_line(value):
    assert tomllib.loads(f"key={codex_sandbox.toml(value)}") == {"key": value}


def test_a_provider_needs_its_key_and_cannot_be_combined_with_base_url(machine, cli):
    machine.write(
        "home/.codex/config.toml", 'model_provider = "work"\nmodel_providers.work.env_key = "WORK_KEY"'
    )
    assert "WORK_KEY is not set" in str(machine.caller("codex").failure())
    machine.write("home/.codex/.env", "WORK_KEY=dummy")
    assert machine.caller("codex").health().usable
    assert "remove base_url" in str(machine.caller("codex", base_url="https://mine.invalid").failure())
    assert not cli.runs("call")


@pytest.mark.parametrize(("setting", "flags"), [('profile = "work"', ()), ("", ("--profile", "work"))])
def test_a_profile_routes_calls_and_no_secret_is_on_the_command_line(machine, cli, setting, flags):
    provider = (
        'experimental_bearer_token = "hidden-1"\nhttp_headers = {X-Key = "hidden-2"}\naws.region = "eu"'
    )
    machine.write("home/.codex/config.toml", f"{setting}\n[model_providers.work]\n{provider}")
    machine.write("home/.codex/work.config.toml", 'model_provider = "work"')
    machine.caller("codex", command=("codex", *flags)).ask()
    assert config(cli)["model_providers"]["work"]["aws"] == {"region": "eu"}
    assert "hidden" not in str(cli.call["argv"]) and {"hidden-1", "hidden-2"} <= {*cli.call["env"].values()}


def test_an_answer_from_a_codex_without_its_helper_program_is_not_a_success(machine, cli):
    message = "Code Mode is unavailable because failed to spawn code-mode host. Code mode will fail closed."
    cli.on("call", {"type": "item.completed", "item": {"type": "error", "message": message}}, *DONE)
    error = machine.caller("codex").failure()
    assert error.fault is Fault.UNAVAILABLE and "npm install" in str(error)
