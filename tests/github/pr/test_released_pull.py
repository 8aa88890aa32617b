"""Continues a pull request that 0.2.0 reviewed. The fixture is what it posted, so never regenerate it."""

import json

import pytest

from tests.github import released
from tests.github.released import FIRST, ZERO
from tests.github.shop import ACCEPTS, GUARD, NAMELESS, NEGATIVE, SECRET, says

BOT = "github-actions[bot]"
NAMES = json.loads(released.STORED.read_text())["fingerprints"]
REPLIES = {
    "fix_check": says(
        {"id": NAMES["average"], "fixed": True, "quote": GUARD},
        *({"id": NAMES[word], "fixed": False} for word in ("discounted", "first", "label", "region")),
    ),
    "reply_check": says(ACCEPTS),
}


def blockers(project):
    findings = project.run("pr", "1", "--post", "--format", "json").json["findings"]
    return sorted(finding["title"].split()[0] for finding in findings if finding["blocking"])


@pytest.mark.parametrize(("account", "secret"), [(BOT, SECRET), (BOT, ""), ("reviewer", "")])
def test_nothing_is_repeated_and_waivers_hold(project, github, engine, account, secret):
    pull = released.restored(project, github, account)
    github.log_in(account)
    project.env["ANTHROPIC_API_KEY"] = secret
    engine.finds(NEGATIVE, NAMELESS, FIRST, ZERO, replies=REPLIES)
    assert blockers(project) == ["first"]
    assert github.writes() in ([], [f"PATCH /repos/acme/shop/issues/comments/{pull.comments[0]['id']}"])
    assert bool(engine.calls) == (account == BOT)
    engine.forget()
    assert (blockers(project), github.writes()) == (["first"], [])
    assert not engine.calls or (account == BOT and not secret)

    pull.reply(pull.thread("first fails"), "/reviewbot dismiss The list is never empty.")
    assert (blockers(project), pull.status, set(pull.events)) == ([], "success", {"DISMISSED"})
    assert "1 added" in project.run("backlog", "sync").out


def test_a_waiver_without_the_persons_comment_does_not_hold(project, github, engine):
    pull = released.restored(project, github, BOT)
    github.log_in(BOT)
    for comments in (pull.inline, pull.comments):
        comments[:] = [comment for comment in comments if not comment["body"].startswith("/reviewbot")]
    engine.finds(NEGATIVE, NAMELESS, FIRST, ZERO, replies=REPLIES)
    assert blockers(project) == ["first", "label", "region"] and len(pull.threads) == 4
    assert not pull.is_resolved(pull.thread("label crashes"))


def test_a_waiver_still_lapses_when_the_finding_is_worse(project, github, engine):
    released.restored(project, github, BOT)
    github.log_in(BOT)
    engine.finds(NAMELESS | {"severity": "critical", "criterion": "outage"}, replies=REPLIES)
    assert blockers(project) == blockers(project) == ["first", "label"]
