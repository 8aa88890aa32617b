import asyncio
import json
from datetime import UTC, datetime
from unittest import mock

import pytest

from reviewbot.engines.base import Answer, Fault
from tests.support.cli_ask import REPLY, SCHEMA

KEY = {"ANTHROPIC_API_KEY": "dummy"}
DONE = {"type": "result", "subtype": "success", "is_error": False, "structured_output": {"findings": []}}


@pytest.fixture
def cli(machine):
    cli = machine.install("claude")
    cli.on("status", {"loggedIn": True, "authMethod": "claude.ai"})
    cli.on("call", DONE)
    return cli


def tool_use(name, **arguments):
    return {
        "type": "assistant",
        "message": {"content": [{"type": "tool_use", "name": name, "input": arguments}]},
    }


def api_error(kind, status, **more):
    return (
        {"type": "assistant", "message": {}, "error": kind},
        {"type": "result", "subtype": "success", "is_error": True, "api_error_status": status, "result": "No"}
        | more,
    )


def test_an_answer_comes_with_its_tokens_and_activity(machine, cli):
    usage = {
        "input_tokens": 1,
        "cache_creation_input_tokens": 20,
        "cache_read_input_tokens": 300,
        "output_tokens": 4,
    }
    reading = tool_use("Read", file_path=str(machine.workdir / "shop/cart.py"))
    cli.on(
        "call", {"type": "stream_event"}, reading, tool_use("Grep", pattern="total"), DONE | {"usage": usage}
    )
    caller = machine.caller("claude", effort="max")
    assert caller.ask(schema=SCHEMA | {"$schema": "2020-12"}) == Answer(REPLY, 321, 4)
    assert caller.activities == ["reading shop/cart.py", "searching for total"]
    assert "stream_event" not in caller.log and "cart.py" in caller.log
    after = dict(zip(cli.call["argv"], cli.call["argv"][1:], strict=False))
    assert (after["--model"], after["--effort"], json.loads(after["--json-schema"])) == (
        "opus",
        "max",
        SCHEMA,
    )


def test_without_structured_output_its_text_is_the_answer(machine, cli):
    cli.on("call", DONE | {"structured_output": None, "result": "I could not read the diff."})
    assert machine.caller("claude").ask().text == "I could not read the diff."


def test_an_answer_that_claude_found_incomplete_goes_to_the_runner(machine, cli):
    gave_up = {"type": "result", "subtype": "error_max_structured_output_retries", "is_error": True}
    cli.on("call", tool_use("StructuredOutput", findings=[]), gave_up, code=1)
    assert machine.caller("claude").ask().text == REPLY


@pytest.mark.parametrize(
    ("events", "fault"),
    [
        (api_error("authentication_failed", None), Fault.UNAVAILABLE),
        (api_error("invalid_request", 404), Fault.UNAVAILABLE),
        (api_error("rate_limit", 429), Fault.BUSY),
        (api_error("server_error", 500), Fault.BUSY),
        (api_error("billing_error", 400), Fault.QUOTA),
        (api_error("invalid_request", 400, terminal_reason="prompt_too_long"), Fault.TOO_LONG),
        ((DONE,), Fault.FAILED),
    ],
)
def test_each_failure_has_its_fault(machine, cli, events, fault):
    cli.on("call", *events, code=1)
    assert machine.caller("claude").failure().fault is fault


@pytest.mark.parametrize("first", [0, 1])
def test_a_spent_quota_has_its_reset_time(machine, cli, first):
    limit = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 2_000_000_000}}
    cli.on("call", limit, *api_error("rate_limit", 429)[first:], code=1)
    error = machine.caller("claude").failure()
    assert (error.fault, error.resets_at) == (Fault.QUOTA, datetime.fromtimestamp(2_000_000_000, UTC))


def test_a_stored_login_is_found_once_and_keeps_keys_out(machine, cli):
    machine.write("home/.claude/settings.json", json.dumps({"env": {"ANTHROPIC_AUTH_TOKEN": "dummy"}}))
    caller = machine.caller("claude", KEY)

    async def three():
        await asyncio.gather(*(caller.engine.ask(caller.request()) for _ in range(3)))

    caller.run(three())
    assert caller.health().detail == "your Claude subscription" and not caller.health().metered
    assert (len(cli.runs("status")), len(cli.runs("call"))) == (1, 3)
    assert all("dummy" not in run["env"].values() for run in cli.runs("status") + cli.runs("call"))


def test_a_key_named_in_the_settings_wins_over_the_login(machine, cli):
    caller = machine.caller("claude", KEY, env=("ANTHROPIC_API_KEY",))
    caller.ask()
    assert cli.call["env"]["ANTHROPIC_API_KEY"] == "dummy" and "API key" in caller.health().detail


def test_a_login_is_not_sent_to_a_gateway_in_place_of_its_key(machine, cli):
    health = machine.caller("claude", KEY | {"ANTHROPIC_BASE_URL": "https://gateway.invalid"}).health()
    assert not health.usable and "engines.claude.env" in health.remedy


def test_bedrock_and_a_key_helper_carry_over_from_the_settings_of_claude(machine, cli):
    theirs = {
        "env": {"CLAUDE_CODE_USE_BEDROCK": "1", "OTHER": "1"},
        "awsAuthRefresh": "sso",
        "hooks": {"a": 1},
    }
    machine.write("home/.claude/settings.json", "\ufeff" + json.dumps(theirs))
    caller = machine.caller("claude", KEY | {"AWS_PROFILE": "work", "CLOUD_ML_REGION": "1"})
    caller.ask()
    watched = {"CLAUDE_CODE_USE_BEDROCK", "AWS_PROFILE", "OTHER", "CLOUD_ML_REGION", *KEY}
    assert cli.call["env"].keys() & watched == {"CLAUDE_CODE_USE_BEDROCK", "AWS_PROFILE"}
    assert json.loads(cli.call["files"]["settings.json"]).keys() & theirs.keys() == {"awsAuthRefresh"}
    assert "Bedrock" in caller.health().detail


@pytest.mark.parametrize(
    ("named", "others"), [("ANTHROPIC_API_KEY", {"ANTHROPIC_AUTH_TOKEN": "stray"}), ("ANTHROPIC_*", {})]
)
def test_the_key_that_env_names_pays_and_no_other_is_passed(machine, cli, named, others):
    caller = machine.caller("claude", KEY | others, env=(named,))
    caller.ask()
    assert "ANTHROPIC_API_KEY" in cli.call["env"] and "ANTHROPIC_AUTH_TOKEN" not in cli.call["env"]
    assert (caller.health().detail, caller.health().metered) == ("the API key in ANTHROPIC_API_KEY", False)


def test_a_stray_key_beside_base_url_gets_a_remedy_that_works(machine, cli):
    url = "https://gateway.invalid"
    assert "unset ANTHROPIC_API_KEY" in machine.caller("claude", KEY, base_url=url).health().remedy
    assert machine.caller("claude", base_url=url).health().usable


def test_a_warning_of_an_unknown_option_does_not_replace_the_real_fault(machine, cli):
    cli.on("call", *api_error("billing_error", 400), code=1, stderr="warning: unknown option")
    assert machine.caller("claude").failure().fault is Fault.QUOTA


def test_settings_that_may_not_be_read_are_no_reason_to_reinstall(machine, cli):
    with mock.patch("reviewbot.engines.claude_settings.read_settings", side_effect=PermissionError):
        assert "permissions" in machine.caller("claude").health().remedy


def test_a_provider_of_a_later_release_is_passed_on_and_the_parent_session_is_not(machine, cli):
    cli.on("status", {"loggedIn": True, "apiProvider": "newCloud"})
    routed = {
        "CLAUDE_CODE_USE_NEW": "1",
        "CLAUDE_CODE_SKIP_NEW_AUTH": "1",
        "ANTHROPIC_NEW_ZONE": "a",
        "AZURE_X": "b",
    }
    parent = {"CLAUDE_CODE_SSE_PORT": "1", "CLAUDE_CODE_OAUTH_TOKEN_FILE_DESCRIPTOR": "3"}
    caller = machine.caller("claude", routed | parent)
    caller.ask()
    assert cli.call["env"].items() >= routed.items() and not cli.call["env"].keys() & parent.keys()
    assert caller.health().detail == "your newCloud account"


def tool_result(text, failed):
    return {
        "type": "user",
        "message": {"content": [{"tool_use_id": "", "content": text, "is_error": failed}]},
    }


DENIED = tool_result("Permission to use Read has been denied.", True)


@pytest.mark.parametrize(
    ("events", "lost"),
    [
        ([{"type": "system", "subtype": "init", "tools": ["StructuredOutput"]}], True),
        ([tool_use("Read", file_path="a.py"), DENIED], True),
        ([tool_use("Read", file_path="a.py"), DENIED, tool_result("text", False)], False),
        ([tool_use("Read", file_path="../a.py"), DENIED], False),
        ([tool_use("Read", file_path="a.py"), tool_result("File does not exist.", True)], False),
    ],
)
def test_an_answer_without_working_tools_is_a_failure(machine, cli, events, lost):
    cli.on("call", *events, DONE)
    caller = machine.caller("claude")
    assert "managed settings" in str(caller.failure()) if lost else caller.ask().text == REPLY
