import json
import sys

import pytest

from reviewbot.core.change import Edit, FileChange, SourceFile
from reviewbot.core.text import decode, printable, show_json


def test_json_for_a_prompt_stays_json_with_its_control_characters_spelled_out():
    value = {"title": "é \x1b \x7f \x9b \u202e \ud800"}
    shown = show_json(value)
    assert json.loads(shown) == value and printable(shown) == shown and "é" in shown


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        *((words, "latin-1") for words in ("año", "déjà vu", "£5", "25°C")),
        ("결제 금액", "cp949"),
        ("支払い金額", "shift_jis"),
        ("Расчёт суммы", "cp1251"),
        *(("결제 上 café", encoding) for encoding in ("utf-8-sig", "utf-16", "utf-32")),
        ("café", "utf-16-be"),
    ],
)
def test_a_few_words_read_right_alone_and_among_code(words, encoding):
    for code in ("", "# The total is the sum of all the prices in the cart.\ntotal = sum(prices)\n" * 99):
        text = f"{code}name = '{words}'\n{code}"
        assert decode(text.replace("\n", "\r\n").encode(encoding)) == text


@pytest.mark.parametrize("start", [b"\xff\xfe", b"# \xff\xfe\0", b"\x1b$B", "# é\n".encode("utf-16-le") * 99])
def test_what_comes_before_code_does_not_hide_it(start):
    assert "\nrun(this)\n" in decode(start + b"\nrun(this)\n")


def test_appended_utf_16_is_read_and_a_lone_zero_stays():
    assert decode(b"A='\0'\n" * 50 + "B=2\r\n".encode("utf-16-le")) == "A='\0'\n" * 50 + "B=2\n"


def test_a_stray_byte_does_not_bring_the_mark_into_the_text():
    assert decode(b"\xef\xbb\xbfimport os\n# caf\xe9\n").startswith("import os\n")


def test_a_last_line_that_only_git_counts_is_there_and_a_withheld_file_has_none():
    change = FileChange("a", "a", "added", None, "100644", None, "b", (Edit(range(1, 1), range(1, 4)),))
    text = decode(b"A=1\n" + "B=2\r\n".encode("utf-16-le"))
    assert SourceFile(change, "", text).new_lines == ["A=1", "B=2", ""]
    assert SourceFile(change, "", "").new_lines == []


@pytest.mark.parametrize("encoding", ["utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("tail", ["x", "ls", "rm *", "rm -rf"])
def test_a_few_letters_appended_to_utf_32_are_read(encoding, tail):
    assert decode("\ufeffa = 1\n".encode(encoding) + tail.encode()).endswith(f"a = 1\n{tail}")


def test_utf_8_is_read_exactly_and_without_chardet(monkeypatch):
    monkeypatch.setitem(sys.modules, "chardet", None)
    text = "+AAo- ~{ \x1b$B Ã© 결제 \ufeff\n"
    assert decode(text.encode()) == decode(text.encode("utf-8-sig")) == text
