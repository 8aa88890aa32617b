"""The writer and the check, in this process."""

import asyncio
import codecs
import os
import socket
import sys
import venv

import pytest

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.settings import Settings
from reviewbot.engines.base import Health
from reviewbot.git import branches
from reviewbot.git.branches import Worktree
from reviewbot.git.masked_copy import open_copy
from reviewbot.git.objects import MAX_FILE_BYTES, Blobs, Tree
from reviewbot.git.repo import Repo
from reviewbot.masking.masker import Masker
from reviewbot.runner.pool import EnginePool
from reviewbot.runner.runner import open_run
from reviewbot.storage.run_folder import RunFolder
from reviewbot.writing import toolchain
from reviewbot.writing.check import Check
from reviewbot.writing.writer import WriteTask, require_model, write, writer_backends
from tests.support.secrets import GITHUB, PASSWORD


@pytest.fixture
def repo(project, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("XDG_", "GIT_", "REVIEWBOT_")):
            monkeypatch.delenv(name)
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)
    project.commit({"a.txt": "one\n"})
    return Repo.discover(project.root)


def open_worktree(repo):
    return Worktree.open(repo, "reviewbot/test", repo.commit("HEAD"))


@pytest.fixture
def agent(project, repo, scanner):
    def run(*scripts):
        """Each script is an engine; the later ones are fallbacks."""
        engines = {
            f"e{number}": {"type": "command", "command": ["sh", "-ec", f"{script}"]}
            for number, script in enumerate(scripts)
        }
        pool = EnginePool(Settings(engines=engines), project.env, [(name, None) for name in engines])
        runner = open_run(RunFolder(project.folder), pool, Masker(scanner, {}))
        job = WriteTask("job", "worker", "Work.", "Work", writer_backends(pool, "worker"))
        return asyncio.run(write(runner, open_worktree(repo), job))

    return run


@pytest.fixture
def check(project, repo, scanner, bubblewrap):
    def run(command, environ=None, approved=True, timeout=60, **grants):
        settings = Settings(check={"command": command, "timeout": timeout}, sandbox=grants)
        made = Check(repo, command, settings, Masker(scanner, {}), project.env | (environ or {}))
        if approved:
            made.approve()
        return asyncio.run(made.run(open_worktree(repo)))

    return run


def test_a_commit_holds_exactly_the_allowed_edits_with_the_real_bytes(project, repo, agent):
    script = f'#!/bin/sh\r\ntoken="{GITHUB}"\r\necho one\r\n'.encode()
    base = {"run.sh": script, "logo.png": b"\x89PNG\0\1", ".env": "A=1\n", ".gitignore": "*.pyc\n"}
    (project.root / "out").symlink_to(project.home)
    project.git("add", "out")
    project.commit(base)
    project.git("update-index", "--chmod=+x", "run.sh")
    project.commit({})
    project.git("config", "filter.spy.smudge", f"touch {project.folder}/filtered; cat")
    written = agent(
        "echo junk > junk.txt; echo junk > run.sh; rm logo.png; exit 1",
        f"""! grep -r {GITHUB[:12]} . ; sed s/one/two/ run.sh > new; mv new run.sh; rm a.txt
        mv logo.png icon.png
        mkdir .git .claude; touch .git/config .claude/settings.json AGENTS.md .env x.pyc out; mkfifo pipe
        ln -s ../.. up; ln -s .env peek; ln -s run.sh start; echo '* filter=spy' > .gitattributes""",
    )
    assert written.files == [".gitattributes", "a.txt", "icon.png", "logo.png", "run.sh", "start"]
    assert sorted(line.partition(":")[0] for line in written.left_out) == sorted(
        [".git/config", ".claude/settings.json", "AGENTS.md", ".env", "x.pyc", "out", "pipe", "up", "peek"]
    )
    folder = open_worktree(repo).path
    assert (folder / "run.sh").read_bytes() == script.replace(b"one", b"two")
    assert os.access(folder / "run.sh", os.X_OK) and (folder / "icon.png").read_bytes() == base["logo.png"]
    assert not (project.folder / "filtered").exists()
    for refused in ("echo REDACTED_SECRET > b.txt", "echo more >> icon.png", "mkdir out; touch out/x"):
        result = agent(refused)
        assert result.refused and open_worktree(repo).head == written.commit, refused
    assert agent("true").commit is None


def test_moved_binary_files_keep_their_bytes_and_no_placeholder_is_committed(project, repo, agent):
    images = {"a.png": b"\x89PNG\0a", "b.png": b"\x89PNG\0b"}
    project.commit({f"old/{name}": data for name, data in images.items()})
    assert agent("mv old new").commit
    assert {file.name: file.read_bytes() for file in (open_worktree(repo).path / "new").iterdir()} == images
    assert agent("cd new; mv a.png x; mv b.png a.png; mv x b.png; cp b.png copy.png").commit
    assert agent("cd new; mv copy.png a.png; cp b.png ../a.txt; rm b.png").commit
    folder = open_worktree(repo).path
    assert {(folder / name).read_bytes() for name in ("new/a.png", "a.txt")} == {images["a.png"]}
    assert agent("mv new/a.png c.png; echo more >> c.png").refused


def test_a_writer_edits_gitignore_and_no_later_reviewer_sees_it(project, repo, agent, scanner):
    project.commit({".gitignore": "*.pyc\n", ".claude/.gitignore": "x\n"})
    written = agent("test ! -e .claude; echo dist >> .gitignore; mkdir web; echo out > web/.gitignore")
    assert (written.files, written.left_out) == ([".gitignore", "web/.gitignore"], [])
    assert project.git("show", f"{written.commit}:.gitignore") == "*.pyc\ndist"
    with open_copy(Tree(repo, Blobs(repo), written.commit), Masker(scanner, {})) as copy:
        assert not list(copy.folder.rglob(".gitignore"))


def test_a_worktree_can_be_filled_later_and_an_edit_that_hides_its_time_is_seen(project, repo, scanner):
    worktree = Worktree.open(repo, "reviewbot/test", repo.commit("HEAD"), filled=False)
    assert not (worktree.path / "a.txt").exists()
    worktree.fill()
    assert (worktree.path / "a.txt").read_text() == "one\n" and not worktree.edits()
    with open_copy(Tree(repo, Blobs(repo), "HEAD"), Masker(scanner, {})) as copy:
        before = (file := copy.folder / "a.txt").stat()
        assert copy.edits(worktree.ignored).tree is None
    with open_copy(Tree(repo, Blobs(repo), "HEAD"), Masker(scanner, {})) as copy:
        file.write_text("two\n")
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert project.git("show", f"{copy.edits(worktree.ignored).tree}:a.txt") == "two"


def test_without_a_model_the_error_says_why_each_cli_was_passed_over():
    pool = EnginePool(Settings(), {}, passed_over={"codex": Health(False, "it is logged out", "log in")})
    with pytest.raises(ReviewbotError, match="codex: it is logged out"):
        require_model(pool)


def test_fixes_are_replayed_where_the_branch_has_moved(project, repo, agent):
    base, written = repo.commit("HEAD"), agent("echo two >> a.txt")
    project.commit({"b.txt": "mine\n"})
    became = branches.apply(repo, base, written.commit)
    assert became == {written.commit: project.git("rev-parse", "HEAD")}
    assert project.git("log", "--format=%s") == "Work\nChange\nChange" and not project.git("status", "-s")


def test_a_check_has_no_network_home_or_keys_unless_granted(project, repo, check):
    (project.home / "private").write_text("mine")
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"import socket; socket.create_connection({server.getsockname()})"
        probes = {
            "network": f'{sys.executable} -c "{connect}"',
            "home": 'cat "$HOME/private"',
            "key": "printenv MY_KEY",
            "git": "rm .git",
        }
        command = "".join(f"{probe} >/dev/null 2>&1 && echo {name}\n" for name, probe in probes.items())
        command += f'exec 2>/dev/null; {sys.executable} -c "print(1)"\n'
        command += 'touch "$HOME/planted" litter; echo x >a.txt; false'
        assert check(command, {"MY_KEY": "k"}).output.split() == ["1"]
        granted = check(command, {"MY_KEY": "k"}, network=True, home=True, env="MY_KEY")
        assert granted.output.split() == ["network", "home", "key", "1"]
    assert not (project.home / "planted").exists() and not project.git("status", "-s")
    assert not open_worktree(repo).edits()


def test_a_check_sees_the_toolchain_and_an_editable_install_leads_to_the_new_code(project, agent, check):
    project.commit({"src/shop.py": "print('old')\n"})
    venv.create(project.root / ".venv", symlinks=True)
    [packages] = (project.root / ".venv").glob("lib/*/site-packages")
    (packages / "shop.pth").write_text(str(project.root / "src"))
    project.write({"node_modules/tool/index.js": "tool\n", "untracked.txt": "mine\n"})
    agent("echo \"print('new')\" > src/shop.py")
    result = check(".venv/bin/python -c 'import shop'; cat node_modules/tool/* untracked.txt 2>/dev/null")
    assert result.output.split() == ["new", "tool"]


def test_no_output_comes_from_a_check_that_saw_a_secret(project, repo, check):
    files = {"app.py": f'token = "{GITHUB}"\n', ".mcp.json": {"password": PASSWORD}, ".env": "PIN=4711\n"}
    project.commit(files)
    result = check(f"cat {' '.join(files)} | tr a-zA-Z n-za-mN-ZA-M; false")
    shown = codecs.decode(result.output, "rot13")
    assert result.status == "failed" and shown.count("REDACTED_SECRET") == 2 and "4711" not in shown
    assert check("grep -q 4711 .env").status == "passed"
    withheld = check("! grep 4711 .env")
    assert (withheld.status, withheld.output) == ("failed", "") and not open_worktree(repo).edits()


def test_binary_and_very_large_files_are_masked_in_the_rerun_too(project, repo, check):
    line = f'token = "{GITHUB}"\n'
    files = {"a.db": b"\0\1" + line.encode(), "wide.db": b"\1" + line.encode("utf-16-le")}
    project.commit(files | {"dump.sql": "\n" * MAX_FILE_BYTES + f"\n\n{line}"})
    result = check("tail -qc 200 a.db wide.db dump.sql | tr -d '\\0\\n' | tr a-zA-Z n-za-mN-ZA-M; false")
    shown = codecs.decode(result.output, "rot13")
    assert shown.count("REDACTED_SECRET") == 3 and GITHUB not in shown


def test_a_grant_that_holds_the_checkout_does_not_hide_the_new_code(project, agent, check):
    agent("echo two > a.txt")
    assert check("grep -q two a.txt && touch ../cache", write=str(project.folder)).status == "passed"
    assert (project.folder / "cache").exists()


def test_a_go_toolchain_comes_with_its_compiler_and_library(project, repo):
    go = project.home / "sdk/go"
    for name in ("bin", "pkg/tool", "src"):
        (go / name).mkdir(parents=True)
    assert {go / "pkg", go / "src"} <= set(
        toolchain.readable_paths(repo, [], "", str(go / "bin"), project.home)
    )


def test_a_commit_made_during_a_turn_stays_and_a_long_list_says_what_it_omits(project, repo, agent):
    project.commit({".gitignore": "*.pyc\n"})
    git = f"git -C {open_worktree(repo).path} -c user.name=Test -c user.email=test@example.com"
    written = agent(f"{git} commit -q --allow-empty -m Mine; echo two > a.txt; touch $(seq -f %g.pyc 23)")
    assert {"Mine", "Work"} <= set(project.git("log", "--format=%s", "reviewbot/test").split())
    assert written.left_out[-1] == "and 3 more"


def test_a_check_that_is_unapproved_does_not_run_and_one_that_hangs_fails(check):
    assert check("true", approved=False).status == "not_run"
    result = check("echo started; sleep 60", timeout=1)
    assert result.status == "failed" and "check.timeout" in result.reason
