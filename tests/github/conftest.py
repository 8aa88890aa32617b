import os
from unittest import mock

import pytest

from reviewbot.git.repo import Repo
from reviewbot.github.api.connect import connect
from reviewbot.github.api.pulls import PullApi
from reviewbot.github.pr.collect import PullOptions
from reviewbot.github.pr.run import review_pull
from reviewbot.masking.scanner import Scanner
from tests.github.shop import BASE, BROKEN
from tests.support.github import GitHub


@pytest.fixture
def github(project):
    with GitHub(project) as github:
        yield github


@pytest.fixture
def pull(project, github):
    """Someone else's pull request, with two defects in cart.py. Its branch is checked out."""
    project.change(BASE, {"cart.py": BROKEN})
    return github.open_pull()


@pytest.fixture(scope="session")
def scanner(secret_rules):
    with mock.patch.dict(os.environ, KF_RULE_CACHE_DIR=str(secret_rules)):
        scanner = Scanner()
        scanner.find("")
    return scanner


@pytest.fixture
def review(project, github, engine, scanner):
    """Runs `reviewbot pr 1 --post` in this process. `engine.calls` then holds only this run's calls."""

    def run(*, at=None, confirm=None, post=True, flags=(), **options):
        engine.forget()
        github.writes()
        with mock.patch.dict(os.environ, project.env, clear=True):
            clone = Repo.discover(at or project.root)
            client, _ = connect(clone, os.environ)
            wishes = PullOptions(post=post, flags=dict(flags), **options)
            return review_pull(
                PullApi(client, 1), clone, os.environ, wishes, scanner=scanner, confirm=confirm
            )

    return run


@pytest.fixture
def elsewhere(project, github):
    """Makes a fresh clone, which knows nothing of earlier reviews."""

    def clone(*flags):
        path = project.folder / f"clone-{len(list(project.folder.glob('clone-*')))}"
        project.git(
            "clone", "-q", "--no-local", "--template=", *flags, "https://github.com/acme/shop.git", path
        )
        return path

    return clone
