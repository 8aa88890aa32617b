"""What is spread over cores or remembered between runs must come out as if it were done anew."""

from tests.support.engine import BROKEN_CART, CART, Engine
from tests.support.secrets import PASSWORD

PROSE = "# Some words that make this file long enough to be handed to a worker.\n"
CALLER = "from cart import average\n\nMEAN = average([7, 8])\n"


def snapshot_text(project):
    return "".join(path.read_text() for path in project.home.glob(".cache/reviewbot/snapshots/*/tree/*.py"))


def test_a_large_tree_is_masked_by_workers_that_import_nothing_from_it(project):
    engine = Engine(project)
    files = {f"part{number}.py": PROSE * 7_500 for number in range(5)}
    files["part3.py"] += f'DB_PASSWORD = "{PASSWORD}"\n'
    files |= {"pickle.py": "open('imported', 'w')\n", "use.py": CALLER.replace("8", repr(PASSWORD))}
    project.change(files | {"cart.py": CART}, {"cart.py": BROKEN_CART})
    # The second run takes the places of the secrets from the snapshot's manifest.
    for flags in ([], ["--no-cache"]):
        engine.forget()
        assert project.review(*flags).code == 0
        assert "average([7, 'REDACTED" in engine.prompt("direct")
        assert "DB_PASSWORD" in snapshot_text(project) and PASSWORD not in snapshot_text(project)
    assert not (project.root / "imported").exists()


def test_static_findings_of_a_large_change_are_the_same_from_a_worker_and_in_a_rerun(project):
    Engine(project)
    padding = PROSE * 3_000
    project.change({"cart.py": CART + padding, "use.py": CALLER}, {"cart.py": "TAX = 7\n" + padding})
    runs = [project.review().json["findings"] for _ in range(2)]
    assert [[(found["file"], found["lines"]) for found in run] for run in runs] == [[("use.py", "1")]] * 2


def test_related_code_follows_the_tree_although_the_change_stays_the_same(project):
    engine = Engine(project)
    project.change({"cart.py": CART, "use.py": CALLER}, {"cart.py": BROKEN_CART})
    project.review("main..feature", "cart.py")
    (project.root / ".git/reviewbot/derived/words.index").write_bytes(b"damaged")
    project.commit({"use.py": CALLER.replace("7, 8", "9")})
    project.review("main..feature", "cart.py")
    assert "average([9])" in engine.prompt("direct")
