import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbot.core.change import Edit, FileChange, SourceFile
from reviewbot.core.findings import Finding
from reviewbot.review.locate.anchor import Locator
from reviewbot.review.locate.evidence import evidence
from reviewbot.review.locate.quotes import QuoteFinder

OLD = """\
def delete(user, item):
    if not user.is_admin:
        raise Forbidden()
    item.remove()
    return None


def rename(user, item):
    if not user.is_admin:
        raise Forbidden()
    return None
"""
NEW = '''\
def delete(user, item):
    """Callers have checked the user."""
    item.remove()  # safe: admins only
    return None


def rename(user, item):
    if not user.is_admin:
        raise Forbidden()
    return None
'''
OTHERS = {"README.md": "Only admins reach delete.\n", "q.sql": "-- admins only\nGRANT DELETE TO admin;\n"}
OTHERS |= {"empty.py": "", "requirements.txt": "requests==2\n", "notes.txt": "requests==2\n"}
OTHERS |= {"docs/requirements/login.txt": "requests==2\n"}


class Codebase:
    text = OTHERS.get


@pytest.fixture
def locator():
    change = FileChange(
        "app/items.py",
        "app/old.py",
        "renamed",
        "100644",
        "100644",
        "a",
        "b",
        (Edit(range(2, 5), range(2, 4)),),
    )
    return Locator({change.path: SourceFile(change, OLD, NEW)}, Codebase(), {change.path, *OTHERS})


def anchored(locator, **claim):
    base = {"title": "t", "severity": "major", "file": "app/items.py", "problem": "p"}
    found = locator.anchor(Finding(**base | claim))
    return (found.side, found.lines, found.symbol) if found.anchored else None


@pytest.mark.parametrize(
    ("claim", "place"),
    [
        ({"quote": "item.remove()  # safe", "lines": "7"}, ("new", "3", "delete")),
        ({"quote": "return None", "lines": "9"}, ("new", "10", "rename")),
        ({"quote": "return None", "lines": "9", "symbol": "delete()"}, ("new", "4", "delete")),
        ({"quote": "if not user.is_admin: raise Forbidden()", "lines": "2-3"}, ("old", "2-3", "delete")),
        (
            {"quote": "8 |     if not user.is_admin:\n9 |         raise Forbidden()", "lines": "8"},
            ("new", "8-9", "rename"),
        ),
        ({"quote": "def rename(user, item):\n    ...\n    return None"}, ("new", "7-10", "rename")),
        ({"quote": "def rename", "file": "/cache/tree/app/items.py"}, ("new", "7", "rename")),
        ({"quote": "def rename", "file": "b/app/old.py"}, ("new", "7", "rename")),
        ({"quote": "def rename", "file": "items.py"}, ("new", "7", "rename")),
        ({"quote": "def rename", "file": "`items.py:7`"}, ("new", "7", "rename")),
        ({"quote": "```python\ndef ren\n```"}, ("new", "7", "rename")),
        ({"file": "empty.py", "lines": "0-1"}, None),
        ({"lines": "L3-L4"}, ("new", "3-4", "delete")),
        ({"quote": "GRANT DELETE", "file": "q.sql"}, ("new", "2", None)),
        ({"quote": "item.destroy(force=True)", "lines": "3"}, None),
        ({"quote": "item.remove()", "file": "app/ghost.py"}, None),
        ({"lines": "400"}, None),
    ],
)
def test_a_finding_is_placed_by_its_quote(locator, claim, place):
    assert anchored(locator, **claim) == place


@pytest.mark.parametrize(
    ("file", "quote", "counts"),
    [
        ("app/items.py", "if not user.is_admin:", True),
        ("app/items.py", "item.remove()  # safe: admins only", True),
        ("q.sql", "GRANT DELETE TO admin", True),
        ("app/items.py", "# safe: admins only", False),
        ("app/items.py", "safe: admins only", False),
        ("app/items.py", "Callers have checked the user.", False),
        ("q.sql", "-- admins only", False),
        ("requirements.txt", "requests==2", True),
        ("docs/requirements/login.txt", "requests==2", False),
        ("notes.txt", "requests==2", False),
        ("README.md", "Only admins reach delete.", False),
        ("app/items.py", "require_admin(user)", False),
        ("app/items.py", "):", False),
        ("app/items.py", None, False),
    ],
)
def test_only_real_code_is_evidence(locator, file, quote, counts):
    assert bool(evidence(locator, file, quote, "app/items.py")) == counts


@given(st.lists(st.text("ab (\t\x0c\u2028한", max_size=6), min_size=1, max_size=12), st.data())
def test_any_run_of_lines_is_found_again_however_it_is_indented(lines, data):
    lines = [f"<{number}>{line}" for number, line in enumerate(lines)]
    first = data.draw(st.integers(0, len(lines) - 1))
    last = data.draw(st.integers(first, len(lines) - 1))
    quote = "\n".join(f"  {line}" for line in lines[first : last + 1])
    assert QuoteFinder("\n".join(lines)).exactly(quote) == [range(first + 1, last + 2)]


def test_a_finding_whose_line_numbers_fall_on_blank_lines_is_not_lost(locator):
    claim = Finding(title="t", severity="major", file="app/items.py", problem="p", lines="5-6")
    followed = locator.follow(locator.anchor(claim))
    assert (followed.anchored, followed.lines) == (True, "5-6")


def one_line_changed(path, old, new, *others):
    change = FileChange(
        path, path, "modified", "100644", "100644", "a", "b", (Edit(range(1, 2), range(1, 2)),)
    )
    return Locator({path: SourceFile(change, old, new)}, Codebase(), {path, *others})


def test_a_shortened_path_is_the_changed_file_that_it_ends():
    locator = one_line_changed("src/app/utils.py", "a\n", "b\n", "utils.py")
    assert [locator.resolve(path) for path in ("app/utils.py", "utils.py")] == [
        "src/app/utils.py",
        "utils.py",
    ]


@pytest.mark.parametrize(("old", "existed"), [("    item.remove()\n", True), ("# item.remove()\n", False)])
def test_a_line_that_was_only_part_of_another_is_new_code(old, existed):
    locator = one_line_changed("a.py", old, "item.remove()\n")
    claim = Finding(title="t", severity="major", file="a.py", problem="p", lines="1")
    assert locator.existed_at_base(locator.anchor(claim)) == existed


def test_a_moved_line_is_old_code_even_where_its_quote_was_cut():
    line = f"x = {list(range(3000))}\n"
    locator = one_line_changed("a.py", f"    {line}", line)
    claim = Finding(title="t", severity="major", file="a.py", problem="p", lines="1")
    assert locator.existed_at_base(locator.anchor(claim))


def test_a_wrong_first_line_may_stand_elsewhere():
    code = "first = load(path)\nsecond = parse(first)\n"
    assert QuoteFinder(f"{code}return None\n").roughly(f"return None\n{code}") == [range(1, 3)]
