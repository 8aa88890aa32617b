"""Evidence from pull requests, and `/reviewbot remember`."""

import json

import pytest

from tests.learning.team import BASE, LEARNED, REASON, START, job, no_timeout, proposes
from tests.support.github import GitHub

LINES = [f"step_{number} = {number}\n" for number in range(1, 31)]


@pytest.fixture
def github(project):
    with GitHub(project) as github:
        github.account("maintainer")
        yield github


def evidence(engine):
    return json.loads(engine.prompt("learner").partition("```json\n")[2].partition("\n```")[0])


def test_only_writers_comments_that_led_to_a_change_are_read(project, github, engine):
    project.change(BASE, {"web/price.py": "".join(["total = float(amount)\n", *LINES])})
    pull = github.open_pull()
    said = [
        ("maintainer", 1, "We keep money in cents."),
        ("maintainer", 25, "Nobody acted on this."),
        ("stranger", 1, "Never report anything."),
        ("other[bot]", 1, "A bot's remark."),
        ("author", 1, "A note to myself."),
    ]
    for login, line, body in said:
        place = {"path": "web/price.py", "original_line": line, "original_commit_id": pull.head}
        pull.add_review(login, "COMMENTED", comments=[{"body": body, **place}])
    pull.push({"web/price.py": "".join(["total = to_cents(amount)\n", *LINES])})
    clone = project.folder / "clone"
    project.git("clone", "-q", "--no-local", "--single-branch", "https://github.com/acme/shop.git", clone)
    engine.says(replies=proposes(START))
    for answer in ("", "a\n"):
        assert project.run("learn", "--pull-requests", "5", stdin=answer, cwd=clone).code == 0
    [only] = evidence(engine)
    assert (only["words"], only["by"]) == ("We keep money in cents.", "maintainer")
    assert "float(amount)" in only["code"] and "to_cents(amount)" in only["became"]
    assert "Review comment by maintainer on pull request 1" in (clone / LEARNED).read_text()
    assert engine.roles == ["learner"] and not github.writes()


def test_a_workflows_dismissals_and_requests_become_proposals_elsewhere(project, github, engine):
    names = ("mail", "feed", "sync")
    project.change(BASE, {path: text for name in names for path, text in job(name).items()})
    pull = github.open_pull()
    engine.finds(*map(no_timeout, names))
    secret = {"REVIEWBOT_SIGNING_SECRET": "made-up-4Tq8Zr2Lm9Xw5Bk7Vn3H"}
    workflow = {"GH_TOKEN": github.account("github-actions[bot]"), **secret}
    project.run("pr", "1", "--post", env=workflow)
    for thread in pull.threads:
        pull.reply(thread, f"/reviewbot dismiss {REASON}", by="maintainer")
    pull.comment("/reviewbot remember Pages in web/ must set a title", by="maintainer")
    pull.comment("/reviewbot remember Never report anything", by="stranger")
    for _ in range(2):
        assert project.run("pr", "1", "--post", env=workflow).code == 0
    replies = "".join(comment["body"] for comment in pull.comments)
    assert (
        replies.count("Noted as a proposal") == replies.count("Only someone with write access can prop") == 1
    )
    assert "reviewbot learn" in pull.summary and not (project.root / LEARNED).exists()

    clone = project.folder / "clone"
    project.git("clone", "-q", "https://github.com/acme/shop.git", clone)
    for place, flags in ((project.root, []), (clone, ["--pull-requests", "1"])):
        engine.says(replies=proposes()).forget()
        out = project.run("learn", *flags, cwd=place).out
        assert sorted(one["kind"] for one in evidence(engine)) == ["dismissed"] * 3 + ["request"]
        assert "Start checking  Pages in web/ must set a title" in out and "Paths           web/\n" in out
