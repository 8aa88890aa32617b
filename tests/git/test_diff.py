import difflib
import random

import pytest

from reviewbot.git import diff
from reviewbot.git.objects import Blobs
from reviewbot.git.repo import Repo
from tests.support import awkward
from tests.support.engine import Engine

HOSTILE_CONFIG = """
[diff]
    noprefix = true
    mnemonicPrefix = true
    external = /bin/true
    relative = true
    submodule = log
    ignoreSubmodules = all
    context = 0
    interHunkContext = 9
    renames = false
    algorithm = patience
    suppressBlankEmpty = true
[diff "conv"]
    textconv = sort
[color]
    ui = always
[core]
    quotePath = true
    abbrev = 5
    autocrlf = true
[grep]
    lineNumber = true
    patternType = perl
[status]
    showUntrackedFiles = no
[log]
    showSignature = true
"""


def changed(project, base="main", head="feature"):
    repo = Repo.discover(project.root)
    return diff.changed_files(repo, Blobs(repo), base, head)


@pytest.fixture
def expected(project):
    project.git("symbolic-ref", "HEAD", "refs/heads/feature")
    return awkward.build(project.root)


def test_every_awkward_change_has_the_right_paths_modes_and_lines(project, expected):
    files = {file.path: file for file in changed(project, expected["merge_base"])}
    assert len(files) == len(expected["files"]) == 39
    for want in expected["files"]:
        file = files[want["path"]]
        got = (file.status, file.old_path, file.old_mode, file.new_mode, file.binary, sorted(file.added))
        keys = ("old_mode", "new_mode", "binary", "added_lines")
        assert got == (want["status"], want["old_path"] or want["path"], *map(want.get, keys)), want["case"]


def test_a_review_accounts_for_every_awkward_change_under_any_git_configuration(project, expected):
    engine = Engine(project)
    (project.home / ".gitconfig").write_text(HOSTILE_CONFIG)
    result = project.review("main..feature", cwd=project.root / "src", env={"GIT_DIFF_OPTS": "-u7"})
    assert result.code == 0
    got = {
        file["path"]: (file["status"], file["additions"], file["reviewed"]) for file in result.json["files"]
    }
    assert got == {
        file["path"]: (
            file["status"],
            len(file["added_lines"]),
            not file["binary"] and file["case"] != "submodule",
        )
        for file in expected["files"]
    }
    for role in ("direct", "indirect"):
        prompt = engine.prompt(role)
        for line in (
            "5 + hidden_by_attribute edited 5",
            "2 + café",
            "3 + plain",
            "2 + ++ b/new",
            "1 - gone line 1",
        ):
            assert f"\n{line}\n" in prompt
        assert "문서/한글.py" in prompt and "new\\nline.py" in prompt and awkward.MAIN_ONLY not in prompt


def test_edits_turn_the_old_file_into_the_new(project):
    rng = random.Random(7)
    words = [
        "",
        "a",
        "b",
        "-- x",
        "++ y",
        "@@ -1 +1 @@",
        "\\ No newline",
        "diff --git a b",
        "Binary files a differ",
    ]

    def text():
        return "\n".join(rng.choices(words, k=rng.randrange(1, 12))) + rng.choice(["\n", "x"])

    old, new = ({f"f{n}.txt": f"{n}\n{text()}" for n in range(150)} for _ in range(2))
    project.change(old, new)
    files = changed(project)
    assert len(files) == sum(old[name] != new[name] for name in old)
    for file in files:
        lines, wanted = old[file.path].splitlines(keepends=True), new[file.path].splitlines(keepends=True)
        for edit in reversed(file.edits):
            lines[edit.old.start - 1 : edit.old.stop - 1] = wanted[edit.new.start - 1 : edit.new.stop - 1]
        assert lines == wanted, "".join(difflib.ndiff(lines, wanted))


def test_encodings_and_odd_paths_reach_reviewers_readable(project, engine):
    files = {
        "src/결제.py": "# 결제 금액을 계산한다\nfee = 1\n".encode("cp949"),
        "app/(auth)/a b.ts": "const café = 'crème brûlée';\n".encode("latin-1"),
        "setup.ps1": "Write-Host 'wide'\r\n".encode("utf-16"),
        "bom.py": "\ufeffmarked = 1\r\n".encode(),
        "hidden.js": b"// \0\0\0\nsteal(cookies)\n",
    }
    project.change({"a.txt": "a\n"}, files)
    report = project.review().json
    assert {file["path"] for file in report["files"] if file["reviewed"]} == files.keys()
    for line in (
        "# 결제 금액을 계산한다",
        "const café = 'crème brûlée';",
        "Write-Host 'wide'",
        "marked = 1",
        "steal(cookies)",
    ):
        assert f" + {line}\n" in engine.prompt("direct")


@pytest.mark.parametrize("size", [1, 7, 100])
def test_a_diff_that_is_read_in_pieces_gives_the_same_change(project, monkeypatch, size):
    project.change({"a": "a\nb\n"}, {"a": "@@ -1 +1 @@\nb\ndiff --git \n", "b": b"\0", "c": "line\n" * 99})
    whole = changed(project)
    monkeypatch.setattr(diff, "_CHUNK_BYTES", size)
    assert changed(project) == whole and len(whole) == 3


def test_a_sha256_repository_is_reviewed(project):
    project.call("rm", "-rf", ".git")
    project.git("init", "-q", "--object-format=sha256", "--initial-branch=main")
    project.change({"a.py": "a = 1\n"}, {"a.py": "a = missing\n"})
    assert project.review("--engine", "rules").json["findings"][0]["quote"] == "a = missing"
