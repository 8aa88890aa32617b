"""Real pushes to a bare remote."""

import json

import psutil

from tests.support.engine import BROKEN_CART, finding, until
from tests.support.project import REVIEWBOT
from tests.support.secrets import GITHUB, STRIPE
from tests.support.terminal import terminal

BROKEN = {"cart.py": BROKEN_CART}


def test_a_blocked_push_says_why_and_how_to_go_on(gated, engine):
    head = gated.commit(BROKEN)
    stopped = gated.push()
    assert stopped.code == 1 and not gated.on_remote("feature")
    assert all(
        words in stopped.err
        for words in ("CR-001", finding()["title"], "reviewbot dismiss", "REVIEWBOT_SKIP=1")
    )
    engine.forget()
    gated.run("dismiss", "CR-001", "--reason", "Never empty")
    inside = gated.root / ".git/refs"
    assert gated.push(cwd=inside).code == 0 and gated.on_remote("feature") == head and engine.calls == []


def test_every_ref_is_reviewed_whatever_is_checked_out(gated, engine):
    gated.commit(BROKEN)
    gated.git("tag", "-a", "v1", "-m", "Release")
    gated.git("checkout", "-q", "-b", "fine", "main")
    gated.commit({"fine.py": "x = 1\n"})
    assert gated.push("fine", "feature").code == 1 and not gated.on_remote("fine")
    assert gated.push("v1").code == 1
    engine.forget()
    assert gated.push("HEAD~0:refs/heads/fine").code == 0
    gated.git("tag", "-a", "v2", "-m", "Known commit")
    gated.git("tag", "blob", gated.git("rev-parse", "HEAD:fine.py"))
    assert gated.push("v2", "blob", ":fine").code == 0 and not gated.on_remote("fine") and engine.calls == []


def test_a_force_push_is_reviewed_even_if_the_remote_commit_is_not_here(gated, engine):
    gated.commit({"one.py": "one = 1\n"})
    assert gated.push().code == 0
    remote = ("--git-dir", gated.folder / "remote.git")
    unknown = gated.git(*remote, "commit-tree", "-p", "feature", "-m", "Theirs", "feature^{tree}")
    gated.git(*remote, "update-ref", "refs/heads/feature", unknown)
    gated.git("reset", "-q", "--hard", "main")
    gated.commit(BROKEN)
    assert gated.push("+feature").code == 1 and gated.on_remote("feature") == unknown


def test_the_pusher_is_not_blamed_for_what_came_from_the_remote(gated, engine):
    gated.commit({"one.py": "one = 1\n", "both.txt": "mine\n"})
    gated.push("feature", "--no-verify")
    gated.git("checkout", "-q", "main")
    gated.commit(BROKEN | {"both.txt": "theirs\n", "key.py": f"token = '{GITHUB}'\n"})
    gated.push("main", "--no-verify")
    gated.git("checkout", "-q", "feature")
    gated.commit({"two.py": "two = 2\n"})
    assert gated.call("git", "merge", "origin/main").code == 1
    gated.commit({"both.txt": "resolved\n"})
    assert gated.push().code == 0
    change = engine.prompt("direct").partition("# The change")[2]
    assert (
        "two = 2" in change and "+ resolved" in change and "one = 1" not in change and "prices" not in change
    )


def test_a_branch_that_diff_has_reviewed_is_pushed_without_a_call(gated, engine):
    gated.commit({"a.py": "a = 1\n"})
    gated.push("feature", "--no-verify")
    gated.commit({"a.py": "a = 1\nb = 2\n"})
    assert gated.review().code == 0
    engine.forget()
    gated.git("commit", "-q", "--amend", "-m", "Reworded")
    assert "already reviewed" in gated.push().err
    gated.commit({"a.py": "a = 1\nb = 2\nc = 3\n", **BROKEN})
    gated.review()
    engine.forget()
    assert gated.push().code == 1 and engine.calls == []


def test_skipping_skips_the_models_and_not_a_secret_that_a_later_commit_removed(gated, engine):
    skip = {"REVIEWBOT_SKIP": "1"}
    gated.commit(BROKEN | {"bad.py": "print(undefined)\n"})
    assert gated.push(env=skip).code == 0
    leaky = gated.commit({"key.py": f"token = '{GITHUB}'\n"})
    gated.commit({"key.py": "token = None\n"})
    gated.commit({}, f"Revoke {STRIPE}")
    for stopped in (gated.push(), gated.push(env=skip, cwd=gated.root / ".git")):
        assert "commit message" in stopped.err and STRIPE not in stopped.err
        assert stopped.code == 1 and leaky[:12] in stopped.err and GITHUB not in stopped.err
    gated.run("dismiss", "CR-001", "CR-002", "--reason", "Made up")
    assert gated.push(env=skip).code == 0 and engine.calls == []


def test_broken_settings_do_not_stop_a_skipped_review_and_a_secret_still_does(gated):
    gated.configure(block_on="never")
    gated.commit(BROKEN)
    assert "REVIEWBOT_SKIP" in gated.push().err and not gated.on_remote("feature")
    assert gated.push(env={"REVIEWBOT_SKIP": "1"}).code == 0
    gated.commit({"key.py": f"token = '{GITHUB}'\n"})
    assert gated.push(env={"REVIEWBOT_SKIP": "1"}).code == 1


def test_the_status_names_the_engines_of_the_installation(clone):
    clone.run("hook", "install", "--engine", "rules")
    assert "Engine: rules." in clone.run("hook", "status").out


def test_incomplete_stops_the_push_unless_the_settings_allow_it(gated, engine):
    gated.commit({"a.py": "a = 1\n"})
    engine.says(replies={"*": [{"exit": 1}]})
    stopped = gated.push()
    assert stopped.code == 1 and "Incomplete" in stopped.err and "only what is missing" in stopped.err
    gated.configure(hook={"on_incomplete": "allow"})
    assert gated.push().code == 0


def test_only_the_named_branches_go_to_the_models(gated, engine):
    gated.configure(hook={"branches": ["main", "release/*"]})
    gated.commit(BROKEN)
    assert gated.push("feature:refs/heads/release/1").code == 1
    assert gated.push().code == 0


def test_a_branch_that_is_not_gated_is_no_way_round_the_gate(gated, engine):
    gated.configure(hook={"branches": ["main"]})
    gated.commit(BROKEN)
    assert gated.push().code == 0 and engine.calls == []
    assert gated.push("feature:main").code == 1


def test_past_max_wait_the_review_goes_on_and_the_next_push_joins_it(gated, engine):
    gated.configure(hook={"max_wait": 0.1})
    engine.says(delay=2)
    gated.commit({"a.py": "a = 1\n"})
    stopped = gated.push()
    assert stopped.code == 1 and "hook.max_wait" in stopped.err
    gated.configure(hook={})
    assert gated.push().code == 0 and engine.roles == ["direct", "indirect"]


def test_at_a_terminal_one_key_pushes_now_and_the_review_finishes_later(gated, engine):
    head = gated.commit(BROKEN)
    engine.finds(finding(), replies={"direct": [{"sleep": 3}]})
    with terminal(gated, "git", "push", "origin", "feature") as screen:
        screen.wait_for("press p")
        screen.press("p")
        screen.wait_for("exit=0")
    assert gated.on_remote("feature") == head
    until(lambda: gated.run("hook", "status", "--format", "json").json["latest_review"])
    assert finding()["title"] in gated.run("show").out


def test_ctrl_c_stops_the_push_and_its_review(gated, engine):
    gated.commit(BROKEN)
    engine.says(delay=90)
    with terminal(gated, "git", "push", "origin", "feature") as screen:
        until(lambda: len(engine.calls) == 2)
        screen.press("C-c")
        screen.wait_for("exit=130")
        until(lambda: not any(psutil.pid_exists(call["pid"]) for call in engine.calls))
    assert not gated.on_remote("feature")


def test_the_hook_works_from_a_linked_worktree_and_a_client_with_a_bare_path(clone, engine):
    (clone.bin / "my-agent").write_text(
        f"#!/bin/sh\ncat >/dev/null\necho '{{\"findings\": []}}'\ntouch {clone.folder}/ran\n"
    )
    (clone.bin / "my-agent").chmod(0o755)
    clone.configure(engines={"mine": {"type": "command", "command": ["my-agent"]}})
    clone.run("hook", "install", "--engine", "mine")
    clone.git("worktree", "add", "-q", "-b", "linked", "../linked")
    linked = clone.folder / "linked"
    (linked / "reviewbot").mkdir()
    (linked / "reviewbot/__init__.py").write_text("raise SystemExit(9)\n")
    clone.git("add", "-A", cwd=linked)
    clone.git("commit", "-qm", "Looks like reviewbot", cwd=linked)
    assert clone.push("linked", cwd=linked, env={"PATH": "/usr/bin:/bin"}).code == 0
    assert (clone.folder / "ran").exists() and (linked / ".harness/reviews").is_dir()


def test_a_first_push_to_an_empty_remote_reviews_from_the_root(cart, engine):
    cart.git("init", "-q", "--bare", "../empty.git")
    engine.finds(finding())
    cart.run("hook", "install")
    assert cart.call("git", "push", "../empty.git", "feature").code == 1


def test_the_hook_changes_no_tracked_file_and_its_backlog_items_wait(gated, engine):
    gated.commit({"cart.py": gated.git("show", "HEAD:cart.py") + "\nLIMIT = 9\n"})
    engine.finds(finding(scope="followup", when="LIMIT"))
    assert gated.push().code == 0 and gated.git("status", "--porcelain") == ""
    assert [entry["occurrence_count"] for entry in gated.run("backlog", "--json").json] == [1]


def test_the_hook_gates_a_push_under_the_pre_commit_framework(clone):
    head = clone.commit(BROKEN)
    names = {
        "REMOTE_NAME": "origin",
        "LOCAL_BRANCH": "refs/heads/feature",
        "REMOTE_BRANCH": "refs/heads/feature",
        "TO_REF": head,
    }
    assert (
        clone.call(
            REVIEWBOT, "hook", "run", env={f"PRE_COMMIT_{key}": value for key, value in names.items()}
        ).code
        == 1
    )


def test_background_reviews_are_debounced_and_the_push_finds_the_work_done(clone, engine):
    clone.configure(hook={"debounce": 3})
    clone.run("hook", "install", "--background")
    for number in range(3):
        clone.commit({"a.py": f"a = {number}\n"})
    until(lambda: list(clone.root.glob(".harness/reviews/*/*-review.md")))
    assert (
        clone.push().code == 0
        and engine.roles == ["direct", "indirect"]
        and "a = 2" in engine.prompt("direct")
    )


def test_a_newer_commit_cancels_the_running_review_and_a_rebase_starts_none(clone, engine):
    clone.configure(hook={"debounce": 0})
    clone.run("hook", "install", "--background")
    engine.says(delay=90)
    clone.commit({"a.py": "a = 1\n"})
    superseded = until(lambda: len(engine.calls) == 2 and engine.calls)
    engine.says()
    clone.commit({"a.py": "a = 2\n"})
    until(lambda: not any(psutil.pid_exists(call["pid"]) for call in superseded))
    (report,) = until(lambda: list(clone.root.glob(".harness/reviews/*/*-review.json")))
    assert json.loads(report.read_text())["metadata"]["head"] == clone.git("rev-parse", "HEAD")
    engine.forget()
    clone.call("git", "rebase", "-q", "--exec", "false", "main")
    clone.commit({"a.py": "a = 3\n"})
    assert clone.run("hook", "after-commit").code == 0 and engine.calls == []


def test_a_pass_under_the_branchs_own_settings_does_not_open_the_gate(gated):
    gated.commit({"cart.py": BROKEN_CART, ".gitattributes": "cart.py linguist-generated\n"})
    assert gated.review("--trust-settings").code == 0
    assert gated.push().code == 1 and not gated.on_remote("feature")
