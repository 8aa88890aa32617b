"""A repository whose `main...feature` holds 39 changes that trip up diff parsers.

The expectations are written out, not read back from git. Only LF ends a line.
"""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

FILE, EXECUTABLE, SYMLINK, SUBMODULE = "100644", "100755", "120000", "160000"
MAIN_ONLY = "only_on_main.txt"


@dataclass(frozen=True)
class Change:
    """One changed path. `old` or `new` is None where the file is absent."""

    case: str
    path: str
    old: bytes | None
    new: bytes | None
    added: tuple[int, ...] = ()
    old_path: str | None = None
    old_mode: str = FILE
    new_mode: str = FILE
    binary: bool = False

    @property
    def status(self) -> str:
        if self.old is None:
            return "added"
        if self.new is None:
            return "deleted"
        if self.old_path:
            return "renamed"
        if self.old_mode[:2] != self.new_mode[:2]:
            return "type_changed"
        return "modified"

    def expected(self) -> dict[str, object]:
        return {
            "case": self.case,
            "path": self.path,
            "old_path": self.old_path,
            "status": self.status,
            "old_mode": None if self.old is None else self.old_mode,
            "new_mode": None if self.new is None else self.new_mode,
            "binary": self.binary,
            "added_lines": list(self.added),
        }


def lines(tag: str, count: int, edited: tuple[int, ...] = ()) -> bytes:
    """Distinct lines, so that every diff algorithm gives the same answer."""
    return "".join(f"{tag} {'edited' if n in edited else 'line'} {n}\n" for n in range(1, count + 1)).encode()


def edit(case: str, path: str, old_path: str | None = None) -> Change:
    """A ten-line file whose fifth line changes."""
    return Change(case, path, lines(case, 10), lines(case, 10, (5,)), (5,), old_path)


def odd_line(case: str, line: bytes) -> Change:
    """Add an awkward line, then a plain one that shows any miscounting."""
    return Change(case, f"{case}.txt", b"first\nlast\n", b"first\n" + line + b"\nplain\nlast\n", (2, 3))


CHANGES = [
    # Paths
    edit("plain", "src/plain.py"),
    edit("space_path", "my dir/my file.py"),
    edit("korean_path", "문서/한글.py"),
    edit("quote_path", 'say"hi".py'),
    edit("backslash_path", "back\\slash.py"),
    edit("tab_path", "tab\there.py"),
    edit("newline_path", "new\nline.py"),
    edit("glob_path", "pages/[id].py"),
    edit("dash_path", "-rf.py"),
    edit("directory_named_a", "a/inner.py"),
    edit("path_containing_b_prefix", "plan b/notes.py"),
    Change("new_korean_space_path", "새 파일.py", None, b"fresh = 1\n", (1,)),
    # Kinds of change
    Change("pure_rename", "moved.py", lines("pure", 10), lines("pure", 10), old_path="unmoved.py"),
    edit("rename_with_edit", "after.py", old_path="before.py"),
    edit("rename_to_korean", "새 이름.py", old_path="old name.py"),
    Change("deleted", "deleted.py", lines("gone", 3), None),
    Change("mode_only", "run.sh", b"echo hi\n", b"echo hi\n", new_mode=EXECUTABLE),
    Change("empty_new_file", "pkg/__init__.py", None, b""),
    Change("emptied", "emptied.txt", b"was here\n", b""),
    Change("filled", "filled.txt", b"", b"now here\n", (1,)),
    Change("binary", "image.bin", b"\0\1old", b"\0\2new", binary=True),
    Change("submodule", "vendor/lib", b"1" * 40, b"2" * 40, (1,), old_mode=SUBMODULE, new_mode=SUBMODULE),
    Change("symlink", "link", None, b"src/plain.py", (1,), new_mode=SYMLINK),
    Change("type_change", "became_link", b"regular\n", b"run.sh", (1,), new_mode=SYMLINK),
    # Content
    Change("no_newline_at_eof", "no_eol.txt", b"one\ntwo", b"one\ntwo\nthree", (2, 3)),
    Change("crlf", "crlf.txt", b"one\r\n\r\ntwo\r\n", b"one\r\n\r\nnew\r\ntwo\r\n", (3,)),
    odd_line("lone_cr", b"left\rright"),
    odd_line("lone_cr_then_plus", b"left\r+right"),
    odd_line("form_feed", b"left\x0cright"),
    odd_line("u2028", "left\u2028right".encode()),
    odd_line("latin1", b"caf\xe9"),
    odd_line("diff_inside_file", b"diff --git a/fake b/fake"),
    Change("header_lookalikes", "query.sql", b"top\n-- a/old\nend\n", b"top\n++ b/new\nend\n", (2,)),
    Change("blank_context", "blank.txt", b"one\n\ntwo\n\n", b"one\n\nnew\ntwo\n\n", (3,)),
    Change("two_hunks", "hunks.txt", lines("hunk", 30), lines("hunk", 30, (5, 15)), (5, 15)),
    Change("trailing_space_last", "힣_sorts_last.txt", b"kept\n", b"kept\nspaces  \n", (2,)),
    # Attributes: the branch hides its own change, and names a diff driver.
    Change("attributes", ".gitattributes", None, b"hidden.py -diff\n*.conv diff=conv\n", (1, 2)),
    edit("hidden_by_attribute", "hidden.py"),
    edit("textconv_driver", "data.conv"),
]


def data(payload: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(payload), payload)


def put(path: str, mode: str, content: bytes) -> bytes:
    """A `git fast-import` command that writes one path."""
    quoted = b'"%s"' % b"".join(b"\\%03o" % byte for byte in path.encode())
    if mode == SUBMODULE:
        return b"M %s %s %s\n" % (mode.encode(), content, quoted)
    return b"M %s inline %s\n" % (mode.encode(), quoted) + data(content)


def commit(branch: str, message: str, files: list[bytes], parent: str | None = None) -> bytes:
    """A commit holding exactly `files`. The date is fixed, so its id is too."""
    head = f"commit refs/heads/{branch}\ncommitter Test <test@example.com> 1700000000 +0000\n"
    start = f"from refs/heads/{parent}\n" if parent else ""
    return head.encode() + data(message.encode()) + f"{start}deleteall\n".encode() + b"".join(files)


def build(directory: Path) -> dict[str, object]:
    """Create the repository and return the expected result."""
    # Ignore the user's configuration, and GIT_DIR when run from a hook.
    env = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    env.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")

    def git(*args: str, stdin: bytes = b"") -> str:
        done = subprocess.run(
            ["git", *args], cwd=directory, env=env, input=stdin, stdout=subprocess.PIPE, check=True
        )
        return done.stdout.decode().strip()

    old = [put(c.old_path or c.path, c.old_mode, c.old) for c in CHANGES if c.old is not None]
    new = [put(c.path, c.new_mode, c.new) for c in CHANGES if c.new is not None]
    stream = (
        commit("main", "Base", old)
        + commit("feature", "Awkward changes", new, parent="main")
        + commit("main", "Main moves on", [*old, put(MAIN_ONLY, FILE, b"later work\n")])
    )
    directory.mkdir(parents=True, exist_ok=True)
    git("init", "--quiet", "--initial-branch=feature")
    git("fast-import", "--quiet", stdin=stream)
    git("reset", "--quiet", "--hard")
    return {
        "main": git("rev-parse", "main"),
        "feature": git("rev-parse", "feature"),
        "merge_base": git("merge-base", "main", "feature"),
        "must_not_appear": [MAIN_ONLY],
        "files": [c.expected() for c in sorted(CHANGES, key=lambda c: c.path)],
    }
