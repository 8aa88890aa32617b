import pytest

from reviewbot.core.errors import ReviewbotError
from reviewbot.evaluation.cases import Commits, EvalCase
from reviewbot.evaluation.history import from_history
from reviewbot.evaluation.stage import staged
from reviewbot.git.repo import Repo
from reviewbot.workspace.project import Project
from tests.support.engine import finding
from tests.support.secrets import KEY_LINES, PRIVATE_KEY

TOTAL = "def total(prices):\n    return sum(prices)\n"
AVERAGE = "\n\ndef average(prices):\n    return total(prices) / len(prices)\n"
MENDED = AVERAGE.replace("len(prices)", "max(1, len(prices))")
TOKEN = "ghp_" + "Zx8Qw3Er7Ty1Ui5Op9As2Df6Gh0Jk4Lm8Nb3"


def test_a_fix_leads_to_the_commit_that_wrote_its_lines(project, scanner):
    project.commit({"cart.py": TOTAL})
    culprit = project.commit({"cart.py": TOTAL + AVERAGE, "tests/test_a.py": "a = 1\n", "a.md": "a\n"})
    moved = "import os\n" + (TOTAL + AVERAGE).replace("    ", "\t")
    project.commit({"cart.py": None, "shop/cärt.py": moved.replace("\t", "    ")}, "Move the cart")
    project.commit({"shop/cärt.py": moved}, "Use tabs")
    project.commit({"shop/cärt.py": moved.replace("len(prices)", "max(1, len(prices))")}, "Fix empty carts")
    project.commit({"tests/test_a.py": "a = 2\n", "a.md": "b\n"}, "Fix the numbers")
    project.commit({"names.py": "name = 'Jhon'\n"})
    project.commit({"names.py": "name = 'John'\n"}, "Fix a typo")
    project.commit({f"part{n}.py": "size = 1\n" for n in range(21)})
    project.commit({"part0.py": "size = 2\n"}, "Fix the size")

    suite = from_history(Project.open(Repo.discover(project.root), {}, scanner=scanner), 5)

    [case] = suite.cases
    [label] = case.labels
    assert (case.source.head, label.place) == (culprit, "cart.py:6")
    assert "Fix empty carts" in label.text and "max(1, len(prices))" in label.text
    assert "lower bound" in suite.notes[0] and suite.notes[-1] == "The history gave only 1 case."


def test_a_label_holds_no_piece_of_a_secret(project, scanner):
    project.commit({"cart.py": TOTAL})
    project.commit({"key.py": f'KEY = """{PRIVATE_KEY}"""\n'})
    project.commit({"key.py": f'KEY = """{PRIVATE_KEY}"""\n'.replace("7Rz1", "8Rz1")}, "Fix the key")
    [case] = from_history(Project.open(Repo.discover(project.root), {}, scanner=scanner), 5).cases
    assert KEY_LINES[1][4:] not in case.labels[0].text


def test_a_history_without_fixes_is_refused(project, scanner):
    with pytest.raises(ReviewbotError, match="no fix in 0 commits"):
        from_history(Project.open(Repo.discover(project.root), {}, scanner=scanner), 5)


def test_reviewers_see_nothing_of_the_future(project, engine):
    project.commit({"cart.py": TOTAL, "AGENTS.md": "The guide of the time."})
    project.commit({"cart.py": TOTAL + AVERAGE})
    project.commit({"cart.py": TOTAL + MENDED}, f"Fix HINDSIGHT\n\nFound with {TOKEN}")
    later = {"AGENTS.md": "HINDSIGHT", ".harness/rules/lenses/direct.md": "HINDSIGHT"}
    project.commit(later | {"caller.py": "average([])  # HINDSIGHT\n"})
    # This engine records all that an agent could read or ask git for.
    seen = project.folder / "seen"
    look = f"(cat; grep -r . .; git log --all) >> {seen}; echo '{{\"findings\": []}}'"
    project.configure(engines={"curious": {"type": "command", "command": ["sh", "-c", look]}})
    command = ("eval", "--from-history", "1", "--judge", "location", "--format", "json")

    result = project.run(*command, "--engine", "curious")

    assert result.code == 0 and "HINDSIGHT" in result.out and TOKEN not in result.out
    past = seen.read_text()
    assert "The guide of the time." in past and "./cart.py:def average" in past
    assert "HINDSIGHT" not in past and "max(1" not in past

    engine.finds(finding(when="def average"))
    result = project.run(*command, "--current-settings", "--no-baseline")

    assert engine.prompt("direct").count("HINDSIGHT") == 1
    assert result.json["scores"]["reviewbot"]["figures"]["recall"]["value"] == 1


def test_a_staged_case_has_its_earlier_history_and_no_later_one(project, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(project.home))
    commits = [project.commit({"cart.py": f"size = {n}\n"}) for n in range(5)]
    project.git("clone", "-q", "--depth=4", f"file://{project.root}", project.folder / "shallow")
    case = EvalCase("a", Commits("shop", commits[2], commits[3]), ())

    with staged(case, Repo.discover(project.folder / "shallow")) as (repo, target):
        assert repo.text("rev-list", "--all").split() == [target.head, commits[2], commits[1]]
