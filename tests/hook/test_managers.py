"""The gate beside the real tools that write hooks, and in a Jujutsu repository."""

import json
import os
import shutil

import pytest

from tests.hook.test_install import state
from tests.support.engine import BROKEN_CART, until
from tests.support.project import ROOT
from tests.support.secrets import GITHUB

BROKEN = {"cart.py": BROKEN_CART}
FOLDERS = (ROOT / ".tools/hook-managers/node_modules/.bin", ROOT / ".tools/hook-tools/bin")
LEFTHOOK = "pre-push:\n  commands:\n    theirs:\n      run: echo their-job\n"
OWN_JOB = {"pre-push": {"commands": {"mine": {"run": "echo my-job"}}}}


def tool(project, name):
    """Puts the tool on the project's PATH, and returns a function that runs it and expects success."""
    found = shutil.which(name, path=os.pathsep.join(map(str, FOLDERS)))
    if not found or not (node := shutil.which("node")):
        missing = f"{name} or node is not installed; run `make tools`"
        (pytest.fail if os.environ.get("REVIEWBOT_REQUIRE_CLIS") == "1" else pytest.skip)(missing)
    (project.bin / name).symlink_to(found)
    (project.bin / "node").symlink_to(node)

    def run(*words, **options):
        result = project.call(project.bin / name, *words, **options)
        assert result.code == 0, result.out + result.err
        return result

    return run


def status(project, **options):
    return project.run("hook", "status", "--format", "json", **options).json


def install(project, *words):
    before = project.git("status", "--porcelain", "--untracked-files=no")
    result = project.run("hook", "install", *words)
    assert result.code == 0 and "warning" not in result.err, result.err
    assert project.git("status", "--porcelain", "--untracked-files=no") == before


def assert_gated(project, ref="feature", **options):
    """Returns all that the push printed."""
    facts = status(project, **options)
    assert facts["installed"] and facts["warnings"] == []
    pushed = project.push(ref, **options)
    said = pushed.out + pushed.err
    assert pushed.code == 1 and said.count("reviewbot: push stopped") == 1, said
    assert not project.on_remote(ref)
    return said


def files(project):
    """The clone's files, without lefthook's own checksum and the folder of Git LFS, which lefthook runs."""
    own = ("lefthook.checksum", ".git/lfs")
    return {path: held for path, held in state(project).items() if not any(name in str(path) for name in own)}


@pytest.fixture
def lefthook(clone):
    return tool(clone, "lefthook")


@pytest.mark.parametrize(
    "settings",
    [
        LEFTHOOK,
        "pre-commit:\n  commands:\n    theirs:\n      run: echo their-job\n",
        f"source_dir_local: .mine\n{LEFTHOOK}",
        f"{LEFTHOOK}  only:\n    - ref: main\n",
        f"{LEFTHOOK}  skip: true\nrc: ./own.rc\n",
        "pre-push:\n  parallel: true\n  jobs:\n    - run: cat\n      use_stdin: true\n",
    ],
    ids=["plain", "no pre-push", "own folder", "only", "skip and rc", "shared input"],
)
def test_the_gate_outlasts_lefthook_and_leaves_no_trace(clone, lefthook, settings):
    clone.commit(BROKEN | {"lefthook.yml": settings, "own.rc": "echo own-rc\n"})
    lefthook("install")
    before = files(clone)
    install(clone)
    assert clone.git("status", "--porcelain") == ""
    assert_gated(clone)
    lefthook("install")
    assert "call_lefthook" in (clone.root / ".git/hooks/pre-push").read_text()
    assert ("own-rc" in assert_gated(clone)) == ("own.rc" in settings)
    assert clone.run("hook", "uninstall").out == "Uninstalled.\n"
    assert files(clone) == before and clone.push().code == 0


def test_lefthook_reinstalls_itself_after_an_edit_and_finds_no_file_to_push(clone, lefthook, engine):
    clone.commit({"lefthook.yml": LEFTHOOK})
    lefthook("install")
    install(clone)
    clone.commit({"lefthook.yml": f"{LEFTHOOK}colors: false\n"})
    os.utime(clone.root / "lefthook.yml", (1, 1))
    assert clone.push("-u", "feature").code == 0
    assert "call_lefthook" in (clone.root / ".git/hooks/pre-push").read_text()
    # lefthook looks at the checked-out branch, which has nothing new.
    clone.git("checkout", "-q", "-b", "other")
    clone.commit(BROKEN)
    clone.git("checkout", "-q", "feature")
    assert_gated(clone, "other")
    clone.git("tag", "-a", "v1", "-m", GITHUB)
    assert_gated(clone, "v1")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("lefthook-local.yml", "# Mine.\r\npre-push:\r\n  commands:\r\n    mine:\r\n      run: echo my-job"),
        ("lefthook-local.yml", "---\nextends:\n- mine.json # Mine.\n"),
        ("lefthook-local.yml", "extends: [mine.json]\n"),
        ("lefthook-local.yml", json.dumps(OWN_JOB)),
        (".lefthook-local.json", json.dumps(OWN_JOB)),
        ("lefthook-local.toml", '[pre-push.commands.mine]\nrun = "echo my-job"\n'),
    ],
)
def test_the_users_own_lefthook_entries_are_kept(clone, lefthook, name, text):
    clone.commit(BROKEN | {"lefthook.yml": LEFTHOOK})
    clone.write({name: text, "mine.json": OWN_JOB})
    lefthook("install")
    before = files(clone)
    install(clone)
    install(clone)
    lefthook("install")
    said = assert_gated(clone)
    assert "my-job" in said and "their-job" in said
    clone.run("hook", "uninstall")
    assert files(clone) == before


def test_background_reviews_run_under_lefthook(clone, lefthook, engine):
    clone.configure(hook={"debounce": 0})
    clone.commit({"lefthook.yml": LEFTHOOK})
    lefthook("install")
    before = set((clone.root / ".git/hooks").iterdir())
    install(clone, "--background")
    lefthook("install")
    head = clone.commit(BROKEN)
    assert until(lambda: status(clone)["latest_review"]) and status(clone)["background"]
    assert clone.run("show", "--format", "json").json["metadata"]["head"] == head
    clone.run("hook", "uninstall")
    assert set((clone.root / ".git/hooks").iterdir()) == before


@pytest.mark.parametrize("more", ["", "post-checkout:\n  jobs:\n    - run: echo\n"])
def test_lefthook_runs_the_gate_in_old_and_new_worktrees(clone, lefthook, more):
    clone.commit(BROKEN | {"lefthook.yml": LEFTHOOK + more})
    clone.git("worktree", "add", "-q", "../old")
    install(clone)
    lefthook("install")
    clone.git("worktree", "add", "-q", "../new")
    for name in ("old", "new"):
        lefthook("install", cwd=clone.folder / name)
        assert_gated(clone, name, cwd=clone.folder / name)
    clone.run("hook", "uninstall")
    assert not list(clone.folder.glob("*/*lefthook-local*"))


def test_status_tells_when_lefthook_would_drop_the_gate_and_when_it_has(gated, lefthook):
    gated.commit(BROKEN | {"lefthook.yml": LEFTHOOK})
    assert "lefthook" in status(gated)["warnings"][0]
    lefthook("install")
    assert not status(gated)["installed"]
    install(gated)
    lefthook("install")
    assert_gated(gated)
    gated.commit({"lefthook.yml": f"{LEFTHOOK}  skip: true\n"})
    assert not status(gated)["installed"]


def test_hooks_that_lefthook_wrote_into_the_forwarding_folder_are_kept(clone, lefthook):
    clone.commit(BROKEN | {"package.json": {"simple-git-hooks": {}}})
    install(clone)
    clone.commit({"package.json": {}, "lefthook.yml": LEFTHOOK})
    lefthook("install", "--force")
    assert "lefthook" in status(clone)["warnings"][0]
    install(clone)
    assert "their-job" in assert_gated(clone)


def test_a_tracked_local_configuration_is_not_edited(clone, lefthook):
    clone.commit({"lefthook.yml": LEFTHOOK, "lefthook-local.yml": "colors: false\n"})
    assert "it is tracked" in clone.run("hook", "install").err
    assert clone.git("status", "--porcelain") == ""


@pytest.mark.parametrize("first", [True, False], ids=["husky first", "reviewbot first"])
def test_the_gate_outlasts_huskys_prepare(clone, first):
    husky = tool(clone, "husky")
    clone.commit(BROKEN | {".husky/pre-push": "echo their-job\n", ".husky/pre-commit": "echo their-check\n"})
    if first:
        husky()
    install(clone)
    husky()
    assert "their-job" in assert_gated(clone)
    assert "their-check" in clone.call("git", "commit", "--allow-empty", "-m", "More").err
    clone.run("hook", "uninstall")
    assert clone.git("config", "core.hooksPath") == ".husky/_" and "their-job" in clone.push().out


@pytest.mark.parametrize("hook", ["pre-push", "pre-commit"])
def test_the_gate_outlasts_simple_git_hooks(clone, hook):
    reinstall = tool(clone, "simple-git-hooks")
    clone.commit(BROKEN | {"package.json": {"simple-git-hooks": {hook: "echo their-job"}}})
    reinstall()
    before = state(clone)
    install(clone)
    reinstall()
    assert ("their-job" in assert_gated(clone)) == (hook == "pre-push")
    clone.run("hook", "uninstall")
    assert state(clone) == before


@pytest.mark.parametrize("first", [True, False], ids=["pre-commit first", "reviewbot first"])
def test_the_gate_outlasts_pre_commit(clone, first):
    pre_commit = tool(clone, "pre-commit")
    job = {"id": "theirs", "name": "their-job", "entry": "true", "language": "system"}
    clone.commit(BROKEN | {".pre-commit-config.yaml": {"repos": [{"repo": "local", "hooks": [job]}]}})
    (own := clone.root / ".git/hooks/pre-push").write_text("#!/bin/sh\necho my-job\n")
    own.chmod(0o755)
    if not first:
        install(clone)
    pre_commit("install", "--hook-type", "pre-push")
    if first:
        install(clone)
    pre_commit("install", "--hook-type", "pre-push")
    said = assert_gated(clone)
    assert "my-job" in said and "their-job" in said
    clone.run("hook", "uninstall")
    pre_commit("uninstall", "--hook-type", "pre-push")
    assert own.read_text() == "#!/bin/sh\necho my-job\n"
    assert not (clone.root / ".git/hooks.before-reviewbot").exists()


@pytest.mark.parametrize("first", [True, False], ids=["LFS first", "reviewbot first"])
def test_git_lfs_uploads_its_files_and_the_gate_stays(clone, engine, first):
    lfs = tool(clone, "git-lfs")
    attributes = {".gitattributes": "*.png filter=lfs diff=lfs merge=lfs -text\n"}
    clone.git("remote", "set-url", "origin", (clone.folder / "remote.git").as_uri())
    if first:
        clone.commit(attributes)
        install(clone)
        lfs("install")
        lfs("install", "--force")
    else:
        install(clone)
        clone.call("git", "lfs", "install")  # Git LFS sets up its filters, and leaves the hook alone.
    clone.commit(attributes | {"logo.png": bytes(range(256))})
    assert clone.push("feature:refs/heads/logo").code == 0
    assert any(path.is_file() for path in (clone.folder / "remote.git/lfs/objects").rglob("*"))
    clone.commit(BROKEN)
    assert_gated(clone)


def test_a_tool_that_shortens_the_hooks_path_as_overcommit_does_writes_to_the_usual_folder(clone):
    """overcommit installs to `File.expand_path` of what `git config --get core.hooksPath` prints."""
    ruby = tool(clone, "ruby")
    clone.commit(BROKEN | {".overcommit.yml": "{}\n"})
    install(clone)
    folder = ruby("-e", "print File.expand_path(`git config --get core.hooksPath`.chomp, Dir.pwd)").out
    assert folder == str(clone.root / ".git/hooks")
    (hook := clone.root / ".git/hooks/pre-push").write_text("#!/bin/sh\necho their-job\n")
    hook.chmod(0o755)
    assert "their-job" in assert_gated(clone)
    clone.root = clone.root.rename(clone.folder / "moved")
    assert "their-job" in assert_gated(clone)


@pytest.mark.parametrize("colocated", [True, False])
def test_in_a_jujutsu_repository_the_advice_leads_to_a_reviewed_push(clone, colocated):
    jj = tool(clone, "jj")
    clone.env |= {"JJ_USER": "Test", "JJ_EMAIL": "test@example.com"}
    jj("git", "init", "--colocate")
    if not colocated:
        jj("git", "colocation", "disable")
        for command in ("install", "status"):
            refused = clone.run("hook", command)
            assert refused.code == 2 and "`jj git colocation enable`" in refused.err
        jj("git", "colocation", "enable")
    for result in (clone.run("hook", "install"), clone.run("hook", "status"), clone.run("doctor")):
        assert "`jj git push` runs no hook" in result.out + result.err
        assert "`git push origin BOOKMARK`" in result.out + result.err
    clone.write(BROKEN)
    jj("commit", "-m", "Break the cart")
    jj("bookmark", "create", "mine", "-r", "@-")
    stopped = clone.push("mine")
    assert "CR-001" in stopped.err and not clone.on_remote("mine")
    assert clone.run("dismiss", "CR-001", "--reason", "Never empty").code == 0
    assert clone.push("mine").code == 0
