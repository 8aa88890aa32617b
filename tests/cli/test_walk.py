import pytest

from reviewbot.cli.views import walk
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.findings import Finding
from reviewbot.git.repo import Repo
from tests.support.engine import BROKEN_CART, finding
from tests.support.project import REVIEWBOT
from tests.support.terminal import terminal

LINE = "    return total(prices) / len(prices)"
FIX = {"before": LINE, "after": f"{LINE} if prices else 0"}
MENU = "q quit"


@pytest.fixture
def reviewed(cart, engine):
    engine.finds(
        finding(title="First", recommendation_code=FIX, severity="critical", criterion="outage"),
        finding(
            title="Second \x1b]0;x\x07[red]",
            quote="print(prices)",
            problem="Logs prices.",
            category="security",
        ),
        finding(title="Third", quote="def average(prices):", problem="No type.", severity="minor"),
        finding(title="Fourth", quote="return sum(prices)", when="", problem="Taste.", severity="nit"),
    )
    assert cart.review().code == 1
    return cart


def answers(project, *options):
    return [line.split()[1] for line in project.run("walk", "--status", *options).out.splitlines()[:-1]]


def test_a_finding_can_be_dismissed_for_the_team(reviewed):
    with terminal(reviewed, REVIEWBOT, "walk", "--filter", "critical", columns=80) as screen:
        screen.wait_for("t dismiss for the team")
        screen.press("t")
        screen.wait_for("Why is it")
        screen.press("Carts are never empty", "Enter")
        screen.wait_for("exit=0")
    assert "Carts are never empty" in (reviewed.root / ".harness/review-backlog/backlog.json").read_text()


def test_each_answer_is_carried_out_saved_and_resumed(reviewed):
    with terminal(reviewed, REVIEWBOT, "walk") as screen:
        screen.wait_for(MENU)
        assert (
            "1 of 4" in screen.screen
            and "+ return total(prices) / len(prices) if prices else 0" in screen.screen
        )
        screen.press("w")
        screen.wait_for("a apply")
        screen.press("a")
        screen.wait_for(MENU, 2)
        assert "[red]" in screen.screen
        screen.press("p")
        screen.wait_for("Why is it")
        screen.press("Prices are public", "Enter")
        screen.wait_for(MENU, 3)
        screen.press("s")
        screen.wait_for(MENU, 4)
        screen.press("q")
        screen.wait_for("exit=0")
    assert (reviewed.root / "cart.py").read_text() == BROKEN_CART.replace(LINE, FIX["after"])
    assert answers(reviewed) == ["worked", "skipped", "open", "dismissed"]
    assert "Prices are public" in reviewed.run("dismiss", "--list").out

    reviewed.env["EDITOR"] = f"sh -c 'echo \"$1\" >{reviewed.folder}/edited' --"
    with terminal(reviewed, REVIEWBOT, "walk") as screen:
        screen.wait_for(MENU)
        assert "1 of 2" in screen.screen and "Fourth" in screen.screen
        screen.press("d")
        screen.wait_for(MENU, 2)
        screen.press("w")
        screen.wait_for("exit=0")
    assert (reviewed.folder / "edited").read_text() == f"{reviewed.root}/cart.py\n"
    assert [(item["title"], item["severity"]) for item in reviewed.run("backlog", "--json").json] == [
        ("Fourth", "nit")
    ]

    with terminal(reviewed, REVIEWBOT, "walk", "--include-deferred") as screen:
        screen.wait_for("1 of 1")
        screen.wait_for(MENU)
        screen.press("C-c")
        screen.wait_for("exit=130")
    reviewed.run("walk", "--reset")
    assert answers(reviewed) == ["open", "open", "open", "dismissed"]


def test_filters_narrow_the_findings_and_a_walk_needs_a_terminal(reviewed):
    assert len(answers(reviewed, "--filter", "critical,MAJOR")) == 2
    assert len(answers(reviewed, "--filter", "blocking", "--category", "security")) == 1
    result = reviewed.run("walk")
    assert result.code == 2 and "reviewbot dismiss" in result.err


def test_show_prints_this_branchs_review_and_writes_a_page(reviewed):
    assert "CR-001  First" in reviewed.run("show").out
    page = reviewed.run("show", "--html").out.strip()
    assert page.endswith("-review.html") and "First" in (reviewed.root / page).read_text()
    assert reviewed.git("status", "--porcelain") == "" and reviewed.run("show", "nothing-like-it").code == 2


@pytest.mark.parametrize("trouble", ["edited meanwhile", "UTF-16"])
def test_a_change_is_not_applied_where_it_would_damage_the_file(project, monkeypatch, trouble):
    path = project.root / "cart.py"
    path.write_bytes(BROKEN_CART.encode("utf-16-le" if trouble == "UTF-16" else "utf-8"))
    expected = path.read_bytes() if trouble == "UTF-16" else f"{BROKEN_CART}SAVED = 1\n".encode()
    monkeypatch.setattr(walk, "_key", lambda choices: path.write_bytes(expected) and "a")
    monkeypatch.setenv("VISUAL", "/o'neil/edit")
    with pytest.raises(ReviewbotError, match=r"meanwhile|the editor"):
        found = Finding(**finding(recommendation_code=FIX, anchored=True))
        walk.Walker(Repo.discover(project.root), None, None)._work(found)
    assert path.read_bytes() == expected
