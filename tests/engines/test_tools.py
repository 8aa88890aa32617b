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
    return lambda name, **arguments: asyncio.run(tools.use(machine.workdir, name, arguments))


def test_read_search_and_list(machine, use):
    assert use("read_file", path="shop/cart.py", start_line="2", end_line=2) == "2\tdef total():"
    assert use("read_file", path=str(machine.workdir / "README.md")) == "1\tThe total."
    assert use("search", pattern="total") == "README.md:1: The total.\nshop/cart.py:2: def total():"
    assert use("search", pattern=r"(?i)^DEF \w+", glob="**/*.py") == "shop/cart.py:2: def total():"
    assert use("search", pattern="import", path="README.md") == "No matches."
    assert use("list_files", path="shop") == "cart.py"


@pytest.mark.parametrize("name", ["read_file", "search", "list_files"])
@pytest.mark.parametrize(
    "path",
    ["..", "../outside/secret.txt", "{}/outside/secret.txt", "file-link", "folder-link", "folder-link/.."],
)
def test_nothing_outside_is_seen(machine, use, name, path):
    assert "is outside the repository" in use(name, path=path.format(machine.folder), pattern="PRIVATE")


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("write_file", {"path": "README.md"}),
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
