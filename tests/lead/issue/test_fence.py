"""The fence against real diffs."""

import unicodedata

import pytest

from reviewbot.git.repo import Repo, path_name
from reviewbot.lead.issue import fence


def crossed(project, base, *must_not):
    return sorted(map(path_name, fence.crossed(Repo.discover(project.root), base, "HEAD", must_not)))


@pytest.mark.parametrize(
    ("entry", "path"),
    [
        ("app/[id]/page.tsx", "app/[id]/page.tsx"),
        ("app/[id]/", "app/[id]/page.tsx"),
        ("*.{yml,yaml}", "deploy/app.yaml"),
        ("billing\\rates.py", "billing/rates.py"),
        ("Don\u2019t touch the billing/ folder", "billing/rates.py"),
        ("Anything under `billing/`.", "billing/rates.py"),
        ('"tax.py"', "tax.py"),
        ("Do not touch billing/ (another team) or tax.py (generated)", "tax.py"),
        ("{src,lib}/*.{yml,yaml}", "lib/a.yml"),
        ("app/[id]/*.{ts,tsx}", "app/[id]/page.tsx"),
        ("결제/", unicodedata.normalize("NFD", "결제/a.py")),
    ],
)
def test_an_entry_holds_however_it_is_written(project, entry, path):
    base = project.commit({})
    project.commit({path: "x\n", "cart.py": "x\n"})
    assert len(crossed(project, base, entry, "the prices in cart.py", "Anything outside cart.py")) == 1
    assert "cart.py" not in crossed(project, base, entry)


def test_renames_deletions_and_letter_case_cross_it(project):
    base = project.commit({"billing/a.py": "A = 1\n", "tax.py": "B = 2\n"})
    project.commit({"billing/a.py": None, "moved.py": "A = 1\n", "tax.py": None, "BILLING/b.py": "C = 3\n"})
    assert crossed(project, base, "billing/", "Tax.py") == ["BILLING/b.py", "billing/a.py", "tax.py"]


def test_a_link_in_a_folders_place_crosses_it(project):
    base = project.commit({})
    (project.root / "vendor").symlink_to("elsewhere")
    project.git("add", "vendor")
    project.commit({"build": "A script.\n"})
    assert crossed(project, base, "vendor/", "build/") == ["vendor"]
