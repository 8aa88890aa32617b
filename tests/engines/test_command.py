import json
import subprocess
import sys
from pathlib import Path

import pytest

from reviewbot.engines.base import Fault
from tests.support.cli_ask import REPLY, SCHEMA


def test_a_command_gets_the_prompt_role_model_and_schema_in_the_snapshot(machine):
    script = 'pwd; echo $REVIEWBOT_ROLE $REVIEWBOT_MODEL; s=$REVIEWBOT_SCHEMA; echo "$s"; cat "$s"; echo; cat'
    folder, role, path, schema, prompt = machine.shell(script).ask(model="m1").text.split("\n", 4)
    assert (folder, role, json.loads(schema)) == (str(machine.workdir), "direct m1", SCHEMA)
    assert prompt.startswith("Review this.") and schema in prompt
    assert not Path(path).is_relative_to(machine.workdir) and not Path(path).exists()


def test_prose_has_no_schema(machine):
    assert machine.shell('echo "${REVIEWBOT_SCHEMA-none}"; cat').ask(schema=None).text == "none\nReview this."


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_reply_with_a_byte_order_mark_and_crlf_is_read(machine, encoding):
    path = machine.write("reply", f"{REPLY}\r\n".encode(encoding))
    assert machine.shell(f"cat {path}").ask().text == f"{REPLY}\n"


@pytest.mark.parametrize(
    ("script", "fault", "words"),
    [
        (f"echo '{REPLY}'; echo no licence >&2; exit 7", Fault.FAILED, "exit status 7: no licence"),
        (f"echo '{REPLY}'; kill -9 $$", Fault.FAILED, "killed by signal 9"),
        ("echo", Fault.INVALID, "empty"),
    ],
)
def test_each_failure_has_its_fault(machine, script, fault, words):
    error = machine.shell(script).failure()
    assert error.fault is fault and words in str(error)


def test_a_program_that_cannot_start_is_unavailable(machine):
    machine.write("home/agent", "#!/no/such/shell\n").chmod(0o755)
    error = machine.caller("mine", type="command", command=("~/agent",)).failure()
    assert error.fault is Fault.UNAVAILABLE and str(machine.home / "agent") in str(error)


@pytest.mark.parametrize("name", ["./agent", "agent"])
def test_a_program_in_the_code_under_review_is_never_found(machine, monkeypatch, name):
    machine.write("snapshot/agent", "#!/bin/sh\necho ran").chmod(0o755)
    monkeypatch.chdir(machine.workdir)
    caller = machine.caller("mine", {"PATH": f".::{machine.bin}"}, type="command", command=(name,))
    assert not caller.engine.installed()
    assert caller.failure().fault is Fault.UNAVAILABLE
    assert "engines.mine.command" in caller.health().remedy


def test_the_environment_is_an_allow_list(machine):
    never = ("GITHUB_TOKEN", "GH_TOKEN", "GH_ENTERPRISE_TOKEN", "HOMEBREW_GITHUB_API_TOKEN", "GIT_DIR")
    unnamed = ("ANTHROPIC_API_KEY", "AWS_SECRET_ACCESS_KEY", "SSH_AUTH_SOCK", "NODE_OPTIONS")
    passed = ("MY_KEY", "LC_MESSAGES", "https_proxy", "SSL_CERT_FILE")
    environ = dict.fromkeys((*never, *unnamed, *passed), "C") | {"PATH": "/usr/bin:.:/bin:"}
    caller = machine.shell("env", environ, env=("MY_KEY", *never))
    seen = dict(line.split("=", 1) for line in caller.ask().text.splitlines())
    assert seen.keys() & {*never, *unnamed, *passed} == set(passed)
    assert seen["PATH"] == "/usr/bin:/bin"
    assert "GITHUB_TOKEN is never passed" in caller.log


@pytest.mark.parametrize(
    ("name", "settings", "strong", "deep"),
    [
        ("claude", {}, "opus", "sonnet"),
        ("gemini", {}, "pro", "flash"),
        ("codex", {}, None, None),
        ("openai", {"model": "a"}, "a", "a"),
        ("claude", {"deep_model": "b"}, "opus", "b"),
        ("work", {"type": "claude", "model": "a", "deep_model": "b"}, "a", "b"),
    ],
)
def test_each_tier_gets_its_model(machine, name, settings, strong, deep):
    engine = machine.caller(name, **settings).engine
    assert (engine.name, engine.model_for("strong"), engine.model_for("deep")) == (name, strong, deep)
    assert engine.concurrency >= 5
    assert machine.caller(name, concurrency=2, **settings).engine.concurrency == 2


def test_only_the_engine_in_use_is_loaded():
    code = "import sys, tests.support.cli_ask as ask; ask.Caller('claude', None, {}); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=Path(__file__).parents[2], capture_output=True, text=True
    )
    loaded = set(done.stdout.split())
    assert "reviewbot.engines.claude" in loaded
    assert not loaded & {"httpx", "httpcore", "reviewbot.engines.codex", "reviewbot.engines.gemini"}


def test_a_script_with_a_relative_path_is_not_taken_from_the_change(project):
    project.change({"a": "a"}, {"engine.py": "print('{\"findings\": []}')\n"})
    project.configure(
        engine="mine", engines={"mine": {"type": "command", "command": [sys.executable, "engine.py"]}}
    )
    assert project.review().code == 3
    assert "would name a file in the code under review" in " ".join(project.run("doctor").out.split())
