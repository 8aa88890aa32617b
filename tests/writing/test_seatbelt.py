"""The macOS profile is only read here. Running it needs a Mac."""

from pathlib import Path
from types import SimpleNamespace

from reviewbot.core.settings import SandboxSettings
from reviewbot.git.repo import Repo
from reviewbot.writing import sandbox


def test_toolchains_get_a_writable_home_loopback_and_their_own_temporary_folders(project, monkeypatch):
    monkeypatch.setattr(sandbox, "sys", SimpleNamespace(platform="darwin"))
    for name in (".cargo/registry", ".ssh"):
        (project.home / name).mkdir(parents=True)
    scratch, given = project.folder / "tmp", project.env | {"XDG_CACHE_HOME": str(project.home / ".cache")}
    confined = sandbox.Sandbox(Repo.discover(project.root), SandboxSettings(), given)
    argv, env = confined.confine("cargo test", project.folder / "work", scratch)
    profile, home = argv[2], Path(env["HOME"])
    assert home.parent == scratch and f"-DP1={scratch}" in argv and "XDG_CACHE_HOME" not in env
    assert [path.name for path in home.iterdir()] == [".cargo"]
    assert (home / ".cargo/registry").resolve() == project.home / ".cargo/registry"
    [writes] = [rule for rule in profile.splitlines() if rule.startswith("(allow file-write*")]
    assert '"P1"' in writes and env["DIRHELPER_USER_DIR_SUFFIX"] in writes
    assert "com.apple.bsd.dirhelper" in profile and '(remote ip "localhost:*")' in profile
    assert '"*:*"' not in profile and profile.count("(") == profile.count(")")
