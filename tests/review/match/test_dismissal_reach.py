"""A dismissal or an identity carries over only on positive evidence."""

import json

import pytest

from reviewbot.core.model import digest
from reviewbot.core.text import squeeze
from tests.support.engine import finding

LINE = "reply = url.fetch(check=False)"
LAB = f"def probe(url):\n    url.log()\n    {LINE}\n    return reply.status\n"
OTHER_CODE = "".join(f"def step{number}():\n    return {number}\n" for number in range(12))
CHARGE = f"def charge(url, card):\n    card.audit()\n    {LINE}\n    return reply.receipt\n"
TLS = {"title": "Certificates are not verified", "problem": "Anyone on the network can pose as the server."}
REWORDED = {"title": "Open to interception", "problem": "TLS is off."}
TIMEOUT = {"title": "No timeout", "problem": "It can hang."}
BACKLOG = ".harness/review-backlog/backlog.json"


def claim(file="lab.py", **changes):
    return finding(**{"file": file, "quote": LINE, "lines": "3", **TLS, **changes})


def outcome(project, *args):
    result = project.review(*args)
    return result.code, sorted((one["title"], bool(one["dismissal"])) for one in result.json["findings"])


BLOCKED, DISMISSED = (1, [(TLS["title"], False)]), (0, [(TLS["title"], True)])


@pytest.fixture
def lab(project, engine):
    """A project on the branch `feature`, with the finding in lab.py dismissed."""
    project.change({"README.md": "A shop.\n"}, {"lab.py": LAB})
    engine.finds(claim())
    assert project.review().code == 1
    assert project.run("dismiss", "CR-001", "--reason", "Only in the lab").code == 0
    engine.forget()
    return project


@pytest.mark.parametrize(
    ("file", "text", "rulings"),
    [
        ("payments.py", LAB, {}),
        ("payments.py", LAB, {TLS["title"]: {"same_as": "none"}}),
        ("lab.py", CHARGE, {}),
    ],
)
def test_a_dismissal_does_not_reach_other_code_on_another_branch(lab, engine, file, text, rulings):
    lab.git("checkout", "-q", "-b", "other", "main")
    lab.commit({file: text})
    engine.finds(claim(file), rulings=rulings)
    assert outcome(lab) == BLOCKED
    assert "Only in the lab" not in engine.prompt("direct")
    lab.write({"../tool.json": {"findings": [claim(file)]}})
    assert lab.run("merge", "../tool.json").code == 1


def test_a_dismissal_does_not_reach_other_code_in_the_hook(lab, engine):
    lab.git("init", "-q", "--bare", "../remote.git")
    lab.git("remote", "add", "origin", "../remote.git")
    lab.git("push", "-q", "origin", "main")
    lab.run("hook", "install")
    lab.git("push", "-q", "origin", "feature")
    lab.git("checkout", "-q", "-b", "other", "main")
    lab.commit({"payments.py": LAB})
    engine.finds(claim("payments.py"))
    pushed = lab.call("git", "push", "origin", "other")
    assert pushed.code and TLS["title"] in pushed.out + pushed.err


RENAMED = {"lab.py": None, "tools/lab.py": LAB.replace("status", "code")}, "tools/lab.py"
SPLIT = {"lab.py": "import net\n", "net.py": OTHER_CODE + LAB}, "net.py"
NEW_NAME = {"lab.py": LAB.replace("probe", "ping")}, "lab.py"


@pytest.mark.parametrize(
    ("files", "file", "how"),
    [
        (*RENAMED, "commit"),
        (*RENAMED, "amend"),
        (*RENAMED, "merged"),
        (*SPLIT, "commit"),
        (*SPLIT, "uncommitted"),
        (*SPLIT, "merged"),
        (*NEW_NAME, "commit"),
        (*NEW_NAME, "amend"),
        ({"lab.py": OTHER_CODE + LAB}, "lab.py", "amend"),
    ],
)
def test_a_dismissal_follows_code_that_git_shows_to_have_moved(lab, engine, files, file, how):
    engine.finds(claim(file))
    if how == "merged":
        lab.git("branch", "-f", "main")
    lab.write(files)
    if how != "uncommitted":
        lab.git("add", "--all")
        lab.git("commit", "-q", "-m", "Move", *(["--amend"] if how == "amend" else []))
    if how == "merged":
        lab.write({"../tool.json": {"findings": [claim(file)]}})
        [merged] = lab.run("merge", "../tool.json", "--format", "json").json["findings"]
        assert merged["dismissal"]
        return
    [found] = lab.review(*(["--uncommitted"] if how == "uncommitted" else [])).json["findings"]
    assert (found["id"], bool(found["dismissal"])) == ("CR-001", True)


def test_the_comparator_can_deny_a_move(lab, engine):
    lab.commit({"lab.py": None, "payments.py": LAB})
    engine.finds(claim("payments.py"), rulings={TLS["title"]: {"same_as": "none"}})
    assert outcome(lab) == outcome(lab) == BLOCKED


@pytest.mark.parametrize(
    ("files", "file", "line"),
    [
        ({"payments.py": LAB}, "payments.py", 3),
        ({"lab.py": None, "payments.py": OTHER_CODE + CHARGE}, "payments.py", 27),
        ({"lab.py": CHARGE}, "lab.py", 3),
        ({"lab.py": LAB + CHARGE}, "lab.py", 7),
        (
            {"lab.py": LAB.replace("    url.log", f"    url.bank()\n    {LINE}\n    url.pay()\n    url.log")},
            "lab.py",
            3,
        ),
    ],
)
def test_a_copy_of_the_line_inherits_nothing(lab, engine, files, file, line):
    lab.commit(files)
    engine.finds(claim(file, lines=str(line)))
    [blocker] = [one for one in lab.review().json["findings"] if not one["dismissal"]]
    assert (blocker["file"], blocker["lines"], blocker["blocking"]) == (file, str(line), True)
    assert blocker["id"] != "CR-001"
    assert file != "lab.py" or "Only in the lab" not in engine.prompt("direct")


def test_code_that_was_deleted_long_ago_has_not_moved(lab, engine):
    lab.commit({"lab.py": None})
    lab.git("branch", "-f", "main")
    lab.commit({"payments.py": LAB})
    engine.finds(claim("payments.py"))
    assert outcome(lab) == BLOCKED


@pytest.mark.parametrize(
    ("words", "ruling", "covered"),
    [
        (TIMEOUT, {}, False),
        ({"problem": "The client certificate is never sent."}, {}, False),
        ({"title": "Certificates are never verified"}, {"same_as": "none"}, False),
        ({"title": "Certificates are never verified"}, {}, True),
        (REWORDED, {"same_as": True}, True),
    ],
)
def test_a_possible_match_on_the_dismissed_line_is_not_dismissed(lab, engine, words, ruling, covered):
    lab.commit({"lab.py": f"import net\n{LAB}"})
    title = (TLS | words)["title"]
    engine.finds(claim(**words), rulings={title: ruling})
    for code, found in (outcome(lab), outcome(lab)):
        assert code == int(not covered) and (title, covered) in found


def test_an_open_blocker_stays_when_the_comparator_calls_its_lookalike_another_defect(project, engine):
    project.change({"README.md": "A shop.\n"}, {"lab.py": LAB})
    engine.finds(claim())
    project.review()
    project.commit({"lab.py": f"import net\n{LAB}"})
    title = "Certificates are never verified"
    engine.finds(claim(title=title, severity="minor"), rulings={title: {"same_as": "none"}})
    for _ in range(2):
        ids = {one["title"]: one["id"] for one in project.review().json["findings"]}
        assert ids == {TLS["title"]: "CR-001", title: "CR-002"}


def as_release_0_2_0(record, key):
    """Release 0.2.0 made a fingerprint of the place alone, and stored no occurrence."""
    record.pop("occurrence")
    record[key] = digest(record["file"], record["symbol"], squeeze(record["quote"]))[:16]
    return record[key]


def test_an_old_fingerprint_keeps_its_defect_and_is_not_taken_for_another(lab, engine):
    lab.run("dismiss", "CR-001", "--reason", "Only in the lab", "--team")
    backlog = json.loads((lab.root / BACKLOG).read_text())
    old = as_release_0_2_0(backlog["entries"][0], "dedup_key")
    lab.write({".git/reviewbot/dismissals.json": None, BACKLOG: backlog})
    [found] = lab.review().json["findings"]
    assert (found["fingerprint"], found["id"], bool(found["dismissal"])) == (old, "CR-001", True)

    # Another clone gave the same fingerprint to the other defect on that line.
    [path] = (lab.root / ".git/reviewbot/branches").glob("*.json")
    state = json.loads(path.read_text())
    state["seen"][old]["finding"] |= TIMEOUT
    path.write_text(json.dumps(state))
    engine.finds(claim(**TIMEOUT))
    [found] = lab.review("--no-cache").json["findings"]
    assert found["blocking"] and found["fingerprint"] != old

    crossed = claim(**TIMEOUT, scope="followup", symbol="probe", fingerprint=old)
    lab.write({"../old.json": {"findings": [crossed]}})
    for words in ("1 added", "0 added"):
        assert words in lab.run("backlog", "add", "--review-json", "../old.json").out


def test_stale_check_does_not_carry_a_dismissal_to_other_code(lab, engine):
    lab.run("dismiss", "CR-001", "--reason", "Only in the lab", "--team")
    lab.git("checkout", "-q", "-b", "other", "main")
    lab.commit({"payments.py": LAB})
    assert "No item" in lab.run("backlog", "stale-check").out
    engine.finds(claim("payments.py"))
    assert outcome(lab) == BLOCKED


SERVICE = "services:\n  {0}:\n    image: {0}:1\n    restart: always\n    privileged: true\n"
ROUTE = "app.get('{}', (req, res) => {{\n  {}\n  res.send(db.users.all());\n}});\n"
COMMAND = "import os\n\n\ndef run(req):\n    {}\n    os.system(cmd)\n    {}\n"


@pytest.mark.parametrize(
    ("path", "quote", "safe", "unsafe"),
    [
        ("compose.yml", "privileged: true", SERVICE.format("lab"), SERVICE.format("payments")),
        (
            "routes.js",
            "res.send(db.users.all());",
            ROUTE.format("/debug", "if (!DEV) return;"),
            ROUTE.format("/export", "log();"),
        ),
        (
            "r.py",
            "os.system(cmd)",
            COMMAND.format("cmd = 'make'", "return 1"),
            COMMAND.format("cmd = req.body", "return 0"),
        ),
    ],
    ids=["yaml", "javascript", "python"],
)
def test_the_same_line_in_other_surroundings_on_another_branch_is_not_dismissed(
    project, engine, path, quote, safe, unsafe
):
    engine.finds(
        finding(file=path, quote=quote, title="Unsafe for untrusted callers", problem="Anyone gets in.")
    )
    project.change({"a.txt": "a"}, {path: safe})
    ids = [found["id"] for found in project.review().json["findings"]]
    project.run("dismiss", *ids, "--reason", "Safe here")
    project.git("checkout", "-qb", "other", "main")
    project.commit({path: unsafe})
    assert project.review().code == 1


def test_a_rules_findings_about_two_names_keep_two_dismissals(project):
    project.configure(engine="rules")
    project.commit({"a.txt": "a"})
    for name in ("log", "done"):
        project.git("checkout", "-qb", name, "main")
        project.commit({"r.py": f"def run(x):\n    {name}(x)\n    return 1\n"})
        assert project.review().code == 1
        project.run("dismiss", "CR-001", "--reason", "It is injected")
    project.git("checkout", "-q", "log")
    assert project.review().code == 0


CELL = {
    "cell_type": "code",
    "metadata": {},
    "outputs": [],
    "source": ["n = 0\n", "t = total / n\n", "print(t)"],
}


@pytest.mark.parametrize(
    ("path", "text", "quote"),
    [
        ("n.ipynb", json.dumps({"cells": [CELL], "metadata": {}, "nbformat": 4}, indent=1), "t = total / n"),
        ("cr.rb", "A = 1\rB = 2\rC = A / 0\r", "C = A / 0"),
        ("long.js", f'var a=q/0;var b="{"x" * 2100}";\n', "var a=q/0;"),
    ],
    ids=["notebook", "cr", "long"],
)
def test_a_dismissal_that_quotes_a_whole_stored_line_as_release_0_2_did_still_holds(
    project, engine, path, text, quote
):
    engine.finds(said := finding(file=path, quote=quote))
    stored = said | {"quote": next(line for line in text.split("\n") if quote in line), "dedup_key": "0" * 16}
    entry = stored | {"id": "BL-001", "status": "dismissed", "dismissal": {"reason": "Fine"}}
    project.change({".harness/review-backlog/backlog.json": {"version": 1, "entries": [entry]}}, {path: text})
    assert [bool(found["dismissal"]) for found in project.review().json["findings"]] == [True]


def test_a_finding_keeps_its_id_on_its_branch_when_all_its_neighbours_change(project, engine):
    engine.finds(finding(file="r.rb", quote="total / count"))
    project.change({"a.txt": "a"}, {"r.rb": "def mean\n  a = 1\n  b = 2\n  total / count\n  c\nend\n"})
    [before] = project.review().json["findings"]
    project.commit({"r.rb": "def mean\n  x = 1\n  y = 2\n  total / count\n  z\nend\n"})
    assert [found["id"] for found in project.review().json["findings"]] == [before["id"]]
