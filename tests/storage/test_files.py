import os

import pytest

from reviewbot.core.errors import ReviewbotError
from reviewbot.storage.files import add_lines, inside, write_atomic


def test_a_branchs_symlink_reaches_neither_the_git_directory_nor_an_untracked_secret(tmp_path):
    (tmp_path / "reviews").symlink_to(".git/refs/heads")
    with pytest.raises(ReviewbotError, match="symlink"):
        inside(tmp_path, "reviews/new")
    (tmp_path / ".env").write_text("private\n")
    (tmp_path / ".gitattributes").symlink_to(".env")
    add_lines(tmp_path / ".gitattributes", ["a merge=union"])
    assert (tmp_path / ".gitattributes").read_text() == "a merge=union\n"
    assert (tmp_path / ".env").read_text() == "private\n"


def test_a_mode_is_kept_whatever_the_umask(tmp_path):
    umask = os.umask(0o077)
    try:
        write_atomic(tmp_path / "kept", "", mode=0o664)
        write_atomic(tmp_path / "new", "")
    finally:
        os.umask(umask)
    assert [(tmp_path / name).stat().st_mode & 0o777 for name in ("kept", "new")] == [0o664, 0o600]
