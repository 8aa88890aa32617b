"""What reviewers are told about the past of the changed files."""

import pytest

from reviewbot.git.repo import Repo
from reviewbot.git.target import Target
from reviewbot.review.prepare.history import history_of
from reviewbot.workspace.project import Project

TOKEN = "ghp_" + "wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"


def told(project, root, paths=()):
    repo = Repo.discover(root)
    base = repo.commit("HEAD^")
    workspace = Project.open(repo, project.env).workspace(Target(base, repo.head, base, "test", paths=paths))
    return "\n".join(history_of(workspace, ["pay.py"]))


@pytest.fixture
def past(project):
    def version(number, guard):
        return {"pay.py": f"RATE = {number}\n\n\ndef pay(amount):\n    {guard}\n    send(amount)\n"}

    for number in range(5):
        others = dict.fromkeys(["schema.py", "CHANGELOG.md", "uv.lock", "locale/de.json"], f"n = {number}\n")
        project.commit(version(number, "log(amount)") | others, f"Set the rate to {number}")
    message = (
        f"Fix negative payments\n\nA refund paid twice with {TOKEN}.\n\nSigned-off-by: A <a@example.com>"
    )
    project.commit(version(4, "assert amount > 0"), message)
    project.commit(version(5, "pass"), "Fix it by simplifying")
    return project


def test_an_undone_fix_and_a_forgotten_file_are_named(past):
    text = told(past, past.root)
    assert "pay.py (old lines 5)\n> Fix negative payments\n> A refund paid twice with REDACTED_SECRET" in text
    assert text.endswith("now:\n- schema.py changed with pay.py in 4 of its last 5 commits")
    assert not any(word in text for word in (TOKEN, "Signed-off", "simplifying", "Set the rate"))


def test_a_file_that_changed_outside_the_reviewed_paths_is_not_missed(past):
    past.write({"schema.py": "n = 9\n"})
    past.git("commit", "-qa", "--amend", "--no-edit")
    assert "schema.py" not in told(past, past.root, paths=("pay.py",))


@pytest.mark.parametrize("option", ["--depth=2", "--filter=blob:none"])
def test_an_incomplete_clone_fetches_nothing_and_blames_no_commit(past, option):
    past.git("config", "uploadpack.allowFilter", "true")
    clone = past.folder / "clone"
    past.git("clone", "-q", option, past.root.as_uri(), clone)
    past.git("diff", "HEAD^", cwd=clone)
    objects = past.git("count-objects", "-v", cwd=clone)
    assert "Fix negative" not in told(past, clone)
    assert past.git("count-objects", "-v", cwd=clone) == objects
