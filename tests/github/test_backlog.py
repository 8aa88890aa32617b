import json

from tests.github.shop import EMPTY, NAMELESS, NEGATIVE

BACKLOG = ".harness/review-backlog/backlog.json"


def test_deferred_findings_are_imported_once_and_get_one_issue(project, github, pull, engine, review):
    engine.finds(EMPTY | {"title": "average fails, @octocat"}, NEGATIVE, NAMELESS)
    review()
    empty, negative, nameless = pull.threads
    pull.reply(empty, "/reviewbot defer after the release")
    review()
    pull.reply(negative, "/reviewbot defer")
    pull.reply(nameless, "/reviewbot defer", by="stranger")
    pull.state, pull.merged_at = "closed", "2026-01-01T00:00:00Z"
    assert not (project.root / BACKLOG).exists()

    assert "2 added and 0 already there" in project.run("backlog", "sync").out
    before = (project.root / BACKLOG).read_text()
    assert "0 added and 2 already there" in project.run("backlog", "sync", "1").out
    assert (project.root / BACKLOG).read_text() == before
    entry = json.loads(before)["entries"][0]
    assert (entry["status"], entry["note"]) == (
        "open",
        "Deferred by author on pull request 1: after the release",
    )

    github.fail("POST .*/issues$", 502, stored=True)
    assert project.run("backlog", "issue", "BL-001").code == 3
    github.issues[0]["body"] += "\n\nA line below the marker."
    assert "is already https://github.com/acme/shop/issues/2" in project.run("backlog", "issue", "1").out
    [issue] = github.issues
    assert "@octocat" not in issue["title"] and "Call average(" in issue["body"]
    assert json.loads((project.root / BACKLOG).read_text())["entries"][0]["issue"] == issue["html_url"]
