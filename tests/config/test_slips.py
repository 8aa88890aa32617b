import pytest

from reviewbot.core.errors import ReviewbotError
from reviewbot.git.objects import Blobs, Tree
from reviewbot.git.repo import Repo
from reviewbot.review.skips import Skips
from reviewbot.storage.files import parse_json
from reviewbot.storage.library import Library


def test_a_slip_in_a_pattern_a_template_or_json_is_named_and_is_no_internal_error(cart):
    repo = Repo.discover(cart.root)
    with pytest.raises(ReviewbotError, match=r"`ignore`.*dist"):
        Skips([], ["dist\\"], Tree(repo, Blobs(repo), "main"))
    with pytest.raises(ReviewbotError, match=r"\.harness/templates/a\.j2"):
        Library({"templates/a.j2": "{{ 'Total: ' + count }}"}).render("a.j2", count=1)
    with pytest.raises(ReviewbotError, match="nested too deeply"):
        parse_json(b"[" * 200_000, "backlog.json")
