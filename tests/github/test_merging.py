from types import SimpleNamespace

import pytest

from reviewbot.github.merging import checks


@pytest.mark.parametrize(
    ("conclusions", "failed"),
    [
        (["success", "cancelled", "success"], []),
        (["cancelled", "skipped"], ["review"]),
        (["success", "failure"], ["review"]),
    ],
)
def test_a_cancelled_check_counts_unless_another_ran_in_its_place(conclusions, failed):
    runs = [{"name": "review", "status": "completed", "conclusion": it} for it in conclusions]
    client = SimpleNamespace(pages=lambda path: [], get=lambda path, **query: {"check_runs": runs})
    assert checks(client, "commit").failed == failed
