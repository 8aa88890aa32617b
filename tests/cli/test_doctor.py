import json
import re

import pytest

from tests.support.cli_fake import FakeCli
from tests.support.engine import Engine
from tests.support.model_server import Config, ModelServer

READS = """printf '{"first_line": "%s"}' "$(cat note.txt)" """


def states(result):
    return {engine["name"]: engine for engine in result.json["engines"]}


def test_live_calls_each_engine_once_and_names_what_it_cannot_do(project):
    calls = project.folder / "calls"
    scripts = {
        "good": READS,
        "blind": """echo '{"first_line": "?"}'""",
        "prose": "echo Hi",
        "broken": "exit 9",
    }
    engines = {
        name: {"type": "command", "command": ["sh", "-c", f"echo {name} >>{calls}; {script}"]}
        for name, script in scripts.items()
    }
    project.configure(engine="blind", engines=engines)
    with ModelServer() as server:
        unchosen = {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "dummy"}
        result = project.run("doctor", "--live", "--format", "json", env=unchosen)
    found = states(result)
    assert (result.code, sorted(calls.read_text().split()), server.requests) == (3, sorted(scripts), [])
    assert [name for name in scripts if found[name]["usable"]] == ["good"]
    assert "call tools" in found["blind"]["remedy"] and "JSON" in found["prose"]["remedy"]
    assert "exit status 9" in found["broken"]["detail"]
    chosen = project.run("doctor", "--live", "--engine", "good")
    assert chosen.code == 0 and "read a file and kept the schema" in chosen.out


def test_a_refused_key_is_remembered_until_it_changes_or_works(project):
    def model(request):
        number = re.search(r"weighs \d+", json.dumps(request))
        read = {"tools": [{"name": "read_file", "args": {"path": "note.txt"}}]}
        return {"text": json.dumps({"first_line": number[0]})} if number else read

    with ModelServer(Config(status=401)) as server:

        def doctor(*flags, key="old"):
            env = {"OPENAI_BASE_URL": f"{server.url}/v1", "OPENAI_API_KEY": key}
            return project.run("doctor", "--engine", "openai:m", *flags, env=env).code

        assert [doctor(), doctor("--live"), doctor(), doctor(key="new")] == [0, 3, 3, 0]
        server.config.answer = model
        assert [doctor("--live"), doctor()] == [0, 0]


def test_a_login_that_a_review_found_refused_is_passed_over_until_the_user_logs_in_again(project):
    project.change({"a.py": "A = 1\n"}, {"a.py": "A = 2\n"})
    gemini, claude = FakeCli(project.bin / "gemini"), FakeCli(project.bin / "claude")
    gemini.on("call", code=1, stderr="Error authenticating: IneligibleTierError: Not for individuals.")
    claude.on("call", {"type": "result", "structured_output": {"findings": []}})
    (project.home / ".gemini").mkdir()
    (login := project.home / ".gemini/oauth_creds.json").write_text("{}")
    assert "Not for individuals" in str(project.review().json["notes"])
    assert project.review("--no-cache").code == 0 and len(gemini.runs("call")) == 1
    assert not states(project.run("doctor", "--format", "json"))["gemini"]["usable"]
    login.write_text("{ }")
    assert states(project.run("doctor", "--format", "json"))["gemini"]["usable"]


def test_an_engine_that_is_ready_but_not_chosen_is_offered(project):
    Engine(project, "mine", choose=False)
    result = project.run("doctor")
    assert result.code == 3 and "No model is usable" not in result.out
    assert result.out.rstrip().endswith("--engine mine.")


@pytest.mark.parametrize("command", [["./engine"], ["sh", "tools/engine.sh"]])
def test_a_relative_program_is_explained_by_doctor_and_by_a_review(project, command):
    project.change({"a.py": "A = 1\n"}, {"a.py": "A = 2\n"})
    project.configure(engine="mine", engines={"mine": {"type": "command", "command": command}})
    assert "absolute path" in states(project.run("doctor", "--format", "json"))["mine"]["remedy"]
    assert "would name a file in the code under review" in project.review().json["incomplete"][0]
