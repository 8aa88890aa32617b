import shutil

import pytest

from reviewbot.core.findings import Finding
from reviewbot.core.report import FileReport, Metadata, Report, ReviewStats
from reviewbot.evaluation.stats import gather
from reviewbot.git.repo import Repo
from reviewbot.review.result import verdict
from tests.support.engine import BROKEN_CART, CART, finding

STRAY = finding(title="Prices are printed", problem="Noise on standard output.", quote="print(prices)")
SEEN = Finding(**finding(), fingerprint="a" * 16, agents=["direct"])
RULED = SEEN.model_copy(update={"rule": "py-zero", "agents": ["rules"]})
SILENCED = verdict.drop(RULED, "silenced in the code: never empty")


def fates(count):
    return count["fixed"], count["dismissed"], count["open"]


def test_findings_are_followed_from_review_to_fix_or_dismissal(cart, engine):
    engine.says(findings={"direct": [finding()], "indirect": [finding(), STRAY]})
    stray = next(
        reported for reported in cart.review().json["findings"] if reported["title"] == STRAY["title"]
    )
    assert cart.run("dismiss", stray["id"], "--reason", "Wanted").code == 0
    cart.commit({"cart.py": BROKEN_CART.replace("len(prices)", "max(1, len(prices))")})
    engine.finds(STRAY, role="indirect")
    assert cart.review().code == 0

    counted = cart.run("stats", "--format", "json").json

    assert (counted["reviews"], fates(counted["total"])) == (2, (1, 1, 0))
    assert {name: fates(count) for name, count in counted["lenses"].items()} == {
        "indirect": (1, 1, 0),
        "direct": (1, 0, 0),
    }
    assert counted["engines"]["scripted"]["fixed_share"] == 0.5

    # The branch's state outlives the review that found the defect.
    shutil.rmtree(min((cart.root / ".harness/reviews").glob("*/")))
    cart.write({".harness/reviews/x/x-review.json": "{", ".git/reviewbot/branches/x.json": "{"})
    result = cart.run("stats")
    assert "2 findings, 1 saved review: 1 fixed, 1 dismissed, 0 open" in result.out
    assert "One review was left out" in result.err and "state was left out" in result.err


def test_one_mistake_in_several_places_is_counted_once_and_keeps_its_first_place(project, engine):
    steps = "".join(f"step_{number}(order)\n" for number in range(3))
    project.change({"x": "x"}, {"steps.txt": steps})
    ids, first_places = ["DR-001", "DR-002", "DR-003"], set()
    for first in range(3):
        project.commit({"steps.txt": f"{steps}end({first})\n"})
        reply = {"verdicts": [{"id": name, "verdict": "confirmed"} for name in ids], "duplicates": [ids]}
        also_at = [f"steps.txt:{number + 1}" for number in range(3) if number != first]
        slip = finding(file="steps.txt", lines=str(first + 1), quote=f"step_{first}(order)", also_at=also_at)
        engine.finds(slip, replies={"comparator": [{"json": reply}]})
        [found] = project.review().json["findings"]
        first_places.add(found["lines"])
    assert len(first_places) == 1 and len(found["other_places"]) == 2
    assert fates(project.run("stats", "--format", "json").json["total"]) == (0, 0, 1)
    project.run("dismiss", "CR-001", "--reason", "Wanted")
    assert fates(project.run("stats", "--format", "json").json["total"]) == (0, 1, 0)


def save(project, number, *, findings=(), dropped=(), incomplete=(), reviewed=True, **metadata):
    """`reviewed` is None where cart.py is no part of the change."""
    usual = {"date": "", "scope": "", "files_changed": 1, "deep_focus_detected": []}
    usual |= {"branch": "feature", "base": "main", "head": "feature", "agents_run": ["rules", "direct"]}
    file = FileReport(path="cart.py", status="modified", additions=1, deletions=1, reviewed=bool(reviewed))
    report = Report(
        verdict="pass",
        incomplete=incomplete,
        metadata=Metadata(**usual | metadata),
        summary=verdict.summarise(findings),
        findings=findings,
        dropped=dropped,
        files=[] if reviewed is None else [file],
        review_stats=ReviewStats(**dict.fromkeys(ReviewStats.model_fields, 0) | {"lenses": {}}),
    )
    project.write({f".harness/reviews/{number}/{number}-review.json": report.model_dump_json()})


@pytest.mark.parametrize(
    ("first", "later", "fate"),
    [
        (SEEN, {}, "fixed"),
        (SEEN, {"findings": [SEEN]}, "open"),
        (SEEN, {"head": "feature"}, "open"),
        (SEEN, {"branch": "other"}, "open"),
        (SEEN, {"incomplete": ["direct failed."]}, "open"),
        (SEEN, {"reviewed": False}, "open"),
        (SEEN, {"agents_run": ["rules"]}, "open"),
        (RULED, {"agents_run": ["rules"]}, "fixed"),
        (SEEN, {"dropped": [verdict.drop(SEEN, "below severity_threshold (critical)")]}, "open"),
        (RULED, {"dropped": [SILENCED]}, "dismissed"),
        (RULED.model_copy(update={"quote": "1 / 0"}), {"dropped": [SILENCED]}, "fixed"),
        (RULED.model_copy(update={"file": "keys.bin"}), {"reviewed": None}, "open"),
        (SEEN, {"base": "rebased"}, "open"),
        (SEEN, {"base": "rebased", "head": "0" * 40}, "open"),
        (SEEN.model_copy(update={"scope": "followup"}), {}, "open"),
        (SEEN.model_copy(update={"quote": "print(prices)"}), {"base": "rebased"}, "fixed"),
        (SEEN.model_copy(update={"quote": "print(prices)"}), {"reviewed": None}, "fixed"),
    ],
)
def test_only_a_review_that_would_have_seen_it_shows_a_fix(project, first, later, fate):
    project.commit({"cart.py": CART, "keys.bin": b"\0"})
    save(project, 1, findings=[first])
    save(project, 2, **{"head": "main"} | later)

    counted = gather(Repo.discover(project.root))

    assert counted.total.findings == getattr(counted.total, fate) == 1
    assert list(counted.rules) == ([first.rule] if first.rule else [])


def test_the_backlog_settles_findings_and_a_return_reopens_one(project):
    other = SEEN.model_copy(update={"fingerprint": "b" * 16})
    for number, findings in enumerate(([SEEN, other], [other], [SEEN, other])):
        save(project, number, findings=findings, head=str(number))
    listed = [
        {"id": "BL-001", "dedup_key": other.fingerprint, "status": "resolved"},
        {"id": "BL-002", "dedup_key": "c" * 16, "status": "dismissed", "source_reviews": ["elsewhere"]},
        {"id": "BL-003", "title": "A person's own note"},
    ]
    project.write({".harness/review-backlog/backlog.json": {"version": 1, "entries": listed}})

    counted = gather(Repo.discover(project.root)).model_dump()

    assert {name: fates(count) for name, count in counted["lenses"].items()} == {
        "direct": (1, 0, 1),
        "unknown": (0, 1, 0),
    }
