import json
import re
import shutil

import pytest
import yaml

from reviewbot.config.load import load
from reviewbot.github.actions import KEYS, WORKFLOW, engine_for
from reviewbot.storage.library import Library
from tests.github.shop import EMPTY, SECRET
from tests.support import github_schemas
from tests.support.project import REVIEWBOT, ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
TOOLS = ROOT / ".tools/actionlint/bin"


def test_init_writes_a_workflow_with_least_privileges(project):
    project.write({".harness/code-review.json": {"pr": {"language": "ko"}}})
    project.configure(pr={"gate_identity": "only-on-this-machine"})
    result = project.run("init", "--github", "--engine", "codex")
    assert result.code == 0 and "secret OPENAI_API_KEY" in result.out and "OpenAI bills" in result.out
    text = (project.root / WORKFLOW).read_text()
    workflow = yaml.safe_load(text)
    assert workflow[True].keys() == {
        "pull_request",
        "pull_request_review_comment",
        "issue_comment",
        "merge_group",
    }
    assert workflow["permissions"] == {} and "checkout" not in text and text.count("secrets.") == 1
    assert set(workflow["jobs"]["annotate"]["permissions"].values()) == {"read"}
    settings = json.loads((project.root / ".harness/code-review.json").read_text())
    assert settings["pr"] == {"language": "ko", "gate_identity": "github-actions[bot]"}

    project.write({WORKFLOW: "# mine\n"})
    assert f"Kept {WORKFLOW}" in project.run("init", "--github").out
    assert (project.root / WORKFLOW).read_text() == "# mine\n"


def test_the_workflow_uses_the_commit_that_github_has_or_names_the_missing_step(project):
    record = project.folder / "site/reviewbot-1.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: reviewbot\nVersion: 1\n")

    def init(**origin):
        (record / "direct_url.json").write_text(json.dumps(origin))
        (project.root / WORKFLOW).unlink(missing_ok=True)
        said = project.call(REVIEWBOT, "init", "--github", env={"PYTHONPATH": str(record.parent)}).out
        jobs = yaml.safe_load((project.root / WORKFLOW).read_text())["jobs"].values()
        [uses] = {job["steps"][-1]["uses"] for job in jobs}
        assert ("cannot run yet" in said) == uses.startswith("YOUR--ORG")
        return uses

    pushed = project.commit({"action.yml": "name: reviewbot\n"})
    clone = project.root.as_uri()
    assert init(url=clone) == f"YOUR--ORG/reviewbot@{pushed}"
    assert "cannot run yet" in project.run("init", "--github").out
    project.git("remote", "add", "hub", "https://github.com/acme/bot.git")
    project.git("update-ref", "refs/remotes/hub/main", pushed)
    project.commit({"unpushed.txt": "x\n"})
    assert init(url=clone) == f"acme/bot@{pushed}"
    assert init(url="https://github.com/acme/other", vcs_info={"commit_id": pushed}) == f"acme/other@{pushed}"
    assert init(url=f"{clone}/gone") == "YOUR--ORG/reviewbot@COMMIT"


def test_the_workflow_gets_the_first_engine_that_it_can_run(project):
    assert engine_for(load(None, project.env, {"engine": ["openai", "codex"]}), []) == "codex"
    local = {"engines": {"openai": {"base_url": "http://localhost:11434/v1", "model": "llama3"}}}
    assert engine_for(load(None, project.env, {"engine": ["openai", "codex"], **local}), []) == "codex"
    assert engine_for(load(None, project.env, {"engine": ["openai:llama3", "codex"], **local}), []) == "codex"


def test_actionlint_accepts_the_workflow_and_the_action(project):
    actionlint = shutil.which("actionlint", path=TOOLS) or shutil.which("actionlint")
    github_schemas.require(actionlint, "actionlint is")
    # actionlint checks the inputs of a local action, and checks its steps only if they are in a job.
    project.write({"action/action.yml": (ROOT / "action.yml").read_text()})
    for engine in ("claude", "codex", "rules"):
        values = {"engine": engine, "action": "./action", **KEYS[engine]._asdict()}
        project.write(
            {f".github/workflows/{engine}.yml": Library().render("github/workflow.yml.j2", **values)}
        )
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}}
    project.write({".github/workflows/steps.yml": yaml.safe_dump(steps)})
    newer_than_actionlint = ("-ignore", 'unexpected key "queue" for "concurrency"')
    result = project.call(actionlint, *newer_than_actionlint, env={"PATH": f"{TOOLS}:{project.env['PATH']}"})
    assert (result.code, result.out) == (0, "")


def test_the_actions_step_reviews_and_serves_a_merge_queue(project, github, pull, engine, review):
    step = ACTION["runs"]["steps"][-1]
    assert not any("${{" in step["run"] for step in ACTION["runs"]["steps"])
    (folder := project.folder / "runner/venv/bin").mkdir(parents=True)
    (folder / "reviewbot").symlink_to(REVIEWBOT)
    output = project.folder / "output"
    github.log_in("github-actions[bot]")
    env = dict.fromkeys(step["env"], "") | {"GITHUB_REPOSITORY": "acme/shop", "GITHUB_OUTPUT": str(output)}

    def run(**values):
        given = env | {"ENGINE": engine.name, "POST": "true"} | values
        return project.call("bash", "-eo", "pipefail", "-c", step["run"], cwd=folder.parents[1], env=given)

    engine.finds(EMPTY)
    pull.comment("/reviewbot help")
    assert run(NUMBER="1", ANSWER_ONLY="true").code == 0 and len(pull.comments) == 2 and not engine.calls
    result = run(NUMBER="1")
    assert (result.code, output.read_text(), pull.status) == (0, "verdict=blocked\n", "failure")
    assert "::error file=cart.py" in result.out

    github.fail("POST .*/statuses/", 403)
    assert run(NUMBER="1").code == 1

    assert "reviewbot:signed" not in pull.summary
    assert run(NUMBER="1", API_KEY=SECRET).code == 0 and "reviewbot:signed" in pull.summary

    queued = project.git("rev-parse", "main")
    queue = {"QUEUE_REF": f"refs/heads/gh-readonly-queue/main/pr-1-{queued}", "QUEUE_SHA": queued}
    github.statuses[pull.head].append(
        {"context": "reviewbot", "state": "success", "creator": {"login": "author"}}
    )
    assert project.run("pr", "1", "--merge-queue", queued, "--dry-run").code == 2
    other = {"creator": {"login": "github-actions[bot]"}, "target_url": f"{pull.url}1#issuecomment-1"}
    github.statuses[pull.head].append({"context": "reviewbot", "state": "success", **other})
    run(**queue)
    pull.reply(pull.threads[0], "/reviewbot defer")
    review()
    assert run(**queue).code == 0
    assert [status["state"] for status in github.statuses[queued]] == ["failure", "success"]


@pytest.mark.skipif(not (shutil.which("jq") and shutil.which("curl")), reason="jq or curl is not installed")
def test_the_workflow_asks_about_a_commenter_whose_membership_is_hidden(project, github):
    text = Library().render(
        "github/workflow.yml.j2", engine="claude", action="a/b@c", **KEYS["claude"]._asdict()
    )
    job = yaml.safe_load(text)["jobs"]["review"]
    assert "author_association" not in job["if"] and job["concurrency"]["queue"] == "max"
    [asks] = [step for step in job["steps"] if step.get("id") == "commenter"]
    assert all(
        "steps.commenter.outputs.writes" in step["if"] for step in job["steps"] if "secrets." in str(step)
    )
    github.account("hidden", role="maintain")
    env = {"TOKEN": github.account("github-actions[bot]"), "GITHUB_REPOSITORY": "acme/shop"}
    for login, expected in (("hidden", "writes=true\n"), ("outsider", "")):
        (output := project.folder / login).touch()
        given = env | {"LOGIN": login, "GITHUB_OUTPUT": str(output)}
        assert project.call("bash", "-e", "-c", asks["run"], env=given).code == 0
        assert output.read_text() == expected


def evaluate(expression, **context):
    """Evaluates the part of GitHub's expression language that the workflow's conditions use."""

    def look_up(path):
        value = context
        for name in path.split("."):
            value = (value or {}).get(name)
        return value

    python = expression.removeprefix("${{").removesuffix("}}").replace("&&", " and ").replace("||", " or ")
    python = re.sub(r"\b(github|steps)(\.\w+)+", r"look_up('\g<0>')", re.sub("!(?!=)", " not ", python))
    functions = {"contains": lambda text, part: part in (text or ""), "look_up": look_up}
    functions["startsWith"] = lambda text, part: (text or "").startswith(part)
    return eval(f"({python})", functions)


@pytest.mark.parametrize(
    ("place", "login", "body", "expected"),
    [
        ("conversation", "member", "/reviewbot ask why?", "review"),
        ("conversation", "member", "> Quoted\n\n/reviewbot help", "review"),
        ("conversation", "member", "See acme/reviewbot.", None),
        ("conversation", "author", "/reviewbot ask why?", "answer"),
        ("conversation", "author", "/reviewbot review", "answer"),
        ("conversation", "stranger", "/reviewbot ask why?", None),
        ("reply", "member", "Why?", "review"),
        ("reply", "author", "Why?", "answer"),
        ("new thread", "member", "/reviewbot ask why?", "review"),
        ("new thread", "member", "Why?", None),
    ],
)
def test_the_workflow_fires_for_questions_and_only_members_start_a_review(place, login, body, expected):
    text = Library().render(
        "github/workflow.yml.j2", engine="claude", action="a/b@c", **KEYS["claude"]._asdict()
    )
    job = yaml.safe_load(text)["jobs"]["review"]
    pull = {"state": "open", "user": {"login": "author"}}
    event = {"comment": {"body": body, "user": {"login": login}, "in_reply_to_id": place == "reply"}}
    if place == "conversation":
        name, event["issue"] = "issue_comment", pull | {"pull_request": {"url": "..."}}
    else:
        name, event["pull_request"] = (
            "pull_request_review_comment",
            pull | {"head": {"repo": {"full_name": "a/b"}}},
        )
    context = {
        "github": {"event_name": name, "event": event, "repository": "a/b", "actor": login},
        "steps": {"commenter": {"outcome": "skipped" if login == "member" else "success"}},
    }
    step = job["steps"][-1]
    runs = evaluate(job["if"], **context) and evaluate(step["if"], **context)
    mode = "answer" if evaluate(step["with"]["answer-only"], **context) else "review"
    assert (mode if runs else None) == expected
