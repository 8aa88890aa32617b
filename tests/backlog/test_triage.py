"""Which entry a finding becomes, and what an answer does to it."""

from pathlib import Path

import pytest

from reviewbot.backlog import entry as entries
from reviewbot.backlog import inbox
from reviewbot.backlog.record import batch, record_all
from reviewbot.backlog.stale import StaleCheck
from reviewbot.backlog.store import Backlog, Store
from reviewbot.backlog.triage import Triage
from reviewbot.config.load import load
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Finding
from reviewbot.git.repo import Repo
from reviewbot.review.match.identity import fingerprint
from tests.support.engine import BROKEN_CART, finding

FIRST = finding(scope="followup", symbol="average", anchored=True)
FIRST["fingerprint"] = fingerprint(Finding(**FIRST))
SECOND = FIRST | {
    "title": "The mean is not rounded",
    "problem": "It has many digits.",
    "fingerprint": "b" * 16,
}


@pytest.fixture
def repo(project):
    project.commit({"cart.py": BROKEN_CART})
    return Repo.discover(project.root)


@pytest.fixture
def triage(project, repo):
    def of(*findings, **metadata):
        project.write({"review.json": {"findings": findings, "metadata": metadata}})
        return Triage(repo, project.root / "review.json", load(None, {}))

    return of


def listed(repo, *keys):
    return [tuple(item[key] for key in keys) for item in Store(repo).read().entries]


def test_two_defects_on_one_line_are_two_items(repo, triage):
    review = triage(FIRST, SECOND)
    review.defer(review.finding("1"))
    review.dismiss(review.finding("2"), "Rounded later", team=True)
    assert listed(repo, "title", "status") == [(FIRST["title"], "open"), (SECOND["title"], "dismissed")]

    backlog = Backlog(Store(repo).read().entries[:1])
    [added] = record_all(backlog, [batch(triage(FIRST, SECOND).report, Path("later.json"))], repo).added
    assert added["title"] == SECOND["title"]


def test_a_dismissal_that_lapsed_is_renewed_undone_or_deferred(repo, triage):
    for severity in ("minor", "major"):
        review = triage(FIRST | {"severity": severity}, date=f"2027-01-01 {severity}")
        review.dismiss(review.finding("1"), "Never empty", team=True)
    assert listed(repo, "severity", "status") == [("major", "dismissed")]
    review.undo(review.finding("1"))
    assert listed(repo, "status") == [("open",)]
    review.dismiss(review.finding("1"), "Never empty", team=True)
    review = triage(FIRST | {"severity": "critical"})
    review.defer(review.finding("1"))
    assert listed(repo, "severity", "status") == [("critical", "open")]


def test_a_restored_finding_is_held_to_its_reviews_standard(triage):
    review = triage(FIRST | {"severity": "minor", "scope": "fix_now"}, strict=True)
    review.dismiss(review.finding("1"), "Never empty")
    review.undo(review.finding("1"))
    assert review.report.verdict == "blocked"


def test_each_review_counts_once_whatever_its_file_is_called(repo, triage):
    backlog = Backlog([])
    for name, hour in (("pr-12-review", 1), ("pr-1-review", 2), ("review", 3), ("review", 4), ("review", 4)):
        report = triage(FIRST, date=f"2027-01-01T0{hour}:00").report
        record_all(backlog, [batch(report, Path(f"{name}.json"))], repo)
    assert backlog.entries[0]["occurrence_count"] == 4
    undated = triage(FIRST).report
    assert len({batch(undated, Path(name, "review.json")).review for name in ("one", "two")}) == 2


def test_an_undo_that_failed_can_be_repeated(repo, triage):
    review = triage(FIRST)
    review.dismiss(review.finding("1"), "Never empty", team=True)
    whole = (path := Store(repo).path("backlog.json")).read_text()
    path.write_text("{")
    with pytest.raises(ReviewbotError):
        review.undo(review.finding("1"))
    path.write_text(whole)
    review.undo(review.finding("1"))
    assert listed(repo, "status") == [("open",)]


def test_a_damaged_sighting_holds_up_no_other(repo, triage):
    inbox.post(repo, batch(triage(FIRST).report, Path("review.json")))
    (damaged := repo.state / "backlog-inbox/a.json").write_text("{")
    warnings = []
    assert inbox.deliver(repo, warnings.append).added and "a.json" in warnings[0]
    assert listed(repo, "id") == [("BL-001",)] and list(damaged.parent.iterdir()) == [damaged]


def test_an_item_without_a_key_keeps_its_identity_when_its_function_moves(project):
    project.commit({"old.py": BROKEN_CART})
    project.commit({"old.py": "import cart\n", "cart.py": BROKEN_CART})
    repo = Repo.discover(project.root)
    entry = {"title": "Empty", "file": "old.py", "symbol": "average(prices, 0.5)", "quote": FIRST["quote"]}
    before = entries.identity(entry)
    StaleCheck(repo).run(Backlog([entry]))
    assert (entry["file"], entries.identity(entry)) == ("cart.py", before)
