"""Secrets that a push carries outside of files and commit messages."""

import pytest

from tests.support.secrets import GITHUB, STRIPE


def assert_stopped(project, result, ref, place):
    assert result.code == 1 and not project.on_remote(ref), result.err
    assert place in result.err and GITHUB not in result.err


@pytest.mark.parametrize("target", ["main", "feature", "main:cart.py", "main^{tree}"])
def test_a_secret_in_the_message_of_a_tag_stops_the_push(gated, engine, target):
    gated.commit({"a.py": "a = 1\n"})
    gated.git("tag", "-a", "v1", "-m", f"Release\n\nPublished with {GITHUB}", target)
    assert_stopped(gated, gated.push("v1", env={"REVIEWBOT_SKIP": "1"}), "v1", "tag message")
    assert gated.run("dismiss", "CR-001", "--reason", "Made up").code == 0
    assert gated.push("v1").code == 0 and bool(engine.calls) == (target == "feature")


def test_every_tag_of_a_commit_is_read_and_so_is_a_tag_inside_a_tag(gated, engine):
    gated.commit({"a.py": "a = 1\n"})
    gated.git("tag", "-a", "inner", "-m", f"Published with {GITHUB}")
    gated.git("tag", "-a", "outer", "-m", "Release", "inner")
    gated.git("tag", "-d", "inner")
    gated.git("tag", "-a", "clean", "-m", "Release")
    stopped = gated.push("feature", "clean", "outer")
    assert_stopped(gated, stopped, "outer", "tag message")
    assert "git tag --force" in stopped.err and engine.calls == []
    assert gated.push("feature", "clean").code == 0


def test_one_secret_among_several_tags_of_known_commits_stops_the_push(gated):
    for name, message in (("v1", "First"), ("v2", GITHUB), ("v3", "Third")):
        gated.git("tag", "-a", name, "-m", message)
    assert_stopped(gated, gated.push("--tags"), "v2", f"tag message ({gated.git('rev-parse', 'v2')[:12]})")


def test_a_secret_in_a_tagged_blob_stops_the_push(gated):
    gated.git("tag", "key", gated.git("hash-object", "-w", "--stdin", stdin=f"{GITHUB}\n"))
    assert_stopped(gated, gated.push("key"), "key", "tagged blob")


def test_another_tools_data_goes_to_no_model_and_code_under_any_ref_does(gated, engine):
    gated.git("update-ref", "refs/bugs/1", gated.git("commit-tree", "-m", "A bug", "HEAD^{tree}"))
    assert gated.push("refs/bugs/1").code == 0 and engine.calls == []
    gated.commit({"a.py": "a = 1\n"})
    assert gated.push("HEAD:refs/for/main").code == 0 and engine.calls


@pytest.mark.parametrize("ref", ["refs/notes/commits", "refs/notes/ci/builds"])
def test_notes_are_scanned_with_their_history_and_go_to_no_model(gated, engine, ref):
    gated.git("notes", "--ref", ref, "add", "-m", "The build passed.")
    assert gated.push(ref).code == 0
    clean = gated.on_remote(ref)
    gated.git("notes", "--ref", ref, "append", "-m", f"Deployed with {STRIPE}")
    gated.git("notes", "--ref", ref, "add", "-f", "-m", "Deployed.")
    stopped = gated.push(ref)
    assert stopped.code == 1 and gated.on_remote(ref) == clean
    assert "git note" in stopped.err and STRIPE not in stopped.err
    gated.git("update-ref", ref, clean)
    gated.git("notes", "--ref", ref, "add", "-f", "-m", "Deployed.")
    assert gated.push(ref).code == 0 and engine.calls == []
