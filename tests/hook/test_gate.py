"""What the gate decides without a model, and its hook files, in this process."""

import os
from unittest import mock

import pytest

from reviewbot.git.hooks.files import HookFiles
from reviewbot.git.push import Update
from reviewbot.git.repo import Repo
from reviewbot.hook.outgoing import pushes_of
from reviewbot.review.prepare import changed_files
from reviewbot.workspace.project import Project
from tests.support.secrets import GITHUB, STRIPE

STOP = dict.fromkeys(["pre-push"], "#!/bin/sh\necho gated >&2\nexit 1\n")


@pytest.fixture(autouse=True)
def own_home(project):
    with mock.patch.dict(os.environ, project.env, clear=True):
        yield


@pytest.fixture
def outgoing(clone, scanner):
    def pending():
        update = Update("refs/heads/feature", "feature", "refs/heads/feature", "0")
        return pushes_of(Project.open(Repo.discover(clone.root), {}, scanner=scanner), "origin", [update])[0]

    return pending


def test_a_merge_answers_only_for_secrets_that_no_parent_has(clone, outgoing):
    middle = "x = 1\n" * 9
    clone.commit({"a.py": middle})
    clone.push("feature:main")
    clone.commit({"a.py": f"{middle}y = 2\n"})
    clone.push()
    clone.git("checkout", "-q", "origin/main")
    clone.commit({"a.py": f"token = '{GITHUB}'\n{middle}"})
    clone.push("HEAD:main")
    clone.git("checkout", "-q", "feature")
    clone.git("merge", "-q", "origin/main")
    assert outgoing().blocking_secrets() == []
    assert clone.git("cat-file", "-t", outgoing().pushed[0].target.base) == "commit"
    clone.write({"a.py": f"token = '{GITHUB}'\n{middle}y = '{STRIPE}'\n"})
    clone.git("commit", "-qa", "--amend", "--no-edit")
    assert [finding.place for finding in outgoing().blocking_secrets()] == ["a.py:11"]


def test_a_secret_in_a_commit_message_is_found(clone, outgoing):
    clone.commit({"a.py": "a = 1\n"}, "Reset the password: users asked\n\ntoken: see the vault")
    leaky = clone.commit({}, f"Deploy\n\nTried with {GITHUB}.")
    (found,) = outgoing().blocking_secrets()
    assert f"commit message ({leaky[:12]})" in found.problem


def test_a_key_store_has_the_identity_that_a_review_gives_it(clone, outgoing):
    clone.commit({"debug.keystore": bytes(range(256))})
    push = outgoing()
    assert (
        push.blocking_secrets()[0].fingerprint
        == changed_files.read_change(push.pushed[0]).leaks[0].fingerprint
    )


@pytest.mark.parametrize("folder", [".git/hooks", "tools/hooks"])
def test_the_hooks_hold_from_anywhere_in_the_clone_and_after_a_move(clone, folder):
    clone.write({f"{folder}/pre-push": "#!/bin/sh\necho own >&2\n"})
    (clone.root / folder / "pre-push").chmod(0o755)
    if folder == "tools/hooks":
        clone.git("add", "tools")
        clone.git("config", "core.hooksPath", folder)
    clone.commit({})
    clone.git("worktree", "add", "-q", "../linked")
    HookFiles(Repo.discover(clone.root)).install(STOP)
    for place in ("../linked", ".git", ".git/worktrees/linked"):
        assert "gated" in clone.push(cwd=clone.root / place).err
    assert Repo.discover(clone.root / ".git/worktrees/linked").root == clone.folder / "linked"
    clone.root = clone.root.rename(clone.folder / "moved")
    assert "own\ngated" in clone.push().err
    HookFiles(Repo.discover(clone.root)).uninstall()
    assert "own" in clone.push().err and "reviewbot" not in (clone.root / ".git/config").read_text()
    assert (clone.root / folder / "pre-push").read_text() == "#!/bin/sh\necho own >&2\n"


def test_a_shim_is_never_its_own_earlier_hook(clone):
    clone.git("config", "--global", "core.hooksPath", shared := clone.home / "hooks")
    clone.write({shared / "pre-push": "", shared / "post-commit": ""})
    clone.git("init", "-q", "../other")
    HookFiles(Repo.discover(clone.root)).install(STOP)
    (shared / "post-commit").unlink()
    HookFiles(Repo.discover(clone.folder / "other")).install(STOP | {"post-commit": ""})
    assert not (clone.home / "hooks.before-reviewbot/post-commit").exists()
