"""Issues as people write and edit them."""

import pytest

from reviewbot.github import markers
from reviewbot.github.api.issues import Tracker, written_dependencies
from reviewbot.github.api.pulls import User
from reviewbot.github.markers import PostMarker


@pytest.mark.parametrize(
    ("body", "numbers"),
    [
        ("**Blocked by:** #1, #2 and #3. See also #9.", [1, 2, 3]),
        ("Depends on #1 (cards, v2) and #2", [1, 2]),
        ("## Depends on\r\n\r\n- [ ] #1 Cards, as in #9\r\n- #2\r\n\r\n#8 is unrelated.", [1, 2]),
        ("Depends on #1\n\n#8 is unrelated.", [1]),
        ("Nothing depends on #9.", []),
    ],
)
def test_dependencies_are_read_from_an_issues_text(body, numbers):
    assert written_dependencies(body) == numbers


def test_a_marker_counts_after_a_person_has_written_below_it():
    quoted, own = PostMarker(key="quoted"), PostMarker(key="own")
    body = markers.marked(markers.marked("Text.", quoted), own) + "\r\n\r\nAlso handle refunds."
    assert Tracker(None, "me").marker(User(login="me"), body, PostMarker) == own
    assert Tracker(None, "me").marker(User(login="other"), body, PostMarker) is None
