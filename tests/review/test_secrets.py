import json

from tests.support.engine import finding
from tests.support.secrets import AWS_ID, GITHUB, KEY_LINES, PASSWORD, PRIVATE_KEY, STRIPE


def everything_kept(project, engine, result):
    folders = (project.root / ".harness", project.root / ".git/reviewbot", project.home, engine.logs)
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return "\n".join([result.out, result.err, *(path.read_text(errors="replace") for path in files)])


def test_secrets_block_and_appear_in_no_prompt_snapshot_log_or_report(project, engine):
    base = {"old.py": f"legacy = '{AWS_ID}'\n", "AGENTS.md": f"Deploy with {STRIPE}\n"}
    head = {
        "old.py": "legacy = None\n",
        "app.py": f"import os\nTOKEN = '{GITHUB}'\n\n\ndef run():\n    return os.name, '{PASSWORD}'\n",
        ".env": f"DEBUG=1\nDB_PASSWORD={PASSWORD}\nPLAIN=only-in-the-env-file\n",
        "deploy/server.pem": PRIVATE_KEY,
        "yarn.lock": f"resolved https://registry.invalid/?t={STRIPE}\n",
    }
    project.change(base, head)
    echoed = finding(file="app.py", quote="def run():", problem=f"It holds {GITHUB}.", severity="minor")
    refuted = {"verdict": "rejected", "file": "app.py", "quote": "import os"}
    engine.finds(echoed, rulings={"A secret is committed (github-pat)": refuted})
    result = project.review(env={"GH_TOKEN": "inherited", "GITHUB_TOKEN": "inherited", "AWS_PROFILE": "p"})
    blockers = {(found["file"], found["lines"]) for found in result.json["findings"] if found["blocking"]}
    assert result.code == 1 and blockers == {
        ("app.py", "2"),
        (".env", "2"),
        ("deploy/server.pem", "1"),
        ("yarn.lock", "1"),
    }
    kept = everything_kept(project, engine, result)
    for value in (GITHUB, STRIPE, AWS_ID, PASSWORD, *KEY_LINES, "only-in-the-env-file", "inherited"):
        assert value not in kept
    assert {file["path"]: file["reason"] for file in result.json["files"]}[".env"] == "secret file"


def test_what_was_there_before_or_is_made_up_does_not_block(project, engine):
    old = f"token = '{GITHUB}'\n"
    project.change(
        {"app.py": old},
        {
            "app.py": f"import os\n{old}",
            "tests/test_a.py": f"password = '{PASSWORD}'\n",
            ".env.example": "DB_PASSWORD=changeme\n",
        },
    )
    result = project.review()
    assert (result.code, result.json["findings"]) == (0, [])
    assert "DB_PASSWORD=changeme" in engine.prompt("direct") and PASSWORD not in json.dumps(engine.calls)


def test_dismissing_one_value_does_not_excuse_the_next(project):
    project.change({"a": "a"}, {"app.py": f"token = '{GITHUB}'\n"})
    project.configure(engine="rules")
    assert project.review().code == 1
    project.run("dismiss", "CR-001", "--reason", "Made up")
    assert project.review().code == 0
    project.commit({"app.py": f"token = '{GITHUB[:-3]}Zq7'\n"})
    assert project.review().code == 1
