import os
from unittest import mock

import pytest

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
