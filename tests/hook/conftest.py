import pytest

from tests.support.engine import CART, finding


@pytest.fixture
def clone(project, engine):
    """A project on a new branch, with its main on a bare remote. The engine finds the broken cart."""
    project.commit({"cart.py": CART}, "Base")
    project.git("init", "-q", "--bare", "--initial-branch=main", "../remote.git")
    project.git("remote", "add", "origin", project.folder / "remote.git")
    project.git("push", "-q", "-u", "origin", "main")
    project.git("checkout", "-q", "-b", "feature")
    engine.finds(finding())
    project.push = lambda *refs, **options: project.call(
        "git", "push", "origin", *(refs or ["feature"]), **options
    )
    project.on_remote = lambda ref: project.git("ls-remote", "origin", ref).partition("\t")[0]
    return project


@pytest.fixture
def gated(clone):
    assert clone.run("hook", "install").code == 0
    return clone
