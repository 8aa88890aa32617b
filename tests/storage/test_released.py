"""What each release stored still opens whole, and its dismissals still apply.

A folder in fixtures/stored holds what that release wrote for the change in its `change.json`, to which
the key store below was added. Only the clone's path was replaced. Never regenerate one.
"""

import base64
import json
import zlib

import pytest

from reviewbot.analysis.conventions import document
from reviewbot.core.settings import ProjectSettings
from reviewbot.github import markers
from reviewbot.lead.posts import WorkMarker
from reviewbot.lead.state import IssueState
from reviewbot.review.state.branch_state import BranchState
from reviewbot.review.state.report_reader import load_report
from reviewbot.storage.files import read_stored
from tests.support.project import ROOT

KEY_STORE = {"app.jks": b"\xfe\xed\xfe\xed" + bytes(range(256))}
BACKLOG = ".harness/review-backlog"

pytestmark = pytest.mark.parametrize(
    "release",
    sorted(ROOT.glob("fixtures/stored/*/")),
    ids=lambda folder: folder.name,
)


def stored(release, name):
    return json.loads((release / name).read_bytes())


def limited_to(now, then):
    """Without the keys that later releases added."""
    if isinstance(then, dict):
        return {key: limited_to(now[key], value) for key, value in then.items()}
    if isinstance(then, list):
        return [limited_to(*pair) for pair in zip(now, then, strict=True)]
    return now


def test_files_and_markers_open_whole(release):
    opened = {
        "review.json": load_report(release / "review.json"),
        "code-review.json": ProjectSettings.model_validate(stored(release, "code-review.json")),
        "ledger.json": read_stored(release / "ledger.json", BranchState),
        "lead-issue.json": read_stored(release / "lead-issue.json", IssueState),
    }
    for name, model in opened.items():
        then = stored(release, name)
        assert limited_to(model.model_dump(mode="json", by_alias=True), then) == then

    for path in release.glob("learned.md"):
        [convention] = document.parse(path.read_text()).conventions
        assert document.render(convention) in path.read_text()

    kinds = {
        marker.kind: marker for marker in (markers.SummaryState, markers.PostMarker, markers.Note, WorkMarker)
    }
    for line in (release / "markers.txt").read_text().splitlines():
        kind, data = line.split(":")[2].split()[:2]
        then = json.loads(zlib.decompress(base64.b64decode(data)))
        assert limited_to(markers.read(line, kinds[kind]).model_dump(mode="json"), then) == then


def test_dismissals_apply_ids_hold_and_an_import_counts_once(release, project, engine):
    change = stored(release, "change.json")
    team = {f"{BACKLOG}/{name}": name for name in ("backlog.json", "resolved.json")}
    team[".harness/code-review.json"] = "code-review.json"
    project.change(
        change["base"] | {path: stored(release, name) for path, name in team.items()},
        change["head"] | KEY_STORE,
    )
    saved = f"../ci/{stored(release, 'backlog.json')['entries'][0]['source_reviews'][0]}-review.json"
    own = {
        ".git/reviewbot/dismissals.json": "dismissals.json",
        ".git/reviewbot/branches/71fd070189d9aefc.json": "ledger.json",
        saved: "review.json",
    }
    project.write({path: stored(release, name) for path, name in own.items()})
    assert "0 added, 0 seen again, 1 already" in project.run("backlog", "add", "--review-json", saved).out

    engine.finds(*change["said"])
    result = project.review()
    seen = stored(release, "ledger.json")["seen"]
    findings = result.json["findings"]
    assert {finding["fingerprint"]: finding["id"] for finding in findings} == {
        fingerprint: entry["finding"]["id"] for fingerprint, entry in seen.items()
    }
    dismissed = {finding["file"] for finding in findings if finding["dismissal"]}
    assert result.code == 0 and dismissed == {"app.jks", "cart.py", "db.py", "hook.js", "use.py"}
    assert "Named it" in project.run("backlog", "show", "BL-002").out

    project.git("init", "-q", "--bare", "../remote.git")
    project.run("hook", "install")
    project.git("push", "../remote.git", "feature", env={"REVIEWBOT_SKIP": "1"})
