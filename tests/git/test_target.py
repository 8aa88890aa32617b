import pytest

from reviewbot.core.errors import ReviewbotError
from reviewbot.git.diff import changed_files
from reviewbot.git.objects import Blobs
from reviewbot.git.repo import Repo
from reviewbot.git.target import select


def selected(project, *words, mode=None, cwd="."):
    repo = Repo.discover(project.root / cwd)
    target = select(repo, words, mode, project.root / cwd)
    return [file.path for file in changed_files(repo, Blobs(repo), target.base, target.head, target.paths)]


@pytest.fixture
def busy(project):
    """Two commits on a branch, a main that has moved on, and staged, unstaged and untracked work."""
    project.change({"src/a.py": "a\n", "lib/b.py": "b\n", ".gitignore": "*.log\n"}, {"src/one.py": "1\n"})
    project.git("checkout", "-q", "main")
    project.commit({"later.py": "later\n"})
    project.git("checkout", "-q", "feature")
    project.commit({"lib/two.py": "2\n"})
    project.write({"src/staged.py": "s\n", "src/a.py": "edited\n", "lib/new.py": "n\n", "x.log": "x"})
    project.git("add", "src/staged.py")
    return project


@pytest.mark.parametrize(
    ("words", "options", "paths"),
    [
        ((), {}, ["lib/two.py", "src/one.py"]),
        (("main..feature",), {}, ["lib/two.py", "src/one.py"]),
        (("main...feature",), {}, ["lib/two.py", "src/one.py"]),
        (("main..",), {"cwd": "src"}, ["lib/two.py", "src/one.py"]),
        (("HEAD",), {}, ["lib/two.py"]),
        (("HEAD~2",), {}, [".gitignore", "lib/b.py", "src/a.py"]),
        ((), {"mode": "staged"}, ["src/staged.py"]),
        ((), {"mode": "uncommitted"}, ["lib/new.py", "src/a.py", "src/staged.py"]),
        (("src",), {}, ["src/a.py", "src/one.py", "src/staged.py"]),
        (("../lib/",), {"cwd": "src"}, ["lib/new.py", "lib/two.py"]),
        (("main..feature", "src"), {}, ["src/one.py"]),
        (("lib",), {"mode": "all"}, ["lib/b.py", "lib/new.py", "lib/two.py"]),
        ((), {"mode": "all", "cwd": "lib"}, ["lib/b.py", "lib/new.py", "lib/two.py"]),
    ],
)
def test_the_arguments_select_the_change(busy, words, options, paths):
    assert selected(busy, *words, **options) == paths


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("main..nope",), "unknown commit or branch 'nope'"),
        (("nope",), "unknown commit, branch or path 'nope'"),
        (("main..feature", "typo"), "unknown path 'typo'"),
        (("x.log",), "git ignores it"),
        (("/etc",), "outside the repository"),
        (("--output=x..HEAD",), "unknown commit"),
    ],
)
def test_what_names_nothing_is_an_error_and_never_an_empty_pass(busy, words, message):
    with pytest.raises(ReviewbotError, match=message) as error:
        selected(busy, *words)
    assert error.value.hint and not (busy.root / "x").exists()


def test_reviewing_uncommitted_work_leaves_the_repository_as_it_was(busy):
    def state():
        return (busy.git("status", "--porcelain"), busy.git("count-objects"), busy.git("ls-files", "--stage"))

    before = state()
    report = busy.review("--uncommitted", "--engine", "rules").json
    assert len(report["files"]) == 3 and state() == before
    assert "Uncommitted work in 3 files was left out" in busy.review("--engine", "rules").json["notes"][0]


def test_the_remotes_default_branch_counts_and_a_stale_local_copy_does_not(project):
    project.commit({"a": "a"})
    project.git("branch", "release")
    project.git("checkout", "-q", "release")
    project.commit({"theirs.py": "t\n"})
    project.git("clone", "-q", "--bare", ".", "../remote.git")
    project.git("remote", "add", "origin", "../remote.git")
    project.git("push", "-q", "origin", "--delete", "main")
    project.git("fetch", "-q")
    project.git("checkout", "-q", "-b", "feature")
    project.commit({"mine.py": "m\n"})
    project.git("branch", "-f", "release", "main")
    assert selected(project) == ["mine.py"]


def test_a_linked_worktree_on_a_detached_head_is_reviewed(busy):
    busy.git("worktree", "add", "-q", "--detach", "../linked", "feature")
    report = busy.review("--engine", "rules", cwd=busy.folder / "linked/src").json
    assert [file["path"] for file in report["files"]] == ["lib/two.py", "src/one.py"]


def test_work_before_the_first_commit_can_be_reviewed(project):
    project.write({"a.py": "a = 1\n"})
    assert selected(project, mode="uncommitted") == selected(project) == ["a.py"]


def test_the_edge_of_a_shallow_clone_is_not_taken_for_a_root_commit(busy):
    busy.git("clone", "-q", "--depth=1", f"file://{busy.root}", "../shallow")
    with pytest.raises(ReviewbotError, match="parent") as error:
        selected(busy, "HEAD", cwd="../shallow")
    assert "--unshallow" in error.value.hint


def test_a_review_outside_a_repository_is_refused(project):
    result = project.run("diff", cwd=project.home)
    assert result.code == 2 and "not in a git working tree" in result.err and "hint:" in result.err
