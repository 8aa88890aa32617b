import json
import sys
from pathlib import Path

import pytest

from tests.support.engine import finding
from tests.support.secrets import PASSWORD

LOGGED = [{"title": "Passwords are logged in plain text at login"}]
LOGGED_TOO = {"findings": [{"id": "B7", "title": "The login logs passwords as plain text"}]}


@pytest.fixture
def merge(project):
    """Writes each file outside the repository, and merges them there or `inside`."""

    def run(files, *args, inside=False, form="json"):
        for name, content in files.items():
            (project.folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
        paths = [project.folder / name for name in files]
        return project.run("merge", *paths, "--format", form, *args, cwd=None if inside else project.folder)

    return run


def sources(findings):
    return sorted(sorted(found["sources"]) for found in findings)


def test_code_alone_merges_without_a_repository(merge, project):
    token = "ghp_" + "Zx81Qm4Lk29Tb7Vw03Ry56Uc48Hn17Jd92Fe"
    older = {
        "metadata": {},
        "findings": [
            finding(id="CR-004", file="/ci/shop/cart.py"),
            {"id": "CR-005", "title": f"The token {token} is committed", "dismissal": {"reason": "Revoked"}},
        ],
    }
    files = {"a.json": [*LOGGED, finding(title="An empty cart divides by zero")], "b.json": LOGGED_TOO}
    files["old.json"] = older
    result = merge(files, "--engine", "rules")
    blocker, logged = result.json["findings"]
    assert result.code == 1 and blocker["blocking"] and blocker["file"] == "cart.py"
    assert (result.json["metadata"]["strict"], result.json["metadata"]["block_on"]) == (False, "major")
    assert sources([blocker, logged]) == [["a:1", "b:B7"], ["a:2", "old:CR-004"]]
    assert len({member["title"] for member in logged["members"]}) == 2
    assert sources(result.json["dropped"]) == [["old:CR-005"]] and token not in result.out
    assert not (project.folder / ".harness").exists()

    text = merge(files, "--engine", "rules", form="text").out
    assert LOGGED[0]["title"] in text and LOGGED_TOO["findings"][0]["title"] in text and "b:B7" in text

    log = merge(files, "--engine", "rules", form="sarif").out
    again = merge({"x.json": result.out, "y.sarif": log}, "--engine", "rules")
    assert sources(again.json["findings"]) == [["x:CR-001", "y:CR-001"], ["x:CR-002", "y:CR-002"]]


def test_in_a_repository_findings_are_placed_verified_and_can_be_dismissed(merge, cart, engine):
    cart.commit({"util.py": "import os\n"})
    ruff = cart.call(
        Path(sys.executable).with_name("ruff"), "check", "-n", "--output-format=sarif", "util.py"
    )
    wrong = finding(title="total ignores its argument", lines="2", quote="def total(prices):", problem="No.")
    absent = [finding(title=title, file="gone.py") for title in ("Divides by zero", "average divides by 0")]
    files = {"ruff.sarif": ruff.out, "a.json": [finding(lines="90"), wrong, absent[0]], "b.json": absent[1:]}
    engine.says(rulings={wrong["title"]: {"verdict": "rejected", "quote": "return sum(prices)"}})
    cart.write({"util.py": "import sys\n"})

    result = merge(files, inside=True)
    found = {
        found["place"]: found
        for found in (f | {"place": f"{f['file']}:{f['lines']}"} for f in result.json["findings"])
    }
    assert result.code == 1 and found["cart.py:7"]["judgement"] == "confirmed"
    assert (found["util.py:1"]["rule"], found["util.py:1"]["quote"]) == ("F401", "import os")
    assert sorted(found["gone.py:7"]["sources"]) == ["a:3", "b:1"] and not found["gone.py:7"]["blocking"]
    assert sources(result.json["dropped"]) == [["a:2"]]
    assert "util.py" in result.json["notes"][0]
    [call] = engine.calls
    assert (Path(call["cwd"]) / "util.py").read_text() == "import os\n"

    assert cart.run("dismiss", "CR-001", "--reason", "Carts are never empty").code == 0
    again = merge(files, inside=True)
    assert again.code == 0 and again.json["summary"]["dismissed"] == 1 and len(engine.calls) == 1


def test_without_code_the_comparator_only_joins_and_sees_every_other_finding(merge, engine):
    first, last = "A retry charges the card again", "Zero idempotency on payment"
    files = {
        "a.json": [{"title": first, "severity": "major"}, *({"title": f"Flaw {n}"} for n in range(98))],
        "b.json": [{"title": last}],
    }
    reply = {
        "verdicts": [{"id": "a:1", "verdict": "confirmed", "reproduction": "Made up."}],
        "duplicates": [["a:1", "b:1"]],
        "themes": [{"title": "Payments", "findings": ["a:1", "a:2"]}],
    }
    engine.says(replies={"comparator": [{"json": reply}]})

    plan = merge(files, "--dry-run").json
    assert len(plan["tasks"]) == 4 and plan["estimated_tokens"] and not engine.calls

    report = merge(files).json
    joined = report["findings"][0]
    assert sorted(joined["sources"]) == ["a:1", "b:1"] and len(report["findings"]) == 99
    assert (joined["judgement"], joined["reproduction"], report["themes"][0]["title"]) == (
        None,
        None,
        "Payments",
    )
    prompts = [call["prompt"] for call in engine.calls]
    assert len(prompts) == 4
    assert all(
        "There is no repository" in prompt and prompt.count("Flaw ") == 98 and last in prompt
        for prompt in prompts
    )


def test_answers_are_remembered_only_for_findings_that_were_merged_together(merge, engine):
    files = {"a.json": LOGGED, "b.json": [{"title": "Credentials reach syslog"}]}
    reply = {"verdicts": [], "duplicates": [["a:1", "b:1"]]}
    engine.says(replies={"comparator": [{"json": reply}]})
    for name, content in files.items():
        merge({name: content})
    for flags, calls in (((), 3), ((), 3), (("--no-cache",), 4)):
        assert sources(merge(files, *flags).json["findings"]) == [["a:1", "b:1"]]
        assert len(engine.calls) == calls


def test_a_merge_that_no_model_compared_is_incomplete(merge, project, engine):
    engine.says(replies={"comparator": [{"sleep": 30}]})
    late = merge({"a.json": LOGGED}, "--timeout", "0.2")
    assert late.code == 3 and "comparator failed" in late.json["incomplete"][0] and late.json["findings"]

    project.configure(max_calls=1)
    refused = merge({"a.json": [{"title": f"Flaw {n}"} for n in range(26)]})
    assert refused.code == 2 and "needs 2 model calls" in refused.err

    project.configure(engine=[])
    alone = merge({"a.json": LOGGED})
    assert alone.code == 3 and "only code grouped the findings" in alone.json["incomplete"][0]


def test_secret_files_and_uncommitted_ones_are_not_mistaken(merge, project, engine):
    value = PASSWORD * 2
    project.commit({".env": f"DB_PASS={value}\n", "main.py": f"connect('db', '{value}')\n"})
    project.write({"new/main.py": "x = 1\n"})
    stated = [finding(file=path, lines="1", quote=None) for path in ("main.py", "/ci/.env", "new/main.py")]
    stated[0]["problem"] = f"It passes {value}."

    result = merge({"a.json": stated}, inside=True)

    assert value not in result.out + engine.prompt("comparator")
    found = {found["file"]: found["blocking"] for found in result.json["findings"]}
    assert found == {"main.py": True, ".env": True, "new/main.py": False}


def result_at(uri, message="Avoid eval", rule="eval", **region):
    place = {"artifactLocation": {"uri": uri, "uriBaseId": "BASE"}, "region": {"startLine": 1, **region}}
    return {"ruleId": rule, "message": {"text": message}, "locations": [{"physicalLocation": place}]}


def test_sarif_from_a_subfolder_is_placed_there(merge, project):
    project.commit({f"{folder}app.py": f"run('{folder}')\n" for folder in ("", "svc/", "web/")})
    project.commit({"svc/only.py": "a = 1\n", "svc/twice.py": "b = 1\n", "web/twice.py": "b = 1\n"})

    def run(name, *others, bases=None, **region):
        results = [result_at(uri, f"{name} {uri}", name, **region) for uri in others or ["app.py"]]
        return {"results": results, "originalUriBaseIds": bases or {}}

    runs = [
        run("local", bases={"BASE": {"uri": (project.root / "svc").as_uri() + "/"}}),
        run("chain", bases={"BASE": {"uri": "web/", "uriBaseId": "TOP"}, "TOP": {"uri": "file:///ci/shop/"}}),
        run("elsewhere", bases={"BASE": {"uri": "file:///C:/ci/shop/svc/"}}),
        run("circle", bases={"BASE": {"uriBaseId": "BASE"}}),
        run("quoted", snippet={"text": "run('web/')"}),
        run("siblings", "app.py", "only.py"),
        run("unclear", "twice.py"),
    ]
    report = merge({"tool.sarif": {"runs": runs}}, "--engine", "rules", inside=True).json
    members = ((member, found) for found in report["findings"] for member in found["members"] or [found])
    assert {member["title"]: found["file"] for member, found in members} == {
        "local app.py": "svc/app.py",
        "chain app.py": "web/app.py",
        "elsewhere app.py": "svc/app.py",
        "circle app.py": "app.py",
        "quoted app.py": "web/app.py",
        "siblings app.py": "svc/app.py",
        "siblings only.py": "svc/only.py",
        "unclear twice.py": "twice.py",
    }
    assert any("fit 2 folders" in note for note in report["notes"])

    project.write({"web/tool.sarif": json.dumps({"runs": [run("beside")]})})
    report = project.run("merge", "web/tool.sarif", "--engine", "rules", "--format", "json").json
    assert [(found["file"], found["anchored"]) for found in report["findings"]] == [("web/app.py", True)]


def test_a_header_is_no_title_and_joins_no_findings(merge, project):
    project.commit({"main.tf": 'resource "aws_s3_bucket" "logs" {\n}\n'})
    checks = {
        "AVD-1": (
            "S3 Access block should block public ACL",
            "No public access block so not blocking public acls",
        ),
        "AVD-2": (
            "S3 Access block should block public policy",
            "No public access block so not blocking public policies",
        ),
        "AVD-3": ("Bucket isn&#39;t encrypted", "Bucket does not have encryption enabled"),
        "AVD-4": ("", "Bucket has logging disabled"),
    }
    header = (
        "Artifact: main.tf\nType: terraform\nVulnerability {0}\nSeverity: HIGH\nMessage: {1}\nLink: [{0}](x)"
    )
    results = [result_at("main.tf", header.format(rule, says), rule) for rule, (_, says) in checks.items()]
    results += [
        result_at("main.tf", "Finding:\nThe name is reserved", "name"),
        result_at("main.tf", "Missing tags: nobody can tell the owner\nHelp: add some", "tags"),
    ]
    rules = [{"id": rule, "shortDescription": {"text": title}} for rule, (title, _) in checks.items()]
    log = {"runs": [{"tool": {"driver": {"rules": rules}}, "results": results}]}
    findings = merge({"trivy.sarif": log}, "--engine", "rules", inside=True).json["findings"]
    assert {found["title"] for found in findings} == {
        "S3 Access block should block public ACL",
        "S3 Access block should block public policy",
        "Bucket isn't encrypted",
        "Bucket has logging disabled",
        "The name is reserved",
        "Missing tags: nobody can tell the owner",
    }
