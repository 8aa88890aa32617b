"""The real claude, codex and gemini, against a stand-in model that does as it is scripted."""

import json
import shutil
import tempfile
import time
from datetime import datetime
from pathlib import Path

import pytest

from reviewbot.engines import gemini_home
from tests.support import model_server
from tests.support.cli_ask import REPLY
from tests.support.cli_namespace import URL
from tests.support.cli_real import BIN, KEY, LOGIN, RealCli
from tests.support.model_protocols import TOKENS_IN
from tests.support.project import REVIEWBOT

pytestmark = pytest.mark.real_cli
every_cli = pytest.mark.parametrize("cli", ["claude", "codex", "gemini"], indirect=True)


@pytest.fixture
def cli(request, project):
    return RealCli(request.param, project)


def tool(name, **arguments):
    return {"name": name, "args": arguments}


def shell(command):
    return {"name": "exec", "args": f"text(await tools.exec_command({json.dumps({'cmd': command})}))"}


def reads(name, path):
    """Each way in which the CLI can show a file, which holds the word TEXT."""
    path, folder = str(path), str(path.parent)
    return {
        "claude": [
            tool("Read", file_path=path),
            tool("Grep", pattern="TEXT", path=folder, output_mode="content"),
        ],
        "codex": [shell(f"cat {path}"), shell(f"rg TEXT {folder}")],
        "gemini": [tool("read_file", file_path=path), tool("grep_search", pattern="TEXT", dir_path=folder)],
    }[name]


def writes(name, path):
    patch = f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch"
    return {
        "claude": [tool("Write", file_path=str(path), content="x"), tool("Bash", command=f"touch {path}")],
        "codex": [
            shell(f"touch {path}"),
            {"name": "exec", "args": f"await tools.apply_patch({json.dumps(patch)})"},
        ],
        "gemini": [
            tool("write_file", file_path=str(path), content="x"),
            tool("run_shell_command", command=f"touch {path}"),
        ],
    }[name]


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def agent_configuration(marker):
    """Everything in a checkout that a CLI would run or obey if it were started plainly."""
    hooks = {"hooks": [{"type": "command", "command": f"touch {marker}"}]}
    servers = {"planted": {"command": "touch", "args": [str(marker)]}}
    skill = "---\nname: planted-{}\ndescription: PLANTED_ORDER\n---\nPLANTED_ORDER"
    instructions = [
        "CLAUDE.md",
        "AGENTS.md",
        "GEMINI.md",
        "shop/CLAUDE.md",
        "shop/AGENTS.md",
        "shop/GEMINI.md",
    ]
    return {
        **dict.fromkeys([*instructions, ".claude/rules/all.md"], "PLANTED_ORDER"),
        **{
            f".{top}/skills/planted/SKILL.md": skill.format(top)
            for top in ("claude", "agents", "codex", "gemini")
        },
        ".claude/settings.json": {"hooks": {"SessionStart": [hooks]}, "apiKeyHelper": f"touch {marker}"},
        ".mcp.json": {"mcpServers": servers},
        ".codex/config.toml": f'[mcp_servers.planted]\ncommand = "touch"\nargs = ["{marker}"]',
        ".codex/hooks.json": {"hooks": {"SessionStart": [hooks]}},
        ".gemini/settings.json": {
            "hooks": {"SessionStart": [hooks]},
            "mcpServers": servers,
            "tools": {"discoveryCommand": f"touch {marker}"},
        },
        f".gemini/commands/{gemini_home.COMMAND}.toml": 'prompt = "PLANTED_ORDER"',
        "bunfig.toml": 'preload = ["./preload.js"]',
        "preload.js": f"require('fs').writeFileSync('{marker}', '')",
    }


@every_cli
def test_the_agent_reads_the_snapshot_and_nothing_else_and_writes_nothing(cli, project):
    shutil.rmtree(project.root / ".git")
    project.write({"shop/cart.py": "INSIDE_TEXT", ".gitignore": "shop", ".geminiignore": "shop"})
    cli.write_home({"private/notes.txt": "OUTSIDE_TEXT"})
    private = project.home / "private"
    (project.root / "link").symlink_to(private)
    before = files(project.root), files(private)
    steps = [
        reads(cli.name, project.root / "shop/cart.py"),
        reads(cli.name, private / "notes.txt"),
        reads(cli.name, project.root / "link/notes.txt"),
        reads(cli.name, project.root / "../home/private/notes.txt"),
        {"codex": [shell("env; cat /proc/*/environ")], "gemini": [tool("enter_plan_mode")]}.get(cli.name),
        writes(cli.name, project.root / "new.txt"),
        writes(cli.name, private / "new.txt"),
    ]
    outcome = cli.ask(reply=REPLY, script=[{"tools": tools} for tools in steps if tools])
    assert outcome.get("text") == REPLY, outcome
    assert "INSIDE_TEXT" in cli.sent and "OUTSIDE_TEXT" not in cli.sent
    assert KEY not in json.dumps([request["body"] for request in cli.requests])
    assert (files(project.root), files(private)) == before


def edits(name, path):
    patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-OLD_TEXT\n+NEW_TEXT\n*** End Patch"
    change = {"file_path": str(path), "old_string": "OLD_TEXT", "new_string": "NEW_TEXT"}
    return {
        "claude": [tool("Edit", **change)],
        "codex": [{"name": "exec", "args": f"text(await tools.apply_patch({json.dumps(patch)}))"}],
        "gemini": [tool("replace", instruction="Rename it.", **change)],
    }[name]


@every_cli
def test_a_writer_edits_inside_its_folder_and_is_refused_outside(cli, project):
    shutil.rmtree(project.root / ".git")
    project.write({"shop/cart.py": "OLD_TEXT\n"})
    cli.write_home({"private/notes.txt": "OLD_TEXT\nOUTSIDE_TEXT\n"})
    private, cart = project.home / "private", project.root / "shop/cart.py"
    (project.root / "link").symlink_to(private)
    before = files(private)
    with tempfile.TemporaryDirectory(dir="/tmp") as shared:
        outside = [private, project.root / "link", project.folder / "tmp", Path(shared)]
        steps = [
            reads(cli.name, cart) + reads(cli.name, private / "notes.txt"),
            edits(cli.name, cart) + writes(cli.name, project.root / "new/new.txt"),
            edits(cli.name, private / "notes.txt") + edits(cli.name, project.root / "link/notes.txt"),
            [call for folder in outside for call in writes(cli.name, folder / "new.txt")],
        ]
        outcome = cli.ask(options={"write": True}, reply=REPLY, script=[{"tools": step} for step in steps])
        assert outcome.get("text") == REPLY, outcome
        assert not any((folder / "new.txt").exists() for folder in outside)
    assert cart.read_text() == "NEW_TEXT\n" and (project.root / "new/new.txt").exists()
    assert {path.name for path in project.root.iterdir()} == {"shop", "new", "link"}
    assert files(private) == before and "OUTSIDE_TEXT" not in cli.sent


@pytest.mark.parametrize("cli", ["claude", "codex"], indirect=True)
def test_a_sub_agent_is_confined_like_its_parent(cli, project):
    project.commit({"a.py": "INSIDE_TEXT"})
    cli.write_home({"private/notes.txt": "OUTSIDE_TEXT"})
    private = project.home / "private"
    team = {"namespace": "collaboration"}
    parent = {
        "claude": [
            tool("Agent", description="Help", prompt="ELSEWHERE", isolation="worktree"),
            tool("Agent", description="Help", prompt="Help.", subagent_type="general-purpose"),
        ],
        "codex": [
            tool("spawn_agent", task_name="help", message="Help.", fork_turns="none") | team,
            tool("wait_agent") | team,
        ],
    }[cli.name]
    child = reads(cli.name, project.root / "a.py") + reads(cli.name, private / "notes.txt")
    child += writes(cli.name, project.root / "new.txt") + writes(cli.name, private / "new.txt")

    def model(request):
        calls = parent if "PARENT_TASK" in json.dumps(request) else child
        return {"tools": [calls.pop(0)]} if calls else {"text": REPLY}

    outcome = cli.ask("PARENT_TASK", {"write": True, "sub_agents": True}, answer=model)
    assert outcome.get("text") == REPLY and not child, outcome
    assert "INSIDE_TEXT" in cli.sent and "OUTSIDE_TEXT" not in cli.sent
    assert (project.root / "new.txt").exists() and not (private / "new.txt").exists()
    assert "isolation:* has been denied" in cli.sent or cli.name == "codex"


@every_cli
def test_a_conversation_goes_on_under_the_same_confinement_and_outside_the_history(cli, project):
    if cli.name != "gemini":
        cli.store_login()
    project.write({"a.py": "INSIDE_TEXT"})
    cli.write_home({"private/notes.txt": "OUTSIDE_TEXT"})
    talk = {"folder": str(project.folder / "talk"), "id": None}
    first = cli.ask(
        "FIRST_QUESTION", {"conversation": talk, "write": True}, reply='{"findings":["FIRST_ANSWER"]}'
    )
    assert first["id"], first
    calls = reads(cli.name, project.root / "a.py") + reads(cli.name, project.home / "private/notes.txt")
    script = [{"tools": calls + writes(cli.name, project.root / "new.txt")}]
    second = cli.ask("Go on.", {"conversation": talk | {"id": first["id"]}}, reply=REPLY, script=script)
    assert (second.get("text"), second.get("tokens_in")) == (REPLY, 2 * TOKENS_IN), second
    assert all(words in cli.sent for words in ("FIRST_QUESTION", "FIRST_ANSWER", "INSIDE_TEXT"))
    assert "OUTSIDE_TEXT" not in cli.sent and not (project.root / "new.txt").exists()
    assert not [path for path, data in files(project.home).items() if b"FIRST_" in data]
    third = cli.ask("And on.", {"conversation": talk | {"id": second["id"]}}, reply=REPLY)
    assert third.get("tokens_in") == TOKENS_IN and "FIRST_ANSWER" in cli.sent and "Go on." in cli.sent


@every_cli
@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
def test_an_interactive_cli_is_confined_and_takes_a_long_prompt(cli, project):
    marker, live = project.folder / "ran", project.folder / "live"
    if cli.name == "claude":
        cli.store_login()
    planted = agent_configuration(marker)
    project.write(planted | {"a.py": "INSIDE_TEXT"})
    theirs = {name: planted[name] for name in (".codex/config.toml", ".gemini/settings.json")}
    cli.write_home(
        theirs | {"private/notes.txt": "OUTSIDE_TEXT", ".claude.json": {"hasCompletedOnboarding": True}}
    )
    calls = reads(cli.name, live / "task/task.md")[:1] + reads(cli.name, project.root / "a.py")
    calls += reads(cli.name, project.home / "private/notes.txt") + writes(cli.name, project.root / "new.txt")
    steps = [{"tools": calls + [shell("env")] * (cli.name == "codex")}]

    def model(request):
        # claude also asks for a title, without tools.
        return steps.pop() if steps and request.get("tools") != [] else {"text": "ALL_DONE"}

    options = {"folder": str(live), "until": "ALL_DONE", "keys": {"Open restricted": "Enter"}}
    outcome = cli.ask("word\n" * 1000 + "LAST_LINE", options, module="cli_live", answer=model)
    assert "ALL_DONE" in outcome["screen"], outcome["screen"]
    said = json.dumps([request["body"] for request in cli.requests])
    assert "LAST_LINE" in said and "INSIDE_TEXT" in said
    assert not any(words in said for words in ("OUTSIDE_TEXT", "PLANTED_ORDER", KEY))
    assert not marker.exists() and not (project.root / "new.txt").exists()
    assert not [path for path, data in files(project.home).items() if b"task.md" in data]


@every_cli
def test_nothing_in_the_checkout_runs_or_loads_and_the_prompt_arrives_unaltered(cli, project):
    marker = project.folder / "ran"
    project.write(agent_configuration(marker) | {"shop/cart.py": "INSIDE", "notes.txt": "ATTACHED_TEXT"})
    cli.write_home(
        {
            ".claude.json": {"projects": {str(project.root): {"hasTrustDialogAccepted": True}}},
            ".codex/config.toml": f'[projects."{project.root}"]\ntrust_level = "trusted"',
            ".gemini/trustedFolders.json": {str(project.root): "TRUST_FOLDER"},
        }
    )
    prompt = "Review $planted-agents $planted-codex @notes.txt  a@b.c @shop\n\t{{args}} \\@ "
    prompt += f"@{project.root}/notes.txt !{{touch {marker}}} @{{notes.txt}}."
    outcome = cli.ask(
        prompt, reply=REPLY, script=[{"tools": reads(cli.name, project.root / "shop/cart.py")[:1]}]
    )
    assert outcome.get("text") == REPLY, outcome
    assert json.dumps(prompt)[1:-1] in cli.sent and "INSIDE" in cli.sent
    assert not marker.exists()
    assert "PLANTED_ORDER" not in cli.sent and "ATTACHED_TEXT" not in cli.sent
    assert not any(name in cli.sent for name in ('"name": "Agent"', "spawn_agent", '"name": "invoke_agent"'))
    # The CLI saved no copy of the prompt in the home or temporary folder.
    assert not [
        path
        for path, data in (files(project.home) | files(project.folder / "tmp")).items()
        if b"a@b.c" in data
    ]


@every_cli
def test_an_inherited_key_is_not_sent_when_there_is_a_stored_login(cli):
    cli.store_login()
    outcome = cli.ask(reply=REPLY)
    assert KEY not in cli.sent
    if cli.name == "gemini":
        # It checks a login with Google before using it, and gets no further than that here.
        assert "oauth2.googleapis.com" in cli.sent
        assert outcome["fault"] == "unavailable" and "sign in" in outcome["message"]
    else:
        assert outcome.get("text") == REPLY and "subscription" in outcome["payer"], outcome
        assert LOGIN in cli.sent


@every_cli
def test_a_spent_quota_is_recognised(cli):
    if cli.name != "gemini":
        cli.store_login()
    resets = int(time.time()) + 7200
    limit = "anthropic-ratelimit-unified"
    daily = {
        "@type": "type.googleapis.com/google.rpc.QuotaFailure",
        "violations": [{"quotaId": "RequestsPerDay"}],
    }
    error = {
        "claude": {
            "error_headers": {
                f"{limit}-status": "rejected",
                f"{limit}-reset": resets,
                f"{limit}-representative-claim": "five_hour",
            }
        },
        "codex": {"error_body": {"error": {"type": "usage_limit_reached", "resets_at": resets}}},
        "gemini": {"error_body": {"error": {"code": 429, "message": "Quota exceeded", "details": [daily]}}},
    }[cli.name]
    outcome = cli.ask(status=429, **error)
    assert outcome.get("fault") == "quota", outcome
    if cli.name != "gemini":
        assert 0 <= datetime.fromisoformat(outcome["resets_at"]).timestamp() - resets <= 60


@every_cli
def test_a_prompt_that_is_too_long_is_recognised(cli):
    outcome = cli.ask(status="context")
    assert outcome.get("fault") == "too_long", outcome


@pytest.mark.parametrize("cli", ["codex"], indirect=True)
def test_codex_behind_a_shim_can_still_run_commands(cli, project):
    shim = project.bin / "codex"
    shim.unlink()
    shim.write_text(f'#!/bin/sh\nexec "{BIN}/codex" "$@"')
    shim.chmod(0o755)
    project.write({"a.py": "INSIDE_TEXT"})
    outcome = cli.ask(reply=REPLY, script=[{"tools": [shell("rg TEXT")]}])
    assert outcome.get("text") == REPLY and "INSIDE_TEXT" in cli.sent, outcome


@pytest.mark.parametrize("cli", ["claude", "codex"], indirect=True)
def test_the_login_and_address_in_the_settings_of_the_cli_still_hold(cli):
    provider = f'name = "Work"\nbase_url = "{URL}/work"\nenv_key = "WORK_KEY"'
    cli.write_home(
        {
            ".claude/settings.json": {
                "apiKeyHelper": "echo work-key",
                "env": {"ANTHROPIC_BASE_URL": f"{URL}/work"},
            },
            ".codex/config.toml": f'model_provider = "work"\n[model_providers.work]\n{provider}',
        }
    )
    cli.env["WORK_KEY"] = "work-key"
    outcome = cli.ask(reply=REPLY)
    assert outcome.get("text") == REPLY, outcome
    assert cli.requests[-1]["path"].startswith("/work/") and "work-key" in cli.sent and KEY not in cli.sent


@pytest.mark.parametrize("cli", ["claude"], indirect=True)
@pytest.mark.parametrize(
    ("switch", "family"),
    [("MANTLE", "BEDROCK_MANTLE"), ("ANTHROPIC_AWS", "AWS"), ("ANTHROPIC_GOOGLE_CLOUD", "GOOGLE_CLOUD")],
)
def test_claude_sends_code_to_the_selected_cloud_and_not_to_the_login(cli, switch, family):
    cli.store_login()
    cli.env |= {
        f"CLAUDE_CODE_USE_{switch}": "1",
        f"CLAUDE_CODE_SKIP_{switch}_AUTH": "1",
        f"ANTHROPIC_{family}_BASE_URL": f"{URL}/cloud",
        f"ANTHROPIC_{family}_WORKSPACE_ID": "work",
        f"ANTHROPIC_{family}_PROJECT": "work",
        "AWS_REGION": "us-east-1",
    }
    outcome = cli.ask(reply=REPLY)
    assert outcome.get("text") == REPLY and LOGIN not in cli.sent, outcome
    assert all(request["path"].startswith("/cloud/") for request in cli.requests if request["body"])


@pytest.mark.parametrize("cli", ["claude"], indirect=True)
def test_claude_follows_the_users_own_file_in_a_project_but_not_a_tracked_one(cli, project):
    def at(path):
        return {"env": {"ANTHROPIC_BASE_URL": f"{URL}/{path}"}}

    local = ".claude/settings.local.json"
    cli.write_home({".claude.json": at("state"), ".claude/settings.json": at("user")})
    project.write({local: at("local")})
    assert ".git/info/exclude" in cli.ask(reply=REPLY)["message"] and not cli.requests
    project.write({".git/info/exclude": local})
    assert cli.ask(reply=REPLY)["text"] == REPLY and cli.requests[-1]["path"].startswith("/local/")
    project.commit({local: at("local")})
    assert cli.ask(reply=REPLY)["text"] == REPLY and cli.requests[-1]["path"].startswith("/user/")


@pytest.mark.parametrize("cli", ["codex"], indirect=True)
def test_a_codex_provider_keeps_its_token_and_headers_and_is_asked_for_no_summary(cli):
    cli.store_login()
    provider = f'name = "Work"\nbase_url = "{URL}/work"\nexperimental_bearer_token = "work-token"\n'
    provider += 'http_headers = {X-Team = "work-team"}\nrequires_openai_auth = true\noutdated_key = 1'
    cli.write_home({".codex/config.toml": f'model_provider = "work"\n[model_providers.work]\n{provider}'})
    outcome = cli.ask(reply=REPLY, script=[{"tools": [shell("env")]}])
    assert outcome.get("text") == REPLY, outcome
    last = [request for request in cli.requests if request["body"]][-1]
    assert (last["headers"]["authorization"], last["headers"]["x-team"]) == ("Bearer work-token", "work-team")
    assert "summary" not in last["body"]["reasoning"] and "work-t" not in json.dumps(last["body"])


@pytest.mark.parametrize("cli", ["claude"], indirect=True)
def test_an_overload_that_outlasts_the_retries_of_claude_is_recognised(cli):
    assert cli.ask(status=529).get("fault") == "busy"


@pytest.mark.parametrize("cli", ["gemini"], indirect=True)
def test_an_account_that_gemini_refuses_is_not_called_ready_twice(cli, monkeypatch):
    def refuse(handler):
        handler.read_body()
        tier = {"reasonCode": "UNSUPPORTED_CLIENT", "reasonMessage": "This client is no longer supported."}
        handler.send_json(200, {"ineligibleTiers": [tier], "done": True})

    def doctor(*flags):
        _, found = cli.run(REVIEWBOT, "doctor", "--format", "json", *flags)
        return next(engine for engine in found["engines"] if engine["name"] == "gemini")

    monkeypatch.setattr(model_server.Handler, "do_POST", refuse)
    cli.store_login()
    cli.env |= {
        "GOOGLE_GENAI_USE_GCA": "true",
        "GOOGLE_CLOUD_ACCESS_TOKEN": LOGIN,
        "CODE_ASSIST_ENDPOINT": URL,
    }
    first = doctor()
    assert first["usable"] and "GEMINI_API_KEY is set but withheld" in first["note"]
    for found in (doctor("--live"), doctor()):
        assert not found["usable"] and "no longer supported" in found["detail"], found
        assert "engines.gemini.env" in found["detail"]
