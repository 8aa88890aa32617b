"""A file counts as reviewed only if its real content reached a reviewer, or the report says what did not."""

import json
import shutil

import pytest

from tests.support.engine import BROKEN_CART, CART, finding
from tests.support.secrets import GITHUB

needs_lfs = pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
MIGRATION = "".join(f"SELECT {number};\n" for number in range(20))


def files(result):
    return {file["path"]: (file["reviewed"], file["reason"]) for file in result.json["files"]}


def settings(count, flipped=()):
    return ", ".join(f'"flag_{number}": {str(number in flipped).lower()}' for number in range(count))


@pytest.mark.parametrize(("count", "whole"), [(200, True), (1_000, True), (30_000, False)])
def test_a_flag_far_along_a_line_of_code_is_sent_and_blocks(project, engine, count, whole):
    place = count * 3 // 4
    project.change(*({"app.js": f"init({{{settings(count, flipped)}}});\n"} for flipped in ((), [place])))
    quote = f'"flag_{place}": true'
    engine.finds(finding(file="app.js", quote=quote, lines="1"))
    result = project.review()
    [found] = result.json["findings"]
    assert result.code == 1 and quote in found["quote"] and quote in found["snippet"]["lines"][0]
    assert (files(result)["app.js"] == (True, None)) == whole
    assert f'flag_{place}": false' in engine.prompt("comparator")
    assert project.review().json["findings"][0]["fingerprint"] == found["fingerprint"]


def test_a_new_line_of_code_is_sent_whole_over_several_parts(project, engine):
    project.change({"a": "a"}, {"app.js": f"init({{{settings(9_000)}}});\n"})
    assert files(project.review()) == {"app.js": (True, None)}
    prompt = engine.prompt("direct")
    assert "part 3 of 3" in prompt and all(
        f'"flag_{number}": false' in prompt for number in range(0, 9_000, 7)
    )


@pytest.mark.parametrize("name", ["flags.json", "flags.csv"])
def test_cut_data_shows_each_edited_stretch_and_is_listed_as_partly_read(project, engine, name):
    edits = (700, 9_000, 19_999)
    project.change(*({name: f"{{{settings(20_000, flipped)}}}\n"} for flipped in ((), edits)))
    result, prompt = project.review(), engine.prompt("direct")
    assert result.code == 0 and files(result)[name][0] and "2 long lines cut" in files(result)[name][1]
    assert all(f'"flag_{number}": true' in prompt for number in edits) and len(prompt) < 30_000


def test_cr_line_ends_give_the_same_review_as_lf_on_the_line_that_git_counts(project, engine):
    filler = "".join(f"value_{number} = {number}\n" for number in range(400))
    before, after = filler + CART, f"{filler}{BROKEN_CART}print(missing)\n"
    project.change(
        {"cart.py": before, "old.py": before.replace("\n", "\r")},
        {"cart.py": after, "old.py": after.replace("\n", "\r")},
    )
    engine.finds(finding(), finding(file="old.py"))
    result = project.review()
    found = {
        name: [finding for finding in result.json["findings"] if finding["file"] == name]
        for name in ("cart.py", "old.py")
    }
    told = [sorted((one["quote"], one["symbol"], one["blocking"]) for one in own) for own in found.values()]
    assert result.code == 1 and told[0] == told[1] and len(told[0]) == 2
    assert {finding["lines"] for finding in found["old.py"]} == {"1"}
    assert files(result)["old.py"] == (True, None) and "value_7 = 7" not in engine.prompt("direct")


def test_a_change_of_line_ends_to_cr_is_named(project, engine):
    project.change({"cart.py": CART}, {"cart.py": CART.replace("\n", "\r")})
    assert "line ends changed" in files(project.review())["cart.py"][1]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
def test_ascii_appended_to_wide_text_is_sent(project, engine, encoding):
    wide = "\ufeffWrite-Host 'hello'\r\n".encode(encoding)
    tails = {f"run{length}.ps1": "Remove-Item -Recurse /" + " " * length + "\n" for length in range(4)}
    project.change(dict.fromkeys(tails, wide), {name: wide + tail.encode() for name, tail in tails.items()})
    assert project.review().code == 0
    assert engine.prompt("direct").count("2 + Remove-Item -Recurse /") == 4


def test_a_declared_encoding_that_hides_code_makes_the_review_incomplete(project, engine):
    hidden = "# coding: utf-7\n# note +AAo-print(1)\n"
    project.change(
        {"a": "a"}, {"hidden.py": hidden, "plain.py": "# coding: latin-1\nname = 'é'\n".encode("latin-1")}
    )
    result = project.review()
    assert result.code == 3 and "utf-7" in files(result)["hidden.py"][1] and files(result)["plain.py"][0]


def test_code_does_not_pass_for_binary(project, engine):
    program = b"// \0\nsteal(cookies) /* and send them on */\n"
    code = {"hook": program, "logo.png": program, "build.cmake": b"# \0\1\2\3\4\5\6\nsteal(cookies)\n"}
    project.change({"a": "a"}, code | {"icon.png": b"\x89PNG\0\0\1", "blob.dat": bytes(range(256))})
    assert {path for path, (reviewed, _) in files(project.review()).items() if reviewed} == code.keys()
    assert engine.prompt("direct").count("2 + steal(cookies)") == 3


@pytest.fixture
def lfs(project):
    project.git("lfs", "install", "--local", "--skip-repo")
    project.commit({".gitattributes": "*.sql filter=lfs diff=lfs merge=lfs -text\n*.png filter=lfs -text\n"})
    project.change(
        {"up.sql": MIGRATION}, {"up.sql": MIGRATION + "DROP TABLE users;\n", "a.png": b"\x89PNG\0"}
    )
    assert project.git("show", "HEAD:up.sql").startswith("version https://git-lfs")
    return project


def stored(project, revision):
    name = project.git("show", f"{revision}:up.sql").split("sha256:")[1][:64]
    return project.root / ".git/lfs/objects" / name[:2] / name[2:4] / name


@needs_lfs
def test_a_file_in_git_lfs_is_reviewed_by_its_content(lfs, engine):
    engine.finds(finding(file="up.sql", quote="DROP TABLE users;"))
    result = lfs.review()
    assert result.code == 1 and result.json["findings"][0]["lines"] == "21"
    assert files(result) == {"up.sql": (True, None), "a.png": (False, "binary, kept by Git LFS")}
    assert "oid sha256" not in engine.prompt("direct") and "SELECT 3;" not in engine.prompt("direct")
    lfs.write({"up.sql": f"SELECT '{GITHUB}';\n"})
    assert lfs.review("--uncommitted").json["findings"][0]["rule"].startswith("secret:")
    assert GITHUB not in engine.prompt("direct")


@needs_lfs
@pytest.mark.parametrize("damage", ["absent", "altered"])
def test_content_that_git_lfs_lacks_makes_the_review_incomplete_until_it_is_there(lfs, engine, damage):
    lfs.commit({"cart.py": CART})
    lfs.git("checkout", "-q", "main")  # Git LFS would restore the content from the working tree.
    path = stored(lfs, "feature")
    content = path.read_bytes()
    path.unlink()
    if damage == "altered":
        path.write_text("SELECT 1;\n")
    result = lfs.review("main..feature")
    assert (
        result.code == 3
        and not files(result)["up.sql"][0]
        and "git lfs fetch" in result.json["incomplete"][0]
    )
    path.write_bytes(content)
    assert lfs.review("main..feature").code == 0
    assert [copy.read_bytes() for copy in lfs.home.glob(".cache/**/tree/up.sql")] == [content]


@needs_lfs
def test_no_filter_touches_the_content_that_is_compared(lfs, engine):
    lfs.commit({".gitattributes": "* filter=lfs -text\n.gitattributes !filter\n"})
    lfs.review()
    assert "21 + DROP TABLE users;" in engine.prompt("direct")


@needs_lfs
def test_without_its_earlier_version_a_file_in_git_lfs_is_shown_as_new(lfs, engine):
    stored(lfs, "main").unlink()
    result = lfs.review()
    assert result.code == 0 and "earlier version" in files(result)["up.sql"][1]
    assert "4 + SELECT 3;" in engine.prompt("direct")


@pytest.mark.parametrize(
    ("tool", "stand_in"),
    [
        ("git-crypt", b"\0GITCRYPT\0" + bytes(range(200))),
        ("git-annex", b"/annex/objects/SHA256E-s12--" + b"a" * 64 + b".py\n"),
        ("transcrypt", b"U2FsdGVkX1+abcdefghijklmnopqrstuvwxyz\n"),
    ],
)
def test_other_stand_ins_are_named_and_only_assets_pass(project, engine, tool, stand_in):
    project.change({"a": "a"}, dict.fromkeys(["pay.py", "deploy", "photo.jpg"], stand_in))
    result = project.review()
    assert all(not reviewed and tool in reason for reviewed, reason in files(result).values())
    assert result.code == 3 and len(result.json["incomplete"]) == 2 and not engine.calls
    project.configure(ignore=["pay.py", "deploy"])
    project.commit({"values.enc": stand_in})
    assert project.review().code == 0


@pytest.fixture
def submodule(project):
    project.git("init", "-q", "lib")
    project.write(
        {"lib/cart.py": CART, ".gitmodules": '[submodule "lib"]\npath = lib\nurl = ./lib\nignore = all\n'}
    )
    project.git("-C", "lib", "add", ".")
    project.git("-C", "lib", "commit", "-qm", "Start")
    project.git("add", ".")
    project.commit({})
    return project


def test_a_moved_submodule_is_named_as_not_reviewed(submodule, engine):
    assert submodule.review("--uncommitted").json["files"] == []
    submodule.git("-C", "lib", "commit", "-qm", "Move", "--allow-empty")
    result = submodule.review("--uncommitted")
    reviewed, reason = files(result)["lib"]
    assert result.code == 0 and not reviewed and "its code was not read" in reason


@pytest.mark.parametrize("name", ["lib/cart.py", "lib/new.py"])
def test_edits_inside_a_submodule_are_named(submodule, engine, name):
    submodule.write({name: BROKEN_CART, "a.py": "a = 1\n"})
    index = (submodule.root / ".git/index").read_bytes()
    result = submodule.review("--uncommitted")
    assert result.code == 3 and "run reviewbot inside it" in files(result)["lib"][1]
    assert submodule.review("--uncommitted", "a.py").code == 0
    assert (submodule.root / ".git/index").read_bytes() == index


def test_a_nested_repository_is_named(project, engine):
    project.commit({"a": "a"})
    project.git("init", "-q", "inner")
    project.git("-C", "inner", "commit", "-qm", "Start", "--allow-empty")
    result = project.review("--uncommitted")
    assert result.code == 3 and not files(result)["inner"][0]


@pytest.mark.parametrize(
    "flags", [["--assume-unchanged"], ["--skip-worktree"], ["--assume-unchanged", "--skip-worktree"]]
)
def test_an_edit_that_git_was_told_to_overlook_is_read(project, engine, flags):
    project.commit({"cart.py": CART})
    for flag in flags:
        project.git("update-index", flag, "cart.py")
    project.write({"cart.py": BROKEN_CART})
    engine.finds(finding())
    assert project.review("--uncommitted").code == 1 and project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_a_sparse_checkout_deletes_nothing_and_hides_nothing(project, engine, index):
    project.commit({"app/a.py": "a = 1\n", "lib/b.py": "b = 1\n", "lib/c.py": "c = 1\n", "doc/d.md": "d\n"})
    project.git("sparse-checkout", "set", "--cone", index, "app")
    assert project.review("--uncommitted").json["files"] == []
    project.write({"lib/b.py": "b = 2\n", "lib/new.py": "new = 1\n"})
    assert files(project.review("--uncommitted")) == dict.fromkeys(["lib/b.py", "lib/new.py"], (True, None))


def test_a_council_is_shown_all_of_a_long_line(project, engine):
    project.change({"a": "a"}, {"app.js": f"init({{{settings(900)}}});\n"})
    project.write({"notes.json": json.dumps(["x" * 3_000, "the end"])})
    project.run("council", "Is it safe?", "--diff", "main..feature", "--file", "notes.json")
    prompt = engine.calls[0]["prompt"]
    assert '"flag_899": false' in prompt and '"the end"]' in prompt


def test_a_worktree_inside_the_checkout_is_no_part_of_the_change(cart, engine):
    cart.git("worktree", "add", "-q", ".worktrees/main", "main")
    cart.write({"b.py": "b = 2\n"})
    result = cart.review("--uncommitted")
    assert (result.code, [file["path"] for file in result.json["files"]]) == (0, ["b.py"])


def test_an_absent_lfs_file_of_no_known_kind_is_skipped_as_binary(project, engine):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 12345\n"
    project.change({"a": "a"}, {"design.sketch": pointer})
    result = project.review()
    assert (result.code, result.json["files"][0]["reviewed"]) == (0, False)
