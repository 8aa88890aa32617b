import os
import subprocess
from unittest import mock

import pytest

from reviewbot.core.errors import IncompleteError
from reviewbot.fix.batch import scratch_branch
from reviewbot.git import branches
from reviewbot.git.repo import Repo


@pytest.fixture
def repo(project):
    project.change({"cart.py": "old\n"}, {"cart.py": "new\n"})
    with mock.patch.dict(os.environ, project.env, clear=True):
        yield Repo.discover(project.root)


def test_commits_that_another_run_has_applied_are_not_applied_again(project, repo):
    base, fix = project.git("rev-parse", "main", "feature").split()
    assert branches.apply(repo, base, fix) == {fix: fix}
    assert project.git("rev-parse", "HEAD") == fix


def test_a_git_that_holds_a_lock_is_not_killed_with_the_process_group(repo):
    process = repo.start("update-ref", "--stdin", stdin=subprocess.PIPE)
    group = os.getpgid(process.pid)
    process.communicate()
    assert group != os.getpgrp()


def test_a_scratch_branch_that_cannot_be_deleted_is_not_built_on(project, repo):
    project.git("branch", "reviewbot/fixing/all")
    project.write({".git/packed-refs.lock": ""})
    with (
        pytest.raises(IncompleteError, match="would not delete"),
        scratch_branch(repo, "reviewbot/fixing/all"),
    ):
        pass


def test_a_mode_change_is_an_edit_and_a_symlink_hides_no_ignored_file(project, repo):
    (project.root / "link").symlink_to("cart.py")
    project.git("add", "link")
    worktree = branches.Worktree.open(repo, "reviewbot/x", project.commit({".gitignore": "*.pyc\n"}))
    assert worktree.ignored(["link/a.py", "b.pyc"]) == {"b.pyc"}
    (worktree.path / "cart.py").chmod(0o755)
    assert worktree.edits() == ["cart.py"]


def test_a_git_that_gives_no_answer_is_named_and_ended(repo):
    os.mkfifo(pipe := repo.scratch / "pipe")
    with pytest.raises(IncompleteError, match="git hash-object gave no answer") as kept:
        repo.run("-c", "a.b=c", "hash-object", str(pipe), timeout=0.1)
    assert kept.traceback[-1].locals["process"].poll() is not None
