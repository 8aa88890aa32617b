from hypothesis import given
from hypothesis import strategies as st

from reviewbot.core.findings import Finding
from reviewbot.github import markers
from reviewbot.github.pr.timeline import command

WORDS = st.text(max_size=60)


@given(WORDS, WORDS, WORDS)
def test_a_marker_survives_any_text_and_githubs_line_ends(text, problem, quote):
    finding = Finding(title="T", severity="major", file="a.py", problem=problem, quote=quote, fingerprint="f")
    note = markers.Note(
        outcome="raised", finding=markers.compact(finding, lambda text, path: text), commit="c", reason=text
    )
    body = markers.marked(f"{text}\n{markers.line(markers.PostMarker(key='k'))}", note)
    assert markers.read(body.replace("\n", "\r\n") + "\r\n", markers.Note) == note
    assert markers.read(body, markers.PostMarker) is None and markers.read(f"{body}\n.", markers.Note) is None


@given(st.text("ABCeJw019+/=", min_size=1))
def test_a_damaged_marker_is_no_marker(data):
    assert markers.read(f"<!-- reviewbot:v1:summary {data} -->", markers.SummaryState) is None


def test_version_1_stays_readable():
    body = (
        "<!-- reviewbot:v1:finding eNodjdEJgDAMRHe5LwUncA4XqDZKpDUaoyDi7qb9u3cv5F7IZZNkQo9IM6lSRIeZt8jbg"
        "v6FsaViB69PuknZHsccVtF6WW3wuKuMibKTw3GJFbGHp2nxdfCRzObN5HYsLxKFiO8H2Uko8Q== -->"
    )
    note = markers.read(body, markers.Note)
    assert (note.outcome, note.finding.quote, note.known.dismissal.reason) == (
        "deferred",
        "pay()",
        "Deferred by lead",
    )


def test_a_command_opens_its_comment():
    assert command("  /reviewbot Dismiss:  two\nlines") == ("dismiss", "two\nlines")
    for body in ("Try /reviewbot defer", "`/reviewbot defer`", "> /reviewbot defer", "/reviewbots defer", ""):
        assert command(body) is None
