import shutil

import pytest

from tests.support.engine import BROKEN_CART, CART, Engine
from tests.support.project import REVIEWBOT

OTHERS = {f"far/part{n}/use.py": f"from app.cart import average\n\nprint(average([{n}]))\n" for n in range(5)}
NEAR = {"app/near.py": "from app.cart import average\n\nMEAN = average([7, 8])\n"}


def clone(project, kind, branch):
    """Replaces the project's repository with a sparse, partial clone of it. Returns the remote's folder."""
    remote = project.folder / "remote"
    project.root.rename(remote)
    project.git("config", "uploadpack.allowFilter", "true", cwd=remote)
    project.git("checkout", "-q", "main", cwd=remote)
    flags = ("-q", f"--filter={kind}", "--sparse", "--branch", branch)
    project.git("clone", *flags, remote.as_uri(), project.root, cwd=project.folder)
    project.git("sparse-checkout", "set", "app")
    return remote


def packs(project):
    return len(list(project.root.glob(".git/objects/pack/*.pack")))


@pytest.mark.parametrize(("kind", "committed"), [("blob:none", False), ("tree:0", True)])
def test_a_sparse_partial_clone_is_reviewed_offline(project, kind, committed):
    engine = Engine(project)
    project.commit({"app/cart.py": CART, "far/.gitattributes": "*.py linguist-generated\n"} | NEAR | OTHERS)
    shutil.rmtree(clone(project, kind, "main"))
    project.git("checkout", "-q", "-b", "feature")
    (project.commit if committed else project.write)({"app/cart.py": BROKEN_CART})
    result = project.review(*([] if committed else ["--uncommitted"]))
    assert result.code == 0, result.err
    assert "not in this clone: far/.gitattributes and 5 more" in result.out
    assert "MEAN = average" in "".join(call["prompt"] for call in engine.calls)


def test_the_changed_files_are_fetched_in_one_batch_and_no_others(project):
    Engine(project)
    changed = [f"far/changed{n}.py" for n in range(4)]
    base = {name: f"A = {name!r}\n" for name in changed}
    project.change(base | NEAR | OTHERS, {name: f"B = {name!r}\n" for name in changed})
    remote = clone(project, "blob:none", "feature")
    remote.rename(away := project.folder / "away")
    offline = project.review()
    assert offline.code == 3 and "when its remote can be reached" in offline.err
    away.rename(remote)
    before = packs(project)
    # On a new machine, reviewbot looks at which files are local before it fetches the change.
    result = project.call(REVIEWBOT, "diff", env={"KF_RULE_CACHE_DIR": str(project.home / "rules")})
    assert result.code == 0, result.err
    assert "not in this clone: far/part0/use.py and 4 more" in " ".join(result.out.split())
    assert packs(project) == before + 1


@pytest.mark.parametrize("lost", ["far/part1/use.py", "far/part1"])
def test_an_object_that_is_lost_outside_the_change_is_left_out(project, lost):
    Engine(project)
    project.change({"app/cart.py": CART} | OTHERS, {"app/cart.py": BROKEN_CART})
    name = project.git("rev-parse", f"HEAD:{lost}")
    (project.root / ".git/objects" / name[:2] / name[2:]).unlink()
    result = project.review()
    assert result.code == 0, result.err
    assert f"not in this clone: {lost}." in result.out


def test_the_projects_own_rules_are_fetched_together_and_never_silently_dropped(project):
    Engine(project)
    project.commit({"app/cart.py": CART} | {f".harness/rules/team{n}.md": f"Rule {n}.\n" for n in range(3)})
    remote = clone(project, "blob:none", "main")
    project.git("checkout", "-q", "-b", "feature")
    project.commit({"app/cart.py": BROKEN_CART})
    remote.rename(away := project.folder / "away")
    offline = project.review()
    assert offline.code == 3 and ".harness/rules/team0.md is needed" in offline.err
    away.rename(remote)
    before = packs(project)
    assert project.review().code == 0
    assert packs(project) == before + 1
