import json
from datetime import UTC, datetime, timedelta

import pytest

from reviewbot.engines import gemini, gemini_home
from reviewbot.engines.base import Answer, Fault
from tests.support.cli_ask import REPLY

KEY = {"GEMINI_API_KEY": "dummy"}
DONE = {
    "type": "result",
    "status": "success",
    "stats": {"total_tokens": 7, "input_tokens": 5, "output_tokens": 2},
}


def said(text, role="assistant"):
    return {"type": "message", "role": role, "content": text}


def failed(message):
    return {"type": "result", "status": "error", "error": {"message": message}}


@pytest.fixture
def cli(machine):
    cli = machine.install("gemini")
    cli.on("call", said(REPLY), DONE)
    return cli


def test_the_answer_is_what_follows_the_last_tool(machine, cli):
    listing = {
        "type": "tool_use",
        "tool_name": "list_directory",
        "parameters": {"dir_path": str(machine.workdir)},
    }
    cli.on("call", said("echo", "user"), said("Looking."), listing, said(REPLY[:4]), said(REPLY[4:]), DONE)
    caller = machine.caller("gemini", KEY)
    assert caller.ask() == Answer(REPLY, 5, 2)
    assert caller.activities == ["listing ."]
    assert REPLY in caller.log and "echo" not in caller.log
    assert str(machine.workdir) in cli.call["stdin"] and '"required":["findings"]' in cli.call["stdin"]


@pytest.mark.parametrize(
    ("events", "code", "fault"),
    [
        ([], 41, Fault.UNAVAILABLE),
        ([failed("Invalid API key")], 145, Fault.UNAVAILABLE),
        ([failed("Not found")], 148, Fault.UNAVAILABLE),
        ([failed("Rate limit reached")], 173, Fault.BUSY),
        ([failed("You have exhausted your daily quota")], 173, Fault.QUOTA),
        ([failed("The input token count exceeds the maximum")], 144, Fault.TOO_LONG),
        ([DONE | {"stats": {"total_tokens": 0}}], 0, Fault.TOO_LONG),
        ([{"type": "error", "message": "an empty response"}, DONE | {"status": "error"}], 0, Fault.INVALID),
        ([DONE], 0, Fault.INVALID),
        ([said(REPLY)], 0, Fault.FAILED),
    ],
)
def test_each_failure_has_its_fault(machine, cli, events, code, fault):
    cli.on("call", *events, code=code)
    assert machine.caller("gemini", KEY).failure().fault is fault


def test_a_spent_quota_has_its_reset_time(machine, cli):
    cli.on("call", failed("Your quota will reset after 2h30m5s."), code=173)
    wait = machine.caller("gemini", KEY).failure().resets_at - datetime.now(UTC)
    assert timedelta(hours=2, minutes=29) < wait < timedelta(hours=2, minutes=31)


def test_a_prompt_that_gemini_would_cut_is_not_sent(machine, cli):
    assert machine.caller("gemini", KEY).failure("x" * 9_000_000).fault is Fault.TOO_LONG
    assert not cli.runs("call")


def test_system_policies_which_would_replace_ours_stop_it(machine, cli, monkeypatch):
    monkeypatch.setattr(gemini, "SYSTEM_POLICIES", machine.write("policies/all.toml", "").parent)
    assert machine.caller("gemini", KEY).failure().fault is Fault.UNAVAILABLE
    assert not cli.runs("call")


@pytest.mark.parametrize(
    ("selected", "stored", "method"),
    [
        (None, True, "oauth-personal"),
        ("oauth-personal", True, "oauth-personal"),
        (None, False, "gemini-api-key"),
        ("gemini-api-key", True, "gemini-api-key"),
        ("vertex-ai", True, "vertex-ai"),
    ],
)
def test_the_key_is_passed_only_where_it_is_the_way_to_log_in(machine, cli, selected, stored, method):
    theirs = {
        "security": {"auth": {"selectedType": selected}},
        "mcpServers": {"a": {"url": "http://a.invalid"}},
    }
    machine.write("home/.gemini/settings.json", f"// Mine.\n{json.dumps(theirs)} /* The end. */")
    if stored:
        login = machine.write("home/.gemini/oauth_creds.json", "{}")
    machine.caller("gemini", KEY).ask()
    settings = json.loads(cli.call["files"]["settings.json"])
    assert settings["security"]["auth"]["selectedType"] == method and "mcpServers" not in settings
    assert ("GEMINI_API_KEY" in cli.call["env"]) == (method == "gemini-api-key")
    assert cli.call["files"].get("oauth_creds.json") == (f"-> {login}" if stored else None)


def test_a_lost_login_does_not_fall_back_to_the_key(machine, cli):
    machine.write("home/.gemini/settings.json", '{"security": {"auth": {"selectedType": "oauth-personal"}}}')
    assert machine.caller("gemini", KEY).health().detail == "gemini is not logged in"


def test_a_key_in_the_env_file_of_gemini_is_found(machine, cli):
    machine.write("home/.gemini/.env", 'OTHER=1\r\nexport GEMINI_API_KEY="dummy" # Mine.\r\n')
    machine.caller("gemini").ask()
    assert cli.call["env"]["GEMINI_API_KEY"] == "dummy" and "OTHER" not in cli.call["env"]


@pytest.mark.parametrize("method", ["oauth-personal", "vertex-ai"])
def test_base_url_is_followed_with_a_key_and_refused_otherwise(machine, cli, method):
    machine.write("home/.gemini/oauth_creds.json", "{}")
    machine.write("home/.gemini/settings.json", json.dumps({"security": {"auth": {"selectedType": method}}}))
    url = "https://gateway.invalid"
    assert "remove base_url" in str(machine.caller("gemini", KEY, base_url=url).failure())
    machine.caller("gemini", KEY, base_url=url, env=tuple(KEY)).ask()
    assert cli.call["env"]["GOOGLE_GEMINI_BASE_URL"] == url


@pytest.mark.parametrize(("delay", "seconds"), [("500ms", 0), ("1m45.5s", 105)])
def test_a_reset_time_may_have_part_of_a_second(machine, cli, delay, seconds):
    cli.on("call", failed(f"Your quota will reset after {delay}."), code=173)
    wait = machine.caller("gemini", KEY).failure().resets_at - datetime.now(UTC)
    assert wait.total_seconds() == pytest.approx(seconds, abs=20)


def test_values_in_the_env_file_keep_their_spaces(machine):
    path = machine.write(
        "home/.gemini/.env", "GOOGLE_A=\"/My Keys/#1\"\nGOOGLE_B='a b' # c\nGOOGLE_C=a b # c\n"
    )
    assert list(gemini_home.user_variables(path.parent).values()) == ["/My Keys/#1", "a b", "a b"]


def test_a_gateway_and_its_headers_win_over_a_login_that_was_not_selected(machine, cli):
    machine.write("home/.gemini/oauth_creds.json", "{}")
    routed = KEY | {"GOOGLE_GEMINI_BASE_URL": "https://gateway.invalid", "GEMINI_CLI_CUSTOM_HEADERS": "a:b"}
    machine.caller("gemini", routed | {"GEMINI_SYSTEM_MD": "1"}).ask()
    assert cli.call["env"].items() >= routed.items() and "GEMINI_SYSTEM_MD" not in cli.call["env"]


def test_an_answer_after_a_policy_refused_every_read_is_a_failure(machine, cli):
    read = {"type": "tool_use", "tool_id": "1", "tool_name": "glob"}
    refusal = {
        "type": "tool_result",
        "tool_id": "1",
        "status": "error",
        "error": {"type": "policy_violation"},
    }
    cli.on("call", read, refusal, said(REPLY), DONE)
    assert "not allowed to read" in str(machine.caller("gemini", KEY).failure())
