"""A number means something only in its own repository."""

from types import SimpleNamespace

import pytest

from reviewbot.core.errors import ReviewbotError
from reviewbot.github.api.address import Address
from reviewbot.github.api.issues import Issue, Tracker


def tracker(listed, single=None):
    address = Address("github.com", "acme", "shop")
    client = SimpleNamespace(address=address, pages=lambda path, **query: [listed], get=lambda path: single)
    return Tracker(client, "me")


def test_another_repositorys_milestone_is_refused():
    url = "https://github.com/acme/shop/milestone/2"
    named = tracker({"number": 2, "title": "Cards", "html_url": url}).milestone_named
    assert named(f"{url}/") == named("#2") == named("cards")
    with pytest.raises(ReviewbotError, match="has no milestone"):
        named(url.replace("shop", "billing"))


def test_another_repositorys_issue_hides_no_dependency():
    foreign = {"id": 9, "number": 12, "state": "closed", "html_url": "https://github.com/a/b/issues/12"}
    waiting = Issue(id=1, number=1, body="Depends on #12")
    assert [issue.id for issue in tracker(foreign, {"id": 5, "number": 12}).waits_for(waiting)] == [5]
