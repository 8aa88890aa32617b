from types import SimpleNamespace

import pytest

from reviewbot.github.api.client import GitHubError
from reviewbot.github.pr.merging import checks


@pytest.mark.parametrize(
    ("conclusions", "workflows", "failed"),
    [
        (["success", "cancelled", "success"], [1, 1, 1], []),
        (["cancelled", "success"], [1, 2], ["review"]),
        (["cancelled", "success"], [], ["review"]),
        (["success", "cancelled"], [1, 1], ["review"]),
        (["cancelled", "skipped"], [1, 1], ["review"]),
        (["failure", "success"], [1, 1], ["review"]),
    ],
)
def test_a_cancelled_check_counts_unless_another_ran_in_its_place(conclusions, workflows, failed):
    answer = {
        "check_runs": [
            {"name": "review", "status": "completed", "conclusion": conclusion, "check_suite": {"id": suite}}
            for suite, conclusion in enumerate(conclusions, 1)
        ],
        "workflow_runs": [
            {"check_suite_id": n, "workflow_id": workflow} for n, workflow in enumerate(workflows, 1)
        ],
    }
    client = SimpleNamespace(pages=lambda path, key="", **query: answer.get(key, []))
    assert checks(client, "commit").failed == failed


@pytest.mark.parametrize(
    ("conclusions", "state", "failed", "pending"),
    [
        (["cancelled", "success"], "clean", [], 0),
        (["failure"], "unstable", ["CI"], 0),
        ([None], "unstable", [], 1),
        (["success"], "unstable", [], 1),
        (None, "unstable", [], 1),
        (None, "clean", [], 0),
    ],
)
def test_a_token_without_the_checks_api_merges_only_what_has_passed(conclusions, state, failed, pending):
    def pages(path, key="", **query):
        if key == "check_runs" or (key and conclusions is None):
            raise GitHubError("Resource not accessible by personal access token", status=403)
        for suite, conclusion in enumerate(conclusions if key else [], 1):
            run = {"status": "completed" if conclusion else "queued", "conclusion": conclusion}
            yield run | {"name": "CI", "workflow_id": 1, "check_suite_id": suite}

    found = checks(SimpleNamespace(pages=pages), "commit", state)
    assert (found.failed, len(found.pending)) == (failed, pending)
