"""What each release stored still opens whole, and its dismissals still apply.

A folder in fixtures/stored holds what that release wrote for the change in its `change.json`, to which
the key store below was added and pushed. Only the clone's path was replaced. Never regenerate one.
"""

import base64
import json
import zlib

import pytest

from reviewbot.core.settings import ProjectSettings
from reviewbot.github import markers
from reviewbot.lead.state import IssueState
from reviewbot.review.state.ledger import BranchState
from reviewbot.review.state.report_reader import load_report
from reviewbot.storage.files import read_stored
from tests.support.project import ROOT

KEY_STORE = {"app.jks": b"\xfe\xed\xfe\xed" + bytes(range(256))}
BACKLOG = ".harness/review-backlog/backlog.json"

pytestmark = pytest.mark.parametrize(
    "release",
    sorted(path.parent for path in ROOT.glob("fixtures/stored/*/change.json")),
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

    kinds = {it.kind: it for it in (markers.State, markers.Stamp, markers.Note)}
    for line in (release / "markers.txt").read_text().splitlines():
        kind, data = line.split(":")[2].split()[:2]
        then = json.loads(zlib.decompress(base64.b64decode(data)))
        assert limited_to(markers.read(line, kinds[kind]).model_dump(mode="json"), then) == then


def test_dismissals_apply_ids_hold_and_an_import_counts_once(release, project, engine):
    change = stored(release, "change.json")
    team = {BACKLOG: "backlog.json", ".harness/code-review.json": "code-review.json"}
    project.change(
        change["base"] | {path: stored(release, name) for path, name in team.items()},
        change["head"] | KEY_STORE,
    )
    own = {
        ".git/reviewbot/dismissals.json": "dismissals.json",
        ".git/reviewbot/branches/71fd070189d9aefc.json": "ledger.json",
        "../ci/review.json": "review.json",
    }
    project.write({path: stored(release, name) for path, name in own.items()})
    assert (
        "0 added, 0 seen again, 1 already"
        in project.run("backlog", "add", "--review-json", "../ci/review.json").out
    )

    engine.finds(*change["said"])
    result = project.review()
    seen = stored(release, "ledger.json")["seen"]
    # The unreleased 0.1.0 gave the function in hook.js no name, so its finding there is a new one.
    lost = {"hook.js"} if release.name == "0.1.0" else set()
    kept = [finding for finding in result.json["findings"] if finding["file"] not in lost]
    assert {finding["fingerprint"]: finding["id"] for finding in kept} == {
        name: entry["finding"]["id"] for name, entry in seen.items() if entry["finding"]["file"] not in lost
    }
    dismissed = {finding["file"] for finding in result.json["findings"] if finding["dismissal"]}
    assert dismissed == {"app.jks", "cart.py", "hook.js", "use.py"} - lost
    assert {finding["file"] for finding in result.json["findings"] if finding["blocking"]} <= lost

    project.git("init", "-q", "--bare", "../remote.git")
    project.run("hook", "install")
    project.git("push", "../remote.git", "feature", env={"REVIEWBOT_SKIP": "1"})
