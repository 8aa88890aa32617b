import re
import sys

from reviewbot.cli.main import COMMANDS
from tests.support.project import REVIEWBOT, ROOT


def test_doctor_says_what_would_be_used_and_how_to_fix_the_rest(project):
    result = project.run("doctor")
    assert result.code == 3 and re.search(r"claude +unusable", result.out) and "npm install" in result.out
    project.configure(engines={"mine": {"type": "command", "command": ["cat"]}})
    assert "--engine mine" in project.run("doctor", cwd=project.home).out
    chosen = project.run("doctor", "--engine", "mine", "--format", "json")
    assert chosen.code == 0 and chosen.json["roles"]["comparator"] == "mine"


def test_clean_removes_what_it_is_asked_to_and_no_more(cart, engine):
    cart.review()
    assert "1 snapshot" in cart.run("clean").out and cart.review().json["review_stats"]["calls"] == 0
    assert "0 reviews" in cart.run("clean", "--reviews", "1").out
    assert "2 reviews" in cart.run("clean", "--cache", "--reviews", "0").out
    assert cart.review().json["review_stats"]["calls"] == 2


def test_wrong_usage_exits_2_with_a_suggestion(project):
    result = project.run("dif")
    assert result.code == 2 and "did you mean 'diff'" in result.err
    assert project.run("diff", "--staged", "--all").code == 2
    assert project.call("sh", "-c", '"$0" dif <&- >&- 2>&-', REVIEWBOT).code == 2


def test_every_command_is_in_the_help_and_the_docs(project):
    listed, documented = project.run("--help").out, (ROOT / "docs/commands.md").read_text()
    for name in (name for names in COMMANDS.values() for name in names):
        assert f"\n  {name} " in listed and f"`reviewbot {name}" in documented


def test_ctrl_c_during_the_exit_changes_nothing(project):
    script = (
        "import atexit, signal; from reviewbot.cli.main import main;"
        " atexit.register(signal.raise_signal, signal.SIGINT); main()"
    )
    result = project.call(sys.executable, "-c", script, "--version")
    assert (result.code, result.err) == (0, "")
