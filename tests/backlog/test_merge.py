import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbot.backlog.merge import merge
from reviewbot.backlog.store import joined

FOLDER = ".harness/review-backlog"


def item(number, key, **keys):
    return {
        "id": f"BL-{number:03}",
        "dedup_key": key,
        "status": "open",
        "occurrence_count": 1,
        "source_reviews": ["r0"],
        **keys,
    }


def document(*listed):
    return {"version": 1, "entries": list(listed)}


def test_both_sides_edits_to_one_entry_are_kept():
    base = item(1, "a", severity="minor", last_seen="2027-01-01", note=None)
    ours = base | {
        "occurrence_count": 2,
        "source_reviews": ["r0", "r1"],
        "last_seen": "2027-01-02",
        "note": "Mine",
    }
    theirs = base | {
        "occurrence_count": 2,
        "source_reviews": ["r0", "r2"],
        "last_seen": "2027-01-03",
        "severity": "major",
        "ticket": 4,
    }
    (merged,) = merge(document(base), document(ours), document(theirs))["entries"]
    assert merged == theirs | {"occurrence_count": 3, "source_reviews": ["r0", "r1", "r2"], "note": "Mine"}


@pytest.mark.parametrize(("last_seen", "status"), [("2027-01-01", "resolved"), ("2027-01-03", "open")])
def test_an_entry_that_one_side_resolved_keeps_the_other_sides_changes(last_seen, status):
    base = item(1, "a", last_seen="2027-01-01")
    done = base | {"status": "resolved", "resolution": {"date": "2027-01-02", "approach": "Guarded"}}
    active = merge(document(base), document(), document(base | {"last_seen": last_seen, "issue": "url"}))
    [entry] = joined(active, document(done)).entries
    assert (entry["status"], entry["issue"]) == (status, "url") and "Guarded" in str(entry)


def test_a_dismissal_outlasts_the_other_side_s_removal_of_its_entry():
    base = item(1, "a")
    dismissed = base | {"status": "dismissed", "dismissal": {"reason": "Intended"}}
    assert merge(document(base), document(), document(dismissed))["entries"] == [dismissed]


def test_a_reopened_entry_stays_open_beside_its_resolved_copy():
    done = item(1, "a", status="resolved", resolution={"date": "2027-01-02"})
    again = item(1, "a", history=[{"resolution": done["resolution"]}])
    assert joined(document(again), document(done)).entries == [again]


def test_their_id_gives_way_to_our_resolved_entry():
    [entry] = merge(document(), document(), document(item(1, "theirs")), [item(1, "ours")])["entries"]
    assert (entry["id"], entry["renumbered_from"]) == ("BL-002", "BL-001")


SIDE = st.lists(st.sampled_from("cdefgh"), unique=True)


@given(SIDE, SIDE, st.booleans())
def test_nothing_is_lost_ids_are_unique_and_ours_keep_theirs(left, right, resolved):
    base = [item(1, "a"), item(2, "b")]
    ours = base + [item(n, key) for n, key in enumerate(left, 3)]
    theirs = base[resolved:] + [item(n, key) for n, key in enumerate(right, 3)]
    merged = merge(document(*base), document(*ours), document(*theirs))
    ids = {item["dedup_key"]: item["id"] for item in merged["entries"]}
    assert ids.keys() == {*"ab"[resolved:], *left, *right} and len(set(ids.values())) == len(
        merged["entries"]
    )
    assert all(ids[item["dedup_key"]] == item["id"] for item in ours[1:])
    assert merge(merged, merged, merged) == merged


@pytest.mark.parametrize("driver", [True, False])
def test_two_branches_backlogs_merge_in_git(project, driver):
    def commit_after(*command):
        assert project.run("backlog", *command).code == 0
        project.git("add", "-A")
        project.commit({})

    if driver:
        project.run("init")
    commit_after("add", "--title", "Shared")
    commit_after("add", "--title", "Kept")
    project.git("checkout", "-q", "-b", "feature")
    commit_after("add", "--title", "Theirs")
    commit_after("resolve", "BL-001")
    project.git("checkout", "-q", "main")
    commit_after("add", "--title", "Ours")
    assert project.call("git", "merge", "feature", "-m", "Merge").code == (not driver)
    if not driver:
        assert "backlog merge" in project.run("backlog").err
        assert project.run("backlog", "merge").code == 0
    listed = json.loads((project.root / FOLDER / "backlog.json").read_text())["entries"]
    assert [(item["id"], item["title"]) for item in listed] == [
        ("BL-002", "Kept"),
        ("BL-003", "Ours"),
        ("BL-004", "Theirs"),
    ]
    assert "<<<<" not in (project.root / FOLDER / "backlog.md").read_text()
