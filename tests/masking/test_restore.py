"""Edits of masked text, carried over to real bytes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewbot.core.text import MASK, decode
from reviewbot.masking.masker import Masker
from reviewbot.masking.restore import RefusedError, Rewrite, restore
from tests.support.secrets import GITHUB, PASSWORD, PRIVATE_KEY, STRIPE

OTHER = PASSWORD[::-1]
TWINS = f'def dev():\n    password = "{PASSWORD}"\n', f'def prod():\n    password = "{OTHER}"\n'


@pytest.fixture(scope="session")
def edit(scanner):
    def carried(before, after):
        """`before` and `after` hold unmasked files by path. The agent sees and writes masked text."""
        masker = Masker(scanner, {})
        before, after = ({"a.py": side} if not isinstance(side, dict) else side for side in (before, after))
        rewrites = []
        for path in before.keys() | after.keys():
            old, new = (side.get(path, "") for side in (before, after))
            old, new = (side.encode() if isinstance(side, str) else side for side in (old, new))
            rewrites.append(Rewrite(path, old, *(masker.mask(decode(side), path) for side in (old, new))))
        return restore(rewrites, masker)

    return carried


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f'token = "{GITHUB}"\nx = 1\n', f'token = "{GITHUB}"\nx = 2\n'),
        (f'token = "{GITHUB}"\nx = 1\n', f'x = 1\nif x:\n    token = "{GITHUB}"  # moved\n'),
        (f'token = "{GITHUB}"\n', f'github_key = env.get("KEY") or "{GITHUB}"\n'),
        (f'f(a="{GITHUB}", b="{STRIPE}")\n', f'f(\n    b="{STRIPE}",\n    a="{GITHUB}",\n)\n'),
        (TWINS[0] + TWINS[1], TWINS[1] + TWINS[0]),
        (TWINS[0] + TWINS[1], TWINS[1]),
        (f'[\n"{GITHUB}",\n"{STRIPE}",\n]\n', f'[\n"{STRIPE}",\n]\n'),
        (TWINS[0] + TWINS[1], (TWINS[0] + TWINS[1]).replace("():", "(name):")),
        (f'x = 1\ny = 2\nKEY = """\n{PRIVATE_KEY}"""\n', f'KEY = """\n{PRIVATE_KEY}"""\nx = 1\ny = 2\n'),
        (f'MASK = "{MASK}"\nx = 1', f'MASK = "{MASK}"\nx = 1\ny = 2'),
    ],
)
def test_secrets_come_back_where_they_belong(edit, before, after):
    assert edit(before, after)["a.py"] == after.encode()


def test_a_secret_follows_its_line_to_another_file(edit):
    line = f'password = "{PASSWORD}"\n'
    assert edit({"a.py": line}, {"b.py": line}) == {"a.py": b"", "b.py": line.encode()}


@pytest.mark.parametrize(
    ("before", "after", "problem"),
    [
        ("x = 1\n", f'x = "{MASK}"\n', "not certain"),
        (f'token = "{GITHUB}"\n', f'token = "{GITHUB}"\nprint("{MASK}")\n', "not certain"),
        (f'token = "{GITHUB}"\n', f'token = "{GITHUB}"\nprint("{GITHUB}")\n', "not certain"),
        (f'token = "{GITHUB}"\n', f'token = "{STRIPE}"\n', "not certain"),
        (f'password = "{PASSWORD}"\n', f'password = "{MASK}"\n', "not certain"),
        (f'password = "{PASSWORD}"\n', f'print("{PASSWORD}")\n', "no longer be recognised"),
        (f'PASSWORD = (\n  "{PASSWORD}"\n)\n', f'NAME = (\n  "{PASSWORD}"\n)\n', "no longer be recognised"),
        ("# café, déjà vu, très élégant\n".encode("cp1252"), "# 한글\n", "cannot hold"),
    ],
)
def test_a_doubtful_edit_is_refused(edit, before, after, problem):
    with pytest.raises(RefusedError, match=problem):
        edit(before, after)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "euc-kr"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_file_keeps_its_encoding_and_line_ends(edit, encoding, end):
    text = f'# 주문의 합계를 계산하고 결과를 돌려준다{end}token = "{GITHUB}"{end}x = 1'
    after = (text + f"{end}# 새로 추가한 줄입니다{end}").encode(encoding)
    assert edit(text.encode(encoding), after)["a.py"] == after


DEEP = [f'def {name}():\n    x = 1\n    password = "{PASSWORD}{name}"\n' for name in "pq"]
LINES = [*DEEP, "a = 1\n", "b = 2\r\n", "\n", *TWINS, f'token = "{GITHUB}"\r\n']


@given(st.permutations(LINES), st.permutations(LINES), st.integers(0, len(LINES)))
def test_reordered_and_deleted_blocks_never_get_a_wrong_secret(edit, before, after, count):
    wanted = "".join(after[:count])
    assert decode(edit("".join(before), wanted)["a.py"]) == decode(wanted.encode())


def test_untouched_lines_keep_their_own_line_ends(edit):
    assert edit("a\r\nb\nc\r\nd\r\n", "a\nb\nnew\nd\n")["a.py"] == b"a\r\nb\nnew\r\nd\r\n"
