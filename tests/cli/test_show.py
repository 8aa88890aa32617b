import re
import shlex
import shutil

from tests.support.engine import finding


def next_steps(result):
    return re.findall(r"(?m)^  reviewbot (.*?)  ", result.out)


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
