from types import SimpleNamespace as Stub

import pytest

from reviewbot.github.api.issues import Tracker
from reviewbot.github.pr import merging
from reviewbot.lead.issue.steps import _reopened_after
from reviewbot.lead.state import IssueState


@pytest.mark.parametrize(("days", "begins_again"), [([1], False), ([1, 3], True), ([], False)])
def test_a_reopened_issue_begins_again_only_if_reopened_since_the_merge(monkeypatch, days, begins_again):
    events = [{"event": "reopened", "created_at": f"2026-01-0{day}T00:00:00Z"} for day in days]
    events.append({"event": "labeled", "created_at": "2026-01-04T00:00:00Z"})
    issue = {"id": 1, "number": 1, "state_reason": "reopened"}
    client = Stub(get={"issues/1": issue}.get, pages={"issues/1/events": events}.get)
    pull = Stub(merged_at="2026-01-02T00:00:00Z")
    monkeypatch.setattr(merging.OwnPull, "read", lambda self: pull)
    state = IssueState(number=1, pull=2, done=8, began_reopened=True)
    assert (_reopened_after(Tracker(client, "lead"), state) is pull) == begins_again
