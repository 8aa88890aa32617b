from dataclasses import replace
from types import SimpleNamespace

from hypothesis import given, seed, settings
from hypothesis import strategies as st

from reviewbot.github import markers
from reviewbot.github.api.pulls import Comment, User
from reviewbot.github.markers import PostMarker
from reviewbot.github.pr.timeline import command
from reviewbot.github.signatures import Trust
from tests.github.shop import SECRET

BOT = "github-actions[bot]"
TRUST = Trust(BOT, shared=True, number=7, key=b"made up")


def posted(body, login=BOT):
    return Comment(id=1, body=body, user=User(login=login))


@seed(13)
@settings(max_examples=100, deadline=None)
@given(st.text(max_size=60), st.text(max_size=20), st.integers(0, 2**40), st.data())
def test_a_signature_holds_for_one_text_in_one_place(text, key, after, data):
    body = TRUST.signed(markers.marked(text, PostMarker(key=key)), after)
    assert markers.read(body, PostMarker) == PostMarker(key=key)
    assert TRUST.believes(posted(body.replace("\n", "\r\n") + "\r\n"), after)
    position = data.draw(st.integers(0, len(body)))
    assert not TRUST.believes(posted(f"{body[:position]}x{body[position:]}"), after)
    assert not TRUST.believes(posted(body), after + 1)
    assert not replace(TRUST, gate="app").believes(posted(body, "app[bot]"), after)
    for other in ({"number": 8}, {"key": b"another"}, {"key": b""}):
        assert not replace(TRUST, **other).believes(posted(body), after)


def test_each_repository_has_its_own_key_which_is_never_shown():
    def trust(name):
        client = SimpleNamespace(address=SimpleNamespace(host="github.com", full_name=name))
        return Trust.of(client, BOT, {"OPENAI_API_KEY": SECRET})

    assert trust("acme/shop").key == trust("Acme/Shop").key != trust("acme/other").key
    assert "key" not in repr(trust("acme/shop"))


def test_a_signature_is_no_part_of_a_command_or_of_an_issues_text():
    body = markers.marked("/reviewbot dismiss It is fine.", PostMarker(key="k"))
    assert command(TRUST.signed(body)) == ("dismiss", "It is fine.")
    assert markers.without(TRUST.signed_description(body)) == markers.without(body)


def test_a_description_may_be_edited_but_not_its_marker():
    body = TRUST.signed_description(markers.marked("Text.", PostMarker(key="k")))
    assert TRUST.believes_description(BOT, f"More text.\r\n{body}\r\nAnd more.")
    assert not TRUST.believes_description(BOT, markers.marked(body, PostMarker(key="other")))
    assert not TRUST.believes_description(BOT, markers.marked("Text.", PostMarker(key="k")))
