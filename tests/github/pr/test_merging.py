from types import SimpleNamespace

import pytest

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
    client = SimpleNamespace(pages=lambda path, key="": answer.get(key, []), get=lambda path, **query: answer)
    assert checks(client, "commit").failed == failed
