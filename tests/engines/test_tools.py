import asyncio
import os

import pytest

from reviewbot.engines import tools


@pytest.fixture
def use(machine):
    machine.write("snapshot/shop/cart.py", "import os\ndef total():\n    return 1\n")
    machine.write("snapshot/README.md", "The total.\n")
    machine.write("outside/secret.txt", "PRIVATE total\n")
    (machine.workdir / "file-link").symlink_to(machine.folder / "outside/secret.txt")
    (machine.workdir / "folder-link").symlink_to(machine.folder / "outside")
    return lambda name, write=False, **arguments: asyncio.run(
        tools.use(machine.workdir, name, arguments, write=write)
    )


def test_files_can_be_read_searched_and_listed(machine, use):
    assert use("read_file", path="shop/cart.py", start_line="2", end_line=2) == "2\tdef total():"
    assert use("read_file", path=str(machine.workdir / "README.md")) == "1\tThe total."
    assert use("search", pattern="total") == "README.md:1: The total.\nshop/cart.py:2: def total():"
    assert use("search", pattern=r"(?i)^DEF \w+", glob="**/*.py") == "shop/cart.py:2: def total():"
    assert use("search", pattern="import", path="README.md") == "No matches."
    assert use("list_files", path="shop") == "cart.py"


@pytest.mark.parametrize(
    "name", ["read_file", "search", "list_files", "write_file", "edit_file", "delete_file"]
)
@pytest.mark.parametrize(
    "path",
    ["..", "../outside/secret.txt", "{}/outside/secret.txt", "file-link", "folder-link", "folder-link/.."],
)
def test_nothing_outside_is_seen_or_changed(machine, use, name, path):
    texts = dict.fromkeys(["pattern", "content", "old_text"], "PRIVATE") | {"new_text": ""}
    assert "is outside the repository" in use(name, write=True, path=path.format(machine.folder), **texts)
    assert (machine.folder / "outside/secret.txt").read_text() == "PRIVATE total\n"


def test_a_writer_can_write_edit_and_delete(machine, use):
    legacy = machine.write("snapshot/old.txt", b"caf\xe9\r\none\r\ntwo\r\n")
    (machine.workdir / "link").symlink_to("old.txt")
    assert use("write_file", write=True, path="new/a.py", content="é\n") == "Done."
    assert use("edit_file", write=True, path="old.txt", old_text="one\ntwo", new_text="1\n2") == "Done."
    assert use("delete_file", write=True, path="link") == "Done."
    for name, arguments in [
        ("edit_file", {"path": "old.txt", "old_text": "\n", "new_text": ""}),
        ("edit_file", {"path": "old.txt", "old_text": "1", "new_text": "é"}),
        ("write_file", {"path": "old.txt"}),
        ("write_file", {"path": ".GIT/hooks/pre-commit", "content": ""}),
        ("write_file", {"path": "folder-link/new.txt", "content": ""}),
        ("delete_file", {"path": "shop"}),
    ]:
        assert use(name, write=True, **arguments).startswith("Error: ")
    assert legacy.read_bytes() == b"caf\xe9\r\n1\r\n2\r\n" and not (machine.workdir / "link").exists()
    assert (machine.workdir / "new/a.py").read_text() == "é\n"


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("write_file", {"path": "README.md", "content": ""}),
        *(("read_file", {"path": path}) for path in ("gone", "shop", "a\0b", "\ud800", "x" * 5000, 7)),
        *(("read_file", {"path": path}) for path in ("binary", "huge", "fifo", "loop")),
        *(("search", {"pattern": pattern}) for pattern in ("(", "(?=a)", "(a{999}){999}", "", None)),
    ],
)
def test_a_bad_call_is_explained_to_the_model(machine, use, name, arguments):
    machine.write("snapshot/binary", b"\0\1")
    machine.write("snapshot/huge", b"x" * (tools.MAX_FILE + 1))
    os.mkfifo(machine.workdir / "fifo")
    (machine.workdir / "loop").symlink_to("loop")
    assert use(name, **arguments).startswith("Error: ")


def test_results_are_bounded_and_say_so(machine, use):
    machine.write("snapshot/long.txt", "y" * 100_000 + "\nline" * 50_000)
    text = use("read_file", path="long.txt")
    assert len(text) < tools.MAX_RESULT + 100 and "[line cut]" in text and "start_line" in text
    assert len(use("search", pattern="line").splitlines()) == tools.MAX_MATCHES + 1


def test_a_pattern_that_would_backtrack_for_ever_ends(machine, use):
    machine.write("snapshot/a.txt", "a" * 1000 + "!")
    assert use("search", pattern="^(a+)+$") == "No matches."


def test_a_search_that_takes_too_long_stops(use, monkeypatch):
    monkeypatch.setattr(tools, "SEARCH_SECONDS", -1)
    assert "stopped early" in use("search", pattern="nothing")


def test_another_encoding_is_readable(machine, use):
    machine.write("snapshot/pay.py", "# 결제\r\n".encode("utf-16"))
    assert use("search", pattern="결제$") == "pay.py:1: # 결제"


def test_all_of_a_long_line_is_searched(machine, use):
    machine.write("snapshot/data.json", " " * tools.MAX_LINE + "needle")
    assert use("search", pattern="needle").startswith("data.json:1:")
