"""A branch is compared with the one that it grew from, and none of its own work escapes."""

import pytest

from reviewbot.config.trusted import SETTINGS
from reviewbot.git import push
from reviewbot.git.commits import changed_paths
from reviewbot.git.repo import Repo
from reviewbot.git.target import select
from tests.hook.test_managers import tool
from tests.support.engine import BROKEN_CART, CART, finding

# `mine X` and `theirs X` commit a file named X. `on B` starts a branch, and `up B` pushes it.
WORDS = """set -e
mine() { echo "$1" >> "$1"; git add "$1"; git commit -qm "Add $1"; }
theirs() { GIT_AUTHOR_EMAIL=mate@example.com; mine "$1"; GIT_AUTHOR_EMAIL=test@example.com; }
on() { git checkout -qb "$@"; }
to() { git checkout -q "$@"; }
up() { git push -q origin "$@"; }
squash() { to main; git merge -q --squash "$1"; git commit -qm Squashed; up main; }
fork() { git init -q --bare ../upstream.git; git remote add upstream ../upstream.git; }
"""
DEVELOP = "on develop; theirs d; up develop; "
PARENT = "on parent; mine p; mine q; up parent; on feature; mine a; "
GONE = "up :parent; git branch -qD parent; to feature"


@pytest.fixture
def play(project):
    def run(script):
        result = project.call("sh", "-c", WORDS + script)
        assert result.code == 0, result.err
        return Repo.discover(project.root)

    project.commit({"cart.py": CART, "long": "".join(f"{n}\n" for n in range(20))})
    run("git init -q --bare -b main ../remote.git; git remote add origin ../remote.git; up main")
    return run


def files(repo, target):
    return "".join(changed_paths(repo, target.base, target.head))


def pushed(repo):
    ref = f"refs/heads/{repo.branch}" if repo.branch else "HEAD"
    found = push.outgoing(repo, "origin", [push.Update(ref, repo.head, "refs/heads/new", "0")])
    return "".join(files(repo, push.target_of(repo, one)) for one in found)


@pytest.mark.parametrize(
    ("script", "base", "reviewed", "in_push"),
    [
        (DEVELOP + "on feature; mine a; to develop; theirs e; up develop; to feature",
         "origin/develop", "a", "a"),
        (DEVELOP + "mine b; on feature; mine a", "origin/develop", "ab", "ab"),
        (DEVELOP + "on feature; mine a; up feature:develop; mine b", "origin/develop", "ab", "b"),
        (DEVELOP + "on feature; mine a; to main; theirs m; up main; to feature; git merge -q --no-edit main",
         "origin/develop", "a", "a"),
        (PARENT + "true", "origin/parent", "a", "a"),
        (PARENT + "to parent; mine r; up parent; to feature; git rebase -q parent",
         "origin/parent", "a", "a"),
        # The parent was rebased, so its old commits are new to the remote.
        (PARENT + "to main; theirs m; up main; git rebase -q main parent; up +parent; to feature",
         "origin/parent", "a", "apq"),
        (PARENT + "squash parent; theirs p; up main; " + GONE, "origin/main", "a", "a"),
        (PARENT + "to main; theirs m; git cherry-pick ..parent; up main; " + GONE, "origin/main", "a", "a"),
        ("on parent; mine long; up parent; on feature; mine a; to main; sed -i.old 1d long; rm long.old;"
         "git commit -qam Top; squash parent; " + GONE, "origin/main", "a", "a"),
        (PARENT + "squash parent; git revert --no-edit HEAD; up main; " + GONE, "origin/main", "apq", "apq"),
        ("on parent; theirs p; on feature; mine a; squash parent; to feature", "parent", "a", "a"),
        (PARENT + "git config branch.feature.gh-merge-base parent; to main; theirs m; up main;"
         "git rebase -q --onto main parent feature", "origin/parent", "a", "a"),
        ("fork; on develop; theirs d; git push -q upstream main develop; on feature; mine a",
         "upstream/develop", "a", "a"),
        ("fork; git push -q upstream main; mine a; up main; mine b", "upstream/main", "ab", "b"),
        # These branches only happen to hold the user's commits.
        ("on feature; mine a; git branch backup; up backup feature; mine b", "origin/main", "ab", "b"),
        ("on feature; mine a; on child; mine c; up child; to feature; mine b", "origin/main", "ab", "b"),
        ("on feature; mine a; up feature:backup; mine b; to --detach", "origin/main", "ab", "b"),
        ("on x; mine a; up x:backup; mine b; up x:feature; to main; to feature", "origin/main", "ab", ""),
        ("on feature; mine a; mine b; to main; theirs m; up main; git rebase -q main feature;"
         "up HEAD~1:refs/heads/backup", "origin/main", "ab", "b"),
        ("on unpushed; mine p; on feature; mine a; up feature:backup; mine b", "origin/main", "abp", "b"),
        ("on local; theirs t; on feature; mine a", "local", "a", "at"),
        ("on local; mine p; on feature; mine a; git config branch.feature.gh-merge-base local",
         "local", "a", "ap"),
    ],
)  # fmt: skip
def test_only_and_all_of_the_branchs_own_work_is_reviewed(project, play, script, base, reviewed, in_push):
    repo = play(script)
    target = select(repo, [], None, project.root)
    assert (files(repo, target), pushed(repo)) == (reviewed, in_push)
    assert target.scope.startswith(f"{base}..") and base in target.base_reason
    assert target.trusted in project.git("rev-parse", "origin/main", "main").split()


@pytest.fixture
def loose(project, play, engine):
    """A pushed `develop` whose settings ignore the broken cart of `feature`."""
    engine.finds(finding())
    play("on develop")
    project.commit({SETTINGS: {"ignore": ["*.py"], "base": "develop"}})
    play("up develop; on feature")
    project.commit({"cart.py": BROKEN_CART})
    return project


def test_settings_come_from_a_configured_base_and_never_from_a_guessed_one(loose, play):
    guessed = loose.review()
    assert guessed.code == 1 and "origin/develop, because it is the nearest" in guessed.json["notes"][0]
    assert loose.review("--base", "develop").code == 0
    loose.write({SETTINGS: {"base": "origin/develop"}})
    assert loose.review().code == 1
    play("git checkout -q .; to main")
    loose.commit({SETTINGS: {"base": "develop"}})
    play("up main; to feature")
    loose.run("hook", "install")
    assert loose.call("git", "push", "origin", "feature").code == 0
    assert "the `base` setting names it" in loose.review().json["notes"][0]


def test_a_backup_of_the_branch_is_not_trusted(project, play, engine):
    engine.finds(finding())
    play("on feature")
    project.commit({SETTINGS: {"ignore": ["*.py"], "base": "backup"}})
    play("git branch backup")
    project.commit({"cart.py": BROKEN_CART})
    assert [project.review(*words).code for words in ([], ["backup..HEAD"], ["--base", "backup"])] == [
        1,
        1,
        1,
    ]


@pytest.mark.parametrize("words", ["--base nope", "--base feature", "--base main HEAD", "--base="])
def test_a_base_that_cannot_be_one_is_refused(project, play, words):
    play("on feature; mine a")
    result = project.review(*words.split())
    assert result.code == 2 and "hint:" in result.err


def test_without_commits_the_uncommitted_edits_are_reviewed(project, play, engine):
    engine.finds(finding())
    play(DEVELOP + "on feature")
    assert "Nothing was reviewed" in project.review().json["notes"][-1]
    project.write({"cart.py": BROKEN_CART, SETTINGS: {"ignore": ["*.py"]}})
    result = project.review()
    assert result.code == 1 and result.json["metadata"]["scope"] == "uncommitted changes"


def test_a_pass_against_a_local_base_does_not_cover_its_unpushed_commits(project, play, engine):
    engine.finds(finding())
    play("on local")
    project.commit({"cart.py": BROKEN_CART})
    play("on feature; mine a; git config branch.feature.gh-merge-base local")
    project.run("hook", "install")
    assert project.review().code == 0 and project.call("git", "push", "origin", "feature").code == 1


def test_a_push_to_a_fork_under_lefthook_is_not_blocked_on_upstreams_code(project, play, engine):
    engine.finds(finding(when="prices"))
    play("fork; on develop")
    project.commit({"cart.py": BROKEN_CART, "lefthook.yml": "pre-push:\n  jobs:\n    - run: 'true'\n"})
    play("git push -q upstream main develop; on feature; mine a")
    tool(project, "lefthook")("install")
    project.run("hook", "install")
    result = project.call("git", "push", "origin", "feature")
    assert result.code == 0 and "upstream/develop" in result.out + result.err
    assert "cart.py" not in engine.prompt("direct").partition("# The change")[2]
