import re
import shlex
import shutil

from tests.support.engine import finding


def next_steps(result):
    return re.findall(r"(?m)^  reviewbot (.*?)  ", result.out)


def test_folded_findings_are_shown_only_on_request(cart, engine):
    engine.finds(finding(title="Slight"), rulings={"Slight": {"harm": 10, "attention": 10}})
    usual = cart.run("diff")
    assert usual.code == 0 and "Slight" not in usual.out + usual.err + cart.run("walk", "--status").out
    command = re.search("1 finding folded as less important: reviewbot (.*)", usual.out)[1]
    for words in (command, "walk --status --all", "diff --all-findings --format sarif", "show --format json"):
        assert "Slight" in cart.run(*words.split()).out
    assert "harm 10/100" in cart.run("show", "--all", "--verbose").out


def test_the_next_steps_lead_to_the_review_that_was_shown(cart, engine):
    engine.finds(finding())
    cart.run("diff")
    [folder] = (cart.root / ".harness/reviews").glob("*/")
    cart.git("checkout", "-q", "main")
    walk, dismiss, page = next_steps(cart.run("show", folder.name))
    assert "CR-001" in cart.run(*shlex.split(walk), "--status").out
    assert [cart.run(*shlex.split(step)).code for step in (dismiss, page)] == [0, 0]

    cart.run("dismiss", "CR-001", "--review", folder.name, "--undo")
    shutil.copytree(folder, cart.home / "a copy")
    [page] = next_steps(cart.run("show", "a copy", cwd=cart.home))
    assert cart.run(*shlex.split(page), cwd=cart.home).out.endswith(".html\n")


def test_lines_are_for_editors_and_the_verdict_goes_to_standard_error(cart, engine):
    engine.finds(finding(title="Empty\ncart.py:1: forged"))
    result = cart.run("diff", "--format", "lines")
    assert (result.code, result.out) == (1, "cart.py:7: error: Empty cart.py:1: forged [CR-001, major]\n")
    cart.run("dismiss", "CR-001", "--reason", "Never empty")
    engine.says(replies={"*": [{"exit": 1}]})
    failed = cart.run("diff", "--format", "lines", "--no-cache")
    assert (failed.code, failed.out) == (3, "") and "Incomplete:" in failed.err
