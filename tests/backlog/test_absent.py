"""Stored data that is absent, unreadable or oddly shaped is never taken for empty."""

import json

import pytest

from tests.support.engine import CART, finding

FOLDER = ".harness/review-backlog"
FILE, RESOLVED = f"{FOLDER}/backlog.json", f"{FOLDER}/resolved.json"
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 900\n"
HIDE = {
    "cone": [("sparse-checkout", "set", "app")],
    "sparse index": [("sparse-checkout", "set", "--sparse-index", "app")],
    "cone with a sibling": [("sparse-checkout", "set", "app", ".harness/rules")],
    "patterns": [("sparse-checkout", "set", "--no-cone", "/app/", "!*.json")],
    "skip-worktree": [("update-index", "--skip-worktree", FILE, RESOLVED)],
    "assume-unchanged": [("update-index", "--assume-unchanged", FILE, RESOLVED)],
    "deleted": [],
}


def item(number, **keys):
    return {"id": f"BL-00{number}", "title": f"Item {number}", "file": "lib/old.py", "quote": "x = 1", **keys}


@pytest.fixture
def shop(project):
    stored = {
        FILE: {"version": 1, "entries": [item(1), item(2)]},
        RESOLVED: {"version": 1, "entries": [item(3, status="resolved")]},
    }
    code = {"app/cart.py": CART, "lib/old.py": "x = 1\n", ".gitignore": "*.local\n"}
    project.change(code | stored, {"app/cart.py": CART + "LIMIT = 9\n"})
    return project


def committed_ids(project, **options):
    project.git("add", "--all", **options)
    project.git("commit", "-q", "-m", "Backlog", **options)
    files = (json.loads(project.git("show", f"HEAD:{name}", **options)) for name in (FILE, RESOLVED))
    return sorted(entry["id"] for file in files for entry in file["entries"])


@pytest.mark.parametrize("how", HIDE)
@pytest.mark.parametrize("command", ["add", "review"])
def test_a_backlog_that_is_not_on_disk_keeps_its_items_and_can_be_committed(shop, engine, how, command):
    for words in HIDE[how]:
        shop.git(*words)
    for name in (FILE, RESOLVED):
        (shop.root / name).unlink(missing_ok=True)
    shop.write({"lib/notes.local": "Ignored, and not to be deleted."})
    if command == "add":
        assert len(shop.run("backlog", "--json").json) == 2 and not (shop.root / FILE).exists()
        assert "BL-004" in shop.run("backlog", "add", "--title", "New").out
    else:
        engine.finds(finding(file="app/cart.py", scope="followup", when="LIMIT"))
        assert "BL-004 added" in shop.review().err
    assert committed_ids(shop) == ["BL-001", "BL-002", "BL-003", "BL-004"]
    assert (shop.root / "lib/notes.local").exists() and shop.git("ls-tree", "HEAD", "lib/old.py")
    assert shop.call("git", "sparse-checkout", "list").err.count("warning: unrecognized") == 0


def test_a_first_backlog_in_a_sparse_worktree_can_be_committed(project):
    project.commit({"app/cart.py": CART})
    project.git("worktree", "add", "-q", "../second")
    second = project.folder / "second"
    project.git("sparse-checkout", "set", "app", cwd=second)
    project.run("backlog", "add", "--title", "New", cwd=second)
    assert committed_ids(project, cwd=second) == ["BL-001"]


def test_code_outside_the_cone_is_not_stale(shop):
    shop.git("sparse-checkout", "set", "app")
    assert "No item went stale" in shop.run("backlog", "stale-check").out


def test_a_partial_clone_fetches_the_backlog_or_changes_nothing(shop):
    shop.git("config", "uploadpack.allowFilter", "true")
    clone = shop.folder / "clone"
    shop.git("clone", "-q", "--filter=blob:none", "--sparse", shop.root.as_uri(), clone)
    shop.git("remote", "set-url", "origin", shop.folder / "gone", cwd=clone)
    result = shop.run("backlog", "add", "--title", "New", cwd=clone)
    assert result.code == 2 and "cannot fetch" in result.err and not (clone / FOLDER).exists()
    shop.git("remote", "set-url", "origin", shop.root.as_uri(), cwd=clone)
    shop.run("backlog", "add", "--title", "New", cwd=clone)
    assert committed_ids(shop, cwd=clone) == ["BL-001", "BL-002", "BL-003", "BL-004"]


@pytest.mark.parametrize("name", [FILE, RESOLVED])
@pytest.mark.parametrize(
    ("content", "words"),
    [("", "not valid JSON"), (POINTER, "Git LFS"), ('{"entries": [{"id": "BL-9"}], "entries": []}', "twice")],
)
def test_a_stand_in_for_the_backlog_is_never_overwritten(shop, name, content, words):
    shop.write({name: content})
    result = shop.run("backlog", "add", "--title", "New")
    assert result.code == 2 and words in result.err and (shop.root / name).read_text() == content


def test_a_broken_symlink_is_not_an_empty_backlog(shop):
    shop.write({FILE: None})
    (shop.root / FILE).symlink_to("elsewhere.json")
    assert shop.run("backlog", "add", "--title", "New").code == 2 and (shop.root / FILE).is_symlink()


def test_a_submodule_that_is_not_checked_out_is_not_an_empty_backlog(project):
    commit = project.commit({"cart.py": CART})
    project.git("update-index", "--add", "--cacheinfo", f"160000,{commit},.harness")
    (project.root / ".harness").mkdir()
    assert "not checked out" in project.run("backlog", "add", "--title", "New").err


def test_an_empty_side_of_a_merge_deletes_nothing(shop):
    whole = (shop.root / FILE).read_text()
    shop.write({"../base": whole, "../ours": whole, "../theirs": ""})
    assert shop.run("backlog", "merge", "../base", "../ours", "../theirs").code == 2
    assert (shop.folder / "ours").read_text() == whole


@pytest.mark.parametrize("content", ["", "{}", '{"version": 1, "items": [{}]}'])
def test_the_other_stores_are_not_replaced_when_they_are_oddly_shaped(cart, engine, content):
    engine.finds(finding())
    cart.review()
    state = cart.root / ".git/reviewbot"
    [branch], [review] = state.glob("branches/*.json"), cart.root.glob(".harness/reviews/*/*review.json")
    walk = review.with_name(f"{review.stem.removesuffix('-review')}-walk.json")
    for path, command in (
        (walk, ("walk", "--status")),
        (state / "dismissals.json", ("dismiss", "CR-001", "--reason", "Agreed")),
        (branch, ("diff",)),
    ):
        path.write_text(content)
        result = cart.run(*command)
        assert result.code == 2 and path.name in result.err and path.read_text() == content
        path.unlink()
