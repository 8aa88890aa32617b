import pytest

from reviewbot.core.errors import IncompleteError
from reviewbot.git import remotes
from reviewbot.git.repo import Repo
from tests.github.shop import BASE, BROKEN, EMPTY
from tests.support.engine import finding


def test_a_pull_request_from_a_deleted_fork_is_reviewed_by_url_outside_any_clone(project, github, engine):
    project.change(BASE, {"cart.py": BROKEN})
    pull = github.open_pull(fork=True)
    project.git("config", "--global", "credential.helper", "store")
    (folder := project.folder / "desk").mkdir()
    engine.finds(EMPTY)
    result = project.run("pr", f"{pull.url}/files?w=1", "--post", cwd=folder)
    assert (result.code, len(pull.threads)) == (1, 1)
    assert len(list(folder.glob(".harness/reviews/*-speed-up-the-cart/*-review.json"))) == 1
    written = (path for place in (folder, project.home) for path in place.rglob("*") if path.is_file())
    assert not any(project.env["GH_TOKEN"].encode() in path.read_bytes() for path in written)


def test_another_projects_clone_is_left_out(project, github, pull, review):
    project.git("remote", "set-url", "origin", "https://github.com/acme/other.git")
    project.env["GH_REPO"] = github.full_name
    assert not review(flags={"engine": ["rules"]}, post=False).in_clone


def test_git_offers_the_token_to_one_site(project):
    env = remotes.credentials("https://github.com", "t0ken") | {"GIT_TERMINAL_PROMPT": "0"}
    own, other = (
        project.call("git", "credential", "fill", env=env, stdin=f"protocol=https\nhost={host}\n")
        for host in ("github.com", "github.com.example.org")
    )
    assert "password=t0ken" in own.out and "t0ken" not in other.out


def test_a_shallow_clone_is_deepened_to_the_merge_base(project, pull, review, elsewhere):
    fork_point = project.git("rev-parse", "main")
    project.git("checkout", "-q", "main")
    for number in range(3):
        project.commit({f"later{number}.py": "x = 1\n"})
    project.git("push", "-q", "origin", "main")
    report = review(at=elsewhere("--depth=1")).report
    assert (report.metadata.base, [file.path for file in report.files]) == (fork_point, ["cart.py"])


def test_a_change_too_large_for_githubs_diff_is_reviewed(project, github, engine, review):
    files = {f"data/{n:03}.txt": f"line {n}\n" * 70 for n in range(305)}
    project.change(BASE, files | {"zz.txt": "the last one\n"})
    pull = github.open_pull()
    engine.finds(finding(file="zz.txt", quote="the last one"))
    report = review().report
    assert sum(file.reviewed for file in report.files) == 306 and pull.threads[0]["path"] == "zz.txt"


def test_a_remote_on_disk_works_and_the_branch_shares_its_reviews(project, github, pull, engine, review):
    project.git("remote", "set-url", "origin", github.bare)
    engine.finds(EMPTY)
    local = project.review("main..feature").json
    report = review().report
    assert (report.metadata.branch, report.findings[0].id, engine.calls) == (
        "feature",
        local["findings"][0]["id"],
        [],
    )
    assert not list(project.home.glob(".cache/reviewbot/repositories/*"))
    pull.fork = True
    assert review().report.metadata.branch == "pull request 1"


def test_a_head_that_git_does_not_have_is_not_reviewed(project, github, pull, review, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    stale = project.folder / "stale.git"
    project.git("clone", "-q", "--mirror", github.bare, stale)
    pull.push({"more.py": "x = 1\n"})
    project.git("config", f"url.{stale}.insteadOf", "https://github.com/acme/shop.git")
    with pytest.raises(IncompleteError, match="but git fetched"):
        review()


def test_fetching_runs_no_hook_and_leaves_no_ref(project, github, pull):
    project.write({".githooks/reference-transaction": f"#!/bin/sh\ntouch {project.folder}/ran\n"})
    (project.root / ".githooks/reference-transaction").chmod(0o755)
    project.git("config", "core.hooksPath", ".githooks")
    source = remotes.Source(Repo.discover(project.root), str(github.bare), {})
    assert source.fetch("refs/heads/main", pull.ref)[1] == pull.head
    assert not (project.folder / "ran").exists() and "reviewbot" not in project.git("for-each-ref")
