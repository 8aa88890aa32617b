import pytest

from reviewbot.core.text import MASK
from reviewbot.git.objects import Blobs, Tree
from reviewbot.git.repo import Repo
from reviewbot.git.snapshot import snapshot
from reviewbot.git.target import Target
from reviewbot.masking.masker import Masker
from reviewbot.review.prepare.changed_files import read_change
from reviewbot.workspace.project import Project
from tests.support.engine import BROKEN_CART, CART, finding
from tests.support.secrets import GITHUB, PASSWORD, untagged


@pytest.fixture
def take(project, scanner, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(project.home / "cache"))

    def lend(revision="HEAD"):
        repo = Repo.discover(project.root)
        return snapshot(Tree(repo, Blobs(repo), revision), Masker(scanner, {}))

    return lend


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_a_snapshot_is_masked_and_lacks_what_configures_an_agent(project, take):
    for name, target in {"inner": "a.py", "outer": "/etc/passwd", "dot": ".", "up": "dot/.."}.items():
        (project.root / name).symlink_to(target)
    project.git("add", ".")
    agents = [
        "CLAUDE.md",
        "sub/AGENTS.md",
        "sub/gemini.md",
        ".claude/settings.json",
        ".codex/config.toml",
        ".mcp.json",
    ]
    files = {"a.py": f"one = 1\ntoken = '{GITHUB}'\nthree = 3\n", "NOTES": f"log in with {PASSWORD}\n"}
    project.commit({**files, ".env": f"DB_PASSWORD={PASSWORD}\n", **dict.fromkeys(agents, "x")})
    project.write({"a.py": "uncommitted", "untracked.py": "x"})
    with take() as folder:
        assert not folder.is_relative_to(project.root)
        assert sorted(path.name for path in folder.iterdir()) == ["NOTES", "a.py", "dot", "inner"]
        assert untagged((folder / "inner").read_text()) == f"one = 1\ntoken = '{MASK}'\nthree = 3\n"
        assert untagged((folder / "NOTES").read_text()) == f"log in with {MASK}\n"


def test_a_reused_snapshot_equals_a_fresh_one_whatever_was_done_to_it(project, take):
    project.commit(
        {"same.py": "s\n", "edited.py": "1\n", "gone/x.py": "x\n", "meddled.py": "ok\n", "n": PASSWORD}
    )
    with take() as folder:
        untouched = (folder / "same.py").stat().st_ctime_ns
        (folder / "meddled.py").write_text("no\n")
        (folder / "CLAUDE.md").write_text("planted")
    project.commit({"edited.py": "2\n", "gone/x.py": None, "z.py": f"password = '{PASSWORD}'\n"})
    with take() as again, take() as fresh:
        assert again == folder != fresh
        assert contents(again) == contents(fresh) and untagged(contents(again)["n"]) == MASK
        assert (again / "same.py").stat().st_ctime_ns == untouched and not (again / "gone").exists()


def test_a_crafted_tree_cannot_write_outside_it(project, take):
    blob = project.git("hash-object", "-w", "--stdin", stdin="x")
    inner = project.git("mktree", stdin=f"100644 blob {blob}\tescaped\n")
    tree = project.git(
        "mktree", stdin=f"040000 tree {inner}\t..\n040000 tree {inner}\t.git\n100644 blob {blob}\tok\n"
    )
    with take(tree) as folder:
        assert contents(folder) == {"ok": "x"} and not list(project.home.rglob("escaped"))


def test_a_home_that_cannot_be_written_does_not_stop_a_review(project, take):
    project.commit({"a.py": "one = 1\n"})
    (project.home / "cache").write_text("")  # Unlike a mode, a file in the way also stops root.
    with take() as folder:
        assert contents(folder) == {"a.py": "one = 1\n"}


def test_a_name_that_is_too_long_here_does_not_stop_a_review(project, take):
    blob = project.git("hash-object", "-w", "--stdin", stdin="x")
    tree = project.git("mktree", stdin=f"100644 blob {blob}\t{'n' * 300}\n100644 blob {blob}\tok\n")
    with take(tree) as folder:
        assert contents(folder) == {"ok": "x"}


@pytest.mark.parametrize("paths", [(), ("a.py",), ("env.bak",)])
def test_a_renamed_secret_file_is_still_one(project, scanner, monkeypatch, paths):
    monkeypatch.setenv("XDG_CACHE_HOME", str(project.home / "cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(project.home))
    project.change({".env": "PIN=7391\n"}, {".env": None, "env.bak": "PIN=7391\n", "a.py": "a = 1\n"})
    target = Target("main", "feature", "main", "", paths=paths)
    workspace = Project.open(Repo.discover(project.root), {}, scanner=scanner).workspace(target)
    assert workspace.head.text("env.bak") is None
    with snapshot(workspace.head.tree, workspace.masker) as folder:
        assert list(contents(folder)) == ["a.py"]
    read = read_change(workspace)
    assert "7391" not in str(read.texts) and not read.unreadable
    assert read.skipped == ({} if paths == ("a.py",) else {"env.bak": "secret file"})


def test_a_later_round_does_not_show_the_edit_of_a_renamed_secret_file(project, engine):
    base = {".env": "PIN=7391\n", "cart.py": CART}
    project.change(base, {".env": None, "env.bak": "PIN=7391\n", "cart.py": BROKEN_CART})
    assert project.review().code == 0
    project.commit({"env.bak": "PIN=7391\nMODE=1\n", "cart.py": f"{BROKEN_CART}\nLIMIT = 3\n"})
    engine.finds(finding())
    project.review()
    assert "exposure" in engine.roles and not any("7391" in call["prompt"] for call in engine.calls)
